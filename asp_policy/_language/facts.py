"""Checks supplied facts against a policy's inputs, and converts them to the rules' units."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Set
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any, TypeAlias

from asp_policy._errors import Diagnostic, PolicyError, error, nearest
from asp_policy._language.model import Cell, Facts, Model, Row, Type, Value
from asp_policy._language.scalars import ScalarReader, member_reader, scalar_reader
from asp_policy._language.values import BadValue, describe_type
from asp_policy._limits import MAX_DIGITS, Budget

MAX_PROBLEMS = 20
_WIDEST_VALUE = 60

_ListReader: TypeAlias = Callable[[Any, Budget, list[Diagnostic]], Value]


class FactReader:
    """Reads facts for one policy. Every verdict passes through here, so each input's reader is built once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._scalars: dict[str, ScalarReader] = {}
        self._lists: dict[str, _ListReader] = {}
        for name, declaration in model.inputs.items():
            if declaration.type.kind == "set":
                self._lists[name] = _set_reader(name, declaration.type)
            elif declaration.type.kind == "table":
                self._lists[name] = _table_reader(name, declaration.type, model.timezone)
            else:
                self._scalars[name] = scalar_reader(name, declaration.type, model.timezone)

    def read(self, facts: object, budget: Budget) -> Facts:
        """The known facts. Raises one error that lists every bad one."""
        fields = facts if type(facts) is dict else {} if facts is None else _fields(facts)
        if fields is None:
            raise not_a_mapping(facts)
        scalars = self._scalars
        known: Facts = {}
        problems: list[Diagnostic] = []
        for name, value in fields.items():
            try:
                if name in scalars:
                    if value is not None:
                        known[name] = scalars[name](value)
                elif name not in self._lists:
                    _report(problems, undeclared(name, self._model), budget)
                elif value is not None:
                    known[name] = self._lists[name](value, budget, problems)
            except BadValue as bad:
                _report(problems, _bad_fact(name, value, self._model.inputs[name].type, bad), budget)
        if problems:
            raise PolicyError(*problems)
        return known


def undeclared(name: object, model: Model) -> Diagnostic:
    if isinstance(name, str) and name in model.outputs:
        return Diagnostic(
            "unknown-fact",
            f"`{name}` is an output, so it cannot be given as a fact",
            advice="the policy works out its outputs; ask about one in a claim",
        )
    advice = _offer(name, model.inputs, "inputs") if model.inputs else "this policy declares no inputs"
    return Diagnostic("unknown-fact", f"{_name(name)} is not an input of this policy", advice=advice)


def not_a_mapping(facts: object) -> PolicyError:
    return error(
        "bad-facts",
        f"the facts must map names to values, but they are {_show(facts)}",
        advice='write them as {"name": value} in JSON, or as lines of `name: value` in YAML',
    )


def shorten(text: str) -> str:
    return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}..."


def _set_reader(name: str, declared: Type) -> _ListReader:
    read_member = member_reader(declared.members)
    exact = frozenset(declared.members)
    member_type = Type("enum", members=declared.members)

    def read(value: Any, budget: Budget, problems: list[Diagnostic]) -> Value:
        if type(value) is not list:
            if isinstance(value, Set):  # in a fixed order, so that messages are the same in every run
                value = sorted(value, key=_show)
            elif not isinstance(value, list | tuple):
                raise BadValue(advice="write a list in square brackets; [] is the empty one")
        members = set()
        for position, item in enumerate(value, 1):
            if type(item) is str and item in exact:
                members.add(item)
                continue
            budget.check()
            try:
                members.add(read_member(item))
            except BadValue as bad:
                _report(problems, _bad_fact(f"{name}[{position}]", item, member_type, bad), budget)
        return frozenset(members)

    return read


