"""The first release's example policies pass their cases after an upgrade, at the costs that they had."""

import json
import shutil
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError, upgrade

OLD = Path(__file__).parent / "old"
CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize(("name", "folder"), [("travel", CASES), ("mortgage", CASES), ("bike", OLD)])
def test_every_case_passes(tmp_path, name, folder):
    path = shutil.copy(OLD / f"{name}.lp", tmp_path)
    assert upgrade(path).notes == ()
    policy = Policy.load(path)
    for case in map(json.loads, (folder / f"{name}.cases.jsonl").read_text("utf-8").splitlines()):
        if "error" in case:
            with pytest.raises(PolicyError):
                policy.check(case["claim"], case["facts"], case.get("given"))
        elif "verdict" in case:
            result = policy.check(case["claim"], case["facts"], case.get("given")).to_dict()
            found = {
                "missing": [unknown["name"] for unknown in result["missing"]],
                "cites_facts": result["facts"],
                "cites_rules": [rule["name"] for rule in result["rules"]],
            }
            assert result["verdict"] == case["verdict"], case
            assert all(sorted(found[key]) == sorted(case[key]) for key in found.keys() & case.keys()), case
        else:
            result = policy.solve(case["facts"], case["goal"], case.get("vary", ())).to_dict()
            assert result["status"] == case["status"], case
            assert "cost" not in case or result["solutions"][0]["cost"] == case["cost"], case
