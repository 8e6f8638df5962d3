"""Finds the answer sets of least cost."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from asp_policy._engine.extremes import UNBOUNDED, descend
from asp_policy._engine.nodes import Number, nodes_of
from asp_policy._engine.solver import Answer, Solver


class Unbounded(Exception):
    """A cost has no least value."""


def improving(solver: Solver, costs: Sequence[Number]) -> Iterator[Answer]:
    """Ever cheaper answers, the earlier costs counting first. If it ends, the last one is optimal."""
    solver.load(node for cost in costs for node in nodes_of(cost))
    native = solver.minimising([cost for cost in costs if not isinstance(cost, int)])
    if native is not None:
        yield from native
        return
    settled: list[int] = []
    best = solver.find([])
    if best is None:
        return
    yield best
    for cost in costs:
        for answer in descend(solver, settled, cost, best):
            if answer.number(cost) <= -UNBOUNDED:
                raise Unbounded
            yield (best := answer)
        settled.append(solver.circuit.at_most(cost, best.number(cost)))
