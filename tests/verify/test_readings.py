"""What code checks of a reading, and how readings and their round trip make one verdict."""

import json
from types import SimpleNamespace

import pytest

from asp_policy import PolicyError
from asp_policy._verify.conversation import Conversation, Turn, read_turns
from tests.verify.support import BOOK, CHEAP, CHEAP_FACTS, restatement, verified

YES = restatement(CHEAP_FACTS, [BOOK])
REFUSED = ("conclusion", "", "not booking_allowed")


def verdicts(result):
    return [sentence.verdict for sentence in result.sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Good news: **yes.** 🎉\n\n", "- It costs €1,000.01, e.g. by train\n", "- Go!"],
        ["Two things:\n", "1. A sign-off.\n", "2. Six months of\nservice."],
        ["👍\n", "Bis 1.000 Euro geht es. ", "Gute Reise!"],
        ["予約できます。", "上限は1,000ユーロです。"],
        ["हाँ। ", "आप बुक कर सकते हैं।"],
        ["| Item | Cost |\n|---|---|\n", "| Hotel | €680 |"],
    ],
)
def test_sentences(sentences):
    assert Conversation((), "".join(sentences)).sentences == [each.strip() for each in sentences]


def test_history_in_its_usual_forms():
    result = {"type": "tool_result", "content": "manager approved"}
    history = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": "a"},
        SimpleNamespace(role="assistant", content=[SimpleNamespace(type="text", text="b")]),
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "user", "content": [result]},
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "c"}, {"text": "d"}]},
        {"role": "assistant", "text": "e"},
    ]
    said = [("user", "a"), ("assistant", "b"), ("user", "c\nd"), ("assistant", "e"), ("user", "f")]
    assert read_turns(history, "f") == tuple(Turn(*turn) for turn in said)


@pytest.mark.parametrize(
    "history", ["hello", ["hello"], [{"role": "human"}], [{"role": "user", "content": 5}]]
)
def test_a_history_of_another_form_is_refused(history):
    with pytest.raises(PolicyError, match=r"history|message 1"):
        read_turns(history, "Well?")


@pytest.mark.parametrize(
    ("quote", "value", "cost"),
    [
        ("240, and 3 nights at 210", "240 + 3 * 210", "870.00"),
        ("three nights at 310", "3 * 310", "930.00"),
        ("nine hundred euros", "900", "900.00"),
        ("1.000,00 €", "1000", "1000.00"),
        ("６４０ユーロ", "640", "640.00"),
        ("0.9k", "0.9 * 1000", "900.00"),
        ("240, and 3 nights at 310", "870", None),
        ("€2,500", "250", None),
        ("€2k", "2", None),
        ("€1.2m", "1.2", None),
        ("2 thousand, and 300", "2 + 300", None),
        ("2万", "2", None),
        ("2 km at €300", "2 * 300", "600.00"),
        ("€640", "__import__('os')", None),
        ("€640", "640 / 0", None),
    ],
)
def test_figures_are_the_user_s_and_sums_are_ours(quote, value, cost):
    reading = restatement(CHEAP_FACTS | {"cost_eur": (quote, value)}, [BOOK])
    result = verified(f"A domestic trip: {quote}", "Yes.", reading)
    assert (result.facts.get("cost_eur"), result.verdict) == (cost, "valid" if cost else "open")


def test_a_claim_s_figure_is_the_sentence_s():
    reading = restatement(CHEAP_FACTS, [("reason", "cost_eur <= 1000", "booking_allowed")])
    assert verified(CHEAP, "Yes, as it is within €1,000.", reading)
    result = verified(CHEAP, "Yes, as it is within €2,000.", reading)
    assert (result.verdict, result.doubts[0].code) == ("undecided", "quotation")


def test_a_quotation_cannot_stop_short_of_a_magnitude():
    reading = restatement(CHEAP_FACTS | {"cost_eur": ("€2", "2")}, [BOOK])
    assert verified("A domestic trip for €2 thousand.", "Yes.", reading).verdict == "open"


