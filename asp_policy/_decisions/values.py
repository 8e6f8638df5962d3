"""FEEL's values and operations, as terms under conditions. Null is what remains where no condition holds."""

from __future__ import annotations

import operator
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from asp_policy._base.limits import MAX_DIGITS
from asp_policy._decisions.definitions import Untranslatable
from asp_policy._decisions.rules import ALWAYS, NEVER, Condition, all_of, any_of, unless
from asp_policy._syntax.spelling import show, show_exactly

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term binds

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_OPERATIONS: dict[str, tuple[Callable[[Any, Any], Any], int]] = {
    "+": (operator.add, SUM),
    "-": (operator.sub, SUM),
    "*": (operator.mul, PRODUCT),
    "/": (operator.truediv, PRODUCT),
    "**": (operator.pow, POWER),
}
_NOUNS = {"bool": "a boolean", "datetime": "a date and time", "record": "a structure", "null": "null"}


@dataclass(eq=False)
class Input:
    """A scalar among the facts. Its uses may tell more about it than its declaration does."""

    path: tuple[str, ...]
    kind: str  # "" until it is known
    name: str = ""
    members: tuple[str, ...] | None = None
    optional: bool = False


class Case(NamedTuple):
    when: Condition  # which binds the term's variables
    term: str
    binding: int = ATOM

    def operand(self, binding: int) -> str:
        return self.term if self.binding >= binding else f"({self.term})"


@dataclass(frozen=True, slots=True)
class Value:
    """No two cases hold together. Those of a boolean have the terms `true` and `false`."""

    kind: str  # `number`, `string`, `bool`, `date`, `datetime`, `null`, `record`, `list`, or "" if unknown
    cases: tuple[Case, ...] = ()
    total: bool = False  # it is never null
    constant: Any = None
    members: tuple[str, ...] | None = None  # all that a string can be
    fractional: bool = False  # a `/` beside it is exact
    predicate: str = ""  # that holds just this value
    input: Input | None = None
    fields: Mapping[str, Value | Untranslatable] = field(default_factory=dict)  # or a list's columns

    def being(self, truth: bool) -> Condition:
        return any_of(case.when for case in self.cases if case.term == str(truth).lower())

    def other_than(self, truth: bool) -> Condition:
        return self.being(not truth) if self.total else unless(self.being(truth))

    @property
    def present(self) -> Condition:
        return ALWAYS if self.total else any_of(case.when for case in self.cases)

    @property
    def noun(self) -> str:
        return _NOUNS.get(self.kind, f"a {self.kind}")


NULL = Value("null")


def variable(predicate: str) -> str:
    """No two predicates get the same."""
    return re.sub("(?:^|_)([a-z])", lambda found: found[1].upper(), predicate)


def held_by(predicate: str, like: Value) -> Value:
    if like.kind == "bool":
        return replace(boolean(predicate, f"not {predicate}", True), predicate=predicate, input=like.input)
    case = Case(f"{predicate}({variable(predicate)})", variable(predicate))
    return replace(like, cases=(case,), predicate=predicate, constant=None)


def boolean(true: Condition, false: Condition, total: bool) -> Value:
    return Value(
        "bool", tuple(c for c in (Case(true, "true"), Case(false, "false")) if c.when is not NEVER), total
    )


