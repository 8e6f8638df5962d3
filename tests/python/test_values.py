"""Results as Python's own types, and as a notebook shows them."""

import dataclasses
import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction
from html.parser import HTMLParser
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError

LOAN = """
%@ input amount: money(EUR) 0..1000 "How much?"
%@ input start: date
%@ input at: datetime
%@ output fee: money(EUR)
%@ output third: number
%@ output due: date
%@ output until: datetime
%@ output days: int
%@ output large: bool
%@ output tier: enum(gold, basic)
%@ output code: string
%@ output never: date
%@ output perks: set(wifi, meal)
%@ output items: table(day: date, part: number(1), note: optional string)
fee(A * 2) :- amount(A).
third(A / 3) :- amount(A).
due(D + 30) :- start(D).
until(T + 60) :- at(T).
days(30). tier(gold). code("2026-01-31"). perks(meal).
never(D) :- start(D), amount(A), A > 2000.
large :- amount(A), A > 500.
items(D, 0.5, null) :- start(D).
half(A / 2) :- amount(A).
"""
FACTS = {"amount": "12.50", "start": "2026-01-31", "at": "2026-01-31T10:00:00.250+01:00"}
EXPECTED = {
    "fee": Decimal("25.00"),
    "third": Fraction(25, 6),
    "due": date(2026, 3, 2),
    "until": datetime(2026, 1, 31, 9, 1, 0, 250_000, UTC),
    "days": 30,
    "large": False,
    "tier": "gold",
    "code": "2026-01-31",
    "never": None,
    "perks": frozenset({"meal"}),
    "items": [{"day": date(2026, 1, 31), "part": Decimal("0.5"), "note": None}],
}
BREAKS = "%@ input n: int 0..9\n%@ output ok: bool\nok.\n:- n(3)."


@pytest.fixture(scope="module")
def loan():
    return Policy.parse(LOAN)


def test_every_query_gives_each_type(loan):
    compiled, solved = Policy.parse(LOAN), Policy.parse(LOAN, compiled=False)
    compiled.prepare()
    results = [policy.decide(FACTS) for policy in (loan, compiled, solved)]
    results += [loan.solve(FACTS), loan.solve(FACTS).solutions[0], loan.configure(FACTS)]
    for result in results:
        for copy in result, pickle.loads(pickle.dumps(result)):
            assert copy == result and repr(dict(copy.values)) == repr(EXPECTED)
    assert repr({name: loan.why(name, FACTS).values[name] for name in EXPECTED}) == repr(EXPECTED)


def test_what_a_result_holds_is_as_it_was(loan):
    result = loan.decide(FACTS)
    result.values["items"][0].clear()
    assert result.values["items"] == EXPECTED["items"]
    assert result.outputs["fee"] == {"settled": True, "value": "25.00"}
    assert json.loads(json.dumps(dataclasses.asdict(result))) | {"format": 1} == result.to_dict()


def test_an_unsettled_output_never_passes_for_a_value(loan):
    values = loan.decide({"start": "2026-01-31"}).values
    assert (
        values["due"] == date(2026, 3, 2) and "large" in values and "'large': <not settled>" in repr(values)
    )
    for read in lambda: values["large"], lambda: values.get("large", False), lambda: dict(values):
        with pytest.raises(PolicyError, match=r"(?s)is not settled.*supply `amount`"):
            read()
    with pytest.raises(KeyError, match="did you mean `large`") as caught:
        values["larg"]
    assert isinstance(caught.value, PolicyError)


def test_a_result_in_doubt_has_no_values(loan):
    breaks = Policy.parse(BREAKS)
    assert breaks.decide().outputs["ok"] == {"settled": True, "value": True}
    for status, result in [
        ("conditional", breaks.decide()),
        ("conditional", breaks.why("ok")),
        ("inconsistent", breaks.decide({"n": 3})),
        ("infeasible", breaks.solve({"n": 3})),
        ("infeasible", breaks.configure({"n": 3})),
        ("incomplete", loan.solve()),
        ("open", loan.why("fee")),
        ("undecided", Policy.parse(LOAN).decide(FACTS, timeout=1e-9)),
    ]:
        with pytest.raises(PolicyError, match=f"this result is `{status}`"):
            _ = result.values
    broken = breaks.check("ok").fails_when
    assert broken.fact_values == {"n": 3}
    with pytest.raises(PolicyError, match="this case is broken"):
        _ = broken.values


def test_a_witness_can_be_judged_again(loan):
    witness = pickle.loads(pickle.dumps(loan.check("large"))).holds_when
    assert witness.values["fee"] == 2 * witness.fact_values["amount"] > Decimal(1000)
    assert loan.decide(witness.fact_values).values == witness.values


def test_nothing_is_rounded_or_guessed(loan):
    with pytest.raises(PolicyError, match="finer than a microsecond"):
        loan.decide(FACTS | {"at": "2026-01-31T09:00:00.000000001Z"}).values["until"]
    with pytest.raises(PolicyError, match="type of `half` is not declared"):
        loan.why("half", FACTS).values["half"]
    assert loan.why("fee(25)", FACTS).values["fee(25)"] is True


def test_a_plan_and_shown_atoms():
    text = (Path(__file__).parents[1] / "cases/hanoi.lp").read_text("utf-8").replace("1..4", "1..1")
    assert Policy.parse(text).plan().values["move"] == [(1, "c", 1)]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_users_text_as_text():
    odd = "<script>&amp; $1"
    policy = Policy.parse(
        f'%@ input a: bool "{odd}"\n%@ output b: bool\n%@ output s: string\n'
        f'%@ rule r "{odd}"\nb :- a. s("{odd}").'
    )
    facts = {"a": True}
    results = [policy.check("b"), policy.check("b", facts), policy.decide(), policy.why("b", facts)]
    for shown in policy, *results, policy.solve(facts), policy.configure(facts):
        page = Page(shown._repr_html_())
        assert odd in page.text and page.tags <= {
            "pre",
            "b",
            "code",
            "table",
            "thead",
            "tbody",
            "tr",
            "th",
            "td",
        }


def test_a_repr_is_one_short_line(loan):
    assert repr(loan.check("large")) == "<CheckResult open: large; missing amount>"
    assert repr(loan.solve(FACTS)) == "<SolveResult optimal: 1 solution>"
    assert repr(loan.decide()).startswith("<DecideResult ok: fee is not settled; ")
    assert repr(loan.decide(FACTS)).endswith("; days = 30; and 6 more>")
