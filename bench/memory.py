"""Readings of memory, each in a fresh process so that no other benchmark adds to them. Linux only."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

from asp_policy import Policy
from bench import ledger, workload
from bench.processes import status_bytes

needs_proc = pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="memory is read from /proc")


def in_fresh_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def table_peak(query, rows):
    """Whether the answer was right, and how far the peak rose above that of the same query on 10 rows."""
    policy = Policy.load(ledger.POLICY)
    ledger.answers_rightly(policy, query, ledger.report(10))
    before = status_bytes("VmHWM")
    return ledger.answers_rightly(policy, query, ledger.report(rows)), status_bytes("VmHWM") - before


def long_run(warm_up, queries):
    """The number of wrong verdicts, and resident memory after the warm-up and at the end."""
    policy = Policy.parse(workload.policy_text(10))
    rng = random.Random(0)
    wrong, readings = 0, []
    for count in (warm_up, queries):
        for _ in range(count):
            facts = workload.draw_case(rng, 0.3)
            wrong += policy.verdict(workload.CLAIM, facts) != workload.expected_verdict(10, facts)
        readings.append(status_bytes("VmRSS"))
    return wrong, *readings
