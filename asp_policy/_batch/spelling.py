"""Turns one cell into the value that `FactReader` takes. The column path falls back on this too."""

from __future__ import annotations

import json
import math
import re
import struct
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from asp_policy._errors import PolicyError, error
from asp_policy._language.fact_files import parse_setting
from asp_policy._language.json_facts import parse_json
from asp_policy._language.model import Model, Type
from asp_policy._limits import Budget

# As people type them, and as spreadsheets in other languages save them.
_TRUE = "true t yes y 1 wahr vrai verdadero vero verdadeiro waar sant sand tosi prawda pravda истина"
_FALSE = "false f no n 0 falsch faux falso onwaar falskt falsk epätosi fałsz nepravda ложь"
_BOOLS = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

UNFIT = "#unfit"  # the key of a JSON object that says what a cell is, in place of its value

_WHOLE = re.compile(r"[+-]?[0-9]{1,19}")
_TWO_READINGS = re.compile(r"([^0-9.,]*[1-9][0-9]{0,2})([.,])([0-9]{3}[^0-9.,]*)")
_DECIMAL_MARK = re.compile(r"[^.,]*(?:([.,])[0-9]{3})*([.,])[0-9]+[^0-9.,]*")
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[./-]([0-9]{1,2})[./-]([0-9]{4})(?![0-9])(.*)")


@dataclass(frozen=True, slots=True)
class Spelling:
    """How one column writes its values."""

    # `json` is a JSON file's text for a value. `objects` is JSON too, made from a frame's Python objects.
    form: Literal["text", "json", "objects", "float32"] = "text"
    mark: str = ""  # the decimal mark; "?" if it may be either, and "" to read a number as `check` does
    day_first: bool | None = None


def fact(cell: Any, name: str, model: Model, spelling: Spelling) -> object:
    """None is unknown. What is of the wrong type is left for `FactReader` to refuse."""
    declared = model.inputs[name].type
    if spelling.form == "json":
        return _json_value(cell, name)
    if spelling.form == "objects":
        cell = json.loads(cell)
        if type(cell) is dict and UNFIT in cell:
            raise error("bad-fact", f"`{name}` is {cell[UNFIT]}, which no input takes")
    if type(cell) is str:
        return _from_text(cell, name, declared, model, spelling)
    if type(cell) is float:
        if math.isnan(cell):
            return None
        if spelling.form == "float32":
            cell = _from_float32(cell, name, declared.scale)
    return bool(cell) if declared.kind == "bool" and type(cell) in (int, float) and cell in (0, 1) else cell


def _json_value(cell: str, name: str) -> object:
    if cell in ("true", "false"):
        return cell == "true"
    if cell[0] == '"' and "\\" not in cell:
        return cell[1:-1]
    return int(cell) if len(cell) < 20 and cell.isdigit() else parse_json(cell, name, Budget())


def _from_text(cell: str, name: str, declared: Type, model: Model, spelling: Spelling) -> object:
    text, kind = cell.strip(), declared.kind
    if not text:
        return None
    if kind == "string":
        return cell
    if text in ("null", "NULL") and "null" not in declared.members:
        return None
    if kind == "bool":
        return _BOOLS.get(text.casefold(), text)
    if kind == "int" and _WHOLE.fullmatch(text):
        return int(text)
    if kind in ("int", "decimal"):
        return _number(text, name, spelling.mark) if spelling.mark else text
    if kind in ("date", "datetime"):
        return text if spelling.day_first is None else _date(text, name, spelling.day_first)
    if kind == "set" and not text.startswith("["):
        return [member.strip() for member in re.split(r"[,;|\n]", text)]
    if kind == "enum":
        return text
    try:
        return parse_setting(f"{name}={text}", model)[1]
    except PolicyError as problem:
        first = problem.diagnostics[0]
        raise error(first.code, f"in `{name}`, {first.message}", advice=first.advice) from None


def _number(text: str, name: str, mark: str) -> str:
    """`2.500` is the one form that both conventions write."""
    if not (found := _TWO_READINGS.fullmatch(text)):
        return text
    before, separator, after = found.groups()
    if mark == "?" and separator == ",":
        return text  # which `FactReader` refuses too, unless a currency settles it
    if mark == "?":
        raise error(
            "bad-fact",
            f"`{name}` is {text}, which is ambiguous: `{separator}` could mark thousands or decimals",
            advice=f"write {before}{after}, or {before}{separator}{after[:3]}0{after[3:]}",
        )
    return f"{before}.{after[:3]}0{after[3:]}" if separator == mark else before + after


def _date(text: str, name: str, day_first: bool) -> str:
    if not (found := _DAY_AND_MONTH.fullmatch(text)):
        return text
    day, month = map(int, found.group(1, 2) if day_first else found.group(2, 1))
    if month > 12 >= day:
        first = "day" if day_first else "month"
        message = f"`{name}` is {text}, but other dates in the file have the {first} first"
        raise error("bad-fact", message, advice="write every date as 2026-01-31")
    return f"{found[3]}-{month:02}-{day:02}{found[4]}"


def _from_float32(value: float, name: str, scale: int) -> float:
    """The number that was meant, if 32 bits can tell it from its neighbours at this scale."""
    if math.isfinite(value) and abs(value) * 10**scale >= 2**23:
        message = f"`{name}` is about {value:g}, but a 32-bit float cannot hold so many digits exactly"
        raise error("bad-fact", message, advice="give the column an integer, decimal or text type")
    meant = round(value, scale)
    return meant if struct.pack("f", meant) == struct.pack("f", value) else value


def spellings_shown(
    sample: Mapping[str, list[str]], types: Mapping[str, Type], separator: str
) -> dict[str, Spelling]:
    """What the first rows of a CSV file show: a column's own cells count first, and then the others'."""
    numbers = {name: _marks(sample[name]) for name in sample if types[name].kind in ("int", "decimal")}
    dates = {name: _orders(sample[name]) for name in sample if types[name].kind in ("date", "datetime")}
    spellings = dict.fromkeys(sample, Spelling())
    shown = sum(numbers.values(), Counter[str]())
    for name, own in numbers.items():
        scale = types[name].scale
        # In a column that takes three places, another column's comma is too little to make 1.125 a thousand.
        marks = set(own or (shown if scale < 3 or "," not in shown else ".,"))
        if separator == "," and "," in marks:
            # Among commas as separators a decimal one is rare, and a stray one must not change other rows.
            points = sum("." in cell and "," not in cell for cell in sample[name])
            if points >= shown[","]:
                marks = marks | {"."} if points == shown[","] else set(own) - {","}
        doubt = "?" if marks or separator != "," or scale < 3 else ""
        spellings[name] = Spelling(mark=next(iter(marks)) if len(marks) == 1 else doubt)
    every_order = set().union(*dates.values())
    for name, found in dates.items():
        orders = found or every_order
        spellings[name] = Spelling(day_first=next(iter(orders)) if len(orders) == 1 else None)
    return spellings


def _marks(cells: Iterable[str]) -> Counter[str]:
    marks = Counter[str]()
    for cell in cells:
        if ("." in cell or "," in cell) and not _TWO_READINGS.fullmatch(cell):
            found = _DECIMAL_MARK.fullmatch(cell)
            if found and found[1] != found[2]:
                marks[found[2]] += 1
    return marks


def _orders(cells: Iterable[str]) -> set[bool]:
    matches = filter(None, (_DAY_AND_MONTH.fullmatch(cell.strip()) for cell in cells))
    pairs = ((int(found[1]), int(found[2])) for found in matches)
    return {first > 12 for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31}
