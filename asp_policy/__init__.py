"""A policy engine on clingo: sound verdicts on partial facts, with minimal explanations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asp_policy._analysis.cases.results import TestResult
    from asp_policy._analysis.diff_results import DiffResult
    from asp_policy._analysis.lint_results import LintResult
    from asp_policy._errors import Diagnostic, LimitError, PolicyError
    from asp_policy._policy import Policy
    from asp_policy._queries.results import CheckResult, DecideResult, Verdict
    from asp_policy._queries.solutions import ConfigureResult, PlanResult, SolveResult, SuggestResult

__all__ = [
    "CheckResult", "ConfigureResult", "DecideResult", "Diagnostic", "DiffResult", "LimitError", "LintResult",
    "PlanResult", "Policy", "PolicyError", "SolveResult", "SuggestResult", "TestResult", "Verdict",
]  # fmt: skip

# Each is imported on first use, as pytest imports this package, for its plugin, wherever it is installed.
_HOMES = {
    "_errors": ["Diagnostic", "LimitError", "PolicyError"],
    "_policy": ["Policy"],
    "_queries.results": ["CheckResult", "DecideResult", "Verdict"],
    "_queries.solutions": ["ConfigureResult", "PlanResult", "SolveResult", "SuggestResult"],
    "_analysis.cases.results": ["TestResult"],
    "_analysis.diff_results": ["DiffResult"],
    "_analysis.lint_results": ["LintResult"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
