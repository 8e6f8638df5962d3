"""The compiled path: that it is taken, that it checks its input, and that it changes nothing."""

import enum
import json
import random
import re
from calendar import monthrange
from collections import OrderedDict, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path
from unittest.mock import Mock

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._backends import python
from asp_policy._backends.asp import ClingoSolver
from asp_policy._reason import verdicts
from bench.test_samples import SAMPLES, UNKNOWN, draw
from bench.workload import CLAIM, cases, expected_verdict, policy_text
from tests.property.compiled import compiling_at_once

RULES = Path(__file__).parents[2] / "rules"
EVERY_TYPE = """
%@ policy kinds
%@   timezone "Europe/Berlin"
%@ input flag: bool
%@ input count: int -5..5
%@ input price: money(EUR) 0..1000
%@ input day: date
%@ input moment: datetime
%@ input tier: enum(gold, on_time)
%@ input extras: set(wifi, meal)
%@ input code: string
%@ input other: string
%@ input unread: int 0..9
%@ input lines: table(amount: number(1) 0.., paid: bool)
%@ output score: int
part(1) :- flag.
part(2) :- count(N), N / 2 < 0.
part(4) :- price(P), P > 19.99.
part(8) :- day(D), @add_months(D, 1) > @date("2026-02-27").
part(16) :- moment(M), @hour(M) > 9.
part(32) :- tier(on_time).
part(64) :- extras(wifi).
part(128) :- code(C), other(C).
part(256) :- code("HAT").
part(512) :- #sum { A,R : lines(R,A,false) } > 2.
score(S) :- S = #sum { P : part(P) }.
"""
PLAIN = {
    "flag": True, "count": -2, "price": "19.99", "day": "2026-01-31", "moment": "2026-01-31T09:00:00Z",
    "tier": "gold", "extras": ["wifi"], "code": "a", "other": "a", "unread": 3,
    "lines": [{"amount": 2.5, "paid": False}],
}  # fmt: skip


class Tier(enum.StrEnum):
    ON_TIME = "on_time"


ODD_VALUES = [
    None, True, False, 0, 1, -1, -2, 6, 10, 20, 1001, 10**200, 1.0, 2.5, 19.99, 19.995, 20.01, -0.0, 1e9,
    float("nan"), float("inf"), Decimal("20.00"), "", "1", "true", "19.99", "20.00", "20.0", ".20", "1.2.00",
    *map(Decimal, ["20", "19.9", "19.990", "19.991", "-1", "2E+1", "1E-9", "NaN", "0.00"]),
    "-1.00", "２０.００", "1_0.00", " 20.00", "20,00", "2026-01-27", "2026-02-30", "0001-01-01", "2026-W05-6",
    "20260131", "2026-01-31T09:00:00", date(2026, 1, 28), datetime(2026, 1, 31, 9), "gold", "On Time",
    Tier.ON_TIME, "HAT", "a\0", b"a", [], ["meal"], ["Wifi"], ["tea"], [None], [[]], ("wifi",), {"wifi"}, {},
    {"wifi": 1}, [{"amount": 1, "paid": False}], [{"amount": 1}], [{"amount": 9, "paid": 0}],
    [{"amount": 9, "payd": False}], [{"amount": 9, "paid": False, "more": 1}],
    [{"amount": "0.25", "paid": True}],
]  # fmt: skip


def both(text):
    return Policy.parse(text), Policy.parse(text, compiled=False)


def outcome(call, *arguments, **options):
    try:
        result = call(*arguments, **options)
    except PolicyError as error:
        return str(error)
    return result.to_dict() if hasattr(result, "to_dict") else result


@pytest.fixture
def no_solver(monkeypatch):
    def forbid():
        monkeypatch.setattr(ClingoSolver, "_run", lambda *_, **__: pytest.fail("the solver was asked"))

    return forbid


@pytest.fixture
def generated(monkeypatch):
    texts, build = [], python.Function.function
    monkeypatch.setattr(python.Function, "function", lambda self: texts.extend(self._lines) or build(self))
    return texts


@pytest.fixture(scope="module")
def warm():
    on, off = both(EVERY_TYPE)
    claims = [f"score >= {bound}" for bound in (735, 736, 737, 739)] + ["score = 731"]
    for claim in claims * 2:
        on.verdict(claim, PLAIN)
    assert all(on._entry_for[claim][None](PLAIN) is not None for claim in claims)
    return on, off, claims


