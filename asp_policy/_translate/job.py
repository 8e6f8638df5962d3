"""What every step of a translation works with: the document, the model's replies, and the state so far.

The provenance keeps the state, so that a later run redoes only what it must. A reply is only data: the
policy's annotations are written by our code, never by the model.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, Literal, TypeVar

from asp_policy._base.errors import Diagnostic, PolicyError, printable
from asp_policy._base.limits import Budget, budget_for
from asp_policy._llm.client import ModelClient
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, prompt
from asp_policy._policy import Policy
from asp_policy._translate.outline import Outline
from asp_policy._translate.schema import Schema

Language = Literal["lp", "srg"]
Role = Literal["input", "output", "helper"]
RuleKind = Literal["rule", "assume", "domain"]

SkipReason = Literal["background", "definition", "procedure", "repeat", "inexpressible"]

MOST_REPAIRS = 3

_Reply = TypeVar("_Reply", bound=Reply)
_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
_REPLY_TOKENS = 16_000
_MOST_HALVINGS = 2


@dataclass(frozen=True, slots=True)
class VocabularyEntry:
    """A helper is listed only if parts of the document, which are drafted apart, must agree on it."""

    name: str
    role: Role
    type: str  # with its `from` paths; of a helper, its arguments
    text: str
    defined_by: tuple[str, ...] = ()
    used_in: tuple[str, ...] = ()  # a sentence of each section whose rules need it
    locked: bool = False  # the user declared it
    context: str = ""  # as the user declared it
    former_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class VagueTerm:
    term: str
    sentence: str
    input: str


@dataclass(frozen=True, slots=True)
class DraftVocabulary:
    entries: tuple[VocabularyEntry, ...] = ()
    vague: tuple[VagueTerm, ...] = ()
    timezone: str = ""
    schema: Schema = field(default_factory=Schema)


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
    """A case that the model drew from the document, or a past decision. Values are as in a result."""

    name: str
    sentences: tuple[str, ...]
    facts: dict[str, Any]
    outputs: dict[str, Any]
    source: str | None = None  # the file of a past decision
    claim: str | None = None  # in place of `outputs`, with its verdict
    verdict: str | None = None


@dataclass(frozen=True, slots=True)
class Gap:
    """A case that the document leaves open, and the output that is then in doubt."""

    question: str
    sentences: tuple[str, ...]
    facts: dict[str, Any]
    output: str


@dataclass(frozen=True, slots=True)
class Judgement:
    """Whether a rule, or the result that a case expects, is what the text says."""

    verdict: Literal["matches", "mismatch", "unsure"]
    reason: str
    sentences: tuple[str, ...] = ()  # that decide a case


@dataclass(frozen=True, slots=True)
class State:
    language: Language
    vocabulary: DraftVocabulary = DraftVocabulary()
    drafts: tuple[Draft, ...] = ()
    examples: tuple[Example, ...] = ()
    untested: tuple[str, ...] = ()  # sentences for which cases are still to be drawn
    judgements: dict[str, Judgement] = field(default_factory=dict)  # by what the judge was shown
    grounds: dict[str, str] = field(default_factory=dict)  # by question: what it was asked about
    gaps: tuple[Gap, ...] = ()
    omitted: dict[str, str] = field(default_factory=dict)  # by sentence: the rule that the judge misses
    asked_in: dict[str, str] = field(default_factory=dict)  # by a failing case's digest: its question


class EntryReply(Reply):
    name: str
    role: Literal["input", "output", "helper"]
    type: str
    text: str
    defined_by: list[str]
    used_in: list[str]


class VagueReply(Reply):
    term: str
    sentence: str
    input: str


class VocabularyReply(Reply):
    entries: list[EntryReply]
    vague: list[VagueReply]
    timezone: str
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


class GapReply(Reply):
    question: str
    sentences: list[str]
    facts: list[SettingReply]
    output: str


class CasesReply(Reply):
    usual: list[SettingReply]
    cases: list[CaseReply]
    gaps: list[GapReply]


class FindingReply(Reply):
    id: str
    reason: str
    verdict: Literal["matches", "mismatch", "unsure"]


class OmissionReply(Reply):
    sentence: str
    reason: str


class JudgementReply(Reply):
    findings: list[FindingReply]
    omitted: list[OmissionReply]


class CaseFindingReply(Reply):
    id: str
    sentences: list[str]
    reason: str
    verdict: Literal["matches", "mismatch", "unsure"]


class CaseJudgementReply(Reply):
    findings: list[CaseFindingReply]


def prompt_text(name: str, /, **values: object) -> str:
    return prompt(__package__, name, **{key: str(value) for key, value in values.items()}).strip()


@dataclass
class TranslationJob:
    name: str
    language: Language
    sentences: Outline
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
        system = prompt_text("system")
        request = Request(
            reply=reply, system=system, prompt=text, max_tokens=_REPLY_TOKENS, turns=tuple(turns)
        )
        return self.client._ask(request)


def in_halves(
    items: Sequence[_Item], work: Callable[[Sequence[_Item]], _Done], halvings: int = _MOST_HALVINGS
) -> list[_Done]:
    """Does the work on the items, or on their halves in turn if it is too much for one call."""
    try:
        return [work(items)]
    except ReplyError as problem:
        too_much = problem.diagnostics[0].code in ("model-cut-off", "model-context")
        if not (too_much and halvings and len(items) > 1):
            raise
    halves = items[: len(items) // 2], items[len(items) // 2 :]
    return [done for half in halves for done in in_halves(half, work, halvings - 1)]


def stop_at_nonsense(outcomes: Sequence[object], what: str) -> None:
    """A model that gave a safeguard not one readable reply is out of order. Less than that is a question."""
    unreadable = [o for o in outcomes if isinstance(o, ReplyError) and o.diagnostics[0].code == "model-reply"]
    if outcomes and len(unreadable) == len(outcomes):
        ending = Diagnostic("no-safeguard", f"{what}, so no policy was written", advice="run it again")
        raise ReplyError(*unreadable[0].diagnostics, ending)


def cause_of(problem: PolicyError) -> str:
    return problem.diagnostics[0].message
