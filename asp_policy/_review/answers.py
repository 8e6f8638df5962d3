"""Reads an owner's answers, and records them in the questions that they answer."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from asp_policy._errors import Diagnostic, LimitError, PolicyError, error, nearest
from asp_policy._language.facts import shorten
from asp_policy._limits import Budget
from asp_policy._review.dossier import Dossier
from asp_policy._review.records import (
    ACCEPT,
    REJECT,
    DocumentRecord,
    Question,
    question_id,
    questions_in,
    text_digest,
)
from asp_policy._review.rulings import one_line, with_ruling
from asp_policy._review.schema import FORMAT, Sheet, data_of
from asp_policy._review.standing import answered_value, fits
from asp_policy._storage import as_path

_MOST_CHARACTERS = 10_000


@dataclass(frozen=True, slots=True)
class Answers:
    """The file that the review page saves. `policy` and `document` are what the owner saw."""

    policy: str | None = None  # its digest
    document: DocumentRecord | None = None
    answers: dict[str, str | None] = field(default_factory=dict)  # by the id of the question
    notes: dict[str, str | None] = field(default_factory=dict)  # likewise
    objections: dict[str, str] = field(default_factory=dict)  # by the name of the rule
    signed_by: str | None = None
    last_signed: str | None = None  # the time of the sign-off that the page showed

    @property
    def digest(self) -> str:
        return text_digest(json.dumps(data_of(self), sort_keys=True))


def read_answers(source: object, dossier: Dossier, budget: Budget) -> Answers:
    if isinstance(source, Mapping):
        return Sheet("answers", "answers", budget, {"format": FORMAT, "answers": source}).read(Answers)
    sheet = Sheet(as_path(source, "the file of answers"), "a file of answers", budget)
    if "questions" in sheet.data:
        return _from_questions(questions_in(sheet), dossier)
    answers = sheet.read(Answers)
    if answers.policy is None and answers.signed_by is not None:
        message = "a sign-off must hold the digest of the `policy` that the owner saw"
        raise sheet.error(("signed_by",), message, "sign on the review page, or run `asppolicy signoff`")
    return answers


def _from_questions(questions: tuple[Question, ...], dossier: Dossier) -> Answers:
    """A filled-in copy holds no digests, so each question must still be the one that was answered."""
    current = {question.id: question for question in dossier.asked()}
    answered = [question for question in questions if question.answer is not None]
    for question in answered:
        now = current.get(question.id, question)
        if any(getattr(now, key) != getattr(question, key) for key in ("text", "input", "facts", "output")):
            message = f"question `{question.id}` has changed since this copy of the questions was made"
            raise error("stale-answers", message, advice="answer it in the file that is beside the policy")
    notes = {q.id: q.note for q in questions if q.note and q.id in current and q.note != current[q.id].note}
    return Answers(answers={q.id: q.answer for q in answered}, notes={**notes})


def answered(dossier: Dossier, answers: Answers, budget: Budget) -> tuple[Question, ...]:
    """The questions to record. Every answer that is unknown or does not fit is refused at once."""
    asked = {question.id: question for question in dossier.asked()}
    recorded = {question.id: question for question in dossier.questions}
    problems: list[Diagnostic] = []
    for key in {**answers.answers, **answers.notes}:
        try:
            if key not in asked:
                advice = nearest(key, asked) or "run `asppolicy review` again, for the questions of today"
                raise error("unknown-question", f"there is no question `{shorten(key)}`", advice=advice)
            question = _answer(asked[key], answers, dossier, budget)
            if question != asked[key]:
                recorded[key] = question
        except LimitError:
            raise
        except PolicyError as problem:
            problems += problem.diagnostics
    rules = [rule.name for rule in dossier.model.rules]
    for name, reason in answers.objections.items():
        if name not in rules:
            message = f"there is no rule `{shorten(name)}` to object to"
            problems.append(Diagnostic("unknown-question", message, advice=nearest(name, rules)))
        key, text = question_id("objection", name), f"The owner objected to the rule {name}. Is it right now?"
        earlier = recorded.get(key)
        note = with_ruling(earlier.note if earlier and earlier.answer == REJECT else None, reason, None)
        recorded[key] = Question(key, "objection", text, rules=(name,), answer=REJECT, note=note or None)
    if problems:
        raise PolicyError(*problems)
    return tuple(recorded.values())


def _answer(question: Question, answers: Answers, dossier: Dossier, budget: Budget) -> Question:
    if question.id in answers.notes:
        question = replace(question, note=one_line(answers.notes[question.id] or "") or None)
    answer = (answers.answers.get(question.id) or "").strip()
    if not answer:
        return question
    if len(answer) > _MOST_CHARACTERS:
        message = f"the answer to `{question.id}` is longer than {_MOST_CHARACTERS:,} characters"
        raise error("bad-answer", message)
    if not fits(question, dossier.model, budget):
        message = f"question `{question.id}` no longer fits the policy's inputs and outputs"
        raise error("stale-answers", message, advice="run `translate` again, or delete the question")
    if question.form == "ruling":
        # `translate` writes rulings too, so the last answer may be in the policy though `written` is empty.
        earlier = question.answer if question.answer != one_line(answer) else None
        return replace(question, answer=one_line(answer), written=question.written or earlier)
    if question.form == "value":
        answered_value(question := replace(question, answer=answer), dossier.model, budget)
        return question
    if answer.lower() not in (ACCEPT, REJECT):
        advice = f"answer `{ACCEPT}` if the policy is right as it is, and `{REJECT}` if it is not"
        raise error("bad-answer", f"`{shorten(answer)}` does not answer `{question.id}`", advice=advice)
    return replace(question, answer=answer.lower())
