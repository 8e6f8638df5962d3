"""Oracles that look answers up: in a file of facts or a mapping, or in a database."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from time import monotonic
from typing import Any

from asp_policy._base.errors import PolicyError, error, guarded
from asp_policy._base.limits import DEFAULT_TIMEOUT, Budget
from asp_policy._interview.questions import Answer, Lookup, Question, as_answer, place_of
from asp_policy._model.fact_text import Unquoted, interpret_value, load_facts
from asp_policy._model.facts import UNKNOWN
from asp_policy._model.model import Model, Type
from asp_policy._model.paths import Paths
from asp_policy._syntax.json_data import parse_json

_MOST_ROWS = 1_000_000
_STEPS_BETWEEN_CHECKS = 100_000  # of SQLite's virtual machine
_FLOAT_NOISE = 1e-6  # of a number's last place


class Answers(Lookup):
    """Facts, each of which is read only when it is asked for. What they leave out is unknown.

    A cell is taken from its table, or from a key of its own such as `expenses[2].amount`.
    """

    _source = "answers"
    _waits = False

    @guarded
    def __init__(self, facts: Mapping[str, object] | str | os.PathLike[str]) -> None:
        if not isinstance(facts, Mapping | str | os.PathLike):
            raise error("usage", f"the answers must be a mapping or a path, not {type(facts).__name__}")
        self._given = facts
        self._model: Model | None = None
        self._facts: Mapping[str, object] = {}

    def _prepare(self, model: Model) -> None:
        if model is not self._model:
            given = self._given
            facts = given if isinstance(given, Mapping) else load_facts(os.fspath(given), model, Budget())
            facts = Paths(model.inputs).named(facts)
            for name in facts:  # a misspelt name would otherwise pass for an unknown
                place_of(model, name)
            self._facts, self._model = facts, model

    @guarded
    def __call__(self, question: Question) -> Answer:
        return Answer(as_answer(self._fact(question), question._inside.place.type))

    def _fact(self, question: Question) -> object:
        model, place, known = question._inside[:3]
        self._prepare(model)
        if place.cell is None:
            return self._facts.get(question.name, UNKNOWN)
        if question.name in self._facts:
            return interpret_value(self._facts[question.name], place.type, Budget())
        rows, asked = self._facts.get(place.input), known[place.input]
        if rows is None:
            return UNKNOWN
        assert isinstance(asked, tuple)
        if not (isinstance(rows, list | tuple) and len(rows) == len(asked)):
            message = f"`{place.input}` in the answers does not have the {len(asked)} rows that the case has"
            raise error("bad-fact", message, advice=f"give each row, or the cell alone as `{question.name}`")
        row, column = rows[place.cell[0]], model.inputs[place.input].type.columns[place.cell[1]][0]
        return row.get(column, UNKNOWN) if isinstance(row, Mapping) else getattr(row, column, UNKNOWN)


class SQL(Lookup):
    """`database` is the path of a SQLite file, which is only read, or any DB-API connection.

    `queries` maps inputs to queries, and `parameters` are bound to each, in the driver's own style
    (`:name` in SQLite). No row, and an input without a query, are unknown. So is NULL, unless the type is
    optional: then there is none.
    """

    _source = "sql"

    @guarded
    def __init__(
        self,
        database: Any,
        queries: Mapping[str, str],
        *,
        parameters: Mapping[str, object] | Sequence[object] | None = None,
    ) -> None:
        self._waits = isinstance(database, str | os.PathLike)  # a connection may be tied to its thread
        if self._waits and not os.path.isfile(database):
            raise error("file", f"cannot read the database `{os.fspath(database)}`: there is no such file")
        if not self._waits and not hasattr(database, "cursor"):
            raise error(
                "usage", f"a database is a path or a DB-API connection, not {type(database).__name__}"
            )
        if not isinstance(queries, Mapping) or not all(isinstance(q, str) and q for q in queries.values()):
            raise error("usage", "the queries must map the name of each input to the text of a query")
        if isinstance(parameters, str | bytes) or not isinstance(parameters, Mapping | Sequence | None):
            raise error("usage", "the parameters must be a mapping or a list of values")
        self._database = os.path.abspath(database) if self._waits else database
        self._queries = dict(queries)
        self._parameters = dict(parameters) if isinstance(parameters, Mapping) else tuple(parameters or ())

    def _prepare(self, model: Model) -> None:
        for name in self._queries:
            place_of(model, name)

    @guarded
    def __call__(self, question: Question) -> Answer:
        query = self._queries.get(question.name)
        if query is None:
            return Answer(None)
        try:
            with self._connection() as connection, closing(connection.cursor()) as cursor:
                cursor.execute(query, *([self._parameters] if self._parameters else []))
                columns = [column[0] for column in cursor.description or ()]
                found = cursor.fetchmany(_MOST_ROWS + 1) if columns else []
        except PolicyError:
            raise
        except Exception as failure:
            raise _failed(question, f"failed: {failure}") from failure
        if len(found) > _MOST_ROWS or not columns:
            raise _failed(question, f"gives more than {_MOST_ROWS:,} rows" if columns else "selects nothing")
        rows = [tuple(row.values() if isinstance(row, Mapping) else row) for row in found]
        value = as_answer(_value(question, columns, rows), question._inside.place.type) if rows else None
        bound = f" with {self._parameters}" if self._parameters else ""
        note = None if value is not None else "the query gives NULL" if rows else "the query gives no row"
        return Answer(value, evidence=" ".join(query.split()) + bound, note=note)

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        if not self._waits:
            yield self._database
            return
        import sqlite3
        from pathlib import Path

        # A read-only file alone would still let a query attach another, or copy itself with VACUUM INTO.
        deadline = monotonic() + DEFAULT_TIMEOUT
        with closing(sqlite3.connect(f"{Path(self._database).as_uri()}?mode=ro", uri=True)) as connection:
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.execute("PRAGMA query_only = ON")
            connection.set_progress_handler(lambda: monotonic() > deadline, _STEPS_BETWEEN_CHECKS)
            yield connection


def _value(question: Question, columns: list[str], rows: list[tuple[Any, ...]]) -> object:
    declared, first = question._inside.place.type, rows[0][0]
    if (
        question.kind in ("set", "table")
        and (len(rows), len(columns)) == (1, 1)
        and _column(columns[0], declared) not in dict(declared.columns)
    ):
        if first is None or isinstance(first, list):
            return first
        if isinstance(first, str) and first.startswith("["):  # the only way to say that there is nothing
            items = parse_json(first, f"the result for {question.name}", Budget())
            assert isinstance(items, list)
            return [_row(item, declared) if isinstance(item, dict) else item for item in items]
    if question.kind == "table":
        columns = [_column(name, declared) for name in columns]
        if len(set(columns)) < len(columns):
            raise _failed(question, "gives two columns of one name")
        return [_row(dict(zip(columns, row, strict=True)), declared) for row in rows]
    if len(columns) != 1:
        raise _failed(question, f"gives {len(columns)} columns, and must give one")
    values = [_cell(row[0], declared.member_type) for row in rows]
    if question.kind == "set":
        return None if None in values else values
    if len(values) > 1 and len({question._inside.read(as_answer(one, declared)) for one in values}) > 1:
        raise _failed(question, f"gives {len(values)} rows that differ, and must give one value")
    return values[0]


def _column(name: str, declared: Type) -> str:
    """SQL ignores the letter case of a name, and some databases change it."""
    alike = [column for column, _ in declared.columns if column.casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else name


def _row(cells: dict[str, object], declared: Type) -> dict[str, object]:
    kinds = dict(declared.columns)
    return {name: _cell(cell, kinds.get(name)) for name, cell in cells.items()}


def _cell(value: object, declared: Type | None) -> object:
    """Few databases have booleans, and SQLite has no decimals: it sums 0.1 and 0.2 to 0.30000000000000004."""
    if declared is None:
        return value
    if declared.kind in ("int", "decimal") and isinstance(value, float):
        rounded = round(value, declared.scale)
        return rounded if abs(value - rounded) * 10**declared.scale < _FLOAT_NOISE else value
    if declared.kind != "bool":
        return value
    if isinstance(value, Hashable) and value in (0, 1):
        return bool(value)
    return interpret_value(Unquoted(value), declared, Budget()) if isinstance(value, str) else value


def _failed(question: Question, cause: str) -> PolicyError:
    return error("oracle", f"the query for `{question.name}` {cause}")
