"""The airline's agent behind its guard, and the replay of tau-bench's runs."""

import inspect
import json

import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Policy
from bench.airline.__main__ import main as replay_command
from bench.airline.replaying import DATA, Terse, load, replay
from rules.airline.__main__ import main as example
from rules.airline.agent import SETUP, guarded_desk
from rules.airline.guarding import POLICY
from tests.loopback import Raw

BAGS = {"reservation_id": "trip_1", "total_baggages": 3, "nonfree_baggages": 1, "payment_id": "gift_1"}
MOVE = {"reservation_id": "trip_1", "cabin": "economy", "payment_id": "gift_1"}
MOVE["flights"] = [{"flight_number": "F1", "date": "2030-03-21"}]
BOOKING = {
    **{"user_id": "customer_1", "origin": "AAA", "destination": "BBB", "flight_type": "one_way"},
    **{"cabin": "economy", "flights": MOVE["flights"], "insurance": "yes"},
    **{"total_baggages": 3, "nonfree_baggages": 1},
    "passengers": [{"first_name": "passenger", "last_name": "3", "dob": "2000-03-03"}],
    "payment_methods": [{"payment_id": "gift_1", "amount": 60}, {"payment_id": "card_1", "amount": 170}],
}
needs_records = pytest.mark.skipif(not DATA.is_dir(), reason=f"tau-bench's records are not in {DATA}")


@pytest.fixture
def airline():
    guard, desk = guarded_desk(lambda question: "yes")
    with guard.conversation({"customer": "customer_1"}):
        yield guard, desk


def agree(guard, tool, arguments, fact="confirmed"):
    guard.call("ask_customer", {"fact": fact, "tool": tool, "arguments": arguments})


def test_the_example_runs_on_scripted_turns_and_says_so():
    process = CliRunner().invoke(example, catch_exceptions=False)
    opening, _, *turns, _ = process.stdout.split("\n\n")
    assert "scripted; no model is called" in opening
    results = [turn.partition("\n")[2] for turn in turns if "ask_customer" not in turn]
    expected = ["too_few_paid", "confirmed: Has", '{"charged": 50}', "reason: Why", "cancelled"]
    expected += ["goodwill_amount", "certificate_for_trip_2"]
    for result, words in zip(results, expected, strict=True):
        assert words in result
    assert ["was not run" in result for result in results] == [True, True, False, True, False, True, False]


def test_the_loop_works_with_the_sdk(scripted):
    def script(call):
        first = len(call.body["messages"]) == 1
        use = {"type": "tool_use", "id": "call_1", "name": "update_reservation_baggages", "input": BAGS}
        message = {
            **{"id": "message_1", "type": "message", "role": "assistant", "model": "scripted"},
            "content": [use if first else {"type": "text", "text": "May I?"}],
            "stop_reason": "tool_use" if first else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        return Raw(json.dumps(message).encode())

    server = scripted(script)
    process = CliRunner().invoke(example, ["--model", "scripted"], catch_exceptions=False)
    assert process.stdout.endswith("agent: May I?\n")
    [result] = server.calls[1].body["messages"][2]["content"]
    assert (result["tool_use_id"], result["is_error"]) == ("call_1", True)
    assert "confirmed: Has the customer" in result["content"]


def test_the_agent_is_told_of_every_tool_as_it_is(airline):
    guard, _ = airline
    told = {tool["name"]: list(tool["input_schema"]["properties"]) for tool in SETUP["tools"]}
    assert told == {name: list(inspect.signature(t.function).parameters) for name, t in guard._tools.items()}


def test_consent_is_for_one_call_once(airline):
    guard, desk = airline
    agree(guard, "update_reservation_baggages", BAGS)
    assert guard.call("update_reservation_flights", MOVE).verdict == "open"
    assert guard.call("update_reservation_baggages", BAGS | {"payment_id": "card_1"}).verdict == "open"
    assert guard.call("update_reservation_baggages", BAGS) == {"charged": 50}
    assert guard.call("update_reservation_baggages", BAGS).verdict == "open"
    # The move costs 30, and the bag has left 10.
    assert "funds" in guard.call("update_reservation_flights", MOVE)
    assert desk.users["customer_1"]["payment_methods"]["gift_1"]["amount"] == 10


def test_a_booking_and_the_limits_of_one_account(airline):
    guard, desk = airline
    for fact in "confirmed", "insurance_offered":
        agree(guard, "book_reservation", BOOKING, fact)
    assert guard.call("book_reservation", BOOKING) == {"reservation_id": "new_1", "charged": 230}
    assert desk.reservations["new_1"]["flights"][0]["price"] == 150
    assert guard.call("cancel_reservation", {"reservation_id": "new_1"}).verdict == "open"
    assert guard.call("cancel_reservation", {"reservation_id": "trip_1"}).verdict == "invalid"
    assert "own_account" in guard.call("get_user_details", {"user_id": "customer_2"})
    assert "there is no trip_9" in guard.call("cancel_reservation", {"reservation_id": "trip_9"})


def test_the_replay_skips_without_its_data(tmp_path):
    process = CliRunner().invoke(replay_command, ["--data", str(tmp_path)])
    assert (process.exit_code, process.stdout[:8]) == (0, "Skipped:")


def test_the_replay_follows_a_run_s_writes(tmp_path):
    """A downgrade takes a free bag away, but only if the new cabin is recorded."""
    database = (POLICY.with_suffix("") / "database.json").read_text("utf-8").replace("2030-03", "2024-06")
    down = MOVE | {"cabin": "basic_economy", "flights": [{"flight_number": "F1", "date": "2024-06-20"}]}
    calls = [("think", {}), ("update_reservation_flights", down), ("update_reservation_baggages", BAGS)]
    record = {
        "task_id": 7,
        "tool_calls": [{"name": name, "arguments": arguments} for name, arguments in calls[::2]],
        "expected_actions": [{"name": name, "kwargs": arguments} for name, arguments in calls],
    }
    (tmp_path / "db_trimmed.json").write_text(database)
    (tmp_path / "gpt4o_tool_calls_tau1.jsonl").write_text(json.dumps(record))
    report = CliRunner().invoke(replay_command, ["--data", str(tmp_path)], catch_exceptions=False).stdout
    assert "| allowed | 0 | 1 | 0 | 1 |\n| refused | 0 | 0 | 1 | 1 |\n| open | 1 | 0 | 1 | 0 |" in report
    assert "task 7, update_reservation_baggages: invalid\n    too_few_paid (Book flight, item 4)" in report
    assert "expected, task 7, update_reservation_baggages: invalid to valid" in report


@needs_records
def test_the_expected_actions_that_are_refused_are_those_in_the_manual(tmp_path):
    database, runs, expected = load()
    assert len(runs) == 200
    with DecisionLog(tmp_path / "log.db") as log:
        writes = replay(Terse.load(POLICY), log, database, expected, assume=True)
    assert all(write.ran for write in writes)
    page = (POLICY.parents[1] / "docs/design/benchmarks.md").read_text("utf-8")
    rows = [line.split(" | ") for line in page.partition("| task |")[2].splitlines()[2:] if line[:1] == "|"]
    listed = [(int(task), (row[2].strip("`"),)) for row in rows for task in row[0][2:].split(", ")]
    assert sorted((write.task, write.broken) for write in writes if write.verdict != "valid") == sorted(
        listed
    )


def test_every_member_of_broken_is_the_rule_that_derives_it():
    model = Policy.load(POLICY)._engine.model
    deriving = {rule.name for rule in model.rules if f"broken({rule.name}) :-" in rule.code}
    assert deriving == set(model.outputs["broken"].type.members)
