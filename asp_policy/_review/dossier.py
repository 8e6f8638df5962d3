"""A policy together with the files that stand beside it."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._review.binding import Binder, assumption_question, is_rejection, is_reworded
from asp_policy._review.records import (
    Provenance,
    Question,
    file_digest,
    provenance_path,
    read_provenance,
    read_questions,
)
from asp_policy._review.standing import fits
from asp_policy._signoff import last_signoff, located, questions_path


@dataclass(frozen=True, slots=True)
class Dossier:
    model: Model
    provenance: Provenance | None = None
    questions: tuple[Question, ...] = ()  # those in the file, and then any of ours that it has lost
    filed: tuple[Question, ...] = ()
    changed: frozenset[str] = frozenset()  # the questions whose subject is not what the file was asking about

    @classmethod
    def read(cls, model: Model, budget: Budget) -> Dossier:
        if not is_on_disk(model):
            return cls(model)
        provenance = read_provenance(provenance_path(model.file), budget)
        filed = read_questions(questions_path(model.file), budget)
        taken = {question.id for question in filed}
        ours = provenance.questions if provenance else ()
        lost = (question for question in ours if question.id not in taken and fits(question, model, budget))
        binder, is_edited = Binder(model, filed), _is_edited(model, provenance, budget)
        drafted, questions, changed = {question.id for question in ours}, [], set()
        for question in (*filed, *lost):
            is_accepted = question.form == "consent" and question.answer and not is_rejection(question.answer)
            if not fits(question, model, budget):
                is_changed = False
            elif question.about is not None:
                is_changed = binder.is_changed(question)
            else:  # it does not say what it asks about, so only the other records can vouch for it
                is_doubt = question.form == "consent" and question.id in drafted
                is_changed = bool(is_edited and (is_accepted or is_doubt))
                if is_accepted and is_edited is None:
                    question = replace(question, answer=None)
                elif question.answer is not None:
                    question = binder.bound(question)
            changed |= {question.id} if is_changed else set()
            questions.append(binder.reopened(question) if is_changed or is_reworded(question) else question)
        return cls(model, provenance, tuple(questions), filed, frozenset(changed))

    def asked(self) -> tuple[Question, ...]:
        """The recorded questions, and one for each assumption that they leave out."""
        known = {name for found in self.questions if found.kind == "assumption" for name in found.rules}
        taken = {question.id for question in self.questions}
        # A model could hide cases from every verdict with a `domain`, so a drafted one is asked about too.
        kinds = ("assume", "domain") if self.provenance else ("assume",)
        implied = (assumption_question(rule) for rule in self.model.rules if rule.kind in kinds)
        return *self.questions, *(q for q in implied if q.rules[0] not in known and q.id not in taken)

    def translated_document(self) -> str | None:
        return located(self.model.file, self.provenance.document.path) if self.provenance else None


def is_on_disk(model: Model) -> bool:
    return os.path.isfile(model.file)


def _is_edited(model: Model, provenance: Provenance | None, budget: Budget) -> bool | None:
    """Whether the policy is neither as signed nor as drafted. None if it never was either."""
    signoff = last_signoff(model.file)
    if signoff and signoff.policy_digest == model.digest:
        return False
    if provenance:
        return provenance.files.get(os.path.basename(model.file)) != file_digest(model.file, budget)
    return True if signoff else None


def relative(path: str, policy: str) -> str:
    """As a record beside the policy names a file. Links in the folders are resolved, as `..` follows them."""
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name)
    try:
        return os.path.relpath(real, os.path.realpath(os.path.dirname(policy))).replace(os.sep, "/")
    except ValueError:  # on another drive
        raise error("file", f"`{path}` must be on the same drive as the policy") from None
