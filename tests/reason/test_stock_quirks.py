"""Conditions in the head of a recursive rule, where stock clingo can lose answer sets.

The oracle is stock clingo on the same program with the conditions written out.
"""

import pytest

from asp_policy import Policy
from tests.oracle.consequences import worlds_of


@pytest.mark.parametrize(
    ("program", "written_out", "claim"),
    [
        (
            "{ p }. r(0,0) :- p. q : r(X,Y); r(1,Y) :- r(_,Y).",
            "{ p }. r(0,0) :- p. q; r(1,0) :- r(_,0).",
            "q",
        ),
        (
            "q(3). q(X*Y) : e(X,Y) :- 3 >= 4 : q(Z); q(W).",
            "q(3). q(X*Y) : e(X,Y) :- not q(3); q(W).",
            "q(3)",
        ),
        (
            "{ q(1) }. N { t(a) : t(X); t(N) } :- q(3-N).",
            "{ q(1) }. { t(2) } :- q(1). { t(a) } :- q(1), t(X). :- q(1), not 2 { t(a); t(2) }.",
            "t(a)",
        ),
    ],
)
def test_a_condition_in_a_recursive_head_means_what_it_says(program, written_out, claim):
    policy = Policy.parse(program)
    solutions = policy.solve(limit=0).solutions
    assert len(solutions) == len(worlds_of(written_out))
    assert policy.verdict(claim) == Policy.parse(written_out).verdict(claim) != "invalid"
