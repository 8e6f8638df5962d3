"""Finds at once all the values of one input for which an output may hold, by making the value an argument."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import replace
from typing import NamedTuple

from asp_policy._base.graphs import reachable
from asp_policy._model.clauses import (
    WILDCARD,
    Clause,
    Goal,
    Test,
    atoms_in,
    own_terms,
    schedule,
    variables,
)
from asp_policy._model.program import predicates_read
from asp_policy._syntax.tree import Atom, Compound, Operation, Signature, Term, Variable

VALUE = Variable("#value")


class Lifted(NamedTuple):
    clauses: list[Clause]
    varying: set[Signature]  # the predicates that depend on the input
    listed: set[Signature]  # those of them whose rules list its values. They have it as a first argument
    inexact: set[Signature]  # those that may have too many, as a condition was left out


def lifted_atom(atom: Atom, value: Term = VALUE) -> Atom:
    return Atom(f"#for {atom.name}", (value, *atom.args))


def lifted(clauses: Iterable[Clause], varied: Signature, presence: Signature) -> Lifted:
    readers: dict[Signature, list[Signature]] = defaultdict(list)
    for clause in (clauses := list(clauses)):
        for predicate in predicates_read(clause):
            readers[predicate].append(clause.heads[0].signature)
    varying = reachable(readers, [varied, presence])
    own = [clause for clause in clauses if clause.heads[0].signature in varying]
    listed = varying - {varied, presence}
    while True:
        rewritten = {clause: _lifted(clause, varied, varying, listed) for clause in own}
        unlisted = {clause.heads[0].signature for clause, new in rewritten.items() if new is None}
        if listed.isdisjoint(unlisted):
            break
        listed -= unlisted
    kept = {old: new for old, new in rewritten.items() if new and old.heads[0].signature in listed}
    inexact = [old.heads[0].signature for old, (_, is_exact) in kept.items() if not is_exact]
    others = [clause for clause in clauses if clause.heads[0].signature not in varying]
    return Lifted([*others, *(new for new, _ in kept.values())], varying, listed, reachable(readers, inexact))


def _lifted(
    clause: Clause, varied: Signature, varying: Set[Signature], listed: Set[Signature]
) -> tuple[Clause, bool] | None:
    """With whether it is exact. None if what is left of the body does not give the input a value."""
    reads = [
        g.args[0] for g in clause.body if isinstance(g, Atom) and g.signature == varied and not g.negations
    ]
    value = next((term for term in reads if isinstance(term, Variable) and term != WILDCARD), VALUE)
    goals: list[Goal] = []
    is_exact = True
    for goal in clause.body:
        if varying.isdisjoint(atom.signature for atom in atoms_in([goal])):
            goals.append(goal)
        elif isinstance(goal, Atom) and goal.signature == varied and not isinstance(goal.args[0], Compound):
            if goal.args[0] != WILDCARD and (goal.args[0] != value or goal.negations == 1):
                goals.append(Test(value, "!=" if goal.negations == 1 else "=", goal.args[0]))
            is_exact &= goal.args[0] != WILDCARD or goal.negations != 1
        elif isinstance(goal, Atom) and goal.signature in listed and not goal.negations:
            goals.append(lifted_atom(goal, value))
        else:
            is_exact = False
    order = schedule(tuple(goals), scope=clause.body)
    head = lifted_atom(clause.heads[0], value)
    # To solve `N = X * 2` for X would miss a fraction, where the input may have one.
    sides = (
        t
        for goal, binds in order.steps
        if isinstance(goal, Test)
        for t in own_terms(goal)
        if binds & {*variables([t])}
    )
    if not order.bound.issuperset(variables(head.args)) or any(isinstance(t, Operation) for t in sides):
        return None
    body = tuple(step.goal for step in order.steps)
    return replace(clause, body=body, head=head), is_exact and len(body) == len(goals)
