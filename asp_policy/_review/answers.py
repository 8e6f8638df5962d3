"""Reads an owner's answers, and records them in the questions that they answer."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from asp_policy._base.errors import Diagnostic, LimitError, PolicyError, error, nearest, shorten
from asp_policy._base.files import as_path, same_file
from asp_policy._base.limits import Budget
from asp_policy._model.records import FORMAT, Part, data_of, open_record
from asp_policy._review.editing import one_line, with_ruling
from asp_policy._review.questions import (
    Binder,
    StoredReview,
    answered_value,
    fits,
    is_rejection,
    is_typed,
    received,
)
from asp_policy._review.records import (
    ACCEPT,
    REJECT,
    DocumentRecord,
    OwnerQuestion,
    question_id,
    questions_in,
    text_digest,
)
from asp_policy._signoff import questions_path

_MOST_CHARACTERS = 10_000
_CLOCK_DRIFT = timedelta(minutes=5)
REVIEW_AGAIN = "run `asppolicy review` again, and have the owner answer on the new page"


@dataclass(frozen=True, slots=True)
class Dispute:
    """An objection to something other than a whole rule, such as a cell of a table or a worked case."""

    what: str  # in words that follow "The owner objected to"
    reason: str
    rules: tuple[str, ...] = ()  # those that it bears on
    sentences: tuple[str, ...] = ()  # likewise, by their ids


@dataclass(frozen=True, slots=True)
class OwnerAnswers:
    """The file that the review page saves. `policy` and `document` are what the owner saw."""

    policy: str | None = None  # its digest
    document: DocumentRecord | None = None
    answers: dict[str, str | None] = field(default_factory=dict)  # by the id of the question
    notes: dict[str, str | None] = field(default_factory=dict)  # likewise
    objections: dict[str, str] = field(default_factory=dict)  # by the name of the rule
    signed_by: str | None = None
    last_signed: str | None = None  # the time of the withdrawn sign-off that the page showed
    saved: str | None = None  # when
    disputes: tuple[Dispute, ...] = ()

    @property
    def digest(self) -> str:
        data = {
            key: value for key, value in data_of(self).items() if value or key not in ("saved", "disputes")
        }
        return text_digest(json.dumps(data, sort_keys=True))


@dataclass(frozen=True, slots=True)
class Recency:
    """When answers were given, so that older ones never overwrite those on record."""

    at: datetime
    is_exact: bool = True  # a file's own time is only the latest that it can be, as copying renews it
    informed: frozenset[str] = frozenset()  # the questions whose recorded answer the writer had seen

    def is_before(self, question: OwnerQuestion) -> bool:
        return question.given is not None and self.at < moment(question.given.at)

    def is_after(self, question: OwnerQuestion, *, rejects: bool) -> bool:
        """Where the order is in doubt, only a rejection is let through."""
        if question.given is None or question.id in self.informed:
            return True
        return (self.is_exact or rejects) and self.at > moment(question.given.at)


def moment(text: str) -> datetime:
    try:
        if (parsed := datetime.fromisoformat(text)).tzinfo:
            return parsed.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    message = f"`{shorten(text)}` is not a time with its zone"
    raise error("bad-record", message, advice="write it as in 2026-03-01T09:30:00Z")


def read_answers(source: object, stored: StoredReview, budget: Budget) -> tuple[OwnerAnswers, Recency]:
    now, everything = datetime.now(UTC), frozenset(question.id for question in stored.questions)
    if isinstance(source, Part):  # as the served page sends them
        return _from_page(source, stored, Recency(now))
    if isinstance(source, Mapping):
        data = {"format": FORMAT, "answers": source, "saved": now.isoformat()}
        return open_record("answers", "answers", budget, data).read(OwnerAnswers), Recency(
            now, informed=everything
        )
    sheet = open_record(path := as_path(source, "the file of answers"), "a file of answers", budget)
    recency = Recency(_written(path), is_exact=False)
    if same_file(path, questions_path(stored.model.file)):
        # Its answers are on record already, but for those that nothing binds to a version of the policy.
        unbound = {q.id: q.answer for q in stored.filed if q.about is None}
        said = {
            key: None if _may_be_outdated(key, stored, recency) else answer for key, answer in unbound.items()
        }
        said |= {q.id: q.answer for q in stored.questions if q.answer is not None}
        return OwnerAnswers(answers=said), replace(recency, informed=everything)
    if "questions" in sheet.value:
        return _from_copy(questions_in(sheet), stored, recency)
    return _from_page(sheet, stored, recency)


def _from_page(sheet: Part, stored: StoredReview, recency: Recency) -> tuple[OwnerAnswers, Recency]:
    answers = sheet.read(OwnerAnswers)
    if answers.policy is None and answers.signed_by is not None:
        message = "a sign-off must hold the digest of the `policy` that the owner saw"
        raise sheet.at("signed_by").error(message, "sign on the review page, or run `asppolicy signoff`")
    if answers.saved is not None:
        recency = Recency(moment(answers.saved))
        if recency.at > datetime.now(UTC) + _CLOCK_DRIFT:
            raise sheet.at("saved").error(
                "these answers are dated in the future", "set the clock, and save again"
            )
    settled = {question.id: question.answer for question in stored.questions}
    for key, answer in answers.answers.items() if answers.policy is None else ():
        is_news = answer and not is_rejection(answer) and answer.lower() != str(settled.get(key)).lower()
        if is_news and _may_be_outdated(key, stored, recency):
            message = f"these answers name no `policy`, which has changed since `{shorten(key)}` was asked"
            line = f'policy: "{stored.model.digest}"'
            advice = f"if they are about the policy as it is now, add the line `{line}`; or {REVIEW_AGAIN}"
            raise error("stale-answers", message, advice=advice)
    return answers, recency


def _from_copy(
    questions: tuple[OwnerQuestion, ...], stored: StoredReview, recency: Recency
) -> tuple[OwnerAnswers, Recency]:
    """Each question of a filled-in copy must still be the one that was answered."""
    current, binder = {q.id: q for q in stored.asked()}, Binder(stored.model, stored.questions)
    answered = [question for question in questions if question.answer is not None]
    for question in answered:
        now = current.get(question.id, question)
        is_changed = (
            question.about != binder.about(now)
            if question.about
            else now.answer is None and _may_be_outdated(now.id, stored, recency)
        )
        keys = ("text", "input", "facts", "output")
        if is_changed or any(getattr(now, key) != getattr(question, key) for key in keys):
            message = f"question `{question.id}` has changed since this copy of the questions was made"
            raise error("stale-answers", message, advice="answer it in the file that is beside the policy")
    notes = {q.id: q.note for q in questions if q.note and q.id in current and q.note != current[q.id].note}
    informed = frozenset(
        q.id
        for q in answered
        if q.id in current and q.given == current[q.id].given and not is_typed(current[q.id])
    )
    answers = OwnerAnswers(answers={q.id: q.answer for q in answered}, notes={**notes})
    return answers, replace(recency, informed=informed)


def _may_be_outdated(key: str, stored: StoredReview, recency: Recency) -> bool:
    """For an answer that names no version of the policy: whether it was given to an earlier one."""
    model = stored.model
    spans = [declared.span for declared in (*model.inputs.values(), *model.outputs.values())]
    spans += [statement.span for statement in model.statements]
    files = {model.file, *(span.file for span in spans if span)}
    return key in stored.changed or any(recency.at < _written(file) for file in files)


def _written(path: str) -> datetime:
    return datetime.fromtimestamp(os.path.getmtime(path), UTC)


def dated(stored: StoredReview) -> tuple[OwnerQuestion, ...]:
    """The recorded questions. An answer that was typed into their file is as new as that file."""
    path = questions_path(stored.model.file)
    return tuple(received(q, _written(path).isoformat()) if is_typed(q) else q for q in stored.questions)


def answered(
    stored: StoredReview, answers: OwnerAnswers, recency: Recency, budget: Budget
) -> tuple[OwnerQuestion, ...]:
    """The questions to record. Every answer that is unknown or does not fit is refused at once."""
    recorded = {question.id: question for question in dated(stored)}
    asked = {question.id: question for question in stored.asked()} | recorded
    binder = Binder(stored.model, stored.questions)
    problems: list[Diagnostic] = []
    for key in {**answers.answers, **answers.notes}:
        try:
            if key not in asked:
                advice = nearest(key, asked) or "run `asppolicy review` again, for the questions of today"
                raise error("unknown-question", f"there is no question `{shorten(key)}`", advice=advice)
            question = _answer(asked[key], answers, stored, budget)
            if (answers.answers.get(key) or "").strip():
                question = _in_order(binder.bound(question), asked[key], recency)
            elif recency.is_before(question):
                continue
            if question != asked[key]:
                recorded[key] = question
        except LimitError:
            raise
        except PolicyError as problem:
            problems += problem.diagnostics
    rules = [rule.name for rule in stored.model.rules]
    for objection, reason in _objections(answers):
        for name in (name for name in objection.rules if name not in rules):
            message = f"there is no rule `{shorten(name)}` to object to"
            problems.append(Diagnostic("unknown-question", message, advice=nearest(name, rules)))
        earlier = recorded.get(objection.id)
        note = with_ruling(earlier.note if earlier and earlier.answer == REJECT else None, reason, None)
        objection = replace(objection, answer=REJECT, note=note or None)
        recorded[objection.id] = _in_order(binder.bound(objection), earlier or objection, recency)
    if problems:
        raise PolicyError(*problems)
    return tuple(recorded.values())


def _objections(answers: OwnerAnswers) -> Iterator[tuple[OwnerQuestion, str]]:
    """Each becomes a question that stays rejected until the owner withdraws it."""
    for name, reason in answers.objections.items():
        text = f"The owner objected to the rule {name}. Is it right now?"
        yield OwnerQuestion(question_id("objection", name), "objection", text, rules=(name,)), reason
    for dispute in answers.disputes:
        if not (what := one_line(dispute.what)):
            raise error("bad-answer", "a dispute must say `what` it objects to")
        key, text = (
            question_id("objection", "dispute", what),
            f"The owner objected to {what}. Is it right now?",
        )
        yield OwnerQuestion(key, "objection", text, dispute.sentences, dispute.rules), dispute.reason


def _in_order(new: OwnerQuestion, old: OwnerQuestion, recency: Recency) -> OwnerQuestion:
    """Saying the same again counts too, so that a contrary answer from in between cannot win later."""
    if recency.is_after(old, rejects=new.form == "consent" and new.answer == REJECT):
        is_repeat = old.given and new.answer == old.answer and old.id in recency.informed
        at = max(recency.at, moment(old.given.at)) if old.given else recency.at
        return new if is_repeat else received(new, at.isoformat())
    if new.answer == old.answer:
        return old if recency.is_before(old) else replace(new, given=old.given)
    why, advice = "are not newer than", REVIEW_AGAIN
    if not (recency.is_exact or recency.is_before(old)):
        why, now = "have no `saved` time to set against", datetime.now(UTC).isoformat()
        advice = (
            f'if the owner gives them now, add the line `saved: "{now}"` to a file of answers; or {advice}'
        )
    raise error("stale-answers", f"these answers {why} the last answer to `{old.id}`", advice=advice)


def _answer(
    question: OwnerQuestion, answers: OwnerAnswers, stored: StoredReview, budget: Budget
) -> OwnerQuestion:
    if question.id in answers.notes:
        question = replace(question, note=one_line(answers.notes[question.id] or "") or None)
    answer = (answers.answers.get(question.id) or "").strip()
    if not answer:
        return question
    if len(answer) > _MOST_CHARACTERS:
        message = f"the answer to `{question.id}` is longer than {_MOST_CHARACTERS:,} characters"
        raise error("bad-answer", message)
    if not fits(question, stored.model, budget):
        message = f"question `{question.id}` no longer fits the policy's inputs and outputs"
        raise error("stale-answers", message, advice="run `translate` again, or delete the question")
    if question.form == "ruling":
        # `translate` writes rulings too, so the last answer may be in the policy though `written` is empty.
        earlier = question.answer if question.answer != one_line(answer) else None
        return replace(question, answer=one_line(answer), written=question.written or earlier)
    if question.form == "value":
        answered_value(question := replace(question, answer=answer), stored.model, budget)
        return question
    if answer.lower() not in (ACCEPT, REJECT):
        advice = f"answer `{ACCEPT}` if the policy is right as it is, and `{REJECT}` if it is not"
        raise error("bad-answer", f"`{shorten(answer)}` does not answer `{question.id}`", advice=advice)
    return replace(question, answer=answer.lower())
