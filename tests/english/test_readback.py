"""The read-back says what the logic says, and rules that differ never read alike."""

import random
import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._model.builtins import BUILTINS
from tests.english.reading import read

RULES = Path(__file__).parents[2] / "rules"
HEADER = """
%@ policy timezone "Europe/Berlin"
%@ input cost: money(EUR)
%@ input rate: number(3)
%@ input n: int
%@ input day: date
%@ input start: date
%@ input at: datetime
%@ input flag: bool
%@ input tier: enum(gold, on_time)
%@ input extras: set(wifi, meal)
%@ input code: string
%@ input bags: table(kind: enum(cabin, hold), kg: number(1), paid: bool)
%@ input ended: optional date
%@ input insured: optional bool
%@ input legs: table(seat: optional int)
%@ input roles: set(string)
%@ input land: enum("US", "new_land")
%@ output ok: bool
%@ output fee: money(EUR)
%@ output due: date
#defined fee/1. #defined ok/0.
%@ rule only "This text is never read."
"""
CUT = "rounded toward zero to a whole number"


def said(code):
    return " / ".join(read(HEADER + code))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("cost(C), C > 1000", "«cost» is more than EUR 1,000.00"),
        ("cost(C), C >= 1234567.125", "«cost» is at least EUR 1,234,567.125"),
        ("cost(C), not C > -0.5", "«cost» is at most EUR -0.50"),
        ("n(N), 1 < N <= 6", "1 is less than «n», and «n» is at most 6"),
        ("n(N), not 1 < N <= 6", "either 1 is at least «n», or «n» is more than 6"),
        ("n(N), N = 1..3", "«n» is a whole number from 1 to 3, both included"),
        ("cost(C), n(N), C > N", "«cost» is more than «n»"),
        ("cost(C), n(N), C > N * 2.5 + 5", "«cost» is more than «n» × 2.50 + EUR 5.00"),
        ("cost(C), rate(R), C * R > 5", "«cost» × «rate» is more than 5"),
        ("cost(C), C \\ 100 = 0", "the remainder of «cost» ÷ 100 is 0"),
        ("n(N), N / 60 > 2", f"(«n» ÷ 60, {CUT}) is more than 2"),
        ("n(N), @trunc(N / 60) > 2", f"(«n» ÷ 60, {CUT}) is more than 2"),
        ("n(N), N / 60.0 > 2", "«n» ÷ 60 is more than 2"),
        ("rate(R), R > 1.0 / 3", "«rate» is more than 1 ÷ 3"),
        ("rate(R), n(N), (1 + R) ** -N > 2", "(1 + «rate») to the power (minus «n») is more than 2"),
        ("n(N), N & 1 = 1", "the bitwise and of «n» and 1 is 1"),
        ("rate(R), @floor(R, 1) > 2", "(«rate», rounded down to 1 decimal place) is more than 2"),
        ("rate(R), @ceil(R, -2) > 2", "(«rate», rounded up to a multiple of 100) is more than 2"),
        (
            "cost(C), n(N), @max(C, N, 5) > 9",
            "the greatest of «cost», «n» and EUR 5.00 is more than EUR 9.00",
        ),
        ("day(D), D < 2026-01-31", "«day» is before 2026-01-31"),
        ("day(D), D < 2026-01-31 + 1", "«day» is before 1 day after 2026-01-31"),
        ("day(D), start(S), @min(D, S) = 2026-01-31", "the earlier of «day» and «start» is 2026-01-31"),
        ("day(D), D \\ 7 = 0", "the remainder of (the number of days from 1970-01-01 to «day») ÷ 7 is 0"),
        ("at(T), @hour(T) < 9", "the hour (0 to 23) in Europe/Berlin at «at» is less than 9"),
        (
            'code(C), @like(@lower(C), "a*") != true',
            '(«code» in small letters) does not fit the pattern "a*" (where * stands for any text)',
        ),
        ('code(C), @concat(C, "-", C) = "a-a"', '«code» followed by "-" followed by «code» is "a-a"'),
        ("not ended(_)", "there is no «ended»"),
        ("not ended(2026-01-31)", "«ended» is not 2026-01-31, or has no value"),
        ("ended(E), E != 2026-01-31", "«ended» has a value AND «ended» is not 2026-01-31"),
        ("not insured", "«insured» is no, or has no value"),
        ("legs(1, null)", "«legs» has a row 1 with no seat"),
        ("not legs_seat(1, _)", "«legs» has no row 1 with a value for seat"),
        ("bags_kg(2, 5), bags_paid(2, true)", "«bags» has a row 2 with kg 5 and paid yes"),
        ("bags_kg(2, 5), bags_kg(2, 6)", "«bags» has a row 2 with kg 5 AND «bags» has a row 2 with kg 6"),
        (
            "bags_kg(_, 5), bags_paid(_, true)",
            "«bags» has a row with kg 5 AND «bags» has a row with paid yes",
        ),
        ("not bags_row(3)", "«bags» has no row 3"),
        ('not roles("a_b"), land("new_land")', '«roles» does not include "a_b" AND «land» is "new_land"'),
        ("day(D), start(S), D >= S + 30", "«day» is on or after 30 days after «start»"),
        ("day(D), start(S), D - S > 30", "the number of days from «start» to «day» is more than 30"),
        (
            "day(D), start(S), @months_between(S, D) < 6",
            "the number of full months from «start» to «day» is less than 6",
        ),
        (
            'at(T), T <= @datetime("2026-01-31T09:00:00Z")',
            '«at» is at or before the instant "2026-01-31T09:00:00Z"',
        ),
        ("not flag", "«flag» is no"),
        ("not tier(on_time)", "«tier» is not on time"),
        ("tier(T), T < on_time", "«tier» is in character order before on time"),
        ('code(C), C >= "m"', '«code» is in character order equal to or after "m"'),
        ("not fee(5)", "«fee» is not EUR 5.00, or has no value"),
        ("not fee(_)", "«fee» has no value"),
        ("fee(F), F != 0", "«fee» has a value AND «fee» is not EUR 0.00"),
        ("not extras(_)", "«extras» is empty"),
        ("not extras(wifi)", "«extras» does not include wifi"),
        ('code("a_b\\"")', '«code» is "a_b\\""'),
        ("not bags(_, hold, 23.5, false)", "«bags» has no row with kind hold, kg 23.5 and paid no"),
        ("flag : extras(wifi)", "«flag» is yes, or else not all of this is so: {«extras» includes wifi}"),
        ("K <= 23 : bags(_, _, K, _)", "K is at most 23, for every K where: {«bags» has a row with kg K}"),
        (
            "#sum { K, R : bags(R, _, K, _) } > 50",
            "the sum of K is more than 50, adding it once for each different (K, R) where:"
            " {«bags» has a row R with kg K}",
        ),
        (
            "#count { K : bags(R, _, K, _) } > 50",
            "the number of different K is more than 50, counting each K where, for some R:"
            " {«bags» has a row R with kg K}",
        ),
        (
            "not 1 < #count { R : bags(R, _, _, true) } <= 3",
            "it is not so that the number of different R is both more than 1 and at most 3,"
            " counting each R where: {«bags» has a row R with paid yes}",
        ),
        (
            "#max { K : bags(_, _, K, _) } < 1",
            "the greatest of K is less than 1 (with none, it is below every number),"
            " looking at each different K where: {«bags» has a row with kg K}",
        ),
    ],
)
def test_conditions(body, words):

    assert said(f"ok :- {body}.") == f"IF {words} THEN «ok» is yes"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (
            "fee(@round(C * 0.19, 2)) :- cost(C).",
            "«fee» is («cost» × 0.19, rounded to 2 decimal places with halves away from zero)",
        ),
        ("fee(N * 100) :- n(N).", "«fee» is «n» × 100"),
        ("due(@add_months(D, 6)) :- day(D).", "«due» is the day 6 months after «day»"),
        (
            "twice(C * 2) :- cost(C). ok :- twice(T), T > 50.",
            "«twice» is «cost» × 2 / IF «twice» is more than 50.00 THEN «ok» is yes",
        ),
        (
            "p(5). fee(X) :- p(X).",
            "«p» applies to 5.00 / FOR ANY X: IF «p» applies to X THEN «fee» is X",
        ),
        (
            "term(from, 2026-01-31). term(days, 30). due(D + N) :- term(from, D), term(days, N).",
            "«term» applies to (from, 2026-01-31) / «term» applies to (days, 30) / FOR ANY D and N:"
            " IF «term» applies to (from, D) AND «term» applies to (days, N) THEN «due» is D + N",
        ),
        (
            "fee(S) :- S = #sum { C, own : cost(C); 2.5, flat : flag }.",
            "«fee» is the sum of the first values of the entries below (identical entries count once):"
            " {(C, own), for any C where: {«cost» is C}; (EUR 2.50, flat), if: {«flag» is yes}}",
        ),
        (":- flag.", "IF «flag» is yes THEN that is not allowed"),
        ("%@ domain never\n:- flag.", "IF «flag» is yes THEN the case cannot occur, and is left out"),
        ("not ok :- flag.", "IF «flag» is yes THEN that is not allowed, unless «ok» is no"),
        ("-late :- flag.", "IF «flag» is yes THEN the opposite of «late» applies"),
        ("ok :- tier(gold; on_time).", "IF «tier» is gold OR «tier» is on time THEN «ok» is yes"),
        ("p(1..3).", "FOR ANY N: IF N is a whole number from 1 to 3, both included THEN «p» applies to N"),
        (
            "1 { a; b } 1.",
            "any of these may be chosen, but the number that are so must be exactly 1:"
            " {«a» applies; «b» applies}",
        ),
        (
            "a; b.",
            "at least one of these is made so, and no more of them than is needed:"
            " {«a» applies; «b» applies}",
        ),
        ("#const limit = 7. ok :- n(N), N > limit.", "IF «n» is more than 7 THEN «ok» is yes"),
        ("p(1). ok :- p(1..2) : flag.", "«p» applies to 1 / CODE ok :- p(1..2) : flag."),
    ],
)
def test_statements(code, words):
    assert said(code) == words


