"""Small operations on Polars columns, for the code that reads them and the code that evaluates them."""

from __future__ import annotations

import polars as pl

# Polars wraps in silence. Every value stays below the limit of its type, with a bit to spare.
NARROW = 2**62


def only_where(values: pl.Series, mask: pl.Series) -> pl.Series:
    return values.zip_with(mask.fill_null(False), nulls(len(values), values.dtype))


def nulls(height: int, dtype: pl.DataType | type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, height)


def distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct rows, and for each of the frame's rows its place among them."""
    first = frame.with_row_index("#at").select(pl.col("#at").first().over(frame.columns)).to_series()
    is_first = first.is_first_distinct()
    return frame.filter(is_first), (is_first.cum_sum().gather(first) - 1)
