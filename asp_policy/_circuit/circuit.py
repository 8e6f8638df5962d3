"""Builds a ground program. Equal nodes are shared, and whatever the ranges settle is folded away."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from math import gcd
from typing import TypeVar

from asp_policy._base.limits import INFINITY, LARGEST, Budget, within_limit
from asp_policy._circuit.intervals import Intervals, linear_interval
from asp_policy._circuit.nodes import (
    COMPUTED,
    FALSE,
    NUMERIC_NODES,
    TRUE,
    VARIABLES,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    IntVar,
    Linear,
    Max,
    Member,
    Node,
    Number,
    Sum,
    When,
    cone,
)
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.slots import Slot

# Wide sums, maxima and conjunctions become trees, so that one changed input is cheap to follow.
_WIDEST = 48
# A unit of size is a node, an edge or a part of a row, with its share of the copies that a query makes.
_BYTES_PER_UNIT = 250
_SERIALS = count()  # shared, as slots are copied between circuits
MANY = -1
_OPEN_BOOLEANS = frozenset({BoolVar, Choice, Block, Member})
_ARITHMETIC = frozenset({AtMost, *COMPUTED})

_T = TypeVar("_T")

_DEEPEST = 4  # rewriting a chain of maxima doubles the work at each link
_LARGEST_FORMULA = 60
_MOST_PROBES = 300
SMALL_RANGE = 1000


class Undecidable(Exception):
    """The unknowns are beyond exact reasoning. The text goes on from "rule `name` ..."."""

    def __init__(self, text: str, slots: tuple[Slot, ...] = (), rule: int | None = None) -> None:
        super().__init__(text, slots, rule)
        self.text = text
        self.slots = slots  # the facts that would allow an answer
        self.rule = rule


class NeedsValues(Exception):
    """These inputs shape the ground program: ground again with their values, or in cases if `split`."""

    def __init__(self, slots: tuple[Slot, ...], split: bool = False) -> None:
        super().__init__(slots, split)
        self.slots = slots
        self.split = split


class TooLarge(Exception):
    """A circuit outgrew the capacity that its maker chose."""


class Circuit:
    def __init__(self, budget: Budget, capacity: int | None = None) -> None:
        self.budget = budget
        self.nodes: list[Node] = [And(()), And(())]  # the first is padding, the second TRUE
        self.low = [1, 1]
        self.high = [1, 1]
        self.variable = [0, 0]  # the one IntVar that a node depends on; 0 for none, else MANY
        self.branching = [False, False]  # whether the variables can leave a node's value open
        self.slots: dict[Slot, int] = {}
        self.risky: list[int] = []  # blocks that may have no answer set
        self.origin: int | None = None  # the policy's rule that is being added
        self.origins: dict[int, int | None] = {}  # that of each Call
        self.narrowed: list[int] = []  # variables whose range is tighter than their type
        self.size = 0
        self.arithmetic = 0  # how many of the nodes compute or compare
        self.capacity = capacity  # for an attempt that has a cheaper way out
        self._next_check = 0
        self._known: dict[Node, int] = {}
        self._intervals = Intervals(self.low, self.high)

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
        kind = type(node)
        below = node.children()
        variable = index if kind is IntVar else MANY if kind in _OPEN_BOOLEANS else 0
        branching = kind is Choice or (type(node) is Block and node.branches)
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
        self.arithmetic += kind in _ARITHMETIC
        if kind is Call:
            self.origins[index] = self.origin
        self.grow(3 + len(below))
        return index

    def _gate(self, node: Node) -> int:
        return self._known.get(node) or self._append(node, *node.fold(self._intervals, 0))

    def cone(self, roots: Iterable[int]) -> list[int]:
        return cone(self.nodes, roots)

    def slots_under(self, roots: Iterable[int]) -> dict[Slot, int]:
        return {node.slot: at for at in self.cone(roots) if isinstance(node := self.nodes[at], VARIABLES)}

    def is_boolean(self, node: int) -> bool:
        return type(self.nodes[node]) not in NUMERIC_NODES

    def slot_of(self, variable: int) -> Slot:
        node = self.nodes[variable]
        assert isinstance(node, VARIABLES)
        return node.slot

    def block_at(self, block: int) -> Block:
        node = self.nodes[block]
        assert type(node) is Block
        return node

    def range_of(self, node: int) -> tuple[int, int]:
        return self.low[node], self.high[node]

    # Leaves

    def flag(self, slot: Slot) -> int:
        if slot not in self.slots:
            self.slots[slot] = self._append(BoolVar(slot), 0, 1)
        return self.slots[slot]

    def number(self, slot: Slot, low: int = -INFINITY, high: int = INFINITY) -> Number:
        if low == high:
            return low
        if slot not in self.slots:
            self.slots[slot] = self._append(IntVar(slot), low, high)
        return Linear(((1, self.slots[slot]),))

    def new_slot(self, name: str, owner: object = None) -> Slot:
        return Slot(name, (owner, next(_SERIALS)))

    def choice(self, literal: int) -> int:
        return FALSE if literal == FALSE else self._append(Choice(literal), 0, 1)

    def block(self, block: Block) -> list[int]:
        """Adds a block, and returns its members."""
        node = self._append(block, 0, 1)
        self.grow(sum(2 + len(rule.body) for rule in block.rules))
        if block.risky:
            self.risky.append(node)
        return [self._append(Member(node, index), 0, 1) for index in range(block.size)]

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
            return self.all([self._gate(And(tuple(chunk))) for chunk in _chunks(ordered)])
        return self._gate(And(tuple(ordered)))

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
        if type(total := self.nodes[node]) is Sum:
            return Linear(total.terms, total.constant) if total.terms else total.constant
        return Linear(((1, node),))

    def _operand(self, number: Number) -> int:
        if isinstance(number, int):
            return self._gate(Sum((), number))
        if len(number.terms) == 1 and number.terms[0][0] == 1 and not number.constant:
            return number.terms[0][1]
        return self._gate(Sum(number.terms, number.constant))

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
        return self._numeric(When(literal, self._operand(number)))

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
        return self._numeric(Max(tuple((literal, self._operand(number)) for literal, number in cases)))

    def call(self, name: str, *operands: Number) -> Number:
        builtin = BUILTINS[name]
        known = [operand for operand in operands if isinstance(operand, int)]
        if len(known) == len(operands):
            return within_limit(builtin.total(*known))
        simpler: Number | None = builtin.rewrite(self, *operands) if builtin.rewrite else None
        return self._numeric(Call(name, tuple(map(self._operand, operands)))) if simpler is None else simpler

    def product(self, a: Number, b: Number) -> Number:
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
        return self.weighted([(factor, self._numeric(Call("*", tuple(sorted(operands)))))])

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
        key = AtMost(node, bound)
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


def simpler_condition(circuit: Circuit, node: int, bound: int, depth: int) -> int | None:
    """`node <= bound` as conditions that need less arithmetic, and most often none."""
    operand = circuit.nodes[node]
    if type(operand) is IntVar:
        return None
    if depth < _DEEPEST:
        depth += 1
        if type(operand) is Call and operand.name == "/":
            dividend, divisor = map(circuit.value, operand.operands)
            return _quotient(circuit, dividend, divisor, bound, depth)
        if type(operand) is When:
            holds, within = operand.literal, circuit.at_most(circuit.value(operand.operand), bound, depth)
            return circuit.any([-holds, within]) if bound >= 0 else circuit.all([holds, within])
        if type(operand) is Max:
            none = circuit.all(-literal for literal, _ in operand.cases)
            cases = [*operand.cases, (none, operand.cases[0][1])]
            return circuit.all(
                [
                    circuit.any([-literal, circuit.at_most(circuit.value(n), bound, depth)])
                    for literal, n in cases
                ]
            )
    return _ranges(circuit, node, bound) if circuit.variable[node] > 0 else None


def _quotient(circuit: Circuit, dividend: Number, divisor: Number, bound: int, depth: int) -> int:
    """Multiplies out, which keeps a quotient of two unknowns linear."""
    cases = [circuit.equal(divisor, 0) if bound >= 0 else FALSE]
    factor, limit = (bound + 1, -1) if bound >= 0 else (bound, 0)
    for sign in 1, -1:
        side = circuit.at_least(circuit.weighted([(sign, divisor)]), 1, depth)
        if side != FALSE:
            excess = circuit.weighted([(sign, dividend), (-sign * factor, divisor)])
            cases.append(circuit.all([side, circuit.at_most(excess, limit, depth)]))
    return circuit.any(cases)


def _ranges(circuit: Circuit, node: int, bound: int) -> int | None:
    """For a function of one variable: the ranges in which the condition holds, found by bisection."""
    formula = _small_cone(circuit, node)
    if formula is None or not any(isinstance(circuit.nodes[n], When | Max | Call) for n in formula):
        return None
    variable = circuit.variable[node]
    formula.remove(variable)
    pending = [(circuit.low[variable], circuit.high[variable])]
    width = pending[0][1] - pending[0][0]
    ranges: list[list[int]] = []
    low: dict[int, int] = {}
    high: dict[int, int] = {}
    intervals = Intervals(low, high)
    for _ in range(_MOST_PROBES + (2 * width if width <= SMALL_RANGE else 0)):
        circuit.budget.check()
        start, end = low[variable], high[variable] = pending.pop()
        for n in formula:
            low[n], high[n] = circuit.nodes[n].fold(intervals, n)
        if high[node] <= bound:
            if ranges and ranges[-1][1] == start - 1:
                ranges[-1][1] = end
            else:
                ranges.append([start, end])
        elif low[node] <= bound:
            middle = _middle(start, end)
            if start == end or abs(middle) >= LARGEST:
                return None
            pending += [(middle + 1, end), (start, middle)]
        if not pending:
            x = Linear(((1, variable),))
            return circuit.any(
                [
                    circuit.all(
                        [
                            TRUE if a == -INFINITY else circuit.at_least(x, a),
                            TRUE if b == INFINITY else circuit.at_most(x, b),
                        ]
                    )
                    for a, b in ranges
                ]
            )
    return None


def _middle(start: int, end: int) -> int:
    if start == -INFINITY:
        return 0 if end == INFINITY else -(abs(end) + 1 << 24)
    return abs(start) + 1 << 24 if end == INFINITY else (start + end) // 2


def _small_cone(circuit: Circuit, root: int) -> list[int] | None:
    seen, stack = {root}, [root]
    while stack and len(seen) <= _LARGEST_FORMULA:
        fresh = set(circuit.nodes[stack.pop()].children()) - seen
        seen |= fresh
        stack += fresh
    return None if stack else sorted(seen)


def contradictory(circuit: Circuit, literals: list[int]) -> bool:
    """Whether the literals plainly cannot hold together, judging by the nearest conjunctions alone."""
    seen: set[int] = set()
    low: dict[int, int] = {}
    high: dict[int, int] = {}
    stack = list(literals)
    while stack and len(seen) < 200:
        literal = stack.pop()
        if literal == FALSE or -literal in seen:
            return True
        if literal in seen:
            continue
        seen.add(literal)
        node = circuit.nodes[abs(literal)]
        if type(node) is And and literal > 0:
            stack += node.literals
        elif type(node) is AtMost:
            operand, bound = node.operand, node.bound
            if literal > 0:
                high[operand] = min(high.get(operand, bound), bound)
            else:
                low[operand] = max(low.get(operand, bound), bound + 1)
            if low.get(operand, -INFINITY) > high.get(operand, INFINITY):
                return True
    return False
