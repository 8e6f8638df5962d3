"""SMT-LIB's arithmetic in whole numbers: `/` never rounds, and `mod` is never negative."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import islice, pairwise
from math import lcm

from asp_policy._base.limits import Budget
from asp_policy._bedrock.expressions import NotCarried
from asp_policy._bedrock.logic import (
    FALSE,
    TRUE,
    Atom,
    Condition,
    Polynomial,
    all_of,
    any_of,
    compared,
    excludes_zero,
    literals,
    negated,
    number,
    unknown,
)
from asp_policy._bedrock.names import fresh
from asp_policy._bedrock.reals import unit_places

_ONE = number(1)
_MAX_CASES = 256
_REPEATED_LITERALS = 4  # a larger condition gets a name before it is repeated


@dataclass(frozen=True, slots=True)
class Case:
    when: Condition
    top: Polynomial
    bottom: Polynomial = _ONE  # 1, unless it has an unknown


@dataclass(frozen=True, slots=True)
class Number:
    cases: tuple[Case, ...]  # exactly one holds
    integer: bool


def whole(value: Polynomial, integer: bool) -> Number:
    return Number((Case(TRUE, value),), integer)


@dataclass(frozen=True, slots=True)
class Derivation:
    """A rule for a helper: a bare atom, or one that holds a value, or that value's `div` or `mod`."""

    name: str
    when: Condition
    value: Polynomial | None = None
    operator: str = ""
    divisor: Polynomial = _ONE


@dataclass(slots=True)
class Helpers:
    """The predicates that one rule needs beside the inputs."""

    prefix: str
    taken: set[str]
    budget: Budget
    derivations: list[Derivation] = field(default_factory=list)

    def name(self, role: str) -> str:
        return fresh(f"{self.prefix}_{role}", self.taken)

    def named(self, condition: Condition) -> Atom:
        self.derivations.append(Derivation(self.name("part"), condition))
        return Atom(self.derivations[-1].name)

    def shared(self, condition: Condition) -> Condition:
        large = any(islice(literals(condition), _REPEATED_LITERALS, None))
        return self.named(condition) if large else condition


