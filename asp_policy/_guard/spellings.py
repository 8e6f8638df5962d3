"""Refuses an argument that the guard and the tool might read differently.

Facts are read leniently, so "Read Only" is `read_only` and "1.000,50" is a number. The tool gets the text.
"""

from __future__ import annotations

import re
from collections.abc import Set
from enum import Enum

from asp_policy._base.errors import error, shorten
from asp_policy._model.facts import _fields
from asp_policy._model.model import Type


def check_spelling(name: str, value: object, declared: Type) -> None:
    """For a value that has been read as a fact of this type."""
    if isinstance(value, str) and not isinstance(value, Enum):
        if form := _form_lacked(value, declared):
            raise error("arguments", f'`{name}` is "{shorten(value)}", but must be written {form}')
    elif (row := _fields(value)) is not None:
        for column, cell_type in declared.columns:
            check_spelling(f"{name}.{column}", row.get(column), cell_type)
    elif isinstance(value, list | tuple | Set):
        for item in value:
            check_spelling(name, item, declared)


def _form_lacked(text: str, declared: Type) -> str | None:
    match declared.kind:
        case "enum" | "set" if text not in declared.members:
            return f"exactly as one of {shorten(', '.join(declared.members))}"
        case "int":
            return "as a number, without quotes"
        case "decimal" if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            return "as a plain number, such as 1234.5"
        case "date" if not re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
            return "as a date alone, such as 2026-01-31"
    return None
