"""Each finding of `lint`, on a policy that is made to have it."""

import json
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._base.limits import Budget
from asp_policy._cli import main
from asp_policy._reason.search import run_all
from tests.lenient import parse_leniently
from tests.property.analysis import run_lint
from tests.seeds import seeds

TRAVEL = Path(__file__).parents[2] / "rules" / "travel.lp"
OK = "%@ output ok: bool\n"
FLAGS = "%@ input a: bool\n%@ input b: bool\n" + OK
NUMBER = "%@ input n: int 0..\n" + OK
TABLE = "%@ input t: table(kind: enum(x, y), amount: int 0..)\n%@ output total: int\n"


def found(text, code=None, **options):
    findings = Policy.parse(text).lint(**options).findings
    return [item for item in findings if code in (None, item.code)]


def test_the_travel_policy_is_clean():
    result = Policy.load(TRAVEL).lint()
    assert (result.status, result.findings, bool(result)) == ("clean", (), False)


@pytest.mark.parametrize(
    "text, expected",
    [
        (NUMBER + "ok :- n(N), N > 5.\nok :- n(N), N < 0.", [("dead-rule", 4)]),
        (NUMBER + "ok :- n(N), N > 5.\n:- n(N), N * 2 = 7.", [("dead-rule", 4)]),
        (NUMBER + "ok :- n(N), N > 5.\nok :- n(N), N > 9.", [("redundant-rule", 4)]),
        (FLAGS + "ok :- a, not b.\nok :- a, b, not a.", [("dead-rule", 5)]),
        (FLAGS + "ok :- a, b.\nok :- a, not b.", [("unused-input", 2)]),
        (FLAGS + "ok :- a.\nbad :- a, b.\n:- bad.", [("conflict", 6)]),
        (FLAGS + "ok :- a.\nloop :- b, not loop.", [("conflict", 5)]),
        (FLAGS + "ok :- a.\n-ok :- b.", [("conflict", 4)]),
        (FLAGS + "ok :- a, not no.\nno :- b, not ok.", [("many-worlds", 3)]),
        (NUMBER + "ok :- n(N), 10 / N > 1.", [("fault", 3)]),
        (FLAGS + "%@ output v: int\nok :- a.\nv(1) :- b.", [("no-value", 4)]),
        (FLAGS + "ok :- a, not b.\nok :- b, not a.\nok :- a, b.\n%@ domain d\n:- a, b.", [("dead-rule", 6)]),
        (FLAGS + "ok :- a.\n:~ b. [1]", []),
    ],
)
def test_findings(text, expected):
    assert [(item.code, item.line) for item in found(text)] == expected


def test_a_conflict_names_its_rules_and_has_a_case_at_the_boundary():
    text = NUMBER + "{ ok }.\n%@ rule must\n:- n(N), N > 10, not ok.\n%@ rule never\n:- n(N), N < 12, ok."
    [conflict] = found(text, "conflict")
    assert "`must`" in conflict.message and "`never`" in conflict.message
    assert conflict.example == {"n": 11}
    assert Policy.parse(text).verdict("ok", conflict.example) == "inconsistent"


def test_two_values_are_one_fault_that_names_both_rules():
    text = "%@ input n: int\n%@ output v: int\n"
    text += "%@ rule p\nv(1) :- n(N), N <= 7.\n%@ rule q\nv(2) :- n(N), N >= 7."
    [fault] = found(text)
    assert (fault.code, fault.severity, fault.example) == ("fault", "error", {"n": 7})
    assert "`p`" in fault.message and "`q`" in fault.message


def test_a_domain_that_allows_nothing_is_a_conflict():
    [conflict] = found(FLAGS + "ok :- b.\n%@ domain d\n:- a.\n:- not a.", "conflict")
    assert "every case" in conflict.message


def test_a_written_choice_is_only_a_note():
    assert [(item.code, item.severity) for item in found(FLAGS + "{ ok } :- a, b.")] == [
        ("many-worlds", "info")
    ]


def test_inputs_that_the_domain_ties_together_are_not_both_unused():
    text = FLAGS + "ok :- a, b.\n%@ domain same\n:- a, not b.\n:- b, not a."
    assert len(found(text, "unused-input")) == 1


