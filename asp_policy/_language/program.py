"""A policy's statements while they are checked, with the way back from any part to its place."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from asp_policy._errors import Span
from asp_policy._language.convert import Clause, slot
from asp_policy._language.model import Declaration, Rule
from asp_policy._language.shapes import Parsed
from asp_policy._language.syntax import Atom, Compound, Constant, Operation, Signature, Statement, Variable
from asp_policy._language.walk import Node, children, descend, parts


class Entry(NamedTuple):
    statement: Statement
    parsed: Parsed
    shape: Clause

    def span(self, target: Node) -> Span:
        """Of an atom's name or of a term, found by walking the statement and its shape side by side."""
        statement = self.statement
        pairs = zip(
            parts(self.shape.head, self.shape.body), parts(statement.head, statement.body), strict=True
        )
        stack = list(pairs)[::-1]
        while stack:
            shape, node = stack.pop()
            # A `#const`, a folded literal or a shown term differs from its shape.
            replaced = type(shape) is not type(node) or len(children(shape)) != len(children(node))
            if node is target or (replaced and any(inner is target for inner in descend([node]))):
                slots = _slots([shape] if isinstance(shape, Atom) else list(descend([shape])))
                return self.parsed.span(min(slots), max(slots)) if slots else statement.span
            if not replaced:
                stack += list(zip(children(shape), children(node), strict=True))[::-1]
        return statement.span

    def variable_span(self, name: str) -> Span:
        tokens = self.parsed.tokens
        return self.parsed.span(tokens.index(name)) if name in tokens else self.statement.span


@dataclass(slots=True)
class Program:
    inputs: dict[str, Declaration] = field(default_factory=dict)
    outputs: dict[str, Declaration] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    defined: set[Signature] = field(default_factory=set)  # by `#defined`
    derived: dict[Signature, list[Entry]] = field(default_factory=dict)
    incomplete: set[str] = field(default_factory=set)  # rules that lost a statement to an error
    annotated: bool = False


def _slots(nodes: list[Node]) -> list[int]:
    slots = []
    for node in nodes:
        if isinstance(node, Constant) and isinstance(node.value, int):
            slots.append(node.value)
        elif isinstance(node, Operation) and node.op[0] == "@":
            slots.append(slot(node.op))
        elif isinstance(node, Atom | Compound | Variable) and node.name[-1:].isdigit():
            slots.append(slot(node.name))
    return [index for index in slots if index]
