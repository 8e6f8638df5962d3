"""The least and greatest value that a number takes in any answer set."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from asp_policy._engine.intervals import INFINITY
from asp_policy._engine.nodes import Number, nodes_of
from asp_policy._engine.solver import Answer, Solver
from asp_policy._limits import MAX_DIGITS

UNBOUNDED: int = 10 ** (MAX_DIGITS + 50)  # far beyond any number that can be written


def descend(solver: Solver, literals: Sequence[int], number: Number, start: Answer) -> Iterator[Answer]:
    """Answers in which the number is ever lower than in `start`, down to its least value or to -UNBOUNDED."""
    circuit = solver.circuit
    best, floor = start.number(number), circuit.bounds(number)[0]
    floor = probe = -UNBOUNDED if floor == -INFINITY else floor
    stride = 1
    while floor < best:
        answer = solver.find([*literals, circuit.at_most(number, probe)])
        if answer is None:
            floor = probe + 1
        else:
            best = answer.number(number)
            yield answer
        # The best so far is often the least, so look just below it before halving.
        probe = max(best - stride, (floor + best - 1) // 2)
        stride *= 64


def least(solver: Solver, literals: Sequence[int], number: Number) -> int | None:
    """None if the literals cannot hold."""
    solver.load(nodes_of(number))
    start = solver.find(literals)
    if start is None:
        return None
    return min(answer.number(number) for answer in (start, *descend(solver, literals, number, start)))


def greatest(solver: Solver, literals: Sequence[int], number: Number) -> int | None:
    found = least(solver, literals, solver.circuit.weighted([(-1, number)]))
    return None if found is None else -found
