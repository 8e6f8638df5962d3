"""Joins the tools to the SDK. Each call has a thread, so that a slow one holds up no other."""

from __future__ import annotations

import json
import os
import sys
import threading
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, CallToolRequestParams, CallToolResult, ListToolsResult, TextContent

from asp_policy._base.errors import PolicyError, error, guarded, nearest, shorten
from asp_policy._base.limits import Budget
from asp_policy._mcp.catalogue import INSTRUCTIONS, tools_for
from asp_policy._mcp.clock import Clock
from asp_policy._mcp.shelf import Shelf
from asp_policy._mcp.tools import Call, Reply
from asp_policy._mcp.wire import SealingReader, unsealed
from asp_policy._service.arguments import checked
from asp_policy._service.errors import error_data
from asp_policy._service.settings import READING_SECONDS, QuerySettings

MOST_AT_ONCE = 64


class Service:
    def __init__(self, shelf: Shelf, settings: QuerySettings) -> None:
        self._shelf, self._settings = shelf, settings
        self._tools = tools_for([policy.name for policy in shelf.policies()])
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
            return _result(Reply(error_data(problem), str(problem)), is_error=True)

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
            return _result(Call(self._shelf, self._settings, clock)(tool, arguments))
        finally:
            self._running.discard(clock)


async def _in_thread(function: Any, *arguments: object) -> Any:
    # The default limiter is shared with the transport, which busy calls would starve.
    limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(
        guarded(function), *arguments, abandon_on_cancel=True, limiter=limiter
    )


def _result(reply: Reply, is_error: bool = False) -> CallToolResult:
    # Half of a surrogate pair, quoted back, would end the SDK's writer and with it the session.
    data, text = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
    # The protocol asks for the JSON as text too, since many clients read nothing else.
    texts = json.dumps(data, ensure_ascii=False), text
    content: list[Any] = [TextContent(type="text", text=each) for each in texts]
    return CallToolResult(content=content, structured_content=data, is_error=is_error)
