import copy
import enum
import random
from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from types import MappingProxyType
from zoneinfo import ZoneInfo

import pydantic
import pytest

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._model.facts import MAX_PROBLEMS, FactReader
from asp_policy._model.model import Type
from tests.model.sample_model import MODEL, model, read, refusal, written


class Status(enum.Enum):
    ON_TIME = 1
    DELAYED = "late"
    LATE = "no"


class Extra(enum.StrEnum):
    WIRELESS = "wifi"


class Index:
    def __index__(self):
        return 7


def test_a_cell_counts_the_last_place_of_its_type():
    facts = {
        "abroad": False,
        "order": None,
        "amount": "19.99",
        "due": "2026-01-31",
        "at": "1970-01-01T00:01:00Z",
        "extras": [],
        "debts": [{"paid": True, "monthly": 3}, {"kind": "Car", "paid": None}],
    }
    before = copy.deepcopy(facts)
    assert read(facts) == {
        "abroad": False,
        "amount": 1999,
        "due": 20484,
        "at": 60 * 10**9,
        "extras": frozenset(),
        "debts": ((None, 300, True), ("car", None, None)),
    }
    assert facts == before
    assert read(None) == {}


ACCEPTED = [
    (
        "amount",
        "1234.50",
        [1234.5, Decimal("1234.500"), Decimal("12345E-1"), "1234.5", " +1234.50 ", "1.2345e3"],
    ),
    (
        "amount",
        "1234.50",
        ["1,234.50", "1.234,50", "1 234,50", "1\u202f234,5", "1'234.50", "1’234.50", "1234,5"],
    ),
    (
        "amount",
        "1234.50",
        ["$1,234.50", "EUR 1.234,50", "1234,50 €", "Fr. 1'234.50", "１２３４．５", "1234,500"],
    ),
    ("amount", "-12.00", [-12, "−12", "-$12", "$-12.00", "(12.00)", "-12,- €", "- 12"]),
    ("amount", "1200.00", ["$1,200", "£1,200", "1 200", "1_200"]),
    ("amount", "1234567.00", ["1,234,567", "1.234.567", "12,34,567.00"]),
    ("amount", "0.50", [".5", "$.50", "0,500", "€,50"]),
    ("amount", "0.00", ["-0.0", -0.0, "0e999999999"]),
    ("rate", "1.2340", ["1.234", 1.234]),
    ("months", 7, [7.0, "7", "007", Decimal("7.00"), Index(), enum.IntEnum("N", {"A": 7}).A]),
    ("income", 10**100 - 1, [10**100 - 1, "9" * 100]),
    ("due", "2026-01-31", [date(2026, 1, 31), datetime(2026, 1, 31), "2026-01-31T00:00:00.000Z", "20260131"]),
    ("due", "2026-01-31", ["31 January 2026", "Jan 31, 2026", "31/01/2026", "1/31/2026", "31.01.2026"]),
    ("due", "2026-01-31", ["2026/1/31", "31-JAN-2026", "Saturday, the 31st of Jan. 2026", "2026年1月31日"]),
    ("due", "2026-02-02", ["02/02/2026"]),
    ("at", "2026-01-31T08:00:00Z", ["2026-01-31 09:00", "Jan 31, 2026 at 9:00 AM", "31.01.2026, 9 a.m."]),
    (
        "at",
        "2026-01-31T08:00:00Z",
        ["2026-01-31T13:30+05:30", "2026-01-31 03:00:00 -0500", "20260131T080000Z"],
    ),
    ("at", "2026-01-31T08:00:00Z", ["Sat, 31 Jan 2026 08:00:00 GMT", "2026-01-31T08:00:00.000z"]),
    ("at", "2026-01-31T08:00:00Z", [datetime(2026, 1, 31, 9), datetime(2026, 1, 31, 8, tzinfo=UTC)]),
    ("at", "2026-06-30T22:00:00Z", ["2026-07-01 12:00 AM"]),
    ("at", "2026-07-01T10:00:00Z", ["2026-07-01 12:00 PM"]),
    ("at", "2026-10-25T01:30:00Z", [datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))]),
    ("status", "on_time", ["On Time", "ON-TIME", " onTime ", "ｏｎ ｔｉｍｅ", Status.ON_TIME]),
    ("status", "late", [Status.DELAYED]),
    ("extras", ["wifi", "meal"], [("meal", "WiFi", "meal"), {"meal", Extra.WIRELESS}]),
    ("code", "wifi", [Extra.WIRELESS]),
    ("code", " Zoë ", [" Zoë "]),
]


