"""Searches that clingo grounds give what our own grounder gives, and only exact ones are handed over."""

import json
import random
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._backends import gringo
from asp_policy._reason import handover
from tests.oracle.consequences import tricky_programs
from tests.oracle.programs import random_program
from tests.property.suites import run_policies


@contextmanager
def route(by_clingo):
    """Hands over whatever may be, or nothing. Yields the list of answers that clingo's process has sent."""
    answers, answers_to = [], gringo.QueryChild.answers

    def listening(child, method, *arguments):
        for answer in answers_to(child, method, *arguments):
            answers.extend([answer] * (method == "run"))
            yield answer

    with (
        patch.object(handover, "FEW_INSTANCES", -1 if by_clingo else float("inf")),
        patch.object(gringo.QueryChild, "answers", listening),
    ):
        yield answers


def outcome(policy, method, *args, **options):
    try:
        result = getattr(policy, method)(*args, **options).to_dict()
    except PolicyError as problem:
        return str(problem)
    result.get("solutions", []).sort(key=json.dumps)
    return result


def is_handed_over(text, method="solve", *args, **options):
    """Also asserts that both routes agree."""
    policy = Policy.parse(text)
    options = {"limit": 0, **options} if method == "solve" else options
    with route(by_clingo=False):
        expected = outcome(policy, method, *args, **options)
    with route(by_clingo=True) as answers:
        assert outcome(policy, method, *args, **options) == expected, text
    return bool(answers)


def handed_over_among(texts):
    count = 0
    for at, text in enumerate(texts):
        try:
            Policy.parse(text)
        except PolicyError:
            continue
        count += is_handed_over(text, "solve" if at % 3 else "configure")
    return count


def test_random_programs():
    assert handed_over_among(random_program(random.Random(seed)) for seed in range(24)) > 6


def test_tricky_programs():
    assert handed_over_among(tricky_programs()[::8]) > 3


def test_random_policies_against_brute_force():
    with route(by_clingo=True) as answers:
        report = run_policies("searching", [f"handover/{index}" for index in range(10)])
    assert not report.disagreements, report.disagreements[0]
    assert answers


@pytest.mark.parametrize(
    "text",
    [
        "p(2147483647). q(X + 1) :- p(X).",
        "p(4294967297). q :- p(1).",
        "p(1). q :- p(4294967297).",
        "p(50000). q(X * X) :- p(X).",
        "p(50000). q :- p(X), X * X < 0.",
        "p(2 ** 40 / 2 ** 39).",
        "p(1000000000). q(0). r :- p(X), q((X - 1000000000) * 1000).",
        "p(0). q(268435456). r(X) :- p(16 * X), q(X).",
        "p(1). p(X * 2) :- p(X), X < 1000000000.",
        "p(1). p(X * 3) :- p(X), X / 1000 < 100000000.",
        "p(1..5, 900000000). s(S) :- S = #sum { W,I : p(I,W) }.",
        "{ p(1..5) }. :- #sum { 900000000,I : p(I) } > 5.",
        "p(1..5). #minimize { 900000000,I : p(I) }.",
        "p(0..1). q(1 / X) :- p(X).",
        "{ p(0..1) }. q(7 \\ X) :- p(X).",
        "p(-1..1). :- p(X), 1 / X > 5, 2 / X > 5.",
        "p(-1). q(2 ** X) :- p(X).",
        "p(a; 1). q :- p(X), X > 0.",
        '{ p("5"; 1) }. q :- p(X), not X <= 1000.',
        "p(a; 1). q(X + 1) :- p(X).",
        "p(a; 1). q(1..X) :- p(X).",
        "p(a; 1). q :- #sum { X : p(X) } > 0.",
        "p(a; 1). q :- #max { X : p(X) } > 0.",
        "p(a). q :- #count { X : p(X) } < a.",
        "{ p(1) }. q(M + 1) :- M = #max { X : p(X) }.",
        "{ p(a) }. #minimize { X : p(X) }.",
        "p(1.5). q(X) :- p(X).",
        "p(3). q(X / 2.0) :- p(X).",
        "p(3). q(@max(X, 4)) :- p(X).",
        "%@ input a: bool\n%@ output b: bool\nb :- a.",
    ],
)
def test_what_clingo_would_get_wrong_stays_with_us(text):
    assert not is_handed_over(text)


