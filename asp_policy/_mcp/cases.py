"""Runs cases that are given as text, all within the time of one call."""

from __future__ import annotations

from dataclasses import replace

from asp_policy._analysis.cases.files import parse_cases
from asp_policy._analysis.cases.results import TestResult
from asp_policy._analysis.cases.running import CaseRun, Coverage
from asp_policy._base.errors import LimitError
from asp_policy._base.files import normalise
from asp_policy._mcp.clock import Clock
from asp_policy._model.model import identity
from asp_policy._policy import Policy, engine_of

_COVERAGE_SHARE = 1 / 6  # of the time, at most, for one step of it


def run_text(policy: Policy, text: str, clock: Clock) -> TestResult:
    model = engine_of(policy).model
    result = TestResult(identity(model), None)
    try:
        cases = parse_cases(normalise(text), "cases", model, clock.budget())
        coverage = Coverage(model, clock.budget())
    except LimitError as limit:
        return replace(result, reason=limit.diagnostics[0].message, empty="undecided")
    if not cases:
        return replace(result, reason="the text has no cases")
    outcomes, judged = [], []
    for case in cases:
        with clock.budget() as budget:
            trial = CaseRun(engine_of(policy), case, budget)
            outcomes.append(outcome := trial.run(engine_of(policy).reader))
        if trial.facts is not None and outcome.outcome in ("passed", "failed") and not case.error:
            judged.append((trial.facts, case.given))
    # Coverage decides no case, so it gets only the time that is left.
    for facts, given in judged:
        with clock.budget(clock.seconds * _COVERAGE_SHARE) as budget:
            coverage.add(facts, given, budget)
    with clock.budget(clock.seconds * _COVERAGE_SHARE) as budget:
        rules = coverage.rules(budget)
    return replace(result, cases=tuple(outcomes), coverage=rules, uncounted=coverage.uncounted)
