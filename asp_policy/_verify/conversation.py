"""The texts that are judged: the turns of a conversation, an answer's sentences, and the figures in them."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from asp_policy._base.errors import error, needs, shorten
from asp_policy._documents.document import find_quotation
from asp_policy._llm.requests import quoted
from asp_policy._model.facts import read_string
from asp_policy._model.values import BadValue

with needs("llm"):
    import regex

LONGEST_TEXT = 20_000  # characters of a question or an answer
_LONGEST_HISTORY = 200_000

# Unicode's sentence terminals, and line ends. Neither ends a sentence that goes on in lower case, nor does
# the full stop of an item's number.
_BREAK = regex.compile(
    r"""(?:\s*\n|(?<=\p{STerm}[\p{Pe}\p{Pf}"'*_]{0,4})(?<!^[ \t>#*]{0,12}\d{1,3}\.)\s)\s*+(?!\p{Ll})"""
    r"|(?<=[。！？])(?![\p{STerm}\p{Pe}\p{Pf}*_\s])",
    regex.MULTILINE,
)
_ITEM_NUMBER = re.compile(r"^\W*\d{1,3}[.)]\s")
_FIGURE = re.compile(r"(\d{1,30}(?:(?:[.,٫٬'’]|\s(?=\d{3}(?!\d)))\d{1,30}){0,10})(\s?%)?")
# Figures that are no quantity: a link, an item's number as a symbol or after a word, and a name such as W-2.
_LABEL = regex.compile(r"https?://\S+|\d\ufe0f?\u20e3|[①-⒛]|^\W*Step \d\b|\b\p{Lu}-?\d\b(?![.,]\d)")
_MAGNITUDES = {
    10**3: r"k\b|thousand|grand\b|mil\b|mille\b|tausend|tsd\b|千|천",
    10**4: r"万|萬|만",
    10**5: r"lakh",
    10**6: r"(?-i:M)\b|mn\b|mio\b|milli?[oó]n",
    10**7: r"crore",
    10**8: r"億|亿|억",
    10**9: r"bn\b|billion|milliard|mrd\b",
}


class Turn(NamedTuple):
    role: str  # user or assistant
    text: str


@dataclass(frozen=True)
class Conversation:
    turns: tuple[Turn, ...]  # the last is the question
    answer: str = ""

    @property
    def question(self) -> str:
        return self.turns[-1].text

    @cached_property
    def _pieces(self) -> list[str]:
        """Each sentence, with the space after it. Bare emoji and rules go with what they follow."""
        pieces: list[str] = []
        start = 0
        for end in [*(match.end() for match in _BREAK.finditer(self.answer)), len(self.answer)]:
            piece, start = self.answer[start:end], end
            if pieces and not (any(map(str.isalnum, piece)) and pieces[-1].strip()):
                pieces[-1] += piece
            else:
                pieces.append(piece)
        return pieces if self.answer.strip() else []

    @property
    def sentences(self) -> list[str]:
        return [piece.strip() for piece in self._pieces]

    def only(self, kept: Container[int]) -> str:
        """The answer with only the sentences at these positions, and its lines as they were."""
        text = ""
        for at, piece in enumerate(self._pieces):
            space = piece[len(piece.rstrip()) :]
            text = text + piece if at in kept else text.rstrip() + space if "\n" in space else text
        return text.strip()

    def said_by_user(self, quote: str) -> tuple[int, int] | None:
        """The latest of the user's turns that holds the quotation, and where."""
        for at, turn in reversed(list(enumerate(self.turns))):
            if turn.role == "user" and (span := find_quotation(quote, turn.text)):
                return at, span[0]
        return None

    def run_on(self, place: tuple[int, int], quote: str) -> str:
        """A quotation with the word after it, which may be a part of its last figure."""
        rest = self.turns[place[0]].text[place[1] + len(quote) :]
        return quote + (word[0] if (word := re.match(r"\s?[^\W\d]+", rest)) else "")

    def fenced(self) -> str:
        """As JSON strings, so that no text can pose as another turn or sentence."""
        turns = (f"{role}: {json.dumps(text, ensure_ascii=False)}" for role, text in self.turns)
        sentences = [f"{n}: {json.dumps(s, ensure_ascii=False)}" for n, s in enumerate(self.sentences, 1)]
        answer = [quoted("answer", "\n".join(sentences))] if sentences else []
        return "\n".join([quoted("conversation", "\n".join(turns)), *answer])


def checked_text(what: str, text: object) -> str:
    if not isinstance(text, str):
        raise error("usage", f"the {what} must be a string, not {type(text).__name__}")
    if len(text) > LONGEST_TEXT:
        raise error("too-large", f"the {what} is too long: the limit is {LONGEST_TEXT:,} characters")
    try:
        return read_string(text)
    except BadValue as bad:
        raise error("usage", f"the {what} is not text: {bad.cause}") from None


def read_turns(history: object, question: object) -> tuple[Turn, ...]:
    """Only what a user or the assistant wrote. A tool's result is not the user's word, whatever its role."""
    if isinstance(history, str | bytes) or not isinstance(history, Sequence | None):
        advice = 'such as [{"role": "user", "content": "Hello"}]'
        raise error("usage", "the history must be a list of messages", advice=advice)
    turns = []
    for number, message in enumerate(history or (), 1):
        role, what = _field(message, "role"), f"text of message {number}"
        if role in ("system", "developer", "tool", "function"):
            continue
        if role not in ("user", "assistant"):
            cause = f"message {number} of the history has the role {shorten(repr(role))}"
            raise error("usage", cause, advice="use `user` or `assistant`")
        content = _field(message, "content")
        content = _field(message, "text") if content is None else content
        if content is None and role == "assistant":  # it only called tools
            continue
        blocks = content if isinstance(content, list | tuple) else [content]
        texts = (
            _field(block, "text") if _field(block, "type") or _field(block, "text") else block
            for block in blocks
            if _field(block, "type") in (None, "text", "input_text", "output_text")
        )
        if text := "\n".join(checked_text(what, text) for text in texts):
            turns.append(Turn(role, text))
    if sum(len(turn.text) for turn in turns) > _LONGEST_HISTORY:
        raise error("too-large", f"the history is too long: the limit is {_LONGEST_HISTORY:,} characters")
    return (*turns, Turn("user", checked_text("question", question)))


def _field(item: object, name: str) -> Any:
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def figures(text: str) -> list[set[Fraction]]:
    """For each run of digits, what it may mean in some locale: `1.000` is one or a thousand."""
    return [values for values, _ in _scaled(text)]


def quantities(text: str) -> list[set[Fraction]]:
    """The figures that measure something, at their full size: `2k` is 2,000."""
    return [{value * factor for value in values} for values, factor in _scaled(_LABEL.sub(" ", text))]


def lost_magnitude(used: Container[Fraction], words: str) -> Fraction | None:
    """The full size of a figure that the words scale, as in `2k`, and that is `used` bare."""
    written = _scaled(words)
    bare = {value for values, factor in written if factor == 1 for value in values}
    for values, factor in written:
        if not any(each in used for each in (factor, *(value * factor for value in values))):
            for value in values - bare:
                if value in used:
                    return value * factor
    return None


def _scaled(text: str) -> list[tuple[set[Fraction], int]]:
    """Each figure, with the factor that follows it."""
    found, text = [], _ITEM_NUMBER.sub("", unicodedata.normalize("NFKC", text))
    for match in _FIGURE.finditer(text):
        (run, percent), rest = match.groups(), text[match.end() : match.end() + 12].lstrip(" ")
        if re.match(r"m\b", rest) and regex.search(
            r"\p{Sc}", text[max(match.start() - 1, 0) : match.start()]
        ):
            rest = "M"  # with no currency it may be metres or minutes
        factor = next((n for n, word in _MAGNITUDES.items() if re.match(word, rest, re.IGNORECASE)), 1)
        *groups, last = parts = re.split(r"\D", run)
        values = {Fraction(int("".join(parts)), 10 ** len(last) if groups else 1)}
        if len(last) == 3:
            values.add(Fraction(int("".join(parts))))
        if len(groups) > 1 or re.search(r"\s", run):  # a date, a list, or two numbers side by side
            values |= {Fraction(int(part)) for part in parts}
        found.append((values | {value / 100 for value in values if percent}, factor))
    return found


def stray_figure(logic: Iterable[Fraction], used: Iterable[Fraction], words: str) -> Fraction | None:
    """A figure of the logic that the words lack, while they hold one that is not `used` anywhere.

    With no such one to spare, the figure was a word or a conversion's factor, which the round trip checks.
    """
    written, taken = figures(words), set(used)
    if all(values & taken for values in written):
        return None
    return next((n for n in logic if n and not any(n in values for values in written)), None)
