"""A body's goals in the order of evaluation, with what each step needs worked out once."""

from __future__ import annotations

from asp_policy._language.binding import assigned_side, schedule
from asp_policy._language.clauses import WILDCARD, Body, Goal, Test, variables
from asp_policy._language.syntax import Atom, Compound, Term, Variable


class Step:
    __slots__ = ("binders", "binds", "goal", "known", "patterns", "positions", "probes", "sides")

    def __init__(self, goal: Goal, binds: frozenset[str], known: frozenset[str]) -> None:
        self.goal = goal
        self.binds = binds
        self.known = known  # before the step
        self.sides = assigned_side(goal, known) if binds and isinstance(goal, Test) else None
        self.probes: list[Term] = []  # an atom's arguments that are known, and so looked up
        self.positions: tuple[int, ...] = ()
        self.binders: list[tuple[int, str]] = []  # those that are a new variable
        self.patterns: list[tuple[int, Term]] = []  # the rest, wildcards apart
        for position, term in enumerate(goal.args if isinstance(goal, Atom) else ()):
            if known.issuperset(variables([term])) and not _has_wildcard(term):
                self.probes.append(term)
                self.positions += (position,)
            elif isinstance(term, Variable) and all(term.name != name for _, name in self.binders):
                self.binders += [] if term == WILDCARD else [(position, term.name)]
            else:
                self.patterns.append((position, term))


class Plan:
    """A goal with a variable that nothing binds is left out. That happens only in what follows a fault."""

    __slots__ = ("_inner", "_rest", "_scope", "known", "steps")

    def __init__(
        self, body: Body, known: frozenset[str], first: Atom | None = None, scope: Body = ()
    ) -> None:
        self._scope = scope or body
        self._rest: dict[int, Plan] = {}
        self._inner: dict[tuple[int, frozenset[str]], Plan] = {}
        self.steps = []
        for goal, binds in schedule(body, known, first, scope).steps:
            self.steps.append(Step(goal, binds, known))
            known = known | binds if binds else known
        self.known = known

    def after(self, index: int) -> Plan:
        """The later steps, as far as they can go without the step at `index`."""
        if index not in self._rest:
            goals = tuple(step.goal for step in self.steps[index + 1 :])
            self._rest[index] = Plan(goals, self.steps[index].known, scope=self._scope)
        return self._rest[index]

    def inner(self, body: Body, known: frozenset[str]) -> Plan:
        """The plan for one of the local scopes of this plan's clause."""
        key = id(body), known
        if key not in self._inner:
            self._inner[key] = Plan(body, known)
        return self._inner[key]


def _has_wildcard(term: Term) -> bool:
    return any(_has_wildcard(arg) for arg in term.args) if isinstance(term, Compound) else term == WILDCARD
