"""Which way each variable pushes a root. One that pushes one way only need be tried at one end only."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import (
    AND,
    AT_MOST,
    BLOCK,
    CALL,
    FLAG,
    LOCAL,
    MAX,
    MEMBER,
    NUMBER,
    SUM,
    WHEN,
    Node,
)

UP, DOWN, BOTH = 1, 2, 3
_TURNED = (0, DOWN, UP, BOTH)


def polarities(circuit: Circuit, root: int) -> dict[int, int]:
    """For each variable under the root: whether raising it only helps the root, only hinders, or both."""
    found: dict[int, int] = defaultdict(int, {abs(root): UP if root > 0 else DOWN})
    variables = {}
    for index in range(abs(root), 1, -1):
        if way := found.get(index):
            node = circuit.nodes[index]
            if node[0] in (FLAG, NUMBER):
                variables[index] = way
            for child, sign in _signs(circuit, node):
                found[abs(child)] |= BOTH if not sign else way if child * sign > 0 else _TURNED[way]
    return variables


def _signs(circuit: Circuit, node: Node) -> Iterator[tuple[int, int]]:
    """Each literal or number that a node reads: 1 if the node rises with it, -1 if it falls, else 0."""

    def sign_of(number: int) -> int:
        return 1 if circuit.low[number] >= 0 else -1 if circuit.high[number] <= 0 else 0

    kind = node[0]
    if kind == AND:
        yield from ((literal, 1) for literal in node[1])
    elif kind == AT_MOST:
        yield node[1], -1
    elif kind == SUM:
        yield from ((child, 1 if factor > 0 else -1) for factor, child in node[1])
    elif kind == WHEN:
        yield from ((node[1], sign_of(node[2])), (node[2], 1))
    elif kind == MAX:
        for literal, child in node[1]:
            yield from ((literal, 0), (child, 1))
    elif kind == MEMBER:
        yield node[1], 1
    elif kind == BLOCK:
        yield from ((literal, 1) for rule in node[1].rules for literal in rule.body if literal < LOCAL)
    elif kind == CALL:
        _, op, left, right = node
        signs = (0, 0)
        if op == "*":
            signs = sign_of(right), sign_of(left)
        elif op == "/" and circuit.low[right] > 0:
            signs = 1, -sign_of(left)
        elif op[0] == "@":
            signs = (1, 1) if op == "@add_months" else (-1, 1)
        yield from zip((left, right), signs, strict=True)
