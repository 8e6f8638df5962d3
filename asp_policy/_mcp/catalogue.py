"""The tools as `tools.toml` declares them. The schema that the agent reads also checks its arguments."""

from __future__ import annotations

import tomllib
from collections.abc import Iterable
from decimal import Decimal
from importlib.resources import files
from typing import Any

from mcp.types import Tool, ToolAnnotations

from asp_policy._errors import PolicyError, error, nearest
from asp_policy._language.facts import shorten

_DECLARED = tomllib.loads(files("asp_policy._mcp").joinpath("tools.toml").read_text("utf-8"))
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "object": ((dict,), "an object"),
    "array": ((list,), "a list"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, Decimal), "a number"),
}


def _tool(name: str, entry: dict[str, Any]) -> Tool:
    return Tool(
        name=name,
        title=entry["title"],
        description=entry["description"],
        input_schema={
            "type": "object",
            "properties": {key: _DECLARED["arguments"][key] for key in entry.get("takes", ())},
            "required": entry.get("needs", []),
            "additionalProperties": False,
        },
        annotations=ToolAnnotations(
            read_only_hint=not entry.get("changes_drafts"),
            destructive_hint=False,
            idempotent_hint=True,
            open_world_hint=entry.get("calls_model", False),
        ),
    )


INSTRUCTIONS: str = _DECLARED["instructions"]
TOOLS = {name: _tool(name, entry) for name, entry in _DECLARED["tools"].items()}


def checked(tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, without those that are null. A dropped `given` or `facts` would change the question."""
    if tool not in TOOLS:
        raise _refused(f"there is no tool `{shorten(tool)}`", nearest(tool, TOOLS))
    schema = TOOLS[tool].input_schema
    stated = {k: v for k, v in arguments.items() if v is not None or k not in schema["properties"]}
    _check(stated, schema, f"`{tool}`")
    return stated


def _check(value: Any, schema: dict[str, Any], label: str) -> None:
    if "type" in schema:
        types, words = _TYPES[schema["type"]]
        if type(value) not in types:
            raise _refused(f"{label} must be {words}")
    if "enum" in schema and value not in schema["enum"]:
        raise _refused(f"{label} must be one of {listed(schema['enum'])}")
    if "minimum" in schema and value < schema["minimum"]:
        raise _refused(f"{label} must be at least {schema['minimum']}")
    if "exclusiveMinimum" in schema and value <= schema["exclusiveMinimum"]:
        raise _refused(f"{label} must be more than {schema['exclusiveMinimum']}")
    for item in value if "items" in schema else ():
        _check(item, schema["items"], f"an entry of {label}")
    if (known := schema.get("properties")) is not None:
        for key, item in value.items():
            if key not in known:
                advice = nearest(key, known) or f"it takes {listed(known) or 'nothing'}"
                raise _refused(f"{label} does not take `{shorten(key)}`", advice)
            _check(item, known[key], f"`{key}`")
        for key in schema["required"]:
            if key not in value:
                raise _refused(f"{label} needs `{key}`")


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _refused(message: str, advice: str | None = None) -> PolicyError:
    return error("usage", message, advice=advice)
