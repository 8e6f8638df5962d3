"""Answers from a file of facts, or from a mapping."""

from __future__ import annotations

import os
from collections.abc import Mapping

from asp_policy._base.errors import error, guarded
from asp_policy._base.limits import Budget
from asp_policy._interview.questions import Answer, Lookup, Question, place_of
from asp_policy._model.fact_text import interpret_value, load_facts
from asp_policy._model.model import Model


class Answers(Lookup):
    """Facts, each of which is read only when it is asked for. What they leave out is unknown.

    A cell is taken from its table, or from a key of its own such as `expenses[2].amount`.
    """

    _source = "answers"
    _waits = False

    @guarded
    def __init__(self, facts: Mapping[str, object] | str | os.PathLike[str]) -> None:
        if not isinstance(facts, Mapping | str | os.PathLike):
            raise error("usage", f"the answers must be a mapping or a path, not {type(facts).__name__}")
        self._given = facts
        self._model: Model | None = None
        self._facts: Mapping[str, object] = {}

    def _prepare(self, model: Model) -> None:
        if model is not self._model:
            given = self._given
            facts = given if isinstance(given, Mapping) else load_facts(os.fspath(given), model, Budget())
            for name in facts:  # a misspelt name would otherwise pass for an unknown
                place_of(model, name)
            self._facts, self._model = facts, model

    @guarded
    def __call__(self, question: Question) -> Answer:
        model, place, known = question._inside[:3]
        self._prepare(model)
        if place.cell is None:
            return Answer(self._facts.get(question.name))
        if question.name in self._facts:
            return Answer(interpret_value(self._facts[question.name], place.type, Budget()))
        rows, asked = self._facts.get(place.input), known[place.input]
        if rows is None:
            return Answer(None)
        assert isinstance(asked, tuple)
        if not (isinstance(rows, list | tuple) and len(rows) == len(asked)):
            message = f"`{place.input}` in the answers does not have the {len(asked)} rows that the case has"
            raise error("bad-fact", message, advice=f"give each row, or the cell alone as `{question.name}`")
        row, column = rows[place.cell[0]], model.inputs[place.input].type.columns[place.cell[1]][0]
        return Answer(row.get(column) if isinstance(row, Mapping) else getattr(row, column, None))