@pytest.mark.parametrize(
    "rules, merges",
    [
        ("total(S) :- S = #sum { A : t(_, _, A) }.", True),
        ("total(S) :- S = #sum { A, K : t(R, K, A) }.", True),
        ("total(S) :- S = #count { K : t(_, K, _) }.", True),
        ("c(A) :- t(_, x, A).\ntotal(S) :- S = #sum { A : c(A) }.", True),
        ("c(R, A * 2) :- t(R, x, A).\ntotal(S) :- S = #sum { A : c(_, A) }.", True),
        ("total(S) :- S = #sum { A, R : t(R, x, A); A, R + 1 : t(R, y, A) }.", True),
        ("total(0).\n:~ t(_, x, A). [A]", True),
        ("total(S) :- S = #sum { A, R : t(R, _, A) }.", False),
        ("c(R, A * 2) :- t(R, x, A).\ntotal(S) :- S = #sum { A, R : c(R, A) }.", False),
        (
            "k(x; y).\ns(K, S) :- k(K), S = #sum { A, R : t(R, K, A) }.\n"
            "total(T) :- T = #sum { S, K : s(K, S) }.",
            False,
        ),
        ("total(M) :- M = #max { 0; A : t(_, _, A) }.", False),
    ],
)
def test_keyless_sums(rules, merges):
    findings = parse_leniently(TABLE + rules).lint().findings
    keyless = [item for item in findings if item.code == "keyless-sum"]
    assert len(keyless) == merges
    assert not any("rows apart" in item.message for item in findings)
    for item in keyless:
        assert len(item.example["t"]) == 2 and "row 1 of `t` and row 2 of `t`" in item.message


@pytest.mark.parametrize(
    "preference", [":~ ok, n(N). [100/N]", "w(0,high). w(1,5). :~ ok, n(N), w(N,W). [W]"]
)
def test_a_preference_that_can_be_undefined(preference):
    [fault] = [f for f in found(f"%@ input n: int 0..9\n{OK}{{ ok }}.\n{preference}") if f.code == "fault"]
    assert (fault.line, fault.example) == (4, {"n": 0})


def test_an_unused_column():
    [unused] = found(TABLE + "total(S) :- S = #sum { A, R : t(R, _, A) }.")
    assert (unused.code, unused.name) == ("unused-input", "t.kind")


def test_what_only_a_long_table_shows_is_unchecked_and_never_clean():
    result = Policy.parse(
        "%@ input t: table(p: bool)\n" + OK + "ok.\n:- #count { R : t(R, true) } > 5000."
    ).lint()
    assert result.status == "undecided"
    assert {item.code for item in result.findings} == {"unchecked"}
    assert "0, 1, 2, 3 or 6 rows in `t`" in str(result)


@pytest.mark.parametrize(
    "rules, code, rows",
    [
        ("%@ output n: int 0..10\nn(N) :- N = #count { R : t(R,_) }.", "fault", 11),
        ("%@ output n: money(EUR) 0..5000\nn(N) :- N = #sum { A,R : t(R,A) }.", "fault", 11),
        (OK + "ok.\n:- #sum { A,R : t(R,A) } > 10000.", "conflict", 21),
    ],
)
def test_tables_grow_to_a_threshold(rules, code, rows):
    findings = found("%@ input t: table(amount: money(EUR) 0..500)\n" + rules)
    assert [len(item.example["t"]) for item in findings if item.code == code] == [rows]


def test_a_slow_check_does_not_starve_the_others():
    shares = []

    def slow(share):
        shares.append(share.seconds)
        share.deadline = 0
        share.check()

    unfinished = run_all({"slow": slow, "quick": lambda share: None}, Budget(1000))
    assert list(unfinished) == ["slow"] and "time limit of 1000 s" in unfinished["slow"]
    assert shares[0] <= 500 < shares[1]


def test_the_warnings_of_loading_are_findings():
    assert any("`b`" in item.message and item.severity == "warning" for item in found("a :- not b."))


@pytest.mark.parametrize(
    "text, flags, status",
    [
        (FLAGS + "ok :- a, b.", [], 0),
        (FLAGS + "ok :- a.", [], 1),
        (FLAGS + "ok :- a, b.", ["--timeout", "1e-9"], 5),
    ],
)
def test_the_command(tmp_path, text, flags, status):
    (tmp_path / "p.lp").write_text(text)
    run = CliRunner().invoke(main, ["lint", str(tmp_path / "p.lp"), "--json", *flags])
    findings = json.loads(run.stdout)["findings"]
    assert (run.exit_code, bool(findings)) == (status, bool(status))
    assert all({"code", "severity", "message", "line"} <= item.keys() for item in findings)


@pytest.mark.parametrize("chunk", seeds(1))
def test_against_brute_force(chunk):
    counts = Counter()
    problems = [problem for index in range(10) for problem in run_lint(f"{chunk}/{index}", counts)]
    assert not problems, "\n\n".join(problems[:3])
    assert counts["dead-rule"] and counts["unused-input"]
