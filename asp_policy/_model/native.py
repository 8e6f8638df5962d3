"""A result's values as Python's own types. The result holds JSON data, and each read converts it anew."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest, shorten
from asp_policy._model.model import Declaration, Type

_FINER_THAN_MICROSECONDS = re.compile(r"\.[0-9]{7}")


class UnknownName(PolicyError, KeyError):
    """It is a `KeyError` too, as a mapping promises."""


class Values(Mapping[str, Any]):
    """Outputs or facts by name. Each entry is shaped like one of the `outputs` of `decide`."""

    def __init__(self, entries: Mapping[str, Mapping[str, Any]], declared: Mapping[str, Declaration]) -> None:
        self._entries = entries
        self._declared = declared

    def __getitem__(self, name: str) -> Any:
        if name not in self._entries:
            message = f"this result has no `{shorten(str(name))}`"
            raise UnknownName(Diagnostic("unknown-name", message, advice=nearest(str(name), self._entries)))
        entry = self._entries[name]
        if not entry["settled"]:
            needed = ", ".join(f"`{item['name']}`" for item in entry["missing"])
            advice = f"supply {needed}" if needed else "the policy itself leaves a choice"
            raise error("unsettled", f"`{name}` is not settled, so it has no value to read", advice=advice)
        if name in self._declared:
            return _native(name, self._declared[name].type, entry["value"])
        if isinstance(entry["value"], int | None):  # of a helper; its text could be a number, a day or a word
            return entry["value"]
        message = f"the type of `{name}` is not declared"
        raise error("usage", message, advice="declare it as an output, or read the result's JSON data")

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: {self._shown(name)}" for name in self) + "}"

    def _shown(self, name: str) -> str:
        try:
            return repr(self[name])
        except PolicyError as problem:
            return "<not settled>" if problem.diagnostics[0].code == "unsettled" else "<no Python value>"


def _native(name: str, declared: Type, value: Any) -> Any:
    if value is None:
        return None
    match declared.kind:
        case "decimal":
            return Decimal(value)
        case "rational":  # through `Decimal`, since `int` refuses to read thousands of digits
            above, _, below = value.partition("/")
            return Fraction(Decimal(above)) / Fraction(Decimal(below or 1))
        case "date":
            return date.fromisoformat(value)
        case "datetime":
            if _FINER_THAN_MICROSECONDS.search(value):
                message = f"`{name}` is {value}, and a `datetime` holds nothing finer than a microsecond"
                raise error("inexact", message, advice="read the result's JSON data, which is exact")
            return datetime.fromisoformat(value)
        case "set":
            return frozenset(value)
        case "table":
            columns = dict(declared.columns)
            return [{key: _native(name, columns[key], cell) for key, cell in row.items()} for row in value]
        case "atoms":
            return [tuple(args) for args in value]
        case "bool" | "int" | "enum" | "string":
            return value
