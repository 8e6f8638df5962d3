"""Readings are compared on meaning, without the rules."""

import random
from itertools import product

import pytest

from asp_policy import Policy
from asp_policy._base.limits import Budget
from asp_policy._model.claims import parse_claim
from asp_policy._policy import engine_of
from asp_policy._verify.premises import case_where
from bench.answers.dataset import restatement
from bench.answers.misreadings import verified
from tests.verify.support import CHEAP, CHEAP_FACTS, policy

BOTH = "It is approved, and you can book."


def compared(answer, *readings, question=CHEAP, on="travel"):
    replies = [restatement(answer, **{"stated": CHEAP_FACTS} | reading) for reading in readings]
    return verified(policy(on), question, answer, replies)


def test_how_claims_are_split_and_facts_are_written_does_not_matter():
    split = [["It is approved", "trip_approved"], ["you can book", "booking_allowed = true"]]
    given = [["domestic trip", "not international"], ["€640", "cost_eur >= 640 and cost_eur <= 640.00"]]
    whole = [[None, "not (not booking_allowed or not trip_approved)"]]
    assert compared(
        BOTH, {"claims": split}, {"claims": whole}, {"claims": whole, "stated": {}, "given": given}
    )


def test_claims_that_only_the_rules_make_equal_are_ambiguous():
    question = CHEAP.replace("Can I book?", "Can I go?")
    booking, approved = ({"claims": [[None, name]]} for name in ("booking_allowed", "trip_approved"))
    result = compared("Yes.", booking, booking, approved, question=question)
    assert result.verdict == "undecided" and result.reason == "the answer is ambiguous"
    assert result.ambiguity.readings == (1, 3)
    assert (result.ambiguity.case["booking_allowed"], result.ambiguity.case["trip_approved"]) == (True, False)
    assert "Reading 1:\n  booking_allowed" in str(result) and "Reading 3:\n  trip_approved" in str(result)


def test_a_fact_that_one_reading_lacks_is_ambiguous():
    claims = [[None, "booking_allowed"]]
    result = compared("Yes.", {"claims": claims}, {"claims": claims, "stated": {"cost_eur": ["€640", 640]}})
    assert result.reason == "the question is ambiguous" and not result
    assert result.ambiguity.readings == (2, 1) and result.ambiguity.case["international"] is True


def test_a_fact_that_one_reading_lacks_is_no_disagreement_if_the_verdict_does_not_need_it():
    reading = {"claims": [[None, "fee = 2125"]], "stated": {"loan": ["borrow 170,000", 170000]}}
    other = reading | {"stated": reading["stated"] | {"debts": ["no debts", 0]}}
    question = "I borrow 170,000, with no debts."
    assert compared("The fee is 2,125.", reading, other, question=question, on="mortgage")


def test_tables_are_compared():
    stated = {"monthly_income": ["income is 4,000", 4000], "new_payment": ["payment is 1,000", 1000]}
    reading = {"claims": [[None, "dti_pct = 25"]], "stated": stated}
    other = reading | {"stated": stated | {"debts": ["no debts", 0]}}
    question = "My income is 4,000. The new payment is 1,000. I have no debts."
    result = compared("Your debt-to-income is 25%.", reading, other, question=question, on="mortgage")
    assert result.ambiguity.case == {"debts": []} and not result


@pytest.mark.parametrize("dissent", [{}, {"untranslated": ["Thanks"]}])
def test_every_reading_must_pass_a_pleasantry(dissent):
    claims = {"claims": [["You can book", "booking_allowed"]]}
    polite = claims | {"pleasantries": ["Thanks!"]}
    assert compared("Thanks! You can book.", polite, polite)
    result = compared("Thanks! You can book.", polite, polite, claims | dissent)
    assert not result and result.untranslated == ("Thanks",)


def test_separating_cases_agree_with_brute_force():
    text = "%@ input a: bool\n%@ input n: int 0..2\n%@ output b: bool\n%@ output m: int 0..2\nb. m(1)."
    model, chance = engine_of(Policy.parse(text)).model, random.Random(5)
    tests = {
        "a": lambda w: w["a"],
        "not b": lambda w: not w["b"],
        "n > 0": lambda w: w["n"] > 0,
        "m = null": lambda w: w["m"] is None,
        "m < 2": lambda w: w["m"] in (0, 1),
        "not m < 2": lambda w: w["m"] == 2,
        "not m(1)": lambda w: w["m"] != 1,
        "m = n": lambda w: w["m"] == w["n"],
    }
    worlds = [dict(zip("anbm", w, strict=True)) for w in product([0, 1], range(3), [0, 1], [None, 0, 1, 2])]

    def formula():
        word, join = chance.choice([(" and ", all), (" or ", any)])
        parts = chance.sample(sorted(tests), chance.randint(1, 3))
        return parse_claim(word.join(parts), model), lambda world: join(tests[part](world) for part in parts)

    found = 0
    for _ in range(120):
        (one, holds), (other, also) = formula(), formula()
        with Budget() as budget:
            case = case_where(model, {}, [one], other, budget)
        assert (case is not None) == any(holds(world) and not also(world) for world in worlds)
        assert case is None or (holds(case) and not also(case))
        found += case is not None
    assert 10 < found < 110
