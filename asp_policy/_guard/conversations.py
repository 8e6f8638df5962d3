"""The calls made so far, and what the application knows about whoever makes them."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, Literal

from asp_policy._base.errors import error

# The conversations that the current thread or task is in, the innermost last.
ENTERED: ContextVar[tuple[Conversation, ...]] = ContextVar("conversations", default=())


@dataclass(frozen=True, slots=True)
class PastCall:
    """A call that was let through. It counts from then on, so that parallel calls see each other."""

    tool: str
    arguments: Mapping[str, Any]
    state: Literal["running", "done", "failed"] = "running"
    result: Any = None


class Conversation:
    """`facts` are trusted, and the application may change them between calls. Enter it with `with`."""

    def __init__(self, guard: object, facts: Mapping[str, object], most_calls: int | None = None) -> None:
        self.facts = dict(facts)
        self._guard = guard
        self._most_calls = most_calls
        self._calls: dict[int, PastCall] = {}
        self._admitted = 0
        self._lock = threading.Lock()

    @property
    def history(self) -> tuple[PastCall, ...]:
        return self._snapshot()[1]

    def __enter__(self) -> Conversation:
        ENTERED.set((*ENTERED.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered = ENTERED.get()
        if self in entered:
            at = len(entered) - 1 - entered[::-1].index(self)
            ENTERED.set(entered[:at] + entered[at + 1 :])

    def _snapshot(self) -> tuple[int, tuple[PastCall, ...]]:
        with self._lock:
            if self._most_calls is not None and self._admitted > self._most_calls:
                message = f"outside a conversation, only the first {self._most_calls:,} calls are remembered"
                raise error("history", message, advice="make calls within `with guard.conversation():`")
            return self._admitted, tuple(self._calls.values())

    def _admit(self, call: PastCall, seen: int | None) -> int | None:
        """Its number; or None if another was admitted after the history that it was judged on."""
        with self._lock:
            if seen not in (None, self._admitted):
                return None
            self._admitted += 1
            if self._most_calls is None or self._admitted <= self._most_calls:
                self._calls[self._admitted] = call
            return self._admitted

    def _withdraw(self, number: int) -> None:
        with self._lock:
            self._calls.pop(number, None)

    def _finish(self, number: int, state: Literal["done", "failed"], result: object) -> None:
        with self._lock:
            if number in self._calls:
                self._calls[number] = replace(self._calls[number], state=state, result=copied(result))


class ToolCall:
    """What a lookup is given. `arguments` are the agent's, so they say what is asked for, not what is so."""

    def __init__(self, tool: str, arguments: Mapping[str, Any], conversation: Conversation) -> None:
        self.tool = tool
        self.arguments: dict[str, Any] = copied(dict(arguments))
        self._facts = dict(conversation.facts)  # the call is judged on those that its lookups saw
        self.facts = dict(self._facts)
        self._conversation = conversation
        self._seen: tuple[int, tuple[PastCall, ...]] | None = None

    @property
    def history(self) -> tuple[PastCall, ...]:
        """The conversation's earlier calls, in order. Refused ones are not among them."""
        if self._seen is None:
            self._seen = self._conversation._snapshot()
        return self._seen[1]


def copied(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Copies plain containers, so that a tool that changes its arguments does not rewrite the past."""
    if type(value) not in (dict, list, tuple, set) or id(value) in within or len(within) == 50:
        return value
    within = (*within, id(value))
    if type(value) is dict:
        return {key: copied(item, within) for key, item in value.items()}
    return type(value)(copied(item, within) for item in value)
