"""Writes a rule's condition as constraints, with the helpers that they need."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fractions import Fraction
from math import gcd, lcm, prod

from asp_policy._bedrock.arithmetic import Derivation, Helpers
from asp_policy._bedrock.logic import (
    Atom,
    Comparison,
    Condition,
    Junction,
    Literal,
    Polynomial,
    SameMember,
    negated,
    number,
)

_MAX_BODIES = 6  # beyond this, alternatives get a name and are not multiplied out
_MAX_LITERALS = 100  # in one body
_WIDTH = 100
_TURNED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}

_Body = tuple[Literal, ...]


class Statements:
    def __init__(self, helpers: Helpers, reals: Collection[str], places: int) -> None:
        self._helpers = helpers
        self._reals = reals
        self._unit: int = 10**places

    def of(self, condition: Condition) -> list[str]:
        constraints = [self._statement("", body, []) for body in self._bodies(negated(condition))]
        # The list grows as it is read, since a helper's own body may need another.
        rules = [text for derivation in self._helpers.derivations for text in self._rules(derivation)]
        return rules + (constraints or [":- #false.  % It always holds."])

    def _bodies(self, condition: Condition) -> list[_Body]:
        self._helpers.budget.check()
        if not isinstance(condition, Junction):
            return [(condition,)]
        if not condition.every:
            return list(dict.fromkeys(body for part in condition.parts for body in self._bodies(part)))
        bodies: list[_Body] = [()]
        for at, part in enumerate(condition.parts):
            if at and max(map(len, bodies), default=0) > _MAX_LITERALS:
                rest = self._helpers.named(Junction(True, condition.parts[at:]))
                return [(*body, rest) for body in bodies]
            mark = len(self._helpers.derivations)
            options = self._bodies(part)
            if len(options) > 1 and len(options) * len(bodies) > _MAX_BODIES:
                del self._helpers.derivations[mark:]
                options = [(self._helpers.named(part),)]
            joined = (tuple(dict.fromkeys(body + option)) for body in bodies for option in options)
            bodies = [body for body in joined if set(body).isdisjoint(map(negated, body))]
        return bodies

    def _rules(self, derivation: Derivation) -> Iterator[str]:
        head, names = derivation.name, []
        if derivation.value is not None:
            value, divisor = self._in_units(derivation.value), derivation.divisor
            scale = number(value.denominator)
            term = _sum(value * scale)
            if derivation.operator:
                term = _euclidean(term, derivation.operator, divisor * scale)
            head, names = f"{head}({term})", value.names + divisor.names
        bodies = self._bodies(derivation.when)
        if not bodies and derivation.value is None:
            yield f"{head} :- #false."
        for body in bodies:
            yield self._statement(head, body, names)

    def _statement(self, head: str, body: _Body, names: list[str]) -> str:
        parts: list[str] = []
        for literal in body:
            if isinstance(literal, Atom):
                parts.append(literal.text if literal.positive else f"not {literal.text}")
            elif isinstance(literal, SameMember):
                relation = "=" if literal.positive else "!="
                parts += [_binding(literal.left), _binding(literal.right)]
                parts.append(f"{_variable(literal.left)} {relation} {_variable(literal.right)}")
            else:
                parts += [*map(_binding, literal.polynomial.names), self._comparison(literal)]
        parts = list(dict.fromkeys([*parts, *map(_binding, names)])) or ["#true"]
        separator = ", " if len(head) + sum(len(part) + 2 for part in parts) < _WIDTH else ",\n   "
        return f"{head} :- {separator.join(parts)}.".lstrip()

    def _comparison(self, comparison: Comparison) -> str:
        polynomial, relation = self._in_units(comparison.polynomial), comparison.relation
        weights = [weight for _, weight in polynomial.terms]
        scale = Fraction(lcm(*(w.denominator for w in weights)), gcd(*(w.numerator for w in weights)))
        if next(weight for factors, weight in polynomial.terms if factors) < 0:
            scale, relation = -scale, _TURNED[relation]
        polynomial *= number(scale)
        left = Polynomial(tuple(term for term in polynomial.terms if term[0] and term[1] > 0))
        right = left - polynomial
        bound = right.constant / self._unit
        if not right.names and left.names[0] in self._reals and bound.denominator == 1 and bound:
            return f"{_sum(left)} {relation} {bound}{f' * {self._unit}' * (self._unit > 1)}"
        return f"{_sum(left)} {relation} {_sum(right)}"

    def _in_units(self, polynomial: Polynomial) -> Polynomial:
        """Rules see a decimal as a whole number of its smallest unit."""
        return Polynomial.of(
            (factors, weight / prod(self._unit for name in factors if name in self._reals))
            for factors, weight in polynomial.terms
        )


def _euclidean(top: str, operator: str, divisor: Polynomial) -> str:
    """clingo truncates toward zero, where SMT-LIB leaves a remainder that is never negative."""
    top, bottom = _bracketed(top), _bracketed(_sum(divisor))
    size = f"|{bottom}|" if divisor.names else abs(divisor.constant)
    rest = f"({top} \\ {size} + {size}) \\ {size}"
    return rest if operator == "mod" else f"({top} - {rest}) / {bottom}"


def _bracketed(term: str) -> str:
    return term if term.replace("_", "").isalnum() else f"({term})"


def _sum(polynomial: Polynomial) -> str:
    text = ""
    for factors, weight in sorted(polynomial.terms, key=lambda term: (not term[0], term[1] < 0)):
        parts = [str(abs(weight))] * (abs(weight) != 1 or not factors) + list(map(_variable, factors))
        sign = ("-" if weight < 0 else "") if not text else (" - " if weight < 0 else " + ")
        text += sign + " * ".join(parts)
    return text or "0"


def _variable(name: str) -> str:
    return name[0].upper() + name[1:]


def _binding(name: str) -> str:
    return f"{name}({_variable(name)})"
