"""Judges pieces of a batch in other processes: on this machine, or on a Dask cluster."""

from __future__ import annotations

import asyncio
import hashlib
import io
import logging
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from math import inf
from time import monotonic
from typing import Any, NamedTuple

import polars as pl

from asp_policy._base.errors import PolicyError, error, needs
from asp_policy._base.limits import Budget
from asp_policy._base.pool import Died, Pool
from asp_policy._batch.judge import BatchJudge
from asp_policy._policy import engine_of, policy_of

_MOST_KEPT = 4
_judges: dict[str, BatchJudge] = {}  # a cluster's worker outlives a batch, and may serve several
_lock = threading.Lock()
_KILLS_WORKERS = "each worker that was given this row died, perhaps for lack of memory"

Timed = tuple[pl.DataFrame, float]  # a piece's answers, and the seconds that they took

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS = 60.0
_LOG = logging.getLogger("distributed.client")


class Payload(NamedTuple):
    """A job with the content of its policies, so that a worker needs no file."""

    version: str
    digest: str
    content: bytes


def packed(judge: BatchJudge) -> Payload:
    policies = [(engine_of(p).model, engine_of(p).memory_mb, engine_of(p).compiled) for p in judge.policies]
    content = pickle.dumps((judge.job, policies))
    return Payload(version("asppolicy"), hashlib.sha256(content).hexdigest(), content)


def unpacked(payload: Payload) -> BatchJudge:
    with _lock:
        if payload.digest not in _judges:
            if payload.version != (own := version("asppolicy")):
                message = f"a worker has asppolicy {own}, but the batch was started with {payload.version}"
                raise error("worker", message, advice="install the same version on every machine")
            if hashlib.sha256(payload.content).hexdigest() != payload.digest:
                raise error("worker", "the policy was damaged on its way to a worker")
            job, policies = pickle.loads(payload.content)
            loaded = [policy_of(model, Budget(1e9, memory), compiled) for model, memory, compiled in policies]
            while len(_judges) >= _MOST_KEPT:
                del _judges[next(iter(_judges))]
            _judges[payload.digest] = BatchJudge(job, loaded)
        return _judges[payload.digest]


def answers_for(payload: Payload, facts: bytes, in_columns: bool) -> tuple[bytes, float]:
    """A worker's task. It also says how long the judging took."""
    judge, frame = unpacked(payload), from_bytes(facts)
    started = monotonic()
    answers = judge.whole(frame) if in_columns else judge.one_by_one(frame)
    return to_bytes(answers), monotonic() - started


def to_bytes(frame: pl.DataFrame) -> bytes:
    """As Arrow, which unlike a pickled frame does not depend on the version of Polars."""
    buffer = io.BytesIO()
    frame.write_ipc_stream(buffer, compression="lz4")
    return buffer.getvalue()


def from_bytes(data: bytes) -> pl.DataFrame:
    return pl.read_ipc_stream(data)


