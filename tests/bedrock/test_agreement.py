"""Imported policies against Z3's direct reading of their definitions."""

import random
from collections import Counter

import pytest

from asp_policy import Policy
from tests.bedrock.reading import Reading, compare, compare_random, definition, imported

VERDICTS = {"valid", "invalid", "open", "inconsistent"}


def test_random_definitions(tmp_path):
    tally = sum((compare_random(tmp_path, seed, 6) for seed in range(18)), Counter())
    assert set(tally) >= VERDICTS
    assert sum(tally[verdict] for verdict in VERDICTS) >= 0.95 * tally.total()


def test_the_comparison_notices_a_boundary_that_is_off_by_one(tmp_path):
    data = definition({"n": "INT", "p": "BOOL"}, "(=> (> n 5) p)")
    wrong = Policy.parse(imported(tmp_path, data).text.replace("N > 5", "N >= 5"))
    with pytest.raises(AssertionError):
        compare(wrong, Reading(data), random.Random(0), 300)


@pytest.mark.parametrize(
    "expression",
    [
        "(=> (not (= b 0)) (= c (div a b)))",
        "(or (= b 0) (= c (mod a b)))",
        "(= c (ite (distinct b 0) (+ (div a b) (mod a b)) 7))",
        "(=> (distinct b 0) (= (> c 0) (<= (/ a b) 0.5)))",
        "(=> (and (> b 1) (< c 0)) (< (/ a (- b 1)) (/ 3 c)))",
        "(= c (div a 2 (- 2)))",
        "(= c (- (* a b) (abs a) 1))",
        "(= (> c 0) (is_int (/ a 2)))",
        "(= c (to_int (/ (+ a b) 4)))",
    ],
)
def test_division_with_every_sign(tmp_path, expression):
    data = definition(dict.fromkeys("abc", "INT"), expression)
    policy, reading = imported(tmp_path, data).policy, Reading(data)
    for a in -7, 0, 6:
        for b in -2, 0, 3:
            premises = [f"(= a (- 10 {10 - a}))", f"(= b (- 10 {10 - b}))"]
            expected = reading.verdict(premises, "(> c 0)")
            assert policy.verdict("c > 0", {"a": a, "b": b}) == expected, (a, b)
