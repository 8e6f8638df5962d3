"""Workers on a Dask cluster. Dask gives the tasks of a worker that dies to another."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

import polars as pl

from asp_policy._base.errors import PolicyError, error, needs
from asp_policy._batch.judge import Judge
from asp_policy._batch.parcels import answers_for, from_bytes, packed, to_bytes
from asp_policy._batch.pipeline import KILLS_WORKERS, Timed, in_halves

CONNECT_SECONDS = 10
WAIT_FOR_WORKERS = 60.0
_LOG = logging.getLogger("distributed.client")


class Cluster:
    def __init__(self, judge: Judge, scheduler: Any) -> None:
        """`scheduler` is an address, or a client that stays the caller's."""
        with needs("dask"):
            import distributed

        self._dask: Any = distributed
        self._judge, self._parcel = judge, packed(judge)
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
        self._shared = self._submitted(type(self._parcel), *self._parcel)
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
            return in_halves(self, facts) if facts.height > 1 else (self._judge.failed(KILLS_WORKERS), 1.0)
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
