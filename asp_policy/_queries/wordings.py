"""Phrases with gaps for the values, so that a rule is put into words once and not for every query."""

from __future__ import annotations

from typing import NamedTuple

from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import Number
from asp_policy._ground.grounding import Instance
from asp_policy._ground.relations import Text
from asp_policy._model.clauses import Goal
from asp_policy._model.model import Facts, Model, Type
from asp_policy._model.units import Units
from asp_policy._model.values import show_value
from asp_policy._queries.phrases import Gap, Phrases
from asp_policy._syntax.spelling import show

_MARK = "\0"  # which no policy holds


class _Wording(NamedTuple):
    """It serves while the same gaps have values, as that alone steers the choice of words."""

    filled: tuple[int, ...]
    empty: tuple[int, ...]
    pattern: str | None


class Wordings:
    """For the instances of one grounding. Threads share it, and only ever add to it."""

    def __init__(self, model: Model, units: Units) -> None:
        self.model = model
        self.units = units
        self.gaps: dict[int, Gap] = {}
        self.numbers: dict[Gap, int] = {}
        self.known: dict[tuple[int, int, bool], list[_Wording]] = {}

    def number_of(self, gap: Gap) -> int:
        if gap not in self.numbers:
            self.gaps[id(gap)] = gap
            self.numbers.setdefault(gap, id(gap))
        return self.numbers[gap]


class Speaker(dict[int, str | None]):
    """Fills the wordings in for one query. It maps a gap's number to its value, or None if that is open."""

    def __init__(
        self, wordings: Wordings, facts: Facts, known: Intervals[list[int]], strings: dict[str, int]
    ) -> None:
        self._wordings = wordings
        self._known = wordings.known
        self._facts = facts
        self._bounds = known
        self._texts = {number: text for text, number in strings.items()}

    def __missing__(self, number: int) -> str | None:
        text = self[number] = self._shown(*self._wordings.gaps[number])
        return text

    def _shown(self, subject: Number | Text | str, unit: Type) -> str | None:
        if isinstance(subject, str):
            fact = self._facts.get(subject)
            return show_value(unit, fact) if isinstance(fact, int | str) else None
        low, high = self._bounds.bounds(subject.number if isinstance(subject, Text) else subject)
        if low != high:
            return None
        return show(self._texts[low]) if isinstance(subject, Text) else show_value(unit, low)

    def phrase(self, instance: Instance, goal: Goal | None, holds: bool) -> str | None:
        """What is so, given that the goal holds or fails. With no goal, the instance's conclusion."""
        key = id(instance), id(goal), holds
        for filled, empty, pattern in self._known.get(key, ()):
            values = [self[number] for number in filled]
            if None not in values and not (empty and any(self[number] is not None for number in empty)):
                return pattern and pattern.format(*values)
        wording = self._worded(instance, goal, holds)
        self._known.setdefault(key, []).append(wording)
        return wording.pattern and wording.pattern.format(*[self[number] for number in wording.filled])

    def _worded(self, instance: Instance, goal: Goal | None, holds: bool) -> _Wording:
        wordings = self._wordings
        filled: dict[int, int] = {}
        empty: set[int] = set()

        def stand_in(gap: Gap) -> str | None:
            if self[number := wordings.number_of(gap)] is None:
                empty.add(number)
                return None
            return f"{_MARK}{filled.setdefault(number, len(filled))}{_MARK}"

        phrases = Phrases(wordings.model, wordings.units, instance, stand_in)
        text = phrases.conclusion() if goal is None else phrases.goal(goal, holds)
        if text:
            parts = text.replace("{", "{{").replace("}", "}}").split(_MARK)
            text = "".join(f"{{{part}}}" if at % 2 else part for at, part in enumerate(parts))
        return _Wording(tuple(filled), tuple(empty), text)
