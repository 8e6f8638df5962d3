"""Reads a PDF, and names each page whose text may be incomplete."""

from __future__ import annotations

import io
import logging
import re
import threading
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.resources import files
from typing import Any

from asp_policy._base.errors import PolicyError, needs
from asp_policy._documents.document import ReadContext, TextBlock, end_of_sections
from asp_policy._documents.structure import line_blocks

with needs("documents"):
    from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
    from pdfminer.pdfinterp import PDFResourceManager
    from pdfminer.pdfpage import PDFPage
    from pdfminer.pdfparser import PDFParser
    from pdfminer.pdftypes import PDFStream, resolve1
    from pdfminer.psparser import literal_name
    from pdfminer.utils import Matrix, apply_matrix_pt, decode_text

    from asp_policy._documents.pdf_layout import lines_of
    from asp_policy._documents.pdf_page import (
        FIRST_UNNAMED,
        Gatherer,
        Interpreter,
        PageContent,
        Point,
        apply_shapes,
        in_reading_order,
        runs_of,
        strike_out,
        warn_of_changes,
    )

MAX_STREAM_BYTES = 256 * 2**20

_OCR = "run text recognition (OCR) on it, or use the file that it was made from"
_UNNAMED = re.compile(f"[{chr(FIRST_UNNAMED)}-{chr(FIRST_UNNAMED + 0xFFF0)}]")
_LEFTWARD = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PICTURE_SHARE = 0.04  # of a page: less is a logo
_OUTLINED_CURVES = 500  # so many are letters drawn as shapes, or a diagram


def pdf_blocks(data: bytes, reading: ReadContext) -> list[TextBlock]:
    for start in re.finditer(rb"(?<!end)stream\r?\n", data):
        _unpacks(data, start.end(), reading)
    try:
        with _complaints() as complaints:
            pages, damaged = _pages(data, reading, complaints)
    except PolicyError:
        raise
    except PDFEncryptionError:
        raise reading.refusal("it is encrypted", "save a copy that needs no password") from None
    except Exception:  # the library fails in many ways on a damaged file
        raise reading.refusal("the PDF is damaged", "fetch or export it again") from None
    drawn = [page for page in pages if page.pictured > _PICTURE_SHARE or page.curves > _OUTLINED_CURVES]
    blank = [page.number for page in pages if not (page.runs or page.struck or page.number in damaged)]
    if damaged and not any(page.runs for page in pages):
        raise reading.refusal("the PDF is damaged", "fetch or export it again")
    if drawn and len(blank) == len(pages):
        raise reading.refusal("it is a scan, with pictures in place of text", _OCR, "document-scanned")
    pictured = [page.number for page in drawn if page.runs]
    leftward = [page.number for page in pages if any(_LEFTWARD.search(run.text) for run in page.runs)]
    for code, numbers, message, advice in (
        ("damaged", damaged, "the file is damaged, and text may be missing from {}", "export it again"),
        ("scanned", blank, "no text was found on {}, which may be a scan", _OCR),
        ("picture", pictured, "any words in the pictures on {} are not read", _OCR),
        ("order", leftward, "right-to-left text on {} may be read backward", "use a DOCX or HTML copy"),
    ):
        if numbers:
            reading.warn(f"document-{code}", message.format(_listed(numbers)), advice)
    _name_glyphs(pages, reading)
    body, margins = lines_of(pages, reading)
    return [*line_blocks(body, reading), end_of_sections(), *line_blocks(margins, reading)]


def _pages(data: bytes, reading: ReadContext, complaints: list[str]) -> tuple[list[PageContent], list[int]]:
    document = PDFDocument(PDFParser(io.BytesIO(data)))
    sources = list(PDFPage.create_pages(document))
    promised = resolve1(resolve1(document.catalog.get("Pages", {})).get("Count"))
    if (isinstance(promised, int) and promised > len(sources)) or b"%%EOF" not in data[-4096:]:
        raise reading.refusal("the PDF is cut short or lacks pages", "fetch or export it again")
    resources = PDFResourceManager()
    device = Gatherer(resources, reading)
    pages, damaged = [], []
    for number, source in enumerate(sources, 1):
        left, bottom, right, top = source.mediabox
        size = [abs(right - left) or 1, abs(top - bottom) or 1][:: -1 if source.rotate % 180 else 1]
        complaints.clear()
        device.start(page := PageContent(number, size[0], size[1]))
        marked: list[list[Point]] = []
        try:
            complaints += [
                "content" for stream in source.contents if not _is_whole(resolve1(stream), reading)
            ]
            Interpreter(resources, device).process_page(source)
            if page.pictured > 0.5 and len(page.unseen) > len(device.glyphs):
                device.start(page := PageContent(number, size[0], size[1]), keep_invisible=True)
                Interpreter(resources, device).process_page(source)
                message = f"page {number} is a scan with recognised text, which may be misread"
                reading.warn("document-recognised", message, "compare its figures with the page")
            marked = _read_annotations(source, device.page_matrix, number, reading)
        except PolicyError:
            raise
        except Exception:
            complaints.append("failure")
        glyphs = in_reading_order(device.glyphs, reading)
        strike_out(glyphs, marked, page, reading)
        page.runs = runs_of(glyphs)
        if complaints:
            damaged.append(number)
        reading.left_out("hidden text", page.unseen, f"page {number}")
        reading.spend(sum(len(run.text) for run in page.runs))
        apply_shapes(page, reading)
        pages.append(page)
        if reading.progress:
            reading.progress(number, len(sources))
    return pages, damaged


