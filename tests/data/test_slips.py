"""Slips in rows, and in the rules that read them, that would allow what should be refused."""

import sqlite3

import openpyxl
import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa

from asp_policy import Policy, PolicyError, batch

DECLARED = """\
%@ data ledger: table(id: int, payer: string, amount: money(EUR))
%@ data invoice: table(number: int, amount: money(EUR))
%@ data stock: table(sku: string, units: int, price: money(EUR))
%@ data limit: table(payer: string, most: money(EUR))
%@ data account: table(holder: string, org: optional string)
%@ data ban: table(party: string)
%@ input items: table(id: int, cost: money(EUR), note: optional string)
%@ input payer: string
%@ input payee: string
%@ input amount: money(EUR)
%@ input country: enum("DE", "KP", "Syria")
%@ output ok: bool
"""
BANNING = "%@ data ban: table(party: string)\n%@ input payer: string\n%@ output ok: bool\n"
BANNING += "ok :- payer(P), not ban(P)."
LEAST = "L = #min { X : limit(P,X) }"


@pytest.mark.parametrize(
    ("rule", "code", "mended"),
    [
        ("ok :- #sum { I,A : ledger(I,_,A) } < 9.", "sum-row", "#sum { A,I :"),
        ("paid(I,A) :- ledger(I,_,A). ok :- #sum { I,A : paid(I,A) } < 9.", "sum-row", "#sum { A,I :"),
        ("ok :- payer(Payer), limit(Payr,L), L > 9.", "lone-variable", "limit(Payer,L)"),
        ("ok :- limit(Payr,L), payer(Payer), L > 9.", "lone-variable", "limit(Payer,L)"),
        ("ok :- payer(Person), #count { I : ledger(I,Persno,_) } < 9.", "lone-variable", "(I,Person,_)"),
    ],
)
def test_refused_at_load(rule, code, mended):
    with pytest.raises(PolicyError) as raised:
        Policy.parse(DECLARED + rule.replace("ledger(I,_,A)", 'ledger(I,"a",A)'))
    (found,) = raised.value.diagnostics
    assert found.code == code and mended in found.advice


@pytest.mark.parametrize(
    ("rule", "code"),
    [
        ("ok :- #sum { N,A : invoice(N,A) } < 9.", "sum-row"),
        ("ok :- #sum { I,A,R : items(R,I,A,_) } < 9.", "sum-row"),
        ("ok :- payer(P), ledger(I,P,_), #sum { A,I : ledger(I,P,A) } < 9.", "sum-row"),
        ("ok :- invoice(N,_), #sum { A,N : invoice(N,A) } < 9.", "sum-row"),
        ("ok :- payer(Payer), not ban(Payer), limit(Payr,L), L > 9.", "lone-variable"),
        (f"ok :- payer(P), amount(A), {LEAST}, A <= L.", "no-rows"),
        (f"cap(L) :- payer(P), {LEAST}. over :- cap(L), amount(A), A > L. ok :- not over.", "no-rows"),
        ("ok :- payer(P), amount(A), A >= #max { X : limit(P,X) }.", "no-rows"),
        ("ok :- amount(A), A <= #min { X : items_cost(_,X) }.", "no-rows"),
        ("ok :- payer(P), payee(Q), account(P,O), account(Q,O).", "null-join"),
        ("ok :- payer(P), payee(Q), account(P,O), account(Q,N), O = N.", "null-join"),
        ("own(O) :- payer(P), account(P,O). ok :- own(O), #count { Q : account(Q,O) } > 1.", "null-join"),
        ("ok :- payer(P), account(P,O), items(_,_,_,O).", "null-join"),
        ("ok :- #sum { U,P,S : stock(S,U,P) } < 9.", None),
        ("over :- ledger(_,P,_), #sum { A,I,P : ledger(I,P,A) } > 9. ok :- not over.", None),
        ("ok :- payer(Payer), payee(Payee).", None),
        ("ok :- account(Name,Game).", None),
        ("ok :- ban(Party1), ban(Party).", None),
        ("ok :- ban(Name), invoice(Same,_).", None),
        (f"ok :- payer(P), amount(A), limit(P,_), {LEAST}, A <= L.", None),
        (f"ok :- payer(P), amount(A), {LEAST}, A <= L, L != #sup.", None),
        (f"no :- payer(P), amount(A), {LEAST}, A > L. no :- payer(P), not limit(P,_). ok :- not no.", None),
        ("ok :- payer(P), amount(A), A <= #min { X : limit(P,X); 500 }.", None),
        ("ok :- amount(A), #max { X : items_cost(_,X) } <= A.", None),
        ("ok :- payer(P), payee(Q), account(P,O), account(Q,O), O != null.", None),
        ("ok :- payer(P), account(P,O), account(_,O), ban(O).", None),
    ],
)
def test_what_is_likely_is_a_warning(rule, code):
    assert [found.code for found in Policy.parse(DECLARED + rule).warnings] == [code] * bool(code)


