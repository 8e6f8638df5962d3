"""The case that claims are judged on: what is trusted, and then what a reading takes from the question."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from asp_policy._base.limits import Budget
from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import All, Formula, names_in
from asp_policy._model.model import Cell, Facts, Model, Row
from asp_policy._model.slots import Slot, with_values
from asp_policy._model.values import show_value
from asp_policy._verify.logic import case_where, fact_formula
from asp_policy._verify.premises import CELL, Premise, fact_text
from asp_policy._verify.results import Conflict


@dataclass(frozen=True, slots=True)
class Situation:
    facts: Facts
    given: tuple[str, ...] = ()
    cells: tuple[tuple[str, Cell], ...] = ()  # trusted, in a table that may not be

    def formulas(self, model: Model) -> list[Formula]:
        """All but the tables, which stay facts."""
        plain = [(name, value) for name, value in self.facts.items() if not isinstance(value, tuple)]
        known = [fact_formula(name, value, model.inputs[name].type) for name, value in plain]
        return known + [parse_claim(text, model, inputs_only=True) for text in self.given]

    @property
    def tables(self) -> Facts:
        return {name: value for name, value in self.facts.items() if isinstance(value, tuple)}


def conjunction(texts: Iterable[str]) -> str | None:
    parts = list(dict.fromkeys(texts))
    return parts[0] if len(parts) == 1 else " and ".join(f"({part})" for part in parts) or None


def overruled(
    model: Model, trusted: Situation, premises: list[Premise], budget: Budget
) -> tuple[list[Premise], list[Conflict]]:
    """The premises that add to what is trusted, and those that contradict it."""
    kept, conflicts = [], []
    for premise in premises:
        if against := _contradicted(model, trusted, premise, budget):
            conflicts.append(Conflict(premise.text, premise.quote, against))
        elif (premise.table or premise.name) not in trusted.facts:
            kept.append(premise)
    return kept, conflicts


def _contradicted(model: Model, trusted: Situation, premise: Premise, budget: Budget) -> str | None:
    if premise.formula is None:
        return _table_conflict(model, trusted.facts, premise)
    names = set(names_in(premise.formula))
    own = {
        name: value for name, value in trusted.facts.items() if name in names and not isinstance(value, tuple)
    }
    if not (own or trusted.given):
        return None
    known = All(tuple(trusted.formulas(model)))
    if case_where(model, trusted.tables, [known, premise.formula], None, budget) is not None:
        return None
    if case_where(model, trusted.tables, [known], None, budget) is None:
        return None  # what is trusted contradicts itself, and every claim will be inconsistent
    texts = [fact_text(name, value, model.inputs[name].type) for name, value in own.items()]
    return conjunction(texts or trusted.given)


def _table_conflict(model: Model, facts: Facts, premise: Premise) -> str | None:
    rows = facts.get(premise.table or "")
    if not isinstance(rows, tuple):
        return None
    cell = CELL.fullmatch(premise.name or "")
    if cell is None or int(cell[2]) > len(rows):
        return (
            None if cell is None and premise.value == len(rows) else f"rows of {premise.table} = {len(rows)}"
        )
    columns = dict(model.inputs[cell[1]].type.columns)
    value = rows[int(cell[2]) - 1][list(columns).index(cell[3])]
    return (
        None if value in (None, premise.value) else f"{premise.name} = {show_value(columns[cell[3]], value)}"
    )


def situation_of(model: Model, trusted: Situation, premises: list[Premise]) -> Situation:
    facts: Facts = {}
    cells = {premise.name: premise.value for premise in premises if premise.table}
    for premise in premises:
        if premise.name is None or premise.value is None:
            continue
        if premise.table is None:
            facts.setdefault(premise.name, premise.value)
        elif premise.name == premise.table:
            assert isinstance(premise.value, int)
            beyond = (CELL.fullmatch(name or "") for name in cells)
            if not any(cell and cell[1] == premise.name and int(cell[2]) > premise.value for cell in beyond):
                facts[premise.name] = tuple(
                    _row(model, premise.name, n + 1, cells) for n in range(premise.value)
                )
    given = [premise.text for premise in premises if premise.name is None]
    facts |= trusted.facts
    for name, value in trusted.cells:
        table, number, column = CELL.findall(name)[0]
        position = list(dict(model.inputs[table].type.columns)).index(column)
        if isinstance(rows := facts.get(table), tuple) and int(number) <= len(rows):
            facts = with_values(facts, {Slot(table, (int(number) - 1, position)): value})
    return Situation(facts, tuple(dict.fromkeys([*trusted.given, *given])))


def _row(model: Model, table: str, number: int, cells: Mapping[str | None, object]) -> Row:
    values = (cells.get(f"{table}[{number}].{column}") for column, _ in model.inputs[table].type.columns)
    return tuple(value if isinstance(value, Cell) else None for value in values)
