"""One page of a PDF: the glyphs that a person sees, joined into runs of text and cut at a table's cells.

The libraries' own text extraction misreads figures without a sign. PDFium gives an unnamed ligature as the
character that has its code, which may be a digit. pdfplumber drops one of two narrow letters as an overprint.
Both read hidden text, and read 50 with footnote 1 as 501.
"""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from math import dist, hypot, inf
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdftypes import resolve1
from pdfminer.psparser import literal_name
from pdfminer.utils import Matrix, apply_matrix_pt

from asp_policy._documents.document import ReadContext
from asp_policy._documents.structure import is_marker

_WORD_GAP = 0.15  # this and the next three in font sizes
WIDE_GAP = 0.5
_CELL_GAP = 1.2
_MARKER_GAP = 3

Point = tuple[float, float]

# Each glyph that the file does not name stands as a private character, until its words show what it is.
FIRST_UNNAMED = 0xF0000
_INVISIBLE_MODES = (3, 7)
_WHITE = (1, (1,), (1, 1, 1), (0, 0, 0, 0))

Box = tuple[float, float, float, float]

# In font sizes.
_STRIKE_HEIGHTS = 0.12, 0.55  # above the baseline; an underline is below it, and a table's rule above letters
_STRIKE_WIDTH = 0.25  # a broader line is a highlight
_STRIKE_OVERHANG = 1.5  # a line that runs on so far past the text may be a rule that happens to cross it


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
class TextRun:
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


def in_reading_order(glyphs: list[Glyph], reading: ReadContext) -> list[Glyph]:
    return _in_place(_once(glyphs, reading), reading)


def runs_of(glyphs: list[Glyph]) -> list[TextRun]:
    """A glyph without text was struck out. It keeps its room, so that it leaves no gap like a table's."""
    runs: list[TextRun] = []
    was_raised = False
    for glyph in glyphs:
        text, left, y, size = glyph.text, glyph.left, glyph.y, glyph.size
        bold = glyph.overprinted or "bold" in glyph.font.lower()
        last = runs[-1] if runs else None
        em = max(size, last.size) if last else size
        raised = False
        if not last or abs(y - last.y) >= 0.6 * em or not -em < left - last.right < _CELL_GAP * em:
            if not text.isspace():
                runs.append(TextRun(text, left, glyph.right, y, size, bold, glyph.font))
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


def _once(glyphs: list[Glyph], reading: ReadContext) -> list[Glyph]:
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


def _in_place(glyphs: list[Glyph], reading: ReadContext) -> list[Glyph]:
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


@dataclass(frozen=True, slots=True)
class Stroke:
    """A straight line, whether it is drawn as one or as a filled rectangle."""

    start: Point
    end: Point
    width: float


@dataclass(slots=True)
class PageContent:
    number: int
    width: float
    height: float
    runs: list[TextRun] = field(default_factory=list)
    unseen: str = ""  # text that is invisible, white on white, tiny or off the page
    pictured: float = 0  # the share of the page that pictures cover
    curves: int = 0
    shapes: list[Box] = field(default_factory=list)  # the bounds of its rules, frames and dots
    strokes: list[Stroke] = field(default_factory=list)
    struck: bool = False  # some of its text is struck out


class Interpreter(PDFPageInterpreter):
    """Follows clipping and transparency, which pdfminer skips, to tell a shape that covers from a tint."""

    device: Gatherer

    def do_q(self) -> None:
        super().do_q()
        self.device.opaque.append(self.device.opaque[-1])

    def do_Q(self) -> None:
        if self.gstack:
            self.device.opaque.pop()
        super().do_Q()

    def do_W(self) -> None:
        self.device.opaque[-1] = self.device.cover(self.curpath)

    do_W_a = do_W

    def do_gs(self, name: Any) -> None:
        state = resolve1(resolve1(self.resources.get("ExtGState", {})).get(literal_name(name))) or {}
        effects = {literal_name(resolve1(state[key])) for key in ("BM", "SMask") if key in state}
        if resolve1(state.get("ca", 1)) != 1 or effects - {"Normal", "None"}:
            self.device.opaque[-1] = None


