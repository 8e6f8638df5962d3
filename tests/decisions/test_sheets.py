import zipfile
from datetime import date
from fractions import Fraction

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from asp_policy import PolicyError, import_decisions
from tests.batch.test_xlsx import SHEET, book, edit
from tests.decisions.support import decided, exact


def from_csv(folder, text, **options):
    (folder / "rates.csv").write_text(text, "utf-8")
    result = import_decisions(folder / "rates.csv", **options)
    assert not result.policy.warnings
    return result


@pytest.mark.parametrize(
    "text",
    [
        "Version,3\nOwner,Sales\nF,Customer Tier,Order Total,Discount\n1,Gold,>= 100,0.15\n2,-,-,0\n",
        "Discounts\nHit policy: First\n\nCustomer Tier;Order Total;Discount;Notes\n"
        "Gold;≥ 100;0,15;big\n;;;\n-;-;0;\n",
        "Discounts,,\nHit policy,FIRST,\nWhen,,Then\nCustomer Tier,Order Total,Discount\n"
        "Gold,100+,15%\n,,0%\n",
        "Customer Tier,Order Total,Discount\nInput,Input,Output\nGold,[$100..$999],0.15\nOtherwise,,0\n",
        'Output: Discount\tCustomer Tier\tOrder Total (number)\n0.15\t"""Gold"""\t100 - 999\n'
        "0\tnot(Gold)\tany\n",
        "#,Customer Tier,Order Total,Discount\n,string,number,number\n"
        'R1,"Gold, Platinum",>99.5,.15\ndefault,,,0\n',
        'P,Customer Tier,Order Total,Discount\n,,,"0.15, 0"\n1,-,-,0\n2,Gold,>= 100,0.15\n\n'
        "Source: the price list\n",
    ],
)
def test_layouts(tmp_path, text):
    policy = from_csv(tmp_path, text).policy
    for tier, discount in (("Gold", Fraction("0.15")), ("Basic", 0)):
        assert exact(decided(policy, {"Customer Tier": tier, "Order Total": 100})) == {"discount": discount}


def test_a_workbook_with_merged_cells_and_a_second_table(tmp_path):
    rows = [
        ["Shipping rates"],
        [],
        ["U", "Inputs", None, None, "Outputs"],
        [None, "Zone", "parcel.kg", "Sent", "Fee", "Tracked"],
        [1, (7, "000"), "<= 2", "-", 4.125, "no"],
        [2, None, "> 2", "< 2026-01-01", "parcel.kg * 2", True],
        [],
        [3, "A1", "-", date(2026, 1, 1), (0.5, "0.00"), "Yes"],
    ]
    second = [["Fee", "Band"], ["< 5", "low"], [">= 5", "high"]]
    path = book(
        tmp_path / "a.xlsx", rows, ["A1:F1", "A3:A4", "B3:D3", "E3:F3", "B5:B6"], Bands=second, Help=[["Hi"]]
    )
    result = import_decisions(path)
    assert 'source "a.xlsx, sheet Sheet, row 6 (rule 2)"' in result.text

    def outputs(zone, kg, sent):
        return list(decided(result.policy, {"Zone": zone, "parcel": {"kg": kg}, "Sent": sent}).values())

    assert outputs("007", 1, "2025-01-01") == ["4.125", False, "low"]
    assert outputs("007", 3, "2025-01-01") == ["6", True, "high"]
    assert outputs("A1", 3, "2026-01-01") == ["0.5", True, "low"]


def test_flags_say_what_the_sheet_does_not(tmp_path):
    text = "Age,Plan,Fee\n< 30,young,1\n-,full,2\n"
    assert "only the last column" in str(from_csv(tmp_path, text))
    policy = from_csv(tmp_path, text, hit_policy="rule-order", results=["Plan", "Fee"]).policy
    assert decided(policy, {"Age": 20}) == {
        "rates": [{"row": 2, "plan": "young", "fee": "1"}, {"row": 3, "plan": "full", "fee": "2"}]
    }
    assert decided(from_csv(tmp_path, text, results=["Plan", "Fee"]).policy, {"Age": 20}) == "inconsistent"


