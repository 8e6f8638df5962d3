"""Settles the cells that two conventions read differently: `2.500` and `01/02/2026`.

The evidence is the rest of the cell's own column, all of it, and one cell that disagrees leaves the question
open. A settled cell is spelt anew in a form that has one reading. Any other is an error in its row.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from asp_policy._base.errors import error
from asp_policy._model.amounts import TWO_READINGS, plain_characters
from asp_policy._model.facts import scalar_reader
from asp_policy._model.model import AMOUNTS, NUMERIC, Type
from asp_policy._model.values import BadValue
from asp_policy._rows.chunks import PROBLEM, CaseSource, Chunk

_NUMBER = re.compile(r"([^0-9]*?)([.,]?[0-9](?:[0-9.,' ]*[0-9])?)([^0-9]*)")
_DATE = re.compile(r"([0-9]{1,2})([./-] ?)([0-9]{1,2})\2[0-9]{4}")
_MOST_EVIDENCE_NEEDED = 5


@dataclass(frozen=True)
class Locale:
    """What the caller says of every column."""

    decimal_mark: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


def disambiguated(source: CaseSource, types: Mapping[str, Type], locale: Locale) -> Iterator[Chunk]:
    """The source's chunks. It is read once more if a cell needs the evidence of its column."""
    if source.is_json and locale != Locale():
        raise error("usage", "JSON has one way to write a number or a date, so no other can be named")
    columns: dict[str, _Numbers | _Dates] = {
        name: _Numbers(name, declared, source.separator, locale.decimal_mark)
        if declared.kind in AMOUNTS
        else _Dates(source.separator, locale.date_order)
        for name, declared in types.items()
        if declared.kind in NUMERIC and source.spellings.get(name) == "text"
    }

    def texts(facts: pl.DataFrame) -> list[tuple[_Numbers | _Dates, pl.Series]]:
        return [(columns[c.name], c) for c in facts if c.name in columns and c.dtype == pl.String]

    def survey() -> None:
        for chunk in source.again() if source.again else ():
            for column, cells in texts(chunk.facts.filter(chunk.facts[PROBLEM].is_null())):
                for shape, count in column.shapes(cells.drop_nulls()).alias("").value_counts().iter_rows():
                    column.seen.update(dict.fromkeys(column.shows(plain_characters(shape)), count))

    surveyed = False
    for chunk in source.chunks:
        facts = chunk.facts
        for column, cells in texts(facts):
            rows = cells.str.contains(column.MAY_BE_AMBIGUOUS).arg_true()
            shapes = column.shapes(cells.gather(rows))
            plain = {shape: plain_characters(shape) for shape in shapes.unique()}
            if ambiguous := {shape: text for shape, text in plain.items() if column.is_ambiguous(text)}:
                if not (surveyed or column.stated):
                    survey()
                    surveyed = True
                readings = {shape: column.reading(text) for shape, text in ambiguous.items()}
                chosen = shapes.replace_strict(readings, default=None, return_dtype=pl.String)
                facts = _rewritten(facts, cells, rows, chosen, column.REWRITES)
        yield replace(chunk, facts=facts)


def _rewritten(
    facts: pl.DataFrame,
    cells: pl.Series,
    rows: pl.Series,
    readings: pl.Series,
    rewrites: Mapping[str, tuple[str, str]],
) -> pl.DataFrame:
    """Each of `rows` has a reading: the name of a rewrite, or else the end of a message."""
    cells, problems = cells.clone(), facts[PROBLEM].clone()
    for reading in readings.drop_nulls().unique():
        places = rows.filter(readings == reading)
        texts = cells.gather(places)
        if reading in rewrites:
            cells = cells.scatter(places, texts.str.replace(*rewrites[reading]))
        else:
            messages = f"`{cells.name}` is " + texts.str.strip_chars() + f", {reading}"
            problems = problems.scatter(places, problems.gather(places).fill_null(messages))
    return facts.with_columns(cells, problems)


