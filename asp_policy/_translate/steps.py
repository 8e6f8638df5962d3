"""The steps that call the model: vocabulary, drafts and cases, then their examination.

Each does only what an earlier run has left undone.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError, error
from asp_policy._llm.requests import quoted
from asp_policy._translate import vocabulary
from asp_policy._translate.briefing import Briefing, text_of
from asp_policy._translate.drafting import Drafter, SoundDraft
from asp_policy._translate.estimate import Estimate, estimate
from asp_policy._translate.examining import Examination, without_outdated
from asp_policy._translate.examples import Drawn, Values, distinct, draw, example_key
from asp_policy._translate.job import (
    Draft,
    DraftVocabulary,
    Example,
    State,
    TranslationJob,
    cause_of,
    prompt_text,
    stop_at_nonsense,
)
from asp_policy._translate.judging import Judge, case_key
from asp_policy._translate.naming import with_declared
from asp_policy._translate.outline import Part
from asp_policy._translate.owner import Owner
from asp_policy._translate.past import PastDecisions
from asp_policy._translate.revision import Revision
from asp_policy._translate.schema import Schema
from asp_policy._translate.voting import Assessment, vote

_Turn = tuple[Sequence[Part], Callable[[Part], str]]  # parts for the vocabulary, and the occasion for each


@dataclass(frozen=True, slots=True)
class Supplied:
    """What the user gives beside the document."""

    schema: Schema
    declared: DraftVocabulary
    past: PastDecisions


class Steps:
    """`state` is given as the last run left it. `reviewed` is the draft that the owner saw."""

    def __init__(
        self,
        job: TranslationJob,
        state: State,
        revision: Revision | None,
        supplied: Supplied,
        owner: Owner,
        reviewed: Draft | None,
    ) -> None:
        self._job, self._revision, self._past, self._owner = job, revision, supplied.past, owner
        self._unrevised = {draft.number: draft for draft in state.drafts if not draft.failure}
        self.objections = owner.objections(reviewed)
        self.has_new_decisions = False
        state = state if revision is None else revision.applied(state)
        self._stored = state.vocabulary
        words = replace(
            with_declared(self._stored, supplied.declared), schema=supplied.schema or self._stored.schema
        )
        self.state = replace(state, vocabulary=vocabulary.with_claims(words))
        self._fresh: list[Example] = []
        self._unexamined = state.untested
        self._check_supplied(supplied)

    def _check_supplied(self, supplied: Supplied) -> None:
        """Before any call."""
        job, words = self._job, self.state.vocabulary
        for entry in supplied.declared.entries:
            if job.language == "srg" and entry.type != "bool":
                raise error("vocabulary", f"`{entry.name}` is not `bool`, the only type of srg-lang")
            for cause in vocabulary.misfits(job, words, entry):
                raise error("vocabulary", f"`{entry.name}` does not fit the schema: {cause}")
        if supplied.past.all:
            locked = replace(words, entries=tuple(entry for entry in words.entries if entry.locked))
            model = vocabulary.model_of(job, locked) if locked.entries else None
            supplied.past.check(model, words, job.budget())
        job.notes += supplied.past.notes

    def _vocabulary_turns(self) -> list[_Turn]:
        job, revision, words = self._job, self._revision, self.state.vocabulary
        turns: list[_Turn] = []
        is_unfit = self._stored.entries and self._demand().misfit(vocabulary.model_of(job, words))
        if (
            not self._stored.entries
            or words.schema != self._stored.schema
            or self._has_new_names()
            or is_unfit
        ):
            turns.append(
                (job.sentences.parts(size=vocabulary.PART_SIZE), lambda _: prompt_text("occasion_part"))
            )
        elif revision:
            parts = revision.parts(vocabulary.PART_SIZE)
            turns.append((parts, lambda part: revision.occasion(part, parts)))
        if self.objections:
            findings = quoted("findings", "\n\n".join(map(str, self.objections)))
            part = job.sentences.part(name for flaw in self.objections for name in flaw.sentences)
            turns.append(([part], lambda _: prompt_text("occasion_objected", objections=findings)))
        return turns

    def _has_new_names(self) -> bool:
        return not {e.name for e in self.state.vocabulary.entries} <= {e.name for e in self._stored.entries}

    def _demand(self) -> vocabulary.Demand:
        return self._past.demand(self.state.vocabulary) if self._past.all else vocabulary.Demand()

    def estimate(self, count: int) -> Estimate:
        job, words, demand = self._job, self.state.vocabulary, self._demand()
        prompts = [
            vocabulary.vocabulary_prompt(job, words, part, occasion(part), demand)
            for parts, occasion in self._vocabulary_turns()
            for part in parts
        ]
        is_whole = len(self._unrevised) < count or self._has_new_names()
        parts = job.sentences.parts(None if is_whole else set(self.state.untested))
        return estimate(job.language, prompts, [text_of(job.sentences, part) for part in parts], count)

    def settle_vocabulary(self) -> DraftVocabulary:
        job, revision = self._job, self._revision
        if revision:
            job.tell(f"revised: {len(revision.gone)} sentences are gone, and {len(revision.new)} are new")
        is_supplied = self._has_new_names() or self.state.vocabulary.schema != self._stored.schema
        for parts, occasion in self._vocabulary_turns():
            words = vocabulary.settle(job, self.state.vocabulary, parts, occasion, self._demand())
            self.state = replace(self.state, vocabulary=words)
        if is_supplied and self._has_new_names():  # rules that were drafted without them would not use them
            self._unrevised, self._unexamined = {}, tuple(sentence.id for sentence in job.sentences.all)
            past = tuple(example for example in self.state.examples if example.source)
            self.state = replace(self.state, examples=past, gaps=(), untested=self._unexamined)
        self._briefing = Briefing(job.sentences, self.state.vocabulary, self._owner.rulings)
        self._drafter = Drafter(job, self.state.vocabulary, self._briefing)
        return self.state.vocabulary

    def draft(self, count: int) -> tuple[SoundDraft, ...]:
        """The cases are drawn meanwhile, as they rest on no rule."""
        job, owner, revision, drafter = self._job, self._owner, self._revision, self._drafter
        values = Values(vocabulary.model_of(job, self.state.vocabulary))
        parts = job.sentences.parts(set(self.state.untested))

        def made(number: int) -> SoundDraft | Draft:
            if (old := self._unrevised.get(number)) is None:
                draft = drafter.written(number)
            else:
                draft = drafter.revised(old, revision) if revision else old
            return drafter.repaired(draft, is_new=bool(revision) or old is None, objections=self.objections)

        def drawn(number: int) -> Drawn:
            job.tell(f"cases: part {number + 1} of {len(parts)}")
            return draw(job, self._briefing, values, parts[number])

        def amended(outcome: SoundDraft | Draft) -> SoundDraft | Draft:
            if isinstance(outcome, Draft):
                return outcome
            return drafter.repaired(outcome.draft, is_new=False, demands=owner.demands)

        tasks: list[Callable[[], Any]] = [partial(made, number) for number in range(1, count + 1)]
        tasks += [partial(drawn, number) for number in range(len(parts))]
        done = job.client._map(lambda task: task(), tasks)
        outcomes: list[SoundDraft | Draft] = done[:count]
        if not (sound := [outcome for outcome in outcomes if isinstance(outcome, SoundDraft)]):
            failures = (
                Diagnostic("draft-failed", f"{d.name}: {d.failure}") for d in outcomes if isinstance(d, Draft)
            )
            raise PolicyError(
                Diagnostic("no-draft", "no draft survived, so no policy was written"), *failures
            )
        self._take_cases(values, parts, done[count:])
        # Just after a revision, it may be the owner's case that is out of date.
        if not revision and all(owner.failed_by(candidate.policy) for candidate in sound):
            job.tell("no draft gives what the owner answered, so each is redrafted")
            outcomes = job.client._map(amended, outcomes)
        drafts = tuple(outcome if isinstance(outcome, Draft) else outcome.draft for outcome in outcomes)
        self.state = replace(self.state, drafts=drafts)
        return tuple(outcome for outcome in outcomes if isinstance(outcome, SoundDraft))

    def _take_cases(self, values: Values, parts: Sequence[Part], found: Sequence[Drawn]) -> None:
        job, state, revision = self._job, self.state, self._revision
        stop_at_nonsense([drawn.failure for drawn in found], "no test cases could be drawn")
        if unfit := sum(drawn.unfit for drawn in found):
            job.notes.append(f"Test cases that were dropped, as they do not fit the vocabulary: {unfit}.")
        causes = (cause_of(drawn.failure) for drawn in found if drawn.failure)
        job.notes += dict.fromkeys(f"Some test cases could not be drawn: {why}." for why in causes)
        model = vocabulary.model_of(job, state.vocabulary)
        past, problems = self._past.examples(model, state.vocabulary, job.budget())
        if problems:
            job.notes.append(
                f"Past decisions that cannot be read: {len(problems)}. The first: {problems[0]}."
            )
        earlier, sources = values.still_fitting(state.examples), {example.source for example in past}
        known = set(map(example_key, earlier))
        self.has_new_decisions = any(example_key(example) not in known for example in past)
        new = [*(example for drawn in found for example in drawn.examples), *past]
        self._fresh = [example for example in new if example_key(example) not in known]
        gaps = [gap for drawn in found for gap in drawn.gaps]
        if revision:  # the owner has been asked about the gaps in what has not changed
            gaps = [gap for gap in gaps if set(gap.sentences) & set(revision.new)]
        drawn_ones = distinct(example for example in (*earlier, *new) if not example.source)
        decided = (
            *(example for example in earlier if example.source and example.source not in sources),
            *past,
        )
        self.state = replace(
            state,
            examples=(*drawn_ones, *decided),
            gaps=tuple(values.open_gaps([*state.gaps, *gaps])),
            untested=tuple(
                s.id for part, drawn in zip(parts, found, strict=True) if drawn.failure for s in part
            ),
        )

    def examine(self, sound_drafts: Sequence[SoundDraft]) -> Assessment:
        job, state, revision = self._job, self.state, self._revision
        judge = Judge(job, state.vocabulary, self._briefing, state.judgements)
        if revision:
            without_outdated(state, judge, revision.redone)
        examination = Examination(job, self._drafter, judge, state.examples, self._owner)
        drafts = examination.repaired(
            sound_drafts, state.examples if revision else self._fresh, self._unexamined
        )

        def is_outdated(example: Example) -> bool:
            """A model drew it from the document as it was, and it is against the document as it is."""
            finding = judge.of_case(example) if revision and not example.source else None
            return finding is not None and finding.verdict == "mismatch" and example not in self._fresh

        kept = [at for at, example in enumerate(state.examples) if not is_outdated(example)]
        trials = {d.name: tuple(examination.trials(d)[at] for at in kept) for d in drafts}
        repaired = {candidate.name: candidate.draft for candidate in drafts}
        keys = [*(judge.key(rule) for d in drafts for rule in d.own.rules), *map(case_key, state.examples)]
        self.state = replace(
            state,
            drafts=tuple(repaired.get(draft.name, draft) for draft in state.drafts),
            examples=tuple(state.examples[at] for at in kept),
            judgements={key: judge.known[key] for key in keys if key in judge.known},
            omitted=state.omitted | dict(sorted(judge.omitted.items())),
        )
        return Assessment(self.state, tuple(drafts), vote(job, drafts), trials, judge)
