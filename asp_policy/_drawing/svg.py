"""Writes a picture as SVG that is safe to put inside a page: it has no script, style, link or id."""

from __future__ import annotations

from collections import defaultdict
from itertools import pairwise
from xml.etree.ElementTree import Element, SubElement, tostring

from asp_policy._base.limits import Budget
from asp_policy._drawing.layout import Layout, Place, lay_out
from asp_policy._drawing.picture import FAINT, INK, LOOKS, MARK, Arrow, Box, Picture
from asp_policy._drawing.text import is_wide, one_line

_FONT_SIZE = 12
_LINE = 15
_PADDING = 9
_MARGIN = 16
_HEAD = 8  # the length of an arrow's head
_DASHES = {"flow": None, "unless": "6 4", "part": "2 3"}
# Widths in ems. The reader's font is not known, so they are on the generous side.
_WIDTHS = dict.fromkeys("iljtfrI.,:;'!|()[] ", 0.38) | dict.fromkeys("mwMW@%…", 0.98)

_Ports = dict[tuple[int, bool], float]  # by arrow, and whether it is its left end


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
    sides: dict[tuple[Place, bool], dict[object, list[tuple[int, float]]]] = defaultdict(dict)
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


def _arrow(svg: Element, arrow: Arrow, route: list[Place], ends: tuple[float, float], forward: bool) -> None:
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


def _box(svg: Element, box: Box, rows: list[tuple[str, str, bool]], place: Place) -> None:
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
