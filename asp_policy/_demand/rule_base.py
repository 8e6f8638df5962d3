"""A program's rules as they stand to its data: what depends on it, and by which arguments it is looked up."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from asp_policy._base.caching import Cache, lazy
from asp_policy._base.graphs import reachable
from asp_policy._demand.evaluator import table_of
from asp_policy._demand.faults import fault_bodies
from asp_policy._demand.relaxation import LOOSE, Known, Place, Relaxation
from asp_policy._model.clauses import Body, Clause, Test, all_goals, atoms_in, own_terms, variables
from asp_policy._model.model import Facts, presence
from asp_policy._model.program import Program, predicates_read
from asp_policy._model.slots import Slot
from asp_policy._model.tables import Args, Statistics, Table
from asp_policy._model.values import input_atoms
from asp_policy._syntax.tree import Operation, Signature, Variable


class RuleBase:
    """It depends on no state of the data, so all states share it."""

    def __init__(self, program: Program) -> None:
        self.program = program.with_data({})
        self.background = {p: table_of(p[1], part.clauses) for p, part in program.long_backgrounds.items()}
        self.stored = {*self.background, *(item.predicates[0] for item in program.model.data.values())}
        readers: dict[Signature, list[Signature]] = defaultdict(list)
        for predicate, read in program.reads.items():
            for other in dict.fromkeys(read):
                readers[other].append(predicate)
        self.large = reachable(readers, self.stored)  # the stored predicates, and those that depend on them
        parts = (part for part in program.components if part.predicates.isdisjoint(self.background))
        self.clauses = [clause for part in parts for clause in part.clauses]
        self.sliced = [
            clause
            for clause in (*self.clauses, *program.costs.clauses)
            if not self.large.isdisjoint(predicates_read(clause))
        ]
        self._faults: dict[Clause, list[Body]] = {}
        self._relaxations = Cache(64, 1)

    @lazy
    def blamed(self) -> set[Signature]:
        """The predicates that are never given to the grounder: it finds a wrong atom by the rule to blame."""
        parts = (part.predicates for part in self.program.components)
        return set().union(*(own for own in parts if not own.isdisjoint(self.program.suspects)))

    def faults(self, clause: Clause) -> list[Body]:
        if clause not in self._faults:
            self._faults[clause] = fault_bodies(clause) if self.program.may_fault(clause) else []
        return self._faults[clause]

    @lazy
    def keys(self) -> set[Place]:
        """The arguments whose values may pick rows of the data."""
        keys = {(predicate, at) for predicate in self.stored for at in range(predicate[1])}
        rules = [
            clause for clause in (*self.clauses, *self.program.costs.clauses) if clause.body or clause.options
        ]
        size = 0
        while size != len(keys):
            size = len(keys)
            for clause in rules:
                keys |= self._keys_in(clause, keys)
        return keys

    def _keys_in(self, clause: Clause, keys: set[Place]) -> set[Place]:
        atoms = [*clause.heads, *atoms_in(clause.goals)]
        places = [((a.signature, at), variables([arg])) for a in atoms for at, arg in enumerate(a.args)]
        names = {name for place, own in places if place in keys for name in own}
        read = {atom.signature for atom in atoms_in(clause.goals)}
        # In what may be long, a comparison with a cell picks rows too, and a fault may lie in any row.
        long = {p for p in read if p in self.stored or (p in self.large and p[1] > 1)}
        cells = {name for place, own in places if place in keys and place[0] in long for name in own}
        tests = [goal for goal in all_goals(clause.goals) if isinstance(goal, Test)]
        for test in tests * len(tests) if names else ():
            sides = {term.name for term in own_terms(test) if isinstance(term, Variable)}
            is_risky = bool(cells) and Operation in map(type, own_terms(test)) and bool(self.faults(clause))
            if is_risky or not sides.isdisjoint(names if test.op == "=" else cells):
                names.update(variables(own_terms(test)))
        return {place for place, own in places if not names.isdisjoint(own)}

    def key_facts(self, facts: Facts, needed: Collection[Signature]) -> Facts:
        """The known facts, and cells of tables, that may pick rows."""
        found: dict[str, Any] = {}
        for name, declared in self.program.model.inputs.items():
            predicate = declared.predicates[0]
            places = [(predicate, at) in self.keys for at in range(predicate[1])]
            value = facts.get(name)
            if value is None or predicate not in needed or not any(places):
                continue
            if declared.type.kind == "table":
                assert isinstance(value, tuple)
                value = tuple(
                    tuple(c if kept else None for c, kept in zip(row, places[1:], strict=True))
                    for row in value
                )
            found[name] = value
        return found

    def unknown_keys(self, facts: Facts, needed: Collection[Signature]) -> tuple[Slot, ...]:
        """The inputs that are left out, and would pick rows."""
        inputs = self.program.model.inputs
        keyed = {predicate for predicate, _ in self.keys if predicate in needed}
        return tuple(
            Slot(name) for name, item in inputs.items() if name not in facts and item.predicates[0] in keyed
        )

    def relaxation(self, known: Known, tables: Mapping[Signature, Table], exact: bool) -> Relaxation:
        statistics = {
            p: tables[p].statistics if p in tables else Statistics(0, (0,) * p[1])
            for p in sorted(self.stored)
        }
        key = known, exact, *statistics.values()
        return self._relaxations.kept(
            key, lambda: Relaxation(self.program, self.keys, known, statistics, exact)
        )

    def inputs(self, facts: Facts) -> tuple[Known, dict[Signature, Collection[Args]]]:
        """What the facts make known, and the inputs' atoms. An unknown one has a single loose atom."""
        whole, firm, atoms = set(), set(), dict[Signature, Collection[Args]]()
        for name, declared in self.program.model.inputs.items():
            predicate = declared.predicates[0]
            rows = (
                input_atoms(declared.type, facts[name], LOOSE) if name in facts else [(LOOSE,) * predicate[1]]
            )
            atoms[presence(name).signature] = [()] if rows else []
            rows = atoms[predicate] = [row for row in rows if len(row) == predicate[1]]
            places = [
                (predicate, at) for at in range(predicate[1]) if all(row[at] is not LOOSE for row in rows)
            ]
            firm.update(places)
            if name in facts and len(places) == predicate[1]:
                whole.add(name)
        return Known(frozenset(whole), frozenset(firm)), atoms
