"""Reads typed columns: Polars frames, lazy or not, which is also how Parquet and pandas arrive."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

import polars as pl

from asp_policy._batch.chunks import Chunk, Source, facts_of, nulls
from asp_policy._batch.naming import Names
from asp_policy._batch.spelling import Spelling
from asp_policy._errors import error
from asp_policy._limits import MAX_DIGITS

CHUNK_ROWS = 50_000
_MOMENT = "%Y-%m-%dT%H:%M:%S%.f"


def frame_source(
    frame: pl.DataFrame | pl.LazyFrame,
    names: Names,
    what: str,
    objects: Iterable[str] = (),
    counted: bool = False,
) -> Source:
    """`objects` are the columns whose cells `as_json` has written. `counted`: its rows are cheap to count."""
    try:
        schema = frame.collect_schema()
        total = frame.lazy().select(pl.len()).collect().item() if counted else None
    except (pl.exceptions.PolarsError, OSError) as problem:
        raise _unreadable(what, problem) from None
    inputs = names.inputs_among(schema.names())
    spellings = {
        name: Spelling("objects") if column in objects else _spelling(schema[column])
        for column, name in inputs.items()
    }

    def chunks() -> Iterator[Chunk]:
        done = 0
        for cells in _slices(frame, what):
            done += cells.height
            flat = pl.DataFrame([_flat(cells[column]) for column in inputs])
            yield Chunk(cells, facts_of(flat, inputs, nulls(cells.height)), done / total if total else None)

    return Source(schema.names(), spellings, chunks())


def _slices(frame: pl.DataFrame | pl.LazyFrame, what: str) -> Iterator[pl.DataFrame]:
    if isinstance(frame, pl.DataFrame):
        for start in range(0, frame.height or 1, CHUNK_ROWS):
            yield frame.slice(start, CHUNK_ROWS)
        return
    try:
        yield pl.DataFrame(schema=frame.collect_schema())
        yield from frame.collect_batches(chunk_size=CHUNK_ROWS)
    except (pl.exceptions.PolarsError, OSError) as problem:
        raise _unreadable(what, problem) from None


def _unreadable(what: str, problem: Exception) -> Exception:
    return error("file", f"cannot read {what}: {str(problem).partition(chr(10))[0]}")


def _holds_objects(dtype: pl.DataType) -> bool:
    plain = (pl.String, pl.Boolean, pl.Date, pl.Datetime, pl.Categorical, pl.Enum, pl.Null)
    return not (dtype.is_numeric() or dtype.base_type() in plain)


def _spelling(dtype: pl.DataType) -> Spelling:
    narrow = dtype.is_float() and dtype != pl.Float64
    return Spelling("objects" if _holds_objects(dtype) else "float32" if narrow else "text")


def _flat(column: pl.Series) -> pl.Series:
    """Booleans, integers, floats or text. Text loses nothing of a decimal or of a nanosecond."""
    dtype = column.dtype
    if _holds_objects(dtype):
        return pl.Series(column.name, [as_json(value) for value in column.to_list()], pl.String)
    if isinstance(dtype, pl.Datetime):
        return column.dt.to_string(_MOMENT + "%:z" * bool(dtype.time_zone))
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None)
    return column if dtype == pl.Boolean or dtype.is_integer() else column.cast(pl.String)


def as_json(value: object) -> str | None:
    """A Python object as JSON text; None for any of the ways in which frames mark a gap."""
    try:
        plain = _plain(value)
    except RecursionError:
        plain = "a value that is nested too deep"
    return None if plain is None else json.dumps(plain)


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Decimal):
        return None if value.is_nan() else str(value)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    with suppress(TypeError):
        number = operator.index(value)
        return number if abs(number) < 10 ** (2 * MAX_DIGITS) else math.inf
    if getattr(getattr(value, "dtype", None), "kind", None) == "M" and not value.shape:  # NumPy's dates
        return None if str(value) == "NaT" else str(value)
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return {type(value).__name__: repr(value)[:60]}  # which no type of input takes
