"""The parts of a ground program: a circuit of boolean and numeric nodes, each after those that it reads.

A node is a tuple that starts with its kind. A literal is a boolean node's number, or the negative of it.
A boolean node counts as 0 or 1 where a number is wanted.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

Node: TypeAlias = tuple[Any, ...]

TRUE, FALSE = 1, -1

AND = 0  # literals
AT_MOST = 1  # node, bound
FLAG = 2  # slot: a boolean variable
CHOICE = 3  # literal, serial: may hold where the literal does
MEMBER = 4  # block, index: an atom of a block
BLOCK = 5  # Block; its members follow it
NUMBER = 6  # slot: an integer variable; enums and strings are numbered too
SUM = 7  # (coefficient, node) pairs, constant
WHEN = 8  # literal, node: the node's value where the literal holds, else 0
MAX = 9  # (literal, node) pairs: the greatest whose literal holds, or the first if none does
CALL = 10  # operator, node, node: 0 where the operation is undefined

LOCAL = 1 << 40  # atoms from here up belong to rules that are not yet, or cannot be, gates


@dataclass(frozen=True, slots=True)
class Linear:
    """A number that depends on nodes. The terms are sorted by node, and there is at least one."""

    terms: tuple[tuple[int, int], ...]
    constant: int = 0


Number: TypeAlias = int | Linear


class GroundRule(NamedTuple):
    head: tuple[int, ...]
    body: tuple[int, ...]
    choice: bool = False
    weights: tuple[int, ...] | None = None  # if given, the body holds once they add up to `bound`
    bound: int = 0


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """Rules that depend on each other in a cycle, over the atoms LOCAL to LOCAL + size - 1."""

    size: int
    rules: tuple[GroundRule, ...]
    inputs: tuple[int, ...]
    branches: bool  # it may have several answer sets
    risky: bool  # it may have none
    origins: tuple[int, ...]  # the policy's rules that it may come from


def children(node: Node) -> Sequence[int]:
    kind = node[0]
    if kind == AND:
        return [abs(literal) for literal in node[1]]
    if kind in (AT_MOST, CHOICE, MEMBER):
        return (abs(node[1]),)
    if kind == SUM:
        return [child for _, child in node[1]]
    if kind == WHEN:
        return abs(node[1]), node[2]
    if kind == MAX:
        return [abs(child) for case in node[1] for child in case]
    if kind == CALL:
        return node[2:]
    return node[1].inputs if kind == BLOCK else ()


def cone(nodes: Sequence[Node], roots: Iterable[int], skip: Any = ()) -> list[int]:
    """The nodes that the roots depend on, in order, short of those in `skip`."""
    stack = list({abs(root) for root in roots if abs(root) not in skip})
    seen = set(stack)
    while stack:
        for child in children(nodes[stack.pop()]):
            if child not in seen and child not in skip:
                seen.add(child)
                stack.append(child)
    return sorted(seen)


def nodes_of(number: Number) -> list[int]:
    return [] if isinstance(number, int) else [node for _, node in number.terms]
