"""The spellings that Unicode holds to be canonically equivalent, and which are therefore one string."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice, product
from math import prod
from unicodedata import combining, normalize

MOST_SPELLINGS = 1000
_LAST_COMPOSED = 0x2FA1D
_HAS_A_TWIN = re.compile("[K;`]")  # such as the Kelvin sign


def spellings(text: str) -> list[str] | None:
    """Every text whose normal form is this one. None if there are too many."""
    if text.isascii() and not _HAS_A_TWIN.search(text):
        return [text]
    if normalize("NFC", text) != text:
        return []
    trailing = _compositions()[1]
    clusters: list[str] = []
    for character in normalize("NFD", text):
        if clusters and (combining(character) or character in trailing):
            clusters[-1] += character
        else:
            clusters.append(character)
    options = list(map(_of_cluster, clusters))
    return None if prod(map(len, options)) > MOST_SPELLINGS else list(map("".join, product(*options)))


@lru_cache(4096)
def _of_cluster(decomposed: str) -> list[str]:
    return list(islice(_composing(decomposed), MOST_SPELLINGS + 1))


def _composing(decomposed: str) -> Iterator[str]:
    if not decomposed:
        yield ""
    for first in dict.fromkeys(decomposed):
        for character, parts in [(first, first), *_compositions()[0].get(first, ())]:
            rest = decomposed
            for part in parts:
                rest = rest.replace(part, "", 1)
            if normalize("NFD", parts + rest) == decomposed:
                yield from (character + ending for ending in _composing(rest))


@cache
def _compositions() -> tuple[dict[str, list[tuple[str, str]]], set[str]]:
    """The characters that decompose, with their parts, by the first of those; and all the later parts."""
    by_first, trailing = defaultdict(list), set[str]()
    for character in map(chr, range(0x80, _LAST_COMPOSED + 1)):
        if (parts := normalize("NFD", character)) != character:
            by_first[parts[0]].append((character, parts))
            trailing.update(parts[1:])
    return by_first, trailing
