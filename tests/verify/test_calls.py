"""The calls of `verify` and `answer`, through the real SDK, with scripted replies."""

import json
import threading

import pytest
from click.testing import CliRunner

from asp_policy import ModelError, PolicyError, answer, verify
from asp_policy._cli.commands import main
from tests.loopback import Stop
from tests.verify.support import BOOK, CHEAP, CHEAP_FACTS, RULES, faithful, policy, restatement, round_trip

TRAVEL = policy("travel")
YES = restatement(CHEAP_FACTS, [BOOK])


@pytest.mark.parametrize("count", [1, 12])
def test_readings_run_together_and_calls_do_not_grow(scripted, count):
    together, reply = threading.Barrier(3, timeout=30), faithful(restatement(CHEAP_FACTS, *[[BOOK]] * count))
    server = scripted(lambda call: (call.task == "RoundTrip" or together.wait(), reply(call))[1])
    client = server.client()
    first, second = (verify(TRAVEL, CHEAP, "Yes. " * count, client=client) for _ in range(2))
    assert first and first.usage == second.usage and first.usage.calls == 4
    assert first.usage.tokens * 2 == client.usage.tokens > 0


def test_no_call_sees_a_trusted_fact_and_the_round_trip_sees_no_logic(scripted):
    server = scripted(faithful(YES))
    assert verify(TRAVEL, CHEAP, 'Yes "\n\nsure', {"tenure_months": 437}, client=server.client(), readings=1)
    assert not any("437" in call.text for call in server.calls)
    assert ":-" not in server.calls[-1].text and '1: "Yes \\"\\n\\nsure"' in server.calls[-1].text
    assert "Sentence 1: In this case, “The trip may be booked” is true." in server.calls[-1].text


def test_a_fault_of_form_goes_back_once(scripted):
    bad = restatement(CHEAP_FACTS, [("conclusion", "", "booking_alowed")])
    server = scripted(lambda call: faithful(YES if "booking_alowed" in call.text else bad)(call))
    assert verify(TRAVEL, CHEAP, "Yes.", client=server.client(), readings=1).usage.calls == 3
    result = verify(TRAVEL, CHEAP, "Yes.", client=scripted(faithful(bad)).client(), readings=1)
    assert (result.verdict, result.usage.calls) == ("undecided", 3)


def test_a_failed_or_silent_round_trip_passes_nothing(scripted):
    silent = scripted(lambda call: round_trip("") if call.task == "RoundTrip" else YES)
    assert verify(TRAVEL, CHEAP, "Yes.", client=silent.client()).verdict == "undecided"
    refusing = scripted(lambda call: Stop("refusal") if call.task == "RoundTrip" else YES)
    with pytest.raises(ModelError):
        verify(TRAVEL, CHEAP, "Yes.", client=refusing.client())


@pytest.mark.parametrize(("alone", "trimmed"), [([BOOK], "Hi!\n\nYes."), (None, None)])
def test_what_is_left_is_judged_again(scripted, alone, trimmed):
    whole, rest = restatement(CHEAP_FACTS, [], None, [BOOK]), restatement(CHEAP_FACTS, [], alone)
    server = scripted(lambda call: faithful(whole if "We refund" in call.text else rest)(call))
    result = verify(TRAVEL, CHEAP, "Hi! We refund it.\n\nYes.", client=server.client())
    assert (result.verdict, result.trimmed, result.usage.calls) == ("undecided", trimmed, 8)


def test_the_command_takes_a_history(scripted, tmp_path):
    scripted(faithful(YES))
    messages = [{"role": "user", "content": [{"type": "text", "text": CHEAP}]}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    (tmp_path / "chat.yaml").write_text(f"- role: user\n  content: {CHEAP}\n", "utf-8")
    line = ["verify", str(RULES / "travel.lp"), "--question", "Well?", "--answer", "Yes."]
    histories = [["--history", str(tmp_path / name)] for name in ("chat.json", "chat.yaml")]
    assert [CliRunner().invoke(main, line + more).exit_code for more in (*histories, [])] == [0, 0, 3]


@pytest.mark.parametrize(
    "options", [{"readings": 0}, {"answer": " "}, {"facts": {"price": 1}}, {"history": 1}]
)
def test_bad_arguments_cost_no_call(scripted, options):
    server = scripted(faithful(YES))
    with pytest.raises(PolicyError):
        verify(TRAVEL, CHEAP, **{"answer": "Yes."} | options, client=server.client())
    assert not server.calls


def author(facts, *drafts):
    drafts = list(drafts)

    def script(call):
        if call.task == "Enquiry":
            return {"facts": restatement(facts)["facts"], "about": ["booking_allowed"]}
        if call.task == "Wording":
            return {"answer": drafts.pop(0)}
        claim = "not " * ('1: "No."' in call.text) + "booking_allowed"
        return faithful(restatement(facts, [("conclusion", "", claim)]))(call)

    return script


def test_an_answer_is_worded_from_the_proof_until_it_passes(scripted):
    server = scripted(author(CHEAP_FACTS, "No.", "Yes."))
    result = answer(TRAVEL, CHEAP, client=server.client())
    assert (result.answer, [each.verdict for each in result.attempts]) == ("Yes.", ["invalid", "valid"])
    assert "booking_allowed = true" in server.calls[1].text and result.usage.calls == len(server.calls) == 9
    failed = answer(TRAVEL, CHEAP, client=scripted(author(CHEAP_FACTS, "No.")).client(), attempts=1)
    assert (failed.verdict, failed.answer) == ("invalid", None) and "No." not in str(failed)


def test_a_missing_fact_is_asked_for_before_anything_is_worded(scripted):
    question, facts = (
        "Domestic, €2,500?",
        {"international": ("Domestic", "false"), "cost_eur": ("€2,500", "2500")},
    )
    client = scripted(author(facts, "No.")).client()
    result = answer(TRAVEL, question, client=client, ask=lambda name, question: None)
    assert (result.verdict, result.missing[0].name, result.usage.calls) == ("open", "manager_approved", 1)
    result = answer(TRAVEL, question, client=client, ask=lambda name, question: "no")
    assert (result.answer, result.asked) == ("No.", {"manager_approved": False})
