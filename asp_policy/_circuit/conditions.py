"""Rewrites a comparison to need less arithmetic, and spots conditions that exclude each other."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from asp_policy._base.limits import INFINITY, LARGEST, Budget, Exact
from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import FALSE, TRUE, And, AtMost, Call, IntVar, Linear, Max, Node, Number, When
from asp_policy._model.builtins import BUILTINS

SMALL_RANGE = 1000  # a number with no more values than this may be taken value by value

_DEEPEST = 4  # rewriting a chain of maxima doubles the work at each link
_LARGEST_FORMULA = 60
_MOST_PROBES = 300


class Builder(Protocol):
    """What rewriting needs of a `Circuit`, which calls it for each new comparison."""

    budget: Budget
    nodes: list[Node]
    low: list[Any]
    high: list[Any]
    variable: list[int]

    def all(self, literals: Iterable[int]) -> int: ...
    def any(self, literals: Iterable[int]) -> int: ...
    def value(self, node: int) -> Number: ...
    def weighted(self, parts: Iterable[tuple[Exact, Number]]) -> Number: ...
    def at_most(self, number: Number, bound: Exact, depth: int = 0) -> int: ...
    def at_least(self, number: Number, bound: Exact) -> int: ...
    def below(self, number: Number, bound: Exact, depth: int = 0) -> int: ...
    def equal(self, a: Number, b: Number) -> int: ...


def simpler_condition(circuit: Builder, node: int, bound: int, depth: int) -> int | None:
    """`node <= bound` as conditions that need less arithmetic, and most often none."""
    operand = circuit.nodes[node]
    if type(operand) is IntVar:
        return None
    if simpler := by_cases(circuit, operand, bound, False, depth):
        return simpler
    return _ranges(circuit, node, bound) if circuit.variable[node] > 0 else None


def by_cases(circuit: Builder, node: Node, bound: Any, strictly: bool, depth: int) -> int | None:
    """That a node is at most a bound, or `strictly` below it, in terms of what it reads."""
    if (depth := depth + 1) > _DEEPEST:
        return None

    def within(number: Number) -> int:
        return (circuit.below if strictly else circuit.at_most)(number, bound, depth)

    if type(node) is Call and (step := BUILTINS[node.name].step):
        edge, counts = step(bound)
        return _quotient(circuit, node, within(0), edge, not counts, depth)
    if type(node) is Call and node.name in ("#over", "#ratio"):
        return _quotient(circuit, node, within(0), bound, strictly, depth)
    if type(node) is When:
        holds, inner = node.literal, within(circuit.value(node.operand))
        return circuit.any([-holds, inner]) if within(0) == TRUE else circuit.all([holds, inner])
    if type(node) is Max:
        cases = [*node.cases, (circuit.all(-literal for literal, _ in node.cases), node.cases[0][1])]
        return circuit.all([circuit.any([-literal, within(circuit.value(n))]) for literal, n in cases])
    return None


def _quotient(circuit: Builder, call: Call, at_zero: int, edge: Exact, strictly: bool, depth: int) -> int:
    """Multiplies out, which keeps a quotient of two unknowns linear. `at_zero` answers for no divisor."""
    dividend, divisor = map(circuit.value, call.operands)
    cases = [circuit.equal(divisor, 0) if at_zero == TRUE else FALSE]
    for sign in 1, -1:
        side = -circuit.at_most(circuit.weighted([(sign, divisor)]), 0, depth)
        if side != FALSE:
            excess = circuit.weighted([(sign, dividend), (-sign * edge, divisor)])
            cases.append(
                circuit.all([side, (circuit.below if strictly else circuit.at_most)(excess, 0, depth)])
            )
    return circuit.any(cases)


def _ranges(circuit: Builder, node: int, bound: int) -> int | None:
    """For a function of one variable: the ranges in which the condition holds, found by bisection."""
    formula = _small_cone(circuit, node)
    if formula is None or not any(isinstance(circuit.nodes[n], When | Max | Call) for n in formula):
        return None
    variable = circuit.variable[node]
    formula.remove(variable)
    pending = [(circuit.low[variable], circuit.high[variable])]
    width = pending[0][1] - pending[0][0]
    ranges: list[list[int]] = []
    low: dict[int, int] = {}
    high: dict[int, int] = {}
    intervals = Intervals(low, high)
    for _ in range(_MOST_PROBES + (2 * width if width <= SMALL_RANGE else 0)):
        circuit.budget.check()
        start, end = low[variable], high[variable] = pending.pop()
        for n in formula:
            low[n], high[n] = circuit.nodes[n].fold(intervals, n)
        if high[node] <= bound:
            if ranges and ranges[-1][1] == start - 1:
                ranges[-1][1] = end
            else:
                ranges.append([start, end])
        elif low[node] <= bound:
            middle = _middle(start, end)
            if start == end or abs(middle) >= LARGEST:
                return None
            pending += [(middle + 1, end), (start, middle)]
        if not pending:
            x = Linear(((1, variable),))
            return circuit.any(
                [
                    circuit.all(
                        [
                            TRUE if a == -INFINITY else circuit.at_least(x, a),
                            TRUE if b == INFINITY else circuit.at_most(x, b),
                        ]
                    )
                    for a, b in ranges
                ]
            )
    return None


def _middle(start: int, end: int) -> int:
    if start == -INFINITY:
        return 0 if end == INFINITY else -(abs(end) + 1 << 24)
    return abs(start) + 1 << 24 if end == INFINITY else (start + end) // 2


def _small_cone(circuit: Builder, root: int) -> list[int] | None:
    seen, stack = {root}, [root]
    while stack and len(seen) <= _LARGEST_FORMULA:
        fresh = set(circuit.nodes[stack.pop()].children()) - seen
        seen |= fresh
        stack += fresh
    return None if stack else sorted(seen)


def contradictory(circuit: Builder, literals: list[int]) -> bool:
    """Whether the literals plainly cannot hold together, judging by the nearest conjunctions alone."""
    seen: set[int] = set()
    low: dict[int, int] = {}
    high: dict[int, int] = {}
    stack = list(literals)
    while stack and len(seen) < 200:
        literal = stack.pop()
        if literal == FALSE or -literal in seen:
            return True
        if literal in seen:
            continue
        seen.add(literal)
        node = circuit.nodes[abs(literal)]
        if type(node) is And and literal > 0:
            stack += node.literals
        elif type(node) is AtMost:
            operand, bound = node.operand, node.bound
            if literal > 0:
                high[operand] = min(high.get(operand, bound), bound)
            else:
                low[operand] = max(low.get(operand, bound), bound + 1)
            if low.get(operand, -INFINITY) > high.get(operand, INFINITY):
                return True
    return False
