"""What `diff` and `lint` settle with cases and samples, and what a change does to real cases."""

import json
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Policy, PolicyError
from asp_policy._cli import main
from asp_policy._cli.status_line import StatusLine
from asp_policy._engine import Unproved

FEES = """%@ policy fees
%@ input price: money(EUR) 0..
%@ input extra: money(EUR) 0..
%@ input member: bool
%@ output fee: money(EUR)
%@ output large: bool
rate(0.10).
%@ rule base
base(@round((P + E) * R, 2)) :- price(P), extra(E), rate(R).
%@ rule discount
fee(B - 5) :- base(B), member.
fee(B) :- base(B), not member.
%@ rule large
large :- price(P), extra(E), 0.93 * (P + E) > 7000.
"""
RAISED = FEES.replace("0.10", "0.12").replace("B - 5", "B - 6")
CASES = [
    {"price": 100, "extra": 0, "member": False},
    {"price": 0, "extra": 0, "member": True},
    {"price": 0, "extra": 0, "member": False},
    {"price": 200, "extra": 50, "member": True},
]


def impact(old, new, cases):
    return Policy.parse(old).diff(Policy.parse(new), cases=cases).to_dict()["cases"]


@pytest.fixture
def no_search(monkeypatch):
    def refuse(*arguments, **options):
        raise Unproved("no search")

    for module in "_queries.comparison", "_analysis.lint":
        monkeypatch.setattr(f"asp_policy.{module}.search", refuse)


def test_samples_find_a_threshold_that_moved_by_a_cent(no_search):
    old, new = Policy.parse(FEES), Policy.parse(FEES.replace("7000", "7000.01"))
    result = old.diff(new)
    [item] = result.differences
    assert (item.output, item.old, item.new, item.new_rules[0].name) == ("large", True, False, "large")
    assert [side.verdict("large", item.facts) for side in (old, new)] == ["valid", "invalid"]
    assert old.diff(new).to_dict() == result.to_dict()


def test_an_edited_fact_is_blamed_on_the_rule_that_reads_it():
    text = FEES.replace("rate(0.10).", "rate(0.10). off(5).").replace("(B - 5) :-", "(B - X) :- off(X),")
    [item] = Policy.parse(text).diff(Policy.parse(text.replace("off(5)", "off(6)"))).differences
    assert item.old_rules[0].name == item.new_rules[0].name == "discount"


def test_samples_prove_nothing(no_search):
    reworded = FEES.replace("fee(B) :-", "fee(B) :- B > 3, base(B), not member.\nfee(B) :- B <= 3,")
    assert Policy.parse(FEES).diff(Policy.parse(reworded)).equivalent is None


def test_a_stored_case_shows_what_no_sample_does(no_search, tmp_path):
    text = "%@ input a: int\n%@ input b: int\n%@ output ok: bool\n"
    text += "ok :- a(A), b(B), A * B = 1000036000099, A > 1, B > 1."
    (tmp_path / "p.lp").write_text(text)
    new = Policy.parse(text.replace("B > 1", "B > A"))
    assert not Policy.load(tmp_path / "p.lp").diff(new).differences
    case = "{name: primes, facts: {a: 1000033, b: 1000003}, claim: ok, verdict: valid}"
    (tmp_path / "p.cases.yaml").write_text(f"format: 1\ncases:\n- {case}\n")
    assert Policy.load(tmp_path / "p.lp").diff(new).differences[0].facts == {"a": 1000033, "b": 1000003}


def test_samples_leave_only_idle_things_to_the_solver(no_search):
    text = FEES + "%@ input spare: int\n%@ rule idle\nlarge :- price(P), P > 9000."
    left = {item.name for item in Policy.parse(text).lint().findings if item.code == "unchecked"}
    assert left <= {"spare", "idle"} and "idle" in left


def test_the_effect_on_cases():
    assert impact(FEES, RAISED, CASES) == {
        "count": 4,
        "changed": 3,
        "unsettled": 0,
        "refused": 0,
        "outputs": [{"name": "fee", "changed": 3, "total": "5.00", "least": "-1.00", "greatest": "4.00"}],
        "statuses": [],
        "rules": [
            {"name": "rate/1", "changed": 2, "old_line": 7, "new_line": 7},
            {"name": "discount", "changed": 2, "old_line": 11, "new_line": 11},
        ],
        "first_changed": ["case 1", "case 2", "case 4"],
        "reason": None,
    }


def test_cases_that_are_open_refused_or_broken_are_counted_apart():
    new = FEES.replace("price: money(EUR) 0..", "price: money(EUR) 0..150") + "x(1 / P) :- price(P), member."
    found = impact(FEES, new + "\nlarge :- x(7).", [*CASES, {"price": 1, "member": False}, {"price": "much"}])
    assert (found["count"], found["changed"], found["unsettled"], found["refused"]) == (6, 2, 1, 1)
    assert found["statuses"] == [["ok", "fault", 1], ["ok", "rejected", 1]]


def test_more_places_and_a_new_input_are_no_change():
    old = "%@ input n: int\n%@ output v: number(1)\nv(N / 2.0) :- n(N)."
    found = impact(old, "%@ input b: bool\n" + old.replace("(1)", "(2)"), [{"n": 3, "b": True}])
    assert (found["changed"], found["unsettled"], found["refused"]) == (0, 0, 0)


@pytest.mark.parametrize("cases, words", [([{"prize": 1}], "prize"), (CASES[0], "a list of facts")])
def test_useless_cases_are_an_error(cases, words):
    with pytest.raises(PolicyError, match=words):
        impact(FEES, RAISED, cases)


@pytest.mark.parametrize("name", ["c.csv", "c.jsonl", "c.cases.yaml", "c.db"])
def test_the_command_reads_each_kind_of_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("old.lp").write_text(FEES)
    Path("new.lp").write_text(RAISED)
    rows = [",".join(map(str, row)) for row in [CASES[0], *(case.values() for case in CASES)]]
    Path("c.csv").write_text("\n".join(rows))
    Path("c.jsonl").write_text("\n".join(map(json.dumps, CASES)))
    stored = [
        {"name": f"c{n}", "facts": c, "claim": "large", "verdict": "invalid"} for n, c in enumerate(CASES)
    ]
    Path("c.cases.yaml").write_text(json.dumps({"format": 1, "cases": stored}))
    with DecisionLog("c.db") as log:
        for case in CASES:
            log.decide(Policy.parse(FEES), case)
    run = CliRunner().invoke(main, ["diff", "old.lp", "new.lp", "--cases", name])
    assert (run.exit_code, run.stderr) == (1, "")
    assert (
        "Cases that change: 3 of 4\n  fee changes in 3 cases, by -1.00 to 4.00 each and 5.00 in all"
        in run.stdout
    )


@pytest.mark.parametrize("is_terminal, shown", [(True, "\rbusy\r\r    \r"), (False, "")])
def test_progress_is_for_terminals(monkeypatch, capsys, is_terminal, shown):
    monkeypatch.setattr("asp_policy._cli.status_line._QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with StatusLine() as progress:
        progress("busy")
    assert capsys.readouterr().err == shown
