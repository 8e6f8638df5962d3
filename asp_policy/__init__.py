"""A policy engine on clingo: sound verdicts on partial facts, with minimal explanations."""

from asp_policy._errors import Diagnostic, LimitError, PolicyError
from asp_policy._policy import Policy
from asp_policy._queries.results import CheckResult, DecideResult, Verdict

__all__ = ["CheckResult", "DecideResult", "Diagnostic", "LimitError", "Policy", "PolicyError", "Verdict"]
