"""The fewest of the supplied facts that still give the verdict."""

from __future__ import annotations

from contextlib import suppress

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.engine import Posed
from asp_policy._engine.inputs import (
    grouped_by_fact,
    slot_type,
    slot_value,
    slots_of,
    value_range,
    with_values,
)
from asp_policy._engine.nodes import Slot
from asp_policy._engine.view import View
from asp_policy._errors import LimitError
from asp_policy._language.model import Cell, Facts, Type
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.results import Verdict
from asp_policy._queries.shrinking import Premise, Shrunk, shrink
from asp_policy._queries.verdicts import may_break, survives

_MOST_REGROUNDINGS = 300
_LEAST_ROOM = 30_000


def cited_facts(inquiry: Inquiry, verdict: Verdict) -> tuple[Facts, bool]:
    """The facts, and whether they are proved minimal."""
    citation = _Citation(inquiry, verdict)
    try:
        citation.shrink()
    except (LimitError, Undecidable):
        citation.minimal = False
    return citation.facts, citation.minimal


class _Citation:
    """`facts` gives the verdict at every moment, so a limit may stop the work anywhere."""

    def __init__(self, inquiry: Inquiry, verdict: Verdict) -> None:
        self.facts = inquiry.facts
        self.minimal = True
        self._inquiry = inquiry
        self._verdict = verdict

    def shrink(self) -> None:
        tables = self._inquiry.engine.program.tables
        self._drop_constants()
        self._drop_variables()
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

    def _drop_constants(self) -> None:
        """Facts that shape the ground program. Each trial needs a grounding of its own."""
        tried: set[str] = set()
        while constants := {
            n: s for n, s in self._supplied(self._pose(self.facts).fixed).items() if n not in tried
        }:
            tried.update(constants)
            if len(constants) > _MOST_REGROUNDINGS:
                self.minimal = False
                continue
            room = _LEAST_ROOM + 5 * self._pose(self.facts).grounding.circuit.size
            for slots in constants.values():
                if not self._another_value_refutes(slots[0], room):
                    self._try(with_values(self.facts, dict.fromkeys(slots)), room)

    def _another_value_refutes(self, slot: Slot, room: int) -> bool:
        """A fact is needed if the verdict fails for some other value, and that is far cheaper to ground."""
        for value in _other_values(slot_type(self._inquiry.model, slot), slot_value(self.facts, slot)):
            with suppress(Undecidable):
                view = self._view(with_values(self.facts, {slot: value}), room)
                if not view.vague and not survives(view, self._verdict):
                    return True
        return False

    def _view(self, facts: Facts, room: int | None) -> View:
        engine, budget = self._inquiry.engine, self._inquiry.budget
        return engine.seen(engine.pose(self._inquiry.question, facts, budget, room=room), facts, budget)

    def _try(self, fewer: Facts, room: int | None = None) -> None:
        try:
            view = self._view(fewer, room)
            if survives(view, self._verdict):
                self.facts = fewer
            elif view.vague:  # then only a real table can show that the verdict is lost
                samples = self._inquiry.about(fewer).samples(most_rows=6)
                self.minimal &= any(not survives(sample.view, self._verdict) for sample in samples)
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
        if kept and posed.problem.vague:
            self.minimal &= self._needed_for_real({name: candidates[name] for name in shrunk.kept})

    def _shrunk(self, posed: Posed, facts: Facts, candidates: dict[str, list[Slot]]) -> Shrunk[str]:
        problem = posed.problem
        view = self._inquiry.engine.seen(posed, facts, self._inquiry.budget)
        premises = [
            Premise(name, dict.fromkeys(without))
            for name, slots in candidates.items()
            if (without := [problem.variables[slot] for slot in slots if slot in problem.variables])
        ]
        compiled = self._inquiry.engine.compiled
        if self._verdict == Verdict.VALID:
            return shrink(view, [problem.fails, problem.breaks], premises, compiled, may_break)
        refuter = problem.holds if self._verdict == Verdict.INVALID else problem.answered
        return shrink(view, [refuter], premises, compiled)

    def _needed_for_real(self, doubtful: dict[str, list[Slot]]) -> bool:
        """A stand-in for an omitted table may refute what no real table does."""
        for sample in self._inquiry.about(self.facts).samples(most_rows=3):
            needed = self._shrunk(self._pose(sample.facts), sample.facts, doubtful)
            doubtful = {name: slots for name, slots in doubtful.items() if name not in needed.kept}
            if not doubtful or not needed.minimal:
                return needed.minimal
        return False


def _other_values(declared: Type, value: Cell | None) -> list[Cell]:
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
