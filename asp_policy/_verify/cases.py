"""The case that statements are judged on: what is trusted, and what a reading takes from the user's turns."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from asp_policy._base.errors import error, shorten
from asp_policy._base.limits import Budget
from asp_policy._model.fact_text import parse_setting, parse_typed
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import Formula, names_in
from asp_policy._model.model import Facts, Model, Type, Value
from asp_policy._model.slots import Slot, slot_value, with_values

CELL = re.compile(r"(\w+)\[([1-9][0-9]{0,2})\]\.(\w+)")


@dataclass(frozen=True, slots=True)
class Premise:
    """A fact, a cell or a table's number of rows; or, with a `formula`, what is known only in part."""

    text: str  # as a condition
    name: str = ""
    value: Any = None
    formula: Formula | None = None
    words: str = field(default="", compare=False)  # for the round trip
    quote: str = field(default="", compare=False)
    doubt: str = field(default="", compare=False)  # why code does not believe it


@dataclass(frozen=True, slots=True)
class Case:
    known: frozenset[tuple[str, Value]] = frozenset()
    given: tuple[tuple[str, Formula], ...] = ()

    @property
    def facts(self) -> Facts:
        return dict(sorted(self.known, key=lambda fact: fact[0]))

    @property
    def given_text(self) -> str | None:
        texts = [text for text, _ in self.given]
        return texts[0] if len(texts) == 1 else " and ".join(f"({text})" for text in texts) or None

    def value(self, model: Model, name: str) -> object:
        """As a premise holds it: a table's is its number of rows."""
        facts = self.facts
        if CELL.fullmatch(name):
            slot = cell_of(model, name)[0]
            return slot_value(facts, slot) if _has_row(facts, slot) else None
        value = facts.get(name)
        return len(value) if isinstance(value, tuple) else value

    def plus(self, model: Model, premise: Premise) -> Case:
        """A cell of a row that is not known to be there adds nothing."""
        facts = self.facts
        if premise.formula is not None:
            return Case(self.known, (*self.given, (premise.text, premise.formula)))
        if CELL.fullmatch(premise.name):
            slot = cell_of(model, premise.name)[0]
            facts = with_values(facts, {slot: premise.value}) if _has_row(facts, slot) else facts
        elif (columns := model.inputs[premise.name].type.columns) and isinstance(premise.value, int):
            facts[premise.name] = ((None,) * len(columns),) * premise.value
        else:
            facts[premise.name] = premise.value
        return Case(frozenset(facts.items()), self.given)

    def without(self, model: Model, names: Iterable[str]) -> Case:
        """With these inputs and cells unknown. A table keeps its rows, and loses their cells."""
        facts, names = self.facts, set(names)
        for name in names:
            if CELL.fullmatch(name):
                slot = cell_of(model, name)[0]
                facts = with_values(facts, {slot: None}) if _has_row(facts, slot) else facts
            elif isinstance(rows := facts.pop(name, None), tuple):
                facts[name] = tuple((None,) * len(row) for row in rows)
        given = tuple(part for part in self.given if names.isdisjoint(names_in(part[1])))
        return Case(frozenset(facts.items()), given)


def _has_row(facts: Facts, slot: Slot) -> bool:
    rows = facts.get(slot.name)
    return isinstance(rows, tuple) and isinstance(slot.part, tuple) and slot.part[0] < len(rows)


def cell_of(model: Model, name: str) -> tuple[Slot, Type]:
    cell = CELL.fullmatch(name)
    columns = dict(model.inputs[cell[1]].type.columns) if cell and cell[1] in model.inputs else {}
    if not cell or cell[3] not in columns:
        raise error("unknown-fact", f"`{shorten(name)}` is neither an input nor a cell of one")
    return Slot(cell[1], (int(cell[2]) - 1, list(columns).index(cell[3]))), columns[cell[3]]


def type_of(model: Model, name: str) -> Type:
    """Of an input or a cell."""
    return model.inputs[name].type if name in model.inputs else cell_of(model, name)[1]


def read_fact(model: Model, name: str, value: object) -> Value | None:
    """The value of an input or a cell. Text is read as `--set` reads it, and None is unknown."""
    reader, budget, declared = FactReader(model), Budget(), type_of(model, name)
    if value is None:
        return None
    if cell := CELL.fullmatch(name):
        value = parse_typed(value, name, declared) if isinstance(value, str) else value
        rows = reader.read({cell[1]: [{cell[3]: value}]}, budget)[cell[1]]
        assert isinstance(rows, tuple)
        return next((known for known in rows[0] if known is not None), None)
    if isinstance(value, str):
        _, value = parse_setting(f"{name}={value}", model)
    return reader.read({name: value}, budget).get(name)
