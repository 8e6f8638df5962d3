"""An `Estimate`, worked out by code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.compiled.code import circuit_obstacle, ranged_source
from asp_policy._engine.compiled.expressions import Writer
from asp_policy._engine.estimate import Bounded
from asp_policy._engine.nodes import BLOCK, FLAG, NUMBER
from asp_policy._limits import Budget, collector_paused


def sweep_for(
    memo: dict[object, Any], circuit: Circuit, nodes: Sequence[int], budget: Budget
) -> Sweep | None:
    """For these nodes, which include all that they depend on. It is kept in `memo`, under its circuit."""
    if circuit not in memo:
        memo[circuit] = None if circuit_obstacle(circuit, nodes) else Sweep(circuit, nodes, budget)
    return memo[circuit]  # type: ignore[no-any-return]


class Sweep:
    @collector_paused()
    def __init__(self, circuit: Circuit, wanted: Sequence[int], budget: Budget) -> None:
        nodes = circuit.nodes
        self._circuit = circuit
        self._variables = [node for node in wanted if nodes[node][0] in (FLAG, NUMBER)]
        wanted = [node for node in wanted if nodes[node][0] != BLOCK]
        source = ranged_source(self._variables)
        texts = Writer(circuit, source, budget, exact=False).write(
            [key for node in wanted for key in (node, -node)]
        )
        source.add(
            f"low = {source.constant(circuit.low)}.copy()", f"high = {source.constant(circuit.high)}.copy()"
        )
        for node, least, greatest in zip(wanted, texts[::2], texts[1::2], strict=True):
            if circuit.is_boolean(node):
                source.add(f"if {least}: low[{node}] = 1", f"elif {greatest}: high[{node}] = 0")
            else:
                source.add(f"low[{node}] = +{least}", f"high[{node}] = +{greatest}")
        source.add("return low, high")
        self._run = source.function()

    def __call__(
        self, values: Mapping[int, int], ranges: Mapping[int, tuple[int, int]] | None = None
    ) -> Bounded:
        low, high = self._circuit.low, self._circuit.high
        ends = [
            (values[node],) * 2
            if node in values
            else (ranges and ranges.get(node)) or (low[node], high[node])
            for node in self._variables
        ]
        return Bounded(*self._run([least for least, _ in ends], [greatest for _, greatest in ends]))
