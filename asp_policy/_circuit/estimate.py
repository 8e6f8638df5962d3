"""What some known values settle without search: the least and greatest value of every node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush

from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.intervals import interval, linear_interval, truth, well_founded
from asp_policy._circuit.nodes import BLOCK, CHOICE, FLAG, LOCAL, MEMBER, NUMBER, Number, children


class NodeBounds:
    def __init__(self, low: list[int], high: list[int]) -> None:
        self.low = low
        self.high = high

    def certain(self, literal: int) -> bool:
        return bool(self.low[literal] if literal > 0 else not self.high[-literal])

    def bounds(self, number: Number) -> tuple[int, int]:
        if isinstance(number, int):
            return number, number
        return linear_interval(number.terms, number.constant, self.low, self.high)


class Estimate(NodeBounds):
    """The bounds hold in every answer set of every completion. They are exact once every leaf is known.

    `values` may also fix choices and the members of blocks. `ranges` narrows variables that have no value.
    """

    def __init__(
        self,
        circuit: Circuit,
        values: Mapping[int, int],
        budget: Budget,
        nodes: Iterable[int] | None = None,
        ranges: Mapping[int, tuple[int, int]] | None = None,
    ) -> None:
        super().__init__(circuit.low.copy(), circuit.high.copy())
        self.circuit = circuit
        self.values = dict(values)
        self._budget = budget
        self._ranges = ranges or {}
        self._order = list(range(2, len(circuit.nodes)) if nodes is None else nodes)
        self._blocks: dict[int, tuple[set[int], set[int]]] = {}
        self._readers: dict[int, list[int]] | None = None
        low, high, evaluate = self.low, self.high, self._evaluate
        for node in self._order:
            low[node], high[node] = evaluate(node)
            if not node & 1023:
                budget.check()

    def _evaluate(self, index: int) -> tuple[int, int]:
        node = self.circuit.nodes[index]
        kind = node[0]
        if not FLAG <= kind <= NUMBER:
            return interval(node, self.low, self.high)
        if kind == BLOCK:
            self._blocks.pop(index, None)
            return 0, 1
        value = self.values.get(index)
        if kind == CHOICE and value != 0:
            certain, possible = truth(node[1], self.low, self.high)
            return certain if value else 0, possible
        if value is not None:
            return value, value
        if kind == MEMBER:
            sure, maybe = self._block(node[1])
            return int(LOCAL + node[2] in sure), int(LOCAL + node[2] in maybe)
        return self._ranges.get(index) or (self.circuit.low[index], self.circuit.high[index])

    def _block(self, node: int) -> tuple[set[int], set[int]]:
        if node not in self._blocks:
            self._blocks[node] = well_founded(
                self.circuit.nodes[node][1].rules, self.low, self.high, self._budget
            )
        return self._blocks[node]

    def change(self, values: Mapping[int, int | None]) -> None:
        """Gives variables new values, or none, and follows only what changes."""
        self._budget.check()
        nodes = self.circuit.nodes
        if self._readers is None:
            self._readers = {}
            for node in self._order:
                if not node & 1023:
                    self._budget.check()
                for child in children(nodes[node]):
                    self._readers.setdefault(child, []).append(node)
        for node, value in values.items():
            if value is None:
                self.values.pop(node, None)
            else:
                self.values[node] = value
        queue = sorted(values)
        queued = set(queue)
        while queue:
            node = heappop(queue)
            if not node & 1023:
                self._budget.check()
            bounds = self._evaluate(node)
            if bounds != (self.low[node], self.high[node]) or nodes[node][0] == BLOCK:
                self.low[node], self.high[node] = bounds
                for reader in self._readers.get(node, ()):
                    if reader not in queued:
                        queued.add(reader)
                        heappush(queue, reader)

    def settles(self, blocks: Iterable[int]) -> bool:
        """Whether each of these blocks surely has exactly one answer set."""
        return all(len(certain) == len(possible) for certain, possible in map(self._block, blocks))