def _table_reader(name: str, declared: Type, zone: str | None) -> _ListReader:
    columns = {
        column: (position, scalar_reader(column, cell_type, zone), cell_type)
        for position, (column, cell_type) in enumerate(declared.columns)
    }

    def read_row(number: int, row: object, budget: Budget, problems: list[Diagnostic]) -> Row:
        fields = row if type(row) is dict else _fields(row)
        if fields is None:
            message = f"`{name}[{number}]` is {_show(row)}, but a row must map column names to values"
            _report(
                problems, Diagnostic("bad-fact", message, advice=_offer(None, columns, "columns")), budget
            )
            return ()
        cells: list[Cell | None] = [None] * len(columns)
        for column, value in fields.items():
            if column not in columns:
                message = f"{_name(column)}, in `{name}[{number}]`, is not a column of `{name}`"
                advice = _offer(column, columns, "columns")
                _report(problems, Diagnostic("unknown-fact", message, advice=advice), budget)
            elif value is not None:
                position, read_cell, cell_type = columns[column]
                try:
                    cells[position] = read_cell(value)
                except BadValue as bad:
                    _report(problems, _bad_fact(f"{name}[{number}].{column}", value, cell_type, bad), budget)
        return tuple(cells)

    def read(value: Any, budget: Budget, problems: list[Diagnostic]) -> Value:
        if not isinstance(value, list | tuple):
            raise BadValue(advice="write a list in square brackets; [] is the empty one")
        rows = []
        for number, row in enumerate(value, 1):
            budget.check()
            rows.append(read_row(number, row, budget, problems))
        return tuple(rows)

    return read


def _fields(record: Any) -> Mapping[Any, Any] | None:
    """The names and values of a mapping, a dataclass, a named tuple or a pydantic model."""
    if isinstance(record, Mapping):
        return record
    kind = type(record)
    if dataclasses.is_dataclass(kind):
        return {field.name: getattr(record, field.name, None) for field in dataclasses.fields(record)}
    if isinstance(record, tuple) and hasattr(record, "_fields"):
        return dict(zip(record._fields, record, strict=True))
    if isinstance(record, Iterable) and (hasattr(kind, "model_fields") or hasattr(kind, "__fields__")):
        # A pydantic model yields its fields. `dict(record)` would trip over one called `keys`.
        return dict(iter(record))
    return None


def _report(problems: list[Diagnostic], problem: Diagnostic, budget: Budget) -> None:
    if len(problems) == MAX_PROBLEMS or (problems and budget.remaining() < 0):
        more = Diagnostic("bad-fact", f"there are more bad facts than these {len(problems)}")
        raise PolicyError(*problems, more)
    problems.append(problem)


def _bad_fact(name: str, value: object, declared: Type, bad: BadValue) -> Diagnostic:
    message = f"`{name}` is {_show(value)}, but must be {describe_type(declared)}"
    return Diagnostic("bad-fact", f"{message}: {bad.cause}" if bad.cause else message, advice=bad.advice)


def _offer(name: object, known: Collection[str], what: str) -> str:
    near = nearest(name, known) if isinstance(name, str) else None
    listed = ", ".join(f"`{other}`" for other in list(known)[:10])
    return near or f"the {what} are {listed}{', ...' if len(known) > 10 else ''}"


def _name(name: object) -> str:
    return f"`{shorten(name)}`" if isinstance(name, str) else _show(name)


def _show(value: object) -> str:
    """A supplied value for a message: short, however large or deep the value is."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, str):
        return json.dumps(shorten(value), ensure_ascii=False)
    if isinstance(value, int) and abs(value) >= 10 ** (2 * MAX_DIGITS):
        return "a huge number"
    if value is None or isinstance(value, int | float):
        return shorten(json.dumps(value))
    if isinstance(value, Decimal | date):
        return shorten(str(value))
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        items = ["..." if isinstance(item, list | tuple | Mapping) else _show(item) for item in value[:10]]
        return f"the list [{shorten(', '.join(items + ['...'] * (len(value) > 10)))}]"
    return f"a value of the type `{type(value).__name__}`"
