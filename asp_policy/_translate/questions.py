"""Turns each doubt into a question for the owner, and carries earlier answers into a new run.

An answer lapses only if what it was about has changed.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.errors import Diagnostic, PolicyError
from asp_policy._english.text import shown_value
from asp_policy._english.words import series
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Declaration
from asp_policy._policy import engine_of
from asp_policy._review.questions import Binder, standing_of
from asp_policy._review.records import (
    ACCEPT,
    REJECT,
    AnswerOption,
    Kind,
    OwnerQuestion,
    RuleChange,
    fingerprint,
    option_for,
    question_id,
)
from asp_policy._translate.absences import Absence
from asp_policy._translate.briefing import words_in
from asp_policy._translate.coverage import Uncovered
from asp_policy._translate.drafting import SoundDraft
from asp_policy._translate.examples import Trial, example_key
from asp_policy._translate.job import Draft, DraftRule, Example, TranslationJob
from asp_policy._translate.owner import ConfirmedCase, Owner
from asp_policy._translate.running import Facts, grounds_of, key_of, outcome_of, plain_value
from asp_policy._translate.slips import slips
from asp_policy._translate.voting import Assessment, Disagreement
from asp_policy._translate.writing import text_for

_NOT_NEGATIVE = re.compile(r"(?<![\w.:+-])0\.\.(?!\s*[-+\d])")
_STATUSES = {"ok": "gives it a result", "impossible": "has no place for it", "broken": "breaks on it"}
_MOST_FACTS = 8  # in a question's text; its `facts` has them all
_MOST_QUOTED = 5  # sentences

_REOPENED = "reopened"  # the ground of a question that stays open, though no finding of this run raises it


@dataclass(frozen=True, slots=True)
class Asked:
    question: OwnerQuestion
    ground: str  # a digest of why it is asked; an `accept` lapses when this or one of its rules changes
    cases: tuple[str, ...] = ()  # the keys of the failing cases that wait on it


class Asker:
    """Words the questions that must be asked if `chosen` is to be the policy."""

    def __init__(self, job: TranslationJob, assessment: Assessment, chosen: SoundDraft, owner: Owner) -> None:
        self._job, self._assessment, self._chosen = job, assessment, chosen
        self._answered = {key for key, question in owner.questions.items() if question.answer is not None}
        self._outputs = engine_of(chosen.policy).model.outputs

    def questions(
        self, uncovered: Sequence[Uncovered], unread: Sequence[Diagnostic], absences: Sequence[Absence]
    ) -> list[Asked]:
        found = [
            *self._weak_vote(),
            *map(self._disagreement, self._assessment.vote.disagreements),
            *self._failed_examples(),
            *self._doubted_rules(),
            *self._failing_open(absences),
            *self._gaps(),
            *self._vague_terms(),
            *self._assumptions(),
            *self._uncovered(uncovered),
            *self._safeguards_missed(unread),
        ]
        return list({asked.question.id: asked for asked in found}.values())

    def _consent(
        self,
        kind: Kind,
        key: object,
        text: str,
        sentences: Iterable[str] = (),
        rules: Sequence[DraftRule] = (),
    ) -> Asked:
        cited = self._job.sentences.ordered([*sentences, *(s for rule in rules for s in rule.sentences)])
        parts = key if isinstance(key, tuple) else (key,)
        question = OwnerQuestion(
            question_id(kind, *parts), kind, text, cited, tuple(rule.name for rule in rules)
        )
        return Asked(question, "" if rules else fingerprint(text, self._job.sentences.quote(cited)))

    def _rules_for(self, sentences: Iterable[str]) -> tuple[str, ...]:
        wanted = set(sentences)
        return tuple(rule.name for rule in self._chosen.draft.rules if not wanted.isdisjoint(rule.sentences))

    def _weak_vote(self) -> Iterator[Asked]:
        assessment, name = self._assessment, self._chosen.name
        standing = assessment.standing(self._chosen)
        if standing == "single":
            text = f"Only {name} is sound, so no other draft was compared with it."
        elif standing == "unproved":
            text = (
                f"{name} could not be proved to mean the same as {series(assessment.vote.doubts(name))}. "
                "No sampled case told them apart, but that is no proof."
            )
        elif standing == "no-majority" and not assessment.vote.disagreements:
            sound, total = len(assessment.sound_drafts), len(assessment.state.drafts)
            text = f"The sound drafts agree, but they are only {sound} of {total}."
        elif assessment.vote.is_partial:
            text = "The search for differences between the drafts was cut short, so some may not be asked."
        else:
            return
        asked = self._consent(
            "disagreement", "vote", f"{text} Having read every rule, do you accept the policy?"
        )
        yield replace(asked, ground=fingerprint(self._chosen.text))

    def _disagreement(self, item: Disagreement) -> Asked:
        ground = fingerprint(self._job.sentences.quote(item.sentences), item.sides)
        rules = self._rules_for(item.sentences)
        if item.output is None:
            views = "; ".join(f"{series(side)}: it {_STATUSES[item.values[side[0]]]}" for side in item.sides)
            text = (
                f"The drafts differ on whether this case can occur: {case_text(item.facts, None)}. {views}. "
                f"The policy follows {self._chosen.name}. Is that right?"
            )
            return self._consent("disagreement", key_of(item.facts), text, item.sentences)
        options = []
        for side in item.sides:
            backing = [e.name for e, passing in self._telling(item) if set(passing) == set(side)]
            note = f'as the model-labelled case "{backing[0]}" expects' if backing else None
            options.append(option_for(item.values[side[0]], side, note))
        facts = item.key_facts | item.facts
        text = f"The drafts disagree. {value_question(self._outputs[item.output], facts)}"
        name = question_id("disagreement", item.output, item.facts)
        question = OwnerQuestion(
            name, "disagreement", text, item.sentences, rules, None, facts, item.output, tuple(options)
        )
        return Asked(question, ground, tuple(self._settled_by(item)))

    def _telling(self, item: Disagreement) -> Iterator[tuple[Example, list[str]]]:
        """The cases on the same point that some draft fails, each with the drafts that pass it."""
        for at, example in enumerate(self._assessment.state.examples):
            trials = {name: trials[at] for name, trials in self._assessment.trials.items()}
            if _includes(example.facts, item.key_facts) and any(trial.wrong for trial in trials.values()):
                yield example, [name for name, trial in trials.items() if trial.passed]

    def _settled_by(self, item: Disagreement) -> Iterator[str]:
        """The cases that the chosen draft fails, and that take a side in this disagreement."""
        for example, passing in self._telling(item):
            if item.output and set(passing) in map(set, item.sides) and self._chosen.name not in passing:
                yield example_key(example)

    def _failed_examples(self) -> Iterator[Asked]:
        """One question for all the cases that fail on the same output, over the same sentences.

        Those that an answer has settled stay under their question, and no other joins them.
        """
        assessment = self._assessment
        asked = {key for item in assessment.vote.disagreements for key in self._settled_by(item)}
        groups: dict[object, list[tuple[int, Example, Trial]]] = {}
        for at, example in enumerate(assessment.state.examples):
            trial = assessment.trials[self._chosen.name][at]
            if trial.failed and example_key(example) not in asked:
                finding = assessment.judge.of_case(example)
                sentences = example.sentences or (finding.sentences if finding else ())
                output = next(iter(trial.wrong), None)
                own = question_id("case", output, example.facts)
                earlier = assessment.state.asked_in.get(fingerprint(example_key(example)), own)
                alike = example.source, sentences, finding and finding.verdict
                cause = output, earlier if earlier in self._answered else alike
                groups.setdefault(cause, []).append((at, replace(example, sentences=sentences), trial))
        for group in groups.values():
            keys = tuple(example_key(example) for _, example, _ in group)
            yield replace(self._failed(*group[0], [example.name for _, example, _ in group[1:]]), cases=keys)

    def _failed(self, at: int, example: Example, trial: Trial, alike: list[str]) -> Asked:
        what = f"past decision in {example.source}," if example.source else "model-labelled case"
        lead = f'The rules fail the {what} "{example.name}".'
        if alike:
            named = series(alike[:5] + [f"{len(alike) - 5} more"] * (len(alike) > 5))
            lead += f" Your answer also settles these, which fail alike: {named}."
        if (finding := self._assessment.judge.of_case(example)) and finding.verdict == "mismatch":
            lead += f' A model finds no reading of the text that gives its result: "{finding.reason}"'
        if not trial.wrong:
            denial = (
                f"do not find `{example.claim}` {example.verdict} with"
                if example.claim
                else "have no place for"
            )
            text = f"{lead} They {denial} {case_text(example.facts, None)}. Is that right?"
            return self._consent(
                "case", key_of(example.facts) + (example.claim or ""), text, example.sentences
            )
        output = next(iter(trial.wrong))
        values = {
            name: trials[at].wrong.get(output, example.outputs[output])
            for name, trials in self._assessment.trials.items()
            if trials[at].passed or output in trials[at].wrong
        }
        facts = self._deciding_first(example.facts, output, trial.wrong[output], example.sentences)
        note = "as was decided" if example.source else "as the case expects"
        question = OwnerQuestion(
            question_id("case", output, example.facts),
            "case",
            f"{lead} {value_question(self._outputs[output], facts)}",
            example.sentences,
            self._rules_for(example.sentences),
            facts=facts,
            output=output,
            options=options_for(example.outputs[output], note, values),
        )
        return Asked(question, "")

    def _deciding_first(self, facts: Facts, output: str, value: Any, sentences: Sequence[str]) -> Facts:
        """First those that the sentences' rules read, then the others that settle the value."""
        deciding, _ = grounds_of(self._chosen.policy, facts, output, value, self._job.timeout)
        read = {w for s in sentences for rule in self._chosen.draft.citing(s) for w in words_in(rule.code)}
        return {name: facts[name] for name in sorted(facts, key=lambda n: (n not in read, n not in deciding))}

    def _failing_open(self, absences: Sequence[Absence]) -> Iterator[Asked]:
        """One question for each value."""
        for name in dict.fromkeys(item.name for item in absences):
            items = sorted((item for item in absences if item.name == name), key=lambda i: i.facts is None)
            names, first = [item.rule for item in items], items[0]
            which = f"the rule{'s' * (len(names) > 1)} {series([f'`{rule}`' for rule in names])}"
            case = (
                f"A limit stopped the search for such a case in which `{first.claim}` holds."
                if first.facts is None
                else f"With {case_text(first.facts, None)}, it has none, and `{first.claim}` holds."
            )
            text = (
                f"Where `{name}` has no value, {which} cannot refuse, whatever the other facts. {case} "
                "Is it right to let such cases through?"
            )
            rules = [rule for rule in self._chosen.draft.rules if rule.name in names]
            yield self._consent("gap", ("no value", name), text, rules=rules)

    def _gaps(self) -> Iterator[Asked]:
        for gap in self._assessment.state.gaps:
            outcome = outcome_of(self._chosen.policy, gap.facts, self._job.timeout, [gap.output])
            lead = f"The document leaves this open: {gap.question}"
            if outcome.status != "ok" or not outcome.outputs[gap.output]["settled"]:
                text = f"{lead} Is the policy right to say nothing of it?"
                yield self._consent("gap", gap.question, text, gap.sentences)
                continue
            value = outcome.value(gap.output)
            facts = self._deciding_first(gap.facts, gap.output, value, gap.sentences)
            options = [option_for(value, note="as the policy has it")]
            options += [option_for(not value)] if isinstance(value, bool) else []
            text = f"{lead} {value_question(self._outputs[gap.output], facts)}"
            name, rules = question_id("gap", gap.output, gap.facts), self._rules_for(gap.sentences)
            question = OwnerQuestion(
                name, "gap", text, gap.sentences, rules, None, facts, gap.output, tuple(options)
            )
            yield Asked(question, "")

    def _doubted_rules(self) -> Iterator[Asked]:
        rules = self._chosen.own.rules
        model = engine_of(self._chosen.policy).model
        code, slipped = (
            {rule.name: rule.code for rule in model.rules},
            slips(model, rules, self._job.sentences),
        )
        for rule in rules:
            doubts = [
                f"In the rule `{rule.name}`, {cause}."
                for cause in (*slipped.get(rule.name, ()), *self._chosen.discrepancies.get(rule.name, ()))
            ]
            judgement = self._assessment.judge.of(rule)
            if judgement and judgement.verdict != "matches":
                view = "does not say" if judgement.verdict == "mismatch" else "may not say"
                doubts.insert(
                    0,
                    f"A model finds that the rule `{rule.name}` {view} what its text says: "
                    f'"{judgement.reason}"',
                )
            if doubts:
                text = f"{' '.join(doubts[:4])} Is the rule right as it is?"
                yield self._consent("mismatch", (rule.name, code[rule.name]), text, rules=[rule])
        warnings: dict[str | None, list[str]] = {}
        for flaw in self._chosen.warnings:
            warnings.setdefault(flaw.rule, []).append(re.sub(r" \(line \d+\)", "", flaw.message))
        for name, messages in warnings.items():
            where, message = f" in rule `{name}`" if name else "", "; ".join(messages)
            text = f"The solver found something amiss{where}: {message}. Is that as it should be?"
            yield self._consent("mismatch", [name, message], text, rules=[r for r in rules if r.name == name])

    def _vague_terms(self) -> Iterator[Asked]:
        inputs = engine_of(self._chosen.policy).model.inputs
        for item in self._assessment.state.vocabulary.vague:
            rules = self._chosen.draft.citing(item.sentence)
            if item.input not in inputs:
                text = f'"{item.term}" is vague, and no input stands for it. Is the policy right without one?'
                key = [item.term.casefold(), self._job.sentences[item.sentence].text]
                yield self._consent("mismatch", key, text, [item.sentence], rules)
                continue
            asks = inputs[item.input].text
            text = f'What counts as "{item.term}"? Your ruling will be shown to whoever is asked: "{asks}"'
            name = question_id("vague", item.input, item.term.casefold())
            names = tuple(rule.name for rule in rules)
            yield Asked(OwnerQuestion(name, "vague", text, (item.sentence,), names, item.input), "")

    def _assumptions(self) -> Iterator[Asked]:
        for rule in self._chosen.draft.rules:
            said = f'"{text_for(self._job.sentences, rule)}"'
            if rule.kind == "assume":
                text = f"The document does not say this, but the policy assumes it: {said} Is that right?"
            elif rule.kind == "domain":
                text = (
                    f"The policy takes some cases to be impossible, and ignores them: {said} Is that right?"
                )
            else:
                continue
            yield self._consent("assumption", rule.name, text, rules=[rule])
        # A range rules cases out just as a `domain` does.
        for entry in self._assessment.state.vocabulary.entries:
            if entry.role == "input" and not entry.locked and ".." in _NOT_NEGATIVE.sub("", entry.type):
                text = f"The policy takes `{entry.name}` only as `{entry.type}`. Does every real case fit?"
                asked = self._consent("assumption", [entry.name, "range"], text)
                yield replace(asked, question=replace(asked.question, input=entry.name))

    def _uncovered(self, items: Sequence[Uncovered]) -> Iterator[Asked]:
        """One question for the sentences of a section that have the same reason."""
        sentences = self._job.sentences
        groups: dict[tuple[str, str], list[str]] = {}
        for item in (item for item in items if item.doubtful):
            groups.setdefault((sentences[item.sentence].section, item.reason), []).append(item.sentence)
        for (_, reason), names in groups.items():
            more = f" and {len(names) - _MOST_QUOTED} more like it." if len(names) > _MOST_QUOTED else ""
            said = f'"{sentences.quote(names[:_MOST_QUOTED])}"{more}'
            text = f"No rule covers {said} {reason} Is the policy right without it?"
            yield replace(self._consent("uncovered", sentences.quote(names), text, names), ground="")

    def _safeguards_missed(self, unread: Sequence[Diagnostic]) -> Iterator[Asked]:
        assessment, consent = self._assessment, "Do you accept the policy without that?"
        if unread:
            text = f"Not all of the document was read. {'; '.join(d.message for d in unread)}. {consent}"
            yield self._consent("uncovered", "unread", text)
        if assessment.state.untested:
            text = f"No test cases could be drawn for these sentences; another run will try again. {consent}"
            yield self._consent("case", "untested", text, assessment.state.untested)
        elif not any(trial.passed or trial.failed for trial in assessment.trials[self._chosen.name]):
            yield self._consent(
                "case", "untested", f"No case from the document could test the rules. {consent}"
            )
        if unjudged := [rule for rule in self._chosen.own.rules if assessment.judge.of(rule) is None]:
            text = (
                f"These rules could not be judged against their text; another run will try again. {consent}"
            )
            yield self._consent("mismatch", "unjudged", text, rules=unjudged)