@pytest.mark.parametrize(
    "text",
    [
        "p(0..3). q(6 / X) :- p(X), X != 0.",
        "t(0). t(T + 1) :- t(T), T < 9. u(T * T) :- t(T). v(X) :- t(X + 2).",
        "at(f(0), 0). at(f(X + 1), T + 1) :- at(f(X), T), step(T), step(X). step(0..3).",
        '{ p("é \\" \\\\ \\n ) (,"; f(-g, (), (1,)); -1; #sup; a\'b) } = 1. #show p/1. #show p(2).',
        "{ p(1..3) }. :- not p(1). :~ p(X). [X@2, X] :~ not p(3). [-1@1] :~ q. [1@5] #defined q/0.",
        "p(2026-01-31). q(D + 30) :- p(D).",
        "{ a }. :- a. :- not a.",
    ],
)
def test_what_is_proved_exact_is_handed_over(text):
    assert is_handed_over(text)


SHIFTS = """
%@ input staff: table(name: string, senior: bool, grade: enum(low, "top one"), most: optional int)
%@ input closed: set(mon, tue)
%@ input bonus: optional money(EUR)
%@ output works: table(name: string, day: enum(mon, tue))
%@ output lead: string
%@ output paid: money(EUR) 0..150
%@ output busy: bool
day(mon; tue).
{ works(N,D) } :- staff_name(_,N), day(D), not closed(D).
:- staff(_,N,_,_,M), M != null, #count { D : works(N,D) } > M.
lead(N) :- works(N,_), staff(_,N,true,_,_).
paid(B * C) :- bonus(B), C = #count { N,D : works(N,D) }, C > 0.
busy :- works(N,mon), staff(_,N,_,"top one",_).
"""
STAFF = [
    {"name": "nurse_1", "senior": True, "grade": "low", "most": 1},
    {"name": 'nurse "2"', "senior": True, "grade": "top one", "most": None},
]


@pytest.mark.parametrize("method", ["solve", "configure"])
@pytest.mark.parametrize(
    ("closed", "bonus", "goal"),
    [
        ([], 100, None),
        (["tue"], None, 'paid = null and (busy or lead = "nurse_1")'),
        ([], 50, "paid >= 100 and bonus != null and not closed(mon)"),
        ([], 100, "paid > 150"),
    ],
)
def test_inputs_outputs_and_goals(method, closed, bonus, goal):
    assert is_handed_over(SHIFTS, method, {"staff": STAFF, "closed": closed, "bonus": bonus}, goal)


@pytest.mark.parametrize("change", [{"most": 2**32 + 1}, {"name": "nurse_1\u0001"}, {"senior": None}])
def test_a_cell_can_keep_a_search_with_us(change):
    assert not is_handed_over(SHIFTS, "solve", {"staff": [STAFF[0] | change], "closed": [], "bonus": None})


def test_plan():
    text = "at(0,0). { go(T) } :- T = 1..horizon. at(X + 1,T) :- at(X,T - 1), go(T), X < 5."
    assert is_handed_over(text + ":- not at(2,horizon). #show go/1.", "plan")


def test_the_time_limit_stops_a_join_that_gives_nothing():
    policy = Policy.parse("n(1..900). a :- n(A), n(B), n(C), n(D), A * B + C * D = 1.")
    assert "time limit" in policy.solve(timeout=0.5).reason


def test_the_memory_limit_stops_grounding():
    result = Policy.parse(f"p({'X,' * 200}X) :- X = 1..100000000.", memory_mb=1).solve()
    assert (result.status, result.reason) == ("undecided", "the memory limit of 1 MB was reached")


@pytest.mark.parametrize("by_clingo", [False, True])
def test_each_solution_comes_once(by_clingo):
    policy = Policy.parse("{ a(1..9) }. { hidden(1..30) }. #show a/1.")
    with route(by_clingo):
        every, some = policy.solve(limit=0), policy.solve(limit=7)
    assert len({str(solution.outputs) for solution in every.solutions}) == len(every.solutions) == 512
    assert len({str(solution.outputs) for solution in some.solutions}) == 7


def test_many_worlds_with_few_outputs_are_not_gone_through():
    policy = Policy.parse("%@ output n: int\n{ a(1..40) }.\nn(N) :- N = #count { X : a(X) }.")
    assert sorted(solution.outputs["n"] for solution in policy.solve(limit=0).solutions) == list(range(41))
