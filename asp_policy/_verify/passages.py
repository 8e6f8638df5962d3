"""A question or an answer as words in clauses, and its numbers and dates with their units.

A quotation is always read with the clause around it.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from asp_policy._model.amounts import typed_amount
from asp_policy._model.values import BadValue
from asp_policy._verify.words import AUXILIARIES, DATA, NEARLY, stem

# A figure and a contraction are each one word, so `500` is not in `2,500`, nor `can` in `can't`.
# A sign such as a cross is a word too: it can reverse what stands beside it.
_WORD = re.compile(r"""\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)*|[^\w\s.,;:!?'"()\[\]*`#•…-]""")
_NUMBERING = re.compile(r"^[ \t]*\d{1,2}[.)](?=[ \t]+[^\W\d])", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?…]\S*\s|\n\s*[\n*•#-]")
_CLAUSE_END = re.compile(r"[,;:()]|\s-|-\s|--")
_OPENERS = frozenset({
    "and", "but", "because", "since", "although", "though", "so", "while", "whereas", "which", "if", "unless",
    "until", "once", "when", "without", "provided", "assuming", "except", "then", "however",
})  # fmt: skip
_LOOK_ALIKES = str.maketrans("’‘ʼ“”„«»–—‐‑−\u00a0\u202f", '\'\'\'"""""-;---  ')

UNITS: dict[str, frozenset[str]] = {
    spelling: frozenset(unit for unit, others in DATA["units"].items() if spelling in others.split())
    for spellings in DATA["units"].values()
    for spelling in spellings.split()
}
PERIODS: dict[str, str] = {
    word: period for period, words in DATA["periods"].items() for word in words.split()
}
_BOUNDS = [text for side in ("before", "after") for op, text in DATA[side].items() if op != "~"]
QUALIFIERS = frozenset(re.findall(r"[a-z]+", " ".join(_BOUNDS))) - {"first"} | NEARLY
# Only these are exact: a month is no fixed number of days.
FACTORS = {("year", "month"): Fraction(12), ("week", "day"): Fraction(7), ("hour", "minute"): Fraction(60)}
FACTORS |= {(small, large): 1 / factor for (large, small), factor in FACTORS.items()}

_SPELT = {word: value for value, word in enumerate(DATA["numbers"]["small"].split())}
_SPELT |= {word: 10 * value for value, word in enumerate(DATA["numbers"]["tens"].split(), 2)}
_SCALES: dict[str, int] = DATA["numbers"]["scales"]

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_MOMENT = re.compile(
    rf"(?<![\w.,])(?:\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}"
    rf"|{_NTH}(?: of)? {_MONTH},? \d{{4}}"
    rf"|{_MONTH} {_NTH},? \d{{4}})(?!\d)"
    r"(?P<clock>(?:t|,? at |,? )\d\d?(?::\d\d){0,2}(?:(?<=:\d\d)|(?= ?[ap]m\b))(?: ?[ap]m\b)?"
    r"(?:z\b|[+-]\d\d:?\d\d| (?:utc|gmt|[a-z]{1,2}[sde]t)\b(?:[+-][\d:]+)?)?)?"
)
_WORDS = "|".join(sorted(_SPELT, key=len, reverse=True))
_LARGE = "|".join(word for word in _SCALES if len(word) > 1)
_NUMBER = re.compile(
    rf"(?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+|(?<!\d{{4}})[ ']\d{{3}}(?!\d))*)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"|\b(?P<spelt>(?:{_WORDS}|a(?= (?:{_LARGE})\b))(?:[ -](?:{_WORDS}|{_LARGE})\b"
    rf"|(?:(?<=hundred)|(?<=thousand)) and (?:{_WORDS})\b)*)\b"
    r"|\b(?P<article>an?)(?= (?:year|month|week|day|hour)\b)"
)
_UNIT = "|".join(re.escape(s) + r"\b" * s[-1].isalpha() for s in sorted(UNITS, key=len, reverse=True))
_UNIT_BEFORE = re.compile(r"(?:(?P<land>\b[a-z]{1,2})?(?P<sign>[€$£¥₹])|\b(?P<code>[a-z]{3})) ?-?$")
_UNIT_AFTER = re.compile(rf"\+?[ -]?(?:(?:full|whole|calendar|business|working|us) )?({_UNIT})'?")
_PERIOD = re.compile(
    rf"(?: gross| net)?(?:(?: an?| per| each| every| ?/) ?({'|'.join(PERIODS)})\b"
    r"| (\w+ly|each|apiece)\b| (per) )"
)
_BEFORE: list[tuple[str, re.Pattern[str]]] = [
    (op, re.compile(rf"(?<!\w)(?:{words})(?: the| an?)? ?$")) for op, words in DATA["before"].items()
]
_AFTER: list[tuple[str, re.Pattern[str]]] = [
    (op, re.compile(rf"[ -]?(?:{words})(?!\w)")) for op, words in DATA["after"].items()
]
_SINCE = re.compile(r"\b(?:joined|started|began|hired)\b[^.,;]*$")
_RANGE = re.compile(r" ?(?:-|to|or|/) ?")


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # in lower case
    stem: str
    start: int
    end: int
    clause: int
    sentence: int


def folded(text: str) -> str:
    """Text in lower case, with plain punctuation and digits, and with every character in its place."""
    plain = (str(unicodedata.decimal(c, c)) for c in text.translate(_LOOK_ALIKES))
    return "".join(c.lower() if len(c.lower()) == 1 else c for c in plain)


def visible(text: str) -> str:
    """Without the invisible characters that could split a `not` in two."""
    return "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) != "Cf")


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(visible(text)))


class Passage:
    """A stretch of it is a `range` of the positions of its words."""

    def __init__(self, text: str) -> None:
        self.text = text = visible(text)
        self.plain = _NUMBERING.sub(lambda match: "•".rjust(len(match[0])), folded(text))
        self.words: list[Word] = []
        self.asking: set[int] = set()  # the sentences that end with a question mark
        self._clauses: dict[int, range] = {}
        clause = sentence = end = 0
        for position, match in enumerate(_WORD.finditer(self.plain)):
            gap, word = self.plain[end : match.start()], match[0]
            before = self.words[-1].text if self.words else ""
            self.asking.update([sentence] if "?" in gap else [])
            sentence += (ends := bool(_SENTENCE_END.search(gap)))
            opens = word in _OPENERS and before not in ("only", "not")
            opens = opens or bool(
                re.match(r"(?:only (?:if|when|once)|with no|as long as)\b", self._rest(match))
            )
            # A line that goes on in lower case was only wrapped.
            breaks = "\n" in gap and not text[match.start()].islower()
            clause += bool(ends or opens or breaks or _CLAUSE_END.search(gap))
            self.words.append(Word(word, stem(word), match.start(), end := match.end(), clause, sentence))
            self._clauses[clause] = range(self._clauses.get(clause, [position])[0], position + 1)
        self.asking.update([sentence] if "?" in self.plain[end:] else [])

    def _rest(self, match: re.Match[str]) -> str:
        return self.plain[match.start() : match.start() + 20]

    def find(self, quotation: str) -> list[range]:
        """Each place where its words stand, whole and in order."""
        wanted, own = words_of(_NUMBERING.sub("", quotation)), [word.text for word in self.words]
        size = len(wanted)
        starts = (start for start, word in enumerate(own) if wanted and word == wanted[0])
        return [range(start, start + size) for start in starts if own[start : start + size] == wanted]

    def clauses(self, stretch: Iterable[int]) -> list[range]:
        """The whole of each clause that a stretch touches."""
        return [self._clauses[n] for n in dict.fromkeys(self.words[position].clause for position in stretch)]

    def sentences(self, stretch: Iterable[int]) -> list[int]:
        """The positions of all the words of each sentence that a stretch touches."""
        touched = {self.words[position].sentence for position in stretch}
        return [position for position, word in enumerate(self.words) if word.sentence in touched]

    def asked(self) -> list[range]:
        """The clauses that ask something."""
        clauses = [c for c in self._clauses.values() if self.words[c.start].sentence in self.asking]
        opening = [[word for word in self.said(c) if word not in _OPENERS][:1] for c in clauses]
        direct = [c for c, first in zip(clauses, opening, strict=True) if not AUXILIARIES.isdisjoint(first)]
        return direct or clauses

    def said(self, stretch: Iterable[int]) -> list[str]:
        return [self.words[position].text for position in stretch]

    def stems(self, stretch: Iterable[int]) -> set[str]:
        return {self.words[position].stem for position in stretch}

    def quote(self, stretch: range) -> str:
        return self.text[self.words[stretch[0]].start : self.words[stretch[-1]].end]

    def between(self, start: int, end: int) -> range:
        """The words that overlap these characters."""
        inside = [n for n, word in enumerate(self.words) if word.end > start and word.start < end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)


def runs(positions: Iterable[int]) -> list[range]:
    found: list[range] = []
    for position in sorted(set(positions)):
        if found and found[-1].stop == position:
            found[-1] = range(found[-1].start, position + 1)
        else:
            found.append(range(position, position + 1))
    return found


@dataclass(frozen=True, slots=True)
class Quantity:
    at: range  # its own words, without the unit
    value: Fraction | None = None  # None for a date, and for digits that can be read in two ways
    moment: str | None = None  # a date, with any time of day, as it is written
    units: frozenset[str] = frozenset()  # `pounds` may be either of two
    period: str | None = None  # as in `a month`
    op: str = "="  # or `~`, for a rough figure
    figure: bool = True  # False for a bare `one`, which is as often a pronoun


def quantities(passage: Passage) -> list[Quantity]:
    text = passage.plain
    found: list[tuple[int, int, Quantity]] = []
    for match in _MOMENT.finditer(text):
        quantity = Quantity(passage.between(*match.span()), moment=match[0])
        found.append((*match.span(), replace(quantity, op=_qualifier(text, *match.span()))))
    text = _MOMENT.sub(lambda match: "#" * len(match[0]), text)
    end, previous = 0, None
    for match in _NUMBER.finditer(text):
        if match.start() < end:
            continue  # the `a month` of `900 a month`
        gap_start = end
        start, end, quantity = _quantity(passage, text, match)
        if previous and _RANGE.fullmatch(text[gap_start:start].rstrip("-") or "-") and start > gap_start:
            quantity = replace(quantity, op="~")
            found[-1] = (*found[-1][:2], replace(previous, op="~"))
        elif previous and text[gap_start:start] == " and " and text[: found[-1][0]].endswith("between "):
            quantity = replace(quantity, op="<=")
            found[-1] = (*found[-1][:2], replace(previous, units=previous.units or quantity.units))
        found.append((start, end, previous := quantity))
    return [quantity for _, _, quantity in sorted(found, key=lambda item: item[0])]


def _quantity(passage: Passage, text: str, match: re.Match[str]) -> tuple[int, int, Quantity]:
    start, end = match.span()
    units: frozenset[str] = frozenset()
    before = _UNIT_BEFORE.search(text, max(0, start - 6), start)
    if before and (own := _currencies(before["sign"] or before["code"])):
        # `HK$` is some other dollar.
        units, start = own if before["land"] in (None, "us") else frozenset({"OTHER"}), before.start()
    if after := _UNIT_AFTER.match(text, end):
        units, end = UNITS[after[1]], after.end()
    period = None
    if rate := _PERIOD.match(text, end):
        period = PERIODS.get(rate[1] or rate[2] or "") or ("item" if rate[3] or rate[2] == "each" else None)
        end = rate.end() if period else end
    value = _value(match)
    if value and re.search(r"(?:^|[\s(€$£])-[€$£]?$|\bminus [€$£]?$", text[: match.start()][-9:]):
        value = -value
    op = ">=" if text[match.end() :].startswith("+") else _qualifier(text, start, end)
    figure = bool(units) or match[0] != "one"
    return start, end, Quantity(passage.between(*match.span()), value, None, units, period, op, figure)


def _currencies(mark: str) -> frozenset[str]:
    return frozenset(unit for unit in UNITS.get(mark, ()) if unit.isupper())


def _qualifier(text: str, start: int, end: int) -> str:
    lead = text[max(0, start - 30) : start]
    if sign := re.search(r"([<>]=?|[≤≥]) ?$", lead):
        return {"≤": "<=", "≥": ">="}.get(sign[1], sign[1])
    ops = [op for op, pattern in _AFTER if pattern.match(text, end)]
    if text.startswith(" ago", end) and _SINCE.search(text, max(0, start - 40), start):
        ops = []  # `I joined 4 months ago` is a length of time
    return (ops or [op for op, pattern in _BEFORE if pattern.search(lead)] or ["="])[0]


def _value(match: re.Match[str]) -> Fraction | None:
    if match["article"]:
        return Fraction(1)
    if match["spelt"]:
        return _spelt(re.split(r"[ -](?:and )?", match["spelt"]))
    with suppress(BadValue):
        # With the dollar sign, `1,200` is read as English has it, and `1.200` is refused as ambiguous.
        number, places = typed_amount(f"${match['digits']}", "", 0)
        return Fraction(number, 10**places) * _SCALES.get(match["scale"], 1)
    return None


def _spelt(words: list[str]) -> Fraction | None:
    total = group = 0
    for word in words:
        if word == "hundred":
            group *= 100
        elif word in _SCALES:
            total, group = total + group * _SCALES[word], 0
        elif group % (10 if _SPELT.get(word, 1) < 10 else 100):
            return None  # `two fifty`
        else:
            group += _SPELT.get(word, 1)
    return Fraction(total + group)