def constant(value: bool | Fraction | str | date) -> Value:
    if isinstance(value, bool):
        return replace(boolean(*((ALWAYS, NEVER) if value else (NEVER, ALWAYS)), True), constant=value)
    if isinstance(value, str):
        if any(unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t" for c in value):
            raise Untranslatable("a string holds a control character")
        text = unicodedata.normalize("NFC", value)
        return Value("string", (Case(ALWAYS, show(text)),), True, text, (text,))
    if isinstance(value, date):
        return Value("date", (Case(ALWAYS, value.isoformat()),), True, value)
    if max(abs(value.numerator), value.denominator) >= 10**MAX_DIGITS:
        raise Untranslatable(f"a number has more than {MAX_DIGITS} digits")
    term = show_exactly(value).replace("/", ".0 / ")
    binding = SUM if value < 0 else PRODUCT if "/" in term else ATOM
    return Value("number", (Case(ALWAYS, term, binding),), True, value, fractional="." in term)


def of_kind(value: Value, kinds: Sequence[str], use: str) -> Value:
    """An input whose type is not stated takes the first of the kinds."""
    if not value.kind and value.input:
        value.input.kind = kinds[0]
        return held_by(value.predicate, replace(value, kind=kinds[0]))
    if value.kind not in (*kinds, "null"):
        raise Untranslatable(f"{use} is not supported on {value.noun}")
    return value


def alike(values: Sequence[Value], use: str) -> tuple[str, list[Value]]:
    """The one kind of these values, which must be scalars."""
    known = {value.kind: value.noun for value in values if value.kind not in ("", "null")}
    if len(known) > 1:
        raise Untranslatable(f"{use} mixes {' and '.join(known.values())}")
    kind = next(iter(known), "null")
    if kind in ("record", "list"):
        raise Untranslatable(f"{use} is not supported on {known[kind]}")
    return kind, [of_kind(value, [kind], use) if known else value for value in values]


def members_of(values: Sequence[Value]) -> tuple[str, ...] | None:
    some = [value.members for value in values if value.kind != "null"]
    return None if None in some else tuple(dict.fromkeys(m for one in some for m in one or ())) or None


def applied(kind: str, form: str, values: Sequence[Value]) -> Value:
    """A function that is null just where an argument is. `form` has `{}` for the arguments."""
    cases = tuple(
        Case(all_of(*(case.when for case in some)), form.format(", ".join(case.term for case in some)))
        for some in product(*(value.cases for value in values))
    )
    return Value(kind, cases, all(value.total for value in values))


def negated(value: Value) -> Value:
    value = of_kind(value, ["bool"], "`not`")
    return boolean(value.being(False), value.being(True), value.total)


def junction(values: Sequence[Value], every: bool) -> Value:
    """`and` or `or`, in three-valued logic."""
    values = [of_kind(value, ["bool"], "`and`" if every else "`or`") for value in values]
    strict, lax = all_of(*(v.being(every) for v in values)), any_of(v.being(not every) for v in values)
    return boolean(*((strict, lax) if every else (lax, strict)), all(value.total for value in values))


def conditional(test: Value, then: Value, otherwise: Value) -> Value:
    test = of_kind(test, ["bool"], "`if`")
    kind, (then, otherwise) = alike([then, otherwise], "`if`")
    branches = (test.being(True), then), (test.other_than(True), otherwise)
    cases = (case._replace(when=all_of(when, case.when)) for when, value in branches for case in value.cases)
    kept = tuple(case for case in cases if case.when is not NEVER)
    return Value(kind, kept, then.total and otherwise.total, members=members_of([then, otherwise]))


def _pairs(left: Value, relation: str, right: Value) -> Condition:
    return any_of(
        all_of(a.when, b.when, f"{a.term} {relation} {b.term}") for a, b in product(left.cases, right.cases)
    )


def compared(left: Value, relation: str, right: Value) -> Value:
    if relation in ("=", "!="):
        return _equal(left, right) if relation == "=" else negated(_equal(left, right))
    _, both = alike([left, right], f"`{relation}`")
    left, right = (of_kind(value, ["number", "date", "datetime"], f"`{relation}`") for value in both)
    if left.constant is not None and right.constant is not None:
        return constant(_RELATIONS[relation](left.constant, right.constant))
    true, false = (_pairs(left, one, right) for one in (relation, _OPPOSITES[relation]))
    return boolean(true, false, left.total and right.total)


def _equal(left: Value, right: Value) -> Value:
    """It is never null: null equals itself, and nothing else."""
    kind, (left, right) = alike([left, right], "the comparison")
    for one, other in ((left, right), (right, left)):
        if one.input and other.kind == "null":
            if one.kind == "bool":
                raise Untranslatable(
                    "a policy cannot tell a boolean input that is null from one that is false"
                )
            one.input.optional = True
        if one.predicate and other.constant is not None and kind != "bool":
            return among(one, [other])
    if left.constant is not None and right.constant is not None:
        return constant(left.constant == right.constant)
    if kind == "bool":
        same, unlike = (
            any_of(all_of(left.being(truth), right.being(truth == agree)) for truth in (True, False))
            for agree in (True, False)
        )
    elif left.members and right.members and set(left.members).isdisjoint(right.members):
        same, unlike = NEVER, all_of(left.present, right.present)
    else:
        same, unlike = _pairs(left, "=", right), _pairs(left, "!=", right)
    a, b = left.present, right.present
    lopsided = all_of(a, unless(b)), all_of(unless(a), b)
    return boolean(any_of([same, all_of(unless(a), unless(b))]), any_of([unlike, *lopsided]), True)


def among(value: Value, constants: Sequence[Value]) -> Value:
    """For a value that has a predicate, which can then be asked for each constant."""
    _, (value, *_) = alike([value, *constants], "the comparison")
    terms = [c.cases[0].term for c in constants if value.members is None or c.constant in value.members]
    true = f"{value.predicate}({'; '.join(terms)})" if terms else NEVER
    return boolean(true, all_of(*(f"not {value.predicate}({term})" for term in terms)), True)


def calculated(left: Value, sign: str, right: Value) -> Value:
    if sign == "+" and "string" in (left.kind, right.kind):
        _, both = alike([left, right], "`+`")
        if left.constant is not None and right.constant is not None:
            return constant(left.constant + right.constant)
        return applied("string", "@concat({})", both)
    left, right = (of_kind(value, ["number"], f"`{sign}`") for value in (left, right))
    operation, binding = _OPERATIONS[sign]
    if sign == "**" and right.constant is not None and (right.constant % 1 or abs(right.constant) > 10_000):
        raise Untranslatable(
            "an exponent must be a whole number of at most 10,000, for the power to be exact"
        )
    if sign == "/" and right.constant == 0:
        return Value("number")
    if left.constant is not None and right.constant is not None:
        is_undefined = sign == "**" and left.constant == 0 and right.constant < 0
        return Value("number") if is_undefined else constant(operation(left.constant, right.constant))
    if sign == "/" and right.constant is not None and not left.fractional:
        right = _fractional(right)
    elif sign == "**" or (sign == "/" and not right.fractional):
        left = _fractional(left)
    may_be_zero = sign == "/" and right.constant is None
    cases = tuple(
        Case(
            all_of(a.when, b.when, f"{b.term} != 0" if may_be_zero else ALWAYS),
            f"{a.operand(ATOM if sign == '**' else binding)} {sign} {b.operand(binding + 1)}",
            binding,
        )
        for a, b in product(left.cases, right.cases)
    )
    total = left.total and right.total and not may_be_zero
    return Value("number", cases, total, fractional=left.fractional or right.fractional)


def _fractional(value: Value) -> Value:
    """Between whole terms, a policy's `/` would truncate."""
    if value.fractional:
        return value
    if value.constant is not None:
        cases = [case._replace(term=f"{case.term}.0") for case in value.cases]
    else:
        cases = [Case(case.when, f"1.0 * {case.operand(POWER)}", PRODUCT) for case in value.cases]
    return replace(value, cases=tuple(cases), fractional=True)


def negative(value: Value) -> Value:
    value = of_kind(value, ["number"], "`-`")
    if value.constant is not None:
        return constant(-value.constant)
    cases = tuple(Case(case.when, f"-{case.operand(ATOM)}", SUM) for case in value.cases)
    return Value("number", cases, value.total, fractional=value.fractional)
