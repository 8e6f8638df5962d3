"""`diff` on edits whose effect is known."""

import json
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main
from tests.property.analysis import run_diff
from tests.seeds import seeds

RULES = Path(__file__).parents[2] / "rules"
TRAVEL, MORTGAGE = ((RULES / f"{name}.lp").read_text() for name in ("travel", "mortgage"))
OK = "%@ output ok: bool\n"
PAIR = "%@ output p: bool\n%@ output q: bool\n"
TABLE = "%@ input t: table(amount: int 0.., paid: bool)\n" + OK
ITEMS = "%@ input items: table(kind: enum(meal, taxi), amount: int 0..50000)\n" + OK


def diff(old, new):
    return Policy.parse(old).diff(Policy.parse(new))


def after(text, before, replacement):
    assert before in text
    return diff(text, text.replace(before, replacement))


def brief(result):
    return [(item.kind, item.output, item.old, item.new) for item in result.differences]


@pytest.mark.parametrize(
    "before, replacement, name, value, rule",
    [
        ("M < 6", "M <= 6", "tenure_months", 6, "six_months"),
        ("M < 6", "M < 0", "tenure_months", 5, "six_months"),
        ("C > 1000", "C >= 1000", "cost_eur", "1000.00", "cost"),
        ("C > 1000", "C > 2000", "cost_eur", "1000.01", "cost"),
    ],
)
def test_a_moved_threshold_is_shown_at_its_boundary(before, replacement, name, value, rule):
    result = after(TRAVEL, before, replacement)
    assert (result.equivalent, bool(result)) == (False, False)
    assert [item.output for item in result.differences] == ["trip_approved", "booking_allowed"]
    for item in result.differences:
        assert item.facts[name] == value
        assert item.old_rules[0].name == item.new_rules[0].name == rule
        assert Policy.parse(TRAVEL).decide(item.facts).outputs[item.output]["value"] == item.old != item.new


@pytest.mark.parametrize(
    "text, before, replacement",
    [
        (TRAVEL, "M < 6", "M + 1 <= 6"),
        (TRAVEL, "refused", "denied"),
        (MORTGAGE, "O > 0.43 * I", "O >= 0.43 * I + 0.0001"),
        (MORTGAGE, "#sum { M,R : debts(R,_,M,false) }", "#sum { X,Y : debts(Y,_,X,false) }"),
        (MORTGAGE, "debts(R,_,M,false)", "debts(R,_,M,C), C != true"),
        (MORTGAGE, "other_debt", "debt_total"),
        (ITEMS + "x_a(A) :- items(_,_,A).\nx_b(A) :- x_a(A), A > 5.\nok :- x_b(_).", "x_", "y_"),
        ("%@ input n: int 0..9\n" + OK + "{ ok }.\n:~ ok, n(N). [100/N]", "100/N", "100/(N*1)"),
        (OK + "{ on(1..40) }.\nok :- #count { X : on(X) } > 3.", "> 3", ">= 4"),
        (OK + "{ ok }.", "{ ok }.", "ok :- not no.\nno :- not ok."),
        (OK + "{ ok }.\n:~ ok. [1@1]", "1@1", "1@5"),
    ],
)
def test_equivalent(text, before, replacement):
    result = after(text, before, replacement)
    assert (result.equivalent, result.differences, result.reason, bool(result)) == (True, (), None, False)


def test_dates_in_a_case_are_of_our_time():
    approved = after(MORTGAGE, "L > V", "L >= V").differences[0]
    assert "1970" <= approved.facts["born_on"] < approved.facts["applied_on"] < "2071"


def test_a_difference_in_a_table_gets_rows():
    text = TABLE + "ok :- #sum { A, R : t(R, A, true) } > 0, #count { R : t(R, _, _) } > 2."
    [item] = after(text, "> 2", "> 3").differences
    assert (len(item.facts["t"]), item.old, item.new) == (3, True, False)


def test_a_difference_that_needs_a_long_table_is_not_called_equivalent():
    result = after(TABLE + "ok :- #count { R : t(R, _, true) } > 5000.", "5000", "5001")
    assert result.equivalent is None and "rows in `t`" in result.reason


@pytest.mark.parametrize(
    "rules, before, replacement, rows",
    [
        ("ok :- #count { R : items(R,_,_) } > 20.", "20", "21", 21),
        ("most(30).\nn(N) :- N = #count { R : items(R,_,_) }.\nok :- n(N), most(M), N > M.", "30", "31", 31),
        ("ok :- #sum { A,R : items(R,_,A) } > 1000000.", "1000000", "1000001", 21),
    ],
)
def test_tables_grow_to_a_threshold(rules, before, replacement, rows):
    [item] = after(ITEMS + rules, before, replacement).differences
    assert (len(item.facts["items"]), item.old, item.new) == (rows, True, False)


