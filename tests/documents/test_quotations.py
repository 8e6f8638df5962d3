import random
import re

import pytest

from asp_policy._documents.document import find_quotation


@pytest.mark.parametrize(
    ("quotation", "text", "found"),
    [
        ("  six\nmonths ", "After SIX\u00a0 months.", "SIX\u00a0 months"),
        ('it\'s "fine" - ok', "So it’s “fine” — OK!", "it’s “fine” — OK"),
        ("approved-unless", "approved—unless late", "approved—unless"),
        ("unless late", "approved—unless late", "unless late"),
        ("café", "the cafe\u0301 bill", "cafe\u0301"),
        ("STRASSE file", "Straße ﬁle", "Straße ﬁle"),
        ("10-20", "10–20 days", "10–20"),
        ("30", "a 30-day wait", "30"),
        ("50", "costs $50.", "50"),
        ("-5", "it is −5", "−5"),
        ("5", "4, 5, 6", "5"),
        ("六个月", "工作六个月以上", "六个月"),
    ],
)
def test_found(quotation, text, found):
    start, end = find_quotation(quotation, text)
    assert text[start:end] == found


@pytest.mark.parametrize(
    ("quotation", "text"),
    [
        *((empty, "a ... b\u200b — ") for empty in ("", " ", "...", "—", "\u200b")),
        *(("5", number) for number in ("150", "1,500", "1.5", "5.5", "5,000", "5 000", "-5", "-$5", ".5")),
        *(("5", number) for number in ("5²", "5½", "1/5", "5:30", "5k", "5–10", "5'000")),
        ("500", "1,500"),
        ("500", "1\u202f500"),
        ("costs 1,", "costs 1,500"),
        ("$5", "-$5"),
        ("52", "5²"),
        ("1, 500", "1,500"),
        *(("eligible", word) for word in ("ineligible", "non-eligible", "in\u00adeligible", "is_eligible")),
        ("you can", "you can’t"),
        ("you can", "you cannot"),
        ("cafe", "cafe\u0301"),
        ("not able", "notable"),
        ("is allowed", "is not allowed"),
        ("yes", ""),
    ],
)
def test_refused(quotation, text):
    assert find_quotation(quotation, text) is None


def test_a_later_whole_match_is_found():
    assert find_quotation("5 days", "15 days, 1.5 days or 5 days") == (21, 27)


def test_against_a_regular_expression():
    chance = random.Random(0)
    for _ in range(500):
        quotation, text = (
            " ".join(chance.choices(["a", "b", "ab"], k=k)) for k in (chance.randint(1, 4), 25)
        )
        expected = re.search(rf"\b{quotation}\b", text)
        assert find_quotation(quotation, text) == (expected and expected.span())


def test_many_near_matches():
    assert find_quotation("a-" * 20_000 + "a", "a-" * 60_000 + "a") is None