@pytest.mark.parametrize(
    ("name", "value", "clean"), [(name, value, clean) for name, clean, values in ACCEPTED for value in values]
)
def test_accepted_spellings(name, value, clean):
    result = written({name: value})[name]
    assert (result, type(result)) == (clean, type(clean))


REFUSED = [
    ("abroad", "true or false", [1, 0, "false", "", [], 1.0]),
    (
        "months",
        "a whole number from 0 to 600",
        [True, -1, 601, 1.5, "seven", "", b"7", [7], "0x10", "1:30", "1²"],
    ),
    ("amount", "3 decimal places", ["1000.001", 0.001, Decimal("1.005"), "1.234"]),
    ("amount", "17 decimal places", [0.1 + 0.2]),
    ("amount", "ambiguous", ["1,234", "€1.234", "1,234 €", "$1.234", "15%"]),
    ("amount", "not grouped", ["1,23,4", "12 34", "1,234,56", "1.234.5", "1,234 567"]),
    ("amount", "unknown", [float("nan"), float("inf"), Decimal("NaN"), Decimal("sNaN")]),
    ("amount", "more than 100 digits", ["1e999999999", Decimal("1e-999999999"), 10**100, "1" * 5000]),
    ("amount", "a float cannot", [1e15, 1e30]),
    ("amount", "not a known currency", ["5k", "5 million", "12¢", "~5", "<5", "EUR.50"]),
    ("amount", "two signs", ["--5", "(-5)"]),
    ("amount", "a number", ["5-", "1-2", "1/2", "n/a", "$"]),
    ("income", "a float cannot", [2.0**53]),
    ("cost_eur", "is not EUR", ["$12.50", "12.50 GBP"]),
    ("due", "either the day or the month", ["01/02/2026", "1.2.2026"]),
    ("due", "four digits", ["31/01/26", "31-Jan-26", "26-01-31"]),
    ("due", "no such day", ["2026-02-30", "2026-31-01", "13/13/2026", "0/5/2026"]),
    ("due", "time of day", [datetime(2026, 1, 31, 9), "2026-01-31T23:00:00Z"]),
    ("due", "another day in Europe/Berlin", ["2026-01-31T00:00:00+09:00"]),
    ("due", "is a Saturday", ["Friday 31 January 2026"]),
    (
        "due",
        "from 1000-01-01 to 8999-12-31",
        ["0999-12-31", date.max, 20484, "today", "Jan 2026", "2026-W05-6"],
    ),
    ("at", "no time of day", [date(2026, 1, 31), "2026-01-31"]),
    ("at", "finer than a nanosecond", ["2026-01-31T09:00:00.0000000001Z"]),
    (
        "at",
        "does not exist",
        ["2026-03-29 02:30", datetime(2026, 3, 29, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))],
    ),
    ("at", "+02:00 for the first, +01:00 for the second", ["2026-10-25 02:30"]),
    ("at", "name of a timezone", ["2026-01-31 09:00 CST"]),
    ("at", "not an offset", ["2026-01-31 09:00-17:00"]),
    ("at", "no such time", ["2026-01-31T24:00:00Z", "2026-01-31T23:59:60Z", "2026-01-31 13:00 PM"]),
    ("at", "to 8999-12-31", [datetime.max.replace(microsecond=0), datetime.min]),
    ("status", "did you mean `late`", ["laet"]),
    ("status", "one of", ["A-", "band 1 2", False, 1, ["late"]]),
    ("status", "`late` or `no`", [Status.LATE]),
    ("extras", "square brackets", ["wifi", {"wifi": True}]),
    ("extras", "extras[2]", [["wifi", None], ["wifi", "spa"], ["wifi", ["meal"]]]),
    ("code", "must be text", [7, True, b"a", "a\0b", "\ud800"]),
    ("debts", "a list of rows", [{"kind": "car"}, "[]"]),
    ("debts", "a row must map", [[None], [["car", 1, True]]]),
    ("debts", "did you mean `monthly`", [[{"montly": None}]]),
]


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [(name, value, words) for name, words, values in REFUSED for value in values],
    ids=lambda value: ascii(value)[:30],
)
def test_refused_spellings(name, value, words):
    message = str(refusal(read, {name: value}))
    assert f"`{name}" in message
    assert words in message


