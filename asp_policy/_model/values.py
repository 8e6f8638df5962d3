"""Writes values in the user's units, as JSON and as text, and describes their types."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

from asp_policy._model.model import (
    INSTANT_PLACES,
    NONE,
    NULL,
    NUMERIC,
    Cell,
    Declaration,
    Facts,
    KeyPath,
    Model,
    Type,
    Value,
)
from asp_policy._model.paths import Paths
from asp_policy._syntax.spelling import show_exactly
from asp_policy._syntax.tree import Symbol

EPOCH = datetime(1970, 1, 1)
_MOST_MEMBERS_SHOWN = 20

_JSON_TYPES = {"string": "string", "int": "integer"}
_FORMATS = {"date": "date", "datetime": "date-time"}
_NULL_IS_NONE = {"description": "null says that there is none. Leave it out if it is unknown."}


class BadValue(Exception):
    """A value that its type cannot take. Whoever knows the value's name makes a diagnostic of this."""

    def __init__(self, cause: str | None = None, advice: str | None = None) -> None:
        self.cause = cause
        self.advice = advice


def as_cell(declared: Type, symbol: Symbol) -> Cell:
    if declared.optional and symbol == NULL:
        return NONE
    if isinstance(symbol, tuple):
        return symbol == ("true",) if declared.kind == "bool" else str(symbol[0])
    return symbol if isinstance(symbol, str) else declared.as_cell(symbol)


def as_symbol(declared: Type, cell: Any) -> Symbol:
    """A cell as rules see it."""
    if cell is NONE:
        return NULL
    if declared.kind == "bool":
        return ("true",) if cell else ("false",)
    if declared.kind == "enum":
        return declared.symbol(cell)
    return declared.as_number(cell) if declared.scale else cell


def input_atoms(declared: Type, value: Any, blank: Any = None) -> list[tuple[Symbol, ...]]:
    """A fact as claims see it, with `blank` for each unknown cell.

    An optional bool that is false has an atom, which no rule can read.
    """
    if declared.kind == "table":
        cells = zip(declared.columns, zip(*value, strict=True), strict=False)
        columns = [[blank if c is None else as_symbol(kind, c) for c in some] for (_, kind), some in cells]
        return list(zip(range(1, len(value) + 1), *columns, strict=True))
    if declared.kind == "set":
        members = [row[0] for row in value] if isinstance(value, tuple) else value  # a sample has rows
        return [(blank if member is None else declared.symbol(member),) for member in members]
    if value is NONE or (value is False and not declared.optional):
        return []
    return [()] if value is True else [(as_symbol(declared, value),)]


def is_of_type(declared: Type, symbol: Symbol) -> bool:
    """Whether a ground term is a value of a scalar type."""
    if declared.optional and symbol == NULL:
        return True
    if declared.kind in NUMERIC:
        if not isinstance(symbol, int | Fraction):
            return False
        cell = declared.as_cell(symbol)
        is_within = (declared.low is None or cell >= declared.low) and (
            declared.high is None or cell <= declared.high
        )
        return is_within and (declared.kind == "rational" or isinstance(cell, int))
    if declared.kind == "string":
        return isinstance(symbol, str)
    return symbol in map(declared.symbol, ("true", "false") if declared.kind == "bool" else declared.members)


def write_value(type: Type, value: Value | None) -> Any:
    """A value as JSON data, in the form that facts are read in."""
    if isinstance(value, frozenset):
        return sorted(value) if type.element else [member for member in type.members if member in value]
    if isinstance(value, tuple) and type.element:  # a sample, with a row for each member
        return write_value(type, frozenset(member for (member,) in value if member is not None))
    if isinstance(value, tuple) and all(_is_its_own_json(column) for _, column in type.columns):
        names = [name for name, _ in type.columns]
        if not any(None in row for row in value):
            return [dict(zip(names, row, strict=True)) for row in value]
    if isinstance(value, tuple):
        return [
            {
                name: write_value(column, cell)
                for (name, column), cell in zip(type.columns, row, strict=True)
                if cell is not None
            }
            for row in value
        ]
    if isinstance(value, int | Fraction) and type.kind in ("decimal", "rational", "date", "datetime"):
        return show_value(type, value)
    return None if value is NONE else value


def _is_its_own_json(declared: Type) -> bool:
    return declared.kind in ("int", "bool", "enum", "string") and not declared.optional


def write_cost(cost: int | Fraction) -> int | str:
    return cost if isinstance(cost, int) else show_exactly(cost)


def show_value(type: Type, value: Cell | None) -> str:
    """A scalar as people read it, and as a claim spells it."""
    if value is None or value is NONE:
        return "null"
    if isinstance(value, bool) or type.member_type.kind == "string" or value in type.quoted:
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str):
        return value
    if isinstance(value, Fraction) or type.kind == "rational":
        return show_exactly(Fraction(value, 10**type.scale))
    if type.kind in ("date", "datetime"):
        return _show_time(type, value)
    return show_number(value, type.scale)


def show_members(type: Type) -> list[str]:
    """As a policy declares them, and a claim spells them."""
    return [show_value(type, member) for member in type.members]


def show_number(units: int, scale: int) -> str:
    if scale == 0:
        return str(units)
    whole, fraction = divmod(abs(units), 10**scale)
    return f"{'-' if units < 0 else ''}{whole}.{fraction:0{scale}}"


