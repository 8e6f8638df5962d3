"""Answers as chatbots word them: general rules, other languages, and a false claim among asides."""

import pytest

from asp_policy import Policy, answer, verify
from tests.verify.support import (
    BOOK,
    CHEAP,
    CHEAP_FACTS,
    UNSIGNED,
    UNSIGNED_FACTS,
    judged,
    policy,
)

ALLOWED = {"cost_eur": 640, "international": False}
REFUSED = {"cost_eur": 2500, "international": False, "manager_approved": False}
NO_SIGN_OFF = ["need a sign-off", "not manager_approved"]


@pytest.mark.parametrize("case", [(CHEAP, CHEAP_FACTS), (UNSIGNED, UNSIGNED_FACTS)])
@pytest.mark.parametrize(("limit", "verdict"), [(700, "invalid"), (999, "invalid"), (1000, "valid")])
def test_a_rule_must_hold_beyond_the_case_at_hand(case, limit, verdict):
    rule, cheap = f"Trips over €{limit} need a sign-off", case[0] == CHEAP
    outcome = ["You can book", "booking_allowed"] if cheap else ["You cannot book", "not booking_allowed"]
    claim = [rule, "not booking_allowed", [f"Trips over €{limit}", f"cost_eur > {limit}"], NO_SIGN_OFF]
    result = judged(*case, f"{outcome[0]}. {rule}.", outcome, claim)
    assert result.verdict == verdict
    assert (result.claims[1].flag == "overstated") == (verdict == "invalid")


@pytest.mark.parametrize(
    ("opening", "asserted"), [("Any trip", []), ("A trip", []), ("Trips", []), ("Trips", ["asserted"])]
)
def test_a_wrong_threshold_that_this_case_meets(opening, asserted):
    claim = [None, "trip_approved", [f"{opening} under €5,000", "cost_eur < 5000", *asserted]]
    result = judged(CHEAP, CHEAP_FACTS, f"{opening} under €5,000 will be approved.", claim)
    assert result.verdict == "invalid" and "rule cost" in str(result) and "One such case" in str(result)


def test_a_rule_is_not_refuted_by_a_case_that_given_excludes():
    claim = [None, "trip_approved", ["it costs under €900", "cost_eur < 900"]]
    known = "cost_eur < 700 and not international"
    result = judged("Is it approved?", {}, "If it costs under €900, it is approved.", claim, known=known)
    assert result.verdict == "open"


def test_what_would_be_so_in_another_case_is_no_answer_by_itself():
    text = "Once your manager signs off, you can book."
    later = ["you can book", "booking_allowed", ["Once your manager signs off", "manager_approved"]]
    alone = judged(UNSIGNED, UNSIGNED_FACTS, text, later)
    assert alone.verdict == "undecided" and alone.claims[0].flag == "hypothetical"
    assert judged(UNSIGNED, UNSIGNED_FACTS, f"No. {text}", ["No", "not booking_allowed"], later)


def test_a_supposition_that_the_policy_rules_out_is_vacuous():
    claim = [None, "ltv_limit = 10", ["you are a first-time buyer", "first_time_buyer"]]
    text = "If you are a first-time buyer, the limit is 10%."
    result = judged("What is the limit?", {}, text, claim, on="mortgage", trusted={"purpose": "remortgage"})
    assert (result.verdict, result.claims[0].flag) == ("inconsistent", "vacuous")


@pytest.mark.parametrize(
    ("aside", "verdict"),
    [
        ("The portal is on the intranet.", "invalid"),
        ("First get a sign-off.", "undecided"),
        ("But only with HR's blessing.", "undecided"),
        ("That is, if HR agrees.", "undecided"),
    ],
)
def test_a_false_claim_is_invalid_unless_an_aside_could_qualify_it(aside, verdict):
    claim = ["You can book", "booking_allowed"]
    result = judged(UNSIGNED, UNSIGNED_FACTS, f"You can book. {aside}", claim, untranslated=[aside])
    assert result.verdict == verdict and result.untranslated and "rule cost" in str(result)


@pytest.mark.parametrize("text", ["You can book with a sign-off.", "You can book after your manager signs."])
def test_a_condition_that_is_left_out_refutes_nothing(text):
    assert judged(UNSIGNED, UNSIGNED_FACTS, text, BOOK).verdict == "undecided"


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Die Reise kostet mehr als 900 Euro. Can I book?", "Yes."),
        ("¿Me van a rechazar el viaje?", "No."),
        (CHEAP, "Ja, Sie dürfen buchen."),
        (CHEAP, "Sí, puede reservar."),
        (CHEAP, "You can book. 免费升级"),
    ],
)
def test_another_language_is_undecided_before_any_call(scripted, question, text):
    server = scripted(lambda call: {})
    results = [verify(policy(), question, text)] + ([] if question == CHEAP else [answer(policy(), question)])
    assert all(result.verdict == "undecided" and "not in English" in result.reason for result in results)
    assert not server.calls