def test_the_fast_paths_for_numbers_agree_with_decimal_arithmetic():
    generator = random.Random(1)
    for _ in range(2000):
        units = generator.randrange(-(10 ** generator.randrange(1, 15)), 10**9)
        text = str(Decimal(units).scaleb(-2))
        assert read({"amount": text, "rate": float(text)}) == {"amount": units, "rate": units * 100}
        assert "3 decimal places" in str(refusal(read, {"amount": float(text + "1")}))


def test_a_local_time_needs_the_policys_timezone():
    assert "timezone" in str(refusal(read, {"at": "2026-01-31T09:00:00"}, model(timezone=None)))


def test_members_that_differ_only_in_style_must_be_spelt_exactly():
    policy = model({"status": Type("enum", members=("on_time", "onTime"))})
    assert read({"status": "onTime"}, policy) == {"status": "onTime"}
    assert "ambiguous" in str(refusal(read, {"status": "On Time"}, policy))


def test_records_of_every_kind():
    @dataclass
    class Debt:
        monthly: Decimal

    class Paid(pydantic.BaseModel):
        paid: bool

    class Case(pydantic.BaseModel, extra="allow"):
        abroad: bool | None = None
        debts: list

    rows = [Debt(Decimal(1)), Paid(paid=True), namedtuple("Row", "kind")("car"), MappingProxyType({})]
    assert written(Case(debts=rows, months=3)) == {
        "debts": [{"monthly": "1.00"}, {"paid": True}, {"kind": "car"}, {}],
        "months": 3,
    }
    for not_facts in (Debt, Case, [("abroad", True)], "abroad", 0):
        assert "must map names to values" in str(refusal(read, not_facts))


def test_all_bad_facts_are_reported_at_once():
    facts = {"abraod": None, "approved": True, 7: 1, "months": -1, "debts": [{}, {"monthly": "x"}]}
    problems = refusal(read, facts).diagnostics
    assert [problem.message for problem in problems] == [
        "`abraod` is not an input of this policy",
        "`approved` is an output, so it cannot be given as a fact",
        "7 is not an input of this policy",
        "`months` is -1, but must be a whole number from 0 to 600",
        '`debts[2].monthly` is "x", but must be a number with at most 2 decimal places',
    ]
    assert problems[0].advice == "did you mean `abroad`?"


def test_messages_stay_short():
    assert len(refusal(read, {"debts": [{"paid": 1}] * 1000}).diagnostics) == MAX_PROBLEMS + 1
    endless = []
    endless.append(endless)
    for value in ("x" * 10**6, 10**10000, endless, [0] * 10**6):
        assert len(str(refusal(read, {"months": value}))) < 300


def test_a_table_heeds_the_deadline():
    assert isinstance(refusal(FactReader(MODEL).read, {"debts": [{}]}, Budget(-1)), LimitError)
