"""Runs a query in a thread for `await`, and stops its work if the task is cancelled."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from threading import Lock
from typing import TypeVar

from asp_policy._base.limits import this_thread

_Result = TypeVar("_Result")


class _Stopped(BaseException):
    """No `Exception`, so that a query of many steps does not note one failure and go on to the next."""


class _Stop:
    def __init__(self) -> None:
        self._lock = Lock()
        self._actions: list[Callable[[], object]] | None = []

    def add(self, action: Callable[[], object]) -> None:
        with self._lock:
            if self._actions is not None:
                return self._actions.append(action)
        action()
        raise _Stopped

    def pull(self) -> None:
        with self._lock:
            actions, self._actions = self._actions, None
        for action in actions or ():
            action()


async def in_thread(query: Callable[[], _Result]) -> _Result:
    stop = _Stop()

    def run() -> _Result:
        this_thread.on_cancel = stop.add
        try:
            return query()
        finally:
            this_thread.on_cancel = None

    try:
        return await asyncio.to_thread(run)
    except asyncio.CancelledError:
        stop.pull()
        raise
