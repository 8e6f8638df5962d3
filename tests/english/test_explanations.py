"""The text of a result, as someone who has never seen ASP reads it."""

import json
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError

RULES = Path(__file__).parents[2] / "rules"
TRAVEL = Policy.load(RULES / "travel.lp")
MORTGAGE = Policy.load(RULES / "mortgage.lp")
REFUSED = {"cost_eur": 2500, "manager_approved": False, "tenure_months": 24}


def section(result, heading):
    """The lines under a heading, less their indentation; none if there is no such heading."""
    for part in str(result).split("\n\n"):
        first, *lines = part.split("\n")
        if first == f"{heading}:":
            return [line.strip() for line in lines]
    return []


def mortgage_facts(case):
    return json.loads((RULES / f"mortgage.{case}.json").read_text("utf-8"))


def test_the_first_line_has_the_verdict_the_claim_and_what_is_given():
    result = TRAVEL.check("trip_approved", {"international": False}, given="cost_eur < 5")
    assert str(result).splitlines()[0] == "valid: trip_approved, given cost_eur < 5"


def test_only_the_deciding_facts_are_shown():
    result = TRAVEL.check("trip_approved", REFUSED)
    assert section(result, "Facts that decide it") == ["cost_eur = 2500.00", "manager_approved = false"]
    assert "tenure_months" not in str(result)


def test_a_rule_is_shown_by_its_sentence_and_the_values_that_met_it():
    assert section(TRAVEL.check("trip_approved", REFUSED), "What decides it") == [
        "cost (line 11): A trip that costs more than EUR 1,000 needs the line manager's sign-off.",
        "cost_eur is EUR 2,500.00, which is more than EUR 1,000.00; manager_approved is false",
    ]


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("N * 2.5 < C", "n 5 * 2.50 < cost 25.00"),
        ("C > N", "cost 25.00 > n 5"),
        ("N / 2 = 2", "(n 5 / 2, rounded toward zero to a whole number) = 2"),
        ("N / 2.0 = 2.5", "n 5 / 2 = 2.5"),
        ("X = C / 3, X > 8.333", "8.333333… > 8.333"),
        ("X = -C / 3000000, X < 0", "-0.00000833333… < 0.00"),
        ("@floor(C * 0.19, 1) < 5", "(cost 25.00 * 0.19, rounded down to 1 decimal place) < 5"),
        ("@min(C, 30) > 20.5", "the lesser of cost 25.00 and 30.00 > 20.50"),
    ],
)
def test_a_comparison_is_true_as_it_is_shown(test, words):
    declared = "%@ input cost: money(EUR)\n%@ input n: int\n%@ output ok: bool\n"
    result = Policy.parse(f"{declared}ok :- cost(C), n(N), {test}.").check("ok", {"cost": 25, "n": 5})
    assert result.steps[0].details[0].endswith(f"{words}, so ok holds")


ROWS = [{"price": 3, "seat": None}, {"price": "12.5", "seat": 4}]


@pytest.mark.parametrize(
    ("declared", "body", "fact", "words"),
    [
        ("number", "x(X), X > 0.3", "1/3", "x 0.333333… > 0.3, so ok holds"),
        ("number", "x(0.5)", "1/3", "x is 1/3"),
        ("date", "x(D), D > 2026-01-31 + 1", "2026-02-01", "x 2026-02-01 <= 2026-02-01"),
        (
            "datetime",
            'x(T), T < @datetime("2026-01-31T09:00:00Z")',
            "2026-01-31T09:00:00.25Z",
            'x 2026-01-31T09:00:00.250Z >= the instant "2026-01-31T09:00:00Z"',
        ),
        ("optional date", "not x(_)", None, "there is no x, so ok holds"),
        ("optional date", "x(D), D > 2026-01-31", None, "there is no x"),
        ("optional date", "not x(_)", "2026-01-31", "x is 2026-01-31"),
        ("optional bool", "x", None, "there is no x"),
        ("optional bool", "x", False, "x is false"),
        ('enum("US", "DE")', 'x("US")', "DE", 'x is "DE"'),
        ("set(string)", 'x("admin")', ["admin"], 'x includes "admin", so ok holds'),
        ("set(a, b)", "x(a)", ["b"], "x does not include a"),
        ("TABLE", "x_price(R, P), P > 10", ROWS, "x[2].price 12.50 > 10.00, so ok holds"),
        (
            "TABLE",
            "x_row(R), not x_seat(R, _)",
            ROWS,
            "x has a row 1 and x[1].seat has no value, so ok holds",
        ),
        ("TABLE", "x_price(_, 3)", ROWS, "in some row of x, price is 3.00, so ok holds"),
        ("TABLE", "#sum { P, R : x_price(R, P) } > 20", ROWS, "the sum over x (15.50) <= 20.00"),
    ],
)
def test_each_type_is_shown_as_people_write_it(declared, body, fact, words):
    declared = declared.replace("TABLE", "table(price: money(EUR), seat: optional int)")
    result = Policy.parse(f"%@ input x: {declared}\n%@ output ok: bool\nok :- {body}.").check(
        "ok", {"x": fact}
    )
    assert [step.details for step in result.steps] == [(words,)]


def test_a_defeated_default_names_its_exception():
    rule, detail = section(TRAVEL.check("trip_approved", REFUSED), "Other defaults that an exception defeats")
    assert rule.startswith("closed_world ")
    assert detail == "defeated by cost: refused holds"


def test_an_approval_shows_why_no_refusal_applies():
    result = TRAVEL.check("trip_approved", {"cost_eur": 640, "international": False})
    assert section(result, "What decides it")[1::2] == [
        "cost_eur is EUR 640.00, which is at most EUR 1,000.00",
        "international is false",
        "international is false",
    ]