@pytest.mark.parametrize("name", PLAIN)
def test_every_spelling_and_every_bad_fact_is_met_as_before(warm, name):
    on, off, claims = warm
    for value in ODD_VALUES:
        facts = PLAIN | {name: value}
        expected = [outcome(off.verdict, claim, facts) for claim in claims]
        assert [outcome(on.verdict, claim, facts) for claim in claims] == expected, value


def test_the_facts_as_a_whole_are_checked(warm):
    on, off, claims = warm
    renamed = {name.replace("unread", "unraed"): value for name, value in PLAIN.items()}
    for facts in (
        PLAIN | {"more": 1},
        renamed,
        defaultdict(int, renamed),
        OrderedDict(PLAIN),
        list(PLAIN),
        None,
    ):
        assert outcome(on.verdict, claims[0], facts) == outcome(off.verdict, claims[0], facts)
    for timeout in 0, -1, True, "1", float("nan"):
        assert "timeout" in outcome(on.verdict, claims[0], PLAIN, timeout=timeout)
    assert on.verdict(claims[0], PLAIN, "count > 0") == "inconsistent"
    assert "claim" in outcome(on.verdict, [claims[0]], PLAIN)


def test_no_text_of_a_user_becomes_code(generated):
    text = """
    %@ input import_os: string "'); raise SystemExit #"
    %@ input lambda: enum(exec, eval)
    %@ input globals: table(getattr: string, open: bool)
    %@ output breakpoint: bool
    breakpoint :- import_os("\\"); raise SystemExit #"), lambda(exec), globals(_,"{0}",true).
    """
    facts = {
        "import_os": '"); raise SystemExit #',
        "lambda": "exec",
        "globals": [{"getattr": "{0}", "open": True}],
    }
    on, off = both(text)
    for _ in range(3):
        assert on.verdict("breakpoint", facts) == "valid"
        assert on.check("breakpoint", facts) == off.check("breakpoint", facts)
    words = set(re.findall(r"[A-Za-z]{2,}", "\n".join(generated)))
    assert "facts" in words
    assert not words & {"import", "os", "lambda", "exec", "globals", "getattr", "open", "breakpoint", "raise"}


def test_generated_text_with_a_quote_is_refused():
    code = python.Function()
    code.add("return 'text'")
    with pytest.raises(ValueError, match="character"):
        code.function()


def test_switched_off_nothing_is_generated(generated):
    policy = Policy.parse(EVERY_TYPE, compiled=False)
    for facts in [PLAIN, PLAIN | {"price": None}] * 2:
        policy.verdict("score > 730", facts), policy.check("score > 0", facts), policy.decide(facts)
    assert generated == []


@pytest.mark.parametrize("size", [10, 150])
def test_the_workload_needs_no_solver(size, no_solver):
    on, off = both(policy_text(size))
    explained = [off.check(CLAIM, facts) for facts in cases(0.0)[:8]]
    no_solver()
    with compiling_at_once():
        for facts in cases(0.0) + cases(0.3):
            assert on.verdict(CLAIM, facts) == expected_verdict(size, facts)
        assert [on.check(CLAIM, facts) for facts in cases(0.0)[:8]] == explained
        assert on.decide(cases(0.0)[0]).outputs["approved"]["value"] == (explained[0].verdict == "valid")


@pytest.mark.parametrize(("name", "claim"), [("mortgage", "approved"), ("baggage", "total <= 2000")])
def test_arithmetic_dates_and_tables_need_no_solver(name, claim, no_solver):
    on, off = both((RULES / f"{name}.lp").read_text("utf-8"))
    given = [json.loads((RULES / f"{name}.{kind}.json").read_text("utf-8")) for kind in ("valid", "invalid")]
    expected = [(off.verdict(claim, facts), off.decide(facts)) for facts in given]
    no_solver()
    with compiling_at_once():
        assert [(on.verdict(claim, facts), on.decide(facts)) for facts in given] == expected


def test_a_long_table_is_compiled_once_its_length_recurs():
    policy = Policy.parse(
        "%@ input lines: table(amount: int 0..)\n%@ output ok: bool\nok :- #sum { A,R : lines(R,A) } <= 6000."
    )
    for amount in 100, 101, 99, 102:
        facts = {"lines": [{"amount": amount}] * 60}
        assert policy.verdict("ok", facts) == ("valid" if amount <= 100 else "invalid")
    assert policy._entry_for["ok"][None](facts) == "invalid"


