"""A policy engine on clingo: sound verdicts on partial facts, with minimal explanations."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asp_policy._analysis.cases.results import TestResult
    from asp_policy._analysis.diff_results import DiffResult
    from asp_policy._analysis.findings import LintResult
    from asp_policy._base.errors import Diagnostic, LimitError, PolicyError
    from asp_policy._batch.api import batch
    from asp_policy._batch.job import BatchResult
    from asp_policy._drawing.api import convert, graph
    from asp_policy._follows.api import (
        Constraints,
        FollowsResult,
        RepairResult,
        follows,
        register_checker,
        repair,
    )
    from asp_policy._guard.api import Guard
    from asp_policy._guard.calls import Refusal
    from asp_policy._guard.tools import ToolCall
    from asp_policy._import import ImportResult, import_bedrock, import_decisions
    from asp_policy._interview.interview import Interview, replay
    from asp_policy._interview.results import InterviewResult, ReplayResult
    from asp_policy._llm.client import ModelClient
    from asp_policy._llm.errors import ModelError
    from asp_policy._log.api import DecisionLog, LogReplayResult
    from asp_policy._log.entries import Decision
    from asp_policy._model.verdicts import Verdict
    from asp_policy._policy import Policy
    from asp_policy._queries.profile import ProfileResult
    from asp_policy._queries.results import CheckResult, DecideResult
    from asp_policy._queries.search_results import ConfigureResult, PlanResult, SolveResult, SuggestResult
    from asp_policy._queries.why_result import WhyResult
    from asp_policy._review.api import AmendResult, amend, review, sign_off
    from asp_policy._translate.api import TranslateResult, translate
    from asp_policy._upgrade.api import UpgradeResult, upgrade
    from asp_policy._verify.api import AnswerResult, VerifyResult, answer, verify

__all__ = [
    "AmendResult", "AnswerResult", "BatchResult", "CheckResult", "ConfigureResult", "Constraints",
    "DecideResult", "Decision", "DecisionLog", "Diagnostic", "DiffResult", "FollowsResult", "Guard",
    "ImportResult", "Interview", "InterviewResult", "LimitError", "LintResult", "LogReplayResult",
    "ModelClient", "ModelError", "PlanResult", "Policy", "PolicyError", "ProfileResult", "Refusal",
    "RepairResult", "ReplayResult", "SolveResult", "SuggestResult", "TestResult", "ToolCall",
    "TranslateResult", "UpgradeResult", "Verdict", "VerifyResult", "WhyResult", "amend", "answer", "batch",
    "convert", "follows", "graph", "import_bedrock", "import_decisions",
    "register_checker", "repair", "replay", "review",
    "sign_off", "translate", "upgrade", "verify",
]  # fmt: skip

# Each is imported on first use, as pytest imports this package, for its plugin, wherever it is installed.
_HOMES = {
    "_base.errors": ["Diagnostic", "LimitError", "PolicyError"],
    "_policy": ["Policy"],
    "_queries.results": ["CheckResult", "DecideResult"],
    "_model.verdicts": ["Verdict"],
    "_queries.search_results": ["ConfigureResult", "PlanResult", "SolveResult", "SuggestResult"],
    "_analysis.cases.results": ["TestResult"],
    "_analysis.diff_results": ["DiffResult"],
    "_analysis.findings": ["LintResult"],
    "_queries.profile": ["ProfileResult"],
    "_queries.why_result": ["WhyResult"],
    "_llm.client": ["ModelClient"],
    "_llm.errors": ["ModelError"],
    "_translate.api": ["TranslateResult", "translate"],
    "_review.api": ["AmendResult", "amend", "review", "sign_off"],
    "_upgrade.api": ["UpgradeResult", "upgrade"],
    "_verify.api": ["AnswerResult", "VerifyResult", "answer", "verify"],
    "_import": ["ImportResult", "import_bedrock", "import_decisions"],
    "_drawing.api": ["convert", "graph"],
    "_interview.interview": ["Interview", "replay"],
    "_interview.results": ["InterviewResult", "ReplayResult"],
    "_follows.api": ["Constraints", "FollowsResult", "RepairResult", "follows", "register_checker", "repair"],
    "_batch.api": ["batch"],
    "_batch.job": ["BatchResult"],
    "_log.api": ["DecisionLog", "LogReplayResult"],
    "_log.entries": ["Decision"],
    "_guard.api": ["Guard"],
    "_guard.calls": ["Refusal"],
    "_guard.tools": ["ToolCall"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
