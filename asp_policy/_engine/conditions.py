"""Rewrites `node <= bound` into conditions that need less arithmetic, and most often none."""

from __future__ import annotations

from typing import TYPE_CHECKING

from asp_policy._engine.intervals import INFINITY, LARGEST, interval
from asp_policy._engine.nodes import (
    AND,
    AT_MOST,
    CALL,
    FALSE,
    MAX,
    NUMBER,
    TRUE,
    WHEN,
    Linear,
    Number,
    children,
)

if TYPE_CHECKING:
    from asp_policy._engine.circuit import Circuit

_DEEPEST = 4  # rewriting a chain of maxima doubles the work at each link
_LARGEST_FORMULA = 60
_MOST_PROBES = 300
SMALL_RANGE = 1000


def simpler_condition(circuit: Circuit, node: int, bound: int, depth: int) -> int | None:
    kind, *parts = circuit.nodes[node]
    if kind == NUMBER:
        return None
    if depth < _DEEPEST:
        depth += 1
        if kind == CALL and parts[0] == "/":
            return _quotient(circuit, circuit.value(parts[1]), circuit.value(parts[2]), bound, depth)
        if kind == WHEN:
            within = circuit.at_most(circuit.value(parts[1]), bound, depth)
            return circuit.any([-parts[0], within]) if bound >= 0 else circuit.all([parts[0], within])
        if kind == MAX:
            cases = [*parts[0], (circuit.all(-literal for literal, _ in parts[0]), parts[0][0][1])]
            return circuit.all(
                [
                    circuit.any([-literal, circuit.at_most(circuit.value(n), bound, depth)])
                    for literal, n in cases
                ]
            )
    return _ranges(circuit, node, bound) if circuit.variable[node] > 0 else None


def _quotient(circuit: Circuit, dividend: Number, divisor: Number, bound: int, depth: int) -> int:
    """Multiplies out, which keeps a quotient of two unknowns linear."""
    cases = [circuit.equal(divisor, 0) if bound >= 0 else FALSE]
    factor, limit = (bound + 1, -1) if bound >= 0 else (bound, 0)
    for sign in 1, -1:
        side = circuit.at_least(circuit.weighted([(sign, divisor)]), 1, depth)
        if side != FALSE:
            excess = circuit.weighted([(sign, dividend), (-sign * factor, divisor)])
            cases.append(circuit.all([side, circuit.at_most(excess, limit, depth)]))
    return circuit.any(cases)


def _ranges(circuit: Circuit, node: int, bound: int) -> int | None:
    """For a function of one variable: the ranges in which the condition holds, found by bisection."""
    formula = _small_cone(circuit, node)
    if formula is None or not any(circuit.nodes[n][0] >= WHEN for n in formula):
        return None
    variable = circuit.variable[node]
    formula.remove(variable)
    pending = [(circuit.low[variable], circuit.high[variable])]
    width = pending[0][1] - pending[0][0]
    ranges: list[list[int]] = []
    low: dict[int, int] = {}
    high: dict[int, int] = {}
    for _ in range(_MOST_PROBES + (2 * width if width <= SMALL_RANGE else 0)):
        circuit.budget.check()
        start, end = low[variable], high[variable] = pending.pop()
        for n in formula:
            low[n], high[n] = interval(circuit.nodes[n], low, high)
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


def _small_cone(circuit: Circuit, root: int) -> list[int] | None:
    seen, stack = {root}, [root]
    while stack and len(seen) <= _LARGEST_FORMULA:
        fresh = set(children(circuit.nodes[stack.pop()])) - seen
        seen |= fresh
        stack += fresh
    return None if stack else sorted(seen)


def contradictory(circuit: Circuit, literals: list[int]) -> bool:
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
        if node[0] == AND and literal > 0:
            stack += node[1]
        elif node[0] == AT_MOST:
            operand, bound = node[1], int(node[2])
            if literal > 0:
                high[operand] = min(high.get(operand, bound), bound)
            else:
                low[operand] = max(low.get(operand, bound), bound + 1)
            if low.get(operand, -INFINITY) > high.get(operand, INFINITY):
                return True
    return False
