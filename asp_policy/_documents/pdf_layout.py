"""Works out a PDF's lines, headings, tables and running headers from where its text stands."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from asp_policy._documents.document import ReadContext
from asp_policy._documents.pdf_page import PageContent, TextRun
from asp_policy._documents.structure import TextLine, could_be_heading, is_marker, is_title, numbering_depth

_MARGIN = 0.11  # of a page's height, where running headers and footers stand
_PAGE_NUMBER = re.compile(r"[-–\s]*(?:page |p\. ?)?#(?: ?(?:of|/) ?\d+)?[-–\s]*")

_Row = list[TextRun]  # the runs on one baseline
_Column = tuple[float, float]  # from where to where its text reaches


@dataclass(slots=True)
class _Table:
    """The table that the next row may continue."""

    columns: list[_Column]
    rules: frozenset[int]  # the lines between the cells of its last row
    may_be_prose: bool  # it is one row so far, which could as well be text set in columns

    def takes(self, stacks: list[list[TextRun]]) -> bool:
        """Text set in columns looks like a row of long cells, so such a row must line up with the others."""
        rules = _inner_rules(stacks)
        if rules & self.rules or not (self.may_be_prose or _may_be_prose(stacks)):
            return True
        if (self.rules and _may_be_prose(stacks)) or (rules and self.may_be_prose):
            return False
        under = [
            [at for at, (x0, x1) in enumerate(self.columns) if x0 < right and left < x1]
            for left, right in map(_extent, stacks)
        ]
        taken = [at for columns in under for at in columns]
        is_placed = all(under) or len(stacks) > len(self.columns)
        return is_placed and max(map(len, under)) == 1 and len(set(taken)) == len(taken)


def _stacks(runs: list[TextRun]) -> list[list[TextRun]]:
    """The runs of a row, by cell."""
    stacks: list[list[TextRun]] = []
    for run in sorted(runs, key=lambda run: run.left):
        if stacks and run.left < _extent(stacks[-1])[1]:
            stacks[-1].append(run)
        else:
            stacks.append([run])
    return stacks


def _extent(stack: list[TextRun]) -> _Column:
    return stack[0].left, max(run.right for run in stack)


def _inner_rules(stacks: list[list[TextRun]]) -> frozenset[int]:
    left, right = _extent(stacks[0])[1], stacks[-1][0].left
    return frozenset(x for stack in stacks for run in stack for x in run.rules if left < x < right)


def _may_be_prose(stacks: list[list[TextRun]]) -> bool:
    """A column of text fills its lines, and only the last may hold a mere few words."""
    words = [sum(len(run.text.split()) for run in stack) for stack in stacks]
    return len(stacks) > 1 and min(words[:-1]) >= 6 and (words[-1] >= 4 or stacks[-1][-1].text.endswith("."))


def lines_of(pages: list[PageContent], reading: ReadContext) -> tuple[list[TextLine], list[TextLine]]:
    """The body, and then the footnotes and running headers."""
    running = _take_running(pages, reading)
    sizes: Counter[int] = Counter()
    for run in (run for page in pages for run in page.runs):
        sizes[round(run.size)] += len(run.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    rows = [_rows(page.runs) for page in pages]
    steps = Counter(round(a[0].y - b[0].y) for page in rows for a, b in pairwise(page) if a[0].y > b[0].y)
    spacing = min((step for step in steps if step >= body and steps[step] * 8 >= steps.total()), default=body)
    lines: list[TextLine] = []
    notes: list[TextLine] = []
    table: _Table | None = None
    for page, page_rows in zip(pages, rows, strict=True):
        reading.budget.check()
        end = len(page_rows)
        while end and page_rows[end - 1][0].size < body - 0.9 and page_rows[end - 1][0].y < page.height / 4:
            end -= 1
        # Footnotes go last, or they would cut a sentence that runs on to the next page.
        layout = _Layout(page, body, min(spacing, 2.4 * body), table)
        lines += layout.lines(page_rows[:end])
        table = layout.table
        notes += _Layout(page, body, spacing, None).lines(page_rows[end:], apart=True)
    return lines, notes + running


def _take_running(pages: list[PageContent], reading: ReadContext) -> list[TextLine]:
    """Takes out what recurs at one place in the margin. Each is kept once, as it may state a rule."""
    places: dict[tuple[str, int], list[tuple[PageContent, TextRun]]] = defaultdict(list)
    for page in pages:
        for run in page.runs:
            if not _MARGIN * page.height < run.y < (1 - _MARGIN) * page.height:
                for text in _readings(run.text, page.number):
                    places[text, round(run.y / 3)].append((page, run))
    kept: dict[str, TextLine] = {}
    taken: set[int] = set()
    for (text, _), found in places.items():
        reading.budget.check()
        count = len({page.number for page, _ in found})
        numbered = _PAGE_NUMBER.fullmatch(text.partition("\0")[0])
        recurs = count > 1 and (count > 4 or count * 2 >= len(pages))
        if (recurs or (numbered and text.endswith("\0" + "0"))) and _stand_off(found):
            taken.update(id(run) for _, run in found)
            page, run = found[0]
            if not numbered:
                kept.setdefault(
                    text, TextLine(run.text.strip(), f"page {page.number}", apart=True, full=False)
                )
    for page in pages:
        page.runs = [run for run in page.runs if id(run) not in taken]
    return list(kept.values())


def _readings(text: str, page: int) -> list[str]:
    """A text as it is, and with each number as the page's own plus an offset. Other numbers must recur."""
    text = text.strip().lower()
    found = [text]
    for number in list(re.finditer(r"(?<![\d$€£.,])\d{1,4}(?![\d%])", text))[:8]:
        before, after, offset = text[: number.start()], text[number.end() :], int(number[0]) - page
        at_edge = not before or re.fullmatch(r"(?: ?(?:of|/) ?\d+)?", after)
        if (
            before.endswith("page ")
            or _PAGE_NUMBER.fullmatch(f"{before}#{after}")
            or (at_edge and offset <= 0)
        ):
            found.append(f"{before}#{after}\0{offset}")
    return found