def _is_whole(stream: Any, reading: ReadContext) -> bool:
    """The library reads what it can of a broken stream, and says nothing."""
    if not isinstance(stream, PDFStream):
        return False
    packed = stream.get_rawdata() or b""
    if packed and [literal_name(name) for name, _ in stream.get_filters()] == ["FlateDecode"]:
        if stream.decipher:
            packed = stream.decipher(stream.objid or 0, stream.genno or 0, packed, stream.attrs)
        return _unpacks(packed, 0, reading)
    return bool(stream.get_data()) or len(packed) < 32


def _read_annotations(
    source: PDFPage, matrix: Matrix, number: int, reading: ReadContext
) -> list[list[Point]]:
    """Reports comments and fields, and returns the corners of each area that is marked as struck out."""
    areas: list[list[Point]] = []
    for annotation in map(resolve1, resolve1(source.annots) or ()):
        if not isinstance(annotation, dict) or (kind := literal_name(annotation.get("Subtype"))) == "Link":
            continue
        place = resolve1(annotation.get("QuadPoints")) or resolve1(annotation.get("Rect"))
        if kind == "StrikeOut" and place:
            xy = [float(resolve1(value)) for value in place]
            corners = [apply_matrix_pt(matrix, point) for point in zip(xy[::2], xy[1::2], strict=True)]
            areas += [corners[at : at + 4] for at in range(0, len(corners), 4)]
        elif kind in ("StrikeOut", "Redact"):
            warn_of_changes(number, reading)
        text = resolve1(annotation.get("V") or annotation.get("Contents"))
        if isinstance(text, bytes):
            reading.left_out("a comment or a form's field", decode_text(text), f"page {number}")
    return areas


def _unpacks(data: bytes, start: int, reading: ReadContext) -> bool:
    """Whether a whole stream starts there. One that is vast is refused, as the library has no limit."""
    unpacker, size = zlib.decompressobj(), 0
    for at in range(start, len(data), 2**14):
        reading.budget.check()
        try:
            size += len(unpacker.decompress(data[at : at + 2**14]))
        except zlib.error:
            return False
        if size > MAX_STREAM_BYTES:
            cause = f"a part of it unpacks to more than {MAX_STREAM_BYTES // 2**20} MB"
            raise reading.refusal(cause, code="too-large")
        if unpacker.eof:
            return True
    return False


@contextmanager
def _complaints() -> Iterator[list[str]]:
    """The library logs the text that it skips, and carries on."""
    found: list[str] = []
    thread = threading.get_ident()

    class Listener(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread and re.search("Data loss|render string|show text", str(record.msg)):
                found.append(str(record.msg))

    logger, listener = logging.getLogger("pdfminer"), Listener(logging.WARNING)
    logger.addHandler(listener)
    try:
        yield found
    finally:
        logger.removeHandler(listener)


def _name_glyphs(pages: list[PageContent], reading: ReadContext) -> None:
    """Word processors often leave a ligature unnamed, so that "time" comes out as "&me"."""
    words: dict[str, set[str]] = defaultdict(set)
    for word in {word for page in pages for run in page.runs for word in run.text.split()}:
        for glyph in _UNNAMED.findall(word):
            words[glyph].add(word[:60].lower().replace("ﬁ", "fi"))
    if not words:
        return
    listed = files(__package__).joinpath("ligature_words.txt").read_text("utf-8").splitlines()[1:]
    parts = {letters: rest.split() for letters, _, rest in (line.partition(":") for line in listed)}
    names: dict[int, str] = {}
    for glyph, seen in words.items():
        reading.budget.check()
        votes: Counter[str] = Counter()
        for word in seen:
            fitting = [
                (len(p), name) for name in parts for p in parts[name] if p.replace(name, glyph, 1) in word
            ]
            votes.update(name for _, name in sorted(fitting)[-1:])
        (best, most), (_, second) = [*votes.most_common(2), ("", 0), ("", 0)][:2]
        names[ord(glyph)] = "•" if seen == {glyph} and _only_starts(glyph, pages) else "\ufffd"
        if most > 2 * second and most * 3 >= len(seen):
            names[ord(glyph)] = best
    guessed: set[int] = set()
    unread: set[int] = set()
    for page in pages:
        for run in page.runs:
            for glyph in _UNNAMED.findall(run.text):
                if names[ord(glyph)] != "•":
                    (unread if names[ord(glyph)] == "\ufffd" else guessed).add(page.number)
            run.text = run.text.translate(names)
    text = "".join(run.text for page in pages for run in page.runs)
    if text.count("\ufffd") * 2 > len(text):
        raise reading.refusal("its fonts do not say which letters they draw", _OCR)
    if guessed:
        message = f"joined letters such as `ti` on {_listed(guessed)} were inferred from their words"
        reading.warn("document-inferred", message)
    if unread:
        reading.warn(
            "document-glyphs", f"characters on {_listed(unread)} are unreadable, and shown as �", _OCR
        )


def _only_starts(glyph: str, pages: list[PageContent]) -> bool:
    return not any(glyph in run.text[1:] for page in pages for run in page.runs)


def _listed(numbers: Iterable[int]) -> str:
    spans: list[list[int]] = []
    for number in sorted(numbers):
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    text = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
    return f"page {text}" if text.isdigit() else f"pages {text}"
