"""The cards of the review page: one for each rule, and one for each question."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import NamedTuple

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._english.condensed import Part, parts_of
from asp_policy._english.prose import helper_sentence
from asp_policy._english.text import lines_of, shown
from asp_policy._english.words import Line, predicate, series, spaced, variable
from asp_policy._model.model import Declaration, Model, Rule
from asp_policy._model.program import Program
from asp_policy._model.records import data_of
from asp_policy._review.page.sources import Sources
from asp_policy._review.questions import Binder, StoredReview, standing_of
from asp_policy._review.records import (
    ACCEPT,
    REJECT,
    AnswerOption,
    OwnerQuestion,
    SentenceRecord,
    fingerprint,
    option_for,
)
from asp_policy._review.succession import rule_meanings
from asp_policy._syntax.srg_tree import Define, references
from asp_policy._syntax.tree import head_atoms, read_atoms

_MOST_FOLDED = 4  # statements
_CONSENTS = {
    "assumption": ("Yes, that is what we intend", "No, that is wrong"),
    "uncovered": ("It needs no rule", "It needs a rule"),
    "change": ("I accept this change", "No, this change is wrong"),
    "objection": ("Yes, I withdraw the objection", "No, the objection stands"),
}
_OTHER_CONSENT = ("The policy is right as it is", "The policy must change")


class Step(NamedTuple):
    """A name that is neither an input nor an output."""

    name: str
    wording: str
    sources: list[int | None]  # the rules that conclude it; None is the background
    folded: list[Part]  # what does so, if that is short and the step has no sentence
    is_amount: bool  # it has one value, so that its name can stand in a formula


class RuleCard(NamedTuple):
    rule: Rule
    number: int
    place: str
    parts: list[Part]
    sentences: list[SentenceRecord]
    gone: list[SentenceRecord]
    finding: str | None  # the judge's doubt
    names: list[Declaration]  # the inputs and outputs in it
    steps: list[Step]  # those that it takes from elsewhere
    version: str  # a digest of what it says and does


class CardChoice(NamedTuple):
    answer: str
    words: str
    remark: str = ""


class QuestionCard(NamedTuple):
    question: OwnerQuestion
    standing: str
    sentences: list[SentenceRecord]
    rules: list[RuleCard]
    facts: tuple[Line, ...]
    has_unknowns: bool
    choices: list[CardChoice]
    subject: Declaration | None  # the output that is asked for, or the input that is ruled on
    version: str  # a digest of the question and its recorded answer, to which an unsaved answer is tied

    @property
    def other(self) -> str:
        """An answer that is none of the choices."""
        answer = self.question.answer
        return "" if answer is None or any(choice.answer == answer for choice in self.choices) else answer


class NameUses(NamedTuple):
    """For each predicate's name, the rules that conclude it and that read it. None is the background."""

    concluding: dict[str, dict[int | None, None]]
    reading: dict[str, dict[int | None, None]]


def steps_of(program: Program, usage: NameUses, budget: Budget) -> dict[str, Step]:
    model, steps = program.model, {}
    sentences, statements = defaultdict(list), defaultdict(list)
    for helper in model.helpers.values():
        sentences[helper.name].append(
            helper_sentence(helper, [variable(f"[{spaced(p)}]") for p in helper.parameters])
        )
    for statement in () if model.srg else model.written_statements:
        for word in {atom.name for atom, _ in head_atoms(statement.head)}:
            statements[word].append(statement)
    for word in usage.concluding | usage.reading:
        if not (word.startswith("#") or word in model.supplied or word in model.outputs):
            is_folded = word not in sentences and len(statements[word]) <= _MOST_FOLDED
            folded = parts_of(statements[word], program, budget) if is_folded else []
            wording = "; ".join(sentences.get(word, ())) or predicate(word)
            steps[word] = Step(
                word,
                wording,
                list(usage.concluding.get(word, ())),
                folded,
                (word, 1) in program.single_valued,
            )
    return steps


def usage_of(model: Model, budget: Budget) -> NameUses:
    usage = NameUses(defaultdict(dict), defaultdict(dict))
    for at, declared in enumerate(model.srg.rules() if model.srg else ()):
        usage.concluding[declared.name if isinstance(declared, Define) else declared.outcome][at] = None
        steps = [declared] if isinstance(declared, Define) else declared.steps
        for reference in (found for step in steps for found in references(step.expression)):
            usage.reading[reference.name][at] = None
    for statement in () if model.srg else model.written_statements:
        budget.check()
        for atom, _ in head_atoms(statement.head):
            if not atom.negations:
                usage.concluding[atom.name.removeprefix("#")][statement.rule] = None
        for atom, _ in read_atoms(statement):
            usage.reading[model.name_read_by(atom)][statement.rule] = None
    return usage


