"""Totals that take two rows of a table for one, because their tuples are equal (`keyless-sum`).

Each atom that comes from a row gets a double that carries its origin. A total is keyless if two origins
can give it the same tuple. Most totals need no solver: their tuples plainly hold the row's number.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from asp_policy._analysis.effort import Unproved, search
from asp_policy._analysis.lint_state import Check, Linter, example
from asp_policy._analysis.rewriting import derived, is_probe, predicates_in, variables_in, with_probes
from asp_policy._analysis.sides import Side
from asp_policy._engine.engine import Engine
from asp_policy._engine.graphs import reachable
from asp_policy._engine.problem import Question
from asp_policy._language.normal import unsafe_variables
from asp_policy._language.symbols import show
from asp_policy._language.syntax import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Element,
    Literal,
    Signature,
    Statement,
    Term,
    Variable,
)
from asp_policy._language.walk import head_atoms
from asp_policy._limits import Budget
from asp_policy._queries.inquiry import Inquiry

_ORIGIN, _OTHER, _SCOPE, _TUPLE = map(Variable, ("Origin#", "Other#", "Scope#", "Tuple#"))
_MERGED = "#merged"
_MOST_ROWS = 3


class _Shape(NamedTuple):
    """What some arguments hold of an origin: at each place a constant, the index of a part of it, or None."""

    root: str
    size: int  # of the origin, in parts
    places: tuple[Constant | int | None, ...]


def checks(linter: Linter) -> Iterator[Check]:
    if not linter.engine.program.tables:
        return
    origins = _Origins(linter)
    for statement in linter.priced.statements:
        for total in statement.body:
            linter.budget.check()
            if not isinstance(total, Aggregate) or total.function in ("min", "max"):
                continue
            if not origins.is_keyed(statement, total):
                run = partial(_keyless, linter, origins, statement, total)
                yield Check(f"this `#{total.function}` keeps every two rows apart", run, statement.span)


class _Origins:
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
            shapes = self._carried(carrier, head.args)
            if head is not statement.head or (groups and not all(map(_is_whole, shapes))):
                self._begin(head.signature, len(head.args), statement)
            else:
                self._shapes[head.signature] |= shapes
                yield replace(statement, head=_double(head), body=_through(body, carrier))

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
        outer = set(_global_variables(statement))
        for element in total.elements:
            if element.terms is not None:
                weight = element.terms[0] if element.terms and total.function != "count" else None
                terms = (*element.terms, *map(Variable, sorted(outer)))
                carrier = self._carrier(element.condition, terms, weight)
                if carrier and (Variable("_") in carrier.args or set(variables_in([carrier])) - outer):
                    yield element, carrier

    def is_keyed(self, statement: Statement, total: Aggregate) -> bool:
        outer = tuple(map(Variable, _global_variables(statement)))
        shapes = [
            shape
            for element, carrier in self.elements(statement, total)
            for shape in self._carried(carrier, (*outer, *_flat(element.terms or ())))
        ]
        return all(_tell_apart(a, b) for a, b in combinations_with_replacement(shapes, 2))


def _flat(terms: Iterable[Term]) -> Iterator[Term]:
    for term in terms:
        if isinstance(term, Compound):
            yield Constant((term.name, len(term.args)))
            yield from _flat(term.args)
        else:
            yield term


def _is_whole(shape: _Shape) -> bool:
    return set(range(shape.size)) <= set(shape.places)


def _tell_apart(a: _Shape, b: _Shape) -> bool:
    """Whether equal tuples of these shapes must have the same origin."""
    pairs = list(zip(a.places, b.places, strict=False))
    if len(a.places) != len(b.places) or any(type(x) is type(y) is Constant and x != y for x, y in pairs):
        return True
    return a[:2] == b[:2] and set(range(a.size)) <= {x for x, y in pairs if x == y}


def _double(atom: Atom, origin: Term = _ORIGIN) -> Atom:
    return Atom(f"#from{atom.name}", (origin, *atom.args))


def _through(body: Sequence[Literal], carrier: Atom) -> tuple[Literal, ...]:
    return tuple(_double(carrier) if goal is carrier else goal for goal in body)


def _linked(body: Sequence[Literal], terms: Iterable[Term]) -> set[str]:
    """The variables of the terms, and those that the body's plain literals tie to them."""
    groups = [set(variables_in([goal])) for goal in body if isinstance(goal, Atom | Comparison)]
    found = set(variables_in(terms))
    while more := set().union(*(group for group in groups if group & found)) - found:
        found |= more
    return found


