"""A claim as a literal of a circuit."""

from __future__ import annotations

from collections.abc import Mapping

from asp_policy._engine.nodes import FALSE, TRUE, Linear
from asp_policy._engine.relations import Row, Value
from asp_policy._engine.terms import Terms
from asp_policy._language.formula import All, Compare, Formula, HasValue, Reference, Some


def claim_literal(formula: Formula, rows: Mapping[str, list[Row]], terms: Terms) -> int:
    circuit = terms.circuit
    circuit.budget.check()
    if isinstance(formula, All | Some):
        parts = [claim_literal(part, rows, terms) for part in formula.parts]
        return circuit.all(parts) if isinstance(formula, All) else circuit.any(parts)
    if isinstance(formula, Compare):
        right = formula.right
        others = _values(right, rows, terms) if isinstance(right, Reference) else [(right, TRUE)]
        cases = []
        for a, when in _values(formula.left, rows, terms):
            circuit.budget.check()
            cases += [circuit.all([when, also, terms.compare(a, formula.op, b)]) for b, also in others]
        return circuit.any(cases)
    if isinstance(formula, HasValue):
        found = [row.literal for row in rows[formula.name]]
    else:
        found = [_is_atom(row, formula.args, terms) for row in rows[formula.name]]
    return -circuit.any(found) if formula.negated else circuit.any(found)


def _is_atom(row: Row, args: tuple[Value, ...], terms: Terms) -> int:
    if len(row.args) != len(args):
        return FALSE
    own, extra = (terms.renewed(row.args), terms.some_row()) if row.many else (row.args, TRUE)
    return terms.circuit.all([row.literal, extra, *map(terms.equal, own, args)])


def _values(reference: Reference, rows: Mapping[str, list[Row]], terms: Terms) -> list[tuple[Value, int]]:
    def scaled(value: Value) -> Value:
        return terms.circuit.weighted([(reference.factor, value)]) if type(value) in (int, Linear) else value

    return [(scaled(row.args[0]), row.literal) for row in rows[reference.name]]
