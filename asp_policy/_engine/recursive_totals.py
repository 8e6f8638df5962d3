"""Aggregates over the predicates that they help to derive. These follow Ferraris, as clingo does."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from typing import TYPE_CHECKING

from asp_policy._engine.loops import Rules
from asp_policy._engine.nodes import FALSE, LOCAL, TRUE, GroundRule
from asp_policy._engine.relations import Row, Value
from asp_policy._language.symbols import COMPARE, order_key
from asp_policy._language.syntax import INFIMUM, SUPREMUM

if TYPE_CHECKING:
    from asp_policy._engine.join import Joiner


def recursive_values(joiner: Joiner, function: str, rows: list[Row]) -> list[tuple[Value, int]]:
    """Each value that the aggregate may take, with the literal that says that it does."""
    values: set[Value]
    if function in ("min", "max"):
        values = {row.args[0] for row in rows} | {INFIMUM if function == "max" else SUPREMUM}
    else:
        values = {0}
        for weight, literal in _weights(function, rows):
            joiner.circuit.grow(2 * len(values))
            values = {value + weight for value in values} | (set() if literal == TRUE else values)
    return [(v, _holds(joiner.rules, function, rows, [("=", v)])) for v in sorted(values, key=order_key)]


def recursive_holds(joiner: Joiner, function: str, rows: list[Row], guards: list[tuple[str, Value]]) -> int:
    rules = joiner.rules
    cases = []
    for chosen in product(*(joiner.terms.cases(bound) for _, bound in guards)):
        ground = [(op, bound) for (op, _), (bound, _) in zip(guards, chosen, strict=True)]
        cases.append(rules.all([*(when for _, when in chosen), _holds(rules, function, rows, ground)]))
    return rules.any(cases)


def _weights(function: str, rows: list[Row]) -> list[tuple[int, int]]:
    weights = [(1 if function == "count" else row.args[0], row.literal) for row in rows]
    return [
        (w, literal) for w, literal in weights if literal != FALSE and (w > 0 or (w and function == "sum"))
    ]


def _holds(rules: Rules, function: str, rows: list[Row], guards: list[tuple[str, Value]]) -> int:
    signs = (
        {row.args[0] > 0 for row in rows if row.literal >= LOCAL and row.args[0]} if function == "sum" else ()
    )
    if len(signs) < 2 and all(op != "!=" for op, _ in guards):
        return _formula(rules, function, rows, guards, rules.negate)
    whole = rules.atom()
    holds = _formula(rules, function, rows, guards, lambda literal: rules.falsity(literal, whole))
    rules.add(GroundRule((whole,), (holds,)))
    return FALSE if holds == FALSE else whole


def _formula(
    rules: Rules, function: str, rows: list[Row], guards: list[tuple[str, Value]], deny: Callable[[int], int]
) -> int:
    def test(op: str, bound: Value) -> int:
        if op == "=":
            return rules.all([test(">=", bound), test("<=", bound)])
        if op == "!=":
            return rules.any([test(">", bound), test("<", bound)])
        if function in ("min", "max"):
            cases = [(row.args[0], row.literal) for row in rows]
            cases.append((INFIMUM if function == "max" else SUPREMUM, TRUE))
            fits = [(COMPARE[op](order_key(value), order_key(bound)), literal) for value, literal in cases]
            if (op[0] == ">") == (function == "max"):
                return rules.any([literal for fit, literal in fits if fit])
            return rules.all([deny(literal) for fit, literal in fits if not fit])
        if not isinstance(bound, int):
            return TRUE if COMPARE[op](order_key(0), order_key(bound)) else FALSE
        sign = 1 if op[0] == ">" else -1
        needed = sign * bound + (len(op) == 1)
        weighted = []
        for weight, literal in _weights(function, rows):
            needed -= sign * weight if literal == TRUE else min(sign * weight, 0)
            if literal != TRUE:
                weighted.append((abs(weight), literal if sign * weight > 0 else deny(literal)))
        return rules.at_least(weighted, needed)

    return rules.all([test(op, bound) for op, bound in guards])
