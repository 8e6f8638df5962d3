"""Prepares a statement for wording: constants are worked out, and each range gets a variable of its own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import count

from asp_policy._english.terms import folded
from asp_policy._english.vocabulary import variables_in
from asp_policy._english.words import Unsure
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Cost,
    Disjunction,
    Element,
    Head,
    Literal,
    Operation,
    Simple,
    Statement,
    Term,
    Variable,
    parts,
)


def prepared(statement: Statement) -> Statement:
    taken = set(variables_in(parts(statement.head, statement.body)))
    names = (f"N{n}" if n > 1 else "N" for n in count(1))
    lifter = _Lifter(name for name in names if name not in taken)
    body = tuple(map(lifter.literal, statement.body))
    head = lifter.head(statement.head)
    return replace(statement, head=head, body=(*body, *lifter.ranges))


class _Lifter:
    """`ranges` gathers what must be added to the body, or to the condition, that is being read."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = iter(names)
        self.ranges: list[Comparison] = []

    def head(self, head: Head) -> Head:
        if isinstance(head, Cost):
            return Cost(self._term(head.weight), self._term(head.priority), self._terms(head.terms))
        if isinstance(head, Disjunction):
            return Disjunction(tuple(map(self._conditional, head.elements)))
        if isinstance(head, Aggregate):
            return self._aggregate(head)
        return head and self._simple(head, keep=False)

    def literal(self, literal: Literal) -> Literal:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        return self._conditional(literal) if isinstance(literal, Conditional) else self._simple(literal)

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        guards = tuple((op, self._term(term)) for op, term in aggregate.guards)
        return replace(aggregate, elements=tuple(map(self._element, aggregate.elements)), guards=guards)

    def _element(self, element: Element) -> Element:
        inner = _Lifter(self._names)
        terms = element.terms and inner._terms(element.terms)
        literal = element.literal and inner._simple(element.literal, keep=False)
        condition = tuple(map(inner._simple, element.condition))
        return Element(terms, literal, (*condition, *inner.ranges))

    def _conditional(self, conditional: Conditional) -> Conditional:
        inner = _Lifter(self._names)
        literal = inner._simple(conditional.literal, keep=False)
        if inner.ranges:  # which clingo joins by "and" in one place, and by "or" in another
            raise Unsure
        condition = tuple(map(inner._simple, conditional.condition))
        return Conditional(literal, (*condition, *inner.ranges))

    def _simple(self, literal: Simple, keep: bool = True) -> Simple:
        """`keep` leaves `X = 1..3` as it is, which is right where it is a condition."""
        if isinstance(literal, Atom):
            return replace(literal, args=self._terms(literal.args))
        if keep and literal.ops == ("=",) and not literal.negated:
            for left, right in (literal.terms, literal.terms[::-1]):
                if isinstance(left, Variable) and isinstance(right, Operation) and right.op == "..":
                    return Comparison((left, Operation("..", self._terms(right.args))), ("=",))
        return replace(literal, terms=self._terms(literal.terms))

    def _terms(self, terms: Iterable[Term]) -> tuple[Term, ...]:
        return tuple(map(self._term, terms))

    def _term(self, term: Term) -> Term:
        return self._lifted(folded(term))

    def _lifted(self, term: Term) -> Term:
        if not isinstance(term, Operation | Compound):
            return term
        term = replace(term, args=tuple(map(self._lifted, term.args)))
        if isinstance(term, Compound) or term.op != "..":
            return term
        fresh = Variable(next(self._names))
        self.ranges.append(Comparison((fresh, term), ("=",)))
        return fresh
