"""What the solver makes of each kind of statement, on trusted facts and with a round trip that agrees."""

import pickle

import pytest

from asp_policy._base.limits import limit_reached
from asp_policy._queries import check, narration
from tests.verify.support import policy, restatement, verified


def trip(cost=None, abroad=None, signed=None, months=None):
    facts = {"cost_eur": cost, "international": abroad, "manager_approved": signed, "tenure_months": months}
    return "travel", {name: value for name, value in facts.items() if value is not None}


def bag(weight, **more):
    facts = {"fare": 280, "cabin": "main_cabin", "region": "us", "direction": "from_us", "status": []}
    facts |= {"cardholder": False, "military": "none", "own_flights": True}
    row = {"kind": "checked", "length": 26, "width": 18, "height": 10, "weight": weight}
    return "baggage", facts | {"bags": [row]} | more


def loan(**more):
    facts = {"applied_on": "2026-03-10", "born_on": "1991-05-20", "term_years": 25, "purpose": "purchase"}
    facts |= {"first_time_buyer": True, "new_build_flat": False, "loan": 270000, "property_value": 300000}
    facts |= {"monthly_income": 5000, "new_payment": 1400}
    return "mortgage", facts | {"debts": [{"kind": "car", "monthly": 250, "cleared": False}]} | more


OK, NO, SIGNED = "booking_allowed", "not booking_allowed", "manager_approved"
NEEDS = f"{OK} implies {SIGNED}"
WEIGHT, AGE = "{bags[1].weight}", "{years_between(born_on, applied_on)}"
LEAVE = "leave", {"level": 8, "senior_years": 10, "days": 98}

