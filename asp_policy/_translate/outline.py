"""A document as the translation sees it: its sections, what each sentence refers to, and its parts."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

from asp_policy._base.errors import error, nearest, shorten
from asp_policy._documents.document import Sentence
from asp_policy._llm.requests import quoted
from asp_policy._translate.tables import Table, tables_in

Part = Sequence[Sentence]

PART_SIZE = 18_000  # characters
_LONGEST_PASSAGE = 4000
_LONGEST_CONTEXT = 14_000
_LONGEST_TERM = 8  # words

_DEFINITIONS = [
    re.compile(pattern)
    for pattern in (
        r"[\"“‘]([^\"“”‘’]{2,60})[\"”’],? (?:means?|shall mean|refers? to|includes?|is|are)\b",
        r"^(?:[\d.()]+ )?(?:An? |The )?([\w -]{2,60}?) (?:means|shall mean|is defined as|refers to)\b",
        r"\((?:the |an? )?[\"“]([^\"“”]{2,60})[\"”]\)",
    )
]
_GLOSSARY = re.compile(r"definitions?|glossary|defined terms", re.I)
_GLOSSARY_ENTRY = re.compile(r"^(?:[\d.()]+ )?(?:An? |The )?([\w -]{2,60}?)(?::| [-–—] | is | are )")
_UNIT = r"(?i:§§?|\b(?:section|clause|article|paragraph|part|rule|chapter|appendix|annex|schedule|table)s?)"
_NUMBER = r"(?:\d{1,3}(?:\.\d{1,3})*|[A-Z]|[IVX]{2,5})\b"
_REFERENCE = re.compile(rf"{_UNIT} ?({_NUMBER}(?:(?:\(\w+\))*(?:, | and | or | to |[-–]){_NUMBER})*)")
_LABEL = re.compile(rf"{_UNIT} ?({_NUMBER})|(\d{{1,3}}(?:\.\d{{1,3}})*)[.)]? ")
_POINTERS = {"see", "under", "section", "per", '"'}


class Outline:
    """`sections` picks some by their headings. What they refer to comes along, and so do those `kept`."""

    def __init__(
        self, sentences: Sequence[Sentence], sections: Sequence[str] = (), kept: Collection[str | None] = ()
    ) -> None:
        self.all = tuple(sentences)
        if sections:
            whole = Outline(sentences)
            named = {s.id for section in sections for s in whole._named(section)}
            named.update(s.id for s in sentences if (s.section or None) in kept)
            named.update(whole.with_lead_ins([*named, *whole.cited(named)]))
            self.all = tuple(s for s in sentences if s.id in named or (s is sentences[0] and s.level))
        self._places = {sentence.id: at for at, sentence in enumerate(self.all)}
        self.tables = tables_in(self.all)
        self.table_of = {row.id: table for table in self.tables for row in table.rows}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Sentence:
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
        found = set()
        for name in names:
            while name in self and name not in found:
                found.add(name)
                name = self[name].lead_in or ""
        return self.ordered(found)

    def part(self, names: Iterable[str]) -> Part:
        return tuple(self[name] for name in self.ordered(names))

    def quote(self, names: Iterable[str]) -> str:
        return " ".join(sentence.text for sentence in self.part(names))

    def place(self, names: Iterable[str]) -> str:
        """Each section that they stand in, with the location of the first of them there."""
        places: dict[str, str] = {}
        for sentence in self.part(names):
            places.setdefault(
                sentence.section, ", ".join(filter(None, [sentence.section, sentence.location]))
            )
        return "; ".join(places.values())

    @cached_property
    def passages(self) -> list[Part]:
        """The sections, with a long one cut into several. A table is never cut."""
        found: list[Part] = []
        for _, section in groupby(self.all, lambda sentence: sentence.section):
            runs = groupby(section, lambda s: self.table_of[s.id].head[0] if s.id in self.table_of else s.id)
            pieces: list[list[Sentence]] = []
            for key, run in runs:
                if pieces and pieces[-1][-1].id == key:
                    pieces[-1] += run
                else:
                    pieces.append(list(run))
            found += self._packed(pieces, _LONGEST_PASSAGE)
        return found

    def parts(self, only: Collection[str] | None = None, size: int = PART_SIZE) -> list[Part]:
        """Whole passages, packed for a call each. With `only`, those that hold one of these sentences."""
        wanted = [p for p in self.passages if only is None or any(sentence.id in only for sentence in p)]
        return [part for part in self._packed(wanted, size) if any(s.kind != "heading" for s in part)]

    @cached_property
    def is_one_part(self) -> bool:
        return len(self.parts()) == 1

    @cached_property
    def links(self) -> dict[str, set[str]]:
        """For each sentence, those that define its terms, and those of the clauses that it refers to."""
        terms, titles, labels = self._targets()
        links: dict[str, set[str]] = {}
        for sentence in self.all:
            found, words = set[str](), _words(sentence.text)
            for start in range(len(words)):
                for end in range(start + 1, min(start + _LONGEST_TERM, len(words)) + 1):
                    found.update(terms.get(phrase := words[start:end], ()))
                    if phrase in titles and _POINTERS.intersection(words[max(0, start - 2) : end + 1]):
                        found.update(titles[phrase])
            for reference in _REFERENCE.finditer(sentence.text):
                if reference.start() or not sentence.level:
                    found.update(s for label in _labels_in(reference[1]) for s in labels.get(label, ()))
            if found := found - {sentence.id}:
                links[sentence.id] = found
        return links

    def cited(self, names: Iterable[str]) -> list[str]:
        """What these refer to, directly or not, the nearest first."""
        seen = set(frontier := list(names))
        found: list[str] = []
        while frontier:
            frontier = list(self.ordered({s for name in frontier for s in self.links.get(name, ())} - seen))
            seen.update(frontier)
            found += frontier
        return found

    def context(self, part: Part, also: Iterable[str] = ()) -> Part:
        """What is needed to read the part, from outside it."""
        own = {sentence.id for sentence in part}
        room, found = _LONGEST_CONTEXT, []
        for name in dict.fromkeys([*self.with_lead_ins([*own, *also]), *self.cited(own)]):
            if name not in own and (room := room - self._size([self[name]])) >= 0:
                found.append(name)
        return self.part(set(self.with_lead_ins(found)) - own)

    def listing(self, label: str, part: Part, *, with_figures: bool = False) -> str:
        """For a prompt: each sentence with its id, under its headings."""
        lines, section = [], ""
        shown: list[Table] = []
        for s in part:
            above = s.section.rpartition(" > ")[0] if s.level else s.section
            if above and above != section and not (s.level and section.startswith(f"{above} > ")):
                lines.append(f"(under: {one_line(above)})")
            section = s.section
            if (table := self.table_of.get(s.id)) is None:
                mark = "#" * s.level or {"item": "-", "row": "|"}.get(s.kind, "")
                lines.append(f"{s.id}: {mark}{' ' * bool(mark)}{one_line(s.text)}")
            elif table not in shown:
                shown.append(table)
                lines += table.described(with_figures=with_figures)
        return quoted(label, "\n".join(lines) or "(none)")

    def _size(self, part: Part) -> int:
        def size(sentence: Sentence) -> int:
            if table := self.table_of.get(sentence.id):
                return table.shown_length // len(table.rows)
            return len(sentence.text) + 8

        return sum(map(size, part))

    def _packed(self, pieces: Sequence[Part], size: int) -> Iterator[Part]:
        part: list[Sentence] = []
        used = 0
        for piece in pieces:
            if part and used + self._size(piece) > size:
                yield tuple(part)
                part, used = [], 0
            part += piece
            used += self._size(piece)
        if part:
            yield tuple(part)

    def _extent(self, sentence: Sentence) -> list[str]:
        """A heading's section; or a sentence with the rest of its paragraph, and the list that it opens."""
        found = {sentence.id: None}
        for at in range(self._places[sentence.id] + 1, len(self.all)):
            other = self.all[at]
            if sentence.level:
                belongs = not 0 < other.level <= sentence.level and other.section.startswith(sentence.section)
            else:
                belongs = other.lead_in in found or (other.location == sentence.location and not other.level)
                belongs = belongs and not (
                    sentence.location.startswith("page") and other.lead_in not in found
                )
            if not belongs:
                break
            found[other.id] = None
        return list(found)

    def _targets(self) -> tuple[dict[tuple[str, ...], list[str]], ...]:
        """The sentences that each defined term, each heading's words and each number stand for."""
        terms, titles, labels, numbered = (defaultdict[tuple[str, ...], list[str]](list) for _ in range(4))
        for sentence in self.all:
            label = _LABEL.match(sentence.text)
            if sentence.level:
                title = sentence.text[label.end() :] if label else sentence.text
                titles[_words(title)] += self._extent(sentence)
            if label and (number := label[1] or label[2]):
                levels = number.split(".")
                # A bare number that is no heading's may as well be that of an item in any list.
                for depth in range(1, len(levels) + 1):
                    is_clause = sentence.level or len(levels) > 1
                    (labels if is_clause else numbered)[tuple(levels[:depth])] += self._extent(sentence)
            patterns = [*_DEFINITIONS, *[_GLOSSARY_ENTRY] * bool(_GLOSSARY.search(sentence.section))]
            for term in {
                _words(found[1]) for pattern in patterns for found in pattern.finditer(sentence.text)
            }:
                if term not in (("thi",), ("that",), ("it",)):
                    terms[term] += self._extent(sentence)
        return terms, titles, numbered | labels

    def _named(self, section: str) -> list[Sentence]:
        headings = [sentence for sentence in self.all if sentence.level]
        found = [
            name
            for heading in headings
            if _words(section) in _names_of(heading.text)
            for name in self._extent(heading)
        ]
        if not found:
            titles = [heading.text for heading in headings]
            advice = nearest(section, titles) or f"its headings are: {shorten('; '.join(titles)) or 'none'}"
            raise error("usage", f"the document has no section `{shorten(section)}`", advice=advice)
        return [self[name] for name in found]


