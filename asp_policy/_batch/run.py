"""One batch, from its source to its writer."""

from __future__ import annotations

import os
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from typing import Any

import polars as pl

from asp_policy._base.errors import error
from asp_policy._batch import tables
from asp_policy._batch.chunks import Source
from asp_policy._batch.conventions import Locale, disambiguated
from asp_policy._batch.frames import frame_source
from asp_policy._batch.job import Job
from asp_policy._batch.judge import Judge
from asp_policy._batch.naming import Names
from asp_policy._batch.pandas_frames import from_pandas, index_names, with_columns
from asp_policy._batch.pipeline import Pipeline
from asp_policy._batch.results import ERROR, VERDICTS, BatchResult
from asp_policy._batch.sources import open_source
from asp_policy._batch.writers import Writer, check_output, writing
from asp_policy._model.model import identity
from asp_policy._policy import Policy, engine_of

_ERRORS_SHOWN = 5
_ROW = "row"


def run(
    policies: Sequence[Policy],
    cases: Any,
    job: Job,
    output: str | None,
    ids: Sequence[str],
    locale: Locale,
    workers: int | None,
    scheduler: Any,
    progress: Callable[[int, float | None], object],
) -> Any:
    cases = os.fsdecode(cases) if isinstance(cases, str | os.PathLike) else cases
    if output is not None:
        check_output(output, cases)
    models = [engine_of(policy).model for policy in policies]
    if _is_pandas(cases):
        ids = [*ids, *index_names(cases)]
    names, tally = Names(models, ids), _Tally(job.compares)
    with ExitStack() as resources:
        as_lines = bool(output and output.lower().endswith(".csv")) and not job.compares
        source, objects = _source(cases, names, resources, as_lines)
        judge = Judge(replace(job, spellings=source.spellings), policies)
        renamed = names.renamed(source.columns, [*[_ROW] * job.compares, *(c.name for c in judge.added)])
        writer = Writer(judge.added, source.is_json)
        if output is not None:
            writer = resources.enter_context(writing(output, judge.added, source.is_json))
        pipeline = Pipeline(judge, workers, scheduler, resources, progress)
        for chunk, answers in pipeline.answered(disambiguated(source, names.types, locale)):
            if writer.is_typed:
                answers = tables.typed(answers, judge.added)
            cells = chunk.cells
            if objects and output is not None:
                cells = pl.DataFrame([tables.unquoted(c) if c.name in objects else c for c in cells])
            if renamed:
                cells = pl.DataFrame({renamed.get(column.name, column.name): column for column in cells})
            shown = _changed(cells, answers, tally.rows) if job.compares else (cells, answers)
            writer.write(*shown, chunk.lines)
            tally.add(answers)
    if output is None:
        for warning in names.warnings:
            if warning.code != "no-column":
                warnings.warn(warning.message, stacklevel=4)
        return _like(cases, pl.concat(writer.frames), [column.name for column in judge.added], renamed, job)
    return BatchResult(
        claim=job.claim,
        given=job.given,
        policy=identity(models[0]),
        against=identity(models[1]) if job.compares else None,
        output=output,
        rows=tally.rows,
        verdicts={verdict: tally.verdicts[verdict] for verdict in VERDICTS},
        changes=tuple((*pair, n) for pair in product(VERDICTS, VERDICTS) if (n := tally.changes[pair])),
        errors=tuple(tally.errors),
        warnings=tuple(names.warnings),
    )


def _changed(cells: pl.DataFrame, answers: pl.DataFrame, before: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows whose verdict changes, or is an error, with their numbers. `before` rows came earlier."""
    listed = (answers["verdict"] != answers["old_verdict"]) | (answers["verdict"] == ERROR)
    numbers = (listed.arg_true().cast(pl.Int64) + before + 1).alias(_ROW)
    return pl.DataFrame([numbers, *(column.filter(listed) for column in cells)]), answers.filter(listed)


def _is_pandas(cases: object) -> bool:
    return "pandas" in sys.modules and isinstance(cases, sys.modules["pandas"].DataFrame)


def _source(cases: Any, names: Names, resources: ExitStack, as_lines: bool) -> tuple[Source, list[str]]:
    """With the columns of a pandas frame that are now JSON text."""
    if isinstance(cases, str):
        return open_source(cases, names, resources, as_lines), []
    objects: list[str] = []
    if _is_pandas(cases):
        cases, objects = from_pandas(cases, names.input_for)
    elif not isinstance(cases, pl.DataFrame | pl.LazyFrame):
        raise error(
            "usage", f"the cases must be a path, or a Polars or pandas frame, not {type(cases).__name__}"
        )
    return frame_source(cases, names, "the frame", objects, isinstance(cases, pl.DataFrame)), objects


def _like(cases: Any, frame: pl.DataFrame, added: list[str], renamed: Any, job: Job) -> Any:
    """The result in the kind of frame that the cases came in."""
    if not _is_pandas(cases):
        return frame.lazy() if isinstance(cases, pl.LazyFrame) else frame
    own = pl.DataFrame([frame[name] for name in added])
    if not job.compares:
        return with_columns(cases, own, renamed.items())
    result = with_columns(cases.iloc[(frame[_ROW] - 1).to_list()], own, renamed.items())
    result.insert(0, _ROW, frame[_ROW].to_numpy())
    return result


class _Tally:
    def __init__(self, compares: bool) -> None:
        self._compares = compares
        self.rows = 0
        self.verdicts: Counter[str] = Counter()
        self.changes: Counter[tuple[str, str]] = Counter()
        self.errors: list[tuple[int, str]] = []

    def add(self, answers: pl.DataFrame) -> None:
        verdicts = answers["verdict"]
        self.verdicts.update({verdict: int((verdicts == verdict).sum()) for verdict in VERDICTS})
        if self._compares:
            pairs = pl.DataFrame([answers["old_verdict"], verdicts]).filter(
                answers["old_verdict"] != verdicts
            )
            self.changes.update(pairs.iter_rows())
        bad = (verdicts == ERROR).arg_true()[: _ERRORS_SHOWN - len(self.errors)]
        self.errors += [(self.rows + at + 1, answers["message"][at]) for at in bad]
        self.rows += answers.height
