"""A problem seen under some facts. Each question goes to the cheapest means that can answer it exactly."""

from __future__ import annotations

from functools import cached_property

from asp_policy._engine.copier import Copier
from asp_policy._engine.dead_ends import dead_end
from asp_policy._engine.estimate import Estimate
from asp_policy._engine.nodes import FALSE
from asp_policy._engine.problem import Problem
from asp_policy._engine.solver import Solver
from asp_policy._limits import Budget

_MOST_IDLE = 16


class View:
    """`values` are those of the known variables. `strings` numbers the policy's strings and the facts'."""

    def __init__(
        self,
        problem: Problem,
        values: dict[int, int],
        strings: dict[str, int],
        budget: Budget,
        estimate: Estimate | None = None,
    ) -> None:
        self.problem = problem
        self.values = values
        self.strings = strings
        self.budget = budget
        self._estimate = estimate
        self._pins: tuple[Solver, list[int]] | None = None

    @property
    def estimate(self) -> Estimate:
        if self._estimate is None:
            self._estimate = Estimate(self.problem.circuit, self.values, self.budget)
        return self._estimate

    @cached_property
    def _restriction(self) -> tuple[Problem, Copier]:
        return self.problem.restricted(self.estimate, self.strings, self.budget)

    @property
    def rest(self) -> Problem:
        """What the facts leave open. It belongs to this view, and does not depend on earlier queries."""
        return self._restriction[0]

    @cached_property
    def solver(self) -> Solver:
        """For `rest`."""
        return Solver(self.rest.circuit, self.budget, self.rest.risky)

    @property
    def vague(self) -> bool:
        """Whether an omitted table matters. Then what is `possible` here may not be so for any real table."""
        return self.problem.vague and self.rest.vague

    def possible(self, root: int) -> bool:
        """Whether one of the problem's roots holds in some answer set of some completion."""
        problem = self.problem
        if root == FALSE:
            return False
        if self._estimate or not problem.plain:
            if self.estimate.certain(-root):
                return False
            if self.estimate.certain(root) and self.estimate.settles(problem.risky):
                return True
        if not problem.plain:
            return self.solver.exists([self._restriction[1].literal(root)])
        solver = self._borrow()
        if self._pins is None or self._pins[0] is not solver:
            self._pins = solver, solver.pins(self.values)
        found = solver.allows(root, self._pins[1])
        self._give_back(solver)
        return found

    def example(self, root: int) -> dict[int, int] | None:
        """Values for all the variables, under which the root is possible. They may vary between calls."""
        problem = self.problem
        if problem.plain:
            solver = self._borrow()
            answer = solver.find([root], self.values)
            self._give_back(solver)
            return None if answer is None else problem.point(answer)
        answer = self.solver.find([self._restriction[1].literal(root)])
        if answer is None:
            return None
        slots = self.rest.circuit.slots
        found = {
            node: answer.values[slots[s]]
            for s, node in problem.variables.items()
            if slots.get(s) in answer.values
        }
        return problem.resting() | found | self.values

    def can_break(self) -> bool:
        """Whether some completion is broken, given that there is a world."""
        return self.possible(self.problem.breaks) or self.dead_end is not None

    @property
    def may_dead_end(self) -> bool:
        problem = self.problem
        if not (problem.avoidable or problem.risky) or len(self.values) == len(problem.variables):
            return False
        return not (self.estimate.certain(-problem.violated) and self.estimate.settles(problem.risky))

    @cached_property
    def dead_end(self) -> dict[int, int] | None:
        """Values for the variables of `rest` that leave no answer set, given that there is a world."""
        return dead_end(self.rest, self.budget) if self.may_dead_end else None

    def _borrow(self) -> Solver:
        """A solver that an exception interrupts is never given back."""
        try:
            solver = self.problem.idle.pop()
        except IndexError:
            return Solver(self.problem.circuit, self.budget, self.problem.roots)
        solver.budget = self.budget
        return solver

    def _give_back(self, solver: Solver) -> None:
        if len(self.problem.idle) < _MOST_IDLE:
            self.problem.idle.append(solver)
