"""What each way of writing amounts becomes."""

import pytest

from asp_policy import Policy, PolicyError, upgrade
from asp_policy._upgrade import planning, terms

OLD = """\
%@ input cost: decimal(2) 0..1000
%@ input gain: decimal(2) -1000..1000
%@ input people: int 1..9
%@ input rows: table(amount: decimal(2) 0..100)
%@ output fee: decimal(2)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.lp"


def upgraded(path, rules):
    path.write_text(OLD + rules)
    assert upgrade(path).notes == ()
    text = path.read_text()
    assert text.startswith(OLD.replace("decimal", "number"))
    return text.split("\n", OLD.count("\n"))[-1]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("1000 * 100", "1000"),
        ("1999", "19.99"),
        ("250", "2.50"),
        ("C + N * 5 * 100", "C + N * 5"),
        ("N * 100", "N"),
        ("N", "N * 0.01"),
        ("C * 19 / 100", "@trunc(C * 0.19, 2)"),
        ("C / N", "@trunc(C / N, 2)"),
        ("C \\ 100", "C \\ 1"),
        ("(C * 19 + 50) / 100", "@round(C * 0.19, 2)"),
        ("(2 * C * 19 + 100) / 200", "@round(C * 0.19, 2)"),
        ("(C + N / 2) / N", "@round(C / N, 2)"),
        ("(C + N - 1) / N", "@ceil(C / N, 2)"),
        ("(C + 99) / 100 * 100", "@ceil(C)"),
        ("C / 500 * 500 + 250", "@trunc(C / 5) * 5 + 2.50"),
        ("(-C * 19 - 50) / 100", "@round(-C * 0.19, 2)"),
        ("(G * 19 + 50) / 100", "@trunc((G * 19 + 0.50) / 100, 2)"),  # which does not round a loss
    ],
)
def test_a_term(path, old, new):
    rule = "fee({}) :- cost(C), gain(G), people(N)."
    assert upgraded(path, rule.format(old)) == rule.format(new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "fee((G * 19 + 50) / 100) :- gain(G), G >= 0. fee((G * 19 - 50) / 100) :- gain(G), G < 0.",
            "fee(@round(G * 0.19, 2)) :- gain(G), G >= 0. fee(@round(G * 0.19, 2)) :- gain(G), G < 0.",
        ),
        (
            "#const cap = 50000. fee(M) :- cost(C), M = #min { C; cap }.",
            "#const cap = 500. fee(M) :- cost(C), M = @min(C, cap).",
        ),
        (
            "band(1, 995; 2, 1250). fee(F) :- people(N), band(N, F).",
            "band(1, 9.95; 2, 12.50). fee(F) :- people(N), band(N, F).",
        ),
        (
            "{ fee(C) } :- cost(C). :~ fee(F). [F@1]",
            "{ fee(C) } :- cost(C). :~ fee(F). [F * 100@1]",
        ),
        (
            "fee(1000 % ten euros\n  * 100) :- cost(C), C > 5 %* cents *% * 100.",
            "fee(1000 % ten euros\n  ) :- cost(C), C > 5 %* cents *% .",
        ),
        (  # one amount that must stay whole leaves the others natural
            "fee(100) :- cost(C), C & 1 = 1, gain(G), G > 250.",
            "fee(1) :- cost(C1), C = @trunc(C1 * 100), C & 1 = 1, gain(G), G > 2.50.",
        ),
        (
            "fee(X) :- cost(2 * X).",
            "fee(X * 0.01) :- cost(Amount1), 2 * X = @trunc(Amount1 * 100).",
        ),
    ],
)
def test_statements(path, old, new):
    assert upgraded(path, old) == new


def test_the_least_of_nothing_is_no_new_fault(path):
    upgraded(path, "least(M) :- M = #min { A : rows(_, A) }. least(N) :- people(N), N > 8.\n"
                   "fee(100) :- least(M), not cost(M).")  # fmt: skip
    policy, facts = Policy.load(path), {"cost": 5, "gain": 0, "people": 1}
    assert policy.verdict("fee = 1", facts | {"rows": []}) == "valid"
    assert policy.verdict("fee = null", facts | {"rows": [{"amount": 5}]}) == "valid"


def test_no_places_still_truncate(path):
    path.write_text("%@ input a: decimal(0)\n%@ output half: int\nhalf(A / 2) :- a(A).\n")
    upgrade(path)
    assert Policy.load(path).verdict("half = 3", {"a": 7}) == "valid"


def test_explanations_cite_the_same_lines(path):
    upgraded(path, "odd :- cost(C), C & 1 = 1.\nfee(100) :- odd.\n")
    result = Policy.load(path).check("fee = 1", {"cost": "0.03"}).to_dict()
    assert [rule["name"] for rule in result["rules"]] == ["line_6", "line_7"]


@pytest.mark.parametrize("check", ["agrees_on_samples", "is_equivalent"])
def test_either_check_alone_turns_a_wrong_rewriting_down(path, monkeypatch, check):
    monkeypatch.setattr(planning, check, lambda *_: True)
    monkeypatch.setattr(terms.Signs, "of", lambda *_: {1})  # a loss is then rounded like a gain
    path.write_text(OLD + "fee(F) :- gain(G), F = (G * 19 + 50) / 100.")
    assert "whole numbers" in upgrade(path).notes[0]
    assert Policy.load(path).verdict("fee = -0.47", {"gain": "-2.50"}) == "valid"


@pytest.mark.parametrize(
    "rules",
    ["fee(19.99).", "%@ input tip: money(EUR)\nfee(1).", "fee(A) :- rows_amount(1, A).", "fee(@min(1, 2))."],
)
def test_a_policy_that_is_half_rewritten_by_hand_is_refused(path, rules):
    path.write_text(OLD + rules)
    with pytest.raises(PolicyError, match="uses the new language"):
        upgrade(path)
    assert path.read_text() == OLD + rules
