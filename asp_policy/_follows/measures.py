"""What a checker is made of: measures of a text, such as counts, matches and language, and their bounds.

Checking a response and looking for a clash both read these same bounds, so the two cannot drift apart.
"""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from asp_policy._base.errors import PolicyError, error, needs
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._follows import prose

if TYPE_CHECKING:
    import regex


_LONGEST_EXCERPT = 60

_WINDOWS, _WINDOW = 40, 250  # a longer text is sampled evenly, so that its start does not speak for it all
_FEWEST_LATIN_LETTERS = 20  # below which the detector is confident, and often wrong

_LONGEST = 10_000
_LARGEST = 50_000  # elements, once the compiler has unrolled each repeat's minimum
# What `regex` and JSON Schema have beyond Python's syntax. Other escapes are matched only to be skipped.
_EXTENSION = r"(?s)(\\[pP](?:\{[\w=&^ -]++\}|[A-Z]))|\\.|(\(\?<)(?=\w)"


class Unknown(Exception):
    """A measure cannot be taken. The message says why."""


class Measurement(NamedTuple):
    value: int  # 0 or 1 for what is simply so or not
    detail: str


class CheckOutcome(NamedTuple):
    holds: bool | None
    detail: str
    absent: bool = False  # the scope selects nothing


@dataclass(frozen=True, slots=True)
class Count:
    noun: str  # with {s} where its plural has one
    function: Callable[[str], int]

    def read(self, text: str, budget: Budget) -> Measurement:
        return counted(self.function(text), self.noun)


@dataclass(frozen=True, slots=True)
class Feature:
    """Any other measure. The function gets the text, the budget and the arguments."""

    function: Callable[..., Measurement]
    arguments: tuple[Hashable, ...] = ()
    counts: bool = False

    def read(self, text: str, budget: Budget) -> Measurement:
        return self.function(text, budget, *self.arguments)


@dataclass(frozen=True, slots=True)
class Occurrences:
    """How often a phrase occurs, without overlap. Any white space stands for any other."""

    text: str
    whole_word: bool = False
    case_sensitive: bool = False
    as_read: bool = False  # markup hides no phrase, and a number is one word; neither is so in IFEval

    def read(self, text: str, budget: Budget) -> Measurement:
        forms = {text, prose.without_markup(text)} if self.as_read else {text}
        found = max(map(self.count, forms))
        return Measurement(found, f"{excerpt(self.text)} occurs {counted(found, 'time{s}').detail}")

    def count(self, text: str) -> int:
        phrase = " ".join(prose.comparable(self.text, self.case_sensitive).split())
        text = prose.comparable(text, self.case_sensitive)
        if " " in phrase:
            text = " ".join(text.split())
        if not self.whole_word or phrase not in text:
            return text.count(phrase)
        return sum(1 for _ in prose.as_word(phrase, text.isascii(), self.as_read).finditer(text))


@dataclass(frozen=True, slots=True)
class Edge:
    """Whether a phrase stands at the `start` or the `end` of the text, or is the `whole` of it."""

    side: str
    text: str
    whole_word: bool = False
    case_sensitive: bool = False
    within: str = ""  # characters that may stand around the text, as white space always may

    def read(self, text: str, budget: Budget) -> Measurement:
        text = text.strip().strip(self.within)
        verb = {"start": "starts with", "end": "ends with", "whole": "is"}[self.side]
        if self.found(text):
            return Measurement(1, f"{verb} {excerpt(self.text)}")
        # A repair needs all of the phrase, and enough of the text to show where they part.
        width = min(len(self.text) + 10, 5 * _LONGEST_EXCERPT)
        actual = excerpt(text, width, from_end=self.side == "end")
        return Measurement(0, f'{verb} {actual}, not "{self.text}"')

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

    def test(self, text: str, budget: Budget) -> CheckOutcome:
        budget.check()
        try:
            value, detail = self.measure.read(text, budget)
        except Unknown as reason:
            return CheckOutcome(None, str(reason))
        if isinstance(self.measure, Count | Occurrences) or getattr(self.measure, "counts", False):
            detail += f"; {self._wanted()}"
        return CheckOutcome(self.low <= value and (self.high is None or value <= self.high), detail)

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


