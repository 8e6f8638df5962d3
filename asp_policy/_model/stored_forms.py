"""The forms in which types and statements enter the digests that review records and logs store.

A stored digest must go on matching while the meaning is the same. So a field that is not in the first format
enters a form only where it is set.
"""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from typing import Any

from asp_policy._base.limits import Exact
from asp_policy._model.model import Type

_ALWAYS = ("kind", "low", "high", "scale", "members", "columns")


def type_form(declared: Type) -> dict[str, Any]:
    """As JSON data. An instant's bounds are in seconds."""
    form = {
        field.name: value
        for field in fields(declared)
        if (value := getattr(declared, field.name)) != field.default or field.name in _ALWAYS
    }
    low, high = declared.low, declared.high
    if declared.kind == "datetime":
        ends_second = isinstance(declared.as_number(high + 1), int)  # as the last instant of all does
        low, high = (
            declared.as_number(low),
            declared.as_number(high + 1) - 1 if ends_second else declared.as_number(high),
        )
        form["scale"] = 0
    columns = [[name, type_form(column)] for name, column in declared.columns]
    return form | {"low": _bound(low), "high": _bound(high), "columns": columns}


def _bound(number: Exact | None) -> int | str | None:
    return number if number is None or isinstance(number, int) else str(number)


def tree_form(node: object) -> str:
    """Like `repr`. How a number is written is left out: where it matters, it makes some operation `exact`."""
    if isinstance(node, tuple):
        return f"({', '.join(map(tree_form, node))}{',' * (len(node) == 1)})"
    if not is_dataclass(node):
        return repr(node)
    parts = [(field.name, getattr(node, field.name)) for field in fields(node) if field.compare]
    shown = (f"{name}={tree_form(part)}" for name, part in parts if name != "exact" or part)
    return f"{type(node).__name__}({', '.join(shown)})"
