"""The study's points, on pytest-benchmark. Only `pytest bench/grounding/study.py` collects them.

A benchmark's own time is that of the whole process. The figures are in its `extra_info`.
"""

import json
import signal
import subprocess
import sys

import pytest

from bench.grounding.dimensions import FACTS, SERIES
from bench.memory import needs_proc
from bench.processes import ROOT, keeping_bytecode

POINTS = [
    (name, facts, size, engine)
    for name, series in SERIES.items()
    for facts in FACTS
    for size in series.sizes
    for engine in ("asppolicy", "clingo")
]


@pytest.fixture(scope="module")
def verdicts():
    """Of the points so far."""
    return {}


def probe(job, environment):
    command = [sys.executable, "-m", "bench.grounding.probe"]
    process = subprocess.run(
        command, input=job, env=environment, cwd=ROOT, capture_output=True, text=True, check=False
    )
    if process.returncode == -signal.SIGXCPU:
        return {"verdict": "cut off"}
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout)


@needs_proc
@pytest.mark.parametrize(("name", "facts", "size", "engine"), POINTS)
def test_point(name, facts, size, engine, verdicts, benchmark, tmp_path_factory):
    series, known = SERIES[name], facts == "known"
    if any(verdicts.get((name, facts, smaller, engine)) == "cut off" for smaller in series.sizes):
        pytest.skip("a smaller size was cut off")
    # A large warm-up would raise the peak of memory before the point is measured.
    warm_up = SERIES["lookup"] if series.dimension in ("rules", "depth") else series
    job = {
        "engine": engine,
        "cutoff": series.cutoff,
        "warm_up": warm_up.case(warm_up.sizes[0], known)._asdict(),
        "case": series.case(size, known)._asdict(),
    }
    benchmark.group = f"{name}, {facts}"
    figures = benchmark.pedantic(probe, (json.dumps(job), keeping_bytecode(tmp_path_factory.getbasetemp())))
    benchmark.extra_info.update(series=name, facts=facts, size=size, engine=engine, **figures)
    verdicts[name, facts, size, engine] = figures["verdict"]
    reached = {verdict for point, verdict in verdicts.items() if point[:3] == (name, facts, size)}
    assert len(reached - {"cut off", "undecided"}) <= 1
