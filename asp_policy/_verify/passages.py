"""A question or an answer, as words in clauses. A quotation is always read with the clause around it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from asp_policy._verify.words import AUXILIARIES, stem

# A figure and a contraction are each one word, so `500` is not in `2,500`, nor `can` in `can't`.
# A sign such as a cross is a word too: it can reverse what stands beside it.
_WORD = re.compile(r"""\d+(?:[.,]\d+)*|[^\W\d_]+(?:'[^\W\d_]+)*|[^\w\s.,;:!?'"()\[\]*`#•…-]""")
_NUMBERING = re.compile(r"^[ \t]*\d{1,2}[.)](?=[ \t]+[^\W\d])", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?…]\S*\s|\n\s*[\n*•#-]")
_CLAUSE_END = re.compile(r"[,;:()]|\s-|-\s|--")
_OPENERS = frozenset({
    "and", "but", "because", "since", "although", "though", "so", "while", "whereas", "which", "if", "unless",
    "until", "once", "when", "without", "provided", "assuming", "except", "then", "however",
})  # fmt: skip
_LOOK_ALIKES = str.maketrans("’‘ʼ“”„«»–—‐‑−\u00a0\u202f", '\'\'\'"""""-;---  ')


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # in lower case
    stem: str
    start: int
    end: int
    clause: int
    sentence: int


def folded(text: str) -> str:
    """Text in lower case, with plain punctuation and digits, and with every character in its place."""
    plain = (str(unicodedata.decimal(c, c)) for c in text.translate(_LOOK_ALIKES))
    return "".join(c.lower() if len(c.lower()) == 1 else c for c in plain)


def visible(text: str) -> str:
    """Without the invisible characters that could split a `not` in two."""
    return "".join(c for c in unicodedata.normalize("NFC", text) if unicodedata.category(c) != "Cf")


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(visible(text)))


class Passage:
    """A stretch of it is a `range` of the positions of its words."""

    def __init__(self, text: str) -> None:
        self.text = text = visible(text)
        self.plain = _NUMBERING.sub(lambda match: "•".rjust(len(match[0])), folded(text))
        self.words: list[Word] = []
        self.asking: set[int] = set()  # the sentences that end with a question mark
        self._clauses: dict[int, range] = {}
        clause = sentence = end = 0
        for position, match in enumerate(_WORD.finditer(self.plain)):
            gap, word = self.plain[end : match.start()], match[0]
            before = self.words[-1].text if self.words else ""
            self.asking.update([sentence] if "?" in gap else [])
            sentence += (ends := bool(_SENTENCE_END.search(gap)))
            opens = word in _OPENERS and before not in ("only", "not")
            opens = opens or bool(
                re.match(r"(?:only (?:if|when|once)|with no|as long as)\b", self._rest(match))
            )
            # A line that goes on in lower case was only wrapped.
            breaks = "\n" in gap and not text[match.start()].islower()
            clause += bool(ends or opens or breaks or _CLAUSE_END.search(gap))
            self.words.append(Word(word, stem(word), match.start(), end := match.end(), clause, sentence))
            self._clauses[clause] = range(self._clauses.get(clause, [position])[0], position + 1)
        self.asking.update([sentence] if "?" in self.plain[end:] else [])

    def _rest(self, match: re.Match[str]) -> str:
        return self.plain[match.start() : match.start() + 20]

    def find(self, quotation: str) -> list[range]:
        """Each place where its words stand, whole and in order."""
        wanted, own = words_of(_NUMBERING.sub("", quotation)), [word.text for word in self.words]
        size = len(wanted)
        starts = (start for start, word in enumerate(own) if wanted and word == wanted[0])
        return [range(start, start + size) for start in starts if own[start : start + size] == wanted]

    def clauses(self, stretch: Iterable[int]) -> list[range]:
        """The whole of each clause that a stretch touches."""
        return [self._clauses[n] for n in dict.fromkeys(self.words[position].clause for position in stretch)]

    def sentences(self, stretch: Iterable[int]) -> list[int]:
        """The positions of all the words of each sentence that a stretch touches."""
        touched = {self.words[position].sentence for position in stretch}
        return [position for position, word in enumerate(self.words) if word.sentence in touched]

    def asked(self) -> list[range]:
        """The clauses that ask something."""
        clauses = [c for c in self._clauses.values() if self.words[c.start].sentence in self.asking]
        opening = [[word for word in self.said(c) if word not in _OPENERS][:1] for c in clauses]
        direct = [c for c, first in zip(clauses, opening, strict=True) if not AUXILIARIES.isdisjoint(first)]
        return direct or clauses

    def said(self, stretch: Iterable[int]) -> list[str]:
        return [self.words[position].text for position in stretch]

    def stems(self, stretch: Iterable[int]) -> set[str]:
        return {self.words[position].stem for position in stretch}

    def quote(self, stretch: range) -> str:
        return self.text[self.words[stretch[0]].start : self.words[stretch[-1]].end]

    def between(self, start: int, end: int) -> range:
        """The words that overlap these characters."""
        inside = [n for n, word in enumerate(self.words) if word.end > start and word.start < end]
        return range(inside[0], inside[-1] + 1) if inside else range(0)


def runs(positions: Iterable[int]) -> list[range]:
    found: list[range] = []
    for position in sorted(set(positions)):
        if found and found[-1].stop == position:
            found[-1] = range(found[-1].start, position + 1)
        else:
            found.append(range(position, position + 1))
    return found
