"""Chooses the order of a join, and the arguments by which a recursion is entered, from the tables' sizes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from math import inf
from typing import NamedTuple

from asp_policy._base.graphs import components
from asp_policy._base.limits import Budget
from asp_policy._model.clauses import (
    WILDCARD,
    Between,
    Body,
    Clause,
    Goal,
    Test,
    Total,
    assigned_side,
    assigns,
    atoms_in,
    own_terms,
    used_variables,
    variables,
)
from asp_policy._model.tables import Positions, Statistics
from asp_policy._syntax.tree import Atom, Compound, Operation, Signature, Term, Variable, descend

_ROUNDS = 3  # of a recursion that an estimate follows
_PER_RANGE = 10
_WORTH_SHARING = 4  # how much more work an entry with fewer arguments may be, since more calls reuse it


class Step(NamedTuple):
    goal: Goal
    positions: Positions = ()  # those by which an atom is looked up


class Plan(NamedTuple):
    steps: list[Step]  # without the goals that have a variable which nothing binds
    work: float  # about how many bindings it goes through, at its widest


class Planner:
    """`statistics` are those of every predicate that is not derived."""

    def __init__(
        self, rules: Mapping[Signature, Sequence[Clause]], statistics: Mapping[Signature, Statistics]
    ) -> None:
        self.rules = rules
        self.reads = {p: [a.signature for c in some for a in atoms_in(c.body)] for p, some in rules.items()}
        self.loops = {
            predicate: frozenset(part)
            for part in components(self.reads, Budget(inf))
            if len(part) > 1 or part[0] in self.reads[part[0]]
            for predicate in part
        }
        self._statistics = statistics
        self._work: dict[tuple[Signature, Positions, int], float] = {}
        self._computed = {loop: self._computed_in(loop) for loop in set(self.loops.values())}

    def _computed_in(self, loop: Set[Signature]) -> set[tuple[Signature, int]]:
        """Arguments that a recursion works out. To ask by one could lead on without end."""
        found = set[tuple[Signature, int]]()
        for clause in (clause for predicate in loop for clause in self.rules[predicate]):
            tests = (goal for goal in clause.body if isinstance(goal, Test) and goal.op == "=")
            built = set(variables(term for test in tests for term in own_terms(test)))
            for atom in (*clause.heads, *atoms_in(clause.body)):
                found.update(
                    (atom.signature, at)
                    for at, arg in enumerate(atom.args)
                    if isinstance(arg, Compound) or (isinstance(arg, Variable) and arg.name in built)
                )
        return found

    def plan(
        self, body: Body, known: Iterable[str], loop: Set[Signature] = frozenset(), rounds: int = _ROUNDS
    ) -> Plan:
        """Tests come as early as they can, and else the goal with the fewest answers.

        `loop` is the recursion that the body belongs to, of which `rounds` are left to follow.
        """
        bound = set(known)
        shared = bound.union(*(variables(own_terms(goal)) for goal in body))
        waiting = [(goal, used_variables(goal, shared)) for goal in body]
        steps, width, work = [], 1.0, 1.0
        while waiting:
            options = []
            for at, (goal, uses) in enumerate(waiting):
                is_test = uses <= bound
                if isinstance(goal, Atom) and (is_test or not goal.negations):
                    left = rounds - 1 if goal.signature in loop else _ROUNDS
                    positions, cost = self.entry(goal.signature, known_positions(goal, bound), left)
                    options.append((not (is_test and cost <= _PER_RANGE), cost, at, positions))
                elif (price := 0 if is_test else _binding_cost(goal, bound, shared)) is not None:
                    options.append((not is_test, price, at, ()))
            if not options:
                break
            _, cost, at, positions = min(options)
            goal, uses = waiting.pop(at)
            steps.append(Step(goal, positions))
            work = max(work, width * min(cost, 1e12))
            width *= 1 if uses <= bound else max(1, min(cost, 1e12))
            bound |= uses
        return Plan(steps, work)

    def entry(self, predicate: Signature, known: Positions, rounds: int = _ROUNDS) -> tuple[Positions, float]:
        """The best of the known arguments to ask by, and what that costs. The others are tested after."""
        options = [known]
        if loop := self.loops.get(predicate):
            usable = tuple(at for at in known if (predicate, at) not in self._computed[loop])
            options = [(at,) for at in usable if len(usable) > 1] + [usable]
        costs = {positions: self._estimate(predicate, positions, rounds) for positions in options}
        best = min(options, key=lambda some: costs[some] * (_WORTH_SHARING if len(some) > 1 else 1))
        return best, costs[best]

    def _estimate(self, predicate: Signature, positions: Positions, rounds: int) -> float:
        if predicate not in self.rules:
            rows, distinct = self._statistics.get(predicate) or (0, (1,) * predicate[1])
            return (
                1 if len(positions) == predicate[1] else rows / max([1, *(distinct[at] for at in positions)])
            )
        if not rounds:
            return 1 if positions else max([1, *(each.rows for each in self._statistics.values())])
        key = predicate, positions, rounds
        if key not in self._work:
            loop = self.loops.get(predicate, frozenset())
            self._work[key] = sum(
                self.plan(c.body, variables(c.heads[0].args[at] for at in positions), loop, rounds).work
                for c in self.rules[predicate]
            )
        return self._work[key]


def _binding_cost(goal: Goal, bound: set[str], shared: set[str]) -> float | None:
    """None if the goal cannot yet give its variables values."""
    if isinstance(goal, Test) and (sides := assigned_side(goal, bound)):
        return inf if isinstance(sides[0], Operation) else 0  # solving for a variable is the last resort
    if isinstance(goal, Between) and bound.issuperset(variables((goal.low, goal.high))):
        return _PER_RANGE**3
    return _PER_RANGE if isinstance(goal, Total) and assigns(goal, bound, shared) else None


def known_positions(atom: Atom, bound: Set[str]) -> Positions:
    return tuple(at for at, arg in enumerate(atom.args) if is_known(arg, bound))


def is_known(term: Term, bound: Set[str]) -> bool:
    return all(
        node != WILDCARD and node.name in bound for node in descend([term]) if isinstance(node, Variable)
    )
