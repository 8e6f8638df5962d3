"""The normal form of rules. Only a `Test` or a `Between` computes; every other term is a plain pattern."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from asp_policy._language.syntax import Atom, Constant, Cost, Statement, Term, Variable

WILDCARD = Variable("_")


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison. An equality binds a variable that is not yet bound."""

    left: Term
    op: str
    right: Term


@dataclass(frozen=True, slots=True)
class Between:
    variable: Variable
    low: Term
    high: Term


@dataclass(frozen=True, slots=True)
class Forall:
    """Wherever `condition` holds, so does some instance of `then`."""

    condition: Body
    then: Body


@dataclass(frozen=True, slots=True)
class Total:
    """An aggregate over the distinct tuples whose conditions hold."""

    function: str
    elements: tuple[tuple[tuple[Term, ...], Body], ...]
    guards: tuple[tuple[str, Term], ...]
    negations: int = 0


Goal: TypeAlias = Atom | Test | Between | Forall | Total
Body: TypeAlias = tuple[Goal, ...]


@dataclass(frozen=True, slots=True)
class Option:
    """One side of a disjunction. For each instance of `condition`, it derives all instances of `spread`."""

    atom: Atom
    condition: Body = ()
    spread: Body = ()


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """A normal rule, a choice of one atom, a disjunction, a cost or, with none of these, a constraint."""

    statement: Statement
    body: Body
    head: Atom | None = None
    choice: bool = False
    options: tuple[Option, ...] = ()
    cost: Cost | None = None

    @property
    def heads(self) -> list[Atom]:
        return [self.head] if self.head else [option.atom for option in self.options]

    @property
    def goals(self) -> Body:
        """The body, and the conditions in the head."""
        return self.body + tuple(goal for option in self.options for goal in option.condition + option.spread)


def variables(terms: Iterable[Term]) -> list[str]:
    """Every occurrence of a named variable."""
    found: list[str] = []
    for term in terms:
        if isinstance(term, Variable):
            if term.name != "_":
                found.append(term.name)
        elif not isinstance(term, Constant):
            found += variables(term.args)
    return found


def own_terms(goal: Goal) -> tuple[Term, ...]:
    """The terms of a goal that stand outside its local scopes."""
    if isinstance(goal, Atom):
        return goal.args
    if isinstance(goal, Test):
        return goal.left, goal.right
    if isinstance(goal, Between):
        return goal.variable, goal.low, goal.high
    return tuple(term for _, term in goal.guards) if isinstance(goal, Total) else ()


def all_goals(body: Iterable[Goal]) -> Iterator[Goal]:
    """The goals of a body, with those in its local scopes."""
    for goal in body:
        yield goal
        if isinstance(goal, Forall):
            yield from all_goals(goal.condition + goal.then)
        elif isinstance(goal, Total):
            for _, condition in goal.elements:
                yield from all_goals(condition)


def inner_variables(goal: Forall | Total) -> list[str]:
    """Every occurrence of a variable in the local scopes of a goal."""
    terms = [term for terms, _ in goal.elements for term in terms] if isinstance(goal, Total) else []
    for inner in all_goals([goal]):
        if inner is not goal:
            terms += own_terms(inner)
    return variables(terms)


def atoms_in(body: Iterable[Goal]) -> Iterator[Atom]:
    return (goal for goal in all_goals(body) if isinstance(goal, Atom))
