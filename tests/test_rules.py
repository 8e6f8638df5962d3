"""The example policies: their samples, and both sides of each line that their documents draw."""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main

RULES = Path(__file__).parent.parent / "rules"
MAIN_CLAIMS = {
    "travel": "trip_approved",
    "expense": "reimbursed",
    "leave": "granted",
    "mortgage": "approved",
    "baggage": "bag_fees = 0",
}
EXIT_STATUS = {"valid": 0, "invalid": 1, "open": 3}


@cache
def load(name):
    return Policy.load(RULES / f"{name}.lp")


def outputs(name, facts):
    result = load(name).decide(facts).to_dict()
    assert result["status"] == "ok"
    values = {name: output["value"] for name, output in result["outputs"].items()}
    return {name: set(value) if isinstance(value, list) else value for name, value in values.items()}


def check_arguments(name, verdict):
    [facts] = RULES.glob(f"{name}.{verdict}.*")
    return ["check", str(RULES / f"{name}.lp"), "--claim", MAIN_CLAIMS[name], "--facts", str(facts)]


def check_sample(name, verdict):
    process = CliRunner().invoke(main, [*check_arguments(name, verdict), "--json"])
    assert process.exit_code == EXIT_STATUS[verdict], process.output
    return json.loads(process.stdout)


def test_the_readme_lists_every_policy_with_its_claim():
    readme = (RULES / "README.md").read_text("utf-8")
    for policy in RULES.glob("*.lp"):
        assert f"({policy.name}) | `{MAIN_CLAIMS[policy.stem]}` |" in readme


@pytest.mark.parametrize("verdict", EXIT_STATUS)
@pytest.mark.parametrize("name", MAIN_CLAIMS)
def test_sample(name, verdict):
    result = check_sample(name, verdict)
    assert result["verdict"] == verdict
    if verdict == "open":
        assert len(result["missing"]) == 1
        assert result["missing"][0]["question"]
    else:
        assert result["minimal"]


