"""What some known values settle without search: the least and greatest value of every node."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from heapq import heappop, heappush

from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.intervals import Intervals, truth, well_founded
from asp_policy._circuit.nodes import (
    LOCAL,
    Block,
    BoolVar,
    Choice,
    IntVar,
    Member,
    RealVar,
)
from asp_policy._model.builtins import Range


class Estimate(Intervals[list[int]]):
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
        low, high, every = self.low, self.high, circuit.nodes
        for node in self._order:
            low[node], high[node] = every[node].fold(self, node)
            if not node & 1023:
                budget.check()

    def on_bool_var(self, at: int, node: BoolVar | IntVar | RealVar) -> Range:
        if (value := self.values.get(at)) is not None:
            return value, value
        return self._ranges.get(at) or (self.circuit.low[at], self.circuit.high[at])

    on_int_var = on_real_var = on_bool_var

    def on_choice(self, at: int, node: Choice) -> Range:
        if (value := self.values.get(at)) == 0:
            return 0, 0
        certain, possible = truth(node.body, self.low, self.high)
        return certain if value else 0, possible

    def on_block(self, at: int, node: Block) -> Range:
        self._blocks.pop(at, None)
        return 0, 1

    def on_member(self, at: int, node: Member) -> Range:
        if (value := self.values.get(at)) is not None:
            return value, value
        sure, maybe = self._block(node.block)
        return int(LOCAL + node.offset in sure), int(LOCAL + node.offset in maybe)

    def _block(self, node: int) -> tuple[set[int], set[int]]:
        if node not in self._blocks:
            self._blocks[node] = well_founded(
                self.circuit.block_at(node).rules, self.low, self.high, self._budget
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
                for child in nodes[node].children():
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
            bounds = nodes[node].fold(self, node)
            if bounds != (self.low[node], self.high[node]) or type(nodes[node]) is Block:
                self.low[node], self.high[node] = bounds
                for reader in self._readers.get(node, ()):
                    if reader not in queued:
                        queued.add(reader)
                        heappush(queue, reader)

    def settles(self, blocks: Iterable[int]) -> bool:
        """Whether each of these blocks surely has exactly one answer set."""
        return all(len(certain) == len(possible) for certain, possible in map(self._block, blocks))
