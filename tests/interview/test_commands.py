"""`asppolicy interview` and `asppolicy replay`."""

import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy._cli import main
from tests.interview.test_interview import CASE, RULES, TRAVEL

POLICY = str(RULES / "travel.lp")
CLAIM = ["interview", POLICY, "--claim", "trip_approved"]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("case.json").write_text(json.dumps(CASE))


def run(*arguments, input=""):
    return CliRunner().invoke(main, arguments, input=input)


def sources(result):
    return {entry["name"]: entry["source"] for entry in json.loads(result.stdout)["answers"]}


@pytest.mark.parametrize(
    ("changes", "status", "status_without_claim"),
    [({"cost_eur": 5}, 0, 0), ({}, 1, 0), ({"cost_eur": None}, 3, 3)],
)
def test_the_json_has_the_questions_and_then_what_check_or_decide_prints(
    changes, status, status_without_claim
):
    answers = json.dumps(CASE | changes)
    for command, claim, expected in ("check", CLAIM[2:], status), ("decide", [], status_without_claim):
        result = run("interview", POLICY, *claim, "--answers", "-", "--json", input=answers)
        printed = json.loads(result.stdout)
        assert result.exit_code == expected
        assert printed["asked"][0] == {"name": "international", "value": False}
        facts = json.dumps({entry["name"]: entry["value"] for entry in printed["asked"]})
        plain = run(command, POLICY, *claim, "--facts", "-", "--json", input=facts)
        assert printed["result"] == json.loads(plain.stdout)


def test_the_oracles_take_turns_cheapest_first(scripted):
    scripted(
        lambda call: {"quotation": "stays at home", "answer": "no" if "border" in call.text else "unknown"}
    )
    with closing(sqlite3.connect("hr.db")) as connection, connection:
        connection.execute("CREATE TABLE staff AS SELECT 7 AS id, 30 AS months")
    Path("queries.yaml").write_text("tenure_months: SELECT months FROM staff WHERE id = :id\n")
    Path("case.json").write_text('{"cost_eur": 2000}')
    Path("record.txt").write_text("The traveller stays at home.")
    oracles = "--answers case.json --database hr.db --queries queries.yaml --bind id=7 --record record.txt"
    result = run(*CLAIM, *oracles.split(), "--model", "m", "--ask", "--complete", "--json", input="yes\n")
    assert result.exit_code == 0
    assert list(sources(result).values()) == ["answers", "model m", "terminal", "sql"]


def test_weights_come_from_a_file():
    Path("weights.yaml").write_text("costs:\n  international: 50\nlikelihoods:\n  manager_approved: 0.01\n")
    result = run(*CLAIM, "--answers", "case.json", "--weights", "weights.yaml", "--json")
    assert set(sources(result)) == {"cost_eur", "manager_approved"}


def test_a_trace_is_resumed_changed_and_replayed():
    assert run(*CLAIM, "--trace", "t.json", input="no\n").exit_code == 3
    again = ["interview", POLICY, "--trace", "t.json"]
    assert run(*again, input="2500\n?\n").exit_code == 3
    assert run(*again, "--retry-unknown", input="no\n").exit_code == 1
    replayed = run("replay", POLICY, "t.json")
    assert replayed.exit_code == 0 and replayed.stdout.endswith("the trace is reproduced.\n")
    Path("new.lp").write_text(Path(POLICY).read_text().replace("1000", "3000"))
    replayed = run("replay", "new.lp", "t.json", "--json")
    assert replayed.exit_code == 1
    assert "the verdict was invalid, and is now valid" in json.loads(replayed.stdout)["differences"]
    assert run(*again, "--change", "manager_approved=yes").exit_code == 0
    assert "warning: the policy has changed" in run("interview", "new.lp", "--trace", "t.json").stderr


