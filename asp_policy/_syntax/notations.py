"""Words the syntax errors that come from writing a number, a date, a time or a test as one does elsewhere."""

from __future__ import annotations

import re

from asp_policy._base.errors import PolicyError, error
from asp_policy._syntax.problems import short
from asp_policy._syntax.source import STRING, Code

_NOTATION = re.compile(
    r"(?<![\w.])(?:(?P<date>\d\d?\.\d\d?\.(?:\d{4}|\d\d)|\d{4}\.\d\d?\.\d\d?)"
    r"|(?P<time>(?:[01]?\d|2[0-4]):[0-5]\d(?::[0-5]\d)?)"
    r"|(?P<points>\d{1,3}(?:\.\d{3}){2,}+))(?!\w)"
)
# Between brackets, a comma parts arguments.
_COMMA = re.compile(r"(?<![\w.])\d++(?:\.\d{3})*+(?:,\d++)++(?:\.\d++)?")
_CALL = re.compile(r"(?::-|:~|[:,;]|(\bnot))\s*+(@\w++)\s*+\(")


def foreign_notation(code: Code, offset: int) -> PolicyError | None:
    """For a statement that cannot be read from `offset` on."""
    text = re.sub(STRING, lambda found: "x" * len(found[0]), code.text)
    reach = len(text[:offset].rstrip())

    def refusal(start: int, end: int, cause: str, advice: str) -> PolicyError:
        message = f"`{short(code.text[start:end])}` {cause}"
        return error("syntax", message, code.span(start, end - start), advice)

    for found in _NOTATION.finditer(text):
        if found.start() <= offset and reach <= found.end():
            if found["points"]:
                return refusal(*found.span(), "is not a number", f"write {found[0].replace('.', '')}")
            if found["date"]:
                return refusal(*found.span(), "is not a date", "write a date as YYYY-MM-DD, like 2026-03-15")
            hour, minute = map(int, found[0].split(":")[:2])
            advice = f"compare `@hour(T) * 60 + @minute(T)` with `{hour} * 60 + {minute}`"
            return refusal(*found.span(), "is not a value: rules have no times of day", advice)
    for found in _COMMA.finditer(text):
        if reach == found.end() and text[offset] in ".,;" and not _depth(text[: found.start()]):
            advice = "write a number with no grouping, and with a point for decimals, like 2500 or 2.5"
            return refusal(*found.span(), "is not one number: a comma parts conditions", advice)
    if text[offset] in ".,;:}" and (start := _opening(text, reach)) is not None:
        for found in _CALL.finditer(text):
            if found.end() == start + 1 and not _depth(text[:start]):
                advice = f"compare it with something, as in `{found[2]}(...) = X`"
                if found[2] == "@like":
                    advice = "write `@like(...) = true`, or `@like(...) = false` for the opposite"
                return refusal(found.start(2), reach, "is a value, and not a condition", advice)
    return None


def _depth(text: str) -> int:
    return text.count("(") - text.count(")")


def _opening(text: str, end: int) -> int | None:
    """Of the bracket that closes just before `end`."""
    depth = 0
    for at in reversed(range(end)):
        depth += (text[at] == ")") - (text[at] == "(")
        if depth <= 0:
            return at if text[at] == "(" and not depth else None
    return None