# Each ends in the verdict, or in the flag of an invalid claim.
STATEMENTS = [
    (trip(640, False), "conclusion", "", OK, "valid"),
    (trip(3000, False), "conclusion", "", OK, "open"),
    (trip("1000.01", False, False), "conclusion", "", OK, "invalid"),
    (trip(640, False), "conclusion", "", f"{OK} or {NO}", "undecided"),
    (trip(1170, False, False), "conclusion", SIGNED, OK, "valid"),
    (trip(300, False), "conclusion", SIGNED, OK, "needless"),
    (trip(2000, False, False), "conclusion", f"{SIGNED} and tenure_months >= 6", OK, "needless"),
    (trip(300, True, False, 4), "conclusion", SIGNED, OK, "overstated"),
    (trip(300, True, False), "conclusion", SIGNED, OK, "open"),
    (trip(2000, False, False), "conclusion", "cost_eur <= 1000", OK, "valid"),
    (trip(2000, False, False), "conclusion", "cost_eur < 1000", OK, "valid"),
    (trip(2000, False, False), "conclusion", "cost_eur <= 500", OK, "threshold"),
    (trip(2000, False, False), "conclusion", "cost_eur <= 1500", OK, "overstated"),
    (trip(2000, False, False), "conclusion", "cost_eur < 0", OK, "inconsistent"),
    (trip(2000, False, False), "conclusion", OK, OK, "undecided"),
    (trip(2000, False, True), "conclusion", "", f"({NEEDS}) and {SIGNED}", "valid"),
    (trip(300, False, True), "conclusion", "", f"({NEEDS}) and {SIGNED}", "needless"),
    (trip(3000, False, False), "conclusion", "", f"{OK} implies tenure_months >= 6", "needless"),
    (trip(300, False, True, 9), "conclusion", "international", NEEDS, "valid"),
    (trip(300, False), "threshold", "cost_eur <= 2000", "cost_eur <= 2000", "undecided"),
    (trip(420, False), "even_if", f"not {SIGNED}", OK, "valid"),
    (trip(420, True, True, 9), "even_if", f"not {SIGNED}", OK, "overstated"),
    (trip(420, True, False, 2), "even_if", SIGNED, NO, "valid"),
    (trip(2500, False, False), "reason", "cost_eur > 1000", NO, "valid"),
    (trip(2500, False, False), "reason", "cost_eur > 2000", NO, "threshold"),
    (trip(2150, False, True, 14), "reason", "cost_eur > 1000", NEEDS, "valid"),
    (trip(2150, False, True, 14), "reason", "cost_eur > 2000", NEEDS, "threshold"),
    (trip(1800, False, False, 3), "reason", "tenure_months < 6", NO, "not_the_reason"),
    (trip(1800, True, False, 3), "reason", "tenure_months < 6", NO, "valid"),
    (trip(1800, True, False, 3), "reason", f"not {SIGNED}", NO, "valid"),
    (trip(900, True, False, 36), "reason", "cost_eur != null", NEEDS, "not_the_reason"),
    (trip(420, False), "reason", "not international and cost_eur < 1000", OK, "valid"),
    (trip(2500, False), "reason", SIGNED, OK, "open"),
    (trip(420, False, False), "reason", SIGNED, OK, "asserted"),
    (trip(870, True, True, 24), "threshold", "international and tenure_months >= 6", OK, "valid"),
    (trip(870, True, True, 24), "threshold", "tenure_months >= 12", OK, "threshold"),
    (trip(870, True, True, 2), "threshold", "tenure_months < 5", NO, "threshold"),
    (trip(870, False, True), "threshold", "cost_eur <= 1000", OK, "valid"),
    (trip(870, False, True), "threshold", "cost_eur <= 900", OK, "threshold"),
    (trip(400, False), "general", "cost_eur < 1000", OK, "overstated"),
    (trip(400, False), "general", "not international and cost_eur <= 1000", OK, "valid"),
    (trip(), "general", "international and tenure_months < 6", NO, "valid"),
    (trip(), "general", f"cost_eur > 2000 and not {SIGNED}", NO, "threshold"),
    (trip(), "general", "international and not international", NO, "inconsistent"),
    (trip(abroad=True), "needed", SIGNED, OK, "valid"),
    (trip(3400, True, False, 2), "needed", f"{SIGNED} and tenure_months >= 6", OK, "valid"),
    (trip(abroad=True), "needed", "tenure_months >= 3", OK, "threshold"),
    (trip(300, False), "needed", SIGNED, OK, "needless"),
    (trip(3000, False, False), "needed", "tenure_months >= 24", OK, "needless"),
    (trip(300), "needed", SIGNED, OK, "open"),
    (trip(abroad=True), "enough", f"{SIGNED} and tenure_months >= 6", OK, "valid"),
    (trip(abroad=True), "enough", SIGNED, OK, "incomplete"),
    (trip(750, None, False, 18), "depends", "international", OK, "valid"),
    (trip(750, False), "depends", SIGNED, OK, "needless"),
    (trip(1800, False, False, 1), "irrelevant", "tenure_months", OK, "valid"),
    (trip(180, True, False, 1), "irrelevant", "tenure_months", OK, "overstated"),
    (bag(52), "reason", f"{WEIGHT} > 50", "{weight_fee(1, _, 30)} and bag_fees = 70", "valid"),
    (bag(60), "reason", f"{WEIGHT} > 55", "bag_fees = 140", "threshold"),
    (bag(52), "conclusion", f"{WEIGHT} <= 50", "bag_fees = 40", "valid"),
    (bag(42), "threshold", "{bags[1].length + bags[1].width + bags[1].height} <= 62", "total = 320", "valid"),
    (bag(42), "conclusion", "", "{price(1, 40)} and {bags[1].kind} = checked", "valid"),
    (bag(42, cardholder=True), "reason", "cardholder", "bag_fees = 0", "valid"),
    (bag(42, cardholder=True, region="europe"), "reason", "cardholder", "bag_fees = 0", "not_the_reason"),
    (bag(42, cardholder=True), "rule", "card", "bag_fees = 0", "valid"),
    (bag(42, cardholder=True, region="europe"), "rule", "card", "bag_fees = 0", "undecided"),
    (bag(42), "general", f"{WEIGHT} > 100 and {{bags[1].kind}} = checked", "not accepted", "valid"),
    (bag(42, region="peru"), "general", "region != us", "{free(1)}", "overstated"),
    (loan(), "conclusion", "", "fee = {1.25 / 100 * loan} and {loan / property_value} = 0.9", "valid"),
    (loan(), "threshold", "dti_pct <= 43", "not reasons(dti)", "valid"),
    (loan(), "threshold", "dti_pct <= 40", "not reasons(dti)", "threshold"),
    (loan(), "threshold", "ltv_pct <= 95", "approved", "valid"),
    (loan(), "threshold", "ltv_pct <= 80", "approved", "threshold"),
    (loan(born_on="2008-08-02"), "reason", f"{AGE} < 18", "not approved", "valid"),
    (loan(born_on="2008-08-02"), "reason", f"{AGE} < 21", "not approved", "threshold"),
    (loan(), "general", "", "fee <= 9500", "valid"),
    (loan(), "general", "", "fee <= 7500", "overstated"),
    (loan(), "general", "", "fee <= 12000", "threshold"),
    (loan(), "general", "first_time_buyer", "ltv_limit = 95", "overstated"),
    (("baggage", {}), "depends", "cabin", "bag_fees = 0", "valid"),
    (("baggage", {}), "depends", "bags", "accepted", "valid"),
    (("baggage", {}), "depends", "fare", "accepted", "undecided"),
    (LEAVE, "general", "level < 10 and senior_years <= 10", "not eligible", "valid"),
    (LEAVE, "threshold", "days > {12 * 7}", "reasons(too_long)", "valid"),
    (LEAVE, "threshold", "days <= {12 * 7}", "granted", "overstated"),
    # Advice that cannot help
    (trip(1500, True, False, 9), "needed", "cost_eur <= 1000", OK, "needless"),
    (trip(1500, True, False, 9), "needed", f"cost_eur <= 1000 and {SIGNED}", OK, "needless"),
    (trip(1500, True, False, 9), "needed", SIGNED, OK, "valid"),
    (trip(1500, True, False, 3), "needed", "cost_eur <= 1000", OK, "needless"),
    (trip(1500, True, False, 3), "needed", SIGNED, OK, "needless"),
    (trip(1500, True, False, 9), "conclusion", "", f"{OK} implies cost_eur <= 1000", "needless"),
    (trip(1500, None, False, 9), "even_if", "international", f"{OK} implies cost_eur <= 1000", "needless"),
    # Another case's limit
    (trip(400, False, None, 2), "threshold", "tenure_months < 6", NO, "overstated"),
    (trip(400, False, None, 2), "threshold", "tenure_months >= 6", OK, "needless"),
    (trip(1500, True, False, 9), "threshold", "cost_eur <= 1000", OK, "overstated"),
    (trip(400, False, None, 2), "threshold", "international and tenure_months < 6", NO, "valid"),
    # Bounds inside `implies` and `or`
    (trip(), "general", "", f"cost_eur > 5000 and {OK} implies {SIGNED}", "threshold"),
    (trip(), "general", "", f"cost_eur > 1000 and {OK} implies {SIGNED}", "valid"),
    (trip(), "general", "international", f"{OK} implies ({SIGNED} and tenure_months >= 5)", "threshold"),
    (trip(), "general", "international", f"{OK} implies ({SIGNED} and tenure_months >= 6)", "valid"),
    (trip(), "general", "cost_eur > 5000 or international", NEEDS, "threshold"),
    (trip(), "general", "cost_eur > 1000 or international", NEEDS, "valid"),
    (trip(6000, False), "conclusion", "", f"cost_eur > 5000 and {OK} implies {SIGNED}", "threshold"),
    (trip(6000, False), "conclusion", "", f"cost_eur > 1000 and {OK} implies {SIGNED}", "valid"),
    (trip(400), "conclusion", "international", f"{OK} implies tenure_months >= 3", "threshold"),
    (trip(400), "conclusion", "international", f"{OK} implies tenure_months >= 6", "valid"),
    (trip(6000, False, False), "conclusion", f"{SIGNED} or cost_eur <= 500", OK, "threshold"),
    (trip(6000, False, False), "conclusion", f"{SIGNED} or cost_eur < 1000", OK, "valid"),
    (trip(6000, False, False), "needed", f"{SIGNED} or cost_eur <= 5000", OK, "threshold"),
    (trip(6000, False, False), "needed", f"{SIGNED} or cost_eur <= 1000", OK, "valid"),
    (trip(6000, False, False), "reason", "cost_eur > 5000 or international", NO, "threshold"),
]


