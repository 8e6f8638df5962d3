"""The date functions in linear arithmetic."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.smt_text import numeral
from asp_policy._language.months import month_of, month_start

if TYPE_CHECKING:
    from asp_policy._engine.smt import Translation

_MOST_NEIGHBOURS = 8
_MOST_CORRECTIONS = 6


class _Date(NamedTuple):
    month: str  # numbered as in `months.month_start`
    day: str  # from 0
    last: str  # the month's last day


class Calendar:
    def __init__(self, translation: Translation, circuit: Circuit) -> None:
        self._smt = translation
        self._circuit = circuit
        self._dates: dict[int, _Date] = {}
        self._months: list[_Month] = []

    def add_months(self, result: int, day: int, count: int) -> str:
        date, smt = self._date(day), self._smt
        month = self._month(smt.fresh(value=f"(+ {date.month} {smt.number(count)})"), result)
        same_day = smt.fresh(value=f"(ite (<= {date.day} {month.last}) {date.day} {month.last})")
        self._dates[result] = _Date(month.number, same_day, month.last)
        return f"(+ {month.start} {same_day})"

    def months_between(self, first: int, second: int) -> str:
        a, b = self._date(first), self._date(second)
        return f"(- {b.month} {a.month} (ite (and (< {b.day} {b.last}) (> {a.day} {b.day})) 1 0))"

    def _date(self, node: int) -> _Date:
        low, smt = self._circuit.low[node], self._smt
        if low == self._circuit.high[node]:
            start, last = _start_and_last(month_of(low))
            return _Date(numeral(month_of(low)), str(low - start), str(last))
        if node not in self._dates:
            month, day = self._month(smt.fresh(), node), smt.fresh()
            smt.require(f"(and (<= 0 {day} {month.last}) (= {smt.number(node)} (+ {month.start} {day})))")
            self._dates[node] = _Date(month.number, day, month.last)
        return self._dates[node]

    def _month(self, month: str, node: int) -> _Month:
        smt = self._smt
        new = _Month(smt, node, month, smt.fresh(), smt.fresh())
        # Every month starts within three days of where months of the average length would put it.
        drift = f"(- (* 4800 (- {new.start} {numeral(month_start(0))})) (* 146097 {month}))"
        smt.require(f"(and (<= 27 {new.last} 30) (<= (- 14400) {drift} 14400))")
        for old in self._months[-_MOST_NEIGHBOURS:]:
            smt.require(
                f"(=> (= {month} {old.number}) (and (= {new.start} {old.start}) (= {new.last} {old.last})))"
            )
            for a, b in (old, new), (new, old):
                between, gap = f"(- {b.number} {a.number} 1)", f"(- {b.start} {a.start} {a.last} 1)"
                smt.require(f"(=> (< {a.number} {b.number}) (<= (* 28 {between}) {gap} (* 31 {between})))")
        self._months.append(new)
        smt.approximations.append(new)
        return new


@dataclass
class _Month:
    """The exact calendar slows Z3 badly, so a month is roughly placed, and corrected where it errs."""

    smt: Translation
    node: int
    number: str
    start: str
    last: str
    finite: bool = True
    corrections: int = 0

    def is_wrong(self, model: Mapping[str, int]) -> bool:
        return (model[self.start], model[self.last]) != _start_and_last(model[self.number])

    def holding(self, model: Mapping[str, int]) -> str:
        return f"(= {self.number} {numeral(model[self.number])})"

    def correction(self, model: Mapping[str, int]) -> str:
        self.corrections += 1
        if self.corrections > _MOST_CORRECTIONS:
            return self._exactly()
        start, last = _start_and_last(model[self.number])
        return f"(=> {self.holding(model)} (and (= {self.start} {numeral(start)}) (= {self.last} {last})))"

    def _exactly(self) -> str:
        """Writes the month in the calendar's own cycles: 400 years, a century, four years and a year."""
        era, century, quad, year, within, offset = (self.smt.fresh() for _ in range(6))
        cycles = era, century, quad, year
        leap = f"(and (>= {year} 3) (or (<= {quad} 23) (>= {century} 3)))"
        days_in_cycles, origin = _weighted(cycles, (146_097, 36_524, 1461, 365)), month_start(0)
        parts = [
            f"(<= 0 {century} 3) (<= 0 {quad} 24) (<= 0 {year} 3) (<= 0 {within} 11) (<= 0 {offset} 337)",
            f"(= {self.number} (+ {_weighted(cycles, (4800, 1200, 48, 12))} {within}))",
            f"(= {self.start} (+ {days_in_cycles} {offset} {numeral(origin)}))",
        ]
        for number in range(12):
            start, last = _start_and_last(number)
            days = f"(ite {leap} 28 27)" if number == 11 else last
            parts.append(
                f"(=> (= {within} {number}) (and (= {offset} {start - origin}) (= {self.last} {days})))"
            )
        return f"(and {' '.join(parts)})"


def _start_and_last(month: int) -> tuple[int, int]:
    return month_start(month), month_start(month + 1) - month_start(month) - 1


def _weighted(names: tuple[str, ...], weights: tuple[int, ...]) -> str:
    return " ".join(f"(* {weight} {name})" for name, weight in zip(names, weights, strict=True))