class Arithmetic:
    def __init__(self, helpers: Helpers, reals: Collection[str]) -> None:
        self._helpers = helpers
        self._reals = reals
        self.places: int | None = 0  # that decimals need, to stand for the reals; None if none will do
        self.linear = True

    def apply(self, name: str, numbers: list[Number], known: Condition, shown: str) -> Number | Condition:
        first, zero = numbers[0], whole(number(0), True)
        if name in ("<", "<=", ">", ">="):
            return all_of(*(self.compare(a, name, b) for a, b in pairwise(numbers)))
        if name == "abs":
            return self.either(
                self.compare(first, ">=", zero), first, self._combined(zero, first, _difference)
            )
        if name == "to_real":
            return Number(first.cases, False)
        if name in ("to_int", "is_int"):
            floor = Number(tuple(self._floor(case, shown) for case in first.cases), True)
            return floor if name == "to_int" else self.compare(floor, "=", first)
        if name in ("/", "div", "mod"):
            if name != "/" and not all(one.integer for one in numbers):
                raise NotCarried(f"in {shown}, `{name}` needs whole numbers")
            for divisor in numbers[1:]:
                _refuse_zero(divisor, known, shown)
        if name == "-" and len(numbers) == 1:
            numbers = [zero, first]
        operations: dict[str, Callable[[Case, Case], tuple[Polynomial, Polynomial]]] = {
            "+": lambda a, b: (a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom),
            "-": _difference,
            "*": lambda a, b: (a.top * b.top, a.bottom * b.bottom),
            "/": lambda a, b: (a.top * b.bottom, a.bottom * b.top),
            "div": lambda a, b: (self._divided(a.top, "div", b.top), _ONE),
            "mod": lambda a, b: (self._divided(a.top, "mod", b.top), _ONE),
        }
        result = reduce(lambda a, b: self._combined(a, b, operations[name]), numbers)
        return Number(result.cases, result.integer and name != "/")

    def compare(self, left: Number, relation: str, right: Number) -> Condition:
        """A quotient is multiplied out, which turns the comparison round if the divisor is negative."""
        cases = []
        for case in self._combined(left, right, _difference).cases:
            holds = self._compared(case.top, relation)
            if relation != "=" and case.bottom != _ONE:
                turned = self._compared(case.top * number(-1), relation)
                positive = self._compared(case.bottom, ">")
                holds = all_of(any_of(negated(positive), holds), any_of(positive, turned))
            cases.append(any_of(negated(case.when), holds))
        return all_of(*cases)

    def either(self, test: Condition, then: Number, otherwise: Number) -> Number:
        sides = ((test, then), (negated(test), otherwise))
        cases = [Case(all_of(side, c.when), c.top, c.bottom) for side, one in sides for c in one.cases]
        return self._number(cases, then.integer and otherwise.integer)

    def _combined(
        self, left: Number, right: Number, operation: Callable[[Case, Case], tuple[Polynomial, Polynomial]]
    ) -> Number:
        if len(left.cases) > 1 and len(right.cases) > 1:  # or a sum of n choices would have 2^n cases
            left, right = self._merged(left), self._merged(right)
        cases = []
        for a in left.cases:
            self._helpers.budget.check()
            for b in right.cases:
                top, bottom = operation(a, b)
                if not bottom.names:
                    top, bottom = top * number(1 / bottom.constant), _ONE
                cases.append(Case(all_of(a.when, b.when), top, bottom))
        return self._number(cases, left.integer and right.integer)

    def _number(self, cases: list[Case], integer: bool) -> Number:
        if len(cases) > _MAX_CASES:
            raise NotCarried("it has too many alternatives")
        return Number(tuple(case for case in cases if case.when != FALSE), integer)

    def _merged(self, value: Number) -> Number:
        if any(case.bottom != _ONE or self._has_real(case.top) for case in value.cases):
            return value
        name, scale = self._helpers.name("value"), lcm(*(case.top.denominator for case in value.cases))
        for case in value.cases:
            self._note(case.top)
            self._helpers.derivations.append(Derivation(name, case.when, case.top * number(scale)))
        return whole(unknown(name) * number(Fraction(1, scale)), value.integer)

    def _floor(self, case: Case, shown: str) -> Case:
        if case.bottom != _ONE:
            raise NotCarried(f"{shown} rounds a quotient by a variable")
        self._note(case.top + unknown(""))  # it is compared with every whole number
        return Case(case.when, self._divided(case.top, "div", _ONE))

    def _divided(self, top: Polynomial, operator: str, divisor: Polynomial) -> Polynomial:
        if not top.names and not divisor.names and divisor.constant:
            rest = top.constant % abs(divisor.constant)
            return number(rest if operator == "mod" else (top.constant - rest) / divisor.constant)
        self._note(top * divisor if divisor.names else top)
        name, possible = self._helpers.name(operator), compared(divisor, "!=")
        self._helpers.derivations.append(Derivation(name, possible, top, operator, divisor))
        # Never used, but without a value the whole constraint would lapse.
        self._helpers.derivations.append(Derivation(name, negated(possible), number(0)))
        return unknown(name)

    def _compared(self, polynomial: Polynomial, relation: str) -> Condition:
        self._note(polynomial)
        return compared(polynomial, relation)

    def _note(self, polynomial: Polynomial) -> None:
        places = unit_places(polynomial, self._reals)
        self.places = None if places is None or self.places is None else max(places, self.places)
        self.linear = self.linear and all(len(factors) < 2 for factors, _ in polynomial.terms)

    def _has_real(self, polynomial: Polynomial) -> bool:
        return any(name in self._reals for name in polynomial.names)


def _difference(a: Case, b: Case) -> tuple[Polynomial, Polynomial]:
    return a.top * b.bottom - b.top * a.bottom, a.bottom * b.bottom


def _refuse_zero(divisor: Number, known: Condition, shown: str) -> None:
    """In SMT-LIB a quotient by zero is some number that nothing fixes, which no rule here can say."""
    for case in divisor.cases:
        if not (excludes_zero(all_of(known, case.when), case.top) if case.top.names else case.top.constant):
            advice = (
                "rule zero out, by a condition before it or by a rule of its own, such as `(> divisor 0)`"
            )
            raise NotCarried(f"{shown} may divide by zero", advice)
