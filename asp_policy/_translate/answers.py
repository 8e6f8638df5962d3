"""Carries the owner's answers into a new run. One lapses only if what it was about has changed."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from asp_policy._base.errors import PolicyError
from asp_policy._model.facts import FactReader
from asp_policy._policy import engine_of
from asp_policy._review.binding import Binder
from asp_policy._review.records import ACCEPT, REJECT, Question, option_for
from asp_policy._review.standing import standing_of
from asp_policy._translate.asking import Asked, value_question
from asp_policy._translate.checking import Survivor
from asp_policy._translate.job import Job
from asp_policy._translate.owner import ConfirmedCase, Owner
from asp_policy._translate.running import Facts, key_of, outcome_of
from asp_policy._translate.sampling import plain_value
from asp_policy._translate.state import Draft

_REOPENED = "reopened"  # the ground of a question that stays open, though no finding of this run raises it


def as_reworded(
    questions: Sequence[Question], asked: Sequence[Question], filed: Sequence[Question]
) -> list[Question]:
    """Where we would ask just what we asked before, the file's version stays."""
    theirs = {question.id: question for question in filed}
    return [
        replace(theirs[q.id].answered_as(q), written=q.written)
        if q.id in theirs and q.blank() in asked
        else q
        for q in questions
    ]


