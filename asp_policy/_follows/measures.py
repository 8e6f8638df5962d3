"""What a checker is made of: measures of a text, and bounds on them.

Checking a response and looking for a clash both read these same bounds, so the two cannot drift apart.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._follows import prose

_LONGEST_EXCERPT = 60


class Unknown(Exception):
    """A measure cannot be taken. The message says why."""


class Reading(NamedTuple):
    value: int  # 0 or 1 for what is simply so or not
    detail: str


class Outcome(NamedTuple):
    holds: bool | None
    detail: str
    absent: bool = False  # the scope selects nothing


@dataclass(frozen=True, slots=True)
class Count:
    noun: str  # with {s} where its plural has one
    function: Callable[[str], int]

    def read(self, text: str, budget: Budget) -> Reading:
        return counted(self.function(text), self.noun)


@dataclass(frozen=True, slots=True)
class Feature:
    """Any other measure. The function gets the text, the budget and the arguments."""

    function: Callable[..., Reading]
    arguments: tuple[Hashable, ...] = ()
    counts: bool = False

    def read(self, text: str, budget: Budget) -> Reading:
        return self.function(text, budget, *self.arguments)


@dataclass(frozen=True, slots=True)
class Occurrences:
    """How often a phrase occurs, without overlap. Any white space stands for any other."""

    text: str
    whole_word: bool = False
    case_sensitive: bool = False

    def read(self, text: str, budget: Budget) -> Reading:
        found = self.count(text)
        return Reading(found, f"{excerpt(self.text)} occurs {counted(found, 'time{s}').detail}")

    def count(self, text: str) -> int:
        phrase = " ".join(prose.comparable(self.text, self.case_sensitive).split())
        text = prose.comparable(text, self.case_sensitive)
        if " " in phrase:
            text = " ".join(text.split())
        if not self.whole_word or phrase not in text:
            return text.count(phrase)
        return sum(1 for _ in prose.as_word(phrase, text.isascii()).finditer(text))


@dataclass(frozen=True, slots=True)
class Edge:
    """Whether a phrase stands at the `start` or the `end` of the text, or is the `whole` of it."""

    side: str
    text: str
    whole_word: bool = False
    case_sensitive: bool = False
    within: str = ""  # characters that may stand around the text, as white space always may

    def read(self, text: str, budget: Budget) -> Reading:
        text = text.strip().strip(self.within)
        verb = {"start": "starts with", "end": "ends with", "whole": "is"}[self.side]
        if self.found(text):
            return Reading(1, f"{verb} {excerpt(self.text)}")
        # A repair needs all of the phrase, and enough of the text to show where they part.
        width = min(len(self.text) + 10, 5 * _LONGEST_EXCERPT)
        actual = excerpt(text, width, from_end=self.side == "end")
        return Reading(0, f'{verb} {actual}, not "{self.text}"')

    def found(self, text: str) -> bool:
        phrase, text = (prose.comparable(part, self.case_sensitive) for part in (self.text, text))
        at = len(text) - len(phrase) if self.side == "end" else 0
        if at < 0 or not text.startswith(phrase, at):
            return False
        if self.side == "whole":
            return text == phrase
        return not self.whole_word or prose.as_word(phrase, text.isascii()).match(text, at) is not None


Measure: TypeAlias = Count | Feature | Occurrences | Edge


class Bound(NamedTuple):
    """By default, that the thing measured is there."""

    measure: Measure
    low: int = 1
    high: int | None = None

    def test(self, text: str, budget: Budget) -> Outcome:
        budget.check()
        try:
            value, detail = self.measure.read(text, budget)
        except Unknown as reason:
            return Outcome(None, str(reason))
        if isinstance(self.measure, Count | Occurrences) or getattr(self.measure, "counts", False):
            detail += f"; {self._wanted()}"
        return Outcome(self.low <= value and (self.high is None or value <= self.high), detail)

    def _wanted(self) -> str:
        if self.high is None:
            return f"at least {self.low:,} needed"
        if self.high < self.low:
            return "no number would do"
        if self.low == 0:
            return f"at most {self.high:,} allowed" if self.high else "none allowed"
        return (
            f"exactly {self.low:,} needed"
            if self.low == self.high
            else f"{self.low:,} to {self.high:,} needed"
        )


class Check(NamedTuple):
    """Holds if all of its bounds do, or with `either`, if one does."""

    bounds: tuple[Bound, ...]
    either: bool = False

    def test(self, text: str, budget: Budget) -> Outcome:
        if len(self.bounds) == 1:
            return self.bounds[0].test(text, budget)
        outcomes = [bound.test(text, budget) for bound in self.bounds]
        found = {outcome.holds for outcome in outcomes}
        holds = next(value for value in (self.either, None, not self.either) if value in found)
        details = (outcome.detail for outcome in outcomes if outcome.holds is holds and outcome.detail)
        return Outcome(holds, "; ".join(dict.fromkeys(details)))


def _words(text: str) -> int:
    if prose.hides_words(text):
        raise Unknown(
            "words cannot be counted in Thai, Lao, Burmese or Khmer, which put no space between them"
        )
    return prose.words(text)


def counted(number: int, noun: str) -> Reading:
    return Reading(number, f"{number:,} {noun.format(s='' if number == 1 else 's')}")


def excerpt(text: str, width: int = _LONGEST_EXCERPT, from_end: bool = False) -> str:
    if len(text) > width:
        text = f"...{text[-width:]}" if from_end else f"{text[:width]}..."
    return f'"{text}"'


def _in_case(text: str, budget: Budget, upper: bool) -> Reading:
    if text.isupper() if upper else text.islower():
        return Reading(1, "all in capitals" if upper else "all in lower case")
    at = next(
        (at for at, c in enumerate(text) if c.istitle() != upper and (c.islower() or c.istitle())), None
    )
    if at is None:
        return Reading(0, f"has no {'capital' if upper else 'lower-case'} letters, or has title-case ones")
    return Reading(0, f"has {'lower case' if upper else 'a capital'} at {excerpt(text[at : at + 21], 20)}")


CHARACTERS = Count("character{s}", len)
WORDS = Count("word{s}", _words)
CAPITAL_WORDS = Count("word{s} in capitals", prose.capital_words)
SENTENCES = Count("sentence{s}", lambda text: sum(1 for _ in prose.sentences(text)))
LINES = Count("line{s}", lambda text: sum(1 for _ in prose.lines(text)))
PARAGRAPHS = Count("paragraph{s}", lambda text: sum(1 for _ in prose.paragraphs(text)))
BULLETS = Count("bullet{s}", lambda text: sum(1 for _ in prose.bullets(text)))
PLACEHOLDERS = Count("placeholder{s} in square brackets", prose.placeholders)
HIGHLIGHTS = Count("part{s} highlighted with asterisks", prose.highlights)
UPPER_CASE = Feature(_in_case, (True,))
LOWER_CASE = Feature(_in_case, (False,))
