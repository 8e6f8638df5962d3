"""A ground program: its atoms, its costs, and the ways in which it can break a completion.

Atoms that differ in one computed number and never hold together are merged. Otherwise each optional step in
a chain of prices would double their number.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._backends.solver import Solver
from asp_policy._circuit.circuit import SMALL_RANGE, Circuit, Undecidable
from asp_policy._circuit.conditions import contradictory
from asp_policy._circuit.loops import Rules
from asp_policy._circuit.nodes import FALSE, NUMBERS, TRUE, GroundRule, Linear, Number, nodes_of
from asp_policy._ground.join import Env, sum_of
from asp_policy._ground.relations import Many, Relation, Row, Text, Value, is_symbolic
from asp_policy._ground.terms import Terms
from asp_policy._model.clauses import Clause
from asp_policy._model.join_plans import JoinPlan
from asp_policy._model.model import NULL, NUMERIC, Declaration, Type
from asp_policy._model.values import describe_type
from asp_policy._syntax.tree import Signature, Statement

if TYPE_CHECKING:
    from asp_policy._demand.slicing import Slice

FORBIDS = "forbids it"
_FEW_ROWS = 24

_FEW_SIMPLE_ROWS = 8  # up to this many stay apart, which keeps the arithmetic on them simple
FEW_ROWS = 2  # and up to this many, if it is not simple anyway
_SIMPLE_NODES = 24  # the most under a number that counts as simple
_MOST_PROOFS = 30_000
_UNITS_PER_PROOF = 5  # they count toward a trial's capacity while the proofs last


class Break(NamedTuple):
    """Where `literal` holds, the rule does what `text` says."""

    literal: int
    rule: int | None  # None for background data
    text: str


def output_faults(terms: Terms, output: Declaration, rows: list[Row]) -> Iterator[Break]:
    declared, circuit = output.type, terms.circuit
    if declared.kind in ("bool", "atoms"):
        return
    kinds = [kind for _, kind in declared.columns] or [declared.member_type]
    for row in rows:
        for (column, _), kind, value in zip(declared.columns or [("", None)], kinds, row.args, strict=True):
            if (fits := _fits(terms, kind, value)) != TRUE:
                expected = describe_type(kind)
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
    if declared.optional and value == NULL:
        return TRUE
    if declared.kind in NUMERIC and type(value) in NUMBERS:
        cell = circuit.weighted([(10**declared.scale, value)]) if declared.scale else value
        above = TRUE if declared.low is None else circuit.at_least(cell, declared.low)
        below = TRUE if declared.high is None else circuit.at_most(cell, declared.high)
        return circuit.all([above, below, TRUE if declared.kind == "rational" else circuit.wholeness(cell)])
    if declared.kind == "string":
        return TRUE if type(value) in (str, Text) else FALSE
    if type(value) in (str, Text):
        return circuit.any([terms.equal(value, member) for member in declared.quoted])
    members = ("true", "false") if declared.kind == "bool" else declared.members
    is_name = type(value) is tuple and len(value) == 1 and value[0] not in declared.quoted
    return TRUE if is_name and value[0] in members else FALSE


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
    for symbolic, kinds in (Linear, NUMBERS), (Text, {Text, str}):
        alike = [(row.literal, row.args[0]) for row in rows if type(row.args[0]) in kinds]
        if any(type(value) is symbolic for _, value in alike):
            cases = [(literal, terms.string_number(v) if symbolic is Text else v) for literal, v in alike]
            greatest = circuit.maximum(cases)
            twice += [circuit.all([literal, -circuit.equal(value, greatest)]) for literal, value in cases]
    return circuit.any(twice)


class Instance(NamedTuple):
    """A ground instance of a rule, kept so that an explanation can show its values."""

    clause: Clause
    plan: JoinPlan
    env: Env
    guards: list[int]  # one for each step of the plan, and last the case that it belongs to


class FreeAtom(NamedTuple):
    """One that a statement may give once its rule is set aside."""

    statement: Statement
    predicate: Signature
    args: tuple[Value, ...]
    literal: int
    many: bool  # as in a `Row`


@dataclass(eq=False)
class Grounding:
    """Nothing changes it once it is built, so threads share it."""

    circuit: Circuit
    strings: dict[str, int] = field(default_factory=dict)
    slice: Slice | None = None  # the part of the data that it is for; None is the whole
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # of inputs and outputs
    excluded: list[Break] = field(default_factory=list)  # cases that a `domain` constraint rules out
    violations: list[Break] = field(default_factory=list)
    faults: list[Break] = field(default_factory=list)
    instances: dict[int, list[Instance]] = field(default_factory=lambda: defaultdict(list))  # by rule
    counts: Counter[Statement] = field(default_factory=Counter)  # of each statement's instances
    named: dict[str, frozenset[object]] = field(default_factory=dict)  # of the open sets that are not fixed
    rigid: set[int] = field(default_factory=set)  # see `Aside.rigid`
    free: dict[int, list[FreeAtom]] = field(default_factory=lambda: defaultdict(list))  # by rule


class Heads:
    """What one component derives. In a recursion, its literals are those of `rules` until they close."""

    def __init__(self, rules: Rules, recursive: bool) -> None:
        self.rules = rules
        self.recursive = recursive
        self.found: dict[Signature, dict[tuple[Value, ...], Row]] = defaultdict(dict)
        self.fresh: list[tuple[Signature, Row]] = []  # a recursion's atoms that are not yet joined
        self.violations: list[Break] = []
        self.faults: list[Break] = []
        self.instances: list[Instance] = []

    def row(self, predicate: Signature, args: tuple[Value, ...], guards: Iterable[int] = ()) -> Row:
        row = self.found[predicate].get(args)
        if row is None:
            self.rules.circuit.grow(3 + len(args) // 2)
            row = self.found[predicate][args] = Row(args)
            if self.recursive:
                self.fresh.append((predicate, row))
        if type(guards) is Many and any(map(is_symbolic, args)):
            row.many = True
        return row

    def derive(self, clause: Clause, row: Row, body: int) -> None:
        if row.literal == TRUE:
            return
        self.rules.circuit.grow(1)
        row.supports.append((body, clause))
        certain = body == TRUE and not clause.choice
        if self.recursive and (row.literal != FALSE or not certain):
            self.rules.add(GroundRule((self.atom(row),), (body,), clause.choice))
        if certain:
            row.literal = TRUE

    def atom(self, row: Row) -> int:
        if row.literal == FALSE:
            row.literal = self.rules.atom()
        return row.literal


class Merger:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._solver: Solver | None = None
        self._proofs = 0

    def merged(self, rows: list[Row], position: int) -> list[Row]:
        groups: dict[tuple[Value, ...], list[Row]] = {}
        result = []
        for row in rows:
            if row.literal == TRUE or row.many or type(row.args[position]) not in NUMBERS:
                result.append(row)
            else:
                groups.setdefault(row.args[:position] + row.args[position + 1 :], []).append(row)
        for group in groups.values():
            apart = len(group) <= FEW_ROWS or (
                len(group) <= _FEW_SIMPLE_ROWS and all(self._is_simple(row.args[position]) for row in group)
            )
            clusters = [[row] for row in group] if apart else self._clusters(group)
            result += [self._merge(cluster, position) for cluster in clusters]
        return result

    def _is_simple(self, number: Value) -> bool:
        seen: set[int] = set()
        pending = list(nodes_of(number))
        while pending and len(seen) <= _SIMPLE_NODES:
            if (node := abs(pending.pop())) not in seen:
                seen.add(node)
                pending += self._circuit.nodes[node].children()
        return len(seen) <= _SIMPLE_NODES

    def _clusters(self, rows: list[Row]) -> list[list[Row]]:
        circuit = self._circuit
        self._solver = self._solver or Solver(circuit, circuit.budget)
        self._solver.load(row.literal for row in rows)
        clusters: list[list[Row]] = []
        occupied: list[int] = []
        earlier = self._proofs
        for row in rows:
            for index in range(len(clusters) if self._proofs < _MOST_PROOFS else 0):
                self._proofs += 1
                circuit.grow(_UNITS_PER_PROOF)
                if self._solver.excludes([row.literal, occupied[index]]):
                    clusters[index].append(row)
                    occupied[index] = circuit.any([occupied[index], row.literal])
                    break
            else:
                clusters.append([row])
                occupied.append(row.literal)
        circuit.release(_UNITS_PER_PROOF * (self._proofs - earlier))
        return clusters

    def _merge(self, rows: list[Row], position: int) -> Row:
        if len(rows) == 1:
            return rows[0]
        args = list(rows[0].args)
        args[position] = self._circuit.maximum([(row.literal, row.args[position]) for row in rows])
        merged = Row(tuple(args), self._circuit.any(row.literal for row in rows))
        merged.supports = [support for row in rows for support in row.supports]
        return merged


def priorities(terms: Terms, rows: list[Row]) -> set[int]:
    found: set[int] = set()
    for priority in {row.args[0] for row in rows}:
        low, high = terms.circuit.bounds(priority)
        if high - low > SMALL_RANGE or not terms.circuit.is_whole(priority):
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
