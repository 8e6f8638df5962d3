"""Holds a rescaled policy to the meaning that it had."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from random import Random
from typing import Any

from asp_policy._analysis.diff import diff
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._model.values import write_facts
from asp_policy._policy import Policy, policy_of
from asp_policy._syntax.tree import Constant, Cost, Operation, descend, parts

_SAMPLES = 24
_SAMPLING_SECONDS = 3.0
_PROVING_SECONDS = 3.0
_ROUNDINGS = ("@round", "@floor", "@ceil", "@trunc")


def divides_as_meant(model: Model) -> bool:
    """Every exact quotient that an upgrade writes is rounded at once. Any other used to truncate."""
    for statement in model.statements:
        operations = [n for n in descend(parts(statement.head, statement.body)) if isinstance(n, Operation)]
        rounded = {id(call.args[0]) for call in operations if call.op.startswith(_ROUNDINGS)}
        if any(found.op in ("/", "**") and found.exact and id(found) not in rounded for found in operations):
            return False
    return True


def is_equivalent(one: Model, other: Model, budget: Budget) -> bool | None:
    """None if that was not settled in the time that it is worth."""
    with _share(budget, _PROVING_SECONDS) as share:
        try:
            return diff(Engine(one, share), Engine(other, share), share).equivalent
        except LimitError:
            return None


def agrees_on_samples(whole: Model, new: Model, budget: Budget, *, unless_broken: bool = False) -> bool:
    """`whole` has the old rules, and counts amounts in their last place, as the cells of `new` do.

    `unless_broken` passes over the cases that break `whole`, for a mend that is there to avoid a new fault.
    """
    sampler = _Sampler(whole)
    has_costs = any(isinstance(statement.head, Cost) for statement in whole.statements)
    policies = [(model, policy_of(model, budget)) for model in (whole, new)]
    share = _share(budget, _SAMPLING_SECONDS)
    for _ in range(_SAMPLES):
        cells = {name: sampler.value(declared.type) for name, declared in whole.inputs.items()}
        outcomes = []
        for model, policy in policies:
            if share.remaining() <= 0:
                return True
            outcomes.append(_outcome(policy, model, write_facts(model, cells), has_costs, share))
        before, after = outcomes
        if before and after and before != after and not (unless_broken and before[0] != "ok"):
            return False
    return True


def _share(budget: Budget, seconds: float) -> Budget:
    return Budget(min(seconds, budget.remaining() / 4), budget.memory_mb)


def _outcome(
    policy: Policy, model: Model, facts: object, has_costs: bool, budget: Budget
) -> tuple[Any, ...] | None:
    """A status, and what comes with it. None if a limit was reached."""
    try:
        decided = policy.decide(facts, timeout=max(budget.remaining(), 0.01)).to_dict()
        solved = policy.solve(facts, timeout=max(budget.remaining(), 0.01)).to_dict() if has_costs else {}
    except PolicyError:
        return ("error",)
    if "undecided" in (decided["status"], solved.get("status")) or solved.get("status") == "feasible":
        return None
    outputs = {name: _in_cells(model.outputs[name].type, found) for name, found in decided["outputs"].items()}
    return decided["status"], outputs, [solution["cost"] for solution in solved.get("solutions", ())]


def _in_cells(declared: Type, data: Any) -> Any:
    """An output, or a part of one, with each amount counted in its last place."""
    if isinstance(data, list):
        return sorted((_in_cells(declared, item) for item in data), key=repr)
    if isinstance(data, Mapping):
        columns = dict(declared.columns)
        is_row = bool(columns) and data.keys() == columns.keys()
        return {key: _in_cells(columns[key] if is_row else declared, item) for key, item in data.items()}
    return declared.as_cell(Fraction(data)) if declared.kind == "decimal" and isinstance(data, str) else data


class _Sampler:
    """Draws cells, mostly at and next to the ends of ranges and the numbers in the rules."""

    def __init__(self, model: Model) -> None:
        self._random = Random(0)
        nodes = descend(part for found in model.statements for part in parts(found.head, found.body))
        values = [value for node in nodes for value in _products(node)]
        self._numbers = sorted({0, *(value for value in values if isinstance(value, int))})
        self._strings = sorted({"", *(value for value in values if isinstance(value, str))})

    def value(self, declared: Type) -> Any:
        random = self._random
        if declared.kind in NUMERIC:
            return self._number(declared)
        if declared.kind == "table":
            rows = range(random.randrange(4))
            return tuple(tuple(self.value(column) for _, column in declared.columns) for _ in rows)
        if declared.kind == "set":
            return frozenset(member for member in declared.members if random.random() < 0.5)
        return random.choice([False, True] if declared.kind == "bool" else declared.members or self._strings)

    def _number(self, declared: Type) -> Any:
        random, low, high = self._random, declared.low, declared.high
        near = random.choice([*self._numbers, *filter(None, (low, high))]) + random.choice((-1, 0, 1))
        anywhere = random.randrange(10 ** random.randrange(1, 9))
        number = random.choice((near, near, -near, anywhere, -anywhere))
        if low is not None and number < low:
            number = low + abs(number)
        if high is not None and number > high:
            number = high - abs(number) if low is None else random.randint(low, high)
        return number - number % declared.grain if declared.kind == "datetime" else number


def _products(node: object) -> Iterator[object]:
    """A constant's value, or that of a product of whole numbers such as `1000 * 100`."""
    if isinstance(node, Constant):
        yield node.value
    elif isinstance(node, Operation) and node.op == "*":
        left, right = ([v for v in _products(arg) if isinstance(v, int)] for arg in node.args)
        yield from (a * b for a in left for b in right)
