"""One batch: opens its cases, passes them through the judge and the workers, and writes the result."""

from __future__ import annotations

import os
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import product
from time import monotonic
from typing import Any

import polars as pl

from asp_policy._batch.job import ERROR, VERDICTS, BatchJob, BatchResult
from asp_policy._batch.judge import BatchJudge, PartlyAnswered
from asp_policy._batch.workers import Cluster, Processes, Timed
from asp_policy._batch.writers import Writer, check_output, typed, unquoted, writing
from asp_policy._model.model import identity
from asp_policy._policy import Policy, engine_of
from asp_policy._rows.chunks import Chunk, Names
from asp_policy._rows.conventions import Locale, disambiguated
from asp_policy._rows.frames import index_names, with_columns
from asp_policy._rows.sources import is_pandas, source_of

_ERRORS_SHOWN = 5
_ROW = "row"

_FIRST_PIECE = 8  # rows; later pieces are sized by how long the last one took
_PIECE_SECONDS = 0.25
_WORTH_WORKERS = 3.0  # seconds of work in sight, to repay their start
_MOST_CHUNKS = 4  # that wait for answers, and one more for every few workers


def run(
    policies: Sequence[Policy],
    cases: Any,
    job: BatchJob,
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
    if is_pandas(cases):
        ids = [*ids, *index_names(cases)]
    names, tally = Names(models, ids), _Counts(job.compares)
    with ExitStack() as resources:
        as_lines = bool(output and output.lower().endswith(".csv")) and not job.compares
        source, objects = source_of(cases, names, resources, as_lines)
        paths = names.paths if names.by_paths else None
        judge = BatchJudge(replace(job, spellings=source.spellings, paths=paths), policies)
        renamed = names.renamed(source.columns, [*[_ROW] * job.compares, *(c.name for c in judge.added)])
        writer = Writer(judge.added, source.is_json)
        if output is not None:
            writer = resources.enter_context(writing(output, judge.added, source.is_json))
        pipeline = Pipeline(judge, workers, scheduler, resources, progress)
        for chunk, answers in pipeline.answered(disambiguated(source, names.types, locale)):
            if writer.is_typed:
                answers = typed(answers, judge.added)
            cells = chunk.stored() if chunk.stored and writer.is_workbook else chunk.cells
            if objects and output is not None:
                cells = pl.DataFrame([unquoted(c) if c.name in objects else c for c in cells])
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


def _like(cases: Any, frame: pl.DataFrame, added: list[str], renamed: Any, job: BatchJob) -> Any:
    """The result in the kind of frame that the cases came in."""
    if not is_pandas(cases):
        return frame.lazy() if isinstance(cases, pl.LazyFrame) else frame
    own = pl.DataFrame([frame[name] for name in added])
    if not job.compares:
        return with_columns(cases, own, renamed.items())
    result = with_columns(cases.iloc[(frame[_ROW] - 1).to_list()], own, renamed.items())
    result.insert(0, _ROW, frame[_ROW].to_numpy())
    return result


class _Counts:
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


@dataclass
class _Waiting:
    chunk: Chunk
    split: PartlyAnswered
    pending: deque[Callable[[], Timed]] = field(default_factory=deque)
    pieces: list[pl.DataFrame] = field(default_factory=list)
    answered: int = 0  # how many of the split's rows the pieces hold


class Pipeline:
    """Keeps the chunks in order, and hands the rows that need the solver to workers once that pays."""

    def __init__(
        self,
        judge: BatchJudge,
        workers: int | None,
        scheduler: Any,
        resources: ExitStack,
        report: Callable[[int, float | None], object],
    ) -> None:
        """`report` is told how many rows are done, and what share of all if that is known."""
        self._judge, self._resources, self._report = judge, resources, report
        self._wanted = workers
        self._remote = scheduler is not None
        self._workers: Processes | Cluster | None = None
        self._queue: deque[_Waiting] = deque()
        self._piece = _FIRST_PIECE
        self._row_seconds = 0.0  # for one row of the last piece
        self._spent, self._pieces_here = 0.0, 0
        self._rows, self._share = 0, 0.0
        if self._remote:
            self._use(Cluster(judge, scheduler))

    def answered(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        for chunk in chunks:
            # A cluster does the column path too, so that this process only reads and writes.
            waiting = _Waiting(chunk, self._judge.split(chunk.facts, in_columns=not self._remote))
            self._queue.append(waiting)
            start, left = 0, waiting.split.left
            while start < left.height:
                piece = left.slice(start, self._piece)
                waiting.pending.append(self._started(piece, left.height - start))
                start += piece.height
                while sum(len(w.pending) for w in self._queue) > 3 * self._size:
                    yield from self._advance()
            while len(self._queue) > (self._size and _MOST_CHUNKS + self._size // 4):
                yield from self._advance()
        while self._queue:
            yield from self._advance()

    @property
    def _size(self) -> int:
        return self._workers.size if self._workers else 0

    def _use(self, workers: Processes | Cluster) -> None:
        self._resources.callback(workers.close)
        self._workers = workers

    def _started(self, piece: pl.DataFrame, rows_left: int) -> Callable[[], Timed]:
        # The first pieces pay for grounding, and say little about the rest.
        in_sight = self._spent + rows_left * self._row_seconds if self._pieces_here > 2 else 0
        if not self._workers and (self._wanted or in_sight > _WORTH_WORKERS):
            count = self._wanted or _processors()
            if count > 1:
                self._use(Processes(self._judge, count))
        if self._workers:
            return self._workers.submit(piece)
        started = monotonic()
        timed = self._judge.one_by_one(piece), monotonic() - started
        self._spent, self._pieces_here = self._spent + timed[1], self._pieces_here + 1
        return lambda: timed

    def _advance(self) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        """Waits for the oldest piece, or gives up the oldest chunk if it has all its answers."""
        first = self._queue[0]
        height, share = first.chunk.cells.height, first.chunk.share
        if first.pending:
            answers, seconds = first.pending.popleft()()
            first.pieces.append(answers)
            first.answered += answers.height
            self._row_seconds = max(seconds / answers.height, 1e-7)
            self._piece = max(1, min(8 * self._piece, int(_PIECE_SECONDS / self._row_seconds)))
            part = first.answered / first.split.left.height
            if part < 1:
                so_far = share and self._share + (share - self._share) * part
                self._report(self._rows + int(height * part), so_far)
            return
        self._queue.popleft()
        yield first.chunk, first.split.completed(first.pieces)
        self._rows, self._share = self._rows + height, share or 0.0
        self._report(self._rows, share)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
