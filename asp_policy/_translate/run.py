"""One run of `translate`: from what the folder holds, through the steps, to the questions and the files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from asp_policy._analysis.diff_results import DiffResult
from asp_policy._base.errors import PolicyError
from asp_policy._base.files import read_file, same_file, write_file
from asp_policy._base.limits import MAX_POLICY_BYTES
from asp_policy._documents.document import Document
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model
from asp_policy._model.records import FORMAT, data_of
from asp_policy._policy import Policy, engine_of
from asp_policy._review.api import pages_of, refresh_pages, remove_page, review
from asp_policy._review.editing import Edits, set_context, with_ruling
from asp_policy._review.questions import Binder, StoredReview, overrules, relative, resealed
from asp_policy._review.records import (
    REJECT,
    DocumentRecord,
    OwnerQuestion,
    Predecessor,
    Provenance,
    fingerprint,
    provenance_text,
    text_digest,
)
from asp_policy._review.signing import withdraw
from asp_policy._review.succession import changed_rules
from asp_policy._signoff import document_digest, last_signoff, located, signoff_path
from asp_policy._translate.absences import Absence, absences
from asp_policy._translate.briefing import rule_listing
from asp_policy._translate.changes import changes_from
from asp_policy._translate.coverage import Uncovered, uncovered
from asp_policy._translate.drafting import SoundDraft
from asp_policy._translate.folder import Folder, cases_text, draft_record, rule_records, sentence_records
from asp_policy._translate.job import Draft, State, TranslationJob, cause_of
from asp_policy._translate.naming import (
    entries_of,
    renamed_question,
    renamed_state,
    renamed_words,
    renames_between,
)
from asp_policy._translate.owner import Owner
from asp_policy._translate.questions import (
    Asked,
    Asker,
    CarriedAnswers,
    as_reworded,
    change_question,
    unmerged,
)
from asp_policy._translate.results import PastResult, TranslateResult
from asp_policy._translate.revision import Revision
from asp_policy._translate.steps import Steps, Supplied
from asp_policy._translate.vocabulary import lacking
from asp_policy._translate.voting import Assessment
from asp_policy._translate.writing import write_policy


def page_for(job: TranslationJob, path: str) -> str:
    return review(Policy.load(path, timeout=job.timeout, memory_mb=job.memory_mb), timeout=job.timeout)


def with_rulings(
    job: TranslationJob, chosen: SoundDraft, questions: Sequence[OwnerQuestion]
) -> tuple[str, list[OwnerQuestion]]:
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


class TranslationRun:
    def __init__(
        self, job: TranslationJob, document: Document, path: str, folder: Folder, supplied: Supplied
    ) -> None:
        self._job, self._document, self._path, self._folder = job, document, path, folder
        self._spent = job.client.usage  # before this run, if the client is shared
        self._earlier = earlier = folder.read(job.budget())
        self._predecessor = earlier.provenance.predecessor if earlier.provenance else None
        self._signed = self._signed_policy()
        self._doubted: dict[str, list[Asked]] = {}  # by draft
        self._absences: dict[str, list[Absence]] = {}  # by a draft's text
        self._in_use: Model | None = None
        with suppress(PolicyError):  # there is no policy yet, or an edit has broken it
            self._in_use = load_model(folder.at(folder.policy), job.budget())
        questions, cases = earlier.questions, earlier.cases
        if self._in_use:
            questions = StoredReview.read(self._in_use, job.budget()).questions[: len(questions)]
        state = earlier.state or State(job.language, untested=tuple(s.id for s in job.sentences.all))
        for renames in self._renames(state, supplied):
            state = renamed_state(state, renames)
            questions = tuple(renamed_question(question, renames) for question in questions)
            cases = tuple(case.renamed(renames) for case in cases)
            job.notes += [f"`{old}` is now called `{new}`." for old, new in renames.items()]
        self._reviewed = next(
            (d for d in state.drafts if earlier.chosen and d.name == earlier.chosen.name), None
        )
        self._revision = revision = (
            Revision(earlier.provenance.sentences, job.sentences, state) if earlier.provenance else None
        )
        if revision and self._signed and self._reviewed:  # so that what the owner has accepted stays as it is
            state = replace(
                state, drafts=tuple(replace(self._reviewed, number=d.number) for d in state.drafts)
            )
        if revision is not None:
            self._reviewed = self._reviewed and revision.draft(self._reviewed)
            questions = tuple(replace(q, sentences=revision.renamed(q.sentences)) for q in questions)
        self._owner = Owner(job, questions, cases)
        self._steps = Steps(job, state, revision, supplied, self._owner, self._reviewed)
        self._state = self._steps.state  # as the run finds it
        self._answers = CarriedAnswers(job, self._owner, state.grounds, self._reviewed)

    def _signed_policy(self) -> Policy | None:
        """The one in force, even if its document has just been revised."""
        job, path = self._job, os.path.join(self._folder.home, self._folder.policy)
        if self._earlier.provenance and (signoff := last_signoff(path)) and signoff.withdrawn is None:
            with suppress(PolicyError):
                policy = Policy.load(path, timeout=job.timeout, memory_mb=job.memory_mb)
                return policy if policy.digest == signoff.policy_digest else None
        return None

    def _renames(self, state: State, supplied: Supplied) -> Iterator[dict[str, str]]:
        """Those made in the policy, and then those in the user's declarations."""
        folder, entries = self._folder, state.vocabulary.entries
        if self._in_use and (renames := renames_between(entries, list(entries_of(self._in_use)))):
            with suppress(PolicyError):  # a policy whose only edit is the rename may be written again
                text = read_file(folder.at(folder.policy), MAX_POLICY_BYTES)
                undone = text_digest(renamed_words(text, {new: old for old, new in renames.items()}))
                drafted = self._earlier.chosen and read_file(
                    folder.at(folder.draft(self._earlier.chosen)), MAX_POLICY_BYTES
                )
                is_alike = renamed_words(drafted or "", renames) == renamed_words(text, renames)
                if is_alike or undone == folder.digests.get(folder.policy):
                    folder.adopt(folder.policy, text)
            entries = renamed_state(state, renames).vocabulary.entries
            yield renames
        if renames := renames_between(entries, supplied.declared.entries):
            yield renames

    def estimate(self, count: int) -> TranslateResult:
        return TranslateResult("ok", estimate=self._steps.estimate(count), notes=tuple(self._job.notes))

    def stop_at_vocabulary(self) -> TranslateResult:
        job, folder = self._job, self._folder
        words = self._steps.settle_vocabulary()
        # A definition is left out, or it would be fixed as it stands today.
        bare = replace(words, entries=tuple(replace(entry, defined_by=()) for entry in words.entries))
        folder.path = folder.home
        folder.write({folder.vocabulary: write_policy(replace(job, language="lp"), bare, ()).text})
        return TranslateResult(
            "open",
            {"vocabulary": folder.at(folder.vocabulary)},
            edited={folder.at(file): folder.at(other) for file, other in folder.beside.items()},
            notes=tuple(job.notes),
            usage=job.client.usage - self._spent,
            lacking=self._lacking(),
        )

    def finish(self, count: int) -> TranslateResult:
        job, owner, revision, steps = self._job, self._owner, self._revision, self._steps
        steps.settle_vocabulary()
        sound_drafts = steps.draft(count)
        if revision:
            unchanged = {q.id for q in self._earlier.questions if q.sentences and revision.keeps(q.sentences)}
            self._answers.doubt_cases(sound_drafts, unchanged)
        assessment = steps.examine(sound_drafts)
        sound_drafts, objections = assessment.sound_drafts, steps.objections
        is_same = not revision and _rules(assessment.state.drafts) == _rules(self._state.drafts)
        chosen = assessment.best(owner, self._reviewed.name if self._reviewed and is_same else None)
        changes = self._changes(chosen)
        self._doubted = {candidate.name: self._doubts(assessment, candidate) for candidate in sound_drafts}
        self._succeed(assessment, chosen)
        fresh = list(self._doubted[chosen.name])
        if self._is_spared(chosen):
            fresh.insert(0, unmerged(self._folder.policy, chosen))
        redrafted = bool(objections) and _rules([chosen.draft]) != _rules([self._reviewed or chosen.draft])
        earlier = self._earlier
        own = {q.id for q in earlier.questions} - {q.id for q in earlier.asked}
        own -= {asked.question.id for asked in fresh}
        binder = Binder(engine_of(chosen.policy).model, ())
        if self._in_use and not self._folder.is_ours(self._folder.policy):  # an edited policy stays in use
            binder = Binder(self._in_use, earlier.questions)
        merged = self._answers.merged(fresh, own, sound_drafts, chosen, redrafted, binder)
        text, questions = with_rulings(job, chosen, merged)
        ours = tuple(question.blank() for question in questions if question.id not in own)
        questions = list(map(resealed, as_reworded(questions, earlier.asked, earlier.questions)))
        asked_in = {fingerprint(key): asked.question.id for asked in fresh for key in asked.cases}
        state = replace(assessment.state, grounds=self._answers.grounds, asked_in=asked_in)
        assessment = replace(assessment, state=state)
        self._add_notes(assessment, chosen, questions)
        provenance = self._write(assessment, chosen, text, questions, ours)
        return self._result(assessment, chosen, provenance, questions, changes)

    def _succeed(self, assessment: Assessment, chosen: SoundDraft) -> None:
        """Leaves a signed policy in force, and asks about each rule in which its successor differs."""
        job, folder, signed = self._job, self._folder, self._signed
        path = os.path.join(folder.home, folder.policy)
        if signed is None or (signoff := last_signoff(path)) is None:
            return
        if folder.path == folder.home:
            recorded = self._earlier.provenance.document.digest if self._earlier.provenance else None
            is_new = self._revision or self._document.digest != recorded or not self._is_same_draft(chosen)
            is_doubted = self._steps.has_new_decisions and any(a.cases for a in self._doubted[chosen.name])
            if not (is_new or is_doubted):
                return
            self._predecessor = Predecessor(signoff.by, signoff.at, files=folder.move_to_next())
            self._owner.questions = {k: q for k, q in self._owner.questions.items() if q.kind != "change"}
        for candidate in assessment.sound_drafts:
            ruled = job.parse(with_rulings(job, candidate, list(self._owner.questions.values()))[0])
            if candidate is chosen:
                changes = changes_from(
                    job, signed, replace(chosen, policy=ruled), assessment.state.vocabulary
                )
                self._predecessor = self._predecessor and replace(self._predecessor, changes=tuple(changes))
                if folder.is_ours(folder.policy):
                    same = {rule.name for rule in chosen.draft.rules} - {change.rule for change in changes}
                    self._answers.keep_signed(same, chosen)
            else:
                changes = changed_rules(engine_of(signed).model, engine_of(ruled).model)
            self._doubted[candidate.name][:0] = [change_question(change, candidate) for change in changes]
        if signoff.document and same_file(located(path, signoff.document), self._path):
            write_file(signoff_path(path), replace(signoff, revision=document_digest(self._path)).to_json())
        job.notes.append(f"{path}, as {signoff.by} signed it, stays in force until this version is signed.")

    def _lacking(self) -> tuple[dict[str, str], ...]:
        entries = lacking(self._job, self._steps.state.vocabulary)
        return tuple({"name": entry.name, "type": entry.type, "question": entry.text} for entry in entries)

    def _uncovered(self, assessment: Assessment, candidate: SoundDraft) -> list[Uncovered]:
        drafts = [other.draft for other in assessment.sound_drafts]
        return uncovered(self._job.sentences, assessment.state, candidate.draft, drafts)

    def _doubts(self, assessment: Assessment, candidate: SoundDraft) -> list[Asked]:
        """What the owner must be asked if this draft is to be the policy."""
        left = self._uncovered(assessment, candidate)
        if candidate.text not in self._absences:
            self._job.tell(f"refusals: looking for absent values in {candidate.name}")
            self._absences[candidate.text] = absences(self._job, engine_of(candidate.policy).model)
        asker = Asker(self._job, assessment, candidate, self._owner)
        return asker.questions(left, self._document.warnings, self._absences[candidate.text])

    def _withdraw_signoff(self, questions: list[OwnerQuestion]) -> None:
        edits, folder = Edits(self._job.budget()), self._folder
        for question in questions:
            if question.answer is None or (question.form == "consent" and question.answer == REJECT):
                said = withdraw(folder.at(folder.policy), f"question `{question.id}` is unsettled", edits)
                self._job.notes += [f"As a question is unsettled, {change}." for change in said]
                break
        edits.commit()

    def _is_same_draft(self, chosen: SoundDraft) -> bool:
        old, folder = self._earlier.chosen, self._folder
        return old is not None and folder.digests.get(folder.draft(old)) == text_digest(chosen.text)

    def _is_spared(self, chosen: SoundDraft) -> bool:
        """Whether a user's edits keep a new policy from its place."""
        text, _ = with_rulings(self._job, chosen, list(self._owner.questions.values()))
        if self._is_same_draft(chosen):  # so only rulings are new, and `amend` has written those
            self._folder.has_no_news(self._folder.policy, text)
        return self._folder.would_spare(self._folder.policy, text)

    def _add_notes(self, assessment: Assessment, chosen: SoundDraft, questions: list[OwnerQuestion]) -> None:
        notes, owner = self._job.notes, self._owner
        if chosen.unfinished:
            notes.append(f"Checks of `lint` that did not finish: {len(chosen.unfinished)}.")
        trials = zip(assessment.state.examples, assessment.trials[chosen.name], strict=True)
        if idle := sum(not (trial.passed or trial.failed or example.source) for example, trial in trials):
            notes.append(f"Test cases that were left out, as they settle nothing: {idle}.")
        for case in owner.failed_by(chosen.policy):
            notes.append(
                f"Even redrafted, the policy fails `{case.name}`: {owner.failure(chosen.policy, case)}."
            )
        if any(q.form == "value" and q.answer is not None and not owner.has_case_for(q) for q in questions):
            notes.append("Some answers are not yet cases: give the questions to `asppolicy amend`.")

    def _changes(self, chosen: SoundDraft) -> DiffResult | None:
        """From the draft that the last run chose, so that a user's own edits are no part of it."""
        if (old := self._earlier.chosen) is None:
            return None
        with suppress(PolicyError):
            text = read_file(self._folder.at(self._folder.draft(old)), MAX_POLICY_BYTES)
            if text == chosen.text and not self._revision:
                return None
            self._job.tell("comparing the policy with the last run's")
            return self._job.parse(text).diff(chosen.policy, self._job.timeout)
        self._job.notes.append("The last run's draft cannot be read, so there is no `diff` from it.")
        return None

    def _write(
        self,
        assessment: Assessment,
        chosen: SoundDraft,
        text: str,
        questions: list[OwnerQuestion],
        ours: tuple[OwnerQuestion, ...],
    ) -> Provenance:
        job, folder, drafts = self._job, self._folder, assessment.state.drafts
        texts = {candidate.name: candidate.text for candidate in assessment.sound_drafts}
        files = {folder.draft(d): texts.get(d.name) or _failure_text(d) for d in drafts}
        overruled = {q.id for q in questions if overrules(q, engine_of(chosen.policy), job.budget())}
        waited_on = {question.id for question in questions} - overruled
        pending = {
            key: asked.question.id
            for asked in self._doubted[chosen.name]
            for key in asked.cases
            if asked.question.id in waited_on
        }
        files[folder.cases] = cases_text(job, assessment, chosen, self._owner, pending)
        files[folder.questions] = folder.merge_questions(self._earlier, questions, job.budget())
        files[folder.policy] = text
        if self._is_same_draft(chosen) and assessment.state.examples == self._state.examples:
            folder.has_no_news(folder.cases, files[folder.cases])
        self._withdraw_signoff(questions)
        folder.write(files)
        folder.remove_drafts_but(files)
        provenance = Provenance(
            DocumentRecord(relative(self._path, folder.at(folder.policy)), self._document.digest),
            job.client.model,
            (job.client.usage - self._spent).to_dict(),
            sentence_records(job, chosen.draft, self._uncovered(assessment, chosen)),
            rule_records(assessment, chosen.draft),
            tuple(
                draft_record(assessment, d, folder.draft(d), chosen, self._doubted.get(d.name, ()))
                for d in drafts
            ),
            ours,
            files=folder.digests,
            predecessor=self._predecessor,
            extra={"format": FORMAT, **data_of(assessment.state)},
        )
        write_file(folder.at(folder.provenance), provenance_text(provenance))
        self._write_pages()
        write_file(folder.at(folder.provenance), provenance_text(replace(provenance, files=folder.digests)))
        return provenance

    def _write_pages(self) -> None:
        job, folder = self._job, self._folder
        policy, page = folder.at(folder.policy), folder.at(folder.page)
        if old := pages_of(policy).get(page):  # whichever command wrote it last
            folder.adopt(folder.page, old)
        try:
            folder.write({folder.page: page_for(job, policy)})
        except PolicyError as problem:  # such as from a policy that a user's edit has broken
            job.notes.append(f"The review page could not be written: {cause_of(problem)}.")
            if old:
                remove_page(page)
        job.notes += [f"{change}." for change in refresh_pages(policy, job.budget(), but=page).values()]

    def _result(
        self,
        assessment: Assessment,
        chosen: SoundDraft,
        provenance: Provenance,
        questions: list[OwnerQuestion],
        changes: DiffResult | None,
    ) -> TranslateResult:
        folder = self._folder
        asked = [question for question in questions if self._answers.is_open(question, chosen)]
        files = {"policy": folder.policy, "cases": folder.cases, "questions": folder.questions}
        files |= {"provenance": folder.provenance, "review": folder.beside.get(folder.page, folder.page)}
        if folder.policy not in folder.beside and not folder.is_ours(folder.policy):
            self._job.notes.append(
                f"{folder.policy} has been edited. It is kept, as its draft has not changed."
            )
        is_open = asked or folder.beside or self._owner.failed_by(chosen.policy)
        return TranslateResult(
            "open" if is_open else "ok",
            {role: folder.at(file) for role, file in files.items() if os.path.exists(folder.at(file))},
            assessment.standing(chosen),
            chosen.name,
            tuple(
                {k: v for k, v in data_of(draft).items() if k not in ("rules", "questions")}
                for draft in provenance.drafts
            ),
            tuple(map(data_of, asked)),
            tuple(
                {"sentence": s.id, "text": s.text, "location": s.location, "reason": s.why_uncovered}
                for s in provenance.sentences
                if s.why_uncovered
            ),
            {folder.at(file): folder.at(other) for file, other in folder.beside.items()},
            changes,
            tuple(self._job.notes),
            self._job.client.usage - self._spent,
            self._lacking(),
            _past(assessment, chosen),
            {tool.name: tool.claim for tool in assessment.state.vocabulary.schema.tools},
            tuple(map(data_of, self._predecessor.changes)) if self._predecessor else (),
        )


def _past(assessment: Assessment, chosen: SoundDraft) -> PastResult | None:
    pairs = zip(assessment.state.examples, assessment.trials[chosen.name], strict=True)
    trials = [trial for example, trial in pairs if example.source]
    missing = tuple(dict.fromkeys(name for trial in trials for name in trial.missing))
    passed, failed = sum(trial.passed for trial in trials), sum(trial.failed for trial in trials)
    return PastResult(len(trials), passed, failed, missing) if trials else None


def _rules(drafts: list[Draft] | tuple[Draft, ...]) -> list[object]:
    return [draft.rules for draft in drafts if not draft.failure]


def _failure_text(draft: Draft) -> str:
    return f"This draft failed: {draft.failure}\n\n{rule_listing('rules', draft.rules)}\n"
