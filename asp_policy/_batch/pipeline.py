"""Keeps the chunks flowing in order, and hands their unsettled rows to workers once that pays."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from time import monotonic
from typing import Any, Protocol

import polars as pl

from asp_policy._batch.chunks import Chunk
from asp_policy._batch.judge import Judge, Split

_FIRST_PIECE = 8  # rows; later pieces are sized by how long the last one took
_PIECE_SECONDS = 0.25
_WORTH_WORKERS = 3.0  # seconds of work in sight, to repay their start
_MOST_CHUNKS = 4  # that wait for answers, and one more for every few workers
KILLS_WORKERS = "each worker that was given this row died, perhaps for lack of memory"

Timed = tuple[pl.DataFrame, float]  # a piece's answers, and the seconds that they took


class Workers(Protocol):
    size: int

    def submit(self, facts: pl.DataFrame) -> Callable[[], Timed]:
        """Starts on a piece. The function waits for its answers."""

    def close(self) -> None: ...


def in_halves(workers: Workers, facts: pl.DataFrame) -> Timed:
    halves = [workers.submit(half) for half in (facts[: facts.height // 2], facts[facts.height // 2 :])]
    first, second = (half() for half in halves)
    return pl.concat([first[0], second[0]]), first[1] + second[1]


@dataclass
class _Waiting:
    chunk: Chunk
    split: Split
    pending: deque[Callable[[], Timed]] = field(default_factory=deque)
    pieces: list[pl.DataFrame] = field(default_factory=list)
    answered: int = 0  # how many of the split's rows the pieces hold


class Pipeline:
    def __init__(
        self,
        judge: Judge,
        workers: int | None,
        scheduler: Any,
        resources: ExitStack,
        report: Callable[[int, float | None], object],
    ) -> None:
        """`report` is told how many rows are done, and what share of all if that is known."""
        self._judge, self._resources, self._report = judge, resources, report
        self._wanted = workers
        self._remote = scheduler is not None
        self._workers: Workers | None = None
        self._queue: deque[_Waiting] = deque()
        self._piece = _FIRST_PIECE
        self._row_seconds = 0.0  # for one row of the last piece
        self._spent, self._pieces_here = 0.0, 0
        self._rows, self._share = 0, 0.0
        if self._remote:
            from asp_policy._batch.cluster import Cluster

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

    def _use(self, workers: Workers) -> None:
        self._resources.callback(workers.close)
        self._workers = workers

    def _started(self, piece: pl.DataFrame, rows_left: int) -> Callable[[], Timed]:
        # The first pieces pay for grounding, and say little about the rest.
        in_sight = self._spent + rows_left * self._row_seconds if self._pieces_here > 2 else 0
        if not self._workers and (self._wanted or in_sight > _WORTH_WORKERS):
            count = self._wanted or _processors()
            if count > 1:
                from asp_policy._batch.processes import Processes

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
