"""What `lint` returns, and what its checks share."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._base.results import Result
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._english.text import case_lines, counted, joined, listed, section, sentence
from asp_policy._model.model import Facts, Model, Rule
from asp_policy._model.rewriting import with_costs
from asp_policy._model.values import write_facts
from asp_policy._syntax.tree import Atom

Severity = Literal["error", "warning", "info"]
UNCHECKED = "unchecked"


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    severity: Severity
    message: str
    line: int
    name: str | None = None  # of the rule, input, column or output
    example: dict[str, Any] | None = None  # a complete case
    file: str | None = None  # if it is not the policy's main file

    @classmethod
    def at(
        cls,
        model: Model,
        span: Span | None,
        code: str,
        severity: Severity,
        message: str,
        name: str | None = None,
        example: dict[str, Any] | None = None,
    ) -> Finding:
        file = None
        if span and span.file != model.file:
            file = os.path.relpath(span.file, os.path.dirname(model.file) or ".").replace(os.sep, "/")
        return cls(code, severity, message, span.line if span else 1, name, example, file)


@dataclass(frozen=True, slots=True)
class LintResult(Result):
    """The answer to `Policy.lint`. It is no verdict, so it is never true: read `status` and `findings`."""

    policy: dict[str, str | None]
    findings: tuple[Finding, ...] = ()

    _keys = ("status", "findings", "policy")

    @property
    def status(self) -> Literal["clean", "problems", "undecided"]:
        if any(finding.severity != "info" for finding in self.findings):
            return "problems"
        return "undecided" if any(finding.code == UNCHECKED for finding in self.findings) else "clean"

    def __str__(self) -> str:
        parts = []
        unfinished: dict[str, list[str]] = {}
        for item in self.findings:
            place = f"{item.file}:{item.line}" if item.file else f"line {item.line}"
            if item.code == UNCHECKED:
                question, _, reason = item.message.partition(": ")
                unfinished.setdefault(reason, []).append(f"{question} [{UNCHECKED}, {place}]")
                continue
            example = section("For example", case_lines(item.example or {}))
            parts.append(
                [f"{item.severity}: {item.message} [{item.code}, {place}]", *(f"  {x}" for x in example)]
            )
        parts += [section(sentence(reason)[:-1], listed(lines)) for reason, lines in unfinished.items()]
        kinds = [UNCHECKED if item.code == UNCHECKED else item.severity for item in self.findings]
        nouns = {"error": "error", "warning": "warning", "info": "note", UNCHECKED: "unfinished check"}
        counts = [counted(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds]
        return joined([*parts, [f"{self.status}: {', '.join(counts) or 'nothing was found'}."]])


@dataclass(frozen=True, eq=False)
class LintCheck:
    """`run` may be cut short and run again. `question` goes on from "whether"."""

    question: str
    run: Callable[[Budget], None]
    span: Span | None = None
    name: str | None = None


_IDLE = ("dead-rule", "redundant-rule", "unused-input")  # which other rows may well cure


class Linter:
    """What the checks share: the policy, and the findings so far.

    In `model`, each statement as it is written is a rule of its own, so that blame falls on its line.
    `priced` is that model with the preferences' totals as an output.
    """

    def __init__(self, model: Model, findings: list[Finding], budget: Budget) -> None:
        self.budget = budget
        self.model = _by_statement(model, budget)
        self.priced = with_costs(self.model)
        self.engine = Engine(self.priced, budget)
        self._plain = self.engine if self.priced is self.model else Engine(self.model, budget)
        self._findings = findings

    def inquiry(self, outputs: Iterable[str], budget: Budget) -> Inquiry:
        return Inquiry(self._plain, Question(outputs=tuple(outputs)), {}, budget)

    def report(
        self,
        span: Span | None,
        code: str,
        severity: Severity,
        message: str,
        name: str | None = None,
        facts: Facts | None = None,
    ) -> None:
        if self.model.filled and code in _IDLE:
            message += ", with the data as it is now"
        example = None if facts is None else write_facts(self.model, facts)
        finding = Finding.at(self.model, span, code, severity, message, name, example)
        if not any(replace(other, example=example) == finding for other in self._findings):
            self._findings.append(finding)


def _by_statement(model: Model, budget: Budget) -> Model:
    """A rule's plain facts stay together, as they are one table of data."""
    rules: list[Rule] = []
    numbers: dict[tuple[int, Span | None], int] = {}
    statements = []
    for statement in model.statements:
        budget.check()
        if statement.rule is not None:
            is_fact = not statement.body and isinstance(statement.head, Atom) and not statement.head.negations
            key = statement.rule, None if is_fact else statement.span
            if key not in numbers:
                numbers[key] = len(rules)
                rules.append(replace(model.rules[statement.rule], span=statement.span))
            statement = replace(statement, rule=numbers[key])
        statements.append(statement)
    return replace(model, rules=tuple(rules), statements=tuple(statements))
