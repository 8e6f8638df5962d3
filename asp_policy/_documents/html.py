"""Reads HTML."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

from asp_policy._base.files import decode
from asp_policy._documents.document import Block, Kind, Piece, Reading
from asp_policy._documents.html_tree import BLOCKS, HEADINGS, Node, visible_tree
from asp_policy._documents.lines import text_blocks
from asp_policy._documents.numbering import numeral, raised, whole_number
from asp_policy._documents.tables import MAX_SPAN, Row, row_blocks

_CHARSET = re.compile(rb"<meta[^<>]{1,200}charset\s*=\s*[\"']?([\w-]+)", re.I)


def decode_html(data: bytes, name: str) -> str:
    """A page's own word on its encoding counts only if it is not UTF-8, as editors leave it stale."""
    declared, code_page = _CHARSET.search(data[:4096]), "ascii"
    with suppress(LookupError):
        code_page = codecs.lookup(declared[1].decode()).name if declared else code_page
    is_western = code_page in ("ascii", "iso8859-1") or code_page.startswith("utf")  # as browsers take them
    return decode(data, name, "cp1252" if is_western else code_page)


def html_blocks(text: str, reading: Reading) -> list[Block]:
    return _Flow(reading).read([visible_tree(text, reading)])


class _Flow:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._blocks: list[Block] = []
        self._pieces: list[Piece] = []
        self._label = ""
        self._breaks = 0

    def read(self, nodes: list[Node]) -> list[Block]:
        for node in nodes:
            self._visit(node, "sentence", 0)
        self._end("sentence", 0)
        return self._blocks

    def _visit(self, node: Node, kind: Kind, level: int) -> None:
        self._reading.budget.check()
        if not node.tag:
            self._text(node.text, node.line, kind, level)
        elif node.tag == "br":
            self._breaks += 1
            self._pieces.append((" ", node.location))
        elif node.tag == "sup":
            self._text(raised(node.all_text()), node.line, kind, level)
        elif node.tag == "img":
            if described := node.attributes.get("alt", "").strip():
                self._text(f" [picture: {described}] ", node.line, kind, level)
        elif node.tag not in BLOCKS:
            for child in node.children:
                self._visit(child, kind, level)
        else:
            self._end(kind, level)
            self._block(node, kind, level)

    def _block(self, node: Node, kind: Kind, level: int) -> None:
        if node.tag == "pre":
            text = "".join("\n" if part.tag == "br" else part.text for part in node.walk())
            self._blocks += text_blocks(text, self._reading, node.line)
            return
        if node.tag == "table" and _holds_data(node):
            self._table(node, kind, level)
            return
        if node.tag in HEADINGS:
            kind, level = "heading", int(node.tag[1])
        elif node.tag in ("ul", "ol", "menu", "dd") or (node.tag == "li" and kind != "item"):
            kind, level = "item", level + 1 if kind == "item" else 1
        number = whole_number(node.attributes.get("start"), 1)
        for child in node.children:
            if node.tag == "ol" and child.tag == "li":
                number = whole_number(child.attributes.get("value"), number)
                self._label = numeral(number, node.attributes.get("type", "1")) + ". "
                number += 1
            self._visit(child, kind, level)
            if child.tag == "li":
                self._label = ""
        self._end(kind, level)

    def _text(self, text: str, first_line: int, kind: Kind, level: int) -> None:
        if start := text.lstrip()[:1]:
            # One break within a sentence only wraps it.
            if self._breaks > 1 or (self._breaks and not start.islower() and kind != "heading"):
                self._end(kind, level)
            self._breaks = 0
        for line, part in enumerate(text.split("\n"), first_line):
            if self._label and part.strip():
                part, self._label = self._label + part, ""
            self._pieces.append((part if line == first_line else " " + part, f"line {line}"))

    def _end(self, kind: Kind, level: int) -> None:
        if any(text.strip() for text, _ in self._pieces):
            self._blocks.append(Block(kind, self._pieces, level))
        self._pieces, self._breaks = [], 0

    def _table(self, table: Node, kind: Kind, level: int) -> None:
        rows: list[Row] = []
        spanning: dict[int, tuple[str, int]] = {}  # by column: a cell from above, and its last row
        for group in table.children:
            for part in group.children if group.tag in ("thead", "tbody", "tfoot") else [group]:
                cells = [cell for cell in part.children if cell.tag in ("td", "th")]
                if part.tag != "tr":
                    self._visit(part, kind, level)
                    continue
                for stray in part.children:
                    if stray.tag not in ("td", "th"):
                        self._visit(stray, kind, level)
                header = group.tag == "thead" or all(c.tag == "th" or not c.children for c in cells)
                rows.append(Row(self._cells(cells, len(rows), spanning), part.location, header))
        self._end(kind, level)
        self._blocks += row_blocks(rows, self._reading)

    def _cells(self, cells: list[Node], row: int, spanning: dict[int, tuple[str, int]]) -> list[str]:
        placed = {column: text for column, (text, last) in spanning.items() if last >= row}
        column = 0
        for cell in cells:
            text = " / ".join(block.text for block in _Flow(self._reading).read(cell.children))
            last = row + whole_number(cell.attributes.get("rowspan"), 1) - 1
            for _ in range(min(MAX_SPAN, whole_number(cell.attributes.get("colspan"), 1) or 1)):
                while column in placed:
                    column += 1
                placed[column], spanning[column] = text, (text, last)
        self._reading.spend(len(placed) + sum(map(len, placed.values())))
        return [placed.get(column, "") for column in range(max(placed, default=-1) + 1)]


def _holds_data(table: Node) -> bool:
    """Other tables only lay a page out."""
    inner = [node for child in table.children for node in child.walk()]
    if any(node.tag == "th" for node in inner) and not any(node.tag == "table" for node in inner):
        return True
    if any(node.tag == "table" or node.tag in HEADINGS for node in inner):
        return False
    return any(sum(cell.tag == "td" for cell in node.children) > 1 for node in inner)
