"""How a cell becomes a fact. No Polars here."""

from __future__ import annotations

import json
import math
import re
import struct
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

from asp_policy._base.errors import PolicyError, error, printable
from asp_policy._base.limits import Budget
from asp_policy._model.fact_text import parse_cell
from asp_policy._model.facts import unknown
from asp_policy._model.model import Type
from asp_policy._syntax.json_data import parse_json

# How a column holds its values. `json` is a JSON file's text for a value. `objects` is JSON too, made from a
# frame's Python objects.
Spelling: TypeAlias = Literal["text", "json", "objects", "float32"]

UNFIT = "#unfit"  # the key of a JSON object that says what a cell is, in place of its value

SHORTENED_CODE = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")


def fact(cell: Any, name: str, declared: Type, spelling: Spelling) -> object:
    """A cell as `FactReader` takes it. What is of the wrong type is left for `FactReader` to refuse."""
    if spelling == "json":
        return _json_value(cell, name)
    if spelling == "objects":
        cell = json.loads(cell)
        if type(cell) is dict and UNFIT in cell:
            raise error("bad-fact", f"`{name}` is {cell[UNFIT]}, which no input takes")
        if type(cell) is list and declared.has_optional:
            cell = [_without_gaps(row) for row in cell]
    if type(cell) is str:
        return _from_text(cell, name, declared)
    if type(cell) is float:
        if math.isnan(cell):
            return unknown(declared)
        if spelling == "float32":
            cell = _from_float32(cell, name, declared.places)
    return bool(cell) if declared.kind == "bool" and type(cell) in (int, float) and cell in (0, 1) else cell


def _without_gaps(row: object) -> object:
    """A frame's null is a blank, in a row of a table too."""
    if type(row) is not dict:
        return row
    return {key: _without_gaps(cell) for key, cell in row.items() if cell is not None}


def _json_value(cell: str, name: str) -> object:
    if cell in ("true", "false"):
        return cell == "true"
    if cell[0] == '"' and "\\" not in cell:
        return cell[1:-1]
    return int(cell) if len(cell) < 20 and cell.isdigit() else parse_json(cell, name, Budget())


def _from_text(cell: str, name: str, declared: Type) -> object:
    if declared.kind == "string" and SHORTENED_CODE.fullmatch(cell.strip()):
        message = f"`{name}` is {cell.strip()}: a spreadsheet took this code for a number, and dropped digits"
        raise error("bad-fact", message, advice="format the column as text, enter it anew, and save again")
    try:
        value = parse_cell(cell, declared, name)
    except PolicyError as problem:
        first = problem.diagnostics[0]
        raise error(first.code, f"in `{name}`, {first.message}", advice=first.advice) from None
    # A string keeps its spaces. Only in CSV may they be layout, and its reader has seen to that.
    return cell if declared.kind == "string" and isinstance(value, str) else value


def _from_float32(value: float, name: str, scale: int) -> float:
    """The number that was meant, if 32 bits can tell it from its neighbours at this scale."""
    if math.isfinite(value) and abs(value) * 10**scale >= 2**23:
        message = f"`{name}` is about {value:g}, but a 32-bit float cannot hold so many digits exactly"
        raise error("bad-fact", message, advice="give the column an integer, decimal or text type")
    meant = round(value, scale)
    return meant if struct.pack("f", meant) == struct.pack("f", value) else value


def unused(name: str, prefix: str, taken: Iterable[str]) -> str:
    while name in taken:
        name = prefix + name
    return name


def one_line(problem: PolicyError) -> str:
    """An error as a row's message."""
    parts = (found.message + (f" ({found.advice})" if found.advice else "") for found in problem.diagnostics)
    return printable("; ".join(parts))
