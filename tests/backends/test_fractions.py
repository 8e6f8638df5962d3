"""Unknown fractions and instants that only the arithmetic solver can settle."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._base.limits import INFINITY
from asp_policy._model import calendar
from asp_policy._model.builtins import BUILTINS

ANNUITY = """
%@ input loan: money(USD) 0..
%@ input rate: number(3) 0.001..0.2
%@ input months: int 12..600
%@ output payment: money(USD)
payment(@round(L * (R / 12) / (1 - (1 + R / 12) ** -N), 2)) :- loan(L), rate(R), months(N).
"""


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("@floor(X) + @floor(X + 0.5) = @floor(2 * X)", "valid"),
        ("@floor(@max(X, 0.5)) + @floor(@max(X, 0.5) + 0.5) = @floor(2 * @max(X, 0.5))", "valid"),
        ("n(N), m(M), N - M < X, X < N - M + 1, @floor(X) = X", "invalid"),
        ("n(N), m(M), N - M < X, X <= N - M + 1, @floor(X) = X", "open"),
        ("@round(@round(X, 1)) = @round(X)", "open"),
    ],
)
def test_rounding_a_number_without_bounds(body, verdict):
    inputs = "%@ input x: number\n%@ input n: int\n%@ input m: int\n"
    assert Policy.parse(f"{inputs}%@ output ok: bool\nok :- x(X), {body}.").verdict("ok") == verdict


def test_an_amount_from_a_number_without_bounds_has_none():
    policy = Policy.parse("%@ input x: number\n%@ output vat: money(EUR)\nvat(X * 0.19) :- x(X).")
    result = policy.decide({})
    assert (result.status, result.outputs["vat"]["min"], result.outputs["vat"]["max"]) == (
        "conditional",
        None,
        None,
    )


def test_an_annuity_with_unknown_terms():
    policy = Policy.parse(ANNUITY)
    payment = policy.decide({"loan": 250_000, "rate": "0.045"}).outputs["payment"]
    assert (payment["min"], payment["max"]) == ("1048.47", "21344.63")
    assert policy.verdict("payment > 1000", {"loan": 250_000}) == "open"


def test_the_seconds_between_two_instants_have_powers():
    inputs = "%@ input a: datetime\n%@ input b: datetime\n"
    policy = Policy.parse(inputs + "%@ output y: number(2)\ny((B - A) ** 2) :- a(A), b(B).")
    assert policy.verdict("y = 2.25", {"a": "2026-01-01T00:00:00Z", "b": "2026-01-01T00:00:01.5Z"}) == "valid"


@pytest.mark.parametrize("name", ["#ratio", "#over", "#nearest even"])
def test_a_dividend_that_is_too_long_to_print_may_meet_a_zero(name):
    assert BUILTINS[name].total(INFINITY**2, 0) == 0


@pytest.mark.parametrize(
    ("zone", "body"),
    [
        ("UTC", "@local_date(@start_of(D)) = D"),
        ("Europe/Berlin", "@start_of(D + 1) - @start_of(D) <= 25 * 3600"),
    ],
)
def test_a_proof_about_every_day_in_a_timezone(zone, body):
    text = f'%@ policy p timezone "{zone}"\n%@ input day: date\n%@ output ok: bool\nok :- day(D), {body}.'
    assert Policy.parse(text).verdict("ok") == "valid"


@pytest.mark.parametrize("name", ["America/Sao_Paulo", "Africa/Casablanca", "Australia/Lord_Howe"])
def test_a_timetable_has_the_offset_of_any_year(name):
    table = calendar.timetable(calendar.offset_at, calendar.zone_number(name), calendar.DAY)
    for year in range(1000, 9999, 37):
        for month in 1, 4, 7, 10:
            moment = datetime(year, month, 3, 15, tzinfo=UTC)
            at = int(moment.timestamp())
            at = min(at, table.repeats + (at - table.repeats) % table.period)
            started = [offset for start, offset in table.changes if start <= at] or [table.changes[0][1]]
            assert started[-1] == moment.astimezone(ZoneInfo(name)).utcoffset().total_seconds()


@pytest.mark.parametrize("use", ["p(M + 1)", "N = M + 1, p(N)"])
def test_adding_to_the_greatest_of_nothing_is_a_fault_in_a_pattern_too(use):
    policy = Policy.parse(
        f"%@ input rows: table(a: int)\n%@ output ok: bool\np(3).\nok :- M = #max {{ A : rows(_,A) }}, {use}."
    )
    assert policy.verdict("ok", {"rows": [{"a": 2}]}) == "valid"
    with pytest.raises(PolicyError, match="not a number"):
        policy.verdict("not ok", {"rows": []})
