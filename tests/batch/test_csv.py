"""CSV as programs and spreadsheets write it, and rows that are broken."""

import csv
import io
import random

import pytest

from asp_policy import Policy, PolicyError
from tests.batch.helpers import HEADER, codes, column, judged

ROWS = ["2500.50,false,false,12", "999.99,false,false,3", "12.00,true,true,", "1000.01,false,true,40"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
EXPECTED = ["invalid", "valid", "open", "valid"]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
GOOD, BAD = ROWS[1], ROWS[0]

SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands": GERMAN.replace("2500,50", "2.500").replace("1000,01", "1.000,01 €"),
    "quoted thousands": CLEAN.replace("2500.50", '"2,500"'),
    "capitals": CLEAN.upper(),
    "a database's booleans": CLEAN.replace("true", "t").replace("false", "f"),
    "German booleans": GERMAN.replace("true", "WAHR").replace("false", "FALSCH"),
    "words for names": CLEAN.replace("cost_eur", "Cost EUR "),
    "titles": "Trips in March;;;\n;;;\n" + GERMAN,
    "a title that names an input": "Report,international\n\n" + CLEAN,
    "a hint": "sep=;\n" + GERMAN,
    "empty rows": GERMAN.replace("\n", "\n;;;\n\n  \n"),
    "padding": "Trips,,,\n" + CLEAN + ",,,\n,,,\n",
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "an empty last column": CLEAN.replace("\n", ",\n"),
    "an empty first column": "\n".join("," + line for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", ", "),
    "quotes": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.replace("999.99", "999.99 €").encode("cp1252"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_forms_give_the_clean_result(tmp_path, content):
    assert column(judged(tmp_path, content)[0]) == EXPECTED


def test_skipped_lines_are_reported(tmp_path):
    assert codes(judged(tmp_path, SAVED["titles"] + ";;;\n")[1]) == ["title-rows", "empty-rows"]
    assert codes(judged(tmp_path, f"id,{HEADER}\n1,{GOOD}\nTotal,999.99,,,\n")[1]) == ["total-row"]


@pytest.mark.parametrize("size", [5, 2**20])
@pytest.mark.parametrize("separator", ",\t")
def test_a_row_of_blanks_is_a_case_that_keeps_its_place(tmp_path, small_blocks, separator, size):
    small_blocks(size, sample=80)
    content = "\n".join([HEADER, ",,,", GOOD, ",,,", BAD, ",,,", ""])
    rows, result = judged(tmp_path, content.replace(",", separator))
    assert column(rows) == ["open", "valid", "open", "invalid", "open"]
    assert "3 empty rows were judged" in result.warnings[0].message


@pytest.mark.parametrize("size", [5, 2**20])
@pytest.mark.parametrize(
    "lines", [[HEADER, GOOD, BAD, ",,,", ",,,"], [f"{HEADER},id", f"{GOOD},1", ",,,,", f"{BAD},2", ",,,,"]]
)
def test_padding_and_a_row_with_no_id_are_no_cases(tmp_path, small_blocks, lines, size):
    small_blocks(size, sample=120)
    rows, result = judged(tmp_path, "\n".join([*lines, ""]))
    assert column(rows) == ["valid", "invalid"]
    assert "2 empty rows" in result.warnings[0].message and "skipped" in result.warnings[0].message


@pytest.mark.parametrize("blank", ["", '""'])
@pytest.mark.parametrize("cost", ["999.99", "999,99"])
def test_a_single_column(tmp_path, blank, cost):
    lines = ["cost_eur", blank, cost, blank, "2500"]
    rows, _ = judged(tmp_path, "\r\n".join([*lines, ""]), claim="cost_eur = 999.99")
    assert column(rows) == ["open", "valid", "open", "invalid"]


def test_a_row_whose_cells_name_inputs_is_not_the_header(tmp_path):
    policy = Policy.parse("%@ input payment: enum(cash, card)\n%@ input card: bool")
    rows, _ = judged(tmp_path, "id,payment\n1,cash\npayment,card\n3,cash\n", policy, "payment = cash")
    assert column(rows) == ["valid", "invalid", "valid"]
    with pytest.raises(PolicyError, match="did you mean `payment`"):
        judged(tmp_path, "paymnt\ncash\ncard\ntrue\n", policy, "card")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"x,5,true", "has 3 cells, but the header has 5"),
        (b"x,5,50,false,true,", "has 6 cells"),
        (b'"x,5,false,true,7', "quote"),
        (b'"x"y,5,false,true,7', "quote"),
        (b'x,"5,false,true,7', "quote"),
        (b"\xc3\x28\x81,5,false,true,7", "UTF-8"),
        (b"x\0,5,false,true,7", "zero byte"),
        (b"x,5,maybe,true,7", "`international`"),
        (b"x,5.001,false,true,7", "3 decimal places"),
        (b"x,5,false,true,601", "from 0 to 600"),
        (b"x,NaN,false,true,7", "`cost_eur`"),
    ],
)
def test_a_bad_row_spoils_only_itself(tmp_path, line, cause):
    before, after = f"id,{HEADER}\né,{GOOD}\n", f'\nb,{BAD}\n"c, d",{GOOD}\n'
    rows, result = judged(tmp_path, before.encode() + line + after.encode())
    assert column(rows) == ["valid", "error", "invalid", "valid"]
    assert cause in rows[1]["message"]
    assert result.errors == ((2, rows[1]["message"]),)


