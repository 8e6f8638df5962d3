"""Reads the cells of an `.xlsx` workbook as its author sees them. It runs no formula. No Polars here."""

from __future__ import annotations

import os
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import IO, Any, TypeAlias
from xml.parsers import expat

from asp_policy._base.errors import PolicyError, error, nearest, needs
from asp_policy._base.limits import Budget

ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"  # which is also how a workbook with a password starts

MAX_UNPACKED_BYTES = 256 * 2**20
MAX_CELLS = 5_000_000
_MOST_PACKED = 200  # times; real sheets shrink to about a tenth


@dataclass(frozen=True, slots=True)
class Uncomputed:
    """A formula whose result the file does not hold."""

    place: str

    def __str__(self) -> str:
        return f"the formula in {self.place} has no saved result (open the workbook, and save it again)"


@dataclass(frozen=True, slots=True)
class Stored:
    """What a cell holds, to be written to another."""

    value: object
    number_format: str | None = None


class Shown(str):
    """A percentage, a number with leading zeros or a time of day is read as the text that is shown."""

    stored: Stored


SheetCell: TypeAlias = str | bool | Decimal | date | Uncomputed | None


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    rows: list[list[SheetCell]]  # from row 1 and column A, all of one length
    merged: list[tuple[range, range]]  # rows and columns, counted from 0
    withdrawn: dict[
        tuple[int, int], str
    ]  # the filled cells that are `hidden` or `struck through`, if asked for

    def unmerged(self, across: bool) -> list[list[SheetCell]]:
        """A merged cell's value stands in each of its rows and, if `across`, in each of its columns."""
        rows = [list(row) for row in self.rows]
        for down, along in self.merged:
            for row in down:
                for column in along if across else along[:1]:
                    rows[row][column] = self.rows[down[0]][along[0]]
        return rows


def cell_text(cell: SheetCell) -> str:
    if isinstance(cell, Decimal):
        # A spreadsheet keeps 15 digits. Spelt out, the others would pass for zeros.
        return f"{cell:f}" if abs(cell) < 10**15 else f"{cell:E}"
    if isinstance(cell, date):
        return cell.isoformat()
    return "" if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


def split_sheet(path: str) -> tuple[str, str | None]:
    """`cases.xlsx#March` names one sheet of a workbook."""
    found = None if os.path.exists(path) else re.fullmatch(r"(?is)(.*?\.xls[xm])#(.+)", path)
    return (found[1], found[2]) if found else (path, None)


def read_sheets(
    stream: IO[bytes], file: str, only: str | None, budget: Budget, finds_withdrawn: bool = False
) -> list[Sheet]:
    """The sheet of that name, or else those that are neither hidden nor empty."""
    with needs("excel"):
        from openpyxl import load_workbook

    with _refusing_damage(file), warnings.catch_warnings(action="ignore"), zipfile.ZipFile(stream) as archive:
        _check_archive(archive, file)
        # A program that cannot compute formulas saves a 0 for each, and asks for them to be computed.
        is_stale = bool(re.search(rb"fullCalcOnLoad=.(?:1|true)", archive.read("xl/workbook.xml")))
        book = load_workbook(
            stream, read_only=True, data_only=True, keep_links=False, rich_text=finds_withdrawn
        )
        if only is not None and only not in book.sheetnames:
            advice = nearest(only, book.sheetnames) or f"it has {', '.join(book.sheetnames)}"
            raise error("file", f"`{file}` has no sheet `{only}`", advice=advice)
        sheets, room = [], MAX_CELLS
        for sheet in book.worksheets:
            if sheet.title == only or (only is None and sheet.sheet_state == "visible"):
                with archive.open(sheet._worksheet_path) as part:
                    layout = _Layout(part, f"the sheet `{sheet.title}` of `{file}`", room, budget)
                room -= layout.height * layout.width
                if layout.height:
                    sheets.append(_sheet(sheet, layout, is_stale, finds_withdrawn, budget))
    if not sheets:
        raise error("bad-facts", f"`{file}` is empty")
    return sheets


@contextmanager
def _refusing_damage(file: str) -> Iterator[None]:
    try:
        yield
    except (PolicyError, MemoryError):
        raise
    except Exception:  # each part of a workbook fails in its own way
        raise error("file", f"the workbook `{file}` is damaged", advice="fetch or save it again") from None


class _Started(Exception):
    """The first element is reached, after which nothing can be declared."""


def _check_archive(archive: zipfile.ZipFile, file: str) -> None:
    def declared(*_: object) -> None:
        raise error("file", f"`{file}` declares XML entities, which no spreadsheet does")

    def started(*_: object) -> None:
        raise _Started

    parts = archive.infolist()
    if "xl/workbook.xml" not in archive.namelist():
        raise error(
            "file", f"`{file}` is a zip archive, but not a workbook", advice="save it as .xlsx or CSV"
        )
    size = sum(part.file_size for part in parts)  # no more than that is ever unpacked
    limit = min(MAX_UNPACKED_BYTES, 2**23 + _MOST_PACKED * sum(part.compress_size for part in parts))
    if size > limit:
        message = f"`{file}` is too large: it unpacks to more than {limit // 2**20} MB"
        raise error("too-large", message, advice="save the sheet as CSV")
    for part in parts:
        parser = expat.ParserCreate()
        parser.StartDoctypeDeclHandler, parser.StartElementHandler = declared, started
        with archive.open(part) as content, suppress(_Started, expat.ExpatError):  # a picture is no XML
            parser.ParseFile(content)


