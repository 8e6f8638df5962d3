"""Writes the rows with their answers, a chunk at a time.

They go to a frame, or to a CSV, .xlsx, JSON Lines or Parquet file that is named only when it is whole.
"""

from __future__ import annotations

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from asp_policy._base.errors import error, needs
from asp_policy._base.files import cannot_write, same_file, spooled
from asp_policy._base.series import only_where
from asp_policy._batch.job import ERROR, NAMES, Added
from asp_policy._model.model import Type
from asp_policy._rows.frames import as_json, beyond_calendar, moments_as_text
from asp_policy._rows.workbook import Stored, cell_name, split_sheet

_FORMULA = r"^(?:[\t\r\n]|\s*[=+@\-＝＋－＠])"
_NUMBER = r"^\s*[+-]?[€$£]?[.,]?[0-9][0-9.,'\s]*(?:[eE][+-]?[0-9]+)?[€$£%]?\s*$"
# Where the separator is a semicolon, a spreadsheet starts a new cell at each one, whatever the quotes.
_AFTER_SEMICOLON = r";([=@]|[+-][^;]*[(|!])"
_WIDEST_DECIMAL = 38

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_EXTENSIONS = (*_SEPARATORS, ".jsonl", ".ndjson", ".parquet", ".xlsx")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1
_ROW_GROUP = 65_536


def neutralised(text: pl.Series) -> pl.Series:
    """An apostrophe keeps a spreadsheet from running a cell. A number with a sign needs none."""
    text = text.str.replace_all(_AFTER_SEMICOLON, ";'${1}")
    risky = text.str.contains(_FORMULA)
    if not risky.any():
        return text
    risky &= ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text)


def unquoted(values: pl.Series) -> pl.Series:
    """JSON text as plain text: a string loses its quotes, and `null` is null."""
    text = values.alias("")  # Polars would take a name such as `*` for a pattern
    strings = only_where(text, text.str.starts_with('"')).str.json_decode(pl.String)
    return strings.zip_with(strings.is_not_null(), only_where(text, text != "null")).alias(values.name)


