"""The fewest facts, and then the fewest rules, that still give the verdict."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import INFINITY
from asp_policy._circuit.circuit import NeedsValues, Undecidable
from asp_policy._model.model import NONE, Cell, Facts, Type
from asp_policy._model.program import predicates_read
from asp_policy._model.slots import (
    FREED,
    IN_FORCE,
    Slot,
    decoded,
    grouped_by_fact,
    slot_type,
    slot_value,
    slots_of,
    value_range,
    with_values,
)
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.data_citation import explainable, needed_keys
from asp_policy._reason.engine import Posed
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem
from asp_policy._reason.shrinking import Premise, Shrunk, shrink
from asp_policy._reason.steps import is_long, steps_for
from asp_policy._reason.verdicts import may_break, survives
from asp_policy._reason.view import View
from asp_policy._syntax.tree import Signature

_MOST_REGROUNDED = 500_000  # steps, for the facts whose every trial takes a grounding
_LEAST_ROOM = 30_000
_LARGEST_STAND_IN = 100_000  # nodes. Setting rules aside multiplies them past any explanation's steps


def cited_facts(inquiry: Inquiry, verdict: Verdict) -> tuple[Facts, bool]:
    """The facts, and whether they are proved minimal."""
    citation = _Citation(inquiry, verdict)
    try:
        citation.shrink()
    except (LimitError, Undecidable):
        citation.minimal = False
    facts = explainable(inquiry, citation.facts) if inquiry.engine.has_data else citation.facts
    return facts, citation.minimal and facts is citation.facts


class _Citation:
    """`facts` gives the verdict at every moment, so a limit may stop the work anywhere."""

    def __init__(self, inquiry: Inquiry, verdict: Verdict) -> None:
        self.facts = inquiry.facts
        self.minimal = True
        self._inquiry = inquiry
        self._verdict = verdict
        self._steps = steps_for(inquiry, regrounding=True)  # for the trials that take a grounding

    def shrink(self) -> None:
        tables = self._inquiry.engine.program.tables
        if self._inquiry.engine.has_data:  # the facts that pick rows tell most, so they are the last to go
            self._drop_variables()
        untried = self._drop_constants(_MOST_REGROUNDED)
        self._drop_variables()
        if untried and not self._are_needed(untried):
            if self._inquiry.thorough:
                self._drop_constants(INFINITY)
            else:
                self.minimal = False
        for name in tables:
            rows = self.facts.get(name)
            if isinstance(rows, tuple) and all(cell is None for row in rows for cell in row):
                self._try({other: value for other, value in self.facts.items() if other != name})

    def _pose(self, facts: Facts) -> Posed:
        return self._inquiry.engine.pose(self._inquiry.question, facts, self._inquiry.budget, every_cell=True)

    def _supplied(self, facts: Facts) -> dict[str, list[Slot]]:
        engine = self._inquiry.engine
        model = engine.model
        if engine.program.tables:
            slots = slots_of(model, self.facts)
            return grouped_by_fact(model, (slot for slot in slots if slot_value(facts, slot) is not None))
        groups = engine.remembered("slots", lambda: grouped_by_fact(model, slots_of(model, {})))
        return {name: slots for name, slots in groups.items() if name in facts} if facts else {}

    def _drop_constants(self, most: int) -> list[Slot]:
        """Facts that shape the ground program take a grounding each. Returns those too many for that."""
        untried: list[Slot] = []
        tried = needed_keys(self._inquiry, self._verdict) if self._inquiry.engine.has_data else set()
        while constants := {
            n: s for n, s in self._supplied(self._pose(self.facts).fixed).items() if n not in tried
        }:
            tried.update(constants)
            size = self._pose(self.facts).grounding.circuit.size
            if len(constants) * size > most:
                untried += [slot for slots in constants.values() for slot in slots]
                continue
            room = _LEAST_ROOM + 5 * size
            for slots in constants.values():
                if not self._another_value_refutes(slots[0], room):
                    self._try(with_values(self.facts, dict.fromkeys(slots)), room)
        return untried

    def _are_needed(self, cells: list[Slot]) -> bool:
        from asp_policy._reason.matched_cells import are_needed

        room = _LEAST_ROOM + 10 * self._pose(self.facts).grounding.circuit.size
        return are_needed(self._inquiry, self.facts, cells, self._verdict, room)

    def _another_value_refutes(self, slot: Slot, room: int) -> bool:
        """A fact is needed if the verdict fails for some other value, and that is far cheaper to ground."""
        for value in _other_values(slot_type(self._inquiry.model, slot), slot_value(self.facts, slot)):
            with suppress(Undecidable):
                view = self._view(with_values(self.facts, {slot: value}), room)
                if not view.over_approximates and not survives(view, self._verdict):
                    return True
        return False

    def _view(self, facts: Facts, room: int | None) -> View:
        engine, budget = self._inquiry.engine, self._inquiry.budget
        posed = engine.pose(self._inquiry.question, facts, budget, room=room)
        return self._steps.counting(engine.seen(posed, facts, budget))

    def _try(self, fewer: Facts, room: int | None = None) -> None:
        try:
            view = self._view(fewer, room)
            if survives(view, self._verdict):
                self.facts = fewer
            elif view.over_approximates:  # then only a real table can show that the verdict is lost
                samples = self._inquiry.about(fewer).samples(most_rows=6)
                views = (self._steps.counting(sample.view) for sample in samples)
                self.minimal &= any(not survives(view, self._verdict) for view in views)
        except (Undecidable, LimitError):
            self._inquiry.budget.check()
            self.minimal = False

    def _drop_variables(self) -> None:
        posed = self._pose(self.facts)
        supplied = self._supplied(self.facts)
        candidates = {
            name: slots
            for name, slots in supplied.items()
            if not posed.fixed or slot_value(posed.fixed, slots[0]) is None
        }
        shrunk = self._shrunk(posed, self.facts, candidates)
        kept = set(shrunk.kept)
        dropped = [slot for name, slots in candidates.items() if name not in kept for slot in slots]
        self.facts = with_values(self.facts, dict.fromkeys(dropped))
        self.minimal &= shrunk.minimal
        if kept and posed.problem.over_approximates:
            self.minimal &= self._needed_for_real({name: candidates[name] for name in shrunk.kept})

    def _shrunk(self, posed: Posed, facts: Facts, candidates: dict[str, list[Slot]]) -> Shrunk[str]:
        problem = posed.problem
        view = self._inquiry.engine.seen(posed, facts, self._inquiry.budget)
        for slot in problem.variables:  # a claim may test an open set for a member that no rule names
            if slot.name in posed.grounding.named and slot.name in candidates:
                candidates = candidates | {slot.name: [*candidates[slot.name], slot]}
        premises = [
            Premise(name, dict.fromkeys(without))
            for name, slots in candidates.items()
            if (without := [problem.variables[slot] for slot in slots if slot in problem.variables])
        ]
        compiled = self._inquiry.engine.compiled
        is_valid, refuters = self._verdict == Verdict.VALID, problem.refuters(self._verdict)
        steps = steps_for(self._inquiry, len(premises), len(problem.nodes))
        if is_long(self._inquiry) and not problem.plain:
            from asp_policy._reason.guessing import can_hunt, guessed

            if can_hunt(problem):
                return guessed(view, refuters, premises, compiled, steps)
        return shrink(view, refuters, premises, compiled, steps, may_break if is_valid else None)

    def _needed_for_real(self, doubtful: dict[str, list[Slot]]) -> bool:
        """A stand-in for an omitted table may refute what no real table does."""
        for sample in self._inquiry.about(self.facts).samples(most_rows=3):
            needed = self._shrunk(self._pose(sample.facts), sample.facts, doubtful)
            doubtful = {name: slots for name, slots in doubtful.items() if name not in needed.kept}
            if not doubtful or not needed.minimal:
                return needed.minimal
        return False


def _other_values(declared: Type, value: Any) -> list[Any]:
    if isinstance(value, frozenset):
        return [frozenset()] if value else []
    if value is NONE:
        low, high = value_range(replace(declared, optional=False))
        return ["" if declared.kind == "string" else decoded(declared, max(low, min(0, high)))]
    if declared.optional:
        return [NONE, *_other_values(replace(declared, optional=False), value)]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, str):
        others: list[Cell] = [other for other in declared.members or [value + "'"] if other != value]
        return others[:3]
    assert value is not None
    low, high = value_range(declared)
    return [
        other for other in (value + 1, value - 1, value // 2, value + 7, 20 * value) if low <= other <= high
    ]


def cited_rules(inquiry: Inquiry, verdict: Verdict, supplied: Facts | None = None) -> tuple[list[int], bool]:
    """Indices into the model's rules, and whether they are proved minimal.

    The inquiry's facts are the cited ones, which were picked from those `supplied`.
    """
    with suppress(LimitError):
        if _has_large_stand_in(inquiry):
            return _related(inquiry), False
        if not is_long(inquiry):
            with suppress(Undecidable):
                return _by_switches(inquiry, verdict)
        from asp_policy._reason.rule_trials import RuleTrials

        with suppress(Undecidable, NeedsValues):
            steps = steps_for(inquiry, regrounding=True)
            found = RuleTrials(inquiry, supplied or inquiry.facts, verdict, steps).shrunk()
            return found.kept, found.minimal
    return _related(inquiry), False


def _has_large_stand_in(inquiry: Inquiry) -> bool:
    engine, question = inquiry.engine, inquiry.question
    if inquiry.omitted_tables and not (inquiry.thorough or engine.has_data):
        only = engine.program.deciding(question.names)
        with suppress(Undecidable):
            posed = engine.pose(question, inquiry.facts, inquiry.budget, every_cell=True, only=only)
            return posed.grounding.circuit.size > _LARGEST_STAND_IN
    return False


def _by_switches(inquiry: Inquiry, verdict: Verdict) -> tuple[list[int], bool]:
    """In one ground program, in which a variable sets each rule aside."""
    posed = _pose(inquiry, verdict)
    rigid = posed.grounding.rigid
    others = [rule for rule in range(len(inquiry.model.rules)) if rule not in rigid]
    shrunk = _shrunk(inquiry, posed, verdict, others, rigid)
    # A rigid rule is not wholly freed by its switch, so it can only go if nothing else reads it.
    staying = [*shrunk.kept, *_read_by_others(inquiry, {*shrunk.kept, *rigid}, rigid)]
    unread = sorted(rigid.difference(staying))
    last = _shrunk(inquiry, posed, verdict, unread, staying) if unread else Shrunk()
    kept = sorted([*staying, *last.kept])
    try:
        return kept, shrunk.minimal and last.minimal and _all_needed(inquiry, posed, verdict, kept)
    except (LimitError, Undecidable):
        return kept, False


def _pose(inquiry: Inquiry, verdict: Verdict) -> Posed:
    """Few verdicts rest on a fault, and the rules that only a fault depends on are then not needed.

    They are left out where a table is, since its stand-in makes them very costly to set aside.
    """
    engine, question, facts, budget = inquiry.engine, inquiry.question, inquiry.facts, inquiry.budget
    pose = partial(engine.pose, question, facts, budget, every_cell=True)
    if inquiry.omitted_tables and not engine.has_data:
        only = engine.program.deciding(question.names)
        view = steps_for(inquiry).counting(engine.seen(pose(only=only), facts, budget))
        if verdict == Verdict.VALID or not view.possible(view.problem.counter_world(verdict)):
            return pose(aside="by switch", only=only)
    return pose(aside="by switch")


def _shrunk(
    inquiry: Inquiry, posed: Posed, verdict: Verdict, rules: list[int], staying: Iterable[int]
) -> Shrunk[int]:
    problem = posed.problem
    seen = inquiry.engine.seen(posed, inquiry.facts, inquiry.budget)
    if "switches" not in problem.memo:
        problem.memo["switches"] = _switches(problem)
    switches, in_force = problem.memo["switches"]
    premises = [switches[rule] for rule in rules if rule in switches]
    values = seen.values | in_force
    for rule in switches.keys() - rules - set(staying):
        values |= switches[rule].without
    view = View(problem, values, seen.strings, inquiry.budget)
    steps = steps_for(inquiry, len(premises), len(problem.nodes))
    return shrink(view, [problem.counter_world(verdict)], premises, inquiry.engine.compiled, steps)


def _switches(problem: Problem) -> tuple[dict[int, Premise[int]], dict[int, Any]]:
    """Each rule as a premise, and the values that put them all in force."""
    switches: dict[Any, int] = {}
    freed = defaultdict(list)
    for slot, node in problem.variables.items():
        if slot.name == IN_FORCE:
            switches[slot.part] = node
        elif slot.name == FREED and isinstance(slot.part, tuple):
            freed[slot.part[0]].append(node)
    premises = {rule: Premise(rule, {node: 0}, freed[rule]) for rule, node in switches.items()}
    return premises, dict.fromkeys(switches.values(), 1)


def _all_needed(inquiry: Inquiry, posed: Posed, verdict: Verdict, kept: list[int]) -> bool:
    """Looks for a real counterexample to each rule that was kept on a cautious guess."""
    doubtful = (
        kept if posed.problem.over_approximates else [rule for rule in kept if rule in posed.grounding.rigid]
    )
    for sample in inquiry.samples(most_rows=3) if posed.problem.over_approximates else [inquiry]:
        if doubtful:
            needed = _shrunk(
                sample, _pose(sample, verdict), verdict, doubtful, set(kept).difference(doubtful)
            )
            if not needed.minimal:
                return False
            doubtful = [rule for rule in doubtful if rule not in needed.kept]
    return not doubtful


def _read_by_others(inquiry: Inquiry, in_force: set[int], rules: set[int]) -> set[int]:
    """Those of the rules whose predicates the claim, or another rule that is in force, reads."""
    if not rules:
        return set()
    model, program = inquiry.model, inquiry.engine.program
    readers: dict[Signature, set[int | None]] = defaultdict(set)
    seen = [
        p
        for name in inquiry.question.names
        for p in (model.outputs.get(name) or model.inputs[name]).predicates
    ]
    for predicate in seen + [(sign + name, arity) for name, arity in program.opposed for sign in ("", "-")]:
        readers[predicate].add(None)
    clauses = [(clause.statement.rule, clause) for clause in program.clauses()]
    for rule, clause in clauses:
        if rule in in_force:
            for predicate in predicates_read(clause) + [option.atom.signature for option in clause.options]:
                readers[predicate].add(rule)
    return {
        rule
        for rule, clause in clauses
        if rule is not None
        and rule in rules
        and any(readers[atom.signature] - {rule} for atom in clause.heads)
    }


def _related(inquiry: Inquiry) -> list[int]:
    """Every rule that the claim or a way to break depends on: enough, if seldom minimal."""
    needed = inquiry.engine.needed(inquiry.question.names)
    rules = {
        clause.statement.rule
        for clause in inquiry.engine.program.clauses()
        if not clause.heads or clause.heads[0].signature in needed
    }
    return sorted(rule for rule in rules if rule is not None)
