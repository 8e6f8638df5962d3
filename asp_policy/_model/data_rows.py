"""Checks the rows of a data table against its columns, and converts them to what rules see, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._base.limits import collector_paused
from asp_policy._model.data_checks import Members
from asp_policy._model.facts import MAX_PROBLEMS, UNKNOWN, bad_fact, scalar_reader, show_fact
from asp_policy._model.model import NULL, Declaration, Type
from asp_policy._model.paths import fields_of
from asp_policy._model.symbols import order_key
from asp_policy._model.tables import Args
from asp_policy._model.types import Place
from asp_policy._model.values import BadValue, as_cell, as_symbol, write_value
from asp_policy._syntax.spelling import show


@collector_paused()
def read_rows(declared: Declaration, rows: object, zone: str | None) -> Iterable[Args]:
    """From mappings or records, whose other keys are ignored, or from tuples. Raises if any is bad."""
    if isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        message = f"the rows of `{declared.name}` must be a list or a frame, but they are {show_fact(rows)}"
        raise error("bad-data", message, advice="put even a single row in a list")
    records, problems = list(rows), list[Diagnostic]()
    columns = _columns(declared, records, problems)
    if not problems:
        columns = [
            _symbols(declared.name, name, kind, cells, zone, problems)
            for (name, kind), cells in zip(declared.type.columns, columns, strict=True)
        ]
    if problems:
        raise PolicyError(*problems[:MAX_PROBLEMS])
    refuse_slips(as_set(declared), columns)
    return zip(*columns, strict=True)


def refuse_slips(
    declared: Declaration, columns: Sequence[Sequence[Any]], place: Callable[[int], str] | None = None
) -> None:
    """Of rows that fit their types, but not what the rules do with them. `place` names one by its index."""
    place = place or (lambda at: f"`{declared.name}[{at + 1}]`")
    found = chain(_near_members(declared, columns, place), _repeats(declared, columns, place))
    if problems := list(islice(found, MAX_PROBLEMS)):
        raise PolicyError(*problems)


def as_set(declared: Declaration) -> Declaration:
    """For rows that a program gives, or that are removed. In an export, two equal lines may be two things."""
    return replace(declared, is_counted=False)


def _repeats(
    declared: Declaration, columns: Sequence[Sequence[Any]], place: Callable[[int], str]
) -> Iterator[Diagnostic]:
    first: dict[Args, int] = {}
    for at, row in enumerate(zip(*columns, strict=True) if declared.is_counted else ()):
        if first.setdefault(row, at) != at:
            message = f"{place(at)} is the same as {place(first[row])}, so a sum or a count would miss one"
            advice = "if they are two things, give each its own value in an `id` column; if not, remove one"
            yield Diagnostic("bad-data", message, advice=advice)


def _near_members(
    declared: Declaration, columns: Sequence[Sequence[Any]], place: Callable[[int], str]
) -> Iterator[Diagnostic]:
    for (name, _), cells in zip(declared.type.columns, columns, strict=False):
        met = {label: _members(kind) for column, label, kind in declared.enums if column == name}
        seen = {NULL, *(value for members in met.values() for value in members.values)}
        for at, cell in enumerate(cells if met else ()):
            for label, members in met.items() if cell not in seen else ():
                if meant := members.near(cell):
                    message = (
                        f"in {place(at)}, `{name}` is {show_fact(cell)}, which is not a value of {label}"
                    )
                    advice = f"did you mean `{show(meant)}`? If it is another value, add it to the enum"
                    yield Diagnostic("bad-data", message, advice=advice)
            seen.add(cell)


@lru_cache(maxsize=64)
def _members(enum: Type) -> Members:
    return Members(Place("", None, enum, is_input=True))


def _columns(declared: Declaration, records: list[Any], problems: list[Diagnostic]) -> list[Sequence[Any]]:
    names = [name for name, _ in declared.type.columns]
    kinds = set(map(type, records))
    if kinds <= {tuple, list} and set(map(len, records)) <= {len(names)}:
        return [list(map(itemgetter(at), records)) for at in range(len(names))]
    columns: list[Any] = [[] for _ in names]
    for number, record in enumerate(records, 1):
        fields = record if type(record) is dict else fields_of(record)
        if fields is not None:
            cells = [fields.get(name, UNKNOWN) for name in names]
        elif isinstance(record, tuple | list) and len(record) == len(names):
            cells = list(record)
        else:
            message = f"`{declared.name}[{number}]` is {show_fact(record)}, which is not a row of that table"
            advice = f"give a mapping, or a tuple in the order of the columns: {', '.join(names)}"
            problems.append(Diagnostic("bad-data", message, advice=advice))
            if len(problems) == MAX_PROBLEMS:
                break
            continue
        for column, cell in zip(columns, cells, strict=True):
            column.append(cell)
    return columns


def _symbols(
    table: str, name: str, declared: Type, cells: Sequence[Any], zone: str | None, problems: list[Diagnostic]
) -> Sequence[Any]:
    kinds = set(map(type, cells))
    if (
        declared.kind == "string"
        and kinds <= {str}
        and (text := "".join(cells)).isascii()
        and "\0" not in text
    ):
        return cells
    read, symbols = scalar_reader(name, declared, zone), []
    known: dict[object, object] = {}
    repeats = kinds <= {str, type(None)} or kinds <= {int, type(None)}  # `True` would pass for 1
    for number, cell in enumerate(cells, 1):
        if repeats and cell in known:
            symbols.append(known[cell])
            continue
        try:
            if cell is UNKNOWN or (cell is None and not declared.optional):
                message = f"`{table}[{number}]` has no `{name}`, and data must be known in full"
                advice = (
                    "give null if there is none" if declared.optional else "fill it, or make it `optional`"
                )
                problems.append(Diagnostic("bad-data", message, advice=advice))
            else:
                symbols.append(as_symbol(declared, read(cell)))
                if repeats:
                    known[cell] = symbols[-1]
        except BadValue as bad:
            problems.append(bad_fact(f"{table}[{number}].{name}", cell, declared, bad, "bad-data"))
        if len(problems) >= MAX_PROBLEMS:
            break
    return symbols


def write_rows(declared: Declaration, rows: Iterable[Args]) -> list[dict[str, Any]]:
    """As JSON data, sorted."""
    columns = declared.type.columns
    return [
        {name: write_value(kind, as_cell(kind, arg)) for (name, kind), arg in zip(columns, row, strict=True)}
        for row in sorted(rows, key=row_order)
    ]


def row_order(row: Args) -> list[Any]:
    return list(map(order_key, row))
