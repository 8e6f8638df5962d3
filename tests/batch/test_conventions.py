"""Cells that two conventions read differently, and cells that stand for no value."""

import csv
import io
import os
import random
import subprocess
import sys
from decimal import Decimal

import pandas
import polars as pl
import pytest

from asp_policy import Policy, PolicyError, batch
from tests.batch.helpers import HEADER, RULES, column, judged

TYPES = {"amount": "number(2)", "kg": "number(3)", "n": "int", "day": "date", "country": "string"}
ECHO = Policy.parse(
    "".join(
        f"%@ input {name}: {kind}\n%@ output read_{name}: {kind}\nread_{name}(X) :- {name}(X).\n"
        for name, kind in TYPES.items()
    )
    + "%@ output ok: bool\nok."
)


def as_csv(columns, separator=","):
    text = io.StringIO()
    rows = ([at, *row] for at, row in enumerate(zip(*columns.values(), strict=True)))
    csv.writer(text, delimiter=separator).writerows([["id", *columns], *rows])
    return text.getvalue()


def read(folder, name, cells, separator=",", beside=None, **options):
    """What each cell of a column is read as: `error`, a value, or `unknown`."""
    policy = Policy.parse(
        "".join(f"%@ input {other}: {TYPES[other]}\n" for other in [name, *(beside or ())])
        + f"%@ output read: {TYPES[name]}\n%@ output ok: bool\nok. read(X) :- {name}(X)."
    )
    content = as_csv({name: cells} | (beside or {}), separator)
    rows, _ = judged(folder, content, policy, "ok", outputs=True, **options)
    return ["error" if row["verdict"] == "error" else row["read"] or "unknown" for row in rows]


@pytest.mark.parametrize(
    ("name", "separator", "cells", "expected"),
    [
        ("amount", ",", "$2,500 $2,500 €9,99", "2500.00 2500.00 9.99"),
        ("amount", ",", "$2,500 $2,500 2,50 2,50", "2500.00 2500.00 2.50 2.50"),
        ("amount", ",", "2,500 2,500 2,50", "error error 2.50"),
        ("amount", ",", "2,500 2,50 9,99 1,25", "error 2.50 9.99 1.25"),
        ("amount", ",", "2,500 999.99", "2500.00 999.99"),
        ("amount", ",", "2,500 999.99 2,50", "error 999.99 2.50"),
        ("amount", ",", "2.500 12", "error 12.00"),
        ("amount", ",", "2.500 12.50 3.75", "error 12.50 3.75"),
        ("amount", ",", "2.500 0.500 1200.000", "2.50 0.50 1200.00"),
        ("amount", ",", "1.500 2.250 1,5", "error error 1.50"),
        ("amount", ",", "1.500 2,25 1,5", "1500.00 2.25 1.50"),
        ("amount", ";", "2.500 2,500 12", "error error 12.00"),
        ("amount", ";", "2.500€ 999,99€", "2500.00 999.99"),
        ("amount", ";", "2.500 1.000.000", "2500.00 1000000.00"),
        ("amount", ";", "2.500 999,999€ lots,5", "error error error"),
        ("kg", ",", "1.125 2.250", "1.125 2.250"),
        ("kg", ",", "1.125 0.5 lots,5", "1.125 0.500 error"),
        ("kg", ",", "1.125 2.250 1,5", "error error 1.500"),
        ("kg", ";", "1.125 3", "error 3.000"),
        ("kg", ";", "1,125 1.125 0,5 2,25", "1.125 1125.000 0.500 2.250"),
        ("n", ";", "1.000 2.000", "error error"),
        ("n", ";", "1.000 1.230 350", "1000 1230 350"),
        ("n", ";", "1.000 2.000 0", "error error 0"),
        ("n", ",", "1.000 2.000 0", "error error 0"),
        ("n", ",", "12 24 1.500", "12 24 error"),
        ("n", ";", "1.125 3", "error 3"),
        ("n", ";", "12.000 3 1.5", "error 3 error"),
        ("n", ",", "1.000 0.000 1200.000", "1 0 1200"),
        ("n", ",", "$3 7.30000E+22 1,23457E+11 7.3e+22 1e+05 1.25E+02", "error error error error 100000 125"),
        ("day", ",", "01/02/2026 1/31/2026", "2026-01-02 2026-01-31"),
        ("day", ",", "01/02/2026 31/01/2026", "error 2026-01-31"),
        ("day", ",", "01/02/2026 31/01/2026 13/01/2026", "2026-02-01 2026-01-31 2026-01-13"),
        ("day", ";", "01/02/2026 31/01/2026", "2026-02-01 2026-01-31"),
        ("day", ",", "2.11.2026 15.11.2026", "2026-11-02 2026-11-15"),
        ("day", ",", "02.11.2026 02/15/2026 02/16/2026", "error 2026-02-15 2026-02-16"),
        ("day", ",", "01/02/2026 1/31/2026 31/01/2026", "error 2026-01-31 2026-01-31"),
        ("day", ",", "01/03/2026 01/04/2026 01/05/2026 01/06/2026 01/13/2026", "error " * 4 + "2026-01-13"),
        ("day", ",", "01/02/2026 2026-02-01", "error 2026-02-01"),
    ],
)
def test_a_column_is_read_by_what_it_shows(tmp_path, name, separator, cells, expected):
    assert read(tmp_path, name, cells.split(), separator) == expected.split()