def test_the_code_that_is_kept_has_a_bound(monkeypatch):
    monkeypatch.setattr("asp_policy._reason.entries._MOST_SIZE", 100)
    policy = Policy.parse("%@ input n: int")
    for bound in range(100):
        assert {policy.verdict(f"n < {bound}", {"n": 50}) == "valid" for _ in range(3)} == {bound > 50}
    assert 0 < len(policy._entry_for) < 50


def test_a_value_that_shapes_the_program_is_not_compiled_in():
    policy = Policy.parse("%@ input n: int 0..\n%@ output ok: bool\np(1..N) :- n(N).\nok :- p(100).")
    assert [policy.verdict("ok", {"n": n}) for n in (100, 100, 100, 99)] == ["valid"] * 3 + ["invalid"]


def test_recursion_without_negation_is_compiled(no_solver):
    names = [f"e{a}{b}" for a in range(4) for b in range(4) if a != b]
    text = "".join(f"%@ input {name}: bool\n" for name in names) + "%@ output joined: bool\n"
    text += "".join(f"edge({name[1]},{name[2]}) :- {name}.\n" for name in names)
    on, off = both(text + "at(0). at(Y) :- at(X), edge(X,Y). joined :- at(3), not at(2).")
    rng = random.Random(0)
    given = [{name: rng.random() < 0.3 for name in names if rng.random() < known} for known in [1, 0.8] * 60]
    expected = [off.verdict("joined", facts) for facts in given]
    no_solver()
    with compiling_at_once():
        assert [on.verdict("joined", facts) for facts in given] == expected
    assert set(expected) == {"valid", "invalid", "open"}


def test_a_long_chain_of_exceptions_compiles():
    text = "".join(f"%@ input c{n}: bool\n" for n in range(3)) + "%@ output p0: bool\np600 :- c0.\n"
    policy = Policy.parse(text + "".join(f"p{n} :- c{n % 3}, not p{n + 1}.\n" for n in range(600)))
    facts = {"c0": True, "c1": True, "c2": True}
    assert [policy.verdict("p0", facts) for _ in range(3)] == ["valid"] * 3
    assert policy._entry_for["p0"][None](facts) == "valid"


def test_threads_that_compile_together_agree():
    policy, given = Policy.parse(policy_text(30)), cases(0.0)[:60] + cases(0.3)[:60]
    alone = Policy.parse(policy_text(30), compiled=False)
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda facts: policy.verdict(CLAIM, facts), given))
        explained = list(pool.map(lambda facts: policy.check(CLAIM, facts), given[:24]))
    assert found == [expected_verdict(30, facts) for facts in given]
    assert explained == [alone.check(CLAIM, facts) for facts in given[:24]]


@pytest.mark.parametrize(("function", "days"), [("months", 30), ("years", 365)])
@pytest.mark.parametrize("count", [0, 1, 2, 4, 18])
def test_a_bound_on_months_or_years_is_exact_around_every_month_end(function, days, count):
    policy = Policy.parse(
        "%@ input a: date\n%@ input b: date\n%@ output ok: bool\n"
        f"ok :- a(A), b(B), @{function}_between(A,B) >= {count}."
    )
    for start in (date(2023, 1, 1) + timedelta(n) for n in range(731)):
        if start.day in (1, 28, 29, 30, 31):
            year, month = divmod(12 * start.year + start.month - 1 + count * round(days / 30), 12)
            due = date(year, month + 1, min(start.day, monthrange(year, month + 1)[1]))
            found = [policy.verdict("ok", {"a": start, "b": due + timedelta(n)}) for n in (-1, 0)]
            assert found == ["invalid", "valid"], start


def test_a_query_with_little_time_does_not_pay_for_compiling(generated, monkeypatch):
    monkeypatch.setattr("asp_policy._reason.verdicts._SECONDS_PER_NODE", 1)
    policy, facts = Policy.parse(policy_text(10)), cases(0.0)[0]
    for _ in range(3):
        assert policy.verdict(CLAIM, facts, timeout=20) == policy.check(CLAIM, facts, timeout=20).verdict
    assert generated == []
    assert policy.verdict(CLAIM, facts, timeout=1000) == expected_verdict(10, facts)
    assert policy._entry_for[CLAIM][None](facts) == expected_verdict(10, facts)


