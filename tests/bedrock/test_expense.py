"""The sample definition from aws-samples (MIT-0), whose authors planted faults in it."""

import json
import random
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from asp_policy import Policy, import_bedrock
from tests.bedrock.reading import Reading, compare, imported

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT.parent / "shared/data/bedrock/expense-definition.json"
pytestmark = pytest.mark.skipif(not SAMPLE.exists(), reason="the sample definition is not beside the project")


def sample():
    return json.loads(SAMPLE.read_text())["policyDefinition"]


def test_it_agrees_with_z3():
    result = import_bedrock(SAMPLE)
    assert (len(result.inputs), len(result.rules), result.warnings) == (11, 9, ())
    tally = compare(result.policy, Reading(sample()), random.Random(0), 120)
    assert set(tally) == {"valid", "invalid", "open", "inconsistent"}


def mapped_cases():
    """The cases of rules/expense.lp in the definition's names, each with what that policy decides.

    Dollars and cents are rounded up to whole dollars, which keeps every "more than $N" as it is. Trips
    abroad are left out, as the definition has no variable for them.
    """
    ours = Policy.load(ROOT / "rules/expense.lp")
    file = yaml.safe_load((ROOT / "rules/expense.cases.yaml").read_text())
    for case in file["cases"]:
        facts = file["facts"] | case.get("facts", {})
        if "claim" in case or facts["trip"] == "international":
            continue
        outputs = {name: output["value"] for name, output in ours.decide(facts).to_dict()["outputs"].items()}
        theirs = {
            "expenseAmount": int(Decimal(str(facts["amount"])).to_integral_value("ROUND_CEILING")),
            "isFullTimeEmployee": facts["role"] == "full_time",
            "isContractor": facts["role"] == "contractor",
            "isDomesticTravel": facts["trip"] == "domestic",
        }
        expected = {
            "autoApproved": outputs["automatic"],
            "requiresManagerApproval": "manager" in outputs["approvers"],
            "requiresFinanceApproval": "finance" in outputs["approvers"],
        }
        yield case["name"], theirs, expected


def verdicts(policy, variable):
    """By case: the verdict on what our own policy says of a variable."""
    return {
        name: policy.check(variable if expected[variable] else f"not {variable}", facts)
        for name, facts, expected in mapped_cases()
    }


def mended(folder, rule, expression):
    data = sample()
    next(one for one in data["rules"] if one["id"] == rule)["expression"] = expression
    return imported(folder, data).policy


def test_the_cases_expose_the_reversed_implication(tmp_path):
    found = verdicts(import_bedrock(SAMPLE).policy, "autoApproved")
    small = {name for name, facts, _ in mapped_cases() if facts["expenseAmount"] <= 100}
    assert "$100 is automatic" in small
    assert {name for name, result in found.items() if result.verdict == "open"} == small
    turned = verdicts(
        mended(tmp_path, "R1AUTOAPROVE", "(=> (<= expenseAmount 100) autoApproved)"), "autoApproved"
    )
    assert all(turned[name].verdict == "valid" for name in small)


def test_the_cases_expose_the_wrong_threshold(tmp_path):
    found = verdicts(import_bedrock(SAMPLE).policy, "requiresFinanceApproval")
    refuted = {name: result.to_dict() for name, result in found.items() if result.verdict == "invalid"}
    assert list(refuted) == ["$5,000 needs the manager alone"]
    assert [rule["name"] for rule in refuted["$5,000 needs the manager alone"]["rules"]] == ["R3FINAPPROVE"]
    raised = mended(tmp_path, "R3FINAPPROVE", "(=> (> expenseAmount 5000) requiresFinanceApproval)")
    assert all(result.verdict != "invalid" for result in verdicts(raised, "requiresFinanceApproval").values())
