"""Orders questions where there are too many for the exact optimum, in two passes over the circuit.

A part in which nothing is read twice is evaluated depth first, each gate's operands by their cost over their
chance of deciding it, which is the best such order. Those parts then compete by how far an answer is
expected to move the result's probability, for its cost.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from math import erf, exp, pi, sqrt
from typing import NamedTuple

from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import VARIABLES, And, AtMost, BoolVar, Sum
from asp_policy._circuit.truth_tables import Region

_TINY = 1e-12
_LARGEST_WEIGHT = 10**30


class Leaf(NamedTuple):
    """A variable of the circuit."""

    name: str | None  # of its question; None if it cannot be asked
    cost: float
    regions: Sequence[Region]
    chances: Sequence[float]


class _Part(NamedTuple):
    chance: float  # that it holds
    cost: float  # expected, of finding out
    order: tuple[str, ...]
    operands: tuple[_Part, ...] = ()  # if it is a conjunction


def ranked(
    circuit: Circuit, nodes: Sequence[int], roots: Sequence[int], leaves: Mapping[int, Leaf]
) -> list[str]:
    """Every question under the roots, the most promising first. Ties keep the order of `leaves`."""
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
        self.parts: dict[int, _Part] = {}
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
            operands: list[_Part] = []
            for literal in literals:
                part = self.parts[abs(literal)]
                if literal < 0:
                    part = _Part(1 - part.chance, part.cost, part.order)
                operands += part.operands or [part]
            operands.sort(key=lambda part: part.cost / max(1 - part.chance, _TINY))
            cost, reached = 0.0, 1.0
            for part in operands:
                cost += reached * part.cost
                reached *= part.chance
            order = tuple(name for part in operands for name in part.order)
            self.parts[index] = _Part(chance, cost, order, tuple(operands))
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


def _single(leaf: Leaf, chance: float) -> _Part:
    return _Part(chance, leaf.cost, (leaf.name,) if leaf.name else ())
