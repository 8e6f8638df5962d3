"""The table of built-in operators and functions. All that the product knows of one is in its entry.

Only the signature and the exact value are required. Whatever else an entry leaves out is taken to be unknown,
which costs speed or leaves a verdict `undecided`, and never makes one wrong.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import gcd
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import INFINITY, MAX_BITS, too_many_bits, within_limit
from asp_policy._model import calendar
from asp_policy._model.symbols import flip_sign
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Symbol

# A `number` is in whatever unit its operands have. A `count` has none.
Sort: TypeAlias = Literal["number", "count", "date", "string"]
Range: TypeAlias = tuple[int, int]  # the least and the greatest value
Signs: TypeAlias = tuple[int, ...]  # for each operand: 1 if the value rises with it, -1 if it falls, else 0

DIVIDES_BY_ZERO = "divides by zero"


class Algebra(Protocol):
    """What the circuit offers an entry. A number here is an `int`, or else depends on unknowns."""

    def weighted(self, parts: Iterable[tuple[int, Any]], constant: int = 0) -> Any: ...
    def product(self, a: Any, b: Any) -> Any: ...
    def maximum(self, cases: Sequence[tuple[int, Any]]) -> Any: ...
    def call(self, name: str, *operands: Any) -> Any: ...
    def equal(self, a: Any, b: Any) -> int: ...
    def at_most(self, number: Any, bound: int) -> int: ...
    def all(self, literals: Iterable[int]) -> int: ...


class Operand(NamedTuple):
    """A number in SMT-LIB. In an f-string it is its text."""

    text: str
    low: int
    high: int
    node: int

    def __str__(self) -> str:
        return self.text


class Smt(Protocol):
    """The encodings in linear integer arithmetic that take more than one expression."""

    def product(self, a: Operand, b: Operand) -> str: ...
    def division(self, a: Operand, b: Operand) -> tuple[str, str]: ...
    def bitwise(self, connective: str, a: Operand, b: Operand) -> str | None: ...
    def add_months(self, day: Operand, count: Operand) -> str: ...
    def months_between(self, start: Operand, end: Operand) -> str: ...


@dataclass(frozen=True, slots=True)
class Builtin:
    """Each function below takes one argument for each operand, after any that its comment names."""

    name: str  # as in `Operation.op`
    parameters: Mapping[str, Sort]
    result: Sort
    value: Callable[..., int]  # exact; raises `ArithmeticError` where it is undefined
    english: str | None = None  # with {0}, {1} for the operands; operators are worded by the renderer
    fault: str | None = None  # what a rule does where it is undefined; None if it never is
    undefined: Callable[..., int] | None = None  # given an `Algebra`: the literal that says where
    # Given an `Algebra`: the same number in simpler terms, or None to keep the call.
    rewrite: Callable[..., Any] | None = None
    monotonicity: Callable[..., Signs] | None = None  # of ranges: how it moves within them
    interval: Callable[..., Range] | None = None  # of ranges: bounds on it. Monotone ones need none
    smt: Callable[..., str | None] | None = None  # given an `Smt`, of `Operand`s: its value
    linear_given: tuple[tuple[int, ...], ...] = ()  # sets of operands that, if known, make `smt` exact
    python: Callable[..., str | None] | None = None  # of ranges: an expression in {0}, {1} that holds there
    python_at_most: Callable[[int], str | None] | None = None  # of a bound: a quicker test; {2} is the value
    column: Callable[..., Any] | None = None  # of Polars series, in a type wide enough for `interval`

    @property
    def is_function(self) -> bool:
        return self.name[0] == "@"

    def total(self, *operands: int) -> int:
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


def compute(name: str, operands: Sequence[Any]) -> Symbol | None:
    """The result of an operation on ground terms, or None where it is undefined."""
    builtin = BUILTINS[name]
    for operand, sort in zip(operands, builtin.parameters.values(), strict=True):
        if type(operand) is not (str if sort == "string" else int):
            if name == "neg" and type(operand) is tuple and operand not in (INFIMUM, SUPREMUM):
                return flip_sign(operand[0]), *operand[1:]
            return None
    try:
        return within_limit(builtin.value(*operands))
    except ArithmeticError:
        return None


def divide(a: int, b: int) -> int:
    """Truncates toward zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * divide(a, b)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        if base == 0:
            raise ZeroDivisionError
        return 0  # as in clingo, even for 1 and -1
    if abs(base) > 1 and exponent * (base.bit_length() - 1) > MAX_BITS:
        raise too_many_bits()
    return int(base**exponent)


def _date(text: str) -> int:
    if (day := calendar.day_number(text)) is None:
        raise ArithmeticError
    return day


def _sign(values: Range) -> int:
    return 1 if values[0] >= 0 else -1 if values[1] <= 0 else 0


def _extremes(name: str, *candidates: Iterable[int]) -> Range:
    values = [BUILTINS[name].total(*operands) for operands in product(*candidates)]
    return min(values), max(values)


def _quotient_interval(a: Range, b: Range) -> Range:
    """A quotient is monotone on each side of a zero divisor."""
    return _extremes("/", a, {*b, *(divisor for divisor in (-1, 0, 1) if b[0] <= divisor <= b[1])})


