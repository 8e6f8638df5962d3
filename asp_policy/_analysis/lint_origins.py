"""Which row each atom comes from: it gets a double that carries its origin, for `keyless-sum`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

from asp_policy._analysis.lint_amounts import global_variables
from asp_policy._analysis.lint_state import Linter
from asp_policy._analysis.rewriting import derived, predicates_in, variables_in
from asp_policy._base.graphs import reachable
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Cost,
    Element,
    Literal,
    Signature,
    Statement,
    Term,
    Variable,
    head_atoms,
)

ORIGIN = Variable("Origin#")


class _Shape(NamedTuple):
    """What some arguments hold of an origin: at each place a constant, the index of a part of it, or None."""

    root: str
    size: int  # of the origin, in parts
    places: tuple[Constant | int | None, ...]


class Origins:
    """An origin is a table's row, or an atom that stands for a group of rows or for a choice among them."""

    def __init__(self, linter: Linter) -> None:
        model, program = linter.priced, linter.engine.program
        self.statements: list[Statement] = []  # they define the doubles
        self._shapes: dict[Signature, set[_Shape]] = defaultdict(set)
        tables = [model.inputs[name].predicates[0] for name in program.tables]
        readers: dict[Signature, list[Signature]] = defaultdict(list)
        for head, read in program.reads.items():
            for predicate in read:
                readers[predicate].append(head)
        self._tabular = reachable(readers, tables)
        self._tables = {name for name, _ in tables}
        for table in tables:
            self._begin(table, 1, model.statements[0] if model.statements else None)
        rules = [item for item in model.statements if self._tabular.intersection(derived(item))]
        size = -1
        while size < (size := sum(map(len, self._shapes.values()))):
            linter.budget.check()
            doubles = [double for item in rules for double in self._follow(item)]
        self.statements += doubles

    def _begin(self, predicate: Signature, size: int, near: Statement | None) -> None:
        name, arity = predicate
        shape = _Shape(name, size, tuple(at if at < size else None for at in range(arity)))
        if near and shape not in self._shapes[predicate]:
            self._shapes[predicate].add(shape)
            atom = Atom(name, tuple(Variable(f"V{at}") for at in range(arity)))
            head = _double(atom, Compound(name.replace("-", "#"), atom.args[:size]))
            self.statements.append(replace(near, head=head, body=(atom,)))

    def _follow(self, statement: Statement) -> Iterator[Statement]:
        groups = any(
            isinstance(goal, Aggregate)
            and self._tabular.intersection(predicates_in(replace(statement, head=None, body=(goal,))))
            for goal in statement.body
        )
        for head, condition in head_atoms(statement.head):
            body = (*statement.body, *condition)
            carrier = self._carrier(body, head.args) if not head.negations else None
            if carrier is None or not _linked(body, head.args).intersection(variables_in([carrier])):
                continue
            if _is_keyed_penalty(head) and not self._is_row(carrier):
                continue
            shapes = self._carried(carrier, head.args)
            if head is not statement.head or (groups and not all(map(_is_whole, shapes))):
                self._begin(head.signature, len(head.args), statement)
            else:
                self._shapes[head.signature] |= shapes
                yield replace(statement, head=_double(head), body=through(body, carrier))

    def _is_row(self, atom: Atom) -> bool:
        """Counting choices or groups by a key, such as the days with some shift, loses nothing."""
        return any(shape.root in self._tables for shape in self._shapes[atom.signature])

    def _carrier(
        self, body: Sequence[Literal], terms: Sequence[Term], weight: Term | None = None
    ) -> Atom | None:
        """Of the atoms with an origin, the one that the terms are most about."""
        weighty = _linked([goal for goal in body if isinstance(goal, Comparison)], [weight] if weight else [])
        used = set(variables_in(terms))

        def rank(atom: Atom) -> tuple[bool, bool, int]:
            names = set(variables_in([atom]))
            return bool(names & weighty), all(map(_is_whole, self._carried(atom, terms))), len(names & used)

        atoms = [a for a in body if isinstance(a, Atom) and not a.negations and self._shapes.get(a.signature)]
        return max(atoms, key=rank, default=None)

    def _carried(self, atom: Atom, terms: Sequence[Term]) -> set[_Shape]:
        """What the terms hold of each origin that the atom can have."""
        found = set()
        for shape in self._shapes[atom.signature]:
            held = [
                (arg, place) for arg, place in zip(atom.args, shape.places, strict=True) if place is not None
            ]
            if not any(isinstance(a, Constant) and isinstance(p, Constant) and a != p for a, p in held):
                known: dict[Term, Constant | int] = {
                    arg: place for arg, place in held if isinstance(arg, Variable) and arg.name != "_"
                }
                places = tuple(term if isinstance(term, Constant) else known.get(term) for term in terms)
                found.add(shape._replace(places=places))
        return found

    def elements(self, statement: Statement, total: Aggregate) -> Iterator[tuple[Element, Atom]]:
        """Those that range over rows, each with the atom that does so. Plain braces count distinct atoms."""
        outer = set(global_variables(statement.body))
        for element in total.elements:
            if element.terms is not None:
                weight = element.terms[0] if element.terms and total.function != "count" else None
                terms = (*element.terms, *map(Variable, sorted(outer)))
                carrier = self._carrier(element.condition, terms, weight)
                counts = weight is None or (isinstance(weight, Constant) and len(element.terms) > 1)
                if carrier and counts and not self._is_row(carrier):
                    continue
                if carrier and (Variable("_") in carrier.args or set(variables_in([carrier])) - outer):
                    yield element, carrier

    def is_keyed(self, statement: Statement, total: Aggregate) -> bool:
        outer = tuple(map(Variable, global_variables(statement.body)))
        shapes = [
            shape
            for element, carrier in self.elements(statement, total)
            for shape in self._carried(carrier, (*outer, *_flat(element.terms or ())))
        ]
        return all(_tell_apart(a, b) for a, b in combinations_with_replacement(shapes, 2))

    def are_keyed(self, statements: Sequence[Statement]) -> bool:
        """Whether the preferences among these are, taken as the elements of one sum."""
        elements = []
        for item in statements:
            if isinstance(cost := item.head, Cost):
                terms = cost.weight, cost.priority, *cost.terms
                carrier = self._carrier(item.body, terms, cost.weight)
                if carrier and _linked(item.body, terms).intersection(variables_in([carrier])):
                    elements.append(Element(terms, None, (carrier,)))
        return self.is_keyed(replace(statements[0], body=()), Aggregate("sum", tuple(elements)))


