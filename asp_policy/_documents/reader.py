"""Reads a document of any format into located sentences."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterable
from hashlib import sha256

from asp_policy._base.errors import guarded
from asp_policy._base.files import decode, too_large
from asp_policy._base.limits import Budget
from asp_policy._documents.document import Block, Document, Reading
from asp_policy._documents.html import decode_html, html_blocks
from asp_policy._documents.lines import text_blocks
from asp_policy._documents.markdown import markdown_blocks
from asp_policy._documents.sentences import sentences_of

MAX_DOCUMENT_BYTES = 128 * 2**20

_FORMATS = {
    **dict.fromkeys([".md", ".markdown", ".mdown", ".mkd"], "Markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "HTML"),
    **dict.fromkeys([".json", ".jsonl"], "JSON"),
    **dict.fromkeys([".docx", ".docm", ".dotx"], "DOCX"),
    ".pdf": "PDF",
}
_UNREADABLE = (
    (b"\xd0\xcf\x11\xe0", "it is an old Word file, or is protected by a password", "save it as a plain DOCX"),
    (b"{\\rtf", "it is RTF", "save it as DOCX"),
    (b"MIME-Version:", "it is a web archive or an email", "save it as HTML or DOCX"),
    (
        (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*"),
        "it is a picture",
        "run text recognition (OCR) on it",
    ),
    (b"\x1f\x8b", "it is compressed", "unpack it"),
)
_PDF = re.compile(rb"(?:\A\s*|\A\xef\xbb\xbf|[\r\n])%PDF-\d\.\d")
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html)\b", re.I)


@guarded
def read_document(
    path: str | os.PathLike[str],
    budget: Budget | None = None,
    *,
    progress: Callable[[int, int], object] | None = None,
) -> Document:
    """Markdown, HTML, PDF, DOCX or JSON; any other file is read as plain text.

    `progress(done, total)` is called for each page of a PDF, and once for any other format.
    """
    reading = Reading(os.path.basename(os.fspath(path)), budget or Budget(), progress)
    data = _contents(os.fspath(path), reading)
    kind = _format(data, reading)
    blocks: Iterable[Block]
    if kind == "PDF":
        from asp_policy._documents.pdf import pdf_blocks

        blocks = pdf_blocks(data, reading)
    elif kind == "DOCX":
        from asp_policy._documents.docx import docx_blocks

        blocks = docx_blocks(data, reading)
    else:
        source = (decode_html if kind == "HTML" else decode)(data, reading.name)
        data = source.encode()  # so that other line ends, as a checkout may give, are the same document
        readers: dict[str, Callable[[str, Reading], Iterable[Block]]]
        readers = {"Markdown": markdown_blocks, "HTML": html_blocks, "JSON": _json_blocks}
        blocks = readers.get(kind, text_blocks)(source, reading)
    text, sentences = sentences_of(blocks, reading)
    if not sentences:
        refusal = reading.refusal("it holds no text", code="document-empty")
        raise type(refusal)(*refusal.diagnostics, *reading.warnings())
    if progress and kind != "PDF":
        progress(1, 1)
    return Document(reading.name, "sha256:" + sha256(data).hexdigest(), text, sentences, reading.warnings())


def _contents(path: str, reading: Reading) -> bytes:
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            cause = "it is a folder, not a file" if stat.S_ISDIR(mode) else "it is not an ordinary file"
            raise reading.refusal(cause, code="file")
        with open(path, "rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except FileNotFoundError:
        raise Reading(path, reading.budget).refusal("there is no such file", code="file") from None
    except (OSError, ValueError) as problem:
        raise reading.refusal(
            (getattr(problem, "strerror", None) or str(problem)).lower(), code="file"
        ) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(reading.name, MAX_DOCUMENT_BYTES)
    if not data:
        raise reading.refusal("it is empty", code="document-empty")
    return data


def _format(data: bytes, reading: Reading) -> str:
    """The content decides, where it can; the name otherwise."""
    for start, cause, advice in _UNREADABLE:
        if data.startswith(start):
            raise reading.refusal(cause, advice)
    extension = os.path.splitext(reading.name)[1].lower()
    named = _FORMATS.get(extension, "text")
    if _PDF.match(data) or (named == "PDF" and _PDF.search(data[:1024])):
        found = "PDF"
    elif data.startswith(b"PK\x03\x04"):
        found = "DOCX"
    elif _HTML.match(data):
        found = "HTML"
    else:
        found = named
    if named in ("PDF", "DOCX") and not data.startswith(b"PK\x03\x04") and not _PDF.search(data[:1024]):
        # Often a login page, saved in place of the download.
        raise reading.refusal(f"it is not a {named} file", "fetch it again, or give it the right extension")
    if found != named and extension:
        reading.warn("document-format", f"it is read as {found}, whatever its name says")
    return found


def _json_blocks(text: str, reading: Reading) -> Iterable[Block]:
    """Line by line as it is written, but for escaped letters, which a quotation would spell out."""

    def letter(escape: re.Match[str]) -> str:
        if escape[0] == "\\\\":
            return escape[0]
        found = bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
        return found if found.isprintable() and not found.isascii() else escape[0]

    for number, line in enumerate(text.split("\n"), 1):
        yield Block("row", [(re.sub(r"\\\\|(?:\\u[0-9a-fA-F]{4})+", letter, line), f"line {number}")])
