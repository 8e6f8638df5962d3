"""Totals that take two rows, or two amounts, for one, because their tuples are equal (`keyless-sum`).

Each atom that comes from a row gets a double that carries its origin. A total is keyless if two origins
can give it the same tuple, or else two amounts. Most totals need no solver: their tuples plainly hold a key.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

from asp_policy._analysis.effort import Unproved, search
from asp_policy._analysis.lint_amounts import Addend, Amounts, global_variables
from asp_policy._analysis.lint_state import Check, Linter, example
from asp_policy._analysis.rewriting import COST, derived, is_probe, predicates_in, variables_in, with_probes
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
    Cost,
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


class _Total(NamedTuple):
    statement: Statement
    aggregate: Aggregate
    is_cost: bool  # it adds up all the preferences


_Pairs = list[tuple[Addend, Addend]]


def checks(linter: Linter) -> Iterator[Check]:
    origins, amounts = _Origins(linter), Amounts(linter.model)
    for statement in linter.priced.statements:
        for aggregate in statement.head, *statement.body:
            linter.budget.check()
            if not isinstance(aggregate, Aggregate) or aggregate.function in ("min", "max"):
                continue
            total = _Total(statement, aggregate, (COST, 2) in derived(statement))
            by_row = aggregate is not statement.head and not origins.is_keyed(statement, aggregate)
            by_row = by_row and not (total.is_cost and origins.are_keyed(linter.model.statements))
            pairs = [] if aggregate.function == "count" else _suspects(linter, amounts, total)
            if by_row or pairs:
                question = (
                    f"this `#{aggregate.function}` keeps every two {'rows' if by_row else 'amounts'} apart"
                )
                run = partial(_keyless, linter, origins if by_row else None, total, pairs)
                yield Check(question, run, statement.span)


def _suspects(linter: Linter, amounts: Amounts, total: _Total) -> _Pairs:
    outer = set() if total.is_cost else set(global_variables(total.statement.body))
    addends = []
    for item in linter.model.statements if total.is_cost else ():
        if isinstance(cost := item.head, Cost):
            terms = cost.weight, cost.priority, *cost.terms
            addends.append(amounts.addend(item, terms, item.body, outer, bool(cost.terms)))
    for element in () if total.is_cost else total.aggregate.elements:
        if element.terms:
            body = (*filter(None, [element.literal]), *element.condition)
            addends.append(
                amounts.addend(total.statement, element.terms, body, outer, len(element.terms) > 1)
            )
    return list(amounts.suspects(addends, outer, linter.budget))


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
                yield replace(statement, head=_double(head), body=_through(body, carrier))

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


def _scope(statement: Statement, total: Aggregate) -> tuple[Compound, Statement]:
    """What tells one instance of the total from another, and the rule that says where it is worked out."""
    inner = set(variables_in(total.elements))
    scope = Compound("", tuple(Variable(name) for name in global_variables(statement.body) if name in inner))
    outer = replace(
        statement, head=Atom("#scope", (scope,)), body=tuple(g for g in statement.body if g is not total)
    )
    while unsafe := set(unsafe_variables(outer)):  # whatever uses the total's own value goes with it
        body = tuple(goal for goal in outer.body if unsafe.isdisjoint(variables_in([goal])))
        if body == outer.body:
            raise Unproved("its elements depend on its own value")
        outer = replace(outer, body=body)
    return scope, outer


def _row_probes(origins: _Origins, statement: Statement, total: Aggregate) -> Iterator[Statement]:
    scope, outer = _scope(statement, total)
    yield from (*origins.statements, outer)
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


def _amount_probes(total: _Total, addends: list[Addend], pairs: _Pairs) -> Iterator[Statement]:
    scope, within = Compound("", ()), []
    if not total.is_cost:
        scope, outer = _scope(total.statement, total.aggregate)
        within.append(Atom("#scope", (scope,)))
        yield outer
    numbers = {addend: Constant(number) for number, addend in enumerate(addends)}
    for addend, number in numbers.items():
        sources = Compound("", tuple(Compound(a.name.replace("-", "#"), a.args) for a in addend.sources))
        amount = Compound("", (sources, *map(Variable, addend.variables)))
        counts = Comparison(
            (addend.terms[0], Constant(0)), (">" if total.aggregate.function == "sum+" else "!=",)
        )
        head = Atom("#tuple", (number, scope, Compound("", addend.terms), amount))
        yield replace(addend.statement, head=head, body=(*within, *addend.condition, counts))
    for a, b in pairs:
        sides = (numbers[a], _ORIGIN), (numbers[b], _OTHER)
        twice = [Atom("#tuple", (number, _SCOPE, _TUPLE, amount)) for number, amount in sides]
        apart = [Comparison((_ORIGIN, _OTHER), ("!=",))] if a.reading == b.reading else []
        head = Atom(_MERGED, tuple(Compound("", side) for side in sides))
        yield replace(total.statement, head=head, body=(*twice, *apart))


def _merger(
    linter: Linter, probes: Iterable[Statement], order: Callable[[Any], Any], budget: Budget
) -> tuple[dict[str, Any], Any] | None:
    """A case on which the probes find two things with one tuple, and the first such pair."""
    engine = Engine(with_probes(linter.priced, probes, {_MERGED: 2}), budget)

    def probe(inquiry: Inquiry) -> tuple[dict[str, Any], Any] | None:
        side, view = Side.of(inquiry), inquiry.view
        view.solver.load(side.output_roots)
        merged = side.circuit.any(row.literal for row in side.rows[_MERGED])
        answer = view.solver.find([view.rest.admissible, side.answered, merged])
        if answer is None or view.vague:
            return None if answer is None else ({}, ())
        return example(inquiry, view.rest.point(answer)), min(side.atoms(answer)[_MERGED], key=order)

    return search(Inquiry(engine, Question(outputs=(_MERGED,)), {}, budget), probe, _MOST_ROWS)


def _keyless(linter: Linter, origins: _Origins | None, total: _Total, pairs: _Pairs, budget: Budget) -> None:
    doubt = None
    try:
        if origins and _merges_rows(linter, origins, total, budget):
            return
    except Unproved as unproved:
        doubt = unproved
    if not (pairs and _merges_amounts(linter, total, pairs, budget)) and doubt:
        raise doubt


def _merges_rows(linter: Linter, origins: _Origins, total: _Total, budget: Budget) -> bool:
    def describe(pair: Any) -> str:
        tables = linter.engine.program.tables
        return " and ".join(f"row {o[1]} of `{o[0]}`" if o[0] in tables else f"`{show(o)}`" for o in pair)

    probes = _row_probes(origins, total.statement, total.aggregate)
    if found := _merger(linter, probes, describe, budget):
        _report(linter, total, total.statement, describe(found[1]), "the row's number", found[0])
    return bool(found)


def _merges_amounts(linter: Linter, total: _Total, pairs: _Pairs, budget: Budget) -> bool:
    addends = list(dict.fromkeys(addend for pair in pairs for addend in pair))

    def describe(pair: Any) -> str:
        names = []
        for _, number, (_, (_, *sources), *values) in pair:
            atoms = [show((name.replace("#", "-"), *args)) for name, *args in sources]
            named = zip(addends[number].variables, values, strict=True)
            text = ", ".join(atoms or [f"{name} = {show(value)}" for name, value in named])
            names.append(f"`{text}`" if text else f"an element on line {addends[number].span.line}")
        return " and ".join(names) if names[0] != names[1] else f"two amounts from {names[0]}"

    if found := _merger(linter, _amount_probes(total, addends, pairs), describe, budget):
        statement = addends[found[1][1][1]].statement
        _report(linter, total, statement, describe(found[1]), "a name for each amount", found[0])
    return bool(found)


def _report(
    linter: Linter, total: _Total, statement: Statement, merged: str, key: str, case: dict[str, Any]
) -> None:
    model = linter.priced
    name = (
        None
        if statement.rule is None or is_probe(model, statement.rule)
        else model.rules[statement.rule].name
    )
    subject = "a preference" if total.is_cost else f"a `#{total.aggregate.function}`"
    subject += f" in rule `{name}`" if name else ""
    advice = f"add what tells them apart, such as {key}"
    message = f"{subject} can count {merged} as one, as their tuples are equal; {advice}"
    linter.report(statement.span, "keyless-sum", "warning", message, name, case)
