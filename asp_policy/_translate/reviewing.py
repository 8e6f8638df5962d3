"""The parts of the output that `review` and `amend` also write. They are made with the same code."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from asp_policy._policy import Policy, engine_of
from asp_policy._review.api import review
from asp_policy._review.records import Question
from asp_policy._review.rulings import set_context, with_ruling
from asp_policy._translate.checking import Survivor
from asp_policy._translate.job import Job


def page_for(job: Job, path: str) -> str:
    return review(Policy.load(path, timeout=job.timeout, memory_mb=job.memory_mb), timeout=job.timeout)


def with_rulings(job: Job, chosen: Survivor, questions: Sequence[Question]) -> tuple[str, list[Question]]:
    """The policy's text with each ruling in its input's context, and the questions, which now say so."""
    text, marked = chosen.text, []
    contexts = {name: declared.context for name, declared in engine_of(chosen.policy).model.inputs.items()}
    for question in questions:
        name, ruling = question.input, question.answer
        if question.form == "ruling" and name is not None and name not in contexts:
            question = replace(question, input=None, written=None)
        elif question.form == "ruling" and name and ruling:
            contexts[name] = context = with_ruling(contexts[name], ruling, None)
            text = set_context(text, job.name, name, context, job.budget(), is_srg=job.language == "srg")
            question = replace(question, written=ruling)
        marked.append(question)
    return text, marked