@pytest.mark.parametrize(("case", "kind", "when", "claim", "expected"), STATEMENTS)
def test_statement(case, kind, when, claim, expected):
    name, facts = case
    result = verified("Well?", "So it is.", restatement({}, [(kind, when, claim)]), on=name, facts=facts)
    (judged,) = result.claims
    assert ((judged.verdict == "invalid" and judged.flag) or judged.verdict) == expected
    assert bool(result) == (expected == "valid")
    assert (judged.counterexample is not None) == (judged.verdict == "invalid")


SIGN_OFF, SIX_MONTHS = ("needed", SIGNED, OK), ("threshold", "tenure_months >= 6", OK)


@pytest.mark.parametrize(
    ("case", "first", "second", "verdict"),
    [
        (trip(1500, True, False, 3), SIGN_OFF, ("needed", "tenure_months >= 6", OK), "valid"),
        (trip(1500, True, False, 3), SIGN_OFF, ("reason", "tenure_months < 6", NO), "valid"),
        (trip(1500, True, False, 3), SIGN_OFF, SIX_MONTHS, "valid"),
        (
            trip(1500, True, False, 3),
            ("reason", f"not {SIGNED} and tenure_months < 6", NO),
            SIX_MONTHS,
            "valid",
        ),
        (trip(1500, False, True), ("threshold", "cost_eur <= 1000", OK), ("reason", SIGNED, OK), "valid"),
        (trip(1500, True, False, 9), SIGN_OFF, ("needed", "cost_eur <= 1000", OK), "invalid"),
        (trip(1500, True, False, 9), SIGN_OFF, ("threshold", "cost_eur <= 1000", OK), "invalid"),
        (
            trip(1500, True, False, 9),
            ("reason", "international", NO),
            ("needed", "cost_eur <= 1000", OK),
            "invalid",
        ),
    ],
)
def test_advice_is_judged_with_the_rest_of_the_answer(case, first, second, verdict):
    assert (
        verified("Well?", "So. And so.", restatement({}, [first], [second]), facts=case[1]).verdict == verdict
    )


