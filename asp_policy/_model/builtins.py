"""The table of built-in operators and functions. All that the engine knows of one is in its entry.

Only the signature and the exact value are required. Whatever else an entry leaves out is taken to be unknown,
which costs speed or leaves a verdict `undecided`, and never makes one wrong.

A name that starts with `#` cannot be written in a rule: other entries are rewritten to it. One function with
two numbers of arguments has two entries, of which the second is named as `@date'3` is.
"""

from __future__ import annotations

import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from math import gcd, lcm
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import (
    INFINITY,
    MAX_BITS,
    MAX_DENOMINATOR_BITS,
    MAX_STRING_CHARS,
    Exact,
    limit_reached,
    too_many_bits,
    within_limit,
)
from asp_policy._model import calendar, dates
from asp_policy._model.model import INSTANT_PLACES
from asp_policy._model.symbols import flip_sign
from asp_policy._model.values import BadValue
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Operation, Symbol

# A `number` is in whatever unit its operands have. A `count` has none, and is whole, as a `date` is. The
# `zone` is the policy's timezone, which a rule does not write.
Sort: TypeAlias = Literal["number", "count", "date", "datetime", "string", "truth", "zone"]
Range: TypeAlias = tuple[Any, Any]  # the least and the greatest value, each `Exact`
Signs: TypeAlias = tuple[int, ...]  # for each operand: 1 if the value rises with it, -1 if it falls, else 0

DIVIDES_BY_ZERO = "divides by zero"


class Algebra(Protocol):
    """What the circuit offers an entry. A number here is `Exact`, or else depends on unknowns."""

    def weighted(self, parts: Iterable[tuple[Exact, Any]], constant: Exact = 0) -> Any: ...
    def product(self, a: Any, b: Any) -> Any: ...
    def maximum(self, cases: Sequence[tuple[int, Any]]) -> Any: ...
    def call(self, name: str, *operands: Any) -> Any: ...
    def equal(self, a: Any, b: Any) -> int: ...
    def at_most(self, number: Any, bound: Exact) -> int: ...
    def indicator(self, literal: int) -> Any: ...
    def is_whole(self, number: Any) -> bool: ...
    def scaled(self, number: Any) -> tuple[Any, int]: ...
    def as_quotient(self, a: Any, b: Any) -> tuple[Any, Any]: ...
    def kept(self, name: str, *operands: Any) -> Any: ...
    def all(self, literals: Iterable[int]) -> int: ...


class Operand(NamedTuple):
    """A number in SMT-LIB. In an f-string it is its text."""

    text: str
    low: Any
    high: Any
    node: int
    is_whole: bool = True

    def __str__(self) -> str:
        return self.text


class Smt(Protocol):
    """The encodings in linear integer arithmetic that take more than one expression."""

    def product(self, a: Operand, b: Operand) -> str: ...
    def division(self, a: Operand, b: Operand, remainder: str) -> tuple[str, str]: ...
    def ratio(self, a: Operand, b: Operand) -> str: ...
    def negative(self, x: Operand) -> str: ...
    def bitwise(self, connective: str, a: Operand, b: Operand) -> str | None: ...
    def month_and_day(self, day: Operand) -> tuple[str, str]: ...
    def month_start(self, month: Operand) -> str: ...
    def add_months(self, day: Operand, count: Operand) -> str: ...
    def months_between(self, start: Operand, end: Operand) -> str: ...


