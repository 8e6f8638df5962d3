"""Compares the drafts by what they mean. Only a proof counts as agreement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from asp_policy._model.facts import FactReader
from asp_policy._model.model import NUMERIC
from asp_policy._model.values import write_value
from asp_policy._policy import engine_of
from asp_policy._translate.checking import Survivor
from asp_policy._translate.job import Job
from asp_policy._translate.judging import words_in
from asp_policy._translate.running import Facts, grounds_of, key_of, outcomes_of
from asp_policy._translate.sampling import SAMPLES, boundary_cases, sampled_cases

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
    crux: Facts = field(default_factory=dict)  # the facts that the rules of those sentences read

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
    camps: Sides  # drafts that are proved to mean the same
    unproved: tuple[tuple[str, str], ...]  # pairs that were neither proved alike nor told apart
    disagreements: tuple[Disagreement, ...]
    is_partial: bool = False  # the drafts may differ in ways that no disagreement shows

    def camp_of(self, name: str) -> tuple[str, ...]:
        return next(camp for camp in self.camps if name in camp)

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


def vote(job: Job, survivors: Sequence[Survivor]) -> Vote:
    camps: list[list[Survivor]] = []
    cases: list[Facts] = []
    undecided: set[tuple[str, str]] = set()
    for survivor in survivors:
        for camp in camps:
            if survivor.text == camp[0].text:
                camp.append(survivor)
                break
            job.tell(f"vote: comparing {camp[0].name} with {survivor.name}")
            result = camp[0].policy.diff(survivor.policy, job.timeout)
            if result.equivalent:
                camp.append(survivor)
                break
            cases += [difference.facts for difference in result.differences]
            if result.equivalent is None:
                undecided.add((camp[0].name, survivor.name))
        else:
            camps.append([survivor])
    names = tuple(tuple(survivor.name for survivor in camp) for camp in camps)
    if len(camps) == 1:
        return Vote(names, (), ())

    # `diff` shows one case for an output, and a second difference must not hide behind the first.
    job.tell("vote: running every draft at the others' thresholds")
    probes = [boundary_cases(camp[0].policy, job.budget()) for camp in camps]
    cases += [case for found, _ in probes for case in found]
    is_probed = all(is_whole for _, is_whole in probes)
    if undecided or not is_probed:
        job.tell(f"vote: a search was cut short, so running {SAMPLES} sampled cases too")
        cases += list(sampled_cases(engine_of(camps[0][0].policy).model, cases))
    splits = list(_splits(job, camps, {key_of(case): case for case in cases}.values()))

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
    disagreements, is_all = _distinct(job, camps, splits)
    return Vote(names, tuple(unproved), disagreements, not (is_probed and is_all))


def _splits(job: Job, camps: list[list[Survivor]], cases: Collection[Facts]) -> Iterator[Disagreement]:
    runs = [outcomes_of(camp[0].policy, cases, job.timeout) for camp in camps]
    for facts, *results in zip(cases, *runs, strict=True):
        decided = (pair for pair in zip(camps, results, strict=True) if pair[1].status != "undecided")
        outcomes = dict(sorted((survivor.name, outcome) for camp, outcome in decided for survivor in camp))
        found = [Disagreement(facts, None, {name: outcome.status for name, outcome in outcomes.items()})]
        sound = {name: outcome for name, outcome in outcomes.items() if outcome.status == "ok"}
        for output in engine_of(camps[0][0].policy).model.outputs:
            found.append(Disagreement(facts, output, {name: o.value(output) for name, o in sound.items()}))
        yield from (split for split in found if len(split.sides) > 1)


def _distinct(
    job: Job, camps: list[list[Survivor]], splits: list[Disagreement]
) -> tuple[tuple[Disagreement, ...], bool]:
    """One for each cause, as far as the cited rules can tell; and whether all were looked at."""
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
            explained.append(_explained(job, [camp[0] for camp in camps], split))
    kept: list[Disagreement] = []
    for candidate in sorted(explained, key=lambda item: len(item.sentences) or len(job.sentences.all)):
        # One sentence can hold several mistakes, such as one at each end of a range.
        alike = [other for other in kept if candidate.repeats(other)]
        if len(alike) < _MOST_ASKED and not any(_adjoins(job, camps, candidate, other) for other in alike):
            kept.append(candidate)
    asked = tuple(item for item in explained if any(item is other for other in kept))
    return asked, max(counts.values(), default=0) <= _MOST_ALIKE


def _adjoins(job: Job, camps: list[list[Survivor]], one: Disagreement, other: Disagreement) -> bool:
    """Whether they hinge on the same facts, or on two numbers between which the drafts differ as well."""
    model = engine_of(camps[0][0].policy).model
    apart = [
        name for name in one.crux if name in other.crux and key_of(one.crux[name]) != key_of(other.crux[name])
    ]
    if not apart:
        return True
    if any(model.inputs[name].type.kind not in NUMERIC for name in apart):
        return False
    ends: list[Any] = [FactReader(model).read(item.crux, job.budget()) for item in (one, other)]
    middle = {n: write_value(model.inputs[n].type, (ends[0][n] + ends[1][n]) // 2) for n in apart}
    splits = _splits(job, camps, [one.facts | middle])
    return any((split.output, split.sides) == (one.output, one.sides) for split in splits)


def _explained(job: Job, drafts: list[Survivor], split: Disagreement) -> Disagreement:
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
    crux = {name: value for name, value in facts_used.items() if name in read} or facts_used
    return replace(split, facts=facts_used, sentences=job.sentences.ordered(blamed), crux=crux)
