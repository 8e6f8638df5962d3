"""What the review page shows: the document's sentences, a card for each rule and question, and cases."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from asp_policy._analysis.cases.files import Case, Query, beside, parse_cases, read_cases
from asp_policy._analysis.cases.generate import propose
from asp_policy._analysis.cases.results import CaseResult
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.errors import LimitError, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine
from asp_policy._english.prose import helper_sentence
from asp_policy._english.readback import ReadBack
from asp_policy._english.text import lines_of, shown
from asp_policy._english.words import Line, Reading, name, predicate, series, spaced, value, variable
from asp_policy._model.facts import FactReader, unknown
from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._review.questions import StoredReview, is_on_disk, relative, standing_of
from asp_policy._review.records import (
    ACCEPT,
    REJECT,
    AnswerOption,
    DocumentRecord,
    OwnerQuestion,
    Provenance,
    SentenceRecord,
    file_digest,
    option_for,
)
from asp_policy._signoff import document_digest
from asp_policy._syntax.srg_tree import Define, references
from asp_policy._syntax.tree import head_atoms, read_atoms

_NEW = "It was not in the document when the rules were drafted."
_UNQUOTED = "No rule quotes it. A rule may still cover it in other words."
_SHORTEST_QUOTATION = 4  # words; fewer would match by chance

_CONSENTS = {
    "assumption": ("Yes, that is what we intend", "No, that is wrong"),
    "uncovered": ("It needs no rule", "It needs a rule"),
    "objection": ("Yes, I withdraw the objection", "No, the objection stands"),
}
_OTHER_CONSENT = ("The policy is right as it is", "The policy must change")

_MOST_GENERATED = 60
_FEW_INPUTS = 5  # up to which every case lists them all
_MEANINGS = {
    "valid": "holds",
    "invalid": "does not hold",
    "open": "is not settled by these facts",
    "ok": "there is a result",
    "conditional": "some ways to fill in the facts give no result",
    "inconsistent": "there is no result: the case cannot occur, or the rules do not allow it",
    "undecided": "the engine cannot tell",
    "optimal": "a best solution exists",
    "feasible": "a solution exists",
    "infeasible": "there is no solution",
    "unbounded": "no solution is the best",
    "incomplete": "more facts are needed",
}
_DETAILS = {
    "cites_rules": "because of the rules",
    "cites_facts": "because of the facts",
    "missing": "facts still needed",
    "cost": "penalty",
    "solutions": "number of best solutions",
    "length": "number of steps",
}


@dataclass(slots=True)
class Sources:
    document: DocumentRecord | None = None  # as it is now, and as a sign-off would name it
    sentences: list[SentenceRecord] = field(default_factory=list)
    gone: list[SentenceRecord] = field(default_factory=list)  # those that the document no longer has
    warnings: list[str] = field(default_factory=list)

    @property
    def uncovered(self) -> list[SentenceRecord]:
        return [sentence for sentence in self.sentences if not sentence.rules and sentence.kind != "heading"]


def sources_of(stored: StoredReview, document: str | None, budget: Budget, *, is_named: bool) -> Sources:
    """A document that the user named must be readable. One that a record names may have gone."""
    model, provenance = stored.model, stored.provenance
    sources = Sources(sentences=list(provenance.sentences if provenance else ()))
    try:
        if document is not None:
            _read(sources, document, model, provenance, budget)
    except PolicyError as problem:
        if is_named or isinstance(problem, LimitError):
            raise
        cause = problem.diagnostics[0].message.replace("`", "")
        sources.warnings.append(f"The rules cannot be held against today's document: {cause}.")
    if provenance and provenance.files.get(relative(model.file, model.file)) != file_digest(
        model.file, budget
    ):
        sources.warnings.append(
            "The record of which sentence led to which rule is stale: the policy has been edited since it was"
            " drafted. What each rule does is read from the policy as it is now."
        )
    names = {rule.name for rule in model.rules}
    for at, sentence in enumerate(sources.sentences):
        if not names.issuperset(sentence.rules):
            rules = tuple(name for name in sentence.rules if name in names)
            why = "The rule that covered it is no longer in the policy."
            sources.sentences[at] = replace(sentence, rules=rules, why_uncovered=why)
    return sources


def _read(sources: Sources, path: str, model: Model, provenance: Provenance | None, budget: Budget) -> None:
    from asp_policy._documents.reader import read_document

    name = relative(path, model.file) if is_on_disk(model) else relative(path, "")
    record = DocumentRecord(name, document_digest(path))
    if provenance and provenance.document.digest == record.digest:
        sources.document = record
        return
    document = read_document(path, budget)
    sources.document = record
    sources.warnings += [f"In reading the document: {warning.message}." for warning in document.warnings]
    now = [SentenceRecord(s.id, s.text, s.section, s.location, kind=s.kind) for s in document.sentences]
    if provenance is None:
        sources.sentences = _quoted(now, model, budget)
    elif provenance.document.digest != document.digest:
        _revised(sources, now)


def _revised(sources: Sources, now: list[SentenceRecord]) -> None:
    """Sentences keep their recorded ids, by which questions name them."""
    recorded: dict[str, list[SentenceRecord]] = defaultdict(list)
    for sentence in reversed(sources.sentences):
        recorded[sentence.text].append(sentence)
    sources.sentences = [
        replace(recorded[new.text].pop(), section=new.section, location=new.location)
        if recorded[new.text]
        else replace(new, id=f"new {new.id}", why_uncovered=_NEW)
        for new in now
    ]
    sources.gone = [sentence for left in recorded.values() for sentence in left][::-1]
    sources.warnings.append(
        "The translation is stale: the document has changed since the rules were drafted. Sentences that have"
        " gone are struck out, and new ones are listed among those without a rule."
    )


def _quoted(sentences: list[SentenceRecord], model: Model, budget: Budget) -> list[SentenceRecord]:
    from asp_policy._documents.document import find_quotation

    def quotes(part: str, whole: str) -> bool:
        is_long = len(part.split()) >= _SHORTEST_QUOTATION or len(part) == len(whole)
        return is_long and find_quotation(part, whole) is not None

    texts = [(rule.name, rule.text, _words(rule.text)) for rule in model.rules if rule.text]
    found = []
    for sentence in sentences:
        budget.check()
        said, words = sentence.text, _words(sentence.text)
        rules = tuple(
            name
            for name, text, own in texts
            if (own <= words and quotes(text, said)) or (words <= own and quotes(said, text))
        )
        found.append(replace(sentence, rules=rules, why_uncovered=None if rules else _UNQUOTED))
    return found


def _words(text: str) -> set[str]:
    """Comparing these first spares nearly every search for a quotation."""
    return set(re.findall(r"\b[a-z0-9]+\b", unicodedata.normalize("NFC", text).casefold()))


class RuleCard(NamedTuple):
    rule: Rule
    number: int
    place: str
    readings: tuple[Reading, ...]
    sentences: list[SentenceRecord]
    gone: list[SentenceRecord]
    finding: str | None  # the judge's doubt
    names: list[Declaration]  # the inputs and outputs in it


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

    @property
    def other(self) -> str:
        """An answer that is none of the choices."""
        answer = self.question.answer
        return "" if answer is None or any(choice.answer == answer for choice in self.choices) else answer


class NameUses(NamedTuple):
    """For each predicate's name, the rules that conclude it and that read it. None is the background."""

    concluding: dict[str, dict[int | None, None]]
    reading: dict[str, dict[int | None, None]]

    def steps(self, model: Model) -> list[tuple[str, str]]:
        """Each name that is neither an input nor an output, with its wording."""
        names = (word for word in self.concluding | self.reading if not word.startswith("#"))
        sentences = defaultdict(list)
        for helper in model.helpers.values():
            sentences[helper.name].append(helper_sentence(helper, list(map(variable, helper.parameters))))
        return [
            (word, "; ".join(sentences[word]) or predicate(word))
            for word in names
            if word not in model.supplied and word not in model.outputs
        ]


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


