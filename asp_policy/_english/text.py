"""Values, lists and sections as lines of text, for someone who has never seen ASP."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from asp_policy._base.errors import printable

_MOST_LISTED = 25
_BARE = re.compile(r"[\w.:+-]+")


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
    for name, value in facts.items():
        if not (isinstance(value, list) and value and isinstance(value[0], dict)):
            yield name, value
            continue
        yield f"rows of {name}", len(value)
        for number, row in enumerate(value, 1):
            yield from ((f"{name}[{number}].{column}", cell) for column, cell in row.items())


def shown_value(value: Any) -> str:
    if isinstance(value, list):
        items = [shown_value(item) for item in value[:_MOST_LISTED]] + _more(len(value) - _MOST_LISTED)
        return f"[{', '.join(items)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {shown_value(cell)}" for key, cell in value.items()) + "}"
    if value is None:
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
