"""Cases that each take one of the engine's rarer paths. The answers were worked out from the rules."""

import pytest

from asp_policy import Policy


def policy(declarations, rules):
    return Policy.parse("".join(f"%@ {line.strip()}\n" for line in declarations.split(";")) + rules)


def names(items):
    return [item.name for item in items]


def test_a_fact_can_make_an_avoidable_violation_unavoidable():
    subject = policy(
        "input fine: bool; input strict: bool; output ok: bool",
        "ok. { warned }. warned :- fine. :- warned, strict.",
    )
    assert subject.verdict("ok", {"fine": False}) == "valid"
    result = subject.check("ok", {"fine": True})
    assert (result.verdict, names(result.missing), result.fails_when.outputs) == ("open", ["strict"], None)


def test_independent_choices_are_not_enumerated_together():
    inputs = ";".join(f"input want{n}: bool" for n in range(40))
    rules = "".join(f"{{ has{n} }}. :- want{n}, not has{n}. :- has{n}, not want{n}.\n" for n in range(40))
    assert policy(f"{inputs}; output ok: bool", rules + "ok.").verdict("ok") == "valid"


def test_an_odd_loop_breaks_a_completion_and_is_named():
    result = policy("input a: bool; output ok: bool", "ok.\n%@ rule liar\np :- a, not p.").check("ok")
    assert (result.verdict, result.fails_when.facts) == ("open", {"a": True})
    assert "`liar`" in result.reason


OMITTED = "input lines: table(kind: enum(red, green), cost: int 0..9); input vip: bool; output ok: bool"


@pytest.mark.parametrize(
    ("rules", "verdict"),
    [
        ("has(K) :- lines(_,K,_). both :- has(red), has(green). ok :- not both.", "open"),
        ("n(1..2). has(N) :- lines(_,_,A), n(N), A = N. both :- has(1), has(2). ok :- not both.", "open"),
        ("ok :- vip. ok :- lines(_,red,_).", "valid"),
        ("ok :- not vip, lines(_,red,_).", "invalid"),
        ("ok :- #sum { A,R : lines(R,_,A) } >= 0.", "valid"),
        ("ok :- #count { R : lines(R,_,_) } < 1000.", "undecided"),
        ("ok. 1 { pick(1..2) } 1. :- lines(_,_,A), pick(A).", "open"),
    ],
)
def test_an_omitted_table_may_have_any_rows(rules, verdict):
    result = policy(OMITTED, rules).check("ok", {"vip": True})
    assert result.verdict == verdict
    assert names(result.missing) == ([] if verdict in ("valid", "invalid") else ["lines"])


def test_a_recursion_that_an_input_ends_is_grounded_for_each_value():
    subject = policy(
        "input n: int 0..30; output top: int",
        "step(0). step(X+1) :- step(X), not stop(X). stop(N) :- n(N). top(M) :- M = #max { X : step(X) }.",
    )
    assert subject.verdict("top = n") == "valid"
    assert subject.decide({"n": 7}).outputs["top"]["value"] == 7


def test_a_recursion_on_a_wide_unknown_names_the_rule_and_the_fact():
    subject = policy(
        "input n: int 0..; output ok: bool",
        "%@ rule down\nleft(N) :- n(N). left(N-1) :- left(N), N > 0. ok :- left(0).",
    )
    assert subject.verdict("ok", {"n": 50}) == "valid"
    result = subject.check("ok")
    assert (result.verdict, names(result.missing)) == ("undecided", ["n"])
    assert "`down`" in result.reason


def test_trouble_in_a_part_that_the_claim_ignores_does_not_matter():
    subject = policy("input n: int 0..; input a: bool; output ok: bool", "slot(1..N) :- n(N). ok :- a.")
    assert subject.check("ok", {"a": True, "n": 3}).facts == {"a": True}


def test_arithmetic_that_is_not_linear_names_the_rule_and_the_facts():
    subject = policy(
        "input x: int 1..; input y: int 1..; output ok: bool", "%@ rule root\nok :- x(X), y(Y), X*X = 2*Y*Y."
    )
    result = subject.check("ok")
    assert result.verdict == "undecided"
    assert "`root`" in result.reason
    assert set(names(result.missing)) <= {"x", "y"} and result.missing


def test_a_narrow_factor_keeps_a_product_decidable():
    subject = policy(
        "input months: int 1..480; input payment: int 0..; output total: int",
        "total(M*P) :- months(M), payment(P).",
    )
    assert subject.verdict("total >= payment") == "valid"


def test_sixteen_optional_discounts_stay_small():
    inputs = ";".join(f"input d{n}: bool" for n in range(16))
    steps = "".join(
        f"p{n + 1}(P*{99 - n}/100) :- p{n}(P), d{n}. p{n + 1}(P) :- p{n}(P), not d{n}.\n" for n in range(16)
    )
    subject = policy(f"input p0: int 0..1000000000; {inputs}; output due: int", steps + "due(P) :- p16(P).")
    lowest = 10**9
    for n in range(16):
        lowest = lowest * (99 - n) // 100
    due = subject.decide({"p0": 10**9}).outputs["due"]
    assert (due["min"], due["max"]) == (lowest, 10**9)
    assert subject._ground_size()[0] < 1000


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("a(A), @add_months(A,1) - A >= 28", "valid"),
        ("a(A), @add_months(A,1) - A >= 29", "open"),
        ("a(A), @add_months(A,12) - A <= 366", "valid"),
        ("a(A), @add_months(A,48) - A = 1461", "open"),  # not across 2100
        ("a(A), @add_months(@add_months(A,1),-1) = A", "open"),
        ("a(A), b(B), @add_months(A,@months_between(A,B)) <= B", "valid"),
        ("a(A), b(B), A <= B, @add_months(A,3) > @add_months(B,3)", "invalid"),
        ("a(A), b(B), B - A > 6600, @years_between(A,B) < 18", "invalid"),
    ],
)
def test_the_calendar_is_exact_for_unknown_dates(body, verdict):
    assert policy("input a: date; input b: date; output ok: bool", f"ok :- {body}.").verdict("ok") == verdict


def test_a_copied_number_is_any_number_once_its_rule_is_set_aside():
    result = policy("input x: int 0..3; output score: int", "%@ rule copy\nscore(X) :- x(X).").check(
        "score > 3"
    )
    assert (result.verdict, names(result.rules)) == ("invalid", ["copy"])


def test_a_string_that_only_given_mentions():
    subject = policy("input badge: string; output ok: bool", "ok :- badge(B).")
    assert subject.check("ok", given='badge = "b 2"').verdict == "valid"


def test_a_policy_is_grounded_once(monkeypatch):
    subject = policy("input x: int 0..; input y: int 0..; output ok: bool", "ok :- x(X), y(Y), X > 2*Y.")
    subject.check("ok", {"x": 5, "y": 1})
    monkeypatch.setattr("asp_policy._engine.engine.Grounder", None)
    assert subject.check("not ok", {"x": 7}, given="y > 3").verdict == "valid"
    assert subject.decide({"y": 1}).outputs["ok"]["settled"] is False
