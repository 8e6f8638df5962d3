"""Runs a PDF's pages through pdfminer, and gathers the glyphs that a person sees.

The libraries' own text extraction misreads figures without a sign. PDFium gives an unnamed ligature as the
character that has its code, which may be a digit. pdfplumber drops one of two narrow letters as an overprint.
Both read hidden text, and read 50 with footnote 1 as 501.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from math import dist, hypot, inf
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdftypes import resolve1
from pdfminer.psparser import literal_name
from pdfminer.utils import Matrix, apply_matrix_pt

from asp_policy._documents.document import Reading
from asp_policy._documents.pdf_runs import Glyph, Point, Run

# Each glyph that the file does not name stands as a private character, until its words show what it is.
FIRST_UNNAMED = 0xF0000
_INVISIBLE_MODES = (3, 7)
_WHITE = (1, (1,), (1, 1, 1), (0, 0, 0, 0))

Box = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Stroke:
    """A straight line, whether it is drawn as one or as a filled rectangle."""

    start: Point
    end: Point
    width: float


@dataclass(slots=True)
class Page:
    number: int
    width: float
    height: float
    runs: list[Run] = field(default_factory=list)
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
    def __init__(self, resources: PDFResourceManager, reading: Reading) -> None:
        super().__init__(resources)
        self._reading = reading
        self._unnamed: dict[tuple[str, int], str] = {}
        self._invisible = False

    def start(self, page: Page, keep_invisible: bool = False) -> None:
        """The recognised text of a scan is invisible."""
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
                self.page.strokes.append(line)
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
