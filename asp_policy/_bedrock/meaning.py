"""Gives an expression its SMT-LIB meaning, as a condition over a policy's inputs.

Arithmetic is exact: `/` never rounds, and `mod` is never negative.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from itertools import combinations, islice, pairwise
from math import lcm

from asp_policy._base.errors import nearest
from asp_policy._base.limits import MAX_DIGITS, Budget
from asp_policy._bedrock.definition import Expression, NotCarried, shown
from asp_policy._bedrock.logic import (
    FALSE,
    TRUE,
    Condition,
    Polynomial,
    Proposition,
    SameMember,
    all_of,
    any_of,
    compared,
    excludes_zero,
    literals,
    negated,
    number,
    unknown,
)
from asp_policy._syntax.writing import fresh

_ONE = number(1)
_MAX_CASES = 256
_REPEATED_LITERALS = 4  # a larger condition gets a name before it is repeated

_NUMERAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?", re.ASCII)
_ALIASES = {"implies": "=>", "iff": "=", "<=>": "=", "==": "=", "!=": "distinct", "if": "ite"}
# The fewest and the most arguments of each operator.
_ARITY: dict[str, tuple[int, int | None]] = {
    **dict.fromkeys(["not", "abs", "to_real", "to_int", "is_int", "assert"], (1, 1)),
    **dict.fromkeys(["and", "or", "+", "-", "*"], (1, None)),
    **dict.fromkeys(["=>", "xor", "=", "distinct", "<", "<=", ">", ">=", "/", "div"], (2, None)),
    **dict.fromkeys(["mod", "let", "as"], (2, 2)),
    "ite": (3, 3),
    "!": (1, None),
}
_MAX_OPTIONS = 200


@dataclass(frozen=True, slots=True)
class Branch:
    when: Condition
    top: Polynomial
    bottom: Polynomial = _ONE  # 1, unless it has an unknown


@dataclass(frozen=True, slots=True)
class Number:
    cases: tuple[Branch, ...]  # exactly one holds
    integer: bool


def whole(value: Polynomial, integer: bool) -> Number:
    return Number((Branch(TRUE, value),), integer)


@dataclass(frozen=True, slots=True)
class Derivation:
    """A rule for a helper: a bare atom, or one that holds a value, or its `div`, `mod` or `floor`."""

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

    def named(self, condition: Condition) -> Proposition:
        self.derivations.append(Derivation(self.name("part"), condition))
        return Proposition(self.derivations[-1].name)

    def shared(self, condition: Condition) -> Condition:
        large = any(islice(literals(condition), _REPEATED_LITERALS, None))
        return self.named(condition) if large else condition


class Arithmetic:
    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers
        self.linear = True
        self.fractional = False  # whether it met anything but integers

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
            self.fractional = True
            floor = Number(tuple(self._floor(case, shown) for case in first.cases), True)
            return floor if name == "to_int" else self.compare(floor, "=", first)
        if name in ("/", "div", "mod"):
            if name != "/" and not all(one.integer for one in numbers):
                raise NotCarried(f"in {shown}, `{name}` needs whole numbers")
            for divisor in numbers[1:]:
                _refuse_zero(divisor, known, shown)
        if name == "-" and len(numbers) == 1:
            numbers = [zero, first]
        operations: dict[str, Callable[[Branch, Branch], tuple[Polynomial, Polynomial]]] = {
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
        self.fractional = self.fractional or not (left.integer and right.integer)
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
        cases = [Branch(all_of(side, c.when), c.top, c.bottom) for side, one in sides for c in one.cases]
        return self._number(cases, then.integer and otherwise.integer)

    def _combined(
        self,
        left: Number,
        right: Number,
        operation: Callable[[Branch, Branch], tuple[Polynomial, Polynomial]],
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
                cases.append(Branch(all_of(a.when, b.when), top, bottom))
        return self._number(cases, left.integer and right.integer)

    def _number(self, cases: list[Branch], integer: bool) -> Number:
        if len(cases) > _MAX_CASES:
            raise NotCarried("it has too many alternatives")
        return Number(tuple(case for case in cases if case.when != FALSE), integer)

    def _merged(self, value: Number) -> Number:
        if any(case.bottom != _ONE for case in value.cases):
            return value
        name, scale = self._helpers.name("value"), lcm(*(case.top.denominator for case in value.cases))
        for case in value.cases:
            self._note(case.top)
            self._helpers.derivations.append(Derivation(name, case.when, case.top * number(scale)))
        return whole(unknown(name) * number(Fraction(1, scale)), value.integer)

    def _floor(self, case: Branch, shown: str) -> Branch:
        if case.bottom != _ONE:
            raise NotCarried(f"{shown} rounds a quotient by a variable")
        if not case.top.names:
            return Branch(case.when, number(case.top.constant // 1))
        self._note(case.top)
        self._helpers.derivations.append(
            Derivation(name := self._helpers.name("floor"), TRUE, case.top, "floor")
        )
        return Branch(case.when, unknown(name))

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
        self.linear = self.linear and all(len(factors) < 2 for factors, _ in polynomial.terms)


def _difference(a: Branch, b: Branch) -> tuple[Polynomial, Polynomial]:
    return a.top * b.bottom - b.top * a.bottom, a.bottom * b.bottom


def _refuse_zero(divisor: Number, known: Condition, shown: str) -> None:
    """In SMT-LIB a quotient by zero is some number that nothing fixes, which no rule here can say."""
    for case in divisor.cases:
        if not (excludes_zero(all_of(known, case.when), case.top) if case.top.names else case.top.constant):
            advice = (
                "rule zero out, by a condition before it or by a rule of its own, such as `(> divisor 0)`"
            )
            raise NotCarried(f"{shown} may divide by zero", advice)


@dataclass(frozen=True, slots=True)
class Input:
    name: str  # in the policy
    type: str  # "bool", "int", "number" or "enum"
    enum: str = ""


@dataclass(slots=True)
class ImportedNames:
    """By their names in the definition."""

    inputs: dict[str, Input] = field(default_factory=dict)
    members: dict[str, dict[str, str]] = field(default_factory=dict)  # by type, then by value
    omitted: set[str] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class _Choice:
    """A value of a custom type: under each condition, an input or a value as the definition spells it."""

    options: tuple[tuple[Condition, Input | str], ...]
    types: frozenset[str]  # several may have a value such as OTHER


_Value = Condition | Number | _Choice
_Scope = Mapping[str, _Value]


class Meaning:
    """`known` is, throughout, what holds wherever the expression's value matters."""

    def __init__(self, vocabulary: ImportedNames, helpers: Helpers, arithmetic: Arithmetic) -> None:
        self._vocabulary = vocabulary
        self._helpers = helpers
        self._arithmetic = arithmetic

    def condition(self, expression: Expression, scope: _Scope, known: Condition) -> Condition:
        value = self._value(expression, scope, known)
        if isinstance(value, Number | _Choice):
            raise NotCarried(f"{shown(expression)} is not true or false")
        return value

    def _value(self, expression: Expression, scope: _Scope, known: Condition) -> _Value:
        self._helpers.budget.check()
        if isinstance(expression, str):
            return self._word(expression, scope)
        if len(expression) == 1 and not (isinstance(expression[0], str) and expression[0] in _ARITY):
            return self._value(expression[0], scope, known)
        if not expression or not isinstance(expression[0], str):
            raise NotCarried(f"{shown(expression)} does not start with an operator")
        name, arguments = _ALIASES.get(expression[0], expression[0]), expression[1:]
        if name not in _ARITY:
            raise NotCarried(f"{shown(name)} is not an operator that can be imported", nearest(name, _ARITY))
        fewest, most = (2, 2) if expression[0] == "!=" else _ARITY[name]
        if not fewest <= len(arguments) <= (most or len(arguments)):
            raise NotCarried(f"{shown(expression)} has the wrong number of arguments")
        if name in ("and", "or", "=>"):
            return self._junction(name, arguments, scope, known)
        if name in ("not", "xor"):
            parts = [self.condition(argument, scope, known) for argument in arguments]
            return negated(parts[0]) if name == "not" else reduce(self._differ, parts)
        if name in ("assert", "!", "let", "as"):
            return self._form(name, arguments, scope, known)
        if name == "ite":
            test = self.condition(arguments[0], scope, known)
            then = self._value(arguments[1], scope, all_of(known, test))
            otherwise = self._value(arguments[2], scope, all_of(known, negated(test)))
            return self._either(self._helpers.shared(test), then, otherwise, expression)
        values = [self._value(argument, scope, known) for argument in arguments]
        if name in ("=", "distinct"):
            self._refuse_ambiguity(arguments, values, scope)
            if name == "=":
                return all_of(*(self._equal(a, b, expression) for a, b in pairwise(values)))
            return all_of(*(negated(self._equal(a, b, expression)) for a, b in combinations(values, 2)))
        numbers = [value for value in values if isinstance(value, Number)]
        if len(numbers) < len(values):
            raise NotCarried(f"in {shown(expression)}, `{name}` needs numbers")
        return self._arithmetic.apply(name, numbers, known, shown(expression))

    def _word(self, word: str, scope: _Scope) -> _Value:
        name = word[1:-1] if word[0] in '|"' else word
        vocabulary = self._vocabulary
        if word[0] != '"':
            if name in scope:
                return scope[name]
            if word in ("true", "false"):
                return TRUE if word == "true" else FALSE
            if _NUMERAL.fullmatch(word):
                if len(word) > MAX_DIGITS:
                    raise NotCarried(f"{shown(word)} has more than {MAX_DIGITS} digits")
                return whole(number(Fraction(word)), integer=word.lstrip("+-").isdigit())
            if found := vocabulary.inputs.get(name):
                if found.type == "enum":
                    return _Choice(((TRUE, found),), frozenset([found.enum]))
                return (
                    Proposition(found.name)
                    if found.type == "bool"
                    else whole(unknown(found.name), found.type == "int")
                )
            if name in vocabulary.omitted:
                raise NotCarried(f"it uses {shown(name)}, which cannot be imported")
        if types := frozenset(kind for kind, values in vocabulary.members.items() if name in values):
            return _Choice(((TRUE, name),), types)
        kind, _, value = name.partition(".")
        if value in vocabulary.members.get(kind, ()):
            return _Choice(((TRUE, value),), frozenset([kind]))
        known = [*vocabulary.inputs, *(value for values in vocabulary.members.values() for value in values)]
        raise NotCarried(f"{shown(word)} is neither a variable nor a type's value", nearest(name, known))

    def _junction(self, name: str, arguments: list[Expression], scope: _Scope, known: Condition) -> Condition:
        parts: list[Condition] = []
        for argument in arguments:
            part = self.condition(argument, scope, known)
            parts.append(negated(part) if name == "=>" and len(parts) < len(arguments) - 1 else part)
            known = all_of(known, parts[-1] if name == "and" else negated(parts[-1]))
        return all_of(*parts) if name == "and" else any_of(*parts)

    def _form(self, name: str, arguments: list[Expression], scope: _Scope, known: Condition) -> _Value:
        if name == "let":
            bound = dict(scope)
            for binding in arguments[0]:
                if isinstance(binding, str) or len(binding) != 2 or not isinstance(binding[0], str):
                    raise NotCarried(f"{shown(arguments[0])} is not a list of names and values")
                one = self._value(binding[1], scope, known)
                bound[binding[0].strip("|")] = (
                    one if isinstance(one, Number | _Choice) else self._helpers.shared(one)
                )
            return self._value(arguments[1], bound, known)
        value = self._value(arguments[0], scope, known)
        if name == "!" and not (len(arguments) == 3 and arguments[1] == ":named"):
            raise NotCarried("`!` only names an expression", "for negation, write `not`")
        if name == "as":
            kind = arguments[1]
            if not (isinstance(value, _Choice) and isinstance(kind, str) and kind in value.types):
                raise NotCarried(f"{shown(arguments[0])} is not a value of {shown(kind)}")
            return _Choice(value.options, frozenset([kind]))
        return value

    def _differ(self, left: Condition, right: Condition) -> Condition:
        return negated(self._equal(left, right, "xor"))

    def _equal(self, left: _Value, right: _Value, expression: Expression) -> Condition:
        self._helpers.budget.check()
        if isinstance(left, Number) and isinstance(right, Number):
            return self._arithmetic.compare(left, "=", right)
        if isinstance(left, _Choice) and isinstance(right, _Choice) and left.types & right.types:
            return any_of(
                *(all_of(p, q, self._same(a, b)) for p, a in left.options for q, b in right.options)
            )
        if isinstance(left, Number | _Choice) or isinstance(right, Number | _Choice):
            raise NotCarried(f"{shown(expression)} mixes values of different types")
        left, right = self._helpers.shared(left), self._helpers.shared(right)
        if {left, right} & {TRUE, FALSE}:
            return any_of(all_of(left, right), all_of(negated(left), negated(right)))
        return all_of(any_of(negated(left), right), any_of(left, negated(right)))

    def _same(self, left: Input | str, right: Input | str) -> Condition:
        if isinstance(left, str):
            return (TRUE if left == right else FALSE) if isinstance(right, str) else self._same(right, left)
        if isinstance(right, str):
            return Proposition(f"{left.name}({self._vocabulary.members[left.enum][right]})")
        return SameMember(left.name, right.name)

    def _either(self, test: Condition, then: _Value, otherwise: _Value, expression: Expression) -> _Value:
        if isinstance(then, Number) and isinstance(otherwise, Number):
            return self._arithmetic.either(test, then, otherwise)
        if isinstance(then, _Choice) and isinstance(otherwise, _Choice) and then.types & otherwise.types:
            sides = ((test, then), (negated(test), otherwise))
            options = tuple(
                (all_of(side, when), one) for side, choice in sides for when, one in choice.options
            )
            if len(options) > _MAX_OPTIONS:
                raise NotCarried("it has too many alternatives")
            return _Choice(options, then.types & otherwise.types)
        if isinstance(then, Number | _Choice) or isinstance(otherwise, Number | _Choice):
            raise NotCarried(f"{shown(expression)} mixes values of different types")
        return all_of(any_of(negated(test), then), any_of(test, otherwise))

    def _refuse_ambiguity(self, words: list[Expression], values: Sequence[_Value], scope: _Scope) -> None:
        types = {kind for value in values if isinstance(value, _Choice) for kind in value.types}
        for word in words:
            is_input = isinstance(word, str) and word in self._vocabulary.inputs and word not in scope
            if is_input and any(word in self._vocabulary.members[kind] for kind in types):
                raise NotCarried(f"{shown(word)} is both a variable and a value", "rename one of them")
