"""Lines of prose in which names, values and variables are marked, and facts and types in such prose."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from asp_policy._base.errors import printable
from asp_policy._model.model import Declaration, Type
from asp_policy._model.values import describe_type

# Control characters mark the styles. Users' text passes through `printable`, so it cannot hold one.
_STYLES = {"\x01": "name", "\x02": "value", "\x03": "variable"}
_MARKED = re.compile("([\x01-\x03])([^\x04]*)\x04")

_EXTENTS = {"certain": "certainly", "possible": "possibly", "min": "at least", "max": "at most"}


class Line(NamedTuple):
    text: str
    children: tuple[Line, ...] = ()


class Reading(NamedTuple):
    """For any `variables`, the conclusion follows if all the lines of one way hold."""

    conclusion: Line
    ways: tuple[tuple[Line, ...], ...] = ((),)
    variables: str = ""
    code: str | None = None  # shown in place of all that, where the wording is unsure


def spaced(word: str) -> str:
    return re.sub(r"(?<=[A-Za-z0-9])_(?=[A-Za-z0-9])", " ", word)


def name(word: str) -> str:
    return f"\x01{printable(spaced(word))}\x04"


def value(text: str) -> str:
    return f"\x02{printable(text)}\x04"


def variable(word: str) -> str:
    return f"\x03{printable(word)}\x04"


def number(units: int, scale: int = 0, *, trim: bool = False) -> str:
    whole, fraction = divmod(abs(units) * 10 ** max(-scale, 0), 10 ** max(scale, 0))
    places = f"{fraction:0{scale}}" if scale > 0 else ""
    places = places.rstrip("0") if trim else places
    digits = f"{whole:,}" if whole > 9999 or places else str(whole)
    return value("-" * (units < 0) + digits + (f".{places}" if places else ""))


def series(items: Iterable[str], word: str = "and") -> str:
    *most, last = list(items) or [""]
    return f"{', '.join(most)} {word} {last}" if most else last


def bracketed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


def runs(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of a text with its style, which is empty for plain words."""
    parts = _MARKED.split(text)
    yield "", parts[0]
    for mark, marked, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield _STYLES[mark], marked
        yield "", after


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


def predicate(word: str) -> str:
    if word.startswith("#"):
        return f"the result {predicate(word[1:])}"
    return f"the opposite of {name(word[1:])}" if word.startswith("-") else name(word)