@pytest.mark.parametrize("signed", [False, None])
def test_a_trace_left_over_from_another_case_does_not_lend_it_its_verdict(signed):
    command = [*CLAIM, "--answers", "case.json", "--trace", "t.json"]
    Path("case.json").write_text(json.dumps(CASE | {"manager_approved": True}))
    assert run(*command).exit_code == 0
    again = run(*command)
    assert again.exit_code == 0 and "Going on from t.json, which has 3 answers" in again.stderr
    Path("case.json").write_text(json.dumps(CASE | {"manager_approved": signed}))
    before, refused = Path("t.json").read_text(), run(*command)
    assert refused.exit_code == 2 and "its answer to `manager_approved`" in refused.stderr
    assert Path("t.json").read_text() == before
    assert run(*command, "--change", "manager_approved=no").exit_code == 1


def test_a_trace_is_not_carried_over_to_another_row_of_the_database():
    with closing(sqlite3.connect("hr.db")) as connection, connection:
        connection.execute("CREATE TABLE trips AS SELECT 1 AS id, 1 AS signed UNION SELECT 2, 0")
    Path("queries.yaml").write_text("manager_approved: SELECT signed FROM trips WHERE id = :id\n")
    flags = "--answers case.json --database hr.db --queries queries.yaml --trace t.json"
    command = [*CLAIM, *flags.split()]
    Path("case.json").write_text(json.dumps(CASE | {"manager_approved": None}))
    assert [run(*command, "--bind", f"id={key}").exit_code for key in (1, 1, 2)] == [0, 0, 2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--answers none.json", "no such file"),
        ("--database hr.db", "go together"),
        ("--facts -", "standard input"),
        ("--change cost_eur=1", "need --trace"),
        ("--trace case.json", "not the trace"),
        ("--trace .", "folder"),
        ("--weights case.json", "only `costs` and `likelihoods`"),
        ("--record none.md", "no such file"),
    ],
)
def test_a_mistake_exits_2(arguments, message):
    result = run(*CLAIM, *arguments.split())
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr
    assert json.loads(Path("case.json").read_text()) == CASE


def test_a_limit_while_loading_is_undecided():
    assert run(*CLAIM, "--answers", "case.json", "--timeout", "1e-9").exit_code == 5


@pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")
def test_a_terminal_interview_that_is_killed_resumes_with_no_answer_lost():
    def tmux(*arguments, check=True):
        command = ["tmux", "-f", "/dev/null", "-S", f"{folder}/socket", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=check).stdout

    def wait_for(session, text):
        for _ in range(1200):
            if text in (screen := tmux("capture-pane", "-p", "-J", "-t", session)):
                return screen
            time.sleep(0.05)
        pytest.fail(f"`{text}` never came:\n{screen}")

    def reply(session, question, answer):
        screen = wait_for(session, question)
        tmux("send-keys", "-t", session, answer, "Enter")
        return screen

    command = shlex.join([sys.executable, "-m", "asp_policy", *CLAIM, "--trace", "t.json"])
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is too long a path for a socket
        try:
            tmux("new-session", "-d", "-s", "second", "-c", str(Path.cwd()), f"read go; {command}; read end")
            tmux("new-session", "-d", "-s", "first", "-c", str(Path.cwd()), f"exec {command}")
            reply("first", "cross a border?", "no")
            reply("first", "in euros?", "2500")
            wait_for("first", "signed off?")
            subprocess.run(
                ["kill", "-9", tmux("display", "-p", "-t", "first", "#{pane_pid}").strip()], check=True
            )
            tmux("send-keys", "-t", "second", "Enter")
            assert "border" not in reply("second", "signed off?", "yes")
            assert "NO       Does the trip cross a border?" in wait_for("second", "rests on")
        finally:
            tmux("kill-server", check=False)
    trace = json.loads(Path("t.json").read_text())
    assert [entry["value"] for entry in trace["asked"]] == [False, "2500.00", True]
    assert (trace["result"]["verdict"], trace["policy"]["digest"]) == ("valid", TRAVEL.digest)
