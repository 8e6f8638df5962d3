"""Splits blocks into sentences. In doubt it does not split: a long sentence loses nothing."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from asp_policy._documents.document import Block, Reading, Sentence
from asp_policy._documents.headings import only_names_a_topic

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


def sentences_of(blocks: Iterable[Block], reading: Reading) -> tuple[str, tuple[Sentence, ...]]:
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
        for start, end in [(0, len(text))] if kind in ("heading", "row") else split(text):
            reading.budget.check()
            location = locations[bisect_right(starts, start) - 1]
            found.append(Sentence(f"s{len(found) + 1}", text[start:end], kind, section, location, lead_in))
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


def _flattened(block: Block, reading: Reading) -> tuple[str, list[int], list[str]]:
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
