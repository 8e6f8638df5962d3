"""The owner's questions, as they stand against today's policy.

Each answer is bound to a digest of what it was about, and its question opens again when that changes.
Whether a question is settled is worked out from the policy each time, and never stored.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from asp_policy._analysis.cases.files import FORMAT, Case, parse_cases
from asp_policy._analysis.cases.results import CaseResult
from asp_policy._analysis.cases.running import CaseRun
from asp_policy._base.errors import LimitError, PolicyError, error, nearest, shorten
from asp_policy._base.limits import Budget, limit_reached
from asp_policy._engine import Engine
from asp_policy._model.fact_text import parse_setting
from asp_policy._model.facts import FactReader
from asp_policy._model.model import Facts, Model, Rule
from asp_policy._model.records import to_yaml
from asp_policy._model.stored_forms import tree_form, type_form
from asp_policy._model.values import describe_type, write_value
from asp_policy._review.editing import has_ruling, with_ruling
from asp_policy._review.records import (
    ACCEPT,
    OWNER_CASE,
    REJECT,
    OwnerQuestion,
    Provenance,
    Receipt,
    file_digest,
    fingerprint,
    option_for,
    provenance_path,
    question_id,
    read_provenance,
    read_questions,
)
from asp_policy._signoff import last_signoff, located, questions_path
from asp_policy._syntax.tree import Statement, head_atoms, read_atoms

Standing = Literal["settled", "open", "unapplied", "rejected", "contradicted", "outdated"]

_digest = partial(fingerprint, digits=24)
_CAUSES = {
    "open": "is open",
    "unapplied": "has an answer that `asppolicy amend` has not applied",
    "rejected": "is answered `reject`; edit the policy or run `translate` again, then have the owner accept",
    "contradicted": "has an answer that the policy contradicts; edit the rule, or run `translate` again",
    "outdated": "no longer fits the policy's inputs and outputs; delete it from the file of questions",
}


class Binder:
    """Computes what each question is about in one version of a policy, so that a change reopens it."""

    def __init__(
        self, model: Model, questions: Iterable[OwnerQuestion], in_last_places: bool = False
    ) -> None:
        """`in_last_places` is for a policy that is being upgraded, whose rules saw 19.99 as 1999."""
        self._in_last_places = in_last_places
        self._model, self._rules = model, {rule.name: rule for rule in model.rules}
        self._declared = {**model.inputs, **model.outputs}
        # The owner's own ruling is no change behind their back, so it is left out of an input's context.
        self._contexts = {name: declared.context or "" for name, declared in self._declared.items()}
        for question in questions:
            if question.input in self._contexts and question.written:
                rest = with_ruling(self._contexts[question.input], "", question.written)
                self._contexts[question.input] = rest.strip()
        self._concluding: dict[str, list[Statement]] = defaultdict(list)
        self._named: dict[str | None, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            self._named[None if statement.rule is None else model.rules[statement.rule].name].append(
                statement
            )
            for atom, _ in head_atoms(statement.head):
                self._concluding[atom.name].append(statement)

    def about(self, question: OwnerQuestion) -> str:
        """A digest of all in the policy that gives the question its meaning."""
        names = {question.input, question.output, *(question.facts or ())}
        rules = question.rules if question.form == "consent" else ()
        statements = self._read_by(rules)
        if question.form == "consent" and not (rules or question.input or question.kind == "uncovered"):
            statements, names = set(self._model.statements), set(self._declared)  # it asks about the whole
        helpers = self._model.helpers
        sentences: dict[str, str] = {}  # those in which the owner reads these statements
        for statement in statements:
            atoms = (*head_atoms(statement.head), *read_atoms(statement))
            worded = (helpers[atom.signature] for atom, _ in atoms if atom.signature in helpers)
            sentences |= {f"{item.name}({','.join(item.parameters)})": item.sentence() for item in worded}
            names.update(atom.name.lstrip("-#") for atom, _ in atoms)
        declared = [self._declared[name] for name in sorted(self._declared) if name in names]
        # Renaming `decimal` by hand changes what the same rules mean, so it must reopen the question.
        types = (inner for d in declared for inner in (d.type, *dict(d.type.columns).values()))
        has_true_values = not self._in_last_places and any(inner.kind == "decimal" for inner in types)
        return _digest(
            [rule and [rule.kind, rule.text, rule.context] for rule in map(self._rules.get, rules)],
            sorted(tree_form((statement.head, statement.body)) for statement in statements),
            [[d.name, type_form(d.type), d.text, self._contexts[d.name]] for d in declared],
            self._model.timezone,
            *filter(None, [sentences, has_true_values]),
        )

    def bound(self, question: OwnerQuestion) -> OwnerQuestion:
        return replace(question, about=self.about(question))

    def is_changed(self, question: OwnerQuestion) -> bool:
        if question.form == "ruling" and question.input not in self._model.inputs:
            return False  # it has no place in the policy
        return question.about not in (None, self.about(question))

    def renewed(self, question: OwnerQuestion) -> OwnerQuestion:
        """The question as it must be put to this version."""
        return self.reopened(question) if self.is_changed(question) else self.bound(question)

    def reopened(self, question: OwnerQuestion) -> OwnerQuestion:
        """A rejection stays, as only the owner can say whether a change meets it."""
        answer = question.answer if question.form == "consent" and is_rejection(question.answer) else None
        return self.bound(resealed(replace(question, answer=answer, text=self._text(question))))

    def _text(self, question: OwnerQuestion) -> str:
        """An assumption's question quotes it, so it must not go on quoting an earlier one."""
        if question.kind != "assumption":
            return question.text
        if len(question.rules) == 1:
            if (rule := self._rules.get(question.rules[0])) is None:
                return f"The assumption {question.rules[0]} is renamed or gone. Is that right?"
            return assumption_question(rule).text
        if not question.rules and (declared := self._model.inputs.get(question.input or "")):
            return (
                f"The policy takes `{declared.name}` only as {describe_type(declared.type)}. Is that right?"
            )
        return question.text

    def _read_by(self, rules: Iterable[str]) -> set[Statement]:
        """Their statements, and whatever concludes what those read, however indirectly."""
        found: set[Statement] = set()
        read: set[str] = set()
        waiting = [statement for name in rules for statement in self._named[name]]
        while waiting:
            found.add(statement := waiting.pop())
            for name in {atom.name for atom, _ in read_atoms(statement)} - read:
                read.add(name)
                waiting += self._concluding[name]
        return found


