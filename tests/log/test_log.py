"""The decision log: what it stores, what it hides, and what a replay finds."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Guard, Policy, PolicyError
from asp_policy._cli import main

RULES = Path(__file__).parents[2] / "rules"
TEXT = (RULES / "travel.lp").read_text("utf-8")
TRAVEL = Policy.parse(TEXT)
STRICTER = Policy.parse(TEXT.replace("1000", "500"))
MORTGAGE = Policy.load(RULES / "mortgage.lp")
APPLICANT = json.loads((RULES / "mortgage.valid.json").read_text("utf-8"))
CLAIM = "trip_approved"


def trip(cost):
    return {"cost_eur": cost, "international": False, "manager_approved": False}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.db"


@pytest.fixture
def log(path):
    with DecisionLog(path) as log:
        for cost in 100, 700, 2500, None:
            log.check(TRAVEL, CLAIM, trip(cost), id=f"trip-{cost}")
        yield log


def ids(decisions):
    return [decision.id.removeprefix("trip-") for decision in decisions]


def test_a_decision_is_stored_whole(log):
    [stored] = log.search(id="trip-2500")
    assert (stored.policy, stored.digest, stored.claim, stored.verdict) == (
        "travel",
        TRAVEL.digest,
        CLAIM,
        "invalid",
    )
    assert stored.facts == trip("2500.00") and not stored
    assert stored.result == TRAVEL.check(CLAIM, trip(2500)).to_dict()
    assert abs(datetime.fromisoformat(stored.time) - datetime.now(UTC)) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("where", "found"),
    [
        ({}, ["None", "2500", "700", "100"]),
        ({"limit": 1}, ["None"]),
        ({"verdict": "valid"}, ["700", "100"]),
        ({"rule": "cost", "verdict": "invalid"}, ["2500"]),
        ({"facts": {"cost_eur": 700, "international": "no"}}, ["700"]),
        ({"facts": {"international": 0}}, []),
        ({"digest": TRAVEL.digest[7:15], "since": "2020-01-01", "claim": CLAIM, "limit": 1}, ["None"]),
        ({"until": "2020-01-01T00:00:00+02:00"}, []),
        ({"name": "travel' OR '1'='1"}, []),
        ({"digest": "%"}, []),
    ],
)
def test_search(log, where, found):
    assert ids(log.search(**where)) == found


@pytest.mark.parametrize(
    "where",
    [{"verdict": "vaild"}, {"since": "yesterday"}, {"polcy": "travel"}, {"limit": -1}, {"source": "gaurd"}],
)
def test_a_bad_search_is_not_an_empty_one(log, where):
    with pytest.raises(PolicyError):
        log.search(**where)


def test_an_error_is_logged_and_raised(log):
    with pytest.raises(PolicyError, match="must be an amount"):
        log.check(TRAVEL, CLAIM, {"cost_eur": "\ud800'; DROP TABLE decisions"})
    assert log.search(verdict="error")[0].facts == {"cost_eur": "\ud800'; DROP TABLE decisions"}
    assert log.replay(TRAVEL).same == 5


def test_no_result_is_returned_unless_it_is_stored(log, path):
    with pytest.raises(PolicyError, match="already"):
        log.check(TRAVEL, CLAIM, trip(1), id="trip-100")
    shutil.copy(path, path.with_name("copy"))
    path.with_name("copy").replace(path)
    with pytest.raises(PolicyError, match="replaced"):
        log.check(TRAVEL, CLAIM, trip(1))


def test_replay_shows_what_changes(log):
    log.decide(TRAVEL, trip(600), id="decided")
    log.check(MORTGAGE, "approved", APPLICANT)
    assert log.replay(TRAVEL).same == 5 and log.replay(TRAVEL)
    result = log.replay(STRICTER)
    assert [(c.id, c.old, c.new) for c in result.changed] == [
        ("trip-700", "valid", "invalid"),
        ("decided", "ok", "ok"),
    ]
    assert "trip_approved true -> false" in str(result) and result.same == 3 and not result


def test_replay_against_other_inputs_and_another_name(log):
    lean = Policy.parse("%@ input cost_eur: int 0..1000\n%@ output trip_approved: bool\ntrip_approved.")
    with pytest.raises(PolicyError, match="--name"):
        log.replay(lean)
    result = log.replay(lean, name="travel")
    assert [(c.id, c.new) for c in result.changed] == [("trip-2500", "error"), ("trip-None", "valid")]
    assert result.ignored_facts == ("international", "manager_approved")


def test_replay_of_solve_compares_the_cost(path):
    text = "%@ input n: int 2..9\n%@ output ok: bool\nok.\n#minimize { N * 1 : n(N) }."
    log = DecisionLog(path)
    assert log.solve(Policy.parse(text), vary=["n"]).status == "optimal"
    assert log.replay(Policy.parse(text)).same == 1
    assert log.replay(Policy.parse(text.replace("* 1", "* 2"))).changed[0].detail == "cost [2] -> [4]"


def test_a_redacted_value_is_nowhere_in_the_file(path):
    facts = APPLICANT | {
        "monthly_income": "1234.56",
        "debts": [{"kind": "car", "monthly": "77.31", "cleared": False}],
    }
    ratio = MORTGAGE.decide(facts).outputs["dti_pct"]["value"]
    with DecisionLog(path, redact=["monthly_income", "debts.monthly"]) as log:
        assert "1234.56" in str(log.check(MORTGAGE, "approved", facts))
        log.check(MORTGAGE, "approved", facts | {"new_payment": None})
        log.check(MORTGAGE, "monthly_income = 1234.56", facts)
        log.check(MORTGAGE, f"dti_pct = {ratio}", facts)
        log.check(MORTGAGE, "approved", APPLICANT | {"monthly_income": None}, "monthly_income = 1234.56")
        log.decide(MORTGAGE, facts, id="decided")
        log.solve(MORTGAGE, facts, "approved")
        log.solve(MORTGAGE, facts)
        Guard(MORTGAGE, log=log).tool("approved", arguments={"pay": "monthly_income"})(lambda pay: 0)(
            "1234.56"
        )
        for bad in (
            {"monthly_income": "1234.56x"},
            {"Income": "1234.56"},
            {"debts": [{"Monthly": "77.31"}]},
            {"debts": "77.31"},
        ):
            with pytest.raises(PolicyError):
                log.check(MORTGAGE, "approved", facts | bad)
        [decided] = log.search(id="decided")
        stored = json.dumps([decision.to_dict() for decision in log.search()])
    assert decided.redacted == ("monthly_income", "debts", "(outputs)") and decided.facts["debts"] == [
        {"kind": "car", "cleared": False}
    ]
    assert {"approved", "fee"} <= decided.result["outputs"].keys()
    for secret in "1234.56", "77.31", f'{ratio}"':
        assert secret not in stored and secret.encode() not in path.read_bytes()


def test_a_replay_is_unsure_where_a_redacted_fact_matters(path):
    log = DecisionLog(path, redact="cost_eur")
    log.check(TRAVEL, CLAIM, trip(700), id="matters")
    log.check(TRAVEL, CLAIM, trip(700) | {"manager_approved": True})
    log.check(TRAVEL, CLAIM, {}, "cost_eur > 5", id="given")
    result = log.replay(STRICTER)
    assert (result.same, result.changed, ids(result.unsure)) == (1, (), ["matters", "given"]) and not result


@pytest.mark.parametrize("name", ["cost_eru", "Cost_EUR", "price"])
def test_a_misspelt_redaction_is_refused(path, name):
    with pytest.raises(PolicyError, match="cannot be redacted"):
        DecisionLog(path, redact=[name]).check(TRAVEL, CLAIM, trip(1))
    assert not path.exists()


@pytest.mark.parametrize(
    ("statement", "words"),
    [("PRAGMA user_version = 2", "upgrade"), ("PRAGMA application_id = 0", "not a decision log")],
)
def test_another_database_is_left_alone(log, path, statement, words):
    log.close()
    with sqlite3.connect(path) as other:
        other.execute(statement)
    for use in lambda: log.search(), lambda: log.check(TRAVEL, CLAIM):
        with pytest.raises(PolicyError, match=words):
            use()


def test_a_commit_is_flushed_through_the_drive_s_cache(log):
    assert log._database._writer.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_threads_and_processes_share_a_new_log(path, monkeypatch):
    monkeypatch.setattr("asp_policy._log.database._PAGE", 7)
    code = (
        "import sys, asp_policy as a; log, policy = a.DecisionLog(sys.argv[1]), a.Policy.load(sys.argv[2])\n"
        "for n in range(10): log.check(policy, 'trip_approved', {'cost_eur': n})"
    )
    others = [subprocess.Popen([sys.executable, "-c", code, path, RULES / "travel.lp"]) for _ in range(2)]
    log = DecisionLog(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: log.check(TRAVEL, CLAIM, trip(n)), range(20)))
    assert [other.wait() for other in others] == [0, 0]
    assert len({decision.id for decision in log.search(limit=None)}) == log.replay(TRAVEL).same == 40


def test_the_command(log, path, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, ["log", *map(str, arguments)])
        return result.exit_code, result.output

    status, text = run(path, "--verdict", "valid", "--limit", 1)
    assert status == 0 and "trip-700" in text and "trip-100" not in text and "earlier" in text
    assert json.loads(run(path, "--fact", "cost_eur=2500", "--json")[1])["decisions"][0]["id"] == "trip-2500"
    assert run(path, "--tool", "none") == (1, "No decision matches.\n")
    assert run(path, "--replay", RULES / "travel.lp")[0] == 0
    (tmp_path / "new.lp").write_text(TEXT.replace("1000", "500"))
    status, text = run(path, "--replay", tmp_path / "new.lp")
    assert status == 1 and "valid -> invalid: 1" in text
    for ignored in ["--require-signoff"], ["--replay", RULES / "travel.lp", "--limit", 1], ["--fact=a=1"] * 2:
        assert run(path, *ignored)[0] == 2
    assert "it is a folder" in run(tmp_path)[1]
    status, text = run(tmp_path / "absent.db")
    assert status == 2 and "no such file" in text and not (tmp_path / "absent.db").exists()


LOAN = """
%@ input pay: int 0..99999
%@ input loan: int 0..99999
%@ output ok: bool
%@ output twice: int
ok :- loan(L), L < 50000.
twice(L * 2) :- loan(L).
"""


def test_a_redacted_value_does_not_show_through_an_input_that_is_tied_to_it(path):
    policy, log = Policy.parse(LOAN), DecisionLog(path, redact="pay")
    assert "62674" in str(log.solve(policy, {"pay": 31337}, "loan = pay", ["loan"]))
    assert "62674" in str(log.decide(policy, {"pay": 31337}, "loan = pay"))
    log.decide(policy, {"pay": 31337, "loan": 4})
    results = [decision.result | {"policy": None} for decision in log.search()]
    assert results[0]["outputs"]["twice"]["value"] == 8
    assert "31337" not in str(results) and "62674" not in str(results)


@pytest.mark.parametrize(
    ("loan", "new", "is_same"),
    [
        (4, LOAN + "% a comment", True),
        (4, LOAN.replace("pay: int 0..99999", "pay: int 0..100"), False),
        (4, LOAN + "%@ domain capped\n:- pay(P), P > 100.", False),
        (60000, LOAN + ":- pay(P), P > 100.", False),
    ],
)
def test_a_replay_is_unsure_if_the_new_policy_may_not_admit_a_redacted_value(path, loan, new, is_same):
    log, facts = DecisionLog(path, redact="pay"), {"pay": 31337, "loan": loan}
    old = log.check(Policy.parse(LOAN), "ok", facts).verdict
    assert bool(log.replay(Policy.parse(new))) == is_same
    try:
        assert (Policy.parse(new).verdict("ok", facts) == old) == is_same
    except PolicyError:
        assert not is_same


def test_a_replay_is_unsure_of_outputs_that_were_left_out(path):
    text = "%@ input pay: int\n%@ output fee: int\nfee(1) :- pay(_)."
    log = DecisionLog(path, redact="pay")
    log.decide(Policy.parse(text), {})
    assert log.replay(Policy.parse(text.replace("(1)", "(2)"))).unsure[0].detail == "the log redacts fee"


@pytest.mark.parametrize(("redact", "facts"), [("pay", {"pay": "x"}), ("pay", {"pya": 1}), ((), [1])])
def test_an_error_whose_cause_is_not_in_the_log_has_not_changed(path, redact, facts):
    log, policy = DecisionLog(path, redact=redact), Policy.parse(LOAN)
    with pytest.raises(PolicyError):
        log.decide(policy, facts)
    assert len(log.replay(policy).unsure) == 1


def test_a_log_that_is_moved_while_in_use_keeps_its_decisions(log, path):
    moved = path.rename(path.with_name("old.db"))
    with pytest.raises(PolicyError, match="gone"):
        log.check(TRAVEL, CLAIM, trip(1))
    log.check(TRAVEL, CLAIM, trip(2), id="new")
    assert len(DecisionLog(moved).search()) == 4 and ids(log.search()) == ["new"]


def test_no_decision_goes_to_a_wal_that_has_been_deleted(log, path):
    os.remove(f"{path}-wal")
    with pytest.raises(PolicyError, match="-wal"):
        log.check(TRAVEL, CLAIM, trip(1))
    log.check(TRAVEL, CLAIM, trip(2), id="new")
    assert {"new", "100", "700", "2500", "None"} <= set(ids(log.search()))


def test_a_read_only_log_is_read_without_making_files(log, path, monkeypatch):
    log.close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    assert len(log.search()) == 4 and list(path.parent.iterdir()) == [path]
