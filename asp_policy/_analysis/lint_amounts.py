"""Which elements of a sum may give one tuple for two amounts, as far as their text tells.

An amount is known by the atoms that its weight is read from. If the tuple has a key, any other variable is a
witness, and may be left out. If the tuple is a bare weight, every instance is an amount of its own.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count, product

from asp_policy._analysis.rewriting import derived, mapped, variables_in
from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget
from asp_policy._model.model import Model
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Literal,
    Operation,
    Signature,
    Statement,
    Term,
    Variable,
    descend,
)

_DEPTH = 3  # of the definitions that are looked into
_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}


@dataclass(frozen=True, eq=False)
class Addend:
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


class Amounts:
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
    ) -> Addend:
        condition = self._named(body)
        atoms, local = (
            _positive(condition),
            [name for name in global_variables(condition) if name not in outer],
        )
        if not keyed:
            return Addend(statement, tuple(terms), condition, object(), tuple(atoms), tuple(local))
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
        return Addend(statement, tuple(terms), condition, reading, sources, tuple(sorted(weighty - read)))

    def suspects(
        self, addends: Sequence[Addend], outer: set[str], budget: Budget
    ) -> Iterator[tuple[Addend, Addend]]:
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
        known, size, shared = set(outer), -1, set(global_variables(goals))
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

    def _may_meet(self, a: Addend, b: Addend, outer: set[str]) -> bool:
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
        if any(isinstance(node, Operation) and node.op == ".." for node in descend([x])):
            return False
        if isinstance(x, Comparison) and isinstance(y, Comparison):
            return len(x.ops) == 1 and y == replace(x, ops=(_OPPOSITE[x.ops[0]],))
        if not (isinstance(x, Atom) and isinstance(y, Atom)) or x.negations or x.signature != y.signature:
            return False
        if y.negations:
            return y.negations == 1 and x.args == y.args
        return self._key(x) == self._key(y) and any(map(_unequal, x.args, y.args))


def global_variables(body: Sequence[Literal]) -> list[str]:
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


def _has_range(term: Term) -> bool:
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
