"""Builds a ground program. Equal nodes are shared, and whatever the ranges settle is folded away."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count
from math import gcd, lcm
from operator import neg
from typing import Any, TypeVar

from asp_policy._base.limits import INFINITY, Budget, Exact, within_limit
from asp_policy._circuit.conditions import SMALL_RANGE as SMALL_RANGE
from asp_policy._circuit.conditions import by_cases, simpler_condition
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
    RealVar,
    Sum,
    When,
    cone,
    nodes_of,
)
from asp_policy._model.builtins import BUILTINS, Range
from asp_policy._model.slots import Slot

# Wide sums, maxima and conjunctions become trees, so that one changed input is cheap to follow.
_WIDEST = 48
# A unit of size is a node, an edge or a part of a row, with its share of the copies that a query makes.
_BYTES_PER_UNIT = 250
_SERIALS = count()  # shared, as slots are copied between circuits
MANY = -1
_LARGEST_SCALE = 2**256  # beyond this, as after many years of interest, a fraction is left as it is
_NOT_ONE_INTEGER = frozenset({RealVar, BoolVar, Choice, Block, Member})
_ARITHMETIC = frozenset({AtMost, *COMPUTED})

_T = TypeVar("_T")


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
        self.low: list[Any] = [1, 1]  # each `Exact`
        self.high: list[Any] = [1, 1]
        self.real: set[int] = set()  # the nodes that may not be whole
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
            self._next_check = min(self.size + 500, self.capacity or INFINITY)
            self.budget.check()
            if self.capacity and self.size > self.capacity:
                raise TooLarge
            if self.size * _BYTES_PER_UNIT > self.budget.memory_mb * 2**20:
                raise self.budget.out_of_memory()

    def allow(self, units: int) -> None:
        """Sets the capacity to so many more than there are."""
        self.capacity = self.size + units
        self._next_check = min(self._next_check, self.capacity)

    def release(self, units: int) -> None:
        self.size -= units
        self._next_check -= units

    def _append(self, node: Node, low: Exact, high: Exact) -> int:
        index = len(self.nodes)
        kind = type(node)
        below = node.children()
        variable = index if kind is IntVar else MANY if kind in _NOT_ONE_INTEGER else 0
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
        if kind in NUMERIC_NODES and self._may_be_real(node):
            self.real.add(index)
        self.arithmetic += kind in _ARITHMETIC
        if kind is Call:
            self.origins[index] = self.origin
        self.grow(3 + len(below))
        return index

    def _may_be_real(self, node: Node) -> bool:
        if type(node) is Call and (whole := BUILTINS[node.name].is_whole) is not None:
            return not whole
        if type(node) is Sum and not _has_whole_parts(node):
            return True
        return type(node) is RealVar or not self.real.isdisjoint(node.children())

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

    def range_of(self, node: int) -> Range:
        return self.low[node], self.high[node]

    # Leaves

    def flag(self, slot: Slot) -> int:
        if slot not in self.slots:
            self.slots[slot] = self._append(BoolVar(slot), 0, 1)
        return self.slots[slot]

    def number(
        self, slot: Slot, low: Exact = -INFINITY, high: Exact = INFINITY, real: bool = False
    ) -> Number:
        if low == high:
            return low
        if slot not in self.slots:
            self.slots[slot] = self._append(RealVar(slot) if real else IntVar(slot), low, high)
        return Linear(((1, self.slots[slot]),))

    def another(self, variable: int, slot: Slot) -> Number:
        """A new variable of the same kind and range. For a boolean that is a literal."""
        if self.is_boolean(variable):
            return self.flag(slot)
        return self.number(slot, *self.range_of(variable), real=variable in self.real)

    def number_like(
        self, number: Number, slot: Slot, low: Exact = -INFINITY, high: Exact = INFINITY
    ) -> Number:
        """A new unknown within these bounds, with as many places as the number may have."""
        whole, scale = self.scaled(number)
        low, high = (end if abs(end) == INFINITY else within_limit(end * scale) for end in (low, high))
        return self.weighted(
            [(Fraction(1, scale), self.number(slot, low, high, real=not self.is_whole(whole)))]
        )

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
        if FALSE in distinct or not distinct.isdisjoint(map(neg, distinct)):
            return FALSE
        ordered = sorted(distinct, key=abs)
        if len(ordered) > _WIDEST:
            return self.all([self._gate(And(tuple(chunk))) for chunk in _chunks(ordered)])
        return self._gate(And(tuple(ordered)))

    def any(self, literals: Iterable[int]) -> int:
        return -self.all(map(neg, literals))

    def differ(self, a: int, b: int) -> int:
        return self.any([self.all([a, -b]), self.all([-a, b])])

    # Arithmetic

    def bounds(self, number: Number) -> Range:
        if not isinstance(number, Linear):
            return number, number
        return linear_interval(number.terms, number.constant, self.low, self.high)

    def is_whole(self, number: Number) -> bool:
        """Whether it is so whatever the unknowns are."""
        if not isinstance(number, Linear):
            return type(number) is int
        return _has_whole_parts(number) and self.real.isdisjoint(nodes_of(number))

    def scaled(self, number: Number) -> tuple[Number, int]:
        """The number times a scale that clears its denominators, and that scale."""
        if not isinstance(number, Linear):
            return (
                (number.numerator, number.denominator) if number.denominator < _LARGEST_SCALE else (number, 1)
            )
        if _has_whole_parts(number):
            return number, 1
        scale = lcm(number.constant.denominator, *(factor.denominator for factor, _ in number.terms))
        return (self.weighted([(scale, number)]), scale) if scale < _LARGEST_SCALE else (number, 1)

    def as_quotient(self, a: Number, b: Number) -> tuple[Number, Number]:
        """The same quotient with a whole divisor, and if it can be, with a whole dividend."""
        if not self.is_whole(self.scaled(b)[0]):
            a, b = self.call("#ratio", a, b), 1
        if b != 0 and not isinstance(b, Linear) and isinstance(a, Linear) and len(a.terms) == 1:
            [(factor, node)] = a.terms
            # Bringing a ratio's divisor outside spares a real number. At zero neither form is defined.
            if type(ratio := self.nodes[node]) is Call and ratio.name == "#over":
                above, below = map(self.value, ratio.operands)
                a, b = self.weighted([(factor, above), (a.constant, below)]), self.weighted([(b, below)])
        scale = lcm(self.scaled(a)[1], self.scaled(b)[1])
        return (a, b) if scale == 1 else (self.weighted([(scale, a)]), self.weighted([(scale, b)]))

    def wholeness(self, number: Number) -> int:
        """The literal that says that a number is whole."""
        return TRUE if self.is_whole(number) else self.equal(self.call("\\", number, 1), 0)

    def indicator(self, literal: int) -> Number:
        if abs(literal) == TRUE:
            return int(literal == TRUE)
        return Linear(((1, literal),)) if literal > 0 else Linear(((-1, -literal),), 1)

    def value(self, node: int) -> Number:
        if type(total := self.nodes[node]) is Sum:
            return Linear(total.terms, total.constant) if total.terms else total.constant
        return Linear(((1, node),))

    def _operand(self, number: Number) -> int:
        if not isinstance(number, Linear):
            return self._gate(Sum((), number))
        if len(number.terms) == 1 and number.terms[0][0] == 1 and not number.constant:
            return number.terms[0][1]
        return self._gate(Sum(number.terms, number.constant))

    def _numeric(self, node: Node) -> Number:
        index = self._gate(node)
        if (low := self.low[index]) != self.high[index]:
            return Linear(((1, index),))
        return low if type(low) is int else within_limit(low)

    def weighted(self, parts: Iterable[tuple[Exact, Number]], constant: Exact = 0) -> Number:
        """The sum of each number times its factor."""
        coefficients: dict[int, Exact] = {}
        for factor, part in parts:
            if not isinstance(part, Linear):
                constant += factor * part
                continue
            if part.constant:
                constant += factor * part.constant
            for coefficient, node in part.terms:  # each operation on a fraction is slow
                term = coefficient if factor == 1 else factor if coefficient == 1 else factor * coefficient
                coefficients[node] = coefficients[node] + term if node in coefficients else term
        terms = [(within_limit(c), node) for node, c in sorted(coefficients.items()) if c]
        while len(terms) > _WIDEST:
            terms = sorted(map(self._factored, _chunks(terms)), key=lambda term: term[1])
        return Linear(tuple(terms), within_limit(constant)) if terms else within_limit(constant)

    def _factored(self, terms: Sequence[tuple[Any, int]]) -> tuple[Any, int]:
        """A sum as a factor and one node, which all its multiples share."""
        factors = [c for c, _ in terms]
        if Fraction not in map(type, factors):
            if len(terms) == 1:
                return terms[0]
            factor = gcd(*factors) if factors[0] > 0 else -gcd(*factors)
            return factor, self._gate(Sum(tuple([(c // factor, node) for c, node in terms]), 0))
        whole, scale = self.scaled(Linear(tuple(terms)))
        assert isinstance(whole, Linear)
        factor, node = self._factored(whole.terms) if scale > 1 else (1, self._operand(whole))
        return within_limit(Fraction(factor, scale)), node

    def subtract(self, a: Number, b: Number) -> Number:
        return self.weighted(((1, a), (-1, b)))

    def when(self, literal: int, number: Number) -> Number:
        if abs(literal) == TRUE:
            return number if literal == TRUE else 0
        if not isinstance(number, Linear):
            return self.weighted([(number, self.indicator(literal))])
        whole, scale = self.scaled(number)
        return self._unscaled(self._numeric(When(literal, self._operand(whole))), scale)

    def _unscaled(self, number: Number, scale: int) -> Number:
        return number if scale == 1 else self.weighted([(Fraction(1, scale), number)])

    def maximum(self, cases: Sequence[tuple[int, Number]]) -> Number:
        """The greatest number whose literal holds. Where none holds, the value is of no meaning."""
        cases = [case for case in cases if case[0] != FALSE]
        if len({number for _, number in cases}) < 2:
            return cases[0][1] if cases else 0
        constants = sorted((number, literal) for literal, number in cases if not isinstance(number, Linear))
        if len(constants) == len(cases):  # a staircase of booleans, which needs no arithmetic
            steps, reached = [], FALSE
            for index in range(len(constants) - 1, 0, -1):
                reached = self.any([reached, constants[index][1]])
                steps.append((constants[index][0] - constants[index - 1][0], self.indicator(reached)))
            return self.weighted(steps, constants[0][0])
        if 1 < (scale := lcm(*(self.scaled(number)[1] for _, number in cases))) < _LARGEST_SCALE:
            whole = [(literal, self.weighted([(scale, number)])) for literal, number in cases]
            return self._unscaled(self.maximum(whole), scale)
        if len(cases) > _WIDEST:
            return self.maximum(
                [(self.any(c[0] for c in part), self.maximum(part)) for part in _chunks(cases)]
            )
        return self._numeric(Max(tuple((literal, self._operand(number)) for literal, number in cases)))

    def call(self, name: str, *operands: Number) -> Number:
        builtin = BUILTINS[name]
        if builtin.rewrite and any(isinstance(operand, Linear) for operand in operands):
            simpler: Number | None = builtin.rewrite(self, *operands)
            if simpler is not None:
                return simpler
        return self.kept(name, *operands)

    def kept(self, name: str, *operands: Number) -> Number:
        """A call that is not rewritten."""
        known = [operand for operand in operands if not isinstance(operand, Linear)]
        if len(known) == len(operands):
            return within_limit(BUILTINS[name].total(*known))  # type: ignore[no-any-return]
        return self._numeric(Call(name, tuple(map(self._operand, operands))))

    def product(self, a: Number, b: Number) -> Number:
        for x, y in (a, b), (b, a):
            if not isinstance(x, Linear):
                return self.weighted([(x, y)])
        factor: Exact = 1
        operands = []
        for x, y in (a, b), (b, a):
            assert isinstance(x, Linear)
            if all(self.is_boolean(node) for _, node in x.terms):
                return self.weighted([(x.constant, y), *((c, self.when(node, y)) for c, node in x.terms)])
            whole, scale = self.scaled(x)
            assert isinstance(whole, Linear)
            common = gcd(whole.constant, *(c for c, _ in whole.terms)) if _has_whole_parts(whole) else 1
            factor *= common if scale == 1 else Fraction(common, scale)
            if common > 1:
                whole = Linear(tuple((c // common, n) for c, n in whole.terms), whole.constant // common)
            operands.append(self._operand(whole))
        return self.weighted([(factor, self._numeric(Call("*", tuple(sorted(operands)))))])

    # Conditions

    def at_most(self, number: Number, bound: Exact, depth: int = 0) -> int:
        if not isinstance(number, Linear):
            return TRUE if number <= bound else FALSE
        bound -= number.constant
        factor, node = self._factored(number.terms)
        if node in self.real:
            limit = within_limit(Fraction(bound, factor))
            return (
                self._real_at_most(node, limit, depth)
                if factor > 0
                else -self._real_at_most(node, limit, depth, True)
            )
        if factor > 0:
            return self._threshold(node, within_limit(bound // factor), depth)
        return -self._threshold(
            node, within_limit(-(bound // -factor) - 1), depth
        )  # -x <= b denies x <= -b - 1

    def _real_at_most(self, node: int, bound: Exact, depth: int, strictly: bool = False) -> int:
        low, high = self.range_of(node)
        if high < bound or (high == bound and not strictly):
            return TRUE
        if low > bound or (low == bound and strictly):
            return FALSE
        if simpler := by_cases(self, self.nodes[node], bound, strictly, depth):
            return simpler
        sign = 1 if strictly else -1
        is_negative = self.kept("#negative", self.weighted([(sign, self.value(node))], -sign * bound))
        return -sign * self.at_most(is_negative, 0, depth)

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

    def at_least(self, number: Number, bound: Exact, depth: int = 0) -> int:
        if not isinstance(number, Linear):
            return TRUE if number >= bound else FALSE
        negated = Linear(tuple([(-factor, node) for factor, node in number.terms]), -number.constant)
        return self.at_most(negated, -bound, depth)

    def below(self, number: Number, bound: Exact, depth: int = 0) -> int:
        return -self.at_least(number, bound, depth)

    def equal(self, a: Number, b: Number) -> int:
        difference = self.subtract(a, b)
        return self.all([self.at_most(difference, 0), self.at_least(difference, 0)])

    def is_set_to(self, variable: int, value: Exact) -> int:
        if self.is_boolean(variable):
            return variable if value else -variable
        return self.equal(self.value(variable), value)


def _has_whole_parts(number: Linear | Sum) -> bool:
    return type(number.constant) is int and Fraction not in [type(factor) for factor, _ in number.terms]


def _chunks(items: Sequence[_T]) -> list[Sequence[_T]]:
    return [items[start : start + _WIDEST] for start in range(0, len(items), _WIDEST)]
