"""Builds, for each scalar type, the function that turns a Python value into the rules' value."""

from __future__ import annotations

import math
import operator
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

from asp_policy._errors import nearest
from asp_policy._language import amounts, dates
from asp_policy._language.model import Cell, Type
from asp_policy._language.values import BadValue
from asp_policy._limits import MAX_DIGITS

ScalarReader: TypeAlias = Callable[[Any], Cell]  # raises BadValue

_TOO_LARGE: int = 10**MAX_DIGITS
_LONGEST_MEMBER = 1000


def scalar_reader(name: str, declared: Type, zone: str | None) -> ScalarReader:
    """`name` is the input's or the column's, and `zone` is the policy's timezone."""
    match declared.kind:
        case "bool":
            return _read_bool
        case "int" | "decimal":
            return _number_reader(name, declared)
        case "date" | "datetime":
            return _time_reader(declared, zone)
        case "enum":
            return member_reader(declared.members)
        case _:
            return read_string


def read_string(value: Any) -> str:
    if type(value) is not str:
        if isinstance(value, Enum):
            return read_string(value.value)
        if not isinstance(value, str):
            raise BadValue(advice="put it in quotes" if isinstance(value, int | float | Decimal) else None)
        value = str.__str__(value)
    text: str = value
    # clingo would cut a string short at a zero, and cannot encode half of a surrogate pair.
    if "\0" in text or (not text.isascii() and re.search("[\ud800-\udfff]", text)):
        raise BadValue("it holds a zero character, or half of a surrogate pair")
    return unicodedata.normalize("NFC", text)


def member_reader(members: tuple[str, ...]) -> Callable[[Any], str]:
    exact = {member: member for member in members}
    alike: dict[str, list[str]] = {}

    def matches(text: str) -> list[str]:
        nonlocal alike
        if text in exact:
            return [exact[text]]
        if not alike:  # built aside, so that no other thread sees it half full
            table: dict[str, list[str]] = {}
            for member in members:
                table.setdefault(_fold(member), []).append(member)
            alike = table
        return alike.get(_fold(text), []) if len(text) <= _LONGEST_MEMBER else []

    def read(value: Any) -> str:
        if type(value) is str and value in exact:
            return value
        spellings = (value.value, value.name) if isinstance(value, Enum) else (value,)
        texts = [text for text in spellings if isinstance(text, str)]
        found = sorted({member for text in texts for member in matches(text)})
        if len(found) == 1:
            return found[0]
        if found:
            options = " or ".join(f"`{member}`" for member in found)
            raise BadValue(f"it is ambiguous, since it could be {options}", "spell it as the policy does")
        raise BadValue(advice=nearest(texts[0], members) if texts else None)

    return read


def _fold(text: str) -> str:
    """`On Time`, `on-time` and `onTime` fold alike; `A-` and `a` do not, nor do `b_1_2` and `b_12`."""
    words = re.split(r"[\s_-]+", unicodedata.normalize("NFKC", text).strip().casefold())
    return re.sub(r"(?<=[^0-9])_(?=.)|(?<=.)_(?=[^0-9])", "", "_".join(words))


def _read_bool(value: Any) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, Enum) and isinstance(value.value, bool):
        return value.value
    if _is_numpy_bool(value):
        return bool(value)
    quoted = isinstance(value, str) and value.strip().lower() in ("true", "false", "yes", "no")
    raise BadValue(advice="write true or false, without quotes" if quoted else None)


def _is_numpy_bool(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "kind", None) == "b" and getattr(value, "shape", ()) == ()


def number_range(declared: Type) -> tuple[int, int]:
    """The least and the greatest number that a fact may be, in the rules' units."""
    largest: int = _TOO_LARGE * 10**declared.scale - 1
    return (
        -largest if declared.low is None else max(declared.low, -largest),
        largest if declared.high is None else min(declared.high, largest),
    )


def _number_reader(name: str, declared: Type) -> ScalarReader:
    scale = declared.scale
    unit: int = 10**scale
    largest = _TOO_LARGE * unit - 1
    low, high = number_range(declared)
    point = -scale - 1

    def read(value: Any) -> int:
        kind = type(value)
        if kind is int:
            units: int = value * unit
        elif (
            kind is str
            and scale < len(value) < 20
            and value[point] == "."
            and (digits := value.replace(".", "", 1)).isdecimal()
        ):
            units = int(digits)
        elif kind is float and scale < 7 and -1e8 < value < 1e8 and round(value * unit) / unit == value:
            # With at most 15 digits, only one decimal gives this float, so it is the shortest.
            units = round(value * unit)
        else:
            units = amounts.to_units(_amount(value, name, declared), scale)
        if low <= units <= high:
            return units
        raise amounts.too_many_digits() if abs(units) > largest else BadValue()

    return read


def _amount(value: Any, name: str, declared: Type) -> amounts.Amount:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, Decimal):
        return amounts.decimal_amount(value)
    if isinstance(value, str):
        return amounts.typed_amount(value, name, declared.scale, declared.kind == "int")
    if isinstance(value, float):
        return amounts.float_amount(value, declared.scale)
    if isinstance(value, bool) or _is_numpy_bool(value):
        raise BadValue
    try:
        return operator.index(value), 0
    except TypeError:
        raise BadValue from None


def _time_reader(declared: Type, zone: str | None) -> ScalarReader:
    convert = dates.day_number if declared.kind == "date" else dates.second_number
    low = -math.inf if declared.low is None else declared.low
    high = math.inf if declared.high is None else declared.high

    def read(value: Any) -> int:
        number = convert(value, zone)
        if low <= number <= high:
            return number
        raise BadValue

    return read
