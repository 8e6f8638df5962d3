from datetime import date
from fractions import Fraction

import pytest

from asp_policy import PolicyError, import_decisions
from tests.batch.test_xlsx import book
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
        [3, "A1", "-", date(2026, 1, 1), (0.5, "0%"), "Yes"],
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
