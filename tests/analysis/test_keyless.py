"""`keyless-sum` on amounts that come from anywhere, and not only from the rows of one table."""

from pathlib import Path

import pytest

from asp_policy import Policy
from asp_policy._analysis.findings import Linter
from asp_policy._analysis.keyless import keyless_checks
from asp_policy._base.limits import Budget
from asp_policy._policy import engine_of
from tests.lenient import parse_leniently

RULES = Path(__file__).parents[2] / "rules"
NUMBERS = "%@ input a: int 0..9\n%@ input b: int 0..9\n"
MEMBERS = "%@ input s: set(x, y)\n"
ROWS = "%@ input t: table(kind: enum(x, y), net: int 0..9, tax: int 0..9)\n%@ input fee: int 0..9\n"
SHIFTS = ROWS + "{ works(R, early; R, late) } :- t(R, _, _, _).\n"
PICKS = "{ c(x; y) }.\n"
SAME = "p(x, 5). p(y, 5).\n"


def policy(text):
    return parse_leniently("%@ output n: int\n" + text)


def total(elements, function="sum"):
    return f"n(S) :- S = #{function} {{ {elements} }}.\n"


def keyless(subject):
    """A check that is left unsettled raises."""
    findings = []
    with Budget(120) as budget:
        for check in keyless_checks(Linter(engine_of(subject).model, findings, budget)):
            check.run(budget)
    return findings


@pytest.mark.parametrize(
    "text, named",
    [
        (NUMBERS + total("A : a(A); B : b(B)"), "and `b("),
        (NUMBERS + total("A : a(A); B : b(B)", "sum+"), "and `b("),
        (NUMBERS + total("A, k : a(A); B, k : b(B)"), "and `b("),
        (NUMBERS + total("5 : a(A), A > 3; 5 : b(B), B > 3"), "and `b("),
        (MEMBERS + SAME + total("C : s(X), p(X, C)"), "`s(x), p(x,5)` and `s(y), p(y,5)`"),
        (MEMBERS + SAME + total("W, k : s(X), p(X, C), W = 2 * C"), "`p(x,5)` and `p(y,5)`"),
        (MEMBERS + total("1 : s(_)"), "`s(x)` and `s(y)`"),
        (SAME + total("C : p(_, C)"), "`p(x,5)` and `p(y,5)`"),
        ("-p(x, 5). -p(y, 5).\n" + total("C : -p(_, C)"), "`-p(x,5)`"),
        ("p(2, 3). p(3, 2).\n" + total("A * B, k : p(A, B)"), "`p(2,3)` and `p(3,2)`"),
        (total("1 : X = 1..2"), "`X = 1` and `X = 2`"),
        (PICKS + SAME + "n(0).\n#minimize { C : c(X), p(X, C) }.", "a preference"),
        (PICKS + "n(0).\n:~ c(x). [1]\n:~ c(y). [1]", "`c(x)` and `c(y)`"),
        (PICKS + "n(0).\n:~ not c(x). [1]\n:~ not c(y). [1]", "line 4 and an element on line 5"),
        (PICKS + SAME + "n(0).\n:~ p(X, _), N = #count { 1 : c(X) }. [N, k]", "a preference"),
        (SAME + "n(0).\n#sum { C : c(X) : p(X, C) } 5.", "`c(x), p(x,5)`"),
        (ROWS + total("A, R : t(R, x, A, _); F, 1 : fee(F)"), "and `fee("),
        (ROWS + total("A, R : t(R, _, A, _); B, R : t(R, _, _, B)"), "two amounts from `t(1,"),
        (ROWS + "n(0).\n#sum { A : c(R) : t(R, _, A, _) } 10.", "`c(1), t(1,"),
        (ROWS + SAME + total("C, R : t(R, x, _, _), p(_, C)"), "`p(x,5)` and `p(y,5)`"),
        (ROWS + "n(0).\n:~ t(R, _, _, _). [1]", "`t(1,"),
        (ROWS + "n(0).\n:~ t(R, K, A, _). [A, K]", "row 1 of `t` and row 2"),
    ],
)
def test_two_amounts_with_one_tuple(text, named):
    [finding] = keyless(policy(text))
    assert finding.code == "keyless-sum" and named in finding.message
    assert finding.example is not None


