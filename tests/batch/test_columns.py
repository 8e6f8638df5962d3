"""The column path gives what the solver gives, and its numbers never wrap."""

import random
from collections import Counter
from itertools import product

import polars as pl
import pytest

from asp_policy import Policy, batch
from asp_policy._batch.judge import RowPath
from bench import workload
from tests.batch.agreement import compare
from tests.batch.helpers import column, judged

EDGES = [0, 1, -1, 7, -7, 2**31, 2**32 + 1, 2**62 - 1, 1 - 2**62, 2**62, 2**63 - 1, -(2**63), 10**30]


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


ARITHMETIC = {
    "A + B": lambda a, b: a + b,
    "3 * A - 5 * B": lambda a, b: 3 * a - 5 * b,
    "A * B": lambda a, b: a * b,
    "A * B * B + A": lambda a, b: a * b * b + a,
    "A * B * 1000000 * 1000000": lambda a, b: a * b * 10**12,
    "A / B": truncated,
    "A \\ B": lambda a, b: a - b * truncated(a, b),
    "A * A / B": lambda a, b: truncated(a * a, b),
    "|A * B|": lambda a, b: abs(a * b),
    "A ^ B": lambda a, b: a ^ b,
}


@pytest.fixture
def by_row(monkeypatch):
    """The rows that reach the row path."""
    rows, answer = [], RowPath.answer
    monkeypatch.setattr(RowPath, "answer", lambda self, row: rows.append(row) or answer(self, row))
    return rows


@pytest.mark.parametrize(("suite", "policies"), [("core", 5), ("numbers", 5), ("large", 2)])
def test_random_policies(suite, policies, tmp_path):
    total = Counter()
    for seed in range(policies):
        counts, differences = compare(suite, seed, tmp_path, rows=20)
        assert not differences, differences[0]
        total += counts
    assert total["settled in columns"] and total["valid"] and total["invalid"] and total["open"]


@pytest.mark.parametrize("term", ARITHMETIC)
def test_arithmetic_is_exact_at_every_size(term, tmp_path, by_row):
    head = "%@ input a: int\n%@ input b: int\n%@ output c: int\n"
    policy = Policy.parse(f"{head}c({term}) :- a(A), b(B).")
    pairs = list(product(EDGES, EDGES))
    content = "a,b\n" + "".join(f"{a},{b}\n" for a, b in pairs)
    rows, _ = judged(tmp_path, content, policy, "c > 0", outputs=True)
    for (a, b), row in zip(pairs, rows, strict=True):
        if b == 0 and ("/" in term or "\\" in term):
            assert row["verdict"] == "error"
        else:
            value = ARITHMETIC[term](a, b)
            assert (row["verdict"], row["c"]) == ("valid" if value > 0 else "invalid", str(value))
    assert len(by_row) < len(pairs) - 40  # outliers do not take the others with them


def test_an_output_that_its_column_cannot_hold_is_an_error():
    policy = Policy.parse("%@ input a: int\n%@ output c: int\n%@ output d: money(EUR)\nc(A*A) :- a(A).")
    result = batch(policy, pl.DataFrame({"a": [3, 2**32]}), "c > 0", outputs=True)
    assert result["verdict", "c"].rows() == [("valid", 9), ("error", None)]
    assert str(2**64) in result["message"][1]


def test_a_huge_number_is_not_taken_for_unknown(tmp_path):
    policy = Policy.parse(
        "%@ input a: int\n%@ input t: table(n: int)\n%@ output ok: bool\nok :- t(_, N), N > 5."
    )
    content = "a,t\n" + f"{10**20},[{{n: 9}}]\n" * 9 + f"9,[{{n: {10**20}}}]\n" * 9
    assert column(judged(tmp_path, content, policy, "ok and a > 5")[0]) == ["valid"] * 18


def test_most_rows_with_blanks_need_no_solver(by_row):
    rng = random.Random(0)
    cases = [workload.draw_case(rng, 0.3) for _ in range(1000)]
    result = batch(Policy.parse(workload.policy_text(10)), pl.DataFrame(cases), workload.CLAIM)
    assert result["verdict"].to_list() == [workload.expected_verdict(10, facts) for facts in cases]
    assert len(by_row) < 30


def test_without_compiling_each_distinct_row_takes_the_row_path_once(by_row):
    policy = Policy.parse("%@ input a: int", compiled=False)
    result = batch(policy, pl.DataFrame({"a": [1, 9, None] * 10}), "a > 5")
    assert result["verdict"].to_list() == ["invalid", "valid", "open"] * 10
    assert len(by_row) == 3


SPELLINGS = {
    "bool": ["true", "TRUE", "False", "yes", "0", "2", " true", "null", "tru"],
    "int -5..2000": ["+7", "007", "-0", "7.0", "7.5", "1e3", "1.000", "1,000", " 7", "2001", "1_0", "٧", "-"],
    "number(2)": ["1.5", "1.50", "1.500", "-.5", "5.", "1,5", "$5", "0.001", "1" * 14, "1" * 20, "-0.05"],
    "number(3)": ["1.125", "1,125", "0.125", "12", "1.0"],
    "date": ["2024-02-29", "2026-02-29", "2026-1-5", "0999-01-01", "0000-01-01", "31.01.2026", "20484"],
    "datetime": ["2026-01-31T09:00:00Z", "2026-01-31T23:59:60Z", "2026-01-31T09:00:00+01:00", "2026-01-31"],
}


@pytest.mark.parametrize("kind", SPELLINGS)
def test_cells_are_read_alike_on_both_paths(kind, tmp_path):
    rule = "y :- x." if kind == "bool" else "y(X) :- x(X)."
    text = f"%@ input x: {kind}\n%@ output y: {kind}\n%@ output ok: bool\nok.\n{rule}"
    on, off = Policy.parse(text), Policy.parse(text, compiled=False)
    cells = SPELLINGS[kind]
    for name, lines in [
        ("cases.csv", ["id,x", *(f'1,"{cell}"' for cell in cells)]),
        ("cases.csv", ["id;x", *(f"1;{cell}" for cell in cells)]),
        ("cases.jsonl", [f'{{"x": {quote}{cell}{quote}}}' for cell in cells for quote in ('"', "")]),
    ]:
        first, second = (
            judged(tmp_path, "\n".join(lines), p, "ok", name, outputs=True)[0] for p in (on, off)
        )
        assert first == second
        assert "valid" in column(first)
