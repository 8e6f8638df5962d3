"""The results of cases, as text."""

from __future__ import annotations

import json
from textwrap import indent

from asp_policy._analysis.cases.results import CaseResult, Mismatch, RuleCoverage, Run, TestResult, counts
from asp_policy._base.errors import printable

_WORDS = {"error": "in error", "unconfirmed": "not yet confirmed"}


def run_text(run: Run) -> str:
    parts = [result_text(result) for result in run.results]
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


def result_text(result: TestResult) -> str:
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
    lines += map(mismatch_text, case.mismatches)
    return "\n\n".join(filter(None, ["\n".join(lines), safe_lines(case.explanation or "")]))


def mismatch_text(mismatch: Mismatch) -> str:
    expected, actual = (json.dumps(side, ensure_ascii=False) for side in (mismatch.expected, mismatch.actual))
    return printable(f"{mismatch.what}: expected {expected}, got {actual}")


def safe_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _tally(cases: tuple[CaseResult, ...]) -> str:
    tally = [f"{n} {_WORDS.get(word, word)}" for word, n in counts(cases).items() if n or word == "passed"]
    return ", ".join(tally)


def _coverage(rules: tuple[RuleCoverage, ...], uncounted: int) -> list[str]:
    if not rules:
        return []
    lines = [f"  rules covered: {sum(rule.covered for rule in rules)} of {len(rules)}"]
    for rule in rules:
        if not rule.covered:
            gap = "no case in which it does not apply" if rule.applied else "no case in which it applies"
            lines.append(printable(f"    {rule.name} (line {rule.line}): {gap}"))
    return lines + [f"    cases that a limit kept out of this count: {uncounted}"] * bool(uncounted)
