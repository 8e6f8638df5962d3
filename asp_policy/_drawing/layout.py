"""Places boxes in columns from left to right, and routes arrows between them (Sugiyama's method).

An arrow that spans several columns passes through a gap in each. Like arrows from one box share their gaps.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._drawing.picture import Arrow

_MOST_PLACES = 100_000
_SWEEPS = 6
_BETWEEN_COLUMNS = 84.0
_BETWEEN_BOXES = 16.0
_BETWEEN_ARROWS = 9.0


@dataclass(eq=False, slots=True)
class Place:
    """A box, or a gap for arrows, which has no height. `x` is its left side and `y` its middle."""

    column: int
    width: float = 0.0
    height: float = 0.0
    x: float = 0.0
    y: float = 0.0
    before: dict[Place, None] = field(default_factory=dict)
    after: dict[Place, None] = field(default_factory=dict)


class Layout(NamedTuple):
    boxes: list[Place]
    # For each arrow, from left to right whichever way it points. A branch off another starts in a gap.
    routes: list[list[Place]]
    width: float
    height: float


def lay_out(sizes: Sequence[tuple[float, float]], arrows: Sequence[Arrow], budget: Budget) -> Layout:
    numbers = _column_numbers(len(sizes), arrows, budget)
    boxes = [Place(number, *size) for number, size in zip(numbers, sizes, strict=True)]
    gaps: dict[tuple[object, int], Place] = {}
    routes = []
    for arrow in arrows:
        budget.check()
        left, right = sorted((boxes[arrow.source], boxes[arrow.target]), key=lambda box: box.column)
        bundle = arrow._replace(target=-1) if left is boxes[arrow.source] else arrow
        route, column = [right], right.column - 1
        while column > left.column and (bundle, column) not in gaps:
            route.append(gaps.setdefault((bundle, column), Place(column)))
            column -= 1
        routes.append([gaps.get((bundle, column), left), *reversed(route)])
        for one, other in pairwise(routes[-1]):
            one.after[other] = other.before[one] = None
        if len(boxes) + len(gaps) > _MOST_PLACES:
            raise error("too-large", "the policy is too large to draw as SVG", advice="draw it as DOT")
    columns: list[list[Place]] = [[] for _ in range(max(numbers, default=-1) + 1)]
    for place in (*boxes, *gaps.values()):
        columns[place.column].append(place)
    columns = [column for column in columns if column]
    _order(columns, budget)
    return Layout(boxes, routes, _set_x(columns), _set_y(columns, budget))


def _column_numbers(count: int, arrows: Sequence[Arrow], budget: Budget) -> list[int]:
    """Each box stands right of those that lead to it, but for one arrow in each cycle."""
    onward: list[list[int]] = [[] for _ in range(count)]
    for arrow in arrows:
        onward[arrow.source].append(arrow.target)
    order = _finishing_order(onward, budget)[::-1]
    rank = {box: at for at, box in enumerate(order)}
    later: list[set[int]] = [set() for _ in range(count)]
    earlier: list[set[int]] = [set() for _ in range(count)]
    for arrow in arrows:
        first, second = sorted((arrow.source, arrow.target), key=rank.__getitem__)
        later[first].add(second)
        earlier[second].add(first)
    numbers = [0] * count
    for box in order:
        numbers[box] = max((numbers[other] + 1 for other in earlier[box]), default=0)
    for box in reversed(order):  # moving a box to the right shortens its arrows, if most of them leave it
        if later[box] and len(later[box]) >= len(earlier[box]):
            numbers[box] = min(numbers[other] for other in later[box]) - 1
    return numbers


def _finishing_order(onward: list[list[int]], budget: Budget) -> list[int]:
    """Of a depth-first search that starts from the boxes to which nothing leads."""
    targets = {target for some in onward for target in some}
    seen: set[int] = set()
    order = []
    for root in sorted(range(len(onward)), key=targets.__contains__):
        trail = [] if root in seen else [(root, iter(onward[root]))]
        seen.add(root)
        while trail:
            budget.check()
            following = next((box for box in trail[-1][1] if box not in seen), None)
            if following is None:
                order.append(trail.pop()[0])
            else:
                seen.add(following)
                trail.append((following, iter(onward[following])))
    return order


def _order(columns: list[list[Place]], budget: Budget) -> None:
    """Sorts each column by where its neighbours stand, back and forth. The fewest crossings win."""
    rows = {place: row / len(column) for column in columns for row, place in enumerate(column)}
    best: tuple[int, list[list[Place]]] | None = None
    for sweep in range(2 * _SWEEPS):
        for column in columns if sweep % 2 else columns[::-1]:
            budget.check()
            sides = {place: place.before if sweep % 2 else place.after for place in column}
            movable = [place for place in column if sides[place]]
            ranked = iter(sorted(movable, key=lambda place: fmean([rows[other] for other in sides[place]])))
            column[:] = [next(ranked) if sides[place] else place for place in column]
            rows |= {place: row / len(column) for row, place in enumerate(column)}
        crossings = sum(_crossings(column, rows) for column in columns)
        if best is None or crossings < best[0]:
            best = crossings, [list(column) for column in columns]
    columns[:] = best[1] if best else []


def _crossings(column: list[Place], rows: dict[Place, float]) -> int:
    ends: list[float] = []
    count = 0
    for place in column:
        for end in sorted(rows[other] for other in place.after):
            at = bisect_right(ends, end)
            count += len(ends) - at
            ends.insert(at, end)
    return count


def _set_x(columns: list[list[Place]]) -> float:
    x = 0.0
    for column in columns:
        width = max(place.width for place in column)
        for place in column:
            place.x, place.width = x, width
        x += width + _BETWEEN_COLUMNS
    return max(x - _BETWEEN_COLUMNS, 0.0)


def _set_y(columns: list[list[Place]], budget: Budget) -> float:
    for column in columns:
        _settle(column, [0.0] * len(column))
    for sweep in range(2 * _SWEEPS):
        for column in columns if sweep % 2 else columns[::-1]:
            budget.check()
            _settle(column, [fmean([other.y for other in (*p.before, *p.after)] or [p.y]) for p in column])
    top = min((column[0].y - column[0].height / 2 for column in columns), default=0.0)
    for column in columns:
        for place in column:
            place.y -= top
    return max((column[-1].y + column[-1].height / 2 for column in columns), default=0.0)


def _settle(column: list[Place], wishes: list[float]) -> None:
    """As near to the wishes as order and spacing allow. Places that would overlap move as one block."""
    offsets = [0.0]
    for above, below in pairwise(column):
        space = _BETWEEN_BOXES if above.height or below.height else _BETWEEN_ARROWS
        offsets.append(offsets[-1] + (above.height + below.height) / 2 + space)
    blocks: list[tuple[float, int]] = []  # the sum of the shifts that its places wish for, and their number
    for wish, offset in zip(wishes, offsets, strict=True):
        total, size = wish - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
            more, others = blocks.pop()
            total, size = total + more, size + others
        blocks.append((total, size))
    shifts = (total / size for total, size in blocks for _ in range(size))
    for place, offset, shift in zip(column, offsets, shifts, strict=True):
        place.y = offset + shift
