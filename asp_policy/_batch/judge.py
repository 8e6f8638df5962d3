"""Answers a frame of facts: in columns as far as that is certain, and then row by row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from asp_policy._base.series import distinct, nulls, only_where
from asp_policy._batch.job import Job
from asp_policy._batch.results import ERROR
from asp_policy._batch.row_path import RowPath
from asp_policy._batch.vectors import Vectors
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.columns import ColumnPath


@dataclass(frozen=True)
class Split:
    """A frame's answers so far, and the distinct rows of facts that still need one."""

    answers: pl.DataFrame
    left: pl.DataFrame
    rows: pl.Series  # where the unanswered rows stand
    places: pl.Series  # which of `left` each of them is

    def completed(self, pieces: Sequence[pl.DataFrame]) -> pl.DataFrame:
        if not pieces:
            return self.answers
        rest = pl.concat(pieces)
        sources = pl.int_range(self.answers.height, eager=True, dtype=pl.UInt32)
        sources = sources.scatter(self.rows, self.places + self.answers.height)
        return pl.concat([self.answers, rest])[sources]


class Judge:
    def __init__(self, job: Job, policies: Sequence[Policy]) -> None:
        self.job, self.policies = job, policies
        self.added = job.added(engine_of(policies[0]).model)
        self._schema = {column.name: pl.String for column in self.added}
        self._row_path = RowPath(job, policies)
        self._column_paths = []
        if not job.explain and all(engine_of(policy).compiled for policy in policies):
            self._column_paths = [
                ColumnPath(engine_of(p), job.claim, job.given, job.timeout) for p in policies
            ]

    def whole(self, facts: pl.DataFrame) -> pl.DataFrame:
        split = self.split(facts)
        return split.completed([self.one_by_one(split.left)] if split.left.height else [])

    def split(self, facts: pl.DataFrame, in_columns: bool = True) -> Split:
        answers = {name: nulls(facts.height) for name in self._schema}
        if in_columns and self._column_paths and facts.height:
            answers |= self._in_columns(facts)
        rows = answers["verdict"].is_null().arg_true()
        left, places = distinct(facts[rows]) if len(rows) else (facts.clear(), rows)
        return Split(pl.DataFrame(answers), left, rows, places)

    def one_by_one(self, facts: pl.DataFrame) -> pl.DataFrame:
        return self._framed(list(map(self._row_path.answer, facts.iter_rows(named=True))))

    def failed(self, message: str) -> pl.DataFrame:
        """The answer for one row that could not be judged at all."""
        answer = {"verdict": ERROR, "message": message}
        return self._framed([answer | {f"old_{key}": text for key, text in answer.items()}])

    def _framed(self, answers: Sequence[dict[str, str | None] | dict[str, str]]) -> pl.DataFrame:
        return pl.DataFrame({name: [a.get(name) for a in answers] for name in self._schema}, self._schema)

    def _in_columns(self, facts: pl.DataFrame) -> dict[str, pl.Series]:
        """`verdict` is null in each row for which anything that was asked for is still lacking."""
        job, path = self.job, self._column_paths[0]
        vectors = Vectors(self.policies[0], job.spellings, facts)
        answers = {"verdict": path.verdicts(vectors)}
        no_names = pl.Series(["[]"]).new_from_index(0, facts.height)
        if job.compares:
            old = Vectors(self.policies[1], job.spellings, facts)
            answers["old_verdict"] = self._column_paths[1].verdicts(old)
        if job.missing:
            answers["missing"] = only_where(no_names, answers["verdict"] != "open")
        if job.outputs:
            values = path.outputs(vectors)
            answers |= {column.name: values[column.output] for column in self.added if column.output}
            answers["unsettled"] = only_where(no_names, answers["verdict"] != "inconsistent")
        for column in list(answers.values())[1:]:
            answers["verdict"] = only_where(answers["verdict"], column.is_not_null())
        return answers
