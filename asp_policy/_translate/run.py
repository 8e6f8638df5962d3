"""One run of `translate`: from what the folder holds, through the steps, to the files.

Each step does only what an earlier run has left undone.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from asp_policy._analysis.diff_results import DiffResult
from asp_policy._base.errors import Diagnostic, PolicyError
from asp_policy._base.files import read_file, write_file
from asp_policy._base.limits import MAX_POLICY_BYTES
from asp_policy._documents.document import Document
from asp_policy._llm.requests import quoted
from asp_policy._model.loading import load_model
from asp_policy._model.model import Model
from asp_policy._model.records import FORMAT, data_of
from asp_policy._policy import Policy, engine_of
from asp_policy._review.api import pages_of, refresh_pages, remove_page, review
from asp_policy._review.editing import Edits, set_context, with_ruling
from asp_policy._review.questions import Binder, StoredReview, relative, resealed
from asp_policy._review.records import (
    REJECT,
    DocumentRecord,
    OwnerQuestion,
    Provenance,
    provenance_text,
    text_digest,
)
from asp_policy._review.signing import withdraw
from asp_policy._translate import drafting, vocabulary
from asp_policy._translate.drafting import Flaw, SoundDraft, rule_listing
from asp_policy._translate.folder import (
    Folder,
    Revision,
    cases_text,
    draft_record,
    rule_records,
    sentence_records,
)
from asp_policy._translate.job import Draft, State, TranslationJob, cause_of, prompt_text
from asp_policy._translate.owner import Owner
from asp_policy._translate.questions import Asked, Asker, CarriedAnswers, as_reworded, unmerged
from asp_policy._translate.results import TranslateResult
from asp_policy._translate.safeguards import Examples, RuleJudge, Uncovered, distinct, try_examples, uncovered
from asp_policy._translate.voting import Assessment, vote


def with_vocabulary(
    job: TranslationJob, state: State, revision: Revision | None, objections: list[Flaw]
) -> State:
    words, size = state.vocabulary, vocabulary.PART_SIZE
    if not words.entries:
        words = vocabulary.settle(job, words, job.sentences.parts(size), prompt_text("occasion_part"))
    if revision:
        parts = job.sentences.parts(size, revision.changed) or [()]
        words = vocabulary.settle(job, words, parts, revision.occasion())
    if objections:
        occasion = prompt_text(
            "occasion_objected", objections=quoted("findings", "\n\n".join(map(str, objections)))
        )
        part = job.sentences.part(name for flaw in objections for name in flaw.sentences)
        words = vocabulary.settle(job, words, [part], occasion)
    return replace(state, vocabulary=words)


def with_drafts(
    job: TranslationJob,
    state: State,
    count: int,
    revision: Revision | None,
    owner: Owner,
    objections: list[Flaw],
) -> tuple[State, tuple[SoundDraft, ...]]:
    drafter = drafting.Drafter(job, state.vocabulary, owner.rulings)
    earlier = {draft.number: draft for draft in state.drafts if not draft.failure}

    def made(number: int) -> SoundDraft | Draft:
        draft = earlier.get(number)
        if draft is None:
            draft = drafter.extended(Draft(number), job.sentences.parts(drafting.PART_SIZE))
        elif revision:
            parts = job.sentences.parts(drafting.PART_SIZE, revision.changed) or [()]
            draft = drafter.extended(draft, parts, revision.occasion())
        is_new = bool(revision) or number not in earlier
        return drafter.repaired(draft, is_new=is_new, objections=objections)

    def amended(outcome: SoundDraft | Draft) -> SoundDraft | Draft:
        if isinstance(outcome, Draft):
            return outcome
        return drafter.repaired(outcome.draft, is_new=False, demands=owner.demands)

    outcomes = job.client._map(made, range(1, count + 1))
    sound = [outcome for outcome in outcomes if isinstance(outcome, SoundDraft)]
    if not sound:
        failures = (
            Diagnostic("draft-failed", f"{d.name}: {d.failure}") for d in outcomes if isinstance(d, Draft)
        )
        raise PolicyError(Diagnostic("no-draft", "no draft survived, so no policy was written"), *failures)
    # Just after a revision, it may be the owner's case that is out of date.
    if not revision and all(owner.failed_by(candidate.policy) for candidate in sound):
        job.tell("no draft gives what the owner answered, so each is redrafted")
        outcomes = job.client._map(amended, outcomes)
    drafts = tuple(outcome if isinstance(outcome, Draft) else outcome.draft for outcome in outcomes)
    return replace(state, drafts=drafts), tuple(item for item in outcomes if isinstance(item, SoundDraft))


def examine(
    job: TranslationJob, state: State, sound_drafts: tuple[SoundDraft, ...], owner: Owner
) -> Assessment:
    result = vote(job, sound_drafts)
    examples = Examples(job, state.vocabulary, owner.rulings)
    drawn, untested = examples.draw(state.untested)
    cases = distinct([*examples.still_fitting(state.examples), *drawn])
    job.tell(f"cases: running {len(cases)} on every draft")
    trials = {s.name: try_examples(s.policy, cases, job.timeout) for s in sound_drafts}
    judge = RuleJudge(job, state.vocabulary, state.judgements)
    judge.judge(rule for candidate in sound_drafts for rule in candidate.draft.rules)
    state = replace(state, examples=cases, untested=tuple(untested), judgements=judge.judgements)
    return Assessment(state, sound_drafts, result, trials, judge)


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
    def __init__(self, job: TranslationJob, document: Document, path: str, folder: Folder) -> None:
        self._job, self._document, self._path, self._folder = job, document, path, folder
        self._spent = job.client.usage  # before this run, if the client is shared
        self._earlier = earlier = folder.read(job.budget())
        self._state = earlier.state or State(job.language, untested=tuple(s.id for s in job.sentences.all))
        self._revision: Revision | None = None
        self._reviewed, questions = earlier.chosen, earlier.questions
        self._in_use: Model | None = None
        with suppress(PolicyError):  # there is no policy yet, or an edit has broken it
            self._in_use = load_model(folder.at(folder.policy), job.budget())
        if self._in_use:
            questions = StoredReview.read(self._in_use, job.budget()).questions[: len(questions)]
        if earlier.provenance:
            self._revision = revision = Revision(earlier.provenance.sentences, job.sentences)
            self._state = revision.applied(self._state)
            self._reviewed = self._reviewed and revision.draft(self._reviewed)
            questions = tuple(replace(q, sentences=revision.renamed(q.sentences)) for q in questions)
        self._owner = Owner(job, questions, earlier.cases)
        self._answers = CarriedAnswers(job, self._owner, self._state.grounds, self._reviewed)

    def finish(self, count: int) -> TranslateResult:
        job, owner, revision = self._job, self._owner, self._revision
        if revision:
            job.tell(f"revised: {len(revision.gone)} sentences are gone, and {len(revision.new)} are new")
        objections = owner.objections(self._reviewed)
        state = with_vocabulary(job, self._state, revision, objections)
        state, sound_drafts = with_drafts(job, state, count, revision, owner, objections)
        if revision:
            unchanged = {q.id for q in self._earlier.questions if q.sentences and revision.keeps(q.sentences)}
            self._answers.doubt_cases(sound_drafts, unchanged)
        assessment = examine(job, state, sound_drafts, owner)
        is_same = not revision and _rules(state.drafts) == _rules(self._state.drafts)
        chosen = assessment.best(owner, self._reviewed.name if self._reviewed and is_same else None)
        fresh = self._doubts(assessment, chosen)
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
        assessment = replace(assessment, state=replace(assessment.state, grounds=self._answers.grounds))
        self._add_notes(assessment, chosen, questions)
        changes = self._changes(chosen)
        provenance = self._write(assessment, chosen, text, questions, ours)
        return self._result(assessment, chosen, provenance, questions, changes)

    def _uncovered(self, assessment: Assessment, candidate: SoundDraft) -> list[Uncovered]:
        drafts = [other.draft for other in assessment.sound_drafts]
        return uncovered(self._job, assessment.state.vocabulary, candidate.draft, drafts)

    def _doubts(self, assessment: Assessment, candidate: SoundDraft) -> list[Asked]:
        """What the owner must be asked if this draft is to be the policy."""
        left = self._uncovered(assessment, candidate)
        return Asker(self._job, assessment, candidate).questions(left, self._document.warnings)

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
        if idle := sum(not (trial.passed or trial.failed) for trial in assessment.trials[chosen.name]):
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
        files[folder.cases] = cases_text(job, assessment, chosen, self._owner)
        files[folder.questions] = folder.merge_questions(self._earlier, questions, job.budget())
        files[folder.policy] = text
        if self._is_same_draft(chosen) and assessment.state.examples == self._state.examples:
            folder.has_no_news(folder.cases, files[folder.cases])
        self._withdraw_signoff(questions)
        folder.write(files)
        folder.remove_drafts_but(files)
        doubts = {
            candidate.name: self._doubts(assessment, candidate) for candidate in assessment.sound_drafts
        }
        provenance = Provenance(
            DocumentRecord(relative(self._path, folder.at(folder.policy)), self._document.digest),
            job.client.model,
            (job.client.usage - self._spent).to_dict(),
            sentence_records(job, chosen.draft, self._uncovered(assessment, chosen)),
            rule_records(assessment, chosen.draft),
            tuple(
                draft_record(assessment, d, folder.draft(d), chosen, doubts.get(d.name, ())) for d in drafts
            ),
            ours,
            files=folder.digests,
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
        )


def _rules(drafts: list[Draft] | tuple[Draft, ...]) -> list[object]:
    return [draft.rules for draft in drafts if not draft.failure]


def _failure_text(draft: Draft) -> str:
    return f"This draft failed: {draft.failure}\n\n{rule_listing('rules', draft.rules)}\n"