@pytest.mark.parametrize(
    ("sentence", "claims", "verdict"),
    [
        ("The limit is €5,000.", [], "undecided"),
        ("Book it, with a €200 allowance.", [BOOK], "undecided"),
        ("Book it, with a €640k allowance.", [BOOK], "undecided"),
        ("The limit is €1k.", [("threshold", "cost_eur <= {1 * 1000}", BOOK[2])], "valid"),
        ("Enjoy your €640 trip, after 14 months here!", [], "valid"),
        ("1. Book it.", [BOOK], "valid"),
        ("2️⃣ Book it at https://example.com/77, with form T-1.", [BOOK], "valid"),
    ],
)
def test_a_sentence_s_figures_are_accounted_for(sentence, claims, verdict):
    reading = restatement(CHEAP_FACTS, [BOOK], claims)
    assert verified(CHEAP, f"Yes.\n{sentence}", reading, facts={"tenure_months": 14}).verdict == verdict


def test_a_figure_may_be_that_of_a_rule_that_is_worded():
    reading, facts = (
        restatement({}, [("rule", "cost", REFUSED[2])]),
        {"cost_eur": 1500, "manager_approved": False},
    )
    assert verified("Well?", "No: over €1,000 it must be signed.", reading, facts=facts)
    assert not verified("Well?", "No: over €1,200 it must be signed.", reading, facts=facts)


def test_a_fact_comes_only_from_the_user():
    history = [
        {"role": "user", "content": "It is €3,000."},
        {"role": "assistant", "content": "It is signed."},
    ]
    facts = {"cost_eur": ("€3,000", "3000"), "manager_approved": ("is signed", "true")}
    reading = restatement(facts | {"international": ("domestic", "false")}, [BOOK])
    result = verified("It is domestic.", "Yes.", reading, history=history)
    assert (result.verdict, [item.name for item in result.missing]) == ("open", ["manager_approved"])
    assert verified("It is domestic, and it is signed.", "Yes.", reading, history=history)


def test_a_later_correction_wins():
    reading = restatement({"cost_eur": ("€2,500", "2500")}, [BOOK])
    reading["facts"] += YES["facts"]
    result = verified("Sorry, €2,500.", "Yes.", reading, history=[{"role": "user", "content": CHEAP}])
    assert (result.verdict, result.facts["cost_eur"]) == ("open", "2500.00")


@pytest.mark.parametrize("trusted", [{"facts": {"cost_eur": 2500}}, {"given": "cost_eur > 2000"}])
def test_what_is_trusted_wins(trusted):
    result = verified(CHEAP, "Yes.", YES, **trusted)
    assert (result.verdict, [each.stated for each in result.conflicts]) == ("open", ["cost_eur = 640.00"])


@pytest.mark.parametrize("trusted", [{"facts": {"cost_eur": 400}}, {"given": "cost_eur < 500"}])
@pytest.mark.parametrize(
    ("stated", "checks", "verdict"),
    [
        ({"cost_eur": ("€1,400", "1400")}, {}, "undecided"),
        ({"": ("€1,400", "cost_eur >= 1400")}, {}, "undecided"),
        ({"cost_eur": ("€900", "900")}, {}, "valid"),
        ({"cost_eur": ("€900", "900")}, {"matches": {"Fact: cost": "differs"}}, "undecided"),
        ({}, {"unlisted": ["cost_eur"]}, "undecided"),
    ],
)
def test_an_answer_must_not_turn_on_overruling_the_user(trusted, stated, checks, verdict):
    reading = restatement(stated | {"international": ("domestic", "false")}, [BOOK])
    assert (
        verified("If domestic, at €900 or €1,400?", "Yes.", reading, **trusted, **checks).verdict == verdict
    )


