"""One model that holds a policy and a variation of it, on the same inputs and the same choices."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from asp_policy._analysis.cases.variations import WEIGHT, simple_statements
from asp_policy._base.errors import Span
from asp_policy._model.model import Declaration, Model, Rule, Type
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Disjunction,
    Element,
    Signature,
    Statement,
    Variable,
    descend,
    head_atoms,
    parts,
)

# The joint model's two rules. What both sides share belongs to neither.
ORIGINAL, VARIED = 0, 1
MARK = "#varied"  # ends the name of each predicate and output that the variation can reach
_GUESS = "#guess"


class Joiner:
    def __init__(self, model: Model) -> None:
        self.statements = [
            simple for statement in model.statements for simple in simple_statements(statement)
        ]
        self._outputs = {**model.outputs, WEIGHT: Declaration(WEIGHT, Type("atoms"), ((WEIGHT, 3),))}
        rules = tuple(Rule(name, "rule", None, Span(model.file, 1), "") for name in ("original", "varied"))
        self._model = replace(model, rules=rules)
        self._shared = {statement: replace(statement, rule=None) for statement in self.statements}
        self._users: dict[Signature, list[Statement]] = {}
        for statement in self.statements:
            for node in descend(parts(statement.head, statement.body)):
                if isinstance(node, Atom):
                    self._users.setdefault(_unsigned(node.signature), []).append(statement)

    def alone(self) -> Model:
        return replace(self._model, outputs=self._outputs, statements=tuple(self._shared.values()))

    def beside(self, original: Statement, varied: tuple[Statement, ...]) -> Model:
        touched, reached = self._reach(original)
        statements = []
        for statement in self.statements:
            if statement not in touched:
                statements.append(self._shared[statement])
                continue
            statements += (replace(part, rule=ORIGINAL) for part in _with_guess(statement))
            for source in varied if statement is original else [statement]:
                for part in _with_guess(source):
                    head, body = _marked(part.head, reached), _marked(part.body, reached)
                    statements.append(Statement(head, body, VARIED, part.span))
        outputs = dict(self._outputs)
        for name, output in self._outputs.items():
            if any(_unsigned(predicate) in reached for predicate in output.predicates):
                predicates = tuple(
                    (p + MARK * (_unsigned((p, n)) in reached), n) for p, n in output.predicates
                )
                outputs[name + MARK] = replace(output, name=name + MARK, predicates=predicates)
        return replace(self._model, outputs=outputs, statements=tuple(statements))

    def _reach(self, start: Statement) -> tuple[set[Statement], set[Signature]]:
        """The statements that must be copied, and the predicates that they define."""
        touched, pending = {start}, [start]
        reached: set[Signature] = set()
        while pending:
            for atom, _ in head_atoms(pending.pop().head):
                if not atom.negations and (predicate := _unsigned(atom.signature)) not in reached:
                    reached.add(predicate)
                    pending += (user for user in self._users[predicate] if user not in touched)
                    touched.update(self._users[predicate])
        return touched, reached


def _unsigned(predicate: Signature) -> Signature:
    return predicate[0].removeprefix("-"), predicate[1]


def _with_guess(statement: Statement) -> Iterator[Statement]:
    """A choice, as a guess that both sides offer and follow. Otherwise they would differ just by choosing."""
    head = statement.head
    if not isinstance(head, Aggregate):
        yield statement
        return
    for element in head.elements:
        if isinstance(atom := element.literal, Atom) and not atom.negations:
            guess = replace(atom, name=atom.name + _GUESS)
            yield replace(statement, head=replace(head, elements=(replace(element, literal=guess),)))
            args = tuple(Variable(f"#chosen{at}") for at in range(len(atom.args)))
            equal = (Comparison(pair, ("=",)) for pair in zip(args, atom.args, strict=True))
            body = (*statement.body, *element.condition, *equal, replace(guess, args=args))
            yield replace(statement, head=replace(atom, args=args), body=body)


def _marked(node: Any, reached: set[Signature]) -> Any:
    if isinstance(node, tuple):
        return tuple(_marked(part, reached) for part in node)
    if isinstance(node, Atom) and _unsigned(node.signature) in reached:
        return Atom(node.name + MARK, node.args, node.negations)
    if isinstance(node, Element | Conditional):
        return replace(
            node, literal=_marked(node.literal, reached), condition=_marked(node.condition, reached)
        )
    if isinstance(node, Aggregate | Disjunction):
        return replace(node, elements=_marked(node.elements, reached))
    return node
