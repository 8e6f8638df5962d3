"""What goes to a model and what comes back, whichever API carries them, and the tokens that they cost."""

from __future__ import annotations

import hashlib
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import cache
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar

from asp_policy._base.results import Record
from asp_policy._llm.errors import ModelError, model_error

if TYPE_CHECKING:
    from asp_policy._llm.replies import Reply


_SHORTEST_REPLY = 64

_Shape = TypeVar("_Shape", bound="Reply")

# Why a reply ended. `unfinished` is a pause or a tool call, neither of which we ask for.
Ending: TypeAlias = Literal["done", "cut-off", "refused", "context", "unfinished"]

# What a tokenizer gives a token or more: a word, three digits, a few letters of another script.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[^\W\d_]{1,5}")
_SMALLEST_WINDOW = 200  # tokens; no server cuts a shorter prompt


def prompt(package: str | None, name: str, /, **values: object) -> str:
    """`prompts/NAME.md` of the package, with each `$name` filled in. Values are not read for more."""
    return _template(str(package), name).substitute(values).strip()


def quoted(label: str, text: str) -> str:
    """Text in a fence that it cannot close, since the fence's name holds the text's own hash."""
    data = text.encode("utf-8", "replace")
    tag = f"{label}-{hashlib.sha256(data).hexdigest()[:12]}"
    return f"<{tag}>\n{data.decode()}\n</{tag}>"


@cache
def _template(package: str, name: str) -> Template:
    return Template((files(package) / "prompts" / f"{name}.md").read_text("utf-8"))


@dataclass(frozen=True, slots=True)
class Usage(Record):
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


@dataclass(frozen=True, slots=True, kw_only=True)
class Request(Generic[_Shape]):
    reply: type[_Shape]
    system: str
    prompt: str
    shared: str = ""  # goes before the prompt, and is cached for the calls that start with the same
    max_tokens: int = 2000
    turns: tuple[tuple[str | Reply, str], ...] = ()  # earlier replies, each with our feedback
    meter: Meter | None = None  # counts what this costs, beside the client's own

    @property
    def task(self) -> str:
        return self.reply.__name__

    def later_messages(self) -> list[dict[str, str]]:
        messages = []
        for reply, feedback in self.turns:
            text = reply if isinstance(reply, str) else reply.model_dump_json()
            messages.append({"role": "assistant", "content": text.strip() or "(nothing)"})
            messages.append({"role": "user", "content": feedback})
        return messages

    def key(self, model: str) -> str:
        """Leaves out the schema's text, which changes with pydantic. A replayed reply is checked anew."""
        parts = [model, self.task, self.system, self.shared, self.prompt, self.later_messages()]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def estimated_tokens(self) -> int:
        """On the high side: English takes about four bytes a token."""
        return len(self._text().encode("utf-8", "replace")) // 3

    def exceeds(self, tokens: int) -> bool:
        """Whether a server that counted this many tokens cannot have read it all."""
        text = self._text()
        return min(len(_PIECE.findall(text)), len(text) // 5) > max(tokens, _SMALLEST_WINDOW)

    def _text(self) -> str:
        later = (message["content"] for message in self.later_messages())
        return "".join((self.system, self.shared, self.prompt, *later))


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    ending: Ending
    usage: Usage
    detail: str = ""  # why it was refused or too long


def partly_read(usage: Usage) -> Completion:
    """Stands for the reply of a server that cut the prompt to fit its window, and gave no error."""
    detail = f"the server cut it to fit, after {usage.sent:,} tokens; for Ollama, raise OLLAMA_CONTEXT_LENGTH"
    return Completion("", "context", usage, detail)
