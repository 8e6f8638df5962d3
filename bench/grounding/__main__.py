"""Measures the grounding study, and writes docs/design/grounding.md with its plots and figures."""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from bench.grounding.dimensions import DIMENSIONS, SERIES
from bench.grounding.page import OutdatedError, render
from bench.grounding.results import read_points, write_points
from bench.processes import ROOT

FOLDER = ROOT / "docs" / "design" / "grounding"
FIGURES, MACHINE = FOLDER / "figures.csv", FOLDER / "machine.txt"


def measure(names):
    """Replaces the figures of these series."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        command = [sys.executable, "-m", "pytest", "bench/grounding/study.py", "-q", "--benchmark-quiet"]
        command += ["--benchmark-json", report, "-k", " or ".join(f"test_point[{name}-" for name in names)]
        if subprocess.run(command, cwd=ROOT, check=False).returncode:
            sys.exit("The study failed, so the page is unchanged.")
        keep(json.loads(report.read_text("utf-8")))


def keep(report):
    points = [benchmark["extra_info"] for benchmark in report["benchmarks"]]
    others = SERIES.keys() - {point["series"] for point in points}
    earlier = read_points(FIGURES) if FIGURES.exists() else []
    FOLDER.mkdir(exist_ok=True)
    write_points(FIGURES, points + [point for point in earlier if point["series"] in others])
    machine = report["machine_info"]
    python = f"{machine['python_implementation']} {machine['python_version']}"
    processor = machine["cpu"].get("brand_raw", machine["machine"])
    MACHINE.write_text(f"{processor}, with {python} and clingo {version('clingo')}\n", "utf-8")


def publish():
    from bench.grounding.plots import draw

    points = read_points(FIGURES)
    page = render(points, MACHINE.read_text("utf-8").strip())
    for dimension in DIMENSIONS:
        draw(points, dimension, FOLDER / f"{dimension}.svg")
    FOLDER.with_suffix(".md").write_text(page, "utf-8")


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.grounding", description=__doc__)
    parser.add_argument(
        "--only",
        nargs="*",
        choices=SERIES,
        default=list(SERIES),
        help="measure these series, or none, and keep the figures of the others",
    )
    names = parser.parse_args().only
    if not find_spec("matplotlib"):
        sys.exit("The plots need matplotlib, which the `bench` extra has.")
    if names:
        measure(names)
    try:
        publish()
    except OutdatedError as problem:
        problem.add_note("The figures are kept. Correct page.md.jinja, and run this again with `--only`.")
        raise


if __name__ == "__main__":
    main()
