"""Runaway policies end as `undecided`, and leave the process as they found it. `bench/` times them."""

import os
import subprocess
import threading
from pathlib import Path

import pytest

from asp_policy import LimitError, Policy

RUNAWAYS = {path.stem: path for path in sorted((Path(__file__).parent / "runaways").glob("*.lp"))}
SELF_LIMITING = {"deep_term": "nested", "wide_term": "symbols", "huge_number": "bits"}
TRAVEL = Path(__file__).parents[2] / "rules" / "travel.lp"


@pytest.fixture
def children(monkeypatch):
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


@pytest.mark.parametrize("name", RUNAWAYS)
def test_a_runaway_is_undecided_and_leaves_nothing_behind(name, children):
    threads = threading.active_count()
    result = Policy.load(RUNAWAYS[name]).check("ok", timeout=1)
    assert result.verdict == "undecided"
    assert SELF_LIMITING.get(name, "time limit of 1 s") in result.reason
    assert threading.active_count() == threads
    assert all(child.poll() is not None for child in children)
    assert (
        Policy.load(TRAVEL).verdict("trip_approved", {"cost_eur": 2500, "manager_approved": False})
        == "invalid"
    )


@pytest.mark.parametrize("name", ["endless", "long_range", "wide_join", "wide_count"])
def test_the_memory_cap_holds(name):
    result = Policy.load(RUNAWAYS[name], memory_mb=8).decide(timeout=300)
    assert (result.status, result.reason) == ("undecided", "the memory limit of 8 MB was reached")


def test_the_same_policy_answers_after_a_search_was_cut_short():
    text = RUNAWAYS["pigeons"].read_text().replace("pigeon(1..15).", "pigeon(1..15) :- crowded.")
    policy = Policy.parse(f"%@ input crowded: bool\n%@ output ok: bool\n{text}")
    assert policy.verdict("ok", {"crowded": True}, timeout=0.5) == "undecided"
    assert policy.verdict("ok", {"crowded": False}) == "valid"


def test_hard_arithmetic_is_solved_in_a_child_that_ends_with_the_query(children, monkeypatch):
    monkeypatch.setattr("asp_policy._backends.z3_runner._SMALL_TEXT", 0)
    policy = Policy.parse(
        "%@ input x: int 0..\n%@ input y: int 0..\n%@ output ok: bool\n"
        "ok :- x(X), y(Y), 3*X + 5*Y = 1001, X > Y."
    )
    facts = policy.check("ok").holds_when.facts
    assert 3 * facts["x"] + 5 * facts["y"] == 1001
    assert len(children) == 1
    assert children[0].poll() is not None


def test_a_limit_on_the_explanation_keeps_the_verdict(monkeypatch):
    def out_of_time(self, batch):
        raise self._view.budget.out_of_time()

    monkeypatch.setattr("asp_policy._reason.shrinking.Shrinker._try", out_of_time)
    facts = {"cost_eur": "2500.00", "manager_approved": False, "tenure_months": 24}
    result = Policy.load(TRAVEL).check("trip_approved", facts)
    assert (result.verdict, result.minimal, result.facts) == ("invalid", False, facts)
    assert {"cost", "closed_world"} <= {rule.name for rule in result.rules}


def test_loading_has_a_time_limit():
    text = os.linesep.join(f"p({number})." for number in range(200_000))
    with pytest.raises(LimitError, match="time limit"):
        Policy.parse(text, timeout=0.001)


@pytest.mark.parametrize(
    "rules",
    [
        "ok :- x(X), X" + "+1" * 195 + " > 197.",
        "p("
        + "f(" * 195
        + "X"
        + ")" * 195
        + ") :- x(X). ok :- p("
        + "f(" * 195
        + "Y"
        + ")" * 195
        + "), Y > 2.",
    ],
    ids=["chain", "brackets"],
)
def test_terms_just_within_the_nesting_limit_are_judged_and_explained(rules):
    policy = Policy.parse(f"%@ input x: int 0..\n%@ output ok: bool\n{rules}")
    assert policy.check("ok").valid_if == "x >= 3"
    assert "What decides it" in str(policy.check("ok", {"x": 3}))