def describe_type(type: Type) -> str:
    """What a type takes, worded to follow "must be"."""
    if type.optional:
        return f"{describe_type(replace(type, optional=False))}, or null if there is none"
    match type.kind:
        case "bool":
            return "true or false"
        case "int":
            return f"a whole number{_range(type)}"
        case "decimal":
            places = "1 decimal place" if type.scale == 1 else f"{type.scale} decimal places"
            what = f"an amount of {type.currency}" if type.currency else "a number"
            return f"{what}{_range(type)} with at most {places}"
        case "rational":
            return f"a number{_range(type)}"
        case "date":
            return f"a date{_range(type)}"
        case "datetime":
            return f"a date and time{_range(type)}"
        case "enum":
            return f"one of {_listed(type.members)}"
        case "string":
            return "text"
        case "set" if type.element:
            return "a list of texts" if type.element == "string" else "a list of whole numbers"
        case "set":
            return f"a list of any of {_listed(type.members)}"
        case "table":
            return f"a list of rows with the columns {_listed(tuple(name for name, _ in type.columns))}"
        case "atoms":
            return "a set of atoms"


def _show_time(type: Type, value: int) -> str:
    unit = "days" if type.kind == "date" else "seconds"
    value, fraction = divmod(value, 10**INSTANT_PLACES) if type.kind == "datetime" else (value, 0)
    try:
        moment = EPOCH + timedelta(**{unit: value})
    except OverflowError:  # only a faulty output lies outside the calendar
        return f"{value} {unit} from 1970-01-01"
    digits = re.sub("(000)+$", "", f".{fraction:09}") if fraction else ""
    return moment.date().isoformat() if type.kind == "date" else f"{moment.isoformat()}{digits}Z"


def _range(type: Type) -> str:
    low, high = show_value(type, type.low), show_value(type, type.high)
    if type.low is None:
        return "" if type.high is None else f" up to {high}"
    return f" from {low} up" if type.high is None else f" from {low} to {high}"


def _listed(names: tuple[str, ...]) -> str:
    shown = ", ".join(f"`{name}`" for name in names[:_MOST_MEMBERS_SHOWN])
    more = len(names) - _MOST_MEMBERS_SHOWN
    return f"{shown} and {more} more" if more > 0 else shown


def write_facts(model: Model, facts: Facts) -> dict[str, object]:
    return {
        name: write_value(declared.type, facts[name])
        for name, declared in model.inputs.items()
        if name in facts
    }


def facts_schema(model: Model) -> dict[str, Any]:
    """An input that is left out is unknown. So is one that is null, unless its type is optional."""
    properties = {name: _input_schema(declaration) for name, declaration in model.inputs.items()}
    own = {"type": "object", "properties": properties, "additionalProperties": False}
    paths = Paths(model.inputs)
    if not paths.any:
        return own
    for name, columns in paths.columns.items():
        row = _at_paths(properties[name]["items"]["properties"], columns)
        properties = properties | {name: properties[name] | {"items": row}}
    return {"type": "object", "anyOf": [own, _at_paths(properties, paths.inputs)]}


def _at_paths(schemas: dict[str, Any], paths: dict[str, KeyPath]) -> dict[str, Any]:
    """An object that has each value at its path, and any other keys."""
    root: dict[str, Any] = {"type": "object"}
    for name, (*way, last) in paths.items():
        node = root
        for key in way:
            node = node.setdefault("properties", {}).setdefault(key, {})
        node.setdefault("properties", {}).setdefault(last, {}).update(schemas[name])
    return root


def type_schema(declared: Type) -> dict[str, Any]:
    """A value of the type, or null."""
    match declared.kind:
        case "bool":
            return {"type": ["boolean", "null"]}
        case "int":
            return {"type": ["integer", "null"], **_bounds(declared)}
        case "decimal":
            # No `multipleOf`: validators test it in floats, and would refuse 19.99.
            places = rf"(\.[0-9]{{1,{declared.scale}}})?" if declared.scale else ""
            return {
                "type": ["number", "string", "null"],
                "pattern": f"^-?[0-9]+{places}$",
                **_bounds(declared),
            }
        case "rational":
            return {
                "type": ["number", "string", "null"],
                "pattern": r"^-?[0-9]+([./][0-9]+)?$",
                **_bounds(declared),
            }
        case "date" | "datetime":
            return {"type": ["string", "null"], "format": _FORMATS[declared.kind]}
        case "enum":
            return {"type": ["string", "null"], "enum": [*declared.members, None]}
        case "string":
            return {"type": ["string", "null"]}
        case "set" if declared.element:
            return {"type": ["array", "null"], "items": {"type": _JSON_TYPES[declared.element]}}
        case "set":
            return {"type": ["array", "null"], "items": {"type": "string", "enum": list(declared.members)}}
        case "table":
            cells = {
                name: type_schema(column) | (_NULL_IS_NONE if column.optional else {})
                for name, column in declared.columns
            }
            row = {"type": "object", "properties": cells, "additionalProperties": False}
            return {"type": ["array", "null"], "items": row}
        case "atoms":
            return {"type": ["array", "null"]}


def _input_schema(declaration: Declaration) -> dict[str, Any]:
    expects = f"It must be {describe_type(declaration.type)}."
    expects += " Leave it out if it is unknown." * declaration.type.optional
    description = " ".join(filter(None, [declaration.text, declaration.context, expects]))
    return {**type_schema(declaration.type), "description": description}


def _bounds(declared: Type) -> dict[str, int | float]:
    unit: int = 10**declared.scale
    return {
        key: float(bound / unit) if bound % unit else bound // unit
        for key, bound in (("minimum", declared.low), ("maximum", declared.high))
        if bound is not None
    }
