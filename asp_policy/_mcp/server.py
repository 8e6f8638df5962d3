"""Offers the tools of `tools.toml` through the SDK. Each call has a thread, and holds up no other."""

from __future__ import annotations

import io
import json
import os
import sys
import threading
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import (
    INVALID_PARAMS,
    CallToolRequestParams,
    CallToolResult,
    ListToolsResult,
    TextContent,
    Tool,
    ToolAnnotations,
)

from asp_policy._base.errors import LimitError, PolicyError, error, guarded, nearest, shorten
from asp_policy._base.limits import Budget
from asp_policy._mcp.tools import Clock, PolicyStore, ToolReply, Tools
from asp_policy._service.arguments import (
    ARGUMENTS,
    POLICY_QUERIES,
    QUERIES,
    Schema,
    checked,
    listed,
    schema_of,
)
from asp_policy._service.queries import READING_SECONDS, QuerySettings, error_data
from asp_policy._syntax.json_data import parse_json

MOST_AT_ONCE = 64

_DECLARED = tomllib.loads(files("asp_policy._mcp").joinpath("tools.toml").read_text("utf-8"))
_NAMING = ("policy", "old")  # the arguments that a lone policy is the default for

INSTRUCTIONS: str = _DECLARED["instructions"]

LONGEST_CALL = 8 * 2**20  # characters
_SEALED = "sealed message"  # a client's own argument of this name is sealed inside, like any other


class ToolServer:
    def __init__(self, store: PolicyStore, settings: QuerySettings) -> None:
        self._store, self._settings = store, settings
        self._tools = tools_for([policy.name for policy in store.policies()])
        self._running: set[Clock] = set()
        self._lock = threading.Lock()
        self.server: Server[Any] = Server(
            "asppolicy",
            version=version("asppolicy"),
            instructions=INSTRUCTIONS,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    def serve(self) -> None:
        """Until standard input ends. Meanwhile the SDK sends all other output to standard error."""

        async def run() -> None:
            lines = SealingReader(sys.stdin.buffer, encoding="utf-8", errors="replace")
            async with stdio_server(anyio.wrap_file(lines)) as (reading, writing):
                await self.server.run(reading, writing, self.server.create_initialization_options())

        anyio.run(run)
        if self._running:  # nobody is left to hear the answer, and Python would wait for the thread
            os._exit(0)

    async def _list_tools(self, context: object, params: object) -> ListToolsResult:
        return ListToolsResult(tools=list(self._tools.values()))

    async def _call_tool(self, context: object, params: CallToolRequestParams) -> CallToolResult:
        if params.name not in self._tools:  # the protocol makes this an error of the request, not of a tool
            name = shorten(params.name).encode(errors="replace").decode()
            message = [f"there is no tool `{name}`", nearest(name, self._tools)]
            raise MCPError(INVALID_PARAMS, "; ".join(filter(None, message)))
        try:
            arguments = await _in_thread(self._arguments, params)
            seconds = self._settings.seconds_for(arguments)
            clock = Clock(seconds, self._settings.memory_mb, each_step=params.name == "verify")
            try:
                return await _in_thread(self._run, params.name, arguments, clock)  # type: ignore[no-any-return]
            finally:
                clock.stop()  # which ends the work, if the client has cancelled the call
        except PolicyError as problem:
            return _result(ToolReply(error_data(problem), str(problem)), is_error=True)

    def _arguments(self, params: CallToolRequestParams) -> dict[str, Any]:
        tool = params.name
        arguments = unsealed(params.arguments, Budget(READING_SECONDS))
        return checked(tool, self._tools[tool].input_schema, arguments)

    def _run(self, tool: str, arguments: dict[str, Any], clock: Clock) -> CallToolResult:
        with self._lock:
            if len(self._running) >= MOST_AT_ONCE:
                raise error(
                    "overloaded", f"{MOST_AT_ONCE} calls are under way", advice="try again when one ends"
                )
            self._running.add(clock)
        try:
            return _result(Tools(self._store, self._settings, clock)(tool, arguments))
        finally:
            self._running.discard(clock)


async def _in_thread(function: Any, *arguments: object) -> Any:
    # The default limiter is shared with the transport, which busy calls would starve.
    limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(
        guarded(function), *arguments, abandon_on_cancel=True, limiter=limiter
    )


def _result(reply: ToolReply, is_error: bool = False) -> CallToolResult:
    # Half of a surrogate pair, quoted back, would end the SDK's writer and with it the session.
    data, text = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
    # The protocol asks for the JSON as text too, since many clients read nothing else.
    texts = json.dumps(data, ensure_ascii=False), text
    content: list[Any] = [TextContent(type="text", text=each) for each in texts]
    return CallToolResult(content=content, structured_content=data, is_error=is_error)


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
        own = QUERIES[name]["properties"] if name in QUERIES else {}  # `why` has a `name`, and so has a draft
        tools[name] = _tool(name, entry, schema_of(arguments | own, takes, needs))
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


class SealingReader(io.TextIOWrapper):
    """Reads the client's messages, and wraps each call in a string, which the SDK passes on unparsed.

    Its parser rounds numbers to floats and keeps the last of two equal keys. Either could change a verdict.
    """

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):  # the SDK answers what is malformed
            return line
        match message:
            case {"method": "tools/call", "params": {"arguments": dict()} as params}:
                params["arguments"] = {_SEALED: line}
                return json.dumps(message) + "\n"
        return line


def unsealed(arguments: dict[str, Any] | None, budget: Budget) -> dict[str, Any]:
    """A client in the same process has no wire, so its arguments come as they are."""
    line = (arguments or {}).get(_SEALED) or json.dumps({"params": {"arguments": arguments or {}}})
    if len(line) > LONGEST_CALL:
        raise error("too-large", f"the call is too long: the limit is {LONGEST_CALL:,} characters")
    try:
        message: Any = parse_json(line, "the call", budget)
    except LimitError:
        raise
    except PolicyError as problem:  # the agent never saw that line
        raise PolicyError(*(replace(one, span=None) for one in problem.diagnostics)) from None
    return dict(message["params"]["arguments"])
