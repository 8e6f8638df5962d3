"""Turns an owner's answers into cases, rulings, a better draft and a sign-off."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Literal

from asp_policy._analysis.cases.files import FORMAT, Case, beside, parse_cases, same
from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._model.facts import FactReader
from asp_policy._model.loading import load_model
from asp_policy._model.model import identity
from asp_policy._model.records import to_yaml
from asp_policy._review import casefile, drafts, questionfile, signing
from asp_policy._review.answers import REVIEW_AGAIN, Age, Answers, answered, moment, read_answers
from asp_policy._review.dossier import Dossier, relative
from asp_policy._review.edits import Edits
from asp_policy._review.records import (
    Question,
    provenance_path,
    provenance_text,
    text_digest,
)
from asp_policy._review.results import AmendResult
from asp_policy._review.rulings import has_ruling, set_context, with_ruling
from asp_policy._review.standing import fits, obstacles, owner_case, standing_of
from asp_policy._signoff import document_digest, last_signoff, located, questions_path


class Amendment:
    """Everything is worked out in memory, and written at the end."""

    def __init__(self, engine: Engine, budget: Budget) -> None:
        self._engine, self._budget = engine, budget
        self._file = engine.model.file
        self._edits = Edits(budget)
        for path in (self._file, questions_path(self._file), provenance_path(self._file)):
            self._edits.original(path)
        self._dossier = Dossier.read(engine.model, budget)
        self._questions, self._provenance = self._dossier.questions, self._dossier.provenance
        self._changes: list[str] = []
        self._unresolved: list[str] = []

    def run(self, source: object) -> AmendResult:
        answers, age = read_answers(source, self._dossier, self._budget)
        signer = None if answers.signed_by is None else signing.signer_of(answers.signed_by)
        seen = self._engine.model.digest
        if self._is_current(answers, age):
            self._record(answered(self._dossier, answers, age, self._budget))
            self._write_cases()
            self._correct(answers)
            self._write_rulings()
            self._write_records()
        model = self._engine.model
        found = list(obstacles(self._questions, self._cases(), self._engine, self._budget))
        answered_before = {question.id for question in self._dossier.filed if question.answer is not None}
        for question in self._questions:
            if question.answer is None and question.id in answered_before:
                cause = "its answer was not given for this version of the policy"
                self._unresolved.append(f"question `{question.id}` is open again: {cause}")
        self._unresolved[:0] = [cause for standing, cause in found if standing != "open"]
        is_rewritten = model.digest != seen or any(map(self._is_source, self._edits.paths))
        if signer is not None:
            self._sign(signer, answers, age, is_rewritten or answers.policy != seen, bool(found))
        if found:
            self._changes += signing.withdraw(self._file, found[0][1].partition(";")[0], self._edits)
        self._edits.commit()
        if is_rewritten:
            model = load_model(self._file, Budget(self._budget.seconds, self._budget.memory_mb))
        return AmendResult(
            "unresolved" if self._unresolved else "ok",
            identity(model),
            tuple(self._changes),
            tuple(self._unresolved),
            tuple(question.id for question in self._questions if question.answer is None),
            signing.standing_signer(model),
            self._edits.paths,
        )

    def _is_current(self, answers: Answers, age: Age) -> bool:
        """False for answers whose own effect made them stale. Other stale ones are refused."""
        seen = answers.document
        if seen and document_digest(located(self._file, seen.path)) != seen.digest:
            message = f"these answers are stale: `{seen.path}` has changed since the owner saw it"
            raise error("stale-answers", message, advice=REVIEW_AGAIN)
        if self._provenance and self._provenance.amended == answers.digest:
            return False
        if answers.policy in (None, self._engine.model.digest):
            return True
        if self._is_repeat(answers, age):
            return False
        message = f"these answers are stale: `{self._file}` is not the policy that the owner saw"
        raise error("stale-answers", message, advice=REVIEW_AGAIN)

    def _is_repeat(self, answers: Answers, age: Age) -> bool:
        rulings = [q for q in self._questions if q.written and q.id in answers.answers]
        try:
            return bool(rulings) and answered(self._dossier, answers, age, self._budget) == self._questions
        except LimitError:
            raise
        except PolicyError:
            return False

    def _record(self, questions: tuple[Question, ...]) -> None:
        said = {question.id: (question.answer, question.note) for question in self._questions}
        for question in questions:
            if said.get(question.id) != (question.answer, question.note):
                what = f"{question.answer}" if question.form != "ruling" and question.answer else "recorded"
                self._changes.append(f"{question.id}: {what}")
        self._questions = questions

    def _answered(self, form: str) -> list[Question]:
        model = self._engine.model
        return [q for q in self._questions if q.form == form and q.answer and fits(q, model, self._budget)]

    # Cases

    def _cases(self) -> list[Case]:
        path = beside(self._file)
        return parse_cases(self._edits.text(path), path, self._engine.model, self._budget)

    def _write_cases(self) -> None:
        model, path, cases = self._engine.model, beside(self._file), self._cases()
        remove, add = [], []
        for question in self._answered("value"):
            entry = owner_case(question, model, self._budget)
            (new,) = parse_cases(
                to_yaml({"format": FORMAT, "cases": [entry]}, inline=False), path, model, self._budget
            )
            is_written = False
            for case in cases:
                overlap = self._overlap(case, new)
                if case.name == new.name:
                    is_written = case.confirmed and overlap == "same" and _expects_the_same(case, new)
                elif overlap and not case.confirmed and not _expects_the_same(case, new):
                    remove.append(case.name)
                    self._changes.append(f"the unconfirmed case `{case.name}` is overruled, and removed")
            if not is_written:
                remove += [case.name for case in cases if case.name == new.name]
                add.append(entry)
                self._changes.append(f"the case `{new.name}` is written to {os.path.basename(path)}")
        self._edits.put(path, casefile.edited(self._edits.text(path), path, remove, add, self._budget))

    def _overlap(self, case: Case, owners: Case) -> Literal["same", "narrower"] | None:
        """What the owner settles on some facts also holds where more is known."""
        wanted = owners.queries[0].expected["outputs"]
        if case.given or len(case.queries) != 1 or case.queries[0].command != "decide":
            return None
        if case.queries[0].expected.get("outputs", {}).keys() != wanted.keys():
            return None
        reader = FactReader(self._engine.model)
        try:
            known, settled = (reader.read(one.facts, self._budget) for one in (case, owners))
        except LimitError:
            raise
        except PolicyError:
            return None
        if known == settled:
            return "same"
        is_settled = all(output["settled"] for output in wanted.values())
        return "narrower" if is_settled and settled.items() <= known.items() else None

    # The policy

    def _correct(self, answers: Answers) -> None:
        standings = [
            standing_of(question, self._engine, self._budget) for question in self._answered("value")
        ]
        model, provenance = self._engine.model, self._provenance
        if "contradicted" not in standings or provenance is None:
            return
        if not drafts.is_unedited(self._file, self._edits.original(self._file), provenance):
            self._unresolved.append("no stored draft was tried, as that would overwrite edits to the policy")
            return
        cases = self._edits.text(beside(self._file))
        draft = drafts.fitting_draft(model, provenance, cases, self._questions, self._budget)
        if draft is None:
            self._unresolved.append("no stored draft passes all of the owner's cases")
            return
        self._engine = draft.engine
        self._edits.put(self._file, draft.text)
        self._questions = drafts.questions_after(self._questions, provenance, model, draft)
        switched = drafts.switched(provenance, draft.record, self._questions)
        self._provenance = replace(switched, amended=answers.digest)
        self._changes.append(f"the policy is now {draft.record.name}, which passes all of the owner's cases")

    def _write_rulings(self) -> None:
        for question in self._answered("ruling"):
            model, name, ruling = self._engine.model, question.input, str(question.answer)
            if name is None:
                continue
            declared = model.inputs[name]
            if question.written in (None, ruling) and has_ruling(declared.context, ruling):
                context = declared.context
            else:
                context = with_ruling(declared.context, ruling, question.written)
            if context is not None and context != declared.context:
                is_draft = model.digest != self._dossier.model.digest  # and so has but one file
                file = declared.span.file if declared.span and not is_draft else self._file
                text = set_context(
                    self._edits.text(file), file, name, context, self._budget, is_srg=bool(model.srg)
                )
                self._edits.put(file, text)
                # A context changes no result, so the engine need not be built again.
                self._engine.model = replace(
                    model, inputs={**model.inputs, name: replace(declared, context=context)}
                )
                self._changes.append(f"the ruling is written to the context of `{name}`")
            written = replace(question, written=ruling)
            self._questions = tuple(written if other is question else other for other in self._questions)

    def _is_source(self, path: str) -> bool:
        spans = (declared.span for declared in self._dossier.model.inputs.values())
        return path == self._file or any(span and span.file == path for span in spans)

    # Records

    def _write_records(self) -> None:
        edits, provenance = self._edits, self._provenance
        if self._questions != (read := self._dossier).filed:
            path, ours = questions_path(self._file), read.provenance.questions if read.provenance else ()
            text = edits.original(path)
            edits.put(path, questionfile.edited(text, path, read.filed, self._questions, ours, self._budget))
        if provenance is None or not edits.paths:
            return
        if provenance.amended == (self._dossier.provenance or provenance).amended:
            provenance = replace(provenance, amended=None) if self._changes else provenance
        files = dict(provenance.files)
        for path in edits.paths:
            name = relative(path, self._file)
            # A file that a user has edited must go on looking edited.
            if files.get(name) == text_digest(edits.original(path)) or not edits.original(path):
                files[name] = text_digest(edits.text(path))
        edits.put(provenance_path(self._file), provenance_text(replace(provenance, files=files)))

    def _sign(self, signer: str, answers: Answers, age: Age, is_changed: bool, is_barred: bool) -> None:
        seen = located(self._file, answers.document.path) if answers.document else None
        document = signing.document_of(self._dossier, seen)
        earlier = last_signoff(self._file)
        if is_changed:
            cause = "the answers changed the policy; have the owner read and sign a new review page"
        elif is_barred:
            cause = "not every question and case is settled"
        elif earlier and earlier.withdrawn is not None and answers.last_signed != earlier.at:
            cause = f"the page is older than a sign-off that has been withdrawn; {REVIEW_AGAIN}"
        elif any(map(age.is_before, self._questions)):
            cause = f"the owner has answered since this file was saved; {REVIEW_AGAIN}"
        elif earlier and earlier.by != signer and age.at < moment(earlier.at):
            cause = f"{earlier.by} has signed since this file was saved"
        elif document and not seen:
            cause = f"the owner was not shown `{document}`; {REVIEW_AGAIN}"
        else:
            model = self._engine.model
            self._changes += signing.record(model, signing.signoff_for(model, signer, document), self._edits)
            return
        self._unresolved.append(f"the sign-off is not recorded: {cause}")


def _expects_the_same(case: Case, owners: Case) -> bool:
    ((name, wanted),) = owners.queries[0].expected["outputs"].items()
    given = case.queries[0].expected["outputs"][name]
    return bool(given.keys() == wanted.keys()) and all(same(wanted[key], given[key]) for key in wanted)
