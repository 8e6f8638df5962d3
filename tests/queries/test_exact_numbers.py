"""Money, fractions and instants reach every query with their true values."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from itertools import product

import polars as pl
import pytest
import yaml

from asp_policy import Interview, Policy, PolicyError, batch


def policy(inputs, rules, outputs="ok: bool", head=""):
    lines = [f"%@ input {line}" for line in inputs.split("; ")]
    lines += [f"%@ output {line}" for line in outputs.split("; ")]
    return Policy.parse("\n".join([head, *lines, rules]))


SHARE = policy("share: number 0..1", "ok :- share(S), S > 1 / 3.0.")
LATE = policy("paid: datetime; due: datetime", "ok :- paid(P), due(D), P < D.")


@pytest.mark.parametrize(
    ("share", "verdict"),
    [("1/3", "invalid"), (0.34, "valid"), (Fraction(1, 2), "valid"), ("0.3333", "invalid")],
)
def test_a_fraction_is_never_cut_to_a_whole_number(share, verdict):
    assert {SHARE.verdict("ok", {"share": share}) for _ in range(4)} == {verdict}
    assert SHARE.check("ok", {"share": share}).verdict == verdict


def test_witnesses_on_either_side_of_a_fraction_are_easy_to_read():
    result = SHARE.check("ok", {}).to_dict()
    assert result["holds_when"]["facts"] == {"share": "0.334"}
    assert result["fails_when"]["facts"] == {"share": "0.333"}


def test_a_monthly_annuity_over_fifty_years_is_exact():
    annuity = policy(
        "loan: money(USD); rate: number 0.001..0.2; months: int 12..600",
        "payment(@round(L * (R / 12) / (1 - (1 + R / 12) ** -N), 2)) :- loan(L), rate(R), months(N).",
        "payment: money(USD)",
    )
    monthly = Fraction("0.04375") / 12
    cents = round(250_000 * monthly / (1 - (1 + monthly) ** -600) * 100)
    facts = {"loan": 250_000, "rate": "0.04375", "months": 600}
    assert annuity.decide(facts).outputs["payment"]["value"] == str(Decimal(cents) / 100)


def test_the_line_before_an_instant_is_said_in_whole_seconds():
    result = LATE.check("ok", {"due": "2026-07-01T09:00:00Z"})
    assert "valid if paid < 2026-07-01T09:00:00Z." in str(result)
    assert result.to_dict()["holds_when"]["facts"]["paid"] == "2026-07-01T08:59:59Z"


def test_a_suggested_instant_is_a_whole_second():
    facts = {"paid": "2026-07-01T10:00:00.5Z", "due": "2026-07-01T09:00:00Z"}
    [change] = LATE.suggest("ok", facts, vary=["paid"]).suggestions[0].changes
    assert change.new == "2026-07-01T08:59:59Z"


def test_a_suggestion_moves_money_to_the_last_cent_that_fits():
    vat = policy("net: money(EUR) 0..", "ok :- net(N), @round(N * 1.19, 2) <= 100.")
    assert vat.suggest("ok", {"net": 90}, vary=["net"]).suggestions[0].changes[0].new == "84.03"


def test_a_suggestion_passes_a_line_that_no_fraction_is_nearest_to():
    [change] = SHARE.suggest("ok", {"share": 0.2}, vary=["share"]).suggestions[0].changes
    assert change.new == "0.334"


def test_a_cost_with_a_fraction_is_a_string():
    rules = "1 { pick(a; b) } 1. ok :- pick(a).\n"
    rules += ":~ pick(a), price(P). [P / 3@2]\n:~ pick(b). [5@2]\n:~ ok. [2.0@1]"
    offers = policy("price: money(EUR)", rules)
    for price, cost in ("10", ["10/3", 2]), ("7.50", ["2.5", 2]), ("15.01", [5, 0]):
        result = offers.solve({"price": price})
        assert json.loads(json.dumps(result.to_dict()))["solutions"][0]["cost"] == cost
        assert f"cost of {cost[0]}, {cost[1]}" in str(result)


@pytest.mark.parametrize(
    ("old", "new", "equivalent"),
    [
        (("money(EUR)", "C > 20"), ("money(EUR)", "C >= 20.01"), True),
        (("money(EUR)", "C > 20"), ("money(EUR)", "C >= 21"), False),
        (("number", "C > 20"), ("number", "C >= 20.01"), False),
        (("int", "C / 2 > 10"), ("int", "C / 2.0 > 10"), False),
        (("number(2)", "C * 100 > 2000"), ("money(EUR)", "C > 20"), True),
        (("int", "C > 20"), ("number(1)", "C > 20"), False),
        (("number(1)", "C > 20"), ("number", "C > 20"), False),
    ],
)
def test_diff_compares_true_values(old, new, equivalent):
    old, new = (policy(f"cost: {kind}", f"ok :- cost(C), {test}.") for kind, test in (old, new))
    assert old.diff(new).equivalent is equivalent


def test_diff_does_not_take_a_total_of_money_for_a_whole_number():
    old, new = (
        policy("bills: table(amount: money(EUR) 0..)", f"ok :- #sum {{ A, R : bills(R,A) }} {test}.")
        for test in ("> 20", ">= 21")
    )
    assert old.diff(new).equivalent is False


def test_diff_knows_that_a_count_of_amounts_is_whole():
    old, new = (
        policy("bills: table(amount: money(EUR) 0..)", f"ok :- #count {{ R : bills(R,_) }} {test}.")
        for test in ("> 20", ">= 21")
    )
    assert old.diff(new).equivalent is True


def test_batch_agrees_with_python_on_money_fractions_and_instants():
    rules = (
        'ok :- net(N), share(S), at(T), @round(N * 0.19, 2) * S > 1, T > @datetime("2026-07-01T00:00:00Z").\n'
    )
    rules += "vat(@round(N * 0.19, 2)) :- net(N)."
    mixed = policy("net: money(EUR); share: number; at: datetime", rules, "ok: bool; vat: money(EUR)")
    instants = [
        "2026-07-01T00:00:00Z",
        "2026-07-01T00:00:00.000000001Z",
        "2999-01-01T00:00:00Z",
        "1500-01-01T00:00:00Z",
    ]
    rows = list(product(["-2.50", "15.80", "15.82", "100"], ["1/3", "0.25", "2"], instants))
    frame = pl.DataFrame(rows, ["net", "share", "at"], orient="row")
    result = batch(mixed, frame, "ok", outputs=["vat"])
    vat = {"-2.50": "-0.48", "15.80": "3.00", "15.82": "3.01", "100": "19.00"}
    holds = [Fraction(vat[net]) * Fraction(share) > 1 and at in instants[1:3] for net, share, at in rows]
    assert result["verdict"].to_list() == ["valid" if it else "invalid" for it in holds]
    assert result["vat"].to_list() == [Decimal(vat[net]) for net, _, _ in rows]


def test_a_frame_keeps_a_fraction_of_a_second_or_says_that_it_cannot():
    echo = policy("at: datetime", "ok. due(T + 60) :- at(T).", "ok: bool; due: datetime")
    frame = pl.DataFrame({"at": ["2026-07-01T00:00:00.250Z", "2026-07-01T00:00:00.000000001Z"]})
    result = batch(echo, frame, "ok", outputs=["due"])
    assert result["due"][0] == datetime(2026, 7, 1, 0, 1, 0, 250_000, UTC)
    assert result["verdict"].to_list() == ["valid", "error"]


def test_an_interview_asks_for_a_fraction():
    result = Interview(SHARE, "ok").run(lambda question: "2/5")
    assert result.to_dict()["asked"][0]["value"] == "0.4"
    assert result.result.verdict == "valid"


def test_generated_cases_stand_a_cent_from_the_line():
    limit = policy("cost: money(EUR) 0..", "ok :- cost(C), C <= 1000.")
    cases = yaml.safe_load(limit.generate_cases())["cases"]
    assert {"999.99", "1000.00", "1000.01"} <= {str(case["facts"]["cost"]) for case in cases}


def test_a_negative_power_of_a_whole_number_is_a_fault():
    with pytest.raises(PolicyError, match="negative power"):
        policy("n: int", "ok :- n(N), 2 ** N < 1.").check("ok", {"n": -1})