@pytest.mark.parametrize(
    "text",
    [
        NUMBERS + total("A, a : a(A); B, b : b(B)"),
        NUMBERS + total("A : a(A); B + 10 : b(B)"),
        NUMBERS + total("A : a(A); -B : b(B)"),  # they meet only at 0
        NUMBERS + total("-A : a(A); -B : b(B)", "sum+"),
        NUMBERS + total("A : a(A); B : b(B)") + "%@ domain apart\n:- a(X), b(X).",
        MEMBERS + SAME + total("C, X : s(X), p(X, C)"),
        MEMBERS + "p(x, 5). p(y, 6).\n" + total("C : s(X), p(X, C)"),
        MEMBERS + SAME + total("C, X : p(X, C), s(Witness)"),
        MEMBERS + total("5, any : s(_)"),
        MEMBERS + PICKS + SAME + total("C, X : p(X, C), s(X); C, X : p(X, C), c(X)"),
        PICKS + SAME + ":- c(x), c(y).\n" + total("C : c(X), p(X, C)"),
        SAME + "1 { c(x; y) } 1.\n" + total("C : c(X), p(X, C)"),
        PICKS + "n(0).\n:~ c(x). [1@1]\n:~ c(y). [1@2]",
        PICKS + "n(0).\n:~ K = 1..2, c(X). [1, K]",
        ROWS + total("A, R : t(R, x, A, _); F, fee : fee(F)"),
        SHIFTS + total("R : works(R, _)", "count"),
        SHIFTS + total("3, R : works(R, _)"),
        SHIFTS + "n(0).\n:~ works(R, _). [1, R]",
        ROWS + total("A * B, R : t(R, _, A, B)"),
        ROWS + total("A, R : t(R, x, A, _); B, R : t(R, y, _, B)"),
        ROWS
        + "u(R, A) :- t(R, x, A, _).\nv(R, A) :- t(R, y, A, _).\n"
        + total("A, R : u(R, A); A, R : v(R, A)"),
        ROWS + "u(R, K, A + B) :- t(R, K, A, B).\n" + total("A, R : u(R, _, A)"),
    ],
)
def test_amounts_that_stay_apart(text):
    assert keyless(policy(text)) == []


def test_rows_that_no_world_holds_together_are_not_merged():
    text = ROWS + total("A : t(_, x, A, _)") + ":- t(R, x, _, _), t(Other, x, _, _), R < Other."
    assert not [item for item in policy(text).lint().findings if item.code == "keyless-sum"]


def test_the_example_loses_an_amount():
    subject = policy(NUMBERS + total("A : a(A); B : b(B)"))
    [finding] = [item for item in subject.lint().findings if item.code == "keyless-sum"]
    assert subject.decide(finding.example).outputs["n"]["value"] < sum(finding.example.values())


@pytest.mark.parametrize("opening", ["#sum { ", "#minimize { "])
@pytest.mark.parametrize("terms", ["C", "C,G"])
def test_the_bicycle_without_its_keys(opening, terms):
    text = (RULES / "bike.lp").read_text().replace(opening + "C,G,P", opening + terms)
    [finding] = keyless(parse_leniently(text))
    assert "39.99" in finding.message or ",45)" in finding.message
    assert opening in text.splitlines()[finding.line - 1]


@pytest.mark.parametrize("name", ["travel", "expense", "leave", "mortgage", "bike", "rota", "baggage"])
def test_the_example_policies_have_none(name):
    assert keyless(Policy.load(RULES / f"{name}.lp", timeout=60)) == []


@pytest.mark.parametrize(
    "text",
    [
        "p(x, 3; y, 4).\nc(P) :- t(_, K, _, _), p(K, P).\n" + total("P : c(P)"),
        "c(K, 5) :- t(_, K, _, _).\n" + total("P, K : c(K, P)"),
        "c(R / 2, A) :- t(R, _, A, _).\n" + total("A, R : c(R, A)"),
    ],
)
def test_rows_that_a_helper_merges_in_a_policy_that_loads(text):
    [finding] = keyless(Policy.parse("%@ output n: int\n" + ROWS + text))
    assert "of `t` and row" in finding.message


def test_a_sum_that_says_distinct_is_taken_at_its_word():
    assert keyless(policy(ROWS + "c(A) :- t(_, _, A, _).\n" + total("A, distinct : c(A)"))) == []