def rule_cards(stored: StoredReview, sources: Sources, read: ReadBack, usage: NameUses) -> list[RuleCard]:
    model = stored.model
    records = stored.provenance.rules if stored.provenance else ()
    findings = {r.name: r.finding or "It gave no reason." for r in records if r.judged == "mismatch"}
    names: dict[int | None, list[Declaration]] = defaultdict(list)
    for declared in (*model.supplied.values(), *model.outputs.values()):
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
        for rule in sentence.rules:
            found[rule].append(sentence)
    return found


def question_cards(
    stored: StoredReview, sources: Sources, rules: list[RuleCard], engine: Engine, budget: Budget
) -> list[QuestionCard]:
    model, by_name = stored.model, {card.rule.name: card for card in rules}
    by_id = {sentence.id: sentence for sentence in (*sources.sentences, *sources.gone)}
    cards = []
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


class CaseRow(NamedTuple):
    name: str
    note: str | None
    confirmed: bool
    facts: tuple[Line, ...]
    expected: tuple[Line, ...]
    outcome: str | None  # None for a generated case, which expects what the policy gives
    actual: tuple[Line, ...]


@dataclass(slots=True)
class Worked:
    rows: list[CaseRow] = field(default_factory=list)
    usual: tuple[Line, ...] = ()  # the facts of every case that does not give its own
    is_generated: bool = False
    remarks: list[str] = field(default_factory=list)
    problem: str | None = None  # why the case file cannot be read

    @property
    def failing(self) -> int:
        return sum(row.outcome in ("failed", "error") for row in self.rows)


