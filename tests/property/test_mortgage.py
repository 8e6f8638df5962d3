"""The mortgage policy against a plain Python calculation, on 400 random applications."""

import random
from pathlib import Path

import pytest

from asp_policy import Policy
from tests.oracle import mortgage
from tests.seeds import seeds


@pytest.fixture(scope="module")
def policy():
    return Policy.load(Path(__file__).parents[2] / "rules" / "mortgage.lp")


@pytest.mark.parametrize("seed", seeds(1))
def test_every_output_agrees(policy, seed):
    rng = random.Random(seed)
    approvals = set()
    for _ in range(100):
        case = mortgage.random_application(rng)
        facts, expected = mortgage.as_facts(case), mortgage.outputs(case)
        result = policy.decide(facts).to_dict()
        values = {name: entry["value"] for name, entry in result["outputs"].items()}
        assert result["status"] == "ok", facts
        assert values | {"reasons": sorted(values["reasons"])} == expected, facts
        assert policy.verdict("approved", facts) == ("valid" if expected["approved"] else "invalid"), facts
        approvals.add(expected["approved"])
    assert approvals == {True, False}
