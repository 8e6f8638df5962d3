"""A document as sentences, and the blocks that each format's reader hands over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._base.limits import Budget

Kind = Literal["heading", "sentence", "item", "row"]
Piece = tuple[str, str]  # some text, and its location

MAX_TEXT_CHARS = 20_000_000
_QUOTED_CHARS = 80
_WARNINGS_OF_A_KIND = 20


@dataclass(frozen=True, slots=True)
class Sentence:
    """`text` is on one line, and stands as it is in the document's `text`."""

    id: str
    text: str
    kind: Kind = "sentence"
    section: str = ""  # the headings above it, joined by " > "; a heading's own comes last
    location: str = ""  # "line 12", "page 3", "paragraph 7" or "footnote 2": where it starts
    lead_in: str | None = None  # for an item or a row, the id of the sentence that introduces it

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(frozen=True, slots=True)
class Document:
    name: str
    digest: str
    text: str  # a line for each heading, paragraph, item and row
    sentences: tuple[Sentence, ...]
    warnings: tuple[Diagnostic, ...] = ()  # whatever the file holds and the sentences may lack

    def lead_ins(self, sentence: Sentence) -> tuple[Sentence, ...]:
        """The sentences that an item continues, the outermost first."""
        found: list[Sentence] = []
        while sentence.lead_in:
            sentence = self.sentences[int(sentence.lead_in[1:]) - 1]
            found.append(sentence)
        return tuple(reversed(found))


@dataclass(slots=True)
class Block:
    """A heading, paragraph, item or row. `level` orders headings, and nests items."""

    kind: Kind
    pieces: list[Piece]
    level: int = 0
    guessed: bool = False  # a heading by its look alone

    @property
    def text(self) -> str:
        return " ".join("".join(text for text, _ in self.pieces).split())


def end_of_sections() -> Block:
    """What follows, such as a footnote or a running header, is under no heading."""
    return Block("heading", [])


@dataclass(slots=True)
class Reading:
    """What every reader needs, and where it reports what it leaves out."""

    name: str
    budget: Budget
    progress: Callable[[int, int], object] | None = None
    _warnings: dict[str, dict[Diagnostic, None]] = field(default_factory=dict)
    _room: int = MAX_TEXT_CHARS

    def warn(self, code: str, message: str, advice: str | None = None) -> None:
        warning = Diagnostic(code, f"`{self.name}`: {message}", None, advice, "warning")
        self._warnings.setdefault(code, {})[warning] = None

    def left_out(self, what: str, text: str, location: str) -> None:
        if any(map(str.isalnum, text)):
            self.warn("document-left-out", f"{what} at {location} is not read as policy: {_quoted(text)}")

    def doubted(self, text: str, location: str) -> None:
        if any(map(str.isalnum, text)):
            message = f"text at {location} is read as policy, but may be invisible: {_quoted(text)}"
            self.warn("document-unseen", message)

    def spend(self, characters: int) -> None:
        """Merged cells and repeated headers can make a small file a vast text."""
        self.budget.check()
        self._room -= characters
        if self._room < 0:
            raise self.refusal(f"it has more than {MAX_TEXT_CHARS:,} characters", "split it", "too-large")

    def refusal(self, cause: str, advice: str | None = None, code: str = "document") -> PolicyError:
        return error(code, f"cannot read `{self.name}`: {cause}", None, advice)

    def warnings(self) -> tuple[Diagnostic, ...]:
        found: list[Diagnostic] = []
        for code, warnings in self._warnings.items():
            found += list(warnings)[:_WARNINGS_OF_A_KIND]
            if (more := len(warnings) - _WARNINGS_OF_A_KIND) > 0:
                message = f"`{self.name}`: and {more:,} more of that kind"
                found.append(Diagnostic(code, message, severity="warning"))
        return tuple(found)


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f'"{text[:_QUOTED_CHARS]}{"…" * (len(text) > _QUOTED_CHARS)}"'
