"""Writes the result a chunk at a time: to a file that takes its name only when it is whole, or to a frame."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from asp_policy._base.errors import error
from asp_policy._base.files import cannot_write, same_file, spooled
from asp_policy._batch import tables
from asp_policy._batch.job import Added

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EXTENSIONS = (*_SEPARATORS, ".jsonl", ".ndjson", ".parquet")
_ROW_GROUP = 65_536


class Writer:
    """Keeps the rows in memory, in typed columns."""

    is_typed = True

    def __init__(self, added: Sequence[Added], is_json: bool) -> None:
        self._added, self._is_json = added, is_json
        self.frames: list[pl.DataFrame] = []

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        """`lines` are the cells as CSV that is safe to write, if there is such."""
        self.frames.append(pl.DataFrame([*self._plain(cells), *answers]))

    def finish(self) -> None:
        pass

    def _plain(self, cells: pl.DataFrame) -> list[pl.Series]:
        return [tables.unquoted(c) if self._is_json and c.dtype == pl.String else c for c in cells]


class _Text(Writer):
    is_typed = False

    def __init__(self, added: Sequence[Added], is_json: bool, file: BinaryIO, separator: str | None) -> None:
        super().__init__(added, is_json)
        self._file, self._separator = file, separator
        self._has_header = separator is None

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        if not self._has_header:
            header = tables.neutralised(pl.Series([*cells.columns, *answers.columns]))
            self._put(pl.DataFrame([header.to_list()], orient="row"))
            self._has_header = True
        if not answers.height:
            return
        if self._separator is None:
            self._put(tables.json_lines(cells, self._is_json, answers, self._added), as_they_are=True)
            return
        own = [tables.as_text(answers[name], declared) for name, declared, _ in self._added]
        own = [column if column.name == "verdict" else _safe(column) for column in own]
        if lines is not None:  # several times as fast as writing each cell
            self._put(_numbered([lines, *map(_quoted, own)]), as_they_are=True)
        else:
            self._put(_numbered([*(_safe(tables.flat(column)) for column in self._plain(cells)), *own]))

    def _put(self, frame: pl.DataFrame, as_they_are: bool = False) -> None:
        frame.write_csv(
            self._file,
            include_header=False,
            separator=self._separator or ",",
            quote_style="never" if as_they_are else "necessary",
        )


def _numbered(columns: list[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(at): column for at, column in enumerate(columns)})


def _safe(column: pl.Series) -> pl.Series:
    return tables.neutralised(column.alias("")) if column.dtype == pl.String else column


def _quoted(text: pl.Series) -> pl.Series:
    needs_quotes = text.str.contains(r'[,"\r\n]')
    if not needs_quotes.any():
        return text
    return ('"' + text.str.replace_all('"', '""', literal=True) + '"').zip_with(
        needs_quotes.fill_null(False), text
    )


class _Parquet(Writer):
    """Polars cannot add to a Parquet file, so the chunks wait in `spool` and are streamed into one."""

    def __init__(self, added: Sequence[Added], is_json: bool, file: BinaryIO, spool: BinaryIO) -> None:
        super().__init__(added, is_json)
        self._file, self._spool = file, spool
        self._sizes: list[int] = []
        self._schema = pl.Schema()

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        if answers.height or not self._sizes:
            columns = [tables.flat(c) if c.dtype == pl.Object else c for c in self._plain(cells)]
            part = pl.DataFrame([*columns, *answers])
            self._schema = part.schema
            self._sizes.append(self._spool.write(part.write_ipc(None, compression="lz4").getbuffer()))

    def finish(self) -> None:
        def parts(*_: object) -> Iterator[pl.DataFrame]:
            self._spool.seek(0)
            return (pl.read_ipc(self._spool.read(size)) for size in self._sizes)

        register_io_source(parts, schema=self._schema).sink_parquet(self._file, row_group_size=_ROW_GROUP)


def check_output(path: str, cases: object) -> None:
    if os.path.splitext(path)[1].lower() not in _EXTENSIONS:
        raise error("usage", f"the output `{path}` must end in .csv, .tsv, .jsonl or .parquet")
    if isinstance(cases, str) and same_file(path, cases):
        raise error("usage", f"the output `{path}` is the file of cases", advice="give it another name")


@contextmanager
def writing(path: str, added: Sequence[Added], is_json: bool) -> Iterator[Writer]:
    extension = os.path.splitext(path)[1].lower()
    writer: Writer
    try:
        with spooled(path) as file, ExitStack() as stack:
            if extension == ".parquet":
                spool = stack.enter_context(
                    tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path)))
                )
                writer = _Parquet(added, is_json, file, spool)
            else:
                writer = _Text(added, is_json, file, _SEPARATORS.get(extension))
            yield writer
            writer.finish()
    except OSError as problem:
        raise cannot_write(path, problem) from None
    except pl.exceptions.ComputeError as problem:
        if "os error" not in str(problem):
            raise
        raise cannot_write(path, problem) from None
