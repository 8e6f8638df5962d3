"""`check`, with its minimal explanation, beside a warm Z3 that shrinks a core for the same query."""

from functools import partial

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.rivals import Z3Cores
from bench.workload import CLAIM, distinct_rounds, draw_case, expected_verdict, policy_text

# Of cases with each verdict in one round. An approval rests on most of the rules, and a refusal on two.
EACH = {10: 30, 100: 8, 1_000: 1}
UNKNOWN = {"all known": 0.0, "30% unknown": 0.3}
RATIOS = [
    Ratio(
        f"`check` / Z3's minimal core of {core}, {size:,} rules, {facts}",
        (("check", facts, size), "asppolicy"),
        (("check", facts, size), core),
        target,
    )
    for core, target in (("facts and rules", 1), ("facts alone", None))
    for facts in UNKNOWN
    for size in EACH
]


def settled_rounds(size, unknown, count):
    """Each round has as many valid cases as invalid ones. An open verdict has no core to compare."""

    def draw(verdict, rng):
        while expected_verdict(size, case := draw_case(rng, unknown)) != verdict:
            pass
        return case

    sizes = [2, *[EACH[size]] * count]
    valid, invalid = (distinct_rounds(partial(draw, verdict), sizes) for verdict in ("valid", "invalid"))
    return [some + others for some, others in zip(valid, invalid, strict=True)]


@pytest.mark.parametrize("size", EACH)
@pytest.mark.parametrize("facts", UNKNOWN)
def test_check(size, facts, race):
    contenders = {
        "asppolicy": partial(Policy.parse(policy_text(size)).check, CLAIM, timeout=300),
        "facts and rules": Z3Cores(size, rules=True).explain,
        "facts alone": Z3Cores(size, rules=False).explain,
    }
    rounds = settled_rounds(size, UNKNOWN[facts], 4 if size < 1_000 else 2)
    answers = race(("check", facts, size), contenders, rounds)
    results = answers.pop("asppolicy")
    assert all(result.minimal and result.facts and result.rules for result in results)
    for cores in answers.values():
        assert [verdict for verdict, _ in cores] == [result.verdict for result in results]