class _Layout:
    """What openpyxl does not tell when it streams: a sheet's true size, merged cells, formulas and so on."""

    def __init__(self, part: IO[bytes], what: str, room: int, budget: Budget) -> None:
        from openpyxl.utils.cell import column_index_from_string, range_boundaries

        self.height = self.width = 0
        self.merged: list[tuple[range, range]] = []
        self.formulas: dict[tuple[int, int], bool] = {}  # whether the result is text, which may be empty
        self.hidden_rows: set[int] = set()
        self.hidden_columns: list[range] = []
        self.struck: set[tuple[int, int]] = set()  # in part, where the text stands in the sheet itself
        row = column = merged_cells = 0
        is_text = False

        def start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal row, column, merged_cells, is_text
            tag = tag.rpartition(":")[2]
            if tag == "c":
                letters, is_text = attributes.get("r", "").rstrip("0123456789"), attributes.get("t") == "str"
                column = column_index_from_string(letters) if letters else column + 1
            elif tag == "row":
                budget.check()
                row, column = int(attributes.get("r", row + 1)), 0
                if _is_hidden(attributes):
                    self.hidden_rows.add(row - 1)
            elif tag == "col" and _is_hidden(attributes):
                self.hidden_columns.append(range(int(attributes["min"]) - 1, int(attributes["max"])))
            elif tag == "strike" and attributes.get("val") not in ("0", "false"):
                self.struck.add((row - 1, column - 1))
            elif tag in ("v", "is", "f"):
                self.height, self.width = max(self.height, row), max(self.width, column)
                if tag == "f":
                    self.formulas[row - 1, column - 1] = is_text
            elif tag == "mergeCell":
                left, top, right, bottom = range_boundaries(attributes["ref"])
                if top and left and top <= self.height and left <= self.width:
                    down = range(top - 1, min(bottom, self.height))
                    self.merged.append((down, along := range(left - 1, min(right, self.width))))
                    merged_cells += len(down) * len(along)
            if max(self.height * self.width, merged_cells) > room:
                message = f"{what} is too large: a workbook may span {MAX_CELLS:,} cells"
                raise error("too-large", message, advice="delete stray cells, or save the sheet as CSV")

        parser = expat.ParserCreate()
        parser.StartElementHandler = start
        parser.ParseFile(part)


def _is_hidden(attributes: dict[str, str]) -> bool:
    return attributes.get("hidden") in ("1", "true") or "0" in (attributes.get("ht"), attributes.get("width"))


def _is_struck(cell: Any) -> bool:
    runs = cell.value if isinstance(cell.value, list) else ()  # of text in several styles
    return any(part.font.strike for part in (cell, *runs) if not isinstance(part, str) and part.font)


def _sheet(sheet: Any, layout: _Layout, is_stale: bool, finds_withdrawn: bool, budget: Budget) -> Sheet:
    rows, withdrawn = [], {}
    for y, cells in enumerate(sheet.iter_rows(1, layout.height, 1, layout.width)):
        budget.check()
        rows.append([None if cell.value is None else _value(cell) for cell in cells])
        for x, cell in enumerate(cells) if finds_withdrawn else ():
            if rows[y][x] is None:
                continue
            if y in layout.hidden_rows or any(x in columns for columns in layout.hidden_columns):
                withdrawn[y, x] = "hidden"
            elif (y, x) in layout.struck or _is_struck(cell):
                withdrawn[y, x] = "struck through"
    for (row, column), is_text in layout.formulas.items():
        if (rows[row][column] is None and not is_text) or (is_stale and rows[row][column] == 0):
            rows[row][column] = Uncomputed(cell_name(row, column))
    return Sheet(sheet.title, rows, layout.merged, withdrawn)


def cell_name(row: int, column: int) -> str:
    """As a spreadsheet names it, from a row and a column that are counted from 0."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def _value(cell: Any) -> SheetCell:
    value = str(cell.value) if isinstance(cell.value, list) else cell.value
    if isinstance(value, str):
        return value if value.strip() else None
    if isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        # To 15 digits, as it is shown: the float for 0.1 + 0.2 stands for 0.3.
        number, shown = Decimal(f"{value:.15g}"), cell.number_format
        if "%" in shown and "%" in re.sub(r'"[^"]*"|[\\_*].', "", shown):
            return _shown(f"{(number * 100).normalize():f}%", cell)
        if re.fullmatch("00+", shown) and isinstance(value, int) and 0 <= value < 10 ** (len(shown) - 1):
            return _shown(str(value).zfill(len(shown)), cell)
        return number
    if isinstance(value, datetime):
        return value.date() if value.time() == time() and "h" not in cell.number_format.lower() else value
    return value if isinstance(value, date) else _shown(str(value), cell)  # a time of day, or a duration


def _shown(text: str, cell: Any) -> Shown:
    shown = Shown(text)
    shown.stored = Stored(cell.value, cell.number_format)
    return shown


def stored(cell: SheetCell) -> Stored:
    if isinstance(cell, Shown):
        return cell.stored
    return Stored(None if isinstance(cell, Uncomputed) else cell)
