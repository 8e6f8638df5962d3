"""The oracles against each other and against known values. Nothing here touches the package."""

import random

import pytest

from tests.oracle import dates
from tests.oracle.aside import SetAside
from tests.oracle.brute import BruteForce
from tests.oracle.claims import holds
from tests.oracle.core_policies import core_policy
from tests.oracle.large_policies import large_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.queries import random_query
from tests.oracle.smt import Smt
from tests.oracle.spec import Query


@pytest.mark.parametrize(
    ("start", "end", "months", "years"),
    [
        ("2000-02-29", "2018-02-28", 216, 18),
        ("2000-02-29", "2018-02-27", 215, 17),
        ("2024-01-31", "2024-02-29", 1, 0),
        ("2024-03-31", "2024-02-28", -2, -1),
    ],
)
def test_date_functions(start, end, months, years):
    days = dates.to_day(start), dates.to_day(end)
    assert (dates.months_between(*days), dates.years_between(*days)) == (months, years)


def _verdicts_allowed(outcome, query):
    """For a complete assignment, from its outcome alone."""
    truths = {holds(query.claim.formula, query.facts | world) for world in outcome.worlds}
    if not outcome.in_domain or not truths:
        return {"inconsistent", "error"}
    return {"invalid" if True not in truths else "open" if False in truths or outcome.broken else "valid"}


@pytest.mark.parametrize("make", [core_policy, number_policy, large_policy])
def test_reasoning_over_all_assignments_agrees_with_evaluating_one(make):
    rng = random.Random(0)
    for _ in range(10):
        oracle = (Smt if make is large_policy else BruteForce)(make(rng))
        for _ in range(10):
            query = Query(oracle.assignment(rng), claim=random_query(rng, oracle, tries=1).claim)
            if query.claim:
                assert oracle.verdict(query) in _verdicts_allowed(oracle.outcome(query.facts), query)


@pytest.mark.parametrize("make", [core_policy, number_policy])
def test_setting_nothing_aside_changes_nothing(make):
    rng = random.Random(1)
    for _ in range(10):
        oracle = BruteForce(make(rng))
        aside, everything = SetAside(oracle.spec), {rule.name for rule in oracle.spec.rules}
        for query in (random_query(rng, oracle) for _ in range(10)):
            if query.claim:
                may_hold = oracle.verdict(query) in ("valid", "open")
                assert aside.narrowly_refuted(everything, query, "invalid") == may_hold