def _includes(facts: Facts, part: Facts) -> bool:
    return all(name in facts and key_of(facts[name]) == key_of(value) for name, value in part.items())


def change_question(change: RuleChange, chosen: SoundDraft) -> Asked:
    model = engine_of(chosen.policy).model
    now = next((rule.text for rule in model.rules if rule.name == change.rule), None)
    if change.kind == "added":
        text = f'The rule `{change.rule}` is new: "{now}"'
    elif change.kind == "removed":
        text = f'The rule `{change.rule}` is gone: "{change.old_text}"'
    elif now != change.old_text:
        text = f'The rule `{change.rule}` was: "{change.old_text}" It is now: "{now}"'
    else:
        text = (
            f'The rule `{change.rule}` has the same words, but its logic, data or terms have changed: "{now}"'
        )
    if example := change.example:
        was, becomes = (option_for(value).label for value in (example.old, example.new))
        text += (
            f" With {case_text(example.facts, _MOST_FACTS)}, `{example.output}` goes from {was} to {becomes}."
        )
    else:
        text += " No case was found whose result this changes."
    rules = [rule for rule in chosen.draft.rules if rule.name == change.rule]
    sentences, names = tuple(s for rule in rules for s in rule.sentences), tuple(rule.name for rule in rules)
    question = OwnerQuestion(change.question, "change", f"{text} Do you accept the change?", sentences, names)
    return Asked(question, "" if rules else fingerprint(change.old_text, change.old_code))