EVERY_OUTPUT = """
%@ input n: int -2000..2000
%@ input price: money(EUR)
%@ input day: date
%@ input moment: datetime
%@ input code: optional string
%@ output flag: bool
%@ output whole: int ..1000
%@ output amount: money(EUR)
%@ output fine: number(6)
%@ output third: number
%@ output due: date
%@ output later: datetime
%@ output label: string
%@ output tier: enum(gold, basic)
%@ output marks: set(odd, large, even)
%@ output codes: set(string)
%@ output fixed: table(step: int, kind: enum(a, b))
%@ output lines: table(step: int, cost: money(EUR), code: string)
flag :- n(N), N > 0.
whole(N) :- n(N), N != 3.
amount(P * N) :- price(P), n(N).
fine(P / 100) :- price(P).
third(N / 3.0) :- n(N).
due(D + N) :- day(D), n(N).
later(M + N) :- moment(M), n(N).
label(C) :- code(C).
label("none") :- not code(_).
tier(gold) :- flag.
marks(odd) :- n(N), N \\ 2 != 0.
marks(even) :- n(N), N \\ 2 = 0.
marks(large) :- n(N), N > 5.
codes(C) :- code(C).
codes("m") :- flag.
fixed(S, (b; a)) :- S = (10; 2), n(N), N > S.
lines(S, P * S, C) :- S = (2; 1), price(P), code(C).
"""


def test_decide_writes_every_type_as_the_solver_does():
    on, off = both(EVERY_OUTPUT)
    assert on.prepare()
    for n, price, code in product([-7, 0, 3, 12, 1001], ["0.05", -1, "123.40"], [None, "m", "z"]):
        facts = {"n": n, "price": price, "day": "2026-01-31", "moment": "2026-01-31T09:00:00Z", "code": code}
        assert repr(outcome(on.decide, facts)) == repr(outcome(off.decide, facts))
        assert (on._entries.deciding[None](facts) is None) == (n > 1000)  # a fault, for the general path


def test_results_of_decide_share_nothing():
    policy = Policy.parse(EVERY_OUTPUT)
    policy.prepare()
    facts = {"n": 12, "price": 1, "day": "2026-01-31", "moment": "2026-01-31T09:00:00Z", "code": "a"}
    result = policy.decide(facts)
    before = result.to_dict()
    for part in result.policy, result.outputs["fixed"]["value"][0], result.outputs["marks"]["value"]:
        part.clear()
    assert policy.decide(facts).to_dict() == before
    assert "timeout" in outcome(policy.decide, facts, timeout=0)
    assert "claim is needed" in outcome(policy.verdict, None, facts)


def test_a_long_sum_compiles():
    policy = Policy.parse(
        "%@ input lines: table(amount: int 0..)\n%@ output total: int\n"
        "total(T) :- T = #sum { A,R : lines(R,A) }."
    )
    facts = {"lines": [{"amount": 2}] * 4000}
    assert [policy.decide(facts).outputs["total"]["value"] for _ in range(3)] == [8000] * 3
    assert policy._entries.deciding[None](facts) is not None


def test_a_prepared_policy_neither_grounds_nor_compiles(generated, monkeypatch):
    on, off = both((RULES / "mortgage.lp").read_text("utf-8"))
    kinds = "valid", "invalid", "open"
    given = [json.loads((RULES / f"mortgage.{kind}.json").read_text("utf-8")) for kind in kinds]
    given += [given[0] | {"debts": given[0]["debts"][:1] * rows} for rows in range(5)]
    expected = [(off.verdict("approved", facts), off.decide(facts)) for facts in given]
    assert on.prepare()
    generated.clear()
    monkeypatch.setattr(on._engine, "_attempt", lambda *_: pytest.fail("it was grounded again"))
    assert [(on.verdict("approved", facts), on.decide(facts)) for facts in given * 2] == expected * 2
    assert generated == []


