"""Reads a Word document as it would stand with its tracked changes accepted.

mammoth and python-docx read hidden text as policy and give no list numbers; python-docx also drops tracked
insertions, and mammoth headers and footers.
"""

from __future__ import annotations

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser

from asp_policy._base.errors import PolicyError
from asp_policy._documents.document import ReadContext, TextBlock, end_of_sections
from asp_policy._documents.structure import (
    BULLET,
    MAX_SPAN,
    TableRow,
    could_be_heading,
    numeral,
    raised,
    row_blocks,
    whole_number,
)

MAX_XML_BYTES = 64 * 2**20
_MAX_DEPTH = 150
_CHUNK = 2**18

_NUMERALS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_LEVELS = 9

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


class Package:
    """Names lose their namespaces, which differ between Word's two dialects."""

    def __init__(self, data: bytes, reading: ReadContext) -> None:
        self._reading = reading
        self._room = MAX_XML_BYTES
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise self._damaged() from None
        self._main = next(iter(self._targets("", "officeDocument")), "word/document.xml")
        main = self._parse(self._main) if self._main in self._archive.namelist() else None
        if main is None or main.tag != "document":
            raise reading.refusal("it is a zip archive, but not a Word document", "save it as DOCX or PDF")
        self.document = main

    def parts(self, kind: str) -> list[Element]:
        """Those of a kind, such as "footnotes", that the document refers to."""
        return [self._parse(name) for name in self._targets(self._main, kind)]

    def _targets(self, part: str, kind: str) -> list[str]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", name + ".rels")
        return sorted(
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in (self._parse(listing) if listing in self._archive.namelist() else [])
            if link.get("Type", "").endswith("/" + kind) and link.get("TargetMode") != "External"
        )

    def _parse(self, name: str) -> Element:
        parser = XMLParser(target=_Builder(self._reading))
        try:
            self._room -= self._archive.getinfo(name).file_size  # no more than that is ever unpacked
            if self._room < 0:
                cause = f"it unpacks to more than {MAX_XML_BYTES // 2**20} MB"
                raise self._reading.refusal(cause, code="too-large")
            with self._archive.open(name) as part:
                while chunk := part.read(_CHUNK):
                    self._reading.budget.check()
                    parser.feed(chunk)
            root: Element = parser.close()
        except PolicyError:
            raise
        except RuntimeError:
            raise self._reading.refusal("it is encrypted, or packed in an unknown way") from None
        except Exception:  # each method of packing fails in its own way
            raise self._damaged() from None
        return root

    def _damaged(self) -> PolicyError:
        return self._reading.refusal("the DOCX file is damaged", "fetch or save it again")


class _Builder:
    def __init__(self, reading: ReadContext) -> None:
        self._reading = reading
        self._tree = TreeBuilder()
        self._depth = 0
        self.data = self._tree.data
        self.close = self._tree.close

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise self._reading.refusal(f"its elements are nested more than {_MAX_DEPTH} deep")
        self._tree.start(_local(tag), {_local(name): value for name, value in attributes.items()})

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._tree.end(_local(tag))

    def doctype(self, *_: object) -> None:
        raise self._reading.refusal("it declares XML entities, which Word never does")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def value(element: Element | None, path: str) -> str | None:
    """A property's value. A switch that is simply present is "1"."""
    found = None if element is None else element.find(path)
    return None if found is None else found.get("val", "1")


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off")