@pytest.mark.parametrize(
    ("case", "statement", "shown", "given"),
    [
        (trip(400, False), ("general", "cost_eur < 1000", OK), NO, "cost_eur < 1000"),
        (trip(300, False), ("conclusion", SIGNED, OK), OK, f"not {SIGNED}"),
        (trip(2500, False, False), ("reason", "cost_eur > 2000", NO), NO, "cost_eur <= 2000"),
        (trip(1800, False, False, 3), ("reason", "tenure_months < 6", NO), NO, "tenure_months >= 6"),
        (trip(abroad=True), ("enough", SIGNED, OK), NO, SIGNED),
    ],
)
def test_a_counterexample_can_be_checked_again(case, statement, shown, given):
    result = verified("Well?", "So it is.", restatement({}, [statement]), facts=case[1])
    assert policy("travel").verdict(f"{shown} and {given}", result.claims[0].counterexample) == "valid"


def _cut_short(*_):
    raise limit_reached("the time limit was reached")


@pytest.mark.parametrize(
    ("module", "step", "case", "statement"),
    [
        (check, "_open", trip(abroad=False), ("depends", "tenure_months", OK)),
        (narration, "Case", trip(300, False), ("rule", "closed_world", OK)),
    ],
)
def test_an_explanation_that_is_cut_short_proves_nothing(monkeypatch, module, step, case, statement):
    monkeypatch.setattr(module, step, _cut_short)
    assert verified("Well?", "So it is.", restatement({}, [statement]), facts=case[1]).verdict == "undecided"


def test_a_claim_is_explained_when_it_is_read(monkeypatch):
    reading, facts = restatement({}, [("conclusion", "", OK)]), trip(2500, False, False)[1]
    with monkeypatch.context() as patched:
        patched.setattr(check, "explanation", None)
        result = verified("Well?", "So it is.", reading, facts=facts)
    copy = pickle.loads(pickle.dumps(result))
    assert result.verdict == "invalid" and "cost" in [rule.name for rule in copy.claims[0].check.rules]
    assert copy.to_dict() == result.to_dict()
