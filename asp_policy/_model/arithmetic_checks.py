"""Refuses arithmetic that is defined, but is not what it seems: a lost fraction, a currency, a timezone."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Final, TypeAlias

from asp_policy._base.errors import Diagnostic
from asp_policy._model.clauses import linear_form
from asp_policy._model.corrections import corrected, extent, fix_of, with_line
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.time_checks import days_meant
from asp_policy._model.types import (
    DATETIME,
    EPOCH,
    NUMBERS,
    ROUNDINGS,
    Fractions,
    ValueType,
    truncates,
    written_number,
)
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.spelling import spell
from asp_policy._syntax.tree import Constant, Operation, Term

# Of a term of the statement at hand: its type, and the whole numbers that it is written to be.
TypeOf: TypeAlias = Callable[[Term], ValueType]
NumbersOf: TypeAlias = Callable[[Term], list[int]]

_ADDITIVE = ("+", "-", "\\", "@min", "@max")
_UTC = {"utc", "uct", "gmt", "gmt0", "gmt+0", "gmt-0", "greenwich", "universal", "zulu"}
_HUNDRED = Constant(100)
_HOUR, _DAY = 3600, 86400


class ArithmeticChecker:
    def __init__(self, program: Unchecked, problems: Problems, zone: str | None) -> None:
        self._program = program
        self._problems = problems
        self._zone = None if zone is None or zone.lower().removeprefix("etc/") in _UTC else zone
        # Both by the division's identity. One may be seen to matter before its own statement is checked.
        self._truncating: dict[int, tuple[Entry, Operation]] = {}
        self._consequences: dict[int, tuple[str, Entry]] = {}
        self._scaled: dict[int, Operation] = {}  # a product of the quotient and something but its divisor
        self._compared: dict[int, Entry] = {}
        self._in_dates: set[int] = set()  # as in `12/31/2026`, which has a refusal of its own

    def operation(self, entry: Entry, node: Operation, operands: list[ValueType]) -> None:
        if truncates(node, operands):
            self._truncating.setdefault(id(node), (entry, node))
        if node.op == "/" and days_meant(node):
            self._in_dates |= {id(node), id(node.args[0])}
        if node.op.partition("'")[0] in ROUNDINGS:
            first = node.args[0]
            if node.op != "@trunc" or (isinstance(first, Operation) and first.op == "*"):
                self._note(operands[0], "is rounded", entry)
        elif node.op in _ADDITIVE:
            self.together(entry, node, operands, "added" if node.op in "+-" else "compared")
        elif node.op in ("*", "/", "**"):
            self._meet_fractions(entry, operands)
            for held, factor in zip(operands, node.args[::-1], strict=True) if node.op == "*" else ():
                for division in held.truncations:
                    # An amount that another rule has rounded is often multiplied later, and rightly so.
                    is_here = self._truncating.get(id(division), (None,))[0] is entry
                    if (is_here and factor != division.args[1]) or _is_percentage(division, factor):
                        self._scaled.setdefault(id(division), node)
        elif node.op in ("^", "&", "?"):
            self._bitwise(entry, node, operands)

    def _bitwise(self, entry: Entry, node: Operation, operands: list[ValueType]) -> None:
        is_fractional = any(held.fractions is Fractions.ANY for held in operands)
        base, exponent = map(written_number, node.args)
        is_power = base in (2, 10) or exponent in (2, 3) or None not in (base, exponent)
        if not (is_fractional or (node.op == "^" and is_power)):
            return
        at, fix = extent(self._program, entry, node), None
        if at and node.op == "^" and at.text.count("^") == 1:
            fix = fix_of(at.replaced(at.text.replace("^", "**")))
        message = f"`{node.op}` works on the bits of whole numbers"
        advice = with_line("for a power, write `**`", fix)
        if is_fractional:
            message += ", but this may have a fraction"
            advice += "; if bits are meant, take `@trunc(...)` first"
        severity: Final = "error" if is_fractional else "warning"
        self._problems.add(Diagnostic("bitwise", message, entry.span(node), advice, severity, fix))

    def compared(self, entry: Entry, types: Sequence[ValueType]) -> None:
        for held in types:
            for division in held.truncations:
                self._compared.setdefault(id(division), entry)

    def together(self, entry: Entry, place: Term, types: Sequence[ValueType], use: str) -> None:
        """Checks values that are added or compared."""
        self._meet_fractions(entry, types)
        for a, b in combinations(dict.fromkeys(held.currencies for held in types if held.currencies), 2):
            if a.isdisjoint(b):
                one, other = (" or ".join(sorted(codes)) for codes in (a, b))
                advice = "convert one first, by multiplying it by a rate: `Amount * Rate` has no currency"
                self._problems.error(
                    "currency", f"{one} and {other} are {use} here", entry.span(place), advice
                )

    def _meet_fractions(self, entry: Entry, types: Sequence[ValueType]) -> None:
        if any(held.fractions is Fractions.ANY for held in types):
            for held in types:
                self._note(held, "meets a number that may have a fraction", entry)

    def _note(self, held: ValueType, consequence: str, entry: Entry) -> None:
        for division in held.truncations:
            self._consequences.setdefault(id(division), (consequence, entry))

    def finish(self) -> None:
        for key, (entry, division) in self._truncating.items():
            if key in self._consequences:
                self._report_truncation(entry, division, *self._consequences[key])
            elif (key in self._scaled or key in self._compared) and key not in self._in_dates:
                self._check_whole(entry, division)

    def _check_whole(self, entry: Entry, division: Operation) -> None:
        """Among whole numbers, truncating is often meant. It is not in `3 / 4`, nor in `A / B * 100`."""
        product, user = self._scaled.get(id(division)), self._compared.get(id(division))
        at = extent(self._program, entry, division)
        digits = re.fullmatch(r"([1-9]\d{0,8})\s*/\s*([1-9]\d{0,8})", at.text) if at else None
        if digits and int(digits[1]) < int(digits[2]):
            self._report_truncation(entry, division, "is 0", entry)
        elif product and user:
            is_ratio = bool(digits) or written_number(division.args[1]) is None
            is_sure = is_ratio and {*product.args} == {division, _HUNDRED}
            self._report_truncation(entry, division, "is multiplied and compared", user, is_sure=is_sure)

    def _report_truncation(
        self, entry: Entry, division: Operation, consequence: str, user: Entry, *, is_sure: bool = True
    ) -> None:
        there = user.statement.span
        where = "" if user.parsed is entry.parsed else f" at {there.file}:{there.line}"
        message = f"this `/` between whole numbers drops the remainder, and the result {consequence}{where}"
        at, by = (extent(self._program, entry, term) for term in (division, division.args[1]))
        if at and by and by.parsed is at.parsed and by.text.isdigit():
            exact = fix_of((by.after(".0"),))
        else:
            exact = fix_of(at and (at.before("1.0 * "),))
        meant = fix_of(at and at.wrapped("@trunc(", ")"), is_safe=True)
        keep = with_line("to keep the fraction, make one side a decimal", exact)
        drop = corrected(meant) if meant else "`@trunc(A / B)`"
        advice = f"{keep}; to drop it, say so: {drop}"
        if _rounds_up(division):
            advice = f"this rounds up by dropping the fraction, so say so: {drop}; {keep}"
        severity: Final = "error" if is_sure else "warning"
        self._problems.add(Diagnostic("truncation", message, entry.span(division), advice, severity, meant))

    def clock(self, entry: Entry, node: Operation, type_of: TypeOf, numbers_of: NumbersOf) -> None:
        """`T / 86400` is the day in UTC, and `T / 60 / 60` the hour."""
        if not self._zone:
            return
        instant, divisor = node.args[0], 1
        while (
            isinstance(instant, Operation) and instant.op == "/" and (by := written_number(instant.args[1]))
        ):
            instant, divisor = instant.args[0], divisor * int(by)
        seconds = [divisor * by for by in numbers_of(node.args[1])]
        if type_of(instant).kinds & NUMBERS != DATETIME or divisor % _HOUR == 0:
            return
        if not seconds or any(each % _HOUR or not each for each in seconds):
            return
        unit, local = ("hours", "@hour") if seconds[0] % _DAY else ("days", "@local_date")
        message = f"this divides an instant into the {unit} of UTC, but the policy's timezone is {self._zone}"
        local = "@hour" if node.op == "\\" else local
        at, whole = (extent(self._program, entry, term) for term in (instant, node))
        in_utc = fix_of(at and at.wrapped("(", f" - {spell(EPOCH)})"), is_safe=True)
        is_day = at and whole and node.op == "/" and seconds == [_DAY]
        in_zone = fix_of(whole.replaced(f"@local_date({at.text})")) if at and whole and is_day else None
        advice = with_line(f"`{local}` reads the local clock", in_zone)
        advice += "; " + with_line(f"to keep UTC, count from `{spell(EPOCH)}`", in_utc)
        self._problems.error("utc-clock", message, entry.span(node), advice, in_utc)


def _is_percentage(division: Operation, factor: Term) -> bool:
    return factor == _HUNDRED and written_number(division.args[1]) is None


def _rounds_up(division: Operation) -> bool:
    """As `(N + 29) / 30` and `(N + M - 1) / M` do."""
    above, below = division.args
    if not (isinstance(above, Operation) and above.op in ("+", "-")):
        return False
    if (by := written_number(below)) is not None and by - 1 in map(written_number, above.args):
        return above.op == "+"
    rest, step = linear_form(Operation("-", (above, below))), linear_form(below)
    return bool(rest and step and rest[1] == -1 and not any(rest[0].get(name) for name in step[0]))
