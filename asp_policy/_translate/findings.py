"""All that the safeguards found out about the drafts, and the choice among them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from asp_policy._translate.checking import Survivor
from asp_policy._translate.examples import Trial
from asp_policy._translate.judging import Judge
from asp_policy._translate.owner import Owner
from asp_policy._translate.state import State
from asp_policy._translate.voting import Vote


@dataclass(frozen=True, slots=True)
class Findings:
    state: State
    survivors: tuple[Survivor, ...]
    vote: Vote
    trials: Mapping[str, tuple[Trial, ...]]  # by draft, in the order of the state's examples
    judge: Judge

    def best(self, owner: Owner, incumbent: str | None) -> Survivor:
        """The owner's word comes first. An `incumbent` stays while it fits that, as it may be signed off."""

        def rank(survivor: Survivor) -> tuple[int, ...]:
            name = survivor.name
            return (
                len(owner.failed_by(survivor.policy)),
                name != incumbent,
                sum(d.output is None and d.values.get(name) == "broken" for d in self.vote.disagreements),
                -len(self.vote.camp_of(name)),
                self.vote.dissents(name),
                sum(trial.failed - trial.passed for trial in self.trials[name]),
                sum(map(self.judge.doubts, survivor.draft.rules)),
                len(survivor.warnings),
            )

        return min(self.survivors, key=rank)

    def standing(self, chosen: Survivor) -> str:
        """How the vote went for the chosen draft. A draft that failed still counts in the total."""
        size, total = len(self.vote.camp_of(chosen.name)), len(self.state.drafts)
        if len(self.survivors) == 1:
            return "single"
        if 2 * size > total:
            return "unanimous" if size == total else "majority"
        if any(2 * len(camp) > total for camp in self.vote.camps):
            return "overruled"
        return "unproved" if self.vote.doubts(chosen.name) else "no-majority"