@pytest.mark.parametrize("name", [name for name, entry in BUILTINS.items() if entry.is_function])
def test_every_function_is_in_words(name):
    terms = {"number": "C", "count": "N", "date": "D", "datetime": "T", "string": "S"}
    call = f"{BUILTINS[name].written}({', '.join(terms[sort] for sort in BUILTINS[name].arguments.values())})"
    words = said(f"p({call}) :- cost(C), n(N), day(D), at(T), code(S).")
    assert words.startswith("«p» is ") and not re.search("[@{}_]|None", words)


def test_a_cell_that_may_be_null_reads_otherwise_in_its_row_than_in_its_column():
    assert "with seat S (null if there is none) THEN" in said("p(S) :- legs(_, S).")
    assert "with seat S THEN" in said("p(S) :- legs_seat(_, S).")


def test_a_helper_with_several_values_is_not_spoken_of_as_one():
    words = said("cap(C) :- cost(C). cap(0) :- flag. ok :- cap(A), cap(B), A < B.")
    assert "FOR ANY A and B: IF «cap» applies to A AND «cap» applies to B AND A is less than B" in words


def test_background_and_shown_terms_are_read_too():
    assert read("bird(tweety). #show. #show flier(X) : bird(X).") == [
        "«bird» applies to tweety",
        "FOR ANY X: IF «bird» applies to X THEN the result «flier» applies to X",
    ]


