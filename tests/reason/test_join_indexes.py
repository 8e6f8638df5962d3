"""Joins on computed equalities, and `!=` between large enums, take no instance for each pair."""

import itertools
from unittest.mock import patch

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._ground import join
from tests.oracle.consequences import reported_atoms, worlds_of
from tests.sizes import ground_size


def decided(text):
    """The outputs, and how many tests were evaluated."""
    calls, test = itertools.count(), join._RUNNERS[join.Test]

    def counting(*args):
        next(calls)
        return test(*args)

    with patch.dict(join._RUNNERS, {join.Test: counting}):
        return Policy.parse(text).decide().to_dict()["outputs"], next(calls)


@pytest.mark.parametrize(
    "equality",
    [
        "Y1 = X1 + 1, Y2 = X2",
        "X1 - X2 = Y1 - Y2",
        "X1 - Y1 = X2 - Y2",
        "2 * Y1 + X1 = Y2 + 70 - X2",
        "X1 * X2 = Y1 * Y2 + 1",
    ],
)
def test_computed_equalities(equality):
    text = f"q(X, X * X \\ 53) :- X = 1..50. r(X1,Y1) :- q(X1,X2), q(Y1,Y2), {equality}. #show r/2."
    outputs, tests = decided(text)
    assert [reported_atoms(outputs, "certain")] == worlds_of(text)
    assert tests < 400


def test_an_index_follows_a_recursion():
    text = "r(0..9, 0). r(X + 10, 1) :- r(X, _), r(Y, Z), Y - Z = X - 1, X < 60."
    assert [reported_atoms(decided(text)[0], "certain")] == worlds_of(text)


@pytest.mark.parametrize("facts", ["p(1..20; a). q(1..20).", "p(1..20). q(1..20; a)."])
def test_an_index_hides_no_fault(facts):
    with pytest.raises(PolicyError, match="not a number"):
        decided(f"{facts} r :- p(X), q(Y), X * X = Y * Y.")


def test_why_blames_the_equality_and_not_the_atom():
    policy = Policy.parse("p(2). q(1..20). r :- p(X), q(Y), Y * Y = X.")
    with patch.object(join, "_FEW_ROWS", 100):
        expected = policy.why("r").to_dict()
    assert policy.why("r").to_dict() == expected


def unequal(size, rules):
    enum = f"enum({', '.join(f'm{n}' for n in range(size))})"
    return Policy.parse(
        f"%@ input a: {enum}\n%@ input b: optional {enum}\n%@ input t: table(x: {enum}, y: optional {enum})\n"
        f"%@ output ok: bool\n{rules}"
    )


RULES = [
    "ok :- a(A), b(B), A != B.",
    "ok :- a(A), b(B), A != B, B != m1, A != m2.",
    "ok :- t(_,X,Y), X != Y.",
    "ok :- t(_,X,Y), a(A), b(B), A != Y, X != B.",
    "ok :- t(_,X,Y), a(A), X != A, Y = null.",
    "h(A) :- a(A), b(B), A != B.\nok :- h(m1).",
]


@pytest.mark.parametrize("rules", RULES)
def test_an_enum_as_a_whole_gives_what_its_members_do(rules):
    whole, members = unequal(3, rules), unequal(3, rules)
    values = {"a": ["m1", "m2"], "b": ["m1", None], "t": [[{"x": "m1", "y": None}], [{"x": "m2"}], [{}]]}
    for chosen in itertools.product(*([..., *some] for some in values.values())):
        facts = {name: value for name, value in zip(values, chosen, strict=True) if value is not ...}
        expected = members.check("ok", facts)
        with patch.object(join, "_FEW_MEMBERS", 0):
            result = whole.check("ok", facts)
        assert (result.verdict, result.facts, result.rules) == (
            expected.verdict,
            expected.facts,
            expected.rules,
        )
        assert {item.name for item in result.missing} == {item.name for item in expected.missing}


def test_unequal_enums_grow_linearly():
    small, large = (ground_size(unequal(size, RULES[0]))[1] for size in (50, 200))
    assert large < 5 * small


def test_unequal_enums_are_explained():
    result = unequal(50, RULES[0]).check("ok", {"a": "m1", "b": "m2"})
    assert result.steps[0].details == ("a m1 != b m2, so ok holds",)
