"""The question that makes the expected cost least, by dynamic programming over residual functions.

Each residual function is a node of one shared decision diagram, so equal ones are solved once.
"""

from __future__ import annotations

from functools import lru_cache
from math import inf
from typing import NamedTuple

_IMPOSSIBLE = 0  # the node of answers that `given` or a `domain` constraint rules out
_MANY = -1
_TIE = 1e-9


class Dimension(NamedTuple):
    stride: int  # in the truth table
    cost: float
    chances: tuple[float, ...]  # of each answer that the policy can tell from the others


@lru_cache(maxsize=2048)
def expected_costs(planes: tuple[int, ...], dimensions: tuple[Dimension, ...]) -> tuple[float, ...]:
    """For each dimension, the least expected cost of learning every plane's bit if it is asked first.

    The first plane says which cells can occur. The dimensions go from the longest stride to the shortest.
    """
    diagram = _Diagram(dimensions)
    branches = diagram.branches(diagram.build(planes, 0))
    costs = [diagram.after(at, branches[at]) if at in branches else inf for at in range(len(dimensions))]
    least = min(costs)
    return tuple(least if cost - least <= _TIE * least else cost for cost in costs)


class _Diagram:
    def __init__(self, dimensions: tuple[Dimension, ...]) -> None:
        self._dimensions = dimensions
        self._numbers: dict[tuple[int, tuple[int, ...]], int] = {}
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
        self._nodes.append((level, below))
        self._outcomes.append(outcome)
        self._costs.append(None if outcome == _MANY else 0.0)
        return len(self._nodes) - 1

    def _node(self, level: int, below: tuple[int, ...]) -> int:
        if below.count(below[0]) == len(below):
            return below[0]
        node = self._numbers.get((level, below))
        if node is None:
            reached = {self._outcomes[child] for child in below if child != _IMPOSSIBLE}
            node = self._add(level, below, reached.pop() if len(reached) == 1 else _MANY)
            self._numbers[level, below] = node
        return node

    def branches(self, node: int) -> dict[int, tuple[int, ...]]:
        """For each dimension that a function depends on, what is left of it after each answer."""
        found = self._branches.get(node)
        if found is None:
            level, below = self._nodes[node]
            inner = [(self.branches(child), child) for child in below]
            found = self._branches[node] = {level: below}
            for other in {other for theirs, _ in inner for other in theirs}:
                size = len(self._dimensions[other].chances)
                rows = [theirs.get(other) or (child,) * size for theirs, child in inner]
                found[other] = tuple([self._node(level, column) for column in zip(*rows, strict=True)])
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
