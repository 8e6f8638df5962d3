"""Reads Markdown, by writing it as HTML in which everything keeps its line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from asp_policy._documents.document import Block, Reading
from asp_policy._documents.html import html_blocks
from asp_policy._documents.html_tree import BLOCKS

if TYPE_CHECKING:
    from markdown_it.token import Token

# Any other tag is kept as text: it is as likely a blank, such as <name>.
_MARKUP = BLOCKS | {"a", "b", "br", "code", "del", "em", "font", "i", "ins", "s", "span", "strike", "strong"}
_MARKUP |= {"kbd", "mark", "small", "sub", "sup", "u"}
_MAX_NESTING = 100


def markdown_blocks(text: str, reading: Reading) -> list[Block]:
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
