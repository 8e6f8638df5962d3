"""Lines of prose in which names, values and variables are marked, so that a page can style them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asp_policy._base.errors import printable

# Control characters mark the styles. Users' text passes through `printable`, so it cannot hold one.
_STYLES = {"\x01": "name", "\x02": "value", "\x03": "variable"}
_MARKED = re.compile("([\x01-\x03])([^\x04]*)\x04")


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


def predicate(word: str) -> str:
    if word.startswith("#"):
        return f"the result {predicate(word[1:])}"
    return f"the opposite of {name(word[1:])}" if word.startswith("-") else name(word)