def _is_enough(evidence: int, ambiguous: int, is_likely: bool) -> bool:
    """At most one of two readings is likely, so no change to one cell leads from either to the other.

    Many ambiguous cells need more evidence, or a typo would decide them all.
    """
    return evidence >= min(_MOST_EVIDENCE_NEEDED, (1 if is_likely else 2) + ambiguous // 4)


class _Numbers:
    MAY_BE_AMBIGUOUS = r"[.,，．](\d{3})(\D*)$"
    REWRITES: Mapping[str, tuple[str, str]] = {
        "thousands": (MAY_BE_AMBIGUOUS, "${1}${2}"),
        "decimals": (MAY_BE_AMBIGUOUS, ".${1}0${2}"),
    }

    def __init__(self, name: str, declared: Type, separator: str, decimal_mark: str | None) -> None:
        self.stated = decimal_mark and {"point": ".", "comma": ","}[decimal_mark]
        self.seen: Counter[tuple[str, str]] = Counter()  # by mark, and by what cells show of it
        self._declared, self._separator = declared, separator
        self._read = scalar_reader(name, replace(declared, low=None, high=None), None)

    def shapes(self, cells: pl.Series) -> pl.Series:
        """Cells of one shape show the same, and are read in the same way."""
        return cells.str.replace_all("[2-9]", "1")

    def is_ambiguous(self, text: str) -> bool:
        found = _NUMBER.fullmatch(text)
        if not (found and re.fullmatch(TWO_READINGS, found[2])):
            return False
        # By itself, `$2,500` has one reading, and so has `2.500` in a type with three places.
        is_bare = text.lstrip("+-") == found[2]
        return bool(self.stated) or is_bare or not self._is_readable(text)

    def shows(self, text: str) -> list[tuple[str, str]]:
        if not (found := _NUMBER.fullmatch(text)):
            return []
        digits = found[2]
        marks = re.findall("[.,]", digits)
        if not marks:
            return [("", "short")] if len(digits) < 4 else []
        mark = marks[-1]
        if self.is_ambiguous(text):
            is_odd = digits.endswith("0") and not digits.endswith("000")
            return [(mark, "ambiguous"), *[(mark, "no whole decimal")] * is_odd]
        groups = marks.count(mark) > 1 or re.fullmatch(TWO_READINGS, digits)
        decimal = _other(mark) if groups else mark
        if not self._is_readable(text):  # a number that does not fit can raise a doubt, but settle nothing
            return [] if text.lstrip("+-") != digits else [(decimal, "seen")]
        is_long = not groups and len(digits.rpartition(mark)[2]) >= 3
        return [(decimal, "seen"), (decimal, "decimal"), *[(decimal, "three places")] * is_long]

    def reading(self, text: str) -> str:
        found = _NUMBER.fullmatch(text)
        assert found
        mark, seen, scale = found[2][-4], self.seen, self._declared.places
        if self.stated:
            return "decimals" if mark == self.stated else "thousands"
        ambiguous, other = seen[mark, "ambiguous"], _other(mark)
        if not seen[mark, "seen"]:
            # Where commas separate the cells, a decimal comma is more often a slip than the rule.
            is_likely = scale < 3 and other != self._separator
            # Read as a decimal, `1.200` is no count, and whatever writes `350` would have written `1.2`.
            is_usual = (mark, self._separator) in ((",", ","), (".", ";"))
            is_count = self._declared.kind == "int" and is_usual and seen[mark, "no whole decimal"]
            if _is_enough(seen[other, "decimal"], ambiguous, is_likely) or (
                is_count and not seen[other, "ambiguous"] and _is_enough(seen["", "short"], ambiguous, True)
            ):
                return "thousands"
        if not seen[other, "seen"]:
            # For a type with two places, `2.50` does not show that `2.500` is the same amount.
            evidence = seen[mark, "decimal" if scale >= 3 else "three places"]
            as_we_write = scale >= 3 and mark == "." and self._separator == ","
            is_refused = scale < 3 and seen[mark, "seen"] and not found[2].endswith("0")  # for its places
            if as_we_write or is_refused or _is_enough(evidence, ambiguous, False):
                return "decimals"
        both = seen[mark, "seen"] and seen[other, "seen"]
        return (
            f"which is ambiguous: the {'comma' if mark == ',' else 'point'} could mark thousands or "
            f"decimals, and its column {'has both conventions' if both else 'does not show which'} "
            "(settle it with --decimal-mark point or --decimal-mark comma; in Python, decimal_mark=)"
        )

    def _is_readable(self, text: str) -> bool:
        try:
            self._read(text)
        except BadValue:
            return False
        return True


def _other(mark: str) -> str:
    return "." if mark == "," else ","


class _Dates:
    MAY_BE_AMBIGUOUS = r"^\W*(\d{1,2})\W+(\d{1,2})\W+(\d{4})"
    REWRITES: Mapping[str, tuple[str, str]] = {
        "dmy": (MAY_BE_AMBIGUOUS, "${3}-${2}-${1}"),
        "mdy": (MAY_BE_AMBIGUOUS, "${3}-${1}-${2}"),
    }

    def __init__(self, separator: str, date_order: str | None) -> None:
        self.stated = date_order
        self.seen: Counter[tuple[str, str]] = Counter()  # by the mark between the numbers, and by order
        self._separator = separator

    def shapes(self, cells: pl.Series) -> pl.Series:
        return cells.str.extract(self.MAY_BE_AMBIGUOUS, 0).fill_null("")

    def is_ambiguous(self, text: str) -> bool:
        return any(self.stated or order == "ambiguous" for _, order in self.shows(text))

    def shows(self, text: str) -> list[tuple[str, str]]:
        if not (found := _DATE.fullmatch(text)):
            return []
        first, second = int(found[1]), int(found[3])
        if first == second or not (1 <= min(first, second) <= 12 and max(first, second) <= 31):
            return []
        order = "dmy" if first > 12 else "mdy" if second > 12 else "ambiguous"
        return [(found[2][0], order), ("", order)]

    def reading(self, text: str) -> str:
        (mark, own), _ = self.shows(text)
        if self.stated:
            return (
                self.stated
                if own in (self.stated, "ambiguous")
                else f"which is not in the order {self.stated}"
            )
        # Dates with another mark come from elsewhere: they can raise a doubt, but settle nothing.
        seen, likely = self.seen, "dmy" if mark == "." or self._separator == ";" else "mdy"
        for order, other in (("dmy", "mdy"), ("mdy", "dmy")):
            if not seen["", other] and _is_enough(seen[mark, order], seen[mark, own], order == likely):
                return order
        both = seen["", "dmy"] and seen["", "mdy"]
        return (
            "which is ambiguous: either the day or the month could come first, and its column "
            f"{'has both orders' if both else 'does not show which'} "
            "(settle it with --date-order dmy or --date-order mdy; in Python, date_order=)"
        )
