"""Reads whole columns of facts into cells.

Polars reads only the plainest spellings. Each other distinct cell is read just as the row path reads it.
"""

from __future__ import annotations

from typing import Any

import polars as pl

from asp_policy._base.errors import PolicyError
from asp_policy._base.limits import Budget
from asp_policy._base.series import NARROW, distinct, nulls, only_where
from asp_policy._batch.job import BatchJob
from asp_policy._model.model import NONE, NUMERIC, Facts, Type, Value
from asp_policy._model.slots import Slot, none_number, slot_type, slot_value
from asp_policy._policy import Policy, engine_of
from asp_policy._rows.cells import Spelling
from asp_policy._rows.chunks import PROBLEM

_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"


class Vectors:
    """One chunk's facts. `sound` marks the rows in which every cell was read."""

    def __init__(self, policy: Policy, job: BatchJob, facts: pl.DataFrame) -> None:
        self._job = job
        self._policy, self._model = policy, engine_of(policy).model
        self.sound = facts[PROBLEM].is_null()
        self._scalars: dict[str, pl.Series] = {}
        self._listed: dict[str, tuple[list[Any], pl.Series]] = {}  # distinct values, and each row's place
        for cells in facts:
            if cells.name in self._model.inputs and cells.null_count() < len(cells):
                self._read(cells, job.spellings[cells.name])

    def shapes(self) -> list[tuple[Facts, pl.Series]]:
        """The sound rows, grouped by the lengths of their tables. Each shape has blank tables that long."""
        tables = [name for name in self._listed if self._model.inputs[name].type.kind == "table"]
        rows = self.sound.arg_true()
        if not tables:
            return [({}, rows)]
        lengths = {}
        for name in tables:
            values, places = self._listed[name]
            found = pl.Series([None if value is None else len(value) for value in values], dtype=pl.Int64)
            lengths[name] = found.gather(places.gather(rows))
        groups = pl.DataFrame(lengths | {PROBLEM: rows}).partition_by(tables, as_dict=True)
        return [(self._blank(tables, sizes), group[PROBLEM]) for sizes, group in groups.items()]

    def _blank(self, tables: list[str], sizes: tuple[Any, ...]) -> Facts:
        return {
            name: ((None,) * len(self._model.inputs[name].type.columns),) * size
            for name, size in zip(tables, sizes, strict=True)
            if size is not None
        }

    def column(self, slot: Slot, rows: pl.Series, strings: dict[str, int]) -> pl.Series:
        """A variable's numbers in some rows. Strings that are new are numbered in `strings`."""
        declared = slot_type(self._model, slot)
        dtype = pl.Boolean if declared.kind == "bool" and not declared.optional else pl.Int64
        if slot.name in self._scalars:
            whole = self._scalars[slot.name]
            return whole if len(rows) == len(whole) else whole.gather(rows)
        if slot.name not in self._listed or declared.kind == "rational":  # no column holds a fraction
            return nulls(len(rows), dtype)
        values, places = self._listed[slot.name]
        places = places.gather(rows)
        used = places.unique().sort()
        cells: list[Any] = [slot_value({slot.name: values[at]}, slot) for at in used.to_list()]
        if declared.kind == "string":
            cells = [strings.setdefault(cell, len(strings)) if type(cell) is str else cell for cell in cells]
        elif declared.kind == "enum":
            numbers = {member: at for at, member in enumerate(declared.members)}
            cells = [numbers.get(cell, cell) for cell in cells]
        return pl.Series(_numbered(cells, declared), dtype=dtype).gather(used.search_sorted(places))

    def _read(self, cells: pl.Series, spelling: Spelling) -> None:
        declared = self._model.inputs[cells.name].type
        if declared.kind == "rational" or declared.kind not in {"bool", *NUMERIC}:
            self._listed[cells.name] = self._each(cells)
            return
        values = _plainly(cells, declared, spelling)
        values = values.cast(pl.Int64) if declared.optional else values
        if values.null_count() > cells.null_count():
            found, places = self._each(only_where(cells, values.is_null()))
            others = pl.Series(_numbered(found, declared), dtype=values.dtype).gather(places)
            values = values.zip_with(values.is_not_null(), others)
        self._scalars[cells.name] = values.rechunk()

    def _each(self, cells: pl.Series) -> tuple[list[Value | None], pl.Series]:
        name, read, budget = cells.name, engine_of(self._policy).reader.read, Budget(1e9)
        declared = self._model.inputs[name].type
        different, places = distinct(cells.alias("cell").to_frame())
        values: list[Value | None] = []
        bad = []
        for cell in different.to_series().to_list():
            try:
                given = {} if cell is None else {name: self._job.fact(cell, name, declared)}
                values.append(_narrow(read(given, budget).get(name)))
            except (PolicyError, OverflowError):
                bad.append(len(values))
                values.append(None)
        if bad:
            self.sound &= ~places.is_in(bad)
        return values, places


