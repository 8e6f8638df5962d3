"""Data tables from files and frames."""

import json
from datetime import date
from decimal import Decimal

import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError
from asp_policy._cli import main

BLOCKING = """%@ data blocked: table(user: string) FILE
%@ input user: string
%@ output allowed: bool
allowed :- user(U), not blocked(U).
"""
PRICES = """%@ data price: table(sku: string, amount: money(EUR), until: optional date)
%@ input sku: string
%@ output known: bool
known :- sku(S), price(S, _, _).
"""
ROWS = [
    {"sku": "007", "amount": "1250.50", "until": "2026-01-31"},
    {"sku": "Müsli", "amount": "3.00", "until": None},
]
GERMAN = "Prices\r\n\r\nNote;Until;SKU;Amount\r\n;31.01.2026;007;1.250,50\r\n;;;\r\nx;NULL;Müsli; 3,00 \r\n"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def blocking(folder, file="blocked.csv", rows="user\nann\n", padding=""):
    (folder / "blocked.csv").write_text(rows)
    (path := folder / "blocking.lp").write_text(BLOCKING.replace("FILE", f'file "{file}"') + padding)
    return path


def refusal(text, table, source):
    """Also checks that nothing changes."""
    policy = Policy.parse(text.replace("FILE", ""), data={table: []})
    version = policy.data.version
    with pytest.raises(PolicyError) as raised:
        policy.data.replace(table, source)
    assert policy.data.version == version
    assert f"`{table}`" in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "sku,amount,until\n007,1250.50,2026-01-31\nMüsli,3,null\n".encode()),
        ("a.csv", GERMAN.encode("cp1252")),
        ("a.csv", 'sku\tamount\tuntil\n007\t"1,250.50"\t2026-01-31\nMu\u0308sli\t3\tnull\n'.encode("utf-16")),
        ("a.jsonl", b'{"sku":"007","amount":1250.5,"until":"2026-01-31"}\n\n'
                    b'{"x":1,"sku":"M\\u00fcsli","amount":3,"until":null}'),
    ],
)  # fmt: skip
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert Policy.parse(PRICES, data={"price": tmp_path / name}).data.rows("price") == ROWS


def test_workbooks_parquet_and_frames(tmp_path):
    columns = {"sku": ["007"], "amount": [Decimal("1250.50")], "until": [date(2026, 1, 31)], "more": [1]}
    pl.DataFrame(columns).write_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    for row in ["Prices"], list(columns), [cells[0] for cells in columns.values()]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    frames = pl.DataFrame(columns), pl.LazyFrame(columns), pd.DataFrame(columns).set_index("sku")
    for source in tmp_path / "a.parquet", str(tmp_path / "a.xlsx"), *frames:
        policy = Policy.parse(PRICES, data={"price": ROWS[1:]})
        policy.data.add("price", source)
        assert policy.data.rows("price") == ROWS
        policy.data.remove("price", source)
        assert policy.data.rows("price") == ROWS[1:]
    book.active.append([])
    book.active.append(["b", "lots", date(2026, 1, 31)])
    book.save(tmp_path / "a.xlsx")
    assert "row 5" in refusal(PRICES, "price", tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "\n \n", "is empty"),
        ("a.jsonl", "\n", "is empty"),
        ("a.csv", "ann\nbob\n", "has no column `user`"),
        ("a.csv", "ann\nuser\nbob\n", "line 1 of"),
        ("a.csv", 'user\nann\n""\nbob\n', "line 3 of"),
        ("a.csv", "user,why\nann,x\n,y\n", "`user` is blank"),
        ("a.csv", "user\n#N/A\n", "which is no value"),
        ("a.csv", "user\n1.23457E+11\n", "dropped digits"),
        ("a.csv", "user,user\nann,bob\n", "two columns"),
        ("a.csv", 'user,why\nann,"two\nlines"\n\nbob,x,y\n', "line 5 of"),
        ("a.jsonl", '{"user": "ann"}\n\n{"usr": "bob"}\n', "line 3 of"),
        ("a.jsonl", '{"user": 7}\n', "put it in quotes"),
        ("a.jsonl", '{"user": "ann"}\n{"user": "b', "line 2 of"),
    ],
)
def test_a_doubtful_block_list_is_refused(tmp_path, name, content, words):
    (tmp_path / name).write_text(content)
    message = refusal(BLOCKING, "blocked", tmp_path / name)
    assert words in message
    assert name in message or words == "two columns"


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("a,1,\n", "write `null`"),
        ("a,1.999,null\n", "line 2"),
        ("a,1,01/02/2026\n", "ambiguous"),
        ("a,1,null\nTotal,1,null\n", "looks like a total"),
    ],
)
def test_a_doubtful_price_is_refused(tmp_path, rows, words):
    (tmp_path / "a.csv").write_text("sku,amount,until\n" + rows)
    assert words in refusal(PRICES, "price", tmp_path / "a.csv")


