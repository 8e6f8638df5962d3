"""Asks whether two completions that differ only in some variables can differ in what is observed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from asp_policy._engine.copier import Copier
from asp_policy._engine.nodes import Number, children, nodes_of
from asp_policy._engine.problem import Problem
from asp_policy._engine.solver import Solver
from asp_policy._limits import Budget


def can_differ(
    problem: Problem, scope: int, observed: Sequence[Number], varying: Iterable[int], budget: Budget
) -> bool:
    """`scope` holds in both answer sets, and each makes its own choices."""
    circuit = problem.circuit
    replace: dict[int, Number] = {}
    for node in varying:
        slot = circuit.new_slot("#twin")
        is_flag = circuit.is_boolean(node)
        replace[node] = (
            circuit.flag(slot) if is_flag else circuit.number(slot, circuit.low[node], circuit.high[node])
        )
    affected = set(replace)
    for node in circuit.cone([scope, *problem.risky, *(n for number in observed for n in nodes_of(number))]):
        if circuit.branching[node] or not affected.isdisjoint(children(circuit.nodes[node])):
            affected.add(node)
    twin = Copier(circuit, circuit, replace=replace, only=affected)
    blocks = problem.risky + twin.blocks(problem.risky)
    differs = circuit.any([-circuit.equal(number, twin.number(number)) for number in observed])
    return Solver(circuit, budget, blocks).exists([scope, twin.literal(scope), differs])
