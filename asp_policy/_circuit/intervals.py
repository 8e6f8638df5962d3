"""The least and greatest value of a node, from those of the nodes that it reads. Exact where they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Generic, TypeAlias, TypeVar

from asp_policy._base.limits import INFINITY, LARGEST, Budget, Exact
from asp_policy._circuit.nodes import (
    LOCAL,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    GroundRule,
    IntVar,
    Linear,
    Max,
    Member,
    Number,
    RealVar,
    Sum,
    When,
)
from asp_policy._model.builtins import BUILTINS, Range

Bounds: TypeAlias = Sequence[Any] | Mapping[int, Any]  # of `Exact` numbers
_Bounds = TypeVar("_Bounds", bound=Bounds)

_TINY = Fraction(1, LARGEST)


class Intervals(Fold[Range], Generic[_Bounds]):
    """`low` and `high` are the bounds of the nodes so far. A variable has those that it was given there."""

    def __init__(self, low: _Bounds, high: _Bounds) -> None:
        self.low: _Bounds = low
        self.high: _Bounds = high

    def certain(self, literal: int) -> bool:
        return bool(self.low[literal] if literal > 0 else not self.high[-literal])

    def bounds(self, number: Number) -> Range:
        if not isinstance(number, Linear):
            return number, number
        return linear_interval(number.terms, number.constant, self.low, self.high)

    def on_and(self, at: int, node: And) -> Range:
        low, high, certain = self.low, self.high, 1
        for literal in node.literals:
            if literal > 0:
                if not high[literal]:
                    return 0, 0
                certain &= low[literal]
            elif low[-literal]:
                return 0, 0
            elif high[-literal]:
                certain = 0
        return certain, 1

    def on_at_most(self, at: int, node: AtMost) -> Range:
        operand, bound, _ = node
        return int(self.high[operand] <= bound), int(self.low[operand] <= bound)

    def on_bool_var(self, at: int, node: BoolVar) -> Range:
        return self.low[at], self.high[at]

    def on_int_var(self, at: int, node: IntVar) -> Range:
        return self.low[at], self.high[at]

    def on_real_var(self, at: int, node: RealVar) -> Range:
        return self.low[at], self.high[at]

    def on_choice(self, at: int, node: Choice) -> Range:
        return 0, truth(node.body, self.low, self.high)[1]

    def on_block(self, at: int, node: Block) -> Range:
        return 0, 1

    def on_member(self, at: int, node: Member) -> Range:
        return 0, 1

    def on_sum(self, at: int, node: Sum) -> Range:
        return linear_interval(node.terms, node.constant, self.low, self.high)

    def on_when(self, at: int, node: When) -> Range:
        certain, possible = truth(node.literal, self.low, self.high)
        least, greatest = self.low[node.operand], self.high[node.operand]
        return (least, greatest) if certain else (min(least, 0), max(greatest, 0)) if possible else (0, 0)

    def on_max(self, at: int, node: Max) -> Range:
        low, high = self.low, self.high
        certain, possible = [], []
        for literal, operand in node.cases:
            surely, maybe = truth(literal, low, high)
            if surely:
                certain.append(low[operand])
            if maybe:
                possible.append(operand)
        if not certain:
            possible.append(node.cases[0][1])
        least = max(certain) if certain else min(low[operand] for operand in possible)
        return least, max(high[operand] for operand in possible)

    def on_call(self, at: int, node: Call) -> Range:
        least, greatest = BUILTINS[node.name].bounds(*[(self.low[n], self.high[n]) for n in node.operands])
        if least != greatest and (type(least) is not int or type(greatest) is not int):
            # A quotient by INFINITY is not quite 0, and a later product would take it for a real bound.
            least = -_TINY * (least < 0) if abs(least) < _TINY else least
            greatest = _TINY * (greatest > 0) if abs(greatest) < _TINY else greatest
        return _clamped(least, greatest)


def truth(literal: int, low: Bounds, high: Bounds) -> tuple[int, int]:
    """Whether a literal is certain, and whether it is possible."""
    return (low[literal], high[literal]) if literal > 0 else (1 - high[-literal], 1 - low[-literal])


def linear_interval(terms: Sequence[tuple[Any, int]], constant: Any, low: Bounds, high: Bounds) -> Range:
    least = greatest = 0
    for coefficient, node in terms:
        first, last = low[node], high[node]
        if first == last:  # most are 0 or 1, and each operation on a fraction is slow
            if first:
                constant += coefficient if first == 1 else coefficient * first
        elif coefficient > 0:
            least += coefficient * first
            greatest += coefficient * last
        else:
            least += coefficient * last
            greatest += coefficient * first
    return _clamped(constant + least, constant + greatest)


def _clamped(least: Exact, greatest: Exact) -> Range:
    if least >= -LARGEST and greatest <= LARGEST:
        return least, greatest
    return (
        -INFINITY if least < -LARGEST else min(least, LARGEST),
        INFINITY if greatest > LARGEST else max(greatest, -LARGEST),
    )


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
