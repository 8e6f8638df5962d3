"""Reads typed columns: Polars frames, Parquet, and pandas frames, which need no Arrow and may mix objects."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from enum import Enum
from typing import Any

import polars as pl

from asp_policy._base.errors import error
from asp_policy._base.limits import MAX_DIGITS
from asp_policy._base.series import nulls, only_where
from asp_policy._model.model import KeyPath
from asp_policy._model.paths import NOWHERE, follow
from asp_policy._rows.cells import UNFIT, Spelling
from asp_policy._rows.chunks import CaseSource, Chunk, Names, facts_of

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
) -> CaseSource:
    """`objects` are the columns whose cells `as_json` has written. `counted`: its rows are cheap to count."""
    try:
        schema = frame.collect_schema()
        total = frame.lazy().select(pl.len()).collect().item() if counted else None
    except (pl.exceptions.PolarsError, OSError) as problem:
        raise _unreadable(what, problem) from None
    records = [column for column, dtype in schema.items() if dtype in (pl.Struct, pl.Object)]
    inputs = names.inputs_among(schema.names(), objects={*records, *_with_records(frame, objects)})
    places = {name: (column, ()) for column, name in inputs.items()} | names.nested

    def columns_in(cells: pl.DataFrame) -> Iterator[tuple[pl.Series, bool]]:
        """Each input's column, and whether it is JSON text by now."""
        for name, (column, path) in places.items():
            found, is_json = _inside(cells[column], path, column in objects)
            yield found.alias(name), is_json

    spellings: dict[str, Spelling] = {
        column.name: "objects" if is_json else _spelling(column.dtype)
        for column, is_json in columns_in(pl.DataFrame(schema=schema))
    }

    def chunks() -> Iterator[Chunk]:
        done = 0
        for cells in _slices(frame, what):
            done += cells.height
            flat = pl.DataFrame([_flat(column) for column, _ in columns_in(cells)])
            facts = facts_of(flat, {name: name for name in places}, nulls(cells.height))
            yield Chunk(cells, facts, done / total if total else None)

    return CaseSource(schema.names(), spellings, chunks(), again=chunks)


def _with_records(frame: pl.DataFrame | pl.LazyFrame, objects: Iterable[str]) -> list[str]:
    """Those of these columns of JSON text in which some cell is an object."""
    return [
        name
        for name in objects
        if frame.lazy().select(pl.col(name).str.starts_with("{").any()).collect().item()
    ]


def _inside(column: pl.Series, path: KeyPath, is_json: bool) -> tuple[pl.Series, bool]:
    """The values at a path within a column's cells, and whether they are JSON text."""
    while path and isinstance(column.dtype, pl.Struct) and path[0] in column.struct.fields:
        column, path = column.struct.field(path[0]), path[1:]
    if not path:
        return column, is_json
    if not (is_json or column.dtype == pl.Object):
        return nulls(len(column)), False
    cells = [json.loads(cell or "null") for cell in column] if is_json else column.to_list()
    found = (follow(cell, path) for cell in cells)
    return pl.Series([None if value is NOWHERE else as_json(value) for value in found], dtype=pl.String), True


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


def index_names(frame: Any) -> list[str]:
    """The levels of the index that are read as columns."""
    return [name for name in frame.index.names if isinstance(name, str) and name not in frame.columns]


def from_pandas(frame: Any, is_input: Callable[[str], object]) -> tuple[pl.DataFrame, list[str]]:
    """The frame, and the columns whose cells are now JSON text."""
    if levels := index_names(frame):
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise error("duplicate-key", f"two columns are called `{repeated}`", advice="remove or rename one")
    columns, objects = [], []
    for at, name in enumerate(names):
        column = _typed(frame.iloc[:, at])
        if column is None:
            carried, values = not is_input(name), frame.iloc[:, at].tolist()
            column = pl.Series([as_json(value, carried) for value in values], dtype=pl.String)
            objects.append(name)
        columns.append(column.alias(name))
    return (pl.DataFrame(columns) if columns else pl.DataFrame(height=len(frame))), objects


def _typed(column: Any) -> pl.Series | None:
    dtype, gaps = column.dtype, column.isna().to_numpy()
    if dtype.kind in "biuf":
        # With a copy, since `na_value` would write into the caller's frame.
        plain, filler = getattr(dtype, "numpy_dtype", None), False if dtype.kind == "b" else 0
        values = pl.Series(column.copy().to_numpy(plain, na_value=filler))
        return values.scatter(gaps.nonzero()[0], None) if gaps.any() else values
    if dtype.kind == "M" and hasattr(column.array, "tz"):
        if column.dt.tz is not None:
            return None  # each keeps its own offset
        moments = column.to_numpy()
        return pl.Series(moments.astype("datetime64[ms]") if column.dt.unit == "s" else moments)
    texts = [None if gap else value for value, gap in zip(column.tolist(), gaps.tolist(), strict=True)]
    if set(map(type, texts)) <= {str, type(None)}:
        try:
            return pl.Series(texts, dtype=pl.String)
        except UnicodeEncodeError:
            return None
    return None


def with_columns(frame: Any, added: pl.DataFrame, renamed: Collection[tuple[str, str]]) -> Any:
    """A copy of a pandas frame, with its index, and with these columns after its own."""
    import pandas  # type: ignore[import-untyped,unused-ignore]

    nullable = {pl.Boolean: "boolean", pl.Int64: "Int64", pl.String: "string"}
    result = frame.rename(columns=dict(renamed))
    for column in added:
        values, dtype = column.to_list(), nullable.get(column.dtype.base_type(), object)
        if column.dtype == pl.String and not column.null_count():
            dtype = str
        result[column.name] = pandas.Series(values, dtype=dtype).array
    return result
