"""Cases that each take one of the engine's rarer paths. The answers were worked out from the rules."""

import random
from itertools import product

import pytest

from asp_policy import Policy
from tests.seeds import seeds
from tests.sizes import ground_size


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
    assert ground_size(subject)[0] < 1000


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
    monkeypatch.setattr("asp_policy._reason.engine.Grounder", None)
    assert subject.check("not ok", {"x": 7}, given="y > 3").verdict == "valid"
    assert subject.decide({"y": 1}).outputs["ok"]["settled"] is False


def configurator(prices, low):
    parts = " ".join(
        f"part({kind},{n},{price})." for kind, some in enumerate(prices) for n, price in enumerate(some)
    )
    return policy(
        "input budget: int; output total: int",
        f"{parts} {low} {{ pick(K,N) : part(K,N,_) }} 1 :- part(K,_,_).\n"
        "total(T) :- T = #sum { P,K : pick(K,N), part(K,N,P) }. :- total(T), budget(B), T > B.",
    )


@pytest.mark.parametrize("seed", seeds(10))
def test_a_sum_over_groups_of_parts_matches_enumeration(seed):
    rng = random.Random(seed)
    prices = [rng.sample(range(-30, 90), rng.randint(2, 4)) for _ in range(4)]
    low, budget = rng.randint(0, 1), rng.randint(100, 250)
    totals = [
        sum(pick) for pick in product(*(some + [0] * (not low) for some in prices)) if sum(pick) <= budget
    ]
    total = configurator(prices, low).decide({"budget": budget}).outputs.get("total", {})
    assert (total.get("min"), total.get("max")) == (min(totals, default=None), max(totals, default=None))


def test_a_sum_over_forty_groups_of_parts_is_bounded_without_trying_them_all():
    rng = random.Random(0)
    prices = [rng.sample(range(1000, 90000), 5) for _ in range(40)]
    subject = configurator(prices, 1)
    assert subject.verdict(f"total >= {sum(map(min, prices))}", {"budget": 10**7}) == "valid"
    assert subject.verdict(f"total > {sum(map(min, prices))}", {"budget": 10**7}) == "open"
    assert subject.verdict("total <= 1600000", {"budget": 1_600_000}) == "valid"


def test_a_recursion_that_computes_is_grounded_with_the_known_facts():
    subject = policy(
        "input debt: int 0..; input pay: int 1..; output months: int",
        "left(0,L) :- debt(L). left(M+1,B+B/100-P) :- left(M,B), B > 0, pay(P)."
        "months(M) :- left(M,B), B <= 0.",
    )
    result = subject.check("months = 3", {"debt": 1000, "pay": 500})
    assert (result.verdict, result.facts) == ("valid", {"debt": 1000, "pay": 500})


def test_given_narrows_an_unknown_enough_to_try_each_value():
    subject = policy(
        "input arrive: date; input leave: date; output nights: int",
        "night(A..L-1) :- arrive(A), leave(L). nights(N) :- N = #count { X : night(X) }.",
    )
    nights = subject.decide({"arrive": "2026-12-21"}, "leave > 2026-12-21 and leave <= 2027-01-20").outputs[
        "nights"
    ]
    assert (nights["min"], nights["max"]) == (1, 30)


def test_bit_operations_on_narrow_unknowns():
    subject = policy("input a: int -9..999; input b: int 0..999; output x: int", "x(A^B) :- a(A), b(B).")
    values = [a ^ b for a in range(-9, 1000) for b in range(1000)]
    x = subject.decide().outputs["x"]
    assert (x["min"], x["max"]) == (min(values), max(values))


@pytest.mark.parametrize(
    "rules",
    [
        "sums(0,0). sums(I,B+A) :- sums(I-1,B), lines(I,_,A).",
        "pay(I); hold(I) :- lines(I,_,_).",
        "pay(I) :- lines(I,_,_), not hold(I). hold(I) :- lines(I,_,_), not pay(I).",
        "most(M) :- M = #max { A : lines(_,_,A) }, M != #inf.",
    ],
)
def test_an_omitted_table_that_nothing_relevant_reads(rules):
    subject = policy(
        f"{OMITTED}; output most: int; output sums: table(i: int, b: int)", f"ok :- vip. {rules}"
    )
    assert subject.verdict("ok", {"vip": True}) == "valid"


