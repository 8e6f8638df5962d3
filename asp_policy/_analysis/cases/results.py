"""What a run of cases returns, in the order of the files: as data, as text and as JUnit XML."""

from __future__ import annotations

import json
from dataclasses import dataclass
from textwrap import indent
from typing import Any, ClassVar, Literal

from asp_policy._base.errors import printable
from asp_policy._base.results import Record, Result

Outcome = Literal["passed", "failed", "undecided", "error"]
OUTCOMES: tuple[Outcome, ...] = ("passed", "failed", "undecided", "error")
_WORST_FIRST: tuple[Outcome, ...] = ("error", "failed", "undecided", "passed")

_WORDS = {"error": "in error", "unconfirmed": "not yet confirmed"}


@dataclass(frozen=True, slots=True)
class Mismatch:
    what: str  # such as `verdict`, `outputs.fee` or `solve.cost`
    expected: Any
    actual: Any


@dataclass(frozen=True, slots=True)
class CaseResult(Record):
    name: str
    line: int
    outcome: Outcome
    confirmed: bool = True
    note: str | None = None
    mismatches: tuple[Mismatch, ...] = ()
    explanation: str | None = None  # of a case that did not pass
    pending: str | None = None  # the question to the owner that it waits on

    _optional = ("pending",)

    def __bool__(self) -> bool:
        return self.outcome == "passed"


@dataclass(frozen=True, slots=True)
class RuleCoverage(Record):
    """In how many cases a rule applied, and in how many it did not."""

    name: str
    line: int
    applied: int
    not_applied: int
    always_applies: bool = False  # so no case can show the other side

    _keys = ("name", "line", "applied", "not_applied", "always_applies", "covered")

    @property
    def covered(self) -> bool:
        return self.applied > 0 and (self.not_applied > 0 or self.always_applies)


@dataclass(frozen=True, slots=True)
class TestResult(Result):
    """The answer to `Policy.test`. It is true only if cases ran, and all passed."""

    __test__: ClassVar[bool] = False  # or pytest takes it for a class of tests

    policy: dict[str, str | None]
    file: str | None
    cases: tuple[CaseResult, ...] = ()
    coverage: tuple[RuleCoverage, ...] = ()
    uncounted: int = 0  # cases that a limit kept out of the coverage
    reason: str | None = None  # why no case ran
    empty: Outcome = "failed"  # the status if none did

    _keys = ("status", "policy", "file", "counts", "cases", "coverage", "uncounted", "reason")

    @property
    def status(self) -> Outcome:
        return _worst([case.outcome for case in self.cases] or [self.empty])

    @property
    def counts(self) -> dict[str, int]:
        return _counts(self.cases)

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        return _result_text(self)


@dataclass(frozen=True, slots=True)
class Run(Result):
    """The results for several policies."""

    results: tuple[TestResult, ...]
    untested: tuple[str, ...] = ()  # policies in the folders that have no case file
    reason: str | None = None  # why there are no results

    _keys = ("status", "counts", "results", "untested", "reason")

    @property
    def cases(self) -> tuple[CaseResult, ...]:
        return tuple(case for result in self.results for case in result.cases)

    @property
    def status(self) -> Outcome:
        return _worst([result.status for result in self.results] or ["failed"])

    @property
    def counts(self) -> dict[str, int]:
        return _counts(self.cases)

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        return _run_text(self)


def _counts(cases: tuple[CaseResult, ...]) -> dict[str, int]:
    found: dict[str, int] = {outcome: sum(case.outcome == outcome for case in cases) for outcome in OUTCOMES}
    return found | {"unconfirmed": sum(not case.confirmed for case in cases)}


def _worst(outcomes: list[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index)


def _run_text(run: Run) -> str:
    parts = [_result_text(result) for result in run.results]
    if run.untested:
        parts.append(printable(f"No case file: {', '.join(run.untested)}"))
    if run.reason:
        parts.append(printable(f"No case ran: {run.reason}"))
    elif len(run.results) > 1:
        idle = sum(not result.cases for result in run.results)
        parts.append(
            f"{run.status}: {_tally(run.cases)}"
            + (f"; no case ran for {idle} of the policies" if idle else "")
        )
    return "\n\n".join(parts)


def _result_text(result: TestResult) -> str:
    title = printable(result.file or str(result.policy["name"]))
    if not result.cases:
        return f"{title}: no case ran: {safe_lines(result.reason or '')}"
    parts = [
        f"{case.outcome.upper()} {printable(case.name)} ({title}:{case.line})\n"
        + indent(failure_text(case), "  ")
        for case in result.cases
        if not case
    ]
    return "\n\n".join(
        [
            *parts,
            "\n".join([f"{title}: {_tally(result.cases)}", *_coverage(result.coverage, result.uncounted)]),
        ]
    )


def failure_text(case: CaseResult) -> str:
    """What was expected against what came, and the policy's explanation of that."""
    lines = [printable(f"note: {case.note}")] if case.note else []
    lines += [printable(f"pending: the owner has yet to settle `{case.pending}`")] * bool(case.pending)
    lines += map(_mismatch_text, case.mismatches)
    return "\n\n".join(filter(None, ["\n".join(lines), safe_lines(case.explanation or "")]))


def _mismatch_text(mismatch: Mismatch) -> str:
    expected, actual = (json.dumps(side, ensure_ascii=False) for side in (mismatch.expected, mismatch.actual))
    return printable(f"{mismatch.what}: expected {expected}, got {actual}")


def safe_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _tally(cases: tuple[CaseResult, ...]) -> str:
    tally = [f"{n} {_WORDS.get(word, word)}" for word, n in _counts(cases).items() if n or word == "passed"]
    pending = sum(bool(case.pending) for case in cases if not case)
    return ", ".join([*tally, *[f"{pending} pending the owner's answer"] * bool(pending)])


def _coverage(rules: tuple[RuleCoverage, ...], uncounted: int) -> list[str]:
    if not rules:
        return []
    lines = [f"  rules covered: {sum(rule.covered for rule in rules)} of {len(rules)}"]
    for rule in rules:
        if not rule.covered:
            gap = "no case in which it does not apply" if rule.applied else "no case in which it applies"
            lines.append(printable(f"    {rule.name} (line {rule.line}): {gap}"))
    return lines + [f"    cases that a limit kept out of this count: {uncounted}"] * bool(uncounted)


def junit_xml(run: Run) -> str:
    """XML cannot hold most control characters even when escaped, so they are spelt out."""
    from xml.etree import ElementTree

    root = ElementTree.Element("testsuites", name="asppolicy")
    for result in run.results or [TestResult({"name": "asppolicy"}, None, reason=run.reason)]:
        name, file = printable(str(result.policy["name"])), printable(result.file or "")
        suite = ElementTree.SubElement(root, "testsuite", name=name, file=file)
        # A report with no test in it reads as a success, so a run of no cases is given one that fails.
        for case in result.cases or [CaseResult("no case ran", 1, result.status, explanation=result.reason)]:
            test = ElementTree.SubElement(
                suite, "testcase", name=printable(case.name), classname=name, file=file, line=str(case.line)
            )
            if not case:
                cause = safe_lines(case.explanation or case.outcome).partition("\n")[0]
                message = "; ".join(map(_mismatch_text, case.mismatches)) or cause
                tag = "failure" if case.outcome == "failed" else "error"
                ElementTree.SubElement(test, tag, type=case.outcome, message=message).text = failure_text(
                    case
                )
    for element in [root, *root]:
        for attribute, tag in ("tests", "testcase"), ("failures", "failure"), ("errors", "error"):
            element.set(attribute, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
