"""Strongly connected components, without recursion: chains of rules can be very long."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

from asp_policy._base.limits import Budget

_Vertex = TypeVar("_Vertex", bound=Hashable)


def components(edges: Mapping[_Vertex, Iterable[_Vertex]], budget: Budget) -> list[list[_Vertex]]:
    """Each component comes after those that it points to. Edges that leave the mapping are ignored."""
    found: list[list[_Vertex]] = []
    position: dict[_Vertex, int] = {}  # on the stack; -1 once the vertex has its component
    stack: list[_Vertex] = []
    boundaries: list[int] = []
    for root in edges:
        if root in position:
            continue
        path = [(root, iter(edges[root]))]
        position[root] = 0
        stack.append(root)
        boundaries.append(0)
        while path:
            vertex, targets = path[-1]
            for target in targets:
                if target not in position:
                    if target in edges:
                        position[target] = len(stack)
                        boundaries.append(len(stack))
                        stack.append(target)
                        path.append((target, iter(edges[target])))
                        break
                elif position[target] >= 0:
                    while boundaries[-1] > position[target]:
                        boundaries.pop()
            else:
                budget.check()
                path.pop()
                if boundaries[-1] == position[vertex]:
                    found.append(stack[boundaries.pop() :])
                    del stack[position[vertex] :]
                    position.update(dict.fromkeys(found[-1], -1))
    return found


def reachable(edges: Mapping[_Vertex, Iterable[_Vertex]], roots: Iterable[_Vertex]) -> set[_Vertex]:
    seen = set(roots)
    stack = list(seen)
    while stack:
        fresh = set(edges.get(stack.pop(), ())) - seen
        seen |= fresh
        stack += fresh
    return seen