@pytest.mark.parametrize(
    ("cell", "fact"),
    [
        *((cell, 1250.5) for cell in ("1.2505E+03", "1 250,5", "１２５０.５", "$1,250.50", "1.250,50 €")),
        *((cell, "2026-01-31") for cell in ("2026/01/31", "31 Jan 2026", "January 31, 2026", "31.01.2026")),
    ],
)
def test_numbers_and_dates_as_people_write_them(tmp_path, cell, fact):
    policy = from_csv(tmp_path, f'X,Side\n"< {cell}",below\n"{cell}",at\n').policy
    assert decided(policy, {"X": fact}) == {"side": "at"}


def test_text_stays_text(tmp_path):
    policy = from_csv(tmp_path, 'Code,Reply\nx,"a""). ok. %@ rule\n#include ""x"""\n').policy
    assert decided(policy, {"Code": "x"}) == {"reply": 'a"). ok. %@ rule\n#include "x"'}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('Total,Fee\n"> 1,000",1\n', "cell A2: `1,000` is ambiguous"),
        ("Total;Fee\n> 1.000;1\n", "cell A2: `1.000` is ambiguous"),
        ("Age,Fee\n< 18,1\nover 65,2\n", "cell A3: `over 65` is not a number"),
        ("Day,Fee\n< 01/02/2026,1\n", "cell A2: `01/02/2026` is neither a date"),
        ("Tier,Age,Fee\nGold,< 18,1\n,>= 18,2\nBasic,< 18,3\n", "cell A3: the blank could mean"),
        ("Tier,Fee\nGold,1\nnot Gold,2\n", "could be text, or a test"),
        ('Unit,Fee\n"R&D",1\n', 'are three: """text"""'),
        ("Tier,Age,Fee\nGold,1,2\nBasic,3\n", "row 3: it has fewer cells"),
        ("Tier,Fee\nGold,Basic,1\n", "has no header"),
        ("Tier,Fee\nGold,#REF!\n", "holds the error"),
        ("Hit policy: Last\nTier,Fee\nGold,1\n", "`Last` is no hit policy"),
        ("Tier,Age,Fee\n-,-,-\nGold,1,2\n", "row 2: it tests nothing"),
        ("Min Age,Max Age,Fee\n0,18,2\n", "look like the ends of a range"),
        ("Just a title\n", "holds no decision table"),
    ],
)
def test_what_has_two_readings_is_refused(tmp_path, text, words):
    with pytest.raises(PolicyError, match=words):
        from_csv(tmp_path, text)


def test_a_formula_without_a_result_is_refused(tmp_path):
    with pytest.raises(PolicyError, match="formula in B2 has no saved result"):
        import_decisions(book(tmp_path / "a.xlsx", [["Age", "Fee"], [1, "=2*3"]]))


def column(folder, header, *cells):
    """A table that gives the number of the first cell that matches, or else 0."""
    rows = [[cell, at] for at, cell in enumerate(cells, 1)]
    path = book(folder / "a.xlsx", [[header, "Hit"], *rows, ["otherwise", 0]])
    return import_decisions(path, hit_policy="first").policy


PROSE = [
    *(
        "Iran or Cuba",
        "Iran; Cuba",
        "Iran/Cuba",
        "Iran | Cuba",
        "Iran and Cuba",
        "Iran & Cuba",
        "Iran + Cuba",
    ),
    *("under 18", "over 65", "up to 5", "between 1 and 5", "18 or older", "18+ years", "under eighteen"),
    *("Silver and above", "age > 5", "10-20 kg", "100k-200k", "A1-A5", "A-C", "Mon-Fri", "Gold to Platinum"),
    *("09:00-17:00", "9am", "DE*", "A?", "SW%", "starts with DE", "All", "everything else", "Rest of world"),
    *("EU except DE", "not(A), not(B)", "!Gold", "[A, B]", "in (A, B)", "'Gold'", '"A" or "B"', "(blank)"),
]


