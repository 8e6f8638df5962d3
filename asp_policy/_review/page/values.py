"""Facts, outputs and types in words."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from asp_policy._model.model import Declaration, Type
from asp_policy._model.values import describe_type
from asp_policy._review.readback.words import Line, name, series, spaced, value

_EXTENTS = {"certain": "certainly", "possible": "possibly", "min": "at least", "max": "at most"}


def lines_of(
    values: Mapping[str, Any], declared: Mapping[str, Declaration], nothing: str
) -> tuple[Line, ...]:
    """`nothing` is the word for None."""
    return tuple(
        _line(key, item, declared[key].type if key in declared else Type("string"), nothing)
        for key, item in values.items()
    )


def _line(key: str, item: Any, kind: Type, nothing: str) -> Line:
    if kind.kind == "table" and isinstance(item, list) and item:
        rows = (Line(f"row {at}: {shown(row, kind, nothing)}") for at, row in enumerate(item, 1))
        return Line(f"{name(key)}:", tuple(rows))
    return Line(f"{name(key)}: {shown(item, kind, nothing)}")


def shown(item: Any, kind: Type, nothing: str = "no value") -> str:
    if item is None or isinstance(item, bool):
        return nothing if item is None else value("yes" if item else "no")
    if isinstance(item, list):
        parts = [shown(part, kind, nothing) for part in item]
        is_nested = any(isinstance(part, list | dict) for part in item)
        return ", ".join(f"({part})" if is_nested else part for part in parts) or value("none")
    if not isinstance(item, dict):
        text = str(item)
        return value(spaced(text) if kind.kind in ("enum", "set") else text or json.dumps(text))
    columns = dict(kind.columns)
    if (
        columns
        and not item.keys() & _EXTENTS.keys() - columns.keys()
        and "settled" not in item.keys() - columns.keys()
    ):
        cells = {column: item.get(column) for column in columns} | item
        return ", ".join(
            f"{spaced(c)} {shown(cell, columns.get(c, kind), nothing)}" for c, cell in cells.items()
        )
    if item.get("settled"):
        return shown(item.get("value"), kind, nothing)
    known = [
        f"{words} {shown(item[key], kind)}"
        for key, words in _EXTENTS.items()
        if item.get(key) not in (None, [])
    ]
    return "; ".join(["not settled", *known, *["possibly no value"] * bool(item.get("may_be_null"))])


def type_words(kind: Type) -> str:
    if kind.kind == "table":
        columns = (f"{spaced(column)} ({type_words(inner)})" for column, inner in kind.columns)
        return f"a list of rows, each with {series(columns)}"
    if kind.kind in ("enum", "set"):
        return ("one of: " if kind.kind == "enum" else "any of: ") + ", ".join(map(spaced, kind.members))
    return {"bool": "yes or no", "atoms": "a list of findings"}.get(kind.kind) or describe_type(kind)
