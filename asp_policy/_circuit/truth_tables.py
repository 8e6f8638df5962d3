"""A small circuit evaluated on all its completions at once. A set of completions is an int, a bit each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from asp_policy._circuit.circuit import Circuit, TooLarge
from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import (
    COMPUTED,
    VARIABLES,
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

_WIDEST_OPERAND = 64  # a variable that is computed with has a region for each value
_MOST_VALUES = 600  # of one computed number

Region = tuple[int, int]  # the least and the greatest of some values that the circuit cannot tell apart


def regions_of(circuit: Circuit, nodes: Iterable[int], roots: Iterable[int]) -> dict[int, list[Region]]:
    """For each variable among the nodes, or none if it has too many. Every value of a root is told apart."""
    bounds: dict[int, set[int]] = {}
    computed = set(roots)
    for index in nodes:
        node = circuit.nodes[index]
        if isinstance(node, VARIABLES):
            bounds[index] = {0} if type(node) is BoolVar else set()
        elif type(node) is AtMost and node.operand in bounds:
            bounds[node.operand].add(node.bound)
        elif isinstance(node, COMPUTED):
            computed.update(node.children())
    regions: dict[int, list[Region]] = {}
    for variable, cuts in bounds.items():
        low, high = circuit.low[variable], circuit.high[variable]
        if variable in circuit.real or (variable in computed and high - low > _WIDEST_OPERAND):
            regions[variable] = []
            continue
        ends = list(range(low, high)) if variable in computed else sorted(cuts)
        regions[variable] = list(zip([low, *(end + 1 for end in ends)], [*ends, high], strict=True))
    return regions


def _inside(region: Region) -> int:
    return max(region[0], min(0, region[1]))


class Axis(NamedTuple):
    """The part of a cell's number that says which region some adjacent variables are in."""

    stride: int
    size: int


class Grid:
    """A cell for each way to put every variable in one of its regions. The first variable changes fastest."""

    def __init__(self, regions: Mapping[int, Sequence[Region]]) -> None:
        self.regions = regions
        self._axes: dict[int, Axis] = {}
        self.cells = 1
        for variable, some in regions.items():
            self._axes[variable] = Axis(self.cells, len(some))
            self.cells *= len(some)
        self.everywhere = (1 << self.cells) - 1
        self._firsts: dict[Axis, int] = {}

    def axis(self, variables: Sequence[int]) -> Axis:
        return Axis(self._axes[variables[0]].stride, prod(self._axes[v].size for v in variables))

    def first(self, axis: Axis) -> int:
        """The cells at the start of an axis."""
        if axis not in self._firsts:
            cells, width = (1 << axis.stride) - 1, axis.stride * axis.size
            while width < self.cells:
                cells |= cells << width
                width *= 2
            self._firsts[axis] = cells & self.everywhere
        return self._firsts[axis]

    def somewhere(self, cells: int, axes: Iterable[Axis]) -> int:
        """Folds the axes onto their starts: a cell there is set if any along them was."""
        for axis in axes:
            folded = 0
            for place in range(axis.size):
                folded |= cells >> place * axis.stride
            cells = folded & self.first(axis)
        return cells

    def points(self) -> Iterator[dict[int, int]]:
        """A value for each variable, cell by cell."""
        backwards = list(self.regions)[::-1]
        for chosen in product(*(self.regions[variable] for variable in backwards)):
            yield dict(zip(backwards, map(_inside, chosen), strict=True))


class TruthTable(Fold[None]):
    """For nodes that depend on no choice and no block. Raises `TooLarge` if a number has too many values."""

    def __init__(self, circuit: Circuit, nodes: Iterable[int], grid: Grid) -> None:
        self._grid = grid
        self._true: dict[int, int] = {}
        self._values: dict[int, dict[int, int]] = {}
        for index in nodes:
            circuit.budget.check()
            circuit.nodes[index].fold(self, index)

    def on_and(self, at: int, node: And) -> None:
        cells = self._grid.everywhere
        for literal in node.literals:
            cells &= self.holds(literal)
        self._true[at] = cells

    def on_at_most(self, at: int, node: AtMost) -> None:
        self._true[at] = sum(cells for value, cells in self._of(node.operand).items() if value <= node.bound)

    def on_bool_var(self, at: int, node: BoolVar) -> None:
        self._true[at] = self._grid.everywhere ^ self._grid.first(self._grid.axis([at]))

    def on_int_var(self, at: int, node: IntVar) -> None:
        grid, axis = self._grid, self._grid.axis([at])
        self._values[at] = {
            _inside(region): grid.first(axis) << place * axis.stride
            for place, region in enumerate(grid.regions[at])
        }

    def on_choice(self, at: int, node: Choice | Block | Member | RealVar) -> None:
        raise TooLarge  # a cell holds one value, and would stand for many

    on_block = on_member = on_real_var = on_choice

    def on_sum(self, at: int, node: Sum) -> None:
        self._values[at] = self._sum(node.terms, node.constant)

    def on_when(self, at: int, node: When | Max | Call) -> None:
        self._values[at] = self._computed(at, node)

    on_max = on_call = on_when

    def holds(self, literal: int) -> int:
        return self._true[literal] if literal > 0 else self._grid.everywhere ^ self._true[-literal]

    def values(self, number: Number) -> dict[Any, int]:
        """Where a number has each of its values."""
        return (
            self._sum((), number)
            if not isinstance(number, Linear)
            else self._sum(number.terms, number.constant)
        )

    def _of(self, node: int) -> dict[int, int]:
        return {0: self.holds(-node), 1: self.holds(node)} if node in self._true else self._values[node]

    def _sum(self, terms: Iterable[tuple[int, int]], constant: Any) -> dict[Any, int]:
        totals = {constant: self._grid.everywhere}
        for factor, node in terms:
            before, totals = totals, {}
            for (total, cells), (value, others) in product(before.items(), self._of(node).items()):
                if both := cells & others:
                    totals[total + factor * value] = totals.get(total + factor * value, 0) | both
                    if len(totals) > _MOST_VALUES:
                        raise TooLarge
        return totals

    def _computed(self, at: int, node: When | Max | Call) -> dict[int, int]:
        cases: list[tuple[dict[int, int], int]] = [({}, self._grid.everywhere)]
        for child in dict.fromkeys(node.children()):
            if len(cases) * len(self._of(child)) > 4 * _MOST_VALUES:
                raise TooLarge
            cases = [
                (point | {child: value}, both)
                for (point, cells), (value, others) in product(cases, self._of(child).items())
                if (both := cells & others)
            ]
        values: dict[int, int] = {}
        for point, cells in cases:
            low, high = node.fold(Intervals(point, point), at)
            if low != high:
                raise TooLarge
            values[low] = values.get(low, 0) | cells
        return values
