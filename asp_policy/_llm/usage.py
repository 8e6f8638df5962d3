"""Counts tokens, and keeps concurrent calls within a budget of them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass

from asp_policy._llm.errors import ModelError, model_error

_SHORTEST_REPLY = 64


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0  # that reached the model
    replayed: int = 0  # answered from the recording, at no cost
    input_tokens: int = 0  # without those read from the cache or written to it
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def sent(self) -> int:
        return self.input_tokens + self.cache_read_tokens + self.cache_write_tokens

    @property
    def tokens(self) -> int:
        return self.sent + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __sub__(self, other: Usage) -> Usage:
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def to_dict(self) -> dict[str, int]:
        return asdict(self)

    def __str__(self) -> str:
        cached = f" ({self.cache_read_tokens:,} from the cache)" if self.cache_read_tokens else ""
        text = f"{self.calls:,} model call{'s' * (self.calls != 1)}"
        if self.calls:
            text += f", {self.sent:,} tokens in{cached}, {self.output_tokens:,} out"
        return f"{text}; {self.replayed:,} replayed" if self.replayed else text


def token_count(value: object) -> int:
    """A count from a server, which may leave it out or send anything."""
    return value if type(value) is int and value > 0 else 0


class Meter:
    def __init__(self, budget: int | None) -> None:
        self.usage = Usage()
        self._budget = budget
        self._reserved = 0
        self._changed = threading.Condition()

    def add(self, usage: Usage) -> None:
        with self._changed:
            self.usage += usage

    @contextmanager
    def reserving(self, prompt_tokens: int, reply_tokens: int) -> Iterator[int]:
        """Holds a call's share of the budget. Yields how long its reply may be."""
        if self._budget is None:
            yield reply_tokens
            return
        with self._changed:
            while True:
                room = self._budget - self.usage.tokens - self._reserved - prompt_tokens
                if room >= reply_tokens or not self._reserved:
                    break
                self._changed.wait()
            if room < min(reply_tokens, _SHORTEST_REPLY):
                raise self.spent()
            allowed = min(room, reply_tokens)
            self._reserved += prompt_tokens + allowed
        try:
            yield allowed
        finally:
            with self._changed:
                self._reserved -= prompt_tokens + allowed
                self._changed.notify_all()

    def spent(self) -> ModelError:
        message = (
            f"the budget of {self._budget:,} tokens is too small to go on: {self.usage.tokens:,} are spent"
        )
        return model_error("model-budget", message, "raise it; with a recording, no reply is paid for twice")
