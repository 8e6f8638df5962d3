"""A whole US income tax return, against the calculator of RuleArena's authors."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from asp_policy import Policy

ROOT = Path(__file__).resolve().parents[1]
RETURNS = ROOT.parent / "shared" / "data" / "rulearena" / "tax.jsonl"


@pytest.mark.parametrize("verdict", ["valid", "invalid", "open"])
def test_sample(verdict):
    facts = json.loads((ROOT / "rules" / f"tax.{verdict}.json").read_text("utf-8"))
    assert Policy.load(ROOT / "rules" / "tax.lp").verdict("gets_refund", facts) == verdict


def in_dollars(record):
    converted = {}
    for name, value in record.items():
        if name.endswith("_cents"):
            converted[name.removesuffix("_cents")] = Decimal(value) / 100
        else:
            converted[name] = list(map(in_dollars, value)) if isinstance(value, list) else value
    return converted


@pytest.mark.skipif(not RETURNS.exists(), reason="RuleArena's returns are not in ../shared/data/rulearena")
def test_every_return_to_within_a_cent():
    """The calculator does not round line by line."""
    policy = Policy.load(ROOT / "rules" / "tax.lp")
    returns = [in_dollars(json.loads(line)) for line in RETURNS.read_text("utf-8").splitlines()]
    assert len(returns) == 100
    for one in returns:
        facts = in_dollars(one["facts"])
        owed = Decimal(policy.decide(facts).outputs["amount_owed"]["value"])
        assert abs(owed - one["amount_owed"]) <= Decimal("0.01"), one["id"]
        assert policy.verdict("gets_refund", facts) == ("valid" if owed < 0 else "invalid"), one["id"]
