"""Rules as plain data: clingo's language, with pools expanded and `#const` names replaced."""

from __future__ import annotations

import typing
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, TypeAlias

from asp_policy._base.errors import Span

# A ground term is a number of any size, a string, or a tuple of a name and its arguments:
# `gold` is ("gold",), `f(1)` is ("f", 1), `-f(1)` is ("-f", 1) and `(1,2)` is ("", 1, 2).
Symbol: TypeAlias = int | Fraction | str | tuple[Any, ...]
INFIMUM: Symbol = ("#inf",)
SUPREMUM: Symbol = ("#sup",)

Signature: TypeAlias = tuple[str, int]


@dataclass(frozen=True, slots=True)
class Constant:
    value: Symbol
    # How a number was written, if not as a whole one: `60.0`, `2026-01-31` or `@datetime("…")`.
    written: typing.Literal["decimal", "date", "datetime"] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Variable:
    name: str  # "_" is anonymous


@dataclass(frozen=True, slots=True)
class Compound:
    name: str  # empty for a tuple
    args: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Operation:
    """`+ - * / \\ ** & ? ^`; the unary `neg`, `~` and `abs`; the range `..`; or a function: `@add_months`."""

    op: str
    args: tuple[Term, ...]
    exact: bool = False  # an operand is fractional, so `/` and `**` do not truncate


Term: TypeAlias = Constant | Variable | Compound | Operation


@dataclass(frozen=True, slots=True)
class Atom:
    """A literal over a predicate. A classically negated predicate's name starts with `-`."""

    name: str
    args: tuple[Term, ...] = ()
    negations: int = 0  # 1 for `not`, 2 for `not not`

    @property
    def signature(self) -> Signature:
        return self.name, len(self.args)


@dataclass(frozen=True, slots=True)
class Comparison:
    """`A < B`, or a chain such as `A < B <= C`. `#true` is the chain of no terms; `#false` negates it."""

    terms: tuple[Term, ...]
    ops: tuple[str, ...]  # each one of = != < <= > >=
    negated: bool = False


Simple: TypeAlias = Atom | Comparison


@dataclass(frozen=True, slots=True)
class Element:
    """`terms : literal : condition`, of which an aggregate or a conditional literal may lack a part."""

    terms: tuple[Term, ...] | None  # None between plain braces, where the literal itself is counted
    literal: Simple | None  # None in a body's `#sum`, `#count`, `#min` and `#max`
    condition: tuple[Simple, ...] = ()


@dataclass(frozen=True, slots=True)
class Conditional:
    """`literal : condition`, in a body or a disjunction."""

    literal: Simple
    condition: tuple[Simple, ...] = ()


@dataclass(frozen=True, slots=True)
class Aggregate:
    """An aggregate in a body, or a choice in a head. Plain braces are a `count`."""

    function: str  # count, sum, sum+, min or max
    elements: tuple[Element, ...]
    guards: tuple[tuple[str, Term], ...] = ()  # each reads "the aggregate OP term": `1 <= {}` is (">=", 1)
    negations: int = 0


@dataclass(frozen=True, slots=True)
class Disjunction:
    elements: tuple[Conditional, ...]


@dataclass(frozen=True, slots=True)
class Cost:
    """The head of a weak constraint, or of one element of `#minimize`."""

    weight: Term
    priority: Term
    terms: tuple[Term, ...]


Literal: TypeAlias = Simple | Conditional | Aggregate
Head: TypeAlias = Simple | Aggregate | Disjunction | Cost | None  # None in a constraint


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    head: Head
    body: tuple[Literal, ...]
    rule: int | None  # an index into `Model.rules`; None for background data
    span: Span = field(repr=False)  # where it starts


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
        if type(node) is Atom:
            stack += node.args[::-1]
        elif type(node) is not Variable and type(node) is not Constant:
            stack += children(node)[::-1]


def parts(head: Head, body: tuple[Literal, ...]) -> tuple[Node, ...]:
    return body if head is None else (head, *body)


def is_fact(statement: Statement) -> bool:
    """Whether it is one atom of plain constants."""
    head = statement.head
    if statement.body or type(head) is not Atom or head.negations:
        return False
    return {*map(type, head.args)} <= {Constant}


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


def variables_in(nodes: Iterable[Node]) -> list[str]:
    """The named variables, in the order of first use."""
    return list({node.name: None for node in descend(nodes) if type(node) is Variable and node.name != "_"})


def outer_parts(statement: Statement) -> list[Node]:
    """The parts whose variables are global."""
    found: list[Node] = []
    for part in parts(statement.head, statement.body):
        if isinstance(part, Aggregate):
            found += [term for _, term in part.guards]
        elif isinstance(part, Disjunction):
            found += [element.literal for element in part.elements if not element.condition]
        elif not isinstance(part, Conditional):
            found += children(part)
    return found
