"""An interview of which the service keeps nothing: each request carries all the answers so far."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from asp_policy._english.text import joined, section
from asp_policy._interview.interview import Interview
from asp_policy._interview.questions import Question
from asp_policy._interview.results import InterviewResult
from asp_policy._policy import Policy

_QUESTION_KEYS = ("name", "text", "kind", "expects", "options", "context", "policy_context", "row")


class Step(NamedTuple):
    questions: Sequence[Question]
    result: InterviewResult

    def to_dict(self) -> dict[str, Any]:
        questions = [{key: getattr(one, key) for key in _QUESTION_KEYS} for one in self.questions]
        return {"questions": questions, **self.result.to_dict()}

    def __str__(self) -> str:
        lines = [
            " ".join(filter(None, [f"{one.name} ({one.expects}):", one.text, one.context]))
            for one in self.questions
        ]
        heading = "Not finished. Find out, and add to `answers`"
        return joined([section(heading, lines)]) if lines else str(self.result)


def step(policy: Policy, answers: Sequence[dict[str, Any]] = (), **options: Any) -> Step:
    interview = Interview(policy, **options)
    for answer in answers:
        interview.answer(answer["name"], answer["value"])
    return Step(interview.questions(), interview.result())
