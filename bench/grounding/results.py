"""The study's figures, as kept in a CSV file, and the curves that are fitted to them."""

import csv
import math
from dataclasses import dataclass
from statistics import linear_regression

from bench.grounding.dimensions import SERIES

METRICS = {
    "atoms": ("ground atoms", "count"),
    "rules": ("ground rules", "count"),
    "ground": ("ground time", "time"),
    "solve": ("solve time", "time"),
    "memory": ("peak memory", "memory"),
}
COLUMNS = ["series", "facts", "engine", "size", "verdict", *METRICS]
ENGINES = {"asppolicy": "asppolicy", "clingo": "stock clingo"}
# Below these a reading is noise, or has no logarithm.
FLOORS = {"atoms": 1, "rules": 1, "ground": 1e-4, "solve": 1e-4, "memory": 2**20}
FITTED = 3  # the largest sizes, where fixed costs matter least


def write_points(path, points):
    def order(point):
        return list(SERIES).index(point["series"]), point["facts"], point["engine"], point["size"]

    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        for point in sorted(points, key=order):
            writer.writerow({name: f"{v:.4g}" if type(v) is float else v for name, v in point.items()})


def read_points(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [{name: _number(text) for name, text in row.items() if text} for row in csv.DictReader(file)]


def _number(text):
    return int(text) if text.isdigit() else float(text) if text[0].isdigit() else text


@dataclass(frozen=True)
class Curve:
    """One engine on one series, with the facts known or not."""

    finished: list[dict]
    stopped: dict | None  # the first point that was cut off or undecided
    exponential: bool

    @classmethod
    def of(cls, points, series, facts, engine):
        own = [p for p in points if (p["series"], p["facts"], p["engine"]) == (series, facts, engine)]
        stopped = next((point for point in own if "ground" not in point), None)
        return cls([point for point in own if "ground" in point], stopped, series == "join")

    def values(self, metric):
        return [max(point[metric], FLOORS[metric]) for point in self.finished]

    def growth(self, metric):
        """The exponent k of size^k or, if `exponential`, the base b of b^size. None with too few readings."""
        points = [point for point in self.finished if point[metric] >= FLOORS[metric]][-FITTED:]
        if len(points) < 2:
            return None
        sizes, logs = [point["size"] for point in points], [math.log(point[metric]) for point in points]
        if self.exponential:
            return math.exp(linear_regression(sizes, logs).slope)
        return linear_regression([math.log(size) for size in sizes], logs).slope