def flat(column: pl.Series) -> pl.Series:
    """A carried column in a type that CSV and JSON can hold."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return pl.Series(column.name, [_json_or_hex(value) for value in column.to_list()], pl.String)
    if column.dtype in (pl.Date, pl.Datetime) and beyond_calendar(column).any():
        return moments_as_text(column)
    if column.dtype == pl.Duration:
        return column.alias("").dt.to_string().alias(column.name)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column


def _json_or_hex(value: object) -> str | None:
    return value.hex() if isinstance(value, bytes) else as_json(value, carried=True)


def as_text(values: pl.Series, declared: Type | None) -> pl.Series:
    if declared is None:
        return values
    if declared.kind != "set":
        return unquoted(values)
    if declared.element or declared.quoted:  # a member may hold a comma
        return values
    names = values.str.json_decode(pl.List(pl.String)).list.join(", ")
    # An empty cell would mean that a set is unknown.
    return names.replace("", None if declared is NAMES else "[]")


def json_lines(
    cells: pl.DataFrame, is_json: bool, answers: pl.DataFrame, added: Sequence[Added]
) -> pl.DataFrame:
    def member(name: str, value: pl.Expr) -> pl.Expr:
        return pl.lit(json.dumps(name, ensure_ascii=False) + ":") + value

    def encoded(columns: Sequence[pl.Series]) -> pl.Expr:
        return pl.lit(pl.DataFrame(columns).to_struct().struct.json_encode()).str.slice(1).str.head(-1)

    parts = []
    for column in cells:
        if is_json and column.dtype == pl.String:
            parts.append(member(column.name, pl.lit(column)))
        elif column.dtype.is_nested() and "Binary" in str(column.dtype):  # which Polars cannot write
            parts.append(member(column.name, pl.lit(flat(column).fill_null("null"))))
        else:
            parts.append(encoded([column if column.dtype.is_nested() else flat(column)]))
    for name, declared, _ in added:
        values = answers[name]
        parts.append(member(name, pl.lit(values.fill_null("null"))) if declared else encoded([values]))
    return pl.select("{" + pl.concat_str(parts, separator=",", ignore_nulls=True) + "}")


def typed(answers: pl.DataFrame, added: Sequence[Added]) -> pl.DataFrame:
    """A number that its column cannot hold makes its row an error."""
    columns = {name: _typed(answers[name], declared) for name, declared, _ in added}
    for name, declared, _ in added:
        if declared and declared.kind in ("int", "decimal", "datetime"):
            text = unquoted(answers[name])
            lost = columns[name].is_null() & text.is_not_null()
            if lost.any():
                kind = columns[name].dtype
                excess = "fine" if declared.kind == "datetime" else "large"
                why = f"`{name}` is " + text + f", which is too {excess} for {kind} (write CSV or JSON Lines)"
                columns["message"] = why.zip_with(lost, columns["message"])
                columns["verdict"] = columns["verdict"].clone().scatter(lost.arg_true(), ERROR)
    return pl.DataFrame(columns)


def _typed(values: pl.Series, declared: Type | None) -> pl.Series:
    if declared is None:
        return values
    if declared.element == "int":
        return values  # as JSON text, since no column of integers is sure to hold them
    if declared.kind == "set":
        return values.str.json_decode(pl.List(pl.String))
    text = unquoted(values)
    match declared.kind:
        case "bool":
            return text == "true"
        case "int":
            return text.cast(pl.Int64, strict=False)
        case "decimal" if declared.scale < _WIDEST_DECIMAL:
            return text.cast(pl.Decimal(_WIDEST_DECIMAL, declared.scale), strict=False)
        case "date":
            return text.str.to_date("%Y-%m-%d")
        case "datetime":
            exact = only_where(text, ~text.str.contains(r"\.[0-9]{7}"))
            return exact.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us").dt.replace_time_zone("UTC")
        case _:
            return text


class Writer:
    """Keeps the rows in memory, in typed columns."""

    is_typed, is_workbook = True, False

    def __init__(self, added: Sequence[Added], is_json: bool) -> None:
        self._added, self._is_json = added, is_json
        self.frames: list[pl.DataFrame] = []

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        """`lines` are the cells as CSV that is safe to write, if there is such."""
        self.frames.append(pl.DataFrame([*self._plain(cells), *answers]))

    def finish(self) -> None:
        pass

    def _plain(self, cells: pl.DataFrame) -> list[pl.Series]:
        return [unquoted(c) if self._is_json and c.dtype == pl.String else c for c in cells]


class _Text(Writer):
    is_typed = False

    def __init__(self, added: Sequence[Added], is_json: bool, file: BinaryIO, separator: str | None) -> None:
        super().__init__(added, is_json)
        self._file, self._separator = file, separator
        self._has_header = separator is None

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        if not self._has_header:
            header = neutralised(pl.Series([*cells.columns, *answers.columns]))
            self._put(pl.DataFrame([header.to_list()], orient="row"))
            self._has_header = True
        if not answers.height:
            return
        if self._separator is None:
            self._put(json_lines(cells, self._is_json, answers, self._added), as_they_are=True)
            return
        own = [as_text(answers[name], declared) for name, declared, _ in self._added]
        own = [column if column.name == "verdict" else _safe(column) for column in own]
        if lines is not None:  # several times as fast as writing each cell
            self._put(_numbered([lines, *map(_quoted, own)]), as_they_are=True)
        else:
            self._put(_numbered([*(_safe(flat(column)) for column in self._plain(cells)), *own]))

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
    return neutralised(column.alias("")) if column.dtype == pl.String else column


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
            columns = [flat(c) if c.dtype == pl.Object else c for c in self._plain(cells)]
            part = pl.DataFrame([*columns, *answers])
            self._schema = part.schema
            self._sizes.append(self._spool.write(part.write_ipc(None, compression="lz4").getbuffer()))

    def finish(self) -> None:
        def parts(*_: object) -> Iterator[pl.DataFrame]:
            self._spool.seek(0)
            return (pl.read_ipc(self._spool.read(size)) for size in self._sizes)

        register_io_source(parts, schema=self._schema).sink_parquet(self._file, row_group_size=_ROW_GROUP)


class _Workbook(Writer):
    """Text is written as text, which no spreadsheet runs. So is any value that a cell would change."""

    is_typed, is_workbook = False, True

    def __init__(self, added: Sequence[Added], is_json: bool, file: BinaryIO) -> None:
        with needs("excel"):
            from openpyxl import Workbook
            from openpyxl.cell import WriteOnlyCell

        super().__init__(added, is_json)
        self._file, self._book, self._rows = file, Workbook(write_only=True), 0
        self._sheet, self._new_cell = self._book.create_sheet("verdicts"), WriteOnlyCell
        self._sheet.freeze_panes = "A2"

    def write(self, cells: pl.DataFrame, answers: pl.DataFrame, lines: pl.Series | None) -> None:
        if max(self._rows, 1) + answers.height > _SHEET_ROWS or cells.width + answers.width > _SHEET_COLUMNS:
            limits = f"{_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns"
            raise error("too-large", f"a sheet holds at most {limits}", advice="write CSV or Parquet")
        if not self._rows:
            self._append([*cells.columns, *answers.columns])
        columns = [
            (
                column
                if len(column) and column.dtype == pl.Object and isinstance(column[0], Stored)
                else flat(column)
            ).to_list()
            for column in self._plain(cells)
        ]
        for name, declared, _ in self._added:
            read = _SHEET_VALUES.get(declared.kind, str) if declared else str
            columns.append([read(text) if text else None for text in as_text(answers[name], declared)])
        for row in zip(*columns, strict=True):
            self._append(row)

    def _append(self, values: Sequence[object]) -> None:
        self._sheet.append([self._cell(value, at) for at, value in enumerate(values)])
        self._rows += 1

    def _cell(self, value: object, column: int) -> object:
        if isinstance(value, Stored):
            if value.value is None or isinstance(value.value, str):
                return self._cell(value.value, column)
            cell = self._new_cell(self._sheet, value.value)
            cell.number_format = value.number_format or cell.number_format
            return cell
        if value is None or _fits_a_cell(value):
            return value
        text = value.isoformat() if isinstance(value, date) else str(value)
        # The format's own escape, for what XML cannot hold.
        text = re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", lambda c: f"_x{ord(c[0]):04X}_", text)
        if len(text) > _CELL_CHARACTERS:
            message = f"the text for {cell_name(self._rows, column)} is longer than a cell can be"
            raise error("too-large", message, advice="write CSV or Parquet")
        cell = self._new_cell(self._sheet, text)
        cell.data_type = "s"
        if text.startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True  # so that it is still text after an edit
        return cell

    def finish(self) -> None:
        self._book.save(self._file)

    def discard(self) -> None:
        """Ends the stream of rows, if the batch failed before it was saved."""
        if not self._sheet.closed:
            self._sheet.close()


def _fits_a_cell(value: object) -> bool:
    if isinstance(value, date):
        return value.year > 1900 and not (
            isinstance(value, datetime) and (value.tzinfo or value.microsecond % 1000)
        )
    if isinstance(value, int | Decimal):
        return Decimal(f"{Decimal(value):.15g}") == value and Decimal(value).adjusted() < 15
    return isinstance(value, float) and math.isfinite(value)


def _number(text: str) -> Decimal | str:
    return text if "/" in text else Decimal(text)


_SHEET_VALUES: dict[str, Callable[[str], object]] = {
    "bool": lambda text: text == "true",
    "date": date.fromisoformat,
    **dict.fromkeys(["int", "decimal", "rational"], _number),
}


def check_output(path: str, cases: object) -> None:
    if os.path.splitext(path)[1].lower() not in _EXTENSIONS:
        raise error("usage", f"the output `{path}` must end in .csv, .tsv, .xlsx, .jsonl or .parquet")
    if isinstance(cases, str) and same_file(path, split_sheet(cases)[0]):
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
            elif extension == ".xlsx":
                writer = _Workbook(added, is_json, file)
                stack.callback(writer.discard)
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
