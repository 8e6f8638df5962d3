"""`DecisionLog`, and its replay: asking logged questions again, to see which answers change."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from asp_policy._base.errors import PolicyError, error, guarded, printable
from asp_policy._base.files import as_path
from asp_policy._base.results import Result
from asp_policy._english.text import shown_value
from asp_policy._log.database import Database, filter_of
from asp_policy._log.entries import Decision, check_names, entry_for, fingerprint
from asp_policy._model.model import Model, identity
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of, pinned
from asp_policy._queries.results import CheckResult, DecideResult

if TYPE_CHECKING:
    from asp_policy._queries.search_results import SolveResult


_Result = TypeVar("_Result", Verdict, CheckResult, DecideResult, "SolveResult")

_SHOWN = 50
_CERTAIN = ("valid", "invalid", "inconsistent", "ok", "optimal", "infeasible")


class DecisionLog:
    """Decisions in a SQLite file, which threads and processes can share.

    `redact` names inputs, or columns such as `debts.monthly`, whose values are never stored.
    """

    @guarded
    def __init__(self, path: str | os.PathLike[str], *, redact: Iterable[str] = ()) -> None:
        path = as_path(path, "a log's path")
        self._redact = frozenset([redact] if isinstance(redact, str) else redact)
        if not all(isinstance(name, str) and name for name in self._redact):
            raise error("usage", "`redact` must hold the names of inputs")
        self._database = Database(path)

    def __enter__(self) -> DecisionLog:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<DecisionLog {self._database.name}>"

    def close(self) -> None:
        self._database.close()

    # Deciding. Each returns only once its decision is stored, under `id` if one is given.

    @guarded
    def check(
        self,
        policy: Policy,
        claim: str,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        *,
        thorough: bool = False,
        id: str | None = None,
    ) -> CheckResult:
        request = {"claim": claim, "facts": facts, "given": given}
        return self._logged(
            policy, "check", request, id, lambda one: one.check(claim, facts, given, timeout, thorough)
        )

    @guarded
    def verdict(
        self,
        policy: Policy,
        claim: str,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        *,
        id: str | None = None,
    ) -> Verdict:
        """Stores no explanation, and so does not work one out."""
        request = {"claim": claim, "facts": facts, "given": given}
        return self._logged(
            policy, "verdict", request, id, lambda one: one.verdict(claim, facts, given, timeout)
        )

    @guarded
    def decide(
        self,
        policy: Policy,
        facts: object = None,
        given: str | None = None,
        timeout: float | None = None,
        *,
        id: str | None = None,
    ) -> DecideResult:
        request = {"facts": facts, "given": given}
        return self._logged(policy, "decide", request, id, lambda one: one.decide(facts, given, timeout))

    @guarded
    def solve(
        self,
        policy: Policy,
        facts: object = None,
        goal: str | None = None,
        vary: Sequence[str] = (),
        limit: int = 1,
        *,
        given: str | None = None,
        timeout: float | None = None,
        id: str | None = None,
    ) -> SolveResult:
        request = {"facts": facts, "goal": goal, "vary": vary, "limit": limit, "given": given}
        return self._logged(
            policy,
            "solve",
            request,
            id,
            lambda one: one.solve(facts, goal, vary, limit, given=given, timeout=timeout),
        )

    # Looking back

    @guarded
    def search(
        self, *, limit: int | None = 100, **where: str | date | Mapping[str, object] | None
    ) -> list[Decision]:
        """The latest decisions first. `where` takes id, name, digest, source, verdict, claim, tool, rule,
        facts, since and until."""
        if limit is not None and (type(limit) is not int or limit < 0):
            raise error("usage", f"the limit must be a whole number, or 0 or None for all, not {limit!r}")
        return list(islice(filter_of(where).apply(self._database, newest_first=True), limit or None))

    @guarded
    def replay(
        self,
        policy: Policy,
        *,
        timeout: float | None = None,
        **where: str | date | Mapping[str, object] | None,
    ) -> LogReplayResult:
        """Asks this policy what was asked of one with its name, or with `name`. `timeout` is for each."""
        engine_of(policy).budget(timeout)
        name = where.pop("name", None) or policy.name
        decisions = filter_of(where | {"name": name}).apply(self._database, newest_first=False)
        result = replayed(decisions, pinned(policy), timeout)
        if not (result.same or result.changed or result.unsure):
            advice = "if the policy had another name then, give it as --name"
            raise error(
                "log", f"the log has no such decision of `{name}` that can be replayed", advice=advice
            )
        return result

    def _logged(
        self,
        policy: Policy,
        method: str,
        request: dict[str, object],
        id: str | None,
        query: Callable[[Policy], _Result],
    ) -> _Result:
        if id is not None and not (isinstance(id, str) and id):
            raise error("usage", f"a decision's id must be a string, not {id!r}")
        policy = pinned(policy)
        self._expect(model := engine_of(policy).model)
        try:
            result = query(policy)
        except PolicyError as problem:
            self._record(policy, method, request, problem, "library", id)
            raise
        if isinstance(result, Verdict):
            data: dict[str, Any] = {"verdict": result.value, "policy": identity(model)}
        else:
            data = result.to_dict()
        self._record(policy, method, request, data, "library", id)
        return result

    def _expect(self, model: Model) -> None:
        check_names(sorted(self._redact), [model])

    def _record(
        self,
        policy: Policy,
        method: str,
        request: Mapping[str, object],
        outcome: Mapping[str, Any] | PolicyError,
        source: str,
        id: str | None = None,
    ) -> Decision:
        model = engine_of(policy).model
        decision = entry_for(model, method, request, outcome, source=source, redact=self._redact, id=id)
        self._store([decision])
        return decision

    def _store(self, decisions: Sequence[Decision]) -> None:
        """In one transaction. With none, it finds out whether the log can be written."""
        self._database.add(decisions)


@dataclass(frozen=True, slots=True)
class ChangedDecision:
    id: str
    time: str
    claim: str | None
    old: str
    new: str | None  # None if it could not be asked again
    detail: str | None = None


@dataclass(frozen=True, slots=True)
class LogReplayResult(Result):
    """The answer to `DecisionLog.replay`. It is true only if every replayed decision is the same."""

    policy: dict[str, str | None]
    same: int
    changed: tuple[ChangedDecision, ...]
    unsure: tuple[ChangedDecision, ...]  # the log does not hold enough to tell
    skipped: int  # decisions that were no query of the policy, or that rest on a model
    ignored_facts: tuple[str, ...]  # logged, but not inputs of this policy
    other_data: int | None = None  # how many were judged on other data than the policy has now, if any

    _optional = ("other_data",)

    def __bool__(self) -> bool:
        return self.same > 0 and not self.changed and not self.unsure

    def __str__(self) -> str:
        total = self.same + len(self.changed) + len(self.unsure)
        lines = [f"{total:,} replayed: {self.same:,} the same, {len(self.changed):,} changed"]
        lines[0] += f", {len(self.unsure):,} unsure" * bool(self.unsure)
        lines[0] += f"; {self.skipped:,} skipped" * bool(self.skipped)
        moves = Counter((change.old, change.new) for change in self.changed)
        lines += [f"  {old} -> {new}: {count:,}" for (old, new), count in moves.most_common()]
        if self.other_data:
            lines += ["", f"The data has changed: {self.other_data:,} of them had another `data_version`."]
        if self.ignored_facts:
            lines += ["", f"Left out, as this policy has no such inputs: {', '.join(self.ignored_facts)}"]
        for heading, changes in ("Changed:", self.changed), ("Unsure:", self.unsure):
            lines += ["", heading] * bool(changes) + [_line(change) for change in changes[:_SHOWN]]
            lines += [f"  and {len(changes) - _SHOWN:,} more; --json lists them all"] * (
                len(changes) > _SHOWN
            )
        return "\n".join(map(printable, lines))


def _line(change: ChangedDecision) -> str:
    parts = [
        change.id,
        change.claim,
        f"{change.old} -> {change.new or '?'}",
        change.detail and f"({change.detail})",
    ]
    return "  " + "  ".join(filter(None, parts))


def replayed(decisions: Iterable[Decision], policy: Policy, timeout: float | None) -> LogReplayResult:
    inputs = engine_of(policy).model.inputs
    version = identity(engine_of(policy).model).get("data_version")
    same = skipped = other_data = 0
    changed, unsure = [], []
    ignored: set[str] = set()
    for decision in decisions:
        if decision.method not in ("verdict", "check", "decide", "solve"):
            skipped += 1
            continue
        # A fact that was refused as undeclared must be refused again.
        dropped = set() if decision.verdict == "error" else decision.facts.keys() - inputs.keys()
        ignored |= dropped
        facts = {name: value for name, value in decision.facts.items() if name not in dropped}
        new, detail, sure = _again(decision, facts, policy, timeout)
        is_other = decision.data_version not in (None, version)
        other_data += is_other
        told = "; ".join(filter(None, [detail, "the data has changed" * is_other])) or None
        change = ChangedDecision(decision.id, decision.time, decision.claim, decision.verdict, new, told)
        if not sure:
            unsure.append(change)
        elif new != decision.verdict or (detail and new != "error"):
            changed.append(change)
        else:
            same += 1
    model = engine_of(policy).model
    return LogReplayResult(
        identity(model),
        same,
        tuple(changed),
        tuple(unsure),
        skipped,
        tuple(sorted(ignored)),
        other_data or None,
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
    is_same_policy = (decision.digest, decision.data_version) == (
        model.digest,
        identity(model).get("data_version"),
    )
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
    if decision.method in ("verdict", "check"):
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
