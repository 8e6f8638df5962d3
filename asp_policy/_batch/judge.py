"""Answers a frame of facts: in columns as far as that is certain, and then row by row."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from time import monotonic
from typing import Any

import polars as pl

from asp_policy._base.errors import PolicyError, printable
from asp_policy._base.limits import Budget
from asp_policy._base.series import distinct, nulls, only_where
from asp_policy._batch.job import ERROR, BatchJob
from asp_policy._batch.vectors import Vectors
from asp_policy._model.verdicts import Verdict
from asp_policy._policy import Policy, engine_of
from asp_policy._queries.columns import ColumnPath
from asp_policy._rows.cells import one_line
from asp_policy._rows.chunks import PROBLEM

_Answer = dict[str, str | None]
_json = json.JSONEncoder(ensure_ascii=False).encode


class RowPath:
    """Judges one row, with `verdict`, `check` and `decide`. This defines the result of a batch."""

    def __init__(self, job: BatchJob, policies: Sequence[Policy]) -> None:
        self._job, self._policies = job, policies
        self._added = job.added(engine_of(policies[0]).model)

    def answer(self, row: Mapping[str, Any]) -> _Answer:
        """The added columns that are not null."""
        answer = self._judged(self._policies[0], row, in_full=True)
        for old in self._policies[1:]:
            answer |= {f"old_{key}": text for key, text in self._judged(old, row, in_full=False).items()}
        return answer

    def _judged(self, policy: Policy, row: Mapping[str, Any], in_full: bool) -> _Answer:
        job, model = self._job, engine_of(policy).model
        if row[PROBLEM] is not None:
            return {"verdict": ERROR, "message": row[PROBLEM]}
        try:
            facts = {
                name: job.fact(cell, name, model.inputs[name].type)
                for name, cell in row.items()
                if cell is not None and name in model.inputs
            }
            answer = self._checked(policy, facts, job.explain and in_full, job.missing and in_full)
            if job.outputs and in_full:
                answer = self._with_outputs(policy, facts, answer)
        except PolicyError as problem:
            return {"verdict": ERROR, "message": one_line(problem)}
        return answer

    def _checked(self, policy: Policy, facts: dict[str, object], explain: bool, missing: bool) -> _Answer:
        job = self._job
        if not explain:
            started = monotonic()
            verdict = policy.verdict(job.claim, facts, job.given, job.timeout)
            answer: _Answer = (
                {"verdict": verdict.value, "missing": "[]"} if missing else {"verdict": verdict.value}
            )
            if verdict == Verdict.UNDECIDED and monotonic() - started >= job.timeout:
                return answer | {"message": one_line(Budget(job.timeout).out_of_time())}
            if not (verdict == Verdict.UNDECIDED or (missing and verdict == Verdict.OPEN)):
                return answer
        result = policy.check(job.claim, facts, job.given, job.timeout)
        answer = {"verdict": result.verdict.value}
        if result.reason and (explain or result.verdict == Verdict.UNDECIDED or not result.minimal):
            answer["message"] = printable(result.reason)
        elif not result.minimal:
            answer["message"] = "a limit was reached, so the explanation may cite more than it needs"
        if missing:
            answer["missing"] = _json([item.name for item in result.missing])
        if explain:
            answer["cited_facts"] = _json(result.facts)
            answer["cited_rules"] = _json([rule.name for rule in result.rules])
        return answer

    def _with_outputs(self, policy: Policy, facts: dict[str, object], answer: _Answer) -> _Answer:
        result = policy.decide(facts, self._job.given, self._job.timeout)
        unsettled = []
        for column in self._added:
            if column.output is not None:
                output = result.outputs.get(column.output, {})
                # A value that holds only where the case does not break is no value to act on.
                if result.status == "ok" and output["settled"]:
                    answer[column.name] = _json(output["value"])
                else:
                    unsettled.append(column.output)
        if result.reason and "message" not in answer:
            answer["message"] = printable(result.reason)
        return answer | {"unsettled": _json(unsettled)}


@dataclass(frozen=True)
class PartlyAnswered:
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


class BatchJudge:
    def __init__(self, job: BatchJob, policies: Sequence[Policy]) -> None:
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

    def split(self, facts: pl.DataFrame, in_columns: bool = True) -> PartlyAnswered:
        answers = {name: nulls(facts.height) for name in self._schema}
        if in_columns and self._column_paths and facts.height:
            answers |= self._in_columns(facts)
        rows = answers["verdict"].is_null().arg_true()
        left, places = distinct(facts[rows]) if len(rows) else (facts.clear(), rows)
        return PartlyAnswered(pl.DataFrame(answers), left, rows, places)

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
        vectors = Vectors(self.policies[0], job, facts)
        answers = {"verdict": path.verdicts(vectors)}
        no_names = pl.Series(["[]"]).new_from_index(0, facts.height)
        if job.compares:
            old = Vectors(self.policies[1], job, facts)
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
