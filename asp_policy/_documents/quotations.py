"""Finds the place of a quotation in the text that it claims to come from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ‹›′", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)
# The patterns below read a text's shape, which has one of these for each character: `a` a letter, `9` a
# digit, `m` a mark, `c` a letter of a script without spaces, `-` a hyphen, `n` a dash that may be a minus,
# `_` a space that may group digits, a plain space, one of `'.,:/`, or `?` for anything else.
_SHAPES = (
    dict.fromkeys("-‐‑", "-")
    | dict.fromkeys("‒–−", "n")
    | dict.fromkeys("'’‘ʼ", "'")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", "_")
    | dict.fromkeys("/⁄", "/")
    | {"_": "a", ".": ".", ",": ",", ":": ":"}
)
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_TOKEN = re.compile(r"[a9][a9m]*|[ _]+|.m*")
# What binds its neighbours into one word or number: "can't", "non-exempt", "1,500", "1 500", "9:30".
_JOINT = re.compile(r"(?<=[am])['-](?=[a9])|(?<=9)[-n'.,:/](?=9)|(?<=9)[ _](?=999(?!9))")
# What belongs to the number after it: "-5", ".5", "-$5".
_PREFIX = re.compile(r"(?<![a9m])(?:[-n]\$?\.?|\.)(?=9)")


class _Tokens(NamedTuple):
    words: list[str]
    starts: list[int]  # and, last, the end of the text
    inside: set[int]  # the offsets that lie within a word or a number


def find_quotation(quotation: str, text: str) -> tuple[int, int] | None:
    """Where a quotation first stands in a text, as whole words and numbers: `text[start:end]`.

    The two may differ only in white space, typographic quotes and dashes, Unicode normal form and case.
    """
    if not any(map(str.isalnum, quotation.translate(_PLAIN))):
        return None
    wanted = _tokens(quotation.strip()).words
    words, starts, inside = _remembered_tokens(text)
    for first in _occurrences(wanted, words):
        start, end = starts[first], starts[first + len(wanted)]
        if start not in inside and end not in inside:
            return start, end
    return None


def _tokens(text: str) -> _Tokens:
    shape = text.translate({ord(character): _shape(character) for character in set(text)})
    words, starts = [], []
    for token in _TOKEN.finditer(shape):
        words.append(" " if token[0][0] in " _" else _folded(text[token.start() : token.end()]))
        starts.append(token.start())
    inside = {at for joint in _JOINT.finditer(shape) for at in joint.span()}
    inside.update(at + 1 for prefix in _PREFIX.finditer(shape) for at in range(*prefix.span()))
    return _Tokens(words, [*starts, len(text)], inside)


# Many quotations are looked for in the same text.
_remembered_tokens = lru_cache(maxsize=4)(_tokens)


def _shape(character: str) -> str:
    if character in _SHAPES:
        return _SHAPES[character]
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if category[0] == "M" or category == "Cf":
        return "m"
    if category[0] == "N":
        return "9"
    if category[0] == "L":
        return "c" if unicodedata.name(character, "").startswith(_UNSPACED) else "a"
    return "$" if category == "Sc" else "?"


def _folded(token: str) -> str:
    # Not NFKC, under which "5²" would be "52".
    if token.isascii():
        return token.lower()
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", token.translate(_PLAIN)).casefold())


def _occurrences(wanted: Sequence[str], words: Sequence[str]) -> Iterator[int]:
    """Knuth-Morris-Pratt, since searching afresh after each refused match would take quadratic time."""
    borders = [0] * len(wanted)
    matched = 0
    for at in range(1, len(wanted)):
        while matched and wanted[at] != wanted[matched]:
            matched = borders[matched - 1]
        matched += wanted[at] == wanted[matched]
        borders[at] = matched
    matched = 0
    for at, word in enumerate(words):
        while matched and (matched == len(wanted) or word != wanted[matched]):
            matched = borders[matched - 1]
        matched += word == wanted[matched]
        if matched == len(wanted):
            yield at + 1 - matched