def _flat(terms: Iterable[Term]) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Compound):
            yield Constant((term.name, len(term.args)))
            yield from _flat(term.args)
        else:
            yield term


def _is_keyed_penalty(head: Atom) -> bool:
    match head:
        case Atom("#pays", (_, Constant(), Compound(_, key))):
            return bool(key)
    return False


def _is_whole(shape: _Shape) -> bool:
    return set(range(shape.size)) <= set(shape.places)


def _tell_apart(a: _Shape, b: _Shape) -> bool:
    """Whether equal tuples of these shapes must have the same origin."""
    pairs = list(zip(a.places, b.places, strict=False))
    if len(a.places) != len(b.places) or any(type(x) is type(y) is Constant and x != y for x, y in pairs):
        return True
    return a[:2] == b[:2] and set(range(a.size)) <= {x for x, y in pairs if x == y}


def _double(atom: Atom, origin: Term = ORIGIN) -> Atom:
    return Atom(f"#from{atom.name}", (origin, *atom.args))


def through(body: Sequence[Literal], carrier: Atom) -> tuple[Literal, ...]:
    return tuple(_double(carrier) if goal is carrier else goal for goal in body)


def _linked(body: Sequence[Literal], terms: Iterable[Term]) -> set[str]:
    """The variables of the terms, and those that the body's plain literals tie to them."""
    groups = [set(variables_in([goal])) for goal in body if isinstance(goal, Atom | Comparison)]
    found = set(variables_in(terms))
    while more := set().union(*(group for group in groups if group & found)) - found:
        found |= more
    return found
