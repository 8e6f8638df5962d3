"""Fills a policy's data tables as it loads, and changes them (`policy.data`), all at once or not at all."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from math import inf
from threading import RLock
from typing import Any

from asp_policy._base.errors import error, guarded, nearest, needs, shorten
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget
from asp_policy._model.data_rows import as_set, read_rows, write_rows
from asp_policy._model.model import Declaration, Model, require_filled
from asp_policy._model.tables import Args, Table, data_version
from asp_policy._syntax.includes import locate

_WITHIN: ContextVar[tuple[object, ...]] = ContextVar("transactions", default=())


def declared_table(tables: Mapping[str, Declaration], table: object) -> Declaration:
    if not isinstance(table, str) or table not in tables:
        known = f"the data tables are {', '.join(f'`{name}`' for name in tables)}" if tables else None
        advice = nearest(str(table), tables) or known or "declare one with `%@ data`"
        message = f"`{shorten(str(table))}` is not a data table of this policy"
        raise error("unknown-data", message, advice=advice)
    return tables[table]


def require_declared(names: Iterable[object], models: Sequence[Model]) -> None:
    """Where several policies get the same data, each table must be that of one at least."""
    for name in names:
        declared_table({name: item for model in models for name, item in model.data.items()}, name)


def data_files(model: Model, but: Collection[str], sought: list[str]) -> dict[str, str]:
    """By table, the files that a policy on disk names. They are confined as included ones are."""
    home, folders, found = os.path.dirname(os.path.realpath(model.file)), model.options.include_path, {}
    for name, declared in model.data.items():
        if declared.file is not None and declared.span and name not in but:
            find = partial(locate, span=declared.span, home=home, include_path=folders, sought=sought)
            path, sheet = find(declared.file), ""
            if not os.path.lexists(path) and (
                named := re.fullmatch(r"(?is)(.*?\.xls[xm])(#.+)", declared.file)
            ):
                path, sheet = find(named[1]), named[2]
            if not os.path.isfile(path):
                message = f"cannot fill `{name}`: there is no file `{shorten(declared.file)}`"
                raise error("file", message, declared.span, f"or give its rows with `--data {name}=FILE`")
            found[name] = os.path.join(".", path) if path == "-" else path + sheet  # `-` is standard input
    return found


def tables_from(model: Model, sources: Mapping[str, object], budget: Budget) -> dict[str, Table]:
    """Of the sources, it passes over those for tables that this policy does not declare."""
    return {
        name: Table(len(declared.type.columns), _rows(model, declared, sources[name], budget))
        for name, declared in model.data.items()
        if name in sources
    }


def loaded_tables(model: Model, data: Mapping[str, object], budget: Budget) -> dict[str, Table]:
    """For a policy on disk. `data` wins over the files that it names, which are then not read."""
    return tables_from(model, {**data_files(model, data, []), **data}, budget)


def data_argument(data: object, model: Model) -> Mapping[str, object]:
    if not isinstance(data, Mapping | None):
        raise error(
            "usage", f"`data` must map the names of tables to rows or paths, not {type(data).__name__}"
        )
    require_declared(data or (), [model])
    return data or {}


def _rows(model: Model, declared: Declaration, rows: object, budget: Budget) -> Iterable[Args]:
    if isinstance(rows, str | os.PathLike):
        rows = as_path(rows, f"the path of `{declared.name}`")
    elif not any(kind.__module__.partition(".")[0] in ("polars", "pandas") for kind in type(rows).__mro__):
        return read_rows(declared, rows, model.timezone)
    elif not hasattr(rows, "collect_schema") and not hasattr(rows, "columns"):
        message = f"the rows of `{declared.name}` must be a frame, not a {type(rows).__name__}"
        raise error("bad-data", message, advice="call `to_frame()` on it")
    with needs("batch"):
        from asp_policy._rows.data_source import read_source
    return read_source(model, declared, rows, budget)


class Data:
    """The data tables of one policy. Writers take turns, and no query waits for one.

    Rows are mappings, tuples in the order of the columns, a data frame, or the path of a file.
    """

    def __init__(self, model: Model, publish: Callable[[Mapping[str, Table]], None]) -> None:
        self._model = replace(model, filled={})
        self._publish = publish
        self._published = self._pending = model.filled
        self._lock = RLock()
        self._open: object = None  # stands for the outermost transaction

    @property
    def version(self) -> str:
        """A hash of the rows, which results give as `data_version`."""
        return data_version(self._published)

    @guarded
    def rows(self, table: str) -> list[dict[str, Any]]:
        """As JSON data, sorted."""
        return write_rows(self._declared(table), self._filled(table, self._published))

    @guarded
    def replace(self, table: str, rows: object) -> None:
        """Makes these the table's only rows."""
        filled = Table(len(self._declared(table).type.columns), self._read(table, rows))
        with self.transaction():
            self._pending = {**self._pending, table: filled}

    @guarded
    def add(self, table: str, rows: object) -> None:
        """A row that is already there is left as it is."""
        added = list(self._read(table, rows))
        with self.transaction():
            if added:
                # The rows in its file are the table's too, even where that file may not be read.
                is_named = self._declared(table).file is not None
                old = self._filled(table, self._pending) if is_named else self._pending.get(table)
                self._pending = {
                    **self._pending,
                    table: old.changed(added) if old is not None else Table(len(added[0]), added),
                }

    @guarded
    def remove(self, table: str, rows: object) -> None:
        """Each row is given in full. One that is not there is ignored."""
        removed = list(_rows(self._model, as_set(self._declared(table)), rows, Budget(inf)))
        with self.transaction():
            self._pending = {**self._pending, table: self._filled(table, self._pending).changed((), removed)}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Queries see the block's changes once it ends, and never if an exception ends it."""
        with self._lock:
            before, outer = self._pending, self._open
            if outer and outer not in _WITHIN.get():  # the lock does not keep apart the tasks of one thread
                advice = "do not `await` inside `transaction()`: fetch the rows first"
                raise error("usage", "another task has a transaction open on this data", advice=advice)
            self._open = outer or object()
            token = _WITHIN.set((*_WITHIN.get(), self._open))
            try:
                yield
            except BaseException:
                self._pending = before
                raise
            finally:
                self._open = outer
                _WITHIN.reset(token)
            if not outer and self._pending != self._published:
                self._publish(self._pending)
                self._published = self._pending

    def _declared(self, table: object) -> Declaration:
        return declared_table(self._model.data, table)

    def _filled(self, table: str, state: Mapping[str, Table]) -> Table:
        if table not in state:
            require_filled(self._model, self._model.data[table].predicates)
        return state[table]

    def _read(self, table: str, rows: object) -> Iterable[Args]:
        return _rows(self._model, self._declared(table), rows, Budget(inf))
