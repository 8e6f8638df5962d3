"""A cache that threads share, which drops what was used longest ago once it holds too much."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Any

_ALWAYS_KEPT = 4  # heavy entries: one `check` uses two groundings, and a problem on each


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
