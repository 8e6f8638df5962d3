"""The least and greatest value of a node, from those of the nodes that it reads. Exact where they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import INFINITY, LARGEST, Budget
from asp_policy._circuit.nodes import AND, AT_MOST, CALL, CHOICE, LOCAL, MAX, SUM, WHEN, GroundRule, Node
from asp_policy._model.symbols import ARITHMETIC, divide

Bounds: TypeAlias = Sequence[int] | Mapping[int, int]


def interval(node: Node, low: Bounds, high: Bounds) -> tuple[int, int]:
    kind = node[0]
    if kind == AND:
        certain = 1
        for literal in node[1]:
            if literal > 0:
                if not high[literal]:
                    return 0, 0
                certain &= low[literal]
            elif low[-literal]:
                return 0, 0
            elif high[-literal]:
                certain = 0
        return certain, 1
    if kind == AT_MOST:
        return int(high[node[1]] <= node[2]), int(low[node[1]] <= node[2])
    if kind == SUM:
        return linear_interval(node[1], node[2], low, high)
    if kind == CALL:
        return _clamped(*call_bounds(node[1], low[node[2]], high[node[2]], low[node[3]], high[node[3]]))
    if kind == MAX:
        return _maximum(node[1], low, high)
    certain, possible = truth(node[1], low, high)
    if kind == CHOICE:
        return 0, possible
    assert kind == WHEN
    if certain:
        return low[node[2]], high[node[2]]
    return (min(low[node[2]], 0), max(high[node[2]], 0)) if possible else (0, 0)


def truth(literal: int, low: Bounds, high: Bounds) -> tuple[int, int]:
    """Whether a literal is certain, and whether it is possible."""
    return (low[literal], high[literal]) if literal > 0 else (1 - high[-literal], 1 - low[-literal])


def linear_interval(
    terms: Sequence[tuple[int, int]], constant: int, low: Bounds, high: Bounds
) -> tuple[int, int]:
    least = greatest = constant
    for coefficient, node in terms:
        if coefficient > 0:
            least += coefficient * low[node]
            greatest += coefficient * high[node]
        else:
            least += coefficient * high[node]
            greatest += coefficient * low[node]
    return _clamped(least, greatest)


def _clamped(least: int, greatest: int) -> tuple[int, int]:
    if least >= -LARGEST and greatest <= LARGEST:
        return least, greatest
    return (
        -INFINITY if least < -LARGEST else min(least, LARGEST),
        INFINITY if greatest > LARGEST else max(greatest, -LARGEST),
    )


def _maximum(cases: Sequence[tuple[int, int]], low: Bounds, high: Bounds) -> tuple[int, int]:
    certain, possible = [], []
    for literal, node in cases:
        surely, maybe = truth(literal, low, high)
        if surely:
            certain.append(low[node])
        if maybe:
            possible.append(node)
    if not certain:
        possible.append(cases[0][1])
    least = max(certain) if certain else min(low[node] for node in possible)
    return least, max(high[node] for node in possible)


def call_value(op: str, a: int, b: int) -> int:
    try:
        return ARITHMETIC[op](a, b)
    except ZeroDivisionError:
        return 0


def call_bounds(op: str, a: int, a_high: int, b: int, b_high: int) -> tuple[int, int]:
    try:
        if a == a_high and b == b_high:
            value = call_value(op, a, b)
            return value, value
        if op == "**":
            return _power(a, a_high, b, b_high)
    except LimitError:
        return -INFINITY, INFINITY
    if op == "\\":
        if b == b_high != 0 and divide(a, b) == divide(a_high, b):
            return call_value(op, a, b), call_value(op, a_high, b)
        room = max(abs(b), abs(b_high), 1) - 1
        return max(min(a, 0), -room), min(max(a_high, 0), room)
    if op in "&?^":
        ceiling = (1 << max(abs(bound) for bound in (a, a_high, b, b_high)).bit_length()) - 1
        return 0 if a >= 0 and b >= 0 else -ceiling - 1, ceiling
    # What is left is monotone in each argument; a quotient is so on each side of a zero divisor.
    corners = {b, b_high} | ({d for d in (-1, 0, 1) if b <= d <= b_high} if op == "/" else set())
    values = [call_value(op, x, y) for x in {a, a_high} for y in corners]
    return min(values), max(values)


def _power(base: int, base_high: int, exponent: int, exponent_high: int) -> tuple[int, int]:
    if base >= 1:
        values = [call_value("**", x, y) for x in (base, base_high) for y in (exponent, exponent_high)]
        return min(values), max(values)
    size = call_value("**", max(abs(base), abs(base_high), 1), max(exponent_high, 0))
    return -size if base < 0 else 0, size


def well_founded(
    rules: Sequence[GroundRule], low: Bounds, high: Bounds, budget: Budget
) -> tuple[set[int], set[int]]:
    """The certain atoms and the possible ones. `low` and `high` bound the nodes that the rules read."""
    definite = [rule for rule in rules if len(rule.head) == 1 and not rule.choice]
    negation = any(literal <= -LOCAL for rule in rules for literal in rule.body)
    certain: set[int] = set()
    while True:
        possible = _derivable(rules, certain, low, high, 1, budget)
        grown = _derivable(definite, possible, low, high, 0, budget)
        if not negation or len(grown) == len(certain):
            return grown, possible
        certain = grown


def _derivable(
    rules: Sequence[GroundRule], blocked: set[int], low: Bounds, high: Bounds, hopeful: int, budget: Budget
) -> set[int]:
    lacking = []
    waiting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    ready: list[int] = []
    for index, rule in enumerate(rules):
        if not index & 1023:
            budget.check()
        need = len(rule.body) if rule.weights is None else rule.bound
        for position, literal in enumerate(rule.body):
            weight = 1 if rule.weights is None else rule.weights[position]
            if literal >= LOCAL:
                waiting[literal].append((index, weight))
            elif -literal not in blocked if literal <= -LOCAL else truth(literal, low, high)[hopeful]:
                need -= weight
        lacking.append(need)
        if need <= 0:
            ready += rule.head
    derived: set[int] = set()
    while ready:
        atom = ready.pop()
        if atom not in derived:
            derived.add(atom)
            for index, weight in waiting.get(atom, ()):
                lacking[index] -= weight
                if -weight < lacking[index] <= 0:
                    ready += rules[index].head
    return derived