def test_preparing_checks_its_arguments_and_stops_at_a_limit():
    policy, facts = Policy.parse(policy_text(10)), cases(0.0)[0]
    assert "aproved" in outcome(policy.prepare, "aproved")
    assert "rows" in outcome(policy.prepare, rows=-1)
    assert policy.prepare(CLAIM, timeout=1e-9) is False
    assert policy.prepare(CLAIM) is True
    assert policy._entry_for[CLAIM][None](facts) == expected_verdict(10, facts)
    assert Policy.parse("%@ input n: int 0..\n%@ output ok: bool\np(1..N) :- n(N).\nok :- p(100).").prepare()


def test_a_query_of_a_large_policy_writes_one_function_at_most(generated, monkeypatch):
    monkeypatch.setattr("asp_policy._reason.verdicts._LARGE", 10)
    policy, written = Policy.parse(policy_text(10)), []
    for facts in cases(0.0)[:3] + cases(0.3)[:12]:
        generated.clear()
        assert policy.verdict(CLAIM, facts) == expected_verdict(10, facts)
        written.append(sum(line.startswith("def ") for line in generated))
    assert written[:3] == [1, 0, 0] and max(written) == 1 and written[-1] == 0


def test_guesses_find_what_splitting_ranges_does_not(no_solver, monkeypatch):
    monkeypatch.setattr("asp_policy._reason.compiled._MOST_SPLITS", 0)
    monkeypatch.setattr("asp_policy._reason.compiled._MOST_HALVINGS", 0)
    policy = Policy.parse("%@ input a: int 0..99\n%@ input b: int 0..99")
    policy.prepare(claim := "a > 40 and a < 50 and b > 60 and b < 70")
    no_solver()
    assert policy.verdict(claim) == "open"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("@years_between(A,B) >= 18, @years_between(A,@add_months(B,N)) < 30", "open"),
        ("@months_between(A,B) = N, N > 500, @day(A) = 31, @month(B) = 2", "open"),
        ("@months_between(A,B) > 96000 + N", "invalid"),
        ("@add_months(A,N) >= 1000-01-01, @years_between(A,B) < 8000", "valid"),
    ],
)
def test_a_date_function_may_have_two_unknown_arguments(body, verdict, monkeypatch):
    text = "%@ input a: date\n%@ input b: date\n%@ input n: int 0..2000\n%@ output ok: bool\n"
    on, off = both(f"{text}ok :- a(A), b(B), n(N), {body}.")
    assert off.verdict("ok") == verdict
    on.prepare("ok")
    if "@day" not in body:  # which the code may leave to the solver
        monkeypatch.setattr(verdicts, "solved_verdict", lambda _: pytest.fail("not by code"))
    assert on.verdict("ok") == verdict


@pytest.mark.parametrize("name", ["mortgage", "baggage"])
def test_unknowns_in_the_examples_seldom_need_a_new_solver(name, monkeypatch):
    sample, rng = SAMPLES[name], random.Random(0)
    on, off = both((RULES / f"{name}.lp").read_text("utf-8"))
    given = [draw(sample, UNKNOWN, rng) for _ in range(40)]
    expected = [off.verdict(sample.CLAIM, facts) for facts in given]
    monkeypatch.setattr(verdicts, "solved_verdict", solved := Mock(wraps=verdicts.solved_verdict))
    with compiling_at_once():
        assert [on.verdict(sample.CLAIM, facts) for facts in given] == expected
    assert solved.call_count <= 1
    assert set(expected) == {"valid", "invalid", "open"}


def test_a_sum_of_flags_under_a_condition_needs_no_arithmetic(monkeypatch):
    monkeypatch.setattr("asp_policy._backends.smt.Arithmetic", lambda _: pytest.fail("Z3 was asked"))
    flags = "abcd"
    policy = Policy.parse(
        "".join(f"%@ input {flag}: bool\n" for flag in flags) + "%@ output total: int\n"
        "extra(X) :- X = #sum { 7; 5 : a; -3 : b }.\n"
        "total(T) :- T = #sum { X,1 : extra(X), c; -2*X,2 : extra(X), not d; 1,3 : d }.",
        compiled=False,
    )
    for values in product([None, False, True], repeat=4):
        completions = product(*([False, True] if value is None else [value] for value in values))
        totals = {(7 + 5 * a - 3 * b) * (c - 2 * (not d)) + d for a, b, c, d in completions}
        for total in -9, 1, 2, 13:
            expected = "invalid" if total not in totals else "valid" if len(totals) == 1 else "open"
            assert policy.verdict(f"total = {total}", dict(zip(flags, values, strict=True))) == expected
