"""What a PDF page's drawn shapes say about its text: what is struck out, where cells end, and bullets."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from asp_policy._documents.document import Reading
from asp_policy._documents.pdf_glyphs import Box, Page, Stroke
from asp_policy._documents.pdf_runs import WIDE_GAP, Glyph, Point, Run, runs_of

# In font sizes.
_STRIKE_HEIGHTS = 0.12, 0.55  # above the baseline; an underline is below it, and a table's rule above letters
_STRIKE_WIDTH = 0.25  # a broader line is a highlight
_STRIKE_OVERHANG = 1.5  # a line that runs on so far past the text may be a rule that happens to cross it


def strike_out(glyphs: list[Glyph], marked: list[list[Point]], page: Page, reading: Reading) -> None:
    """Empties the glyphs that a line crosses, or that lie in the areas which annotations have `marked`."""
    struck = {id(glyph) for crossed in _crossed(glyphs, page, reading) for glyph in crossed}
    for corners in marked:
        reading.budget.check()
        inside = {id(glyph) for glyph in glyphs if _is_centred_in(glyph, corners)}
        if not inside:
            warn_of_changes(page.number, reading)
        struck |= inside
    for is_struck, group in groupby(glyphs, lambda glyph: id(glyph) in struck):
        if is_struck:
            passage = list(group)
            page.struck = True
            text = " ".join(run.text for run in runs_of(passage))
            reading.left_out("struck-out text", text, f"page {page.number}")
            for glyph in passage:
                glyph.text = glyph.text if glyph.text.isspace() else ""


def warn_of_changes(page: int, reading: Reading) -> None:
    reading.warn("document-changes", f"page {page} has text marked as struck out, which is still read")


def _crossed(glyphs: list[Glyph], page: Page, reading: Reading) -> Iterator[list[Glyph]]:
    """The glyphs that each line strikes out."""
    by_direction: dict[Point, list[Glyph]] = defaultdict(list)
    for glyph in sorted(glyphs, key=lambda glyph: glyph.y):
        by_direction[glyph.direction].append(glyph)
    low, high = _STRIKE_HEIGHTS
    for alike in by_direction.values():
        baselines, largest = [glyph.y for glyph in alike], max(glyph.size for glyph in alike)
        for line in page.strokes:
            reading.budget.check()
            (left, y0), (right, y1) = sorted(map(alike[0].project, (line.start, line.end)))
            crossed = [
                glyph
                for glyph in alike[bisect(baselines, y0 - high * largest) : bisect(baselines, y0)]
                if left < (glyph.left + glyph.right) / 2 < right
                and line.width < _STRIKE_WIDTH * glyph.size
                and all(low < (y - glyph.y) / glyph.size < high for y in (y0, y1))
            ]
            if not any(glyph.text.strip() for glyph in crossed):
                continue
            overhang = max(min(g.left for g in crossed) - left, right - max(g.right for g in crossed))
            if overhang < _STRIKE_OVERHANG * crossed[0].size:
                yield crossed
            else:
                message = f"a long line crosses text on page {page.number}, which is still read"
                reading.warn("document-changes", message, "delete the text if it is struck out")


def _is_centred_in(glyph: Glyph, corners: list[Point]) -> bool:
    xs, ys = zip(*map(glyph.project, corners), strict=True)
    x, y = (glyph.left + glyph.right) / 2, glyph.y + 0.3 * glyph.size
    return bool(min(xs) < x < max(xs) and min(ys) < y < max(ys))


def apply_shapes(page: Page, reading: Reading) -> None:
    dots = [
        (x0, y0, x1, y1) for x0, y0, x1, y1 in page.shapes if 2 < x1 - x0 < 7 and abs(x1 - x0 - y1 + y0) < 1
    ]
    # Where words are parted by spaces, a wide gap without one is not between words.
    wide = sum(after - before > WIDE_GAP * run.size for run in page.runs for _, before, after in run.gaps)
    spaced = sum(run.text.count(" ") for run in page.runs) > 10 * wide
    upright = [line for line in page.strokes if abs(line.start[0] - line.end[0]) < 0.5 and line.width < 3]
    runs = []
    for run in page.runs:
        reading.budget.check()
        # A table's line goes on in the next row, unlike the frame around a word.
        above = _rules_between(run.y + 1.5 * run.size, run.y + 3 * run.size, upright)
        below = _rules_between(run.y - 2.5 * run.size, run.y - run.size, upright)
        run.rules = _rules_between(run.y, run.y + 2, upright) & (above | below)
        if any(0 < run.left - x1 < 2 * run.size and 0 < y1 - run.y < run.size for _, _, x1, y1 in dots):
            first, *rest = _cells(run, page.shapes, spaced)
            runs += [replace(first, text=f"• {first.text}", left=first.left - first.size), *rest]
        else:
            runs += _cells(run, page.shapes, spaced)
    page.runs = [run for run in runs if run.text]


def _rules_between(low: float, high: float, upright: list[Stroke]) -> frozenset[int]:
    spans = ((line.start[0], *sorted((line.start[1], line.end[1]))) for line in upright)
    return frozenset(round(x) for x, bottom, top in spans if bottom < high and top > low)


def _cells(run: Run, shapes: list[Box], spaced: bool) -> Iterator[Run]:
    start, left = 0, run.left
    for offset, before, after in run.gaps:
        ends_cell = any(before < x < after for x in run.rules)
        if not ends_cell and after - before > WIDE_GAP * run.size:
            edges = (x for x0, y0, x1, y1 in shapes if y0 <= run.y < y1 - 2 for x in (x0, x1))
            unspaced = spaced and run.text.startswith(" ", offset) and after - before > 0.7 * run.size
            ends_cell = unspaced or any(before < x < after for x in edges)
        if ends_cell:
            yield replace(run, text=run.text[start:offset].strip(), left=left, right=before)
            start, left = offset, after
    yield replace(run, text=run.text[start:].strip(), left=left)