class TextCheck(NamedTuple):
    """Holds if all of its bounds do, or with `either`, if one does."""

    bounds: tuple[Bound, ...]
    either: bool = False

    def test(self, text: str, budget: Budget) -> CheckOutcome:
        if len(self.bounds) == 1:
            return self.bounds[0].test(text, budget)
        outcomes = [bound.test(text, budget) for bound in self.bounds]
        found = {outcome.holds for outcome in outcomes}
        holds = next(value for value in (self.either, None, not self.either) if value in found)
        details = (outcome.detail for outcome in outcomes if outcome.holds is holds and outcome.detail)
        return CheckOutcome(holds, "; ".join(dict.fromkeys(details)))


def _words(text: str) -> int:
    if prose.hides_words(text):
        raise Unknown(
            "words cannot be counted in Thai, Lao, Burmese or Khmer, which put no space between them"
        )
    return prose.words(text)


def counted(number: int, noun: str) -> Measurement:
    return Measurement(number, f"{number:,} {noun.format(s='' if number == 1 else 's')}")


def excerpt(text: str, width: int = _LONGEST_EXCERPT, from_end: bool = False) -> str:
    if len(text) > width:
        text = f"...{text[-width:]}" if from_end else f"{text[:width]}..."
    return f'"{text}"'


def _in_case(text: str, budget: Budget, upper: bool) -> Measurement:
    if text.isupper() if upper else text.islower():
        return Measurement(1, "all in capitals" if upper else "all in lower case")
    at = next(
        (at for at, c in enumerate(text) if c.istitle() != upper and (c.islower() or c.istitle())), None
    )
    if at is None:
        return Measurement(
            0, f"has no {'capital' if upper else 'lower-case'} letters, or has title-case ones"
        )
    return Measurement(
        0, f"has {'lower case' if upper else 'a capital'} at {excerpt(text[at : at + 21], 20)}"
    )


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


def _library() -> Any:
    with needs("follows"):
        return import_module("langdetect.detector_factory")


def language_code(code: str) -> str:
    """The ISO 639-1 code in a tag such as `pt-BR`. One that can never be detected is refused."""
    known = sorted({name[:2] for name in os.listdir(_library().PROFILES_DIRECTORY)})
    bare = code.lower().replace("_", "-").partition("-")[0]
    if bare not in known:
        message = f"`{code[:40]}` is not the code of a language that can be detected"
        raise error("bad-constraint", message, advice=f"expected one of {', '.join(known)}")
    return bare


@cache
def _factory() -> Any:
    """Our own, as the library's shared one is seeded by chance, and loads in the file system's order."""
    library, profiles = _library(), []
    for name in sorted(os.listdir(library.PROFILES_DIRECTORY)):
        with open(os.path.join(library.PROFILES_DIRECTORY, name), encoding="utf-8") as file:
            profiles.append(file.read())
    factory = library.DetectorFactory()
    factory.load_json_profile(profiles)
    factory.set_seed(0)
    return factory


