"""`check`, with its minimal explanation, beside a warm Z3 that shrinks a core for the same query.

An approval rests on most of the rules and a refusal on two, so they are timed apart. An open verdict has no
core to compare.
"""

from functools import cache, partial

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.rivals import Z3Cores
from bench.workload import CLAIM, distinct_rounds, draw_case, expected_verdict, policy_text

UNKNOWN = {"all known": 0.0, "30% unknown": 0.3}
# The cases in each timed round. Z3 takes many seconds over one approval at 1,000 rules.
ROUNDS = {
    (10, "valid"): [30] * 4,
    (10, "invalid"): [30] * 4,
    (100, "valid"): [4] * 3,
    (100, "invalid"): [15] * 3,
    (1_000, "valid"): [1],
    (1_000, "invalid"): [5] * 2,
}
RACES = [(size, verdict, facts) for facts in UNKNOWN for size, verdict in ROUNDS]
RACES.remove((1_000, "valid", "30% unknown"))
RATIOS = [
    Ratio(
        f"`check` / Z3's core of {core}, {size:,} rules, {verdict}, {facts}",
        ((size, verdict, facts), "asppolicy"),
        ((size, verdict, facts), core),
        target,
    )
    for core, target in (("facts and rules", 1), ("facts alone", None))
    for size, verdict, facts in RACES
]


@cache
def contenders(size):
    return {
        "asppolicy": partial(Policy.parse(policy_text(size)).check, CLAIM, timeout=300),
        "facts and rules": Z3Cores(size, rules=True).explain,
        "facts alone": Z3Cores(size, rules=False).explain,
    }


def draw(size, verdict, facts, rng):
    while expected_verdict(size, case := draw_case(rng, UNKNOWN[facts])) != verdict:
        pass
    return case


@pytest.mark.parametrize(("size", "verdict", "facts"), RACES)
def test_check(size, verdict, facts, race):
    warm_up, *rounds = distinct_rounds(partial(draw, size, verdict, facts), [3, *ROUNDS[size, verdict]])
    if (size, verdict) == (1_000, "valid"):  # Z3 has nothing to compile, so refusals warm it as well
        list(map(contenders(size)["asppolicy"], warm_up))
        [warm_up] = distinct_rounds(partial(draw, size, "invalid", facts), [2])
    answers = race((size, verdict, facts), contenders(size), [warm_up, *rounds])
    results = answers.pop("asppolicy")
    assert all(result.minimal and result.facts and result.rules for result in results)
    assert {result.verdict for result in results[len(warm_up) :]} == {verdict}
    for cores in answers.values():
        assert [found for found, _ in cores] == [result.verdict for result in results]