@pytest.mark.parametrize("path", sorted(RULES.glob("*.lp")), ids=lambda path: path.stem)
def test_every_example_is_all_words(path):
    assert not [words for words in read(Policy.load(path)) if words.startswith("CODE")]


SEEDS = [
    "ok :- cost(C), n(N), C * 3 > N + 250, not flag.",
    "fee(@round((C * 125 + 5000) / 10000, 2)) :- cost(C), C <= 950000, tier(gold).",
    "ok :- day(D), start(S), @months_between(S, D) >= 6, D - S < 400, not extras(wifi).",
    "ok :- 2 <= #sum { K, R : bags(R, hold, K, true), K > 5 }, flag.",
    "ok :- not #count { R : bags(R, cabin, _, false) } > 2, not fee(_).",
    "1 { fee(100); ok : flag } 2 :- n(N), N != 4.",
    "p(N + 1) :- n(N), N > 0. ok :- p(X), not p(X + 1), X < 9.",
    "ok :- K < 230 : bags(_, hold, K, true).",
    ":~ cost(C), not flag. [C@1, 2]",
]
SWAPS = [
    (r"(?<= )[<>]=?(?= )|!=", ["<", "<=", ">", ">=", "=", "!="]),
    (r"(?<= )[-+*/](?= )", ["+", "-", "*", "/", "\\"]),
    (r"not ", ["", "not not "]),
    (r"(?<!not )\bflag", ["not flag"]),
    (r"#sum|#count", ["#sum", "#sum+", "#count", "#min", "#max"]),
    (r"true|false", ["true", "false", "_"]),
    (r"hold|cabin", ["hold", "cabin", "_"]),
    (r"K, R :", ["K :", "R, K :"]),
    (r"S, D", ["D, S"]),
    (r"months", ["years"]),
    (r"@round", ["@round_even", "@floor", "@ceil", "@trunc"]),
]


