"""Writes each row of a table so that it can be read alone, under its columns' headers."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from asp_policy._documents.document import Block, Reading

MAX_SPAN = 1000


@dataclass(slots=True)
class Row:
    """A merged cell's text stands in each place that it covers."""

    cells: list[str]
    location: str
    header: bool = False  # the file marks it so


def row_blocks(rows: list[Row], reading: Reading) -> Iterator[Block]:
    """Header rows are kept as well, so that a wrong guess at the header loses no text."""
    rows = [row for row in rows if any(row.cells)]
    if not any(row.header for row in rows):
        _guess_header(rows)
    headers: list[str] = []
    stacking = False
    for row in rows:
        if row.header and not _is_banner(row):
            headers = _stacked(headers if stacking else [], row.cells)
            text = " | ".join(row.cells)
        elif _is_banner(row) and (row.header or not headers):
            text = row.cells[0]
        elif headers:
            named = zip([*headers, *[""] * len(row.cells)], row.cells, strict=False)
            text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
        else:
            text = " | ".join(row.cells)
        stacking = row.header
        reading.spend(len(text))
        yield Block("row", [(text, row.location)])


def _is_banner(row: Row) -> bool:
    """One cell across the whole table."""
    return len(row.cells) > 1 and len(set(row.cells)) == 1


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    pairs = zip([*upper, *[""] * len(lower)], lower, strict=False)
    return [f"{top}, {low}" if top and low and top != low else low or top for top, low in pairs]


def _guess_header(rows: list[Row]) -> None:
    """Two columns are as often names and values, which no row heads."""
    rows = [row for row in rows if not _is_banner(row)]
    if len(rows) < 2:
        return
    first = rows[0].cells
    if any(len(cell) > 60 or cell.endswith((".", ":")) or re.fullmatch(r"[\W\d]+", cell) for cell in first):
        return
    if not any(re.search(r"\d", cell) for cell in first):
        rows[0].header = len(first) > 2 or all(re.search(r"\d", row.cells[-1]) for row in rows[1:])
