"""Random claims: each as text, and as a formula with every `not` pushed inward."""

import operator
from dataclasses import dataclass
from typing import Any

from tests.oracle.values import AMOUNTS, NUMERIC

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True)
class Has:
    """A bool is true, or, with an `item`, a set or table holds it."""

    name: str
    item: Any = None
    wanted: bool = True

    def test(self, value):
        return (value if self.item is None else self.item in value) == self.wanted


@dataclass(frozen=True)
class Valued:
    name: str
    wanted: bool = True

    def test(self, value):
        return (value is not None) == self.wanted


@dataclass(frozen=True)
class Compare:
    name: str
    op: str
    constant: Any

    def test(self, value):
        return value is not None and OPERATORS[self.op](value, self.constant)


@dataclass(frozen=True)
class Relate:
    """Two names compared; numbers are first multiplied by `factors`, to bring them to one scale."""

    name: str
    op: str
    other: str
    factors: tuple = (1, 1)

    def test(self, left, right):
        if left is None or right is None:
            return False
        return OPERATORS[self.op](left * self.factors[0], right * self.factors[1])


@dataclass(frozen=True)
class Join:
    every: bool
    parts: tuple


TRUE = Join(True, ())


def holds(formula, values):
    if isinstance(formula, Join):
        return (all if formula.every else any)(holds(part, values) for part in formula.parts)
    if isinstance(formula, Relate):
        return formula.test(values[formula.name], values[formula.other])
    return formula.test(values[formula.name])


def names_in(formula):
    if isinstance(formula, Join):
        return {name for part in formula.parts for name in names_in(part)}
    return {formula.name, formula.other} if isinstance(formula, Relate) else {formula.name}


_IMPLIES, _OR, _AND, _NOT, _ATOM = range(5)


@dataclass(frozen=True)
class Claim:
    text: str
    formula: Any
    denial: Any  # what `not` makes of it, which also fails where an output has no value
    binding: int = _ATOM

    def _within(self, binding):
        return self.text if self.binding >= binding else f"({self.text})"

    def __invert__(self):
        return Claim(f"not {self._within(_NOT)}", self.denial, self.formula, _NOT)

    def __and__(self, other):
        text = f"{self._within(_AND)} and {other._within(_AND)}"
        return Claim(
            text, Join(True, (self.formula, other.formula)), Join(False, (self.denial, other.denial)), _AND
        )

    def __or__(self, other):
        text = f"{self._within(_OR)} or {other._within(_OR)}"
        return Claim(
            text, Join(False, (self.formula, other.formula)), Join(True, (self.denial, other.denial)), _OR
        )

    def implies(self, other):
        meaning = ~self | other
        text = f"{self._within(_OR)} implies {other._within(_OR)}"
        return Claim(text, meaning.formula, meaning.denial, _IMPLIES)


def flag(name):
    return Claim(name, Has(name), Has(name, None, False))


def member(name, item, spelt):
    return Claim(f"{name}({spelt})", Has(name, item), Has(name, item, False))


def compare(name, kind, op, constant):
    text = f"{name} {op} {kind.literal(constant)}"
    return Claim(text, Compare(name, op, constant), Compare(name, OPPOSITE[op], constant))


def among(name, kind, listed):
    return Claim(
        f"{name} in ({', '.join(map(kind.literal, listed))})",
        Join(False, tuple(Compare(name, "=", each) for each in listed)),
        Join(True, tuple(Compare(name, "!=", each) for each in listed)),
    )


def combine(rng, leaf, depth):
    """A random claim over what `leaf()` returns."""
    if depth == 0:
        claim = leaf()
    else:
        join = rng.choice([Claim.__and__, Claim.__or__, Claim.implies])
        claim = join(combine(rng, leaf, depth - 1), combine(rng, leaf, rng.randrange(depth)))
    return ~claim if rng.random() < 0.3 else claim


def random_leaf(rng, name, types, samples, nullable, partners):
    """A test of one name, against one of its `samples` or one of the names in `partners`."""
    kind = types[name]
    if kind.kind == "bool":
        return flag(name)
    if kind.kind in ("set", "table"):
        item = rng.choice(samples)
        return member(name, item, kind.literal(item))
    op = rng.choice(list(OPERATORS) if kind.kind in NUMERIC else ["=", "!="])
    alike = [other for other in partners if other != name and _comparable(kind, types[other])]
    draw = rng.random()
    if draw < 0.12 and nullable:
        wanted = rng.random() < 0.5
        return Claim(f"{name} {'!=' if wanted else '='} null", Valued(name, wanted), Valued(name, not wanted))
    if draw < 0.3 and alike:
        other = rng.choice(alike)
        factors = (10 ** types[other].scale, 10**kind.scale)
        formulas = (Relate(name, each, other, factors) for each in (op, OPPOSITE[op]))
        return Claim(f"{name} {op} {other}", *formulas)
    if draw > 0.85:
        return among(name, kind, list(dict.fromkeys(rng.choices(samples, k=2))))
    return compare(name, kind, op, rng.choice(samples))


def _comparable(one, other):
    if one.kind in AMOUNTS:
        return other.kind in AMOUNTS
    return one.kind == other.kind and (one.kind != "enum" or one.members == other.members)
