"""The ways in which finished predicates can break a completion."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from asp_policy._engine.conditions import contradictory
from asp_policy._engine.nodes import FALSE, TRUE, Linear
from asp_policy._engine.relations import Relation, Row, Text, Value, is_symbolic
from asp_policy._engine.terms import Terms
from asp_policy._language.model import NUMERIC, Declaration, Type
from asp_policy._language.values import describe_type

FORBIDS = "forbids it"
_FEW_ROWS = 24


class Break(NamedTuple):
    """Where `literal` holds, the rule does what `text` says."""

    literal: int
    rule: int | None  # None for background data
    text: str


def output_faults(terms: Terms, output: Declaration, rows: list[Row]) -> Iterator[Break]:
    declared, circuit = output.type, terms.circuit
    if declared.kind in ("bool", "atoms"):
        return
    kinds = [kind for _, kind in declared.columns] or [declared]
    for row in rows:
        for (column, _), kind, value in zip(declared.columns or [("", None)], kinds, row.args, strict=True):
            if (fits := _fits(terms, kind, value)) != TRUE:
                expected = describe_type(Type("enum", members=kind.members) if kind.kind == "set" else kind)
                name = f"{output.name}.{column}" if column else output.name
                yield from _blamed(terms, [row], -fits, f"gives `{name}` a value that is not {expected}")
    if declared.kind not in ("set", "table"):
        several = [circuit.all([row.literal, terms.some_row()]) for row in rows if row.many]
        clash = circuit.any([*several, _two_values(terms, rows)])
        yield from _blamed(terms, rows, clash, f"gives `{output.name}` a value while it also has another")


def clashes(terms: Terms, name: str, positive: Relation, negative: Relation) -> Iterator[Break]:
    """An atom that holds together with its classical negation leaves no answer set."""
    for row in positive.rows:
        for other, same in terms.matching(negative, row.args):
            # Rows that stand for many atoms may share one, whatever their own arguments are.
            both = terms.circuit.all(
                [row.literal, other.literal, terms.some_row() if row.many or other.many else same]
            )
            yield from _blamed(terms, [row, other], both, f"helps to derive both `{name}` and `-{name}`")


def _blamed(terms: Terms, rows: list[Row], condition: int, text: str) -> Iterator[Break]:
    circuit = terms.circuit
    for row in rows if condition != FALSE else ():
        for body, clause in row.supports:
            if not contradictory(circuit, [condition, row.literal, body]):
                yield Break(circuit.all([condition, row.literal, body]), clause.statement.rule, text)


def _fits(terms: Terms, declared: Type, value: Value) -> int:
    circuit = terms.circuit
    if declared.kind in NUMERIC and type(value) in (int, Linear):
        above = TRUE if declared.low is None else circuit.at_least(value, declared.low)
        return circuit.all([above, TRUE if declared.high is None else circuit.at_most(value, declared.high)])
    if declared.kind == "string":
        return TRUE if type(value) in (str, Text) else FALSE
    members = ("true", "false") if declared.kind == "bool" else declared.members
    return TRUE if type(value) is tuple and len(value) == 1 and value[0] in members else FALSE


def _two_values(terms: Terms, rows: list[Row]) -> int:
    circuit = terms.circuit
    if len(rows) <= _FEW_ROWS:
        pairs = [
            (a, b) for a, b in combinations(rows, 2) if not contradictory(circuit, [a.literal, b.literal])
        ]
        return circuit.any(
            [circuit.all([a.literal, b.literal, -terms.equal(*a.args, *b.args)]) for a, b in pairs]
        )
    twice, seen = [], FALSE
    for row in rows:
        if not is_symbolic(row.args[0]):
            twice.append(circuit.all([seen, row.literal]))
            seen = circuit.any([seen, row.literal])
    for symbolic, plain in (Linear, int), (Text, str):
        alike = [(row.literal, row.args[0]) for row in rows if type(row.args[0]) in (symbolic, plain)]
        if any(type(value) is symbolic for _, value in alike):
            cases = [(literal, terms.string_number(v) if plain is str else v) for literal, v in alike]
            greatest = circuit.maximum(cases)
            twice += [circuit.all([literal, -circuit.equal(value, greatest)]) for literal, value in cases]
    return circuit.any(twice)