def _names_of(heading: str) -> list[tuple[str, ...]]:
    """The whole of it, its number, and its words."""
    label = _LABEL.match(heading)
    parts = [label[1] or label[2], label[0], heading[label.end() :]] if label else []
    return list(map(_words, [heading, *parts]))


def _labels_in(text: str) -> Iterator[tuple[str, ...]]:
    for first, last in re.findall(rf"({_NUMBER})(?:(?: to |[-–])({_NUMBER}))?", re.sub(r"\(\w+\)", "", text)):
        *stem, low = first.split(".")
        high = last.rpartition(".")[2]
        span = range(int(low), int(high) + 1) if low.isdigit() and high.isdigit() else ()
        yield from ((*stem, str(number)) for number in span)
        yield from (tuple(label.split(".")) for label in (first, last) if label)


def _words(text: str) -> tuple[str, ...]:
    """Singular and plural come out alike."""
    words = re.findall(r'\w+|"', re.sub("[“”]", '"', text.casefold()))
    return tuple(re.sub(r"ies$", "y", word).removesuffix("s") or word for word in words)


def stems(text: str) -> set[str]:
    """To match a name, such as `cost_eur` or `costEur`, with the words of a text."""
    return set(_words(re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", text)))


def one_line(text: str) -> str:
    """Text with no line break or control character, which could end an annotation or steer a terminal."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    return " ".join(text.split())
