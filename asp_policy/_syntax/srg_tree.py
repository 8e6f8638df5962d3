"""An srg-lang policy as it is written, its text, and what known predicates say of its expressions.

That evaluation is never wrong, but misses what only the solver sees: that `any(a, not(a))` always holds.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, TypeAlias, get_args

from asp_policy._base.errors import Span

Operator: TypeAlias = Literal["all", "any", "none", "not", "atleast", "atmost", "exactly"]
Data: TypeAlias = "str | bool | int | Decimal | tuple[Data, ...] | Mapping[str, Data]"

COUNTING = ("atleast", "atmost", "exactly")
RESERVED = frozenset({"root", *get_args(Operator)})
_BRIEF = 80

_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\", '"': r"\""}


@dataclass(frozen=True, slots=True)
class Reference:
    """A predicate or a define, by name."""

    name: str
    span: Span | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Operation:
    operator: Operator
    operands: tuple[Expression, ...]  # one that is written twice counts twice
    count: int | None = None  # the N of `atleast`, `atmost` and `exactly`
    span: Span | None = field(default=None, compare=False)

    @property
    def bounds(self) -> tuple[int, int]:
        """It holds if from `low` to `high` operands do. If `low > high` it never does."""
        size, count = len(self.operands), self.count or 0
        if self.operator == "all":
            return size, size
        if self.operator == "any":
            return 1, size
        if self.operator == "atleast":
            return count, size
        return count if self.operator == "exactly" else 0, min(count, size)

    def __str__(self) -> str:
        parts = [] if self.count is None else [str(self.count)]
        for operand in self.operands:
            parts.append(operand.__str__())  # `str` would cost a second frame for each level
        return f"{self.operator}({', '.join(parts)})"


Expression: TypeAlias = Reference | Operation


@dataclass(frozen=True, slots=True)
class Notes:
    """A declaration's properties, which change no result."""

    label: str | None = None
    doc: str | None = None
    context: str | None = None  # only on a predicate
    cites: tuple[str, ...] = ()
    metadata: Mapping[str, Data] | None = None

    @property
    def kind(self) -> Literal["rule", "assume"]:
        """Of a define or a path. `metadata: {kind: "assume"}` marks what no document states."""
        return "assume" if (self.metadata or {}).get("kind") == "assume" else "rule"


@dataclass(frozen=True, slots=True)
class Node:
    """A predicate with its question, or an outcome with its meaning."""

    name: str
    text: str
    notes: Notes = Notes()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Define:
    name: str
    expression: Expression
    notes: Notes = Notes()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Step:
    expression: Expression
    expected: bool  # the value on which the path goes on: True before `=>`, False before `!=>`

    def __str__(self) -> str:
        return f"{self.expression} {'=>' if self.expected else '!=>'}"


@dataclass(frozen=True, slots=True)
class Path:
    name: str
    steps: tuple[Step, ...]  # without `root`, so none in `root => outcome`
    outcome: str
    rule: str  # its name in the model: `path.NAME` if a define has that name, `NAME.2` for a second path
    notes: Notes = Notes()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Citation:
    name: str
    fields: Mapping[str, Data]  # `source_ref` is there, and is a string
    notes: Notes = Notes()
    span: Span | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Graph:
    """Each mapping is by name (`NAME.2` for a second path of one name), in the order of the file.

    Defines form no cycle, but may form long chains.
    """

    context: str | None
    predicates: Mapping[str, Node]
    outcomes: Mapping[str, Node]
    defines: Mapping[str, Define]
    paths: Mapping[str, Path]
    citations: Mapping[str, Citation]

    def rules(self) -> list[Define | Path]:
        """In the order of the file, which is that of the model's rules."""
        rules: list[Define | Path] = [*self.defines.values(), *self.paths.values()]
        return sorted(rules, key=lambda rule: (rule.span.line, rule.span.column) if rule.span else (0, 0))


def references(expression: Expression) -> Iterator[Reference]:
    """The names in an expression, from left to right. It does not look into defines."""
    waiting = [expression]
    while waiting:
        part = waiting.pop()
        if isinstance(part, Reference):
            yield part
        else:
            waiting.extend(reversed(part.operands))


