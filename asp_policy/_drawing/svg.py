"""Lays a picture out, and writes it as SVG that is safe inside a page: no script, style, link or id.

Boxes stand in columns from left to right (Sugiyama's method). An arrow that spans several columns passes
through a gap in each, which like arrows from one box share. The layout is our own because Graphviz is a
program that pip cannot install, and grandalf is under the GPL or the EPL.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from asp_policy._base.errors import error
from asp_policy._base.limits import Budget
from asp_policy._drawing.picture import FAINT, INK, LOOKS, MARK, Arrow, Box, Picture, is_wide, one_line

_MOST_PLACES = 100_000
_SWEEPS = 6
_BETWEEN_COLUMNS = 84.0
_BETWEEN_BOXES = 16.0
_BETWEEN_ARROWS = 9.0

_FONT_SIZE = 12
_LINE = 15
_PADDING = 9
_MARGIN = 16
_HEAD = 8  # the length of an arrow's head
_DASHES = {"flow": None, "unless": "6 4", "part": "2 3"}
# Widths in ems. The reader's font is not known, so they are on the generous side.
_WIDTHS = dict.fromkeys("iljtfrI.,:;'!|()[] ", 0.38) | dict.fromkeys("mwMW@%…", 0.98)

_Ports = dict[tuple[int, bool], float]  # by arrow, and whether it is its left end


@dataclass(eq=False, slots=True)
class Vertex:
    """A box, or a gap for arrows, which has no height. `x` is its left side and `y` its middle."""

    column: int
    width: float = 0.0
    height: float = 0.0
    x: float = 0.0
    y: float = 0.0
    before: dict[Vertex, None] = field(default_factory=dict)
    after: dict[Vertex, None] = field(default_factory=dict)


class Layout(NamedTuple):
    boxes: list[Vertex]
    # For each arrow, from left to right whichever way it points. A branch off another starts in a gap.
    routes: list[list[Vertex]]
    width: float
    height: float


def lay_out(sizes: Sequence[tuple[float, float]], arrows: Sequence[Arrow], budget: Budget) -> Layout:
    numbers = _column_numbers(len(sizes), arrows, budget)
    boxes = [Vertex(number, *size) for number, size in zip(numbers, sizes, strict=True)]
    gaps: dict[tuple[object, int], Vertex] = {}
    routes = []
    for arrow in arrows:
        budget.check()
        left, right = sorted((boxes[arrow.source], boxes[arrow.target]), key=lambda box: box.column)
        bundle = arrow._replace(target=-1) if left is boxes[arrow.source] else arrow
        route, column = [right], right.column - 1
        while column > left.column and (bundle, column) not in gaps:
            route.append(gaps.setdefault((bundle, column), Vertex(column)))
            column -= 1
        routes.append([gaps.get((bundle, column), left), *reversed(route)])
        for one, other in pairwise(routes[-1]):
            one.after[other] = other.before[one] = None
        if len(boxes) + len(gaps) > _MOST_PLACES:
            raise error("too-large", "the policy is too large to draw as SVG", advice="draw it as DOT")
    columns: list[list[Vertex]] = [[] for _ in range(max(numbers, default=-1) + 1)]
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
    """The order in which a depth-first search from the boxes to which nothing leads finishes with each."""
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


def _order(columns: list[list[Vertex]], budget: Budget) -> None:
    """Sorts each column by where its neighbours stand, back and forth. The fewest crossings win."""
    rows = {place: row / len(column) for column in columns for row, place in enumerate(column)}
    best: tuple[int, list[list[Vertex]]] | None = None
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


def _crossings(column: list[Vertex], rows: dict[Vertex, float]) -> int:
    ends: list[float] = []
    count = 0
    for place in column:
        for end in sorted(rows[other] for other in place.after):
            at = bisect_right(ends, end)
            count += len(ends) - at
            ends.insert(at, end)
    return count


def _set_x(columns: list[list[Vertex]]) -> float:
    x = 0.0
    for column in columns:
        width = max(place.width for place in column)
        for place in column:
            place.x, place.width = x, width
        x += width + _BETWEEN_COLUMNS
    return max(x - _BETWEEN_COLUMNS, 0.0)


def _set_y(columns: list[list[Vertex]], budget: Budget) -> float:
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


def _settle(column: list[Vertex], wishes: list[float]) -> None:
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


def to_svg(picture: Picture, budget: Budget) -> str:
    rows = []
    for box in picture.boxes:
        budget.check()
        rows.append(_rows(box))
    layout = lay_out([_size(some) for some in rows], picture.arrows, budget)
    width, height = (round(extent) + 2 * _MARGIN for extent in (layout.width, layout.height))
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    _set(svg, width=width, height=height, viewBox=f"{-_MARGIN} {-_MARGIN} {width} {height}")
    _set(svg, font_family="Helvetica, Arial, sans-serif", font_size=_FONT_SIZE)
    _add(svg, "title", one_line(picture.title))
    _add(svg, "rect", x=-_MARGIN, y=-_MARGIN, width=width, height=height, fill="#ffffff")
    ports = _ports(picture.arrows, layout)
    for index, arrow in sorted(enumerate(picture.arrows), key=lambda pair: pair[1].marked):
        budget.check()
        ends = ports[index, True], ports[index, False]
        _arrow(svg, arrow, layout.routes[index], ends, layout.routes[index][-1] is layout.boxes[arrow.target])
    for box, some, place in zip(picture.boxes, rows, layout.boxes, strict=True):
        _box(svg, box, some, place)
    for child in svg:
        child.tail = "\n"
    return tostring(svg, encoding="unicode") + "\n"


def _rows(box: Box) -> list[tuple[str, str, bool]]:
    """Each line with its colour, and whether it is bold."""
    return [
        (box.heading, INK, True),
        *((line, FAINT if at else INK, False) for at, lines in enumerate(box.paragraphs) for line in lines),
        *((line, MARK, True) for line in box.footing),
    ]


def _size(rows: list[tuple[str, str, bool]]) -> tuple[float, float]:
    widest = max(sum(map(_ems, line)) * (1.1 if bold else 1) for line, _, bold in rows)
    return round(widest * _FONT_SIZE) + 2 * _PADDING, len(rows) * _LINE + 2 * _PADDING - 2


def _ems(character: str) -> float:
    return _WIDTHS.get(character) or (1.05 if is_wide(character) else 0.74 if character.isupper() else 0.59)


def _ports(arrows: list[Arrow], layout: Layout) -> _Ports:
    """Where each arrow meets its boxes. Like arrows share a point, and the points spread over a side."""
    sides: dict[tuple[Vertex, bool], dict[object, list[tuple[int, float]]]] = defaultdict(dict)
    for index, (arrow, route) in enumerate(zip(arrows, layout.routes, strict=True)):
        likeness = arrow[2:], route[-1] is layout.boxes[arrow.target]
        sides[route[0], True].setdefault(likeness, []).append((index, route[1].y))
        sides[route[-1], False].setdefault(likeness, []).append((index, route[-2].y))
    ports: _Ports = {}
    for (place, is_left), groups in sides.items():
        ordered = sorted(groups.values(), key=lambda group: sum(y for _, y in group) / len(group))
        for number, group in enumerate(ordered):
            y = place.y + place.height * ((number + 0.5) / len(ordered) - 0.5)
            ports |= {(index, is_left): y for index, _ in group}
    return ports


def _arrow(svg: Element, arrow: Arrow, route: list[Vertex], ends: tuple[float, float], forward: bool) -> None:
    levels = [ends[0], *(place.y for place in route[1:-1]), ends[1]]
    start, end = route[0].x + route[0].width, route[-1].x
    path = [f"M{start + _HEAD * (not forward):.0f} {levels[0]:.0f}"]
    for (one, other), (y, next_y) in zip(pairwise(route), pairwise(levels), strict=True):
        left, right = one.x + one.width + _HEAD * (not forward), other.x - _HEAD
        middle = (left + right) / 2
        path.append(f"H{left:.0f}C{middle:.0f} {y:.0f} {middle:.0f} {next_y:.0f} {right:.0f} {next_y:.0f}")
    path.append(f"H{end - _HEAD * forward:.0f}")
    group = _add(svg, "g", class_=f"arrow {arrow.kind}{' marked' * arrow.marked}")
    line = _add(group, "path", d="".join(path), fill="none", stroke=arrow.colour)
    _set(line, stroke_width=2.6 if arrow.marked else 1.2, stroke_dasharray=_DASHES[arrow.kind])
    x, y, back = (end, ends[1], -_HEAD) if forward else (start, ends[0], _HEAD)
    _add(group, "path", d=f"M{x:.0f} {y:.0f}l{back} -4v8z", fill=arrow.colour)
    if arrow.label and route[0].height:  # or else the arrow that it branches off has the label
        x, y, anchor = (start + 4, ends[0], "start") if forward else (end - 4, ends[1], "end")
        label = _add(group, "text", arrow.label, x=x, y=y - 4, font_size=10, text_anchor=anchor)
        _set(label, fill=FAINT if arrow.kind == "flow" and not arrow.marked else arrow.colour)
        _set(label, stroke="#ffffff", stroke_width=3, paint_order="stroke")


def _box(svg: Element, box: Box, rows: list[tuple[str, str, bool]], place: Vertex) -> None:
    look, top = LOOKS[box.kind], place.y - place.height / 2
    group = _add(svg, "g", class_=f"box {box.kind}{' marked' * box.marked}")
    _add(group, "title", box.tooltip)
    frame = _add(group, "rect", x=place.x, y=top, width=place.width, height=place.height, fill=look.fill)
    _set(frame, rx=11 if look.round else 2, stroke_dasharray="5 3" if look.dashed else None)
    _set(frame, stroke=MARK if box.marked else look.stroke, stroke_width=3 if box.marked else 1)
    for number, (line, colour, bold) in enumerate(rows):
        y = top + _PADDING + _FONT_SIZE - 2 + number * _LINE
        _add(
            group, "text", line, x=place.x + _PADDING, y=y, fill=colour, font_weight="bold" if bold else None
        )


def _add(parent: Element, tag: str, text: str | None = None, **attributes: object) -> Element:
    element = SubElement(parent, tag)
    element.text = text
    _set(element, **attributes)
    return element


def _set(element: Element, **attributes: object) -> None:
    for name, value in attributes.items():
        if value is not None:
            text = f"{value:.1f}".removesuffix(".0") if isinstance(value, float) else str(value)
            element.set(name.rstrip("_").replace("_", "-"), text)
