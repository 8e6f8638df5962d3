"""Compares the drafts by what they mean, and chooses one. Only a proof counts as agreement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from asp_policy._model.facts import FactReader
from asp_policy._model.model import NONE, NUMERIC
from asp_policy._model.values import write_value
from asp_policy._policy import engine_of
from asp_policy._translate.briefing import words_in
from asp_policy._translate.drafting import SoundDraft
from asp_policy._translate.examples import Trial
from asp_policy._translate.job import Example, State, TranslationJob
from asp_policy._translate.judging import Judge
from asp_policy._translate.owner import Owner
from asp_policy._translate.running import (
    SAMPLES,
    Facts,
    boundary_cases,
    grounds_of,
    key_of,
    outcomes_of,
    sampled_cases,
)

Sides = tuple[tuple[str, ...], ...]

_MOST_ALIKE = 25  # cases that are explained, of those that split the drafts alike on one output
_MOST_ASKED = 3  # cases that are asked, of those that seem to have one cause


@dataclass(frozen=True, slots=True)
class Disagreement:
    """Without an `output`, the drafts differ on whether the case has a result, and `values` are statuses."""

    facts: Facts
    output: str | None
    values: dict[str, Any]  # by draft
    sentences: tuple[str, ...] = ()
    key_facts: Facts = field(default_factory=dict)  # the facts that the rules of those sentences read

    @property
    def sides(self) -> Sides:
        sides: dict[str, list[str]] = {}
        for name, value in self.values.items():
            sides.setdefault(key_of(value), []).append(name)
        return tuple(map(tuple, sides.values()))

    def repeats(self, other: Disagreement) -> bool:
        """Whether it seems to have the same cause, as where one output only passes on another."""
        if self.sides != other.sides or (self.output is None) != (other.output is None):
            return False
        values = [*self.values.values(), *other.values.values()]
        if self.output == other.output and all(isinstance(value, bool) for value in values):
            if self.values != other.values:
                return False
        elif self.facts == other.facts:
            return True
        return set(other.sentences) <= set(self.sentences) and bool(other.sentences or not self.sentences)


@dataclass(frozen=True, slots=True)
class Vote:
    groups: Sides  # drafts that are proved to mean the same
    unproved: tuple[tuple[str, str], ...]  # pairs that were neither proved alike nor told apart
    disagreements: tuple[Disagreement, ...]
    is_partial: bool = False  # the drafts may differ in ways that no disagreement shows

    def group_of(self, name: str) -> tuple[str, ...]:
        return next(group for group in self.groups if name in group)

    def doubts(self, name: str) -> list[str]:
        """The drafts of which it is not known whether they agree with this one."""
        return [b if a == name else a for a, b in self.unproved if name in (a, b)]

    def dissents(self, name: str) -> int:
        """How often a larger side is against it, or it alone has no sound result."""
        return sum(
            d.values.get(name) == "broken"
            if d.output is None
            else any(name in side and len(side) < max(map(len, d.sides)) for side in d.sides)
            for d in self.disagreements
        )


def vote(job: TranslationJob, sound_drafts: Sequence[SoundDraft]) -> Vote:
    groups: list[list[SoundDraft]] = []
    cases: list[Facts] = []
    undecided: set[tuple[str, str]] = set()
    for candidate in sound_drafts:
        for group in groups:
            if candidate.text == group[0].text:
                group.append(candidate)
                break
            job.tell(f"vote: comparing {group[0].name} with {candidate.name}")
            result = group[0].policy.diff(candidate.policy, job.timeout)
            if result.equivalent:
                group.append(candidate)
                break
            cases += [difference.facts for difference in result.differences]
            if result.equivalent is None:
                undecided.add((group[0].name, candidate.name))
        else:
            groups.append([candidate])
    names = tuple(tuple(candidate.name for candidate in group) for group in groups)
    if len(groups) == 1:
        return Vote(names, (), ())

    # `diff` shows one case for an output, and a second difference must not hide behind the first.
    job.tell("vote: running every draft at the others' thresholds")
    probes = [boundary_cases(group[0].policy, job.budget()) for group in groups]
    cases += [case for found, _ in probes for case in found]
    is_probed = all(is_whole for _, is_whole in probes)
    if undecided or not is_probed:
        job.tell(f"vote: a search was cut short, so running {SAMPLES} sampled cases too")
        cases += list(sampled_cases(engine_of(groups[0][0].policy).model, cases))
    splits = list(_splits(job, groups, {key_of(case): case for case in cases}.values()))

    def told_apart(a: str, b: str) -> bool:
        return any(
            a in s.values and b in s.values and key_of(s.values[a]) != key_of(s.values[b]) for s in splits
        )

    # A difference that no run could show again is not agreement either.
    unproved = [
        (a, b)
        for one, other in combinations(names, 2)
        if not told_apart(one[0], other[0])
        for a in one
        for b in other
    ]
    disagreements, is_all = _distinct(job, groups, splits)
    return Vote(names, tuple(unproved), disagreements, not (is_probed and is_all))


def _splits(
    job: TranslationJob, groups: list[list[SoundDraft]], cases: Collection[Facts]
) -> Iterator[Disagreement]:
    runs = [outcomes_of(group[0].policy, [(case, ()) for case in cases], job.timeout) for group in groups]
    for facts, *results in zip(cases, *runs, strict=True):
        decided = (pair for pair in zip(groups, results, strict=True) if pair[1].status != "undecided")
        outcomes = dict(
            sorted((candidate.name, outcome) for group, outcome in decided for candidate in group)
        )
        found = [Disagreement(facts, None, {name: outcome.status for name, outcome in outcomes.items()})]
        sound = {name: outcome for name, outcome in outcomes.items() if outcome.status == "ok"}
        for output in engine_of(groups[0][0].policy).model.outputs:
            found.append(Disagreement(facts, output, {name: o.value(output) for name, o in sound.items()}))
        yield from (split for split in found if len(split.sides) > 1)


def _distinct(
    job: TranslationJob, groups: list[list[SoundDraft]], splits: list[Disagreement]
) -> tuple[tuple[Disagreement, ...], bool]:
    """One disagreement for each cause, as far as the cited rules tell, and whether all were examined."""
    explained: list[Disagreement] = []
    counts: Counter[tuple[str | None, Sides]] = Counter()
    for split in splits:
        if any(
            e.output == split.output and all(split.facts[n] == v for n, v in e.facts.items())
            for e in explained
        ):
            continue
        counts[split.output, split.sides] += 1
        if counts[split.output, split.sides] <= _MOST_ALIKE:
            explained.append(_explained(job, [group[0] for group in groups], split))
    kept: list[Disagreement] = []
    for candidate in sorted(explained, key=lambda item: len(item.sentences) or len(job.sentences.all)):
        # One sentence can hold several mistakes, such as one at each end of a range.
        alike = [other for other in kept if candidate.repeats(other)]
        if len(alike) < _MOST_ASKED and not any(_adjoins(job, groups, candidate, other) for other in alike):
            kept.append(candidate)
    asked = tuple(item for item in explained if any(item is other for other in kept))
    return asked, max(counts.values(), default=0) <= _MOST_ALIKE


def _adjoins(
    job: TranslationJob, groups: list[list[SoundDraft]], one: Disagreement, other: Disagreement
) -> bool:
    """Whether they hinge on the same facts, or on two numbers between which the drafts differ as well."""
    model = engine_of(groups[0][0].policy).model
    apart = [
        name
        for name in one.key_facts
        if name in other.key_facts and key_of(one.key_facts[name]) != key_of(other.key_facts[name])
    ]
    if not apart:
        return True
    if any(model.inputs[name].type.kind not in NUMERIC for name in apart):
        return False
    ends: list[Any] = [FactReader(model).read(item.key_facts, job.budget()) for item in (one, other)]
    if any(end[name] is NONE for end in ends for name in apart):
        return False
    middle = {}
    for name in apart:
        declared, (low, high) = model.inputs[name].type, sorted(end[name] for end in ends)
        middle[name] = write_value(declared, low + (high - low) // (2 * declared.grain) * declared.grain)
    splits = _splits(job, groups, [one.facts | middle])
    return any((split.output, split.sides) == (one.output, one.sides) for split in splits)


def _explained(job: TranslationJob, drafts: list[SoundDraft], split: Disagreement) -> Disagreement:
    """With only the facts that matter to some draft, and the sentences that are likeliest to be the cause."""
    drafts = [draft for draft in drafts if draft.name in split.values]
    if split.output is None:
        limits = [rule for draft in drafts for rule in draft.draft.rules if rule.kind == "domain"]
        return replace(split, sentences=job.sentences.ordered(s for rule in limits for s in rule.sentences))
    inputs: set[str] = set()
    cited: list[set[str]] = []
    for draft in drafts:
        facts, rules = grounds_of(
            draft.policy, split.facts, split.output, split.values[draft.name], job.timeout
        )
        inputs |= facts
        cited.append({s for rule in draft.draft.rules if rule.name in rules for s in rule.sentences})

    def differs(sentence: str) -> bool:
        codes = ["".join(rule.code for rule in draft.draft.citing(sentence)) for draft in drafts]
        return len({"".join(code.split()) for code in codes}) > 1

    # The side that one rule decides, such as a refusal, names the cause. The other cites all that it passed.
    fewest = min(map(len, filter(None, cited)), default=0)
    decisive = {sentence for some in cited if len(some) == fewest for sentence in some}
    blamed = set(filter(differs, decisive)) or set(filter(differs, set().union(*cited))) or decisive
    facts_used = {name: value for name, value in split.facts.items() if name in inputs}
    read = {w for draft in drafts for s in blamed for r in draft.draft.citing(s) for w in words_in(r.code)}
    key_facts = {name: value for name, value in facts_used.items() if name in read} or facts_used
    return replace(split, facts=facts_used, sentences=job.sentences.ordered(blamed), key_facts=key_facts)


@dataclass(frozen=True, slots=True)
class Assessment:
    """All that the vote, the test cases and the judge found out about the drafts."""

    state: State
    sound_drafts: tuple[SoundDraft, ...]
    vote: Vote
    trials: Mapping[str, tuple[Trial, ...]]  # by draft, in the order of the state's examples
    judge: Judge

    def best(self, owner: Owner, incumbent: str | None) -> SoundDraft:
        """The owner's cases count most. Next, the `incumbent` draft stays, as it may be signed off."""

        def rank(candidate: SoundDraft) -> tuple[int, ...]:
            name = candidate.name
            return (
                len(owner.failed_by(candidate.policy)),
                name != incumbent,
                sum(d.output is None and d.values.get(name) == "broken" for d in self.vote.disagreements),
                sum(
                    self.is_upheld(e) and t.failed
                    for e, t in zip(self.state.examples, self.trials[name], strict=True)
                ),
                -len(self.vote.group_of(name)),
                self.vote.dissents(name),
                sum(trial.failed - trial.passed for trial in self.trials[name]),
                sum(map(self.judge.doubts, candidate.draft.rules)),
                len(candidate.warnings) + len(candidate.discrepancies),
            )

        return min(self.sound_drafts, key=rank)

    def is_upheld(self, example: Example) -> bool:
        """Whether it is a past decision that the judge finds in the text, which outweighs a majority."""
        judgement = self.judge.of_case(example) if example.source else None
        return judgement is not None and judgement.verdict == "matches"

    def standing(self, chosen: SoundDraft) -> str:
        """How the vote went for the chosen draft. A draft that failed still counts in the total."""
        size, total = len(self.vote.group_of(chosen.name)), len(self.state.drafts)
        if len(self.sound_drafts) == 1:
            return "single"
        if 2 * size > total:
            return "unanimous" if size == total else "majority"
        if any(2 * len(group) > total for group in self.vote.groups):
            return "overruled"
        return "unproved" if self.vote.doubts(chosen.name) else "no-majority"
