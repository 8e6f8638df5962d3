"""An imported decision table of 1,000 rows: `decide` against ZEN, and `lint` on a planted gap and overlap."""

import random
from itertools import product

import pytest

from asp_policy import import_decisions
from bench.peers import installed
from bench.racing import cpu_seconds
from bench.report import Ratio
from tests.decisions.support import zen_table

INPUTS, REGIONS = ["age", "income", "region"], [f"r{n}" for n in range(10)]
RATIOS = [
    Ratio(f"decide / ZEN, 1,000 rows, hit policy {name}", (name, "decide"), (name, "ZEN"), 1)
    for name in ("unique", "first", "collect")
] + [Ratio("lint / import, 1,000 rows", ("table", "lint"), ("table", "import"), None)]


def bands(step):
    inner = [f"[{n * step}..{(n + 1) * step})" for n in range(1, 9)]
    return [f"< {step}", *inner, f">= {9 * step}"]


def rows():
    cells = product(bands(10), bands(10_000), (f'"{region}"' for region in REGIONS))
    return [[*tests, str(number)] for number, tests in enumerate(cells, 1)]


def imported(folder, hit_policy, table):
    lines = [["#", *INPUTS, "Output: fee"], ["allowed", "", "", ", ".join(REGIONS), ""]]
    lines += [[str(number), *row] for number, row in enumerate(table, 1)]
    (folder / "fees.tsv").write_text("".join("\t".join(line) + "\n" for line in lines))
    return import_decisions(folder / "fees.tsv", hit_policy=hit_policy).policy


@pytest.mark.parametrize("hit_policy", ["unique", "first", "collect"])
def test_decide(tmp_path, hit_policy, race):
    """ZEN has no `unique`. Its `first` stops at the row that matches, and so does less."""
    policy, rng = imported(tmp_path, hit_policy, rows()), random.Random(0)
    zen = zen_table(
        installed("zen", "zen-engine"), hit_policy.replace("unique", "first"), INPUTS, ["fee"], rows()
    )
    cases = [
        {"age": rng.randrange(100), "income": rng.randrange(100_000), "region": rng.choice(REGIONS)}
        for _ in range(1200)
    ]

    def fee(result):
        return int(result[0]["fee"] if hit_policy == "collect" else result)

    def theirs(case):
        result = zen(case)["result"]
        return fee(result if hit_policy == "collect" else result["fee"])

    contenders = {
        "decide": lambda case: fee(policy.decide(case).outputs["fee"]["value"]),
        "ZEN": theirs,
    }
    answers = race(hit_policy, contenders, [cases[start::6] for start in range(6)])
    assert answers["decide"] == answers["ZEN"]


def test_lint_finds_a_planted_gap_and_overlap(tmp_path, figures):
    table = rows()
    table[345][0], table[721][1] = "[30..39)", "[20000..30500)"
    started = cpu_seconds()
    policy = imported(tmp_path, "unique", table)
    figures["table", "import"] = (loaded := cpu_seconds()) - started
    gap, overlap = sorted(policy.lint(timeout=300).findings, key=lambda finding: finding.code)
    figures["table", "lint"] = cpu_seconds() - loaded
    assert (gap.code, overlap.code) == ("gap", "overlap")
    assert "`fee_row_346`" in gap.message and "`fee_row_722` and `fee_row_732`" in overlap.message
    assert policy.decide(gap.example).outputs["fee"]["value"] is None
    assert policy.decide(overlap.example).status == "inconsistent"
