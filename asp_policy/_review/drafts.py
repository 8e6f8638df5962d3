"""Finds a stored draft that does what the owner wants, and brings the records in line with it."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import NamedTuple

from asp_policy._analysis.cases.files import beside, parse_cases
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._engine import Engine
from asp_policy._model.loading import parse_model
from asp_policy._model.model import Model
from asp_policy._review.binding import Binder, resealed
from asp_policy._review.records import REJECT, DraftRecord, Provenance, Question, text_digest
from asp_policy._review.standing import fits, run_case
from asp_policy._signoff import located

_UNCOVERED = "The draft that is now in use has no rule for it."


class Draft(NamedTuple):
    record: DraftRecord
    text: str
    engine: Engine


def fitting_draft(
    model: Model, provenance: Provenance, cases: str, questions: tuple[Question, ...], budget: Budget
) -> Draft | None:
    """Of those that pass every confirmed case, the one that passed most of the document's."""
    kept = [question for question in questions if fits(question, model, budget)]
    for record in sorted(provenance.drafts, key=lambda record: -record.cases_passed):
        if not record.survived or record.chosen or record.file is None:
            continue
        try:
            text = read_file(located(model.file, record.file), MAX_POLICY_BYTES, budget)
            if provenance.files.get(record.file, text_digest(text)) != text_digest(text):
                continue  # its record no longer describes it
            # Read as text, it cannot include a file.
            draft = parse_model(text, budget, model.name, "srg" if model.srg else "lp")
            engine = Engine(replace(draft, file=model.file), budget)
            confirmed = (
                case for case in parse_cases(cases, beside(model.file), draft, budget) if case.confirmed
            )
            if all(fits(q, draft, budget) for q in kept) and all(
                run_case(engine, c, budget) for c in confirmed
            ):
                return Draft(record, text, engine)
        except LimitError:
            raise
        except PolicyError:
            continue
    return None


def is_unedited(path: str, text: str, provenance: Provenance) -> bool:
    return provenance.files.get(os.path.basename(path)) == text_digest(text)


def switched(provenance: Provenance, draft: DraftRecord, questions: tuple[Question, ...]) -> Provenance:
    sentences = []
    for sentence in provenance.sentences:
        rules = tuple(rule.name for rule in draft.rules if sentence.id in rule.sentences)
        why = None if rules else _UNCOVERED if sentence.rules else sentence.why_uncovered
        sentences.append(replace(sentence, rules=rules, why_uncovered=why))
    drafts = tuple(replace(other, chosen=other.name == draft.name) for other in provenance.drafts)
    ours = {question.id: question for question in (*provenance.questions, *draft.questions)}
    left = tuple(ours[question.id] for question in questions if question.id in ours)
    return replace(provenance, sentences=tuple(sentences), rules=draft.rules, drafts=drafts, questions=left)


def questions_after(
    questions: tuple[Question, ...], provenance: Provenance, old: Model, draft: Draft
) -> tuple[Question, ...]:
    """Consent to a rule does not pass to another of the same name, and a draft brings its own doubts."""
    before, after = ({r.name: (r.kind, r.text, r.code) for r in m.rules} for m in (old, draft.engine.model))
    raised = {question.id: question for question in draft.record.questions}
    spent = {q.id for record in provenance.drafts if record.chosen for q in record.questions}
    kept = []
    for question in questions:
        is_alike = all(before.get(name) == after.get(name) for name in question.rules)
        # Only the owner can say whether other rules meet an objection.
        holds = question.form != "consent" or question.answer == REJECT or question.kind == "objection"
        if now := raised.pop(question.id, None):
            holds = holds or (is_alike and (now.text, now.rules) == (question.text, question.rules))
            answer = question.answer if holds else None
            kept.append(resealed(replace(now.answered_as(question), answer=answer, written=question.written)))
        elif (holds or is_alike) and (question.answer is not None or question.id not in spent):
            kept.append(question)
    return tuple(map(Binder(draft.engine.model, kept).renewed, (*kept, *raised.values())))
