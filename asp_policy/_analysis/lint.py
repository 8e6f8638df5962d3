"""`lint`: what is wrong with a policy on some case, or idle on all."""

from __future__ import annotations

from asp_policy._analysis import lint_breaks, lint_idle, lint_keys, lint_outputs
from asp_policy._analysis.effort import run_all
from asp_policy._analysis.lint_results import UNCHECKED, Finding, LintResult
from asp_policy._analysis.lint_state import Linter
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine

_SEVERITIES = ("error", "warning", "info")


def lint(engine: Engine, budget: Budget) -> LintResult:
    model = engine.model
    findings = [
        Finding.at(model, item.span, item.code, "warning", _advised(item.message, item.advice))
        for item in model.warnings
    ]
    try:
        linter = Linter(model, findings, budget)
        checks = [
            check
            for part in (lint_breaks, lint_outputs, lint_keys, lint_idle)
            for check in part.checks(linter)
        ]
    except LimitError as limit:
        findings.append(unchecked(limit.diagnostics[0].message))
    else:
        for check, reason in run_all({check: check.run for check in checks}, budget).items():
            message = f"it is not settled whether {check.question}: {reason}"
            findings.append(Finding.at(model, check.span, UNCHECKED, "info", message, check.name))
    findings.sort(
        key=lambda f: (_SEVERITIES.index(f.severity), f.code == UNCHECKED, f.file or "", f.line, f.code)
    )
    return LintResult({"name": model.name, "digest": model.digest}, tuple(findings))


def unchecked(reason: str) -> Finding:
    return Finding(UNCHECKED, "info", f"nothing was checked: {reason}", 1)


def _advised(message: str, advice: str | None) -> str:
    return f"{message} ({advice})" if advice else message
