"""Explanations and proposed cases speak srg-lang."""

import pytest

from tests.model.srg_graphs import parse

ABC = 'predicate a: "A?" predicate b: "B?" predicate c: "C?" outcome yes: "Yes"\n'


@pytest.mark.parametrize(
    ("steps", "values", "detail"),
    [
        ("atleast(2, a, b, c) =>", "1?1", "at least 2 of 3 must hold, and 2 hold (a, c), so yes is reached"),
        ("atleast(2, a, b, c) =>", "00?", "at least 2 of 3 must hold, but 2 fail (a, b)"),
        ("atmost(1, a, b, c) =>", "?11", "at most 1 of 3 may hold, but 2 hold (b, c)"),
        ("atmost(1, a, b, c) =>", "0?0", "at most 1 of 3 may hold, and 2 fail (a, c), so yes is reached"),
        ("atleast(2, a, b, c) !=>", "00?", "at least 2 of 3 must hold, but 2 fail (a, b), so yes is reached"),
        (
            "exactly(1, a, any(b, c)) =>",
            "01?",
            "exactly 1 of 2 must hold, and 1 holds (any(b, c)) while 1 fails (a), so yes is reached",
        ),
        ("atleast(3, a, b) =>", "???", "at least 3 of 2 can never hold"),
        ("any(a, b) => none(a, c) =>", "010", "b is true and a is false and c is false, so yes is reached"),
        ("a => all(b, c) !=>", "?11", "b is true and c is true"),
        ("root =>", "???", "yes is reached in every case"),
    ],
)
def test_a_path_is_explained(steps, values, detail):
    facts = {name: value == "1" for name, value in zip("abc", values, strict=True) if value != "?"}
    [step] = parse(f"{ABC}path p: {steps} yes").check("yes", facts).steps
    assert (step.rule, step.role) == ("p", "applies" if "reached" in detail else "ruled_out")
    assert step.details == (detail,)


def test_what_is_given_counts_in_an_explanation():
    result = parse(f"{ABC}define d: all(a, b) path p: d !=> yes").check("yes", given="not a")
    assert [step.details for step in result.steps] == [
        ("a is false",),
        ("d does not hold, so yes is reached",),
    ]


def test_proposed_cases_lie_on_both_sides_of_a_count():
    text = " ".join(parse(f"{ABC}path p: atleast(2, a, b, c) => yes").generate_cases().split())
    assert "the count in `atleast(2, a, b, c)` is 2" in text
    assert "the count in `atleast(2, a, b, c)` is 1" in text
    assert "decide no output" not in text
