"""The limits on time, memory and size, and the budget that one load or query spends."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from threading import local
from time import monotonic
from typing import Any, TypeAlias, TypeVar

from asp_policy._base.errors import Diagnostic, LimitError, error

DEFAULT_TIMEOUT = 30.0
DEFAULT_MEMORY_MB = 1024

MAX_POLICY_BYTES = 32 * 2**20  # with everything that it includes
MAX_FACTS_BYTES = 64 * 2**20
MAX_CLAIM_CHARS = 100_000
MAX_NESTING = 200  # brackets and chained operators in a term; brackets in a claim
MAX_TERM_SIZE = 10_000  # symbols in one term that rules build
MAX_DIGITS = 100  # of a number that is written in a policy, a claim or a fact
MAX_BITS = 2000  # of a number that rules compute, and of its reciprocal
MAX_DENOMINATOR_BITS = 2**17  # enough for 50 years of monthly interest at a rate with 60 digits
MAX_STRING_CHARS = 10**6  # of a string that rules compute

Exact: TypeAlias = int | Fraction  # a whole number is always an `int`

_MANY_OBJECTS = 50_000

_Resource = TypeVar("_Resource")

# An integer stands for infinity: it is so far beyond LARGEST that no one operation brings it back.
LARGEST = 1 << MAX_BITS
INFINITY = 1 << 4 * MAX_BITS


class _ThisThread(local):
    # During an `async` query: takes what to do if that is cancelled, and raises if it has been.
    on_cancel: Callable[[Callable[[], object]], None] | None = None


this_thread = _ThisThread()


class Budget:
    """A deadline and a memory cap. Every loop whose length users control calls `check` as it goes."""

    __slots__ = ("_shared", "deadline", "memory_mb", "seconds")
    steps: int | None = None  # the work that is left, where that is counted

    def __init__(self, seconds: float = DEFAULT_TIMEOUT, memory_mb: int = DEFAULT_MEMORY_MB) -> None:
        self.seconds = seconds
        self.memory_mb = memory_mb
        self.deadline = monotonic() + seconds
        self._shared: dict[object, Any] = {}

    def __enter__(self) -> Budget:
        return self.cancellable() if this_thread.on_cancel else self

    def cancellable(self) -> Budget:
        """Its time ends if the query is cancelled. A budget that outlives the query must not be made so."""
        if this_thread.on_cancel:
            this_thread.on_cancel(lambda: setattr(self, "deadline", monotonic() - 1))
        return self

    def __exit__(self, *_: object) -> None:
        while self._shared:
            self._shared.popitem()[1].close()

    def shared(self, kind: Callable[[Budget], _Resource]) -> _Resource:
        """The query's one resource of a kind. It is closed as the query leaves its `with` block."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return self._shared[kind]  # type: ignore[no-any-return]

    def release(self, kind: object) -> None:
        """Closes a shared resource early. Whoever asks next gets a new one."""
        if kind in self._shared:
            self._shared.pop(kind).close()

    def remaining(self) -> float:
        return self.deadline - monotonic()

    def check(self) -> None:
        if monotonic() > self.deadline:
            raise self.out_of_time()

    def spend(self, steps: int) -> None:
        """Solvers report their work here, in steps of about ten microseconds."""

    def overspend(self) -> None:
        """A solver gave up, having had half of the steps that are left."""

    def out_of_time(self) -> LimitError:
        return limit_reached(f"the time limit of {self.seconds:g} s was reached")

    def out_of_memory(self) -> LimitError:
        return limit_reached(f"the memory limit of {self.memory_mb} MB was reached")


def budget_for(timeout: float | None, memory_mb: int | None) -> Budget:
    """A budget from a user's arguments, of which None is the default."""
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, int | float) or not timeout > 0
    ):
        raise error("usage", f"the timeout must be a positive number of seconds, not {timeout!r}")
    if memory_mb is not None and (type(memory_mb) is not int or memory_mb < 1):
        raise error("usage", f"the memory limit must be a positive whole number of MB, not {memory_mb!r}")
    return Budget(min(timeout or DEFAULT_TIMEOUT, 1e9), memory_mb or DEFAULT_MEMORY_MB)


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes a great many objects and no cycles. Looking for cycles would double its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():
                # This moves them to the oldest generation. Otherwise each would be examined on its way there.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def limit_reached(message: str) -> LimitError:
    return LimitError(Diagnostic("limit", message))


def within_limit(number: Exact) -> Any:
    """The same number, as an `int` if it is whole."""
    if isinstance(number, int):
        if number.bit_length() > MAX_BITS:
            raise too_many_bits()
        return number
    above, below = number.numerator.bit_length(), number.denominator.bit_length()
    if abs(above - below) > MAX_BITS or below > MAX_DENOMINATOR_BITS:
        raise too_many_bits()
    return number.numerator if below == 1 else number


def too_many_bits() -> Exception:
    return limit_reached(f"a computed number passed the limit of {MAX_BITS} bits")
