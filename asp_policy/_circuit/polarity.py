"""Which way each variable pushes a root. One that pushes one way only need be tried at one end only."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import (
    LOCAL,
    VARIABLES,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    IntVar,
    Max,
    Member,
    RealVar,
    Sum,
    When,
)
from asp_policy._model.builtins import BUILTINS

UP, DOWN, BOTH = 1, 2, 3
_TURNED = (0, DOWN, UP, BOTH)

_Reads: TypeAlias = Iterable[tuple[int, int]]


def polarities(circuit: Circuit, root: int) -> dict[int, int]:
    """For each variable under the root: whether raising it only helps the root, only hinders, or both."""
    found: dict[int, int] = defaultdict(int, {abs(root): UP if root > 0 else DOWN})
    variables, signs = {}, _Signs(circuit)
    for index in range(abs(root), 1, -1):
        if way := found.get(index):
            node = circuit.nodes[index]
            if isinstance(node, VARIABLES):
                variables[index] = way
            for child, sign in node.fold(signs, index):
                found[abs(child)] |= BOTH if not sign else way if child * sign > 0 else _TURNED[way]
    return variables


class _Signs(Fold[_Reads]):
    """Each literal or number that a node reads: 1 if the node rises with it, -1 if it falls, else 0."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit

    def on_and(self, at: int, node: And) -> _Reads:
        return [(literal, 1) for literal in node.literals]

    def on_at_most(self, at: int, node: AtMost) -> _Reads:
        return [(node.operand, -1)]

    def on_bool_var(self, at: int, node: BoolVar | IntVar | RealVar) -> _Reads:
        return ()

    on_int_var = on_real_var = on_bool_var

    def on_choice(self, at: int, node: Choice) -> _Reads:
        return [(node.body, 0)]

    def on_block(self, at: int, node: Block) -> _Reads:
        sign = int(node.is_positive())
        return [(literal, sign) for rule in node.rules for literal in rule.body if abs(literal) < LOCAL]

    def on_member(self, at: int, node: Member) -> _Reads:
        return [(node.block, 1)]

    def on_sum(self, at: int, node: Sum) -> _Reads:
        return [(child, 1 if factor > 0 else -1) for factor, child in node.terms]

    def on_when(self, at: int, node: When) -> _Reads:
        low, high = self._circuit.range_of(node.operand)
        return [(node.literal, 1 if low >= 0 else -1 if high <= 0 else 0), (node.operand, 1)]

    def on_max(self, at: int, node: Max) -> _Reads:
        return [read for literal, operand in node.cases for read in ((literal, 0), (operand, 1))]

    def on_call(self, at: int, node: Call) -> _Reads:
        signs = BUILTINS[node.name].signs(*map(self._circuit.range_of, node.operands))
        return zip(node.operands, signs, strict=True)
