"""Reads a Word document as it would stand with its tracked changes accepted.

mammoth and python-docx read hidden text as policy and give no list numbers; python-docx also drops tracked
insertions, and mammoth headers and footers.
"""

from __future__ import annotations

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from asp_policy._documents.document import Block, Reading, end_of_sections
from asp_policy._documents.docx_package import Package
from asp_policy._documents.docx_styles import Styles, is_on, value
from asp_policy._documents.headings import could_be_heading
from asp_policy._documents.numbering import BULLET, raised, whole_number
from asp_policy._documents.tables import MAX_SPAN, Row, row_blocks

_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The Symbol font's signs that rules use, by their codes.
_SYMBOLS = {"A3": "≤", "B3": "≥", "B9": "≠", "B1": "±", "B4": "×", "B8": "÷", "3C": "<", "3E": ">", "3D": "="}
_UNREAD = {
    **dict.fromkeys(["blip", "imagedata"], "a picture"),
    **dict.fromkeys(["chart", "relIds"], "a chart or a diagram"),
    **dict.fromkeys(["OLEObject", "altChunk", "subDoc"], "an embedded file"),
}
_TEXT = ("p", "t", "delText")
_BOLD_HEADING = 10  # below every styled heading


def docx_blocks(data: bytes, reading: Reading) -> list[Block]:
    package = Package(data, reading)
    reader = _Reader(Styles(package), reading)
    blocks = [*reader.blocks(package.document), end_of_sections()]
    for kind in ("footnote", "endnote"):
        notes = {note.get("id"): note for part in package.parts(kind + "s") for note in part}
        for (cited_kind, name), mark in list(reader.marks.items()):
            if cited_kind == kind and name in notes:
                found = list(reader.blocks(notes[name], f"{kind} {mark.lstrip('e')}"))
                for block in found[:1]:
                    block.pieces.insert(0, (f"[^{mark}] ", block.pieces[0][1]))
                blocks += found
            elif cited_kind == kind:
                reading.warn("document-damaged", f"the text of {kind} {mark} is missing from the file")
    for kind in ("header", "footer"):
        running = {block.text: block for part in package.parts(kind) for block in reader.blocks(part, kind)}
        blocks += [block for text, block in running.items() if not text.isdigit()]
    for part in package.parts("comments"):
        for number, comment in enumerate(part, 1):
            reading.left_out("a remark", _all_text(comment), f"comment {number}")
    return blocks


