import pytest

from asp_policy._model.model import Type
from asp_policy._model.values import describe_type, show_value, write_value
from tests.model.sample_model import BOOL, DATE, DATETIME, DEBTS, INPUTS, MONEY


@pytest.mark.parametrize(
    ("declared", "value", "written", "shown"),
    [
        (BOOL, True, True, "true"),
        (Type("int"), -(10**30), -(10**30), f"-1{'0' * 30}"),
        (MONEY, 250000, "2500.00", "2500.00"),
        (MONEY, -5, "-0.05", "-0.05"),
        (MONEY, None, None, "null"),
        (Type("decimal"), 7, "7", "7"),
        (DATE, 20484, "2026-01-31", "2026-01-31"),
        (DATE, -719162, "0001-01-01", "0001-01-01"),
        (DATETIME, -(10**9), "1969-12-31T23:59:59Z", "1969-12-31T23:59:59Z"),
        (DATETIME, 253402300799 * 10**9, "9999-12-31T23:59:59Z", "9999-12-31T23:59:59Z"),
        (INPUTS["status"], "late", "late", "late"),
        (Type("string"), 'é "a"\n', 'é "a"\n', r'"é \"a\"\n"'),
    ],
)
def test_scalars(declared, value, written, shown):
    assert write_value(declared, value) == written
    assert show_value(declared, value) == shown


def test_a_day_outside_the_calendar_can_still_be_shown():
    assert show_value(DATE, 10**20) == f"{10**20} days from 1970-01-01"


def test_a_set_is_in_the_declared_order():
    assert write_value(INPUTS["extras"], frozenset({"no", "meal", "wifi"})) == ["wifi", "meal", "no"]


def test_a_table_leaves_out_unknown_cells():
    rows = (("car", None, False), (None, 5, None), (None, None, None))
    assert write_value(DEBTS, rows) == [{"kind": "car", "paid": False}, {"monthly": "0.05"}, {}]


@pytest.mark.parametrize(
    ("declared", "words"),
    [
        (INPUTS["months"], "a whole number from 0 to 600"),
        (Type("int", None, 5), "a whole number up to 5"),
        (INPUTS["cost_eur"], "a number from 0.00 up with at most 2 decimal places"),
        (DATE, "a date from 1000-01-01 to 8999-12-31"),
        (INPUTS["extras"], "a list of any of `wifi`, `meal`, `no`"),
        (DEBTS, "a list of rows with the columns `kind`, `monthly`, `paid`"),
    ],
)
def test_describe_type(declared, words):
    assert describe_type(declared) == words


def test_a_long_enum_is_described_briefly():
    assert describe_type(Type("enum", members=tuple(f"m{n}" for n in range(50)))).endswith(
        "`m19` and 30 more"
    )
