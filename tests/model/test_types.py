"""What is inferred of a predicate's arguments: sound however far a value travels, and in the user's units."""

import clingo
import pytest

from asp_policy import Policy
from asp_policy._base.limits import Budget
from asp_policy._model.program import Program
from asp_policy._syntax.tree import Atom, Variable
from tests.model.policy_support import errors, read

DECLARED = """\
%@ input cost: number(2)
%@ input n: int
%@ input day: date
%@ input at: datetime
%@ input code: string
%@ input bags: table(kind: enum(cabin, hold), kg: number(1))
"""


def program(rules):
    return Program(read(DECLARED + rules), Budget())


def type_of_p(rules):
    return program(rules).types.arguments(Atom("p", (Variable("X"),)))[0]


def chain(first, length=300):
    links = "".join(f"q{at + 1}(X) :- q{at}(X).\n" for at in reversed(range(length)))
    return f"p(X) :- q{length}(X).\n{links}q0(X) :- {first}(X).\n"


@pytest.mark.parametrize(
    ("rules", "kinds", "unit"),
    [
        ("p(C + 5) :- cost(C).", "number", 2),
        ("p(C * K) :- cost(C), bags(_, _, K).", "number", 2),
        ("p(D + 30) :- day(D).", "date", None),
        ("p(A - B) :- at(A), at(B).", "number", None),
        ("p(@add_months(D, 1)) :- day(D).", "date", 0),
        ("p(@weekday(D)) :- day(D).", "number", 0),
        ("p(S) :- S = #sum { K, R : bags(R, _, K) }.", "number", 1),
        ("p(S) :- code(S). p(none). p(f(1)).", "compound constant string", None),
        ("q(gold). p(-K) :- q(K).", "constant", None),
        ("p(0). p(X + 1) :- p(X), X < 9.", "number", None),
        ("p(C) :- cost(C). p(X) :- q(X). q(X) :- p(X). q(none).", "constant number", 2),
        ("p(2500). over :- cost(C), p(L), C > L.", "number", 2),
        ("p(230). heavy :- p(L), #count { R : bags(R, _, K), K > L } > 0.", "number", 1),
        ("p(1). a :- #sum { X : cost(X) } > 0, #count { X : p(X) } > 0.", "number", None),
    ],
)
def test_kinds_and_units(rules, kinds, unit):
    found = type_of_p(rules)
    assert (sorted(found.kinds), found.unit) == (kinds.split(), unit)


def test_no_chain_of_rules_is_too_long():
    found = type_of_p(chain("cost"))
    assert (found.place.name, found.copied, found.unit) == ("cost", True, 2)
    (refusal,) = errors(DECLARED + chain("code") + "big :- p(X), X > 5.")
    assert refusal.message == "`code` is a string, but it is compared with the number `5`"


def test_a_datetime_is_known_through_a_helper():
    (refusal,) = errors(DECLARED + "p(T) :- at(T). late :- p(T), day(D), T > D.")
    assert refusal.message == "`at` is an instant, but it is compared with `day`, which is a date"


@pytest.mark.parametrize(
    ("rules", "may_fault"),
    [
        ("q(1). p(X + 1) :- q(X).", False),
        ("q(X) :- n(N), X = N. p(X + 1) :- q(X).", False),
        ("q(1). q(#sup). p(X + 1) :- q(X).", True),
        ("q(M) :- M = #min { K : bags(_, _, K) }. p(X + 1) :- q(X).", True),
        ("q(1). q(X) :- r(X). r(X) :- q(X). r(a). p(X + 1) :- q(X).", True),
        ("q(a). p(X) :- q(X), X = X + 1.", True),
        ("q(a). p(X) :- q(X), Y = X + 1, X = Y.", True),
    ],
)
def test_arithmetic_that_may_fault_is_needed_by_every_query(rules, may_fault):
    assert (("p", 1) in program(rules).needed_for([])) == may_fault


@pytest.mark.parametrize(
    "rules",
    [
        'q(1; a; "s"; f(2)). p(-X) :- q(X).',
        "q(1; a). r(1). p(X) :- q(X), not r(X).",
        "q(1; a). p(X) :- q(X), not X = 1.",
        "q(1). p(M) :- M = #max { X : q(X), X > 1 }.",
        "q(f(a)). p(X) :- q(f(X)).",
        "q(1; a). p(X) :- q(X), #count { 1 : X = 1 } >= 0.",
        "p(1). p(M) :- M = #min { a : p(1) }.",
    ],
)
def test_whatever_clingo_derives_is_of_the_type(rules):
    control = clingo.Control(["--warn=none"])
    control.add(rules)
    control.ground()
    found = type_of_p(rules)
    for atom in control.symbolic_atoms.by_signature("p", 1):
        value = atom.symbol.arguments[0]
        if value.type == clingo.SymbolType.Function:
            assert ("compound" if value.arguments else "constant") in found.kinds
        else:
            assert found.may_be_infinite if str(value)[0] == "#" else value.type.name.lower() in found.kinds


def test_a_variable_that_is_solved_for_beside_a_decimal_is_fractional():
    policy = Policy.parse("%@ input x: int\n%@ output half: number\nhalf(V / 2) :- x(V + 0.5).")
    assert policy.decide({"x": 6}).outputs["half"]["value"] == "2.75"
