"""The answers so far, and the facts that they add up to."""

from __future__ import annotations

from dataclasses import replace

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._interview.questions import Answer, Place, place_of
from asp_policy._interview.trace import Entry, Trace
from asp_policy._model.model import Facts
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.values import write_value
from asp_policy._policy import Policy, engine_of


class Sheet:
    """Whatever raises leaves it as it was."""

    def __init__(self, policy: Policy, initial: Facts, withdrawn: tuple[Entry, ...] = ()) -> None:
        self.initial = initial
        self.facts = initial  # replaced, never changed
        self.entries: dict[str, Entry] = {}
        self.withdrawn = withdrawn
        self._reader = engine_of(policy).reader
        self._model = engine_of(policy).model

    @property
    def unavailable(self) -> frozenset[str]:
        return frozenset(name for name, entry in self.entries.items() if entry.value is None)

    def wording(self, place: Place) -> tuple[str, str | None]:
        """The text of a question, and its context."""
        declared = self._model.inputs[place.input]
        text = declared.text or place.input
        if place.cell:
            text += f" (row {place.cell[0] + 1}, {declared.type.columns[place.cell[1]][0]})"
        return text, declared.context

    def members(self, name: str) -> dict[str, list[str]]:
        """What a question offers to choose from. A table's columns are named as in `debts.kind`."""
        place = place_of(self._model, name)
        columns = self._model.inputs[place.input].type.columns
        asked = [columns[place.cell[1]]] if place.cell else columns
        types = {f"{place.input}.{column}": kind for column, kind in asked} or {name: place.type}
        return {key: list(kind.members) for key, kind in types.items() if kind.members}

    def add(self, name: str, answer: Answer) -> None:
        place = place_of(self._model, name)
        if name in self.entries:
            raise error("usage", f"`{name}` has been answered already", advice="use `change` to answer anew")
        rows = self.facts.get(place.input)
        if place.cell and not (isinstance(rows, tuple) and place.cell[0] < len(rows)):
            raise error("bad-fact", f"`{place.input}` has no row {place.cell[0] + 1}")
        if place.value_in(self.facts) is not None:
            raise error("usage", f"`{name}` is among the facts already, so it is no question")
        self.entries[name], self.facts = self._entered(name, place, answer, self.facts)

    def change(self, name: str, answer: Answer) -> None:
        """Other answers stand, but for those about the cells of a table that is no longer the same."""
        old, place = self._standing(name)
        entry, facts = self._entered(name, place, answer, self.facts)
        if entry.value != old.value:
            self.facts = facts
            self._withdraw_cells(name)
        if entry != old:
            self.withdrawn += (old,)
            self.entries[name] = entry

    def forget(self, name: str) -> None:
        self.change(name, Answer(None, note="taken back"))
        del self.entries[name]

    def take_up(self, trace: Trace) -> list[str]:
        """Adds the answers of a trace. Says which no longer answer a question of this policy, and why."""
        outdated = []
        for entry in trace.asked:
            try:
                self._refuse_another_question(entry, trace)
                answer = Answer(entry.value, evidence=entry.evidence, source=entry.source, note=entry.note)
                self.add(entry.name, answer)
            except PolicyError as problem:
                cause = problem.diagnostics[0].message
                outdated.append(f"the answer to `{entry.name}` no longer counts: {cause}")
                self.withdrawn += (replace(entry, note=f"no longer counts: {cause}"),)
        return outdated

    def _refuse_another_question(self, entry: Entry, trace: Trace) -> None:
        if self.wording(place_of(self._model, entry.name)) != (entry.question, entry.context):
            raise error("bad-trace", "its question, or the question's context, is worded differently")
        if self._model.context != trace.policy_context:
            raise error("bad-trace", "the policy's context, which goes with every question, is different")
        for key, members in self.members(entry.name).items():
            # Whoever answered could not have chosen a new member, so its absence is no "no".
            if new := [member for member in members if member not in trace.members.get(key, members)]:
                raise error("bad-trace", f"`{new[0]}` was not among the choices when it was asked")

    def _standing(self, name: str) -> tuple[Entry, Place]:
        place = place_of(self._model, name)
        if name not in self.entries:
            raise error("usage", f"`{name}` has not been answered", advice=nearest(name, self.entries))
        return self.entries[name], place

    def _entered(self, name: str, place: Place, answer: Answer, facts: Facts) -> tuple[Entry, Facts]:
        value = place.read(self._reader, self._model, answer.value)
        written = write_value(place.type, value)
        entry = Entry(name, written, *self.wording(place), answer.source, answer.evidence, answer.note)
        if place.cell:
            assert not isinstance(value, frozenset | tuple)
            return entry, with_values(facts, {Slot(place.input, place.cell): value})
        others = {other: known for other, known in facts.items() if other != name}
        return entry, others if value is None else others | {name: value}

    def _withdraw_cells(self, table: str) -> None:
        for name in [name for name in self.entries if name.startswith(f"{table}[")]:
            self.withdrawn += (self.entries.pop(name),)
