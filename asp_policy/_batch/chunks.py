"""What every reader of cases gives: their rows, a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import polars as pl

from asp_policy._batch.spelling import Spelling

PROBLEM = "#problem"  # the column that says why a row could not be read; no input has such a name


@dataclass(frozen=True, slots=True)
class Chunk:
    cells: pl.DataFrame  # as they are carried through
    facts: pl.DataFrame  # PROBLEM, and a flat column for each input that is given, under the input's name
    share: float | None = None  # of the source that has been read, if its size is known
    lines: pl.Series | None = None  # lines of CSV, to be written as they stand in place of the cells


@dataclass(frozen=True, slots=True)
class Source:
    columns: list[str]  # of each chunk's cells
    spellings: Mapping[str, Spelling]  # by input
    chunks: Iterator[Chunk]  # at least one, which may be empty
    is_json: bool = False  # each cell is the JSON text of a value, or null where the row lacks its key
    again: Callable[[], Iterator[Chunk]] | None = None  # the chunks from the start, if cells may be bare text
    separator: str = ","


def facts_of(cells: pl.DataFrame, inputs: Mapping[str, str], problems: pl.Series) -> pl.DataFrame:
    """`inputs` gives the input that each column holds."""
    return pl.DataFrame([problems.alias(PROBLEM), *(cells[at].alias(name) for at, name in inputs.items())])


def matches(lines: pl.Series, pattern: str) -> pl.Series:
    with suppress(pl.exceptions.ComputeError):  # the pattern for thousands of columns is too large
        return lines.str.contains(pattern)
    return lines.is_null()
