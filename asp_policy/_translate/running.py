"""Runs a draft on a case, and finds the facts and the rules that its result rests on."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from asp_policy._analysis.cases.files import written
from asp_policy._base.errors import PolicyError
from asp_policy._model.model import Type
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of

Facts = dict[str, Any]

_MOST_STRIKES = 3


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Literal["ok", "impossible", "broken", "undecided"]
    outputs: dict[str, dict[str, Any]]  # as `decide` gives them
    reason: str | None = None  # why it is undecided

    @property
    def hit_limit(self) -> bool:
        return "limit" in (self.reason or "")

    def value(self, name: str) -> Any:
        return written(self.outputs[name])


def outcome_of(policy: Policy, facts: Facts, timeout: float | None) -> Outcome:
    try:
        result = policy.decide(facts, timeout=timeout)
    except PolicyError as problem:
        if problem.diagnostics[0].code != "fault":
            raise
        return Outcome("broken", {})
    if result.status == "ok":
        return Outcome("ok", result.outputs)
    if result.status == "undecided":
        return Outcome("undecided", {}, result.reason)
    return Outcome("impossible" if result.status == "inconsistent" else "broken", {})


def outcomes_of(policy: Policy, cases: Iterable[Facts], timeout: float | None) -> Iterator[Outcome]:
    """A draft that keeps reaching a limit is not run on the rest, each of which could take as long."""
    strikes = 0
    for facts in cases:
        outcome = outcome_of(policy, facts, timeout) if strikes < _MOST_STRIKES else Outcome("undecided", {})
        strikes += outcome.hit_limit
        yield outcome


def key_of(value: Any) -> str:
    """Equal exactly for equal values. Members and rows have no order."""
    return json.dumps(sorted(map(key_of, value)) if isinstance(value, list) else value, sort_keys=True)


def grounds_of(
    policy: Policy, facts: Facts, output: str, value: Any, timeout: float | None
) -> tuple[set[str], set[str]]:
    """The inputs that settle this value and the rules that do, or all the inputs if that cannot be told."""
    claim = _claim(output, engine_of(policy).model.outputs[output].type, value)
    result = policy.check(claim, facts, timeout=timeout) if claim else None
    if result is not None and result.verdict is Verdict.VALID:
        return set(result.facts), {rule.name for rule in result.rules}
    model = engine_of(policy).model
    deriving = (s.rule for s in model.statements if getattr(s.head, "name", None) == output)
    return set(facts), {model.rules[at].name for at in deriving if at is not None}


def _claim(name: str, declared: Type, value: Any) -> str | None:
    if isinstance(value, dict) or declared.kind == "table":
        return None
    if declared.kind == "bool":
        return name if value else f"not {name}"
    if declared.kind == "set":
        return " and ".join(
            "not " * (member not in value) + f"{name}({member})" for member in declared.members
        )
    if declared.kind == "string" and value is not None:
        return f"{name} = {json.dumps(value, ensure_ascii=False)}" if value.isprintable() else None
    return f"{name} = {'null' if value is None else value}"