class Gatherer(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager, reading: ReadContext) -> None:
        super().__init__(resources)
        self._reading = reading
        self._unnamed: dict[tuple[str, int], str] = {}
        self._invisible = False

    def start(self, page: PageContent, keep_invisible: bool = False) -> None:
        """`keep_invisible` is for a scan, whose recognised text is drawn invisibly."""
        self.page, self._keep_invisible = page, keep_invisible
        self.glyphs: list[Glyph] = []
        self.opaque: list[Box | None] = [(-inf, -inf, inf, inf)]  # where a fill hides, for each saved state
        self._grounds: list[Box] = []
        self._outer: list[tuple[Any, list[Box | None]]] = []

    def begin_page(self, page: Any, ctm: Matrix) -> None:
        self.page_matrix = ctm

    def begin_figure(self, name: str, bbox: Any, matrix: Matrix) -> None:
        self._reading.budget.check()
        self._outer.append((self.ctm, self.opaque))
        self.opaque = [None]

    def end_figure(self, name: str) -> None:
        self.ctm, self.opaque = self._outer.pop()

    def render_image(self, name: str, stream: Any) -> None:
        left, bottom, right, top = box = _bounds(self._placed([("m", 0, 0), ("l", 1, 1)]))
        self._grounds.append(box)
        self.page.pictured += (right - left) * (top - bottom) / (self.page.width * self.page.height)

    def paint_path(self, graphicstate: Any, stroke: bool, fill: bool, evenodd: bool, path: Any) -> None:
        self._reading.budget.check()
        self.page.curves += sum(segment[0] == "c" for segment in path)
        if points := self._placed(path):
            self.page.shapes.append(_bounds(points))
            if fill and graphicstate.ncolor not in _WHITE:
                self._grounds.append(self.page.shapes[-1])
        for line in self._strokes(path, graphicstate.linewidth if stroke else None):
            colour = graphicstate.scolor if stroke else graphicstate.ncolor
            if colour not in _WHITE or self._on_ground(*line.start):
                # A browser draws a wavy line as a band that is filled with a pattern.
                is_wavy = not stroke and graphicstate.ncs.name == "Pattern"
                self.page.strokes.append(replace(line, width=line.width / 2) if is_wavy else line)
        if fill and graphicstate.ncs.name != "Pattern" and (box := self.cover(path)):
            self.page.unseen += "".join(glyph.text for glyph in self.glyphs if glyph.lies_in(*box))
            self.glyphs = [glyph for glyph in self.glyphs if not glyph.lies_in(*box)]

    def _strokes(self, path: Any, pen: float | None) -> Iterator[Stroke]:
        """`pen` is None for a path that is only filled. One path may hold all the lines of a page."""
        starts = [at for at, segment in enumerate(path) if segment[0] == "m"]
        for start, end in pairwise([*starts, len(path)]):
            part = path[start:end]
            points = self._placed(part)
            if any(segment[0] in "cvy" for segment in part):
                continue
            if pen is not None:
                closed = points + points[:1] * (part[-1][0] == "h")
                yield from (Stroke(a, b, pen) for a, b in pairwise(closed))
            elif len(set(points)) == 4:
                a, b, c, d = dict.fromkeys(points)
                if dist(a, b) > dist(b, c):
                    a, b, c, d = b, c, d, a
                yield Stroke(_middle(a, b), _middle(c, d), dist(a, b))

    def cover(self, path: Any) -> Box | None:
        """What the path would hide if it were filled. Only an upright rectangle is sure to hide anything."""
        points, clip = set(self._placed(path)), self.opaque[-1]
        if not clip or len(path) > 6 or len(points) != 4:
            return None
        x0, y0, x1, y1 = _bounds(points)
        if points != {(x0, y0), (x0, y1), (x1, y0), (x1, y1)} or min(x1 - x0, y1 - y0) < 3:
            return None
        return max(x0, clip[0]), max(y0, clip[1]), min(x1, clip[2]), min(y1, clip[3])

    def render_string(self, textstate: Any, seq: Any, ncs: Any, graphicstate: Any) -> None:
        self._reading.budget.check()
        self._invisible = textstate.render in _INVISIBLE_MODES and not self._keep_invisible
        super().render_string(textstate, seq, ncs, graphicstate)

    def render_char(
        self,
        matrix: Matrix,
        font: PDFFont,
        fontsize: float,
        scaling: float,
        rise: float,
        cid: int,
        ncs: Any,
        graphicstate: Any,
    ) -> float:
        a, b, c, d, x, y = matrix
        advance = font.char_width(cid) * fontsize * scaling
        size = abs(fontsize) * hypot(c, d)
        text = self._text(font, cid)
        if (
            self._invisible
            or size < 1.5
            or not (-size < x < self.page.width and -size < y < self.page.height)
            or (graphicstate.ncolor in _WHITE and ncs.name != "Separation" and not self._on_ground(x, y))
        ):
            self.page.unseen += text
        else:
            scale = hypot(a, b) or 1
            # Along the baseline and across it, so that turned text reads like any other.
            along, across = (x * a + y * b) / scale, (y * a - x * b) / scale + rise * hypot(c, d)
            direction = a / scale, b / scale
            name = str(font.fontname).rpartition("+")[2]
            self.glyphs.append(Glyph(text, along, along + advance * scale, across, size, name, direction))
        return advance

    def _text(self, font: PDFFont, cid: int) -> str:
        mapping = getattr(font, "unicode_map", None)
        try:
            # A subset font's codes are arbitrary, so the usual encoding is no fallback for a gap in its map.
            text: str = (
                mapping.get_unichr(cid) if mapping and "+" in str(font.fontname) else font.to_unichr(cid)
            )
        except (KeyError, PDFUnicodeNotDefined):
            text = ""
        if text.strip("\0\ufffd"):
            return text
        stand_in = chr(FIRST_UNNAMED + min(len(self._unnamed), 0xFFF0))
        return self._unnamed.setdefault((str(font.fontname), cid), stand_in)

    def _placed(self, path: Any) -> list[tuple[float, float]]:
        assert self.ctm
        return [apply_matrix_pt(self.ctm, segment[-2:]) for segment in path if len(segment) > 2]

    def _on_ground(self, x: float, y: float) -> bool:
        return any(x0 - 1 <= x <= x1 and y0 - 1 <= y <= y1 for x0, y0, x1, y1 in reversed(self._grounds))