@pytest.mark.parametrize("verdict", EXIT_STATUS)
@pytest.mark.parametrize("name", ["travel", "expense", "leave"])
def test_sample_needs_no_z3(name, verdict):
    script = "import sys; sys.modules['z3'] = None; from asp_policy._cli import main; main()"
    command = [sys.executable, "-c", script, *check_arguments(name, verdict)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert (process.returncode, process.stderr) == (EXIT_STATUS[verdict], "")


def test_the_exception_to_an_exception_is_cited():
    result = check_sample("leave", "invalid")
    assert result["facts"] == {"notice_days": 3, "emergency_evidence": False}
    assert {rule["name"] for rule in result["rules"]} == {"notice", "urgent", "unproven", "closed_world"}


# A claim with no paperwork and no approvals, and the changes that supply them.
EXPENSE = {
    "role": "full_time",
    "cosigned": False,
    "amount": "10.00",
    "trip": "none",
    "meal": False,
    "itemized_receipt": False,
    "justification": False,
    "manager_approved": False,
    "finance_approved": False,
}
RECEIPT = {"itemized_receipt": True}
MANAGER = RECEIPT | {"manager_approved": True}
FINANCE = RECEIPT | {"finance_approved": True}
BOTH = MANAGER | FINANCE
MEAL_AT_HOME = BOTH | {"meal": True, "trip": "domestic"}
MEAL_ABROAD = BOTH | {"meal": True, "trip": "international"}


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({}, []),
        ({"role": "contractor"}, ["claimant"]),
        (BOTH | {"role": "contractor", "cosigned": True}, ["claimant"]),
        ({"role": "other", "cosigned": True}, ["claimant"]),
        (BOTH | {"role": "intern"}, ["claimant"]),
        ({"role": "intern", "cosigned": True}, []),
        (RECEIPT | {"role": "intern", "cosigned": True, "amount": "100.01"}, ["manager"]),
        ({"amount": "25.00"}, []),
        ({"amount": "25.01"}, ["receipt"]),
        (RECEIPT | {"amount": "25.01"}, []),
        (RECEIPT | {"amount": "100.00"}, []),
        (RECEIPT | {"amount": "100.01"}, ["manager"]),
        (FINANCE | {"amount": "100.01"}, ["manager"]),
        (MANAGER | {"amount": "100.01"}, []),
        (MANAGER | {"amount": "5000.00"}, []),
        (MANAGER | {"amount": "5000.01"}, ["finance"]),
        (FINANCE | {"amount": "5000.01"}, ["manager"]),
        (BOTH | {"amount": "5000.01"}, []),
        ({"amount": "90000000.00"}, ["manager", "finance", "receipt"]),
        (RECEIPT | {"trip": "domestic", "amount": "100.00"}, []),
        (RECEIPT | {"trip": "domestic", "amount": "100.01"}, ["manager"]),
        ({"trip": "international", "amount": "0.01"}, ["finance"]),
        (FINANCE | {"trip": "international", "amount": "100.00"}, []),
        (FINANCE | {"trip": "international", "amount": "100.01"}, ["manager"]),
        (MANAGER | {"trip": "international", "amount": "100.01"}, ["finance"]),
        (MEAL_AT_HOME | {"amount": "75.00"}, []),
        (MEAL_AT_HOME | {"amount": "75.01"}, ["justification"]),
        (MEAL_AT_HOME | {"amount": "75.01", "justification": True}, []),
        (MEAL_ABROAD | {"amount": "100.00"}, []),
        (MEAL_ABROAD | {"amount": "100.01"}, ["justification"]),
        (MEAL_ABROAD | {"amount": "100.01", "justification": True}, []),
        (BOTH | {"meal": True, "amount": "400.00"}, []),
    ],
)
def test_what_holds_up_an_expense(changes, reasons):
    found = outputs("expense", EXPENSE | changes)
    assert (found["reasons"], found["reimbursed"]) == (set(reasons), not reasons)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (BOTH | {"amount": "100.00"}, {"automatic": True, "approvers": set(), "paid_within": 5}),
        (BOTH | {"amount": "100.01"}, {"automatic": False, "approvers": {"manager"}, "paid_within": 5}),
        (BOTH | {"trip": "international"}, {"automatic": False, "approvers": {"finance"}, "paid_within": 5}),
        (BOTH | {"amount": "999.99"}, {"paid_within": 5}),
        (BOTH | {"amount": "1000.00"}, {"paid_within": 15}),
        ({"amount": "1000.00"}, {"paid_within": None, "paid_pct": None}),
        ({}, {"may_submit": True, "meal_allowance": None, "paid_pct": 100}),
        ({"role": "contractor"}, {"may_submit": False}),
        (MEAL_AT_HOME, {"meal_allowance": "75.00", "paid_pct": 100}),
        (MEAL_ABROAD, {"meal_allowance": "100.00", "paid_pct": 100}),
    ],
)
def test_how_an_expense_is_paid(changes, expected):
    found = outputs("expense", EXPENSE | changes)
    assert {name: found[name] for name in expected} == expected


LEAVE = {
    "full_time": True,
    "weekly_hours": 40,
    "level": 7,
    "senior_years": 12,
    "improvement_plan": False,
    "disciplinary_penalty": False,
    "other_leave_left": False,
    "overlaps_other_leave": False,
    "days": 28,
    "days_in_12_months": 28,
    "sent_through_myhr": True,
    "notice_days": 30,
    "emergency": False,
    "emergency_evidence": False,
    "assessed_by": "nobody",
    "documents": "not_requested",
    "closed_period": False,
    "company_agrees": True,
    "days_away": 28,
    "unpaid_months": 0,
    "return_notice_days": 0,
    "early_return_approved": False,
}
EMERGENCY = {"emergency": True, "emergency_evidence": True, "assessed_by": "senior_leader"}
BARS_APPLYING = {"hours", "rank", "performance", "discipline", "other_leave"}
TERMS = {"salary_review", "salary_change_deferred", "bonus_deferred", "vesting_paused", "insured"}
TERMS |= {"return_not_guaranteed"}


