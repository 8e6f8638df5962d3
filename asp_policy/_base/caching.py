"""Caches that threads share."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable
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


class Cache:
    def __init__(self, most_entries: int, most_weight: int) -> None:
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._most_entries = most_entries
        self._most_weight = most_weight
        self._weight = 0
        self._lock = Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: Hashable, value: object, weight: int = 0) -> None:
        with self._lock:
            self._weight += weight - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = value, weight
            if len(self._entries) > self._most_entries:
                self._weight -= self._entries.popitem(last=False)[1][1]
            if self._weight > self._most_weight:
                for old in [key for key, entry in self._entries.items() if entry[1]][:-_ALWAYS_KEPT]:
                    if self._weight > self._most_weight:
                        self._weight -= self._entries.pop(old)[1]
