"""Sets, numbers and sums that are written as one writes them elsewhere: read rightly, or not in silence."""

from decimal import Decimal

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._base.errors import LimitError, error
from asp_policy._base.limits import Budget
from asp_policy._model.fact_text import parse_cell, parse_setting
from asp_policy._policy import engine_of
from tests.model.policy_support import errors, read

SETS = Policy.parse(
    "%@ input tags: set(string)\n%@ input ids: set(int)\n%@ input extras: set(wifi, meal)\n"
    '%@ output ok: bool\nok :- not tags("fraud").'
)
MODEL = engine_of(SETS).model
DECLARED = """\
%@ input cost: money(EUR)
%@ input code: string
%@ input extras: set(wifi, meal)
%@ input items: table(price: money(EUR), qty: int 0..)
%@ output fee: money(EUR)
#defined fee/1.
"""


@pytest.mark.parametrize(
    ("name", "text", "members"),
    [
        *(
            ("tags", text, {"fraud", "vip"})
            for text in (
                *("{fraud,vip}", "{'fraud', 'vip'}", "('fraud', 'vip')", '"fraud","vip"', "fraud; 'vip'"),
                *('{fraud,"vip"}', "frozenset({'fraud', 'vip'})", "fraud\nvip", "['fraud', 'vip']"),
            )
        ),
        *(("tags", text, {"fraud"}) for text in ("{'fraud'}", "('fraud',)", '"fraud"', "{ fraud }")),
        *((name, text, set()) for name in MODEL.inputs for text in ("{}", "set()", "()")),
        ("tags", r'{"a, b","c \"d\"","NULL"}', {"a, b", 'c "d"', "NULL"}),
        ("tags", "O'Brien, Smith (UK)", {"O'Brien", "Smith (UK)"}),
        *(("ids", text, {1, -2}) for text in ("{1,-2}", "(1, -2)", "1,-2")),
        *(("extras", text, {"wifi"}) for text in ("{wifi}", "('wifi',)", '"wifi"')),
    ],
)
def test_a_set_in_another_notation(name, text, members):
    for value in (parse_setting(f"{name}={text}", MODEL)[1], parse_cell(text, MODEL.inputs[name].type, name)):
        assert engine_of(SETS).reader.read({name: value}, Budget())[name] == members


@pytest.mark.parametrize(
    "text",
    [
        *("{fraud,vip", "fraud,vip}", '"fraud', "fraud'", "“fraud”", "{{fraud},{vip}}", "(fraud),(vip)"),
        *(
            '"fraud,vip"',
            '"{fraud}"',
            "{fraud;vip}",
            "{vip,NULL}",
            "{'vip', None}",
            "{fraud: true}",
            "(none)",
        ),
        *(
            '{"fraud": true}',
            "ARRAY['fraud']",
            'c("fraud")',
            "[('fraud',)]",
            "'fraud' 'vip'",
            r"{'fr\x61ud'}",
        ),
    ],
)
def test_a_set_that_is_not_clear_is_refused(text):
    with pytest.raises(PolicyError):
        SETS.verdict("ok", dict([parse_setting(f"tags={text}", MODEL)]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a :- #sum { R,P : items_price(R,P) } > 1.", "#sum { P,R : items_price(R,P) }"),
        ("a :- #sum { R,P*Q : items(R,P,Q) } > 1.", "#sum { P*Q,R :"),
        ("l(R,P) :- items_price(R,P). a :- #sum { R,P : l(R,P) } > 1.", "row numbers"),
        ("a :- cost(A), A >= 10.000.", "write 10000 or 10.0"),
        ("#const most = 10.000.", "write 10000 or 10.0"),
        ("most(-250.000).", "write 250000"),
        ("%@ input kg: number(3)\na :- cost(A), A >= 10.000.", "write 10000"),
        ("fee(@min(A,2,500)) :- cost(A).", "write 2500"),
        ("fee(@round(A*0,19)) :- cost(A).", "write 0.19"),
        ("a :- cost(A), A > 2,500.", "`2,500` is not one number"),
        ("a :- cost(A), A > 2,50, code(_).", "`2,50` is not one number"),
        ("a :- cost(A), A > 1.000.000.", "write 1000000"),
        *((f"a :- p(D), D > {day}.", "YYYY-MM-DD") for day in ("15.03.2026", "01.03.2026")),
        ("p(15.03.2026).", "YYYY-MM-DD"),
        *((f"a :- p(T), T > {time}.", "@hour(T)") for time in ("17:30", "09:30", "17:00")),
        ('a :- code(N), @like(N,"x)*").', "@like(...) = true"),
        ('a :- not @like(N,"x*"), code(N).', "@like(...) = false"),
    ],
)
def test_refused(text, words):
    (found,) = errors(DECLARED + text)
    assert words in f"{found.message} {found.advice}"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a :- items_row(R), #sum { P,R : items_price(R,P) } <= 100.", "sum-row"),
        (":- items_row(R), #sum { P : items_price(R,P) } > 100.", "sum-row"),
        ("{ c(R) } :- items_row(R). :~ c(R), items_price(R,P). [R,P]", "sum-row"),
        ("line(P*Q) :- items(_,P,Q). a :- #sum { L : line(L) } > 1.", "sum-key"),
        ("l(L) :- items(R,P,Q), L = P*Q. m(L) :- l(L). a :- #sum { L,x : m(L) } > 1.", "sum-key"),
        ("p(wifi,5). p(meal,5). l(P) :- extras(E), p(E,P). a :- #sum { L : l(L) } > 1.", "sum-key"),
        ("a :- cost(A), A > 2.500.", "number"),
        ("#const flat = 2.500. fee(flat).", "number"),
        ("most(wifi, 2.500). a :- cost(A), extras(E), most(E,M), A > M.", "number"),
        ("a :- #sum { P,R : items_price(R,P) } > 2.500.", "number"),
        ("fee(@round(A*1,19)) :- cost(A).", "number"),
        ("fee(@round(0,19*A)) :- cost(A).", "number"),
    ],
)
def test_warned(text, code):
    assert [found.code for found in read(DECLARED + text).warnings] == [code]