@pytest.mark.parametrize(
    ("rule", "is_refused"),
    [
        ("ok :- #sum { A,P : limit(P,A) } < 9.", True),
        ("ok :- #count { P,A : limit(P,A) } < 9.", True),
        ("ok :- { limit(P,A) } 9.", True),
        ("twice(P,B) :- limit(P,A), B = 2 * A. ok :- #sum { B,P : twice(P,B) } < 9.", True),
        ("{ ok }. :~ ok, limit(P,A). [A,P]", True),
        ("ok :- limit(_,A), A < 9.", False),
        ("ok :- #max { A : limit(_,A) } < 9.", False),
        ("has(P) :- limit(P,_). ok :- #sum { A,I,P : ledger(I,P,A), has(P) } < 9.", False),
    ],
)
def test_equal_lines_are_refused_where_they_are_counted(tmp_path, rule, is_refused):
    policy, file = Policy.parse(DECLARED + rule), tmp_path / "limit.csv"
    file.write_text("payer,most\na,60\nb,60\na,60.00\n")
    if is_refused:
        with pytest.raises(PolicyError, match=r"line 4 of .* is the same as line 2 of(?s:.*)`id` column"):
            policy.data.replace("limit", file)
    policy.data.replace("limit", [("a", 60), ("b", 60), ("a", "60.00")] if is_refused else file)
    assert len(policy.data.rows("limit")) == 2
    policy.data.remove("limit", file)
    assert policy.data.rows("limit") == []


def test_equal_rows_of_a_file_are_named_by_their_lines(tmp_path, monkeypatch):
    monkeypatch.setattr("asp_policy._rows.csv_source._MOST_ROWS", 2)
    (tmp_path / "a.csv").write_text("payer,most\na,60\n\nb,60\nc,60\na,60.00\n")
    with pytest.raises(PolicyError, match=r"line 6 of .* is the same as line 2 of"):
        Policy.parse(DECLARED + "ok :- #sum { A,P : limit(P,A) } < 9.", data={"limit": tmp_path / "a.csv"})


@pytest.mark.parametrize(
    "rule",
    [
        "ok :- country(C), not ban(C).",
        "no :- ban(C), country(C). ok :- not no.",
        "no :- country(C), ban(B), B = C. ok :- not no.",
        'listed(C) :- ban(C). listed("DE"). to(C) :- country(C). ok :- to(C), not listed(C).',
        "to(C) :- country(C). to(C) :- payee(C). no :- to(C), ban(C). ok :- not no.",
    ],
)
def test_a_row_that_just_misses_a_member_is_refused(rule):
    policy = Policy.parse(DECLARED + rule, data={"ban": [("KP",), ("Cuba",), ("KR",)]})
    for written, meant in ("kp", "KP"), ("KP ", "KP"), ("Syira", "Syria"):
        for rows in [("DE",), (written,)], pl.DataFrame({"party": ["DE", written]}):
            with pytest.raises(PolicyError, match=f'(ban.2.|row 2)(?s:.*)did you mean `"{meant}"`'):
                policy.data.add("ban", rows)
    assert policy.verdict("ok", {"country": "KP", "payee": "a"}) == "invalid"


@pytest.mark.parametrize("name", ["ACME Ltd ", " ACME", "ACME\xa0", "\u200bACME"])
def test_a_string_keeps_its_spaces_in_every_typed_source(tmp_path, name):
    def sources(column):
        frame, book = pl.DataFrame({column: [name]}), openpyxl.Workbook()
        frame.write_parquet(tmp_path / f"{column}.parquet")
        frame.write_ndjson(tmp_path / f"{column}.jsonl")
        book.active["A1"], book.active["A2"] = column, name
        book.save(tmp_path / f"{column}.xlsx")
        files = [str(tmp_path / f"{column}.{kind}") for kind in ("parquet", "jsonl", "xlsx")]
        return frame, pd.DataFrame({column: [name]}), *files

    for rows, cases in zip(sources("party"), sources("payer"), strict=True):
        policy = Policy.parse(BANNING, data={"ban": rows})
        assert policy.data.rows("ban") == [{"party": name}]
        assert list(batch(policy, cases, "ok")["verdict"]) == ["invalid"]


@pytest.mark.parametrize("rows", ["party\nb\na \n", 'party\nb\n"a "\n', 'party, why\nb, x\n" a", x\n'])
def test_spaces_in_csv_are_refused_in_data(tmp_path, rows):
    (tmp_path / "a.csv").write_text(rows)
    with pytest.raises(PolicyError, match=r"line 3 of .* the spaces around it"):
        Policy.parse(BANNING, data={"ban": tmp_path / "a.csv"})


def test_spaces_in_csv_are_dropped_from_a_case_unless_the_policy_knows_them(tmp_path):
    (tmp_path / "a.csv").write_text('payer\n a \n"b "\nb \nc \nd \n')
    policy = Policy.parse(BANNING[:-1] + ', P != "c ".', data={"ban": [("a",), ("b ",)]})
    judged = batch(policy, str(tmp_path / "a.csv"), "ok")
    assert list(judged["verdict"]) == ["invalid", "error", "error", "error", "valid"]
    assert judged["payer"][0] == " a "


@pytest.mark.parametrize("library", ["sqlalchemy", "sqlite3"])
def test_rows_of_a_database_are_read_by_name(library):
    engine, plain = sa.create_engine("sqlite://"), sqlite3.connect(":memory:")
    plain.row_factory = sqlite3.Row
    with engine.connect() as connection:
        run = connection.exec_driver_sql if library == "sqlalchemy" else plain.execute
        policy = Policy.parse(DECLARED + "ok :- payer(P), account(P,_).")
        policy.data.replace("account", run("select 'x' as org, 'a' as holder, 1 as more"))
        assert policy.data.rows("account") == [{"holder": "a", "org": "x"}]
        assert policy.verdict("ok", run("select 'a' as payer").fetchone()) == "valid"
        with pytest.raises(PolicyError, match="two columns are called `party`"):
            policy.data.replace("ban", run("select 'a' as party, 'b' as party").fetchall())
    plain.close()
    engine.dispose()
