"""A whole US income tax return, against the calculator of RuleArena's authors."""

import json
from pathlib import Path

import pytest

from asp_policy import Policy

SHARED = Path(__file__).resolve().parents[2] / "shared"
RETURNS = SHARED / "data" / "rulearena" / "tax.jsonl"


@pytest.mark.skipif(not RETURNS.exists(), reason="RuleArena's returns are not in ../shared/data/rulearena")
def test_every_return_to_within_two_cents():
    policy = Policy.load(SHARED / "cases" / "tax.lp")
    returns = [json.loads(line) for line in RETURNS.read_text("utf-8").splitlines()]
    owed = [policy.decide(one["facts"]).outputs["amount_owed_cents"]["value"] for one in returns]
    assert len(owed) == 100
    assert max(abs(found - one["amount_owed_cents"]) for found, one in zip(owed, returns, strict=True)) <= 2
