"""Grounds one case again with some rules set aside, and follows only what that changes.

Along a chain of calculations, a switch for every rule doubles the atoms at each link. Here one trial pays
only for the rules that it sets aside.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple, TypeAlias

from asp_policy._backends.solver import Solver
from asp_policy._base.limits import INFINITY
from asp_policy._circuit.circuit import Circuit, Undecidable
from asp_policy._circuit.nodes import TRUE
from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import Break, FreeAtom, Grounding, Heads, output_faults
from asp_policy._ground.relations import Relation, Row
from asp_policy._model.clauses import Clause
from asp_policy._model.model import NUMERIC, Declaration, Facts
from asp_policy._model.program import Component, Program, predicates_read
from asp_policy._model.slots import Slot
from asp_policy._syntax.tree import Atom, Signature

SetAside: TypeAlias = Mapping[int, Sequence[FreeAtom]]  # some rules, each with the atoms that stand in for it

_STEPS_PER_STAGE = 10


class Stage(NamedTuple):
    component: Component
    rules: set[int | None]
    read: set[Signature]
    scalars: list[Declaration]  # its outputs that are one number


def stages_of(program: Program, only: frozenset[Signature]) -> list[Stage]:
    """In an order in which each scalar output comes as early as it can, since it may cut a trial short."""
    scalars = [output for output in program.model.outputs.values() if output.type.kind in NUMERIC]
    ranked = []
    wanted: dict[Signature, int] = {}  # by the first output that depends on it
    for at, component in reversed(list(enumerate(program.components))):
        if component.predicates <= only:
            own = [output for output in scalars if output.predicates[0] in component.predicates]
            read = {predicate for clause in component.clauses for predicate in predicates_read(clause)}
            rank = (
                at if own else min((wanted.get(p, INFINITY) for p in component.predicates), default=INFINITY)
            )
            wanted |= {predicate: min(rank, wanted.get(predicate, rank)) for predicate in read}
            ranked.append(
                (rank, at, Stage(component, {c.statement.rule for c in component.clauses}, read, own))
            )
    return [stage for *_, stage in sorted(ranked)]


class Outcome(NamedTuple):
    aside: SetAside
    relations: dict[Signature, Relation]
    parts: list[Grounding]  # for each stage, the ways in which it breaks the case
    single: Set[Signature] = frozenset()  # helpers that lost the values which no world can give them


class Regrounder(Grounder):
    """All its outcomes share one circuit. They have the right worlds, but not the right faults."""

    def __init__(
        self,
        program: Program,
        circuit: Circuit,
        strings: dict[str, int],
        facts: Facts,
        unknown: Mapping[Slot, tuple[int, int]],
        stages: list[Stage],
    ) -> None:
        super().__init__(program, Grounding(circuit, strings), unknown)
        self.circuit, self.strings = circuit, strings
        self._set_aside: SetAside = {}
        self._stages = stages
        self.add_inputs(facts, {})
        self._inputs = self._result
        self.outcome = Outcome({}, self.joiner.relations, [self._part(stage) for stage in stages])

    def without(self, rules: SetAside, single: Set[Signature] = frozenset()) -> Outcome:
        """`outcome`, with these rules set aside too.

        A rule that is set aside often gives a number a second value, which doubles all that follows. But if
        some output then surely has two values too, no world has the second, and the trial starts again.
        """
        before, changed = self.outcome, set[Signature]()
        self._set_aside = {**before.aside, **rules}
        relations = self.joiner.relations = before.relations.copy()
        parts = before.parts.copy()
        doubtful = before.single | single  # what an earlier trial showed may have rested on these rules
        for at, stage in enumerate(self._stages):
            own = stage.component.predicates
            is_read = not (stage.read.isdisjoint(changed) or stage.rules <= self._set_aside.keys())
            if is_read or not stage.rules.isdisjoint(rules) or not doubtful.isdisjoint(own):
                parts[at] = self._part(stage)
                for predicate in sorted(single & own):
                    if second := self._second_value(predicate):
                        parts[at].faults.append(Break(second, None, "has two values"))
                        relations[predicate] = Relation(_certain(relations[predicate].rows))
                changed.update(p for p in own if _differ(relations[p], before.relations[p]))
                if stage.scalars and any(fault.literal == TRUE for fault in parts[at].faults):
                    raise Undecidable("has no world, which need not be followed to its end")
                if stage.scalars and (more := self._never_two(changed - single, parts[at].faults)):
                    return self.without(rules, single | more)
        return Outcome(self._set_aside, relations, parts, single)

    def _never_two(self, predicates: Set[Signature], faults: list[Break]) -> set[Signature]:
        """Those whose second value would be one of the faults, by logic alone."""
        seconds = {p: second for p in sorted(predicates) if faults and (second := self._second_value(p))}
        if not seconds:
            return set()
        solver = Solver(self.circuit, self.circuit.budget)
        sound = -self.circuit.any(fault.literal for fault in faults)
        solver.load([sound, *seconds.values()])
        return {predicate for predicate, second in seconds.items() if solver.excludes([sound, second])}

    def _second_value(self, predicate: Signature) -> int | None:
        """For a predicate that surely has one value, and may have more: the literal that says that it has."""
        rows, circuit = self.joiner.relations[predicate].rows, self.circuit
        if predicate[1] != 1 or not rows[1:] or not _certain(rows) or any(row.many for row in rows):
            return None
        [value] = _certain(rows)[0].args
        return circuit.any(circuit.all([row.literal, -self._terms.equal(row.args[0], value)]) for row in rows)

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

    def _part(self, stage: Stage) -> Grounding:
        self._circuit.grow(_STEPS_PER_STAGE)
        part = self._result = Grounding(self._circuit, self.strings)
        self._component(stage.component)
        for output in stage.scalars:
            if (rows := self.joiner.relations[output.predicates[0]].rows)[1:]:
                part.faults += output_faults(self._terms, output, rows)
        return part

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


def _certain(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.literal == TRUE][:1]


def _differ(a: Relation, b: Relation) -> bool:
    return contents(a.rows) != contents(b.rows)


def contents(rows: list[Row]) -> list[object]:
    return [(row.args, row.literal, row.many) for row in rows]
