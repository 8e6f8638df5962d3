"""One real world, with the atoms of its helpers, and whether every other agrees with it on one subject."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace

from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import TRUE
from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import Grounding
from asp_policy._ground.terms import symbolic_nodes
from asp_policy._ground.tracing import Lookup
from asp_policy._model.model import Declaration, Facts, Model, Type
from asp_policy._model.slots import slot_value, slots_of
from asp_policy._model.subjects import Subject
from asp_policy._reason.engine import Engine
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem, Question
from asp_policy._reason.verdicts import (
    beyond_omitted_tables,
    describe_breaks,
    fault_error,
    may_break,
    sample_with_world,
)
from asp_policy._reason.view import View
from asp_policy._reason.witnesses import Args, Outputs, completed, held_atoms, membership
from asp_policy._syntax.tree import Signature

_SUBJECT = "#subject"


class NoWorld(Exception):
    """There is no answer set. The text names the rules to blame, where that is plain."""


@dataclass(frozen=True)
class ExampleWorld:
    facts: Facts  # with every blank filled in
    atoms: dict[Signature, list[Args]]  # of all that the subject, or a way to break, depends on
    has_rivals: bool  # these facts have other worlds too


class Examples:
    """The worlds under some facts. One in which the subject holds is preferred, as it has more to show."""

    def __init__(self, engine: Engine, subject: Subject, question: Question, facts: Facts, budget: Budget):
        engine.needed([])  # so that the copy need not work out what may break
        program = copy(engine.program)
        shown = Declaration(_SUBJECT, Type("atoms"), subject.predicates)
        program.model = replace(engine.model, outputs={**engine.model.outputs, _SUBJECT: shown})
        self._subject, self._budget = subject, budget
        self._engine = Engine(program, budget)
        self._asked = Inquiry(self._engine, replace(question, outputs=(_SUBJECT,)), facts, budget)
        self._is_one_case = question.given is None and _is_complete(engine.model, facts)
        self._value: list[Args] = []
        self._database = engine.database if engine.has_data else None

    @lazy
    def _facts(self) -> Facts:
        return self._asked.facts if self._is_one_case else self._completion()

    @collector_paused()
    def world(self, lookups: Iterable[Lookup]) -> ExampleWorld:
        """It comes first: the other questions are about its value.

        Of the atoms that depend on data, it has those that the subject rests on or that are looked up.
        """
        facts, needed, args = self._facts, self._engine.needed([_SUBJECT]), self._subject.args or ()
        grounding = Grounding(circuit := Circuit(self._budget))
        if self._database:
            own = [(predicate, tuple(range(len(args))), args) for predicate in self._subject.predicates]
            grounding.slice = self._database.slice_to_trace(facts, [*own, *lookups], needed, self._budget)
        grounder = Grounder(self._engine.program, grounding, {})
        grounder.run(facts, {}, needed, costs=False)
        breaks = grounding.excluded + grounding.violations, grounding.faults
        problem = Problem(circuit, {}, TRUE, TRUE, *breaks, {_SUBJECT: grounding.rows[_SUBJECT]})
        solver = Solver(circuit, self._budget, problem.risky)
        relations = grounder.joiner.relations
        rows = [row for relation in relations.values() for row in relation.rows]
        literals = [row.literal for row in rows if row.literal != TRUE]
        solver.load([*literals, *symbolic_nodes(row.args for row in rows)])
        answer = self._preferred(problem, solver)
        self._value = held_atoms(problem.rows[_SUBJECT], answer, {})
        self._case = problem, solver
        atoms = {p: list(dict.fromkeys(held_atoms(some.rows, answer, {}))) for p, some in relations.items()}
        differs = circuit.any([-literal if answer.holds(literal) else literal for literal in literals])
        return ExampleWorld(facts, atoms, solver.exists([problem.world, differs]))

    def varies(self) -> bool:
        """Whether the subject has another value in some other world."""
        if self._is_one_case:
            return self._differs(*self._case)
        view = self._asked.view
        if not self._differs(view.rest, view.solver):
            return False
        if view.over_approximates and not any(
            self._differs(sample.view.rest, sample.view.solver) for sample in self._asked.samples()
        ):
            raise beyond_omitted_tables(self._asked)
        return True

    def may_break(self) -> bool:
        if self._is_one_case:
            problem, solver = self._case
            return solver.exists([problem.breaks])
        view = self._asked.view
        if not may_break(view):
            return False
        if view.over_approximates and not any(_is_broken(sample.view) for sample in self._asked.samples()):
            raise beyond_omitted_tables(self._asked)
        return True

    def _completion(self) -> Facts:
        inquiry: Inquiry | None = self._asked
        view = self._asked.view
        if self._asked.omitted_tables:
            if not view.possible(view.problem.answered):
                raise NoWorld("")
            inquiry = sample_with_world(self._asked)
        if inquiry is None:
            raise beyond_omitted_tables(self._asked)
        rest = inquiry.view.rest
        return completed(inquiry, rest.point(self._preferred(rest, inquiry.view.solver)))

    def _preferred(self, problem: Problem, solver: Solver) -> Answer:
        present = self._present(problem)
        if answer := solver.find([problem.world, present]) or solver.find([problem.world]):
            return answer
        model = self._engine.model
        if solver.exists([problem.answered]):
            raise fault_error(model, View(problem, {}, problem.strings, self._budget))
        raise NoWorld(describe_breaks(model, (item for item in problem.violations if item.literal == TRUE)))

    def _present(self, problem: Problem) -> int:
        rows, args = problem.rows[_SUBJECT], self._subject.args
        if args is None:
            return problem.circuit.any(row.literal for row in rows)
        return membership(Outputs(self._engine.model, problem).terms, rows, [args])[0]

    def _differs(self, problem: Problem, solver: Solver) -> bool:
        if any(row.many for row in problem.rows[_SUBJECT]):
            return True
        if self._subject.args is not None:
            present = self._present(problem)
            return solver.exists([problem.world, -present if self._subject.args in self._value else present])
        # A sample's rows may not reach the value at all, so both that it has more and that it has less count.
        outputs, circuit = Outputs(self._engine.model, problem), problem.circuit
        lacks = [-literal for literal in membership(outputs.terms, outputs.rows[_SUBJECT], self._value)]
        return solver.exists([problem.world, circuit.any([outputs.unlike(_SUBJECT, self._value), *lacks])])


def _is_broken(view: View) -> bool:
    if view.possible(view.problem.world):
        return view.can_break()
    return view.solver.exists([view.rest.admissible])


def _is_complete(model: Model, facts: Facts) -> bool:
    return len(facts) == len(model.inputs) and all(
        slot_value(facts, slot) is not None for slot in slots_of(model, facts)
    )
