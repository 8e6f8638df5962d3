"""Values worth trying for a variable, when looking for one that changes a result."""

from __future__ import annotations

from bisect import bisect_left

from asp_policy._engine.problem import Problem

_FAR = 10**30
_NARROW = 12


def probes(problem: Problem, variable: int, current: int) -> list[int]:
    low, high = problem.circuit.low[variable], problem.circuit.high[variable]
    if high - low <= _NARROW:
        return [value for value in range(low, high + 1) if value != current]
    bounds = problem.thresholds.get(variable, [])
    place = bisect_left(bounds, current)
    near = bounds[max(place - 2, 0) : place] + [bound + 1 for bound in bounds[place : place + 2]]
    far = [max(low, min(-_FAR, high)), min(high, max(_FAR, low))]
    return [value for value in dict.fromkeys(near + far) if value != current]
