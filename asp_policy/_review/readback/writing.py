"""Spells a statement in clingo's syntax, with the values of its `#const` names filled in."""

from __future__ import annotations

from asp_policy._analysis.cases.spelling import spell
from asp_policy._syntax.tree import Aggregate, Cost, Disjunction, Literal, Statement

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def write_statement(statement: Statement) -> str:
    head, body = statement.head, "; ".join(map(_literal, statement.body))
    if isinstance(head, Cost):
        entry = ", ".join([f"{spell(head.weight)}@{spell(head.priority)}", *map(spell, head.terms)])
        return f":~ {body}. [{entry}]"
    if head is None:
        return f":- {body}."
    text = "; ".join(map(spell, head.elements)) if isinstance(head, Disjunction) else _literal(head)
    return f"{text} :- {body}." if body else f"{text}."


def _literal(literal: Literal) -> str:
    if not isinstance(literal, Aggregate):
        return spell(literal)
    is_plain = any(element.terms is None for element in literal.elements)
    elements = "; ".join(
        ": " * (element.terms == () and bool(element.literal or element.condition)) + spell(element)
        for element in literal.elements
    )
    text = f"{'' if is_plain else f'#{literal.function} '}{{ {elements} }}"
    for at, (op, term) in enumerate(reversed(literal.guards)):
        text = f"{spell(term)} {_MIRRORED.get(op, op)} {text}" if at else f"{text} {op} {spell(term)}"
    return "not " * literal.negations + text
