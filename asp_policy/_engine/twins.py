"""Asks whether two completions that differ only in some variables can differ in what is observed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.copier import Copier, affected
from asp_policy._engine.nodes import BLOCK, CHOICE, Number, nodes_of
from asp_policy._engine.problem import Problem
from asp_policy._engine.solver import Solver
from asp_policy._limits import Budget


def can_differ(
    problem: Problem,
    scope: int,
    observed: Sequence[Number],
    varying: Iterable[int],
    budget: Budget,
    same_choices: bool = False,
) -> bool:
    """`scope` holds in both answer sets. Each makes its own choices, unless told to make the same."""
    circuit = problem.circuit
    replace: dict[int, Number] = {}
    for node in varying:
        slot = circuit.new_slot("#twin")
        is_flag = circuit.is_boolean(node)
        replace[node] = (
            circuit.flag(slot) if is_flag else circuit.number(slot, circuit.low[node], circuit.high[node])
        )
    roots = [scope, *problem.risky, *(node for number in observed for node in nodes_of(number))]
    twin = copier_within(circuit, roots, replace, same_choices)
    blocks = problem.risky + twin.blocks(problem.risky)
    differs = circuit.any([-circuit.equal(number, twin.number(number)) for number in observed])
    return Solver(circuit, budget, blocks).exists([scope, twin.literal(scope), differs])


def copier_within(
    circuit: Circuit, roots: Iterable[int], replace: Mapping[int, Number], same_choices: bool = False
) -> Copier:
    return Copier(circuit, circuit, replace=replace, only=affected(circuit, roots, replace, same_choices))


def choices_under(circuit: Circuit, roots: Iterable[int]) -> list[int]:
    """Two answer sets can only be told to make the same choices if no variable under these differs."""
    return [n for n in circuit.cone(roots) if circuit.nodes[n][0] in (CHOICE, BLOCK) and circuit.branching[n]]