def mutants(code):
    yield code
    for pattern, others in SWAPS:
        for found, other in product(re.finditer(pattern, code), others):
            yield code[: found.start()] + other + code[found.end() :]
    for found, change in product(re.finditer(r"\d+", code), (1, 100)):
        yield f"{code[: found.start()]}{int(found[0]) + change}{code[found.end() :]}"


def test_mutants_never_read_alike():
    seen = {}
    for code in dict.fromkeys(mutant for seed in SEEDS for mutant in mutants(seed)):
        try:
            words = said(code)
        except PolicyError:
            continue
        assert seen.setdefault(words, code) == code
        assert "CODE" not in words or "not not #" in code
    assert len(seen) > 150


NUMBERS = "%@ input cost: money(EUR)\n%@ input rate: number(3)\n%@ input n: int\n%@ output x: number\n"


def random_term(rng, depth):
    if not depth:
        return rng.choice(["C", "R", "N", "C", "N", "100", "7", "-3", "2.0", "0.25"])
    op = rng.choice("+-**//\\")
    return f"({random_term(rng, depth - 1)} {op} {random_term(rng, rng.randrange(depth))})"


def worth(words, values):
    """What a reader with exact arithmetic makes of the words."""
    text = re.sub(r"-?\d[\d,]*\d(?:\.\d+)?|-?\d(?:\.\d+)?", lambda n: f"F('{n[0].replace(',', '')}')", words)
    text = re.sub(r"«(\w+)»", r"\1", text).translate(str.maketrans("×÷−", "*/-"))
    text = text.replace(f", {CUT}", ", 'cut'").replace("EUR ", "")
    while (at := text.rfind("the remainder of ")) >= 0:
        text = text[:at] + text[at + 17 :]
        depth = 0
        while text[at] != "/" or depth:
            depth += (text[at] == "(") - (text[at] == ")")
            at += 1
        text = f"{text[:at]}, 'rest',{text[at + 1 :]}"

    def group(*parts):
        if len(parts) == 3:
            return parts[0] - parts[2] * int(parts[0] / parts[2])
        return Fraction(int(parts[0])) if len(parts) == 2 else parts[0]

    return eval(re.sub(r"(?<!F)\(", "group(", f"({text})"), {"F": Fraction, "group": group, **values})


def test_arithmetic_as_it_is_worded_is_what_the_engine_computes():
    rng, checked = random.Random(5), 0
    for _ in range(150):
        term = random_term(rng, rng.choice([1, 2, 2, 3]))
        cost, rate, n = (rng.randint(-40, 300) for _ in "CRN")
        values = {"cost": Fraction(cost, 100), "rate": Fraction(rate, 1000), "n": Fraction(n)}
        try:
            policy = Policy.parse(f"{NUMBERS}x({term}) :- cost(C), rate(R), n(N).")
            result = policy.decide({"cost": cost / 100, "rate": rate / 1000, "n": n}).to_dict()
        except PolicyError:  # a division by zero, or a truncation that is taken for a mistake
            continue
        words = read(policy)[0].removeprefix("«x» is ")
        assert worth(words, values) == Fraction(result["outputs"]["x"]["value"]), (term, words)
        checked += 1
    assert checked > 100


SRG = """
predicate a: "A?" predicate b: "B?" predicate c: "C?" outcome yes_please: "Y"
define two: atleast(2, a, b, not(c))
path p: two => all(a, any(b, c)) !=> none(b, c) => yes_please
"""


def test_srg_is_read_as_it_is_written():
    assert read(Policy.parse(SRG, language="srg")) == [
        "IF at least 2 of these are so: {«a» is yes; «b» is yes; «c» is no} THEN «two» applies",
        "IF «two» applies AND at least one of these is not so: {«a» is yes;"
        " at least one of these is so:"
        " {«b» is yes; «c» is yes}}"
        " AND none of these is so: {«b» is yes; «c» is yes} THEN «yes please» is yes",
    ]
