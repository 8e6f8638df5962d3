import re
import zipfile
from datetime import date, datetime, time

import openpyxl
import polars as pl
import pytest

from asp_policy import Policy, PolicyError, batch

POLICY = Policy.parse("""
%@ policy p timezone "Europe/Berlin"
%@ input cost: money(EUR)
%@ input rate: number
%@ input share: number(3) 0..1
%@ input code: string
%@ input day: date
%@ input at: datetime
%@ input member: bool
%@ output echo: string
%@ output fee: number
echo(C) :- code(C).
fee(C * R) :- cost(C), rate(R).
""")


def book(path, rows, merged=(), **others):
    """A cell is a value, or a value and its format."""
    workbook = openpyxl.Workbook()
    for sheet, content in [
        (workbook.active, rows),
        *((workbook.create_sheet(n), r) for n, r in others.items()),
    ]:
        for y, row in enumerate(content, 1):
            for x, cell in enumerate(row, 1):
                if isinstance(cell, tuple):
                    sheet.cell(y, x, cell[0]).number_format = cell[1]
                else:
                    sheet.cell(y, x, cell)
    for cells in merged:
        workbook.active.merge_cells(cells)
    workbook.save(path)
    return path


def edit(path, part, old, new):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts[part], count = re.subn(old, new, parts[part], count=1)
    assert count
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


SHEET = "xl/worksheets/sheet1.xml"


def verdicts(path, claim):
    return batch(POLICY, path, claim)["verdict"].to_list()


@pytest.mark.parametrize(
    ("name", "cell", "claim"),
    [
        ("cost", 0.1 + 0.2, "cost = 0.30"),
        ("cost", 2500.0, "cost = 2500"),
        ("cost", "1.234,50", "cost = 1234.50"),
        ("rate", 2.125, "rate = 2.125"),
        ("rate", 1e-7, "rate = 0.0000001"),
        ("share", (0.075, "0.0%"), "share = 0.075"),
        ("rate", (7, '0"%"'), "rate = 7"),
        ("code", "007", 'code = "007"'),
        ("code", (123, "00000"), 'code = "00123"'),
        ("code", 123.0, 'code = "123"'),
        ("day", date(2026, 2, 1), "day = 2026-02-01"),
        ("day", datetime(2026, 2, 1), "day = 2026-02-01"),
        ("at", datetime(2026, 2, 1, 9, 30), "at = 2026-02-01T08:30:00Z"),
        ("member", True, "member"),
        ("member", 0, "not member"),
    ],
)
def test_a_cell_is_read_as_its_author_sees_it(tmp_path, name, cell, claim):
    assert verdicts(book(tmp_path / "a.xlsx", [[name], [cell]]), claim) == ["valid"]


@pytest.mark.parametrize(
    ("name", "cell", "words"),
    [
        ("cost", "=1+1", "formula in A4 has no saved result"),
        ("cost", "2.500", "ambiguous"),
        ("rate", (0.15, "0%"), "a percentage is ambiguous"),
        ("cost", 2.125, "places"),
        ("code", 1234567890123456789, "dropped digits"),
        ("code", date(2026, 3, 1), "holds the date"),
        ("code", 1.1, "holds the number"),
        ("day", 46000, "date"),
    ],
)
def test_a_doubtful_cell_is_an_error_in_its_row(tmp_path, name, cell, words):
    good = date(2026, 1, 1) if name == "day" else 12.5 if name != "code" else "x"
    result = batch(POLICY, book(tmp_path / "a.xlsx", [[name], [good], [good], [cell]]), "member")
    assert result["verdict"].to_list() == ["open", "open", "error"]
    assert words in result["message"][2]


@pytest.mark.parametrize(("saved", "verdict"), [("2", "valid"), ("0", "error")])
def test_a_formula_is_its_saved_result_unless_that_is_a_placeholder(tmp_path, saved, verdict):
    path = book(tmp_path / "a.xlsx", [["cost"], ["=1+1"]])
    edit(path, SHEET, r"<v ?/>|<v></v>", f"<v>{saved}</v>")
    assert verdicts(path, "cost < 5") == [verdict]
    edit(path, "xl/workbook.xml", 'fullCalcOnLoad="1"', "")
    assert verdicts(path, "cost < 5") == ["valid"]


