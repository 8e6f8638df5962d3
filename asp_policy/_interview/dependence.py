"""Which questions a result still depends on: read from a truth table, or proved by a solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from asp_policy._backends.solver import Solver
from asp_policy._base.limits import Budget
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import Number, nodes_of
from asp_policy._circuit.truth_tables import Axis, Grid, TruthTable
from asp_policy._engine import Undecidable
from asp_policy._interview.optimum import Dimension, Task, expected_costs
from asp_policy._interview.ranking import Leaf
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.dependence import can_differ, can_shift
from asp_policy._reason.problem import Problem
from asp_policy._reason.verdicts import judge
from asp_policy._reason.view import View

Askable = Mapping[str, list[int]]  # the variables of each question, in the order of declaration


class Watch(NamedTuple):
    """What a result reports: whether each sign is possible, and the values that each number can have."""

    signs: list[int]
    numbers: list[Number]

    @property
    def roots(self) -> list[int]:
        return [*map(abs, self.signs), *(node for number in self.numbers for node in nodes_of(number))]


class Table:
    """The report for each way to answer the questions. A plane holds the cells where one bit of it is set."""

    def __init__(self, grid: Grid, askable: Askable, possible: int, planes: Iterable[int]) -> None:
        self._grid = grid
        self._askable = askable
        self._axes = {name: grid.axis(variables) for name, variables in askable.items()}
        self._possible = possible
        self._planes = sorted({min(p, possible ^ p) for p in planes} - {0})

    @classmethod
    def evaluated(
        cls, problem: Problem, nodes: list[int], watch: Watch, grid: Grid, askable: Askable, hidden: list[int]
    ) -> Table:
        table = TruthTable(problem.circuit, nodes, grid)
        world = table.holds(problem.world) if watch.numbers else 0
        planes = [table.holds(sign) for sign in watch.signs]
        planes += [world & cells for number in watch.numbers for cells in table.values(number).values()]
        axes = [grid.axis([variable]) for variable in hidden]
        possible = grid.somewhere(table.holds(problem.admissible), axes)
        return cls(grid, askable, possible, (grid.somewhere(plane, axes) for plane in planes))

    @classmethod
    def judged(cls, problem: Problem, watch: Watch, grid: Grid, askable: Askable, budget: Budget) -> Table:
        """Cell by cell, which is exact even where the policy leaves a choice."""
        circuit = problem.circuit
        solver = Solver(circuit, budget, problem.risky)
        possible, planes = 0, [0] * (len(watch.signs) + 1)
        for cell, point in enumerate(grid.points()):
            if Estimate(circuit, point, budget, problem.nodes).certain(-problem.admissible):
                continue
            verdict = judge(View(problem, point, problem.strings, budget))
            report = [verdict == Verdict.VALID, verdict == Verdict.OPEN]
            if problem.rows:
                pins = [circuit.is_set_to(*pair) for pair in point.items()]
                report[1:] = [solver.exists([problem.world, sign, *pins]) for sign in watch.signs]
            possible |= 1 << cell
            for at, bit in enumerate(report):
                planes[at] |= bit << cell
        return cls(grid, askable, possible, planes)

    def _conflicts(self, axes: list[Axis]) -> int:
        """The cells in which the report is open, were the answers along these axes forgotten."""
        somewhere, cells = self._grid.somewhere, 0
        for plane in self._planes:
            cells |= somewhere(plane, axes) & somewhere(self._possible ^ plane, axes)
        return cells

    def needed(self, dropping: Sequence[str]) -> list[str]:
        """Folds away each question that the rest make needless, in this order, and returns the rest."""
        for name in dropping:
            if not self._conflicts(axes := [self._axes[name]]):
                self._possible = self._grid.somewhere(self._possible, axes)
                self._planes = [self._grid.somewhere(plane, axes) for plane in self._planes]
                del self._axes[name]
        return list(self._axes)

    @property
    def states(self) -> int:
        """How many sets of answers there are, partial ones included."""
        return prod(axis.size + 1 for axis in self._axes.values())

    def best_first(self, leaves: Mapping[int, Leaf], budget: Budget) -> list[str] | None:
        names = list(self._axes)[::-1]
        dimensions = []
        for name in names:
            own = [leaves[variable] for variable in reversed(self._askable[name])]
            chances = tuple(map(prod, product(*(leaf.chances for leaf in own))))
            dimensions.append(Dimension(self._axes[name].stride, own[0].cost, chances))
        costs = expected_costs(Task((self._possible, *self._planes), tuple(dimensions), budget))
        return None if costs is None else sorted(self._axes, key=lambda name: costs[names.index(name)])

    def independent(self, names: Sequence[str]) -> bool:
        """Whether each of these is still needed, whatever the values of the others."""
        outside = [axis for name, axis in self._axes.items() if name not in names]
        somewhere = self._grid.somewhere
        return all(
            somewhere(self._conflicts([axis]), outside) == somewhere(self._possible, [axis, *outside])
            for axis in map(self._axes.__getitem__, names)
        )


class Proofs:
    """For a problem of any size that leaves no choice. A question that is beyond proof counts as needed."""

    def __init__(
        self, problem: Problem, watch: Watch, askable: Askable, hidden: list[int], budget: Budget
    ) -> None:
        self._problem = problem
        self._watch = watch
        self._askable = askable
        self._hidden = hidden
        self._budget = budget

    def needed(self, order: Sequence[str], dropping: Sequence[str]) -> Iterator[str]:
        """In that order, each proved only when it is wanted."""
        found = False
        for position, name in enumerate(order):
            if self._matter([name]):
                found = True
                yield name
            elif position == 0 and not self._matter(order):
                return
        if not found:  # constraints tie the answers together, so that none can change alone
            dropped: list[str] = []
            for name in dropping:
                dropped += [] if self._matter([*dropped, name]) else [name]
            yield from (name for name in order if name not in dropped)

    def _matter(self, names: Sequence[str]) -> bool:
        problem, (signs, observed) = self._problem, self._watch
        varying = sorted(variable for name in names for variable in self._askable[name])
        try:
            if not self._hidden:
                observed = [*map(problem.circuit.indicator, signs), *observed]
            elif can_shift(problem, signs, varying, self._hidden, self._budget):
                return True
            return bool(observed) and can_differ(problem, problem.admissible, observed, varying, self._budget)
        except Undecidable:
            return True
