"""`Guard`: names the tools, and runs them directly, by name, or from the blocks of an Anthropic message."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any, NamedTuple, TypeVar, cast

from asp_policy._base.errors import PolicyError, error, guarded, nearest
from asp_policy._guard.calls import LOOKING_FOR, GuardedCall, GuardSettings, Refusal, awaited
from asp_policy._guard.tools import (
    ENTERED,
    Arguments,
    Conversation,
    Lookups,
    Tool,
    is_async,
    lookups_of,
    reader_of,
    signature_of,
    trusted_only,
)
from asp_policy._log.api import DecisionLog
from asp_policy._policy import Policy, as_policy, engine_of

_Function = TypeVar("_Function", bound=Callable[..., Any])

_REMEMBERED_CALLS = 10_000  # outside any conversation, where nothing else would end the history


class Guard:
    """Runs a tool only if its claim is `valid`. Otherwise the caller gets a `Refusal` as the tool's result.

    `timeout` is for one decision, with its lookups. Sync lookups run in other threads, so that one that
    hangs can be left behind; with `same_thread` they run in the caller's, and are waited for.
    With `log_only` the verdict is logged and not enforced.
    """

    @guarded
    def __init__(
        self,
        policy: Policy,
        *,
        log: DecisionLog | None = None,
        log_only: bool = False,
        timeout: float | None = None,
        same_thread: bool = False,
    ) -> None:
        as_policy(policy)
        if not isinstance(log, DecisionLog | None):
            raise error("usage", f"`log` must be a DecisionLog, not {type(log).__name__}")
        for option, value in ("log_only", log_only), ("same_thread", same_thread):
            if not isinstance(value, bool):  # "false", from a setting, would turn it on
                raise error("usage", f"`{option}` must be True or False, not {value!r}")
        if log_only and log is None:
            raise error("usage", "`log_only` needs a `log`")
        if log is not None:
            log._expect(engine_of(policy).model)
        self._settings = GuardSettings(
            policy, log, log_only, engine_of(policy).budget(timeout).seconds, not same_thread
        )
        self._tools: dict[str, Tool] = {}
        self._sole: Conversation | None = Conversation(self, {}, _REMEMBERED_CALLS)

    # Naming the tools

    @guarded
    def tool(
        self,
        claim: str,
        *,
        arguments: Arguments = (),
        lookup: Lookups = (),
        facts: Mapping[str, object] | None = None,
        name: str | None = None,
    ) -> Callable[[_Function], _Function]:
        """A decorator, for a sync or an async function.

        `arguments` says which of the agent's arguments are facts: names, a mapping from argument to input,
        or a function of them all. `lookup` maps inputs to the functions that find their values; or it is one
        or more functions that each give a mapping of facts. Those and `facts` are trusted, and win.
        """
        policy = self._settings.policy
        if callable(claim):
            raise error("usage", "`tool` needs a claim", advice='write `@guard.tool("claim")`')
        engine_of(policy).claim(claim, None)
        constants = self._checked(facts)
        if isinstance(arguments, Iterator):  # it is read twice
            arguments = list(arguments)
        lookups = lookups_of(lookup, engine_of(policy).model)

        @guarded
        def decorate(function: _Function) -> _Function:
            signature = signature_of(function)
            model = engine_of(policy).model
            stated, trusted = reader_of(arguments, signature, model), trusted_only(arguments, lookup, model)
            tool = Tool(
                _name(function, name), function, signature, claim, stated, constants, lookups, trusted
            )
            return cast(_Function, self._added(tool))

        return decorate

    @guarded
    def allow(self, function: _Function, *, name: str | None = None) -> _Function:
        """A decorator for a tool that needs no rule, such as a search. Its calls join the history."""
        tool = Tool(_name(function, name), function, signature_of(function), None)
        return cast(_Function, self._added(tool))

    @guarded
    def conversation(self, facts: Mapping[str, object] | None = None) -> Conversation:
        """A history of its own, with trusted facts. From now on, a call outside of any is refused."""
        conversation = Conversation(self, self._checked(facts))
        self._sole = None
        return conversation

    # Calling them by name

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        found = self._find(tool, arguments)
        if isinstance(found, Tool) and is_async(found.function):
            raise error("usage", f"`{tool}` is async, so it needs `acall` or `atool_results`")
        return self._run(found, (), {**arguments}) if isinstance(found, Tool) else found

    async def acall(self, tool: str, arguments: Mapping[str, Any]) -> Any:
        found = self._find(tool, arguments)
        return await self._run_async(found, (), {**arguments}) if isinstance(found, Tool) else found

    def tool_results(self, message: object) -> list[dict[str, Any]]:
        """Runs or refuses each `tool_use` of an Anthropic message, in order. Gives their `tool_result`s."""
        blocks = []
        for use in tool_uses(message):
            try:
                result = (
                    self._refuse(use.name, use.problem) if use.problem else self.call(use.name, use.input)
                )
            except Exception as failure:
                result = failure
            blocks.append(result_block(use, result))
        return blocks

    async def atool_results(self, message: object) -> list[dict[str, Any]]:
        blocks = []
        for use in tool_uses(message):
            try:
                result = (
                    self._refuse(use.name, use.problem)
                    if use.problem
                    else await self.acall(use.name, use.input)
                )
            except Exception as failure:
                result = failure
            blocks.append(result_block(use, result))
        return blocks

    def _checked(self, facts: Mapping[str, object] | None) -> dict[str, object]:
        if not isinstance(facts, Mapping | None):
            raise error("usage", f"`facts` must be a mapping, not {type(facts).__name__}")
        policy = self._settings.policy
        engine_of(policy).reader.read(facts, engine_of(policy).budget())
        return dict(facts or {})

    def _added(self, tool: Tool) -> Any:
        if self._tools.setdefault(tool.name, tool) is not tool:
            raise error(
                "usage", f"the guard has a tool `{tool.name}` already", advice="give this one a `name`"
            )

        @wraps(tool.function)
        def call(*args: Any, **kwargs: Any) -> Any:
            return self._run(tool, args, kwargs)

        @wraps(tool.function)
        async def call_async(*args: Any, **kwargs: Any) -> Any:
            return await self._run_async(tool, args, kwargs)

        return call_async if is_async(tool.function) else call

    def _find(self, name: object, arguments: object) -> Tool | Refusal:
        if not isinstance(name, str) or name not in self._tools:
            advice = nearest(str(name), self._tools)
            return self._refuse(name, error("no-rule", "no rule covers this tool", advice=advice))
        if not isinstance(arguments, Mapping):
            return self._refuse(name, error("arguments", "the arguments must map names to values"))
        if fixed := sorted(self._tools[name].fixed().intersection(arguments)):
            return self._refuse(name, error("arguments", f"`{fixed[0]}` cannot be given as an argument"))
        return self._tools[name]

    def _refuse(self, name: object, problem: PolicyError) -> Refusal:
        return self._settings.refuse(str(name), problem)

    def _attempt(self, tool: Tool, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> GuardedCall | Refusal:
        conversation = next((c for c in reversed(ENTERED.get()) if c._guard is self), self._sole)
        try:
            if conversation is None:  # with an empty history in its place, a limit would start afresh
                advice = "enter one in this thread, with `with conversation:`"
                raise error("history", "the call is outside any conversation", advice=advice)
            return GuardedCall(self._settings, tool, conversation, tool.bound(args, kwargs))
        except PolicyError as problem:
            return self._refuse(tool.name, problem)

    def _is_for_a_lookup(self, tool: Tool) -> bool:
        """Such a call is not the agent's, so it must not join the history that it is judged on."""
        if LOOKING_FOR.get() is self and tool.claim is not None:
            raise error("lookup", f"a lookup cannot call `{tool.name}`, which is under a rule")
        return LOOKING_FOR.get() is self

    def _run(self, tool: Tool, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if self._is_for_a_lookup(tool):
            return tool.function(*args, **kwargs)
        attempt = self._attempt(tool, args, kwargs)
        if isinstance(attempt, Refusal):
            return attempt
        if (refused := attempt.decide()) is not None:
            return refused
        with attempt.running() as results:
            result = tool.function(*args, **kwargs)
            if inspect.iscoroutine(result):  # it would count as done, and may never be run
                result.close()
                raise error("usage", f"`{tool.name}` gave a coroutine, so it must be an `async def`")
            results.append(result)
        return results[0]

    async def _run_async(self, tool: Tool, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        if self._is_for_a_lookup(tool):
            return await awaited(tool.function(*args, **kwargs))
        attempt = self._attempt(tool, args, kwargs)
        if isinstance(attempt, Refusal):
            return attempt
        if (refused := await attempt.decide_async()) is not None:
            return refused
        with attempt.running() as results:
            results.append(await awaited(tool.function(*args, **kwargs)))
        return results[0]


def _name(function: object, name: str | None) -> str:
    chosen = name or getattr(function, "__name__", None)
    if not isinstance(chosen, str):
        raise error("usage", "this tool needs a `name`")
    return chosen


class ToolUse(NamedTuple):
    id: str
    name: Any
    input: Any
    problem: PolicyError | None


def tool_uses(message: object) -> list[ToolUse]:
    """The `tool_use` blocks of a message, which may be the SDK's object or a dict."""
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
