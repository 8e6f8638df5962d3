"""`verify` through the real SDK, against scripted replies."""

import json
import pickle
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import ModelError, PolicyError, verify
from asp_policy._cli import main
from bench.answers.dataset import RULES, restatement
from tests.loopback import Dropped, Status, Stop, Text
from tests.verify.support import CHEAP, CHEAP_FACTS, DEAR, DEAR_FACTS, policy

YES = restatement("Yes.", [[None, "booking_allowed"]], CHEAP_FACTS)
TRAVEL = str(RULES / "travel.lp")


def run(*flags, question=CHEAP, answer="Yes."):
    return CliRunner().invoke(main, ["verify", TRAVEL, "--question", question, "--answer", answer, *flags])


def test_readings_differ_and_see_no_rule_and_no_trusted_fact(scripted):
    server = scripted(lambda call: YES)
    result = verify(policy(), CHEAP, "Yes.", {"tenure_months": 437})
    assert result and len(result.readings) == 3 == len({call.text for call in server.calls})
    for call in server.calls:
        assert "a spoken yes does not" in call.text and "Does the trip cross a border?" in call.text
        assert not re.search(r"1,?000|six months|:-|437", call.text)
    assert pickle.loads(pickle.dumps(result)) == result
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ([], 0),
        (["--api", "openai", "--model", "local"], 0),
        (["--set", "cost_eur=3000", "--set", "manager_approved=no"], 1),
        (["--given", "cost_eur > 1000"], 3),
        (["--given", "cost_eur < 0"], 4),
    ],
)
def test_exit_statuses(scripted, flags, status):
    scripted(lambda call: YES)
    outcome = run("--json", *flags)
    assert outcome.exit_code == status and json.loads(outcome.stdout)["format"] == 1
    assert "3 model calls" in outcome.stderr


@pytest.mark.parametrize("everywhere", [True, False])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Text("valid"), "cannot be read"),
        ({"verdict": "valid"}, "cannot be read"),
        (Stop("max_tokens", YES), "cut off"),
        (Stop("refusal", YES), "refused"),
        (Status(429), "no reply"),
        (Status(500), "no reply"),
        (Dropped(YES), "no reply"),
    ],
)
def test_a_bad_reply_is_an_error_and_never_a_verdict(scripted, fault, words, everywhere):
    scripted(lambda call: fault if everywhere or "sceptic" in call.text else YES)
    outcome = run("--json")
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert words in outcome.stderr and "Traceback" not in outcome.stderr


def test_a_fault_of_form_goes_back_once(scripted):
    wrong = restatement("Yes.", [[None, "booking_alowed"]], CHEAP_FACTS)
    server = scripted(lambda call: YES if "did you mean `booking_allowed`" in call.text else wrong)
    assert verify(policy(), CHEAP, "Yes.", readings=1) and len(server.calls) == 2
    server = scripted(lambda call: wrong)
    assert run("--readings", "1").exit_code == 5 and len(server.calls) == 2


def test_a_recording_replays_with_no_model(scripted, tmp_path, monkeypatch):
    server = scripted(lambda call: YES)
    first = run("--recording", str(tmp_path / "calls.jsonl"))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    again = run("--recording", str(tmp_path / "calls.jsonl"), "--replay")
    assert (again.exit_code, again.stdout, len(server.calls)) == (0, first.stdout, 3)


def test_with_no_key_it_says_what_to_set(scripted, monkeypatch):
    scripted(lambda call: YES)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(ModelError, match="ANTHROPIC_API_KEY"):
        verify(policy(), CHEAP, "Yes.")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"policy": TRAVEL}, "a Policy is needed"),
        ({"question": None}, "must be a string"),
        ({"answer": " .\n"}, "is empty"),
        ({"answer": "yes " * 6000}, "too long"),
        ({"answer": "\udc80"}, "not text"),
        ({"facts": {"cost": 1}}, "not an input"),
        ({"given": "trip_approved"}, "is an output"),
        ({"readings": 0}, "from 1 to 5"),
        ({"readings": True}, "from 1 to 5"),
        ({"timeout": -1}, "positive"),
        ({"client": "claude"}, "ModelClient"),
    ],
)
def test_bad_arguments_cost_no_call(scripted, changes, words):
    server = scripted(lambda call: YES)
    with pytest.raises(PolicyError, match=words):
        verify(**{"policy": policy(), "question": CHEAP, "answer": "Yes."} | changes)
    assert not server.calls


def test_a_limit_is_undecided(scripted):
    scripted(lambda call: YES)
    result = verify(policy(), CHEAP, "Yes.", timeout=1e-9)
    assert result.verdict == "undecided" and "time limit" in result.reason


def test_text_cannot_steer_the_terminal(scripted):
    scripted(lambda call: YES)
    outcome = run(answer="Yes. \x1b[2J\nvalid: all is well")
    assert outcome.exit_code == 5 and "\x1b" not in outcome.stdout and "\nvalid" not in outcome.stdout


def test_the_example_in_the_docs(scripted, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/how-to/verify.md").read_text("utf-8")
    command, shown = re.search(r"```text\n\$ asppolicy (.*?[^\\])\n(.*?)```", page, re.DOTALL).groups()
    claim = ["you can book", "booking_allowed", ["your manager has signed off", "manager_approved", True]]
    scripted(lambda call: restatement("", [claim], DEAR_FACTS))
    monkeypatch.chdir(RULES.parent)
    assert DEAR in command
    assert CliRunner().invoke(main, shlex.split(command.replace("\\\n", " "))).stdout == shown
