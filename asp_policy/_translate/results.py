"""What `translate` returns, and how it reads."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from asp_policy._analysis.diff_results import DiffResult
from asp_policy._base.results import Record, Result
from asp_policy._english.text import counted, joined, listed, section
from asp_policy._llm.requests import Usage
from asp_policy._translate.estimate import Estimate

_VOTES = {
    "unanimous": "All the drafts are proved to mean the same. The policy is {}.",
    "majority": "The policy is {}, which a majority of the drafts is proved to agree with.",
    "overruled": "The policy is {}: the owner's answers overrule the majority.",
    "no-majority": "There is no majority among the drafts. The policy is {}, which fared best.",
    "unproved": "No majority is proved, as a comparison was undecided. The policy is {}.",
    "single": "Only one draft is sound, so there was no vote. The policy is {}.",
}


@dataclass(frozen=True, slots=True)
class PastResult(Record):
    """Of the past decisions. One that is neither reproduced nor contradicted lacks a fact."""

    total: int
    reproduced: int
    contradicted: int
    missing: tuple[str, ...] = ()

    def __str__(self) -> str:
        unsettled = self.total - self.reproduced - self.contradicted
        parts = [f"It reproduces {self.reproduced:,} of {counted(self.total, 'past decision')}"]
        parts += [f"it contradicts {self.contradicted:,}"] * bool(self.contradicted)
        lack = f", for lack of {', '.join(self.missing)}" * bool(self.missing)
        return "; ".join([*parts, *[f"it leaves {unsettled:,} open{lack}"] * bool(unsettled)]) + "."


@dataclass(frozen=True, slots=True)
class TranslateResult(Result):
    """The answer to `translate`. It is no verdict, so it is never true: read `status` and `questions`."""

    status: Literal["ok", "open"]
    files: dict[str, str] = field(default_factory=dict)  # the paths of the policy, the cases and the rest
    vote: str | None = None  # None, like `chosen`, if the run stopped before the drafts
    chosen: str | None = None
    drafts: tuple[dict[str, Any], ...] = ()
    questions: tuple[dict[str, Any], ...] = ()  # those that are open
    uncovered: tuple[dict[str, Any], ...] = ()
    edited: dict[str, str] = field(default_factory=dict)  # files that were spared, and their new versions
    diff: DiffResult | None = None  # from the last run's policy, if this one is another
    notes: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    lacking: tuple[
        dict[str, str], ...
    ] = ()  # inputs that the schema, or the user's vocabulary, does not have
    past: PastResult | None = None
    claims: dict[str, str] = field(default_factory=dict)  # by tool
    changes: tuple[dict[str, Any], ...] = ()  # from the signed policy, by rule
    estimate: Estimate | None = None

    def __str__(self) -> str:
        if self.estimate:
            return joined([[f"ok: the run would take {self.estimate}."], section("Notes", list(self.notes))])
        needs = [f"{counted(len(self.questions), 'question')} for the owner"] * bool(self.questions)
        needs += [f"{counted(len(self.edited), 'edited file')} to merge"] * bool(self.edited)
        rest = " and ".join(needs) or "nothing left to ask"
        if self.vote is None:
            headline = (
                f"open: read {self.files['vocabulary']}, and change what you like. The next run keeps to it."
            )
        else:
            headline = f"{self.status}: {self.files['policy']} is drafted, with {rest}."
        vote = [_VOTES[self.vote].format(self.chosen)] if self.vote else []
        lacking = [f"{item['name']}: {item['type']} ({item['question']})" for item in self.lacking]
        uncovered = [f"{item['location']}: {item['text']} ({item['reason']})" for item in self.uncovered]
        edited = [f"{file} is kept; its new version is {other}" for file, other in self.edited.items()]
        return joined(
            [
                [headline],
                [*vote, *(f"  {_draft(draft)}" for draft in self.drafts)],
                [str(self.past)] if self.past else [],
                section("Facts that the policy needs, and that you have not supplied", lacking),
                section("Claims for the guard", [f"{tool}: {claim}" for tool, claim in self.claims.items()]),
                section("Since the last run", str(self.diff).split("\n") if self.diff is not None else []),
                section("Questions", [line for item in self.questions for line in _question(item)]),
                section("Sentences with no rule", listed(uncovered)),
                section("Edited files", edited),
                section("Notes", list(self.notes)),
                [f"To review it, open {self.files['review']}"] if "review" in self.files else [],
                [f"{self.usage}."],
            ]
        ).replace("\n  \n", "\n\n")


def _draft(draft: dict[str, Any]) -> str:
    if not draft["survived"]:
        return f"{draft['name']}: failed: {draft['reason']}"
    parts = [f"passes {draft['cases_passed']} of {counted(draft['cases_run'], 'model-labelled case')}"]
    parts += [f"means the same as {', '.join(draft['agrees_with'])}"] * bool(draft["agrees_with"])
    parts += ["not every comparison with it was settled"] * (not draft["proved"])
    parts += [counted(draft["repairs"], "repair")] * bool(draft["repairs"])
    return f"{draft['name']}: {'; '.join(parts)}"


def _question(question: dict[str, Any]) -> list[str]:
    lines = [f"{question['id']}: {question['text']}"]
    for option in question["options"]:
        backing = "; ".join(filter(None, [", ".join(option["drafts"]), option["note"]]))
        lines.append(f"    {option['label']}" + (f" ({backing})" if backing else ""))
    if question["answer"] is not None:
        lines.append(f"    The answer is `{question['answer']}`, which the policy does not yet follow.")
    return lines
