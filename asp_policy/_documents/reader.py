"""Reads a document of any format into located sentences.

In doubt a sentence is not split, as a long one loses nothing.
"""

from __future__ import annotations

import os
import re
import stat
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files

from asp_policy._base.errors import guarded
from asp_policy._base.files import decode, too_large
from asp_policy._base.limits import Budget
from asp_policy._documents.document import Document, ReadContext, Sentence, TextBlock
from asp_policy._documents.html import decode_html, html_blocks, markdown_blocks
from asp_policy._documents.structure import only_names_a_topic, text_blocks

_END = re.compile(r"""(?<![.!?])([.!?]++)["'”’»)\]]*+(?:\[\^?\w{1,12}\])?( )|[。！？]++[」』）]*+( ?)""")
_LABEL = re.compile(r"(?:(?:section|article|clause|rule|step|§) ?)?\(?(?:[\d.]+|[a-z]|[ivxl]+)\)?", re.I)
_INITIALS = re.compile(r"(?:[^\W\d]\.)*[^\W\d]")
_BRACKETS = re.compile(r"\([^()]{1,300}\)")
_OPENING = "\"'“‘«([¿¡"
_SECTION_CHARS = 200
# Soft hyphens, zero-width spaces, byte-order marks and controls, which would split words unseen.
_UNSEEN = re.compile("[\u00ad\u200b\u2060\ufeff\x00-\x08\x0e-\x1b\x7f]")
# Tag characters show as nothing, yet a model reads them; overrides show text in another order.
_DECEIVING = re.compile("[\U000e0000-\U000e007f\u202d\u202e]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")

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


def sentences_of(blocks: Iterable[TextBlock], reading: ReadContext) -> tuple[str, tuple[Sentence, ...]]:
    """The document's text and its sentences."""
    lines: list[str] = []
    found: list[Sentence] = []
    headings: list[tuple[int, str]] = []
    leads: list[tuple[int, str]] = []
    opening = False
    for block in blocks:
        text, starts, locations = _flattened(block, reading)
        if block.kind == "heading" and not block.pieces:
            headings, leads = [], []
        if not text:
            continue
        reading.spend(len(text))
        lines.append(text)
        kind = block.kind
        if kind == "heading":
            headings = [*(h for h in headings if h[0] < block.level), (block.level, text[:_SECTION_CHARS])]
            # It opens a section either way, but a sentence must be accounted for by a translation.
            kind = "heading" if only_names_a_topic(text, block.guessed) else "sentence"
        section = " > ".join(title for _, title in headings)
        depth = {"item": block.level, "row": 1000}.get(block.kind, -1)
        leads = [lead for lead in leads if lead[0] < depth]
        if block.kind == "row" and leads and leads[-1][0] >= 0 and not opening:
            leads = []  # a list does not introduce the table after it
        lead_in = leads[-1][1] if leads else None
        level = len(headings) if block.kind == "heading" else 0
        cells, headers = (
            tuple(_flattened(TextBlock("row", [(cell, locations[0])]), reading)[0] for cell in row)
            for row in (block.cells, block.headers)
        )
        for start, end in [(0, len(text))] if kind in ("heading", "row") else split(text):
            reading.budget.check()
            location = locations[bisect_right(starts, start) - 1]
            name, said = f"s{len(found) + 1}", text[start:end]
            found.append(Sentence(name, said, kind, section, location, lead_in, level, cells, headers))
            level = 0
        opening = opening if block.kind == "row" else text.endswith(":")
        if kind != "heading" or opening:
            leads.append((depth, found[-1].id))
    return "\n".join(lines), tuple(found)


def split(text: str) -> Iterator[tuple[int, int]]:
    """The sentences of a paragraph whose words are one space apart."""
    bracketed = {at for found in _BRACKETS.finditer(text) for at in range(found.start(), found.end())}
    start = 0
    for found in _END.finditer(text):
        end = found.start(2 if found[1] else 3)
        if end in bracketed or found.end() == len(text):
            continue
        if not found[1] or _ends_sentence(text, start, found):
            yield start, end
            start = found.end()
    yield start, len(text)


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    following = text[stop.end() : stop.end() + 40].split(" ")[0].lstrip(_OPENING)
    if not following or following[0].islower() or following[0] in ",;:.-–—":
        return False
    if stop[1] != ".":
        return True
    before = text[max(start, stop.start() - 40) : stop.start()]
    if _LABEL.fullmatch(before):
        return False
    word = before.rpartition(" ")[2].lstrip(_OPENING).lower()
    words = _words()
    if word in words["never"]:
        return False
    if word in words["before_number"]:
        return following[0].isalpha() and not following.isupper() and not re.search(r"\d", following)
    if word in words["doubtful"] or _INITIALS.fullmatch(word):
        return following.lower().rstrip(",") in words["openers"]
    return True


