"""The order of questions that makes their expected cost least: exactly for a few, by a heuristic for many.

Each residual function is a node of one shared decision diagram, so equal ones are solved once.

A part in which nothing is read twice is evaluated depth first, each gate's operands by their cost over their
chance of deciding it, which is the best such order. Those parts then compete by how far an answer is
expected to move the result's probability, for its cost.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat
from math import erf, exp, inf, pi, sqrt
from typing import NamedTuple

from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Circuit, TooLarge
from asp_policy._circuit.nodes import VARIABLES, And, AtMost, BoolVar, Sum
from asp_policy._circuit.truth_tables import Region

_MOST_NODES = 150_000
_IMPOSSIBLE = 0  # the node of answers that `given` or a `domain` constraint rules out
_MANY = -1
_TIE = 1e-9

_TINY = 1e-12
_LARGEST_WEIGHT = 10**30


class Dimension(NamedTuple):
    stride: int  # in the truth table
    cost: float
    chances: tuple[float, ...]  # of each answer that the policy can tell from the others


@dataclass(frozen=True)
class DecisionTable:
    """The first plane says which cells can occur. The dimensions' strides go from long to short."""

    planes: tuple[int, ...]
    dimensions: tuple[Dimension, ...]
    budget: Budget = field(compare=False)


@lru_cache(maxsize=2048)
@collector_paused()
def expected_costs(table: DecisionTable) -> tuple[float, ...] | None:
    """For each dimension, the least expected cost of learning every plane's bit if it is asked first.

    None if there are too many residual functions. That takes a table with next to no structure, in which
    nearly every question is needed, whatever the order.
    """
    diagram, levels = _Diagram(table.dimensions, table.budget), range(len(table.dimensions))
    try:
        branches = diagram.branches(diagram.build(table.planes, 0))
        costs = [diagram.after(level, branches[level]) if level in branches else inf for level in levels]
    except TooLarge:
        return None
    least = min(costs)
    return tuple(least if cost - least <= _TIE * least else cost for cost in costs)


class _Diagram:
    """A shared decision diagram of the functions that are left after some answers, each solved once."""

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


class Leaf(NamedTuple):
    """A variable of the circuit."""

    name: str | None  # of its question; None if it cannot be asked
    cost: float
    regions: Sequence[Region]
    chances: Sequence[float]


class _Subformula(NamedTuple):
    chance: float  # that it holds
    cost: float  # expected, of finding out
    order: tuple[str, ...]
    operands: tuple[_Subformula, ...] = ()  # if it is a conjunction


def ranked(
    circuit: Circuit, nodes: Sequence[int], roots: Sequence[int], leaves: Mapping[int, Leaf]
) -> list[str]:
    """Every question under the roots, the most promising first. Ties keep the order of `leaves`.

    A part in which nothing is read twice is evaluated depth first, each gate's operands by their cost over
    their chance of deciding it, which is the best such order. Those parts then compete by how far an answer
    is expected to move the result's probability, for its cost.
    """
    passes = _Passes(circuit, nodes, roots, leaves)
    scores = {leaf.name: 0.0 for leaf in leaves.values() if leaf.name}
    pull: dict[int, float] = defaultdict(float, dict.fromkeys(roots, 1.0))
    for index in reversed(nodes):
        if not pull[index]:
            continue
        if part := passes.parts.get(index):
            worth = pull[index] * max(part.chance * (1 - part.chance), _TINY) / max(part.cost, _TINY)
            for name in part.order:
                scores[name] += worth
                worth /= 16
        else:
            for child, slope in passes.slopes(index):
                pull[child] += pull[index] * slope
    return sorted(scores, key=lambda name: -float(f"{scores[name]:.9g}"))


class _Passes:
    def __init__(
        self, circuit: Circuit, nodes: Sequence[int], roots: Sequence[int], leaves: Mapping[int, Leaf]
    ) -> None:
        self._circuit = circuit
        self._readers = Counter([*roots, *(c for node in nodes for c in circuit.nodes[node].children())])
        self._chances: dict[int, float] = {}
        self._densities: dict[int, list[tuple[int, float]]] = {}
        self.parts: dict[int, _Subformula] = {}
        for index in nodes:
            node = circuit.nodes[index]
            chance = 0.5
            if isinstance(node, VARIABLES):
                chance = leaves[index].chances[1] if type(node) is BoolVar else chance
                self.parts[index] = _single(leaves[index], chance)
            elif type(node) is AtMost and (leaf := leaves.get(node.operand)):
                if leaf.regions:
                    pairs = zip(leaf.regions, leaf.chances, strict=True)
                    chance = sum(share for (_, high), share in pairs if high <= node.bound)
                self.parts[index] = _single(leaf, chance)
            elif type(node) is AtMost:
                chance = self._count(index, node.operand, node.bound)
            elif type(node) is And:
                chance = self._conjunction(index, node.literals)
            self._chances[index] = chance

    def _chance(self, literal: int) -> float:
        return self._chances[literal] if literal > 0 else 1 - self._chances[-literal]

    def _conjunction(self, index: int, literals: Sequence[int]) -> float:
        chance = 1.0
        for literal in literals:
            chance *= self._chance(literal)
        if all(abs(literal) in self.parts and self._read_once(abs(literal)) for literal in literals):
            operands: list[_Subformula] = []
            for literal in literals:
                part = self.parts[abs(literal)]
                if literal < 0:
                    part = _Subformula(1 - part.chance, part.cost, part.order)
                operands += part.operands or [part]
            operands.sort(key=lambda part: part.cost / max(1 - part.chance, _TINY))
            cost, reached = 0.0, 1.0
            for part in operands:
                cost += reached * part.cost
                reached *= part.chance
            order = tuple(name for part in operands for name in part.order)
            self.parts[index] = _Subformula(chance, cost, order, tuple(operands))
        return chance

    def _read_once(self, index: int) -> bool:
        node = self._circuit.nodes[index]
        return self._readers[index] == 1 and (type(node) is not AtMost or self._readers[node.operand] == 1)

    def _count(self, index: int, operand: int, bound: int) -> float:
        """A bound on a sum of booleans, by the normal approximation. Of other arithmetic nothing is known."""
        total = self._circuit.nodes[operand]
        if type(total) is not Sum or not all(self._circuit.is_boolean(n) for _, n in total.terms):
            return 0.5
        if any(
            abs(number) > _LARGEST_WEIGHT for number in (bound, total.constant, *(c for c, _ in total.terms))
        ):
            return 0.5
        terms = [(factor, node, self._chances[node]) for factor, node in total.terms]
        spread = sqrt(sum(factor**2 * p * (1 - p) for factor, _, p in terms) + _TINY)
        z = (bound + 0.5 - total.constant - sum(factor * p for factor, _, p in terms)) / spread
        density = max(exp(-z * z / 2) / sqrt(2 * pi) / spread, _TINY)
        self._densities[index] = [(node, min(1.0, abs(factor) * density)) for factor, node, _ in terms]
        return (1 + erf(z / sqrt(2))) / 2

    def slopes(self, index: int) -> list[tuple[int, float]]:
        """How much a node's chance moves with that of each node that it reads."""
        node = self._circuit.nodes[index]
        if type(node) is And:
            whole = self._chances[index]
            return [(abs(literal), whole / max(self._chance(literal), _TINY)) for literal in node.literals]
        below = node.children()
        return self._densities.get(index) or [(child, 1 / len(below)) for child in below]


def _single(leaf: Leaf, chance: float) -> _Subformula:
    return _Subformula(chance, leaf.cost, (leaf.name,) if leaf.name else ())
