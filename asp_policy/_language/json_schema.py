"""The JSON Schema of a policy's facts. It describes their usual form; `FactReader` is what judges them."""

from __future__ import annotations

from typing import Any

from asp_policy._language.model import Declaration, Model, Type
from asp_policy._language.values import describe_type

_FORMATS = {"date": "date", "datetime": "date-time"}


def facts_schema(model: Model) -> dict[str, Any]:
    """Every input is optional, and may be null: both mean unknown."""
    properties = {name: _input_schema(declaration) for name, declaration in model.inputs.items()}
    return {"type": "object", "properties": properties, "additionalProperties": False}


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
        case "date" | "datetime":
            return {"type": ["string", "null"], "format": _FORMATS[declared.kind]}
        case "enum":
            return {"type": ["string", "null"], "enum": [*declared.members, None]}
        case "string":
            return {"type": ["string", "null"]}
        case "set":
            return {"type": ["array", "null"], "items": {"type": "string", "enum": list(declared.members)}}
        case "table":
            cells = {name: type_schema(column) for name, column in declared.columns}
            row = {"type": "object", "properties": cells, "additionalProperties": False}
            return {"type": ["array", "null"], "items": row}
        case "atoms":
            return {"type": ["array", "null"]}


def _input_schema(declaration: Declaration) -> dict[str, Any]:
    expects = f"It must be {describe_type(declaration.type)}."
    description = " ".join(filter(None, [declaration.text, declaration.context, expects]))
    return {**type_schema(declaration.type), "description": description}


def _bounds(declared: Type) -> dict[str, int | float]:
    unit: int = 10**declared.scale
    return {
        key: bound / unit if bound % unit else bound // unit
        for key, bound in (("minimum", declared.low), ("maximum", declared.high))
        if bound is not None
    }