def worked_cases(engine: Engine, budget: Budget) -> Worked:
    """Running out of time costs cases, never the page."""
    model, worked = engine.model, Worked()
    cases: list[Case] = []
    if is_on_disk(model) and os.path.lexists(beside(model.file)):
        try:
            cases = read_cases(beside(model.file), model, budget)
        except PolicyError as problem:
            worked.problem = problem.diagnostics[0].message.replace("`", "")
    if not cases:
        worked.is_generated, cases = True, _generated(engine, budget, worked.remarks)
    usual = _usual(cases, model)
    worked.usual = lines_of(usual, model.inputs, "unknown")
    reader = FactReader(model)
    for case in cases:
        result = None if worked.is_generated else CaseRun(engine, case, budget).run(reader, explain=False)
        facts = {key: unknown(declared.type) for key, declared in model.inputs.items()} | case.facts
        own = {key: fact for key, fact in facts.items() if key not in usual or _key(usual[key]) != _key(fact)}
        lines = lines_of(own, model.inputs, "unknown")
        lines += (Line(f"known only in part: {value(case.given)}"),) if case.given else ()
        lines += (Line(f"with rows of its own for {series(map(spaced, case.data))}"),) if case.data else ()
        expected = tuple(line for query in case.queries for line in _expected(query, model))
        expected += (Line(f"refused, with {series(map(value, case.error))}"),) if case.error else ()
        note, outcome = (None, None) if result is None else (case.note, result.outcome)
        actual = () if result is None else tuple(_actual(result, model))
        title = spaced(case.name) if result is None else case.name
        worked.rows.append(CaseRow(title, note, case.confirmed, lines, expected, outcome, actual))
    return worked


def _generated(engine: Engine, budget: Budget, remarks: list[str]) -> list[Case]:
    try:
        with Budget(min(budget.remaining(), budget.seconds / 3), budget.memory_mb) as own:
            proposal = propose(engine, own)
        cases = parse_cases(proposal.to_yaml(), "the generated cases", engine.model, Budget())
    except PolicyError as problem:
        remarks.append(f"No cases could be generated: {problem.diagnostics[0].message}.")
        return []
    if proposal.unprobed:
        remarks.append("The search for cases was cut short, so some thresholds and exceptions have none.")
    if len(cases) > _MOST_GENERATED:
        remarks.append(f"These are {_MOST_GENERATED} of the {len(cases)} cases that were found.")
        return [cases[at * len(cases) // _MOST_GENERATED] for at in range(_MOST_GENERATED)]
    return cases


def _key(fact: object) -> str:
    return json.dumps(fact, sort_keys=True, default=str)


def _usual(cases: list[Case], model: Model) -> dict[str, Any]:
    usual = {}
    for key in model.inputs if len(model.inputs) > _FEW_INPUTS and len(cases) > 2 else ():
        facts = [case.facts.get(key, unknown(model.inputs[key].type)) for case in cases]
        ((commonest, count),) = Counter(map(_key, facts)).most_common(1)
        if count * 2 > len(cases):
            usual[key] = next(fact for fact in facts if _key(fact) == commonest)
    return usual


def _expected(query: Query, model: Model) -> Iterator[Line]:
    expected, arguments = query.expected, query.arguments
    if "verdict" in expected:
        yield Line(f"{_claim(arguments['claim'], model)} {_verdict(expected['verdict'])}")
    if query.command in ("solve", "plan"):
        goal = f" for {_claim(arguments['goal'], model)}" if "goal" in arguments else ""
        free = f", free to change {series(map(name, arguments['vary']))}" if "vary" in arguments else ""
        yield Line(f"in a search{goal}{free}: {_MEANINGS[expected.get('status', 'optimal')]}")
    elif "status" in expected:
        yield Line(_MEANINGS[expected["status"]])
    yield from lines_of(expected.get("outputs", {}), model.outputs, "no value")
    for key, words in _DETAILS.items():
        if key in expected:
            yield Line(f"{words}: {shown(expected[key], Type('set'))}")


def _claim(claim: str, model: Model) -> str:
    return name(claim) if claim in model.outputs else f"the claim {value(claim)}"


def _verdict(verdict: str) -> str:
    is_plain = verdict in ("valid", "invalid", "open")
    return _MEANINGS[verdict] if is_plain else f"gets no verdict, as {_MEANINGS[verdict]}"


def _actual(result: CaseResult, model: Model) -> Iterator[Line]:
    for mismatch in result.mismatches:
        key = mismatch.what.rpartition(".")[2]
        if "outputs." in mismatch.what:
            yield from lines_of({key: mismatch.actual}, model.outputs, "no value")
        elif key in ("verdict", "status"):
            yield Line(f"it {_verdict(mismatch.actual)}" if key == "verdict" else _MEANINGS[mismatch.actual])
        else:
            yield Line(f"{_DETAILS.get(key, key)}: {shown(mismatch.actual, Type('string'), 'none')}")
    if result.outcome == "error":
        yield Line(value((result.explanation or "").partition("\n")[0]))
