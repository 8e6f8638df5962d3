"""Renames what a word stands for in every file, or says why that could change what a policy means."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._editor.names import Mention, Name, Names
from asp_policy._model.declarations import is_declarable
from asp_policy._syntax.statements import Shapes

_SPELLINGS = {
    "variable": (r"_*[A-Z][\w']*", "starts with a capital"),
    "rule": (r"\w[\w.'-]*", "is one word"),
    "column": (r"[A-Za-z_]\w*", "is one word"),
}
_FIXED = ("true", "false", "null")


def require_renamable(mention: Mention | None) -> Mention:
    if mention is None or mention.name.kind == "unread":
        raise error("rename", "there is no name here that can be renamed")
    if mention.name.kind == "function" or (mention.name.kind == "constant" and mention.name.text in _FIXED):
        raise error("rename", f"`{mention.name.text}` is part of the language")
    return mention


def renamed(names: Names, old: Name, new: str, budget: Budget, shapes: Shapes) -> list[Mention]:
    """The places in one policy where `new` must be written."""
    pattern, rule = _SPELLINGS.get(old.kind, (None, "starts with a small letter, and is no keyword"))
    if not (re.fullmatch(pattern, new, re.ASCII) if pattern else is_declarable(new)):
        raise error("rename", f"`{new}` cannot name a {old.kind}: such a name {rule}")
    places = names.of(old)
    if not places or new == old.text:
        return []
    if old.kind == "column" and new == "row":
        raise error("rename", "`row` would clash with the predicate that numbers the table's rows")
    spellings = {old.text}
    spellings |= {name.text for name, meaning in names.column_predicates.items() if old in meaning}
    starts = {(place.file, place.start) for place in places}
    for other in names.mentions if old.kind not in ("variable", "rule") else ():
        if other.name.kind == "unread" and other.name.text in spellings:
            raise error(
                "rename", f"`{other.name.text}` is used at {_place(names, other)}, which cannot be read"
            )
        if other.name != old and (other.file, other.start) in starts:
            raise error("rename", f"the pool at {_place(names, other)} gives `{old.text}` two arities")
    texts = {
        file: _written(text, (p for p in places if p.file == file), new) for file, text in names.texts.items()
    }
    if _grouping(Names(texts, budget, shapes)) != _grouping(names):
        raise error("rename", f"`{new}` would clash with a name that is in use")
    return places


def _written(text: str, places: Iterable[Mention], new: str) -> str:
    for place in sorted(places, key=lambda place: -place.start):
        text = text[: place.start] + new + text[place.end :]
    return text


def _grouping(names: Names) -> list[int]:
    """Which mentions are of the same thing. Renaming must not change that."""
    numbers: dict[Name, int] = {}
    return [numbers.setdefault(mention.name, len(numbers)) for mention in names.mentions]


def _place(names: Names, mention: Mention) -> str:
    line = names.texts[mention.file].count("\n", 0, mention.start) + 1
    return f"{os.path.basename(mention.file)}:{line}"