class Styles:
    def __init__(self, package: Package) -> None:
        self._styles = {s.get("styleId"): s for part in package.parts("styles") for s in part.iter("style")}
        numbering = [element for part in package.parts("numbering") for element in part]
        self._lists = {e.get("numId"): e for e in numbering if e.tag == "num"}
        self._kinds = {e.get("abstractNumId"): e for e in numbering if e.tag == "abstractNum"}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._restarted: set[tuple[str | None, int]] = set()

    def setting(self, element: Element, path: str) -> str | None:
        """A paragraph's or a run's own property, or else its style's."""
        return next((found for e in (element, *self._chain(element)) if (found := value(e, path))), None)

    def heading(self, paragraph: Element) -> int | None:
        names = [value(style, "name") for style in self._chain(paragraph)] or [value(paragraph, "pPr/pStyle")]
        outline = whole_number(self.setting(paragraph, "pPr/outlineLvl"), -1)
        if outline >= 0:
            return outline + 1 if outline < _LEVELS else None
        for name in names:
            if found := re.fullmatch(r"title|heading ?(\d)", name or "", re.I):
                return int(found[1] or 0)
        return None

    def item(self, paragraph: Element) -> tuple[int, str] | None:
        """The depth and the label of a paragraph in a list, which this counts."""
        name = self.setting(paragraph, "pPr/numPr/numId")
        if name in (None, "0"):
            return None
        level = min(_LEVELS - 1, whole_number(self.setting(paragraph, "pPr/numPr/ilvl"), 0))
        # Word's "List Bullet 2" is a list of its own, which only looks nested.
        styled = re.fullmatch(r"list \w+ (\d)", self.setting(paragraph, "name") or "", re.I)
        depth = max(level + 1, int(styled[1]) if styled else 0)
        instance = self._lists.get(name)
        if instance is None:
            return depth, ""
        counts = self._counts.setdefault(value(instance, "abstractNumId"), {})
        restart = value(instance, f"lvlOverride[@ilvl='{level}']/startOverride")
        if restart and (name, level) not in self._restarted:
            self._restarted.add((name, level))
            counts[level] = whole_number(restart, 1)
        else:
            counts[level] = counts[level] + 1 if level in counts else self._start(instance, level)
        for deeper in range(level + 1, _LEVELS):
            counts.pop(deeper, None)
        form = self._level(instance, level)

        def number(place: re.Match[str]) -> str:
            at = int(place[1]) - 1
            style = None if is_on(value(form, "isLgl")) else value(self._level(instance, at), "numFmt")
            return numeral(counts.setdefault(at, self._start(instance, at)), _NUMERALS.get(style or "", "1"))

        if value(form, "numFmt") == "bullet":
            return depth, ""
        return depth, re.sub(r"%([1-9])", number, (value(form, "lvlText") or "")[:100])

    def _start(self, instance: Element, level: int) -> int:
        return whole_number(value(self._level(instance, level), "start"), 1)

    def _level(self, instance: Element, level: int) -> Element | None:
        own = instance.find(f"lvlOverride/lvl[@ilvl='{level}']")
        kind = self._kinds.get(value(instance, "abstractNumId"))
        if link := value(kind, "numStyleLink"):
            kind = next((other for other in self._kinds.values() if value(other, "styleLink") == link), None)
        return own if own is not None or kind is None else kind.find(f"lvl[@ilvl='{level}']")

    def _chain(self, element: Element) -> Iterator[Element]:
        name = value(element, "pPr/pStyle") or value(element, "rPr/rStyle")
        for _ in range(20):  # styles can be based on each other in a ring
            if name is None or name not in self._styles:
                return
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")


def docx_blocks(data: bytes, reading: ReadContext) -> list[TextBlock]:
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
    def __init__(self, styles: Styles, reading: ReadContext) -> None:
        self.marks: dict[tuple[str, str | None], str] = {}  # of the notes that the text refers to
        self._styles = styles
        self._reading = reading
        self._paragraphs = self._tables = 0

    def blocks(self, parent: Element, place: str | None = None) -> Iterator[TextBlock]:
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
            yield TextBlock("sentence", [(carried, place or f"paragraph {self._paragraphs + 1}")])

    def _paragraph(self, paragraph: Element, text: str, location: str) -> Iterator[TextBlock]:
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
                yield TextBlock("heading", [(f"{label} {text}", location)], level, level == _BOLD_HEADING)
                return
        lines = [line.strip() for line in f"{label} {text}".split("\n") if line.strip()]
        blocks: list[TextBlock] = []
        for line in lines:
            if bullet := BULLET.match(line):
                blocks.append(TextBlock("item", [(line[bullet.end() :], location)], depth + 1))
            elif blocks and line[0].islower():
                blocks[-1].pieces.append((" " + line, location))
            else:
                blocks.append(TextBlock("item" if depth else "sentence", [(line, location)], depth))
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

    def _table(self, table: Element, place: str | None) -> Iterator[TextBlock]:
        self._tables += not place
        name = place or f"table {self._tables}"
        sources = list(_within(table, ("tr",)))
        if all(len(list(_within(row, ("tc",)))) == 1 for row in sources):  # a frame around prose
            yield from self.blocks(table, name)
            return
        rows: list[TableRow] = []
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
            rows.append(TableRow(cells, location, header))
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
