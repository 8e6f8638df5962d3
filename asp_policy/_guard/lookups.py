"""Runs a call's lookups, within its time."""

from __future__ import annotations

import asyncio
import inspect
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._guard.conversations import ToolCall
from asp_policy._guard.tools import Lookup, is_async

# The guard for which the current thread or task is looking something up.
LOOKING_FOR: ContextVar[object] = ContextVar("looking_for", default=None)


def look_up(lookups: Sequence[Lookup], call: ToolCall, budget: Budget, apart: bool) -> list[Any] | Exception:
    """`apart` runs each in a thread, which can be left behind. A connection may be tied to the caller's."""
    try:
        with _looking(call):
            return [
                _now(_started(lookup, call).result(_wait(budget)) if apart else lookup(call))
                for lookup in lookups
            ]
    except Exception as failure:
        return failure if budget.remaining() > 0 else budget.out_of_time()


async def look_up_async(
    lookups: Sequence[Lookup], call: ToolCall, budget: Budget, apart: bool
) -> list[Any] | Exception:
    async def one(lookup: Lookup) -> Any:
        if apart and not is_async(lookup):
            return await awaited(await asyncio.wrap_future(_started(lookup, call)))
        return await awaited(lookup(call))

    try:
        with _looking(call):
            async with asyncio.timeout(budget.remaining()):
                return [await one(lookup) for lookup in lookups]
    except Exception as failure:
        return failure if budget.remaining() > 0 else budget.out_of_time()


async def awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


@contextmanager
def _looking(call: ToolCall) -> Iterator[None]:
    token = LOOKING_FOR.set(call._conversation._guard)
    try:
        yield
    finally:
        LOOKING_FOR.reset(token)


def _wait(budget: Budget) -> float:
    return min(budget.remaining(), threading.TIMEOUT_MAX)


def _started(lookup: Lookup, call: ToolCall) -> Future[Any]:
    """Not in a pool, which lookups that hang would fill, and which Python waits for as it exits."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(lookup(call))
        except BaseException as failure:
            future.set_exception(failure)

    threading.Thread(target=copy_context().run, args=[run], name="asppolicy-lookup", daemon=True).start()
    return future


def _now(value: Any) -> Any:
    if inspect.iscoroutine(value):
        value.close()
        raise error("lookup", "an async lookup needs an async tool, or `acall`")
    return value
