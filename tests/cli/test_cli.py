"""The command as a whole process: its flags, its streams and its exit statuses."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from asp_policy import Policy
from tests.commands import run_command

RULES = Path(__file__).parents[2] / "rules"
TRAVEL = RULES / "travel.lp"
CHECK = ["check", TRAVEL, "--claim", "trip_approved"]
DIVISION = "%@ input n: int 0..9\n%@ output ok: bool\n%@ rule share\nok :- n(N), 10 / N > 0.\n"
ENDLESS = "n(0). n(N + 1) :- n(N). ok :- n(3)."
HEAVY = {"z3", "yaml", "jinja2", "markdown_it", "sqlite3", "asyncio", "pydantic", "polars", "fastapi"}


def run(*args, stdin="", **environment):
    """In a process of its own, if `environment` has anything for the interpreter."""
    if not environment:
        return run_command(*args, stdin=stdin)
    process = subprocess.run(
        [sys.executable, "-m", "asp_policy", *map(str, args)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"PYTHONIOENCODING": "utf-8"} | environment,
    )
    assert "Traceback" not in process.stderr
    return process


def assert_refused(process, *words):
    assert (process.returncode, process.stdout) == (2, "")
    assert "internal failure" not in process.stderr
    for word in words:
        assert word in process.stderr


@pytest.fixture
def saved(tmp_path):
    def save(text, name="policy.lp"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("flags", "verdict", "status"),
    [
        (["--facts", RULES / "travel.valid.json"], "valid", 0),
        (["--facts", RULES / "travel.invalid.json"], "invalid", 1),
        ([], "open", 3),
        (["--set", "cost_eur=5", "--given", "cost_eur > 10"], "inconsistent", 4),
        (["--timeout", "1e-9"], "undecided", 5),
    ],
)
def test_check_exits_by_its_verdict(flags, verdict, status):
    text, data = run(*CHECK, *flags), run(*CHECK, *flags, "--json")
    assert text.returncode == data.returncode == status
    assert text.stderr == data.stderr == ""
    assert text.stdout.startswith(f"{verdict}: trip_approved")
    assert json.loads(data.stdout)["verdict"] == verdict


@pytest.mark.parametrize(
    ("flags", "word", "status"),
    [
        (["--set", "n=2"], "ok", 0),
        ([], "conditional", 3),
        (["--given", "n > 9"], "inconsistent", 4),
        (["--timeout", "1e-9"], "undecided", 5),
    ],
)
def test_decide_exits_by_its_status(saved, flags, word, status):
    process = run("decide", saved(DIVISION), "--json", *flags)
    assert (json.loads(process.stdout)["status"], process.returncode) == (word, status)


def test_decide_exits_0_for_a_settled_refusal_and_3_for_an_unsettled_output():
    assert run("decide", TRAVEL, "--facts", RULES / "travel.invalid.json").returncode == 0
    process = run("decide", TRAVEL, "--json")
    assert (json.loads(process.stdout)["status"], process.returncode) == ("ok", 3)


@pytest.mark.parametrize("case", ["valid", "invalid", "open"])
def test_it_prints_what_the_library_returns(case):
    path = RULES / f"travel.{case}.json"
    policy, facts = Policy.load(TRAVEL), json.loads(path.read_text("utf-8"))
    for command, result in (
        (CHECK, policy.check("trip_approved", facts)),
        (["decide", TRAVEL], policy.decide(facts)),
    ):
        assert run(*command, "--facts", path).stdout == f"{result}\n"
        assert json.loads(run(*command, "--facts", path, "--json").stdout) == result.to_dict()


@pytest.mark.parametrize(
    "text", ['{"cost_eur": 640.10, "international": false}', "cost_eur: 640.10\ninternational: no\n"]
)
def test_facts_from_standard_input(text):
    process = run(*CHECK, "--facts", "-", "--json", stdin=text, PYTHONIOENCODING="utf-8")
    assert process.returncode == 0
    assert json.loads(process.stdout)["facts"] == {"cost_eur": "640.10", "international": False}


def test_standard_input_is_read_only_when_asked_for():
    assert run(*CHECK, stdin='{"cost_eur": 640, "international": false}').returncode == 3


@pytest.mark.parametrize(("setting", "status"), [("cost_eur=1000.01", 1), ("cost_eur=null", 3)])
def test_set_wins_over_the_file_in_either_order(setting, status):
    file = ["--facts", RULES / "travel.valid.json"]
    assert run(*CHECK, *file, "--set", setting).returncode == status
    assert run(*CHECK, "--set", setting, *file).returncode == status


def test_given_narrows_an_unknown():
    process = run(*CHECK, "--set", "international=no", "--given", "cost_eur <= 1000", "--json")
    assert process.returncode == 0
    assert json.loads(process.stdout)["given"] == "cost_eur <= 1000"


@pytest.mark.parametrize(
    ("args", "word"),
    [
        ([], "Usage"),
        (["judge"], "judge"),
        (["check", TRAVEL], "--claim"),
        (["check", "--claim", "ok"], "POLICY"),
        (["decide", TRAVEL, "--claim", "trip_approved"], "--claim"),
        ([*CHECK, "--fact", "a.json"], "--fact"),
        ([*CHECK, "--claim", "booking_allowed"], "only once"),
        ([*CHECK, "--facts", "a.json", "--facts", "b.json"], "only once"),
        ([*CHECK, "--given", "international", "--given", "manager_approved"], "only once"),
        ([*CHECK, "--timeout", "0"], "positive"),
        ([*CHECK, "--timeout", "nan"], "positive"),
        ([*CHECK, "--timeout", "soon"], "soon"),
        ([*CHECK, "--memory", "0"], "positive"),
        ([*CHECK, "--memory", "1GB"], "1GB"),
        ([*CHECK, "--set", "cost_eur"], "NAME=VALUE"),
        ([*CHECK, "--set", "cost_euro=1"], "did you mean `cost_eur`"),
        ([*CHECK, "--set", "tenure_months=601"], "0 to 600"),
        ([*CHECK, "--given", "trip_approved"], "trip_approved"),
        ([*CHECK, "--facts", RULES / "absent.json"], "absent.json"),
        ([*CHECK, "--facts", "-"], "empty"),
        (["check", TRAVEL, "--claim", "trip_aproved"], "did you mean `trip_approved`"),
        (["check", TRAVEL, "--claim", ""], "empty"),
        (["decide", RULES / "absent.lp"], "absent.lp"),
        (["decide", RULES], "folder"),
    ],
)
def test_bad_arguments(args, word):
    assert_refused(run(*args), word)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_errors_go_to_standard_error_alone(saved, flags):
    typos = saved("%@ input signed: bool\n%@ output ok: bool\nok :- singed.\nok :- not barred.\n", "typos.lp")
    assert_refused(run("decide", typos, *flags), "typos.lp:3:7", "did you mean `signed`", "typos.lp:4:11")
    assert_refused(run(*CHECK, "--facts", saved('{"cost_eur": ', "cut.json"), *flags), "cut.json")
    assert_refused(run("decide", saved(DIVISION), "--set", "n=0", *flags), "`share` divides by zero")


def test_a_warning_leaves_the_json_and_the_status_alone(saved):
    process = run("check", saved("ok :- not barred."), "--claim", "ok", "--json")
    assert process.stderr.startswith("warning:") and "barred" in process.stderr
    assert (json.loads(process.stdout)["verdict"], process.returncode) == ("valid", 0)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [(["--timeout", "0.3"], "time limit of 0.3 s"), (["--memory", "1"], "memory limit of 1 MB")],
)
def test_a_limit_ends_endless_grounding(saved, flags, reason):
    process = run("check", saved(ENDLESS), "--claim", "ok", "--json", *flags)
    assert process.returncode == 5
    assert reason in json.loads(process.stdout)["reason"]


def test_a_terminal_without_unicode_still_gets_the_verdict(saved):
    policy = saved('%@ output ok: bool\n%@ rule fee "It costs 5 €."\nok.')
    process = run("check", policy, "--claim", "ok", PYTHONIOENCODING="ascii")
    assert process.returncode == 0
    assert r"It costs 5 \u20ac." in process.stdout


def test_a_result_that_cannot_be_written_is_an_error():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "asp_policy", *CHECK, "--facts", RULES / "travel.valid.json"]
    with os.fdopen(writer) as closed:
        process = subprocess.run(command, stdout=closed, stderr=subprocess.PIPE, encoding="utf-8")
    assert process.returncode == 2
    assert process.stderr.startswith("error: cannot write") and len(process.stderr.splitlines()) == 1


def test_help_and_version():
    assert run("--version").stdout == f"asppolicy {version('asppolicy')}\n"
    process = run("check", "--help")
    assert process.returncode == 0
    for flag in "--claim", "--facts", "--set", "--given", "--timeout", "--memory", "--json":
        assert flag in process.stdout


@pytest.mark.parametrize(
    "args",
    [
        CHECK,
        ["check", RULES / "leave.lp", "--claim", "granted", "--facts", RULES / "leave.valid.yaml"],
        ["check", RULES / "mortgage.lp", "--claim", "approved", "--facts", RULES / "mortgage.valid.json"],
        ["check", RULES / "mortgage.lp", "--claim", "approved"],
        ["decide", RULES / "expense.lp"],
    ],
)
def test_output_does_not_depend_on_the_hash_seed(args):
    first, *others = (run(*args, "--json", PYTHONHASHSEED=seed) for seed in ("0", "4242"))
    assert first.returncode in (0, 3)
    assert [other.stdout for other in others] == [first.stdout]


def imported_by(*args):
    process = run(*args, PYTHONPROFILEIMPORTTIME="1")
    assert process.returncode in (0, 1, 3)
    return {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()} & HEAVY


@pytest.mark.parametrize("case", ["valid", "invalid", "open"])
def test_check_imports_nothing_heavy(case):
    assert imported_by(*CHECK, "--facts", RULES / f"travel.{case}.json") == set()


def test_a_plain_setting_needs_no_yaml():
    assert imported_by(*CHECK, "--set", "cost_eur=2500", "--set", "manager_approved=no") == set()


def test_z3_and_yaml_are_imported_when_needed(saved):
    policy = saved("%@ input x: int\n%@ input y: int\n%@ output ok: bool\nok :- x(X), y(Y), X + Y = 77.")
    assert imported_by("check", policy, "--claim", "ok") == {"z3"}
    assert imported_by(*CHECK, "--facts", saved("international: no", "facts.yaml")) == {"yaml"}
