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

from asp_policy._base.errors import error
from asp_policy._base.limits import MAX_DIGITS
from asp_policy._base.series import nulls, only_where
from asp_policy._batch.chunks import Chunk, Source, facts_of
from asp_policy._batch.naming import Names
from asp_policy._batch.spelling import UNFIT, Spelling

CHUNK_ROWS = 50_000
_MOMENT = "%Y-%m-%dT%H:%M:%S%.f"
_FARTHEST_DAY = 90_000_000  # from 1970; Polars panics on writing one much beyond
_TICKS_A_DAY = {"ms": 864 * 10**5, "us": 864 * 10**8, "ns": 864 * 10**11}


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
    spellings: dict[str, Spelling] = {
        name: "objects" if column in objects else _spelling(schema[column]) for column, name in inputs.items()
    }

    def chunks() -> Iterator[Chunk]:
        done = 0
        for cells in _slices(frame, what):
            done += cells.height
            flat = pl.DataFrame([_flat(cells[column]) for column in inputs])
            yield Chunk(cells, facts_of(flat, inputs, nulls(cells.height)), done / total if total else None)

    return Source(schema.names(), spellings, chunks(), again=chunks)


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
    return "objects" if _holds_objects(dtype) else "float32" if narrow else "text"


def _flat(column: pl.Series) -> pl.Series:
    """Booleans, integers, floats or text. Text loses nothing of a decimal or of a nanosecond."""
    dtype = column.dtype
    if _holds_objects(dtype):
        return pl.Series(column.name, [as_json(value) for value in column.to_list()], pl.String)
    if dtype in (pl.Date, pl.Datetime):
        return moments_as_text(column)
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None)
    if isinstance(dtype, pl.Decimal) and dtype.scale == 3:
        return column.cast(pl.String) + "0"  # `2.500` would have two readings
    return column if dtype == pl.Boolean or dtype.is_integer() else column.cast(pl.String)


def beyond_calendar(column: pl.Series) -> pl.Series:
    """Among dates or datetimes. Databases export an endless date as the greatest number that fits."""
    ticks = _TICKS_A_DAY[column.dtype.time_unit] if isinstance(column.dtype, pl.Datetime) else 1
    days = column.alias("").to_physical().cast(pl.Int64) // ticks
    return (days.abs() > _FARTHEST_DAY).fill_null(False)


def moments_as_text(column: pl.Series) -> pl.Series:
    dtype, far = column.dtype, beyond_calendar(column)
    form = _MOMENT + "%:z" * bool(dtype.time_zone) if isinstance(dtype, pl.Datetime) else "%Y-%m-%d"
    text = only_where(column.alias(""), ~far).dt.to_string(form)
    if far.any():
        text = text.zip_with(~far, column.alias("").to_physical().cast(pl.String) + " (beyond the calendar)")
    return text.alias(column.name)


def as_json(value: object, carried: bool = False) -> str | None:
    """A Python object as JSON text; None for any of the ways in which frames mark a gap.

    What JSON cannot hold becomes text if it is only `carried` through, and otherwise what no input takes.
    """
    try:
        plain = _plain(value, carried)
    except RecursionError:
        plain = {UNFIT: "a value that is nested too deep"}
    return None if plain is None else json.dumps(plain)


def _plain(value: Any, carried: bool) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, carried)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | str):
        return value
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if isinstance(value, Decimal):
        if value.is_nan() or carried:
            return None if value.is_nan() else str(value)
        text = str(value).replace("E+", "E")  # as typed text, `7.3E+22` and `2.500` would be refused
        return text + "0" * (text[-4:-3] == "." and "E" not in text)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {str(key): _plain(item, carried) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, carried) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((_plain(item, carried) for item in value), key=str)
    with suppress(TypeError):
        number = operator.index(value)
        return number if abs(number) < 10 ** (2 * MAX_DIGITS) else math.inf
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    if kind in ("M", "m") and not value.shape:  # NumPy's dates and durations, which `tolist` makes numbers
        if str(value) == "NaT" or kind == "M":
            return None if str(value) == "NaT" else str(value)
    elif hasattr(value, "tolist") and type(listed := value.tolist()) is not type(value):
        return _plain(listed, carried)
    if carried:
        return value.hex() if isinstance(value, bytes) else str(value)
    return {UNFIT: f"a value of the type {type(value).__name__}"}
