"""What the page shows for each rule, each question and each name."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import NamedTuple

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._english.readback import ReadBack
from asp_policy._english.words import Line, Reading, lines_of, predicate, series, shown, spaced
from asp_policy._model.model import Declaration, Model, Rule
from asp_policy._review.dossier import Dossier
from asp_policy._review.page.sources import Sources
from asp_policy._review.records import ACCEPT, REJECT, Option, Question, SentenceRecord, option_for
from asp_policy._review.standing import standing_of
from asp_policy._syntax.srg_tree import Define, references
from asp_policy._syntax.tree import head_atoms, read_atoms

_CONSENTS = {
    "assumption": ("Yes, that is what we intend", "No, that is wrong"),
    "uncovered": ("It needs no rule", "It needs a rule"),
    "objection": ("Yes, I withdraw the objection", "No, the objection stands"),
}
_OTHER_CONSENT = ("The policy is right as it is", "The policy must change")


class RuleCard(NamedTuple):
    rule: Rule
    number: int
    place: str
    readings: tuple[Reading, ...]
    sentences: list[SentenceRecord]
    gone: list[SentenceRecord]
    finding: str | None  # the judge's doubt
    names: list[Declaration]  # the inputs and outputs in it


class Choice(NamedTuple):
    answer: str
    words: str
    remark: str = ""


class QuestionCard(NamedTuple):
    question: Question
    standing: str
    sentences: list[SentenceRecord]
    rules: list[RuleCard]
    facts: tuple[Line, ...]
    has_unknowns: bool
    choices: list[Choice]
    subject: Declaration | None  # the output that is asked for, or the input that is ruled on

    @property
    def other(self) -> str:
        """An answer that is none of the choices."""
        answer = self.question.answer
        return "" if answer is None or any(choice.answer == answer for choice in self.choices) else answer


class Usage(NamedTuple):
    """For each predicate's name, the rules that conclude it and that read it. None is the background."""

    concluding: dict[str, dict[int | None, None]]
    reading: dict[str, dict[int | None, None]]

    def steps(self, model: Model) -> list[tuple[str, str]]:
        """Each name that is neither an input nor an output, with its wording."""
        names = (word for word in self.concluding | self.reading if not word.startswith("#"))
        return [(w, predicate(w)) for w in names if w not in model.inputs and w not in model.outputs]


def usage_of(model: Model, budget: Budget) -> Usage:
    usage = Usage(defaultdict(dict), defaultdict(dict))
    for at, declared in enumerate(model.srg.rules() if model.srg else ()):
        usage.concluding[declared.name if isinstance(declared, Define) else declared.outcome][at] = None
        steps = [declared] if isinstance(declared, Define) else declared.steps
        for reference in (found for step in steps for found in references(step.expression)):
            usage.reading[reference.name][at] = None
    for statement in () if model.srg else model.statements:
        budget.check()
        for atom, _ in head_atoms(statement.head):
            if not atom.negations:
                usage.concluding[atom.name.removeprefix("#")][statement.rule] = None
        for atom, _ in read_atoms(statement):
            usage.reading[atom.name][statement.rule] = None
    return usage


def rule_cards(dossier: Dossier, sources: Sources, read: ReadBack, usage: Usage) -> list[RuleCard]:
    model = dossier.model
    records = dossier.provenance.rules if dossier.provenance else ()
    findings = {r.name: r.finding or "It gave no reason." for r in records if r.judged == "mismatch"}
    names: dict[int | None, list[Declaration]] = defaultdict(list)
    for declared in (*model.inputs.values(), *model.outputs.values()):
        for at in {**usage.reading.get(declared.name, {}), **usage.concluding.get(declared.name, {})}:
            names[at].append(declared)
    present, gone = _by_rule(sources.sentences or _excerpts(model)), _by_rule(sources.gone)
    return [
        RuleCard(
            rule,
            at + 1,
            f"{os.path.basename(rule.span.file)}, line {rule.span.line}",
            read.rules[rule.name],
            present[rule.name],
            gone[rule.name],
            findings.get(rule.name),
            names[at],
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
        for name in sentence.rules:
            found[name].append(sentence)
    return found


def question_cards(
    dossier: Dossier, sources: Sources, rules: list[RuleCard], engine: Engine, budget: Budget
) -> list[QuestionCard]:
    model, by_name = dossier.model, {card.rule.name: card for card in rules}
    by_id = {sentence.id: sentence for sentence in (*sources.sentences, *sources.gone)}
    cards = []
    for question in dossier.asked():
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
                _choices(question, subject, dossier),
                subject,
            )
        )
    return cards


def _choices(question: Question, output: Declaration | None, dossier: Dossier) -> list[Choice]:
    if question.form == "consent":
        accept, reject = _CONSENTS.get(question.kind, _OTHER_CONSENT)
        return [Choice(ACCEPT, accept), Choice(REJECT, reject)]
    if question.form == "ruling" or output is None:
        return []
    options = list(question.options)
    if output.type.kind == "bool" or output.type.kind == "enum":
        everything = map(option_for, output.type.members or (True, False))
        options += [option for option in everything if all(option.value != o.value for o in question.options)]
    chosen = [draft.name for draft in dossier.provenance.drafts if draft.chosen] if dossier.provenance else []
    return [
        Choice(option.label, shown(option.value, output.type), _remark(option, chosen)) for option in options
    ]


def _remark(option: Option, chosen: list[str]) -> str:
    drafts = series(spaced(draft) + " (in use)" * (draft in chosen) for draft in option.drafts)
    return "; ".join(filter(None, [option.note, drafts and f"as in {drafts}"]))