def rule_cards(
    stored: StoredReview,
    sources: Sources,
    parts: dict[int | None, list[Part]],
    usage: NameUses,
    steps: dict[str, Step],
) -> list[RuleCard]:
    model = stored.model
    records = stored.provenance.rules if stored.provenance else ()
    findings = {r.name: r.finding or "It gave no reason." for r in records if r.judged == "mismatch"}
    names: dict[int | None, list[Declaration]] = defaultdict(list)
    for declared in (*model.supplied.values(), *model.outputs.values()):
        for at in {**usage.reading.get(declared.name, {}), **usage.concluding.get(declared.name, {})}:
            names[at].append(declared)
    taken: dict[int | None, list[Step]] = defaultdict(list)
    for step in steps.values():
        for at in usage.reading.get(step.name, ()):
            taken[at] += [step] * (step.sources != [at])
    meanings = rule_meanings(model)
    present, gone = _by_rule(sources.sentences or _excerpts(model)), _by_rule(sources.gone)
    return [
        RuleCard(
            rule,
            at + 1,
            f"{os.path.basename(rule.span.file)}, line {rule.span.line}",
            parts.get(at, []),
            present[rule.name],
            gone[rule.name],
            findings.get(rule.name),
            names[at],
            taken[at],
            meanings[rule.name],
        )
        for at, rule in enumerate(model.rules)
    ]


def _excerpts(model: Model) -> list[SentenceRecord]:
    """What the citations of an srg-lang policy quote."""
    if model.srg is None:
        return []
    return [
        SentenceRecord(key, excerpt, location=str(fields["source_ref"]), rules=(rule.name,))
        for rule, declared in zip(model.rules, model.srg.rules(), strict=True)
        for key in dict.fromkeys(declared.notes.cites)
        if isinstance(excerpt := (fields := model.srg.citations[key].fields).get("excerpt"), str)
    ]


def _by_rule(sentences: list[SentenceRecord]) -> dict[str, list[SentenceRecord]]:
    found: dict[str, list[SentenceRecord]] = defaultdict(list)
    for sentence in sentences:
        for rule in sentence.rules:
            found[rule].append(sentence)
    return found


def question_cards(
    stored: StoredReview, sources: Sources, rules: list[RuleCard], engine: Engine, budget: Budget
) -> list[QuestionCard]:
    model, by_name = stored.model, {card.rule.name: card for card in rules}
    by_id = {sentence.id: sentence for sentence in (*sources.sentences, *sources.gone)}
    cards, binder = [], Binder(model, stored.questions)
    for question in stored.asked():
        try:
            budget.check()
            with Budget(budget.remaining(), budget.memory_mb) as own:
                standing: str = standing_of(question, engine, own)
        except LimitError:
            standing = "open" if question.answer is None else "unchecked"
        is_value = question.form == "value"
        subject = (
            model.outputs.get(question.output or "") if is_value else model.inputs.get(question.input or "")
        )
        cards.append(
            QuestionCard(
                question,
                standing,
                [by_id[key] for key in question.sentences if key in by_id],
                [by_name[name] for name in question.rules if name in by_name],
                lines_of(question.facts or {}, model.inputs, "unknown"),
                not model.inputs.keys() <= (question.facts or {}).keys(),
                _choices(question, subject, stored),
                subject,
                fingerprint(data_of(binder.bound(question))),
            )
        )
    return cards


def _choices(question: OwnerQuestion, output: Declaration | None, stored: StoredReview) -> list[CardChoice]:
    if question.form == "consent":
        accept, reject = _CONSENTS.get(question.kind, _OTHER_CONSENT)
        return [CardChoice(ACCEPT, accept), CardChoice(REJECT, reject)]
    if question.form == "ruling" or output is None:
        return []
    options = list(question.options)
    if output.type.kind == "bool" or output.type.kind == "enum":
        everything = map(option_for, output.type.members or (True, False))
        options += [option for option in everything if all(option.value != o.value for o in question.options)]
    chosen = [draft.name for draft in stored.provenance.drafts if draft.chosen] if stored.provenance else []
    return [
        CardChoice(option.label, shown(option.value, output.type), _remark(option, chosen))
        for option in options
    ]


def _remark(option: AnswerOption, chosen: list[str]) -> str:
    drafts = series(spaced(draft) + " (in use)" * (draft in chosen) for draft in option.drafts)
    return "; ".join(filter(None, [option.note, drafts and f"as in {drafts}"]))
