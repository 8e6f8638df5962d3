"""Finds the part of the data, and the instances of the rules, that one question can depend on.

It walks back from the question through the relaxed rules. Every atom that a listed instance reads is itself
asked for, so the grounder, given just these instances, finds for each the truth that it has in the whole.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._demand.evaluator import Scope, Solutions
from asp_policy._demand.planning import known_positions
from asp_policy._demand.relaxation import Relaxation
from asp_policy._demand.rule_base import RuleBase
from asp_policy._model.clauses import Body, Clause, Forall, Test, Total, own_terms, variables
from asp_policy._model.data_rows import row_order
from asp_policy._model.tables import Args, Positions
from asp_policy._syntax.tree import Atom, Compound, Constant, Signature, Symbol, Term, Variable

Bindings: TypeAlias = dict[str, Symbol]


class TooWide(Exception):
    """The slice has more atoms and instances than there is room for."""


class Demand(NamedTuple):
    predicate: Signature
    positions: Positions = ()
    key: Args = ()


@dataclass(frozen=True, eq=False)
class Slice:
    """All is sorted, since results must not depend on the order in which rows were found."""

    atoms: Mapping[Signature, Sequence[Args]]  # for each predicate that the grounder takes as given
    instances: Mapping[Clause, Sequence[Bindings]]  # for each clause that reads data: where to ground it
    rigid: Set[int]  # see `Relaxation.rigid`
    size: int


class Pass(NamedTuple):
    relaxation: Relaxation
    scope: Scope


class Slicer:
    """`exact` finds where the policy may break. `walked` is the same, or else lets rules be set aside."""

    def __init__(self, rules: RuleBase, exact: Pass, walked: Pass, room: int, budget: Budget) -> None:
        self._rules, self._exact, self._budget = rules, exact, budget
        self._relaxation, self._scope = walked
        self._size, self._room = 0, room
        self._atoms: dict[Signature, set[Args]] = {
            p: set() for p in (rules.large & walked.relaxation.settled) - rules.blamed
        }
        self._instances: dict[Clause, set[tuple[tuple[str, ...], Args]]] = {c: set() for c in rules.sliced}
        self._asked: set[Demand] = set()
        self._pending: list[Demand] = []
        self._defining = self._relaxation.remembered("defining", self._by_head)

    def _by_head(self) -> Mapping[Signature, list[Clause]]:
        defining = defaultdict(list)
        for clause in self._rules.sliced:
            for predicate in dict.fromkeys(atom.signature for atom in clause.heads):
                defining[predicate].append(clause)
        return dict(defining)

    def slice(self, demands: Iterable[Demand], needed: Set[Signature], costs: bool) -> Slice:
        rules, program = self._rules, self._rules.program
        for predicate, positions, key in (*demands, *map(Demand, program.suspects)):
            firm = [n for n, at in enumerate(positions) if (predicate, at) in self._relaxation.firm]
            self._ask(Demand(predicate, tuple(positions[n] for n in firm), tuple(key[n] for n in firm)))
        for clause in rules.sliced:
            is_cost = clause in program.costs.clauses
            if is_cost and not costs:
                continue
            if is_cost or not clause.heads:
                self._breaks(clause, clause.body)
            elif clause.options and clause.heads[0].signature in needed:  # its atoms depend on each other
                for atom in clause.heads:
                    self._ask(Demand(atom.signature))
            for body in rules.faults(clause):
                self._breaks(clause, body)
        while self._pending:
            self._answer(self._pending.pop())
        atoms = {predicate: sorted(rows, key=row_order) for predicate, rows in self._atoms.items()}
        instances = {
            clause: [dict(zip(*each, strict=True)) for each in sorted(some, key=_instance_order)]
            for clause, some in self._instances.items()
        }
        return Slice(atoms, instances, self._relaxation.rigid, self._size)

    def _grow(self) -> None:
        self._size += 1
        if self._size > self._room:
            raise TooWide

    def _ask(self, demand: Demand) -> None:
        asked = self._asked
        if demand.predicate in self._rules.large and not (demand in asked or (demand[0], (), ()) in asked):
            asked.add(demand)
            self._pending.append(demand)

    def _breaks(self, clause: Clause, body: Body) -> None:
        relaxation, scope = self._exact

        def written() -> tuple[Solutions, tuple[str, ...]]:
            goals, firm = relaxation.relaxed(body, (), clause.heads, negates=True)
            return relaxation.evaluator.lasting_solutions(goals, firm), firm

        solutions, names = relaxation.remembered(id(body), written)
        outer = set(variables(term for goal in clause.body for term in own_terms(goal)))
        for values in solutions(scope):
            bindings = dict(zip(names, values, strict=True))
            if body is not clause.body:
                self._read(body, bindings)
            self._add(clause, {name: value for name, value in bindings.items() if name in outer})

    def _answer(self, demand: Demand) -> None:
        self._budget.check()
        (predicate, positions, key), relaxation = demand, self._relaxation
        if (atoms := self._atoms.get(predicate)) is not None:
            lookup = relaxation.remembered(demand[:2], lambda: self._lookup(predicate, positions))
            for row in lookup(self._scope, *key):
                if row not in atoms:
                    self._grow()
                    atoms.add(row)
            return
        for clause in self._defining.get(predicate, ()):
            solutions, names = relaxation.remembered(
                (clause, positions), partial(self._deriving, clause, positions)
            )
            for values in solutions(self._scope, *key):
                self._add(clause, dict(zip(names, values, strict=True)))

    def _lookup(self, predicate: Signature, positions: Positions) -> Solutions:
        names = [f"#{at}" for at in range(predicate[1])]
        atom = Atom(predicate[0], tuple(map(Variable, names)))
        return self._relaxation.evaluator.solutions((atom,), [names[at] for at in positions], names)

    def _deriving(self, clause: Clause, positions: Positions) -> tuple[Solutions, tuple[str, ...]]:
        relaxation = self._relaxation
        goals, firm = relaxation.relaxed(clause.body, (), clause.heads, negates=True)
        keys = [f"#key{at}" for at in positions]
        matches = [
            Test(clause.head.args[at], "=", Variable(key))
            for at, key in zip(positions, keys, strict=True)
            if clause.head
        ]
        return relaxation.evaluator.solutions((*matches, *goals), keys, firm), firm

    def _add(self, clause: Clause, bindings: Bindings) -> None:
        instance = tuple(bindings), tuple(bindings.values())
        if instance not in self._instances[clause]:
            self._grow()
            self._instances[clause].add(instance)
            self._read(clause.body, bindings)
            for option in clause.options:
                self._read_each(option.condition, option.spread, bindings)

    def _read(self, body: Body, bindings: Bindings) -> None:
        firm = self._relaxation.firm
        for goal in body:
            if isinstance(goal, Atom) and goal.signature in self._rules.large:
                known = known_positions(goal, bindings.keys())
                positions = tuple(at for at in known if (goal.signature, at) in firm)
                self._ask(
                    Demand(
                        goal.signature, positions, tuple(_value(goal.args[at], bindings) for at in positions)
                    )
                )
            elif isinstance(goal, Forall):
                self._read_each(goal.condition, goal.then, bindings)
            elif isinstance(goal, Total):
                for _, condition in goal.elements:
                    self._read_each(condition, (), bindings)

    def _read_each(self, condition: Body, then: Body, bindings: Bindings) -> None:
        """The grounder goes through a local scope by itself, so here no negation may rule an instance out."""
        relaxation, known = self._relaxation, tuple(bindings)

        def written() -> tuple[Solutions, tuple[str, ...]]:
            goals, firm = relaxation.relaxed(condition, known)
            return relaxation.evaluator.solutions(goals, known, firm), firm

        solutions, names = relaxation.remembered((id(condition), known), written)
        for values in solutions(self._scope, *bindings.values()):
            inner = dict(zip(names, values, strict=True))
            self._read(condition, inner)
            if then:
                self._read_each(then, (), inner)


def _value(pattern: Term, bindings: Bindings) -> Symbol:
    if isinstance(pattern, Compound):
        return pattern.name, *(_value(arg, bindings) for arg in pattern.args)
    return pattern.value if isinstance(pattern, Constant) else bindings[pattern.name]  # type: ignore[union-attr]


def _instance_order(instance: tuple[Collection[str], Args]) -> tuple[Any, ...]:
    return instance[0], row_order(instance[1])
