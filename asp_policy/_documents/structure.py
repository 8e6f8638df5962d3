"""List markers, headings and table rows, and how to find them in plain text and PDF, which have no markup.

A heading needs no rule in a translation, so in doubt a line is none. A table's row is written under its
columns' headers, so that it can be read alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from asp_policy._documents.document import ReadContext, TextBlock

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃·➢➤►✓\uf000-\uf8ff]\s*|[-*+–]\s+(?=\S)|o\s+(?=[A-Z])")
LABEL = re.compile(r"(\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})[.)]|\d{1,3}(?:\.\d{1,3})+\.?)\s+(?=\S)")
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l"), (40, "xl")),
    *((10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)

HANGING = re.compile(
    r"(?:[,(&/-]|\b(?:an?|the|of|to|by|for|in|on|at|with|from|and|or|not|than|is|are|be|if|unless|per))$"
)
_STATEMENT = re.compile(
    r"\b(?:must|shall|should|may|will|can|cannot|is|are|ha(?:s|ve)|no|not|never|always|only|unless|needs?"
    r"|requires?|gets?|receives?)\b|[$€£%]"
    # As the first word, one of these only names a topic: "Prohibited items".
    r"| (?:required|prohibited|forbidden|banned|denied|allowed|permitted|mandatory)\b",
    re.I,
)
_QUESTION = re.compile(r"(?:who|what|when|where|which|why|how)\b\D*|.*\?", re.I)
_NUMBERING = re.compile(
    r"(?:(?:section|article|part|chapter|appendix|annex) \w+\W*|\d{1,2} (?=(?-i:[A-Z])))", re.I
)
_DOCUMENT = re.compile(r"\b(?:policy|handbook|manual|guidelines|procedures?|rules|terms)(?: \d{4})?$", re.I)
_SMALL_WORDS = {"a", "an", "and", "the", "of", "for", "to", "in", "on", "&"}

MAX_SPAN = 1000

_CLOSED = re.compile(r"""[.!?:;。][\"'”’)]*$|[,;] (?:and|or)$""")
_SHORT_LINE = 40  # characters: a line with no more has hardly been wrapped
_RULE = re.compile(r"[-=_*~+|: ]{3,}")
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_BROKEN_WORD = re.compile(r"([^\W\d]+)[-‐\u00ad]$")


def numeral(number: int, style: str) -> str:
    """`style` is how the first is written: "1", "a", "A", "i" or "I"."""
    if not 0 < number < 4000 or style not in ("a", "A", "i", "I"):
        return str(number)
    text = ""
    if style in "aA":
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if style.isupper() else text


