"""Runs many trials at once, each in its own bit of one long integer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from asp_policy._engine.compiled.code import Code
from asp_policy._engine.compiled.expressions import Writer
from asp_policy._engine.compiled.source import Source
from asp_policy._engine.nodes import AND, children
from asp_policy._limits import Budget, collector_paused

_MOST_BITS = 2**32  # over all the nodes that are held at once


def lanes_for(code: Code, root: int, switches: Sequence[int], budget: Budget) -> Lanes | None:
    """None unless all that the switches bear on is plain logic."""
    nodes = code.circuit.nodes
    varied = set(switches)
    gates = []
    for index in code.circuit.cone([root]):
        if not varied.isdisjoint(children(nodes[index])):
            if nodes[index][0] != AND:
                return None
            varied.add(index)
            gates.append(index)
    if abs(root) not in varied or len(varied) * len(switches) > _MOST_BITS:
        return None
    return Lanes(code, root, switches, gates, budget)


class Lanes:
    @collector_paused()
    def __init__(
        self, code: Code, root: int, switches: Sequence[int], gates: list[int], budget: Budget
    ) -> None:
        nodes, source = code.circuit.nodes, Source("point", "masks")
        source.unpack((f"v{node}" for node in code.variables), "point")
        source.unpack((f"m{node}" for node in switches), "masks")
        self._every = (1 << len(switches)) - 1
        self._alone = [self._every - (1 << lane) for lane in range(len(switches))]
        self._before = [(1 << lane) - 1 for lane in range(len(switches))]
        every = source.constant(self._every)
        varied = {*switches, *gates}
        fixed = list({literal for gate in gates for literal in nodes[gate][1] if abs(literal) not in varied})
        tests = dict(zip(fixed, Writer(code.circuit, source, budget, exact=True).write(fixed), strict=True))
        for gate in gates:
            budget.check()
            literals = nodes[gate][1]
            on = "&".join(f"m{literal}" for literal in literals if literal in varied)
            off = "|".join(f"m{-literal}" for literal in literals if -literal in varied)
            lanes = "&".join(filter(None, [on, off and f"({every}^({off}))"]))
            condition = " and ".join(tests[literal] for literal in literals if literal in tests)
            source.add(f"m{gate} = {lanes} if {condition} else 0" if condition else f"m{gate} = {lanes}")
        source.add(f"return m{root}" if root > 0 else f"return {every}^m{-root}")
        self._run = source.function()

    def needed_alone(self, points: Iterable[list[int]]) -> set[int]:
        """The positions of the switches that, turned off alone, make the root hold at one of the points."""
        return {lane for lane, bit in enumerate(f"{self._lanes(points, self._alone):b}"[::-1]) if bit == "1"}

    def first_needed(self, points: Iterable[list[int]], start: int, staying: Iterable[int]) -> int | None:
        """Turning switches off in order, all but those that stay: the one at which the root comes to hold.

        Those before `start` are off already.
        """
        masks = [0] * start + self._before[start:]
        for lane in staying:
            masks[lane] = self._every
        found = self._lanes(points, masks) >> start
        return start + (found & -found).bit_length() - 1 if found else None

    def _lanes(self, points: Iterable[list[int]], masks: list[int]) -> int:
        return reduce(or_, (self._run(point, masks) for point in points), 0)
