"""What every step of a translation works with: the document, the model's replies, and the state so far.

The provenance keeps the state, so that a later run redoes only what it must. A reply is only data: the
policy's annotations are written by our code, never by the model.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from threading import Lock
from typing import Any, Literal, TypeVar

from asp_policy._base.errors import Diagnostic, PolicyError, printable
from asp_policy._base.limits import Budget, budget_for
from asp_policy._documents.document import Document
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, prompt, quoted
from asp_policy._policy import Policy
from asp_policy._review.records import SentenceRecord

Language = Literal["lp", "srg"]
RuleKind = Literal["rule", "assume", "domain"]

SkipReason = Literal["background", "definition", "procedure", "repeat", "inexpressible"]

Part = tuple[SentenceRecord, ...]

_LONGEST_PASSAGE = 3000  # characters

MOST_REPAIRS = 3

_Reply = TypeVar("_Reply", bound=Reply)
_LONGEST_SHARED = 400_000  # characters, which leaves a current model's context room for the rules
_REPLY_TOKENS = 16_000
_MOST_HALVINGS = 2


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    name: str
    role: Literal["input", "output"]
    type: str
    text: str
    defined_by: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class VagueTerm:
    term: str
    sentence: str
    input: str


@dataclass(frozen=True, slots=True)
class DraftVocabulary:
    entries: tuple[VocabularyEntry, ...] = ()
    vague: tuple[VagueTerm, ...] = ()


@dataclass(frozen=True, slots=True)
class DraftRule:
    name: str
    kind: RuleKind
    sentences: tuple[str, ...]
    assumption: str
    code: str


@dataclass(frozen=True, slots=True)
class Skip:
    sentence: str
    reason: str
    note: str


@dataclass(frozen=True, slots=True)
class Draft:
    number: int
    rules: tuple[DraftRule, ...] = ()
    skipped: tuple[Skip, ...] = ()
    repairs: int = 0
    failure: str | None = None  # why it did not survive

    @property
    def name(self) -> str:
        return f"draft_{self.number}"

    def citing(self, sentence: str) -> tuple[DraftRule, ...]:
        """An assumption may refer to a sentence, but does not carry it."""
        return tuple(rule for rule in self.rules if rule.kind != "assume" and sentence in rule.sentences)


@dataclass(frozen=True, slots=True)
class Example:
    """A case that the model drew from the document. Its values are JSON data, as in a result."""

    name: str
    sentences: tuple[str, ...]
    facts: dict[str, Any]
    outputs: dict[str, Any]


@dataclass(frozen=True, slots=True)
class RuleJudgement:
    verdict: Literal["matches", "mismatch", "unsure"]
    reason: str


@dataclass(frozen=True, slots=True)
class State:
    language: Language
    vocabulary: DraftVocabulary = DraftVocabulary()
    drafts: tuple[Draft, ...] = ()
    examples: tuple[Example, ...] = ()
    untested: tuple[str, ...] = ()  # sentences for which cases are still to be drawn
    judgements: dict[str, RuleJudgement] = field(default_factory=dict)  # by what the judge was shown
    grounds: dict[str, str] = field(default_factory=dict)  # by question: what it was asked about


class EntryReply(Reply):
    name: str
    role: Literal["input", "output"]
    type: str
    text: str
    defined_by: list[str]


class VagueReply(Reply):
    term: str
    sentence: str
    input: str


class VocabularyReply(Reply):
    entries: list[EntryReply]
    vague: list[VagueReply]
    remove: list[str]


class RuleReply(Reply):
    name: str
    kind: Literal["rule", "assume", "domain"]
    sentences: list[str]
    assumption: str
    code: str


class SkipReply(Reply):
    sentence: str
    reason: SkipReason
    note: str


class DraftReply(Reply):
    rules: list[RuleReply]
    skipped: list[SkipReply]
    remove: list[str]


class RepairReply(DraftReply):
    """The same, but a rule takes the place of the one whose name it has."""


class SettingReply(Reply):
    name: str
    value: str


class CaseReply(Reply):
    name: str
    sentences: list[str]
    facts: list[SettingReply]
    expect: list[SettingReply]


class CasesReply(Reply):
    usual: list[SettingReply]
    cases: list[CaseReply]


class JudgementReply(Reply):
    reason: str
    verdict: Literal["matches", "mismatch", "unsure"]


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


def prompt_text(name: str, /, **values: object) -> str:
    return prompt(__package__, name, **{key: str(value) for key, value in values.items()}).strip()


@dataclass
class TranslationJob:
    name: str
    language: Language
    sentences: Sentences
    client: ModelClient
    timeout: float | None = None
    memory_mb: int | None = None
    progress: Callable[[str], object] | None = None
    notes: list[str] = field(default_factory=list)  # for the result
    _telling: Lock = field(default_factory=Lock)

    def budget(self) -> Budget:
        """For one step of the engine."""
        return budget_for(self.timeout, self.memory_mb)

    def parse(self, text: str) -> Policy:
        return Policy.parse(text, language=self.language, timeout=self.timeout, memory_mb=self.memory_mb)

    def tell(self, line: str) -> None:
        if self.progress:
            with self._telling:
                self.progress(printable(line))

    def ask(self, reply: type[_Reply], text: str, turns: Sequence[tuple[Reply, str]] = ()) -> _Reply:
        """The whole document goes with it, if the model has room for that. Else the prompt's part must do."""

        def asked(shared: str) -> _Reply:
            request = Request(
                reply=reply,
                system=prompt_text("system"),
                prompt=text,
                shared=shared,
                max_tokens=_REPLY_TOKENS,
                turns=tuple(turns),
            )
            return self.client._ask(request)

        if size_of(self.sentences.all) <= _LONGEST_SHARED:
            try:
                return asked(listing("document", self.sentences.all))
            except ReplyError as problem:
                if problem.diagnostics[0].code != "model-context":
                    raise
        return asked("")


def in_halves(part: Part, work: Callable[[Part], None], halvings: int = _MOST_HALVINGS) -> None:
    """Does the work on a part, or on its halves in turn if it is too much for one reply."""
    try:
        work(part)
    except ReplyError as problem:
        too_much = problem.diagnostics[0].code in ("model-cut-off", "model-context")
        if not (too_much and halvings and len(part) > 1):
            raise
        for half in part[: len(part) // 2], part[len(part) // 2 :]:
            in_halves(half, work, halvings - 1)


def stop_at_nonsense(outcomes: Sequence[object], what: str) -> None:
    """A model that gave a safeguard not one readable reply is out of order. Less than that is a question."""
    unreadable = [o for o in outcomes if isinstance(o, ReplyError) and o.diagnostics[0].code == "model-reply"]
    if outcomes and len(unreadable) == len(outcomes):
        ending = Diagnostic("no-safeguard", f"{what}, so no policy was written", advice="run it again")
        raise ReplyError(*unreadable[0].diagnostics, ending)


def cause_of(problem: PolicyError) -> str:
    return problem.diagnostics[0].message
