"""Which atoms of a cycle hold in every answer set, and which in none, by the alternating fixpoint."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from asp_policy._engine.intervals import Bounds, truth
from asp_policy._engine.nodes import LOCAL, GroundRule
from asp_policy._limits import Budget


def well_founded(
    rules: Sequence[GroundRule], low: Bounds, high: Bounds, budget: Budget
) -> tuple[set[int], set[int]]:
    """The certain atoms and the possible ones. `low` and `high` bound the nodes that the rules read."""
    definite = [rule for rule in rules if len(rule.head) == 1 and not rule.choice]
    negation = any(literal <= -LOCAL for rule in rules for literal in rule.body)
    certain: set[int] = set()
    while True:
        possible = _derivable(rules, certain, low, high, 1, budget)
        grown = _derivable(definite, possible, low, high, 0, budget)
        if not negation or len(grown) == len(certain):
            return grown, possible
        certain = grown


def _derivable(
    rules: Sequence[GroundRule], blocked: set[int], low: Bounds, high: Bounds, hopeful: int, budget: Budget
) -> set[int]:
    lacking = []
    waiting: dict[int, list[tuple[int, int]]] = defaultdict(list)
    ready: list[int] = []
    for index, rule in enumerate(rules):
        if not index & 1023:
            budget.check()
        need = len(rule.body) if rule.weights is None else rule.bound
        for position, literal in enumerate(rule.body):
            weight = 1 if rule.weights is None else rule.weights[position]
            if literal >= LOCAL:
                waiting[literal].append((index, weight))
            elif -literal not in blocked if literal <= -LOCAL else truth(literal, low, high)[hopeful]:
                need -= weight
        lacking.append(need)
        if need <= 0:
            ready += rule.head
    derived: set[int] = set()
    while ready:
        atom = ready.pop()
        if atom not in derived:
            derived.add(atom)
            for index, weight in waiting.get(atom, ()):
                lacking[index] -= weight
                if -weight < lacking[index] <= 0:
                    ready += rules[index].head
    return derived
