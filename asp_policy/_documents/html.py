"""Reads HTML as a browser would show it, and Markdown by way of HTML. All text keeps its line number.

It builds on the standard library's parser because Markdown, which needs no extra, is read through it too.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from html.parser import HTMLParser
from typing import TYPE_CHECKING

from asp_policy._base.files import decode
from asp_policy._documents.document import Kind, Piece, ReadContext, TextBlock
from asp_policy._documents.structure import (
    MAX_SPAN,
    TableRow,
    numeral,
    raised,
    row_blocks,
    text_blocks,
    whole_number,
)

if TYPE_CHECKING:
    from markdown_it.token import Token


HEADINGS = {f"h{level}" for level in range(1, 7)}
BLOCKS = HEADINGS | {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "legend"),
    *("li", "main", "menu", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "tbody", "td"),
    *("tfoot", "th", "thead", "tr", "ul"),
}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_CELLS = {"td", "th", "caption"}
_GROUPS = {"thead", "tbody", "tfoot"}
# For a start tag: the open elements that it ends, and those beyond which it ends none.
_ENDS = {
    "li": ({"li"}, {"ul", "ol", "menu", "table"}),
    "option": ({"option"}, {"select"}),
    "tr": (_CELLS | {"tr"}, {"table"}),
    **dict.fromkeys(("dd", "dt"), ({"dd", "dt"}, {"dl", "table"})),
    **dict.fromkeys(("td", "th"), (_CELLS, {"table"})),
    **dict.fromkeys(_GROUPS, (_CELLS | _GROUPS | {"tr"}, {"table"})),
}
_MAX_DEPTH = 150
_WHITE = re.compile(r"(?<![\w-])color\s*:\s*(?:white\b|#fff(?:fff)?\b|rgb\(255\W+255\W+255)", re.I)
_HIDING = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|color\s*:\s*transparent"
    r"|(?:font-size|opacity)\s*:\s*0(?:\.0+)?(?:px|pt|r?em|%)?\s*(?:[;!]|$)"
    r"|(?:left|top|text-indent)\s*:\s*-\d{4}|text-decoration(?:-line)?\s*:\s*line-through)",
    re.I,
)

_CHARSET = re.compile(rb"<meta[^<>]{1,200}charset\s*=\s*[\"']?([\w-]+)", re.I)

# Any other tag is kept as text: it is as likely a blank, such as <name>.
_MARKUP = BLOCKS | {"a", "b", "br", "code", "del", "em", "font", "i", "ins", "s", "span", "strike", "strong"}
_MARKUP |= {"kbd", "mark", "small", "sub", "sup", "u"}
_MAX_NESTING = 100


@dataclass(slots=True)
class HtmlNode:
    """An element, or text if `tag` is empty."""

    tag: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[HtmlNode] = field(default_factory=list)
    text: str = ""

    @property
    def location(self) -> str:
        return f"line {self.line}"

    def walk(self) -> Iterator[HtmlNode]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def all_text(self) -> str:
        return "".join(node.text for node in self.walk())


def visible_tree(text: str, reading: ReadContext) -> HtmlNode:
    parser = _Parser(reading)
    parser.feed(text)
    if parser.rawdata.startswith("<") or parser.open[-1].tag in ("script", "style", "title", "textarea"):
        cause = f"the tag, comment or script at line {parser.getpos()[0]} is never closed"
        raise reading.refusal(cause, "close it, or the rest of the file would be lost")
    parser.close()
    root = parser.open[0]
    sheets = " ".join(node.all_text() for node in root.walk() if node.tag == "style")
    rules = list(_style_rules(sheets))
    hiding = {selector for selector, style in rules if _HIDING.search(style)}
    # Whether these hide an element depends on what surrounds it, which only a browser can tell.
    doubtful = {re.split(r"[\s>+~]", s)[-1] for s, style in rules if s in hiding or _is_white(style)}
    for node in root.walk():
        reading.budget.check()
        node.children = [child for child in node.children if _shows(child, hiding, reading)]
        style = f"{node.attributes.get('style', '')};color:{node.attributes.get('color')}"
        if node is not root and (_is_white(style) or not doubtful.isdisjoint(_selectors(node))):
            reading.doubted(node.all_text(), node.location)
    return root


def _shows(node: HtmlNode, hiding: set[str], reading: ReadContext) -> bool:
    if not node.tag:
        return True
    attributes = node.attributes
    if node.tag in ("script", "style", "title"):
        return False
    if node.tag in ("iframe", "object", "embed", "frame", "img"):
        reading.warn("document-picture", f"the picture or embedded file at {node.location} is not read")
    if node.tag in ("del", "s", "strike"):
        what = "struck-out text"
    elif (
        node.tag == "template"
        or "hidden" in attributes
        or _HIDING.search(attributes.get("style", ""))
        or not hiding.isdisjoint(_selectors(node))
    ) and node.tag not in ("html", "body"):  # which scripts show once they have loaded
        what = "hidden text"
    else:
        return True
    reading.left_out(what, node.all_text(), node.location)
    if node.tag in ("td", "th"):  # or its neighbours would move under other headers
        node.children = []
        return True
    return False


def _selectors(node: HtmlNode) -> list[str]:
    names = ["." + name for name in node.attributes.get("class", "").split()]
    names += ["#" + name for name in node.attributes.get("id", "").split()]
    return [node.tag, *names, *(node.tag + name for name in names)] if node.tag else []


def _is_white(style: str) -> bool:
    return bool(_WHITE.search(style)) and "background" not in style


def _style_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Each selector and its style, of the rules that always apply, unlike one within `@media print`."""
    depth, selectors, last = 0, "", ""
    for part in re.split(r"([{}])", re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.S)):
        if part == "{":
            depth, selectors = depth + 1, last.rpartition(";")[2]
        elif part == "}":
            if depth == 1:
                yield from ((selector.strip(), last.strip()) for selector in selectors.split(","))
            depth = max(0, depth - 1)
        last = part