@dataclass(frozen=True, slots=True)
class Builtin:
    """Each function below takes one argument for each operand, after any that its comment names."""

    name: str  # as in `Operation.op`
    parameters: Mapping[str, Sort]
    result: Sort
    value: Callable[..., Any]  # exact; raises `ArithmeticError` where it is undefined
    english: str | None = None  # with {0}, {1} and {zone}; the renderer words arithmetic, @min and @max
    # Whether its value is a whole number. If None, that is so where all its operands are.
    whole: bool | None = None
    fractional: str | None = None  # the entry that takes its place where the rule's term is fractional
    repeats: bool = False  # it takes two arguments or more, and is applied to them pair by pair
    known: tuple[int, ...] = ()  # operands whose value shapes the ground program, as every string's does
    fault: str | None = None  # what a rule does where it is undefined; None if it never is
    undefined: Callable[..., int] | None = None  # given an `Algebra`: the literal that says where
    # Given an `Algebra`: the same number in simpler terms, or None to keep the call.
    rewrite: Callable[..., Any] | None = None
    monotonicity: Callable[..., Signs] | None = None  # of ranges: how it moves within them
    interval: Callable[..., Range] | None = None  # of ranges: bounds on it. Monotone ones need none
    # For a quotient that is made whole, of a bound: the quotient up to which the value is at most that bound,
    # and whether that very quotient counts.
    step: Callable[[int], tuple[Exact, bool]] | None = None
    steady: Callable[..., tuple[int | None, int | None]] | None = (
        None  # how far the first operand can move idly
    )
    timetable: Callable[..., calendar.Timetable] | None = None  # of the other operands: all those stretches
    smt: Callable[..., str | None] | None = None  # given an `Smt`, of `Operand`s: its value
    linear_given: tuple[tuple[int, ...], ...] = ()  # sets of operands that, if known, make `smt` exact
    python: Callable[..., str | None] | None = None  # of ranges: an expression in {0}, {1} that holds there
    python_at_most: Callable[[int], str | None] | None = None  # of a bound: a quicker test; {2} is the value
    column: Callable[..., Any] | None = None  # of Polars series, in a type wide enough for `interval`

    @property
    def is_function(self) -> bool:
        return self.name[0] == "@"

    @property
    def is_whole(self) -> bool | None:
        return True if self.result in ("count", "date") else self.whole

    @property
    def written(self) -> str:
        return self.name.partition("'")[0]

    @property
    def arguments(self) -> dict[str, Sort]:
        """The parameters that a rule writes."""
        return {name: sort for name, sort in self.parameters.items() if sort != "zone"}

    def total(self, *operands: Exact) -> Any:
        """The value, and 0 where it is undefined."""
        try:
            return self.value(*operands)
        except ArithmeticError:
            return 0

    def signs(self, *ranges: Range) -> Signs:
        return self.monotonicity(*ranges) if self.monotonicity else (0,) * len(ranges)

    def bounds(self, *ranges: Range) -> Range:
        """Of `total`. They are exact if every range is one value."""
        try:
            if all(low == high for low, high in ranges):
                value = self.total(*(low for low, _ in ranges))
                return value, value
            if self.interval:
                return self.interval(*ranges)
            if all(signs := self.signs(*ranges)):
                ends = [both if sign > 0 else both[::-1] for both, sign in zip(ranges, signs, strict=True)]
                least, greatest = (self.total(*corner) for corner in zip(*ends, strict=True))
                return least, greatest
        except LimitError:
            pass
        return -INFINITY, INFINITY

    @property
    def linear_ways(self) -> tuple[tuple[int, ...], ...]:
        """If all the operands of one of these are known, the solver is sure to decide."""
        return self.linear_given or (tuple(range(len(self.parameters))),)


def builtin_for(operation: Operation) -> Builtin:
    builtin = BUILTINS[operation.op]
    return BUILTINS[builtin.fractional] if operation.exact and builtin.fractional else builtin


def fits(operand: Any, sort: Sort) -> bool:
    """Whether a ground term can be an operand of that sort."""
    kind = type(operand)
    return (
        kind is str
        if sort == "string"
        else kind is int or (kind is Fraction and sort in ("number", "datetime"))
    )


def compute(builtin: Builtin, operands: Sequence[Any]) -> Symbol | None:
    """The result of an operation on ground terms, or None where it is undefined."""
    if len(operands) < len(builtin.parameters) or not all(map(fits, operands, builtin.parameters.values())):
        if builtin.name == "neg" and type(term := operands[0]) is tuple and term not in (INFIMUM, SUPREMUM):
            return flip_sign(term[0]), *term[1:]
        return None
    try:
        value: Symbol = builtin.value(*operands)
    except ArithmeticError:
        return None
    return value if isinstance(value, str | tuple) else within_limit(value)


