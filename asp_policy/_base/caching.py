"""Caches that threads share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from itertools import count
from threading import Lock
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")

_ALWAYS_KEPT = 4  # heavy entries: one `check` uses two groundings, and a problem on each


class lazy(Generic[_T]):
    """`functools.cached_property` without its lock, which before Python 3.12 is shared by all instances.

    With that lock, one slow query would hold up every other thread, past their time limits.
    """

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class _Entry:
    __slots__ = ("used", "value", "weight")

    def __init__(self, value: object, weight: int, used: int) -> None:
        self.value, self.weight, self.used = value, weight, used


class Cache:
    """Drops what was used longest ago. A query reads it many times, so reading takes no lock."""

    def __init__(self, most_entries: int, most_weight: int) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self._most_entries = most_entries
        self._most_weight = most_weight
        self._weight = 0
        self._clock = count()
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        if (entry := self._entries.get(key)) is None:
            return None
        entry.used = next(self._clock)
        return entry.value

    def kept(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """For something small, which is made if it is not there."""
        if (value := self.get(key)) is None:
            self.put(key, value := make())
        return value  # type: ignore[no-any-return]

    def put(self, key: Hashable, value: object, weight: int = 0) -> None:
        with self._lock:
            entries = self._entries
            self._weight += weight - (entries[key].weight if key in entries else 0)
            entries[key] = _Entry(value, weight, next(self._clock))
            if len(entries) > self._most_entries:
                self._weight -= entries.pop(min(entries.items(), key=_last_use)[0]).weight
            if self._weight > self._most_weight:
                heavy = [key for key, entry in sorted(entries.items(), key=_last_use) if entry.weight]
                for old in heavy[:-_ALWAYS_KEPT]:
                    if self._weight > self._most_weight:
                        self._weight -= entries.pop(old).weight


def _last_use(item: tuple[Hashable, _Entry]) -> int:
    return item[1].used
