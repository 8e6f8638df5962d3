"""Terms that are both printed and evaluated, straight from the reference's words on numbers and times.

A value is a `Fraction`, a str, a `Constant`, or an infinite float for `#inf` and `#sup`. A date is its days
since 1970, and an instant its seconds.
"""

import math
import operator
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time, timedelta
from fractions import Fraction

from tests.oracle import dates
from tests.oracle.values import decimal_text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK = re.compile("@local_date|@hour|@minute")


class Undefined(Exception):
    """An operation has no value, which is a fault."""


class Mistake(Exception):
    """The generator wrote something that loading refuses."""


@dataclass(frozen=True)
class Constant:
    name: str


@dataclass(frozen=True)
class Term:
    text: str
    value: Callable  # of the variables' values
    fractional: bool = False
    truncated: bool = False  # it holds a `/` that truncates
    inputs: frozenset = frozenset()  # those that it depends on
    hard: tuple = ()  # pairs of sets of inputs: with an unknown in both of a pair, it is not linear


def literal(number, decimal=False):
    number = Fraction(number)
    decimal = decimal or number.denominator > 1
    text = decimal_text(number) + ".0" * (decimal and number.denominator == 1)
    return Term(f"({text})" if number < 0 else text, lambda _: number, decimal)


def day_literal(day):
    return Term(dates.to_date(day).isoformat(), lambda _: Fraction(day))


def string_literal(text):
    return Term(f'"{text}"', lambda _: unicodedata.normalize("NFC", text))


def meet(*terms):
    """Terms may be combined, compared or mixed unless one is truncated and another fractional."""
    if any(term.truncated for term in terms) and any(term.fractional for term in terms):
        raise Mistake


def like(text, value, *terms, **changes):
    """A term that takes after all of these."""
    meet(*terms)
    inputs = frozenset().union(*(term.inputs for term in terms))
    hard = tuple(dict.fromkeys(pair for term in terms for pair in term.hard))
    flags = any(term.fractional for term in terms), any(term.truncated for term in terms)
    return replace(Term(text, value, *flags, inputs, hard), **changes)


def _applied(template, function, *terms, kind=Fraction, **changes):
    def value(variables):
        operands = [term.value(variables) for term in terms]
        if not all(isinstance(operand, kind) for operand in operands):
            raise Undefined
        try:
            result = function(*operands)
        except ZeroDivisionError:
            raise Undefined from None
        return Fraction(result) if isinstance(result, int) else result

    return like(template.format(*(term.text for term in terms)), value, *terms, **changes)


def _not_linear(term, one, other):
    return replace(term, hard=(*term.hard, (one.inputs, other.inputs)))


def add(a, b):
    return _applied("({} + {})", operator.add, a, b)


def subtract(a, b):
    return _applied("({} - {})", operator.sub, a, b)


def negate(a):
    return _applied("(-{})", operator.neg, a)


def absolute(a):
    return _applied("(|{}|)", abs, a)


def multiply(a, b):
    return _not_linear(_applied("({} * {})", operator.mul, a, b), a, b)


def lone_quotient(a, b):
    """For a comparison with a constant, which has to be decided even if both sides are unknown."""
    if a.fractional or b.fractional:
        return _applied("({} / {})", operator.truediv, a, b)
    return _applied("({} / {})", lambda x, y: math.trunc(x / y), a, b, truncated=True)


def divide(a, b):
    term = lone_quotient(a, b)
    return _not_linear(term, b, term)


def whole_quotient(a, b):
    term = divide(a, b)
    return _applied("@trunc({})", math.trunc, term, fractional=False, truncated=a.truncated or b.truncated)


def remainder(a, b):
    term = _applied("({} \\ {})", lambda x, y: x - y * math.trunc(x / y), a, b)
    return _not_linear(term, b, term)


def power(base, exponent):
    def value(x, n):
        if n.denominator > 1 or (n < 0 and not base.fractional):
            raise Undefined
        return x ** int(n)

    term = _applied("({} ** {})", value, base, exponent, fractional=base.fractional)
    return _not_linear(term, term, term)


def _half_away(x):
    return math.floor(x + Fraction(1, 2)) if x >= 0 else math.ceil(x - Fraction(1, 2))


ROUNDINGS = {
    "round": _half_away,
    "round_even": round,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
}


def rounded(name, a, places=None):
    if a.truncated:
        raise Mistake
    if places is None:
        return _applied(f"@{name}({{}})", ROUNDINGS[name], a, fractional=False)
    unit = Fraction(10) ** -places
    return _applied(f"@{name}({{}}, {places})", lambda x: ROUNDINGS[name](x / unit) * unit, a)


def extreme(name, *terms):
    return _applied(f"@{name}({', '.join(['{}'] * len(terms))})", {"min": min, "max": max}[name], *terms)


# Dates and instants


def _on_whole_numbers(name, function, *terms):
    def value(*operands):
        if any(operand.denominator > 1 for operand in operands):
            raise Undefined
        return function(*map(int, operands))

    return _applied(f"@{name}({', '.join(['{}'] * len(terms))})", value, *terms, fractional=False)


def date_part(name, day):
    read = operator.methodcaller("isoweekday") if name == "weekday" else operator.attrgetter(name)
    return _on_whole_numbers(name, lambda number: read(dates.to_date(number)), day)


def date_of(year, month, day):
    def value(*parts):
        try:
            return (dates.date(*parts) - dates.EPOCH).days
        except (ValueError, OverflowError):
            raise Undefined from None

    term = _on_whole_numbers("date", value, year, month, day)
    return _not_linear(_not_linear(_not_linear(term, year, month), month, day), year, day)


def calendar_step(name, a, b):
    """`add_months`, `months_between` or `years_between`."""
    return _not_linear(_on_whole_numbers(name, getattr(dates, name), a, b), a, b)


def instant_literal(seconds, zone):
    written = _EPOCH + timedelta(microseconds=int(seconds * 10**6))
    return Term(f'@datetime("{written.astimezone(zone).isoformat()}")', lambda _: seconds)


def on_the_clock(name, instant, zone):
    """`local_date`, `hour` or `minute`."""

    def value(seconds):
        local = (_EPOCH + timedelta(seconds=math.floor(seconds))).astimezone(zone)
        return (local.date() - dates.EPOCH).days if name == "local_date" else getattr(local, name)

    return _through_the_zone(_applied(f"@{name}({{}})", value, instant))


def start_of(day, zone):
    def value(number):
        return int(datetime.combine(dates.to_date(number), time(), zone).timestamp())

    return _through_the_zone(_on_whole_numbers("start_of", value, day))


def _through_the_zone(term):
    """There and back again, a proof has to pair off centuries of clock changes, which takes too long."""
    return _not_linear(term, term, term) if "@start_of" in term.text and _CLOCK.search(term.text) else term


# Strings. Nothing promises to decide a function of an unknown one.


def _on_strings(template, function, *terms):
    term = _applied(template, function, *terms, kind=str)
    return _not_linear(term, term, term)


def lower(a):
    return _on_strings("@lower({})", str.lower, a)


def length(a):
    return _on_strings("@length({})", len, a)


def concat(a, b):
    return _on_strings("@concat({}, {})", lambda x, y: unicodedata.normalize("NFC", x + y), a, b)


def is_like(a, pattern):
    expression = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
    return _on_strings(
        f'@like({{}}, "{pattern}")', lambda x: Constant("true" if expression.fullmatch(x) else "false"), a
    )
