"""A worker process for work that only killing can stop. It ends with the query, or at its deadline."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from threading import Thread, Timer
from typing import Any

from asp_policy._base.limits import Budget, this_thread
from asp_policy._base.processes import DONE, NEWS, Call, Child, framed


class QueryChild:
    def __init__(self, handler: Callable[[int], object], budget: Budget) -> None:
        """The handler is made in the worker, from the memory limit."""
        self.budget, self._process = budget, Child(handler.__module__)
        self._opening: list[Call] = [(handler, budget.memory_mb)]
        self._timer = Timer(min(max(budget.remaining(), 0), 1e6), self._process.kill)
        self._timer.daemon = True
        self._timer.start()
        if this_thread.on_cancel:  # killing waits for the process to end, which an event loop must not
            this_thread.on_cancel(lambda: Thread(target=self.close).start())

    def call(self, *call: Any) -> Any:
        return next(self.answers(*call))

    def answers(self, *call: Any) -> Iterator[Any]:
        """What the handler tells, and last what it returns. Raises EOFError if it has failed or ended."""
        opening, self._opening = self._opening, []
        answer = self._process.ask(framed([*opening, call]))
        while answer and answer[0] == NEWS:
            yield answer[1]
            answer = self._process.ask(b"")
        if not answer or answer[0] != DONE:
            raise EOFError
        yield answer[1]

    def close(self) -> None:
        self._timer.cancel()
        self._timer.join()
        self._process.kill()
