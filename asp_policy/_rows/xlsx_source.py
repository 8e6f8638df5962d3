"""Reads cases from a workbook: finds their sheet and its header, and spells each cell for its input."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import partial
from typing import BinaryIO

import polars as pl

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._model.model import AMOUNTS, NUMERIC, Type
from asp_policy._rows.cells import unused
from asp_policy._rows.chunks import PROBLEM, CaseSource, Chunk, Names
from asp_policy._rows.csv_source import MOST_TITLE_LINES, warn_of_total
from asp_policy._rows.frames import CHUNK_ROWS
from asp_policy._rows.workbook import Sheet, SheetCell, Uncomputed, cell_text, read_sheets, stored


def xlsx_source(stream: BinaryIO, names: Names, file: str, only: str | None) -> CaseSource:
    sheet, start = _chosen(read_sheets(stream, file, only, Budget()), names, file)
    grid = sheet.unmerged(across=False)
    names.skip_titles(sum(cell is not None for cell in row) for row in sheet.rows[:start])
    if titles := sum(map(_is_filled, sheet.rows[:start])):
        message = f"the header is in row {start + 1}; {titles} row{'s' * (titles > 1)} above it"
        names.warn("title-rows", f"{message} {'were' if titles > 1 else 'was'} skipped")
    end = max([start + 1, *(down.stop for down, _ in sheet.merged if start in down)])
    numbers = [number for number, row in enumerate(grid[end:], end + 1) if _is_filled(row)]
    rows = [grid[number - 1] for number in numbers]
    if count := len(grid) - end - len(rows):
        names.warn("empty-rows", f"{count:,} empty row{'s were' if count > 1 else ' was'} skipped")
    warn_of_total(names, rows[-1] if rows else None)

    header = [" ".join(cell_text(cell).split()) for cell in grid[start]]
    found = [
        (title or unused(f"column_{at + 1}", "_", header), cells)
        for at, title in enumerate(header)
        if _is_filled(cells := [row[at] for row in rows]) or title
    ]
    titled = [title for title, _ in found]
    inputs = names.inputs_among(titled, [title for title in titled if title not in header])
    for name, (column, _) in names.nested.items():
        message = f"the column `{column}` is read as both `{inputs[column]}` and `{name}`"
        raise error("duplicate-key", message, advice="use JSON Lines or Parquet for this policy")

    problems: list[str | None] = [None] * len(rows)
    facts, typed = [], []
    for title, cells in found:
        if title in inputs:
            name = inputs[title]
            declared = names.types[name]
            for at, cell in enumerate(cells):
                problems[at] = problems[at] or _problem(cell, name, declared)
            facts.append(pl.Series(name, [_spelt(cell, declared) for cell in cells], pl.String))
            typed.append(pl.Series(name, [str(c) if isinstance(c, str) else None for c in cells], pl.String))
    carried = pl.DataFrame([_carried(title, cells) for title, cells in found])

    def as_stored(some: slice) -> pl.DataFrame:
        return pl.DataFrame(
            [pl.Series(title, [*map(stored, cells[some])], pl.Object) for title, cells in found]
        )

    def chunks(columns: list[pl.Series]) -> Iterator[Chunk]:
        frame = pl.DataFrame([pl.Series(PROBLEM, problems, pl.String), *columns])
        for at in range(0, len(rows) or 1, CHUNK_ROWS):
            share = min(1.0, (at + CHUNK_ROWS) / (len(rows) or 1))
            some = slice(at, at + CHUNK_ROWS)
            yield Chunk(
                carried[some], frame[some], share, numbers=numbers[some], stored=partial(as_stored, some)
            )

    # Only cells of text show how their author writes numbers and dates, and no separator hints at it.
    return CaseSource(
        titled, dict.fromkeys(names.types, "text"), chunks(facts), again=lambda: chunks(typed), separator="\t"
    )


def _is_filled(cells: Sequence[SheetCell]) -> bool:
    return any(cell is not None for cell in cells)


def _chosen(sheets: list[Sheet], names: Names, file: str) -> tuple[Sheet, int]:
    """The sheet of cases, and the row of its header: the first of those that name the most inputs."""
    headers = []
    for sheet in sheets:
        scores = [
            (len({names.input_for(c) for c in row if isinstance(c, str)} - {None}), _is_filled(row), -at)
            for at, row in enumerate(sheet.rows[:MOST_TITLE_LINES])
        ]
        known, _, place = max(scores)
        headers.append((known, sheet, -place))
    most, sheet, start = max(headers, key=lambda header: header[0])
    rivals = [other.name for known, other, _ in headers if 2 * known > most or known == most]
    if len(rivals) > 1:
        message = f"several sheets of `{file}` could hold the rows: {', '.join(rivals)}"
        raise error("bad-facts", message, advice=f"name one, as in `{file}#{rivals[0]}`")
    if others := [other.name for other in sheets if other is not sheet]:
        names.warn("other-sheets", f"the sheet `{sheet.name}` was read, and not {', '.join(others)}")
    return sheet, start


def _problem(cell: SheetCell, name: str, declared: Type) -> str | None:
    if isinstance(cell, Uncomputed):
        return f"in `{name}`, {cell}"
    is_changed = isinstance(cell, date) or (isinstance(cell, Decimal) and cell != cell.to_integral_value())
    if is_changed and declared.member_type.kind == "string":  # what was typed may be `1.10` or `MARCH1`
        what = "date" if isinstance(cell, date) else "number"
        advice = "format the column as text, and enter it anew"
        return f"`{name}` is text, but its cell holds the {what} {cell_text(cell)} ({advice})"
    return None


def _spelt(cell: SheetCell, declared: Type) -> str | None:
    if cell is None or isinstance(cell, Uncomputed):
        return None
    if isinstance(cell, datetime) and declared.kind == "date" and cell.time() == time():
        cell = cell.date()
    is_share = declared.kind in AMOUNTS and declared.high is not None and declared.high == 10**declared.scale
    if is_share and isinstance(cell, str) and re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?%", cell):
        cell = Decimal(cell[:-1]) / 100  # any other input might expect 15 as well as 0.15
    text = cell_text(cell)
    has_two_readings = isinstance(cell, Decimal) and text[-4:-3] == "." and "E" not in text  # as `2.125` has
    return text + "0" * (has_two_readings and declared.kind in NUMERIC)


def _carried(title: str, cells: list[SheetCell]) -> pl.Series:
    """A column whose cells are of one kind keeps it."""
    cells = [None if isinstance(cell, Uncomputed) else cell for cell in cells]
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {Decimal}:
        numbers = pl.Series(title, [float(c) if isinstance(c, Decimal) else None for c in cells], pl.Float64)
        is_whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers
    if kinds in ({bool}, {date}, {datetime}):
        return pl.Series(title, cells)
    return pl.Series(title, [cell_text(cell) or None for cell in cells], pl.String)
