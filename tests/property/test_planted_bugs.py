"""A bug planted in each part of the package is found by the random policies that CI runs."""

from dataclasses import replace

import pytest

from asp_policy._circuit import polarity
from asp_policy._model.builtins import BUILTINS
from asp_policy._queries import check
from asp_policy._reason import compiled, missing, shrinking, view, witnesses
from tests.property.suites import run_policy


def ignoring_breaks(monkeypatch):
    monkeypatch.setattr(view.View, "can_break", lambda self: False)


def ignoring_unsatisfiable_completions(monkeypatch):
    monkeypatch.setattr(view, "unsatisfiable_completion", lambda problem, budget: None)


def citing_every_fact(monkeypatch):
    monkeypatch.setattr(check, "cited_facts", lambda inquiry, verdict: (inquiry.facts, True))


def dropping_the_last_premise(monkeypatch):
    shrink = shrinking.Shrinker.shrink
    monkeypatch.setattr(
        shrinking.Shrinker,
        "shrink",
        lambda self, premises: shrinking.Shrunk(shrink(self, premises).kept[:-1]),
    )


def citing_every_rule(monkeypatch):
    monkeypatch.setattr(
        check, "cited_rules", lambda inquiry, *_: (list(range(len(inquiry.model.rules))), True)
    )


def forgetting_to_fill_in_a_witness(monkeypatch):
    write = witnesses.write_facts
    monkeypatch.setattr(
        witnesses, "write_facts", lambda model, facts: dict(list(write(model, facts).items())[1:])
    )


def swapping_the_witnesses_outputs(monkeypatch):
    write = witnesses.write_output
    monkeypatch.setattr(witnesses, "write_output", lambda kind, atoms: write(kind, atoms[1:]))


def asking_for_every_unknown(monkeypatch):
    def every_unknown(model, seen, examples):
        return list(missing.unknowns_under(model, seen.rest, seen.rest.roots))

    monkeypatch.setattr(check, "missing_for_claim", every_unknown)


def asking_for_one_unknown(monkeypatch):
    needed = check.missing_for_claim
    monkeypatch.setattr(check, "missing_for_claim", lambda *args: needed(*args)[:1])


def pushing_the_wrong_way(monkeypatch):
    monkeypatch.setattr(polarity, "_TURNED", (0, polarity.UP, polarity.DOWN, polarity.BOTH))


def giving_up_as_no(monkeypatch):
    monkeypatch.setattr(compiled.CodeSearch, "_search", lambda *_: False)


def keeping_an_innocent_rule(monkeypatch):
    monkeypatch.setattr(compiled.BitParallel, "needed_alone", lambda self, points: {0})


@pytest.mark.parametrize(
    ("suite", "entry", "mistaken"),
    [
        ("fractions", "#nearest", "#nearest even"),
        ("fractions", "#floor", "/"),
        ("times", "#offset", "#midnight offset"),
    ],
)
def test_a_built_in_that_is_mistaken_for_another_is_found(suite, entry, mistaken, monkeypatch):
    monkeypatch.setitem(
        BUILTINS, entry, replace(BUILTINS[mistaken], name=entry, rewrite=BUILTINS[entry].rewrite)
    )
    reports = (run_policy(suite, f"{chunk}/{index}") for chunk in range(1) for index in range(7))
    assert any(report.disagreements for report in reports)


@pytest.mark.parametrize("plant", [pushing_the_wrong_way, giving_up_as_no, keeping_an_innocent_rule])
def test_planted_bug_in_the_compiled_path_is_found(plant, monkeypatch):
    plant(monkeypatch)
    reports = (run_policy("compiled", f"{chunk}/{index}") for chunk in range(2) for index in range(10))
    assert any("with the solver alone" in found for report in reports for found in report.disagreements)


@pytest.mark.parametrize(
    ("plant", "complaint"),
    [
        (ignoring_breaks, "verdict: expected open"),
        (ignoring_unsatisfiable_completions, "verdict: expected open"),
        (citing_every_fact, "facts: not minimal"),
        (dropping_the_last_premise, "facts: not sufficient"),
        (citing_every_rule, "rules: not minimal"),
        (dropping_the_last_premise, "rules: not sufficient"),
        (forgetting_to_fill_in_a_witness, "witness: holds_when is incomplete"),
        (swapping_the_witnesses_outputs, "witness: fails_when is not a world"),
        (asking_for_every_unknown, "missing: the claim cannot be changed"),
        (asking_for_one_unknown, "missing: the claim is not settled"),
    ],
)
def test_planted_bug_is_found(plant, complaint, monkeypatch):
    plant(monkeypatch)
    reports = (run_policy("core", f"{chunk}/{index}") for chunk in range(2) for index in range(20))
    assert any(f"# {complaint}" in found for report in reports for found in report.disagreements)
