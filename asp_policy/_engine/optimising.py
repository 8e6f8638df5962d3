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
    best = solver.find([])  # an unbroken search is the quickest way to learn that there is no answer at all
    if best is None:
        return
    yield best
    native = solver.minimising([cost for cost in costs if not isinstance(cost, int)])
    if native is not None:
        for answer in native:
            if list(map(answer.number, costs)) < list(map(best.number, costs)):
                yield (best := answer)
        return
    settled: list[int] = []
    for cost in costs:
        for answer in descend(solver, settled, cost, best):
            if answer.number(cost) <= -UNBOUNDED:
                raise Unbounded
            yield (best := answer)
        settled.append(solver.circuit.at_most(cost, best.number(cost)))
