"""The HTML that a notebook shows. All text goes into `pre` or `code`, where none is read as mathematics."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from asp_policy._base.errors import printable


def text_html(text: str) -> str:
    """The first line, which says how the query came out, is bold."""
    first, *rest = (escape(printable(line)) for line in text.split("\n"))
    return '<pre style="white-space: pre-wrap">' + "\n".join([f"<b>{first}</b>", *rest]) + "</pre>"


def table_html(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    body = "".join(_row("td", row) for row in rows)
    return body and f"<table><thead>{_row('th', headings)}</thead><tbody>{body}</tbody></table>"


def _row(tag: str, cells: Sequence[str]) -> str:
    texts = (f"<code>{escape(printable(cell))}</code>" if cell else "" for cell in cells)
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>"
