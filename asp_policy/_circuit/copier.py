"""Copies parts of one circuit into another, or into itself, simplifying as it goes."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Any

from asp_policy._base.limits import within_limit
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.loops import Rules
from asp_policy._circuit.nodes import (
    FALSE,
    LOCAL,
    NUMERIC_NODES,
    TRUE,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    IntVar,
    Linear,
    Max,
    Member,
    Number,
    RealVar,
    Sum,
    When,
)


class Copier(Fold[Number]):
    """Copies on demand.

    What `known` settles becomes a constant, and the nodes in `replace` become what they map to. Within one
    circuit, `only` names the nodes to copy; the others stand for themselves.
    """

    def __init__(
        self,
        source: Circuit,
        target: Circuit,
        known: Estimate | None = None,
        replace: Mapping[int, Number] | None = None,
        only: Container[int] | None = None,
    ) -> None:
        self.source = source
        self.target = target
        self._bounds = known or source
        self._only = only
        self._copies: dict[int, Number] = {TRUE: TRUE, **(replace or {})}  # a literal, for a boolean node

    def literal(self, literal: int) -> int:
        copy = self._copies.get(abs(literal)) or self._copy(abs(literal))
        assert isinstance(copy, int)
        return copy if literal > 0 else -copy

    def number(self, number: Number) -> Number:
        if not isinstance(number, Linear):
            return number
        return self.target.weighted([(c, self._operand(node)) for c, node in number.terms], number.constant)

    def blocks(self, nodes: Iterable[int]) -> list[int]:
        """Copies blocks, and returns all the risky ones that the target has gained through this call."""
        start = len(self.target.risky)
        for node in nodes:
            self._copy(node)
        return self.target.risky[start:]

    def _operand(self, node: int) -> Number:
        return self.target.indicator(self.literal(node)) if self.source.is_boolean(node) else self._copy(node)

    def _copy(self, root: int) -> Number:
        copies, nodes = self._copies, self.source.nodes
        low, high = self._bounds.low, self._bounds.high
        stack = [root]
        while stack:
            index = stack[-1]
            if index in copies:
                stack.pop()
            elif self._only is not None and index not in self._only:
                copies[index] = index if self.source.is_boolean(index) else Linear(((1, index),))
            elif low[index] == high[index]:
                value = low[index]
                if type(nodes[index]) not in NUMERIC_NODES:
                    value = TRUE if value else FALSE
                copies[index] = value if type(value) is int else within_limit(value)
            elif lacking := [child for child in nodes[index].children() if child not in copies]:
                stack += reversed(lacking)
            else:
                copies[index] = nodes[index].fold(self, index)
                if not index & 255:
                    self.target.budget.check()
        return copies[root]

    def on_and(self, at: int, node: And) -> Number:
        copies: Any = self._copies  # which has every child by now
        return self.target.all([copies[n] if n > 0 else -copies[-n] for n in node.literals])

    def on_at_most(self, at: int, node: AtMost) -> Number:
        return self.target.at_most(self._operand(node.operand), node.bound)

    def on_bool_var(self, at: int, node: BoolVar) -> Number:
        return self.target.flag(node.slot)

    def on_int_var(self, at: int, node: IntVar) -> Number:
        return self.target.number(node.slot, *self.source.range_of(at))

    def on_real_var(self, at: int, node: RealVar) -> Number:
        return self.target.number(node.slot, *self.source.range_of(at), real=True)

    def on_choice(self, at: int, node: Choice) -> Number:
        return self._choice(at, self.literal(node.body))

    def on_block(self, at: int, node: Block) -> Number:
        for offset, member in enumerate(self._members(at, node), 1):
            self._copies.setdefault(at + offset, member)
        return TRUE

    def on_member(self, at: int, node: Member) -> Number:
        return self._copies[at]  # copying a block copies its members

    def on_sum(self, at: int, node: Sum) -> Number:
        return self.number(Linear(node.terms, node.constant)) if node.terms else within_limit(node.constant)

    def on_when(self, at: int, node: When) -> Number:
        return self.target.when(self.literal(node.literal), self._operand(node.operand))

    def on_max(self, at: int, node: Max) -> Number:
        return self.target.maximum([(self.literal(literal), self._operand(n)) for literal, n in node.cases])

    def on_call(self, at: int, node: Call) -> Number:
        self.target.origin = self.source.origins[at]
        return self.target.call(node.name, *map(self._operand, node.operands))

    def _choice(self, index: int, body: int) -> int:
        return self.target.choice(body)

    def _members(self, index: int, block: Block) -> list[int]:
        rules = Rules(self.target, block.origins)
        rules.reserve(block.size)
        for rule in block.rules:
            rules.add(rule._replace(body=tuple(b if abs(b) >= LOCAL else self.literal(b) for b in rule.body)))
        rules.close()
        return [rules.resolve(LOCAL + offset) for offset in range(block.size)]


def affected(
    circuit: Circuit, roots: Iterable[int], changed: Iterable[int], same_choices: bool = False
) -> set[int]:
    """The nodes under the roots that depend on the changed ones, or on a choice that is made anew."""
    found = set(changed)
    for node in circuit.cone(roots):
        if (circuit.branching[node] and not same_choices) or not found.isdisjoint(
            circuit.nodes[node].children()
        ):
            found.add(node)
    return found
