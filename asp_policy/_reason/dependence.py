"""Asks whether some variables can change what is observed, or what is possible."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from asp_policy._backends.solver import Solver
from asp_policy._base.limits import LARGEST, Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.copier import Copier, affected
from asp_policy._circuit.nodes import (
    FALSE,
    TRUE,
    Block,
    Choice,
    Number,
    nodes_of,
)
from asp_policy._reason.problem import Problem

_MOST_ROUNDS = 60
_MOST_ROUNDS_WITH_ARITHMETIC = 6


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
    replace = _renewed(circuit, varying)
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
    return [
        n
        for n in circuit.cone(roots)
        if isinstance(circuit.nodes[n], Choice | Block) and circuit.branching[n]
    ]


def can_shift(
    problem: Problem, signs: Sequence[int], varying: Sequence[int], hidden: Sequence[int], budget: Budget
) -> bool:
    """Whether, of two cases that differ only in `varying`, one allows a sign and the other rules it out.

    A case gives values to all but the `hidden` variables. The policy must leave no choice. A solver proposes
    two cases; hidden values that allow the sign in the second after all then bar every proposal that they
    refute. If that does not end within some rounds, the answer is yes.
    """
    circuit = problem.circuit
    first = copier_within(circuit, signs, _renewed(circuit, [*varying, *hidden]))
    gaps = [circuit.all([first.literal(sign), -sign]) for sign in signs]
    solver = Solver(circuit, budget, [problem.admissible, *signs])
    shown = set(circuit.slots_under([problem.admissible, *signs]).values()).difference(hidden)

    def refute(values: Mapping[int, int]) -> None:
        constants = {n: (TRUE if v else FALSE) if circuit.is_boolean(n) else v for n, v in values.items()}
        fixed = copier_within(circuit, signs, constants)
        gaps[:] = [circuit.all([gap, -fixed.literal(sign)]) for gap, sign in zip(gaps, signs, strict=True)]

    for ends in circuit.low, circuit.high:  # most rules are monotone, and then these two refute the most
        refute({node: ends[node] for node in hidden if abs(ends[node]) < LARGEST})
    for _ in range(_MOST_ROUNDS if problem.plain else _MOST_ROUNDS_WITH_ARITHMETIC):
        solver.load(gaps)
        proposal = solver.find([problem.admissible, circuit.any(gaps)])
        if proposal is None:
            return False
        sign = next(sign for sign, gap in zip(signs, gaps, strict=True) if proposal.holds(gap))
        second = [circuit.is_set_to(node, proposal.values[node]) for node in sorted(shown)]
        allowed = solver.find([sign, *second])
        if allowed is None:
            return True
        refute({node: allowed.values[node] for node in hidden if node in allowed.values})
    return True


def _renewed(circuit: Circuit, variables: Iterable[int]) -> dict[int, Number]:
    return {node: circuit.another(node, circuit.new_slot("#copy")) for node in variables}