@pytest.mark.parametrize(
    "rules, before, replacement, equivalent",
    [
        ("ok :- items(_,meal,A), A > 5000.", "> 5000", ">= 5001", True),
        ("ok :- items(_,meal,A), A > 5000.", "> 5000", ">= 5000", False),
        ("ok :- items(_,meal,A), A > 5000.", "meal,A)", "K,A), K != taxi", True),
        ("%@ input cap: int\nok :- items(_,_,A), cap(C), A > C.", "A > C", "A >= C + 1", True),
        ("ok :- #sum { A,R : items(R,_,A), A > 7 } > 90.", "A > 7", "A >= 8", True),
        ("ok :- #sum { A,R : items(R,_,A), A > 7 } > 90.", "A,R :", "2 * A,R :", False),
        ("ok :- items(R,_,A), items(S,_,B), R < S, A = B.", "R < S", "R + 1 <= S", True),
        ("ok :- items(R,_,A), items(S,_,B), R < S, A = B.", "R < S", "R <= S", False),
        ("ok :- items(R,_,_), R > 0.", "R > 0", "R = 1, R < 0", False),
        ("ok :- #count { R : items(R,_,_) } > 20.", "> 20", ">= 21", True),
        ("ok :- #count { R : items(R,_,_) } > 20.", "> 20", ">= 19", False),
        ("ok :- N = #sum { A,R : items(R,_,A) }, N < 20.", "< 20", "<= 19", True),
        ("ok :- N = #sum { A,R : items(R,_,A) }, N < 20.", "< 20", "<= 21", False),
        ("ok :- items(R,meal,_), R > 0.", "R > 0", "R < 3", False),
        ("ok :- items(_,meal,_).", "items(_,meal,_).", "items(_,meal,_), items(_,taxi,_).", False),
        ("ok :- items(_,K,_), #count { R : items(R,K,_) } > 1.", "R,K,_", "R,_,_", False),
    ],
)
def test_an_edit_to_a_test_on_rows(rules, before, replacement, equivalent):
    assert after(ITEMS + rules, before, replacement).equivalent is equivalent


@pytest.mark.parametrize(
    "text, before, replacement, equivalent",
    [
        ("p(1..3). #show p/1. #show X : p(X), X > 1.", "> 1", "> 2", None),
        ("p(1..3). #show p/1. #show 7.", "#show 7.", "", None),
        ("p(1..3). #show p/1. #show X : p(X),\nX > 1.", "> 1", "> 2", None),
        ("p(1..3). #show. #show X : p(X).", "1..3", "1..4", None),
        ("#const k = 1. p(1..3). #show X : p(X), X > k.", "k = 1", "k = 2", None),
        ("p(1..3). #show p/1. #show X : p(X), X > 1.", "1..3", "1;2;3", True),
    ],
)
def test_a_shown_term_with_no_name(text, before, replacement, equivalent):
    assert after(text, before, replacement).equivalent is equivalent


@pytest.mark.parametrize(
    "addition, kind, new",
    [
        ("%@ domain d\n:- n(3).", "scope", "excluded"),
        ("%@ rule d\n:- n(3).", "breaking", "conflict"),
        ("%@ rule d\nx :- n(N), 1 / (N - 3) > 0.", "breaking", "fault"),
    ],
)
def test_a_case_that_only_one_side_rules_out(addition, kind, new):
    text = "%@ input n: int\n" + OK + "ok :- n(1).\n"
    result = diff(text, text + addition)
    assert brief(result) == [(kind, None, "ok", new)]
    assert (result.differences[0].facts, result.differences[0].new_rules[0].name) == ({"n": 3}, "d")


def test_possible_values_are_compared_and_not_only_their_ends():
    text = "%@ output v: int\n1 { v(1..3) } 1.\n"
    [item] = diff(text, text + "%@ rule gap\n:- v(2).").differences
    assert (item.only_in, item.outputs, item.new_rules[0].name) == ("old", {"v": 2}, "gap")


def test_outputs_that_go_together():
    result = diff(PAIR + "{ p }.\nq :- p.", PAIR + "{ p }.\nq :- not p.")
    assert brief(result) == [("combination", None, "possible", "impossible")]


@pytest.mark.parametrize(
    "rules, before, replacement, old",
    [
        ("{ ok }.\n:~ ok, n(N), N > 0. [100/N]", ", N > 0", "", [0]),
        ("ok :- n(1).\n:~ n(N). [0/(N+1)]", "(N+1)", "N", [0]),
        ("{ ok }.\nw(0,0).\n:~ ok, n(N), w(N,W). [W]", "w(0,0)", "w(0,high). w(-1,1)", [0]),
    ],
)
def test_a_preference_that_is_undefined_on_one_side(rules, before, replacement, old):
    result = after("%@ input n: int 0..9\n" + OK + rules, before, replacement)
    assert brief(result) == [("cost", None, old, "undefined")]
    assert result.differences[0].facts == {"n": 0} and "a preference is at fault" in str(result)


def test_a_renamed_helper_that_is_also_edited():
    text = ITEMS + "big :- items(_,_,A), A > 5.\nok :- big."
    assert diff(text, text.replace("big", "large").replace("> 5", "> 6")).equivalent is False


def test_a_new_range_of_dates_is_a_change():
    result = after("%@ input d: date 2020-01-01..2030-01-01\n" + OK + "ok :- d(_).", "2030", "2029")
    assert [change.new for change in result.changes] == ["date 2020-01-01..2029-01-01"]