def _middle(a: Point, b: Point) -> Point:
    return (a[0] + b[0]) / 2, (a[1] + b[1]) / 2


def _bounds(points: Iterable[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def strike_out(
    glyphs: list[Glyph], marked: list[list[Point]], page: PageContent, reading: ReadContext
) -> None:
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


def warn_of_changes(page: int, reading: ReadContext) -> None:
    reading.warn("document-changes", f"page {page} has text marked as struck out, which is still read")


def _crossed(glyphs: list[Glyph], page: PageContent, reading: ReadContext) -> Iterator[list[Glyph]]:
    """The glyphs that each line strikes out."""
    by_direction: dict[Point, list[Glyph]] = defaultdict(list)
    for glyph in sorted(glyphs, key=lambda glyph: glyph.y):
        by_direction[glyph.direction].append(glyph)
    low, high = _STRIKE_HEIGHTS
    for alike in by_direction.values():
        baselines, largest = [glyph.y for glyph in alike], max(glyph.size for glyph in alike)
        for line in _with_dashes_joined(page.strokes, alike[0]):
            reading.budget.check()
            (left, y0), (right, y1) = line.start, line.end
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


def _with_dashes_joined(strokes: list[Stroke], glyph: Glyph) -> list[Stroke]:
    """The lines from left to right in the glyph's coordinates. A browser draws each dash or dot by itself."""
    ends = ((sorted(map(glyph.project, (line.start, line.end))), line.width) for line in strokes)
    lines: list[Stroke] = []
    for (start, end), width in sorted(ends, key=lambda line: (round(line[0][0][1], 1), line[0][0][0])):
        is_dash = dist(start, end) < 5 * width and abs(end[1] - start[1]) < 0.1
        if is_dash and lines and dist(lines[-1].end, start) < 3 * width and lines[-1].end[0] < end[0]:
            lines[-1] = replace(lines[-1], end=end)
        else:
            lines.append(Stroke(start, end, width))
    return lines


def _is_centred_in(glyph: Glyph, corners: list[Point]) -> bool:
    xs, ys = zip(*map(glyph.project, corners), strict=True)
    x, y = (glyph.left + glyph.right) / 2, glyph.y + 0.3 * glyph.size
    return bool(min(xs) < x < max(xs) and min(ys) < y < max(ys))


def apply_shapes(page: PageContent, reading: ReadContext) -> None:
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


def _cells(run: TextRun, shapes: list[Box], spaced: bool) -> Iterator[TextRun]:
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
