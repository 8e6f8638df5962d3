"""Finds headings, paragraphs, items and rows in lines that have no markup: plain text and PDF."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from asp_policy._documents.document import Block, Reading
from asp_policy._documents.headings import HANGING, is_title, numbering_depth
from asp_policy._documents.numbering import BULLET, LABEL
from asp_policy._documents.tables import Row, row_blocks

_CLOSED = re.compile(r"""[.!?:;。][\"'”’)]*$|[,;] (?:and|or)$""")
_SHORT_LINE = 40  # characters: a line with no more has hardly been wrapped
_RULE = re.compile(r"[-=_*~+|: ]{3,}")
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
_BROKEN_WORD = re.compile(r"([^\W\d]+)[-‐\u00ad]$")


@dataclass(slots=True)
class Line:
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


def text_blocks(text: str, reading: Reading, first_line: int = 1) -> Iterator[Block]:
    written = [line.rstrip() for line in text.replace("\f", " ").split("\n")]
    width = min(80, max(map(len, written)))
    lines: list[Line] = []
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
        lines.append(Line(stripped, f"line {number}", indent, apart, cells=_cells(stripped)))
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


def line_blocks(lines: list[Line], reading: Reading) -> Iterator[Block]:
    words = {word.lower() for line in lines for word in _WORD.findall(line.text)}
    prose: list[Line] = []
    for _, group in groupby(lines, lambda line: bool(line.cells)):
        for run in _runs(list(group)):
            if len(run) > 1 and len({len(line.cells) for line in run}) < len(run) and run[0].cells:
                yield from _prose(prose, words, reading)
                yield from row_blocks([Row(line.cells, line.location, line.header) for line in run], reading)
                prose = []
            else:
                prose += run
    yield from _prose(prose, words, reading)


def _runs(lines: list[Line]) -> Iterator[list[Line]]:
    """Lines with a gap between them are not one table."""
    starts = [at for at, line in enumerate(lines) if at == 0 or line.apart]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        yield lines[start:end]


def _prose(lines: list[Line], words: set[str], reading: Reading) -> Iterator[Block]:
    blocks: list[Block] = []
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
            blocks.append(Block("heading", [(line.text, line.location)], line.heading, not line.marked))
            lists = []
        elif marker:
            _nest(lists, round(line.indent), marker[0].strip())
            text = line.text[marker.end() :] if marker.re is BULLET else line.text
            blocks.append(Block("item", [(text, line.location)], len(lists)))
        else:
            lists = [open_list for open_list in lists if open_list[0] + 1 < line.indent]
            blocks.append(Block("item" if lists else "sentence", [(line.text, line.location)], len(lists)))
    return iter(blocks)


def _unhead_wrapped(lines: list[Line]) -> None:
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


def _marker(line: Line, before: Line | None, in_list: bool) -> re.Match[str] | None:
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


def _continues(line: Line, before: Line, block: Block, lists: list[tuple[int, str]]) -> bool:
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


def _append(block: Block, line: Line, words: set[str]) -> None:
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
