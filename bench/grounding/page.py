"""Fills the page's template. A sentence whose figure has moved out of its bounds stops that."""

import math
import textwrap
from functools import partial
from pathlib import Path

import jinja2

from bench.grounding import dimensions
from bench.grounding.dimensions import FACTS, SERIES
from bench.grounding.results import ENGINES, METRICS, Curve
from bench.report import digits, show


class OutdatedError(Exception):
    """The measurements no longer bear out the template's prose."""


def within(value, low, high=math.inf):
    if value is None or not low <= value <= high:
        raise OutdatedError(f"the prose expects a figure from {low} to {high}, and it is {value}")
    return value


def table(points, dimension):
    titles = [title for title, _ in METRICS.values()]
    lines = [
        ["policy", "engine", "facts", "size", *titles, "beyond that"],
        ["---"] * 3 + ["---:"] * 6 + ["---"],
    ]
    for name, series in SERIES.items():
        if series.dimension == dimension:
            rows = [
                [label, facts, *_cells(Curve.of(points, name, facts, engine))]
                for engine, label in ENGINES.items()
                for facts in FACTS
            ]
            lines += [["" if at else series.title, *row] for at, row in enumerate(rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(curve):
    stop = curve.stopped and f"**{curve.stopped['verdict']}** at {curve.stopped['size']:,}"
    if not curve.finished:
        return [""] * (1 + len(METRICS)) + [stop]
    last = curve.finished[-1]
    cells = [f"{last['size']:,}"]
    for metric, (_, unit) in METRICS.items():
        text = "< 1 MB" if unit == "memory" and last[metric] < 2**20 else show(last[metric], unit)
        if (growth := curve.growth(metric)) is not None:
            text += f" ({'×' * curve.exponential}{tenths(growth)})"
        cells.append(text)
    return [*cells, stop or ""]


def tenths(number):
    return f"{round(number, 1) + 0.0:.1f}"  # adding 0.0 turns -0.0 into 0.0


def render(points, machine):
    def curve(series, facts="known", engine="asppolicy"):
        return Curve.of(points, series, facts, engine)

    def stopped(curve, how="cut off"):
        if not curve.stopped or curve.stopped["verdict"] != how:
            raise OutdatedError(f"the prose expects a point that is {how}, and there is {curve.stopped}")
        return f"{curve.stopped['size']:,}"

    def at(curve, size):
        for point in curve.finished:
            if point["size"] == size:
                return point
        raise OutdatedError(f"the prose expects size {size} to finish")

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    environment.filters.update(within=within, tenths=tenths, digits=digits, show=show, stopped=stopped, at=at)
    page = environment.get_template("page.md.jinja").render(
        curve=curve, table=partial(table, points), policies=dimensions, machine=machine
    )
    return "\n\n".join(map(_wrapped, page.split("\n\n"))).rstrip() + "\n"


def _wrapped(block):
    """Figures are shorter than the expressions that they replace, which leaves prose ragged."""
    if block.startswith(("<", "#", "|", "!", "```")):
        return block
    return textwrap.fill(block, 116, break_long_words=False, break_on_hyphens=False)