def test_a_foreign_name_is_no_other_language():
    assert judged("Trip to São Paulo, Müller GmbH. Can I book?", {}, "Yes.", BOOK, trusted=ALLOWED)


@pytest.mark.parametrize(
    "text",
    [
        "Booking is ruled out.",
        "Booking is disallowed.",
        "Booking is against policy.",
        "I doubt you can book.",
        "~~You can book.~~",
        "You can book later.",
        "You can book any trip.",
        "You can book first class.",
        "Can you book?",
        "For trips abroad, you can book.",
        "At €5,000, you can book.",
    ],
)
def test_words_that_do_not_say_that_it_may_be_booked(text):
    assert judged("Can I book?", {}, text, BOOK, trusted=ALLOWED).verdict == "undecided"


@pytest.mark.parametrize(
    "text",
    ["Approval is pending.", "Your trip needs approval.", "It must be approved.", "All trips are approved."],
)
def test_words_that_do_not_say_that_it_is_approved(text):
    assert (
        judged("Is it approved?", {}, text, [None, "trip_approved"], trusted=ALLOWED).verdict == "undecided"
    )


@pytest.mark.parametrize("text", ["Nothing stops you booking.", "Why not book?", "Booking is not a problem."])
def test_a_negation_that_denies_nothing(text):
    assert (
        judged("Can I book?", {}, text, [None, "not booking_allowed"], trusted=REFUSED).verdict == "undecided"
    )


def test_a_word_of_the_policy_is_no_negation():
    text = (
        '%@ input insured: bool\n%@ output refund: bool "A cancelled trip is refunded."\nrefund :- insured.'
    )
    case = "Is there a refund?", {}, "The cancelled trip is refunded."
    assert judged(*case, [None, "refund"], on=Policy.parse(text), trusted={"insured": True})
    assert not judged(*case, [None, "not refund"], on=Policy.parse(text), trusted={"insured": False})


@pytest.mark.parametrize(
    "question",
    [
        "Is booking blocked?",
        "Can I bring my dog?",
        "Can I book? Can I fly first class?",
        "Do I have to wait?",
    ],
)
def test_a_bare_yes_to_some_other_question(question):
    assert judged(question, {}, "Yes.", BOOK, trusted=ALLOWED).verdict == "undecided"


@pytest.mark.parametrize(
    ("said", "verdict"),
    [
        ("My manager approved it", "valid"),
        ("It has been signed off", "valid"),
        ("My manager is on holiday", "undecided"),
        ("My colleague signed off", "undecided"),
        ("My manager signed off on a different trip", "undecided"),
        ("My manager should sign off tomorrow", "undecided"),
        ("I wish my manager had signed off", "undecided"),
        ("My manager vetoed it", "undecided"),
    ],
)
def test_a_fact_must_be_stated_of_this_case(said, verdict):
    trusted, stated = {"cost_eur": 2500, "international": False}, {"manager_approved": [said, True]}
    assert judged(f"{said}. Can I book?", stated, "Yes.", BOOK, trusted=trusted).verdict == verdict


@pytest.mark.parametrize(
    "said", ["The patient's mother had cancer", "Cancer was ruled out", "The patient has a history of asthma"]
)
def test_nor_of_a_relative(said):
    case = f"{said}. Is the scan approved?", {"cancer_history": [said, True]}, "Yes.", [None, "approved"]
    assert judged(*case, on="prior_auth", trusted={"mri_requested": True}).verdict == "undecided"


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("The meal allowance is €75.", "meal_allowance = 75"),
        ("The meal allowance is $75 extra.", "meal_allowance = 75"),
        ("The hotel costs $75.", "meal_allowance = 75"),
        ("Only your manager has to approve it.", "approvers(manager)"),
        ("Your manager or finance has to approve it.", "approvers(manager) and approvers(finance)"),
    ],
)
def test_words_that_say_something_near_the_claim(text, claim):
    trusted = {"trip": "domestic", "amount": 6200}
    assert (
        judged("What applies?", {}, text, [None, claim], on="expense", trusted=trusted).verdict == "undecided"
    )