def test_a_gap_in_a_frame_is_unknown():
    assert "row 2 of the frame" in refusal(PRICES, "price", pl.DataFrame(ROWS))
    assert "has no column" in refusal(BLOCKING, "blocked", pd.DataFrame())
    assert "to_frame" in refusal(BLOCKING, "blocked", pd.Series(["ann"]))


def test_lines_are_counted_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr("asp_policy._rows.csv_source._MOST_ROWS", 3)
    (tmp_path / "a.csv").write_text("user,why\n" + 'ann,"a\nb"\n\nbob,x\n' * 5 + ",x\n")
    assert "line 22 of" in refusal(BLOCKING, "blocked", tmp_path / "a.csv")


def test_a_header_alone_is_an_empty_table(tmp_path):
    assert Policy.load(blocking(tmp_path, rows="user\n")).verdict("allowed", {"user": "ann"}) == "valid"


def test_a_file_is_found_beside_the_file_that_declares_it(tmp_path):
    (tmp_path / "lists").mkdir()
    blocking(tmp_path / "lists")
    (tmp_path / "blocked.csv").write_text("user\n")
    (tmp_path / "main.lp").write_text('#include "lists/blocking.lp".\n')
    assert Policy.load(tmp_path / "main.lp").verdict("allowed", {"user": "ann"}) == "invalid"


def test_a_file_can_name_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for title in "ann", "bob":
        sheet = book.create_sheet(title)
        sheet["A1"], sheet["A2"] = "user", title
    book.save(tmp_path / "a.xlsx")
    assert Policy.load(blocking(tmp_path, "a.xlsx#bob")).data.rows("blocked") == [{"user": "bob"}]
    with pytest.raises(PolicyError, match="several sheets"):
        Policy.load(blocking(tmp_path, "a.xlsx"))


def test_a_file_is_confined_as_an_include_is(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    (tmp_path / "outer.csv").write_text("user\nbob\n")
    (inner / "link.csv").symlink_to(tmp_path / "outer.csv")
    for name in "../outer.csv", "link.csv", tmp_path / "outer.csv":
        with pytest.raises(PolicyError, match="outside the policy's folder"):
            Policy.load(path := blocking(inner, name))
        assert Policy.load(path, include_path=[tmp_path]).data.rows("blocked") == [{"user": "bob"}]


def test_text_reads_no_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    policy = Policy.parse(blocking(tmp_path).read_text())
    with pytest.raises(PolicyError, match="never filled"):
        policy.data.add("blocked", [("bob",)])
    with pytest.raises(PolicyError, match="never filled"):
        policy.verdict("allowed", {"user": "ann"})


def test_given_data_wins_and_the_file_is_not_read(tmp_path):
    path = blocking(tmp_path, "gone.csv")
    check = "check", path, "--claim", "allowed", "--set", "user=ann"
    assert "no file `gone.csv`" in run(*check).output
    assert run(*check, "--data", f"blocked={tmp_path / 'blocked.csv'}").exit_code == 1
    assert "did you mean `blocked`" in run(*check, "--data", f"blockd={tmp_path / 'blocked.csv'}").output
    assert Policy.load(path, data={"blocked": []}).verdict("allowed", {"user": "ann"}) == "valid"
    with pytest.raises(PolicyError, match="not a data table"):
        Policy.load(path, data={"blockd": []})


def test_the_disk_cache_holds_no_rows(tmp_path, monkeypatch):
    monkeypatch.setenv("ASPPOLICY_CACHE", str(tmp_path / "cache"))
    for rows, verdict in ("user\n", "valid"), ("user\nann\n", "invalid"):
        path = blocking(tmp_path, rows=rows, padding="% more\n" * 1000)
        result = run("check", path, "--claim", "allowed", "--set", "user=ann", "--json")
        assert json.loads(result.stdout)["verdict"] == verdict
    assert len(list((tmp_path / "cache").iterdir())) == 1
