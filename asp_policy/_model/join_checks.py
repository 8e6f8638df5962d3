"""Finds a lookup that matches more than is meant: by a misspelt variable, by null, or by finding no row."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from asp_policy._model.clashes import comparable
from asp_policy._model.corrections import extent, fix_of, with_line
from asp_policy._model.model import NULL
from asp_policy._model.slips import Spellings, folded
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.supplies import Supplies, binders
from asp_policy._model.types import Scope, Types
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Element,
    Literal,
    Symbol,
    Term,
    Variable,
    descend,
    parts,
    read_atoms,
    variables_in,
)

_ORDERS = ("<", "<=", ">", ">=")
_MOST_FOLLOWED = 30  # helpers through which a limit is followed
_SUFFIX = re.compile(r"(?:\d+|'+|(?<=[a-z])[A-Z]|_[A-Za-z])$")  # as `Rate2` and `RateB` have


class JoinChecker:
    def __init__(self, program: Unchecked, types: Types, supplies: Supplies, problems: Problems) -> None:
        self._program = program
        self._types = types
        self._supplies = supplies
        self._problems = problems
        columns = [kind for item in program.inputs.values() for _, kind in item.type.columns]
        self._has_nulls = any(kind.optional for kind in columns)
        self._has_extremes = bool(columns) and any(
            "#min" in entry.parsed.tokens or "#max" in entry.parsed.tokens for entry in program.entries
        )

    def check(self, entry: Entry) -> None:
        uses = Counter(token for token in entry.parsed.tokens if token[:1].isupper())
        lone = [name for name, count in uses.items() if count == 1 and len(name) > 2]
        if not (lone or self._has_nulls or self._has_extremes):
            return
        spellings = Spellings(uses if lone else ())
        for goals in _scopes(entry):
            self._problems.budget.check()
            scope = self._types.scope(goals, {})
            for name in lone:
                for other in spellings.near(name):
                    self._check_spelling(entry, goals, scope, name, other, is_sure=other in lone)
            if self._has_nulls:
                self._check_nulls(entry, goals, scope)
            if self._has_extremes:
                self._check_limits(entry, goals, scope)

    def finish(self) -> None:
        """Each statement is judged alone."""

    # A misspelt variable

    def _check_spelling(
        self, entry: Entry, goals: Sequence[Literal], scope: Scope, name: str, other: str, *, is_sure: bool
    ) -> None:
        """`name` is used once. `Payer` and `Payee` are two things in one atom, or if both are declared."""
        ours, theirs = (binders(Variable(each), goals) for each in (name, other))
        if not (ours and theirs) or ours[0] in theirs or _SUFFIX.sub("", name) == _SUFFIX.sub("", other):
            return
        is_known, is_other_known = (folded(each) in self._names for each in (name, other))
        if is_known and (is_sure or is_other_known):
            return
        tokens = entry.parsed.tokens
        if is_sure and not is_other_known and tokens.index(name) < tokens.index(other):
            return  # the second of the two is reported
        if not comparable(*(self._types.of(Variable(each), scope) for each in (name, other))):
            return
        term = ours[0].args[ours[0].args.index(Variable(name))]
        at = extent(self._program, entry, term)
        fix = fix_of(at and at.replaced(other))
        message = f"`{name}` is used only once, so it matches every value"
        advice = with_line(f"did you mean `{other}`?", fix) + "; for any value, write `_`"
        if is_sure:
            self._problems.error("lone-variable", message, entry.span(term), advice, fix)
        else:
            self._problems.warn("lone-variable", message, entry.span(term), advice)

    @cached_property
    def _names(self) -> set[str]:
        """Of the predicates and columns, after which variables are often named."""
        declared = self._program.inputs | self._program.outputs
        columns = (name for item in declared.values() for name, _ in item.type.columns)
        return {*map(folded, [*declared, *columns, *(name for name, _ in self._program.derived)])}

    # Null is equal to null

    def _check_nulls(self, entry: Entry, goals: Sequence[Literal], scope: Scope) -> None:
        tested = _compared_with(goals, NULL)
        nullable = {name for name, held in scope.items() if held.may_be_null} - tested
        cells = [
            (arg, goal)
            for goal in goals
            if isinstance(goal, Atom)
            for arg, held in zip(goal.args, self._types.arguments(goal), strict=True)
            if isinstance(arg, Variable) and arg.name in nullable and held.may_be_null
        ]
        first: dict[Term, Atom] = {}
        joined = [arg for arg, atom in cells if first.setdefault(arg, atom) is not atom]
        for goal in goals:
            if isinstance(goal, Comparison) and goal.ops in (("=",), ("!=",)) and {*goal.terms} <= {*first}:
                joined += [term for term in goal.terms[:1] if isinstance(term, Variable)]
        for arg in dict.fromkeys(joined):
            message = (
                f"`{arg.name}` may be null on both sides, and two cells with no value then count as equal"
            )
            advice = f"add `{arg.name} != null`, and give null a rule of its own if it needs one"
            self._problems.warn("null-join", message, entry.span(arg), advice)

    # The least or greatest of no rows

    def _check_limits(self, entry: Entry, goals: Sequence[Literal], scope: Scope) -> None:
        for goal in goals:
            if isinstance(goal, Aggregate):
                for op, term in goal.guards:
                    if op in _ORDERS:
                        self._check_limit(entry, goal, goals, term, scope)
            elif isinstance(goal, Comparison):
                for left, op, right in zip(goal.terms, goal.ops, goal.terms[1:], strict=False):
                    for limit, term in ((left, right), (right, left)) if op in _ORDERS else ():
                        for total, around in self._totals(limit, goals, goals, set()):
                            self._check_limit(entry, total, around, term, scope)

    def _totals(
        self, term: Term, goals: Sequence[Literal], around: Sequence[Literal], seen: set[object]
    ) -> Iterator[tuple[Aggregate, Sequence[Literal]]]:
        """The aggregates that give a variable its value, each with all that holds on the way from it."""
        if not isinstance(term, Variable) or term.name in _compared_with(goals, SUPREMUM, INFIMUM):
            return
        for goal in goals:
            if isinstance(goal, Aggregate) and goal.guards == (("=", term),):
                yield goal, around
        for atom in binders(term, goals):
            at = atom.args.index(term)
            is_new = (atom.signature, at) not in seen and len(seen) < _MOST_FOLLOWED
            if is_new and self._types.arguments(atom)[at].may_be_infinite:
                seen.add((atom.signature, at))
                for way in self._supplies.derivations(atom):
                    self._problems.budget.check()
                    yield from self._totals(way.head.args[at], way.goals, (*around, *way.goals), seen)

    def _check_limit(
        self, entry: Entry, total: Aggregate, around: Sequence[Literal], term: Term, scope: Scope
    ) -> None:
        """Warns where a table gives a limit for a fact. The `#max` of a case's own rows is seldom one."""
        if total.function not in ("min", "max") or not total.elements:
            return
        counts = (goal for goal in around if isinstance(goal, Aggregate) and goal.function == "count")
        required = (*around, *descend(counts))
        asked = {goal.name for goal in required if isinstance(goal, Atom) and not goal.negations}
        tables = set()
        for element, weight in zip(total.elements, self._types.entries(total, {}), strict=False):
            table = self._program.inputs.get(weight.place.name) if weight.place else None
            if not (table and table.type.columns and (table.is_data or total.function == "min")):
                return
            read = {goal.name for goal in element.condition if isinstance(goal, Atom)} - self._scalars
            if not read.isdisjoint(asked | self._missed):
                return
            tables.add(table.name)
        origins = (self._types.of(Variable(name), scope).place for name in variables_in([term]))
        if tables and any(origin and origin.name not in tables for origin in origins):
            value, side = ("#sup", "below") if total.function == "min" else ("#inf", "above")
            message = (
                f"with no matching row of `{min(tables)}`, the `#{total.function}` is `{value}`, "
                f"and every value is {side} it"
            )
            advice = f"require a row, or test for `{value}` and say what holds then"
            self._problems.warn("no-rows", message, entry.span(term), advice)

    @cached_property
    def _scalars(self) -> set[str]:
        return {name for name, item in self._program.inputs.items() if not item.type.columns}

    @cached_property
    def _missed(self) -> set[str]:
        """The predicates for whose absence some rule provides."""
        atoms = (atom for entry in self._program.entries for atom, _ in read_atoms(entry.statement))
        return {atom.name for atom in atoms if atom.negations and Variable("_") in atom.args}


def _scopes(entry: Entry) -> Iterator[tuple[Literal, ...]]:
    """The body, and then the body with each condition."""
    statement = entry.statement
    yield statement.body
    around = [goal for goal in statement.body if isinstance(goal, Atom | Comparison)]
    for node in descend(parts(statement.head, statement.body)):
        if isinstance(node, Element | Conditional) and node.condition:
            yield (*around, *node.condition)


def _compared_with(goals: Sequence[Literal], *values: Symbol) -> set[str]:
    constants = set(map(Constant, values))
    tests = (goal for goal in goals if isinstance(goal, Comparison) and not constants.isdisjoint(goal.terms))
    return set(variables_in(tests))
