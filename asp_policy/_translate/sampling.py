"""Complete cases on which to run drafts: those at each draft's own thresholds, and mixtures of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from asp_policy._analysis.cases.generate import propose
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._model.values import write_value
from asp_policy._policy import Policy, engine_of
from asp_policy._translate.running import Facts

SAMPLES = 200

_MOST_ROWS = 8
_SPREAD = 1000  # of a number that has no bound


def boundary_cases(policy: Policy, budget: Budget) -> tuple[list[Facts], bool]:
    """And whether every threshold was tried."""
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


def _plain_number(declared: Type) -> int:
    number = 0 if declared.low is None else max(0, declared.low)
    return number if declared.high is None else min(number, declared.high)


def _any_value(declared: Type, random: Random) -> Any:
    match declared.kind:
        case "bool":
            return random.random() < 0.5
        case "enum":
            return random.choice(declared.members)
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
    return write_value(declared, random.randint(low, high))
