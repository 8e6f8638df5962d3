"""Policies, results and case files of version 1, as the first release wrote them."""

import json
from pathlib import Path

import pytest

from asp_policy import Policy

V1 = Path(__file__).parent / "v1"
FACTS = json.loads((V1 / "policy" / "facts.json").read_text("utf-8"))


def stored(name):
    return json.loads((V1 / "result" / f"{name}.json").read_text("utf-8"))


def load(name):
    return Policy.load(V1 / "policy" / name)


def is_within(old, new):
    """A later result may add keys."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


@pytest.mark.parametrize(
    ("name", "policy", "facts"),
    [
        ("valid", "refunds.lp", FACTS),
        ("invalid", "refunds.lp", FACTS | {"faults": []}),
        ("open", "refunds.lp", FACTS | {"code": None}),
        ("srg", "cover.srg", {"insured": True, "urgent": True}),
    ],
)
def test_a_check_gives_all_that_was_stored(name, policy, facts):
    old = stored(name)
    assert is_within(old, load(policy).check(old["claim"], facts).to_dict())


def test_a_decision_gives_all_that_was_stored():
    assert is_within(stored("decide"), load("refunds.lp").decide(FACTS).to_dict())


def test_the_facts_in_a_stored_result_can_be_checked_again():
    policy, valid, undetermined = load("refunds.lp"), stored("valid"), stored("open")
    assert policy.verdict(valid["claim"], valid["facts"]) == "valid"
    assert policy.verdict("granted", undetermined["holds_when"]["facts"]) == "valid"
    assert policy.verdict("granted", undetermined["fails_when"]["facts"]) == "invalid"


@pytest.mark.parametrize(("policy", "count"), [("refunds.lp", 16), ("cover.srg", 4)])
def test_a_case_file_passes_whole(policy, count):
    result = load(policy).test(V1 / "cases" / f"{Path(policy).stem}.cases.yaml").to_dict()
    assert [case["outcome"] for case in result["cases"]] == ["passed"] * count
