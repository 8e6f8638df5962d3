"""An srg-lang policy as it is written. Every name keeps the user's spelling."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, TypeAlias, get_args

from asp_policy._errors import Span

Operator: TypeAlias = Literal["all", "any", "none", "not", "atleast", "atmost", "exactly"]
Data: TypeAlias = "str | bool | int | Decimal | tuple[Data, ...] | Mapping[str, Data]"

COUNTING = ("atleast", "atmost", "exactly")
RESERVED = frozenset({"root", *get_args(Operator)})
_BRIEF = 80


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
