"""A document as sentences, the blocks that each format's reader hands over, and finding quotations."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._base.results import Record

Kind = Literal["heading", "sentence", "item", "row"]
Piece = tuple[str, str]  # some text, and its location

MAX_TEXT_CHARS = 20_000_000
_QUOTED_CHARS = 80
_WARNINGS_OF_A_KIND = 20

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ‹›′", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("\u00ad\u200b\u2060\ufeff", "")
)
# The patterns below read a text's shape, which has one of these for each character: `a` a letter, `9` a
# digit, `m` a mark, `c` a letter of a script without spaces, `-` a hyphen, `n` a dash that may be a minus,
# `_` a space that may group digits, a plain space, one of `'.,:/`, or `?` for anything else.
_SHAPES = (
    dict.fromkeys("-‐‑", "-")
    | dict.fromkeys("‒–−", "n")
    | dict.fromkeys("'’‘ʼ", "'")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f", "_")
    | dict.fromkeys("/⁄", "/")
    | {"_": "a", ".": ".", ",": ",", ":": ":"}
)
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_TOKEN = re.compile(r"[a9][a9m]*|[ _]+|.m*")
# What binds its neighbours into one word or number: "can't", "non-exempt", "1,500", "1 500", "9:30".
_JOINT = re.compile(r"(?<=[am])['-](?=[a9])|(?<=9)[-n'.,:/](?=9)|(?<=9)[ _](?=999(?!9))")
# What belongs to the number after it: "-5", ".5", "-$5".
_PREFIX = re.compile(r"(?<![a9m])(?:[-n]\$?\.?|\.)(?=9)")


@dataclass(frozen=True, slots=True)
class Sentence(Record):
    """`text` is on one line, and stands as it is in the document's `text`."""

    id: str
    text: str
    kind: Kind = "sentence"
    section: str = ""  # the headings above it, joined by " > "; a heading's own comes last
    location: str = ""  # "line 12", "page 3", "paragraph 7" or "footnote 2": where it starts
    lead_in: str | None = None  # for an item or a row, the id of the sentence that introduces it
    level: int = 0  # if it opens a section, how deep that is; 1 is outermost
    cells: tuple[str, ...] = ()  # of a row that stands under headers, or that is one
    headers: tuple[str, ...] = ()  # of a row's columns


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
class TextBlock:
    """A heading, paragraph, item or row. `level` orders headings, and nests items."""

    kind: Kind
    pieces: list[Piece]
    level: int = 0
    guessed: bool = False  # a heading by its look alone
    cells: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return " ".join("".join(text for text, _ in self.pieces).split())


def end_of_sections() -> TextBlock:
    """What follows, such as a footnote or a running header, is under no heading."""
    return TextBlock("heading", [])


@dataclass(slots=True)
class ReadContext:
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


class _Tokens(NamedTuple):
    words: list[str]
    starts: list[int]  # and, last, the end of the text
    inside: set[int]  # the offsets that lie within a word or a number


def find_quotation(quotation: str, text: str) -> tuple[int, int] | None:
    """Where a quotation first stands in a text, as whole words and numbers: `text[start:end]`.

    The two may differ only in white space, typographic quotes and dashes, Unicode normal form and case.
    """
    if not any(map(str.isalnum, quotation.translate(_PLAIN))):
        return None
    wanted = _tokens(quotation.strip()).words
    words, starts, inside = _remembered_tokens(text)
    for first in _occurrences(wanted, words):
        start, end = starts[first], starts[first + len(wanted)]
        if start not in inside and end not in inside:
            return start, end
    return None


def _tokens(text: str) -> _Tokens:
    shape = text.translate({ord(character): _shape(character) for character in set(text)})
    words, starts = [], []
    for token in _TOKEN.finditer(shape):
        words.append(" " if token[0][0] in " _" else _folded(text[token.start() : token.end()]))
        starts.append(token.start())
    inside = {at for joint in _JOINT.finditer(shape) for at in joint.span()}
    inside.update(at + 1 for prefix in _PREFIX.finditer(shape) for at in range(*prefix.span()))
    return _Tokens(words, [*starts, len(text)], inside)


# Many quotations are looked for in the same text.
_remembered_tokens = lru_cache(maxsize=4)(_tokens)


def _shape(character: str) -> str:
    if character in _SHAPES:
        return _SHAPES[character]
    category = unicodedata.category(character)
    if character.isspace():
        return " "
    if category[0] == "M" or category == "Cf":
        return "m"
    if category[0] == "N":
        return "9"
    if category[0] == "L":
        return "c" if unicodedata.name(character, "").startswith(_UNSPACED) else "a"
    return "$" if category == "Sc" else "?"


def _folded(token: str) -> str:
    # Not NFKC, under which "5²" would be "52".
    if token.isascii():
        return token.lower()
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", token.translate(_PLAIN)).casefold())


def _occurrences(wanted: Sequence[str], words: Sequence[str]) -> Iterator[int]:
    """Knuth-Morris-Pratt, since searching afresh after each refused match would take quadratic time."""
    borders = [0] * len(wanted)
    matched = 0
    for at in range(1, len(wanted)):
        while matched and wanted[at] != wanted[matched]:
            matched = borders[matched - 1]
        matched += wanted[at] == wanted[matched]
        borders[at] = matched
    matched = 0
    for at, word in enumerate(words):
        while matched and (matched == len(wanted) or word != wanted[matched]):
            matched = borders[matched - 1]
        matched += word == wanted[matched]
        if matched == len(wanted):
            yield at + 1 - matched