def assumption_question(rule: Rule) -> OwnerQuestion:
    opening = "Can such a case really never occur?" if rule.kind == "domain" else "Is this what you intend?"
    text = f"{opening} {rule.text or rule.name}"
    return OwnerQuestion(question_id("assumption", rule.name), "assumption", text, rules=(rule.name,))


def is_rejection(answer: str | None) -> bool:
    return (answer or "").strip().lower() == REJECT


def received(question: OwnerQuestion, at: str) -> OwnerQuestion:
    return replace(question, given=Receipt(at, _said(question), _wording(question)))


def is_typed(question: OwnerQuestion) -> bool:
    """Whether its answer was written into the file by hand, and `amend` has not yet dated it."""
    return _said(question) not in (None, question.given and question.given.said)


def is_reworded(question: OwnerQuestion) -> bool:
    """Whether the question's wording has changed since it was answered."""
    given = question.given if question.answer is not None and not is_typed(question) else None
    return given is not None and given.wording != _wording(question)


def resealed(question: OwnerQuestion) -> OwnerQuestion:
    """Renews the receipt of a reworded question, keeping the time of its last answer, even a lapsed one."""
    return received(question, question.given.at) if question.given and not is_typed(question) else question


def _said(question: OwnerQuestion) -> str | None:
    return None if question.answer is None else _digest(question.answer)


def _wording(question: OwnerQuestion) -> str:
    return _digest(question.text, question.facts, question.output)


