"""One question about one set of facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from heapq import nsmallest
from operator import itemgetter
from typing import Any

from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.formula import atoms_of
from asp_policy._model.model import NULL, Cell, Facts, Model, describe_rule
from asp_policy._model.slots import SOME_ROW, blank_tables, grouped_by_fact
from asp_policy._model.values import as_cell, is_of_type
from asp_policy._model.verdicts import Missing
from asp_policy._reason.engine import Engine
from asp_policy._reason.problem import Question
from asp_policy._reason.view import View

_MANY_ROWS = 1024
_FEW_KEYS = 4
_SAMPLE_SIZES = (0, 1, 2, 3, 6, 12, 24)


@dataclass
class Inquiry:
    engine: Engine
    question: Question
    facts: Facts
    budget: Budget
    thorough: bool = False  # an explanation may take all the time that is left

    @property
    def model(self) -> Model:
        return self.engine.model

    @lazy
    def view(self) -> View:
        return self.engine.view(self.question, self.facts, self.budget)

    @property
    def is_over_many_rows(self) -> bool:
        """Of data, or of tables that are too long for an entry."""
        engine, tables = self.engine, (self.facts.get(name, ()) for name in self.engine.program.tables)
        return engine.has_data or sum(map(len, tables)) > _MANY_ROWS  # type: ignore[arg-type]

    def about(self, facts: Facts) -> Inquiry:
        return replace(self, facts=facts)

    @lazy
    def omitted_tables(self) -> list[str]:
        """Those that the question, or a way to break, may depend on. An open set may count as one."""
        program = self.engine.program
        omitted = [name for name in (*program.tables, *program.ranged) if name not in self.facts]
        needed = self.engine.needed(self.question.names) if omitted else frozenset()
        return [name for name in omitted if self.model.inputs[name].predicates[0] in needed]

    def samples(self, most_rows: int = _SAMPLE_SIZES[-1]) -> Iterator[Inquiry]:
        """The same question with rows of unknown cells in the omitted tables. What holds there is real."""
        tables = self.omitted_tables
        shapes = [dict.fromkeys(tables, size) for size in _SAMPLE_SIZES if size <= most_rows]
        shapes[2:2] = [{name: int(name == one) for name in tables} for one in tables if len(tables) > 1]
        for shape in shapes:
            yield self.about(self.facts | blank_tables(self.model, shape))

    def unheard_of(self, name: str) -> list[Cell]:
        """For an input that picks rows of the data: a value that probably picks none, if there is one."""
        declared = self.model.inputs[name].type
        if declared.kind == "int":
            return [end for end in (declared.high, declared.low, -1) if end is not None][:1]
        return ["some other text"] if declared.kind == "string" else []

    def promising(self, name: str) -> Iterator[Cell]:
        """For such an input: the values for which an output in the claim may hold, in no set order."""
        declared, claim = self.model.inputs[name], self.question.claim
        for atom in atoms_of(claim) if claim and declared.type.kind not in ("set", "table") else ():
            if atom.name in self.model.outputs and not atom.args:
                found = self.engine.database.candidates((atom.name, 0), declared, self.facts, self.budget)
                fitting = (
                    value for value in (found.values if found else ()) if is_of_type(declared.type, value)
                )
                yield from (as_cell(declared.type, value) for value in fitting if value != NULL)

    def key_samples(self, is_narrowed: bool = False) -> Iterator[Inquiry]:
        """Where very many rows may matter: the question with a few values for the inputs that pick them."""
        engine, question = self.engine, self.question
        unknown = engine.database.rules.unknown_keys(self.facts, engine.needed(question.names))
        if not (unknown and engine.is_wide(question, self.facts, self.budget)):
            yield from [self] * is_narrowed
            return
        name = unknown[0].name
        values: Any = self._stored(name) if unknown[1:] else nsmallest(_FEW_KEYS, set(self.promising(name)))
        for value in [*self.unheard_of(name), *values]:
            yield from self.about({**self.facts, name: value}).key_samples(True)

    def _stored(self, name: str) -> Iterable[Cell]:
        """The least few values of each column that could be the input's, first those of the same name."""
        declared, model = self.model.inputs[name].type, self.model
        columns = [
            (column != name, table, at)
            for table in model.filled
            for at, (column, kind) in enumerate(model.data[table].type.columns)
            if kind.kind == declared.kind and not kind.optional
        ]
        for _, table, at in sorted(columns)[:_FEW_KEYS]:
            least = nsmallest(_FEW_KEYS, set(map(itemgetter(at), model.filled[table])))
            yield from (as_cell(declared, value) for value in least if is_of_type(declared, value))

    def ask(self, name: str) -> Missing:
        """The question for a fact, or for a cell such as `debts[2].monthly`."""
        table, _, cell = name.partition("[")
        question = self.model.inputs[table].text
        if cell and question:
            row, _, column = cell.partition("].")
            question = f"{question} (row {row}, {column})"
        return Missing(name, question)

    def excuse(self, obstacle: Undecidable | LimitError | MemoryError) -> tuple[str, tuple[Missing, ...]]:
        """Why there is no answer, and the facts that would allow one."""
        if isinstance(obstacle, Undecidable):
            names = list(grouped_by_fact(self.model, obstacle.slots))
            names += self.omitted_tables if any(slot.name == SOME_ROW for slot in obstacle.slots) else []
            missing = tuple(map(self.ask, dict.fromkeys(names)))
            return f"{describe_rule(self.model, obstacle.rule)} {obstacle.text}", missing
        reason = obstacle.diagnostics[0].message if isinstance(obstacle, LimitError) else "memory ran out"
        return reason, ()