@cache
def _words() -> dict[str, set[str]]:
    words: dict[str, set[str]] = {}
    for line in files(__package__).joinpath("abbreviations.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            kind, _, listed = line.partition(":")
            words.setdefault(kind, set()).update(listed.split())
    return words


def _flattened(block: TextBlock, reading: ReadContext) -> tuple[str, list[int], list[str]]:
    """A block's text on one line, with the offset and the location of each piece."""
    parts: list[str] = []
    starts: list[int] = []
    locations: list[str] = []
    length, spaced = 0, True
    for text, location in block.pieces:
        if _DECEIVING.search(text):
            reading.warn("document-left-out", f"invisible characters at {location} are left out")
        text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
        text = re.sub(r"\s+", " ", _DECEIVING.sub("", _UNSEEN.sub("", text)))
        text = unicodedata.normalize("NFC", text.lstrip(" ") if spaced else text)
        if text:
            parts.append(text.encode(errors="replace").decode())
            starts.append(length)
            locations.append(location)
            length, spaced = length + len(text), text.endswith(" ")
    return "".join(parts).rstrip(" "), starts, locations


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
    reading = ReadContext(os.path.basename(os.fspath(path)), budget or Budget(), progress)
    data = _contents(os.fspath(path), reading)
    kind = _format(data, reading)
    blocks: Iterable[TextBlock]
    if kind == "PDF":
        from asp_policy._documents.pdf import pdf_blocks

        blocks = pdf_blocks(data, reading)
    elif kind == "DOCX":
        from asp_policy._documents.docx import docx_blocks

        blocks = docx_blocks(data, reading)
    else:
        source = (decode_html if kind == "HTML" else decode)(data, reading.name)
        data = source.encode()  # so that other line ends, as a checkout may give, are the same document
        readers: dict[str, Callable[[str, ReadContext], Iterable[TextBlock]]]
        readers = {"Markdown": markdown_blocks, "HTML": html_blocks, "JSON": _json_blocks}
        blocks = readers.get(kind, text_blocks)(source, reading)
    text, sentences = sentences_of(blocks, reading)
    if not sentences:
        refusal = reading.refusal("it holds no text", code="document-empty")
        raise type(refusal)(*refusal.diagnostics, *reading.warnings())
    if progress and kind != "PDF":
        progress(1, 1)
    return Document(reading.name, "sha256:" + sha256(data).hexdigest(), text, sentences, reading.warnings())


def _contents(path: str, reading: ReadContext) -> bytes:
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode):
            cause = "it is a folder, not a file" if stat.S_ISDIR(mode) else "it is not an ordinary file"
            raise reading.refusal(cause, code="file")
        with open(path, "rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except FileNotFoundError:
        raise ReadContext(path, reading.budget).refusal("there is no such file", code="file") from None
    except (OSError, ValueError) as problem:
        raise reading.refusal(
            (getattr(problem, "strerror", None) or str(problem)).lower(), code="file"
        ) from None
    if len(data) > MAX_DOCUMENT_BYTES:
        raise too_large(reading.name, MAX_DOCUMENT_BYTES)
    if not data:
        raise reading.refusal("it is empty", code="document-empty")
    return data


def _format(data: bytes, reading: ReadContext) -> str:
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


def _json_blocks(text: str, reading: ReadContext) -> Iterable[TextBlock]:
    """Line by line as it is written, but for escaped letters, which a quotation would spell out."""

    def letter(escape: re.Match[str]) -> str:
        if escape[0] == "\\\\":
            return escape[0]
        found = bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
        return found if found.isprintable() and not found.isascii() else escape[0]

    for number, line in enumerate(text.split("\n"), 1):
        yield TextBlock("row", [(re.sub(r"\\\\|(?:\\u[0-9a-fA-F]{4})+", letter, line), f"line {number}")])
