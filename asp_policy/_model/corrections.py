"""Finds where a term is written, and words the edits that mend it as the corrected line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from asp_policy._base.errors import Fix, Span
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._syntax.statements import Parsed, slot
from asp_policy._syntax.tree import (
    Atom,
    Compound,
    Constant,
    Node,
    Operation,
    Variable,
    children,
    descend,
    parts,
)

Edit: TypeAlias = tuple[Span, str]

_WIDEST_LINE = 160
_SIGNS = {"neg": "-", "abs": "|"}


class Extent(NamedTuple):
    """A stretch of one statement."""

    parsed: Parsed
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.parsed.code.text[self.start : self.end]

    def before(self, text: str) -> Edit:
        return self.parsed.code.span(self.start, 0), text

    def after(self, text: str) -> Edit:
        return self.parsed.code.span(self.end, 0), text

    def wrapped(self, opening: str, closing: str) -> tuple[Edit, ...]:
        return self.before(opening), self.after(closing)

    def replaced(self, text: str) -> tuple[Edit, ...]:
        """Empty if the stretch goes over several lines."""
        span = self.parsed.code.span(self.start, self.end - self.start)
        return ((span, text),) if span.length == self.end - self.start else ()


def fix_of(edits: tuple[Edit, ...] | None, *, is_safe: bool = False) -> Fix | None:
    return Fix(edits, is_safe) if edits else None


def corrected(fix: Fix) -> str:
    """The lines that a fix changes, as they then read, between backticks."""
    lines: dict[tuple[str, int], str] = {}
    for span, text in sorted(fix.edits, key=lambda edit: (edit[0].line, -edit[0].column)):
        line = lines.get((span.file, span.line), span.text)
        lines[span.file, span.line] = line[: span.column - 1] + text + line[span.column - 1 + span.length :]
    whole = " ".join(line.strip() for line in lines.values())
    if len(whole) > _WIDEST_LINE:
        start = max(0, min(span.column for span, _ in fix.edits) - _WIDEST_LINE // 2)
        end = start + _WIDEST_LINE
        whole = "..." * (start > 0) + whole[start:end] + "..." * (end < len(whole))
    return f"`{whole}`"


def with_line(advice: str, fix: Fix | None) -> str:
    """The advice, and then the corrected line if there is one."""
    if fix is None:
        return advice
    return f"{advice} Then it reads {corrected(fix)}" if advice[-1] == "?" else f"{advice}: {corrected(fix)}"


def extent(program: Unchecked, entry: Entry, node: Node) -> Extent | None:
    """Of a term, be it in a `#const`; or of an atom's name. None where a pool breaks it up."""
    for holder in (*program.definitions, entry):
        if shape := shape_of(holder, node):
            found = _Reader(holder.parsed).extent(shape)
            return found and Extent(holder.parsed, *found)
    return None


def name_extent(program: Unchecked, entry: Entry, node: Atom | Compound) -> Extent | None:
    found = extent(program, entry, node)
    return found and found._replace(end=found.start + len(node.name.removeprefix("-")))


def wildcard_extent(entry: Entry, atom: Atom, at: int) -> Extent | None:
    """Of the `_` that is one of an atom's arguments."""
    shape, parsed = shape_of(entry, atom), entry.parsed
    if not isinstance(shape, Atom):
        return None
    earlier = sum(node == Variable("_") for node in descend(shape.args[:at]))
    wildcards = [i for i in range(slot(shape.name), len(parsed.tokens)) if parsed.tokens[i] == "_"]
    return Extent(parsed, *parsed.places()[wildcards[earlier] - 1])


def shape_of(entry: Entry, target: Node) -> Node | None:
    """The part of the statement's shape from which a node was made."""
    statement = entry.statement
    stack = list(
        zip(parts(entry.shape.head, entry.shape.body), parts(statement.head, statement.body), strict=True)
    )
    while stack:
        shape, node = stack.pop()
        if node is target:
            return shape
        if type(shape) is type(node):
            stack += zip(children(shape), _written_children(shape, node), strict=False)
    return None


def _written_children(shape: Node, node: Node) -> Iterator[Node]:
    """`@min(A, B, C)` is held as `@min(A, @min(B, C))`."""
    if isinstance(shape, Operation):
        for _ in shape.args[len(children(node)) :]:
            first, node = children(node)
            yield first
    yield from children(node)


class _Reader:
    """clingo's places are lost in a shape, so they are read again from its tokens and brackets."""

    def __init__(self, parsed: Parsed) -> None:
        self._places = parsed.places()
        text, pieces, end = parsed.code.text, [], 0
        for start, stop in self._places:  # a bracket in a string is none
            pieces += [text[end:start], "x" * (stop - start)]
            end = stop
        self._text = "".join(pieces) + text[end:]

    def extent(self, shape: Node) -> tuple[int, int] | None:
        if isinstance(shape, Constant):
            return self._places[shape.value - 1] if isinstance(shape.value, int) and shape.value else None
        if isinstance(shape, Variable | Atom):
            return None if shape.name == "_" else self._places[slot(shape.name) - 1]
        if isinstance(shape, Compound):
            return self._call(slot(shape.name)) if shape.name else None
        if not isinstance(shape, Operation):
            return None
        if shape.op[0] == "@":
            return self._around(self._call(slot(shape.op)), "@", "")
        first = self._operand(shape.args[0])
        if len(shape.args) == 1:
            return self._around(first, _SIGNS.get(shape.op, shape.op), "|" * (shape.op == "abs"))
        last = self._operand(shape.args[1])
        if first and last and self._text[first[1] : last[0]].strip() == shape.op:
            return first[0], last[1]
        return None

    def _operand(self, shape: Node) -> tuple[int, int] | None:
        found = self.extent(shape)
        while wider := self._around(found, "(", ")"):
            found = wider
        return found

    def _around(self, inner: tuple[int, int] | None, opening: str, closing: str) -> tuple[int, int] | None:
        if inner is None:
            return None
        before, after = self._text[: inner[0]].rstrip(), self._text[inner[1] :].lstrip()
        if not (before.endswith(opening) and after.startswith(closing)):
            return None
        return len(before) - 1, len(self._text) - len(after) + 1 if closing else inner[1]

    def _call(self, name: int) -> tuple[int, int] | None:
        start, depth = self._places[name - 1][0], 0
        for at in range(start, len(self._text)):
            depth += (self._text[at] == "(") - (self._text[at] == ")")
            if self._text[at] == ")" and not depth:
                return start, at + 1
        return None