def _after_deaths(workers: Processes | Cluster, judge: BatchJudge, facts: pl.DataFrame) -> Timed:
    """A piece that kills its workers is halved, until the row that does it is found."""
    if facts.height == 1:
        return judge.failed(_KILLS_WORKERS), 1.0
    halves = [workers.submit(half) for half in (facts[: facts.height // 2], facts[facts.height // 2 :])]
    first, second = (half() for half in halves)
    return pl.concat([first[0], second[0]]), first[1] + second[1]


class _Handler:
    def __init__(self, payload: Payload) -> None:
        unpacked(payload)
        self.answer = partial(answers_for, payload, in_columns=False)


class Processes:
    """Workers on this machine. Their pool runs in a thread, since the caller's may have an event loop."""

    def __init__(self, judge: BatchJudge, size: int) -> None:
        self.size, self._judge = size, judge
        self._pool = Pool((_Handler, packed(judge)), 0, size, idle_seconds=inf)
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="asppolicy-batch", daemon=True)
        self._thread.start()

    def submit(self, facts: pl.DataFrame) -> Callable[[], Timed]:
        # The thread gets only bytes: Polars can deadlock if one thread writes a frame that another looks at.
        future = asyncio.run_coroutine_threadsafe(self._answer(to_bytes(facts)), self._loop)
        return partial(self._answered, future, facts)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())
            self._pool.close("the batch has ended")

    async def _answer(self, facts: bytes) -> Any:
        return await self._pool.run(("answer", facts))

    def _answered(self, future: Future[tuple[bytes, float]], facts: pl.DataFrame) -> Timed:
        try:
            answers, seconds = future.result()
        except Died:
            return _after_deaths(self, self._judge, facts)
        return from_bytes(answers), seconds


class Cluster:
    """Workers on a Dask cluster. Dask gives the tasks of a worker that dies to another."""

    def __init__(self, judge: BatchJudge, scheduler: Any) -> None:
        """`scheduler` is an address, or a client that stays the caller's."""
        with needs("dask"):
            import distributed

        self._dask: Any = distributed
        self._judge, self._payload = judge, packed(judge)
        self._owned = isinstance(scheduler, str)
        if self._owned:
            try:
                scheduler = self._dask.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, RuntimeError) as problem:
                message = f"cannot reach the Dask scheduler at `{scheduler}`: {problem}"
                raise error("scheduler", message, advice="is `dask scheduler` running there?") from None
        elif not isinstance(scheduler, self._dask.Client):
            kind = type(scheduler).__name__
            raise error("usage", f"the scheduler must be an address or a Dask client, not {kind}")
        self._client = scheduler
        self._futures: set[Any] = set()
        self.size = 1
        self._counted = 0.0
        # Made by a task, and not scattered, so that Dask can make it again if its only holder dies.
        self._shared = self._submitted(type(self._payload), *self._payload)
        if self._owned:
            _LOG.addFilter(self._quiet)

    def submit(self, facts: pl.DataFrame) -> Callable[[], Timed]:
        if monotonic() > self._counted + 2:
            self._count_threads()
        future = self._submitted(answers_for, self._shared, to_bytes(facts), True)
        self._futures.add(future)
        return partial(self._answered, future, facts)

    def close(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            if self._owned:
                self._client.close(timeout=CONNECT_SECONDS)
            else:
                self._client.cancel([*self._futures, self._shared])
        _LOG.removeFilter(self._quiet)

    def _quiet(self, record: logging.LogRecord) -> bool:
        """Dask logs a traceback when it loses the scheduler, which our own error reports."""
        return not record.exc_info

    def _submitted(self, function: Callable[..., object], *arguments: object) -> Any:
        try:
            return self._client.submit(function, *arguments, pure=False)
        except Exception as problem:
            raise _lost(problem) from None

    def _count_threads(self) -> int:
        try:
            threads = int(sum(self._client.nthreads().values()))
        except Exception as problem:
            raise _lost(problem) from None
        self.size, self._counted = max(threads, 1), monotonic()
        return threads

    def _answered(self, future: Any, facts: pl.DataFrame) -> Timed:
        try:
            answers, seconds = self._awaited(future)
        except self._dask.KilledWorker:
            return _after_deaths(self, self._judge, facts)
        except PolicyError:
            raise
        except Exception as problem:
            raise _lost(problem) from None
        finally:
            self._futures.discard(future)
        return from_bytes(answers), seconds

    def _awaited(self, future: Any) -> Any:
        last_seen = monotonic()
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=min(2, WAIT_FOR_WORKERS))
            if self._count_threads():
                last_seen = monotonic()
            elif monotonic() > last_seen + WAIT_FOR_WORKERS:
                message = f"the Dask cluster has had no workers for {WAIT_FOR_WORKERS:g} s"
                raise error("scheduler", message, advice="start some with `dask worker ADDRESS`")


def _lost(problem: Exception) -> PolicyError:
    advice = "the scheduler must keep running, and it and every worker need this version of asppolicy[dask]"
    cause = getattr(problem, "reason", None) or str(problem).partition("\n")[0] or type(problem).__name__
    return error("scheduler", f"the Dask cluster failed: {cause}", advice=advice)
