"""Values and types in words, for a terminal, the review page or a prompt; and the layout of plain text."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import printable
from asp_policy._english.words import Line, name, series, spaced, value
from asp_policy._model.facts import UNKNOWN
from asp_policy._model.model import NONE, Declaration, Type
from asp_policy._model.values import describe_type, show_members

_MOST_LISTED = 25
_BARE = re.compile(r"[\w.:+-]+")

_EXTENTS = {"certain": "certainly", "possible": "possibly", "min": "at least", "max": "at most"}


def extent_of(output: dict[str, Any]) -> str:
    if output["settled"]:
        return f" = {shown_value(output['value'])}"
    more = ", among others" if output.get("more") else ""
    if "certain" in output:
        others = [item for item in output["possible"] if item not in output["certain"][:1000]]
        extent = f"it may have {shown_value(others)}{more}"
        extent = f"it has {shown_value(output['certain'])}, and {extent[3:]}" if output["certain"] else extent
    elif "possible" in output:
        extent = " or ".join(map(shown_value, output["possible"])) + more
    elif "min" in output:
        ends = [
            f"at {end} {output[key]}"
            for end, key in (("least", "min"), ("most", "max"))
            if output[key] is not None
        ]
        extent = (" and ".join(ends) or "any number") + (", or no value" if output["may_be_null"] else "")
    else:
        return " is not settled"
    names = [item["name"] for item in output["missing"]]
    return f" is not settled: {extent}" + (
        f" (needs {', '.join(names[:5] + _more(len(names) - 5))})" if names else ""
    )


def cells(facts: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, fact in facts.items():
        if not (isinstance(fact, list) and fact and isinstance(fact[0], dict)):
            yield key, fact
            continue
        yield f"rows of {key}", len(fact)
        for number, row in enumerate(fact, 1):
            yield from ((f"{key}[{number}].{column}", cell) for column, cell in row.items())


def shown_value(value: Any) -> str:
    """A fact or an output, given as JSON data, in plain text."""
    if isinstance(value, list):
        items = [shown_value(item) for item in value[:_MOST_LISTED]] + _more(len(value) - _MOST_LISTED)
        return f"[{', '.join(items)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown_value(cell)}" for key, cell in value.items()) + "}"
    if value is None or value is NONE:
        return "no value"
    return (
        value if isinstance(value, str) and _BARE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def listed(lines: list[str]) -> list[str]:
    return lines[:_MOST_LISTED] + _more(len(lines) - _MOST_LISTED)


def _more(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []


def section(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}:", *(f"  {line}" for line in lines)] if lines else []


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def joined(parts: list[list[str]]) -> str:
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def case_lines(facts: dict[str, Any]) -> list[str]:
    return listed([f"{name} = {shown_value(value)}" for name, value in cells(facts)])


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def lines_of(
    values: Mapping[str, Any], declared: Mapping[str, Declaration], nothing: str
) -> tuple[Line, ...]:
    """`nothing` is the word for None."""
    return tuple(
        _line(key, item, declared[key].type if key in declared else Type("string"), nothing)
        for key, item in values.items()
    )


def _line(key: str, item: Any, kind: Type, nothing: str) -> Line:
    if kind.kind == "table" and isinstance(item, list) and item:
        rows = (Line(f"row {at}: {shown(row, kind, nothing)}") for at, row in enumerate(item, 1))
        return Line(f"{name(key)}:", tuple(rows))
    return Line(f"{name(key)}: {shown(item, kind, nothing)}")


def shown(item: Any, kind: Type, nothing: str = "no value") -> str:
    """A fact or an output, given as JSON data, in marked prose."""
    if item is UNKNOWN:
        return nothing
    if item is None and kind.optional:
        return value("none")
    if item is None or isinstance(item, bool):
        return nothing if item is None else value("yes" if item else "no")
    if isinstance(item, list):
        parts = [shown(part, kind, nothing) for part in item]
        is_nested = any(isinstance(part, list | dict) for part in item)
        return ", ".join(f"({part})" if is_nested else part for part in parts) or value("none")
    if not isinstance(item, dict):
        text = str(item)
        return value(
            spaced(text) if text in kind.members and text not in kind.quoted else text or json.dumps(text)
        )
    columns = dict(kind.columns)
    if (
        columns
        and not item.keys() & _EXTENTS.keys() - columns.keys()
        and "settled" not in item.keys() - columns.keys()
    ):
        cells = dict.fromkeys(columns, UNKNOWN) | item
        return ", ".join(
            f"{spaced(c)} {shown(cell, columns.get(c, kind), nothing)}" for c, cell in cells.items()
        )
    if item.get("settled"):
        return shown(item.get("value"), kind, nothing)
    known = [
        f"{words} {shown(item[key], kind)}"
        for key, words in _EXTENTS.items()
        if item.get(key) not in (None, [])
    ]
    return "; ".join(["not settled", *known, *["possibly no value"] * bool(item.get("may_be_null"))])


def type_words(kind: Type) -> str:
    """For the review page."""
    if kind.optional:
        return f"{type_words(replace(kind, optional=False))}, or none"
    if kind.kind == "table":
        columns = (f"{spaced(column)} ({type_words(inner)})" for column, inner in kind.columns)
        return f"a list of rows, each with {series(columns)}"
    if kind.members:
        members = (member if member in kind.quoted else spaced(member) for member in kind.members)
        return ("one of: " if kind.kind == "enum" else "any of: ") + ", ".join(members)
    return {"bool": "yes or no", "atoms": "a list of findings"}.get(kind.kind) or describe_type(kind)


def type_for_prompt(item: Declaration) -> str:
    if item.type.kind == "atoms":
        return f"atoms with {' or '.join(str(arity) for _, arity in item.predicates)} arguments"
    if item.type.kind == "table":
        columns = (f"{column}: {_scalar_for_prompt(cell)}" for column, cell in item.type.columns)
        return f"a table of ({'; '.join(columns)})"
    return _scalar_for_prompt(item.type)


def _scalar_for_prompt(declared: Type) -> str:
    if declared.optional:
        return f"{_scalar_for_prompt(replace(declared, optional=False))}; optional"
    if declared.members:  # in full, which `describe_type` is not
        return f"{'a set of any' if declared.kind == 'set' else 'one'} of {', '.join(show_members(declared))}"
    return {"date": "a date", "datetime": "a date and time"}.get(declared.kind) or describe_type(declared)
