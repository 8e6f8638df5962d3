"""`policy.data`: changes the rows of a policy's data tables, all at once or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from threading import RLock
from typing import Any

from asp_policy._base.errors import error, guarded, nearest
from asp_policy._model.data_rows import read_rows, write_rows
from asp_policy._model.model import Declaration, Model, require_filled
from asp_policy._model.tables import Args, Table, data_version


class Data:
    """The data tables of one policy. Writers take turns, and no query waits for one.

    Rows are mappings, tuples in the order of the columns, or a data frame.
    """

    def __init__(self, model: Model, publish: Callable[[Mapping[str, Table]], None]) -> None:
        self._model = replace(model, filled={})
        self._publish = publish
        self._published = self._pending = model.filled
        self._lock = RLock()
        self._depth = 0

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
                old = self._pending.get(table)
                self._pending = {
                    **self._pending,
                    table: old.changed(added) if old else Table(len(added[0]), added),
                }

    @guarded
    def remove(self, table: str, rows: object) -> None:
        """Each row is given in full. One that is not there is ignored."""
        removed = list(self._read(table, rows))
        with self.transaction():
            self._pending = {**self._pending, table: self._filled(table, self._pending).changed((), removed)}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Queries see this thread's changes once the block ends, and never if an exception ends it."""
        with self._lock:
            before = self._pending
            self._depth += 1
            try:
                yield
            except BaseException:
                self._pending = before
                raise
            finally:
                self._depth -= 1
            if not self._depth and self._pending != self._published:
                self._publish(self._pending)
                self._published = self._pending

    def _declared(self, table: object) -> Declaration:
        tables = self._model.data
        if not isinstance(table, str) or table not in tables:
            known = f"the data tables are {', '.join(f'`{name}`' for name in tables)}" if tables else None
            advice = nearest(str(table), tables) or known or "declare one with `%@ data`"
            raise error("unknown-data", f"`{table}` is not a data table of this policy", advice=advice)
        return tables[table]

    def _filled(self, table: str, state: Mapping[str, Table]) -> Table:
        if table not in state:
            require_filled(self._model, self._model.data[table].predicates)
        return state[table]

    def _read(self, table: str, rows: object) -> Iterable[Args]:
        return read_rows(self._declared(table), rows, self._model.timezone)
