"""What generated code calls for the nodes that are no single expression."""

from __future__ import annotations

from collections.abc import Sequence

from asp_policy._engine.nodes import LOCAL, Block


def greatest(*cases: tuple[bool, int]) -> int:
    return max([value for holds, value in cases if holds] or [cases[0][1]])


def greatest_at_least(*cases: tuple[bool, bool, int]) -> int:
    """Each case is whether it surely holds, whether it surely fails, and its least value."""
    certain = [value for holds, _, value in cases if holds]
    return max(certain) if certain else min([cases[0][2]] + [value for _, fails, value in cases if not fails])


def greatest_at_most(*cases: tuple[bool, bool, int]) -> int:
    possible = [value for _, fails, value in cases if not fails]
    return max(possible if any(holds for holds, _, _ in cases) else [cases[0][2], *possible])


def is_positive(block: Block) -> bool:
    """Whether a cycle has no choice and no negation in it, so that its one answer set is its least model."""
    return all(
        len(rule.head) == 1
        and not rule.choice
        and min(rule.body, default=0) > -LOCAL
        and min(rule.weights or (1,)) > 0
        for rule in block.rules
    )


class LeastModel:
    """Of a positive block, in linear time. It is called with the truth of each of `literals`."""

    def __init__(self, block: Block) -> None:
        self.literals = sorted({b for rule in block.rules for b in rule.body if b < LOCAL})
        self._size = block.size
        places = {literal: block.size + at for at, literal in enumerate(self.literals)}
        self._heads = [rule.head[0] - LOCAL for rule in block.rules]
        self._needs = [len(rule.body) if rule.weights is None else rule.bound for rule in block.rules]
        self._facts = sorted({head for head, need in zip(self._heads, self._needs, strict=True) if need <= 0})
        self._readers: list[list[tuple[int, int]]] = [[] for _ in range(block.size + len(places))]
        for index, rule in enumerate(block.rules):
            for literal, weight in zip(rule.body, rule.weights or (1,) * len(rule.body), strict=True):
                self._readers[places.get(literal, literal - LOCAL)].append((index, weight))

    def __call__(self, truths: Sequence[bool]) -> list[bool]:
        derived, needs = [False] * self._size, self._needs.copy()
        for atom in self._facts:
            derived[atom] = True
        ready = self._facts + [place for place, holds in enumerate(truths, self._size) if holds]
        while ready:
            for rule, weight in self._readers[ready.pop()]:
                needs[rule] -= weight
                if needs[rule] <= 0 and not derived[head := self._heads[rule]]:
                    derived[head] = True
                    ready.append(head)
        return derived
