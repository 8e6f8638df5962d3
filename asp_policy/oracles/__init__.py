"""Sources of answers for an `Interview`.

An oracle is any callable that takes a `Question`, and returns a value, None for unknown, or an `Answer`.
For an optional fact, the value `NONE` says that there is none.
"""

from asp_policy._interview.questions import Answer, Question
from asp_policy._model.model import NONE
from asp_policy.oracles._lookups import SQL, Answers
from asp_policy.oracles._record import CaseRecord
from asp_policy.oracles._terminal import Terminal

__all__ = ["NONE", "SQL", "Answer", "Answers", "CaseRecord", "Question", "Terminal"]
