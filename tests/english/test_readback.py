"""The read-back says what the logic says, and rules that differ never read alike."""

import random
import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import clingo
import pytest

from asp_policy import Policy, PolicyError
from tests.english.reading import read

RULES = Path(__file__).parents[2] / "rules"
HEADER = """
%@ input cost: decimal(2)
%@ input rate: decimal(3)
%@ input n: int
%@ input day: date
%@ input start: date
%@ input at: datetime
%@ input flag: bool
%@ input tier: enum(gold, on_time)
%@ input extras: set(wifi, meal)
%@ input code: string
%@ input bags: table(kind: enum(cabin, hold), kg: decimal(1), paid: bool)
%@ output ok: bool
%@ output fee: decimal(2)
%@ output due: date
#defined fee/1. #defined ok/0.
%@ rule only "This text is never read."
"""
CUT = "rounded toward zero to 2 decimal places"


def said(code):
    return " / ".join(read(HEADER + code))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("cost(C), C > 1000 * 100", "«cost» is more than 1,000.00"),
        ("cost(C), C >= 100000", "«cost» is at least 1,000.00"),
        ("cost(C), not C > -5", "«cost» is at most -0.05"),
        ("n(N), 1 < N <= 6", "1 is less than «n», and «n» is at most 6"),
        ("n(N), not 1 < N <= 6", "either 1 is at least «n», or «n» is more than 6"),
        ("n(N), N = 1..3", "«n» is a whole number from 1 to 3, both included"),
        ("cost(C), n(N), C > N * 100", "«cost» is more than «n»"),
        ("cost(C), n(N), C > N", "«cost» is more than «n» × 0.01"),
        ("cost(C), rate(R), C * R > 5 * 100000", "«cost» × «rate» is more than 5.00000"),
        ("cost(C), C \\ 100 = 0", "the remainder of «cost» ÷ 1.00 is 0.00"),
        ('day(D), D < @date("2026-01-31")', "«day» is before 2026-01-31"),
        ("day(D), start(S), D >= S + 30", "«day» is on or after 30 days after «start»"),
        ("day(D), start(S), D - S > 30", "the number of days from «start» to «day» is more than 30"),
        (
            "day(D), start(S), @months_between(S, D) < 6",
            "the number of full months from «start» to «day» is less than 6",
        ),
        ("at(T), T <= 86400", "«at» is at or before 1970-01-02T00:00:00Z"),
        ("not flag", "«flag» is no"),
        ("not tier(on_time)", "«tier» is not on time"),
        ("tier(T), T < on_time", "«tier» is in character order before on time"),
        ('code(C), C >= "m"', '«code» is in character order equal to or after "m"'),
        ("not fee(500)", "«fee» is not 5.00, or has no value"),
        ("not fee(_)", "«fee» has no value"),
        ("fee(F), F != 0", "«fee» has a value AND «fee» is not 0.00"),
        ("not extras(_)", "«extras» is empty"),
        ("not extras(wifi)", "«extras» does not include wifi"),
        ('code("a_b\\"")', '«code» is "a_b\\""'),
        ("not bags(_, hold, 235, false)", "«bags» has no row with kind hold, kg 23.5 and paid no"),
        ("flag : extras(wifi)", "«flag» is yes, or else not all of this is so: {«extras» includes wifi}"),
        ("K <= 230 : bags(_, _, K, _)", "K is at most 23.0, for every K where: {«bags» has a row with kg K}"),
        (
            "#sum { K, R : bags(R, _, K, _) } > 500",
            "the sum of K is more than 50.0, adding it once for each different (K, R) where:"
            " {«bags» has a row R with kg K}",
        ),
        (
            "#sum { K : bags(R, _, K, _) } > 500",
            "the sum of K is more than 50.0, adding it once for each different K where, for some R:"
            " {«bags» has a row R with kg K}",
        ),
        (
            "not 1 < #count { R : bags(R, _, _, true) } <= 3",
            "it is not so that the number of different R is both more than 1 and at most 3,"
            " counting each R where: {«bags» has a row R with paid yes}",
        ),
        (
            "#max { K : bags(_, _, K, _) } < 10",
            "the greatest of K is less than 1.0 (with none, it is below every number),"
            " looking at each different K where: {«bags» has a row with kg K}",
        ),
    ],
)
def test_conditions(body, words):

    assert said(f"ok :- {body}.") == f"IF {words} THEN «ok» is yes"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("fee(C * 15 / 100) :- cost(C).", f"«fee» is («cost» × 15 ÷ 100, {CUT})"),
        ("fee(N * 100) :- n(N).", "«fee» is «n»"),
        ("due(@add_months(D, 6)) :- day(D).", "«due» is the day 6 months after «day»"),
        (
            "twice(C * 2) :- cost(C). ok :- twice(T), T > 5000.",
            "«twice» is «cost» × 2 / IF «twice» is more than 50.00 THEN «ok» is yes",
        ),
        (
            "p(5). fee(X) :- p(X), not X = none.",
            "«p» applies to 0.05 / FOR ANY X: IF «p» applies to X AND X is not none THEN «fee» is X",
        ),
        (
            "fee(S) :- S = #sum { C : cost(C); 250 : flag }.",
            "«fee» is the sum of the first values of the entries below (identical entries count once):"
            " {C, for any C where: {«cost» is C}; 2.50, if: {«flag» is yes}}",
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
        ("ok :- n(N), N & 1 = 1.", "CODE ok :- n(N); N & 1 = 1."),
        ("p(1). ok :- p(1..2) : flag.", "«p» applies to 1 / CODE ok :- p(1..2) : flag."),
    ],
)
def test_statements(code, words):
    assert said(code) == words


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
    "fee((C * 125 + 5000) / 10000) :- cost(C), C <= 950000, tier(gold).",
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


