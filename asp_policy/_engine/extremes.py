"""The least and greatest value that a number takes in any answer set."""

from __future__ import annotations

from collections.abc import Sequence

from asp_policy._engine.nodes import Number, nodes_of
from asp_policy._engine.solver import Solver
from asp_policy._limits import MAX_DIGITS

UNBOUNDED: int = 10 ** (MAX_DIGITS + 50)  # far beyond any number that can be written


def least(solver: Solver, literals: Sequence[int], number: Number) -> int | None:
    """None if the literals cannot hold, and -UNBOUNDED if the number can be that low."""
    circuit = solver.circuit
    solver.load(nodes_of(number))
    answer = solver.find(literals)
    if answer is None:
        return None
    best = answer.number(number)
    floor = probe = max(circuit.bounds(number)[0], -UNBOUNDED)
    stride = 1
    while floor < best:
        answer = solver.find([*literals, circuit.at_most(number, probe)])
        if answer is None:
            floor = probe + 1
        else:
            best = answer.number(number)
        # The best so far is often the least, so look just below it before halving.
        probe = max(best - stride, (floor + best - 1) // 2)
        stride *= 64
    return max(best, -UNBOUNDED)


def greatest(solver: Solver, literals: Sequence[int], number: Number) -> int | None:
    found = least(solver, literals, solver.circuit.weighted([(-1, number)]))
    return None if found is None else -found
