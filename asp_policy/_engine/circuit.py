"""Builds a ground program. Equal nodes are shared, and whatever the ranges settle is folded away."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from math import gcd
from typing import TypeVar

from asp_policy._engine.conditions import simpler_condition
from asp_policy._engine.demands import TooLarge
from asp_policy._engine.intervals import INFINITY, call_value, interval, linear_interval
from asp_policy._engine.nodes import (
    AND,
    AT_MOST,
    BLOCK,
    CALL,
    CHOICE,
    FALSE,
    FLAG,
    MAX,
    MEMBER,
    NUMBER,
    SUM,
    TRUE,
    WHEN,
    Block,
    Linear,
    Node,
    Number,
    Slot,
    children,
    cone,
)
from asp_policy._language.symbols import within_limit
from asp_policy._limits import Budget

# Wide sums, maxima and conjunctions become trees, so that one changed input is cheap to follow.
_WIDEST = 48
# A unit of size is a node, an edge or a part of a row, with its share of the copies that a query makes.
_BYTES_PER_UNIT = 250
_SERIALS = count()  # shared, as slots are copied between circuits
MANY = -1

_T = TypeVar("_T")


class Circuit:
    def __init__(self, budget: Budget, capacity: int | None = None) -> None:
        self.budget = budget
        self.nodes: list[Node] = [(AND, ()), (AND, ())]  # the first is padding, the second TRUE
        self.low = [1, 1]
        self.high = [1, 1]
        self.variable = [0, 0]  # the one NUMBER that a node depends on; 0 for none, else MANY
        self.branching = [False, False]  # whether the variables can leave a node's value open
        self.slots: dict[Slot, int] = {}
        self.risky: list[int] = []  # blocks that may have no answer set
        self.origin: int | None = None  # the policy's rule that is being added
        self.origins: dict[int, int | None] = {}  # that of each CALL
        self.narrowed: list[int] = []  # variables whose range is tighter than their type
        self.size = 0
        self.arithmetic = 0  # how many of the nodes compute or compare
        self.capacity = capacity  # for an attempt that has a cheaper way out
        self._next_check = 0
        self._known: dict[Node, int] = {}

    def grow(self, units: int) -> None:
        self.size += units
        if self.size > self._next_check:
            self._next_check = self.size + 500
            self.budget.check()
            if self.capacity and self.size > self.capacity:
                raise TooLarge
            if self.size * _BYTES_PER_UNIT > self.budget.memory_mb * 2**20:
                raise self.budget.out_of_memory()

    def release(self, units: int) -> None:
        self.size -= units
        self._next_check -= units

    def _append(self, node: Node, low: int, high: int) -> int:
        index = len(self.nodes)
        kind = node[0]
        below = children(node)
        variable = index if kind == NUMBER else MANY if FLAG <= kind <= BLOCK else 0
        branching = kind == CHOICE or (kind == BLOCK and node[1].branches)
        for child in below:
            other = self.variable[child]
            if other and other != variable:
                variable = MANY if variable else other
            branching = branching or self.branching[child]
        self.nodes.append(node)
        self.low.append(low)
        self.high.append(high)
        self.variable.append(variable)
        self.branching.append(branching)
        self._known[node] = index
        self.arithmetic += kind == AT_MOST or kind > NUMBER
        if kind == CALL:
            self.origins[index] = self.origin
        self.grow(3 + len(below))
        return index

    def _gate(self, node: Node) -> int:
        return self._known.get(node) or self._append(node, *interval(node, self.low, self.high))

    def edges(self) -> int:
        return sum(len(children(node)) for node in self.nodes)

    def cone(self, roots: Iterable[int]) -> list[int]:
        return cone(self.nodes, roots)

    def slots_under(self, roots: Iterable[int]) -> dict[Slot, int]:
        nodes = self.nodes
        return {nodes[n][1]: n for n in self.cone(roots) if nodes[n][0] in (FLAG, NUMBER)}

    def is_boolean(self, node: int) -> bool:
        return bool(self.nodes[node][0] < NUMBER)

    # Leaves

    def flag(self, slot: Slot) -> int:
        if slot not in self.slots:
            self.slots[slot] = self._append((FLAG, slot), 0, 1)
        return self.slots[slot]

    def number(self, slot: Slot, low: int = -INFINITY, high: int = INFINITY) -> Number:
        if low == high:
            return low
        if slot not in self.slots:
            self.slots[slot] = self._append((NUMBER, slot), low, high)
        return Linear(((1, self.slots[slot]),))

    def new_slot(self, name: str, owner: object = None) -> Slot:
        return Slot(name, (owner, next(_SERIALS)))

    def choice(self, literal: int) -> int:
        return FALSE if literal == FALSE else self._append((CHOICE, literal, len(self.nodes)), 0, 1)

    def block(self, block: Block) -> list[int]:
        """Adds a block, and returns its members."""
        node = self._append((BLOCK, block), 0, 1)
        self.grow(sum(2 + len(rule.body) for rule in block.rules))
        if block.risky:
            self.risky.append(node)
        return [self._append((MEMBER, node, index), 0, 1) for index in range(block.size)]

    # Logic

    def all(self, literals: Iterable[int]) -> int:
        distinct = set(literals)
        distinct.discard(TRUE)
        if len(distinct) < 2:
            return distinct.pop() if distinct else TRUE
        if FALSE in distinct or any(-literal in distinct for literal in distinct):
            return FALSE
        ordered = sorted(distinct, key=abs)
        if len(ordered) > _WIDEST:
            return self.all([self._gate((AND, tuple(chunk))) for chunk in _chunks(ordered)])
        return self._gate((AND, tuple(ordered)))

    def any(self, literals: Iterable[int]) -> int:
        return -self.all([-literal for literal in literals])

    def differ(self, a: int, b: int) -> int:
        return self.any([self.all([a, -b]), self.all([-a, b])])

    # Arithmetic

    def bounds(self, number: Number) -> tuple[int, int]:
        if isinstance(number, int):
            return number, number
        return linear_interval(number.terms, number.constant, self.low, self.high)

    def indicator(self, literal: int) -> Number:
        if abs(literal) == TRUE:
            return int(literal == TRUE)
        return Linear(((1, literal),)) if literal > 0 else Linear(((-1, -literal),), 1)

    def value(self, node: int) -> Number:
        kind, *parts = self.nodes[node]
        if kind == SUM:
            return Linear(*parts) if parts[0] else parts[1]
        return Linear(((1, node),))

    def _operand(self, number: Number) -> int:
        if isinstance(number, int):
            return self._gate((SUM, (), number))
        if len(number.terms) == 1 and number.terms[0][0] == 1 and not number.constant:
            return number.terms[0][1]
        return self._gate((SUM, number.terms, number.constant))

    def _numeric(self, node: Node) -> Number:
        index = self._gate(node)
        return self.low[index] if self.low[index] == self.high[index] else Linear(((1, index),))

    def weighted(self, parts: Iterable[tuple[int, Number]], constant: int = 0) -> Number:
        """The sum of each number times its factor."""
        coefficients: dict[int, int] = {}
        for factor, part in parts:
            if isinstance(part, int):
                constant += factor * part
                continue
            constant += factor * part.constant
            for coefficient, node in part.terms:
                coefficients[node] = coefficients.get(node, 0) + factor * coefficient
        terms = [(within_limit(c), node) for node, c in sorted(coefficients.items()) if c]
        while len(terms) > _WIDEST:
            terms = sorted(map(self._factored, _chunks(terms)), key=lambda term: term[1])
        return Linear(tuple(terms), within_limit(constant)) if terms else within_limit(constant)

    def _factored(self, terms: Sequence[tuple[int, int]]) -> tuple[int, int]:
        """A sum as a factor and one node, which all its multiples share."""
        factor = gcd(*(c for c, _ in terms)) * (1 if terms[0][0] > 0 else -1)
        return factor, self._operand(Linear(tuple((c // factor, node) for c, node in terms)))

    def subtract(self, a: Number, b: Number) -> Number:
        return self.weighted(((1, a), (-1, b)))

    def when(self, literal: int, number: Number) -> Number:
        if abs(literal) == TRUE:
            return number if literal == TRUE else 0
        if isinstance(number, int):
            return self.weighted([(number, self.indicator(literal))])
        return self._numeric((WHEN, literal, self._operand(number)))

    def maximum(self, cases: Sequence[tuple[int, Number]]) -> Number:
        """The greatest number whose literal holds. Where none holds, the value is of no meaning."""
        cases = [case for case in cases if case[0] != FALSE]
        if len({number for _, number in cases}) < 2:
            return cases[0][1] if cases else 0
        constants = sorted((number, literal) for literal, number in cases if isinstance(number, int))
        if len(constants) == len(cases):  # a staircase of booleans, which needs no arithmetic
            steps, reached = [], FALSE
            for index in range(len(constants) - 1, 0, -1):
                reached = self.any([reached, constants[index][1]])
                steps.append((constants[index][0] - constants[index - 1][0], self.indicator(reached)))
            return self.weighted(steps, constants[0][0])
        if len(cases) > _WIDEST:
            return self.maximum(
                [(self.any(c[0] for c in part), self.maximum(part)) for part in _chunks(cases)]
            )
        return self._numeric((MAX, tuple((literal, self._operand(number)) for literal, number in cases)))

    def call(self, op: str, a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return within_limit(call_value(op, a, b))
        if op == "*":
            return self._product(a, b)
        if op == "**" and isinstance(b, int) and 0 <= b <= 4:
            return self._product(a, self.call(op, a, b - 1)) if b else 1
        if op in ("/", "\\") and isinstance(a, Linear) and isinstance(b, int):
            if b == 0:
                return 0
            if gcd(a.constant, *(c for c, _ in a.terms)) % b == 0:
                return Linear(tuple((c // b, n) for c, n in a.terms), a.constant // b) if op == "/" else 0
        return self._numeric((CALL, op, self._operand(a), self._operand(b)))

    def _product(self, a: Number, b: Number) -> Number:
        for x, y in (a, b), (b, a):
            if isinstance(x, int):
                return self.weighted([(x, y)])
        factor, operands = 1, []
        for x, y in (a, b), (b, a):
            assert isinstance(x, Linear)
            if all(self.is_boolean(node) for _, node in x.terms):
                return self.weighted([(x.constant, y), *((c, self.when(node, y)) for c, node in x.terms)])
            common = gcd(x.constant, *(c for c, _ in x.terms))
            factor *= common
            operands.append(self._operand(self.call("/", x, common)))
        return self.weighted([(factor, self._numeric((CALL, "*", *sorted(operands))))])

    # Conditions

    def at_most(self, number: Number, bound: int, depth: int = 0) -> int:
        if isinstance(number, int):
            return TRUE if number <= bound else FALSE
        bound -= number.constant
        factor, node = self._factored(number.terms)
        if factor > 0:
            return self._threshold(node, within_limit(bound // factor), depth)
        return -self._threshold(
            node, within_limit((-bound - 1) // -factor), depth
        )  # -x <= b denies x <= -b - 1

    def _threshold(self, node: int, bound: int, depth: int) -> int:
        if self.high[node] <= bound:
            return TRUE
        if self.low[node] > bound:
            return FALSE
        if self.is_boolean(node):
            return -node
        key = (AT_MOST, node, bound)
        if key not in self._known:
            self._known[key] = simpler_condition(self, node, bound, depth) or self._append(key, 0, 1)
        return self._known[key]

    def at_least(self, number: Number, bound: int, depth: int = 0) -> int:
        return -self.at_most(number, bound - 1, depth)

    def equal(self, a: Number, b: Number) -> int:
        difference = self.subtract(a, b)
        return self.all([self.at_most(difference, 0), self.at_least(difference, 0)])

    def is_set_to(self, variable: int, value: int) -> int:
        if self.is_boolean(variable):
            return variable if value else -variable
        return self.equal(self.value(variable), value)


def _chunks(items: Sequence[_T]) -> list[Sequence[_T]]:
    return [items[start : start + _WIDEST] for start in range(0, len(items), _WIDEST)]
