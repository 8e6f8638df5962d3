"""`answer` through the real SDK, against scripted replies."""

import json

import pytest
from click.testing import CliRunner

from asp_policy import ModelError, PolicyError, answer
from asp_policy._cli import main
from bench.answers.dataset import RULES, restatement
from tests.loopback import Stop
from tests.verify.support import CHEAP, CHEAP_FACTS, DEAR, DEAR_FACTS, UNSIGNED, UNSIGNED_FACTS, policy

YES, NO = "Yes, you can book.", "No, you cannot book."
CLAIMS = {YES: "booking_allowed", NO: "not booking_allowed"}


def draft(prose, stated, claim=None):
    return {"answer": prose, "logic": restatement(prose, [[None, claim or CLAIMS[prose]]], stated)}


def author(*drafts, reader=None):
    """Gives the drafts in turn, then the last again. Readers agree with the latest, or reply `reader`."""
    given = []

    def script(call):
        if call.task == "Restatement":
            return reader or given[-1]["logic"]
        given.append(drafts[min(len(given), len(drafts) - 1)])
        return given[-1]

    return script


def run(question, *flags, **options):
    return CliRunner().invoke(
        main, ["answer", str(RULES / "travel.lp"), "--question", question, *flags], **options
    )


@pytest.mark.parametrize(
    ("readings", "tasks"), [(2, ["Draft", "Restatement", "Restatement"]), (0, ["Draft"])]
)
def test_a_valid_answer_is_returned(scripted, readings, tasks):
    server = scripted(author(draft(YES, CHEAP_FACTS)))
    result = answer(policy(), CHEAP, readings=readings)
    assert result and result.answer == str(result) == YES
    assert [call.task for call in server.calls] == tasks
    assert [":-" in call.text for call in server.calls] == [task == "Draft" for task in tasks]


def test_an_invalid_answer_goes_back_with_the_broken_rule(scripted):
    server = scripted(author(draft(YES, UNSIGNED_FACTS), draft(NO, UNSIGNED_FACTS)))
    result = answer(policy(), UNSIGNED)
    assert result.answer == NO
    assert [(each.answer, each.verdict) for each in result.attempts] == [(YES, "invalid"), (NO, "valid")]
    feedback = json.dumps(server.calls[1].body["messages"][-1])
    assert (
        "rule cost: A trip that costs more than EUR 1,000" in feedback
        and "booking_allowed = false" in feedback
    )


def test_attempts_are_bounded_and_failed_prose_is_not_shown(scripted):
    server = scripted(author(draft(YES, UNSIGNED_FACTS)))
    outcome = run(UNSIGNED, "--attempts", "2")
    assert (outcome.exit_code, len(server.calls)) == (1, 2)
    assert "can book" not in outcome.output and "cost" in outcome.stdout
    printed = json.loads(run(UNSIGNED, "--json").stdout)
    assert printed["answer"] is None and [each["answer"] for each in printed["attempts"]] == [YES] * 3


@pytest.mark.parametrize("prose", [YES, "", "No, you cannot book. Take the company jet.", "no " * 9000])
def test_prose_that_says_other_than_its_logic(scripted, prose):
    scripted(author(draft(prose, UNSIGNED_FACTS, "not booking_allowed")))
    result = answer(policy(), UNSIGNED, attempts=1, readings=0)
    assert not result and result.answer is None and result.verdict == "undecided"


def test_an_independent_reading_can_stop_it(scripted):
    reader = restatement(YES, [], CHEAP_FACTS, untranslated=[YES])
    scripted(author(draft(YES, CHEAP_FACTS), reader=reader))
    result = answer(policy(), CHEAP, attempts=2)
    assert result.answer is None and [len(each.readings) for each in result.attempts] == [3, 3]


def test_with_nobody_to_ask_the_question_is_in_the_result(scripted):
    server = scripted(author(draft(YES, DEAR_FACTS)))
    outcome = run(DEAR)
    assert (outcome.exit_code, len(server.calls)) == (3, 1)
    assert "Has the line manager signed off?" in outcome.stdout and YES not in outcome.stdout


@pytest.mark.parametrize(
    ("reply", "prose", "drafts"), [(True, YES, 1), ("yes", YES, 1), (False, NO, 2), (None, None, 1)]
)
def test_an_open_answer_asks_for_the_fact(scripted, reply, prose, drafts):
    scripted(author(draft(YES, DEAR_FACTS), draft(NO, DEAR_FACTS)))
    asked = []
    result = answer(policy(), DEAR, ask=lambda *question: asked.append(question) or reply)
    assert (result.answer, len(result.attempts)) == (prose, drafts)
    assert asked == [("manager_approved", "Has the line manager signed off?")]
    assert result.asked == {"manager_approved": reply and True}


def test_a_fact_in_doubt_is_asked_for(scripted):
    scripted(author(draft(YES, CHEAP_FACTS | {"international": ["to Munich", False]})))
    replies = {"international": False}
    result = answer(
        policy(), "My trip to Munich costs €640. Can I book?", ask=lambda name, _: replies.get(name)
    )
    assert result and result.asked["international"] is False


def test_a_cell_is_asked_for_and_the_rest_of_its_table_stays_untrusted(scripted):
    question, prose = "I have one debt, at 300 a month.", "Your debt-to-income is 45%."
    stated = {"debts": ["one debt", 1], "debts[1].monthly": ["300 a month", 300]}
    facts = {"monthly_income": 4000, "new_payment": 1500}
    for reader in None, restatement(prose, [[None, "dti_pct = 45"]], {"debts": ["one debt", 1]}):
        scripted(author(draft(prose, stated, "dti_pct = 45"), reader=reader))
        result = answer(policy("mortgage"), question, facts, attempts=1, ask=lambda *_: "no")
        assert result.asked == {"debts[1].cleared": False} and bool(result) == (reader is None)


def test_at_a_terminal_it_prompts_until_the_reply_can_be_read(scripted, monkeypatch):
    scripted(author(draft(YES, DEAR_FACTS)))
    monkeypatch.setattr("asp_policy._cli.prose._at_terminal", lambda: True)
    outcome = run(DEAR, input="perhaps\nyes\n")
    assert (outcome.exit_code, outcome.stdout) == (0, f"{YES}\n")
    assert outcome.stderr.count("signed off?") == 2 and "must be true or false" in outcome.stderr
    assert run(DEAR, input="").exit_code == 3


def test_contradictory_facts_end_it_at_once(scripted):
    server = scripted(author(draft(YES, CHEAP_FACTS)))
    assert answer(policy(), CHEAP, given="cost_eur < 0").verdict == "inconsistent" and len(server.calls) == 1


def test_errors(scripted):
    scripted(author(draft(YES, DEAR_FACTS), reader=Stop("refusal")))
    with pytest.raises(PolicyError, match="must be true or false"):
        answer(policy(), DEAR, ask=lambda *_: "perhaps")
    with pytest.raises(ModelError, match="refused"):
        answer(policy(), DEAR, {"manager_approved": True})
    for options in {"attempts": 0}, {"readings": 9}, {"ask": "me"}:
        with pytest.raises(PolicyError, match=next(iter(options))):
            answer(policy(), DEAR, **options)
