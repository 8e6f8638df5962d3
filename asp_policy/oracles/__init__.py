"""Sources of answers for an `Interview`.

An oracle is any callable that takes a `Question`, and returns a value, None for unknown, or an `Answer`.
"""

from asp_policy._interview.questions import Answer, Question
from asp_policy.oracles._lookups import SQL, Answers
from asp_policy.oracles._record import CaseRecord
from asp_policy.oracles._terminal import Terminal

__all__ = ["SQL", "Answer", "Answers", "CaseRecord", "Question", "Terminal"]
