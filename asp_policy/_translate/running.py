"""Runs a draft on cases: given ones, those at its thresholds, and random mixtures of them."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Literal

from asp_policy._analysis.cases.files import written
from asp_policy._analysis.cases.generate import propose
from asp_policy._analysis.cases.running import decide_outputs
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget, Exact
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._model.values import show_value, write_value
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of

Facts = dict[str, Any]

_MOST_LIMITS_HIT = 3

SAMPLES = 200

_MOST_ROWS = 8
_SPREAD = 1000  # of a number that has no bound


@dataclass(frozen=True, slots=True)
class CaseOutcome:
    status: Literal["ok", "impossible", "broken", "undecided"]
    outputs: dict[str, dict[str, Any]]  # as `decide` gives them
    reason: str | None = None  # why it is undecided

    @property
    def hit_limit(self) -> bool:
        return "limit" in (self.reason or "")

    def value(self, name: str) -> Any:
        return written(self.outputs[name])


def outcome_of(
    policy: Policy, facts: Facts, timeout: float | None, wanted: Collection[str] = ()
) -> CaseOutcome:
    """If only some outputs are `wanted`, a table that the others read may be left out."""
    engine = engine_of(policy)
    try:
        if wanted and any(d.type.kind == "table" and n not in facts for n, d in engine.model.inputs.items()):
            with engine.budget(timeout) as budget:
                result = decide_outputs(engine, engine.reader.read(facts, budget), None, wanted, budget)
        else:
            result = policy.decide(facts, timeout=timeout)
    except PolicyError as problem:
        if problem.diagnostics[0].code != "fault":
            raise
        return CaseOutcome("broken", {})
    if result.status == "ok":
        return CaseOutcome("ok", result.outputs)
    if result.status == "undecided":
        return CaseOutcome("undecided", {}, result.reason)
    return CaseOutcome("impossible" if result.status == "inconsistent" else "broken", {})


def outcomes_of(
    policy: Policy, cases: Iterable[tuple[Facts, Collection[str]]], timeout: float | None
) -> Iterator[CaseOutcome]:
    """A draft that keeps reaching a limit is not run on the rest, each of which could take as long."""
    limits_hit = 0
    for facts, wanted in cases:
        is_given_up = limits_hit >= _MOST_LIMITS_HIT
        outcome = CaseOutcome("undecided", {}) if is_given_up else outcome_of(policy, facts, timeout, wanted)
        limits_hit += outcome.hit_limit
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
            "not " * (member not in value) + f"{name}({show_value(declared, member)})"
            for member in declared.members or value
        )
    if (declared.kind == "string" or value in declared.quoted) and value is not None:
        return f"{name} = {json.dumps(value, ensure_ascii=False)}" if value.isprintable() else None
    return f"{name} = {'null' if value is None else value}"


def boundary_cases(policy: Policy, budget: Budget) -> tuple[list[Facts], bool]:
    """Cases at the policy's thresholds, and whether every threshold was tried."""
    try:
        with budget:
            proposal = propose(engine_of(policy), budget)
    except LimitError:
        return [], False
    return [case["facts"] for case in proposal.cases], not proposal.unprobed


def sampled_cases(model: Model, seen: Sequence[Facts]) -> Iterator[Facts]:
    """Each value is one that a case in `seen` has, or any of its type. The same arguments give the same."""
    random = Random(0)
    for _ in range(SAMPLES):
        yield {
            name: random.choice(seen)[name]
            if seen and random.random() < 0.7
            else _any_value(declared.type, random)
            for name, declared in model.inputs.items()
        }


def plain_value(declared: Type) -> Any:
    if declared.kind in NUMERIC:
        return write_value(declared, _plain_number(declared))
    if declared.kind == "enum":
        return declared.members[0]
    return {"bool": False, "string": ""}.get(declared.kind, [])


def _plain_number(declared: Type) -> Exact:
    number: Exact = 0 if declared.low is None else max(0, declared.low)
    return number if declared.high is None else min(number, declared.high)


def _any_value(declared: Type, random: Random) -> Any:
    if declared.optional and random.random() < 0.2:
        return None
    match declared.kind:
        case "bool":
            return random.random() < 0.5
        case "enum":
            return random.choice(declared.members)
        case "set" if declared.element:
            return [_any_value(declared.member_type, random) for _ in range(random.randint(0, 2))]
        case "set":
            return [member for member in declared.members if random.random() < 0.5]
        case "table":
            rows = range(random.randint(0, _MOST_ROWS))
            return [{name: _any_value(column, random) for name, column in declared.columns} for _ in rows]
        case "string":
            return random.choice("ab")
    middle, spread = _plain_number(declared), random.choice([10, _SPREAD]) * 10**declared.scale
    low = middle - spread if declared.low is None else max(declared.low, middle - spread)
    high = middle + spread if declared.high is None else min(declared.high, middle + spread)
    return write_value(declared, low + declared.grain * random.randint(0, (high - low) // declared.grain))