def read_language(text: str, budget: Budget, code: str, best_guess: bool = False) -> Measurement:
    if len(text) > _WINDOWS * _WINDOW:
        starts = (len(text) * at // _WINDOWS for at in range(_WINDOWS))
        sample = " ".join(text[start : start + _WINDOW - 1] for start in starts)
    else:
        sample = text
    letters = [c for c in sample if c.isalpha()]
    if not letters and not any(map(str.isalpha, text)):
        return Measurement(0, f"has no letters, so it is not in `{code}`")
    if not best_guess and len(letters) < _FEWEST_LATIN_LETTERS and all(c < "\u0250" for c in letters):
        raise Unknown("too short to tell its language")
    detector = _factory().create()
    detector.append(sample.lower())  # it skips words in capitals
    try:
        guesses = detector.get_probabilities()
    except _library().LangDetectException:
        guesses = []
    if not guesses or (guesses[0].prob < 0.5 and not best_guess):
        raise Unknown("its language is unclear")
    found = guesses[0].lang[:2]
    return Measurement(
        found == code, f"the language is `{found}`" + ("" if found == code else f", not `{code}`")
    )


@lru_cache(256)
def compiled(pattern: str) -> regex.Pattern[str]:
    with needs("follows"):
        import regex

    if len(pattern) > _LONGEST:
        raise _refused(pattern, f"it has more than {_LONGEST:,} characters")
    # Python's parser sizes the pattern, so whatever the two parsers would read differently is refused.
    if re.search(r"\[:\^?[\w =]+:\]", pattern):
        raise _refused(pattern, r"it has a POSIX class; write \p{L}, \d or the like")
    if re.search(r"(?<!\\)(?:\\\\)*+\(\?(?:[a-zA-Z]*x|#)", pattern):
        raise _refused(pattern, "the flag x and comments are not supported")
    plain = re.sub(_EXTENSION, lambda part: r"\w" if part[1] else "(?P<" if part[2] else part[0], pattern)
    if re.search(r"(?<!\\)(?:\\\\)*+\{[\d<=]*+[deis][\ddeis<=,+]*+[}:]", plain):
        raise _refused(pattern, r"its braces would ask for an inexact match; write \{ for a brace")
    try:
        with warnings.catch_warnings(action="ignore"):
            if _size(import_module("re._parser").parse(plain)) > _LARGEST:
                raise _refused(pattern, "its repeats are too large; count with `matches` instead")
        return regex.compile(pattern, regex.VERSION0)
    except (re.error, regex.error) as problem:
        raise _refused(pattern, str(problem).partition(" at position")[0]) from None
    except (RecursionError, OverflowError, ValueError):
        raise _refused(pattern, "it is too deeply nested, or its repeats are too large") from None


def _size(node: Any) -> int:
    if isinstance(node, tuple) and node and str(getattr(node[0], "name", "")).endswith("_REPEAT"):
        least, _, body = node[1]
        return 1 + (int(least) + 1) * _size(body)
    parts = getattr(node, "data", node)
    return sum(map(_size, parts)) or 1 if isinstance(parts, list | tuple) else 0


def _refused(pattern: str, cause: str) -> PolicyError:
    return error("bad-pattern", f"the pattern {excerpt(pattern)} cannot be used: {cause}")


@contextmanager
def _limited(pattern: str, text: str, budget: Budget) -> Iterator[float]:
    """A second, and one more for each MB, so that a runaway leaves time for the other constraints."""
    budget.check()
    try:
        yield max(0.001, min(budget.remaining(), 1 + len(text) / 2**20))
    except (TimeoutError, MemoryError):
        # Not `Unknown`, which would have the scope's next part tried, and take as long again.
        raise limit_reached(f"the pattern {excerpt(pattern)} took too long") from None


def find(pattern: str, text: str, budget: Budget, whole: bool = False) -> str | None:
    with _limited(pattern, text, budget) as seconds:
        match = (compiled(pattern).fullmatch if whole else compiled(pattern).search)(text, timeout=seconds)
    return None if match is None else match[0]


def _as_seen_by(pattern: str, text: str) -> str:
    """With CRLF as it is, `$` and `\\n\\n` would miss. A pattern that names CR wants to see it."""
    return text if re.search(r"\r|\\(?:r|x0[dD]|u000[dD]|015)", pattern) else prose.plain_newlines(text)


def read_pattern(text: str, budget: Budget, pattern: str, whole: bool) -> Measurement:
    text = _as_seen_by(pattern, text)
    found = find(pattern, text.strip() if whole else text, budget, whole)
    if found is not None:
        return Measurement(1, f"{excerpt(found)} matches /{pattern}/")
    return Measurement(
        0, f"{excerpt(text.strip())} does not match /{pattern}/" if whole else f"nothing matches /{pattern}/"
    )


def read_matches(text: str, budget: Budget, pattern: str) -> Measurement:
    with _limited(pattern, text, budget) as seconds:
        found = len(compiled(pattern).findall(_as_seen_by(pattern, text), timeout=seconds))
    return Measurement(found, f"/{pattern}/ matches {counted(found, 'time{s}').detail}")
