"""Turns a graph's defines and paths into statements, in a size that is linear in the graph's.

A part that one body cannot hold gets an atom of its own, named by what the user wrote, as in
`any(a, b) in approve`, with which no ID can clash. Its statements belong to no rule, so that a rule
applies, or is set aside, only as a whole.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from asp_policy._errors import Span
from asp_policy._language.srg.graph import COUNTING, Define, Expression, Operation, Path, Reference, brief
from asp_policy._language.syntax import (
    Aggregate,
    Atom,
    Constant,
    Element,
    Literal,
    Simple,
    Statement,
)
from asp_policy._limits import Budget

_GUARDS = {"atleast": ">=", "atmost": "<=", "exactly": "="}


def written(name: str) -> str:
    """A predicate as the user wrote it: an ID, or a part of an expression."""
    return name[: name.rindex(") in ") + 1] if "(" in name else name


def lowered(declared: Define | Path, rule: int, span: Span, budget: Budget) -> list[Statement]:
    """Those that derive the define or the outcome come first. All have the span of the declaration."""
    lowering = _Lowering(declared.name if isinstance(declared, Define) else declared.rule, budget)
    if isinstance(declared, Define):
        head, bodies = declared.name, lowering.ways(declared.expression)
    else:
        body = (part for step in declared.steps for part in lowering.body(step.expression, step.expected))
        head, bodies = declared.outcome, [tuple(dict.fromkeys(body))]
    statements = [Statement(Atom(head), body, rule, span) for body in bodies]
    for name, operation in lowering.parts:  # which grows as it is read
        statements += [Statement(Atom(name), body, None, span) for body in lowering.ways(operation)]
    return statements


class _Lowering:
    def __init__(self, rule: str, budget: Budget) -> None:
        self.parts: list[tuple[str, Operation]] = []
        self._rule = rule
        self._budget = budget
        self._copies: Counter[str] = Counter()

    def ways(self, expression: Expression) -> list[tuple[Literal, ...]]:
        """Bodies of which one holds exactly if the expression does."""
        ways: tuple[Expression, ...] = (expression,)
        if isinstance(expression, Operation) and expression.operator == "any":
            ways = expression.operands
        return list(dict.fromkeys(tuple(dict.fromkeys(self.body(way, True))) for way in ways))

    def body(self, expression: Expression, wanted: bool) -> Iterator[Literal]:
        """Literals that all hold exactly if the expression has the wanted value."""
        for part, value in self._conjuncts(expression, wanted):
            if isinstance(part, Operation) and part.operator in COUNTING:
                yield self._count(part, value)
            else:
                yield self._simple(part, value)

    def _conjuncts(self, expression: Expression, wanted: bool) -> Iterator[tuple[Expression, bool]]:
        waiting = [(expression, wanted)]
        while waiting:
            self._budget.check()
            part, value = waiting.pop()
            if isinstance(part, Reference) or part.operator in COUNTING:
                yield part, value
            elif len(part.operands) == 1 or value != (part.operator == "any"):
                inner = value != (part.operator in ("none", "not"))
                waiting += [(operand, inner) for operand in reversed(part.operands)]
            elif part.operator == "none":
                yield Operation("any", part.operands), True
            else:
                yield part, value

    def _count(self, operation: Operation, wanted: bool) -> Aggregate:
        """Operands are counted by their position, so that one that is written twice counts twice."""
        elements = tuple(
            Element(
                (Constant(at),), None, tuple(self._simple(*part) for part in self._conjuncts(operand, True))
            )
            for at, operand in enumerate(operation.operands, 1)
        )
        bound = min(operation.count or 0, len(elements) + 1)
        guard = _GUARDS[operation.operator], Constant(bound)
        return Aggregate("count", elements, (guard,), int(not wanted))

    def _simple(self, part: Expression, value: bool) -> Simple:
        if isinstance(part, Reference):
            return Atom(part.name, negations=int(not value))
        name = f"{brief(part)} in {self._rule}"
        self._copies[name] += 1
        if self._copies[name] > 1:
            name += f" (no. {self._copies[name]})"
        self.parts.append((name, part))
        return Atom(name, negations=int(not value))
