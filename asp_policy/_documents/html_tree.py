"""Parses HTML, as people write it, into a tree that knows its lines and what a browser would hide.

It builds on the standard library's parser because Markdown, which needs no extra, is read through it too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html.parser import HTMLParser

from asp_policy._documents.document import Reading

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


@dataclass(slots=True)
class Node:
    """An element, or text if `tag` is empty."""

    tag: str
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)
    text: str = ""

    @property
    def location(self) -> str:
        return f"line {self.line}"

    def walk(self) -> Iterator[Node]:
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def all_text(self) -> str:
        return "".join(node.text for node in self.walk())


def visible_tree(text: str, reading: Reading) -> Node:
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


def _shows(node: Node, hiding: set[str], reading: Reading) -> bool:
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


def _selectors(node: Node) -> list[str]:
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
    def __init__(self, reading: Reading) -> None:
        super().__init__()
        self._reading = reading
        self.open = [Node("body", 1)]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._reading.budget.check()
        if tag in BLOCKS:
            self._end({"p"} | HEADINGS, BLOCKS)
        if tag in _ENDS:
            while self._end(*_ENDS[tag]):
                pass
        node = Node(tag, self.getpos()[0], {name: value or "" for name, value in reversed(attrs)})
        self.open[-1].children.append(node)
        if tag not in _VOID:
            self.open.append(node)
        if len(self.open) > _MAX_DEPTH:
            raise self._reading.refusal(f"elements are nested more than {_MAX_DEPTH} deep at {node.location}")

    def handle_endtag(self, tag: str) -> None:
        self._end(HEADINGS if tag in HEADINGS else {tag}, {"table"})

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(Node("", self.getpos()[0], text=data))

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