def test_a_line_that_is_too_long_spoils_only_itself(tmp_path, small_blocks, monkeypatch):
    small_blocks(64)
    monkeypatch.setattr("asp_policy._rows.chunks.MAX_FACTS_BYTES", 300)
    rows, _ = judged(tmp_path, f"{HEADER}\n{GOOD}\n{'9' * 1000},false,false,1\n{BAD}\n")
    assert column(rows) == ["valid", "error", "invalid"]


@pytest.mark.parametrize("size", [7, 61, 2**20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_whatever_the_csv_module_writes_comes_back_at_any_block_size(tmp_path, small_blocks, size, encoding):
    small_blocks(size, sample=200)
    rng = random.Random(size)
    parts = ["007", "a", '"', ",", "\n", "é", ";", " ", "x^", "😀", f"\nb,{GOOD}\n"]
    ids = ["0" + "".join(rng.choices(parts, k=rng.randrange(5))) for _ in range(25)]
    text = io.StringIO()
    lines = ([name, *ROWS[at % 4].split(",")] for at, name in enumerate(ids))
    csv.writer(text).writerows([["id", *HEADER.split(",")], *lines])
    rows, _ = judged(tmp_path, text.getvalue().encode(encoding))
    assert column(rows, "id") == ids
    assert column(rows) == (EXPECTED * 7)[:25]


def test_cells_are_carried_as_they_were(tmp_path):
    content = f"id,{HEADER}\n007,0999.90,FALSE,False,03\n123456789012345678901234567890,1e2,false,,1\n"
    judged(tmp_path, content)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line.removesuffix(",valid,") for line in lines[1:]] == content.splitlines()[1:]


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+cmd|' /C x'!A0", "@SUM(A1)", "\t=1", " =1", "＝1"])
def test_text_does_not_become_a_formula(tmp_path, cell):
    policy = Policy.parse("%@ input s: string\n%@ input n: int\n%@ output t: string\nt(S) :- s(S).")
    rows, _ = judged(tmp_path, f"s,n,=id\n{cell},-5,-1.5\n", policy, "n < 0", outputs=True, ids=["=id"])
    assert rows == [
        {"s": f"'{cell}", "n": "-5", "'=id": "-1.5", "t": f"'{cell.strip()}"}
        | {"verdict": "valid", "message": "", "unsettled": ""}
    ]


def test_text_is_no_formula_where_semicolons_separate_cells(tmp_path):
    rows, _ = judged(tmp_path, "id,cost_eur\na;=1;@b;-2+f(3),5\n1;-2;c,5\n")
    assert column(rows, "id") == ["a;'=1;'@b;'-2+f(3)", "1;-2;c"]


def test_sets_and_tables_in_cells(tmp_path):
    policy = Policy.parse("""
        %@ input extras: set(wifi, meal)
        %@ input bags: table(kg: int 0..)
        %@ output ok: bool
        ok :- extras(wifi), #sum { K, R : bags(R, K) } < 20.
    """)
    lines = ['"wifi, Meal","[{""kg"": 5}]"', '"[""wifi""]",[]', "[],[]", "wifi,[{kg: 30}]", ",[]", "wifi,[{"]
    rows, _ = judged(tmp_path, "\n".join(["extras,bags", *lines]), policy, "ok")
    assert column(rows) == ["valid", "valid", "invalid", "invalid", "open", "error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("manager_approved", "manager_aproved"), "did you mean `manager_approved`"),
        ("notes,cost_eur\n", "--id"),
        (f"{HEADER},tenure\n", "did you mean `tenure_months`"),
        (f"trip_approved,{HEADER}\n", "is an output"),
        (f"Cost EUR,{HEADER}\n", "two columns"),
        ("\n".join(ROWS), "is not an input"),
        (" \n", "is empty"),
        (f"```csv\n{CLEAN}```\n", "code fence"),
        (b"PK\x03\x04", "is damaged"),
    ],
)
def test_a_file_that_is_not_understood_writes_nothing(tmp_path, content, cause):
    with pytest.raises(PolicyError, match=cause):
        judged(tmp_path, content)
    assert [path.name for path in tmp_path.iterdir()] == ["cases.csv"]