def random_term(rng, depth):
    if not depth:
        return rng.choice(["C", "R", "N", "C", "100", "7", "-3", "1000"])
    op = rng.choice("+-**//\\")
    return f"({random_term(rng, depth - 1)} {op} {random_term(rng, rng.randrange(depth))})"


def cut(number, step):
    return int(number / step) * step


def worth(words, values):
    """What a reader with exact arithmetic makes of the words."""
    text = re.sub(r"-?\d[\d,]*\d(?:\.\d+)?|-?\d(?:\.\d+)?", lambda n: f"F('{n[0].replace(',', '')}')", words)
    text = re.sub(r"«(\w+)»", r"\1", text).translate(str.maketrans("×÷−", "*/-"))
    text = re.sub(r", rounded toward zero to (F\S+) decimal places?", r", F(1, 10) ** \1", text)
    text = text.replace(", rounded toward zero to a whole number", ", 1")
    text = text.replace(", rounded toward zero to a multiple of", ",")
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
        return cut(*parts) if len(parts) == 2 else parts[0]

    return eval(re.sub(r"(?<!F)\(", "group(", f"({text})"), {"F": Fraction, "group": group, **values})


def test_arithmetic_in_the_users_units_is_what_clingo_computes():
    rng, checked = random.Random(5), 0
    for _ in range(150):
        term = random_term(rng, rng.choice([1, 2, 2, 3]))
        raw = {name: rng.randint(-40, 300) for name in "CRN"}
        if len(re.findall(r"\*", term)) > 2:  # clingo's own numbers could wrap
            continue
        control = clingo.Control(["--warn=none"])
        control.add(f"fee({term}) :- {', '.join(f'{name} = {number}' for name, number in raw.items())}.")
        control.ground()
        stock = next((atom.symbol.arguments[0] for atom in control.symbolic_atoms), None)
        if stock is None:  # a division by zero
            continue
        words = said(f"fee({term}) :- cost(C), rate(R), n(N).").removeprefix("«fee» is ")
        values = {"cost": Fraction(raw["C"], 100), "rate": Fraction(raw["R"], 1000), "n": Fraction(raw["N"])}
        assert worth(words, values) == Fraction(stock.number, 100), (term, words)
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
