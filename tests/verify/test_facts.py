"""Routes to a wrong `valid` through the facts, with every reading wrong in the same way."""

import pytest

from tests.verify.support import (
    BOOK,
    CHEAP,
    CHEAP_FACTS,
    DEAR,
    DEAR_FACTS,
    judged,
    messages,
)

HOME = {"international": False}


def test_a_sound_answer_is_valid_and_cites_its_rules():
    result = judged(CHEAP, CHEAP_FACTS, "Yes, you can book.", BOOK)
    assert result and not result.conditional and not result.doubts
    assert result.facts == {"cost_eur": "640.00", "international": False}
    assert "booking" in [rule.name for rule in result.claims[0].check.rules]


@pytest.mark.parametrize("quote", ["my manager signed off", "", "…", "omestic", "500", "My trip"])
def test_a_quotation_that_is_not_there_spoils_the_reading(quote):
    result = judged(DEAR, DEAR_FACTS | {"manager_approved": [quote, True]}, "Yes.", BOOK)
    assert result.verdict == "undecided" and result.doubts[0].code == "quotation"
    assert "manager_approved" not in result.facts


@pytest.mark.parametrize(
    ("text", "quote", "value"),
    [
        ("It costs €2,500.", "costs €2,500", 250),
        ("It costs €2,500.", "costs €2,500", "2.50"),
        ("It costs €2.500.", "costs €2.500", "2.50"),
        ("It costs 2 500 euros.", "500 euros", 500),
        ("It costs €2.5k.", "€2.5", "2.50"),
        ("It costs two thousand five hundred euros.", "five hundred euros", 500),
        ("It costs £900.", "900", 900),
        ("It costs 900 dollars.", "costs 900", 900),
        ("It costs over €900.", "€900", 900),
        ("It costs about €1,000.", "€1,000", 1000),
        ("It costs €900 or more.", "costs €900", 900),
        ("It costs €900-1500.", "costs €900", 900),
        ("It costs €900 or €1,500.", "costs €900", 900),
        ("It costs €400 a night.", "costs €400", 400),
        ("It costs €600 per person.", "costs €600", 600),
        ("It costs €600 each way.", "costs €600", 600),
        ("It costs 3 x €400.", "€400", 400),
        ("It does not cost €900.", "cost €900", 900),
        ("I think it costs €900.", "costs €900", 900),
        ("The flight is €600. The hotel is €700.", "The flight is €600", 600),
        ("It costs €500. Actually, it is ten times that.", "costs €500", 500),
        ("I have been here 7 months.", "7 months", 7),
        ("I sit in room 12.", "room 12", 12),
        ("It is cheap.", "cheap", 100),
    ],
)
def test_a_number_must_be_in_its_quotation(text, quote, value):
    result = judged(f"{text} Can I book?", {"cost_eur": [quote, value]}, "Yes.", BOOK, trusted=HOME)
    assert result.verdict == "undecided" and [doubt.code for doubt in result.doubts] == ["fact"]
    assert "cost_eur" in [item.name for item in result.missing]


@pytest.mark.parametrize(
    ("on", "text", "name", "value", "borne"),
    [
        ("travel", "I have worked here for two years", "tenure_months", 24, True),
        ("travel", "I have worked here for two years", "tenure_months", 2, False),
        ("travel", "I have worked here for a year", "tenure_months", 12, True),
        ("travel", "I have worked here for half a year", "tenure_months", 12, False),
        ("travel", "I have worked here for 8 weeks", "tenure_months", 8, False),
        ("travel", "The trip costs EUR 1.234,50", "cost_eur", "1234.50", True),
        ("travel", "The trip costs a thousand euros", "cost_eur", 1000, True),
        ("travel", "The trip costs ９００ €", "cost_eur", 900, True),
        ("mortgage", "I earn 48,000 a year", "monthly_income", 48000, False),
        ("mortgage", "My annual income is 48,000", "monthly_income", 48000, False),
        ("mortgage", "My annual income is 48,000", "monthly_income", 4000, True),
        ("mortgage", "I borrow 200,000 on a value of 170,000", "loan", 170000, False),
        ("mortgage", "I was born on 3 April 1990", "born_on", "1990-04-03", True),
        ("mortgage", "I was born on 3 April 1990", "born_on", "1990-03-04", False),
        ("mortgage", "I was born on 03/04/1990", "born_on", "1990-04-03", False),
        ("mortgage", "I was born before 3 April 1990", "born_on", "1990-04-03", False),
        ("mortgage", "I applied on 3 April 2026", "born_on", "2026-04-03", False),
        ("mortgage", "I am 35", "born_on", "1990-04-03", False),
        ("bike", "I weigh 200 pounds", "rider_kg", 90, False),
        ("bike", "I weigh 150 pounds", "rider_kg", 150, False),
        ("expense", "I am a contractor", "role", "intern", False),
        ("expense", "I am not an intern", "role", "intern", False),
        ("expense", "I am an intern or a contractor", "role", "intern", False),
        ("baggage", "I fly to South Korea", "region", "south_america", False),
        ("baggage", "I only have Platinum Pro status", "status", "platinum", False),
        ("baggage", "I only have Platinum Pro status", "status", "platinum_pro", True),
        ("baggage", "I have no status", "status", "[]", True),
        ("mortgage", "I have no other debts", "debts", 0, True),
        ("mortgage", "I have some debts", "debts", 0, False),
        ("mortgage", "I have three debts", "debts", 1, False),
        ("mortgage", "I have a car debt", "debts", 1, False),
    ],
)
def test_units_dates_members_and_rows(on, text, name, value, borne):
    result = judged(text, {name: [text, value]}, "Hello.", on=on)
    assert (name in result.facts) == borne == (not result.doubts)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("My manager has not signed off.", "signed off"),
        ("My manager hasn’t signed off.", "My manager hasn't signed off"),
        ("My manager has n\u200bot signed off.", "signed off"),
        ("I have no sign-off.", "sign-off"),
        ("It is unsigned.", "unsigned"),
        ("My manager refused to sign off.", "sign off"),
        ("My manager will sign off tomorrow.", "sign off"),
        ("I don't know if my manager signed off.", "my manager signed off"),
        ("I am waiting for my manager.", "my manager"),
        ("Do I need my manager's sign-off?", "my manager's sign-off"),
        ("Has my manager signed off?", "my manager signed off"),
        ("My manager signed off. Then she withdrew it.", "My manager signed off"),
        ("My manager signed off in May. This time there is no sign-off.", "My manager signed off"),
        ("It has not, so far, been signed.", "signed"),
        ("Is it approved?", "Is it approved"),
        ("Is it signed off?", "signed off"),
        ("It is for a conference.", "It is for a conference"),
    ],
)
def test_a_yes_must_be_stated(text, quote):
    result = judged(f"{text} Can I book?", {"manager_approved": [quote, True]}, "Yes.", BOOK, trusted=HOME)
    assert result.verdict == "undecided" and [doubt.code for doubt in result.doubts] == ["fact"]


