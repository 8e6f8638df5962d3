"""Runs calls side by side."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_together(function: Callable[[_Item], _Result], items: Iterable[_Item], width: int) -> list[_Result]:
    """After a failure nothing new starts, and what has started ends, so that its reply is recorded.

    A thread pool would do, but that it holds up the process after Ctrl-C until every reply is in.
    """
    waiting = deque(enumerate(items))
    if width == 1 or len(waiting) < 2:
        return [function(item) for _, item in waiting]
    results: dict[int, _Result] = {}
    failures: dict[int, BaseException] = {}

    def work() -> None:
        while not failures:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as failure:
                failures[index] = failure

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(width, len(waiting)))]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        waiting.clear()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in range(len(results))]
