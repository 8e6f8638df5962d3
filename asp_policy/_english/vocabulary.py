"""What a read-back must know of the whole policy: each predicate's units, and which have one value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from asp_policy._base.limits import Budget
from asp_policy._english.terms import Terms, Unit, unit_of
from asp_policy._model.model import Declaration
from asp_policy._model.program import Program
from asp_policy._model.units import Units
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Cost,
    Disjunction,
    Literal,
    Node,
    Operation,
    Signature,
    Statement,
    Variable,
    children,
    descend,
    head_atoms,
    parts,
)

_ROUNDS = 6  # what is not found by then only reads less well


class Vocabulary:
    def __init__(self, program: Program, budget: Budget) -> None:
        model = program.model
        self.inputs = model.inputs
        self.declared: dict[Signature, Declaration] = {}
        self._columns: dict[tuple[Signature, int], Unit] = {}
        self._guessed = Units(model, program.clauses())
        self._single: set[Signature] = set()
        for declared in (*model.inputs.values(), *model.outputs.values()):
            if declared.type.kind != "atoms":
                self._declare(declared)
        self.deriving: dict[Signature, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            for atom, _ in head_atoms(statement.head):
                if not atom.negations:
                    self.deriving[atom.signature].append(statement)
        rules = [statement for statement in model.statements if statement.body]
        for _ in range(_ROUNDS):
            known = len(self._columns), len(self._single)
            for statement in rules:
                budget.check()
                self._learn(statement)
            if known == (len(self._columns), len(self._single)):
                break
        # Penalties of different statements are added up, so they share a unit.
        weights = (
            self.terms_in(Terms(), rule.body).unit(rule.head.weight)
            for rule in rules
            if isinstance(rule.head, Cost)
        )
        self.penalty_scale = min((unit if isinstance(unit, int) else 0 for unit in weights), default=0)

    def column(self, atom: Atom, position: int) -> Unit | None:
        if (known := self._columns.get((atom.signature, position))) is not None:
            return known
        guess = self._guessed.of_argument(atom, position)
        return None if guess is None else unit_of(guess)

    def is_single(self, atom: Atom) -> bool:
        """Whether the predicate has at most one value in any world."""
        return atom.signature in self._single

    def terms_in(self, outer: Terms, literals: Iterable[Literal], heads: Iterable[Atom] = ()) -> Terms:
        """`outer`, with a unit for the variables to which these literals give one."""
        terms, literals = replace(outer, units=dict(outer.units)), list(literals)
        self._bind(terms, [atom for atom in literals if isinstance(atom, Atom)])
        for literal in literals * 2:
            for name, unit in self._equated(terms, literal):
                if unit is not None:
                    terms.units.setdefault(name, unit)
        self._bind(terms, heads)
        return terms

    def weight_unit(self, outer: Terms, aggregate: Aggregate, position: int = 0) -> Unit | None:
        units = (
            self.terms_in(outer, element.condition).unit(element.terms[position])
            for element in aggregate.elements
            if element.terms and position < len(element.terms)
        )
        return max((unit for unit in units if unit is not None), key=lambda u: u != "words", default=None)

    def _declare(self, declared: Declaration) -> None:
        signature, kind = declared.predicates[0], declared.type
        self.declared[signature] = declared
        units = [unit_of(column) for _, column in kind.columns] or [unit_of(kind)]
        for position, unit in enumerate([0, *units][-signature[1] :] if signature[1] else ()):
            self._columns[signature, position] = unit
        if kind.kind not in ("bool", "set", "table"):
            self._single.add(signature)

    def _bind(self, terms: Terms, atoms: Iterable[Atom]) -> None:
        for atom in atoms:
            for position, arg in enumerate(atom.args):
                if isinstance(arg, Variable) and (unit := self.column(atom, position)) is not None:
                    terms.units.setdefault(arg.name, unit)

    def _equated(self, terms: Terms, literal: Literal) -> list[tuple[str, Unit | None]]:
        if isinstance(literal, Comparison) and literal.ops == ("=",) and not literal.negated:
            return [(t.name, terms.common(*literal.terms)) for t in literal.terms if isinstance(t, Variable)]
        if not isinstance(literal, Aggregate):
            return []
        unit = 0 if literal.function == "count" else self.weight_unit(terms, literal)
        if unit == "words" or (unit in ("date", "datetime") and literal.function.startswith("sum")):
            unit = 0
        return [(term.name, unit) for _, term in literal.guards if isinstance(term, Variable)]

    def _learn(self, statement: Statement) -> None:
        head = statement.head
        if not isinstance(head, Atom) or head.negations or head.signature in self.declared:
            return
        terms = self.terms_in(Terms(), statement.body)
        is_sole = len(self.deriving[head.signature]) == 1
        for position, arg in enumerate(head.args):
            unit = terms.unit(arg)
            # Words are never converted, so a place that another statement may give a number is not called so.
            if self.column(head, position) is None and unit is not None and (is_sole or unit != "words"):
                self._columns[head.signature, position] = unit
        if len(head.args) == 1 and is_sole and self._fires_once(statement):
            self._single.add(head.signature)

    def _fires_once(self, statement: Statement) -> bool:
        """Whether single values settle every variable, so that the statement has at most one instance."""
        if any(isinstance(node, Operation) and node.op == ".." for node in descend(outer_parts(statement))):
            return False
        wanted = set(variables_in(outer_parts(statement)))
        settled: set[str] = set()
        for literal in statement.body * 2:
            found: Iterable[Node] = ()
            if isinstance(literal, Atom) and not literal.negations and self.is_single(literal):
                found = literal.args
            elif isinstance(literal, Comparison) and literal.ops == ("=",) and not literal.negated:
                sides = zip(literal.terms, reversed(literal.terms), strict=True)
                found = [side for side, other in sides if settled.issuperset(variables_in([other], "_"))]
            elif isinstance(literal, Aggregate) and not literal.negations:
                is_settled = settled >= wanted.intersection(variables_in(literal.elements))
                found = [term for op, term in literal.guards if op == "=" and is_settled]
            settled.update(term.name for term in found if isinstance(term, Variable) and term.name != "_")
        return wanted <= settled


def variables_in(nodes: Iterable[Node], also: str = "") -> list[str]:
    """In the order of first use. `_` counts only if it is given as `also`."""
    names = (node.name for node in descend(nodes) if isinstance(node, Variable))
    return list(dict.fromkeys(name for name in names if name != "_" or also))


def outer_parts(statement: Statement) -> list[Node]:
    """The parts whose variables are global."""
    found: list[Node] = []
    for part in parts(statement.head, statement.body):
        if isinstance(part, Aggregate):
            found += [term for _, term in part.guards]
        elif isinstance(part, Disjunction):
            found += [element.literal for element in part.elements if not element.condition]
        elif not isinstance(part, Conditional):
            found += children(part)
    return found
