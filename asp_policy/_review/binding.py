"""Binds each answer to what it was given about, and opens its question again when that changes."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256

from asp_policy._model.model import Model, Rule
from asp_policy._model.records import data_of
from asp_policy._model.values import describe_type
from asp_policy._review.records import REJECT, Question, Receipt, question_id
from asp_policy._review.rulings import with_ruling
from asp_policy._syntax.tree import Statement, head_atoms, read_atoms


class Binder:
    """One version of a policy, as its questions see it."""

    def __init__(self, model: Model, questions: Iterable[Question]) -> None:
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

    def about(self, question: Question) -> str:
        """A digest of all in the policy that gives the question its meaning."""
        names = {question.input, question.output, *(question.facts or ())}
        rules = question.rules if question.form == "consent" else ()
        statements = self._read_by(rules)
        if question.form == "consent" and not (rules or question.input or question.kind == "uncovered"):
            statements, names = set(self._model.statements), set(self._declared)  # it asks about the whole
        for statement in statements:
            atoms = (*head_atoms(statement.head), *read_atoms(statement))
            names.update(atom.name.lstrip("-#") for atom, _ in atoms)
        declared = [self._declared[name] for name in sorted(self._declared) if name in names]
        return _digest(
            [rule and [rule.kind, rule.text, rule.context] for rule in map(self._rules.get, rules)],
            sorted(repr((statement.head, statement.body)) for statement in statements),
            [[d.name, data_of(d.type), d.text, self._contexts[d.name]] for d in declared],
            self._model.timezone,
        )

    def bound(self, question: Question) -> Question:
        return replace(question, about=self.about(question))

    def is_changed(self, question: Question) -> bool:
        if question.form == "ruling" and question.input not in self._model.inputs:
            return False  # it has no place in the policy
        return question.about not in (None, self.about(question))

    def renewed(self, question: Question) -> Question:
        """The question as it must be put to this version."""
        return self.reopened(question) if self.is_changed(question) else self.bound(question)

    def reopened(self, question: Question) -> Question:
        """A rejection stays, as only the owner can say whether a change meets it."""
        answer = question.answer if question.form == "consent" and is_rejection(question.answer) else None
        return self.bound(resealed(replace(question, answer=answer, text=self._text(question))))

    def _text(self, question: Question) -> str:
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


def assumption_question(rule: Rule) -> Question:
    opening = "Can such a case really never occur?" if rule.kind == "domain" else "Is this what you intend?"
    text = f"{opening} {rule.text or rule.name}"
    return Question(question_id("assumption", rule.name), "assumption", text, rules=(rule.name,))


def is_rejection(answer: str | None) -> bool:
    return (answer or "").strip().lower() == REJECT


def received(question: Question, at: str) -> Question:
    return replace(question, given=Receipt(at, _said(question), _wording(question)))


def is_typed(question: Question) -> bool:
    """Whether its answer was written into the file by hand, and `amend` has not yet dated it."""
    return _said(question) not in (None, question.given and question.given.said)


def is_reworded(question: Question) -> bool:
    """Whether it was put differently when it got its answer."""
    given = question.given if question.answer is not None and not is_typed(question) else None
    return given is not None and given.wording != _wording(question)


def resealed(question: Question) -> Question:
    """For a question that we have put anew. It keeps the time of its last answer, even one that lapsed."""
    return received(question, question.given.at) if question.given and not is_typed(question) else question


def _said(question: Question) -> str | None:
    return None if question.answer is None else _digest(question.answer)


def _wording(question: Question) -> str:
    return _digest(question.text, question.facts, question.output)


def _digest(*data: object) -> str:
    return sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:24]
