"""The first lines of an explanation say what decided, with the case's own numbers."""

import json
import operator
import random
import re
from decimal import Decimal
from pathlib import Path

import pytest

from asp_policy import Policy

RULES = Path(__file__).parents[2] / "rules"
DECLARED = """\
%@ input cost: money(EUR)
%@ input n: int
%@ input day: date
%@ input start: datetime
%@ input end: datetime
%@ output ok: bool
"""
READ = "cost(C), n(N), day(D), start(S), end(E)"
FACTS = {"cost": 2500, "n": 5, "day": "2026-03-01", "start": "2026-03-01T09:00Z", "end": "2026-03-02T10:30Z"}


def checked(name, claim, case):
    facts = json.loads((RULES / f"{name}.{case}.json").read_text("utf-8"))
    return Policy.load(RULES / f"{name}.lp").check(claim, facts)


def lead(result):
    return {reason.rule: list(reason.details) for reason in result.because}


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("C < 1000", "cost is EUR 2,500.00, which is at least EUR 1,000.00"),
        ("1000 > C", "cost is EUR 2,500.00, which is at least EUR 1,000.00"),
        ("C < N", "cost is EUR 2,500.00, which is at least 5 (n)"),
        ("C < N * 20.5", "cost is EUR 2,500.00, which is at least EUR 102.50 (n 5 * 20.50)"),
        ("X = N * 2 - 10, X > 0", "n 5 * 2 - 10 is 0, which is at most 0"),
        ("N = 4", "n is 5"),
        ("D < 2026-01-31", "day is 2026-03-01, which is on or after 2026-01-31"),
        ("D - 2026-01-31 < 14", "to day 2026-03-01 is 29 days, which is at least 14 days"),
        ("E - S < 24 * 3600", "is 25 hours 30 minutes, which is at least 24 hours"),
    ],
)
def test_both_sides_of_the_comparison_are_worked_out(test, words):
    result = Policy.parse(f"{DECLARED}ok :- {READ}, {test}.").check("ok", FACTS)
    assert result.verdict == "invalid" and result.because[0].details[0].endswith(words)


def test_a_taxpayer_reads_the_balance_first():
    result = checked("tax", "gets_refund", "invalid")
    assert lead(result)["balance"] == [
        "amount_owed is USD 121.00, which is at least USD 0.00",
        "amount_owed = USD 121.00 (total_tax 4,121.00 - total_payments 4,000.00)",
    ]
    assert lead(result)["payments"] == [
        "total_payments = USD 4,000.00 (withheld 4,000.00, with 3 parts at 0)"
    ]
    lines = str(result).splitlines()
    assert lines[4].startswith("  balance ") and len(lines) < 40
    assert f"Folded: {len(result.rules) - len(result.because)} more rules" in str(result)
    assert "0 for each of " in str(result) and len(result.to_dict()["facts"]) > 20
    steps = {step.rule: step.details for step in result.steps}
    assert steps["net_earnings"] == ("the business's profit is 0.00",)


def test_a_passenger_reads_which_bag_costs_what():
    found = lead(checked("baggage", "bag_fees = 0", "invalid"))
    assert list(found)[:4] == ["bill", "larger_surcharge", "heavy", "weight_limit"]
    assert found["bill"] == ["bag_fees = USD 100.00"]
    assert "bags[3].weight is 66, which is more than 50" in found["weight_limit"][0]


def test_an_agent_reads_the_exception_and_no_rule_for_another_action():
    found = lead(checked("airline", "allowed", "valid"))
    assert list(found)[:2] == ["grounds", "covered"]
    assert not {"closed_world", "party_size", "too_few_paid"} & set(found)


def test_a_constraint_decides_a_contradiction():
    result = Policy.parse(f"{DECLARED}ok.\n%@ rule cap\n:- n(N), N > 3.").check("ok", FACTS)
    assert lead(result) == {"cap": ["n is 5, which is more than 3; so this is forbidden"]}


def test_nothing_is_said_of_a_choice_as_if_it_were_made():
    result = Policy.parse("%@ output ok: bool\n{ a }.\nok :- a.\nok :- not a.").check("ok")
    assert result.verdict == "valid" and result.because == () and "Rules that" in str(result)


def test_the_value_of_a_rule_that_does_not_apply_is_never_shown():
    policy = Policy.parse(
        '%@ input a: bool\n%@ input n: int\n%@ output ok: bool\n%@ helper v(x) "the value is {x}"\n'
        "v(N * 7) :- a, n(N).\nv(0) :- not a.\nok :- v(X), X > 100."
    )
    result = policy.check("ok", {"a": False, "n": 11})
    assert "the value is 0" in str(result) and "77" not in json.dumps(result.to_dict()["steps"])


ORDERS = {"more than": operator.gt, "less than": operator.lt, "at least": operator.ge, "at most": operator.le}
NUMBER = r"(?:EUR )?(-?\d[\d,]*(?:\.\d+)?)"


def test_every_comparison_is_true_as_it_reads():
    policy, rng, seen = Policy.load(RULES / "mortgage.lp"), random.Random(1), 0
    base = json.loads((RULES / "mortgage.valid.json").read_text("utf-8"))
    for _ in range(25):
        facts = base | {name: rng.randrange(10_000, 300_000) for name in ("loan", "property_value")}
        facts |= {"monthly_income": rng.randrange(1, 9000), "new_build_flat": rng.random() < 0.5}
        found = lead(policy.check("approved", facts))
        for left, words, right in re.findall(rf"is {NUMBER}, which is (\w+ \w+) {NUMBER}", str(found)):
            assert ORDERS[words](*(Decimal(side.replace(",", "")) for side in (left, right)))
            seen += 1
        limit = Decimal(facts["property_value"]) * (80 if facts["new_build_flat"] else 95) / 100
        assert "ltv_test" not in found or f"EUR {limit:,.2f} " in found["ltv_test"][0]
    assert seen >= 25


def test_a_row_of_data_is_named():
    policy = Policy.parse(
        "%@ input user: string\n%@ data member: table(user: string)\n%@ output ok: bool\n"
        "%@ rule open\nok :- user(U), member(U)."
    )
    policy.data.replace("member", [("user_1",)])
    [detail] = lead(policy.check("ok", {"user": "user_1"}))["open"]
    assert "member" in detail and "user_1" in detail