@pytest.mark.parametrize("rows", [3, 60])
def test_the_rules_cited_do_not_depend_on_the_size_of_a_table(rows):
    subject = policy(
        OMITTED,
        "%@ rule red\nbad :- lines(_,red,_).\n%@ rule dear\nbad :- lines(_,_,A), A > 5.\n"
        "%@ rule rest\nok :- not bad.",
    )
    result = subject.check("ok", {"lines": [{"kind": "green", "cost": 1}] * rows})
    assert (names(result.rules), result.minimal) == (["red", "dear", "rest"], True)


def test_inputs_that_only_a_domain_constraint_ties_in_are_not_asked_for():
    subject = policy(
        "input a: int 0..; input b: int 0..; input vip: bool; output seat: enum(x, y)",
        "1 { seat(x); seat(y) } 1. :- vip, seat(y).\n"
        "%@ domain tied\n:- a(A), b(B), B < A. :- vip, a(A), A < 50.",
    )
    assert names(subject.check("seat = x").missing) == ["vip"]
    assert subject.decide({"a": 3}).outputs["seat"]["missing"] == []


def test_one_output_that_is_undecided_does_not_unsettle_another():
    subject = policy(
        "input x: int 1..; input y: int 1..; output root: bool; output big: bool",
        "root :- x(X), y(Y), X*X = 2*Y*Y. big :- x(X), X > 0.",
    )
    result = subject.decide()
    assert (result.status, result.outputs["big"]) == ("undecided", {"settled": True, "value": True})


def test_a_comparison_with_no_value_says_so():
    result = policy("input late: bool; output fee: int", "fee(50) :- late.").check(
        "fee <= 100", {"late": False}
    )
    assert (result.verdict, result.no_value) == ("invalid", ("fee",))
    assert "fee has no value" in str(result)


def test_a_computing_rule_that_defeats_itself_is_cited():
    subject = policy("input x: int 0..3; output ok: bool", "ok.\n%@ rule liar\nn(2*X) :- x(X), not n(0).")
    result = subject.check("ok", {"x": 0})
    assert (result.verdict, names(result.rules), result.minimal) == ("inconsistent", ["liar"], True)


def test_what_an_omitted_table_is_computed_with_is_missing_too():
    subject = policy(
        f"{OMITTED}; input x: int 0..3",
        "charge(R,A+N) :- lines(R,_,A), x(N). ok :- #min { A : charge(R,A) } = 1.",
    )
    assert names(subject.check("ok").missing) == ["lines", "x"]


def test_a_rule_that_could_only_divide_by_zero_still_frees_its_number():
    subject = policy("input y: int 0..3; output n: int", "%@ rule ratio\nn(Y/(Y-Y)) :- y(Y), Y > 2.")
    result = subject.check("n = 1", {"y": 0})
    assert (result.verdict, names(result.rules)) == ("invalid", ["ratio"])


@pytest.mark.parametrize("body", ["y(A), y(B), A != B", "y(A), y(A+1), y(B)"])
def test_a_rule_whose_body_never_holds_still_frees_its_head(body):
    subject = policy("input y: int 0..3; output n: int", f"%@ rule never\nn(A+B) :- {body}.")
    assert names(subject.check("n = null").rules) == ["never"]


def test_a_claim_that_needs_no_table_cites_no_rule_about_its_rows():
    policy = Policy.parse("""
        %@ input member: bool
        %@ input items: table(price: int 0..9, count: int 1..9)
        %@ output welcome: bool
        %@ output total: int
        %@ rule members
        welcome :- member.
        %@ rule bill
        total(S) :- welcome, S = #sum { P / C, I : items(I, P, C) }.
    """)
    result = policy.check("welcome", {"member": True, "items": [{"price": 4, "count": 2}]})
    assert (result.facts, [rule.name for rule in result.rules]) == ({"member": True}, ["members"])
    assert result.minimal
