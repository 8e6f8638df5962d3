"""Reads a constraint's keys by their types. A key that nothing reads is a mistake, and is refused."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from asp_policy._base.errors import PolicyError, error, nearest
from asp_policy._base.limits import MAX_NESTING
from asp_policy._follows.measures import Bound, Measure

COMPARISONS = ("at_least", "at_most", "exactly", "more_than", "less_than")
_LARGEST = 10**15
_NUMBER = r"-?(?:0|[1-9][0-9]{0,99})(\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?"


class Bare(str):
    """A YAML scalar without quotes: `no` and `007` are text where text is expected."""

    __slots__ = ()


class Arguments:
    def __init__(self, given: Mapping[Any, Any]) -> None:
        for key, value in given.items():
            if isinstance(value, Bare) and not value:  # to drop it would loosen the constraint
                raise mistake(f"`{str(key)[:60]}` has no value", "give one, in quotes if it starts with #")
        self._given = {str(key): value for key, value in given.items() if not _is_null(value)}
        self._asked: list[str] = []
        self.read: dict[str, Any] = {}  # as plain data, for saving

    def has(self, name: str) -> bool:
        self._asked.append(name)
        return name in self._given

    def _get(self, name: str) -> Any:
        if not self.has(name):
            unread = [key for key in self._given if key not in self._asked]
            like = next((key for key in unread if nearest(key, [name])), None)
            raise mistake(f"`{name}` is missing", like and f"did you mean it by `{like}`?")
        return self._given[name]

    def text(self, name: str) -> str:
        self.read[name] = text = _text(self._get(name), f"`{name}`")
        return text

    def optional_text(self, name: str) -> str | None:
        return self.text(name) if self.has(name) else None

    def texts(self, name: str) -> list[str]:
        """A list, of which one item may stand without the brackets."""
        value = self._get(name)
        if isinstance(value, Bare) and "," in value[1:]:
            raise mistake(
                f"`{name}` may be one item or several", "put a list in [brackets], or one item in quotes"
            )
        if not isinstance(value, list | tuple):
            return [self.text(name)]
        if not value:
            raise mistake(f"`{name}` is an empty list")
        self.read[name] = texts = [_text(item, f"each item of `{name}`") for item in value]
        return texts

    def choice(self, name: str, options: Collection[str]) -> str:
        if (text := self.text(name)) not in options:
            raise mistake(f"`{name}` must be one of {listed(options)}", nearest(text, options))
        return text

    def flag(self, name: str, default: bool = False) -> bool:
        if not self.has(name):
            return default
        value = self._given[name]
        if isinstance(value, Bare):
            value = {"true": True, "yes": True, "false": False, "no": False}.get(value.lower())
        if not isinstance(value, bool):
            raise mistake(f"`{name}` must be true or false")
        self.read[name] = value
        return value

    def number(self, name: str, least: int = 0) -> int:
        value = plain(self._get(name))
        if isinstance(value, float) and value.is_integer():  # as tables with blank cells store numbers
            value = int(value)
        if type(value) is not int or not least <= value <= _LARGEST:
            raise mistake(f"`{name}` must be a whole number from {least} up, without quotes or separators")
        self.read[name] = value
        return value

    def data(self, name: str) -> Any:
        self.read[name] = value = plain(self._get(name))
        return value

    def compares(self) -> bool:
        return any([self.has(name) for name in COMPARISONS])  # noqa: C419

    def compared(self, measure: Measure) -> Bound:
        given = {name: self.number(name) for name in COMPARISONS if self.has(name)}
        if not given:
            self.finish()
            raise mistake("a count needs a comparison", f"add one of {listed(COMPARISONS)}")
        lows = [given[name] + (name == "more_than") for name in given.keys() - {"at_most", "less_than"}]
        highs = [given[name] - (name == "less_than") for name in given.keys() - {"at_least", "more_than"}]
        return Bound(measure, max(lows, default=0), min(highs, default=None))

    def rest(self) -> dict[str, Any]:
        return {name: self.data(name) for name in self._given if name not in self._asked}

    def finish(self) -> None:
        for name in self._given:
            if name not in self._asked:
                advice = nearest(name, self._asked) or f"expected {listed(dict.fromkeys(self._asked))}"
                raise mistake(f"`{name[:60]}` is not a key here", advice)


def mistake(message: str, advice: str | None = None) -> PolicyError:
    return error("bad-constraint", message, advice=advice)


def listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _is_null(value: object) -> bool:
    if isinstance(value, float):  # a blank cell, in records that have been through a table
        return math.isnan(value)
    return value is None or (isinstance(value, Bare) and value in ("", "~", "null", "Null", "NULL"))


def _text(value: object, label: str) -> str:
    if not isinstance(value, str):
        raise mistake(f"{label} must be text", "put it in quotes")
    if not value.strip():
        raise mistake(f"{label} is blank")
    return str(value)


def plain(value: Any, depth: int = 0) -> Any:
    """JSON data, of a value whose type only its spelling tells."""
    if depth > MAX_NESTING // 2:
        raise mistake(f"a value is nested more than {MAX_NESTING // 2} deep")
    if _is_null(value):
        return None
    if isinstance(value, Bare):
        if number := re.fullmatch(_NUMBER, value):
            return float(value) if number[1] or number[2] else int(value)
        return {"true": True, "false": False}.get(value.lower(), str(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Decimal | float) and math.isfinite(value):
        return float(value)
    if isinstance(value, str | int):
        return value
    raise mistake(f"{repr(value)[:40]} is not a value that JSON can hold")
