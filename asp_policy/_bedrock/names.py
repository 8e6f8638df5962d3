"""Gives a definition's names spellings that a policy allows. One that is allowed already is kept."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from anyascii import anyascii

_CONSTANT = re.compile(r"[a-z][A-Za-z0-9_]*")
_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")
_NO_MEMBER = {"not", "null"}
_NO_INPUT = _NO_MEMBER | {"and", "or", "implies", "in", "true", "false"}


def input_names(names: Iterable[str]) -> dict[str, str]:
    names = list(names)
    taken = _NO_INPUT | set(names)
    legal = {name for name in names if _CONSTANT.fullmatch(name)} - _NO_INPUT
    return {name: name if name in legal else fresh(constant(name), taken) for name in names}


def member_names(values: Iterable[str]) -> dict[str, str]:
    """Facts match a member in any case and spacing, so values that differ only so are all numbered."""
    wanted = {value: constant(value) for value in values}
    spellings = Counter(key for value, name in wanted.items() for key in {_key(value), _key(name)})
    names = {}
    for value, name in wanted.items():
        if name in _NO_MEMBER or spellings[_key(name)] > 1:
            number = 1
            while _key(f"{name}{number}") in spellings:
                number += 1
            name = f"{name}_{number}"
            spellings[_key(name)] = 1
        names[value] = name
    return names


def rule_names(ids: list[str]) -> list[str]:
    taken, seen, names = set(ids), set(), []
    for name in ids:
        names.append(name if _LABEL.fullmatch(name) and name not in seen else fresh(constant(name), taken))
        seen.add(name)
    return names


def constant(name: str) -> str:
    if _CONSTANT.fullmatch(name):
        return name
    # A letter such as the Cyrillic soft sign is spelt with a mark, which must not split its word.
    letters = "".join(re.sub(r"\W", "", anyascii(c)) if c.isalpha() else anyascii(c) for c in name)
    text = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    text = text.lower() if name.isupper() or text.isupper() or "_" in text else text[:1].lower() + text[1:]
    return text if _CONSTANT.fullmatch(text) else f"v{text}"


def fresh(name: str, taken: set[str]) -> str:
    """That name, or a numbered one if it is taken. It is taken afterwards."""
    found, number = name, 1
    while found in taken:
        number += 1
        found = f"{name}_{number}"
    taken.add(found)
    return found


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).casefold()
