"""The package against the oracles, on seeded random policies. `run.py` does the same at any length."""

import random

import pytest

from tests.oracle.consequences import tricky_programs, worlds_of
from tests.property.suites import compare_program, run_policies
from tests.seeds import seeds

POLICIES_PER_CHUNK = {"core": 20, "numbers": 8, "large": 6, "language": 40}
# The language suite's seed 1/15 is very slow to ground, so it is left to the long runs.
CHUNKS = {"core": seeds(2), "numbers": seeds(2), "large": seeds(2), "language": seeds(2, first=2)}


@pytest.mark.parametrize(
    ("suite", "chunk"), [(suite, chunk) for suite, chunks in CHUNKS.items() for chunk in chunks]
)
def test_random_policies(suite, chunk):
    report = run_policies(suite, [f"{chunk}/{index}" for index in range(POLICIES_PER_CHUNK[suite])])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert all(report.counts[f"check {verdict}"] for verdict in ("valid", "invalid", "open"))


@pytest.mark.parametrize("chunk", seeds(1))
@pytest.mark.parametrize("suite", ["fractions", "times"])
def test_exact_numbers_agree_with_brute_force(suite, chunk):
    report = run_policies(suite, [f"{chunk}/{index}" for index in range(7)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    for method in ("check", "verdict", "batch"):
        assert all(report.counts[f"{method} {verdict}"] for verdict in ("valid", "invalid", "open"))


@pytest.mark.parametrize("chunk", seeds(2))
def test_the_compiled_path_changes_no_result(chunk):
    report = run_policies("compiled", [f"{chunk}/{index}" for index in range(10)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert report.counts["verdicts by an entry"] and report.counts["verdicts by the three-valued pass"]
    assert report.counts["outputs by an entry"]


def test_sharing_code_among_the_lengths_of_a_table_changes_no_result():
    report = run_policies("lengths", [f"0/{index}" for index in range(8)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert report.counts["answers by an entry"] > 100


@pytest.mark.parametrize("program", tricky_programs(), ids=lambda program: program[:40])
def test_tricky_program(program):
    report = compare_program("tricky", program, worlds_of(program), random.Random(0))
    assert not report.disagreements, "\n\n".join(report.disagreements)
