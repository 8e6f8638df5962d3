"""One SVG for each dimension: a row of panels for each of its series."""

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from bench.grounding.dimensions import DIMENSIONS, FACTS, SERIES
from bench.grounding.results import ENGINES, METRICS, Curve

COLOURS = {"asppolicy": "#0072b2", "clingo": "#d55e00"}
STYLES = {
    "known": {"linestyle": "-", "marker": "o", "markersize": 3},
    "unknown": {"linestyle": "--", "marker": "s", "markersize": 5, "markerfacecolor": "none"},
}
UNITS = {"count": ("", 1), "time": (", s", 1), "memory": (", MB", 2**20)}
STOPS = {"cut off": "x", "undecided": "^"}
# Text stays text and ids are fixed, so that the files are small and change only with the figures.
SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "grounding", "font.size": 9}


def draw(points, dimension, path):
    names = [name for name, series in SERIES.items() if series.dimension == dimension]
    with matplotlib.rc_context(SETTINGS):
        figure = Figure(figsize=(11, 0.4 + 2.2 * len(names)), layout="constrained")
        rows = figure.subplots(len(names), len(METRICS), squeeze=False, sharex="row")
        for name, panels in zip(names, rows, strict=True):
            panels[0].set_ylabel(SERIES[name].title, fontweight="bold")
            for metric, panel in zip(METRICS, panels, strict=True):
                _panel(panel, points, name, metric)
        figure.legend(handles=_legend(), loc="outside upper center", ncols=6, frameon=False)
        figure.savefig(path, metadata={"Date": None})


def _panel(panel, points, name, metric):
    (title, kind), dimension = METRICS[metric], SERIES[name].dimension
    suffix, unit = UNITS[kind]
    panel.set(xlabel=DIMENSIONS[dimension], xscale="linear" if dimension == "joins" else "log", yscale="log")
    panel.set_title(title + suffix, fontsize=9)
    curves = [(engine, facts) for engine in ENGINES for facts in FACTS]
    for place, (engine, facts) in enumerate(curves):
        curve, colour = Curve.of(points, name, facts, engine), COLOURS[engine]
        sizes, values = [p["size"] for p in curve.finished], [v / unit for v in curve.values(metric)]
        panel.plot(sizes, values, color=colour, linewidth=1.2, **STYLES[facts])
        if curve.stopped:
            # It has no value, so its mark stands in the margin at the top.
            spot, edge = (curve.stopped["size"], 0.96 - 0.05 * place), panel.get_xaxis_transform()
            panel.plot(*spot, STOPS[curve.stopped["verdict"]], color=colour, transform=edge)
    low, high = panel.get_ylim()
    # At least two decades, or noise would look like growth.
    panel.set_ylim(low / 2, max(high * (high / low) ** 0.25, low * 50))
    panel.xaxis.set_minor_locator(NullLocator())
    panel.yaxis.set_minor_locator(NullLocator())
    panel.grid(color="#e5e5e5")


def _legend():
    lines = [
        Line2D([], [], color=COLOURS[engine], label=f"{label}, {facts}", **STYLES[facts])
        for engine, label in ENGINES.items()
        for facts in FACTS
    ]
    return lines + [Line2D([], [], color="grey", ls="", marker=m, label=stop) for stop, m in STOPS.items()]
