"""One question about one set of facts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._model.model import Facts, Model, describe_rule
from asp_policy._model.slots import SOME_ROW, blank_tables, grouped_by_fact
from asp_policy._model.verdicts import Missing
from asp_policy._reason.engine import Engine
from asp_policy._reason.problem import Question
from asp_policy._reason.view import View

_MANY_ROWS = 1024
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