def test_another_column_shows_nothing(tmp_path):
    assert read(tmp_path, "amount", ["12.000", "7"], ";", {"n": ["1", "1.5"]})[0] == "error"
    assert read(tmp_path, "amount", ["12.000", "7"], ";", {"kg": ["0,5", "1,5"]})[0] == "error"
    policy = Policy.parse("%@ input start: date\n%@ input end: date")
    rows, _ = judged(tmp_path, "start,end\n02.11.2026,02/15/2026\n", policy, "start < end")
    assert column(rows) == ["error"] and "--date-order" in rows[0]["message"]


@pytest.mark.parametrize(
    ("name", "separator", "many", "typo"),
    [
        ("amount", ";", "2.500", "2,50"),
        ("kg", ",", "2,500", "2,50"),
        ("day", ",", "01/02/2026", "01/13/2026"),
    ],
)
def test_two_typos_do_not_decide_a_long_column(tmp_path, name, separator, many, typo):
    assert set(read(tmp_path, name, [typo, typo, *[many] * 999], separator)[2:]) == {"error"}


def test_the_whole_file_is_evidence(tmp_path, small_blocks):
    small_blocks(4096, sample=200)
    start = ["2,500", *["12.50"] * 1500]
    assert read(tmp_path, "amount", start)[0] == "2500.00"
    assert read(tmp_path, "amount", [*start, "9,99"])[0] == "error"
    assert read(tmp_path, "amount", ["2,500", *["12"] * 1500, "9.99"])[0] == "2500.00"


def test_a_flag_settles_what_the_column_does_not(tmp_path):
    cells = ["2.500", "2,500", "1.5", "1,5"]
    assert read(tmp_path, "amount", cells, decimal_mark="comma") == ["2500.00", "2.50", "1.50", "1.50"]
    assert read(tmp_path, "amount", cells, decimal_mark="point") == ["2.50", "2500.00", "1.50", "1.50"]
    days = ["01/02/2026", "31/01/2026", "2026-03-04"]
    assert read(tmp_path, "day", days, date_order="dmy") == ["2026-02-01", "2026-01-31", "2026-03-04"]
    assert read(tmp_path, "day", days, date_order="mdy") == ["2026-01-02", "error", "2026-03-04"]
    with pytest.raises(PolicyError, match="`point` or `comma`"):
        read(tmp_path, "amount", cells, decimal_mark="dot")
    with pytest.raises(PolicyError, match="JSON has one way"):
        judged(tmp_path, "{}\n", name="cases.jsonl", decimal_mark="comma")


def test_the_error_names_a_flag_that_works_on_a_pipe(tmp_path):
    def run(*flags):
        command = [sys.executable, "-m", "asp_policy", "batch", RULES / "travel.lp", "-", *flags]
        command += ["--claim", "trip_approved", "--output", tmp_path / "out.csv"]
        content = f"{HEADER}\n2.500,false,false,12\n"
        return subprocess.run(command, input=content, text=True, capture_output=True).stdout

    assert "--decimal-mark comma" in run()
    assert "1 invalid" in run("--decimal-mark", "comma")


