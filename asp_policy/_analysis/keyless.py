"""Totals that take two rows, or two amounts, for one, because their tuples are equal (`keyless-sum`).

A total is keyless if two origins can give it the same tuple, or else two amounts. Most totals need no
solver: their tuples plainly hold a key.

Loading refuses the mistakes that are certain from the text (`_model/sum_checks.py`). What is left for this
module is counts, files without annotations, and amounts that a helper, a lookup or arithmetic merges.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, combinations_with_replacement, count, product
from typing import Any, NamedTuple

from asp_policy._analysis.findings import LintCheck, Linter
from asp_policy._base.errors import Span
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry, Question, Unproved, World, Worlds, search
from asp_policy._model.model import Facts, Model
from asp_policy._model.normalisation import unsafe_variables
from asp_policy._model.rewriting import (
    TOTAL_COST,
    derived,
    is_probe,
    mapped,
    predicates_in,
    variables_in,
    with_probes,
)
from asp_policy._model.sum_checks import DISTINCT
from asp_policy._model.symbols import OPPOSITE
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Cost,
    Element,
    Literal,
    Operation,
    Signature,
    Statement,
    Term,
    Variable,
    descend,
    head_atoms,
)

_DEPTH = 3  # of the definitions that are looked into

_ORIGIN = Variable("Origin#")

_OTHER, _SCOPE, _TUPLE = map(Variable, ("Other#", "Scope#", "Tuple#"))
_MERGED = "#merged"
_MOST_ROWS = 3


@dataclass(frozen=True, eq=False)
class _Addend:
    """An element of a sum, or a preference. Its instances are one amount if the last three fields agree."""

    statement: Statement
    terms: tuple[Term, ...]  # the weight comes first
    condition: tuple[Literal, ...]
    reading: object  # how the weight is read from the sources
    sources: tuple[Atom, ...]
    variables: tuple[str, ...]

    @property
    def span(self) -> Span:
        return self.statement.span


class _Amounts:
    """Which elements of a sum may give one tuple for two amounts, as far as their text tells.

    An amount is known by the atoms that its weight is read from. If the tuple has a key, any other variable
    may be left out. If the tuple is a bare weight, every instance is an amount of its own.
    """

    def __init__(self, model: Model) -> None:
        self._numbers = count()
        self._inputs = {item.predicates[0]: item.type.kind for item in model.inputs.values()}
        self._rules: dict[Signature, list[Statement]] = defaultdict(list)
        for statement in model.statements:
            for predicate in derived(statement):
                self._rules[predicate].append(statement)

    def addend(
        self,
        statement: Statement,
        terms: Sequence[Term],
        body: Sequence[Literal],
        outer: set[str],
        keyed: bool,
    ) -> _Addend:
        condition = self._named(body)
        atoms, local = (
            _positive(condition),
            [name for name in _global_variables(condition) if name not in outer],
        )
        if not keyed:
            return _Addend(statement, tuple(terms), condition, object(), tuple(atoms), tuple(local))
        weighty = set(variables_in(terms[:1])) - outer
        read = set(variables_in(atoms))
        for _ in condition:  # a variable that no atom binds stands for those that it is worked out from
            for goal in condition:
                if weighty.intersection(_assigned(goal)) - read:
                    weighty.update(set(variables_in([goal])).intersection(local))
        sources = tuple(atom for atom in atoms if weighty.intersection(variables_in([atom])))
        places = {arg: (a.signature, at) for a in sources for at, arg in enumerate(a.args)}
        reading: object = object()
        if sources and all(Variable(name) in places for name in weighty):
            reading = mapped(terms[0], Variable, lambda v: places.get(v, v)), *(a.signature for a in sources)
        return _Addend(statement, tuple(terms), condition, reading, sources, tuple(sorted(weighty - read)))

    def suspects(
        self, addends: Sequence[_Addend], outer: set[str], budget: Budget
    ) -> Iterator[tuple[_Addend, _Addend]]:
        """The pairs that only the solver can clear. An addend may be paired with itself."""
        for addend in addends:
            budget.check()
            known = self._determined(self._implied(addend.condition), addend.terms, outer)
            if not known.issuperset([*variables_in(addend.sources), *addend.variables]):
                yield addend, addend
        for a, b in combinations(addends, 2):
            budget.check()
            if not _unequal(Compound("", a.terms), Compound("", b.terms)) and self._may_meet(a, b, outer):
                yield a, b

    def _fresh(self) -> Variable:
        return Variable(f"V#{next(self._numbers)}")

    def _named(self, body: Iterable[Literal]) -> tuple[Literal, ...]:
        """Each `_` and each range in a positive atom becomes a variable, to tell instances apart."""
        goals: list[Literal] = []

        def name(term: Operation) -> Term:
            if not _has_range(term):
                return term
            goals.append(Comparison((variable := self._fresh(), term), ("=",)))
            return variable

        for goal in body:
            if isinstance(goal, Atom) and not goal.negations:
                goal = mapped(goal, Variable, lambda v: self._fresh() if v.name == "_" else v)
                goal = mapped(goal, Operation, name)
            goals.append(goal)
        return tuple(goals)

    def _renamed(self, goals: tuple[Literal, ...], names: dict[str, Term]) -> tuple[Literal, ...]:
        """Variables that `names` lacks get new names, which are added to it."""
        return mapped(
            goals, Variable, lambda v: v if v.name == "_" else names.setdefault(v.name, self._fresh())
        )

    def _implied(self, goals: tuple[Literal, ...], depth: int = _DEPTH) -> list[Literal]:
        """The goals, and the body behind each atom that only one plain rule derives."""
        found = list(goals)
        for atom in _positive(goals) if depth else ():
            rules = self._rules.get(atom.signature, [])
            if len(rules) != 1 or atom.signature in self._inputs or not isinstance(rules[0].head, Atom):
                continue
            pairs = list(zip(rules[0].head.args, atom.args, strict=True))
            names = {own.name: arg for own, arg in pairs if isinstance(own, Variable)}
            head, *body = self._renamed((rules[0].head, *rules[0].body), names)
            assert isinstance(head, Atom)
            found += [Comparison(pair, ("=",)) for pair in zip(head.args, atom.args, strict=True)]
            found += self._implied(self._named(body), depth - 1)
        return found

    def _key(self, atom: Atom) -> tuple[Term, ...]:
        """The arguments that settle the others: a table's row number, and none of a scalar input."""
        kind = self._inputs.get(atom.signature, "set")
        return atom.args if kind == "set" else atom.args[: kind == "table"]

    def _determined(self, goals: list[Literal], terms: Sequence[Term], outer: set[str]) -> set[str]:
        """The variables that are equal in any two instances that have the same tuple."""
        known, size, shared = set(outer), -1, set(_global_variables(goals))
        while size < (size := len(known)):
            given = list(terms)
            for goal in goals:
                if isinstance(goal, Atom) and not goal.negations:
                    given += goal.args if known.issuperset(variables_in(self._key(goal))) else ()
                elif isinstance(goal, Comparison) and _assigned(goal):
                    if any(known.issuperset(variables_in([t])) and not _has_range(t) for t in goal.terms):
                        given += goal.terms
                elif isinstance(goal, Aggregate) and known >= shared.intersection(
                    variables_in(goal.elements)
                ):
                    known.update(_assigned(goal))
            known.update([name for term in given for name in _recoverable(term, known)])
        return known

    def _may_meet(self, a: _Addend, b: _Addend, outer: set[str]) -> bool:
        names: dict[str, Term] = {name: Variable(name) for name in outer}
        for ours, theirs in zip(a.terms, b.terms, strict=True):
            if isinstance(theirs, Variable) and isinstance(ours, Variable | Constant):
                names.setdefault(theirs.name, ours)
        first, second = self._implied(a.condition), self._implied(self._renamed(b.condition, names))
        if any(self._exclusive(x, y) or self._exclusive(y, x) for x, y in product(first, second)):
            return False
        sources = zip(a.sources, _positive(self._renamed(b.sources, names)), strict=False)
        return a.reading != b.reading or any(self._key(x) != self._key(y) for x, y in sources)

    def _exclusive(self, x: Literal, y: Literal) -> bool:
        if _has_range(x):
            return False
        if isinstance(x, Comparison) and isinstance(y, Comparison):
            return len(x.ops) == 1 and y == replace(x, ops=(OPPOSITE[x.ops[0]],))
        if not (isinstance(x, Atom) and isinstance(y, Atom)) or x.negations or x.signature != y.signature:
            return False
        if y.negations:
            return y.negations == 1 and x.args == y.args
        return self._key(x) == self._key(y) and any(map(_unequal, x.args, y.args))


