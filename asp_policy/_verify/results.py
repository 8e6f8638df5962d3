"""What `verify` and `answer` return: frozen plain data, in a stable order."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from asp_policy._base.results import FORMAT
from asp_policy._model.verdicts import Missing, Verdict
from asp_policy._queries.results import CheckResult


@dataclass(frozen=True, slots=True)
class Doubt:
    code: Literal["quotation", "logic", "fact", "claim", "instruction", "language"]
    message: str
    quote: str | None = None


@dataclass(frozen=True, slots=True)
class Conflict:
    """Something in the question that gave way to what is trusted."""

    stated: str
    quote: str
    trusted: str


@dataclass(frozen=True, slots=True)
class Ambiguity:
    about: Literal["question", "answer"]
    readings: tuple[int, int]  # counted from 1
    case: dict[str, Any]  # the first of the two holds in it, and the second does not

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"readings": list(self.readings)}


@dataclass(frozen=True, slots=True)
class JudgedClaim:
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

    def to_dict(self) -> dict[str, Any]:
        return {
            "claim": self.claim,
            "conditions": list(self.conditions),
            "quote": self.quote,
            "verdict": self.verdict.value,
            "flag": self.flag,
            "check": self.check.to_dict(),
        }


@dataclass(frozen=True, slots=True)
class VerifyResult:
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
    conflicts: tuple[Conflict, ...] = ()
    ambiguity: Ambiguity | None = None
    readings: tuple[dict[str, Any], ...] = ()

    @property
    def conditional(self) -> bool:
        """Whether some claim is made only under a condition."""
        return any(claim.conditions for claim in self.claims)

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        from asp_policy._verify.report import verify_text

        return verify_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "conditional": self.conditional,
            "reason": self.reason,
            "question": self.question,
            "answer": self.answer,
            "policy": dict(self.policy),
            "facts": deepcopy(self.facts),
            "given": self.given,
            "claims": [claim.to_dict() for claim in self.claims],
            "missing": [asdict(item) for item in self.missing],
            "untranslated": list(self.untranslated),
            "doubts": [asdict(doubt) for doubt in self.doubts],
            "conflicts": [asdict(conflict) for conflict in self.conflicts],
            "ambiguity": self.ambiguity and self.ambiguity.to_dict(),
            "readings": deepcopy(list(self.readings)),
            "format": FORMAT,
        }


@dataclass(frozen=True, slots=True)
class AnswerResult:
    """A checked answer. `answer` is None, and the result is false, unless the verdict is `valid`."""

    verdict: Verdict
    answer: str | None
    question: str
    policy: dict[str, str | None]
    reason: str | None = None
    missing: tuple[Missing, ...] = ()
    asked: dict[str, Any] = field(default_factory=dict)
    attempts: tuple[VerifyResult, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        from asp_policy._verify.report import answer_text

        return answer_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "answer": self.answer,
            "reason": self.reason,
            "question": self.question,
            "policy": dict(self.policy),
            "missing": [asdict(item) for item in self.missing],
            "asked": deepcopy(self.asked),
            "attempts": [attempt.to_dict() for attempt in self.attempts],
            "format": FORMAT,
        }
