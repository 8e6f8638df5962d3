"""The time of one verdict on the generated workload, beside each peer, from 10 to 10,000 rules."""

from collections import Counter
from functools import cache, partial

import pytest

from asp_policy import Policy
from bench import peers
from bench.racing import as_verdicts
from bench.report import Ratio
from bench.rivals import Regrounding, WarmZ3
from bench.workload import CLAIM, distinct_rounds, draw_case, expected_verdict, policy_text

SIZES = [10, 100, 1_000, 10_000]
UNKNOWN = {"all known": 0.0, "30% unknown": 0.3}
PEERS = {
    "ZEN": lambda size: {"ZEN": peers.zen_workload(size)},
    "Cedar": peers.cedar_workloads,
    "warm Z3": lambda size: {"warm Z3": WarmZ3(size).verdict},
    "plain Python": peers.python_workloads,
    "regrounding": lambda size: {"regrounding": Regrounding(size).verdict},
    "the solver alone": lambda size: {"the solver alone": partial(loaded(size, False).verdict, CLAIM)},
}
# For each race: the peer, the facts, and the targets by size.
RACES = [
    (peer, facts, size, targets.get(size))
    for peer, facts, sizes, targets in [
        ("ZEN", "all known", SIZES[:3], dict.fromkeys(SIZES[:3], 1)),
        ("Cedar", "all known", SIZES[:3], dict.fromkeys(SIZES[:3], 0.2)),
        ("warm Z3", "all known", SIZES, dict.fromkeys(SIZES[:3], 0.1)),
        ("warm Z3", "30% unknown", SIZES, dict.fromkeys(SIZES[:3], 0.5)),
        ("plain Python", "all known", SIZES[:3], {}),
        ("the solver alone", "all known", SIZES[:3], {}),
        ("the solver alone", "30% unknown", SIZES[:3], {}),
        ("regrounding", "all known", SIZES, {}),
        ("regrounding", "30% unknown", SIZES, dict.fromkeys(SIZES[1:], 0.2)),
    ]
    for size in sizes
]
RATIOS = [
    Ratio(
        f"verdict / {peer}, {size:,} rules, {facts}",
        ((peer, facts, size), "asppolicy"),
        ((peer, facts, size), peer),
        target,
    )
    for peer, facts, size, target in RACES
]


@cache
def loaded(size, compiled=True):
    return Policy.parse(policy_text(size), timeout=300, compiled=compiled)


def round_sizes(peer, size):
    """The warm-up first. Slow peers get fewer cases, to keep a run short."""
    if peer == "regrounding":
        return {10: [20, *[100] * 3], 100: [20, *[20] * 3]}.get(size, [20, 20])
    if size == 10_000:
        return [5, 20]
    fast = peer in ("ZEN", "plain Python")
    return [20, *[2000] * 7] if fast else [20, *[80 if size == 1_000 else 200] * 5]


@pytest.mark.parametrize(("peer", "facts", "size"), [race[:3] for race in RACES])
def test_verdict(peer, facts, size, race):
    rounds = distinct_rounds(partial(draw_case, unknown=UNKNOWN[facts]), round_sizes(peer, size), peer)
    # The time of regrounding hardly depends on the case.
    most = {"regrounding": {1_000: 5, 10_000: 1}.get(size)}
    contenders = PEERS[peer](size) | {"asppolicy": partial(loaded(size).verdict, CLAIM)}
    answers = race((peer, facts, size), contenders, rounds, most=most)
    ours = iter(answers.pop("asppolicy"))
    verdicts = [[next(ours) for _ in cases] for cases in rounds]
    for name, theirs in answers.items():
        assert as_verdicts(theirs) == [verdict for some in verdicts for verdict in some[: most.get(name)]]
    assert verdicts[0] == [expected_verdict(size, case) for case in rounds[0]]


@pytest.mark.parametrize("facts", UNKNOWN)
@pytest.mark.parametrize("size", SIZES[:3])
def test_the_cases_are_mixed(size, facts):
    [cases] = distinct_rounds(partial(draw_case, unknown=UNKNOWN[facts]), [200])
    counts = Counter(expected_verdict(size, case) for case in cases)
    assert len(counts) == (3 if UNKNOWN[facts] else 2)
    assert min(counts.values()) >= 15