def divide(a: Exact, b: Exact) -> int:
    """Truncates toward zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: Exact, b: Exact) -> Exact:
    return a - b * divide(a, b)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        if base == 0:
            raise ZeroDivisionError
        return 0  # as in clingo, even for 1 and -1
    if abs(base) > 1 and exponent * (base.bit_length() - 1) > MAX_BITS:
        raise too_many_bits()
    return int(base**exponent)


def _whole_power(base: Exact, exponent: int) -> Exact:
    """The base of a whole term still has a fraction if it counts the seconds between two instants."""
    if exponent < 0:
        raise ArithmeticError
    return _power(base, exponent) if isinstance(base, int) else _exact_power(base, exponent)


def _exact_power(base: Exact, exponent: int) -> Exact:
    if abs(exponent) * (max(abs(base.numerator), base.denominator).bit_length() - 1) > MAX_DENOMINATOR_BITS:
        raise too_many_bits()
    return within_limit(Fraction(base) ** exponent)  # type: ignore[no-any-return]


def _ratio(a: Exact, b: Exact) -> Exact:
    if not b:  # `Fraction` would write the dividend into its message, and that may be too long to write
        raise ZeroDivisionError
    ratio = Fraction(a, b)
    return ratio.numerator if ratio.denominator == 1 else ratio


def _nearest(a: Any, b: Any) -> int:
    """Halves go away from zero."""
    size: int = (2 * abs(a) + abs(b)) // (2 * abs(b))
    return size if (a < 0) == (b < 0) else -size


def _nearest_in_python(a: Range, b: Range) -> str | None:
    if not (0 < b[0] == b[1] < 2**64 and b[0] % 2 == 0):
        return None
    half = b[0] // 2
    upward = f"({{0}}+{half})//{{1}}"
    return upward if a[0] >= 0 else f"{upward} if {{0}}>=0 else -(({half}-{{0}})//{{1}})"


def _calendar_day(year: int, month: int, day: int) -> int:
    number = calendar.month_start(12 * year + month - 3) + day - 1
    if calendar.year_month_day(number) != (year, month, day):
        raise ArithmeticError
    return number


def _text(text: str) -> str:
    if len(text) > MAX_STRING_CHARS:
        raise limit_reached(f"a rule built a string of more than {MAX_STRING_CHARS:,} characters")
    return unicodedata.normalize("NFC", text)


def like_pieces(pattern: str) -> list[str]:
    """The texts between the wildcards. Before a star, and only there, a backslash escapes what follows."""
    pieces = [""]
    for part in re.findall(r"\\+\*?|\*|[^\\*]+", pattern):
        if not part.endswith("*"):
            pieces[-1] += part
        elif len(part) % 2:
            pieces[-1:] = pieces[-1] + "\\" * (len(part) // 2), ""
        else:
            pieces[-1] += "\\" * (len(part) // 2 - 1) + "*"
    return pieces


def like_pattern(pieces: list[str]) -> str:
    """The pattern for these texts, with a wildcard between each two."""
    *first, last = (re.sub(r"(\\*)\*", r"\1\1\\*", piece) for piece in pieces)
    return "*".join([*(piece + piece[len(piece.rstrip("\\")) :] for piece in first), last])


def _like(text: str, pattern: str) -> Symbol:
    """Each piece is taken where it first fits."""
    first, *rest = like_pieces(pattern)
    if not rest or not text.startswith(first):
        return ("true",) if text == first and not rest else ("false",)
    at = len(first)
    for piece in rest[:-1]:
        if (at := text.find(piece, at)) < 0:
            return ("false",)
        at += len(piece)
    return ("true",) if text[at:].endswith(rest[-1]) else ("false",)


def _date(text: str) -> int:
    if (day := calendar.day_number(text)) is None:
        raise ArithmeticError
    return day


def _instant(text: str, zone: int) -> Exact:
    try:
        return Fraction(dates.instant_number(text, calendar.zone_name(zone) or None), 10**INSTANT_PLACES)
    except BadValue:
        raise ArithmeticError from None


def _sign(values: Range) -> int:
    return 1 if values[0] >= 0 else -1 if values[1] <= 0 else 0


def _extremes(name: str, *candidates: Iterable[Exact]) -> Range:
    values = [BUILTINS[name].total(*operands) for operands in product(*candidates)]
    return min(values), max(values)


def _quotient_interval(name: str, a: Range, b: Range) -> Range:
    """A quotient is monotone on each side of a zero divisor. The divisor is whole."""
    return _extremes(name, a, {*b, *(divisor for divisor in (-1, 0, 1) if b[0] <= divisor <= b[1])})


def _quotient_signs(a: Range, b: Range) -> Signs:
    return (1, -_sign(a)) if b[0] > 0 else (0, 0)


def _remainder_interval(a: Range, b: Range) -> Range:
    """Of whole numbers."""
    if b[0] == b[1] != 0 and divide(a[0], b[0]) == divide(a[1], b[0]):
        return _remainder(a[0], b[0]), _remainder(a[1], b[0])
    room = max(abs(b[0]), abs(b[1]), 1) - 1
    return max(min(a[0], 0), -room), min(max(a[1], 0), room)


def _power_interval(base: Range, exponent: Range) -> Range:
    if base[0] >= 1:
        return _extremes("**", base, exponent)
    size = _power(max(abs(base[0]), abs(base[1]), 1), max(exponent[1], 0))
    return -size if base[0] < 0 else 0, size


def _exact_power_interval(base: Range, exponent: Range) -> Range:
    return _extremes("#exact power", base, exponent) if base[0] > 0 else (-INFINITY, INFINITY)


def _ratio_interval(a: Range, b: Range) -> Range:
    if b[0] > 0 or b[1] < 0:
        return _extremes("#ratio", a, b)
    sign = _sign(a) * _sign(b)
    return 0 if sign > 0 else -INFINITY, 0 if sign < 0 else INFINITY


def _bitwise_interval(a: Range, b: Range) -> Range:
    ceiling = (1 << max(map(abs, (*a, *b))).bit_length()) - 1
    return 0 if a[0] >= 0 and b[0] >= 0 else -ceiling - 1, ceiling


def _is_known(number: Any) -> bool:
    return isinstance(number, int | Fraction)


def _without_remainder(a: Any, b: Any) -> Any:
    """The quotient, if `a` is a sum of whole numbers whose every coefficient is a multiple of `b`."""
    if not isinstance(b, int) or (b and gcd(a.constant, *(factor for factor, _ in a.terms)) % b):
        return None
    return type(a)(tuple((factor // b, node) for factor, node in a.terms), a.constant // b) if b else 0


def _made_whole(name: str, algebra: Algebra, a: Any, b: Any) -> Any:
    a, b = algebra.as_quotient(a, b)
    exact = _without_remainder(a, b) if algebra.is_whole(a) and not _is_known(a) else None
    return algebra.kept(name, a, b) if exact is None else exact


def _remainder_rewritten(algebra: Algebra, a: Any, b: Any) -> Any:
    if algebra.is_whole(a) and algebra.is_whole(b):
        return None if _is_known(a) or _without_remainder(a, b) is None else 0
    scale = lcm(algebra.scaled(a)[1], algebra.scaled(b)[1])
    if scale > 1:
        rest = algebra.call("\\", *(algebra.weighted([(scale, number)]) for number in (a, b)))
        return algebra.weighted([(Fraction(1, scale), rest)])
    rest = algebra.weighted([(1, a), (-1, algebra.product(b, algebra.call("/", a, b)))])
    return algebra.product(algebra.indicator(-algebra.equal(b, 0)), rest)


def _ratio_rewritten(algebra: Algebra, a: Any, b: Any) -> Any:
    if _is_known(b):
        return algebra.weighted([(_ratio(1, b), a)]) if b else 0
    divisor, scale = algebra.scaled(b)
    dividend, other = algebra.scaled(a)
    name = "#over" if algebra.is_whole(divisor) else "#ratio"
    return algebra.weighted([(_ratio(scale, other), algebra.kept(name, dividend, divisor))])


def _small_power(name: str, algebra: Algebra, base: Any, exponent: Any) -> Any:
    if not (isinstance(exponent, int) and (-4 if name == "#exact power" else 0) <= exponent <= 4):
        return None
    if exponent < 0:
        return algebra.call("#ratio", 1, algebra.call(name, base, -exponent))
    return algebra.product(base, algebra.call(name, base, exponent - 1)) if exponent else 1


def _zero_divisor(algebra: Algebra, a: Any, b: Any) -> int:
    return algebra.equal(b, 0)


def _zero_to_a_negative_power(algebra: Algebra, base: Any, exponent: Any) -> int:
    return algebra.all([algebra.equal(base, 0), algebra.at_most(exponent, -1)])


def _extreme(sign: int, algebra: Algebra, *operands: Any) -> Any:
    always = algebra.all([])
    greatest = algebra.maximum([(always, algebra.weighted([(sign, operand)])) for operand in operands])
    return algebra.weighted([(sign, greatest)])


def _quotient_column(a: Any, b: Any) -> Any:
    """Polars rounds down, and clingo toward zero."""
    return a.abs() // (b.abs() + (b == 0).cast(b.dtype)) * a.sign() * b.sign()


def _bitwise(name: str, value: Callable[[int, int], int], connective: str) -> Builtin:
    return Builtin(
        name,
        _TWO_COUNTS,
        "count",
        value,
        english=f"the bitwise {connective} of {{0}} and {{1}}",
        interval=_bitwise_interval,
        smt=lambda smt, a, b: smt.bitwise(connective, a, b),
    )


def _span(unit: str, months: int, fewest_days: int, most_days: int, value: Callable[..., int]) -> Builtin:
    def at_most(bound: int) -> str | None:
        """The days between two dates mostly settle a bound, with no calendar."""
        fewest, most = fewest_days * (bound + 1), most_days * (bound + 1)
        return f"{{1}}-{{0}}<{fewest} or {{1}}-{{0}}<{most} and {{2}}<={bound}" if bound >= 0 else None

    def smt_form(smt: Smt, start: Operand, end: Operand) -> str:
        count = smt.months_between(start, end)
        return count if months == 1 else f"(div {count} {months})"

    return Builtin(
        f"@{unit}_between",
        {"From": "date", "To": "date"},
        "count",
        value,
        english=f"the number of full {unit} from {{0}} to {{1}}",
        monotonicity=lambda start, end: (-1, 1),
        smt=smt_form,
        linear_given=((),),
        python_at_most=at_most,
    )


def _whole_quotient(name: str, value: Callable[[Exact, Exact], int], remainder: str, **parts: Any) -> Builtin:
    """`remainder` says in SMT-LIB what {r} must be, if {a} = {q} * {b} + {r} and {b} > 0."""
    return Builtin(
        name,
        _TWO_NUMBERS,
        "number",
        value,
        whole=True,
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_divisor,
        rewrite=partial(_made_whole, name),
        monotonicity=_quotient_signs,
        interval=partial(_quotient_interval, name),
        smt=lambda smt, a, b: smt.division(a, b, remainder)[0],
        linear_given=((1,),),
        **parts,
    )


def _rounding(name: str, quotient: str, english: str, sign: int = 1) -> tuple[Builtin, Builtin]:
    """To a whole number, and to some places. It is `sign` times the quotient of `sign` times the number."""

    def unit(places: int) -> Exact:
        return _exact_power(10, -places)

    def value(x: Exact, places: int = 0) -> Exact:
        return sign * unit(places) * BUILTINS[quotient].value(sign * x, unit(places))  # type: ignore[no-any-return]

    def rewrite(algebra: Algebra, x: Any, places: int = 0) -> Any:
        count = algebra.call(quotient, algebra.weighted([(sign, x)]), unit(places))
        return algebra.weighted([(sign * unit(places), count)])

    english = "{0}, " + english  # {1} is what it is rounded to: "a whole number", "2 decimal places"
    return (
        Builtin(
            name,
            _ONE_NUMBER,
            "number",
            value,
            english,
            whole=True,
            rewrite=rewrite,
        ),
        Builtin(
            f"{name}'2",
            {"X": "number", "Places": "count"},
            "number",
            value,
            english,
            whole=False,
            known=(1,),
            rewrite=rewrite,
        ),
    )


def _date_part(name: str, at: int, english: str, smt: str, **parts: Any) -> Builtin:
    return Builtin(
        name,
        {"Day": "date"},
        "count",
        lambda day: calendar.year_month_day(day)[at],
        english=english,
        smt=lambda encoder, day: smt.format(*encoder.month_and_day(day)),
        linear_given=((),),
        **parts,
    )


def _cyclic_interval(at: int, most: int, days: Range) -> Range:
    """The month within one year, or the day within one month, only rises."""
    first, last = map(calendar.year_month_day, days)
    return (first[at], last[at]) if first[:at] == last[:at] else (1, most)


def _clock(name: str, result: Sort, english: str, seconds: int, cycle: int | None) -> Builtin:
    """Counts periods of `seconds` on the local clock, and starts again after `cycle` of them."""

    def value(instant: Exact, zone: int) -> int:
        count = (instant + calendar.offset_at(instant // 1, zone)) // seconds
        return count % cycle if cycle else count

    def rewrite(algebra: Algebra, instant: Any, zone: int) -> Any:
        second = algebra.call("#floor", instant, 1)
        local = algebra.weighted([(1, second), (1, algebra.call("#offset", second, zone))])
        count = algebra.call("#floor", local, seconds)
        return algebra.call("#modulo", count, cycle) if cycle else count

    parameters: dict[str, Sort] = {"Instant": "datetime", "Zone": "zone"}
    return Builtin(name, parameters, result, value, english=english, rewrite=rewrite)


def _offset(name: str, offset: Callable[[int, int], int], day: int) -> Builtin:
    return Builtin(
        name,
        {"When": "count", "Zone": "zone"},
        "count",
        offset,
        interval=lambda when, zone: (-16 * 3600, 16 * 3600),
        steady=lambda when, zone: calendar.steady_around(lambda at: offset(at, zone), when, day),
        timetable=lambda zone: calendar.timetable(offset, zone, day),
        linear_given=((),),
    )


def _no_such_day(algebra: Algebra, year: Any, month: Any, day: Any) -> int:
    after = algebra.call("#month start", algebra.weighted([(12, year), (1, month)], -2))
    beyond = algebra.weighted([(1, algebra.call("@date'3", year, month, day)), (-1, after)])
    exists = [-algebra.at_most(month, 0), algebra.at_most(month, 12), -algebra.at_most(day, 0)]
    return -algebra.all([*exists, algebra.at_most(beyond, -1)])


_ONE_NUMBER: Mapping[str, Sort] = {"X": "number"}
_TWO_NUMBERS: Mapping[str, Sort] = {"X": "number", "Y": "number"}
_TWO_COUNTS: Mapping[str, Sort] = {"X": "count", "Y": "count"}
_POWER: Mapping[str, Sort] = {"X": "number", "Y": "count"}
_TOWARD_ZERO = "(and (< (abs {r}) {b}) (ite (>= {a} 0) (>= {r} 0) (<= {r} 0)))"

_ENTRIES = (
    Builtin("+", _TWO_NUMBERS, "number", operator.add, rewrite=lambda c, a, b: c.weighted([(1, a), (1, b)])),
    Builtin("-", _TWO_NUMBERS, "number", operator.sub, rewrite=lambda c, a, b: c.weighted([(1, a), (-1, b)])),
    Builtin("neg", _ONE_NUMBER, "number", operator.neg, rewrite=lambda c, a: c.weighted([(-1, a)])),
    Builtin(
        "~",
        {"X": "count"},
        "count",
        operator.invert,
        "the bitwise complement of {0}",
        rewrite=lambda c, a: c.weighted([(-1, a)], -1),
    ),
    Builtin(
        "abs",
        _ONE_NUMBER,
        "number",
        abs,
        rewrite=lambda c, a: _extreme(1, c, a, c.weighted([(-1, a)])),
    ),
    Builtin(
        "*",
        _TWO_NUMBERS,
        "number",
        operator.mul,
        rewrite=lambda c, a, b: c.product(a, b),
        monotonicity=lambda a, b: (_sign(b), _sign(a)),
        interval=lambda a, b: _extremes("*", a, b),
        smt=lambda smt, a, b: smt.product(a, b),
        linear_given=((0,), (1,)),
        python=lambda a, b: "{0}*{1}",
        column=operator.mul,
    ),
    _whole_quotient(
        "/",
        divide,
        _TOWARD_ZERO,
        fractional="#ratio",
        step=lambda bound: (bound + 1, False) if bound >= 0 else (bound, True),
        python=lambda a, b: "{0}//{1}" if a[0] >= 0 and b[0] > 0 else None,
        column=_quotient_column,
    ),
    _whole_quotient(
        "#floor",
        operator.floordiv,
        "(and (<= 0 {r}) (< {r} {b}))",
        step=lambda bound: (bound + 1, False),
        python=lambda a, b: "{0}//{1}" if b[0] > 0 else None,
        column=lambda a, b: a // (b + (b == 0).cast(b.dtype)) * b.sign().abs(),
    ),
    _whole_quotient(
        "#nearest",
        _nearest,
        "(ite (>= {a} 0) (and (<= (- {b}) (* 2 {r})) (< (* 2 {r}) {b}))"
        " (and (< (- {b}) (* 2 {r})) (<= (* 2 {r}) {b})))",
        step=lambda bound: (bound + Fraction(1, 2), bound < 0),
        python=_nearest_in_python,
        column=lambda a, b: _quotient_column(a + a.sign() * (b.abs() // 2), b),
    ),
    _whole_quotient(
        "#nearest even",
        lambda a, b: round(_ratio(a, b)),
        "(or (< (abs (* 2 {r})) {b}) (and (= (abs (* 2 {r})) {b}) (= (mod {q} 2) 0)))",
        step=lambda bound: (bound + Fraction(1, 2), bound % 2 == 0),
    ),
    Builtin(
        "#ratio",
        _TWO_NUMBERS,
        "number",
        _ratio,
        whole=False,
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_divisor,
        rewrite=_ratio_rewritten,
        monotonicity=_quotient_signs,
        interval=_ratio_interval,
        smt=lambda smt, a, b: smt.ratio(a, b),
        linear_given=((1,),),
    ),
    Builtin(
        "#over",  # a ratio whose divisor is whole, so that it has bounds even near zero
        _TWO_NUMBERS,
        "number",
        _ratio,
        whole=False,
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_divisor,
        rewrite=_ratio_rewritten,
        monotonicity=_quotient_signs,
        interval=partial(_quotient_interval, "#over"),
        smt=lambda smt, a, b: smt.ratio(a, b),
        linear_given=((1,),),
    ),
    Builtin(
        "#negative",  # how a number that may not be whole is compared
        _ONE_NUMBER,
        "count",
        lambda x: int(x < 0),
        rewrite=lambda c, x: c.indicator(-c.at_most(c.weighted([(-1, x)]), 0)),
        monotonicity=lambda x: (-1,),
        smt=lambda smt, x: smt.negative(x),
        linear_given=((),),
        python=lambda x: "{0}<0",
    ),
    Builtin(
        "\\",
        _TWO_NUMBERS,
        "number",
        _remainder,
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_divisor,
        rewrite=_remainder_rewritten,
        interval=_remainder_interval,
        smt=lambda smt, a, b: smt.division(a, b, _TOWARD_ZERO)[1],
        linear_given=((1,),),
        column=lambda a, b: (a - _quotient_column(a, b) * b) * b.sign().abs(),
    ),
    Builtin(
        "#modulo",
        _TWO_COUNTS,
        "count",
        lambda a, b: a % (abs(b) or 1),
        known=(1,),
        interval=lambda a, b: (0, max(abs(b[0]), 1) - 1),
        smt=lambda smt, a, b: f"(mod {a} {abs(b.low) or 1})",
        linear_given=((),),
    ),
    Builtin(
        "**",  # as in clingo, for a file with no annotations
        _TWO_COUNTS,
        "count",
        _power,
        fractional="#exact power",
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_to_a_negative_power,
        rewrite=partial(_small_power, "**"),
        interval=_power_interval,
    ),
    Builtin(
        "#whole power",
        _POWER,
        "number",
        _whole_power,
        fault="raises a whole number to a negative power",
        undefined=lambda c, base, exponent: c.at_most(exponent, -1),
        rewrite=lambda c, base, exponent: c.call(
            "**" if c.is_whole(base) else "#exact power", base, exponent
        ),
    ),
    Builtin(
        "#exact power",
        _POWER,
        "number",
        _exact_power,
        whole=False,
        fault=DIVIDES_BY_ZERO,
        undefined=_zero_to_a_negative_power,
        rewrite=partial(_small_power, "#exact power"),
        interval=_exact_power_interval,
    ),
    *_rounding("@round", "#nearest", "rounded to {1} with halves away from zero"),
    *_rounding("@round_even", "#nearest even", "rounded to {1} with halves to the even neighbour"),
    *_rounding("@floor", "#floor", "rounded down to {1}"),
    *_rounding("@ceil", "#floor", "rounded up to {1}", sign=-1),
    *_rounding("@trunc", "/", "rounded toward zero to {1}"),
    Builtin(
        "@min",
        _TWO_NUMBERS,
        "number",
        min,
        repeats=True,
        rewrite=partial(_extreme, -1),
    ),
    Builtin(
        "@max",
        _TWO_NUMBERS,
        "number",
        max,
        repeats=True,
        rewrite=partial(_extreme, 1),
    ),
    _bitwise("&", operator.and_, "and"),
    _bitwise("?", operator.or_, "or"),
    _bitwise("^", operator.xor, "xor"),
    Builtin(
        "@date",
        {'"2026-01-31"': "string"},
        "date",
        _date,
        english="the date that {0} spells",
        fault="reads no date",
    ),
    Builtin(
        "@date'3",
        {"Year": "count", "Month": "count", "Day": "count"},
        "date",
        _calendar_day,
        english="day {2} of month {1} of the year {0}",
        fault="names a day that the calendar lacks",
        undefined=_no_such_day,
        rewrite=lambda c, year, month, day: c.weighted(
            [(1, c.call("#month start", c.weighted([(12, year), (1, month)], -3))), (1, day)], -1
        ),
    ),
    Builtin(
        "#month start",
        {"Month": "count"},
        "date",
        calendar.month_start,
        monotonicity=lambda month: (1,),
        smt=lambda smt, month: smt.month_start(month),
        linear_given=((),),
    ),
    _date_part("@year", 0, "the year of {0}", "(div (+ {0} 2) 12)", monotonicity=lambda days: (1,)),
    _date_part(
        "@month",
        1,
        "the month of {0} (January is 1)",
        "(+ (mod (+ {0} 2) 12) 1)",
        interval=partial(_cyclic_interval, 1, 12),
    ),
    _date_part(
        "@day", 2, "the day of the month of {0}", "(+ {1} 1)", interval=partial(_cyclic_interval, 2, 31)
    ),
    Builtin(
        "@add_months",
        {"Day": "date", "N": "count"},
        "date",
        calendar.add_months,
        english="the day {1} months after {0}",
        monotonicity=lambda day, count: (1, 1),
        smt=lambda smt, day, count: smt.add_months(day, count),
        linear_given=((),),
    ),
    _span("months", 1, 28, 31, calendar.months_between),
    _span("years", 12, 365, 366, calendar.years_between),
    Builtin(
        "@weekday",
        {"Day": "date"},
        "count",
        lambda day: (day + 3) % 7 + 1,  # 1970-01-01 was a Thursday
        english="the weekday of {0} (Monday is 1)",
        interval=lambda days: _extremes("@weekday", range(days[0], min(days[1], days[0] + 6) + 1)),
        smt=lambda smt, day: f"(+ (mod (+ {day} 3) 7) 1)",
        linear_given=((),),
        python=lambda days: "({0}+3)%7+1",
        column=lambda days: (days + 3) % 7 + 1,
    ),
    Builtin(
        "@datetime",
        {'"2026-01-31T09:00:00Z"': "string", "Zone": "zone"},
        "datetime",
        _instant,
        english="the instant that {0} spells",
        fault="reads no instant",
    ),
    _clock("@local_date", "date", "the date in {zone} at {0}", calendar.DAY, None),
    _clock("@hour", "count", "the hour (0 to 23) in {zone} at {0}", 3600, 24),
    _clock("@minute", "count", "the minute of the hour in {zone} at {0}", 60, 60),
    Builtin(
        "@start_of",
        {"Day": "date", "Zone": "zone"},
        "datetime",
        lambda day, zone: day * calendar.DAY - calendar.offset_at_midnight(day, zone),
        english="the start of {0} in {zone}",
        whole=True,
        rewrite=lambda c, day, zone: c.weighted(
            [(calendar.DAY, day), (-1, c.call("#midnight offset", day, zone))]
        ),
    ),
    _offset("#offset", calendar.offset_at, calendar.DAY),
    _offset("#midnight offset", calendar.offset_at_midnight, 1),
    Builtin("@lower", {"Text": "string"}, "string", lambda text: _text(text.lower()), "{0} in small letters"),
    Builtin("@length", {"Text": "string"}, "count", len, "the number of characters in {0}"),
    Builtin(
        "@concat",
        {"A": "string", "B": "string"},
        "string",
        lambda a, b: _text(a + b),
        "{0} followed by {1}",
        repeats=True,
    ),
    Builtin(
        "@like", {"Text": "string", "Pattern": "string"}, "truth", _like, "whether {0} fits the pattern {1}"
    ),
)

BUILTINS: dict[str, Builtin] = {entry.name: entry for entry in _ENTRIES}
