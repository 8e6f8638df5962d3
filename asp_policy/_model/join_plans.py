"""The steps in which the grounder joins a body: what each looks up, binds and tests."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from asp_policy._model.clauses import (
    WILDCARD,
    Body,
    Clause,
    Goal,
    Test,
    Total,
    assigned_side,
    linear_form,
    occurrences,
    own_terms,
    schedule,
    variables,
)
from asp_policy._syntax.tree import (
    Atom,
    Compound,
    Constant,
    Operation,
    Term,
    Variable,
)


class JoinStep:
    __slots__ = (
        "binders",
        "binds",
        "goal",
        "key",
        "known",
        "patterns",
        "positions",
        "probes",
        "sides",
        "whole",
    )

    def __init__(self, goal: Goal, binds: frozenset[str], known: frozenset[str]) -> None:
        self.goal = goal
        self.binds = binds
        self.known = known  # before the step
        self.sides = assigned_side(goal, known) if binds and isinstance(goal, Test) else None
        self.probes: list[Term] = []  # an atom's arguments that are known, and so looked up
        self.positions: tuple[int, ...] = ()
        self.binders: list[tuple[int, str]] = []  # those that are a new variable
        self.patterns: list[tuple[int, Term]] = []  # the rest, wildcards apart
        # Two terms that a test sets equal: one in the binders, which indexes the rows, and a known one.
        self.key: tuple[Term, Term] | None = None
        self.whole: Container[str] = ()  # binders that may stand for all of an enum's members at once
        for position, term in enumerate(goal.args if isinstance(goal, Atom) else ()):
            if type(term) is Variable and term.name in binds and not self.binders:
                self.binders.append((position, term.name))
            elif type(term) is Constant or (known.issuperset(variables([term])) and not _has_wildcard(term)):
                self.probes.append(term)
                self.positions += (position,)
            elif isinstance(term, Variable) and all(term.name != name for _, name in self.binders):
                self.binders += [] if term == WILDCARD else [(position, term.name)]
            else:
                self.patterns.append((position, term))


class JoinPlan:
    """A goal with a variable that nothing binds is left out. That happens only in what follows a fault."""

    __slots__ = ("_inner", "_rest", "_scope", "known", "steps")

    def __init__(
        self, body: Body, known: frozenset[str], first: Atom | None = None, scope: Body = ()
    ) -> None:
        self._scope = scope or body
        self._rest: dict[int, JoinPlan] = {}
        self._inner: dict[tuple[int, frozenset[str]], JoinPlan] = {}
        self.steps = []
        binder = None
        for goal, binds in schedule(body, known, first, scope).steps:
            self.steps.append(JoinStep(goal, binds, known))
            if binds:
                known, binder = known | binds, self.steps[-1]
            elif type(goal) is Test and goal.op == "=" and binder and binder.known and not binder.key:
                binder.key = _index_key(goal, binder)
        self.known = known

    def after(self, index: int) -> JoinPlan:
        """The later steps, as far as they can go without the step at `index`."""
        if index not in self._rest:
            goals = tuple(step.goal for step in self.steps[index + 1 :])
            self._rest[index] = JoinPlan(goals, self.steps[index].known, scope=self._scope)
        return self._rest[index]

    def inner(self, body: Body, known: frozenset[str]) -> JoinPlan:
        """The plan for one of the local scopes of this plan's clause."""
        key = id(body), known
        if key not in self._inner:
            self._inner[key] = JoinPlan(body, known)
        return self._inner[key]


def _index_key(test: Test, step: JoinStep) -> tuple[Term, Term] | None:
    """Separates the sides of an equality, as `X1 - X2 = Y1 - Y2` into `X2 - Y2` and `X1 - Y1`."""
    new = {name for _, name in step.binders}
    for own, other in (test.left, test.right), (test.right, test.left):
        if new >= set(variables([own])) and step.known >= set(variables([other])) and variables([own]):
            return own, other
    form = linear_form(Operation("-", (test.left, test.right)))
    if not form or new.isdisjoint(form[0]) or not form[0].keys() <= new | step.known:
        return None
    sides: list[Term] = [Constant(0), Constant(-form[1])]
    for name, factor in form[0].items():
        part = Operation("*", (Constant(factor), Variable(name)))
        sides[name not in new] = Operation("+" if name in new else "-", (sides[name not in new], part))
    return sides[0], sides[1]


def only_compared(clause: Clause) -> set[str]:
    """The variables that one atom binds, and that otherwise stand only as a side of `=` or `!=`."""
    tests = [goal for goal in clause.body if type(goal) is Test and goal.op in ("=", "!=")]
    if not any(type(test.left) is type(test.right) is Variable for test in tests):
        return set()
    uses = occurrences(clause)
    plain = [test for test in tests if {type(test.left), type(test.right)} <= {Variable, Constant}]
    compared = Counter(variables(term for test in plain for term in own_terms(test)))
    return {name for name, count in compared.items() if uses[name] == count + 1}


def _has_wildcard(term: Term) -> bool:
    return any(_has_wildcard(arg) for arg in term.args) if isinstance(term, Compound) else term == WILDCARD


def computed_variables(plan: JoinPlan) -> set[str]:
    """The variables whose values the clause works out, as opposed to those that it looks up."""
    computed: set[str] = set()
    for step in plan.steps:
        if isinstance(step.goal, Total):
            computed |= step.binds
        elif isinstance(step.goal, Test) and step.sides:
            pattern, source = step.sides
            if Operation in (type(pattern), type(source)) or computed.intersection(variables([source])):
                computed |= step.binds
    return computed
