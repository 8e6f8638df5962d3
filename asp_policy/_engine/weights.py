"""Sums that clingo can weigh by itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import clingo

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.nodes import AT_MOST, NUMBER, SUM, Linear

LARGEST_WEIGHT = 2**30
_MOST_UNARY_DIGITS = 200

Weighted = list[tuple[int, int]]  # clingo's literals, each with a positive weight


def unary_terms(circuit: Circuit, number: Linear) -> tuple[dict[int, int], int] | None:
    """A sum of booleans and narrow variables, as its coefficients and constant; None for any other number."""
    coefficients: dict[int, int] = {}
    constant = number.constant
    stack = list(number.terms)
    while stack:
        factor, index = stack.pop()
        kind, *parts = circuit.nodes[index]
        if kind == SUM:
            stack += [(factor * coefficient, child) for coefficient, child in parts[0]]
            constant += factor * parts[1]
        elif kind <= NUMBER:
            coefficients[index] = coefficients.get(index, 0) + factor
        else:
            return None
    widths = {index: circuit.high[index] - circuit.low[index] for index in coefficients}
    digits = sum(width for index, width in widths.items() if not circuit.is_boolean(index))
    weight = sum(abs(coefficients[index]) * width for index, width in widths.items())
    return (coefficients, constant) if digits <= _MOST_UNARY_DIGITS and weight < LARGEST_WEIGHT else None


def needs_arithmetic(circuit: Circuit, index: int) -> bool:
    node = circuit.nodes[index]
    return (
        node[0] == AT_MOST
        and circuit.nodes[node[1]][0] != NUMBER
        and unary_terms(circuit, Linear(((1, node[1]),))) is None
    )


def exceeding(backend: clingo.Backend, weighted: Weighted, bound: int) -> int:
    atom = backend.add_atom()
    backend.add_weight_rule([atom], min(max(bound + 1, 0), LARGEST_WEIGHT), weighted)
    return atom


class Group(NamedTuple):
    """Literals that are counted somewhere: at most one of them holds wherever `single` does."""

    members: tuple[int, ...]
    single: int
    empty: int | None  # says that none holds, if anything does


class Staircase(NamedTuple):
    """Where all of `premises` hold, a sum equals `least` plus the weights of the `steps` that hold."""

    premises: list[int]
    steps: Weighted
    least: int


def staircase(backend: clingo.Backend, weighted: Weighted, groups: Mapping[int, Group]) -> Staircase | None:
    """Rewrites the weights of each group's members as the steps from one to the next dearer.

    With one part to choose from each group, clingo cannot see from the plain weights that the parts still to
    be chosen must cost something, and would try every combination. The steps show it.
    """
    grouped: dict[Group, Counter[int]] = {}
    premises, steps, least = [], [], 0
    shares = Counter(groups.get(abs(literal)) for literal, _ in weighted)
    for literal, weight in weighted:
        if (group := groups.get(abs(literal))) is None or 2 * shares[group] <= len(group.members):
            steps.append((literal, weight))
        else:
            least += weight * (literal < 0)
            grouped.setdefault(group, Counter())[abs(literal)] += weight if literal > 0 else -weight
    if len(grouped) < 3:
        return None
    for group, weights in grouped.items():
        none = backend.add_atom()
        backend.add_rule([none], [-member for member in group.members])
        if group.empty:
            backend.add_rule([], [none, -group.empty])
        options = sorted([(0, none), *((weights.get(member, 0), member) for member in group.members)])
        steps += _steps(backend, options)
        least += options[0][0]
        premises.append(group.single)
    return Staircase(premises, steps, least)


def _steps(backend: clingo.Backend, options: Sequence[tuple[int, int]]) -> Weighted:
    reached = [backend.add_atom() for _ in options]
    for index, (_, literal) in enumerate(options):
        for body in [literal], reached[index + 1 : index + 2]:
            if body:
                backend.add_rule([reached[index]], body)
    backend.add_rule([], [-reached[0]])
    return [
        (reached[at], rise) for at in range(1, len(options)) if (rise := options[at][0] - options[at - 1][0])
    ]
