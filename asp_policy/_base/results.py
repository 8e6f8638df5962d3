"""The one way in which a result becomes JSON data."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from itertools import chain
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


class Shown:
    """A notebook shows its text."""

    __slots__ = ()

    def _repr_html_(self) -> str:
        from asp_policy._base.notebook import text_html

        return text_html(str(self))


class Result(Record, Shown):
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
    if kind is list and _is_table(value):
        return [row.copy() for row in value]
    if kind is tuple or kind is list:
        return [plain(item) for item in value]
    if kind is dict or isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "to_dict"):
        return value.to_dict()
    return {key: plain(getattr(value, key)) for key in _public_fields(kind)} if is_dataclass(kind) else value


def as_json(value: Any, margin: str = "\n") -> str:
    """As `json.dumps(value, indent=2)`, which is many times slower on a long table."""
    if not value or not isinstance(value, dict | list | tuple):
        return json.dumps(value)
    inner, deep = margin + "  ", margin + "    "
    if isinstance(value, dict):
        items = [json.dumps({key: 0})[1:-2] + as_json(item, inner) for key, item in value.items()]
        return "{" + inner + f",{inner}".join(items) + margin + "}"
    if not _is_table(value):
        return "[" + inner + f",{inner}".join([as_json(item, inner) for item in value]) + margin + "]"
    text = json.dumps(value, separators=(f",{deep}", ": "))  # in which only a separator has a line break
    start, end = text[1], text[-2]
    rows = text[2:-2].replace(f"{end},{deep}{start}", f"{inner}{end},{inner}{start}{deep}")
    return f"[{inner}{start}{deep}{rows}{inner}{end}{margin}]"


def _is_table(rows: Any) -> bool:
    """Whether it is all lists, or all objects, of one or more scalars."""
    kinds = {*map(type, rows)}
    if kinds not in ({list}, {dict}) or not all(rows):
        return False
    return _SCALARS.issuperset(
        map(type, chain.from_iterable(map(dict.values, rows) if dict in kinds else rows))
    )


@cache
def _public_fields(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if not field.name.startswith("_"))