def unmerged(file: str, chosen: SoundDraft) -> Asked:
    """The question that bars a sign-off while newly drafted rules wait beside a hand-edited policy."""
    text = (
        f"{file} was edited by hand, so the newly drafted rules were written beside it, and are not in use. "
        "Have they been merged into it?"
    )
    return Asked(
        OwnerQuestion(question_id("mismatch", "unmerged"), "mismatch", text), fingerprint(chosen.text)
    )


def options_for(value: Any, note: str, values: Mapping[str, Any]) -> tuple[AnswerOption, ...]:
    """`value`, and then each other that a draft gives."""
    distinct = {key_of(item): item for item in (value, *values.values())}
    return tuple(
        option_for(item, [name for name in values if key_of(values[name]) == key], None if at else note)
        for at, (key, item) in enumerate(distinct.items())
    )


def value_question(output: Declaration, facts: Facts) -> str:
    case = f"With {case_text(facts, _MOST_FACTS)}" if facts else "Whatever the facts"
    if output.type.kind == "bool":
        return f'{case}: "{output.text}" Yes or no?'
    return f'{case}: what is `{output.name}` ("{output.text}")?'


def case_text(facts: Facts, most: int | None) -> str:
    shown = [
        f"{name} = {('yes' if value else 'no') if isinstance(value, bool) else shown_value(value)}"
        for name, value in facts.items()
    ]
    more = [f"{len(shown) - most} more facts"] if most and len(shown) > most + 1 else []
    return series(shown[:most] + more if more else shown) or "any case"


