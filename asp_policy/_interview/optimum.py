"""The question that makes the expected cost least, by dynamic programming over residual functions.

Each residual function is a node of one shared decision diagram, so equal ones are solved once.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from math import inf
from typing import NamedTuple

from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import TooLarge

_MOST_NODES = 150_000
_IMPOSSIBLE = 0  # the node of answers that `given` or a `domain` constraint rules out
_MANY = -1
_TIE = 1e-9


class Dimension(NamedTuple):
    stride: int  # in the truth table
    cost: float
    chances: tuple[float, ...]  # of each answer that the policy can tell from the others


@dataclass(frozen=True)
class Task:
    """The first plane says which cells can occur. The dimensions' strides go from long to short."""

    planes: tuple[int, ...]
    dimensions: tuple[Dimension, ...]
    budget: Budget = field(compare=False)


@lru_cache(maxsize=2048)
@collector_paused()
def expected_costs(task: Task) -> tuple[float, ...] | None:
    """For each dimension, the least expected cost of learning every plane's bit if it is asked first.

    None if there are too many residual functions. That takes a table with next to no structure, in which
    nearly every question is needed, whatever the order.
    """
    diagram, levels = _Diagram(task.dimensions, task.budget), range(len(task.dimensions))
    try:
        branches = diagram.branches(diagram.build(task.planes, 0))
        costs = [diagram.after(level, branches[level]) if level in branches else inf for level in levels]
    except TooLarge:
        return None
    least = min(costs)
    return tuple(least if cost - least <= _TIE * least else cost for cost in costs)


class _Diagram:
    def __init__(self, dimensions: tuple[Dimension, ...], budget: Budget) -> None:
        self._budget = budget
        self._dimensions = dimensions
        self._numbers: list[dict[tuple[int, ...], int]] = [{} for _ in dimensions]
        self._nodes: list[tuple[int, tuple[int, ...]]] = [(len(dimensions), ())]
        self._outcomes = [_IMPOSSIBLE]  # for each node, the one leaf that it can reach, or _MANY
        self._branches: dict[int, dict[int, tuple[int, ...]]] = {_IMPOSSIBLE: {}}
        self._costs: list[float | None] = [0.0]
        self._built: dict[tuple[int, tuple[int, ...]], int] = {}

    def build(self, planes: tuple[int, ...], level: int) -> int:
        if not planes[0]:
            return _IMPOSSIBLE
        if (level, planes) not in self._built:
            if level == len(self._dimensions):
                node = self._add(level, (), len(self._nodes))
                self._branches[node] = {}
            else:
                stride, _, chances = self._dimensions[level]
                part = (1 << stride) - 1
                parts = (tuple(p >> at * stride & part for p in planes) for at in range(len(chances)))
                node = self._node(level, tuple(self.build(some, level + 1) for some in parts))
            self._built[level, planes] = node
        return self._built[level, planes]

    def _add(self, level: int, below: tuple[int, ...], outcome: int) -> int:
        if not len(self._nodes) & 1023:
            self._budget.check()
            if len(self._nodes) > _MOST_NODES:
                raise TooLarge
        self._nodes.append((level, below))
        self._outcomes.append(outcome)
        self._costs.append(None if outcome == _MANY else 0.0)
        return len(self._nodes) - 1

    def _node(self, level: int, below: tuple[int, ...]) -> int:
        node = self._numbers[level].get(below)
        if node is None:
            if below.count(below[0]) == len(below):
                node = below[0]
            else:
                reached = {self._outcomes[child] for child in below if child != _IMPOSSIBLE}
                node = self._add(level, below, reached.pop() if len(reached) == 1 else _MANY)
            self._numbers[level][below] = node
        return node

    def branches(self, node: int) -> dict[int, tuple[int, ...]]:
        """For each dimension that a function depends on, what is left of it after each answer."""
        found = self._branches.get(node)
        if found is None:
            level, below = self._nodes[node]
            inner = [(self.branches(child), child) for child in below]
            found = self._branches[node] = {level: below}
            known = self._numbers[level].get
            for other in {other for theirs, _ in inner for other in theirs}:
                columns = zip(*[theirs.get(other) or repeat(child) for theirs, child in inner], strict=False)
                found[other] = tuple([known(column) or self._node(level, column) for column in columns])
        return found

    def after(self, level: int, residues: tuple[int, ...]) -> float:
        _, cost, chances = self._dimensions[level]
        total = mass = 0.0
        for chance, node in zip(chances, residues, strict=True):
            if node != _IMPOSSIBLE:
                rest = self._costs[node]
                if rest is None:
                    rest = self._costs[node] = min(
                        [self.after(*pair) for pair in self.branches(node).items()]
                    )
                total += chance * rest
                mass += chance
        return cost + total / mass
