"""The figures of one run, and the table of ratios between them."""

from dataclasses import dataclass

UNITS = {
    "time": [(1, "s"), (1e-3, "ms"), (1e-6, "µs")],
    "memory": [(2**20, "MB")],
    "count": [(1, "")],
}


@dataclass(frozen=True)
class Ratio:
    """A row of the table: one figure divided by another. A module lists its rows in RATIOS."""

    label: str
    measured: tuple
    baseline: tuple
    target: float | None = None
    unit: str = "time"


def show(value, unit):
    size, name = next((pair for pair in UNITS[unit] if value >= pair[0]), UNITS[unit][-1])
    return f"{digits(value / size)} {name}".strip()


def digits(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def table(ratios, figures):
    """Markdown lines, for each ratio whose two figures were taken."""
    rows = []
    for ratio in ratios:
        if ratio.measured not in figures or ratio.baseline not in figures:
            continue
        measured, baseline = figures[ratio.measured], figures[ratio.baseline]
        cells = [ratio.label, show(measured, ratio.unit), show(baseline, ratio.unit)]
        cells.append(digits(measured / baseline) if baseline else "")
        if ratio.target is None:
            cells.append("")
        else:
            cells.append(
                f"≤ {ratio.target:g}, {'met' if measured <= ratio.target * baseline else '**missed**'}"
            )
        rows.append(f"| {' | '.join(cells)} |")
    header = ["| comparison | measured | baseline | ratio | target |", "| --- | ---: | ---: | ---: | --- |"]
    return header + rows if rows else []
