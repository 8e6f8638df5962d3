"""A policy together with the files that stand beside it."""

from __future__ import annotations

import os
from dataclasses import dataclass

from asp_policy._errors import error
from asp_policy._language.model import Model, Rule
from asp_policy._limits import Budget
from asp_policy._review.records import (
    Provenance,
    Question,
    provenance_path,
    question_id,
    read_provenance,
    read_questions,
)
from asp_policy._review.standing import fits
from asp_policy._signoff import located, questions_path


@dataclass(frozen=True, slots=True)
class Dossier:
    model: Model
    provenance: Provenance | None = None
    questions: tuple[Question, ...] = ()  # those in the file, and then any of ours that it has lost
    filed: tuple[Question, ...] = ()

    @classmethod
    def read(cls, model: Model, budget: Budget) -> Dossier:
        if not is_on_disk(model):
            return cls(model)
        provenance = read_provenance(provenance_path(model.file), budget)
        filed = read_questions(questions_path(model.file), budget)
        taken = {question.id for question in filed}
        ours = provenance.questions if provenance else ()
        lost = (question for question in ours if question.id not in taken and fits(question, model, budget))
        return cls(model, provenance, (*filed, *lost), filed)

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


def assumption_question(rule: Rule) -> Question:
    opening = "Is this what you intend?" if rule.kind == "assume" else "Can such a case really never occur?"
    text = f"{opening} {rule.text or rule.name}"
    return Question(question_id("assumption", rule.name), "assumption", text, rules=(rule.name,))


def relative(path: str, policy: str) -> str:
    """As a record beside the policy names a file. Links in the folders are resolved, as `..` follows them."""
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name)
    try:
        return os.path.relpath(real, os.path.realpath(os.path.dirname(policy))).replace(os.sep, "/")
    except ValueError:  # on another drive
        raise error("file", f"`{path}` must be on the same drive as the policy") from None