SPELLINGS = {
    "amount": "2.500 2,500 $2,500 2.500€ 1.234 12 350 12.50 2,50 €9,99 0.500 0,500 1,234.50 1.000.000 1.5 x",
    "kg": "2.500 2,500 1.125 1,125 12 0.5 0,5 0.500 0,500 1.234,5 1,000,000 $2,500 x",
    "n": "1.000 1,000 1.250 1,125 12 350 1.5 1,5 0.000 0,000 1200.000 1.000.000 3.0 x",
    "day": "01/02/2026 1/2/2026 02.11.2026 31/01/2026 1/31/2026 15.11.2026 11.15.2026 2026-01-02 x",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_one_row_never_gives_another_a_different_value(tmp_path, name):
    rng, spellings, compared = random.Random(name), SPELLINGS[name].split(), 0
    for _ in range(16):
        separator = rng.choice(",;\t")
        few = [rng.choice(spellings[:3]), *rng.sample(spellings, 2)]
        cells = [few[0], *rng.choices(few, k=rng.choice([0, 1, 2, 12]))]
        # Each is the first with one row added, or another with one row changed.
        versions = [cells, *([*cells, last] for last in rng.sample(spellings, 5))]
        readings = [read(tmp_path, name, version, separator)[: len(cells)] for version in versions]
        for values in zip(*readings, strict=True):
            assert len(set(values) - {"error"}) <= 1, (separator, versions, readings)
        compared += any(reading[0] != "error" for reading in readings)
    assert compared >= 3


EXPORTS = {
    "US": (",", "utf-8-sig", ["$2,500.00", "$999.99", "$1,200"], ["1,200", "35", "12,345"], "{m}/{d}/2026"),
    "US, no currency": (
        ",",
        "utf-8",
        ["2,500", "999.99", "1,200"],
        ["1200", "35", "12345"],
        "{m:02}/{d:02}/2026",
    ),
    "German": (
        ";",
        "cp1252",
        ["2.500,00 €", "999,99 €", "1.200 €"],
        ["1.200", "35", "12.345"],
        "{d:02}.{m:02}.2026",
    ),
    "French": (
        ";",
        "utf-8-sig",
        ["2\u202f500,00\xa0€", "999,99\xa0€", "1\xa0200"],
        ["1\xa0200", "35", "12 345"],
        "{d:02}/{m:02}/2026",
    ),
}


@pytest.mark.parametrize(("separator", "encoding", "amounts", "counts", "day"), EXPORTS.values(), ids=EXPORTS)
def test_ordinary_exports_give_the_clean_result(tmp_path, separator, encoding, amounts, counts, day):
    days = [day.format(d=d, m=m) for d, m in ((2, 11), (15, 2), (1, 3))]
    columns = {"amount": amounts, "n": counts, "day": days, "country": ["Côte d'Ivoire", "NA", "IR"]}
    content = as_csv(columns | {"kg": ["1"] * 3}, separator).encode(encoding)
    rows, _ = judged(tmp_path, content, ECHO, "ok", outputs=True)
    assert [[row[f"read_{name}"] for name in columns] for row in rows] == [
        ["2500.00", "1200", "2026-11-02", "Côte d'Ivoire"],
        ["999.99", "35", "2026-02-15", "NA"],
        ["1200.00", "12345", "2026-03-01", "IR"],
    ]


@pytest.mark.parametrize("compiled", [True, False])
def test_what_stands_for_no_value_is_unknown_and_padding_goes(tmp_path, compiled):
    text = '%@ input country: string\n%@ output ok: bool\nok :- not country("IR").'
    gaps = [
        "NULL",
        "null",
        "\\N",
        "#N/A",
        "#REF!",
        "#DIV/0!",
        "#NAME?",
        "#NV",
        "#WERT!",
        "#NOM?",
        "N/A",
        "NaN",
    ]
    cells = {"open": [*gaps, " #N/A ", "####"], "invalid": [" IR", "IR ", "IR\xa0", "\tIR", "\u200bIR"]}
    cells |= {"valid": ["NA", "None", "#1", "#HASHTAG"], "error": ["1.23457E+11"]}
    content = as_csv({"country": [cell for listed in cells.values() for cell in listed]})
    rows, _ = judged(tmp_path, content, Policy.parse(text, compiled=compiled), "ok")
    assert column(rows) == [verdict for verdict, listed in cells.items() for _ in listed]


def test_a_frames_text_is_read_as_csv_is_and_its_decimals_are_never_ambiguous():
    def verdicts(frame, **options):
        return list(batch(ECHO, frame, "amount < 3", **options)["verdict"])

    assert verdicts(pl.DataFrame({"amount": ["2.500", "1"]})) == ["error", "valid"]
    assert verdicts(pl.DataFrame({"amount": ["2,500", "1.25"]})) == ["invalid", "valid"]
    assert verdicts(pl.DataFrame({"amount": ["2.500"]}), decimal_mark="comma") == ["invalid"]
    assert verdicts(pl.DataFrame({"amount": [Decimal("2.500")]})) == ["valid"]
    exact = [Decimal("2.500"), Decimal("7.3E+22")]
    assert verdicts(pandas.DataFrame({"amount": exact})) == ["valid", "invalid"]


def test_a_part_that_a_killed_batch_left_is_removed(tmp_path):
    left, busy, other = (
        tmp_path / f".{name}.part" for name in (f"out.csv.{'a' * 12}", f"out.csv.{'b' * 12}", "x")
    )
    for path in (left, busy, other):
        path.write_text("personal data")
    os.utime(left, (0, 0))
    os.utime(other, (0, 0))
    judged(tmp_path, f"{HEADER}\n")
    assert [path.exists() for path in (left, busy, other)] == [False, True, True]
