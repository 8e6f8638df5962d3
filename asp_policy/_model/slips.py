"""Which names are one slip of the hand apart."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

_LONGEST = 200


def is_slip(a: str, b: str, shortest: int = 4) -> bool:
    """One letter is added, dropped, changed or swapped with its neighbour, in a name of four or more.

    `line_11` and `line_12` are numbered, not misspelt.
    """
    a, b = sorted((a, b), key=len)
    if a == b or len(b) < shortest or len(b) - len(a) > 1:
        return False
    numbers = [re.findall(r"\d+", name) for name in (a, b)]
    if all(numbers) and numbers[0] != numbers[1]:
        return False
    at = next((at for at, letter in enumerate(a) if letter != b[at]), len(a))
    if len(a) < len(b):
        return a[at:] == b[at + 1 :]
    return a[at + 1 :] == b[at + 1 :] or a[at:] == b[at : at + 2][::-1] + b[at + 2 :]


def folded(name: str) -> str:
    """What `is_bad`, `isBad` and `Is bad ` have in common."""
    return re.sub(r"[\s_]+", "", name).casefold()


class Spellings:
    """Known names, indexed by what is left when a letter is dropped. Two that are a slip apart share that."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_remains: dict[str, list[str]] = defaultdict(list)
        for name in names:
            for remains in _remains(name):
                self._by_remains[remains].append(name)

    def near(self, name: str) -> list[str]:
        found = (other for remains in _remains(name) for other in self._by_remains.get(remains, ()))
        return [other for other in dict.fromkeys(found) if is_slip(name, other)]


def _remains(name: str) -> list[str]:
    if len(name) > _LONGEST:
        return []
    numbered = sum(map(str.isdigit, name)) > 1  # dropping one of its digits would renumber it
    droppable = (at for at, letter in enumerate(name) if not (numbered and letter.isdigit()))
    return [name, *(name[:at] + name[at + 1 :] for at in droppable)]
