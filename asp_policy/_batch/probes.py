"""Ways to fill the blanks of a row that are likely to show the claim holding, or failing."""

from __future__ import annotations

import random

from asp_policy._circuit.nodes import BoolVar, Call
from asp_policy._circuit.polarity import DOWN, UP, polarities
from asp_policy._model.builtins import BUILTINS
from asp_policy._reason.problem import Problem

_FAR = 10**9  # stands for the open end of a range
_RANDOM_PROBES = 4


def probes(problem: Problem) -> list[dict[int, int]]:
    """Each has a value for every variable. They are only guesses: what they show is computed."""
    ways = polarities(problem.circuit, problem.holds)
    helps, hurts = ({node for node, way in ways.items() if way & side} for side in (UP, DOWN))
    ends = _ends(problem)
    found = []
    for mixed in (0, 1):
        for up, down in ((helps, hurts), (hurts, helps)):
            picks = {node: mixed if (node in up) == (node in down) else node in up for node in ends}
            found.append({node: ends[node][pick] for node, pick in picks.items()})
    rng = random.Random(0)
    for _ in range(_RANDOM_PROBES):
        probe = {}
        for node, (low, high) in ends.items():
            near = [bound + step for bound in problem.thresholds.get(node, ()) for step in (0, 1)]
            probe[node] = rng.choice([n for n in (low, high, (low + high) // 2, *near) if low <= n <= high])
        found.append(probe)
    return [probe for at, probe in enumerate(found) if probe not in found[:at]]


def hard_nodes(problem: Problem) -> list[int]:
    """The operations that are not linear. With one of them unknown, a solver may answer `undecided`."""
    nodes, low, high = problem.circuit.nodes, problem.circuit.low, problem.circuit.high

    def is_linear(call: Call) -> bool:
        fixed = {at for at, operand in enumerate(call.operands) if low[operand] == high[operand]}
        return any(map(fixed.issuperset, BUILTINS[call.name].linear_ways))

    return [at for at in problem.nodes if type(node := nodes[at]) is Call and not is_linear(node)]


def _ends(problem: Problem) -> dict[int, tuple[int, int]]:
    circuit, ends = problem.circuit, {}
    for slot, node in problem.variables.items():
        low, high = problem.implied_ranges.get(slot) or (circuit.low[node], circuit.high[node])
        if type(circuit.nodes[node]) is not BoolVar:
            far = max([_FAR, *(abs(bound) + 1 for bound in problem.thresholds.get(node, ()))])
            low, high = max(low, min(high, -far)), min(high, max(low, far))
        ends[node] = low, high
    return ends
