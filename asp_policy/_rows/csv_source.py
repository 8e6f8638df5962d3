"""Reads CSV as people and spreadsheets save it.

It finds the separator and the header. Polars then reads the lines that are plainly well formed, and the
others are read one by one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import polars as pl

from asp_policy._base.errors import error, nearest
from asp_policy._base.series import nulls
from asp_policy._model.fact_text import read_text
from asp_policy._model.facts import show_fact
from asp_policy._rows.cells import unused
from asp_policy._rows.chunks import (
    BAD_BYTE,
    PROBLEM,
    UNREADABLE,
    Blocks,
    CaseSource,
    Chunk,
    Names,
    facts_of,
    matches,
)

_SEPARATORS = ",;\t|"
MOST_TITLE_LINES = 100
_QUOTED = r'"(?:[^"]++|"")*+"'
_DECIMAL_COMMA = re.compile(r'[^",]*[0-9],[0-9][^",]*')

_SAMPLE_ROWS = 1000
_MOST_ROWS = 100_000  # in a chunk, however short they are
_LONGEST_RECORD = 2**20  # of several lines; beyond that, a quote is taken to have been left open by mistake
_BROKEN_QUOTE = 'the row has a quote that is not closed, or text after one (within quotes, write " as "")'
_PADDED = (
    "and the spaces around it may or may not be part of it "
    "(remove them; or, to keep them, use JSON Lines, Parquet or a frame)"
)
_TOTAL = r"(?i)\s*(?:grand |sub)?(?:totals?|sum|summe|gesamt|totale|totaal)\s*:?\s*"
# A cell that needs no quotes, and that no spreadsheet takes for a formula.
_HARMLESS = r'(?:[^,;"=+@\-\s\x00＝＋－＠][^,;"\x00]*|-[0-9]+(?:\.[0-9]+)?)?'

_DTYPES: dict[str, type[pl.DataType]] = {"bool": pl.Boolean, "int": pl.Int64}

_Row = list[str | None]  # its cells, and then its problem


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
        for start in range(bool(hint), min(len(lines), MOST_TITLE_LINES)):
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
        raise error("bad-facts", f"`{file}` has no header", advice="its first row must name the columns")
    header = best[1]
    # A single column shows no separator, so a spreadsheet's decimal commas stand there without quotes.
    only = names.input_for(header.cells[0]) if len(header.cells) == 1 and not hint else None
    if (
        only
        and names.types[only].kind == "decimal"
        and any(map(_DECIMAL_COMMA.fullmatch, lines[header.end :]))
    ):
        header = replace(header, dialect=Dialect(";"))
    above = [header.dialect.split(line) or [line] for line in lines[bool(hint) : header.start]]
    names.skip_titles([0] * bool(hint) + [sum(bool(cell.strip()) for cell in cells) for cells in above])
    if titles := sum(bool(line.strip(f" {_SEPARATORS}")) for line in lines[bool(hint) : header.start]):
        message = f"the header is on line {header.start + 1}; {titles} line{'s' * (titles > 1)} above it"
        names.warn("title-rows", f"{message} {'were' if titles > 1 else 'was'} skipped")
    return header


def _is_misspelt(cell: str, names: Names) -> bool:
    return cell.isidentifier() and nearest(cell, names.types) is not None


def warn_of_total(names: Names, last_row: Sequence[object] | None) -> None:
    if last_row and re.fullmatch(_TOTAL, str(next(filter(None, last_row), ""))):
        names.warn("total-row", "the last row looks like a total, but was judged as a case")


def csv_source(blocks: Blocks, names: Names, file: str, as_lines: bool) -> CaseSource:
    """`as_lines` says that a chunk's `lines` will be written in place of its cells."""
    reader = _CsvReader(blocks, names, file, as_lines)
    return CaseSource(
        reader.columns,
        dict.fromkeys(names.types, "text"),
        reader.chunks(),
        separator=reader.separator,
        has_lines=True,
    )


