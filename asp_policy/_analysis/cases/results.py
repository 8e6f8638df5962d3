"""What a run of cases returns: frozen plain data, in the order of the files."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

from asp_policy._base.results import FORMAT

Outcome = Literal["passed", "failed", "undecided", "error"]
OUTCOMES: tuple[Outcome, ...] = ("passed", "failed", "undecided", "error")
_WORST_FIRST: tuple[Outcome, ...] = ("error", "failed", "undecided", "passed")


@dataclass(frozen=True, slots=True)
class Mismatch:
    what: str  # such as `verdict`, `outputs.fee` or `solve.cost`
    expected: Any
    actual: Any


@dataclass(frozen=True, slots=True)
class CaseResult:
    name: str
    line: int
    outcome: Outcome
    confirmed: bool = True
    note: str | None = None
    mismatches: tuple[Mismatch, ...] = ()
    explanation: str | None = None  # of a case that did not pass

    def __bool__(self) -> bool:
        return self.outcome == "passed"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"mismatches": [asdict(mismatch) for mismatch in self.mismatches]}


@dataclass(frozen=True, slots=True)
class RuleCoverage:
    """In how many cases a rule applied, and in how many it did not."""

    name: str
    line: int
    applied: int
    not_applied: int
    always_applies: bool = False  # so no case can show the other side

    @property
    def covered(self) -> bool:
        return self.applied > 0 and (self.not_applied > 0 or self.always_applies)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"covered": self.covered}


@dataclass(frozen=True, slots=True)
class TestResult:
    """The answer to `Policy.test`. It is true only if cases ran, and all passed."""

    __test__: ClassVar[bool] = False  # or pytest takes it for a class of tests

    policy: dict[str, str | None]
    file: str | None
    cases: tuple[CaseResult, ...] = ()
    coverage: tuple[RuleCoverage, ...] = ()
    uncounted: int = 0  # cases that a limit kept out of the coverage
    reason: str | None = None  # why no case ran
    empty: Outcome = "failed"  # the status if none did

    @property
    def status(self) -> Outcome:
        return _worst([case.outcome for case in self.cases] or [self.empty])

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        from asp_policy._analysis.cases.report import result_text

        return result_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "policy": dict(self.policy),
            "file": self.file,
            "counts": counts(self.cases),
            "cases": [case.to_dict() for case in self.cases],
            "coverage": [rule.to_dict() for rule in self.coverage],
            "uncounted": self.uncounted,
            "reason": self.reason,
            "format": FORMAT,
        }


@dataclass(frozen=True, slots=True)
class Run:
    """The results for several policies."""

    results: tuple[TestResult, ...]
    untested: tuple[str, ...] = ()  # policies in the folders that have no case file
    reason: str | None = None  # why there are no results

    @property
    def cases(self) -> tuple[CaseResult, ...]:
        return tuple(case for result in self.results for case in result.cases)

    @property
    def status(self) -> Outcome:
        return _worst([result.status for result in self.results] or ["failed"])

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        from asp_policy._analysis.cases.report import run_text

        return run_text(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "counts": counts(self.cases),
            "results": [result.to_dict() for result in self.results],
            "untested": list(self.untested),
            "reason": self.reason,
            "format": FORMAT,
        }


def counts(cases: tuple[CaseResult, ...]) -> dict[str, int]:
    found: dict[str, int] = {outcome: sum(case.outcome == outcome for case in cases) for outcome in OUTCOMES}
    return found | {"unconfirmed": sum(not case.confirmed for case in cases)}


def _worst(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index)
