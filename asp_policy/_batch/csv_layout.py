"""Finds the separator and the header of a CSV file, as people and spreadsheets save it."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

from asp_policy._base.errors import error, nearest
from asp_policy._batch.naming import Names

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100
_QUOTED = r'"(?:[^"]++|"")*+"'
_DECIMAL_COMMA = re.compile(r'[^",]*[0-9],[0-9][^",]*')


@dataclass(frozen=True)
class Dialect:
    """Python's `csv` cannot say that a quote is still open, nor start again on the next line."""

    separator: str
    padded: bool = False  # a space follows each separator

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        mark = re.escape(self.separator)
        return re.compile(rf'(?: *+({_QUOTED}) *+|(?! *+")([^{mark}\n]*+))({mark}|\Z)')

    def split(self, record: str) -> list[str] | None:
        """None if a quote is not closed, or something follows it."""
        if '"' not in record and "\n" not in record:
            cells = record.split(self.separator)
            return [cell.lstrip(" ") for cell in cells] if self.padded else cells
        cells, at = [], 0
        while found := self._cell.match(record, at):
            quoted, bare, more = found.groups()
            cells.append(quoted[1:-1].replace('""', '"') if quoted else bare.lstrip(" " * self.padded))
            if not more:
                return cells
            at = found.end()
        return None


@dataclass(frozen=True)
class Header:
    dialect: Dialect
    cells: list[str]
    start: int  # how many lines come before it
    end: int  # and how many before the first row


def find_header(lines: list[str], names: Names, file: str) -> Header:
    """The line that names the most inputs. Those above it are titles."""
    hint = re.fullmatch(r'(?i)"?sep=([ -~\t])"?', lines[0])
    best: tuple[tuple[int, int, int], Header] | None = None
    for separator in hint[1] if hint else _SEPARATORS:
        dialect = Dialect(separator)
        widest = 0  # of the lines so far that look like a header: what follows and is no wider is a row
        for start in range(bool(hint), min(len(lines), _MOST_TITLE_LINES)):
            record, end = lines[start], start + 1
            while (cells := dialect.split(record)) is None and end < min(len(lines), start + 20):
                record, end = f"{record}\n{lines[end]}", end + 1
            filled = [cell.strip() for cell in cells or () if cell.strip()]
            if not cells or len(filled) <= widest:
                continue
            known = len({name for cell in cells if (name := names.input_for(cell))})
            if known or (not start and any(_is_misspelt(cell, names) for cell in filled[:20])):
                widest = len(filled)
            if (score := (known, -start, len(cells))) > (best[0] if best else (-1, 0, 0)):
                padded = len(cells) > 1 and record.count(f"{separator} ") >= len(cells) - 1
                best = score, Header(Dialect(separator, padded), cells, start, end)
            if known == len(names.types) or 2 * known > len(cells) > 3:
                break
    if best is None:
        raise error("bad-facts", f"`{file}` has no header", advice="its first row must name the inputs")
    header = best[1]
    # A single column shows no separator, so a spreadsheet's decimal commas stand there without quotes.
    only = names.input_for(header.cells[0]) if len(header.cells) == 1 and not hint else None
    if (
        only
        and names.types[only].kind == "decimal"
        and any(map(_DECIMAL_COMMA.fullmatch, lines[header.end :]))
    ):
        header = replace(header, dialect=Dialect(";"))
    if titles := sum(bool(line.strip(f" {_SEPARATORS}")) for line in lines[bool(hint) : header.start]):
        message = f"the header is on line {header.start + 1}; {titles} line{'s' * (titles > 1)} above it"
        names.warn("title-rows", f"{message} {'were' if titles > 1 else 'was'} skipped")
    return header


def _is_misspelt(cell: str, names: Names) -> bool:
    return cell.isidentifier() and nearest(cell, names.types) is not None
