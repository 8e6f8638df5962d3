"""What `verify` and `answer` return, and its text for someone who has never seen ASP."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from asp_policy._base.caching import lazy
from asp_policy._base.errors import guarded
from asp_policy._base.results import Record, Result
from asp_policy._english.text import case_lines, joined, listed, section, sentence
from asp_policy._llm.requests import Usage
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._queries.results import CheckResult, questions

_Value = TypeVar("_Value")

_MEANINGS = {
    Verdict.VALID: "everything that the answer says follows from the policy",
    Verdict.INVALID: "the answer says something that the policy or the facts rule out",
    Verdict.OPEN: "the facts do not settle all that the answer says",
    Verdict.INCONSISTENT: "the facts, or what the answer supposes, cannot all be so",
    Verdict.UNDECIDED: "no verdict was reached",
}
_FLAGS = {
    "asserted": "The answer takes this for granted.",
    "repeats": "This only repeats the facts.",
    "wording": "The details are the rule's own words.",
    "trivial": "This is true whatever the policy says.",
    "vacuous": "What it supposes cannot be so in this case, so it says nothing.",
    "overstated": "As a rule this is false: it fails in some case that meets its conditions.",
    "needless": "A condition that it states does not matter in this case.",
    "threshold": "The policy's limit is not there.",
    "not_the_reason": "That is not why.",
    "incomplete": "What it lists is not enough.",
}

Flag: TypeAlias = Literal[
    "asserted", "repeats", "wording", "trivial", "vacuous", "overstated", "needless", "threshold",
    "not_the_reason", "incomplete",
]  # fmt: skip
SentenceVerdict: TypeAlias = Literal["valid", "invalid", "open", "unverifiable", "no_statement"]


@dataclass(frozen=True, slots=True)
class Doubt:
    code: Literal["quotation", "logic", "fact", "claim"]
    message: str
    quote: str | None = None


@dataclass(frozen=True, slots=True)
class FactConflict:
    """Something in the question that gave way to what is trusted."""

    stated: str
    quote: str
    trusted: str


@dataclass(frozen=True, slots=True)
class Ambiguity(Record):
    about: Literal["question", "answer"]
    readings: tuple[int, int]  # counted from 1
    case: dict[str, Any]  # the first of the two holds in it, and the second does not


class Deferred(Generic[_Value]):
    """A value that is worked out when it is first read. A copy or a pickle holds the value alone."""

    def __init__(self, compute: Callable[[], _Value]) -> None:
        self._compute = guarded(compute)

    @lazy
    def value(self) -> _Value:
        return self._compute()

    def __getstate__(self) -> dict[str, _Value]:
        return {"value": self.value}


@dataclass(frozen=True, slots=True)
class JudgedClaim(Record):
    """Explaining costs many times what judging does, so it waits until someone looks."""

    claim: str
    conditions: tuple[str, ...]  # its condition, reason, bound or list
    quote: str
    verdict: Verdict
    flag: Flag | None
    kind: str
    _check: Deferred[CheckResult] = field(repr=False, compare=False)
    _counterexample: Deferred[dict[str, Any] | None] = field(repr=False, compare=False)

    _keys = ("claim", "conditions", "quote", "verdict", "flag", "check", "kind", "counterexample")

    @property
    def check(self) -> CheckResult:
        return self._check.value

    @property
    def counterexample(self) -> dict[str, Any] | None:
        return self._counterexample.value

    def __bool__(self) -> bool:
        return bool(self.verdict)


@dataclass(frozen=True, slots=True)
class JudgedSentence(Record):
    text: str
    verdict: SentenceVerdict
    reason: str | None  # why it is unverifiable
    claims: tuple[JudgedClaim, ...]

    _keys = ("text", "verdict", "reason")

    def __bool__(self) -> bool:
        return self.verdict == "valid"


@dataclass(frozen=True, slots=True)
class VerifyResult(Result):
    """The verdict on an answer in prose. It is true only if the verdict is `valid`."""

    verdict: Verdict
    question: str
    answer: str
    policy: dict[str, str | None]
    reason: str | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    given: str | None = None
    sentences: tuple[JudgedSentence, ...] = ()
    claims: tuple[JudgedClaim, ...] = ()
    missing: tuple[Missing, ...] = ()
    untranslated: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    conflicts: tuple[FactConflict, ...] = ()
    ambiguity: Ambiguity | None = None
    readings: tuple[dict[str, Any], ...] = ()
    trimmed: str | None = None
    usage: Usage = field(default_factory=Usage)

    _keys = (
        "verdict", "conditional", "reason", "question", "answer", "policy", "facts", "given", "claims",
        "missing", "untranslated", "doubts", "conflicts", "ambiguity", "readings", "sentences", "trimmed",
        "usage",
    )  # fmt: skip

    @property
    def conditional(self) -> bool:
        """Whether some claim is made only under a condition."""
        return any(claim.conditions and claim.kind in ("conclusion", "enough") for claim in self.claims)

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:

        return verify_text(self)


@dataclass(frozen=True, slots=True)
class AnswerResult(Result):
    """A checked answer. `answer` is None, and the result is false, unless the verdict is `valid`."""

    verdict: Verdict
    answer: str | None
    question: str
    policy: dict[str, str | None]
    reason: str | None = None
    missing: tuple[Missing, ...] = ()
    asked: dict[str, Any] = field(default_factory=dict)
    attempts: tuple[VerifyResult, ...] = ()
    usage: Usage = field(default_factory=Usage)

    _keys = ("verdict", "answer", "reason", "question", "policy", "missing", "asked", "attempts", "usage")

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:

        return answer_text(self)


def verify_text(result: VerifyResult) -> str:
    headline = [f"{result.verdict}: {result.reason or _MEANINGS[result.verdict]}"]
    if result and result.conditional:
        headline.append("Some of it holds only under the conditions that it states.")
    doubts = [f"{_quoted(d.quote)}: {d.message}" if d.quote else d.message for d in result.doubts]
    return joined(
        [
            headline,
            section("Facts", case_lines(result.facts) + ([result.given] if result.given else [])),
            _conflicts(result),
            _rival_facts(result),
            section("Sentences", [line for each in result.sentences for line in _sentence(each)]),
            section("In doubt", [] if result else listed(doubts)),
            section("Ask next", questions(result.missing)),
            section("Verified on its own", [] if result else (result.trimmed or "").splitlines()),
        ]
    )


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def _conflicts(result: VerifyResult) -> list[str]:
    lines = [f"{c.trusted}, where the question has {c.stated} ({_quoted(c.quote)})" for c in result.conflicts]
    return section("Trusted facts that overrule the question", listed(lines))


def _rival_facts(result: VerifyResult) -> list[str]:
    if result.ambiguity is None or result.ambiguity.about != "question":
        return []
    read = ((n, result.readings[n - 1]) for n in result.ambiguity.readings)
    lines = [f"{n}: {', '.join(f['condition'] for f in each['facts'] + each['given'])}" for n, each in read]
    return section("Readings that differ", lines)


def _sentence(judged: JudgedSentence) -> list[str]:
    notes = [sentence(judged.reason)] if judged.reason else []
    notes += [line for claim in judged.claims for line in _claim(claim)]
    return [f"{judged.verdict.replace('_', ' ')}: {_quoted(judged.text)}", *(f"    {n}" for n in notes)]


def _claim(claim: JudgedClaim) -> list[str]:
    notes = [_FLAGS[claim.flag]] if claim.flag else []
    if claim.counterexample and claim.flag not in (None, "asserted"):
        notes.append(f"For example: {', '.join(case_lines(claim.counterexample))}.")
    notes += [f"{name} has no value here." for name in claim.check.no_value]
    rules = {rule.name: rule for rule in claim.check.rules}
    for step in [step for step in claim.check.steps if step.role != "ruled_out"] or claim.check.steps:
        rule = rules[step.rule]
        kind = "assumption" if rule.kind == "assume" else rule.kind
        notes.append(f"{kind} {rule.name}: {rule.text or ''}".rstrip(": "))
    when = "".join(f" ({claim.kind.replace('_', ' ')}: {condition})" for condition in claim.conditions)
    return [f"{claim.verdict}: {claim.claim}{when}", *(f"    {note}" for note in listed(notes))]


def answer_text(result: AnswerResult) -> str:
    """Prose that did not pass is left out, so that nobody takes it for the answer."""
    if result.answer is not None:
        return joined([result.answer.splitlines(), _conflicts(result.attempts[-1])])
    history = []
    for number, attempt in enumerate(result.attempts, 1):
        broken = [rule.name for c in attempt.claims if c.verdict == Verdict.INVALID for rule in c.check.rules]
        rules = (
            f" ({', '.join(dict.fromkeys(broken))})" if broken and attempt.verdict == Verdict.INVALID else ""
        )
        history.append(f"{number}. {attempt.verdict}: {attempt.reason or _MEANINGS[attempt.verdict]}{rules}")
    cause = "more facts are needed" if result.missing else result.reason or "no attempt passed"
    return joined(
        [
            [f"{result.verdict}: there is no checked answer, since {cause}"],
            section("Attempts", history),
            section("Ask next", questions(result.missing)),
        ]
    )
