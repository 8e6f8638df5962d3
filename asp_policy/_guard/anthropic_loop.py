"""Reads `tool_use` blocks and writes `tool_result` blocks. It takes the SDK's objects, or dicts."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from asp_policy._base.errors import PolicyError, error
from asp_policy._guard.refusals import Refusal


class ToolUse(NamedTuple):
    id: str
    name: Any
    input: Any
    problem: PolicyError | None


def tool_uses(message: object) -> list[ToolUse]:
    content, reason = _part(message, "content"), _part(message, "stop_reason")
    if not isinstance(content, list | tuple | str):
        raise error("usage", f"a message with `content` is needed, not {type(message).__name__}")
    problem = None
    if reason not in (None, "tool_use"):  # the last call may have lost some of its arguments
        problem = error("arguments", f"the message ended with `{reason}`, so its calls may be incomplete")
    return [
        ToolUse(_part(block, "id"), _part(block, "name"), _part(block, "input"), problem)
        for block in content
        if _part(block, "type") == "tool_use"
    ]


def result_block(use: ToolUse, result: object) -> dict[str, Any]:
    block: dict[str, Any] = {"type": "tool_result", "tool_use_id": use.id}
    if isinstance(result, Refusal):
        return block | {"content": result, "is_error": True}
    if isinstance(result, Exception):
        return block | {"content": f"{type(result).__name__}: {result}", "is_error": True}
    if isinstance(result, str):
        return block | {"content": result}
    try:
        return block | {"content": json.dumps(result, ensure_ascii=False, default=str)}
    except (TypeError, ValueError):  # the tool has run, so the agent must not be told that it failed
        return block | {"content": str(result)}


def _part(whole: object, name: str) -> Any:
    return whole.get(name) if isinstance(whole, Mapping) else getattr(whole, name, None)
