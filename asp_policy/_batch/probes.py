"""Ways to fill the blanks of a row that are likely to show the claim holding, or failing."""

from __future__ import annotations

import random

from asp_policy._circuit.nodes import AND, AT_MOST, CALL, FLAG, SUM, children
from asp_policy._reason.problem import Problem

_FAR = 10**9  # stands for the open end of a range
_RANDOM_PROBES = 4


def probes(problem: Problem) -> list[dict[int, int]]:
    """Each has a value for every variable. They are only guesses: what they show is computed."""
    helps, hurts = _polarities(problem)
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
    calls = ((index, *nodes[index][1:]) for index in problem.nodes if nodes[index][0] == CALL)
    return [index for index, op, _, right in calls if op not in ("/", "\\") or low[right] < high[right]]


def _ends(problem: Problem) -> dict[int, tuple[int, int]]:
    circuit, ends = problem.circuit, {}
    for slot, node in problem.variables.items():
        low, high = problem.implied_ranges.get(slot) or (circuit.low[node], circuit.high[node])
        if circuit.nodes[node][0] != FLAG:
            far = max([_FAR, *(abs(bound) + 1 for bound in problem.thresholds.get(node, ()))])
            low, high = max(low, min(high, -far)), min(high, max(low, far))
        ends[node] = low, high
    return ends


def _polarities(problem: Problem) -> tuple[set[int], set[int]]:
    """The nodes whose growth may help the claim, and those whose growth may hurt it."""
    signed = {problem.holds}
    for index in reversed(problem.nodes):
        node = problem.circuit.nodes[index]
        if node[0] == AND:
            below = list(node[1])
        elif node[0] == AT_MOST:
            below = [-node[1]]
        elif node[0] == SUM:
            below = [child if factor > 0 else -child for factor, child in node[1]]
        else:
            below = [sign * child for child in children(node) for sign in (1, -1)]
        signed.update(sign * child for sign in (1, -1) if sign * index in signed for child in below)
    return {node for node in signed if node > 0}, {-node for node in signed if node < 0}