@pytest.mark.parametrize(
    ("changes", "reasons"),
    [
        ({}, []),
        ({"full_time": False}, ["hours"]),
        ({"weekly_hours": 20}, []),
        ({"weekly_hours": "19.99"}, ["hours"]),
        ({"improvement_plan": True}, ["performance"]),
        ({"disciplinary_penalty": True}, ["discipline"]),
        ({"senior_years": 10}, ["rank"]),
        ({"senior_years": "10.01"}, []),
        ({"level": 5}, ["rank"]),
        ({"level": 6}, []),
        ({"level": 9, "senior_years": 1}, ["rank"]),
        ({"level": 10, "senior_years": 0}, []),
        ({"level": 10, "improvement_plan": True}, ["performance"]),
        ({"other_leave_left": True}, ["other_leave"]),
        ({"overlaps_other_leave": True}, ["overlap"]),
        ({"days": 6}, ["too_short"]),
        ({"days": 7}, []),
        ({"days": 84, "days_in_12_months": 84}, []),
        ({"days": 85, "days_in_12_months": 85}, ["too_long", "yearly_limit"]),
        ({"days_in_12_months": 85}, ["yearly_limit"]),
        ({"sent_through_myhr": False}, ["channel"]),
        ({"notice_days": 14}, []),
        ({"notice_days": 13}, ["notice"]),
        ({"notice_days": 13, "emergency_evidence": True}, ["notice"]),
        (EMERGENCY | {"notice_days": 0}, []),
        (EMERGENCY | {"notice_days": 13, "emergency_evidence": False}, ["notice"]),
        (EMERGENCY | {"notice_days": 14, "emergency_evidence": False}, []),
        (EMERGENCY | {"assessed_by": "skip_level_leader"}, []),
        (EMERGENCY | {"assessed_by": "someone_else"}, ["assessment"]),
        (EMERGENCY | {"assessed_by": "nobody"}, ["assessment"]),
        ({"documents": "outstanding"}, ["documents"]),
        ({"documents": "provided"}, []),
        ({"closed_period": True}, ["closed_period"]),
        (EMERGENCY | {"closed_period": True}, ["closed_period"]),
        ({"company_agrees": False}, ["declined"]),
    ],
)
def test_what_bars_leave(changes, reasons):
    found = outputs("leave", LEAVE | changes)
    assert (found["reasons"], found["granted"]) == (set(reasons), not reasons)
    assert found["eligible"] == BARS_APPLYING.isdisjoint(reasons)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {"pay_pct": 50, "terms": TERMS}),
        ({"company_agrees": False}, {"pay_pct": None, "terms": set()}),
        ({"days": 6}, {"use_time_off": True}),
        ({"days": 7}, {"use_time_off": False}),
        ({"days_away": 90}, {"terms": TERMS}),
        ({"days_away": 91}, {"terms": TERMS | {"insurance_ends", "conversion_possible"}}),
        ({"unpaid_months": 3}, {"terms": TERMS}),
        ({"unpaid_months": "3.01"}, {"terms": TERMS | {"awards_cancelled"}}),
        ({"return_notice_days": 14}, {"may_return_early": True}),
        ({"return_notice_days": 13}, {"may_return_early": False}),
        ({"return_notice_days": 13, "early_return_approved": True}, {"may_return_early": True}),
    ],
)
def test_what_comes_with_leave(changes, expected):
    found = outputs("leave", LEAVE | changes)
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "claim"),
    [
        ("expense", "role = contractor implies not reimbursed"),
        ("expense", "reimbursed and trip = international implies finance_approved"),
        ("expense", "reimbursed implies paid_within <= 15 and paid_pct = 100"),
        ("leave", "granted implies eligible and days >= 7 and days <= 84"),
        ("leave", "granted and notice_days < 14 implies emergency and emergency_evidence"),
    ],
)
def test_what_holds_whatever_the_facts(name, claim):
    assert load(name).verdict(claim, {}) == "valid"