def standing_of(question: OwnerQuestion, engine: Engine, budget: Budget) -> Standing:
    model = engine.model
    if not fits(question, model, budget):
        return "outdated"
    if question.answer is None:
        return "open"
    if question.form == "consent":
        return "settled" if question.answer == ACCEPT else "rejected" if question.answer == REJECT else "open"
    if question.form == "ruling":
        applied = question.input is None or has_ruling(model.inputs[question.input].context, question.answer)
        return "settled" if applied else "unapplied"
    try:
        text = to_yaml({"format": FORMAT, "cases": [owner_case(question, model, budget)]}, inline=False)
        (case,) = parse_cases(text, "the answer", model, budget)
    except LimitError:
        raise
    except PolicyError:
        return "open"
    return "settled" if run_case(engine, case, budget) else "contradicted"


def overrules(question: OwnerQuestion, engine: Engine, budget: Budget) -> bool:
    """Whether the owner sides with the policy against the cases that wait on the question."""
    if standing_of(question, engine, budget) != "settled":
        return False
    if question.kind == "case" and question.form == "value" and question.options:
        return bool(answered_value(question, engine.model, budget) != question.options[0].value)  # the case's
    return True


def fits(question: OwnerQuestion, model: Model, budget: Budget) -> bool:
    if question.form != "value":
        return question.form == "consent" or question.input is None or question.input in model.inputs
    return facts_if_valid(question.facts, model, budget) is not None and question.output in model.outputs


def facts_if_valid(facts: object, model: Model, budget: Budget) -> Facts | None:
    """The facts as the policy reads them, or None if it refuses them."""
    try:
        return FactReader(model).read(facts, budget)
    except LimitError:
        raise
    except PolicyError:
        return None


def obstacles(
    questions: Iterable[OwnerQuestion], cases: Iterable[Case], engine: Engine, budget: Budget
) -> Iterator[tuple[str, str]]:
    """What bars a sign-off, each with its standing, which for a case is `failed`."""
    told = set()
    for question in questions:
        if (standing := standing_of(question, engine, budget)) != "settled":
            told.add(OWNER_CASE + question.id)
            rules = "".join(f", on rule `{name}`," for name in question.rules[:1])
            yield standing, f"question `{question.id}`{rules} {_CAUSES[standing]}"
    for case in cases:
        if case.confirmed and case.name not in told and not run_case(engine, case, budget):
            yield "failed", f"the case `{case.name}` ({case.span.file}:{case.span.line}) fails"


def run_case(engine: Engine, case: Case, budget: Budget) -> CaseResult:
    """Each case gets the budget's limits afresh. One that they leave undecided neither passes nor fails."""
    with Budget(budget.seconds, budget.memory_mb) as own:
        result = CaseRun(engine, case, own).run(FactReader(engine.model), explain=False)
    budget.deadline = max(budget.deadline, own.deadline)
    if result.outcome == "undecided":
        raise limit_reached(
            f"the case `{case.name}` is undecided: {result.explanation or 'a limit was reached'}"
        )
    return result


def owner_case(question: OwnerQuestion, model: Model, budget: Budget) -> dict[str, Any]:
    """An answered question, as a case file has it."""
    return {
        "name": OWNER_CASE + question.id,
        "note": " ".join(f"{question.text} The owner's answer: {question.answer}".split()),
        "facts": question.facts,
        "outputs": {question.output: answered_value(question, model, budget)},
    }


def answered_value(question: OwnerQuestion, model: Model, budget: Budget) -> Any:
    answer, name = str(question.answer), str(question.output)
    declared = model.outputs[name].type
    options = [
        *question.options,
        *[option_for(None)] * (declared.kind not in ("bool", "set", "table", "atoms")),
    ]
    for option in options:
        if option.label == answer or (declared.kind != "string" and option.label.lower() == answer.lower()):
            return option.value
    labels = [option.label for option in question.options]
    advice = nearest(answer, labels) or (f"the options are {', '.join(labels)}" if labels else None)
    message = f"`{shorten(answer)}` does not answer `{question.id}`: `{name}` is {describe_type(declared)}"
    if declared.kind == "atoms":
        raise error("bad-answer", message, advice=advice)
    as_input = replace(model, inputs={name: model.outputs[name]})
    try:
        value = FactReader(as_input).read(dict([parse_setting(f"{name}={answer}", as_input)]), budget)[name]
    except LimitError:
        raise
    except (PolicyError, KeyError):
        raise error("bad-answer", message, advice=advice) from None
    return write_value(declared, value)


