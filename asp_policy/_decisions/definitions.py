"""A decision model, in DMN's terms, as both readers give it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

from asp_policy._base.errors import Diagnostic

HIT_POLICIES = {
    "U": "unique",
    "A": "any",
    "F": "first",
    "P": "priority",
    "R": "rule order",
    "O": "output order",
    "C": "collect",
    "C+": "collect sum",
    "C<": "collect min",
    "C>": "collect max",
    "C#": "collect count",
}

# FEEL's types, and those that Camunda adds, as a policy calls them.
SCALARS = {
    **dict.fromkeys(["number", "double", "decimal"], "number"),
    **dict.fromkeys(["integer", "long", "int"], "int"),
    **dict.fromkeys(["string", "text"], "string"),
    **dict.fromkeys(["boolean", "bool"], "bool"),
    **dict.fromkeys(["date and time", "datetime"], "datetime"),
    "date": "date",
}


class Untranslatable(Exception):
    """What has no exact equivalent. `place` is filled in by the nearest caller that knows it."""

    def __init__(self, reason: str, advice: str | None = None, place: str = "") -> None:
        self.reason, self.advice, self.place = reason, advice, place

    def diagnostic(self) -> Diagnostic:
        return Diagnostic("not-imported", f"{self.place}: {self.reason}", None, self.advice)


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except Untranslatable as refusal:
        refusal.place = refusal.place or place
        raise
    except RecursionError:
        raise Untranslatable("it is nested too deep, or calls itself", place=place) from None


@dataclass(frozen=True, slots=True)
class DataType:
    kind: str = ""  # one of SCALARS' values, `record`, the name of any other type, or "" if it is not stated
    allowed: str = ""  # unary tests
    fields: Mapping[str, DataType] = field(default_factory=dict)
    is_list: bool = False


@dataclass(frozen=True, slots=True)
class Expression:
    text: str  # in FEEL
    place: str


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    type: DataType
    expression: Expression  # an input's value, or an output's default


@dataclass(frozen=True, slots=True)
class Row:
    number: int  # they rise from row to row
    place: str
    tests: list[Expression]
    results: list[Expression]
    note: str = ""


@dataclass(frozen=True, slots=True)
class Table:
    hit_policy: str  # one of HIT_POLICIES' values
    inputs: list[Column]
    outputs: list[Column]
    rows: list[Row]
    place: str


@dataclass(frozen=True, slots=True)
class Context:
    entries: list[tuple[str, Logic]]  # one without a name is the result


@dataclass(frozen=True, slots=True)
class Invocation:
    function: str
    arguments: dict[str, Logic]
    place: str


Logic: TypeAlias = Expression | Table | Context | Invocation | Untranslatable


@dataclass(frozen=True, slots=True, eq=False)
class Decision:
    name: str
    type: DataType
    logic: Logic
    place: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    prefixes_outputs: bool = True  # a spreadsheet's outputs are named by their columns alone


@dataclass(frozen=True, slots=True)
class Function:
    """A business knowledge model."""

    parameters: dict[str, DataType]
    logic: Logic


@dataclass(slots=True)
class Definitions:
    title: str
    inputs: dict[str, DataType] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)  # by input
    decisions: list[Decision] = field(default_factory=list)
    functions: dict[str, Function] = field(default_factory=dict)
    warnings: list[Diagnostic] = field(default_factory=list)

    def warn(self, code: str, message: str, advice: str | None = None) -> None:
        if (warning := Diagnostic(code, message, None, advice, "warning")) not in self.warnings:
            self.warnings.append(warning)
