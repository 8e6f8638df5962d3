"""What an oracle is asked, and what it answers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from asp_policy._base.errors import PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget
from asp_policy._interview.trace import Entry
from asp_policy._model.fact_text import parse_typed
from asp_policy._model.facts import FactReader, undeclared
from asp_policy._model.model import Facts, Model, Type, Value

_CELL = re.compile(r"(.+)\[([1-9][0-9]{0,8})\]\.(.+)")


class Place(NamedTuple):
    """The fact that a question asks for: an input, or one cell of a table."""

    input: str
    type: Type
    cell: tuple[int, int] | None = None  # its row and column, from 0

    def read(self, reader: FactReader, model: Model, value: object) -> Value | None:
        if self.cell is None:
            return reader.read({self.input: value}, Budget()).get(self.input)
        row, column = self.cell
        cells = {model.inputs[self.input].type.columns[column][0]: value}
        rows = reader.read({self.input: [*[{}] * row, cells]}, Budget())[self.input]
        assert isinstance(rows, tuple)
        return rows[row][column]

    def value_in(self, facts: Facts) -> Value | None:
        value = facts.get(self.input)
        return value[self.cell[0]][self.cell[1]] if self.cell and isinstance(value, tuple) else value


def place_of(model: Model, name: object) -> Place:
    if isinstance(name, str) and name in model.inputs:
        return Place(name, model.inputs[name].type)
    cell = _CELL.fullmatch(name) if isinstance(name, str) else None
    if cell is None or cell[1] not in model.inputs:
        raise PolicyError(undeclared(cell[1] if cell else name, model))
    columns = model.inputs[cell[1]].type.columns
    for at, (column, declared) in enumerate(columns):
        if column == cell[3]:
            return Place(cell[1], declared, (int(cell[2]) - 1, at))
    message = f"`{shorten(cell[3])}` is not a column of `{cell[1]}`"
    raise error("unknown-fact", message, advice=nearest(cell[3], dict(columns)))


def typed_value(model: Model, name: str, text: str) -> object:
    """A value as a person types it, which is as `--set` takes it."""
    return parse_typed(text, name, place_of(model, name).type)


@dataclass(frozen=True, slots=True)
class Question:
    """One narrow question. Its public fields say nothing of the rules or the outcomes."""

    name: str  # of an input, or of a cell such as `expenses[2].amount`
    text: str
    kind: str  # of its type: bool, int, decimal, date, datetime, enum, string, set or table
    expects: str  # the type, in words
    options: tuple[str, ...]  # the members of an enum or a set, or the columns of a table
    context: str | None
    policy_context: str | None
    row: dict[str, Any] | None = field(hash=False)  # for a cell: what is known of its row
    _inside: Inside = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.text


class Inside(NamedTuple):
    """What the built-in oracles need beyond the question."""

    model: Model
    place: Place
    facts: Facts
    earlier: tuple[Entry, ...]
    standing: Entry | None  # its answer, if it is being asked again
    read: Callable[[object], Value | None]  # raises if the value does not fit
    why: Callable[[], str]


@dataclass(frozen=True, slots=True)
class Answer:
    """A value with what backs it. None is unknown, and `note` may say why."""

    value: Any
    evidence: str | None = field(default=None, kw_only=True)
    source: str | None = field(default=None, kw_only=True)
    note: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in "evidence", "source", "note":
            if not isinstance(text := getattr(self, name), str | None):
                raise error("usage", f"an answer's {name} must be a string, not {type(text).__name__}")
