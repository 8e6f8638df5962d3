"""Finds a stored draft that does what the owner wants, and brings the records in line with it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from asp_policy._analysis.cases.files import beside, parse_cases
from asp_policy._engine.engine import Engine
from asp_policy._errors import LimitError, PolicyError
from asp_policy._language.model import Model
from asp_policy._language.reader import parse_model
from asp_policy._language.text import read_file
from asp_policy._limits import MAX_POLICY_BYTES, Budget
from asp_policy._review.dossier import assumption_question
from asp_policy._review.records import DraftRecord, Provenance, Question, question_id, text_digest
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


def switched(provenance: Provenance, draft: DraftRecord) -> Provenance:
    sentences = []
    for sentence in provenance.sentences:
        rules = tuple(rule.name for rule in draft.rules if sentence.id in rule.sentences)
        why = None if rules else _UNCOVERED if sentence.rules else sentence.why_uncovered
        sentences.append(replace(sentence, rules=rules, why_uncovered=why))
    drafts = tuple(replace(other, chosen=other.name == draft.name) for other in provenance.drafts)
    return replace(provenance, sentences=tuple(sentences), rules=draft.rules, drafts=drafts)


def questions_after(
    questions: tuple[Question, ...], old: Model, new: Model, provenance: Provenance
) -> tuple[Question, ...]:
    """Consent to a rule does not pass to another of the same name, and a draft brings its own doubts."""
    before, after = ({rule.name: (rule.kind, rule.text, rule.code) for rule in m.rules} for m in (old, new))
    covered = {sentence.id for sentence in provenance.sentences if sentence.rules}

    def is_moot(question: Question) -> bool:
        if question.form != "consent" or question.kind == "objection":
            return False
        if question.kind == "uncovered":
            return bool(question.sentences) and covered.issuperset(question.sentences)
        return any(before.get(name) != after.get(name) for name in question.rules)

    kept = {question.id: question for question in questions if not is_moot(question)}
    asked = {(q.kind, key) for q in kept.values() for key in (*q.rules, *q.sentences)}
    for question in _doubts(new, provenance):
        if (question.kind, (*question.rules, *question.sentences)[0]) not in asked:
            kept.setdefault(question.id, question)
    return tuple(kept.values())


def _doubts(model: Model, provenance: Provenance) -> Iterator[Question]:
    yield from (assumption_question(rule) for rule in model.rules if rule.kind != "rule")
    code = {rule.name: rule.code for rule in model.rules}
    for rule in provenance.rules:
        if rule.judged == "mismatch":
            text = f"The rule {rule.name} may not say what its sentence says. {rule.finding or ''}".strip()
            key = question_id("mismatch", rule.name, code.get(rule.name))
            yield Question(key, "mismatch", text, rule.sentences, (rule.name,))
    for sentence in provenance.sentences:
        if sentence.why_uncovered == _UNCOVERED:
            text = "No rule covers this sentence, though another draft had one. Can it do without?"
            yield Question(question_id("uncovered", sentence.text), "uncovered", text, (sentence.id,))
