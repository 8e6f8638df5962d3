"""The ways in which a clause can be a fault, each as a body that holds exactly where it is one, or may be."""

from __future__ import annotations

from collections.abc import Iterator

from asp_policy._demand.joins import MISORDERED, UNDEFINED
from asp_policy._model.clauses import Between, Body, Clause, Forall, Goal, Test, Total, own_terms, schedule
from asp_policy._model.program import as_number
from asp_policy._syntax.tree import Constant, Operation, Term

_ZERO = Constant(0)


def fault_bodies(clause: Clause) -> list[Body]:
    scopes = [(clause.body, ()), *((o.condition + o.spread, clause.body) for o in clause.options)]
    return [body for own, outer in scopes for body in _in_scope(own, outer)]


def _in_scope(body: Body, outer: Body) -> Iterator[Body]:
    """A later goal that may be a fault itself is left out, or two faults would each hide the other."""
    known = schedule(outer).bound
    guards_first = tuple(sorted(body, key=_computes))
    order = [step.goal for step in schedule(guards_first, known, scope=outer + body).steps]
    order += [goal for goal in body if not any(goal is other for other in order)]
    for at, goal in enumerate(order):
        others = (
            *outer,
            *order[:at],
            *(later for later in order[at + 1 :] if not (_own_tests(later) or isinstance(later, Total))),
        )
        tests = [(others, test) for test in _own_tests(goal)]
        if isinstance(goal, Forall):
            yield from _in_scope(goal.condition, others)
            yield from _in_scope(goal.then, others + goal.condition)
        for terms, condition in goal.elements if isinstance(goal, Total) else ():
            yield from _in_scope(condition, others)
            tests += [(others + condition, test) for test in _weight_tests(goal, terms)]  # type: ignore[arg-type]
        for goals, test in tests:
            # As in the grounder, the goals that need the operation's result are left out.
            steps = [step.goal for step in schedule((*goals, test), scope=outer + body).steps]
            if any(step is test for step in steps):
                yield tuple(steps)


def _computes(goal: Goal) -> bool:
    return Operation in map(type, own_terms(goal))


def _undefined(term: Term) -> Test:
    return Test(term, UNDEFINED, _ZERO)


def _own_tests(goal: Goal) -> list[Test]:
    if isinstance(goal, Between):
        return [_undefined(Operation("~", (end,))) for end in (goal.low, goal.high)]  # which must be whole
    if isinstance(goal, Total) and goal.function not in ("min", "max"):
        return [Test(limit, MISORDERED, _ZERO) for op, limit in goal.guards if op not in ("=", "!=")]
    if not isinstance(goal, Test):
        return []
    tests = [_undefined(term) for term in (goal.left, goal.right) if isinstance(term, Operation)]
    return tests + [Test(goal.left, MISORDERED, goal.right)] * (goal.op not in ("=", "!="))


def _weight_tests(total: Total, terms: tuple[Term, ...]) -> list[Test]:
    if not terms or total.function == "count":
        return []
    if total.function in ("min", "max"):
        return [Test(terms[0], MISORDERED, limit) for op, limit in total.guards if op not in ("=", "!=")]
    return [_undefined(as_number(terms[0]))]
