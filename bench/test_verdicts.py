"""Loading, ground size and the time of one verdict, from 10 to 10,000 rules."""

from collections import Counter
from functools import cache
from itertools import pairwise

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.rivals import Regrounding, WarmZ3
from bench.workload import CLAIM, cases, expected_verdict, policy_text

SIZES = [10, 100, 1_000, 10_000]
UNKNOWN = {"all known": 0.0, "30% unknown": 0.3}
TIMEOUT = 300
# The slow contenders answer only the first of the 200 cases, to keep a run short.
REGROUNDING_CASES = {10: 200, 100: 200, 1_000: 20, 10_000: 3}
Z3_CASES = {10: 200, 100: 200, 1_000: 200, 10_000: 40}
TARGETS = {("warm Z3", "30% unknown", size): 1.5 for size in SIZES[:-1]}
TARGETS |= {("regrounding", "30% unknown", size): 0.2 for size in SIZES[1:]}

RATIOS = [
    Ratio(
        f"verdict / {rival}, {size:,} rules, {facts}",
        (f"{size} rules, {facts}", "asppolicy"),
        (f"{size} rules, {facts}", rival),
        TARGETS.get((rival, facts, size)),
    )
    for rival in ("warm Z3", "regrounding")
    for facts in UNKNOWN
    for size in SIZES
] + [
    Ratio(f"{what}, {large:,} / {small:,} rules", (what, large), (what, small), unit=unit)
    for what, unit in (("load and ground", "time"), ("ground nodes", "count"), ("ground edges", "count"))
    for small, large in pairwise(SIZES)
]


@cache
def expected(size, facts):
    return [expected_verdict(size, case) for case in cases(UNKNOWN[facts])]


@cache
def contender(name, size):
    if name == "asppolicy":
        policy = Policy.parse(policy_text(size))
        return lambda facts: policy.verdict(CLAIM, facts, timeout=TIMEOUT)
    return {"warm Z3": WarmZ3, "regrounding": Regrounding}[name](size).verdict


@pytest.mark.parametrize("facts", UNKNOWN)
@pytest.mark.parametrize("size", SIZES)
def test_the_cases_are_distinct_and_mixed(size, facts):
    assert len({tuple(case.items()) for case in cases(UNKNOWN[facts])}) == 200
    counts = Counter(expected(size, facts))
    assert len(counts) == (3 if UNKNOWN[facts] else 2)
    assert min(counts.values()) >= 15


@pytest.mark.parametrize("size", SIZES)
def test_load_and_ground(size, measure, figures, tmp_path):
    path = tmp_path / "policy.lp"
    path.write_text(policy_text(size), "utf-8")

    def load():
        policy = Policy.load(path, timeout=TIMEOUT)
        return policy, policy._ground_size()

    policy, (nodes, edges) = measure(("load and ground", size), load, rounds=3 if size < 10_000 else 1)
    figures["ground nodes", size], figures["ground edges", size] = nodes, edges
    assert policy.verdict(CLAIM, cases(0.0)[0]) == expected(size, "all known")[0]


@pytest.mark.parametrize("name", ["asppolicy", "warm Z3", "regrounding"])
@pytest.mark.parametrize("facts", UNKNOWN)
@pytest.mark.parametrize("size", SIZES)
def test_verdict(size, facts, name, measure):
    count = {"asppolicy": 200, "warm Z3": Z3_CASES[size], "regrounding": REGROUNDING_CASES[size]}[name]
    queries = cases(UNKNOWN[facts])[:count]
    verdict = contender(name, size)
    if name != "regrounding":
        verdict(queries[-1])
    verdicts = measure(
        (f"{size} rules, {facts}", name),
        lambda: [verdict(case) for case in queries],
        rounds=1 if name == "regrounding" or size == 10_000 else 3,
        queries=count,
    )
    assert verdicts == expected(size, facts)[:count]
