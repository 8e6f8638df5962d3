"""The steps from the vocabulary to the judge. Each does only what an earlier run has left undone."""

from __future__ import annotations

from dataclasses import replace

from asp_policy._base.errors import Diagnostic, PolicyError
from asp_policy._llm.prompts import quoted
from asp_policy._translate import drafting, vocabulary
from asp_policy._translate.checking import Flaw, Survivor
from asp_policy._translate.examples import Examples, distinct, try_examples
from asp_policy._translate.findings import Findings
from asp_policy._translate.job import Job, text_of
from asp_policy._translate.judging import Judge
from asp_policy._translate.owner import Owner
from asp_policy._translate.revision import Revision
from asp_policy._translate.state import Draft, State
from asp_policy._translate.voting import vote


def with_vocabulary(job: Job, state: State, revision: Revision | None, objections: list[Flaw]) -> State:
    words, size = state.vocabulary, vocabulary.PART_SIZE
    if not words.entries:
        words = vocabulary.settle(job, words, job.sentences.parts(size), text_of("occasion_part"))
    if revision:
        parts = job.sentences.parts(size, revision.changed) or [()]
        words = vocabulary.settle(job, words, parts, revision.occasion())
    if objections:
        occasion = text_of(
            "occasion_objected", objections=quoted("findings", "\n\n".join(map(str, objections)))
        )
        part = job.sentences.part(name for flaw in objections for name in flaw.sentences)
        words = vocabulary.settle(job, words, [part], occasion)
    return replace(state, vocabulary=words)


def with_drafts(
    job: Job, state: State, count: int, revision: Revision | None, owner: Owner, objections: list[Flaw]
) -> tuple[State, tuple[Survivor, ...]]:
    drafter = drafting.Drafter(job, state.vocabulary, owner.rulings)
    earlier = {draft.number: draft for draft in state.drafts if not draft.failure}

    def made(number: int) -> Survivor | Draft:
        draft = earlier.get(number)
        if draft is None:
            draft = drafter.extended(Draft(number), job.sentences.parts(drafting.PART_SIZE))
        elif revision:
            parts = job.sentences.parts(drafting.PART_SIZE, revision.changed) or [()]
            draft = drafter.extended(draft, parts, revision.occasion())
        is_new = bool(revision) or number not in earlier
        return drafter.repaired(draft, is_new=is_new, objections=objections)

    def amended(outcome: Survivor | Draft) -> Survivor | Draft:
        if isinstance(outcome, Draft):
            return outcome
        return drafter.repaired(outcome.draft, is_new=False, demands=owner.demands)

    outcomes = job.client._map(made, range(1, count + 1))
    sound = [outcome for outcome in outcomes if isinstance(outcome, Survivor)]
    if not sound:
        failures = (
            Diagnostic("draft-failed", f"{d.name}: {d.failure}") for d in outcomes if isinstance(d, Draft)
        )
        raise PolicyError(Diagnostic("no-draft", "no draft survived, so no policy was written"), *failures)
    # Just after a revision, it may be the owner's case that is out of date.
    if not revision and all(owner.failed_by(survivor.policy) for survivor in sound):
        job.tell("no draft gives what the owner answered, so each is redrafted")
        outcomes = job.client._map(amended, outcomes)
    drafts = tuple(outcome if isinstance(outcome, Draft) else outcome.draft for outcome in outcomes)
    return replace(state, drafts=drafts), tuple(item for item in outcomes if isinstance(item, Survivor))


def examine(job: Job, state: State, survivors: tuple[Survivor, ...], owner: Owner) -> Findings:
    result = vote(job, survivors)
    examples = Examples(job, state.vocabulary, owner.rulings)
    drawn, untested = examples.draw(state.untested)
    cases = distinct([*examples.still_fitting(state.examples), *drawn])
    job.tell(f"cases: running {len(cases)} on every draft")
    trials = {s.name: try_examples(s.policy, cases, job.timeout) for s in survivors}
    judge = Judge(job, state.vocabulary, state.judgements)
    judge.judge(rule for survivor in survivors for rule in survivor.draft.rules)
    state = replace(state, examples=cases, untested=tuple(untested), judgements=judge.judgements)
    return Findings(state, survivors, result, trials, judge)
