"""The document's sentences: as the model sees them, as rules quote them, and in parts of a workable size."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby

from asp_policy._documents.document import Document
from asp_policy._llm.prompts import quoted
from asp_policy._review.records import SentenceRecord

Part = tuple[SentenceRecord, ...]

_LONGEST_PASSAGE = 3000  # characters


class Sentences:
    def __init__(self, document: Document) -> None:
        self._document = document
        self.all: Part = tuple(
            SentenceRecord(s.id, s.text, s.section or None, s.location or None, kind=s.kind)
            for s in document.sentences
        )
        self._places = {sentence.id: at for at, sentence in enumerate(self.all)}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> SentenceRecord:
        return self.all[self._places[name]]

    @property
    def title(self) -> str | None:
        return self.all[0].text if self.all[0].kind == "heading" else None

    def ordered(self, names: Iterable[str]) -> tuple[str, ...]:
        """Those that exist, once each, in the document's order."""
        return tuple(sorted({name for name in names if name in self}, key=self._places.__getitem__))

    def last_place(self, names: Iterable[str]) -> int:
        return max((self._places[name] for name in names if name in self), default=len(self.all))

    def with_lead_ins(self, names: Iterable[str]) -> tuple[str, ...]:
        """An item of a list makes sense only with the line that opens the list."""
        cited = [self._document.sentences[self._places[name]] for name in self.ordered(names)]
        return self.ordered(s.id for item in cited for s in (*self._document.lead_ins(item), item))

    def part(self, names: Iterable[str]) -> Part:
        return tuple(self[name] for name in self.ordered(names))

    def quote(self, names: Iterable[str]) -> str:
        return " ".join(sentence.text for sentence in self.part(names))

    def place(self, names: Iterable[str]) -> str:
        """Each section that they stand in, with the location of the first of them there."""
        places: dict[str | None, str] = {}
        for sentence in self.part(names):
            places.setdefault(
                sentence.section, ", ".join(filter(None, [sentence.section, sentence.location]))
            )
        return "; ".join(places.values())

    def passages(self) -> list[Part]:
        """The sections, with a long one cut into several."""
        sections = (tuple(run) for _, run in groupby(self.all, lambda sentence: sentence.section))
        return [part for section in sections for part in _packed([(s,) for s in section], _LONGEST_PASSAGE)]

    def parts(self, size: int, only: Collection[str] | None = None) -> list[Part]:
        """Whole passages, packed up to `size` characters. With `only`, those that hold one of these."""
        wanted = [p for p in self.passages() if only is None or any(sentence.id in only for sentence in p)]
        return [part for part in _packed(wanted, size) if any(s.kind != "heading" for s in part)]


def listing(label: str, part: Iterable[SentenceRecord]) -> str:
    marks = {"heading": "# ", "item": "- ", "row": "| "}
    lines = [f"{s.id}: {marks.get(s.kind, '')}{one_line(s.text)}" for s in part]
    return quoted(label, "\n".join(lines) or "(none)")


def one_line(text: str) -> str:
    """Text with no line break or control character, which could end an annotation or steer a terminal."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    return " ".join(text.split())


def size_of(part: Iterable[SentenceRecord]) -> int:
    return sum(len(sentence.text) + 8 for sentence in part)


def _packed(pieces: Sequence[Part], size: int) -> Iterator[Part]:
    part: list[SentenceRecord] = []
    used = 0
    for piece in pieces:
        if part and used + size_of(piece) > size:
            yield tuple(part)
            part, used = [], 0
        part += piece
        used += size_of(piece)
    if part:
        yield tuple(part)