def _numbered(cells: list[Any], declared: Type) -> list[Any]:
    """Where no column holds the number for none, -NARROW does as well: every bound below it counts as it."""
    if not declared.optional:
        return cells
    none = max(none_number(declared), -NARROW)
    return [none if cell is NONE else None if cell is None else int(cell) for cell in cells]


def _narrow(value: Value | None) -> Value | None:
    """A number that no column holds must not pass for unknown, so its row is left to the row path."""
    cells = [cell for row in value for cell in row] if isinstance(value, tuple) else [value]
    if any(isinstance(cell, int) and abs(cell) >= NARROW for cell in cells):
        raise OverflowError
    return value


def _plainly(cells: pl.Series, declared: Type, spelling: Spelling) -> pl.Series:
    """Null for any cell that is not plainly a value of the type."""
    if declared.kind == "bool":
        if cells.dtype != pl.String:
            return cells if cells.dtype == pl.Boolean else nulls(len(cells), pl.Boolean)
        truth = cells == "true"
        plain = truth | (cells == "false")
        return truth if plain.all() else only_where(truth, plain)
    values = _numbers(cells, declared, spelling).rechunk()
    low = 1 - NARROW if declared.low is None else max(min(declared.low, NARROW), 1 - NARROW)
    high = NARROW - 1 if declared.high is None else min(max(declared.high, -NARROW), NARROW - 1)
    ends: Any = values.min(), values.max()
    if ends[0] is None or low <= ends[0] <= ends[1] <= high:
        return values
    return only_where(values, (values >= low) & (values <= high))


def _numbers(cells: pl.Series, declared: Type, spelling: Spelling) -> pl.Series:
    kind, scale = declared.kind, declared.scale
    if cells.dtype == pl.Boolean or (scale > 8 and kind != "datetime") or spelling == "float32":
        return nulls(len(cells), pl.Int64)
    if kind == "int" and not cells.dtype.is_float():
        return cells if cells.dtype == pl.Int64 else cells.cast(pl.Int64, strict=False)
    text = cells.cast(pl.String)
    if spelling != "text":
        text = text.str.strip_chars('"')
    if kind == "date":
        days = _matching(text, _DAY).str.to_date("%Y-%m-%d", strict=False)
        return days.to_physical().cast(pl.Int64)
    if kind == "datetime":
        # Nanoseconds from 1970 reach about three centuries each way, and Polars would wrap beyond that.
        day, time = "(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}", "(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
        text = _matching(text, rf"{day}T{time}(?:\.[0-9]{{1,9}})?(?:Z|\+00:00)").str.replace("[Z+].*", "")
        return text.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="ns", strict=False).dt.epoch("ns")
    if text.str.contains(",", literal=True).any():  # before three digits, it may mark thousands
        text = text.str.replace(r",([0-9]{1,2}|[0-9]{4,})$", ".$1")
    # With at most 15 digits, a float has lost none.
    fraction = rf"[0-9]{{1,{scale}}}" if scale else "0"
    text = _matching(text, rf"-?[0-9]{{1,{min(12, 15 - scale)}}}(?:\.(?:{fraction}))?")
    return text.cast(pl.Decimal(38, scale)).to_physical().cast(pl.Int64)


def _matching(text: pl.Series, pattern: str) -> pl.Series:
    matches = text.str.contains(f"^{pattern}$")
    return text if matches.all() else only_where(text, matches)