def test_titles_empty_rows_merged_cells_and_other_sheets(tmp_path):
    rows = [[None, "Costs"], [], [None, "id", "Cost"], [None, 1, 5], [None, 2], [], [None, 3, "#N/A"]]
    path = book(tmp_path / "a.xlsx", rows, ["B1:C1", "C4:C5"], notes=[["Read me"]])
    edit(path, SHEET, '<dimension ref="[^"]*"', '<dimension ref="A1:A1"')
    result = batch(POLICY, path, "cost = 5", output=tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["verdict"].to_list() == ["valid", "valid", "open"]
    assert {"title-rows", "empty-rows", "other-sheets"} <= {warning.code for warning in result.warnings}


def test_one_of_several_sheets_of_cases_must_be_named(tmp_path):
    path = book(tmp_path / "a.xlsx", [["cost"], [1]], March=[["cost"], [2]])
    with pytest.raises(PolicyError, match="Sheet, March"):
        verdicts(path, "cost = 2")
    assert verdicts(f"{path}#March", "cost = 2") == ["valid"]
    with pytest.raises(PolicyError, match="no sheet `Marhc`"):
        verdicts(f"{path}#Marhc", "cost = 2")
    with pytest.raises(PolicyError, match="is the file of cases"):
        batch(POLICY, f"{path}#March", "cost = 2", output=path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("<worksheet", '<!DOCTYPE w [<!ENTITY a "b">]><worksheet', "XML entities"),
        ("<sheetData>", "<sheetData>" + " " * 2**24, "unpacks to more than"),
        ("</sheetData>", '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>', "too large"),
        ("</sheetData>", "", "damaged"),
    ],
    ids=["entities", "bomb", "far cell", "damage"],
)
def test_a_bad_workbook_is_refused(tmp_path, old, new, words):
    path = book(tmp_path / "a.xlsx", [["cost"], [1]])
    edit(path, SHEET, old, new)
    with pytest.raises(PolicyError, match=words):
        verdicts(path, "member")


def test_written_text_stays_text_and_numbers_stay_exact(tmp_path):
    codes = ["=1+1", "007", "@SUM(A1)"]
    cases = pl.DataFrame({"id": [1, 2, 2**60], "code": codes, "cost": [3, 1, 2], "rate": ["0.5", "1/3", "1"]})
    batch(POLICY, cases, "fee > 1", output=tmp_path / "out.xlsx", outputs=True)
    header, *rows = openpyxl.load_workbook(tmp_path / "out.xlsx").active.iter_rows()
    columns = {title.value: [row[at].value for row in rows] for at, title in enumerate(header)}
    assert columns["code"] == columns["echo"] == codes
    assert columns["id"] == [1, 2, str(2**60)]
    assert columns["fee"] == [1.5, "1/3", 2]
    assert columns["verdict"] == ["valid", "invalid", "valid"]
    assert all(cell.data_type != "f" for row in rows for cell in row)


def test_text_that_no_cell_can_hold_is_not_cut_short(tmp_path):
    with pytest.raises(PolicyError, match="A2 is longer"):
        batch(POLICY, pl.DataFrame({"code": ["x" * 40_000]}), "member", output=tmp_path / "out.xlsx")
    assert not (tmp_path / "out.xlsx").exists()


@pytest.mark.parametrize("against", [None, Policy.parse("%@ input cost: money(EUR) 9..")])
def test_cells_keep_their_types_from_workbook_to_workbook(tmp_path, against):
    cells = [
        "001",
        2,
        1e20,
        0.5,
        True,
        datetime(2026, 1, 2),
        time(9, 30),
        (0.15, "0%"),
        (7, "000"),
        "-1",
        None,
    ]
    path = book(tmp_path / "a.xlsx", [["id", "cost"], *([cell, 1] for cell in cells)])
    batch(POLICY, path, "cost = 1", output=tmp_path / "out.xlsx", against=against)
    found = next(
        c for c in openpyxl.load_workbook(tmp_path / "out.xlsx").active.columns if c[0].value == "id"
    )
    for cell, given in zip(found[1:], cells, strict=True):
        assert ((cell.value, cell.number_format) if isinstance(given, tuple) else cell.value) == given
