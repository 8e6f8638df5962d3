"""The policy model: what every reader produces and the engine consumes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

from asp_policy._errors import Diagnostic, Span
from asp_policy._language.syntax import Signature, Statement

if TYPE_CHECKING:
    from asp_policy._language.srg.graph import Graph

# `atoms` is the type of a shown predicate with arguments, in a file with no annotations.
Kind: TypeAlias = Literal[
    "bool", "int", "decimal", "date", "datetime", "enum", "string", "set", "table", "atoms"
]
NUMERIC = frozenset({"int", "decimal", "date", "datetime"})

# Values after reading: numbers and dates are in the rules' units, and a member is its bare name.
Cell: TypeAlias = bool | int | str
Row: TypeAlias = tuple[Cell | None, ...]  # in the order of the columns; None is unknown
Value: TypeAlias = Cell | frozenset[str] | tuple[Row, ...]
Facts: TypeAlias = dict[str, Value]  # an unknown input has no entry


@dataclass(frozen=True, slots=True)
class Type:
    kind: Kind
    low: int | None = None  # inclusive, in the rules' units; dates and datetimes always have both bounds
    high: int | None = None
    scale: int = 0  # a decimal's places
    members: tuple[str, ...] = ()  # of an enum or a set
    columns: tuple[tuple[str, Type], ...] = ()  # of a table; each a bool, number, date, enum or string


@dataclass(frozen=True, slots=True)
class Declaration:
    """An input or an output."""

    name: str
    type: Type
    predicates: tuple[Signature, ...]  # one, unless a file with no annotations shows several arities
    text: str | None = None  # an input's question, or an output's meaning
    context: str | None = None
    source: str | None = None
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Rule:
    """A name for one or more statements, which an explanation cites or sets aside together."""

    name: str
    kind: Literal["rule", "assume", "domain"]
    text: str | None
    span: Span  # of its annotation, or of the statement if it has none
    code: str  # its statements, as they are written
    context: str | None = None
    source: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    name: str
    file: str  # as diagnostics name the main file
    digest: str
    inputs: Mapping[str, Declaration]  # in the order of declaration, as are the outputs and rules
    outputs: Mapping[str, Declaration]
    rules: tuple[Rule, ...]
    statements: tuple[Statement, ...]
    title: str | None = None
    context: str | None = None
    source: str | None = None
    timezone: str | None = None
    warnings: tuple[Diagnostic, ...] = ()
    srg: Graph | None = None  # the policy as it is written, if that is in srg-lang