def brief(expression: Expression, room: int = _BRIEF) -> str:
    """An expression as it is written, with `...` for the operands that come after `room` characters."""
    if isinstance(expression, Reference):
        return expression.name
    parts = [] if expression.count is None else [str(expression.count)]
    room -= len(expression.operator) + 2
    for operand in expression.operands:
        if room <= 0:
            parts.append("...")
            break
        parts.append(brief(operand, room))
        room -= len(parts[-1]) + 2
    return f"{expression.operator}({', '.join(parts)})"


class Values:
    def __init__(self, graph: Graph, facts: Mapping[str, object]) -> None:
        self._defines = graph.defines
        self._named: dict[str, bool | None] = {
            name: None if facts.get(name) is None else bool(facts[name]) for name in graph.predicates
        }

    def of(self, expression: Expression) -> bool | None:
        if isinstance(expression, Reference):
            return self._of_name(expression.name)
        values = list(map(self.of, expression.operands))
        least, most = values.count(True), len(values) - values.count(False)
        low, high = expression.bounds
        return False if most < low or least > high else True if low <= least and most <= high else None

    def of_path(self, path: Path) -> bool | None:
        values = [(self.of(step.expression), step.expected) for step in path.steps]
        if any(value is (not expected) for value, expected in values):
            return False
        return all(value is expected for value, expected in values) or None

    def _of_name(self, name: str) -> bool | None:
        """With a stack of its own, since a chain of defines may be long."""
        named, waiting = self._named, [name]
        while waiting:
            if waiting[-1] in named:
                waiting.pop()
                continue
            expression = self._defines[waiting[-1]].expression
            if needed := [part.name for part in references(expression) if part.name not in named]:
                waiting += needed
            else:
                named[waiting.pop()] = self.of(expression)
        return named[name]


_NO_NOTES = Notes()


def write_string(text: str) -> str:
    """On one line. Half of a character, which no file can hold, becomes U+FFFD."""
    return '"' + "".join([_ESCAPES.get(c) or (c if c.isprintable() else _escaped(c)) for c in text]) + '"'


def _escaped(character: str) -> str:
    code = 0xFFFD if "\ud800" <= character <= "\udfff" else ord(character)
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"


def write_data(value: Data) -> str:
    if isinstance(value, str):
        return write_string(value)
    if isinstance(value, int):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{', '.join(map(write_data, value))}]"
    if isinstance(value, Mapping):
        entries = [f"{k if _ID.fullmatch(k) else write_string(k)}: {write_data(v)}" for k, v in value.items()]
        return f"{{{', '.join(entries)}}}"
    return f"{value:f}"


def write_notes(notes: Notes) -> list[str]:
    """A line for each property."""
    texts = {"label": notes.label, "doc": notes.doc, "context": notes.context}
    lines = [f"{word}: {write_string(text)}" for word, text in texts.items() if text is not None]
    if notes.cites:
        lines.append(f"cite: [{', '.join(notes.cites)}]")
    if notes.metadata is not None:
        lines.append(f"metadata: {write_data(notes.metadata)}")
    return lines


def write_citation(name: str, fields: Mapping[str, Data], notes: Notes = _NO_NOTES) -> str:
    return _declaration("citation", name, write_data(fields), notes)


def write_predicate(name: str, question: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("predicate", name, write_string(question), notes)


def write_outcome(name: str, meaning: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("outcome", name, write_string(meaning), notes)


def write_define(name: str, expression: Expression, notes: Notes = _NO_NOTES) -> str:
    return _declaration("define", name, str(expression), notes)


def write_path(name: str, steps: Iterable[Step], outcome: str, notes: Notes = _NO_NOTES) -> str:
    return _declaration("path", name, f"{' '.join(map(str, steps)) or 'root =>'} {outcome}", notes)


def _declaration(keyword: str, name: str, body: str, notes: Notes) -> str:
    return "\n  ".join([f"{keyword} {name}: {body}", *write_notes(notes)])
