"""Joins a PDF page's glyphs into runs of text, in the order of drawing."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

from asp_policy._documents.document import Reading
from asp_policy._documents.lines import is_marker

_WORD_GAP = 0.15  # this and the next three in font sizes
WIDE_GAP = 0.5
_CELL_GAP = 1.2
_MARKER_GAP = 3

Point = tuple[float, float]


@dataclass(slots=True)
class Glyph:
    text: str
    left: float
    right: float
    y: float
    size: float
    font: str
    direction: Point  # of its baseline, along and across which its place is measured
    overprinted: bool = False

    @property
    def upright(self) -> bool:
        return self.direction == (1, 0)

    def project(self, point: Point) -> Point:
        """A point of the page, in the coordinates of this glyph."""
        (x, y), (a, b) = point, self.direction
        return x * a + y * b, y * a - x * b

    def lies_in(self, left: float, bottom: float, right: float, top: float) -> bool:
        tall = bottom - 0.5 < self.y and self.y + 0.6 * self.size < top
        return tall and self.upright and left - 1 < self.left and self.right < right + 1


@dataclass(slots=True)
class Run:
    """Text on one baseline, with no wide gap."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool  # throughout
    font: str = ""  # if it has just one
    gaps: list[tuple[int, float, float]] = field(default_factory=list)  # between words: offset, left, right
    rules: frozenset[int] = frozenset()  # where upright lines of a table cross its baseline


def in_reading_order(glyphs: list[Glyph], reading: Reading) -> list[Glyph]:
    return _in_place(_once(glyphs, reading), reading)


def runs_of(glyphs: list[Glyph]) -> list[Run]:
    """A glyph without text was struck out. It keeps its room, so that it leaves no gap like a table's."""
    runs: list[Run] = []
    was_raised = False
    for glyph in glyphs:
        text, left, y, size = glyph.text, glyph.left, glyph.y, glyph.size
        bold = glyph.overprinted or "bold" in glyph.font.lower()
        last = runs[-1] if runs else None
        em = max(size, last.size) if last else size
        raised = False
        if not last or abs(y - last.y) >= 0.6 * em or not -em < left - last.right < _CELL_GAP * em:
            if not text.isspace():
                runs.append(Run(text, left, glyph.right, y, size, bold, glyph.font))
        elif raised := text.isdigit() and y - last.y > 0.2 * em and size < 0.85 * last.size:
            last.text = f"{last.text[:-1] if was_raised else last.text + '[^'}{text}]"
            last.right = glyph.right
        elif text.isspace():
            last.text += " " * bool(last.text[-1:].strip())
        else:
            spaced = left - last.right > _WORD_GAP * em and bool(last.text[-1:].strip())
            if size > last.size and last.text.strip().isdigit() and last.y - y > 0.2 * em:  # a footnote
                last.text, last.y = f"[^{last.text.strip()}] ", y
            if left - last.right > _WORD_GAP * em:
                last.gaps.append((len(last.text), last.right, left))
            last.text += " " * spaced + text
            last.right, last.size = glyph.right, em
            last.font = last.font if glyph.font == last.font else ""
            last.bold = last.bold and (bold or not text.isalpha())
        was_raised = raised
    return [run for run in runs if run.text]


def _once(glyphs: list[Glyph], reading: Reading) -> list[Glyph]:
    """Bold and shadows are made by drawing a letter, a word or a whole page again, slightly shifted."""
    kept: list[Glyph] = []
    rows: dict[tuple[str, int, bool], list[Glyph]] = defaultdict(list)
    for glyph in glyphs:
        reading.budget.check()
        row = round(glyph.y / 4)
        near = (other for at in (-1, 0, 1) for other in rows.get((glyph.text, row + at, glyph.upright), ()))
        for other in near:
            # Measured by the glyph's own width, so that the second of `ll` or `11` is no copy of the first.
            shifted = abs(other.left - glyph.left) < 0.6 * (glyph.right - glyph.left)
            if shifted and abs(other.y - glyph.y) + abs(other.size - glyph.size) < 0.2 * glyph.size:
                other.overprinted = True
                break
        else:
            kept.append(glyph)
            rows[glyph.text, row, glyph.upright].append(glyph)
    return kept


def _in_place(glyphs: list[Glyph], reading: Reading) -> list[Glyph]:
    """A figure that is filled in, or a list's marker, may be drawn long before or after its line."""
    pieces = [glyphs[:1]]
    for last, glyph in pairwise(glyphs):
        em = max(last.size, glyph.size)
        if abs(glyph.y - last.y) >= 0.6 * em or glyph.left - last.right < -em:
            pieces.append([])
        pieces[-1].append(glyph)
    rows: dict[float, list[list[Glyph]]] = defaultdict(list)
    for piece in sorted(filter(None, pieces), key=len):
        rows[round(piece[0].y)].append(piece)
    for row in rows.values():
        for at, piece in enumerate(row, 1):
            reading.budget.check()
            if line := next((longer for longer in row[at:] if _belongs(piece, longer)), None):
                line[:] = sorted(line + piece, key=lambda glyph: glyph.left)
                piece.clear()
    return [glyph for piece in pieces for glyph in piece]


def _belongs(piece: list[Glyph], line: list[Glyph]) -> bool:
    em = line[0].size
    before = _MARKER_GAP if is_marker("".join(glyph.text for glyph in piece)) else WIDE_GAP
    if piece[-1].right < line[0].left - before * em or piece[0].left > line[-1].right + WIDE_GAP * em:
        return False
    # Two texts that are drawn over each other must not be shuffled into one.
    inked = sorted((g.left, g.right) for g in (*piece, *line) if not g.text.isspace())
    return all(right - left < 0.25 * em for (_, right), (left, _) in pairwise(inked))