def whole_number(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def raised(text: str) -> str:
    """A superscript, which must not join the number before it: 50 with footnote 1 is not 501."""
    return f"[^{text.strip()}]" if text.strip()[:1].isdigit() else text


def numbering_depth(text: str) -> int:
    found = re.match(r"\d{1,3}(?:\.\d{1,3})*(?=\.? )", text)
    return found[0].count(".") + 1 if found else 0


def could_be_heading(text: str) -> bool:
    """A rule in bold or in capitals is a rule still."""
    if len(text) > 120 or BULLET.match(text) or HANGING.search(text) or text[0].islower():
        return False
    return text.endswith("?") or not (text[-1] in ".;:!" or _STATEMENT.search(_unnumbered(text)))


def is_title(text: str) -> bool:
    """Whether its wording alone suggests a heading."""
    words = _unnumbered(text).split()
    capitalised = all(word[0].isupper() for word in words if len(word) > 4)
    plain = not re.search(r"[\d:]", "".join(words))
    return could_be_heading(text) and plain and len(words) <= (10 if capitalised else 3)


def only_names_a_topic(heading: str, guessed: bool) -> bool:
    """The file's own heading does unless it reads like a rule; a guessed one only if it is a short name."""
    text = _unnumbered(heading)
    if not text or _QUESTION.fullmatch(text):
        return True
    words = [word for word in _DOCUMENT.sub("", text).split() if word.lower() not in _SMALL_WORDS]
    if _STATEMENT.search(text) or (len(words) > 2 and re.search(r"[.;!]$", text)):
        return False
    if not guessed:
        return len(words) <= 12 and "。" not in text
    most = 4 if _DOCUMENT.search(text) else 2
    return text[0].isupper() and len(words) <= most and not re.search(r"[\d:]", "".join(words))


def _unnumbered(text: str) -> str:
    label = _NUMBERING.match(text) or LABEL.match(text)
    return text[label.end() :] if label else text


@dataclass(slots=True)
class TableRow:
    """A merged cell's text stands in each place that it covers."""

    cells: list[str]
    location: str
    header: bool = False  # the file marks it so


def row_blocks(rows: list[TableRow], reading: ReadContext) -> Iterator[TextBlock]:
    """Header rows are kept as well, so that a wrong guess at the header loses no text."""
    rows = [row for row in rows if any(row.cells)]
    if not any(row.header for row in rows):
        _guess_header(rows)
    headers: list[str] = []
    stacking = False
    for row in rows:
        if row.header and not _is_banner(row):
            headers = _stacked(headers if stacking else [], row.cells)
            text = " | ".join(row.cells)
        elif _is_banner(row) and (row.header or not headers):
            text = row.cells[0]
        elif headers:
            named = zip([*headers, *[""] * len(row.cells)], row.cells, strict=False)
            text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
        else:
            text = " | ".join(row.cells)
        stacking = row.header
        reading.spend(len(text))
        cells = tuple(row.cells) if headers else ()
        yield TextBlock(
            "row", [(text, row.location)], cells=cells, headers=() if row.header else tuple(headers)
        )


def _is_banner(row: TableRow) -> bool:
    """One cell across the whole table."""
    return len(row.cells) > 1 and len(set(row.cells)) == 1


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    pairs = zip([*upper, *[""] * len(lower)], lower, strict=False)
    return [f"{top}, {low}" if top and low and top != low else low or top for top, low in pairs]


def _guess_header(rows: list[TableRow]) -> None:
    """Two columns are as often names and values, which no row heads."""
    rows = [row for row in rows if not _is_banner(row)]
    if len(rows) < 2:
        return
    first = rows[0].cells
    if any(len(cell) > 60 or cell.endswith((".", ":")) or re.fullmatch(r"[\W\d]+", cell) for cell in first):
        return
    if not any(re.search(r"\d", cell) for cell in first):
        rows[0].header = len(first) > 2 or all(re.search(r"\d", row.cells[-1]) for row in rows[1:])


@dataclass(slots=True)
class TextLine:
    text: str
    location: str
    indent: float = 0  # in characters, roughly
    apart: bool = False  # a gap stands above it
    full: bool = True  # the next line's first word would not have fitted on it
    heading: int | None = None  # its level, if its look makes it a heading
    cells: list[str] = field(default_factory=list)  # if it is a table's row
    header: bool = False
    marked: bool = False  # as a heading, by `#` or an underline, so that it is no guess
    look: tuple[int, bool, str] | None = None  # in a PDF: its size, whether it is bold, and its font


def text_blocks(text: str, reading: ReadContext, first_line: int = 1) -> Iterator[TextBlock]:
    written = [line.rstrip() for line in text.replace("\f", " ").split("\n")]
    width = min(80, max(map(len, written)))
    lines: list[TextLine] = []
    apart, last_length = True, 0
    for number, line in enumerate(written, first_line):
        reading.budget.check()
        stripped = line.strip()
        if not stripped or _RULE.fullmatch(stripped):
            if stripped and not apart and lines[-1].cells:
                lines[-1].header = lines[-1].apart
                continue
            if stripped and not apart and lines[-1].apart and not _CLOSED.search(lines[-1].text):
                lines[-1].heading, lines[-1].marked = 1 if "=" in stripped else 2, True
            apart = True
            continue
        if lines:
            lines[-1].full = last_length + len(stripped.split()[0]) > 0.8 * width
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        lines.append(TextLine(stripped, f"line {number}", indent, apart, cells=_cells(stripped)))
        if marked := re.match(r"(#{1,6}) +(?=\S)", stripped):
            lines[-1].text, lines[-1].heading = stripped[marked.end() :], len(marked[1])
            lines[-1].marked = True
        apart, last_length = False, len(line)
    for at, one in enumerate(lines):
        alone = one.apart and at + 1 < len(lines) and (lines[at + 1].apart or not one.full)
        if alone and one.heading is None and not one.cells and is_title(one.text):
            one.heading = 2 + numbering_depth(one.text) - one.text.isupper()
    return line_blocks(lines, reading)


def is_marker(text: str) -> bool:
    """Whether it is a list's bullet or label, and no more."""
    return len(text.split()) == 1 and bool(BULLET.match(f"{text} X") or LABEL.match(f"{text} X"))


def _cells(text: str) -> list[str]:
    if "|" in text:
        cells = text.removeprefix("|").removesuffix("|").split("|")
    elif BULLET.match(text) or LABEL.match(text) or not re.search(r"\t|   ", text):
        return []
    else:
        cells = re.split(r"\t|(?<![.!? ]) {2,}", text)
    return [cell.strip() for cell in cells] if len(cells) > 1 else []


def line_blocks(lines: list[TextLine], reading: ReadContext) -> Iterator[TextBlock]:
    words = {word.lower() for line in lines for word in _WORD.findall(line.text)}
    prose: list[TextLine] = []
    for _, group in groupby(lines, lambda line: bool(line.cells)):
        for run in _runs(list(group)):
            if len(run) > 1 and len({len(line.cells) for line in run}) < len(run) and run[0].cells:
                yield from _prose(prose, words, reading)
                yield from row_blocks(
                    [TableRow(line.cells, line.location, line.header) for line in run], reading
                )
                prose = []
            else:
                prose += run
    yield from _prose(prose, words, reading)


def _runs(lines: list[TextLine]) -> Iterator[list[TextLine]]:
    """Lines with a gap between them are not one table."""
    starts = [at for at, line in enumerate(lines) if at == 0 or line.apart]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield lines[start:end]


def _prose(lines: list[TextLine], words: set[str], reading: ReadContext) -> Iterator[TextBlock]:
    blocks: list[TextBlock] = []
    lists: list[tuple[int, str]] = []  # the indent and the style of marker of each open list
    _unhead_wrapped(lines)
    for at, line in enumerate(lines):
        reading.budget.check()
        before = lines[at - 1] if at else None
        opens_list = at + 1 < len(lines) and all(BULLET.match(one.text) for one in lines[at : at + 2])
        marker = _marker(line, before, opens_list or (bool(blocks) and blocks[-1].kind == "item"))
        if before and not marker and _continues(line, before, blocks[-1], lists):
            _append(blocks[-1], line, words)
        elif line.heading is not None:
            blocks.append(TextBlock("heading", [(line.text, line.location)], line.heading, not line.marked))
            lists = []
        elif marker:
            _nest(lists, round(line.indent), marker[0].strip())
            text = line.text[marker.end() :] if marker.re is BULLET else line.text
            blocks.append(TextBlock("item", [(text, line.location)], len(lists)))
        else:
            lists = [open_list for open_list in lists if open_list[0] + 1 < line.indent]
            blocks.append(
                TextBlock("item" if lists else "sentence", [(line.text, line.location)], len(lists))
            )
    return iter(blocks)


def _unhead_wrapped(lines: list[TextLine]) -> None:
    """A line that looks like a heading is none if a sentence runs on from it, or into it."""
    for line, below in reversed(list(pairwise(lines))):
        if line.marked or below.heading is not None or BULLET.match(below.text) or LABEL.match(below.text):
            continue
        alike = line.look == below.look
        if below.text[0].islower() and (not below.apart or (alike and line.look and line.full)):
            line.heading = None
        if alike and not below.apart and (line.full or line.look):
            line.heading = None
    for above, line in pairwise(lines):
        if above.heading is None and not line.marked and not line.apart and HANGING.search(above.text):
            line.heading = None


def _marker(line: TextLine, before: TextLine | None, in_list: bool) -> re.Match[str] | None:
    """A wrapped line may start with "30." or a dash by chance."""
    found = BULLET.match(line.text) or LABEL.match(line.text)
    if not found or not before or line.apart or before.heading is not None or not found[0].isascii():
        return found
    if _CLOSED.search(before.text):
        return found
    if found.re is BULLET:
        return found if in_list or not before.full else None
    if found[0][0].isdigit() and (HANGING.search(before.text) or line.text[found.end()].islower()):
        return found if in_list and not before.full else None
    return found if in_list or not before.full else None


def _continues(line: TextLine, before: TextLine, block: TextBlock, lists: list[tuple[int, str]]) -> bool:
    if line.heading is not None or before.heading is not None:
        return line.heading == before.heading and not line.apart and before.full
    closed = _CLOSED.search(before.text)
    if not closed:
        runs_on = line.text[0].islower() or bool(HANGING.search(before.text))
        long = len(before.text) > _SHORT_LINE
        bold = line.look and line.look[1] and line.look == before.look  # both, as in a call-out
        if (runs_on or bold) and not line.apart:
            return True
        # A gap alone ends nothing, since the lines of one item or paragraph may be widely spaced.
        if block.kind == "item":
            indented = line.indent > lists[-1][0] + 1
            if (indented and (runs_on or long)) or (long and before.full and line.text[0].islower()):
                return True
        elif line.text[0].islower() or (
            long and before.full and (runs_on or (line.look and line.look == before.look))
        ):
            return True
    if line.apart:
        return False
    if block.kind == "item" and line.indent <= lists[-1][0] + 0.5 and closed:
        return before.full and line.text[0].islower()
    return before.full or line.text[0].islower()


def _nest(lists: list[tuple[int, str]], indent: int, marker: str) -> None:
    """Opens a list or returns to one, by indent or else by the style of its markers."""
    style = re.sub(r"[A-Z]+", "A", re.sub(r"[a-z]+", "a", re.sub(r"\d+", "1", marker)))
    letters = marker.strip("().")
    after_h = letters == "i" and bool(lists) and lists[-1][1].endswith(" h")
    roman_open = any(other.startswith(style.replace("a", "i") + " ") for _, other in lists)
    if re.fullmatch("[ivx]+", letters) and not after_h and (letters == "i" or roman_open):
        style = style.replace("a", "i")
    while lists and lists[-1][0] > indent + 1:
        lists.pop()
    for depth, (other_indent, other) in enumerate(lists):
        if other.startswith(style + " ") and other_indent >= indent - 1:
            del lists[depth:]
            break
    lists.append((indent, f"{style} {letters}"))


def _append(block: TextBlock, line: TextLine, words: set[str]) -> None:
    """A hyphen at a line's end goes, unless the document shows that it belongs to the word."""
    text, location = block.pieces[-1]
    broken, rest = _BROKEN_WORD.search(text[-60:]), _WORD.match(line.text)
    if broken and rest and rest[0] not in ("and", "or"):
        if rest[0][0].islower() and not _is_compound(broken[1].lower(), rest[0].lower(), words):
            block.pieces[-1] = text[:-1], location
        block.pieces.append((line.text, line.location))
    else:
        joined = re.search(r"\w[-–]$", text[-2:]) and not (rest and rest[0] in ("and", "or"))
        block.pieces.append((line.text if joined else " " + line.text, line.location))


def _is_compound(left: str, right: str, words: set[str]) -> bool:
    if left + right in words:
        return False
    halves = ("non", "self", "full", "part", "half", "well", "long", "short", "twenty", "thirty", "forty")
    wholes = ("time", "day", "week", "month", "year", "hour", "term", "based", "related", "approved")
    return f"{left}-{right}" in words or left in halves or right in wholes or "-" in right
