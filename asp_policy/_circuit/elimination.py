"""Quantifier elimination: the condition, on the other variables, under which some value satisfies a literal.

A comparison changes its truth only where one of its linear pieces meets its bound. So it is enough to try the
values beside those points, which may themselves depend on other variables.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

from asp_policy._base.limits import INFINITY, within_limit
from asp_policy._circuit.circuit import SMALL_RANGE, Circuit, Undecidable
from asp_policy._circuit.copier import Copier, affected
from asp_policy._circuit.nodes import (
    FALSE,
    LOCAL,
    TRUE,
    And,
    AtMost,
    Block,
    Call,
    Linear,
    Max,
    Number,
    Sum,
    When,
    nodes_of,
)

CHOSEN = "#chosen"  # the name of a variable that stands for a choice
_MOST_PIECES = 64
_FRESH = 10**9  # times a variable's place, the number of a string that nothing names


class Determinised(Copier):
    """Copies into plain gates: a choice becomes a variable, and a positive loop is unrolled."""

    def _choice(self, index: int, body: int) -> int:
        return self.target.all([body, self.target.flag(self.target.new_slot(CHOSEN))])

    def _members(self, index: int, block: Block) -> list[int]:
        if not block.is_positive():
            rule = block.origins[0] if block.origins else None
            raise Undecidable("is in a loop with a negation or a choice", (), rule)
        circuit, members = self.target, [FALSE] * block.size
        for _ in range(block.size):
            bodies: list[list[int]] = [[] for _ in members]
            for head, body, _, weights, bound in block.rules:
                parts = [members[b - LOCAL] if b >= LOCAL else self.literal(b) for b in body]
                total = circuit.weighted(zip(weights or (), map(circuit.indicator, parts), strict=False))
                holds = circuit.all(parts) if weights is None else circuit.at_least(total, bound)
                bodies[head[0] - LOCAL].append(holds)
            if members == (members := [circuit.any(some) for some in bodies]):
                break
        return members


def substituting(circuit: Circuit, roots: list[int], values: Mapping[int, Number]) -> Copier:
    return Copier(circuit, circuit, replace=values, only=_changing(circuit, roots, values))


def _changing(circuit: Circuit, roots: list[int], changed: Iterable[int]) -> set[int]:
    """Numbers that do not change are copied too, so that a constant among them stays plain."""
    return affected(circuit, roots, changed) | {
        at for at in circuit.cone(roots) if not circuit.is_boolean(at)
    }


def exists(circuit: Circuit, literal: int, variable: int, where: int = TRUE, is_text: bool = False) -> int:
    """That some value of the variable satisfies the literal. Outside `where`, the variable keeps its own."""
    return _Elimination(circuit, literal, variable, where, is_text).result


class _Nonlinear(Exception):
    text = "needs arithmetic that is not linear in an unknown"


class _TooManyPieces(_Nonlinear):
    text = "adds an unknown to too many amounts that depend on it"


class _Elimination:
    def __init__(self, circuit: Circuit, root: int, variable: int, where: int, is_text: bool) -> None:
        self._circuit, self._variable, self._is_text = circuit, variable, is_text
        self._pieces, self._pushed = cache(self._pieces_of), cache(self._push)
        # For each node that reads the variable: 1 if it only rises with it, -1 if it only falls, else 0.
        self._signs = {variable: 1}
        self._sloped = {variable}  # any other number changes only where a comparison under it does
        for at in sorted(affected(circuit, [root], [variable]) - {variable}):
            self._signs[at] = self._sign_of(at)
            if not self._is_step(at) and not self._sloped.isdisjoint(circuit.nodes[at].children()):
                self._sloped.add(at)
        self.result = self._pushed(root, where)

    def _is_step(self, at: int) -> bool:
        node = self._circuit.nodes[at]
        is_sign = type(node) is Call and node.name == "#negative" and self._variable in self._circuit.real
        return is_sign or self._circuit.is_boolean(at)

    def _sign_of(self, at: int) -> int:
        node, signs = self._circuit.nodes[at], self._signs
        parts: Iterable[tuple[Any, int]] = ()
        if type(node) is And:
            parts = ((literal, abs(literal)) for literal in node.literals)
        elif type(node) is AtMost:
            parts = [(-1, node.operand)]
        elif type(node) is Sum:
            parts = node.terms
        found = {signs[child] if factor > 0 else -signs[child] for factor, child in parts if child in signs}
        return found.pop() if len(found) == 1 else 0

    def _push(self, literal: int, where: int) -> int:
        """Moves the quantifier inward as far as it goes, since trying values copies all that is under it."""
        circuit, at = self._circuit, abs(literal)
        if at not in self._signs:
            return literal
        if where != TRUE and circuit.variable[at] == self._variable:
            return circuit.any([literal, circuit.all([where, self._pushed(literal, TRUE)])])
        if type(node := circuit.nodes[at]) is And and not (self._is_text and self._is_equality(node)):
            if literal < 0:
                return self._any(self._pushed(-part, where) for part in node.literals)
            reading = [part for part in node.literals if abs(part) in self._signs]
            if len(reading) == 1 or (self._signs[at] and not self._is_text):
                return circuit.all([self._pushed(part, where) for part in node.literals])
            if others := [part for part in node.literals if abs(part) not in self._signs]:
                return circuit.all([*others, self._tried(circuit.all(reading), where)])
        return self._tried(literal, where)

    def _any(self, literals: Iterable[int]) -> int:
        """Reads no further than the first that always holds."""
        found = []
        for literal in literals:
            if literal == TRUE:
                return TRUE
            found.append(literal)
        return self._circuit.any(found)

    def _is_equality(self, node: And) -> bool:
        """Strings have no order, so the two halves of an equality stay together."""
        return all(type(self._circuit.nodes[abs(part)]) is AtMost for part in node.literals)

    def _tried(self, literal: int, where: int) -> int:
        circuit = self._circuit
        only = _changing(circuit, [literal], [self._variable])

        def holds_at(value: Number) -> int:
            circuit.budget.check()
            if value in (INFINITY, -INFINITY):
                return TRUE
            if (allowed := self._allows(value)) == FALSE:
                return FALSE
            copier = Copier(circuit, circuit, replace={self._variable: value}, only=only)
            return circuit.all([allowed, copier.literal(literal)])

        somehow = self._any(map(holds_at, self._best_end(literal) or self._values(circuit.cone([literal]))))
        return somehow if where == TRUE else circuit.any([literal, circuit.all([where, somehow])])

    def _best_end(self, literal: int) -> list[Number]:
        """For a comparison that the variable pushes one way. At an infinite end, it surely holds."""
        node, sign = self._circuit.nodes[abs(literal)], self._signs.get(abs(literal), 0)
        if type(node) is not AtMost or not sign or self._is_text or self._circuit.is_boolean(self._variable):
            return []
        end = self._circuit.range_of(self._variable)[sign * literal > 0]
        with suppress(_Nonlinear):
            if abs(end) != INFINITY or all(slope for slope, _ in self._pieces(node.operand)):
                return [end]
        return []

    def _allows(self, value: Number) -> int:
        circuit = self._circuit
        if circuit.is_boolean(self._variable):
            return TRUE
        low, high = circuit.range_of(self._variable)
        return circuit.all(
            [
                TRUE if low == -INFINITY else circuit.at_least(value, low),
                TRUE if high == INFINITY else circuit.at_most(value, high),
            ]
        )

    def _values(self, nodes: list[int]) -> Iterable[Number]:
        """Enough values to give the comparisons among these nodes every combination that they can have."""
        circuit, variable = self._circuit, self._variable
        if circuit.is_boolean(variable):
            return FALSE, TRUE
        low, high = circuit.range_of(variable)
        ends = [end for end in (low, high) if abs(end) != INFINITY]
        try:
            roots = list(dict.fromkeys(self._roots(nodes)))
            if variable in circuit.real:
                return _around([*ends, *(root for root, _ in roots)])
        except _Nonlinear as obstacle:
            if variable in circuit.real or high - low > SMALL_RANGE:
                raise Undecidable(obstacle.text, (circuit.slot_of(variable),)) from None
            return range(low, high + 1)
        if self._is_text:
            others = [circuit.value(node) for root, _ in roots for node in nodes_of(root)]
            named = [root + step for root, _ in roots if not isinstance(root, Linear) for step in (0, 1)]
            return dict.fromkeys([_FRESH * variable, *ends, *others, *named])
        if high - low <= len(roots):
            return range(low, high + 1)
        # Each stretch in which no comparison changes begins at the least value, or just past a root.
        steps = (0, 1) if low == -INFINITY else (1,)
        beside = (circuit.weighted([(1, self._last_before(*root))], step) for root in roots for step in steps)
        return dict.fromkeys([*(ends[:1] or [0]), *beside])

    def _last_before(self, root: Number, rises: bool) -> Number:
        """The greatest whole value at which a piece has not yet crossed its bound."""
        circuit, sign = self._circuit, 1 if rises else -1
        whole = circuit.weighted([(sign, root)])
        if not circuit.is_whole(whole):
            whole = circuit.call("#floor", whole, 1)
        return circuit.weighted([(sign, whole)], 0 if rises else -1)

    def _roots(self, nodes: list[int]) -> Iterator[tuple[Any, bool]]:
        """Where each piece of each comparison meets its bound, and whether it rises there."""
        circuit = self._circuit
        for at in filter(self._signs.__contains__, nodes):
            if type(node := circuit.nodes[at]) is AtMost:
                operand, bound = node.operand, node.bound
            elif type(node) is Call and node.name == "#negative" and self._variable in circuit.real:
                operand, bound = node.operands[0], 0
            else:
                continue
            for slope, rest in self._pieces(operand) if operand in self._sloped else ():
                if slope == 1 and type(rest) is int:
                    yield bound - rest, True
                elif slope:
                    yield circuit.weighted([(Fraction(-1, slope), rest)], Fraction(bound, slope)), slope > 0

    def _pieces_of(self, at: int) -> list[tuple[Any, Number]]:
        """The linear functions of the variable, as slope and rest, of which a node always equals one."""
        circuit, node = self._circuit, self._circuit.nodes[at]
        if at not in self._signs:
            return [(0, circuit.value(at))]
        if at == self._variable:
            return [(1, 0)]
        if self._is_step(at):
            return [(0, 0), (0, 1)]
        if type(node) is When:
            return [(0, 0), *self._pieces(node.operand)]
        if type(node) is Max:
            return [*dict.fromkeys(piece for _, operand in node.cases for piece in self._pieces(operand))]
        if type(node) is not Sum:
            raise _Nonlinear
        options = [(factor, self._pieces(term)) for factor, term in node.terms]
        pieces: list[tuple[Any, Number]] = [(0, node.constant)]
        for factor, some in options:
            sums = (
                (a + factor * b, circuit.weighted([(1, x), (factor, y)])) for a, x in pieces for b, y in some
            )
            if len(pieces := [*dict.fromkeys(sums)]) > _MOST_PIECES:
                raise _TooManyPieces
        return pieces


def _around(points: list[Any]) -> list[Number]:
    """The points, and a fraction in each gap between and beyond them."""
    if any(isinstance(point, Linear) for point in points):
        raise _Nonlinear
    points = sorted({0, *points})
    between = [within_limit(Fraction(a + b, 2)) for a, b in pairwise(points)]
    return [points[0] - 1, points[-1] + 1, *points, *between]
