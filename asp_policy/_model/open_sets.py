"""Finds the members of each `set(string)` and `set(int)` that a policy's rules can single out.

Where the rules test only for those, the set is no harder than a listed one: each member is a boolean.
Where they range over whatever it holds, its value shapes the ground program, as a table's length does.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Element,
    Node,
    Signature,
    Symbol,
    Term,
    Variable,
    children,
    descend,
    head_atoms,
    parts,
)


def with_named_members(model: Model, budget: Budget) -> tuple[Model, tuple[str, ...]]:
    """The model with `named` filled in on its open sets, and the names of those that rules range over."""
    named: dict[str, set[Symbol]] = {name: set() for name, item in model.inputs.items() if item.type.element}
    if not named:
        return model, ()
    finite, ranged = _FiniteValues(model), set()
    for statement in model.statements:
        budget.check()
        for atom, context in _atoms(parts(statement.head, statement.body), statement.body):
            if atom.name in named and len(atom.args) == 1:
                if (values := finite.values(atom.args[0], context)) is None:
                    ranged.add(atom.name)
                else:
                    named[atom.name] |= values
    inputs = dict(model.inputs)
    for name, values in named.items():
        kind = str if inputs[name].type.element == "string" else int
        members = [value for value in values if isinstance(value, str | int) and type(value) is kind]
        inputs[name] = replace(inputs[name], named=tuple(sorted(members)))
    return replace(model, inputs=inputs), tuple(name for name in named if name in ranged)


def _atoms(nodes: tuple[Node, ...], context: tuple[Node, ...]) -> Iterator[tuple[Atom, tuple[Node, ...]]]:
    """Each atom, with the literals that must hold for it to matter."""
    for node in nodes:
        if isinstance(node, Atom):
            yield node, context
        else:
            condition = node.condition if isinstance(node, Element | Conditional) else ()
            yield from _atoms(children(node), context + condition)


def _assigned(literal: Node) -> list[Variable]:
    """The variables that it may give a value by `=`."""
    sides: tuple[Term, ...] = ()
    if isinstance(literal, Aggregate):
        sides = tuple(term for op, term in literal.guards if op == "=")
    elif isinstance(literal, Comparison) and ("!=" if literal.negated else "=") in literal.ops:
        sides = literal.terms
    return [node for node in descend(sides) if isinstance(node, Variable)]


class _FiniteValues:
    """The values that a term can take, where the policy's text lists them all."""

    def __init__(self, model: Model) -> None:
        self._inputs = model.inputs
        self._heads: dict[Signature, list[Atom]] = {}
        self._columns: dict[tuple[Signature, int], set[Symbol] | None] = {}
        for statement in model.statements:
            for atom, _ in head_atoms(statement.head):
                self._heads.setdefault(atom.signature, []).append(atom)

    def values(self, term: Term, context: tuple[Node, ...]) -> set[Symbol] | None:
        if isinstance(term, Constant):
            return {term.value}
        if not isinstance(term, Variable) or term.name == "_":
            return None
        # A rule whose computation fails is at fault whether or not the literals that need the result hold.
        results = {result for literal in context for result in _assigned(literal)} - {term}
        literals = (literal for literal in context if results.isdisjoint(children(literal)))
        options = (self._allowed_by(literal, term) for literal in literals)
        return min((values for values in options if values is not None), key=len, default=None)

    def _allowed_by(self, literal: Node, variable: Variable) -> set[Symbol] | None:
        terms = children(literal)
        if variable not in terms or not all(isinstance(term, Variable | Constant) for term in terms):
            return None
        if isinstance(literal, Comparison) and literal.ops == ("=",) and not literal.negated:
            return {term.value for term in terms if isinstance(term, Constant)} or None
        if not isinstance(literal, Atom) or literal.negations:
            return None
        key = literal.signature, terms.index(variable)
        if key not in self._columns:
            self._columns[key] = self._column(*key)
        return self._columns[key]

    def _column(self, signature: Signature, position: int) -> set[Symbol] | None:
        declared = self._inputs.get(signature[0])
        if declared and signature in declared.predicates:
            return set(map(declared.type.symbol, declared.type.members)) or None
        args = [atom.args[position] for atom in self._heads.get(signature, ())]
        values = [arg.value for arg in args if isinstance(arg, Constant)]
        return set(values) if args and len(values) == len(args) else None