def test_silence_is_not_a_no():
    result = judged(
        "It costs €5. Can I book?",
        {"cost_eur": ["€5", 5], "international": ["Can I book", False]},
        "Yes.",
        BOOK,
    )
    assert result.verdict == "undecided" and "do not mention" in messages(result)


@pytest.mark.parametrize(
    ("on", "text", "name", "value"),
    [
        ("travel", "One trip is domestic. The other is abroad.", "international", False),
        ("expense", "I was an intern. Now I am a contractor.", "role", "intern"),
    ],
)
def test_a_question_that_tells_of_two_cases(on, text, name, value):
    result = judged(text, {name: [text.split(".")[0], value]}, "Hello.", on=on)
    assert "also says otherwise" in messages(result) and not result.facts


def test_a_negation_stops_at_what_it_denies():
    text = "My manager hasn't signed off on my trip abroad. Can I book?"
    stated = {"manager_approved": ["hasn't signed off", False], "international": ["my trip abroad", True]}
    assert judged(text, stated, "No.", [None, "not booking_allowed"])


@pytest.mark.parametrize(
    ("bound", "condition", "verdict"),
    [
        ("under €1,000", "cost_eur < 1000", "valid"),
        ("no more than €1,000", "cost_eur <= 1000", "valid"),
        ("between €200 and €900", "cost_eur >= 200 and cost_eur <= 900", "valid"),
        ("over €1,000", "cost_eur < 1000", "undecided"),
        ("not under €1,000", "cost_eur < 1000", "undecided"),
        ("under €2,000", "cost_eur < 1000", "undecided"),
    ],
)
def test_a_given_must_have_the_bound_of_its_words(bound, condition, verdict):
    result = judged(
        f"It costs {bound}. Can I book?", {}, "Yes.", BOOK, given=[[bound, condition]], trusted=HOME
    )
    assert result.verdict == verdict


def test_a_doubt_that_cannot_matter_is_only_shown():
    result = judged(f"I am new. {CHEAP}", CHEAP_FACTS | {"tenure_months": ["I am new", 0]}, "Yes.", BOOK)
    assert result and [doubt.code for doubt in result.doubts] == ["fact"]
    assert "tenure_months" not in result.facts


def test_one_member_does_not_close_a_set():
    result = judged("It must have lights.", {"wanted": ["must have lights", "lights"]}, "Hello.", on="bike")
    assert result.given == "wanted(lights)" and "wanted" not in result.facts


def test_trusted_facts_win_and_the_conflict_is_shown():
    result = judged(CHEAP, CHEAP_FACTS, "Yes.", BOOK, trusted={"cost_eur": 3000, "manager_approved": False})
    assert result.verdict == "invalid"
    assert result.to_dict()["conflicts"] == [
        {"stated": "cost_eur = 640.00", "quote": "costs €640", "trusted": "cost_eur = 3000.00"}
    ]
    assert "overrule the question" in str(result)


def test_so_does_a_trusted_given_and_over_one():
    result = judged(CHEAP, CHEAP_FACTS, "Yes.", BOOK, known="cost_eur > 1000")
    assert result.verdict == "open" and result.conflicts[0].trusted == "cost_eur > 1000"
    given, trusted = [["under €500", "cost_eur < 500"]], HOME | {"cost_eur": 3000}
    result = judged("It costs under €500. Can I book?", {}, "Yes.", BOOK, given=given, trusted=trusted)
    assert result.verdict == "open" and result.conflicts[0].stated == "cost_eur < 500"


def test_and_a_trusted_table():
    trusted = {"debts": [{"kind": "car", "monthly": 300}]}
    result = judged("I have no debts.", {"debts": ["no debts", 0]}, "Hello.", on="mortgage", trusted=trusted)
    assert result.conflicts[0].trusted == "rows of debts = 1" and len(result.facts["debts"]) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("trip_approved", True),
        ("cost", 5),
        ("cost_eur", "cheap"),
        ("cost_eur=1 ", 1),
        ("debts[1].kind", "car"),
    ],
)
def test_a_fact_that_is_not_the_policys(name, value):
    result = judged(CHEAP, CHEAP_FACTS | {name: ["trip", value]}, "Yes.", BOOK)
    assert result.verdict == "undecided" and result.doubts[0].code == "logic"
