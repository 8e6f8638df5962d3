"""Tables of different lengths share compiled code, and get the solver's results all the same."""

import random
from itertools import product

import pytest

from asp_policy import Policy
from asp_policy._backends.python import Function
from tests.backends.test_compiled import both, outcome
from tests.property.compiled import compiling_at_once

CART = """
%@ input items: table(kind: enum(food, toy), price: int -2..9, code: optional string)
%@ output result: int
"""
# Each would go wrong if an absent row were taken for a row of zeros, or if its faults counted.
RULES = {
    "count": "result(N) :- N = #count { R : items_row(R) }.",
    "last row": "result(R) :- items_row(R), not items_row(R+1).",
    "no such row": "result(1) :- not items(_,food,_,_). result(0) :- items(_,food,_,_).",
    "every row": "all :- P > 0 : items_price(_,P). result(1) :- all. result(0) :- not all.",
    "least": "result(M) :- M = #min { P : items_price(_,P) }.",
    "zero divisor": "result(S) :- S = #sum { 90/P,R : items_price(R,P) }.",
    "row number as divisor": "result(S) :- S = #sum { 90/(R-7),R : items_row(R) }.",
    "mean": "result(S/N) :- S = #sum { P,R : items_price(R,P) }, N = #count { R : items_row(R) }.",
    "pairs": "result(N) :- N = #count { A,B : items_code(A,C), items_code(B,C), A < B }.",
    "no code": "result(N) :- N = #count { R : items_row(R), not items_code(R,_) }.",
    "running total": "t(0,0). t(R,S+P) :- t(R-1,S), items_price(R,P). result(M) :- M = #max { S : t(_,S) }.",
    "constraint": ":- items_row(11). :- items_price(6,0). result(0).",
    "range": "n(1..N) :- N = #count { R : items_row(R) }. result(S) :- S = #sum { X : n(X) }.",
    "length as places": "result(@floor(@floor(10 / 3.0, N) * 3)) :- N = #count { R : items_row(R) }.",
}


def cart(rng, rows):
    def item():
        kind, price = rng.choice(["food", *["toy"] * 6]), rng.choice([-2, 0, *list(range(1, 10)) * 3])
        return {"kind": kind, "price": price, "code": rng.choice([None, "a", "b", "c"])}

    return [item() for _ in range(rows)]


@pytest.fixture
def forbid_work(monkeypatch):
    def forbid(policy):
        monkeypatch.setattr(policy._engine, "_attempt", lambda *_: pytest.fail("it was grounded again"))
        monkeypatch.setattr(Function, "function", lambda _: pytest.fail("it was compiled again"))

    return forbid


@pytest.mark.parametrize("name", RULES)
def test_absent_rows_change_nothing(name):
    on, off = both(CART + RULES[name])
    rng = random.Random(0)
    with compiling_at_once():
        for rows in [*range(13), *range(12, -1, -1)]:
            facts = {"items": cart(rng, rows)}
            assert outcome(on.decide, facts) == outcome(off.decide, facts), facts
            assert outcome(on.verdict, "result > 3", facts) == outcome(off.verdict, "result > 3", facts)
    shared = (range(5, 9),) in on._entries._shapes[None, None]
    assert shared == (name != "length as places")


def test_where_the_length_shapes_the_program_each_has_its_own_entry():
    policy, facts = Policy.parse(CART + RULES["length as places"]), {"items": cart(random.Random(0), 6)}
    assert [policy.verdict("result = 9", facts) for _ in range(4)] == ["valid"] * 4
    assert policy._entry_for["result = 9"][None](facts) == "valid"


def test_a_new_length_is_neither_grounded_nor_compiled(forbid_work):
    policy, rng = Policy.parse(CART + RULES["count"]), random.Random(0)
    for rows in 17, 30:
        policy.verdict("result > 24", {"items": cart(rng, rows)})
    forbid_work(policy)
    for rows in range(17, 33):
        assert bool(policy.verdict("result > 24", {"items": cart(rng, rows)})) == (rows > 24)


def test_preparing_covers_every_combination_of_lengths(forbid_work):
    policy = Policy.parse(
        "%@ input a: table(n: int)\n%@ input b: table(n: int)\n%@ output gap: int\n"
        "gap(G) :- G = #sum { N,a,R : a(R,N); -N,b,R : b(R,N) }."
    )
    assert policy.prepare(rows=30)
    forbid_work(policy)
    for a, b in product(range(31), repeat=2):
        assert (
            policy.decide({"a": [{"n": 3}] * a, "b": [{"n": 2}] * b}).outputs["gap"]["value"] == 3 * a - 2 * b
        )


def test_every_row_that_is_present_is_checked():
    on, off = both(CART + RULES["count"])
    on.prepare("result = 7", rows=8)
    items = cart(random.Random(0), 7)
    for last in items[6] | {"price": 10}, items[6] | {"more": 1}, {"kind": "toy"}, None:
        facts = {"items": [*items[:6], last]}
        assert outcome(on.verdict, "result = 7", facts) == outcome(off.verdict, "result = 7", facts)
    assert "price" in outcome(on.verdict, "result = 7", {"items": [*items[:6], items[6] | {"price": 10}]})
