"""What goes to a model and what comes back, whichever API carries them."""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypeAlias, TypeVar

from asp_policy._llm.usage import Usage

if TYPE_CHECKING:
    from asp_policy._llm.replies import Reply

_Shape = TypeVar("_Shape", bound="Reply")

# Why a reply ended. `unfinished` is a pause or a tool call, neither of which we ask for.
Ending: TypeAlias = Literal["done", "cut-off", "refused", "context", "unfinished"]

# What a tokenizer gives a token or more: a word, three digits, a few letters of another script.
_PIECE = re.compile(r"[A-Za-z]+|[0-9]{1,3}|[^\W\d_]{1,5}")
_SMALLEST_WINDOW = 200  # tokens; no server cuts a shorter prompt


@dataclass(frozen=True, slots=True, kw_only=True)
class Request(Generic[_Shape]):
    reply: type[_Shape]
    system: str
    prompt: str
    shared: str = ""  # goes before the prompt, and is cached for the calls that start with the same
    max_tokens: int = 2000
    turns: tuple[tuple[str | Reply, str], ...] = ()  # earlier replies, each with our feedback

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