def _stand_off(found: list[tuple[PageContent, TextRun]]) -> bool:
    """Whether a gap parts them from the body, unlike a table's repeated header or a narrow margin's text."""
    page, run = found[len(found) // 2]
    inward = 1 if run.y < page.height / 2 else -1
    edge, steps = run.y, 0
    for y in sorted({round(other.y) for other in page.runs}, key=lambda y: y * inward):
        if (y - edge) * inward > 1.9 * run.size:
            break
        if (y - edge) * inward > 1:
            edge, steps = y, steps + 1
    return steps < 3 and not _MARGIN * page.height < edge < (1 - _MARGIN) * page.height


def _rows(runs: list[TextRun]) -> list[_Row]:
    rows: list[_Row] = []
    for run in runs:
        last = rows[-1][-1] if rows else None
        if not last or abs(last.y - run.y) > 0.5 * run.size or run.left < last.right - run.size:
            rows.append([run])
        elif len(rows[-1]) == 1 and is_marker(last.text):
            rows[-1] = [
                TextRun(f"{last.text.strip()} {run.text}", last.left, run.right, run.y, run.size, run.bold)
            ]
        else:
            rows[-1].append(run)
    return rows


class _Layout:
    def __init__(self, page: PageContent, body: int, spacing: float, table: _Table | None) -> None:
        self._page = page
        self._body = body
        self._spacing = spacing
        self._font = max(page.runs, key=lambda run: len(run.text) * bool(run.font)).font if page.runs else ""
        self.table = table

    def lines(self, rows: list[_Row], apart: bool = False) -> list[TextLine]:
        lines: list[TextLine] = []
        at = 0
        while at < len(rows):
            row, above = rows[at], rows[at - 1] if at else None
            drop = above[0].y - row[0].y if above else 0
            resized = bool(above and abs(above[0].size - row[0].size) > 0.9)
            gap = drop > 1.25 * self._spacing * max(1, row[0].size / self._body) or resized
            line = TextLine(
                "", f"page {self._page.number}", row[0].left / (self._body / 2 or 1), gap or apart
            )
            runs, at = self._table_row(rows, at)
            if len(runs) > 1:
                stacks = _stacks(runs)
                line.apart = not (self.table and drop <= 3.5 * self._spacing and self.table.takes(stacks))
                line.header = all(run.bold for run in runs) and line.apart
                line.cells = self._cells(stacks, line.apart)
            else:
                self.table = None
            line.text = " ".join(run.text.strip() for run in runs)
            line.apart = line.apart or line.text.startswith("[^")
            if not line.cells:
                line.heading = self._heading(row[0], line.text)
                line.look = round(row[0].size), row[0].bold, row[0].font
                line.full = self._is_full(rows, at - 1)
            lines.append(line)
            apart = False
        return lines

    def _table_row(self, rows: list[_Row], start: int) -> tuple[list[TextRun], int]:
        """The runs of a row whose cells wrap, whether they are drawn cell by cell or line by line."""
        first = rows[start][0]
        end = start + 1
        for at in range(start + 1, min(len(rows), start + 13)):
            run, before = rows[at][0], rows[at - 1][-1]
            if (
                run.y > before.y + 0.5 * run.size
                and run.left > before.right
                and run.y < first.y + 3 * run.size
            ):
                if min(row[0].y for row in rows[start:at]) < first.y - 8 * self._spacing:
                    break  # the top of the page's next column
                end = at + 1
            elif not 0 < before.y - run.y < 1.15 * self._spacing:
                break
            elif len(rows[at - 1]) > 1 or end > start + 1:
                wraps = len(rows[at]) == 1 and run.text[0].islower() and run.right < rows[start][-1].left
                if run.left <= first.right and not wraps:
                    break
                end = at + 1
            elif len(rows[at]) > 1 and (not self.table or rows[at][1].y < first.y):
                break
        return [run for row in rows[start:end] for run in row], end

    def _cells(self, stacks: list[list[TextRun]], new_table: bool) -> list[str]:
        texts = [" ".join(run.text.strip() for run in sorted(stack, key=lambda r: -r.y)) for stack in stacks]
        columns = spans = list(map(_extent, stacks))
        if self.table and not new_table and len(stacks) <= len(self.table.columns):
            columns = self.table.columns
        self.table = _Table(columns, _inner_rules(stacks), new_table and _may_be_prose(stacks))
        cells = [""] * len(columns)  # so that an empty cell moves no value under another header
        for at, ((left, right), text) in enumerate(zip(spans, texts, strict=True)):
            if len(stacks) < len(cells):  # by its left edge, or else by overlap, as it may be set right
                fits = [(abs(left - x0) < 1, min(right, x1) - max(left, x0)) for x0, x1 in columns]
                at = fits.index(max(fits))
            else:
                columns[at] = min(left, columns[at][0]), max(right, columns[at][1])
            cells[at] = f"{cells[at]} {text}".strip()
        return cells

    def _heading(self, run: TextRun, text: str) -> int | None:
        stands_out = run.size > self._body + 0.5 or run.bold
        if could_be_heading(text) if stands_out else run.font not in ("", self._font) and is_title(text):
            return numbering_depth(text) - 10 * round(run.size)
        return None

    def _is_full(self, rows: list[_Row], at: int) -> bool:
        run = rows[at][-1]
        near = [row[-1].right for row in rows[max(0, at - 30) : at + 30] if row[0].left < run.right]
        word = (
            len(rows[at + 1][0].text.split()[0])
            if at + 1 < len(rows) and rows[at + 1][0].text.strip()
            else 12
        )
        return run.right + (word + 4) * run.size * 0.6 > max([*near, run.left + 14 * run.size])