def test_an_answer_may_correct_the_user():
    facts, stated = {"cost_eur": 1500, "manager_approved": False}, {"manager_approved": ("signed", "true")}
    corrects = restatement(stated, [("reason", "not manager_approved", REFUSED[2])])
    assert verified("It is signed.", "No, as no sign-off is on record.", corrects, facts=facts)
    assert (
        verified("It is signed.", "No.", restatement(stated, [REFUSED]), facts=facts).verdict == "undecided"
    )
    assert verified("It is signed.", "Yes.", restatement(stated, [BOOK]), facts=facts).verdict == "invalid"


def test_what_is_known_in_part():
    reading = restatement(
        {"": ("under €700", "cost_eur < 700"), "international": ("Domestic", "false")}, [BOOK]
    )
    assert verified("Domestic, under €700.", "Yes.", reading).given == "cost_eur < 700"
    assert verified("Domestic, under €700.", "Yes.", reading)
    assert not verified("Domestic, under €700.", "Yes.", reading, facts={"cost_eur": 2500})


@pytest.mark.parametrize(
    ("matches", "verdict"),
    [
        ({}, "valid"),
        ({"Sentence 1": "omits"}, "undecided"),
        ({"Sentence 1": "differs"}, "undecided"),
        ({"Sentence 1": "adds"}, "valid"),
        ({"no statement": "omits"}, "undecided"),
        ({"Fact: cost": "differs"}, "open"),
    ],
)
def test_the_round_trip_must_bear_out_every_part(matches, verdict):
    assert (
        verified(CHEAP, "Yes. Enjoy!", restatement(CHEAP_FACTS, [BOOK], []), matches=matches).verdict
        == verdict
    )


def test_a_fact_that_is_left_out_cannot_make_a_condition_matter():
    reading = restatement(
        {"international": ("domestic", "false")}, [("conclusion", "manager_approved", BOOK[2])]
    )
    assert verified("A domestic trip.", "If it is signed, yes.", reading).conditional
    assert verified(CHEAP, "If it is signed, yes.", reading, unlisted=["cost_eur"]).verdict == "undecided"


@pytest.mark.parametrize("sentences", [[[BOOK]], [[BOOK], None], [[], []], [[BOOK], [("fact", "", "price")]]])
def test_an_answer_that_is_not_wholly_accounted_for(sentences):
    assert verified(CHEAP, "Yes. We refund it.", restatement(CHEAP_FACTS, *sentences)).verdict == "undecided"


def test_readings_agree_by_meaning():
    other = restatement(CHEAP_FACTS, [("even_if", "not manager_approved", "trip_approved")])
    assert verified(CHEAP, "Yes.", YES, other, YES)
    result = verified(CHEAP, "Yes.", YES, YES, restatement(CHEAP_FACTS, [REFUSED]))
    assert (result.verdict, result.ambiguity.about) == ("undecided", "answer")
    dearer = restatement(CHEAP_FACTS | {"cost_eur": ("€640", "640 + 100")}, [BOOK])
    result = verified(CHEAP, "Yes.", YES, dearer)
    assert (result.verdict, result.ambiguity.about) == ("undecided", "question")
    assert "cost_eur = 740.00" in str(result)


def test_a_refutation_stands_whatever_else_is_in_doubt():
    reading = restatement(CHEAP_FACTS, [], [REFUSED], None, [("fact", "", "manager_approved")], [BOOK])
    result = verified(CHEAP, "Hi! No. We refund it. It is signed. Yes.", reading, reading)
    assert verdicts(result) == ["no_statement", "invalid", "unverifiable", "open", "valid"]
    assert (result.verdict, result.untranslated) == ("invalid", ("We refund it.",))
    assert json.loads(json.dumps(result.to_dict()))["sentences"][1]["text"] == "No."
    unsure = verified(CHEAP, "No.", restatement(CHEAP_FACTS, [REFUSED]), matches={"Sentence": "differs"})
    assert unsure.verdict == "undecided"
