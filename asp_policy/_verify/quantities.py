"""Finds the numbers and dates in a passage, each with its unit and with what qualifies it."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

from asp_policy._model.amounts import typed_amount
from asp_policy._model.values import BadValue
from asp_policy._verify.passages import Passage
from asp_policy._verify.words import DATA, NEARLY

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
