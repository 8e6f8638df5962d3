"""Weak constraints as a predicate, and its atoms as one number for each priority."""

from __future__ import annotations

from asp_policy._engine.aggregates import sum_of
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.nodes import Linear, Number, nodes_of
from asp_policy._engine.relations import Row
from asp_policy._engine.terms import Terms
from asp_policy._language.clauses import Clause, Test
from asp_policy._language.syntax import Atom, Compound, Constant, Operation, Variable

COST = "#cost"  # its arguments are the priority, the tuple that tells costs apart, and the weight
COST_FAULT = "#cost fault"  # a cost is undefined; its arguments are the rule and what it does


def as_rule(clause: Clause) -> Clause:
    cost = clause.cost
    assert cost is not None
    # Adding 0 makes a weight or a priority that is no number a fault.
    numbers = [
        term
        for term in (cost.priority, cost.weight)
        if not (isinstance(term, Constant) and type(term.value) is int)
    ]
    checks = tuple(
        Test(Variable(f"#cost{n}"), "=", Operation("+", (term, Constant(0))))
        for n, term in enumerate(numbers)
    )
    return Clause(
        clause.statement,
        clause.body + checks,
        Atom(COST, (cost.priority, Compound("", cost.terms), cost.weight)),
    )


def priorities(terms: Terms, rows: list[Row]) -> set[int]:
    found: set[int] = set()
    for priority in {row.args[0] for row in rows}:
        low, high = terms.circuit.bounds(priority)
        if high - low > SMALL_RANGE:
            raise Undecidable(
                "has a priority that is unknown", tuple(terms.circuit.slots_under(nodes_of(priority)))
            )
        found.update(range(low, high + 1))
    return found


def total_cost(terms: Terms, rows: list[Row], priority: int) -> Number:
    literals: dict[tuple[object, ...], list[int]] = {}
    for row in rows:
        level, key, weight = row.args
        if level == priority or type(level) is Linear:
            literal = terms.circuit.all([row.literal, terms.equal(level, priority)])
            literals.setdefault((weight, *key), []).append(literal)
    return sum_of(terms, "sum", [Row(args, terms.circuit.any(some)) for args, some in literals.items()])
