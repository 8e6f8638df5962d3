import random
from itertools import combinations, product

import pytest

from tests.decisions import test_random_tables as tables
from tests.decisions.support import decided, decision, fact, imported, table


def linted(folder, hit_policy, rows, *more, **options):
    logic = table(hit_policy, ["age"], ["fee"], rows, **options)
    policy = imported(folder, fact("age", "number"), decision("Fee", logic), *more).policy
    return policy, policy.lint().findings


@pytest.mark.parametrize("hit_policy", ["unique", "any", "first", "collect", "collect sum"])
def test_a_sound_table_is_clean(tmp_path, hit_policy):
    assert not linted(tmp_path, hit_policy, [["< 18", "1"], [">= 18", "2"]])[1]


def test_each_gap_and_overlap_is_a_warning_with_its_rows_and_a_case(tmp_path):
    rows = [["< 10", "1"], ["(10..20]", "2"], ["[20..30)", "3"], ["[40..50)", "4"], [">= 45", "4"]]
    policy, findings = linted(tmp_path, "unique", rows)
    assert {finding.severity for finding in findings} == {"warning"}
    found = {(f.code, *(n for n in range(1, 6) if f"`fee_row_{n}`" in f.message)): f for f in findings}
    assert set(found) == {("gap", 1, 2), ("overlap", 2, 3), ("gap", 3, 4), ("overlap", 4, 5)}
    for (code, *_), finding in found.items():
        assert decided(policy, finding.example) == ({"fee": None} if code == "gap" else "inconsistent")
    assert [f.code for f in linted(tmp_path, "any", rows, defaults={"fee": "0"})[1]] == ["overlap"]


def test_a_gap_in_a_table_of_booleans_is_a_gap(tmp_path):
    assert [f.code for f in linted(tmp_path, "first", [["< 1", "true"], ["> 1", "false"]])[1]] == ["gap"]
    assert not linted(tmp_path, "first", [["< 1", "true"]], defaults={"fee": "false"})[1]


def test_a_defect_is_reported_where_it_starts(tmp_path):
    band = decision("Band", table("unique", ["Fee"], ["band"], [["< 2", '"low"'], [">= 2", '"high"']]))
    _, findings = linted(tmp_path, "unique", [["< 10", "1"], ["[5..20]", "2"]], band)
    assert all("of `fee`" in finding.message for finding in findings if finding.severity != "info")


def test_a_gap_is_found_however_narrow(tmp_path):
    for upper in ("> 0.25", ">= 0.2500001", ">= 1 / 3"):
        policy, [gap] = linted(tmp_path, "unique", [["< 0.25", "1"], [upper, "2"]])
        assert decided(policy, gap.example) == {"fee": None}
    _, [gap] = linted(tmp_path, "unique", [["<= 1", "1"], [">= 2", "age / 3"]])
    assert gap.code == "gap"


def test_rows_that_never_count(tmp_path):
    _, findings = linted(
        tmp_path, "first", [["< 18", "1"], ["< 12", "2"], ["not(< 9, > 3)", "3"], ["-", "4"]]
    )
    assert [finding.message for finding in findings] == [
        "the row `fee_row_2` is overruled by another wherever it matches",
        "the row `fee_row_3` matches in no case",
    ]


def test_findings_agree_with_trying_every_case(tmp_path, count=8):
    rng = random.Random(0)
    cases = list(product([n / 2 for n in range(-1, 12)], [*tables.TIERS, "other"], [True, False]))
    for _ in range(count):
        rows = tables.draw_rows(rng, ["grade"])
        hits = [
            [
                n
                for n, (tests, _) in enumerate(rows, 1)
                if all(t[1](x) for t, x in zip(tests, case, strict=True))
            ]
            for case in cases
        ]
        findings = tables.policy_of(tmp_path, "unique", ["grade"], rows).lint().findings
        named = {
            tuple(n for n in range(1, 7) if f"row_{n}`" in f.message) for f in findings if f.code == "overlap"
        }
        assert named <= set(map(tuple, hits))
        assert bool(named) == any(pair for hit in hits for pair in combinations(hit, 2))
        assert any(finding.code == "gap" for finding in findings) == ([] in hits)
