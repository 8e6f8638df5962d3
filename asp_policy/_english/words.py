"""Lines of prose in which names, values and variables are marked, so that a page can style them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from asp_policy._base.errors import printable

# Control characters mark the styles. Users' text passes through `printable`, so it cannot hold one.
_STYLES = {"\x01": "name", "\x02": "value", "\x03": "variable"}
_MARKED = re.compile("([\x01-\x03])([^\x04]*)\x04")

ORDER = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
TIME_ORDER = {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}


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


def sentence_words(text: str) -> str:
    """A stretch of a helper's sentence, which stands where a name would."""
    return f"\x01{printable(text)}\x04" if text.strip() else text


def grouped(number: str) -> str:
    """With commas between the thousands, except in what may be a year."""
    whole, point, places = number.partition(".")
    if "/" in number or not (point or len(whole.lstrip("-")) > 4):
        return number
    return re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole) + point + places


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
