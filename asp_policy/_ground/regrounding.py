"""Grounds one case again with some rules set aside, and follows only what that changes.

Along a chain of calculations, a switch for every rule doubles the atoms at each link. Here one trial pays
only for the rules that it sets aside.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from asp_policy._circuit.circuit import Circuit
from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import FreeAtom, Grounding, Heads
from asp_policy._ground.relations import Relation, Row
from asp_policy._model.clauses import Clause
from asp_policy._model.model import Facts
from asp_policy._model.program import Component, Program, predicates_read
from asp_policy._model.slots import Slot
from asp_policy._syntax.tree import Atom, Signature

SetAside: TypeAlias = Mapping[int, Sequence[FreeAtom]]  # some rules, each with the atoms that stand in for it

_STEPS_PER_COMPONENT = 10


class Outcome(NamedTuple):
    aside: SetAside
    relations: dict[Signature, Relation]
    parts: list[Grounding]  # for each component, the ways in which it breaks the case


class Regrounder(Grounder):
    """All its outcomes share one circuit."""

    def __init__(
        self,
        program: Program,
        circuit: Circuit,
        strings: dict[str, int],
        facts: Facts,
        unknown: Mapping[Slot, tuple[int, int]],
        only: frozenset[Signature],
    ) -> None:
        super().__init__(program, Grounding(circuit, strings), unknown)
        self.circuit, self.strings = circuit, strings
        self._set_aside: SetAside = {}
        self._components = [
            (
                component,
                {clause.statement.rule for clause in component.clauses},
                {predicate for clause in component.clauses for predicate in predicates_read(clause)},
            )
            for component in program.components
            if component.predicates <= only
        ]
        self.add_inputs(facts, {})
        self._inputs = self._result
        self.outcome = Outcome({}, self.joiner.relations, [self._part(c) for c, _, _ in self._components])

    def without(self, rules: SetAside) -> Outcome:
        """`outcome`, with these rules set aside too."""
        before, changed = self.outcome, set[Signature]()
        self._set_aside = {**before.aside, **rules}
        relations = self.joiner.relations = before.relations.copy()
        parts = before.parts.copy()
        for at, (component, own, read) in enumerate(self._components):
            if not own.isdisjoint(rules) or not (read.isdisjoint(changed) or own <= self._set_aside.keys()):
                parts[at] = self._part(component)
                changed.update(p for p in component.predicates if _differ(relations[p], before.relations[p]))
        return Outcome(self._set_aside, relations, parts)

    def grounding(self, outcome: Outcome) -> Grounding:
        whole = self._result = Grounding(self._circuit, self.strings, named=self._inputs.named)
        whole.rows.update(self._inputs.rows)
        for part in outcome.parts:
            whole.excluded += part.excluded
            whole.violations += part.violations
            whole.faults += part.faults
        self.joiner.relations = outcome.relations
        self.add_results()
        return whole

    def _part(self, component: Component) -> Grounding:
        self._circuit.grow(_STEPS_PER_COMPONENT)
        self._result = Grounding(self._circuit, self.strings)
        self._component(component)
        return self._result

    def ground(self, heads: Heads, clause: Clause, news: tuple[Atom, Relation] | None = None) -> None:
        rule = clause.statement.rule
        if rule is None or rule not in self._set_aside:
            super().ground(heads, clause, news)
            return
        for atom in self._set_aside[rule]:
            if atom.statement is clause.statement and atom.predicate in {h.signature for h in clause.heads}:
                row = heads.row(atom.predicate, atom.args)
                row.many |= atom.many
                heads.derive(_given(clause), row, atom.literal)

    def _trace(self, *_: object) -> None:
        """Nothing narrates a trial."""


def _given(clause: Clause) -> Clause:
    """A choice rule's free atoms are not chosen a second time."""
    return Clause(clause.statement, (), clause.heads[0])


def _differ(a: Relation, b: Relation) -> bool:
    return contents(a.rows) != contents(b.rows)


def contents(rows: list[Row]) -> list[object]:
    return [(row.args, row.literal, row.many) for row in rows]
