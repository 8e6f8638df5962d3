"""Makes users' text fit to show: nothing in it is invisible or can steer a display."""

from __future__ import annotations

import re
import textwrap
from unicodedata import east_asian_width

from asp_policy._base.errors import printable

# Controls but for tab and newline, what reorders or breaks a line, and what is no character.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_COLUMNS = 34


def visible(text: str) -> str:
    return _UNSEEN.sub(lambda found: printable(found[0]), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(visible(text).split())


def wrapped(text: str, most_lines: int) -> list[str]:
    """The lines of a label. What does not fit becomes an ellipsis."""
    plain = one_line(text[: 4 * _COLUMNS * most_lines])
    wide = sum(map(is_wide, plain))
    columns = _COLUMNS * len(plain) // (len(plain) + wide) if plain else _COLUMNS
    lines = textwrap.wrap(plain, columns, break_on_hyphens=False)
    if len(lines) > most_lines:
        lines[most_lines - 1 :] = [lines[most_lines - 1] + " …"]
    return lines


def is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"