def test_an_extra_column_is_carried_if_every_input_has_its_own(tmp_path):
    rows, result = judged(tmp_path, f"{HEADER},Remarks\n{GOOD},checked\n")
    assert (rows[0]["Remarks"], rows[0]["verdict"], codes(result)) == ("checked", "valid", ["extra-column"])


def test_a_pattern_carries_anything_but_a_misspelt_input(tmp_path):
    assert column(judged(tmp_path, "notes,cost_eur\nx,5\n", ids=["*"])[0], "notes") == ["x"]
    with pytest.raises(PolicyError, match="did you mean `tenure_months`"):
        judged(tmp_path, CLEAN.replace("months", "month"), ids=["*"])
    with pytest.raises(PolicyError, match="no column `ref`"):
        judged(tmp_path, CLEAN, ids=["ref"])


def test_a_column_called_verdict_is_kept_under_another_name(tmp_path):
    rows, result = judged(tmp_path, f"verdict,{HEADER}\nvalid,{BAD}\n", ids=["verdict"])
    assert (rows[0]["input_verdict"], rows[0]["verdict"]) == ("valid", "invalid")
    assert codes(result) == ["renamed-column"]


def test_a_missing_column_is_unknown(tmp_path):
    rows, result = judged(tmp_path, "cost_eur,manager_approved\n5,false\n5000,false\n")
    assert column(rows) == ["open", "invalid"]
    assert "`international`, `tenure_months`" in result.warnings[0].message


def test_each_row_is_decoded_by_itself(tmp_path):
    rows = [
        f"Muñoz,{GOOD}\n".encode("cp1252"),
        f"Zoë,{GOOD}\n".encode(),
        f"São Paulo,{GOOD}\n".encode("cp1252"),
    ]
    found, _ = judged(tmp_path, f"id,{HEADER}\n".encode() + b"".join(rows))
    assert column(found, "id") == ["Muñoz", "Zoë", "São Paulo"]


def test_a_row_that_mixes_encodings_is_an_error(tmp_path):
    mixed = "São Paulo ".encode() + f"Muñoz,{GOOD}\n".encode("cp1252")
    found, _ = judged(tmp_path, f"id,{HEADER}\n".encode() + mixed + f"“Größe”,{GOOD}\n".encode("cp1252"))
    assert column(found) == ["error", "valid"]
    assert "not UTF-8" in column(found, "message")[0]
    assert column(found, "id") == ["São Paulo Mu\ufffdoz", "“Größe”"]
