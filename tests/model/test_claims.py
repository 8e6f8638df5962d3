import itertools
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from asp_policy._base.limits import MAX_CLAIM_CHARS, MAX_NESTING
from asp_policy._model.claims import parse_claim
from asp_policy._model.formula import All, Compare, HasValue, Holds, Reference, Some
from asp_policy._model.model import Declaration, Type
from asp_policy._model.values import show_value
from tests.model.sample_model import INPUTS, MODEL, refusal

ABROAD, NOTICE, ORDER = Holds("abroad"), Holds("notice"), Holds("order")
UNANNOTATED = replace(
    MODEL,
    inputs={},
    outputs={
        "p": Declaration("p", Type("atoms"), (("p", 0), ("p", 1))),
        "-p": Declaration("-p", Type("atoms"), (("-p", 1),)),
        "-q": Declaration("-q", Type("bool"), (("-q", 0),)),
    },
)


def no(atom):
    return replace(atom, negated=True)


def compare(name, op, value):
    return Compare(Reference(name), op, value)


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        (" notice\n", NOTICE),
        ("not order", no(ORDER)),
        ("not(not notice)", NOTICE),
        ("notice or order and abroad", Some((NOTICE, All((ORDER, ABROAD))))),
        ("notice implies order implies abroad", Some((no(NOTICE), no(ORDER), ABROAD))),
        ("not (notice implies order)", All((NOTICE, no(ORDER)))),
        ("income>-5", compare("income", ">", -5)),
        ("not fee > 100", compare("fee", "<=", 100)),
        ("1000 < fee", compare("fee", ">", 1000)),
        ("not 1000 <= fee", compare("fee", "<", 1000)),
        ("fee > 10.005", compare("fee", ">", Fraction("10.005"))),
        ("fee = 10.5000", compare("fee", "=", Fraction("10.5"))),
        ("months < 1000.5", compare("months", "<", Fraction("1000.5"))),
        ("fee <= rate", compare("fee", "<=", Reference("rate"))),
        ("fee != months", compare("fee", "!=", Reference("months"))),
        ("due <= 2026-01-31", compare("due", "<=", 20484)),
        ('due = "31 Jan 2026"', compare("due", "=", 20484)),
        ("at < 1970-01-01T02:00:00+02:00", compare("at", "<", 0)),
        ("at < 1970-01-01 01:01", compare("at", "<", 60)),
        ("gold = tier", compare("tier", "=", ("gold",))),
        ("tier = approved", compare("tier", "=", ("approved",))),
        ('tier = "status"', compare("tier", "=", ("status",))),
        ("status = or or order", Some((compare("status", "=", ("or",)), ORDER))),
        ("status in (in, late)", Some((compare("status", "=", ("in",)), compare("status", "=", ("late",))))),
        ("not fee in (1, 2)", All((compare("fee", "!=", 1), compare("fee", "!=", 2)))),
        (r'code != "a) \"or\""', compare("code", "!=", 'a) "or"')),
        ('code = "null"', compare("code", "=", "null")),
        ("fee = null", HasValue("fee", negated=True)),
        ("not null = fee", HasValue("fee")),
        ("abroad = true", ABROAD),
        ("false != abroad", ABROAD),
        ("not abroad in (true)", no(ABROAD)),
        ("abroad != order", Some((All((ABROAD, no(ORDER))), All((no(ABROAD), ORDER))))),
        ("not extras(wifi)", Holds("extras", (("wifi",),), negated=True)),
        ("fee(12.5)", Holds("fee", (Fraction("12.5"),))),
        ("debts(2, car, 60, false)", Holds("debts", (2, ("car",), 60, ("false",)))),
        ('seat("A12", 3)', Holds("seat", ("A12", 3))),
    ],
)
def test_claims(text, formula):
    assert parse_claim(text, MODEL) == formula


@pytest.mark.parametrize(
    ("text", "formula"),
    [
        ("p", Holds("p")),
        ("not -q", Holds("-q", negated=True)),
        ("-p(a')", Holds("-p", (("a'",),))),
        ('p(-f((1), "s", -2, #sup))', Holds("p", (("-f", 1, "s", -2, ("#sup",)),))),
        ("p(((), (a,), (1, 2)))", Holds("p", (("", ("",), ("", ("a",)), ("", 1, 2)),))),
    ],
)
def test_atoms_of_a_file_without_annotations(text, formula):
    assert parse_claim(text, UNANNOTATED) == formula


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("p(X)", "no variables"),
        ("p(1, 2)", "0 or 1 arguments"),
        ("p(1.5)", "whole number"),
        ("q", "`q` is not"),
    ],
)
def test_bad_atoms(text, words):
    assert words in str(refusal(parse_claim, text, UNANNOTATED))


