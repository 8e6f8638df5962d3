"""Policies, results and case files of version 1, as the first release wrote them."""

import json
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError

V1 = Path(__file__).parent / "v1"
FACTS = json.loads((V1 / "policy" / "facts.json").read_text("utf-8"))


def stored(name):
    return json.loads((V1 / "result" / f"{name}.json").read_text("utf-8"))


@pytest.fixture
def load(upgraded):
    return lambda name: Policy.load(upgraded / "policy" / name)


def is_within(old, new):
    """A later result may add keys and reword its prose, and an upgraded policy has another digest."""
    if isinstance(old, dict):
        return all(
            key in new and (key in ("digest", "details") or is_within(old[key], new[key])) for key in old
        )
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_a_decimal_is_refused_until_it_is_upgraded():
    with pytest.raises(PolicyError, match="asppolicy upgrade"):
        Policy.load(V1 / "policy" / "refunds.lp")


def test_a_policy_that_needs_no_upgrade_keeps_its_digest(load):
    assert load("cover.srg").digest == stored("srg")["policy"]["digest"]


@pytest.mark.parametrize(
    ("name", "policy", "facts"),
    [
        ("valid", "refunds.lp", FACTS),
        ("invalid", "refunds.lp", FACTS | {"faults": []}),
        ("open", "refunds.lp", FACTS | {"code": None}),
        ("srg", "cover.srg", {"insured": True, "urgent": True}),
    ],
)
def test_a_check_gives_all_that_was_stored(load, name, policy, facts):
    old = stored(name)
    assert is_within(old, load(policy).check(old["claim"], facts).to_dict())


def test_a_decision_gives_all_that_was_stored(load):
    assert is_within(stored("decide"), load("refunds.lp").decide(FACTS).to_dict())


def test_the_facts_in_a_stored_result_can_be_checked_again(load):
    policy, valid, undetermined = load("refunds.lp"), stored("valid"), stored("open")
    assert policy.verdict(valid["claim"], valid["facts"]) == "valid"
    assert policy.verdict("granted", undetermined["holds_when"]["facts"]) == "valid"
    assert policy.verdict("granted", undetermined["fails_when"]["facts"]) == "invalid"


@pytest.mark.parametrize(("policy", "count"), [("refunds.lp", 16), ("cover.srg", 4)])
def test_a_case_file_passes_whole(load, policy, count):
    result = load(policy).test(V1 / "cases" / f"{Path(policy).stem}.cases.yaml").to_dict()
    assert [case["outcome"] for case in result["cases"]] == ["passed"] * count
