"""From policy text to a proved optimum, against stock clingo with its default settings.

The seeds are the first three of each size that took stock clingo between one and five seconds.
"""

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.schedules import ROLLOUT, ROTA, release, stock_optimum, stock_plan, ward

ROTA_SEEDS = [1, 3, 8]
PLAN_SEEDS = [4, 8, 9]
TIMEOUT = 120
RATIOS = [
    Ratio(
        f"{label}, seed {seed} / stock clingo", (f"{kind} {seed}", "ours"), (f"{kind} {seed}", "stock"), 1.2
    )
    for kind, label, seeds in (
        ("rota", "solve: 8 nurses, 12 days", ROTA_SEEDS),
        ("plan", "plan: 21 services", PLAN_SEEDS),
    )
    for seed in seeds
]


@pytest.fixture(scope="module")
def optima():
    """The first answer to each instance, which the other contender has to match."""
    return {}


def our_optimum(text, facts):
    result = Policy.parse(text).solve(facts, timeout=TIMEOUT)
    assert result.status == "optimal"
    return result.solutions[0].cost


def our_plan(text, facts):
    result = Policy.parse(text).plan(facts, timeout=TIMEOUT)
    assert result.status == "optimal"
    return result.length, result.solution.cost


@pytest.mark.parametrize("name", ["stock", "ours"])
@pytest.mark.parametrize("seed", ROTA_SEEDS)
def test_rota(seed, name, measure, optima):
    solve, facts = {"stock": stock_optimum, "ours": our_optimum}[name], ward(8, 12, seed)
    found = measure((f"rota {seed}", name), lambda: solve(ROTA, facts), rounds=1)
    assert found and found == optima.setdefault(("rota", seed), found)


@pytest.mark.parametrize("name", ["stock", "ours"])
@pytest.mark.parametrize("seed", PLAN_SEEDS)
def test_plan(seed, name, measure, optima):
    plan, facts = {"stock": stock_plan, "ours": our_plan}[name], release(21, seed)
    found = measure((f"plan {seed}", name), lambda: plan(ROLLOUT, facts), rounds=1)
    assert found == optima.setdefault(("plan", seed), found)
