"""A problem seen under some facts. Each question goes to the cheapest means that can answer it exactly."""

from __future__ import annotations

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.copier import Copier
from asp_policy._engine.dead_ends import dead_end
from asp_policy._engine.estimate import Estimate
from asp_policy._engine.lazy import lazy
from asp_policy._engine.nodes import FALSE
from asp_policy._engine.problem import Problem
from asp_policy._engine.solver import Solver
from asp_policy._limits import Budget

_MOST_IDLE = 16


class View:
    """`values` are those of the known variables. `strings` numbers the policy's strings and the facts'.

    A problem that needs no arithmetic goes to a warm solver, with the values as assumptions. Otherwise, or
    if `warm` is turned off, the values are propagated, and a new solver gets whatever they leave open.
    """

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
        self.warm = problem.plain
        self._estimate = estimate
        self._risky: list[int] = []
        self._pins: tuple[Solver, list[int]] | None = None

    @property
    def estimate(self) -> Estimate:
        if self._estimate is None:
            self._estimate = Estimate(self.problem.circuit, self.values, self.budget)
        return self._estimate

    @lazy
    def _copier(self) -> Copier:
        source, target = self.problem.circuit, Circuit(self.budget)
        replace = {}
        for slot, (low, high) in self.problem.implied_ranges.items():
            node = source.slots[slot]
            # Within a short window, any function of one variable comes down to plain thresholds.
            if (
                node not in self.values
                and 0 < high - low <= SMALL_RANGE < source.high[node] - source.low[node]
            ):
                replace[node] = target.number(slot, low, high)
                target.narrowed.append(target.slots[slot])
        copier = Copier(source, target, self.estimate, replace)
        self._risky = copier.blocks(
            block for block in self.problem.risky if not self.estimate.settles([block])
        )
        return copier

    @lazy
    def rest(self) -> Problem:
        """What the facts leave open. Its circuit belongs to this view, and may be added to."""
        return self.problem.copied(self._copier, self.strings)

    @lazy
    def solver(self) -> Solver:
        """For `rest`. Its answers do not depend on earlier queries."""
        return Solver(self._copier.target, self.budget, self._risky)

    @property
    def open_nodes(self) -> int:
        """How much of the problem had to be copied for a new solver."""
        return len(self._copier.target.nodes) if "_copier" in self.__dict__ else 0

    @property
    def vague(self) -> bool:
        """Whether an omitted table matters. Then what is `possible` here may not be so for any real table."""
        return self.problem.vague and self.rest.vague

    def possible(self, root: int) -> bool:
        """Whether one of the problem's roots holds in some answer set of some completion."""
        if root == FALSE:
            return False
        if self._estimate or not self.warm:
            if self.estimate.certain(-root):
                return False
            if self.estimate.certain(root) and self.estimate.settles(self.problem.risky):
                return True
        if not self.warm:
            literal = self._copier.literal(root)
            return literal != FALSE and self.solver.exists([literal])
        solver = self._borrow()
        if self._pins is None or self._pins[0] is not solver:
            self._pins = solver, solver.pins(self.values)
        found = solver.allows(root, self._pins[1])
        self._give_back(solver)
        return found

    def example(self, root: int) -> dict[int, int]:
        """For a root that is possible: values for the unknowns that it depends on. They may vary."""
        if self.warm:
            solver = self._borrow()
            answer = solver.find([root], self.values)
            self._give_back(solver)
            assert answer is not None
            return {node: answer.values[node] for node in self.problem.variables.values()}
        answer = self.solver.find([self._copier.literal(root)])
        assert answer is not None
        slots = self._copier.target.slots.items()
        return {
            self.problem.variables[slot]: answer.values[node] for slot, node in slots if node in answer.values
        }

    def can_break(self) -> bool:
        """Whether some completion is broken, given that there is a world."""
        if self.possible(self.problem.breaks):
            return True
        # The facts may leave no choice where the policy has one, and so make a violation unavoidable.
        return self.may_dead_end and (self.solver.exists([self.rest.breaks]) or self.dead_end is not None)

    @property
    def may_dead_end(self) -> bool:
        problem = self.problem
        if not (problem.avoidable or problem.risky) or len(self.values) == len(problem.variables):
            return False
        return not (self.estimate.certain(-problem.violated) and self.estimate.settles(problem.risky))

    @lazy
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
