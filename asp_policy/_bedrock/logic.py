"""Conditions with every `not` pushed inward, over polynomials with exact coefficients."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from typing import TypeAlias

from asp_policy._base.limits import MAX_DIGITS
from asp_policy._bedrock.definition import NotCarried

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_MAX_TERMS = 150
_MAX_DEGREE = 8
_MAX_PLACES = 20
_LARGEST = 10**MAX_DIGITS

Factors = tuple[str, ...]  # predicates that each hold one number; none for the constant term


@dataclass(frozen=True, slots=True)
class Polynomial:
    terms: tuple[tuple[Factors, Fraction], ...] = ()

    @staticmethod
    def of(terms: Iterable[tuple[Factors, Fraction]]) -> Polynomial:
        sums: dict[Factors, Fraction] = defaultdict(Fraction)
        for factors, weight in terms:
            sums[tuple(sorted(factors))] += weight
        if len(sums) > _MAX_TERMS or any(
            len(factors) > _MAX_DEGREE or max(abs(weight.numerator), weight.denominator) >= _LARGEST
            for factors, weight in sums.items()
        ):
            raise NotCarried("its arithmetic is too large")
        return Polynomial(tuple((factors, weight) for factors, weight in sums.items() if weight))

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of(self.terms + other.terms)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other * number(-1)

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of((a + b, x * y) for a, x in self.terms for b, y in other.terms)

    @property
    def constant(self) -> Fraction:
        return dict(self.terms).get((), Fraction())

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for factors, _ in self.terms for name in factors))

    @property
    def denominator(self) -> int:
        """What to multiply by, so that every coefficient can be written in decimals."""
        common = lcm(*(weight.denominator for _, weight in self.terms))
        return common if 10**_MAX_PLACES % common else 1


def number(value: Fraction | int) -> Polynomial:
    return Polynomial.of([((), Fraction(value))])


def unknown(name: str) -> Polynomial:
    return Polynomial((((name,), Fraction(1)),))


@dataclass(frozen=True, slots=True)
class Proposition:
    text: str
    positive: bool = True


@dataclass(frozen=True, slots=True)
class PolynomialTest:
    """Of a polynomial with zero."""

    polynomial: Polynomial
    relation: str


@dataclass(frozen=True, slots=True)
class SameMember:
    left: str
    right: str
    positive: bool = True


@dataclass(frozen=True, slots=True)
class Junction:
    every: bool  # all parts hold; otherwise, some part does
    parts: tuple[Condition, ...]


Literal: TypeAlias = Proposition | PolynomialTest | SameMember
Condition: TypeAlias = Literal | Junction

TRUE = Junction(True, ())
FALSE = Junction(False, ())


def all_of(*parts: Condition) -> Condition:
    return _joined(True, parts)


def any_of(*parts: Condition) -> Condition:
    return _joined(False, parts)


def _joined(every: bool, parts: Iterable[Condition]) -> Condition:
    flat: dict[Condition, None] = {}
    for part in parts:
        if isinstance(part, Junction) and part.every == every:
            flat.update(dict.fromkeys(part.parts))
        elif isinstance(part, Junction) and not part.parts:
            return part
        else:
            flat[part] = None
    return next(iter(flat)) if len(flat) == 1 else Junction(every, tuple(flat))


def negated(condition: Condition) -> Condition:
    if isinstance(condition, Junction):
        return Junction(not condition.every, tuple(map(negated, condition.parts)))
    if isinstance(condition, PolynomialTest):
        return PolynomialTest(condition.polynomial, _OPPOSITE[condition.relation])
    return replace(condition, positive=not condition.positive)


def compared(polynomial: Polynomial, relation: str) -> Condition:
    if polynomial.names:
        return PolynomialTest(polynomial, relation)
    return TRUE if RELATIONS[relation](polynomial.constant, 0) else FALSE


def literals(condition: Condition) -> Iterator[Literal]:
    if isinstance(condition, Junction):
        for part in condition.parts:
            yield from literals(part)
    else:
        yield condition


def excludes_zero(condition: Condition, divisor: Polynomial) -> bool:
    """Whether the condition plainly fails when the divisor is zero, as `(> n 0)` does for `n`."""
    if isinstance(condition, Junction):
        return (any if condition.every else all)(excludes_zero(part, divisor) for part in condition.parts)
    if not isinstance(condition, PolynomialTest):
        return False
    factors, weight = next(term for term in divisor.terms if term[0])
    multiple = dict(condition.polynomial.terms).get(factors, Fraction()) / weight
    return compared(condition.polynomial - divisor * number(multiple), condition.relation) == FALSE
