"""Tells a cell that states a test in words from one that holds a value. As text, it would match nothing."""

from __future__ import annotations

import re

from asp_policy._base.errors import shorten
from asp_policy._decisions.definitions import Untranslatable

_NUMBER = (
    r"(?:\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|hundred|thousand|million"
    r"|(?:thir|four|for|fif|six|seven|eigh|nine|twen)(?:teen|ty))\b)"
)
_BOUND = (
    r"\b(?:under|over|above|below|up|upto|upwards?|to|from|between|within|before|after|since|until|till|less|more"
    r"|fewer|greater|higher|lower|older|younger|least|most|min|max|minimum|maximum|exceeds?|exceeding|plus"
    r"|onwards?|[gl]te?)\b"
)
_CALENDAR = r"(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DASHES = r"\-‐‑–—~"

# How to write what a cell may mean, and the patterns that suggest it.
_SIGNS = {
    "for a time of day, test a number of hours or minutes, as [9..17)": [r"\d:\d\d|\d ?[ap]\.?m\b"],
    "write a comparison as < 18, and a range as [18..65)": [
        rf"^(?=.*{_NUMBER}).*(?:{_BOUND}|\+)",
        r"[<>=≤≥≠＜＞…]|\.\.",
        r"\b(?:than|thru|through|between|at least|at most|up to)\b",
        rf"\b(?:or|and) {_BOUND}",
    ],
    "list the values, or write a range as [18..65)": [
        rf"^(?=[^{_DASHES}]*\d)[^{_DASHES}]+[{_DASHES}](?=.*\d)[^{_DASHES}]+$",  # one dash, between digits
        rf"^(?:[a-z]|{_CALENDAR})[{_DASHES}](?:[a-z]|{_CALENDAR})$",
        rf"\s[{_DASHES}]\s|\sto (?-i:[A-Z])",
    ],
    "write not(A, B)": [r"^!|\b(?:not|neither|nor|except|excluding|excl|without|but|unless|outside)\b"],
    "write - for any value, or `otherwise` in the last row": [
        r"^(?:any|all|every)(?:thing|one|body|where)?\b",
        r"^(?:other|(?:the )?rest(?: of\b|$)|remaining\b|else$|default$)",
    ],
    "write null for no value": [r"^(?:is )?(?:blank|empty|missing)$"],
    "list the values, since a cell has no patterns": [
        r"[*?]|^%|\D%$",
        r"^(?:(?:starts?|beginn?s?|ends?)(?:ing)? with|contain(?:s|ing)?|includes?|like|matches) ",
    ],
    "write a list as A, B": [
        r'[;|/&"，、；•\t\r]|\s\+\s|\w\+\w',
        r"\b(?:either|one of|etc)\b|\s(?:or|and)\s",
        r"^(?:in ?[(\[]|[(\[{'‘])|^[^(]*\)|\([^)]*$",
    ],
}
_LONGEST = 1000  # characters that are looked at


def refuse_prose(text: str, quoting: str) -> None:
    for advice, patterns in _SIGNS.items():
        if re.search("|".join(patterns), text[:_LONGEST], re.I):
            raise Untranslatable(f"`{shorten(text)}` could be text, or a test", f"{advice}; or {quoting}")
