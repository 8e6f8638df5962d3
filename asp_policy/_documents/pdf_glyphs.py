"""Runs a PDF's pages, and gathers what they draw into lines of text, in the order of drawing."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import hypot
from typing import Any

from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFResourceManager
from pdfminer.utils import Matrix, apply_matrix_pt

from asp_policy._documents.document import Reading

# Each glyph that the file does not name stands as a private character, until its words show what it is.
FIRST_UNNAMED = 0xF0000
_WORD_GAP = 0.15  # this and the next two in font sizes
_WIDE_GAP = 0.5
_CELL_GAP = 1.2
_INVISIBLE_MODES = (3, 7)
_WHITE = (1, (1,), (1, 1, 1), (0, 0, 0, 0))

Box = tuple[float, float, float, float]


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
    gaps: list[tuple[int, float, float]] = field(default_factory=list)  # wide ones: offset, left, right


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


class Gatherer(PDFTextDevice):
    def __init__(self, resources: PDFResourceManager, reading: Reading) -> None:
        super().__init__(resources)
        self.page = Page(0, 1, 1)
        self.keep_invisible = False  # as for the recognised text of a scan
        self._reading = reading
        self._unnamed: dict[tuple[str, int], str] = {}
        self._matrices: list[Any] = []
        self._grounds: list[Box] = []
        self._invisible = False
        self._raised = False
        self._last: tuple[float, float, str] = (0, 0, "")

    def start(self, page: Page, keep_invisible: bool = False) -> None:
        self.page, self.keep_invisible, self._grounds, self._raised = page, keep_invisible, [], False

    def begin_figure(self, name: str, bbox: Any, matrix: Matrix) -> None:
        self._reading.budget.check()
        self._matrices.append(self.ctm)

    def end_figure(self, name: str) -> None:
        self.ctm = self._matrices.pop()

    def render_image(self, name: str, stream: Any) -> None:
        left, bottom, right, top = self._bounds([(0, 0), (1, 1)])
        self._grounds.append((left, bottom, right, top))
        self.page.pictured += (right - left) * (top - bottom) / (self.page.width * self.page.height)

    def paint_path(self, graphicstate: Any, stroke: bool, fill: bool, evenodd: bool, path: Any) -> None:
        self._reading.budget.check()
        self.page.curves += sum(segment[0] == "c" for segment in path)
        points = [segment[-2:] for segment in path if len(segment) > 2]
        if points:
            self.page.shapes.append(self._bounds(points))
            if fill and graphicstate.ncolor not in _WHITE:
                self._grounds.append(self.page.shapes[-1])

    def render_string(self, textstate: Any, seq: Any, ncs: Any, graphicstate: Any) -> None:
        self._reading.budget.check()
        self._invisible = textstate.render in _INVISIBLE_MODES and not self.keep_invisible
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
        elif not advance or (x, y, text) != self._last:  # else it is drawn twice, to look bold
            self._last = x, y, text
            scale = hypot(a, b) or 1
            # Along the baseline and across it, so that turned text reads like any other.
            along, across = (x * a + y * b) / scale, (y * a - x * b) / scale + rise * hypot(c, d)
            self._add(
                text, along, along + advance * scale, across, size, str(font.fontname).rpartition("+")[2]
            )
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

    def _add(self, text: str, left: float, right: float, y: float, size: float, font: str) -> None:
        bold = "bold" in font.lower()
        runs = self.page.runs
        last = runs[-1] if runs else None
        em = max(size, last.size) if last else size
        joins = last and abs(y - last.y) < 0.6 * em and -em < left - last.right < _CELL_GAP * em
        raised = bool(last and joins and text.isdigit() and y - last.y > 0.2 * em and size < 0.85 * last.size)
        if last and raised:
            last.text = f"{last.text[:-1] if self._raised else last.text + '[^'}{text}]"
            last.right = right
        elif text.isspace():
            if last and joins and not last.text.endswith(" "):
                last.text += " "
        elif last and joins:
            spaced = left - last.right > _WORD_GAP * em and not last.text.endswith(" ")
            if size > last.size and last.text.strip().isdigit() and last.y - y > 0.2 * em:  # a footnote
                last.text, last.y = f"[^{last.text.strip()}] ", y
            if left - last.right > _WIDE_GAP * em:
                last.gaps.append((len(last.text), last.right, left))
            last.text += " " * spaced + text
            last.right, last.size = right, em
            last.font = last.font if font == last.font else ""
            last.bold = last.bold and (bold or not text.isalpha())
        else:
            runs.append(Run(text, left, right, y, size, bold, font))
        self._raised = raised

    def _bounds(self, points: list[Any]) -> Box:
        assert self.ctm
        xs, ys = zip(*(apply_matrix_pt(self.ctm, point) for point in points), strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def _on_ground(self, x: float, y: float) -> bool:
        return any(x0 - 1 <= x <= x1 and y0 - 1 <= y <= y1 for x0, y0, x1, y1 in reversed(self._grounds))
