"""What a PDF page's drawn shapes say about its text: where cells end, and which lines have bullets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asp_policy._documents.document import Reading
from asp_policy._documents.pdf_glyphs import Box, Page
from asp_policy._documents.pdf_runs import Run


def apply_shapes(page: Page, reading: Reading) -> None:
    dots = [
        (x0, y0, x1, y1) for x0, y0, x1, y1 in page.shapes if 2 < x1 - x0 < 7 and abs(x1 - x0 - y1 + y0) < 1
    ]
    # Where words are parted by spaces, a wide gap without one is not between words.
    spaced = sum(run.text.count(" ") for run in page.runs) > 10 * sum(len(run.gaps) for run in page.runs)
    runs = []
    for run in page.runs:
        reading.budget.check()
        if any(0 < run.left - x1 < 2 * run.size and 0 < y1 - run.y < run.size for _, _, x1, y1 in dots):
            first, *rest = _cells(run, page.shapes, spaced)
            runs += [replace(first, text=f"• {first.text}", left=first.left - first.size), *rest]
        else:
            runs += _cells(run, page.shapes, spaced)
    page.runs = runs


def _cells(run: Run, shapes: list[Box], spaced: bool) -> Iterator[Run]:
    start, left = 0, run.left
    for offset, before, after in run.gaps:
        ruled = any(
            y0 <= run.y < y1 - 2 and (before < x0 < after or before < x1 < after) for x0, y0, x1, y1 in shapes
        )
        if ruled or (spaced and run.text[offset] == " " and after - before > 0.7 * run.size):
            yield replace(run, text=run.text[start:offset].strip(), left=left, right=before)
            start, left = offset, after
    yield replace(run, text=run.text[start:].strip(), left=left)
