"""Turns an owner's answers into cases, rulings, a better draft and a sign-off."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Literal, NamedTuple

from asp_policy._analysis.cases.files import FORMAT, Case, beside, parse_cases, same
from asp_policy._base.errors import LimitError, PolicyError, error
from asp_policy._base.files import read_file
from asp_policy._base.limits import MAX_POLICY_BYTES, Budget
from asp_policy._engine import Engine
from asp_policy._model.loading import load_model, parse_model
from asp_policy._model.model import Model, identity
from asp_policy._model.records import to_yaml
from asp_policy._review.answers import REVIEW_AGAIN, OwnerAnswers, Recency, answered, moment, read_answers
from asp_policy._review.editing import (
    Edits,
    edited_cases,
    edited_questions,
    has_ruling,
    set_context,
    with_ruling,
)
from asp_policy._review.questions import (
    Binder,
    StoredReview,
    facts_if_valid,
    fits,
    obstacles,
    overrules,
    owner_case,
    relative,
    resealed,
    run_case,
    standing_of,
)
from asp_policy._review.records import (
    REJECT,
    DraftRecord,
    OwnerQuestion,
    Provenance,
    provenance_path,
    provenance_text,
    text_digest,
)
from asp_policy._review.signing import (
    AmendResult,
    document_of,
    record_signoff,
    signer_of,
    signoff_for,
    standing_signer,
    unmerged_rules,
    withdraw,
)
from asp_policy._signoff import document_digest, last_signoff, located, questions_path

_UNCOVERED = "The draft that is now in use has no rule for it."


class StoredDraft(NamedTuple):
    record: DraftRecord
    text: str
    engine: Engine


def fitting_draft(
    model: Model, provenance: Provenance, cases: str, questions: tuple[OwnerQuestion, ...], budget: Budget
) -> StoredDraft | None:
    """A stored draft that passes every confirmed case, preferring one that passed more drafted cases."""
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
                return StoredDraft(record, text, engine)
        except LimitError:
            raise
        except PolicyError:
            continue
    return None


def is_unedited(path: str, text: str, provenance: Provenance) -> bool:
    return provenance.files.get(os.path.basename(path)) == text_digest(text)


def switched(provenance: Provenance, draft: DraftRecord, questions: tuple[OwnerQuestion, ...]) -> Provenance:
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
    questions: tuple[OwnerQuestion, ...], provenance: Provenance, old: Model, draft: StoredDraft
) -> tuple[OwnerQuestion, ...]:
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


class Amendment:
    """One run of `amend`. Every change is worked out in memory, and the files are written at the end."""

    def __init__(self, engine: Engine, budget: Budget) -> None:
        self._engine, self._budget = engine, budget
        self._file = engine.model.file
        self._edits = Edits(budget)
        for path in (self._file, questions_path(self._file), provenance_path(self._file)):
            self._edits.original(path)
        self._stored = StoredReview.read(engine.model, budget)
        self._questions, self._provenance = self._stored.questions, self._stored.provenance
        self._changes: list[str] = []
        self._unresolved: list[str] = []

    def run(self, source: object) -> AmendResult:
        answers, recency = read_answers(source, self._stored, self._budget)
        signer = None if answers.signed_by is None else signer_of(answers.signed_by)
        seen = self._engine.model.digest
        if self._is_current(answers, recency):
            self._record(answered(self._stored, answers, recency, self._budget))
            self._write_cases()
            self._correct(answers)
            self._remove_overruled()
            self._write_rulings()
            self._write_records()
        model = self._engine.model
        found = list(obstacles(self._questions, self._cases(), self._engine, self._budget))
        answered_before = {question.id for question in self._stored.filed if question.answer is not None}
        for question in self._questions:
            if question.answer is None and question.id in answered_before:
                cause = "its answer was not given for this version of the policy"
                self._unresolved.append(f"question `{question.id}` is open again: {cause}")
        self._unresolved[:0] = [cause for standing, cause in found if standing != "open"]
        is_rewritten = model.digest != seen or any(map(self._is_source, self._edits.paths))
        if signer is not None:
            self._sign(signer, answers, recency, is_rewritten or answers.policy != seen, bool(found))
        if found:
            self._changes += withdraw(self._file, found[0][1].partition(";")[0], self._edits)
        self._edits.commit()
        if is_rewritten:
            budget = Budget(self._budget.seconds, self._budget.memory_mb)
            model = replace(load_model(self._file, budget, model.options), filled=model.filled)
        return AmendResult(
            "unresolved" if self._unresolved else "ok",
            identity(model),
            tuple(self._changes),
            tuple(self._unresolved),
            tuple(question.id for question in self._questions if question.answer is None),
            standing_signer(model),
            self._edits.paths,
        )

    def _is_current(self, answers: OwnerAnswers, recency: Recency) -> bool:
        """False for answers whose own effect made them stale. Other stale ones are refused."""
        seen = answers.document
        if seen and document_digest(located(self._file, seen.path)) != seen.digest:
            message = f"these answers are stale: `{seen.path}` has changed since the owner saw it"
            raise error("stale-answers", message, advice=REVIEW_AGAIN)
        if self._provenance and self._provenance.amended == answers.digest:
            return False
        if answers.policy in (None, self._engine.model.digest):
            return True
        if self._is_repeat(answers, recency):
            return False
        message = f"these answers are stale: `{self._file}` is not the policy that the owner saw"
        raise error("stale-answers", message, advice=REVIEW_AGAIN)

    def _is_repeat(self, answers: OwnerAnswers, recency: Recency) -> bool:
        rulings = [q for q in self._questions if q.written and q.id in answers.answers]
        try:
            return bool(rulings) and answered(self._stored, answers, recency, self._budget) == self._questions
        except LimitError:
            raise
        except PolicyError:
            return False

    def _record(self, questions: tuple[OwnerQuestion, ...]) -> None:
        said = {question.id: (question.answer, question.note) for question in self._questions}
        for question in questions:
            if said.get(question.id) != (question.answer, question.note):
                what = f"{question.answer}" if question.form != "ruling" and question.answer else "recorded"
                self._changes.append(f"{question.id}: {what}")
        self._questions = questions

    def _answered(self, form: str) -> list[OwnerQuestion]:
        model = self._engine.model
        return [q for q in self._questions if q.form == form and q.answer and fits(q, model, self._budget)]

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
        self._edits.put(path, edited_cases(self._edits.text(path), path, remove, add, self._budget))

    def _overlap(self, case: Case, owners: Case) -> Literal["same", "narrower"] | None:
        """Whether a case asks what the owner's does: on the same facts, or on those and more."""
        wanted = owners.queries[0].expected["outputs"]
        if case.given or len(case.queries) != 1 or case.queries[0].command != "decide":
            return None
        if case.queries[0].expected.get("outputs", {}).keys() != wanted.keys():
            return None
        known, settled = (facts_if_valid(c.facts, self._engine.model, self._budget) for c in (case, owners))
        if known is None or settled is None:
            return None
        if known == settled:
            return "same"
        is_settled = all(output["settled"] for output in wanted.values())
        return "narrower" if is_settled and settled.items() <= known.items() else None

    def _correct(self, answers: OwnerAnswers) -> None:
        standings = [
            standing_of(question, self._engine, self._budget) for question in self._answered("value")
        ]
        model, provenance = self._engine.model, self._provenance
        if "contradicted" not in standings or provenance is None:
            return
        if not is_unedited(self._file, self._edits.original(self._file), provenance):
            self._unresolved.append("no stored draft was tried, as that would overwrite edits to the policy")
            return
        cases = self._edits.text(beside(self._file))
        draft = fitting_draft(model, provenance, cases, self._questions, self._budget)
        if draft is None:
            self._unresolved.append("no stored draft passes all of the owner's cases")
            return
        self._engine = draft.engine
        self._edits.put(self._file, draft.text)
        self._questions = questions_after(self._questions, provenance, model, draft)
        self._provenance = replace(
            switched(provenance, draft.record, self._questions), amended=answers.digest
        )
        self._changes.append(f"the policy is now {draft.record.name}, which passes all of the owner's cases")

    def _remove_overruled(self) -> None:
        path, engine, budget = beside(self._file), self._engine, self._budget
        against = {q.id for q in self._questions if overrules(q, engine, budget)}
        names = [c.name for c in self._cases() if c.pending in against and not run_case(engine, c, budget)]
        self._changes += [f"the pending case `{name}` is overruled, and removed" for name in names]
        self._edits.put(path, edited_cases(self._edits.text(path), path, names, [], budget))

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
                is_draft = model.digest != self._stored.model.digest  # and so has but one file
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
        spans = (declared.span for declared in self._stored.model.inputs.values())
        return path == self._file or any(span and span.file == path for span in spans)

    def _write_records(self) -> None:
        edits, provenance = self._edits, self._provenance
        if self._questions != (read := self._stored).filed:
            path, ours = questions_path(self._file), read.provenance.questions if read.provenance else ()
            text = edits.original(path)
            edits.put(path, edited_questions(text, path, read.filed, self._questions, ours, self._budget))
        if provenance is None or not edits.paths:
            return
        if provenance.amended == (self._stored.provenance or provenance).amended:
            provenance = replace(provenance, amended=None) if self._changes else provenance
        files = dict(provenance.files)
        for path in edits.paths:
            name = relative(path, self._file)
            # A file that a user has edited must go on looking edited.
            if files.get(name) == text_digest(edits.original(path)) or not edits.original(path):
                files[name] = text_digest(edits.text(path))
        edits.put(provenance_path(self._file), provenance_text(replace(provenance, files=files)))

    def _sign(
        self, signer: str, answers: OwnerAnswers, recency: Recency, is_changed: bool, is_barred: bool
    ) -> None:
        seen = located(self._file, answers.document.path) if answers.document else None
        document = document_of(self._stored, seen)
        earlier = last_signoff(self._file)
        if is_changed:
            cause = "the answers changed the policy; have the owner read and sign a new review page"
        elif unmerged := unmerged_rules(self._stored):
            cause = unmerged
        elif is_barred:
            cause = "not every question and case is settled"
        elif earlier and earlier.withdrawn is not None and answers.last_signed != earlier.at:
            cause = f"the page is older than a sign-off that has been withdrawn; {REVIEW_AGAIN}"
        elif any(map(recency.is_before, self._questions)):
            cause = f"the owner has answered since this file was saved; {REVIEW_AGAIN}"
        elif earlier and earlier.by != signer and recency.at < moment(earlier.at):
            cause = f"{earlier.by} has signed since this file was saved"
        elif document and not seen:
            cause = f"the owner was not shown `{document}`; {REVIEW_AGAIN}"
        else:
            model = self._engine.model
            self._changes += record_signoff(model, signoff_for(model, signer, document), self._edits)
            return
        self._unresolved.append(f"the sign-off is not recorded: {cause}")


def _expects_the_same(case: Case, owners: Case) -> bool:
    ((name, wanted),) = owners.queries[0].expected["outputs"].items()
    given = case.queries[0].expected["outputs"][name]
    return bool(given.keys() == wanted.keys()) and all(same(wanted[key], given[key]) for key in wanted)
