"""`functools.cached_property` without its lock, which before Python 3.12 is shared by all instances.

With that lock, one slow query would hold up every other thread, past their time limits.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class lazy(Generic[_T]):
    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