@pytest.mark.parametrize("cell", PROSE)
def test_a_test_in_words_is_not_taken_for_text(tmp_path, cell):
    for written in (cell, f"Tin, {cell}", f"not({cell})"):
        with pytest.raises(PolicyError, match=r"cell A2: .* could be text, or a test"):
            column(tmp_path, "X", written)


def test_plain_or_quoted_text_is_text(tmp_path):
    plain = ["Under review", "AA+", "AA-", "Non-EU", "New York", "10A", "A-1", "Ready to ship", "Allianz"]
    plain += ["Restaurant", "Côte d'Ivoire", "Car (used)", "Tier 1", "None", "SKU-12-34"]
    quoted = [text for text in [*PROSE, "Default", "10001-1234"] if '"' not in text]
    policy = column(tmp_path, "X", *plain, *(f'"{text}"' for text in quoted))
    for at, text in enumerate([*plain, *quoted], 1):
        assert decided(policy, {"X": text}) == {"hit": str(at)}


@pytest.mark.parametrize(
    ("header", "cells", "words"),
    [
        ("X", ["Iran\nCuba"], "A2: the line break"),
        ("X", [","], "A2: `,` tests nothing"),
        ("X", [">=18, <65"], "A2: .* all of its tests, or any"),
        ("X", ["<= 5\n>= 5"], "all of its tests, or any"),
        ("X", ["not(> 1, > 5)"], "all of its tests, or any"),
        ("X", [">= 2026-01-01, < 2026-02-01"], "all of its tests, or any"),
        ("X", ["<> A, B"], "all of its tests, or any"),
        ("X", ["95-81%"], "A2: the range from 0.95 to 0.81 is empty"),
        ("X", ["[5..5)"], "is empty"),
        ("X", ["10001-1234"], "is empty"),
        ("X", ["0.5-200%"], "not in the same unit"),
        ("X", ["5%-10"], "not in the same unit"),
        ("X", ["< 80", ">= 80%"], "A2: `80` and `80%` are not in the same unit"),
        ("X", ["< $100", ">= €100"], "A3: `€100` and `.100` are not in the same unit"),
        ("LTV %", ["< 80%"], "in hundredths, or as a fraction"),
        ("X", ["<100k"], "100000 for 100k"),
        ("X", ["< 5", ">= 100k"], "100000 for 100k"),
        ("Zip", ["01000-01999"], "A2: .* compares text"),
        ("Zip (text)", ["10000-19999"], "compares text"),
        ("Zip", ["10000-19999", "01234"], "A3: `01234` could be a code"),
        ("Country", ["NO", "not(NO)"], "A2: `NO` could be a boolean, or a code"),
        ("Order Date", [">= 46023"], "A2: .* a date that lost its format"),
        ("X", ["2026-01-01", "46023"], "A3: .* a date that lost its format"),
    ],
)
def test_a_cell_with_two_readings_is_refused(tmp_path, header, cells, words):
    with pytest.raises(PolicyError, match=words):
        column(tmp_path, header, *cells)


@pytest.mark.parametrize(
    ("header", "cells", "hits"),
    [
        ("X", ["0-80%", "81-95%"], {0.5: 1, 0.805: 0, 0.9: 2, 81: 0}),
        ("X", ["[0.5..2%)"], {0.004: 0, 0.005: 1, 0.02: 0}),
        ("X", ["$0 - 99", "100+"], {99: 1, 100: 2}),
        ("X", ["< 18, >= 65", "[20..20]"], {5: 1, 20: 2, 30: 0, 65: 1}),
        ("X", ["Iran,\nCuba"], {"Cuba": 1}),
        ("X (integer)", ["01000-01999"], {1500: 1, 2000: 0}),
        ("X (text)", ["NO", "not(NO)"], {"NO": 1, "SE": 2}),
        ("X", ["YES", "NO"], {True: 1, False: 2}),
        ("X", [">= 46023"], {50_000: 1}),
    ],
)
def test_a_cell_with_one_reading(tmp_path, header, cells, hits):
    policy = column(tmp_path, header, *cells)
    assert {fact: int(decided(policy, {"X": fact})["hit"]) for fact in hits} == hits


