"""Turns a document's regular tables into facts, so that no figure in them passes through a model.

A table is regular if each of its columns holds either words, or numbers in one unit with words among them.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import groupby

from asp_policy._documents.document import Sentence
from asp_policy._review.records import fingerprint

_FEWEST_ROWS = 4  # fewer are as quickly written as rules, and can then be cited
_SAMPLE_ROWS = 3
_MOST_ROWS_SHOWN = 60

# `1.000` and `1,5` are left out, as they are read differently from one country to the next.
_FIGURE = re.compile(
    r"(?P<before>[$€£¥]|[A-Z]{3})? ?(?![1-9]\d{0,2}\.\d{3}\b)"
    r"(?P<number>-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?) ?(?P<after>[%$€£¥]|[^\W\d_]{1,12})?",
    re.ASCII,
)


@dataclass(frozen=True, eq=False)
class Table:
    """Rules read `NAME(Row, column, Number)` and `NAME_text(Row, column, "words")`."""

    name: str
    head: tuple[str, ...]  # the ids of its header rows
    rows: tuple[Sentence, ...]
    units: dict[str, str | None]  # by column; None for one that holds no number

    @property
    def section(self) -> str:
        return self.rows[0].section

    @cached_property
    def shown_length(self) -> int:
        return sum(map(len, self.described(with_figures=True)))

    @cached_property
    def labels(self) -> list[str]:
        """Its headers, and the cells that are no figures."""
        cells = (cell for row in self.rows[:_MOST_ROWS_SHOWN] for cell in row.cells)
        return [*self.rows[0].headers, *(cell for cell in cells if not _FIGURE.fullmatch(cell))]

    def is_read(self, words: Collection[str]) -> bool:
        return self.name in words or f"{self.name}_text" in words

    def facts(self, words: Collection[str]) -> Iterator[str]:
        """A line for each row, of those predicates that are among the words."""
        for number in range(1, len(self.rows) + 1):
            if facts := [fact for name, fact in self._facts(number) if name in words]:
                yield " ".join(facts)

    def described(self, *, with_figures: bool) -> Iterator[str]:
        """For a prompt. Words must be understood, so they are shown. Figures need not be."""
        kinds = {None: "words", "": "numbers", "%": "percentages, as fractions"}
        columns = (f"{name} ({kinds.get(unit, f'numbers, in {unit}')})" for name, unit in self.units.items())
        yield f"  [data table {self.name}, of {len(self.rows)} rows; columns: {', '.join(columns)}]"
        for number, row in enumerate(self.rows[:_MOST_ROWS_SHOWN], 1):
            is_whole = with_figures or number <= _SAMPLE_ROWS
            cells = (
                "#" if not is_whole and unit is not None and _FIGURE.fullmatch(cell) else cell
                for unit, cell in zip(self.units.values(), row.cells, strict=True)
            )
            yield f"  row {number}: {' | '.join(cells)}"
        if len(self.rows) > _MOST_ROWS_SHOWN:
            yield f"  and {len(self.rows) - _MOST_ROWS_SHOWN} more rows"

    def _facts(self, row: int) -> Iterator[tuple[str, str]]:
        for (column, unit), cell in zip(self.units.items(), self.rows[row - 1].cells, strict=True):
            if unit is not None and (figure := _FIGURE.fullmatch(cell)):
                number = Decimal(figure["number"].replace(",", ""))
                yield self.name, f"{self.name}({row}, {column}, {number.scaleb(-2 * (unit == '%')):f})."
            elif cell:
                name = f"{self.name}_text"
                yield name, f"{name}({row}, {column}, {json.dumps(cell, ensure_ascii=False)})."


def tables_in(sentences: Sequence[Sentence]) -> list[Table]:
    found: list[tuple[tuple[str, ...], tuple[Sentence, ...], dict[str, str | None]]] = []
    head: tuple[str, ...] = ()
    for headers, run in groupby(sentences, lambda sentence: sentence.headers):
        rows = tuple(run)
        if not headers:
            head = (rows[-1].id,) if rows[-1].cells else ()
        elif head and len(rows) >= _FEWEST_ROWS and (units := _units(headers, rows)):
            found.append((head, rows, units))
    stems = [f"{slug(rows[0].section.rpartition(' > ')[2]) or 'the'}_table" for _, rows, _ in found]
    counts, seen, tables = Counter(stems), Counter[str](), []
    for stem, (head, rows, units) in zip(stems, found, strict=True):
        # Not numbered in order, or a revision that adds a table would point old rules at another.
        seen[section := rows[0].section] += 1
        name = stem if counts[stem] == 1 else f"{stem}_{fingerprint(section, seen[section], digits=6)}"
        tables.append(Table(name, head, rows, units))
    return tables


def slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall(r"[a-z0-9]+", re.sub(r"^[\d.) ]+ ", "", plain)))[:48].rstrip("_")
    return f"n{name}" if name[:1].isdigit() or name == "not" else name


def _units(headers: tuple[str, ...], rows: Sequence[Sentence]) -> dict[str, str | None] | None:
    if any(len(row.cells) != len(headers) or not "".join(row.cells).isprintable() for row in rows):
        return None
    units: dict[str, str | None] = {}
    for at, header in enumerate(headers):
        cells = [row.cells[at] for row in rows]
        figures = [figure for cell in cells if (figure := _FIGURE.fullmatch(cell))]
        marks = {f"{figure['before'] or ''} {figure['after'] or ''}".strip() for figure in figures}
        is_regular = len(marks) == 1 and len(figures) == sum(bool(re.search(r"\d", cell)) for cell in cells)
        if figures and not is_regular and at:  # the first column may hold any labels, such as ranges
            return None
        name = slug(header)
        units[name if name and name not in units else f"column_{at + 1}"] = (
            marks.pop() if is_regular else None
        )
    return units if any(unit is not None for unit in units.values()) else None
