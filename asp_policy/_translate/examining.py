"""Sets the drafts against the document, the cases and the past decisions, and has repaired what is found.

A case goes to the drafter only if the judge finds it in the text, so that no rule is fitted to a case.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from asp_policy._translate.coverage import carriers
from asp_policy._translate.drafting import Drafter, Flaw, SoundDraft
from asp_policy._translate.examples import Trial, try_examples
from asp_policy._translate.job import Example, State, TranslationJob
from asp_policy._translate.judging import Judge, case_block, case_key
from asp_policy._translate.owner import Owner
from asp_policy._translate.running import grounds_of

_MOST_PASSES = 2
_MOST_TRACED = 100  # failing cases


class Examination:
    def __init__(
        self, job: TranslationJob, drafter: Drafter, judge: Judge, examples: Sequence[Example], owner: Owner
    ) -> None:
        self._owner = owner
        self._job, self._drafter, self._judge, self._examples = job, drafter, judge, examples
        self._trials: dict[str, tuple[Trial, ...]] = {}

    def trials(self, candidate: SoundDraft) -> tuple[Trial, ...]:
        if candidate.text not in self._trials:
            self._job.tell(f"cases: running {len(self._examples):,} on {candidate.name}")
            self._trials[candidate.text] = try_examples(candidate.policy, self._examples, self._job.timeout)
        return self._trials[candidate.text]

    def repaired(
        self, drafts: Sequence[SoundDraft], fresh: Collection[Example], sentences: Collection[str]
    ) -> list[SoundDraft]:
        """Only what is new is looked into: `fresh` cases, these sentences, and rules not yet judged."""
        job, judge, drafts = self._job, self._judge, list(drafts)
        carried = {name for candidate in drafts for name in carriers(job.sentences, candidate.draft)}
        unruled = {s.id for s in job.sentences.part(sentences) if s.kind != "heading" and s.id not in carried}
        unruled -= job.sentences.table_of.keys()
        keys = set(map(case_key, fresh))
        news = judge.judge([d.own for d in drafts], unruled, self._failing(drafts, keys))
        flaws = [[*self._rule_flaws(d, news), *self._case_flaws(d, news), *self._omissions()] for d in drafts]
        for _ in range(_MOST_PASSES):
            if not any(flaws):
                break
            before, drafts = drafts, job.client._map(self._mended, list(zip(drafts, flaws, strict=True)))
            changed = [new for old, new in zip(before, drafts, strict=True) if new.text != old.text]
            for rule in (rule for candidate in changed for rule in candidate.own.rules):
                if judge.doubts(rule) and judge.key(rule) in news:  # the cause may have lain in a helper
                    del judge.known[judge.key(rule)]
            news |= judge.judge([d.own for d in drafts], (), self._failing(changed, keys))
            flaws = [list(self._case_flaws(d, news)) if d in changed else [] for d in drafts]
        return drafts

    def _mended(self, task: tuple[SoundDraft, list[Flaw]]) -> SoundDraft:
        old, flaws = task
        new = self._drafter.repaired(old.draft, is_new=False, objections=flaws) if flaws else old
        if isinstance(new, SoundDraft) and self._misses(new) <= self._misses(old):
            return new
        return replace(old, draft=replace(old.draft, repairs=old.draft.repairs + 1))

    def _misses(self, candidate: SoundDraft) -> tuple[int, int]:
        """The owner's cases that it fails; and past decisions, but for those that are against the text."""
        findings = (self._judge.of_case(example) for example, _ in self._failed(candidate) if example.source)
        past = sum(finding is None or finding.verdict != "mismatch" for finding in findings)
        return len(self._owner.failed_by(candidate.policy)), past

    def _failed(self, candidate: SoundDraft) -> list[tuple[Example, Trial]]:
        pairs = zip(self._examples, self.trials(candidate), strict=True)
        return [(example, trial) for example, trial in pairs if trial.failed]

    def _failing(
        self, drafts: Sequence[SoundDraft], keys: Collection[str]
    ) -> dict[str, tuple[Example, tuple[str, ...]]]:
        found: dict[str, tuple[Example, tuple[str, ...]]] = {}
        for candidate in drafts:
            for example, trial in self._failed(candidate):
                key = case_key(example)
                if (
                    key in keys
                    and key not in found
                    and key not in self._judge.known
                    and len(found) < _MOST_TRACED
                ):
                    found[key] = example, example.sentences or self._deciding(candidate, example, trial)
        return found

    def _deciding(self, candidate: SoundDraft, example: Example, trial: Trial) -> tuple[str, ...]:
        sentences = self._job.sentences
        if sentences.is_one_part or not trial.wrong:
            return tuple(sentence.id for sentence in sentences.parts()[-1])
        output, value = next(iter(trial.wrong.items()))
        _, rules = grounds_of(candidate.policy, example.facts, output, value, self._job.timeout)
        return sentences.ordered(
            s for rule in candidate.draft.rules if rule.name in rules for s in rule.sentences
        )

    def _rule_flaws(self, candidate: SoundDraft, news: Collection[str]) -> Iterator[Flaw]:
        for rule in candidate.own.rules:
            if self._judge.key(rule) in news:
                if (judgement := self._judge.of(rule)) and judgement.verdict == "mismatch":
                    yield Flaw(
                        f"a reviewer finds that it does not say what its text says: {judgement.reason}",
                        rule.name,
                    )
                for finding in candidate.discrepancies.get(rule.name, ()):
                    yield Flaw(f"a comparison of its figures with its text finds that {finding}", rule.name)

    def _case_flaws(self, candidate: SoundDraft, news: Collection[str]) -> Iterator[Flaw]:
        for example, trial in self._failed(candidate):
            judgement = self._judge.of_case(example)
            if judgement and judgement.verdict == "matches" and case_key(example) in news:
                given = json.dumps(trial.wrong, ensure_ascii=False) if trial.wrong else "no such result"
                detail = (
                    f"The rules fail {case_block(example)}\nThe rules give: {given}\n"
                    f"A reviewer finds the case's result in the text: {judgement.reason}"
                )
                yield Flaw(
                    f"it fails `{example.name}`", None, detail, (*judgement.sentences, *example.sentences)
                )

    def _omissions(self) -> Iterator[Flaw]:
        for name, reason in sorted(self._judge.omitted.items()):
            yield Flaw(f"a reviewer finds a rule in {name} that the draft lacks: {reason}", sentences=(name,))


def without_outdated(state: State, judge: Judge, redone: Collection[str]) -> None:
    """After a revision, a rule of a section that is redone is judged again, and so is every failing case."""
    stale = {
        judge.key(r) for d in state.drafts for r in d.rules if any(name in redone for name in r.sentences)
    }
    judge.known = {k: j for k, j in judge.known.items() if k not in stale and not k.startswith("case ")}
