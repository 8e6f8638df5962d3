"""Asks logged questions again, and says which answers change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from asp_policy._base.errors import PolicyError, printable
from asp_policy._english.text import shown_value
from asp_policy._log.entries import FORMAT, Decision
from asp_policy._log.redaction import fingerprint
from asp_policy._model.model import identity
from asp_policy._policy import Policy, engine_of

_SHOWN = 50
_CERTAIN = ("valid", "invalid", "inconsistent", "ok", "optimal", "infeasible")


@dataclass(frozen=True, slots=True)
class Change:
    id: str
    time: str
    claim: str | None
    old: str
    new: str | None  # None if it could not be asked again
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class LogReplayResult:
    """The answer to `DecisionLog.replay`. It is true only if every replayed decision is the same."""

    policy: dict[str, str | None]
    same: int
    changed: tuple[Change, ...]
    unsure: tuple[Change, ...]  # the log does not hold enough to tell
    skipped: int  # decisions that were no query of the policy, or that rest on a model
    ignored_facts: tuple[str, ...]  # logged, but not inputs of this policy

    def __bool__(self) -> bool:
        return self.same > 0 and not self.changed and not self.unsure

    def to_dict(self) -> dict[str, Any]:
        data = {key: list(item) if isinstance(item, tuple) else item for key, item in asdict(self).items()}
        return data | {"format": FORMAT}

    def __str__(self) -> str:
        total = self.same + len(self.changed) + len(self.unsure)
        lines = [f"{total:,} replayed: {self.same:,} the same, {len(self.changed):,} changed"]
        lines[0] += f", {len(self.unsure):,} unsure" * bool(self.unsure)
        lines[0] += f"; {self.skipped:,} skipped" * bool(self.skipped)
        moves = Counter((change.old, change.new) for change in self.changed)
        lines += [f"  {old} -> {new}: {count:,}" for (old, new), count in moves.most_common()]
        if self.ignored_facts:
            lines += ["", f"Left out, as this policy has no such inputs: {', '.join(self.ignored_facts)}"]
        for heading, changes in ("Changed:", self.changed), ("Unsure:", self.unsure):
            lines += ["", heading] * bool(changes) + [_line(change) for change in changes[:_SHOWN]]
            lines += [f"  and {len(changes) - _SHOWN:,} more; --json lists them all"] * (
                len(changes) > _SHOWN
            )
        return "\n".join(map(printable, lines))


def _line(change: Change) -> str:
    parts = [
        change.id,
        change.claim,
        f"{change.old} -> {change.new or '?'}",
        change.detail and f"({change.detail})",
    ]
    return "  " + "  ".join(filter(None, parts))


def replayed(decisions: Iterable[Decision], policy: Policy, timeout: float | None) -> LogReplayResult:
    inputs = engine_of(policy).model.inputs
    same = skipped = 0
    changed, unsure = [], []
    ignored: set[str] = set()
    for decision in decisions:
        if decision.method not in ("check", "decide", "solve"):
            skipped += 1
            continue
        # A fact that was refused as undeclared must be refused again.
        dropped = set() if decision.verdict == "error" else decision.facts.keys() - inputs.keys()
        ignored |= dropped
        facts = {name: value for name, value in decision.facts.items() if name not in dropped}
        new, detail, sure = _again(decision, facts, policy, timeout)
        change = Change(decision.id, decision.time, decision.claim, decision.verdict, new, detail)
        if not sure:
            unsure.append(change)
        elif new != decision.verdict or (detail and new != "error"):
            changed.append(change)
        else:
            same += 1
    model = engine_of(policy).model
    return LogReplayResult(
        identity(model), same, tuple(changed), tuple(unsure), skipped, tuple(sorted(ignored))
    )


def _again(
    decision: Decision, facts: dict[str, Any], policy: Policy, timeout: float | None
) -> tuple[str | None, str | None, bool]:
    """The verdict now, what else differs or why it is in doubt, and whether it can be relied on."""
    model = engine_of(policy).model
    needed = ["claim", "given", "goal", *["facts"] * (decision.verdict == "error")]
    if lost := [part for part in needed if f"({part})" in decision.redacted]:
        return None, f"the log redacts its {lost[0]}", False
    hidden = [name for name in decision.redacted if name in model.inputs]
    try:
        new, detail, settled = _ask(decision, facts, policy, timeout)
    except PolicyError as problem:
        return "error", problem.diagnostics[0].message, True
    if hidden and not (settled and new in _CERTAIN and _accepts(policy, hidden, decision, new)):
        return new, f"without {', '.join(hidden)}, which the log redacts", False
    is_same_policy = decision.digest == model.digest
    if decision.verdict == "error" and is_same_policy:
        return new, "the log does not hold what caused the error", False
    if new in ("undecided", "feasible") and not (new == decision.verdict and is_same_policy):
        return new, "the query did not finish", False
    if not detail and new == decision.verdict and "(outputs)" in decision.redacted:
        lacking = [name for name in model.outputs if name not in decision.result["outputs"]]
        return new, f"the log redacts {', '.join(lacking) or 'an output'}", False
    return new, detail, True


def _accepts(policy: Policy, hidden: list[str], decision: Decision, new: str) -> bool:
    """A verdict without a fact speaks only of the values that its type and the constraints admit."""
    model = engine_of(policy).model
    if decision.verdict == "error":
        return False
    if decision.digest == model.digest:
        return True
    types = decision.request.get("types", {})
    if any(types.get(name) != fingerprint(model.inputs[name].type) for name in hidden):
        return False
    if new in ("valid", "ok") and all(rule.kind != "domain" for rule in model.rules):
        return True
    constrained = engine_of(policy).program.needed_for(())
    return not any(model.inputs[name].predicates[0] in constrained for name in hidden)


def _ask(
    decision: Decision, facts: dict[str, Any], policy: Policy, timeout: float | None
) -> tuple[str, str | None, bool]:
    request, old = decision.request, decision.result
    given = request.get("given")
    if decision.method == "check":
        return policy.verdict(decision.claim, facts, given, timeout).value, None, True  # type: ignore[arg-type]
    if decision.method == "solve":
        vary = request.get("vary", ())
        solved = policy.solve(facts, request.get("goal"), vary, given=given, timeout=timeout).to_dict()
        before, after = (
            [item.get("cost") for item in side.get("solutions", ())[:1]] for side in (old, solved)
        )
        differs = before and after and before[0] is not None and before != after
        return solved["status"], f"cost {before[0]} -> {after[0]}" if differs else None, before != [None]
    decided = policy.decide(facts, given, timeout)
    pairs = {
        name: (_value(output), _value(decided.outputs.get(name)))
        for name, output in old.get("outputs", {}).items()
    }
    moves = [f"{name} {before} -> {after}" for name, (before, after) in pairs.items() if before != after]
    settled = all(output["settled"] for output in decided.outputs.values())
    return decided.status, "; ".join(moves) or None, settled


def _value(output: dict[str, Any] | None) -> str:
    """In brackets, a word cannot be taken for an enum's member."""
    if output is None or not output["settled"]:
        return "(absent)" if output is None else "(unsettled)"
    return str(output["value"]) if isinstance(output["value"], list) else shown_value(output["value"])