def test_a_case_is_kept_when_there_is_no_time_to_tidy_it(monkeypatch):
    monkeypatch.setattr("asp_policy._reason.matching._RESERVED", 2)
    [item] = after("%@ input n: int 0..\n" + OK + "ok :- n(N), N > 5.", "> 5", "> 50").differences
    assert 5 < item.facts["n"] <= 50


def test_costs():
    [item] = after(OK + "{ ok }.\n:~ ok. [2]", "[2]", "[3]").differences
    assert (item.kind, item.outputs, item.old, item.new) == ("cost", {"ok": True}, [2], [3])


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("int 0..9", "int 0..8", [({"n": 9}, "ok", "rejected")]),
        ("int 0..9", "number(1) 0..9", [({"n": "0.1"}, "rejected", "ok")]),
        ("enum(x, y)", "enum(y, x, z)", [({"n": "z"}, "rejected", "ok")]),
        ("set(x, y)", "set(x)", [({"n": ["y"]}, "ok", "rejected")]),
        ("date", "enum(x, y)", [({"n": "1970-01-01"}, "ok", "rejected")]),
        ("enum(x, y)", "enum(y, x)", []),
    ],
)
def test_a_retyped_input(old, new, expected):
    result = diff(*(f"%@ input n: {kind}\n{OK}ok :- n(_)." for kind in (old, new)))
    assert [(item.facts, item.old, item.new) for item in result.differences] == expected
    assert result.equivalent is (not expected)
    assert result.to_dict()["changes"][0]["change"] == "retyped"


def test_a_new_scale_is_compared_in_the_users_units():
    old = "%@ input n: number(1)\n" + OK + "ok :- n(N), N > 5."
    new = old.replace("(1)", "(2)")
    assert [item.kind for item in diff(old, new).differences] == ["scope"]
    assert diff(old, new.replace("5", "0.5")).differences[1].facts == {"n": "0.6"}
    assert diff("%@ output v: number(1)\nv(1.5).", "%@ output v: number(2)\nv(1.50).").equivalent is True
    assert brief(after("%@ output v: number(1)\nv(1.5).", "1)\nv(1.5", "2)\nv(0.15")) == [
        ("value", "v", "1.5", "0.15")
    ]


def test_a_bound_may_move_from_the_type_to_the_domain():
    rule = OK + "ok :- n(1).\n"
    result = diff(
        "%@ input n: int 0..5\n" + rule, "%@ input n: int 0..\n" + rule + "%@ domain d\n:- n(N), N > 5."
    )
    assert result.equivalent is True and len(result.changes) == 1


def test_columns_are_matched_by_name():
    swapped = "%@ input t: table(paid: bool, amount: int 0..)\n" + OK
    assert not diff(TABLE + "ok :- t(_, 3, true).", swapped + "ok :- t(_, true, 3).").differences
    [item] = diff(TABLE + "ok :- t(_, 3, true).", swapped + "ok :- t(_, _, 3).").differences
    assert item.facts == {"t": [{"amount": 3, "paid": False}]}


def test_an_added_input_differs_only_where_it_matters():
    old = "%@ input a: bool\n" + OK + "ok :- a."
    new = "%@ input b: bool\n" + old
    assert diff(old, new).equivalent is True
    assert "input b was added: bool" in str(diff(old, new))
    assert diff(old, new + "\nok :- b.").differences[0].facts == {"a": False, "b": True}


def test_added_removed_and_retyped_outputs():
    result = diff(PAIR + "p. q.", "%@ output q: int\n%@ output r: bool\nq(1). r.")
    assert brief(result) == [
        ("removed", "p", True, None),
        ("retyped", "q", True, 1),
        ("added", "r", None, True),
    ]
    assert "there is no such output" in str(result)


def test_another_time_zone_is_never_equivalent():
    text = '%@ policy p\n%@   timezone "Europe/Berlin"\n%@ input at: datetime\n' + OK + "ok :- at(_)."
    result = after(text, "Europe/Berlin", "Asia/Tokyo")
    assert result.equivalent is None and "time zone" in result.reason


@pytest.mark.parametrize(
    "replacement, flags, status, equivalent",
    [("M + 1 <= 6", [], 0, True), ("M <= 6", [], 1, False), ("M <= 6", ["--timeout", "1e-9"], 5, None)],
)
def test_the_command(tmp_path, replacement, flags, status, equivalent):
    (tmp_path / "new.lp").write_text(TRAVEL.replace("M < 6", replacement))
    run = CliRunner().invoke(
        main, ["diff", str(RULES / "travel.lp"), str(tmp_path / "new.lp"), "--json", *flags]
    )
    assert (run.exit_code, json.loads(run.stdout)["equivalent"]) == (status, equivalent)


@pytest.mark.parametrize("chunk", seeds(1))
def test_against_brute_force(chunk):
    counts = Counter()
    problems = [problem for index in range(12) for problem in run_diff(f"{chunk}/{index}", counts)]
    assert not problems, "\n\n".join(problems[:3])
    assert counts["equivalent True"] and counts["equivalent False"]
