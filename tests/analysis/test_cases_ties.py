"""A case passes on what every optimal solution gives, and never by the luck of a tie or of a file's name."""

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main

MENU = """
%@ input most: int 0..9
%@ output dish: enum(soup, fish, steak)
%@ output spent: int
%@ output sides: table(side: int)
1 { dish(soup; fish; steak) } 1.
{ sides(1..40) }.
spent(2) :- dish(soup; fish).
spent(5) :- dish(steak).
:- spent(S), most(M), S > M.
#minimize { S : spent(S) }.
"""
WALK = """
%@ output hop: table(step: int)
%@ output foot: enum(left, right)
1 { foot(left; right) } 1.
:- #count { T : hop(T) } != 2.
"""
HORIZONS = ["%@ input horizon: int 0..9\n{ hop(1..H) } :- horizon(H).", "{ hop(1..horizon) }."]


def run(tmp_path, text, case):
    (tmp_path / "c.yaml").write_text(f"format: 1\ncases:\n- {{name: one, {case}}}\n")
    return Policy.parse(text).test(tmp_path / "c.yaml", timeout=60)


@pytest.mark.parametrize("dish", ["soup", "fish"])
@pytest.mark.parametrize("extra", ["", "limit: 1, ", "vary: [most], "])
def test_neither_side_of_a_tie_passes(tmp_path, dish, extra):
    result = run(tmp_path, MENU, f"facts: {{most: 9}}, solve: {{{extra}outputs: {{dish: {dish}, spent: 2}}}}")
    [mismatch] = result.cases[0].mismatches
    assert (result.status, mismatch.what) == ("failed", "solve.outputs.dish")
    assert mismatch.actual == {"optimal solutions differ": ["fish", "soup"]}
    assert "optimal solutions differ" in str(result)


@pytest.mark.parametrize(
    "search, status",
    [
        ("outputs: {spent: 2}", "passed"),  # among 2 ** 41 optimal solutions
        ("vary: [most], outputs: {spent: 2}", "passed"),
        ("goal: dish != soup, outputs: {dish: fish}", "passed"),
        ("outputs: {sides: []}", "failed"),
        ("outputs: {spent: 5}", "failed"),
    ],
)
def test_only_the_expected_outputs_must_agree(tmp_path, search, status):
    assert run(tmp_path, MENU, f"facts: {{most: 9}}, solve: {{{search}}}").status == status


@pytest.mark.parametrize("horizon", HORIZONS)
def test_the_shortest_plans_must_agree(tmp_path, horizon):
    assert run(tmp_path, WALK + horizon, "plan: {outputs: {hop: [{step: 1}, {step: 2}]}}")
    for foot in "left", "right":
        result = run(tmp_path, WALK + horizon, f"plan: {{outputs: {{foot: {foot}}}}}")
        assert result.status == "failed" and "optimal solutions differ" in str(result)


@pytest.mark.parametrize("name", ["menu.cases.yml", "menu.Cases.YAML", "menu.case.yaml"])
def test_a_misnamed_case_file_is_refused(tmp_path, name):
    (tmp_path / "menu.lp").write_text(MENU)
    (tmp_path / name).write_text("format: 1\n")
    result = CliRunner().invoke(main, ["test", str(tmp_path)])
    assert result.exit_code == 2 and "rename it to `menu.cases.yaml`" in result.output
