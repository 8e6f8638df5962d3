"""Proposed cases: where they lie, that they pass, and that each kind of change makes one fail."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main
from tests.lenient import parse_leniently

RULES = Path(__file__).parents[2] / "rules"
OK = "%@ output ok: bool\n"
ROWS = "%@ input t: table(n: int 0..99, on: bool)\n"
PICK = "%@ input most: int 0..9\n%@ output pick: set(a, b, c)\nworth(a,1; b,2; c,4).\n"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def proposed(text):
    policy = Policy.parse(text)
    Path("cases.yaml").write_text(policy.generate_cases(), "utf-8")
    result = policy.test("cases.yaml")
    assert result, str(result)
    return yaml.safe_load(Path("cases.yaml").read_text("utf-8"))["cases"]


def test_each_literal_decides_a_pair_of_cases():
    cases = proposed(
        "%@ input a: bool\n%@ input b: bool\n%@ input c: bool\n" + OK + "ok :- a, not b.\nok :- c."
    )
    table = {tuple(case["facts"].values()): case["outputs"]["ok"] for case in cases}
    assert len(table) == len(cases) <= 5
    for at in range(3):
        flipped = {(*row[:at], not row[at], *row[at + 1 :]): ok for row, ok in table.items()}
        assert any(row in flipped and flipped[row] != ok for row, ok in table.items())


def test_cases_lie_on_each_boundary_and_either_side():
    text = (RULES / "travel.lp").read_text("utf-8")
    cases = proposed(text)
    assert all(len(case["facts"]) == 4 and case["confirmed"] is False and case["note"] for case in cases)
    facts = [case["facts"] for case in cases]
    costs = {f["cost_eur"] for f in facts if not (f["manager_approved"] or f["international"])}
    assert costs >= {"999.99", "1000.00", "1000.01"}
    assert {f["tenure_months"] for f in facts if f["manager_approved"] and f["international"]} >= {5, 6, 7}
    assert len(cases) <= 10


def test_a_boundary_that_cannot_be_met_is_approached():
    cases = proposed("%@ input n: int 0..999\n" + OK + "ok :- n(N), N * 7 > 100.")
    assert {case["facts"]["n"] for case in cases} >= {14, 15}


def test_a_table_gets_the_rows_that_a_count_needs():
    cases = proposed(ROWS + OK + "ok :- #count { R : t(R,_,true) } >= 9.")
    assert {sum(row["on"] for row in case["facts"]["t"]) for case in cases} >= {8, 9, 10}


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("%@ input n: int 0..99\n" + OK + "ok :- n(N), 3 < N < 50.", "N < 50", "N <= 50"),
        ("%@ input n: int 0..99\n" + OK + "ok :- n(N), not N != 7.", "not N != 7", "N >= 7"),
        ("%@ input d: date\n" + OK + 'ok :- d(D), D < @date("2030-05-01").', "05-01", "05-02"),
        ("%@ input s: string\n" + OK + 'ok :- s("NO\\n# é"), not s("x").', "NO", "no"),
        ("%@ input e: enum(on, no, null_)\n" + OK + "ok :- e(X), X > no.", ">", ">="),
        ("%@ input a: bool\n" + OK + "-p :- a.\np :- not -p.\nok :- p.", "-p :- a", "-p :- not a"),
        ("%@ input n: int 0..9\n%@ output q: int\nq(9 / N) :- n(N), N > 0.", "N > 0", "N >= 0"),
        ("%@ input n: int 0..9\n%@ output q: int\nq(9 / N) :- n(N), N < 5.", "N < 5", "N < 5, N > 0"),
        ("%@ input a: bool\n%@ input b: bool\n" + OK + "ok :- a.\n%@ domain d\n:- a, b.", "a, b.", "b."),
        (ROWS + OK + "ok :- #sum { N,R : t(R,N,true) } > 150.", "N,R :", "N :"),
        (ROWS + OK + "ok :- #sum { N,R : t(R,N,_), N > 20 } > 50.", "N > 20", "N > 21"),
        (ROWS + OK + "ok :- t(R,_,_), R > 12.", ">", ">="),
        ("%@ input a: bool\n" + OK + "ok.\n:- not a.", ":- not a.", ":- #true."),
        (ROWS + OK + "ok :- N <= 30 : t(_,N,true).", "<=", "<"),
        (ROWS + OK + "ok :- N <= 30 : t(_,N,true).", "true", "_"),
        (ROWS + "%@ input u: table(n: int)\n" + OK + "ok :- t(_,N,_), N > 4, not u(_,_).", "> 4", "> 5"),
        ("%@ input e: table(a: int 1..3, b: int 1..3)\n" + OK + "r(1).\nr(B) :- r(A), e(_,A,B).\nok :- r(3).",
         "r(A), ", ""),
        (PICK + "1 { pick(X) : worth(X,_) } 2.", "} 2", "} 3"),
        (PICK + "{ pick(a; b; c) }.\n:- pick(a), pick(b), not pick(c).", ", not pick(c)", ""),
        (PICK + "{ pick(a; b; c) }.\n:- most(M), #sum { W : pick(X), worth(X,W) } > M.", "> M", ">= M"),
        (PICK + "1 { pick(a; b; c) }.\n#minimize { W : pick(X), worth(X,W) }.", "c,4", "c,5"),
        (PICK + "pick(a) ; pick(b) :- most(M), M > 3.", "> 3", "> 4"),
        ("{ p(1..3) }.\n:- p(X), p(X+1).\n#show p/1.", "X+1", "X+2"),
    ],
    ids=lambda value: value.rpartition("\n")[2],
)  # fmt: skip
def test_a_change_fails_some_case(text, old, new):
    proposed(text)
    result = parse_leniently(text.replace(old, new)).test("cases.yaml")
    assert result.status in ("failed", "error")


@pytest.mark.parametrize(
    "text",
    ["", "a.", ":- not a.", OK + "ok.", ROWS, "%@ input s: string\n%@ output o: string\no(S) :- s(S)."],
)
def test_a_policy_with_little_in_it_still_gets_a_case(text):
    assert proposed(text)


def test_a_fault_gets_a_case():
    cases = proposed("%@ input n: int 0..9\n%@ output q: int\nq(9 / (N - 4)) :- n(N).")
    assert [case["facts"] for case in cases if "divides by zero" in case.get("error", "")] == [{"n": 4}]


def generate(*args):
    return CliRunner().invoke(main, ["test", "--generate", *map(str, args)])


def test_what_decides_nothing_is_listed():
    Path("p.lp").write_text("%@ input n: int 0..99\n" + OK + "%@ rule r\nok :- n(N), N > 9, N > 3.")
    report = json.loads(generate("p.lp", "--json").stdout)
    assert "r, line 4: `N > 3` alone fails" in report["without_effect"]
    assert (report["status"], report["unprobed"]) == ("ok", [])


def test_what_could_not_be_probed_is_listed():
    process = generate(RULES / "baggage.lp", "--timeout", 2)
    assert "could not be probed" in process.stderr
    assert "(the time limit of 2 s was reached)" in process.stdout


def test_a_file_is_never_overwritten():
    assert generate(RULES / "travel.lp", "--output", "new.yaml").exit_code == 0
    assert Policy.load(RULES / "travel.lp").test("new.yaml").to_dict()["counts"]["unconfirmed"] > 0
    Path("new.yaml").write_text("mine")
    process = generate(RULES / "travel.lp", "--output", "new.yaml")
    assert (process.exit_code, Path("new.yaml").read_text()) == (2, "mine")
    assert os.listdir() == ["new.yaml"]


def test_the_same_cases_come_in_every_process():
    command = [sys.executable, "-m", "asp_policy", "test", "--generate", RULES / "mortgage.lp"]
    outputs = {
        subprocess.run(
            command, capture_output=True, check=True, env=os.environ | {"PYTHONHASHSEED": seed}
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1
