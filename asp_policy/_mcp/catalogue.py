"""The tools, as `tools.toml` declares them."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from mcp.types import Tool, ToolAnnotations

from asp_policy._service.arguments import ARGUMENTS, POLICY_QUERIES, QUERIES, Schema, listed, schema_of

_DECLARED = tomllib.loads(files("asp_policy._mcp").joinpath("tools.toml").read_text("utf-8"))
_NAMING = ("policy", "old")  # the arguments that a lone policy is the default for

INSTRUCTIONS: str = _DECLARED["instructions"]


def tools_for(names: Sequence[str]) -> dict[str, Tool]:
    """Their schemas name the policies in force, so that a first call can be right."""
    arguments = ARGUMENTS | _DECLARED["arguments"]
    for key in _NAMING if names else ():
        hint = f"By default {listed(names)}." if len(names) == 1 else f"In force: {listed(names)}."
        meaning = f"{arguments[key]['description']} {hint}"
        arguments[key] = arguments[key] | {"description": meaning, "examples": list(names)}
    tools = {}
    for name, entry in _DECLARED["tools"].items():
        takes, needs = entry.get("takes", []), entry.get("needs", [])
        if name in QUERIES:
            takes = ["policy"] * (name in POLICY_QUERIES) + list(QUERIES[name]["properties"])
            needs = QUERIES[name]["required"]
        if len(names) != 1:
            needs = [key for key in takes if key in _NAMING] + needs
        tools[name] = _tool(name, entry, schema_of(arguments, takes, needs))
    return tools


def _tool(name: str, entry: dict[str, Any], schema: Schema) -> Tool:
    return Tool(
        name=name,
        title=entry["title"],
        description=entry["description"],
        input_schema=schema,
        annotations=ToolAnnotations(
            title=entry["title"],
            read_only_hint=not entry.get("changes_drafts"),
            destructive_hint=entry.get("changes_drafts", False),  # it replaces a draft, or drops the oldest
            idempotent_hint=True,
            open_world_hint=entry.get("calls_model", False),
        ),
    )
