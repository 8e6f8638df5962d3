"""The waits of a large policy's early queries, against its first, which grounds it."""

import pytest

from asp_policy import Policy
from bench.racing import cpu_seconds
from bench.report import Ratio
from bench.workload import CLAIM, cases, expected_verdict, policy_text

RULES = 5000
WAYS = ["unprepared", "prepared"]
RATIOS = [
    Ratio(f"slowest later `verdict`, {way} / the first, {RULES:,} rules", ("later", way), ("first", WAYS[0]))
    for way in WAYS
]


@pytest.mark.parametrize("way", WAYS)
def test_early_queries(way, figures):
    policy, seconds = Policy.parse(policy_text(RULES)), []
    if way == "prepared":
        assert policy.prepare(CLAIM)
    for facts in cases(0.0)[:5] + cases(0.3)[:10]:
        started = cpu_seconds()
        verdict = policy.verdict(CLAIM, facts)
        seconds.append(cpu_seconds() - started)
        assert verdict == expected_verdict(RULES, facts)
    figures["first", way], figures["later", way] = seconds[0], max(seconds[way == "unprepared" :])