class Answers:
    def __init__(self, job: Job, owner: Owner, grounds: Mapping[str, str], reviewed: Draft | None) -> None:
        self._seen = set(reviewed.rules if reviewed else ())  # the rules that the answers were about
        self._job, self._owner = job, owner
        self.grounds = dict(grounds)

    def doubt_cases(self, survivors: Sequence[Survivor], unchanged: Collection[str]) -> None:
        """After a revision, a confirmed case may be out of date. It is then asked again, not enforced.

        `unchanged` holds the questions whose sentences all still stand.
        """
        for case in self._owner.binding:
            fails = [self._owner.failure(survivor.policy, case) is not None for survivor in survivors]
            if case.question in unchanged:
                is_doubted = all(fails)
            else:  # of a case that a user wrote, it is not known which sentences it rests on
                is_doubted = (
                    any(fails) if case.question in self._owner.questions else 2 * sum(fails) >= len(fails)
                )
            if is_doubted:
                self._owner.questions[case.question] = self._doubt(case, survivors)
                self.grounds[case.question] = _REOPENED

    def merged(
        self,
        fresh: Sequence[Asked],
        own: Collection[str],
        survivors: Sequence[Survivor],
        chosen: Survivor,
        redrafted: bool,
        binder: Binder,
    ) -> list[Question]:
        """This run's questions with the answers that still hold, and then the earlier ones that are kept.

        `own` holds those that a person added.
        """
        earlier, before = dict(self._owner.questions), self.grounds
        same = {rule.name for rule in chosen.draft.rules if rule in self._seen}
        found: list[Asked] = []
        for asked in fresh:
            question, old = asked.question, earlier.get(asked.question.id)
            if old is None and self._is_settled(asked, survivors):
                continue
            if old and old.answer is None and before.get(old.id) == _REOPENED:
                continue
            if question.form != "consent":
                holds = True
            elif question.rules:
                holds = old is not None and same.intersection(old.rules).issuperset(question.rules)
            else:
                holds = before.get(question.id) in (None, _REOPENED, asked.ground)
            if old:
                answer = old.answer if holds or old.answer == REJECT else None
                question = replace(question.answered_as(old), answer=answer)
            earlier.pop(question.id, None)
            question = binder.bound(question) if question.answer is None else question
            found.append(Asked(question, asked.ground))
        for old in earlier.values():
            is_kept = old.id in own or before.get(old.id) == _REOPENED
            if old.form == "consent" and not is_kept and binder.renewed(old).answer is None:
                continue  # nothing raises this doubt any more, and no answer to it holds
            if is_kept or old.answer is not None or old.given:
                left = old.rules if old.answer == ACCEPT else [rule.name for rule in chosen.draft.rules]
                kept = replace(old, rules=tuple(name for name in old.rules if name in left))
                found.append(Asked(kept, before.get(old.id, "")))
        found = [self._heeded(asked, chosen) if redrafted else asked for asked in found]
        self.grounds = {asked.question.id: asked.ground for asked in found if asked.ground}
        questions = (asked.question for asked in found)
        return [
            q if q.id in own and q.about is None and q.answer is None else binder.renewed(q)
            for q in questions
        ]

    def is_open(self, question: Question, chosen: Survivor) -> bool:
        """Also if the policy does not yet follow the answer."""
        if question.form == "ruling":
            return question.answer is None
        return standing_of(question, engine_of(chosen.policy), self._job.budget()) != "settled"

    def _is_settled(self, asked: Asked, survivors: Sequence[Survivor]) -> bool:
        """Whether the owner has ruled on the same split over the same sentences, on other facts."""
        return any(
            asked.ground
            and self.grounds.get(case.question) == asked.ground
            and (old := self._owner.questions.get(case.question))
            and old.output == asked.question.output
            and [o.value for o in old.options] == [o.value for o in asked.question.options]
            and any(self._owner.failure(survivor.policy, case) for survivor in survivors)
            for case in self._owner.binding
        )

    def _heeded(self, asked: Asked, chosen: Survivor) -> Asked:
        """Only the owner can say whether new rules meet an objection."""
        old = asked.question
        if old.form != "consent" or old.answer != REJECT:
            return asked
        point = old.note or old.text
        text = f'You objected: "{point}" The policy has been redrafted. Is it right now?'
        near = (r.name for r in chosen.draft.rules if not set(r.sentences).isdisjoint(old.sentences))
        rules = tuple(dict.fromkeys([*old.rules, *near]))
        return Asked(replace(old, text=text, rules=rules, answer=None), _REOPENED)

    def _doubt(self, case: ConfirmedCase, survivors: Sequence[Survivor]) -> Question:
        old = self._owner.questions.get(case.question)
        outputs = engine_of(survivors[0].policy).model.outputs
        if old is None or old.facts is None or old.output is None or old.output not in outputs:
            text = (
                "The document has changed, and the rules no longer pass this confirmed case: "
                f"{' '.join(case.text.split())}. "
                "If it is out of date, accept the policy, and correct or delete the case."
            )
            return Question(case.question, "case", text, old.sentences if old else ())
        facts = self._settling(old.facts, old.output, survivors)
        sides: dict[str, tuple[Any, list[str]]] = {}
        for survivor in survivors:
            outcome = outcome_of(survivor.policy, facts, self._job.timeout)
            if outcome.status == "ok":
                value = outcome.value(old.output)
                sides.setdefault(key_of(value), (value, []))[1].append(survivor.name)
        options = [option_for(value, names) for value, names in sides.values()]
        mine = [o for o in old.options if o.label == old.answer and key_of(o.value) not in sides]
        options += [option_for(o.value, note="your answer before the change") for o in mine]
        text = (
            f"The document has changed since you answered `{old.answer}`. "
            f"{value_question(outputs[old.output], facts)}"
        )
        return replace(old, text=text, facts=facts, options=tuple(options), answer=None)

    def _settling(self, facts: Facts, output: str, survivors: Sequence[Survivor]) -> Facts:
        """The facts that the vocabulary still takes, with a plain value for each that a draft now needs."""
        model = engine_of(survivors[0].policy).model
        kept = {}
        for name, value in facts.items():
            try:
                FactReader(model).read({name: value}, self._job.budget())
            except PolicyError:
                continue
            kept[name] = value
        for survivor in survivors:
            entry = outcome_of(survivor.policy, kept, self._job.timeout).outputs.get(output, {})
            for missing in entry.get("missing", ()):
                name = missing["name"].partition("[")[0]
                kept.setdefault(name, plain_value(model.inputs[name].type))
        return kept