@pytest.mark.parametrize(
    ("text", "marked", "words"),
    [
        ("not aproved", "aproved", "did you mean `approved`"),
        ("5 < fe", "fe", "did you mean `fee`"),
        ("teir = gold", "teir", "did you mean `tier`"),
        ("tier = glod", "glod", "did you mean `gold`"),
        ("fee < amuont", "amuont", "did you mean `amount`"),
        ("-abroad", "-abroad", "not an input or an output"),
        ("tier > gold", ">", "no order"),
        ('code < "b"', "<", "no order"),
        ("fee < null", "<", "no order"),
        ("due < fee", "fee", "cannot be compared"),
        ("due < at", "at", "cannot be compared"),
        ("due < 5", "5", "2026-01-31"),
        ("fee < 2026-01-31", "2026-01-31", "is a number"),
        ("due < 01/02/2026", "01/02/2026", "ambiguous"),
        ("at < 2026-01-31", "2026-01-31", "no time of day"),
        ("code = HAT001", "HAT001", "double quotes"),
        ('fee = "1"', '"1"', "no quotes"),
        ("fee = true", "true", "is a number"),
        ("abroad = 1", "1", "true or false"),
        ("abroad = null", "null", "true or false"),
        ("extras", "extras", "`extras(wifi)`"),
        ("extras = wifi", "extras", "`extras(wifi)`"),
        ("extras(spa)", "spa", "`wifi`, `meal`"),
        ("extras(f(wifi))", "f", "compound"),
        ("fee", "fee", "not true or false"),
        ("abroad(1)", "abroad", "takes 0 arguments"),
        ("debts(car, 1, true)", "debts", "row number"),
        ("debts(0, car, 1, true)", "0", "row number"),
        ("fee(1.005)", "1.005", "2 decimal places"),
        ("tier = status", "status", "ambiguous"),
        ("tier = null", "null", "ambiguous"),
        ("fee in (1, null)", "null", "or fee = null"),
        ("fee in (1,000)", "000", "no grouping"),
        ("fee > 1,000", ",", "ambiguous"),
        ("fee > 1e999999999", "1e999999999", "100 digits"),
        ("1 < 2", "1", "is a value"),
        ("1 < fee < 2", "<", "join two with `and`"),
        ("fee == 1", "=", "write `=`"),
        ("abroad && order", "&", "write `and`"),
        ("abroad AND order", "AND", "lower case"),
        ("abroad order", "order", "join the parts"),
        ("fee + 1 > 2", "+", "no arithmetic"),
        ("code = 'a'", "'", "straight double quotes"),
        ('code = "a', '"', "close the quotes"),
        (r'code = "\q"', r'"\q"', "escape"),
        ("abroad and\n(order", "", "close the bracket"),
    ],
)
def test_errors_point_at_their_cause(text, marked, words):
    (problem,) = refusal(parse_claim, text, MODEL).diagnostics
    span = problem.span
    assert words in str(problem)
    assert (span.file, span.text[span.column - 1 :][: span.length]) == ("claim", marked)


@pytest.mark.parametrize("text", ["approved", "not approved", "amount < fee", "abroad and fee = null"])
def test_given_speaks_only_of_inputs(text):
    (problem,) = refusal(parse_claim, text, MODEL, inputs_only=True).diagnostics
    assert (problem.code, problem.span.file) == ("output-in-given", "given")


@pytest.mark.parametrize("text", [None, b"abroad", "", " \n", "abroad" + " " * MAX_CLAIM_CHARS], ids=type)
def test_what_is_no_claim(text):
    assert "the claim" in str(refusal(parse_claim, text, MODEL))


def test_long_chains_and_deep_brackets():
    assert parse_claim("not " * 5001 + "abroad", MODEL) == no(ABROAD)
    assert len(parse_claim(" implies ".join(["order"] * 2000), MODEL).parts) == 2000
    assert parse_claim("not (" * MAX_NESTING + "abroad" + ")" * MAX_NESTING, MODEL) == ABROAD
    assert parse_claim("p(" * MAX_NESTING + "1" + ")" * MAX_NESTING, UNANNOTATED).name == "p"
    for text in ("(" * 50_000, "(order or order and " * MAX_NESTING + "order" + ")" * MAX_NESTING):
        assert refusal(parse_claim, text, MODEL).diagnostics[0].code == "too-deep"


@pytest.mark.parametrize(
    ("name", "value"), [("amount", -5), ("due", -354285), ("at", 1), ("code", 'é"\\\n\t\x01'), ("income", 0)]
)
def test_a_shown_value_is_valid_in_a_claim(name, value):
    assert parse_claim(f"{name} = {show_value(INPUTS[name], value)}", MODEL) == compare(
        name, "=", INPUTS[name].as_number(value) if isinstance(value, int) else value
    )


def test_random_claims_mean_what_python_makes_of_them():
    generator = random.Random(1)
    names = ("abroad", "notice", "order")

    def claim(depth):
        """The same condition as a claim and as Python, which binds `not`, `and` and `or` alike."""
        if depth == 0:
            left, right = generator.sample(names, 2)
            text = generator.choice([left, f"not {left}", f"{left} != {right}", f"not {left} = {right}"])
            return text, text.replace(" = ", " == ")
        (a, python_a), (b, python_b) = claim(depth - 1), claim(generator.randrange(depth))
        word = generator.choice(["and", "or", "implies", "not"])
        if word == "not":
            return f"not ({a})", f"not ({python_a})"
        if word == "implies":
            return f"({a} implies {b})", f"(not ({python_a}) or ({python_b}))"
        return f"{a} {word} {b}", f"{python_a} {word} {python_b}"

    def holds(formula, world):
        if isinstance(formula, Holds):
            return world[formula.name] != formula.negated
        return (all if isinstance(formula, All) else any)(holds(part, world) for part in formula.parts)

    claims = [claim(4) for _ in range(200)]
    with ThreadPoolExecutor(4) as threads:
        formulas = list(threads.map(lambda pair: parse_claim(pair[0], MODEL), claims))
    for formula, (text, python) in zip(formulas, claims, strict=True):
        for values in itertools.product([False, True], repeat=3):
            world = dict(zip(names, values, strict=True))
            assert holds(formula, world) == eval(python, dict(world)), text


def test_one_name_needs_no_grammar():
    code = (
        "import sys; from tests.model.sample_model import MODEL;"
        "from asp_policy._model.claims import parse_claim; sys.modules['lark'] = None;"
        "print(parse_claim('not approved', MODEL).negated)"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).strip() == "True"
