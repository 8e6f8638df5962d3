"""What queries return: frozen plain data, in a stable order."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal

FORMAT = 1  # of the JSON that `to_dict` gives


class Verdict(StrEnum):
    """A string, which is true only if it is `valid`."""

    VALID = "valid"
    INVALID = "invalid"
    OPEN = "open"
    INCONSISTENT = "inconsistent"
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        return self is Verdict.VALID


@dataclass(frozen=True, slots=True)
class Missing:
    name: str
    question: str | None


@dataclass(frozen=True, slots=True)
class CitedRule:
    name: str
    kind: str
    text: str | None
    line: int
    source: str | None = None
    file: str | None = None  # if it is not the policy's main file

    def to_dict(self) -> dict[str, Any]:
        # By hand, here and below: `asdict` takes half as long as a whole check.
        always = {"name": self.name, "kind": self.kind, "text": self.text, "line": self.line}
        others = ("source", self.source), ("file", self.file)
        return always | {key: value for key, value in others if value is not None}


@dataclass(frozen=True, slots=True)
class Step:
    """The part that a cited rule plays, with the values that it met."""

    rule: str
    role: Literal["applies", "defeated", "ruled_out", "constrains"]
    details: tuple[str, ...] = ()
    defeated_by: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        details, defeated_by = list(self.details), list(self.defeated_by)
        return {"rule": self.rule, "role": self.role, "details": details, "defeated_by": defeated_by}


@dataclass(frozen=True, slots=True)
class Witness:
    facts: dict[str, Any]
    outputs: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The answer to `Policy.check`. It is true only if the verdict is `valid`."""

    verdict: Verdict
    claim: str
    given: str | None
    policy: dict[str, str | None]
    facts: dict[str, Any] = field(default_factory=dict)
    rules: tuple[CitedRule, ...] = ()
    minimal: bool = True
    missing: tuple[Missing, ...] = ()
    holds_when: Witness | None = None
    fails_when: Witness | None = None
    reason: str | None = None
    steps: tuple[Step, ...] = ()
    valid_if: str | None = None
    no_value: tuple[str, ...] = ()  # outputs that the claim compares, and that have no value

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        from asp_policy._queries.report import check_text

        return check_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict.value,
            "claim": self.claim,
            "given": self.given,
            "policy": dict(self.policy),
            "facts": deepcopy(self.facts),
            "rules": [rule.to_dict() for rule in self.rules],
            "minimal": self.minimal,
            "missing": [asdict(item) for item in self.missing],
            "holds_when": self.holds_when and asdict(self.holds_when),
            "fails_when": self.fails_when and asdict(self.fails_when),
            "reason": self.reason,
            "steps": [step.to_dict() for step in self.steps],
            "valid_if": self.valid_if,
            "no_value": list(self.no_value),
            "format": FORMAT,
        }


@dataclass(frozen=True, slots=True)
class DecideResult:
    """The answer to `Policy.decide`. It is no verdict, so it is never true: read `status` and `outputs`."""

    status: Literal["ok", "conditional", "inconsistent", "undecided"]
    given: str | None
    policy: dict[str, str | None]
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    missing: tuple[Missing, ...] = ()
    reason: str | None = None

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        from asp_policy._queries.report import decide_text

        return decide_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "outputs": deepcopy(self.outputs),
            "given": self.given,
            "policy": dict(self.policy),
            "missing": [asdict(item) for item in self.missing],
            "reason": self.reason,
            "format": FORMAT,
        }