@pytest.mark.parametrize(
    "text",
    [
        "line(P*Q) :- items(_,P,Q). a :- #sum { L,distinct : line(L) } > 1.",
        "line(R,P*Q) :- items(R,P,Q). a :- #sum { L,R : line(R,L) } > 1.",
        "top(P) :- items_price(_,P), P = #max { X : items_price(_,X) }. a :- #sum { P : top(P) } > 1.",
        "a(R) :- items_row(R), #sum { P,R : items_price(R,P) } <= 100.",
        "a :- items_row(R), #sum { P,S : items_price(S,P), S <= R } > 100.",
        "{ c(R) } :- items_row(R). :~ c(R). [R,R]",
        'a :- cost(A), A * 1.500 > 1000.000, A > 0.000, A > 10.00, A > 2.505, code("10.000").',
        "%@ input kg: number(3)\na :- kg(K), K > 2.000, K < 2.500.",
        "p(@max(0,100-A), @min(A*2,500), @round(A*0.19,2), @round(A/12,2), @min(A, 2, 500)) :- cost(A).",
        "p(@date(2026,1,15), @round(A*100,0)) :- cost(A).",
    ],
)
def test_near_misses(text):
    assert read(DECLARED + text).warnings == ()


def test_a_constant_with_two_readings():
    def flat(own, value):
        text = f"%@ output flat_rate: number\n#const flat = {own}. flat_rate(flat)."
        return Policy.parse(text, const={"flat": value}).decide({}).outputs["flat_rate"]["value"]

    for value in ("2.500", "2,500", "-10.000"):
        with pytest.raises(PolicyError, match="ambiguous"):
            flat("5", value)
    assert flat("5", Decimal("2.500")) == flat("5", "2.50") == flat("1.125", "2.500") == "2.5"


ORDER = "%@ output ok: bool\nok :- #sum { P*Q,R : items(R,P,Q) } < -4000."


def test_an_example_shows_the_cells_that_it_made_up():
    example = str(Policy.parse(DECLARED + ORDER).check("not ok", {})).partition("For example")[2]
    assert "items[1].price = " in example and "items[1].qty = " in example


def test_an_example_says_when_it_leaves_values_out():
    result = Policy.parse(DECLARED + ORDER).check("ok", {"items": [{"qty": 1}] * 9})
    assert "Other unknown facts have example values" in str(result)


def test_with_no_time_for_examples_the_blank_cells_are_missing(monkeypatch):
    def out_of_time(*_):
        raise LimitError(*error("limit", "time ran out").diagnostics)

    monkeypatch.setattr("asp_policy._queries.check._open", out_of_time)
    facts = {"cost": 1, "extras": [], "items": [{"price": 1, "qty": 1}, {"qty": 1}]}
    result = Policy.parse(DECLARED + ORDER).check("ok", facts)
    assert (result.verdict, [item.name for item in result.missing]) == ("open", ["code", "items[2].price"])
