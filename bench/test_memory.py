"""Resident memory over a long run of queries with distinct facts."""

from bench.memory import in_fresh_process, long_run, needs_proc
from bench.report import Ratio

RATIOS = [
    Ratio(
        "resident memory after 200,000 queries / after warm-up",
        ("run", "end"),
        ("run", "warm"),
        unit="memory",
    )
]


@needs_proc
def test_a_long_run(figures):
    wrong, figures["run", "warm"], figures["run", "end"] = in_fresh_process(long_run, 10_000, 200_000)
    assert wrong == 0