class _Parser(HTMLParser):
    def __init__(self, reading: ReadContext) -> None:
        super().__init__()
        self._reading = reading
        self.open = [HtmlNode("body", 1)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._reading.budget.check()
        if tag in BLOCKS:
            self._end({"p"} | HEADINGS, BLOCKS)
        if tag in _ENDS:
            while self._end(*_ENDS[tag]):
                pass
        node = HtmlNode(tag, self.getpos()[0], {name: value or "" for name, value in reversed(attrs)})
        self.open[-1].children.append(node)
        if tag not in _VOID:
            self.open.append(node)
        if len(self.open) > _MAX_DEPTH:
            raise self._reading.refusal(f"elements are nested more than {_MAX_DEPTH} deep at {node.location}")

    def handle_endtag(self, tag: str) -> None:
        self._end(HEADINGS if tag in HEADINGS else {tag}, {"table"})

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(HtmlNode("", self.getpos()[0], text=data))

    def handle_comment(self, data: str) -> None:
        if not data.startswith(("[if", "[endif")):  # Word's instructions to itself
            self._reading.left_out("a comment", data, f"line {self.getpos()[0]}")

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def _end(self, tags: set[str], within: set[str]) -> bool:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag in tags:
                del self.open[depth:]
                return True
            if self.open[depth].tag in within:
                break
        return False


def decode_html(data: bytes, name: str) -> str:
    """A page's own word on its encoding counts only if it is not UTF-8, as editors leave it stale."""
    declared, code_page = _CHARSET.search(data[:4096]), "ascii"
    with suppress(LookupError):
        code_page = codecs.lookup(declared[1].decode()).name if declared else code_page
    is_western = code_page in ("ascii", "iso8859-1") or code_page.startswith("utf")  # as browsers take them
    return decode(data, name, "cp1252" if is_western else code_page)


def html_blocks(text: str, reading: ReadContext) -> list[TextBlock]:
    return _Flow(reading).read([visible_tree(text, reading)])


class _Flow:
    def __init__(self, reading: ReadContext) -> None:
        self._reading = reading
        self._blocks: list[TextBlock] = []
        self._pieces: list[Piece] = []
        self._label = ""
        self._breaks = 0

    def read(self, nodes: list[HtmlNode]) -> list[TextBlock]:
        for node in nodes:
            self._visit(node, "sentence", 0)
        self._end("sentence", 0)
        return self._blocks

    def _visit(self, node: HtmlNode, kind: Kind, level: int) -> None:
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

    def _block(self, node: HtmlNode, kind: Kind, level: int) -> None:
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
            self._blocks.append(TextBlock(kind, self._pieces, level))
        self._pieces, self._breaks = [], 0

    def _table(self, table: HtmlNode, kind: Kind, level: int) -> None:
        rows: list[TableRow] = []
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
                rows.append(TableRow(self._cells(cells, len(rows), spanning), part.location, header))
        self._end(kind, level)
        self._blocks += row_blocks(rows, self._reading)

    def _cells(self, cells: list[HtmlNode], row: int, spanning: dict[int, tuple[str, int]]) -> list[str]:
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


def _holds_data(table: HtmlNode) -> bool:
    """Other tables only lay a page out."""
    inner = [node for child in table.children for node in child.walk()]
    if any(node.tag == "th" for node in inner) and not any(node.tag == "table" for node in inner):
        return True
    if any(node.tag == "table" or node.tag in HEADINGS for node in inner):
        return False
    return any(sum(cell.tag == "td" for cell in node.children) > 1 for node in inner)


def markdown_blocks(text: str, reading: ReadContext) -> list[TextBlock]:
    from markdown_it import MarkdownIt

    # A footnote of one word would pass for a link's definition, and vanish.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING}).disable("reference")
    source = text.split("\n")
    parts: list[str] = []
    line = columns = 0
    row = ""
    for token in parser.enable(["table", "strikethrough"]).parse(text):
        reading.budget.check()
        if token.level >= _MAX_NESTING - 1:  # the parser drops what lies deeper
            raise reading.refusal(f"lists or quotations are nested too deeply at line {line + 1}")
        part = "\n" * (token.map[0] - line) if token.map else ""
        if token.type == "tr_open" and token.map:
            row, columns = source[token.map[0]], 0
        elif token.type in ("td_open", "th_open"):
            columns += 1
        elif token.type == "tr_close":  # the parser drops cells that have no header
            extra = re.split(r"(?<!\\)\|", row.lstrip("> \t").removeprefix("|"))[columns:]
            part += "".join(f"<td>{escape(cell)}</td>" for cell in extra if cell.strip())
        parts.append(part + _html(token))
        line += parts[-1].count("\n")
    return html_blocks("".join(parts), reading)


def _html(token: Token) -> str:
    if token.type == "inline":
        return "".join(_inline(token.children or []))
    if token.type == "html_block":
        tag = re.match(r"\s*</?([\w-]+)", token.content)
        known = not tag or tag[1].lower() in _MARKUP | {"img", "script", "style", "html", "head", "iframe"}
        return f"<div></div>{token.content if known else escape(token.content)}".rstrip("\n")
    if token.type in ("fence", "code_block"):
        opening = escape(token.info) * (" " in token.info.strip()) + "\n" * (token.type == "fence")
        return f"<pre>{opening}{escape(token.content.rstrip())}</pre>"
    if token.type == "list_item_open" and token.info not in ("", "1"):
        return f'<li value="{token.info}">'
    if token.type == "ordered_list_open":
        return f'<ol start="{token.attrs.get("start", 1)}">'
    return f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>"


def _inline(tokens: list[Token]) -> Iterator[str]:
    literal: list[bool] = []
    for at, token in enumerate(tokens):
        if token.type in ("text", "code_inline"):
            yield escape(token.content).replace("\n", " ")
        elif token.type in ("softbreak", "hardbreak"):
            yield "\n" if token.type == "softbreak" else "<br>\n"
        elif token.type == "image":
            yield f'<img alt="{escape(token.content)}">'
        elif token.type == "html_inline":
            tag = re.match(r"</?([\w-]+)", token.content)
            known = token.content.startswith("<!--") or (tag and tag[1].lower() in _MARKUP - BLOCKS)
            yield token.content if known or (tag and tag[1] in ("ul", "ol", "li")) else escape(token.content)
        elif token.tag == "s":
            yield "<s>" if token.nesting > 0 else "</s>"
        elif token.type == "em_open":  # in 2*3*4 the stars are not emphasis
            literal.append(at > 0 and tokens[at - 1].content[-1:].isalnum())
            yield token.markup * literal[-1]
        elif token.type == "em_close":
            yield token.markup * literal.pop()
