"""`profile`: the counts are those of the ground program, and the path is the one that is taken."""

import json

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main

JOIN = """
%@ input open: bool
%@ output busy: bool
item(1..12).
%@ rule singles
one(X) :- item(X), open.
%@ rule pairs
two(X,Y) :- one(X), one(Y), X < Y.
%@ rule any
busy :- two(_,_).
"""
NUMBERS = "%@ input x: int 0..\n%@ input y: int 0..\n%@ output ok: bool\n"


def test_rules_are_ranked_by_their_instances():
    result = Policy.parse(JOIN).profile("busy")
    counts = {rule.name: rule.instances for rule in result.rules}
    assert counts == {"pairs": 12 * 11 // 2, "singles": 12, None: 12, "any": 1}
    assert result.rules[0].name == "pairs" and result.rules[0].seconds > 0
    assert "pairs (line 7)" in str(result) and not result


@pytest.mark.parametrize(
    ("rules", "facts", "path", "why"),
    [
        ("ok :- x(X), y(Y), X > Y.", {"x": 1, "y": 2}, "straight-line", "every fact"),
        ("ok :- x(X), y(Y), X > Y.", {"x": 1}, "three-valued", "unknowns"),
        ("ok :- x(X), y(Y), X * Y > 5.", {}, "solver", "multiply"),
        ("%@ rule free\n{ ok } :- x(1).", {"x": 1}, "solver", "a choice (see `free`)"),
        ("%@ rule odd\nok :- not ok, x(1).", {"x": 2}, "solver", "no answer set (see `odd`)"),
        (
            "p(1..X) :- x(X). ok :- p(99).",
            {"x": 70, "y": 0},
            "straight-line",
            "`x` shapes the ground program",
        ),
    ],
)
def test_the_path_and_the_reason(rules, facts, path, why):
    result = Policy.parse(NUMBERS + rules).profile("ok", facts)
    assert (result.path, result.finished) == (path, True)
    assert why in " ".join(result.reasons)


def test_with_no_claim_it_follows_decide():
    policy = Policy.parse(JOIN)
    assert [policy.profile(None, facts).path for facts in ({"open": True}, {})] == ["straight-line", "solver"]


def test_the_switch_and_a_runaway(tmp_path):
    path = tmp_path / "policy.lp"
    path.write_text(JOIN)
    result = CliRunner().invoke(main, ["profile", str(path), "--claim", "busy", "--no-compile"])
    assert result.exit_code == 0 and "switched off" in result.stdout
    path.write_text(JOIN.replace("1..12", "1..900"))
    result = CliRunner().invoke(main, ["profile", str(path), "--memory", "10", "--json"])
    report = json.loads(result.stdout)
    assert (result.exit_code, report["finished"], report["rules"][0]["name"]) == (5, False, "pairs")
    assert "while grounding rule `pairs`" in report["reasons"][0]