class _CsvReader:
    def __init__(self, blocks: Blocks, names: Names, file: str, as_lines: bool) -> None:
        self._blocks, self._names = blocks, names
        lines = blocks.sample.split("\n")
        self._header = header = find_header(lines, names, file)
        self._dialect = dialect = header.dialect
        cells = [cell.strip().replace(BAD_BYTE, "\ufffd") for cell in header.cells]
        while not cells[-1]:  # as after a separator at the end of each line
            cells.pop()
        self.columns = [cell or unused(f"column_{at}", "_", cells) for at, cell in enumerate(cells, 1)]
        self._inputs = names.inputs_among(self.columns, [name for name in self.columns if name not in cells])
        for name, (column, _) in names.nested.items():
            message = f"the column `{column}` is read as both `{self._inputs[column]}` and `{name}`"
            raise error("duplicate-key", message, advice="use JSON Lines or Parquet for this policy")
        self._width = len(cells)

        split = (dialect.split(line) for line in islice(lines, header.end, header.end + _SAMPLE_ROWS))
        rows = [row for row in split if row and len(row) >= self._width and any(row)]
        self.separator = dialect.separator

        # Programs write a case with no facts as spreadsheets save an empty row. In doubt, no row is lost.
        by_spreadsheet = header.start or (dialect.separator == ";" and self._width > 1)
        carried = [at for at in range(self._width) if names.input_for(header.cells[at]) is None]
        has_ids = any(rows and all(row[at : at + 1] != [""] for row in rows) for at in carried)
        self._keeps_empty_rows = not (by_spreadsheet or has_ids or names.is_data)
        self._line = header.end + 1  # the number of the next one
        self._empty_rows = self._skipped_rows = 0

        self._as_lines = as_lines and dialect.separator == "," and not dialect.padded
        kinds = [
            names.types[self._inputs[name]].kind if name in self._inputs else "" for name in self.columns
        ]
        self._dtypes: list[type[pl.DataType]] | None = [_DTYPES.get(kind, pl.String) for kind in kinds]

        mark = rf"\x{ord(dialect.separator):02x}"
        bare = rf'[^{mark}"\x00 ][^{mark}"\x00]*| +[^{mark}"\x00 ][^{mark}"\x00]*'
        # After a padded separator, only `Dialect` can tell a space within quotes from one before a bare cell.
        quoted = r'"(?:[^"\x00 ][^"\x00]*)?"' if dialect.padded else r'"(?:[^"\x00]|"")*"'
        cell = f"(?:{bare}|{quoted})?"
        more = len(header.cells) - self._width
        self._regular = rf"^{cell}(?:{mark}{cell}){{{self._width - 1}}}(?:{mark}){{0,{more}}}$"
        self._harmless = rf"^{_HARMLESS}(?:,{_HARMLESS}){{{self._width - 1}}}$"
        self._empty = rf'^(?:[\s{mark}]|"")*$'

    def chunks(self) -> Iterator[Chunk]:
        held, skip, last = pl.Series(dtype=pl.String), self._header.end, None
        for block in self._blocks:
            # Polars would take some first bytes for the mark of a compressed file.
            lines = pl.read_lines(b"\n" + block).to_series()[1 + skip :]
            for start in range(0, len(lines) or 1, _MOST_ROWS):
                whole = None if skip or len(held) or len(lines) > _MOST_ROWS else block
                chunk, held = self._chunk(pl.concat([held, lines.slice(start, _MOST_ROWS)]), whole, False)
                skip, last = 0, chunk.cells.row(-1) if chunk.cells.height else last
                yield chunk
        if len(held):
            yield self._chunk(held, None, is_last=True)[0]
        self._warn(last)

    def _warn(self, last_row: tuple[object, ...] | None) -> None:
        if count := self._skipped_rows:
            self._names.warn("empty-rows", f"{count:,} empty row{'s were' if count > 1 else ' was'} skipped")
        if count := self._empty_rows:
            self._names.warn(
                "empty-rows",
                f"{count:,} empty row{'s were' if count > 1 else ' was'} judged, with every fact unknown",
                "an empty row is ambiguous, since it may be a case with no facts; delete any that is not",
            )
        warn_of_total(self._names, last_row)

    def _chunk(self, lines: pl.Series, block: bytes | None, is_last: bool) -> tuple[Chunk, pl.Series]:
        """The rows in these lines, and the lines at their end that cannot be read without the next."""
        empty = lines.str.contains(self._empty)
        if self._as_lines and not empty.any() and matches(lines, self._harmless).all():
            self._line += len(lines)
            return self._made(self._typed(lines, block), nulls(len(lines)), lines), lines.clear()

        regular = matches(lines, self._regular) & ~empty
        end = len(lines)
        if not is_last:  # whether empty rows are padding depends on whether the file ends with them
            filled = (~empty).arg_true()
            end = filled[-1] + 1 if len(filled) else 0
        rows, inside, end = self._irregular(lines, (~regular)[:end].arg_true(), empty, end, is_last)
        places = (regular.scatter(inside, False) if inside else regular)[:end].arg_true()
        cells = self._parsed(lines.gather(places), block if len(places) == len(lines) else None)
        problems = nulls(len(places))
        if rows:
            *columns, found = (pl.Series(part, dtype=pl.String) for part in zip(*rows.values(), strict=True))
            order = pl.concat([places, pl.Series(list(rows), dtype=places.dtype)]).arg_sort()
            cells = pl.concat([cells, pl.DataFrame(dict(zip(self.columns, columns, strict=True)))])[order]
            problems = pl.concat([problems, found]).gather(order)
            places = pl.concat([places, pl.Series(list(rows), dtype=places.dtype)]).gather(order)
        numbers, self._line = places + self._line, self._line + end
        return replace(self._made(cells, problems), numbers=numbers), lines[end:]

    def _made(self, cells: pl.DataFrame, problems: pl.Series, lines: pl.Series | None = None) -> Chunk:
        facts = facts_of(cells, self._inputs, problems)
        for name in self._inputs.values():
            if self._names.types[name].kind == "string":
                facts = self._trimmed(facts, name)
        return Chunk(cells, facts, self._blocks.share, lines)

    def _trimmed(self, facts: pl.DataFrame, name: str) -> pl.DataFrame:
        """CSV cannot say whether the spaces around a string belong to it: many programs quote every cell."""
        cells, declared = facts[name], self._names.types[name]
        padded = {
            cell: bare
            for cell in cells.filter(cells.str.contains("^[^!-~]|[^!-~]$")).unique()
            if isinstance(bare := read_text(cell, declared), str) and bare != cell
        }
        if not padded:
            return facts
        doubts = {
            cell: f"`{name}` is {show_fact(cell)}, {_PADDED}"
            for cell, bare in padded.items()
            if not self._names.may_trim(bare)
        }
        problems = cells.replace_strict(doubts, default=None, return_dtype=pl.String) if doubts else None
        return facts.with_columns(cells.replace(padded), pl.coalesce(PROBLEM, problems))

    def _typed(self, lines: pl.Series, block: bytes | None) -> pl.DataFrame:
        """Polars reads `TRUE` and `007` as we do, and refuses the chunk for any cell that is less plain."""
        try:
            return self._parsed(lines, block, self._dtypes)
        except pl.exceptions.ComputeError:
            self._dtypes = None
            return self._parsed(lines, block)

    def _parsed(
        self, lines: pl.Series, block: bytes | None, dtypes: list[type[pl.DataType]] | None = None
    ) -> pl.DataFrame:
        """`block` is the same lines, if they are at hand in one piece."""
        if not len(lines):
            return pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String))
        separator = self._dialect.separator
        schema = {f"c{at}": dtypes[at] if dtypes else pl.String for at in range(self._width)}
        rows = block or lines.str.join("\n").cast(pl.Binary).item() + b"\n"
        text = f"{separator.join(schema)}\n".encode() + rows
        cells = pl.read_csv(
            text, separator=separator, schema=schema, truncate_ragged_lines=True, null_values=""
        )
        if self._dialect.padded:
            cells = pl.DataFrame([column.str.strip_chars_start(" ") for column in cells])
        cells.columns = self.columns
        return cells

    def _irregular(
        self, series: pl.Series, places: pl.Series, empty: pl.Series, end: int, is_last: bool
    ) -> tuple[dict[int, _Row], list[int], int]:
        """The rows that start at these places, the lines that continue them, and where reading must stop."""
        rows: dict[int, _Row] = {}
        inside: list[int] = []
        if not len(places):
            return rows, inside, end
        lines, is_empty = series.to_list(), empty.to_list()
        padding = self._padding(lines, is_empty) if is_last else len(lines)
        for at in places.to_list():
            if inside and at <= inside[-1]:
                continue
            if is_empty[at] and (cells := self._dialect.split(lines[at])) and not "".join(cells).strip():
                is_lone_blank = self._names.is_data and lines[at] == '""'  # as a program writes a gap
                if (self._keeps_empty_rows and len(cells) >= self._width and at < padding) or is_lone_blank:
                    self._empty_rows += 1
                    rows[at] = [None] * (self._width + 1)
                else:
                    self._skipped_rows += bool(lines[at].strip())
                continue
            cells, stop = self._record(lines, at)
            if stop is None and not is_last:
                return rows, inside, at
            inside += range(at + 1, stop or 0)
            end = max(end, stop or 0)
            rows[at] = self._row(cells, lines[at])
        return rows, inside, end

    def _padding(self, lines: list[str], is_empty: list[bool]) -> int:
        """Where the empty rows at the end of the file start, if there are several."""
        start = len(lines)
        while start and is_empty[start - 1]:
            start -= 1
        written = [at for at in range(start, len(lines)) if lines[at].strip(" ")]
        return written[0] + 1 if len(written) == 1 else start

    def _record(self, lines: list[str], at: int) -> tuple[list[str] | None, int | None]:
        """The cells of the record that starts here, and the line after it: None if the lines run out."""
        record, stop = lines[at], at + 1
        cells = self._dialect.split(record)
        while cells is None and self._is_open(record):
            size, start = len(record), stop
            while stop < len(lines) and size < _LONGEST_RECORD and '"' not in lines[stop].replace('""', ""):
                size, stop = size + len(lines[stop]) + 1, stop + 1
            if size >= _LONGEST_RECORD:
                break
            if stop == len(lines):
                return None, None
            stop += 1
            record = "\n".join([record, *lines[start:stop]])
            cells = self._dialect.split(record)
        # Lines are joined only into a sound row. Otherwise one stray quote would take good rows with it.
        if stop > at + 1 and not (cells and self._fits(cells) and self._may_span_lines(cells)):
            return None, at + 1
        return cells, stop

    def _is_open(self, record: str) -> bool:
        """Whether all that is wrong with a record is that its last cell's quote is not yet closed."""
        cells = self._dialect.split(record + '"')
        return cells is not None and len(cells) <= self._width

    def _fits(self, cells: list[str]) -> bool:
        spare = "".join(cells[self._width :])
        return self._width <= len(cells) <= len(self._header.cells) and not spare.strip()

    def _may_span_lines(self, cells: list[str]) -> bool:
        inputs = (
            self._inputs.get(at) for at, c in zip(self.columns, cells, strict=False) if "\n" in c.strip()
        )
        return all(self._names.types[name].kind in ("string", "set", "table") for name in inputs if name)

    def _row(self, cells: list[str] | None, line: str) -> _Row:
        problem = None
        if cells is None:
            cells, problem = line.split(self._dialect.separator), _BROKEN_QUOTE
        elif not self._fits(cells):
            problem = (
                f"the row has {len(cells)} cell{'s' * (len(cells) > 1)}, but the header has {self._width}"
            )
            if len(cells) > self._width:  # the last column takes what is left, so that nothing is lost
                problem += f" (put a cell in quotes if it holds {self._dialect.separator!r})"
                cells[self._width - 1 :] = [self._dialect.separator.join(cells[self._width - 1 :])]
        if any(BAD_BYTE in cell for cell in cells):
            cells, problem = [cell.replace(BAD_BYTE, "\ufffd") for cell in cells], UNREADABLE
        cells += [""] * (self._width - len(cells))
        return [*(cell or None for cell in cells[: self._width]), problem]
