"""Fills the page's template. A sentence whose figure has moved out of its bounds stops that."""

import math
import textwrap
from pathlib import Path

import jinja2

from bench.grounding import dimensions
from bench.grounding.results import Curve
from bench.report import digits, show


class OutdatedError(Exception):
    """The measurements no longer bear out the template's prose."""


def within(value, low, high=math.inf):
    if value is None or not low <= value <= high:
        raise OutdatedError(f"the prose expects a figure from {low} to {high}, and it is {value}")
    return value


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
    page = environment.get_template("page.md.jinja").render(curve=curve, policies=dimensions, machine=machine)
    return "\n\n".join(map(_wrapped, page.split("\n\n"))).rstrip() + "\n"


def _wrapped(block):
    """Figures are shorter than the expressions that they replace, which leaves prose ragged."""
    if block.startswith(("<", "#", "|", "!", "```")):
        return block
    return textwrap.fill(block, 116, break_long_words=False, break_on_hyphens=False)