def _global_variables(body: Sequence[Literal]) -> list[str]:
    simple = [goal for goal in body if isinstance(goal, Atom | Comparison)]
    guards = [term for goal in body if isinstance(goal, Aggregate) for _, term in goal.guards]
    return variables_in([*simple, *guards])


def _positive(goals: Iterable[Literal]) -> list[Atom]:
    return [goal for goal in goals if isinstance(goal, Atom) and not goal.negations]


def _assigned(goal: Literal) -> list[str]:
    """The variables that an equation may give a value."""
    if isinstance(goal, Comparison) and goal.ops == ("=",) and not goal.negated:
        return variables_in(goal.terms)
    if isinstance(goal, Aggregate) and not goal.negations:
        return [term.name for op, term in goal.guards if op == "=" and isinstance(term, Variable)]
    return []


def _has_range(term: Term | Literal) -> bool:
    return any(isinstance(node, Operation) and node.op == ".." for node in descend([term]))


def _recoverable(term: Term, known: set[str]) -> list[str]:
    """The variables whose values follow from the term's value."""
    if isinstance(term, Variable):
        return [term.name]
    if isinstance(term, Compound):
        return [name for arg in term.args for name in _recoverable(arg, known)]
    if isinstance(term, Operation) and not _has_range(term):
        unknown = [arg for arg in term.args if not known.issuperset(variables_in([arg]))]
        scales = term.op == "*" and any(isinstance(arg, Constant) and arg.value != 0 for arg in term.args)
        if len(unknown) == 1 and (scales or term.op in ("+", "-", "neg")):
            return _recoverable(unknown[0], known)
    return []