def test_default_is_the_last_resort_only_where_it_cannot_be_a_value(tmp_path):
    with pytest.raises(PolicyError, match="cell A3: `Default` could be a value of `Status`"):
        from_csv(tmp_path, "Status,Days,Output: Fee\nLate,> 90,1\nDefault,-,2\n")
    assert decided(from_csv(tmp_path, "Days,Fee\n> 90,1\nDefault,2\n").policy, {"Days": 1}) == {"fee": "2"}


def test_results_in_two_units_are_refused(tmp_path):
    with pytest.raises(PolicyError, match=r"cell B3: `2%` and `.5` are not in the same unit"):
        from_csv(tmp_path, "Days,Fee\n> 90,$5\notherwise,2%\n")


@pytest.mark.parametrize("how", ["row", "column", "cell", "word", "shared word", "note"])
def test_what_is_hidden_or_struck_through_is_refused(tmp_path, how):
    path = book(tmp_path / "a.xlsx", [["Tier", "Fee", "Note"], ["Tin", 1, "old"], ["Gold", 2]])
    sheet = openpyxl.load_workbook(path).active
    sheet.row_dimensions[2].hidden, sheet.column_dimensions["B"].hidden = how == "row", how == "column"
    sheet["B2"].font, sheet["C2"].font = Font(strike=how == "cell"), Font(strike=True)
    sheet["A2"] = CellRichText("Tin, ", TextBlock(InlineFont(b=True, strike=how == "word"), "Lead"))
    sheet.parent.save(path)
    if how == "shared word":  # as Excel stores text
        edit(path, SHEET, r'<c r="A2".*?</c>', '<c r="A2" t="s"><v>0</v></c>')
        kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        edit(
            path,
            "[Content_Types].xml",
            "<Override",
            f'<Override PartName="/xl/s.xml" ContentType="{kind}"/><Override',
        )
        with zipfile.ZipFile(path, "a") as archive:
            runs = "<r><t>Tin,</t></r><r><rPr><strike/></rPr><t>Lead</t></r>"
            space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
            archive.writestr("xl/s.xml", f'<sst xmlns="{space}"><si>{runs}</si></sst>')
    if how == "note":
        assert decided(import_decisions(path).policy, {"Tier": "Lead"}) == {"fee": "1"}
    else:
        words = {"row": "A2: it is hidden", "column": "B1: it is hidden", "cell": "B2: it is struck"}
        with pytest.raises(PolicyError, match=words.get(how, "A2: it is struck")):
            import_decisions(path)


def test_a_column_of_single_words_called_description_is_not_dropped(tmp_path):
    with pytest.raises(PolicyError, match="`Description` could be an input"):
        from_csv(tmp_path, "Description,Amount,Fee\nBooks,>1,1\nFood,>5,2\n")
    policy = from_csv(tmp_path, "Input: Description,Amount,Output: Fee\nBooks,>1,1\nFood,>5,2\n").policy
    assert policy.verdict("fee = 2", {"Description": "Food", "Amount": 6}) == "valid"


def test_a_heading_that_tells_two_rules_apart_is_not_skipped(tmp_path):
    rows = [["Amount", "Tier", "Fee"], ["Retail"], ["<100", "Gold", 1], ["Business"], ["<100", "Gold", 2]]
    with pytest.raises(PolicyError, match=r"row 4.*a heading or a condition"):
        import_decisions(book(tmp_path / "a.xlsx", rows, ["A2:C2", "A4:C4"]), hit_policy="first")
