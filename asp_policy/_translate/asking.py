"""Turns each finding into a question for the policy's owner."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._base.errors import Diagnostic
from asp_policy._english.text import shown_value
from asp_policy._model.model import Declaration
from asp_policy._policy import engine_of
from asp_policy._review.records import Kind, Option, Question, option_for, question_id
from asp_policy._translate.checking import Survivor
from asp_policy._translate.coverage import Uncovered, vague_terms
from asp_policy._translate.findings import Findings
from asp_policy._translate.job import Job
from asp_policy._translate.running import Facts, key_of
from asp_policy._translate.state import DraftRule, Example, fingerprint
from asp_policy._translate.voting import Disagreement
from asp_policy._translate.writing import text_for

_NOT_NEGATIVE = re.compile(r"(?<![\w.:+-])0\.\.(?!\s*[-+\d])")
_STATUSES = {"ok": "gives it a result", "impossible": "has no place for it", "broken": "breaks on it"}
_MOST_FACTS = 8  # in a question's text; its `facts` has them all


@dataclass(frozen=True, slots=True)
class Asked:
    question: Question
    ground: str  # a consent lapses when this changes, or one of the rules that it is about


class Asker:
    def __init__(self, job: Job, findings: Findings, chosen: Survivor) -> None:
        self._job, self._findings, self._chosen = job, findings, chosen
        self._outputs = engine_of(chosen.policy).model.outputs

    def questions(self, uncovered: Sequence[Uncovered], unread: Sequence[Diagnostic]) -> list[Asked]:
        found = [
            *self._weak_vote(),
            *map(self._disagreement, self._findings.vote.disagreements),
            *self._failed_examples(),
            *self._doubted_rules(),
            *self._vague_terms(),
            *self._assumptions(),
            *(self._uncovered(item) for item in uncovered if item.doubtful),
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
        question = Question(question_id(kind, *parts), kind, text, cited, tuple(rule.name for rule in rules))
        return Asked(question, "" if rules else fingerprint(text, self._job.sentences.quote(cited)))

    def _rules_for(self, sentences: Iterable[str]) -> tuple[str, ...]:
        wanted = set(sentences)
        return tuple(rule.name for rule in self._chosen.draft.rules if not wanted.isdisjoint(rule.sentences))

    def _weak_vote(self) -> Iterator[Asked]:
        findings, name = self._findings, self._chosen.name
        standing = findings.standing(self._chosen)
        if standing == "single":
            text = f"Only {name} is sound, so no other draft was compared with it."
        elif standing == "unproved":
            text = (
                f"{name} could not be proved to mean the same as {both(findings.vote.doubts(name))}. "
                "No sampled case told them apart, but that is no proof."
            )
        elif standing == "no-majority" and not findings.vote.disagreements:
            sound, total = len(findings.survivors), len(findings.state.drafts)
            text = f"The sound drafts agree, but they are only {sound} of {total}."
        elif findings.vote.is_partial:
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
            views = "; ".join(f"{both(side)}: it {_STATUSES[item.values[side[0]]]}" for side in item.sides)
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
        # A long case is cut short in the text, so what it hinges on goes first.
        shown = item.crux | item.facts if len(item.facts) > _MOST_FACTS else item.facts
        text = f"The drafts disagree. {value_question(self._outputs[item.output], shown)}"
        name = question_id("disagreement", item.output, item.facts)
        question = Question(
            name, "disagreement", text, item.sentences, rules, None, item.facts, item.output, tuple(options)
        )
        return Asked(question, ground)

    def _telling(self, item: Disagreement) -> Iterator[tuple[Example, list[str]]]:
        """The cases on the same point that some draft fails, each with the drafts that pass it."""
        for at, example in enumerate(self._findings.state.examples):
            trials = {name: trials[at] for name, trials in self._findings.trials.items()}
            if _includes(example.facts, item.crux) and any(trial.wrong for trial in trials.values()):
                yield example, [name for name, trial in trials.items() if trial.passed]

    def _failed_examples(self) -> Iterator[Asked]:
        findings = self._findings
        asked = [
            example
            for item in findings.vote.disagreements
            for example, passing in self._telling(item)
            if item.output and set(passing) in map(set, item.sides)
        ]
        for at, example in enumerate(findings.state.examples):
            trial = findings.trials[self._chosen.name][at]
            lead = f'The rules fail the model-labelled case "{example.name}".'
            if trial.refused:
                text = f"{lead} They have no place for {case_text(example.facts, None)}. Is that right?"
                yield self._consent("case", key_of(example.facts), text, example.sentences)
            elif trial.wrong and example not in asked:
                output = next(iter(trial.wrong))
                values = {
                    name: trials[at].wrong.get(output, example.outputs[output])
                    for name, trials in findings.trials.items()
                    if trials[at].passed or output in trials[at].wrong
                }
                question = Question(
                    question_id("case", output, example.facts),
                    "case",
                    f"{lead} {value_question(self._outputs[output], example.facts)}",
                    example.sentences,
                    self._rules_for(example.sentences),
                    facts=example.facts,
                    output=output,
                    options=options_for(example.outputs[output], "as the case expects", values),
                )
                yield Asked(question, "")

    def _doubted_rules(self) -> Iterator[Asked]:
        rules = self._chosen.draft.rules
        code = {rule.name: rule.code for rule in engine_of(self._chosen.policy).model.rules}
        for rule in rules:
            judgement = self._findings.judge.of(rule)
            if judgement and judgement.verdict != "matches":
                view = "does not say" if judgement.verdict == "mismatch" else "may not say"
                text = (
                    f"A model finds that the rule `{rule.name}` {view} what its text says: "
                    f'"{judgement.reason}" Is the rule right as it is?'
                )
                yield self._consent("mismatch", (rule.name, code[rule.name]), text, rules=[rule])
        for flaw in self._chosen.warnings:
            message = re.sub(r" \(line \d+\)", "", flaw.message)
            where = f" in rule `{flaw.rule}`" if flaw.rule else ""
            text = f"The solver found something amiss{where}: {message}. Is that as it should be?"
            yield self._consent(
                "mismatch", [flaw.rule, message], text, rules=[r for r in rules if r.name == flaw.rule]
            )

    def _vague_terms(self) -> Iterator[Asked]:
        for item in vague_terms(self._job, self._findings.state.vocabulary, self._chosen.draft):
            rules = self._chosen.draft.citing(item.sentence)
            if not item.input:
                text = f'"{item.term}" is vague, and no input stands for it. Is the policy right without one?'
                key = [item.term.casefold(), self._job.sentences[item.sentence].text]
                yield self._consent("mismatch", key, text, [item.sentence], rules)
                continue
            asks = engine_of(self._chosen.policy).model.inputs[item.input].text
            text = f'What counts as "{item.term}"? Your ruling will be shown to whoever is asked: "{asks}"'
            name = question_id("vague", item.input, item.term.casefold())
            names = tuple(rule.name for rule in rules)
            yield Asked(Question(name, "vague", text, (item.sentence,), names, item.input), "")

    def _assumptions(self) -> Iterator[Asked]:
        for rule in self._chosen.draft.rules:
            said = f'"{text_for(self._job, rule)}"'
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
        for entry in self._findings.state.vocabulary.entries:
            if entry.role == "input" and ".." in _NOT_NEGATIVE.sub("", entry.type):
                text = f"The policy takes `{entry.name}` only as `{entry.type}`. Does every real case fit?"
                asked = self._consent("assumption", [entry.name, "range"], text)
                yield replace(asked, question=replace(asked.question, input=entry.name))

    def _uncovered(self, item: Uncovered) -> Asked:
        said = self._job.sentences[item.sentence].text
        text = f'No rule covers "{said}" {item.reason} Is the policy right without it?'
        return replace(self._consent("uncovered", said, text, [item.sentence]), ground="")

    def _safeguards_missed(self, unread: Sequence[Diagnostic]) -> Iterator[Asked]:
        findings, consent = self._findings, "Do you accept the policy without that?"
        if unread:
            text = f"Not all of the document was read. {'; '.join(d.message for d in unread)}. {consent}"
            yield self._consent("uncovered", "unread", text)
        if findings.state.untested:
            text = f"No test cases could be drawn for these sentences; another run will try again. {consent}"
            yield self._consent("case", "untested", text, findings.state.untested)
        elif not any(trial.passed or trial.failed for trial in findings.trials[self._chosen.name]):
            yield self._consent(
                "case", "untested", f"No case from the document could test the rules. {consent}"
            )
        if unjudged := [rule for rule in self._chosen.draft.rules if findings.judge.of(rule) is None]:
            text = (
                f"These rules could not be judged against their text; another run will try again. {consent}"
            )
            yield self._consent("mismatch", "unjudged", text, rules=unjudged)


def _includes(facts: Facts, part: Facts) -> bool:
    return all(name in facts and key_of(facts[name]) == key_of(value) for name, value in part.items())


def unmerged(file: str, chosen: Survivor) -> Asked:
    """It bars a sign-off of rules that are older than the document beside which they are shown."""
    text = (
        f"{file} was edited by hand, so the newly drafted rules were written beside it, and are not in use. "
        "Have they been merged into it?"
    )
    return Asked(Question(question_id("mismatch", "unmerged"), "mismatch", text), fingerprint(chosen.text))


def options_for(value: Any, note: str, values: Mapping[str, Any]) -> tuple[Option, ...]:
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
    return both(shown[:most] + more if more else shown) or "any case"


def both(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
