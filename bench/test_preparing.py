"""The waits of early queries: on a large policy, and on tables whose lengths keep changing."""

import random
from functools import partial

import pytest

from asp_policy import Policy
from asp_policy._reason import entries
from bench.processes import ROOT
from bench.racing import cpu_seconds
from bench.report import Ratio
from bench.samples import baggage, mortgage
from bench.workload import CLAIM, cases, expected_verdict, policy_text

RULES = 5000
WAYS = ["unprepared", "prepared"]
SAMPLES = {"mortgage": mortgage, "baggage": baggage}
MOST_ROWS = 30
RATIOS = [
    Ratio(f"slowest later `verdict`, {way} / the first, {RULES:,} rules", ("later", way), ("first", WAYS[0]))
    for way in WAYS
] + [
    Ratio(f"{label} / code for each length, {name}, 1 to {MOST_ROWS} rows", (name, ours), (name, theirs))
    for name in SAMPLES
    for label, ours, theirs in [
        ("first 300 verdicts", "unprepared", "each length"),
        ("first 300 verdicts, prepared", "prepared", "each length"),
        ("a later verdict", "shared", "own"),
    ]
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


def carts(sample, count, seed):
    rng = random.Random(seed)
    draw = partial(sample.draw, rng, lambda cents: cents / 100)
    rows = [row for _ in range(100) for row in draw()[sample.TABLE]]
    return [draw() | {sample.TABLE: rng.sample(rows, 1 + at % MOST_ROWS)} for at in range(count)]


@pytest.mark.parametrize("name", SAMPLES)
def test_changing_lengths(name, figures, race, monkeypatch):
    sample, verdicts = SAMPLES[name], {}
    given = carts(sample, 300, 0)
    for way in *WAYS, "each length":
        policy = Policy.load(ROOT / "rules" / f"{name}.lp")
        verdicts[way] = partial(policy.verdict, sample.CLAIM)
        if way == "prepared":
            assert policy.prepare(sample.CLAIM, rows=MOST_ROWS, timeout=300)
        with monkeypatch.context() as patch:
            if way == "each length":
                patch.setattr(entries, "_FEW_ROWS", MOST_ROWS)
                patch.setattr(entries, "_MOST_SIZE", 10**7)
            started = cpu_seconds()
            found = list(map(verdicts[way], given))
            figures[name, way] = cpu_seconds() - started
        assert [bool(verdict) for verdict in found] == list(map(sample.holds, given))
    contenders = {"shared": verdicts["unprepared"], "own": verdicts["each length"]}
    shared, own = race(name, contenders, [carts(sample, 300, seed) for seed in range(1, 7)]).values()
    assert shared == own
