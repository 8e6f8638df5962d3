"""What `verify` and `answer` return, and its text for someone who has never seen ASP."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from asp_policy._base.results import Record, Result
from asp_policy._english.text import cells, joined, listed, section, sentence, shown_value
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._queries.results import CheckResult, questions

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
    "trivial": "This is true whatever the policy says.",
    "vacuous": "What it supposes cannot be so in this case, so it says nothing.",
    "hypothetical": "This is about another case: the facts are not as it supposes.",
    "overstated": "As a rule this is false: it fails in some case that meets its conditions.",
    "together": "Each of these is possible, but not all at once.",
}


@dataclass(frozen=True, slots=True)
class Doubt:
    code: Literal["quotation", "logic", "fact", "claim", "instruction", "language"]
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


@dataclass(frozen=True, slots=True)
class JudgedClaim(Record):
    claim: str
    conditions: tuple[str, ...]  # what only the answer supposes
    quote: str
    verdict: Verdict
    flag: (
        Literal["asserted", "repeats", "trivial", "vacuous", "together", "hypothetical", "overstated"] | None
    )
    check: CheckResult

    def __bool__(self) -> bool:
        return bool(self.verdict)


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
    claims: tuple[JudgedClaim, ...] = ()
    missing: tuple[Missing, ...] = ()
    untranslated: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    conflicts: tuple[FactConflict, ...] = ()
    ambiguity: Ambiguity | None = None
    readings: tuple[dict[str, Any], ...] = ()

    _keys = (
        "verdict", "conditional", "reason", "question", "answer", "policy", "facts", "given", "claims",
        "missing", "untranslated", "doubts", "conflicts", "ambiguity", "readings",
    )  # fmt: skip

    @property
    def conditional(self) -> bool:
        """Whether some claim is made only under a condition."""
        return any(claim.conditions for claim in self.claims)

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

    _keys = ("verdict", "answer", "reason", "question", "policy", "missing", "asked", "attempts")

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:

        return answer_text(self)


def verify_text(result: VerifyResult) -> str:
    headline = [f"{result.verdict}: {result.reason or _MEANINGS[result.verdict]}"]
    if result and result.conditional:
        headline.append("Some of it holds only under the conditions that it states.")
    facts = [f"{name} = {shown_value(value)}" for name, value in cells(result.facts)]
    heading = "Claims, as read, with no verdict on the answer" if result.verdict == "undecided" else "Claims"
    return joined(
        [
            headline,
            *([] if result.ambiguity is None else _ambiguity(result.ambiguity, result.readings)),
            section("Not translated", listed([_quoted(text) for text in result.untranslated])),
            section(
                "In doubt",
                listed([f"{_quoted(d.quote)}: {d.message}" if d.quote else d.message for d in result.doubts]),
            ),
            section("Facts", listed(facts + ([result.given] if result.given else []))),
            _conflicts(result),
            [] if result.ambiguity else section(heading, [line for c in result.claims for line in _claim(c)]),
            section("Ask next", questions(result.missing)),
        ]
    )


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def _conflicts(result: VerifyResult) -> list[str]:
    lines = [f"{c.trusted}, where the question has {c.stated} ({_quoted(c.quote)})" for c in result.conflicts]
    return section("Trusted facts that overrule the question", listed(lines))


def _logic(claim: str, conditions: list[str]) -> str:
    return (
        f"if {' and '.join(f'({c})' if ' or ' in c else c for c in conditions)}, then {claim}"
        if conditions
        else claim
    )


def _claim(claim: JudgedClaim) -> list[str]:
    notes = [_quoted(claim.quote), *([_FLAGS[claim.flag]] if claim.flag else [])]
    case = [f"{name} = {shown_value(value)}" for name, value in cells(claim.check.facts)]
    notes += [f"One such case: {', '.join(case)}."] if claim.flag == "overstated" and case else []
    notes += [sentence(claim.check.reason)] if claim.check.reason else []
    notes += [f"{name} has no value here." for name in claim.check.no_value]
    notes += [f"It is valid if {claim.check.valid_if}."] if claim.check.valid_if else []
    rules = {rule.name: rule for rule in claim.check.rules}
    steps = [step for step in claim.check.steps if step.role != "ruled_out"] or claim.check.steps
    for step in steps:
        rule = rules[step.rule]
        notes.append(
            f"{'assumption' if rule.kind == 'assume' else rule.kind} {rule.name}: {rule.text or ''}".rstrip(
                ": "
            )
        )
    return [
        f"{claim.verdict}: {_logic(claim.claim, list(claim.conditions))}",
        *(f"    {n}" for n in listed(notes)),
    ]


def _ambiguity(ambiguity: Ambiguity, readings: tuple[dict[str, Any], ...]) -> list[list[str]]:
    parts = []
    for number in sorted(ambiguity.readings):
        reading = readings[number - 1]
        lines = []
        for item in reading["claims"] if ambiguity.about == "answer" else ():
            logic = _logic(item["claim"], [each["condition"] for each in item["suppositions"]])
            lines.append(f"{logic}  {_quoted(item['quote'])}")
        for item in reading["facts"] + reading["given"] if ambiguity.about == "question" else ():
            lines.append(
                f"{item['condition']}  {_quoted(item['quote'])}" + " (in doubt)" * bool(item["doubt"])
            )
        parts.append(section(f"Reading {number}", listed(lines) or ["nothing"]))
    case = ", ".join(listed([f"{name} = {shown_value(value)}" for name, value in cells(ambiguity.case)]))
    first, second = ambiguity.readings
    return [*parts, [f"Reading {first} fits this case, and reading {second} does not: {case}."]]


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