def _remainder_interval(a: Range, b: Range) -> Range:
    if b[0] == b[1] != 0 and divide(a[0], b[0]) == divide(a[1], b[0]):
        return _remainder(a[0], b[0]), _remainder(a[1], b[0])
    room = max(abs(b[0]), abs(b[1]), 1) - 1
    return max(min(a[0], 0), -room), min(max(a[1], 0), room)


def _power_interval(base: Range, exponent: Range) -> Range:
    if base[0] >= 1:
        return _extremes("**", base, exponent)
    size = _power(max(abs(base[0]), abs(base[1]), 1), max(exponent[1], 0))
    return -size if base[0] < 0 else 0, size


def _bitwise_interval(a: Range, b: Range) -> Range:
    ceiling = (1 << max(map(abs, (*a, *b))).bit_length()) - 1
    return 0 if a[0] >= 0 and b[0] >= 0 else -ceiling - 1, ceiling


def _exact_quotient(algebra: Algebra, a: Any, b: Any) -> Any:
    """A sum whose every coefficient is a multiple of the divisor needs no division."""
    if not isinstance(b, int) or (b and gcd(a.constant, *(factor for factor, _ in a.terms)) % b):
        return None
    return type(a)(tuple((factor // b, node) for factor, node in a.terms), a.constant // b) if b else 0


def _small_power(algebra: Algebra, base: Any, exponent: Any) -> Any:
    if not (isinstance(exponent, int) and 0 <= exponent <= 4):
        return None
    return algebra.product(base, algebra.call("**", base, exponent - 1)) if exponent else 1


def _quotient_column(a: Any, b: Any) -> Any:
    """Polars rounds down, and clingo toward zero."""
    return a.abs() // (b.abs() + (b == 0).cast(b.dtype)) * a.sign() * b.sign()


def _bitwise(name: str, value: Callable[[int, int], int], connective: str) -> Builtin:
    return Builtin(
        name,
        _TWO_NUMBERS,
        "count",
        value,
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
        linear_given=((0,), (1,)),
        python_at_most=at_most,
    )


_ONE_NUMBER: Mapping[str, Sort] = {"X": "number"}
_TWO_NUMBERS: Mapping[str, Sort] = {"X": "number", "Y": "number"}

_ENTRIES = (
    Builtin("+", _TWO_NUMBERS, "number", operator.add, rewrite=lambda c, a, b: c.weighted([(1, a), (1, b)])),
    Builtin("-", _TWO_NUMBERS, "number", operator.sub, rewrite=lambda c, a, b: c.weighted([(1, a), (-1, b)])),
    Builtin("neg", _ONE_NUMBER, "number", operator.neg, rewrite=lambda c, a: c.weighted([(-1, a)])),
    Builtin("~", _ONE_NUMBER, "count", operator.invert, rewrite=lambda c, a: c.weighted([(-1, a)], -1)),
    Builtin(
        "abs",
        _ONE_NUMBER,
        "number",
        abs,
        rewrite=lambda c, a: c.maximum([(c.all([]), a), (c.all([]), c.weighted([(-1, a)]))]),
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
    Builtin(
        "/",
        _TWO_NUMBERS,
        "number",
        divide,
        fault=DIVIDES_BY_ZERO,
        undefined=lambda c, a, b: c.equal(b, 0),
        rewrite=_exact_quotient,
        monotonicity=lambda a, b: (1, -_sign(a)) if b[0] > 0 else (0, 0),
        interval=_quotient_interval,
        smt=lambda smt, a, b: smt.division(a, b)[0],
        linear_given=((1,),),
        python=lambda a, b: "{0}//{1}" if a[0] >= 0 and b[0] > 0 else None,
        column=_quotient_column,
    ),
    Builtin(
        "\\",
        _TWO_NUMBERS,
        "number",
        _remainder,
        fault=DIVIDES_BY_ZERO,
        undefined=lambda c, a, b: c.equal(b, 0),
        rewrite=lambda c, a, b: None if _exact_quotient(c, a, b) is None else 0,
        interval=_remainder_interval,
        smt=lambda smt, a, b: smt.division(a, b)[1],
        linear_given=((1,),),
        column=lambda a, b: (a - _quotient_column(a, b) * b) * b.sign().abs(),
    ),
    Builtin(
        "**",
        _TWO_NUMBERS,
        "count",
        _power,
        fault=DIVIDES_BY_ZERO,
        undefined=lambda c, base, exponent: c.all([c.equal(base, 0), c.at_most(exponent, -1)]),
        rewrite=_small_power,
        interval=_power_interval,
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
        "@add_months",
        {"Day": "date", "N": "count"},
        "date",
        calendar.add_months,
        english="the day {1} months after {0}",
        monotonicity=lambda day, count: (1, 1),
        smt=lambda smt, day, count: smt.add_months(day, count),
        linear_given=((0,), (1,)),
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
)

BUILTINS: dict[str, Builtin] = {entry.name: entry for entry in _ENTRIES}
