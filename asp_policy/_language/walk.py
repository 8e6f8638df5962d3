"""Ways through a statement's parts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from asp_policy._language.syntax import (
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
)

Node: TypeAlias = Term | Literal | Element | Disjunction | Cost


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Atom | Compound | Operation):
        return node.args
    if isinstance(node, Comparison):
        return node.terms
    if isinstance(node, Conditional):
        return node.literal, *node.condition
    if isinstance(node, Element):
        return *(node.terms or ()), *filter(None, [node.literal]), *node.condition
    if isinstance(node, Aggregate):
        return *node.elements, *(term for _, term in node.guards)
    if isinstance(node, Disjunction):
        return node.elements
    return (node.weight, node.priority, *node.terms) if isinstance(node, Cost) else ()


def descend(roots: Iterable[Node]) -> Iterator[Node]:
    """The roots and everything in them, from left to right."""
    stack = list(roots)[::-1]
    while stack:
        node = stack.pop()
        yield node
        stack += children(node)[::-1]


def parts(head: Head, body: tuple[Literal, ...]) -> tuple[Node, ...]:
    return body if head is None else (head, *body)


def head_atoms(head: Head) -> list[tuple[Atom, tuple[Simple, ...]]]:
    """The atoms of a head, each with its condition."""
    if isinstance(head, Atom):
        return [(head, ())]
    if isinstance(head, Aggregate | Disjunction):
        return [(e.literal, e.condition) for e in head.elements if isinstance(e.literal, Atom)]
    return []


def read_atoms(statement: Statement) -> Iterator[tuple[Atom, bool]]:
    """The atoms that a statement tests, each with whether it is a plain positive literal of the body."""
    head = statement.head
    if isinstance(head, Atom):
        if head.negations:
            yield head, False
    elif isinstance(head, Aggregate | Disjunction):
        for element in head.elements:
            if isinstance(element.literal, Atom) and element.literal.negations:
                yield element.literal, False
            yield from ((atom, False) for atom in element.condition if isinstance(atom, Atom))
    for literal in statement.body:
        if isinstance(literal, Atom):
            yield literal, not literal.negations
        elif not isinstance(literal, Comparison):
            for part in literal.elements if isinstance(literal, Aggregate) else [literal]:
                yield from ((a, False) for a in (part.literal, *part.condition) if isinstance(a, Atom))