def _unequal(a: Term, b: Term) -> bool:
    if isinstance(a, Compound) and isinstance(b, Compound):
        return (a.name, len(a.args)) != (b.name, len(b.args)) or any(map(_unequal, a.args, b.args))
    if isinstance(a, Constant) and isinstance(b, Constant):
        return a != b
    for x, y in (a, b), (b, a):
        if isinstance(x, Compound) and isinstance(y, Constant):
            return not isinstance(y.value, tuple) or (y.value[0], len(y.value) - 1) != (x.name, len(x.args))
    return False


class _OriginLayout(NamedTuple):
    """What some arguments hold of an origin: at each place a constant, the index of a part of it, or None."""

    root: str
    size: int  # of the origin, in parts
    places: tuple[Constant | int | None, ...]


class _Origins:
    """An origin is a table's row, or an atom that stands for a group of rows or for a choice among them."""

    def __init__(self, linter: Linter) -> None:
        model, program = linter.priced, linter.engine.program
        self.statements: list[Statement] = []  # they define a copy of each predicate that carries the origin
        self._layouts: dict[Signature, set[_OriginLayout]] = defaultdict(set)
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
        while size < (size := sum(map(len, self._layouts.values()))):
            linter.budget.check()
            copies = [copy for item in rules for copy in self._follow(item)]
        self.statements += copies

    def _begin(self, predicate: Signature, size: int, near: Statement | None) -> None:
        name, arity = predicate
        layout = _OriginLayout(name, size, tuple(at if at < size else None for at in range(arity)))
        if near and layout not in self._layouts[predicate]:
            self._layouts[predicate].add(layout)
            atom = Atom(name, tuple(Variable(f"V{at}") for at in range(arity)))
            head = _with_origin(atom, Compound(name.replace("-", "#"), atom.args[:size]))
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
            layouts = self._carried(carrier, head.args)
            if head is not statement.head or (groups and not all(map(_is_whole, layouts))):
                self._begin(head.signature, len(head.args), statement)
            else:
                self._layouts[head.signature] |= layouts
                yield replace(statement, head=_with_origin(head), body=_through(body, carrier))

    def _is_row(self, atom: Atom) -> bool:
        """Counting choices or groups by a key, such as the days with some shift, loses nothing."""
        return any(layout.root in self._tables for layout in self._layouts[atom.signature])

    def _carrier(
        self, body: Sequence[Literal], terms: Sequence[Term], weight: Term | None = None
    ) -> Atom | None:
        """Of the atoms with an origin, the one that the terms are most about."""
        weighty = _linked([goal for goal in body if isinstance(goal, Comparison)], [weight] if weight else [])
        used = set(variables_in(terms))

        def rank(atom: Atom) -> tuple[bool, bool, int]:
            names = set(variables_in([atom]))
            return bool(names & weighty), all(map(_is_whole, self._carried(atom, terms))), len(names & used)

        atoms = [
            a for a in body if isinstance(a, Atom) and not a.negations and self._layouts.get(a.signature)
        ]
        return max(atoms, key=rank, default=None)

    def _carried(self, atom: Atom, terms: Sequence[Term]) -> set[_OriginLayout]:
        """What the terms hold of each origin that the atom can have."""
        found = set()
        for layout in self._layouts[atom.signature]:
            held = [
                (arg, place) for arg, place in zip(atom.args, layout.places, strict=True) if place is not None
            ]
            if not any(isinstance(a, Constant) and isinstance(p, Constant) and a != p for a, p in held):
                known: dict[Term, Constant | int] = {
                    arg: place for arg, place in held if isinstance(arg, Variable) and arg.name != "_"
                }
                places = tuple(term if isinstance(term, Constant) else known.get(term) for term in terms)
                found.add(layout._replace(places=places))
        return found

    def elements(self, statement: Statement, total: Aggregate) -> Iterator[tuple[Element, Atom]]:
        """Those that range over rows, each with the atom that does so. Plain braces count distinct atoms."""
        outer = set(_global_variables(statement.body))
        for element in total.elements:
            if element.terms is not None and DISTINCT not in element.terms[1:]:
                weight = element.terms[0] if element.terms and total.function != "count" else None
                terms = (*element.terms, *map(Variable, sorted(outer)))
                carrier = self._carrier(element.condition, terms, weight)
                counts = weight is None or (isinstance(weight, Constant) and len(element.terms) > 1)
                if carrier and counts and not self._is_row(carrier):
                    continue
                if carrier and (Variable("_") in carrier.args or set(variables_in([carrier])) - outer):
                    yield element, carrier

    def is_keyed(self, statement: Statement, total: Aggregate) -> bool:
        outer = tuple(map(Variable, _global_variables(statement.body)))
        layouts = [
            layout
            for element, carrier in self.elements(statement, total)
            for layout in self._carried(carrier, (*outer, *_flat(element.terms or ())))
        ]
        return all(_tell_apart(a, b) for a, b in combinations_with_replacement(layouts, 2))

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


