"""Grounds `#count`, `#sum`, `#min` and `#max`. A total over unsettled atoms is one number, not many atoms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeAlias

from asp_policy._engine.intervals import INFINITY
from asp_policy._engine.nodes import FALSE, SOME_ROW, TRUE, Linear, Number
from asp_policy._engine.plans import Plan, Step
from asp_policy._engine.recursive_totals import recursive_holds, recursive_values
from asp_policy._engine.relations import Many, Relation, Row, Value, is_symbolic
from asp_policy._engine.terms import Terms, rank, symbolic_nodes
from asp_policy._language.clauses import Total, atoms_in, variables
from asp_policy._language.symbols import order_key
from asp_policy._language.syntax import INFIMUM, SUPREMUM

if TYPE_CHECKING:
    from asp_policy._engine.join import Env, Fault, Joiner, Outcomes

Cases: TypeAlias = list[tuple[Value, int]]  # values, each with its literal

_UNITS_PER_TUPLE = 3
_FEW_VALUES = 2  # up to this many, a minimum or maximum is each of its values in turn


def total_instances(joiner: Joiner, plan: Plan, step: Step, env: Env) -> Outcomes:
    total, rules, terms = step.goal, joiner.rules, joiner.terms
    assert isinstance(total, Total)
    recursive = bool(joiner.cycle) and any(atom.signature in joiner.cycle for atom in atoms_in([total]))
    if recursive and total.negations and joiner.growing:
        yield joiner.unsure()
        return
    faults: list[Fault] = []
    rows = _tuples(joiner, plan, step, env, faults)
    yield from faults
    if recursive:
        rows = _ground_rows(joiner, rows)
    if step.binds:
        assigning = [guard for guard in total.guards if step.binds.intersection(variables([guard[1]]))]
        values = (
            recursive_values(joiner, total.function, rows)
            if recursive
            else _values(terms, total.function, rows)
        )
        for value, literal in values:
            bound: Env = {}
            parts = [joiner.match(term, value, env, step.binds, bound) for op, term in assigning if op == "="]
            if FALSE not in parts:
                env.update(bound)
                parts += [terms.compare(value, op, terms.evaluate(term, env)) for op, term in total.guards]
                yield rules.all([literal, *parts])
        return
    guards = [(op, terms.evaluate(term, env)) for op, term in total.guards]
    if recursive:
        literal = recursive_holds(joiner, total.function, rows, guards)
    elif total.function in ("min", "max"):
        literal = rules.all([_extreme_holds(terms, total.function, rows, op, bound) for op, bound in guards])
    else:
        value = env[total_name(total)] = sum_of(terms, total.function, rows)
        literal = rules.all([terms.compare(value, op, bound) for op, bound in guards])
    for _ in range(total.negations):
        literal = rules.negate(literal)
    yield literal


def total_name(total: Total) -> str:
    """Where the bindings hold a sum that is only compared, for an explanation to show."""
    return f"#total{id(total)}"


def _tuples(joiner: Joiner, plan: Plan, step: Step, env: Env, faults: list[Fault]) -> list[Row]:
    total, rules, evaluate = step.goal, joiner.rules, joiner.terms.evaluate
    assert isinstance(total, Total)
    found: dict[tuple[Value, ...], list[int]] = {}
    many = set()
    for terms, condition in total.elements:
        if not terms and total.function != "count":
            continue
        for guards in joiner.join(plan.inner(condition, step.known), env, faults):
            key = tuple([evaluate(term, env) for term in terms])
            literal = rules.all(guards)
            if total.function in ("sum", "sum+") and type(key[0]) not in (int, Linear):
                faults.append((literal, "adds up something that is not a number"))
                continue
            found.setdefault(key, []).append(literal)
            joiner.circuit.grow(_UNITS_PER_TUPLE)
            if type(guards) is Many and any(map(is_symbolic, key)):
                many.add(key)
    joiner.circuit.release(_UNITS_PER_TUPLE * sum(map(len, found.values())))
    if joiner.read is not None:
        joiner.read.update(
            symbolic_nodes(found), (abs(literal) for some in found.values() for literal in some)
        )
    return [
        Row(key, some[0] if len(some) == 1 else rules.any(some), key in many) for key, some in found.items()
    ]


def _ground_rows(joiner: Joiner, rows: list[Row]) -> list[Row]:
    found: dict[tuple[Value, ...], list[int]] = {}
    for row in rows:
        for (_, *args), literal in joiner.terms.cases(("", *row.args)):
            found.setdefault(tuple(args), []).append(joiner.rules.all([row.literal, literal]))
    return [Row(args, joiner.rules.any(literals)) for args, literals in found.items()]


def sum_of(terms: Terms, function: str, rows: list[Row]) -> Number:
    circuit = terms.circuit
    parts = []
    for row, literal in _distinct(terms, rows):
        weight = 1 if function == "count" else row.args[0]
        if function == "sum+":
            weight = circuit.when(circuit.at_least(weight, 1), weight)
        if row.many:
            low, high = circuit.bounds(weight)
            weight = circuit.number(circuit.new_slot(SOME_ROW), -INFINITY * (low < 0), INFINITY * (high > 0))
        parts.append((1, circuit.when(literal, weight)))
    return circuit.weighted(parts)


def _distinct(terms: Terms, rows: list[Row]) -> Iterator[tuple[Row, int]]:
    """Each tuple, with the literal that says that it holds and that no earlier one equals it."""
    columns = list(zip(*(row.args for row in rows), strict=False))
    keyed = any(len(set(column)) == len(rows) and not any(map(is_symbolic, column)) for column in columns)
    if keyed or not any(is_symbolic(value) for row in rows for value in row.args):
        yield from ((row, row.literal) for row in rows)
        return
    circuit = terms.circuit
    earlier: dict[int, Relation] = {}
    for row in sorted(rows, key=lambda row: row.many):
        twins = []
        if not row.many:
            relation = earlier.setdefault(len(row.args), Relation())
            twins = [circuit.all([other.literal, same]) for other, same in terms.matching(relation, row.args)]
            relation.add(row)
        yield row, circuit.all([row.literal, -circuit.any(twins)])


def _candidates(function: str, rows: Sequence[Row]) -> Cases:
    return [(row.args[0], row.literal) for row in rows] + [(INFIMUM if function == "max" else SUPREMUM, TRUE)]


def _extreme_holds(terms: Terms, function: str, rows: list[Row], op: str, bound: Value) -> int:
    circuit = terms.circuit

    def some(test: str) -> int:
        return circuit.any(
            [
                circuit.all([literal, terms.compare(value, test, bound)])
                for value, literal in _candidates(function, rows)
            ]
        )

    beyond = ">" if function == "max" else "<"
    if op in ("=", "!="):
        equal = circuit.all([some(beyond + "="), -some(beyond)])
        return equal if op == "=" else -equal
    return some(op) if op[0] == beyond else -some(beyond if op.endswith("=") else beyond + "=")


def _values(terms: Terms, function: str, rows: list[Row]) -> Cases:
    if function not in ("min", "max"):
        return [(sum_of(terms, function, rows), TRUE)]
    circuit = terms.circuit
    numbers: list[tuple[int, Number]] = []
    others: Cases = []
    for value, literal in _candidates(function, rows):
        if type(value) in (int, Linear):
            numbers.append((literal, value))
        else:
            others += [(case, circuit.all([literal, when])) for case, when in terms.cases(value)]
    unsettled = {value for literal, value in numbers if literal != TRUE}
    if len(unsettled) > _FEW_VALUES or any(type(value) is Linear for _, value in numbers):
        sign = 1 if function == "max" else -1
        best = circuit.maximum([(literal, circuit.weighted([(sign, value)])) for literal, value in numbers])
        others.append((circuit.weighted([(sign, best)]), circuit.any(literal for literal, _ in numbers)))
    else:
        others += [(value, literal) for literal, value in numbers]
    others.sort(key=lambda case: rank(case[0]) if type(case[0]) is Linear else order_key(case[0]))
    cases, beaten = [], FALSE
    for value, literal in others[:: -1 if function == "max" else 1]:
        cases.append((value, circuit.all([literal, -beaten])))
        beaten = circuit.any([beaten, literal])
        if beaten == TRUE:
            break
    return cases
