"""The one way in which a result becomes JSON data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from typing import Any, ClassVar

FORMAT = 1  # of the JSON that `to_dict` gives

_SCALARS = frozenset({str, int, bool, float, type(None)})


class Record:
    """A dataclass whose JSON has a key for each public field, in order."""

    __slots__ = ()

    _keys: ClassVar[tuple[str, ...] | None] = None  # the attributes to write, if they are not its fields
    _optional: ClassVar[tuple[str, ...]] = ()  # the keys that are left out while they are None

    def to_dict(self) -> dict[str, Any]:
        """A fresh copy, which the caller may change."""
        kind: type = type(self)
        data = {key: plain(getattr(self, key)) for key in self._keys or _public_fields(kind)}
        for key in self._optional:
            if data[key] is None:
                del data[key]
        return data


class Result(Record):
    """What a command prints with `--json`. It is never true, unless its class says when."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return False

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "format": FORMAT}


def plain(value: Any) -> Any:
    kind = type(value)
    if kind in _SCALARS:
        return value
    if kind is tuple or kind is list:
        return [plain(item) for item in value]
    if kind is dict or isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return {key: plain(getattr(value, key)) for key in _public_fields(kind)} if is_dataclass(kind) else value


@cache
def _public_fields(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not field.name.startswith("_"))