def _is_whole(layout: _OriginLayout) -> bool:
    return set(range(layout.size)) <= set(layout.places)


def _tell_apart(a: _OriginLayout, b: _OriginLayout) -> bool:
    """Whether equal tuples of these layouts must have the same origin."""
    pairs = list(zip(a.places, b.places, strict=False))
    if len(a.places) != len(b.places) or any(type(x) is type(y) is Constant and x != y for x, y in pairs):
        return True
    return a[:2] == b[:2] and set(range(a.size)) <= {x for x, y in pairs if x == y}


def _with_origin(atom: Atom, origin: Term = _ORIGIN) -> Atom:
    return Atom(f"#from{atom.name}", (origin, *atom.args))


def _through(body: Sequence[Literal], carrier: Atom) -> tuple[Literal, ...]:
    return tuple(_with_origin(carrier) if goal is carrier else goal for goal in body)


def _linked(body: Sequence[Literal], terms: Iterable[Term]) -> set[str]:
    """The variables of the terms, and those that the body's plain literals tie to them."""
    groups = [set(variables_in([goal])) for goal in body if isinstance(goal, Atom | Comparison)]
    found = set(variables_in(terms))
    while more := set().union(*(group for group in groups if group & found)) - found:
        found |= more
    return found


class _Total(NamedTuple):
    statement: Statement
    aggregate: Aggregate
    is_cost: bool  # it adds up all the preferences


_Pairs = list[tuple[_Addend, _Addend]]


def keyless_checks(linter: Linter) -> Iterator[LintCheck]:
    origins, amounts = _Origins(linter), _Amounts(linter.model)
    for statement in linter.priced.statements:
        for aggregate in statement.head, *statement.body:
            linter.budget.check()
            if not isinstance(aggregate, Aggregate) or aggregate.function in ("min", "max"):
                continue
            total = _Total(statement, aggregate, (TOTAL_COST, 2) in derived(statement))
            by_row = aggregate is not statement.head and not origins.is_keyed(statement, aggregate)
            by_row = by_row and not (total.is_cost and origins.are_keyed(linter.model.statements))
            pairs = [] if aggregate.function == "count" else _suspects(linter, amounts, total)
            if by_row or pairs:
                question = (
                    f"this `#{aggregate.function}` keeps every two {'rows' if by_row else 'amounts'} apart"
                )
                run = partial(_keyless, linter, origins if by_row else None, total, pairs)
                yield LintCheck(question, run, statement.span)


def _suspects(linter: Linter, amounts: _Amounts, total: _Total) -> _Pairs:
    outer = set() if total.is_cost else set(_global_variables(total.statement.body))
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


def _scope(statement: Statement, total: Aggregate) -> tuple[Compound, Statement]:
    """What tells one instance of the total from another, and the rule that says where it is worked out."""
    inner = set(variables_in(total.elements))
    scope = Compound("", tuple(Variable(name) for name in _global_variables(statement.body) if name in inner))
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


def _amount_probes(total: _Total, addends: list[_Addend], pairs: _Pairs) -> Iterator[Statement]:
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
) -> tuple[Facts, Any] | None:
    """A case on which the probes find two things with one tuple, and the first such pair."""
    engine = Engine(with_probes(linter.priced, probes, {_MERGED: 2}), budget)

    def probe(inquiry: Inquiry) -> World | None:
        worlds = Worlds(inquiry)
        return worlds.find(worlds.admitted, ~worlds.violated, worlds.has_any(_MERGED))

    world = search(Inquiry(engine, Question(outputs=(_MERGED,)), {}, budget), probe, _MOST_ROWS)
    return None if world is None else (world.facts(), min(world.atoms(_MERGED), key=order))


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


def _report(linter: Linter, total: _Total, statement: Statement, merged: str, key: str, case: Facts) -> None:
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