class _Reader:
    def __init__(self, styles: Styles, reading: Reading) -> None:
        self.marks: dict[tuple[str, str | None], str] = {}  # of the notes that the text refers to
        self._styles = styles
        self._reading = reading
        self._paragraphs = self._tables = 0

    def blocks(self, parent: Element, place: str | None = None) -> Iterator[Block]:
        """`place` locates all that is within, unless that is the body, whose paragraphs are counted."""
        carried = ""
        for element in _within(parent, ("p", "tbl", "altChunk")):
            self._reading.budget.check()
            if element.tag == "tbl":
                yield from self._table(element, place)
                continue
            location = place or f"paragraph {self._paragraphs + 1}"
            boxes: list[Element] = []
            text, carried = carried + self._text(element, location, boxes), ""
            if element.find("pPr/rPr/del") is not None:  # its end is deleted, so it runs on
                carried = text
            else:
                self._paragraphs += bool(text.strip()) and not place
                yield from self._paragraph(element, text, location)
            for box in boxes:
                yield from self.blocks(box, f"text box at {location}")
        if carried.strip():
            yield Block("sentence", [(carried, place or f"paragraph {self._paragraphs + 1}")])

    def _paragraph(self, paragraph: Element, text: str, location: str) -> Iterator[Block]:
        depth, label = self._styles.item(paragraph) or (0, "")
        if not text.strip():
            return
        level = self._styles.heading(paragraph)
        if level is None and not depth and self._is_bold(paragraph) and could_be_heading(text.strip()):
            level = _BOLD_HEADING
        if level is not None:
            # Clauses are often numbered by a heading's style.
            is_clause = text.rstrip().endswith((".", ";")) and len(text.split()) > 4
            if not is_clause:
                yield Block("heading", [(f"{label} {text}", location)], level, level == _BOLD_HEADING)
                return
        lines = [line.strip() for line in f"{label} {text}".split("\n") if line.strip()]
        blocks: list[Block] = []
        for line in lines:
            if bullet := BULLET.match(line):
                blocks.append(Block("item", [(line[bullet.end() :], location)], depth + 1))
            elif blocks and line[0].islower():
                blocks[-1].pieces.append((" " + line, location))
            else:
                blocks.append(Block("item" if depth else "sentence", [(line, location)], depth))
        yield from blocks

    def _is_bold(self, parent: Element) -> bool:
        runs = [run for run in parent.iter("r") if _all_text(run).strip()]
        return bool(runs) and all(is_on(self._styles.setting(run, "rPr/b")) for run in runs)

    def _text(self, element: Element, location: str, boxes: list[Element]) -> str:
        tag = element.tag
        if tag in ("pPr", "rPr", "Fallback", "sdtPr"):
            return ""
        if tag in ("t", "delText"):
            return (element.text or "").replace("\n", " ")
        if tag == "sym":
            return self._symbol(element, location)
        if tag == "txbxContent":
            boxes.append(element)
            return ""
        if tag in ("footnoteReference", "endnoteReference"):
            kind = tag.removesuffix("Reference")
            mark = "e" * (kind == "endnote") + str(1 + sum(other == kind for other, _ in self.marks))
            return f"[^{self.marks.setdefault((kind, element.get('id')), mark)}]"
        if tag in _UNREAD and location not in ("header", "footer"):
            self._reading.warn("document-picture", f"{_UNREAD[tag]} at {location} is not read")
        if tag in ("ins", "moveTo"):
            message = "it has tracked changes, and is read as if they were all accepted"
            self._reading.warn("document-changes", message, "accept or reject them in Word")
        if what := self._why_unread(element):
            self._reading.left_out(what, _all_text(element), location)
            return ""
        white = tag == "r" and (self._styles.setting(element, "rPr/color") or "").upper() == "FFFFFF"
        if white and "row" not in location:  # a table's header is often white on a dark ground
            self._reading.doubted(_all_text(element), location)
        parts = [self._text(child, location, boxes) for child in element]
        if tag in ("num", "den", "sup"):  # of an equation
            return {"num": "({})/", "den": "({})", "sup": "^({})"}[tag].format("".join(parts))
        text = _CHARACTERS.get(tag, "") + "".join(parts)
        return raised(text) if value(element, "rPr/vertAlign") == "superscript" else text

    def _why_unread(self, element: Element) -> str | None:
        if element.tag in ("del", "moveFrom"):
            return "a tracked deletion"
        if element.tag != "r":
            return None
        if any(is_on(self._styles.setting(element, f"rPr/{name}")) for name in ("strike", "dstrike")):
            return "struck-out text"
        return "hidden text" if is_on(self._styles.setting(element, "rPr/vanish")) else None

    def _symbol(self, element: Element, location: str) -> str:
        if element.get("font") == "Symbol" and (known := _SYMBOLS.get(element.get("char", "")[-2:].upper())):
            return known
        self._reading.warn("document-glyphs", f"a symbol at {location} is unreadable, and shown as �")
        return "\ufffd"

    def _table(self, table: Element, place: str | None) -> Iterator[Block]:
        self._tables += not place
        name = place or f"table {self._tables}"
        sources = list(_within(table, ("tr",)))
        if all(len(list(_within(row, ("tc",)))) == 1 for row in sources):  # a frame around prose
            yield from self.blocks(table, name)
            return
        rows: list[Row] = []
        for row in sources:
            location = place or f"{name}, row {len(rows) + 1}"
            if row.find("trPr/del") is not None:
                self._reading.left_out("a tracked deletion", _all_text(row), location)
                continue
            cells = [""] * min(MAX_SPAN, whole_number(value(row, "trPr/gridBefore"), 0))
            for cell in _within(row, ("tc",)):
                text = " / ".join(block.text for block in self.blocks(cell, location))
                if not text and rows and value(cell, "tcPr/vMerge") not in (None, "restart"):
                    text = "".join(rows[-1].cells[len(cells) : len(cells) + 1])
                cells += [text] * min(MAX_SPAN, whole_number(value(cell, "tcPr/gridSpan"), 1) or 1)
            self._reading.spend(len(cells))
            header = is_on(value(row, "trPr/tblHeader")) or (not rows and self._is_bold(row))
            rows.append(Row(cells, location, header))
        yield from row_blocks(rows, self._reading)


def _within(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements of some kinds, through whatever wraps them, such as content controls."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag != "Fallback":
            yield from _within(child, tags)


def _all_text(element: Element) -> str:
    parts = (" " if part.tag == "p" else part.text or "" for part in element.iter() if part.tag in _TEXT)
    return "".join(parts)
