"""Copies parts of one circuit into another, or into itself, simplifying as it goes."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.loops import Rules
from asp_policy._circuit.nodes import (
    AND,
    AT_MOST,
    BLOCK,
    CALL,
    CHOICE,
    FALSE,
    FLAG,
    LOCAL,
    MAX,
    NUMBER,
    SUM,
    TRUE,
    WHEN,
    Block,
    Linear,
    Number,
    children,
)


class Copier:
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
        if isinstance(number, int):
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
                copies[index] = index if nodes[index][0] < NUMBER else Linear(((1, index),))
            elif low[index] == high[index]:
                copies[index] = low[index] if nodes[index][0] >= NUMBER else TRUE if low[index] else FALSE
            elif lacking := [child for child in children(nodes[index]) if child not in copies]:
                stack += reversed(lacking)
            else:
                copies[index] = self._rebuild(index)
                if not index & 255:
                    self.target.budget.check()
        return copies[root]

    def _rebuild(self, index: int) -> Number:
        target = self.target
        node = self.source.nodes[index]
        kind = node[0]
        if kind == AND:
            return target.all([self.literal(literal) for literal in node[1]])
        if kind == AT_MOST:
            return target.at_most(self._operand(node[1]), node[2])
        if kind == FLAG:
            return target.flag(node[1])
        if kind == NUMBER:
            return target.number(node[1], self.source.low[index], self.source.high[index])
        if kind == SUM:
            return self.number(Linear(node[1], node[2])) if node[1] else node[2]
        if kind == WHEN:
            return target.when(self.literal(node[1]), self._operand(node[2]))
        if kind == MAX:
            return target.maximum([(self.literal(literal), self._operand(n)) for literal, n in node[1]])
        if kind == CALL:
            target.origin = self.source.origins[index]
            return target.call(node[1], self._operand(node[2]), self._operand(node[3]))
        if kind == CHOICE:
            return self._choice(index, self.literal(node[1]))
        assert kind == BLOCK  # copying a block copies its members
        for offset, member in enumerate(self._members(index, node[1]), 1):
            self._copies.setdefault(index + offset, member)
        return TRUE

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
            children(circuit.nodes[node])
        ):
            found.add(node)
    return found
