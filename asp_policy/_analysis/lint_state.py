"""What the checks of `lint` share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._analysis.lint_results import Finding, Severity
from asp_policy._analysis.rewriting import with_costs
from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question
from asp_policy._model.model import Model, Rule
from asp_policy._model.values import write_facts
from asp_policy._reason.missing import Point
from asp_policy._reason.witnesses import completed
from asp_policy._syntax.tree import Atom


@dataclass(frozen=True, eq=False)
class Check:
    """`run` may be cut short and run again. `question` goes on from "whether"."""

    question: str
    run: Callable[[Budget], None]
    span: Span | None = None
    name: str | None = None


class Linter:
    """In `model`, each statement as it is written is a rule of its own, so that blame falls on its line."""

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
        example: dict[str, Any] | None = None,
    ) -> None:
        finding = Finding.at(self.model, span, code, severity, message, name, example)
        if not any(replace(other, example=example) == finding for other in self._findings):
            self._findings.append(finding)


def example(inquiry: Inquiry, point: Point) -> dict[str, Any]:
    return write_facts(inquiry.model, completed(inquiry, point))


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