def as_reworded(
    questions: Sequence[OwnerQuestion], asked: Sequence[OwnerQuestion], filed: Sequence[OwnerQuestion]
) -> list[OwnerQuestion]:
    """Keeps a person's rewording of a question, wherever this run would ask the same as the last."""
    theirs = {question.id: question for question in filed}
    return [
        replace(theirs[q.id].answered_as(q), written=q.written)
        if q.id in theirs and q.blank() in asked
        else q
        for q in questions
    ]


class CarriedAnswers:
    """Merges the answers from earlier runs into this run's questions."""

    def __init__(
        self, job: TranslationJob, owner: Owner, grounds: Mapping[str, str], reviewed: Draft | None
    ) -> None:
        self._seen = set(reviewed.rules if reviewed else ())  # the rules that the answers were about
        self._job, self._owner = job, owner
        self.grounds = dict(grounds)

    def doubt_cases(self, sound_drafts: Sequence[SoundDraft], unchanged: Collection[str]) -> None:
        """After a revision, a confirmed case may be out of date. It is then asked again, not enforced.

        `unchanged` holds the questions whose sentences all still stand.
        """
        for case in self._owner.binding:
            fails = [self._owner.failure(candidate.policy, case) is not None for candidate in sound_drafts]
            if case.question in unchanged:
                is_doubted = all(fails)
            else:  # of a case that a user wrote, it is not known which sentences it rests on
                is_doubted = (
                    any(fails) if case.question in self._owner.questions else 2 * sum(fails) >= len(fails)
                )
            if is_doubted:
                self._owner.questions[case.question] = self._doubt(case, sound_drafts)
                self.grounds[case.question] = _REOPENED

    def keep_signed(self, rules: Collection[str], chosen: SoundDraft) -> None:
        """Consent to these rules, which are as they were signed, outlasts a change in what they read.

        So does the answer on a failing case, if the policy still gives it. Each change has its own question.
        """
        self._seen.update(rule for rule in chosen.draft.rules if rule.name in rules)
        for key, old in self._owner.questions.items():
            if old.kind == "case" and old.form == "value":
                holds = not self.is_open(old, chosen)
            else:
                holds = old.answer == ACCEPT and old.kind != "change" and set() < set(old.rules) <= set(rules)
            if holds:
                self._owner.questions[key] = replace(old, about=None)

    def merged(
        self,
        fresh: Sequence[Asked],
        own: Collection[str],
        sound_drafts: Sequence[SoundDraft],
        chosen: SoundDraft,
        redrafted: bool,
        binder: Binder,
    ) -> list[OwnerQuestion]:
        """This run's questions with the answers that still hold, and then the earlier ones that are kept.

        `own` holds those that a person added.
        """
        earlier, before = dict(self._owner.questions), self.grounds
        same = {rule.name for rule in chosen.draft.rules if rule in self._seen}
        found: list[Asked] = []
        for asked in fresh:
            question, old = asked.question, earlier.get(asked.question.id)
            if old is None and self._is_settled(asked, sound_drafts):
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

    def is_open(self, question: OwnerQuestion, chosen: SoundDraft) -> bool:
        """Also if the policy does not yet follow the answer."""
        if question.form == "ruling":
            return question.answer is None
        return standing_of(question, engine_of(chosen.policy), self._job.budget()) != "settled"

    def _is_settled(self, asked: Asked, sound_drafts: Sequence[SoundDraft]) -> bool:
        """Whether the owner has ruled on the same split over the same sentences, on other facts."""
        return any(
            asked.ground
            and self.grounds.get(case.question) == asked.ground
            and (old := self._owner.questions.get(case.question))
            and old.output == asked.question.output
            and [o.value for o in old.options] == [o.value for o in asked.question.options]
            and any(self._owner.failure(candidate.policy, case) for candidate in sound_drafts)
            for case in self._owner.binding
        )

    def _heeded(self, asked: Asked, chosen: SoundDraft) -> Asked:
        """Only the owner can say whether new rules meet an objection."""
        old = asked.question
        if old.form != "consent" or old.answer != REJECT:
            return asked
        point = old.note or old.text
        text = f'You objected: "{point}" The policy has been redrafted. Is it right now?'
        near = (r.name for r in chosen.draft.rules if not set(r.sentences).isdisjoint(old.sentences))
        rules = tuple(dict.fromkeys([*old.rules, *near]))
        return Asked(replace(old, text=text, rules=rules, answer=None), _REOPENED)

    def _doubt(self, case: ConfirmedCase, sound_drafts: Sequence[SoundDraft]) -> OwnerQuestion:
        old = self._owner.questions.get(case.question)
        outputs = engine_of(sound_drafts[0].policy).model.outputs
        if old is None or old.facts is None or old.output is None or old.output not in outputs:
            text = (
                "The document has changed, and the rules no longer pass this confirmed case: "
                f"{' '.join(case.text.split())}. "
                "If it is out of date, accept the policy, and correct or delete the case."
            )
            return OwnerQuestion(case.question, "case", text, old.sentences if old else ())
        facts = self._settling(old.facts, old.output, sound_drafts)
        sides: dict[str, tuple[Any, list[str]]] = {}
        for candidate in sound_drafts:
            outcome = outcome_of(candidate.policy, facts, self._job.timeout, [old.output])
            if outcome.status == "ok":
                value = outcome.value(old.output)
                sides.setdefault(key_of(value), (value, []))[1].append(candidate.name)
        options = [option_for(value, names) for value, names in sides.values()]
        mine = [o for o in old.options if o.label == old.answer and key_of(o.value) not in sides]
        options += [option_for(o.value, note="your answer before the change") for o in mine]
        text = (
            f"The document has changed since you answered `{old.answer}`. "
            f"{value_question(outputs[old.output], facts)}"
        )
        return replace(old, text=text, facts=facts, options=tuple(options), answer=None)

    def _settling(self, facts: Facts, output: str, sound_drafts: Sequence[SoundDraft]) -> Facts:
        """The facts that the vocabulary still takes, with a plain value for each that a draft now needs."""
        model = engine_of(sound_drafts[0].policy).model
        kept = {}
        for name, value in facts.items():
            try:
                FactReader(model).read({name: value}, self._job.budget())
            except PolicyError:
                continue
            kept[name] = value
        for candidate in sound_drafts:
            entry = outcome_of(candidate.policy, kept, self._job.timeout, [output]).outputs.get(output, {})
            for missing in entry.get("missing", ()):
                name = missing["name"].partition("[")[0]
                kept.setdefault(name, plain_value(model.inputs[name].type))
        return kept
