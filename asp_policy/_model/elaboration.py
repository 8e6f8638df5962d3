"""Writes into each statement what its types settle: which divisions are exact.

`A / B` truncates between whole terms and is exact otherwise. That is decided here, once, from the whole
policy, so that no later change to a statement or to its facts can change it.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from asp_policy._model.types import Fractions, Scope, Types
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Cost,
    Disjunction,
    Element,
    Operation,
    Statement,
)


def elaborated(statement: Statement, types: Types) -> Statement:
    """The statement, with `exact` set on each operation that has a fractional operand."""
    head, body = _marked((statement.head, statement.body), types.scope(statement.body, {}), types)
    return (
        statement
        if (head, body) == (statement.head, statement.body)
        else replace(statement, head=head, body=body)
    )


def _marked(node: Any, scope: Scope, types: Types, matched: bool = False) -> Any:
    """`matched` says that a term is a pattern for a fractional value, so that `2 * X` fits any of them."""

    def each(parts: Any, scope: Scope = scope) -> Any:
        return _marked(parts, scope, types)

    def is_fractional(term: Any) -> bool:
        return types.of(term, scope).fractions is Fractions.ANY

    match node:
        case tuple():
            return tuple([each(part) for part in node])
        case Operation(op, args):
            operands = args[:1] if op == "**" else args
            is_pattern = matched and op in ("+", "-", "*", "neg")
            return Operation(op, each(args), is_pattern or any(map(is_fractional, operands)))
        case Compound(name, args):
            return Compound(name, each(args))
        case Atom(args=args):
            held = (held.fractions is Fractions.ANY for held in types.arguments(node))
            return replace(
                node, args=tuple(_marked(a, scope, types, m) for a, m in zip(args, held, strict=True))
            )
        case Comparison(terms=terms):
            mixed = "=" in node.ops and any(map(is_fractional, terms))
            return replace(node, terms=tuple([_marked(term, scope, types, mixed) for term in terms]))
        case Element(terms, literal, condition):
            inner = types.scope(condition or tuple(filter(None, [literal])), scope)
            return Element(each(terms, inner), each(literal, inner), each(condition, inner))
        case Conditional(literal, condition):
            inner = types.scope(condition, scope)
            return Conditional(each(literal, inner), each(condition, inner))
        case Aggregate():
            return replace(node, elements=each(node.elements), guards=each(node.guards))
        case Disjunction(elements):
            return Disjunction(each(elements))
        case Cost(weight, priority, terms):
            return Cost(each(weight), each(priority), each(terms))
    return node