def test_an_assumption_is_marked_only_if_the_verdict_rests_on_it():
    text = str(TRAVEL.check("trip_approved", REFUSED))
    assert "closed_world (an assumption, line 20)" in text
    assert text.endswith("This rests on what the source document does not state: closed_world.")
    other = TRAVEL.check("booking_allowed implies trip_approved")
    assert other.verdict == "valid"
    assert "assumption" not in str(other) and "does not state" not in str(other)


def test_an_included_rule_shows_its_file_and_source(tmp_path):
    (tmp_path / "main.lp").write_text('%@ output ok: bool\n#include "part.lp".\n', "utf-8")
    (tmp_path / "part.lp").write_text('%@ rule all "All is well." source "Terms, 4.2"\nok.\n', "utf-8")
    result = Policy.load(tmp_path / "main.lp").check("ok")
    assert section(result, "Rules that apply")[0] == "all (part.lp:1, Terms, 4.2): All is well."
    (rule,) = result.to_dict()["rules"]
    assert (rule["file"], rule["source"]) == ("part.lp", "Terms, 4.2")


def test_cells_are_cited_one_by_one():
    facts = section(MORTGAGE.check("approved", mortgage_facts("valid")), "Facts that decide it")
    assert {"rows of debts = 3", "debts[2] = {monthly: 300.00}", "debts[3] = {cleared: true}"} <= set(facts)
    assert not [line for line in facts if "kind" in line]


def test_the_next_question_comes_before_the_others():
    result = TRAVEL.check("trip_approved")
    first, *others = (f"{item.name}: {item.question}" for item in result.missing)
    assert section(result, "Ask next") == [first]
    assert section(result, "These may matter too") == others and len(others) == 3
    assert result.valid_if is None and "It is valid if" not in str(result)


def test_one_unknown_number_shows_where_the_line_lies():
    facts = mortgage_facts("open")
    result = MORTGAGE.check("approved", facts)
    assert str(result).endswith(
        "It is valid if monthly_income >= 4000.00.\n\n"
        "For example, it holds when monthly_income = 4000.00,\nand fails when monthly_income = 3999.99."
    )
    assert MORTGAGE.verdict("approved", facts, given=result.valid_if) == "valid"
    assert MORTGAGE.verdict("approved", facts, given=f"not ({result.valid_if})") == "invalid"


def test_a_broken_case_names_its_rule():
    policy = Policy.parse("%@ input barred: bool\n%@ output ok: bool\nok.\n%@ rule bar\n:- barred.")
    text = str(policy.check("ok"))
    assert "rule `bar` forbids it" in text and "breaks when barred = true" in text


def test_a_choice_in_the_policy_asks_no_question():
    result = Policy.parse("{ ok }.").check("ok")
    assert "the policy itself leaves a choice" in str(result)
    assert section(result, "Ask next") == []


def test_undecided_says_why_and_what_would_help():
    policy = Policy.parse('%@ input s: string "Which?"\n%@ output ok: bool\n%@ rule r\nok :- s(S), S < "m".')
    result = policy.check("ok")
    assert "Rule `r` orders unknown strings." in str(result)
    assert section(result, "Facts that would allow a verdict") == ["s: Which?"]
    unproved = policy.check("ok", {"s": "a"})
    assert unproved.verdict == "valid" and not unproved.minimal
    assert "could not be proved that all of it is needed" in str(unproved)


def test_a_long_list_is_cut_short_in_the_text_alone():
    names = [f"f{number}" for number in range(30)]
    inputs = "".join(f"%@ input {name}: bool\n" for name in names)
    policy = Policy.parse(f"{inputs}%@ output ok: bool\nok :- {', '.join(names)}.")
    result = policy.check("ok", dict.fromkeys(names, True))
    assert section(result, "Facts that decide it")[25:] == ["and 5 more"]
    assert list(result.to_dict()["facts"]) == names


def test_decide_shows_values_ranges_and_questions():
    result = MORTGAGE.decide(mortgage_facts("open"))
    lines = str(result).splitlines()
    assert {"fee = 2125.00", "matures_on = 2051-02-28"} <= set(lines)
    assert "approved is not settled: false or true (needs monthly_income)" in lines
    assert "dti_pct is not settled: at least 0.03 and at most 17200000.00, or no value" in str(result)
    assert section(result, "Still needed") == ["monthly_income: What is the gross income each month?"]


@pytest.mark.parametrize("character", ["\x1b", "\r", "\n", "\x9b", "\u202e", "\u2028"], ids=ascii)
def test_control_characters_in_facts_are_shown_as_text(character):
    policy = Policy.parse("%@ input a: string\n%@ input b: string\n%@ output o: string\no(X) :- a(X), b(X).")
    value = f"x{character}valid: o"
    facts = {"a": value, "b": value}
    result = policy.check("o != null", facts)
    assert result.to_dict()["facts"] == facts
    with pytest.raises(PolicyError) as caught:
        policy.check("o != null", {value: 1})
    for text in map(str, (result, policy.decide(facts), caught.value)):
        assert "x\\" in text and value not in text
        assert all(line.isprintable() for line in text.split("\n"))


def test_control_characters_in_a_policy_are_shown_as_text():
    policy = Policy.parse('%@ input a: bool "Is\x1b[2J it?"\n%@ output ok: bool\n%@ rule r "A\\nB"\nok :- a.')
    assert section(policy.check("ok"), "Ask next") == [r"a: Is\x1b[2J it?"]
    assert section(policy.check("ok", {"a": True}), "What decides it")[0] == r"r (line 3): A\nB"