@dataclass(frozen=True, slots=True)
class StoredReview:
    """A policy with the provenance and the questions that are stored beside it."""

    model: Model
    provenance: Provenance | None = None
    questions: tuple[
        OwnerQuestion, ...
    ] = ()  # those in the file, and then those of `translate` that were deleted
    filed: tuple[OwnerQuestion, ...] = ()  # exactly as the file has them
    changed: frozenset[str] = frozenset()  # the questions whose subject is not what the file was asking about

    @classmethod
    def read(cls, model: Model, budget: Budget) -> StoredReview:
        if not is_on_disk(model):
            return cls(model)
        provenance = read_provenance(provenance_path(model.file), budget)
        filed = read_questions(questions_path(model.file), budget)
        taken = {question.id for question in filed}
        ours = provenance.questions if provenance else ()
        lost = (question for question in ours if question.id not in taken and fits(question, model, budget))
        binder, is_edited = Binder(model, filed), _is_edited(model, provenance, budget)
        drafted, questions, changed = {question.id for question in ours}, [], set()
        for question in (*filed, *lost):
            is_accepted = question.form == "consent" and question.answer and not is_rejection(question.answer)
            if not fits(question, model, budget):
                is_changed = False
            elif question.about is not None:
                is_changed = binder.is_changed(question)
            else:  # it does not say what it asks about, so only the other records can vouch for it
                is_doubt = question.form == "consent" and question.id in drafted
                is_changed = bool(is_edited and (is_accepted or is_doubt))
                if is_accepted and is_edited is None:
                    question = replace(question, answer=None)
                elif question.answer is not None:
                    question = binder.bound(question)
            changed |= {question.id} if is_changed else set()
            questions.append(binder.reopened(question) if is_changed or is_reworded(question) else question)
        return cls(model, provenance, tuple(questions), filed, frozenset(changed))

    def asked(self) -> tuple[OwnerQuestion, ...]:
        """The recorded questions, and one for each assumption that they leave out."""
        known = {name for found in self.questions if found.kind == "assumption" for name in found.rules}
        taken = {question.id for question in self.questions}
        # A model could hide cases from every verdict with a `domain`, so a drafted one is asked about too.
        kinds = ("assume", "domain") if self.provenance else ("assume",)
        implied = (assumption_question(rule) for rule in self.model.rules if rule.kind in kinds)
        return *self.questions, *(q for q in implied if q.rules[0] not in known and q.id not in taken)

    def translated_document(self) -> str | None:
        return located(self.model.file, self.provenance.document.path) if self.provenance else None


def is_on_disk(model: Model) -> bool:
    return os.path.isfile(model.file)


def _is_edited(model: Model, provenance: Provenance | None, budget: Budget) -> bool | None:
    """Whether the policy is neither as signed nor as drafted. None if it never was either."""
    signoff = last_signoff(model.file)
    if signoff and signoff.policy_digest == model.digest:
        return False
    if provenance:
        return provenance.files.get(os.path.basename(model.file)) != file_digest(model.file, budget)
    return True if signoff else None


def relative(path: str, policy: str) -> str:
    """As a record beside the policy names a file. Links in the folders are resolved, as `..` follows them."""
    folder, name = os.path.split(path)
    real = os.path.join(os.path.realpath(folder), name)
    try:
        return os.path.relpath(real, os.path.realpath(os.path.dirname(policy))).replace(os.sep, "/")
    except ValueError:  # on another drive
        raise error("file", f"`{path}` must be on the same drive as the policy") from None
