"""A claim or a `given`, resolved against a policy, with every `not` pushed inward."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from asp_policy._syntax.tree import Symbol


@dataclass(frozen=True, slots=True)
class Holds:
    """A `bool` name or a ground atom, with its arguments as rules see them."""

    name: str
    args: tuple[Symbol, ...] = ()
    negated: bool = False


@dataclass(frozen=True, slots=True)
class HasValue:
    """`name != null`, or `name = null` if negated."""

    name: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class Reference:
    """A scalar's value."""

    name: str


@dataclass(frozen=True, slots=True)
class Compare:
    """Fails if a name in it has no value."""

    left: Reference
    op: str  # = != < <= > >=
    right: Reference | Symbol


@dataclass(frozen=True, slots=True)
class All:
    parts: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Some:
    parts: tuple[Formula, ...]


Formula: TypeAlias = Holds | HasValue | Compare | All | Some


def names_in(formula: Formula) -> Iterator[str]:
    for leaf in leaves(formula):
        yield from compared_names(leaf) if isinstance(leaf, Compare) else [leaf.name]


def compared_names(formula: Formula) -> Iterator[str]:
    for leaf in leaves(formula):
        if isinstance(leaf, Compare):
            yield from (side.name for side in (leaf.left, leaf.right) if isinstance(side, Reference))


def atoms_of(formula: Formula) -> Iterator[Holds]:
    return (leaf for leaf in leaves(formula) if isinstance(leaf, Holds))


def leaves(formula: Formula) -> Iterator[Holds | HasValue | Compare]:
    if isinstance(formula, All | Some):
        for part in formula.parts:
            yield from leaves(part)
    else:
        yield formula
