"""Runs the cases of one policy."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace

from asp_policy._analysis.cases.coverage import Coverage
from asp_policy._analysis.cases.files import Case, beside, read_cases
from asp_policy._analysis.cases.judging import Trial
from asp_policy._analysis.cases.results import TestResult
from asp_policy._base.errors import LimitError
from asp_policy._base.files import as_path
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.facts import FactReader
from asp_policy._model.model import identity

_COVERAGE_SECONDS = 5.0  # it decides no case, so it should not hold up a run


def run_cases(
    engine: Engine,
    cases: str | os.PathLike[str] | None,
    budget: Budget,
    wanted: Callable[[Case], bool] | None = None,
) -> TestResult:
    """None stands for the case file beside the policy. Each case gets the budget's limits afresh."""
    model = engine.model
    if cases is None:
        if not os.path.isfile(model.file):
            return TestResult(identity(model), None, reason="the policy has no file, so name the case file")
        cases = beside(model.file)
        if not os.path.lexists(cases):
            return TestResult(identity(model), cases, reason="there is no such file")
    path = as_path(cases, "a case file's path")
    blank = TestResult(identity(model), path)
    try:
        found = read_cases(path, model, budget)
        coverage = Coverage(model, budget)
    except LimitError as limit:
        return replace(blank, reason=limit.diagnostics[0].message, empty="undecided")
    if not found:
        return replace(blank, reason="the file has no cases")
    reader, results = FactReader(model), []
    for case in filter(wanted, found):
        with _afresh(budget, budget.seconds) as own:
            trial = Trial(engine, case, own)
            results.append(result := trial.run(reader))
        if trial.facts is not None and result.outcome in ("passed", "failed") and not case.error:
            with _afresh(budget, _COVERAGE_SECONDS) as own:
                coverage.add(trial.facts, case.given, own)
    if not results:
        return blank
    with _afresh(budget, _COVERAGE_SECONDS) as own:
        return replace(
            blank, cases=tuple(results), coverage=coverage.rules(own), uncounted=coverage.uncounted
        )


def _afresh(budget: Budget, most: float) -> Budget:
    return Budget(min(budget.seconds, most), budget.memory_mb)