def _global_variables(statement: Statement) -> list[str]:
    simple = [goal for goal in statement.body if isinstance(goal, Atom | Comparison)]
    guards = [term for goal in statement.body if isinstance(goal, Aggregate) for _, term in goal.guards]
    return variables_in([*simple, *guards])


def _probes(origins: _Origins, statement: Statement, total: Aggregate) -> Iterator[Statement]:
    inner = set(variables_in(total.elements))
    scope = Compound("", tuple(Variable(name) for name in _global_variables(statement) if name in inner))
    outer = replace(
        statement, head=Atom("#scope", (scope,)), body=tuple(g for g in statement.body if g is not total)
    )
    while unsafe := set(unsafe_variables(outer)):  # whatever uses the total's own value goes with it
        body = tuple(goal for goal in outer.body if unsafe.isdisjoint(variables_in([goal])))
        if body == outer.body:
            raise Unproved("its elements depend on its own value")
        outer = replace(outer, body=body)
    yield outer
    for element, carrier in origins.elements(statement, total):
        terms = element.terms or ()
        counts = (
            [] if total.function == "count" or not terms else [Comparison((terms[0], Constant(0)), ("!=",))]
        )
        body = Atom("#scope", (scope,)), *_through(element.condition, carrier), *counts
        yield replace(statement, head=Atom("#tuple", (scope, Compound("", terms), _ORIGIN)), body=body)
    twice = tuple(Atom("#tuple", (_SCOPE, _TUPLE, origin)) for origin in (_ORIGIN, _OTHER))
    apart = Comparison((_ORIGIN, _OTHER), ("!=",))
    yield replace(statement, head=Atom(_MERGED, (_ORIGIN, _OTHER)), body=(*twice, apart))


def _keyless(
    linter: Linter, origins: _Origins, statement: Statement, total: Aggregate, budget: Budget
) -> None:
    probes = [*origins.statements, *_probes(origins, statement, total)]
    engine = Engine(with_probes(linter.priced, probes, {_MERGED: 2}), budget)

    def probe(inquiry: Inquiry) -> tuple[dict[str, Any], list[str]] | None:
        side, view = Side.of(inquiry), inquiry.view
        view.solver.load(side.output_roots)
        merged = side.circuit.any(row.literal for row in side.rows[_MERGED])
        answer = view.solver.find([view.rest.admissible, merged])
        if answer is None or view.vague:
            return None if answer is None else ({}, [])
        names = min(list(map(describe, pair)) for pair in side.atoms(answer)[_MERGED])
        return example(inquiry, view.rest.point(answer)), names

    def describe(origin: Any) -> str:
        return (
            f"row {origin[1]} of `{origin[0]}`" if origin[0] in engine.program.tables else f"`{show(origin)}`"
        )

    if found := search(Inquiry(engine, Question(outputs=(_MERGED,)), {}, budget), probe, _MOST_ROWS):
        model = linter.priced
        rule = (
            None if statement.rule is None or is_probe(model, statement.rule) else model.rules[statement.rule]
        )
        subject = f"a `#{total.function}` in rule `{rule.name}`" if rule else "a preference"
        message = (
            f"{subject} can count {' and '.join(found[1])} as one, as their tuples are equal;"
            " add what tells them apart, such as the row's number"
        )
        linter.report(
            statement.span, "keyless-sum", "warning", message, rule.name if rule else None, found[0]
        )
