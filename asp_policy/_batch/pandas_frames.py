"""The way from pandas to Polars and back. It needs no Arrow, and takes columns of mixed objects."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import polars as pl

from asp_policy._base.errors import error
from asp_policy._batch.frames import as_json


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
