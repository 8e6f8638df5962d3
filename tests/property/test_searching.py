"""`solve`, `configure` and `suggest` against brute force, on seeded random policies."""

from dataclasses import replace

import pytest

from asp_policy._queries import configure, solve, suggest
from tests.property.suites import run_policies, run_policy
from tests.seeds import seeds

CHUNKS, POLICIES_PER_CHUNK = 2, 20
EXPECTED = [
    *(f"solve {status}" for status in ("optimal", "infeasible", "incomplete", "with several solutions")),
    "configure ok",
    "values ruled out",
    "suggest infeasible",
    "changes suggested",
]


def seeds_of(chunk):
    return [f"{chunk}/{index}" for index in range(POLICIES_PER_CHUNK)]


@pytest.mark.parametrize("chunk", seeds(CHUNKS))
def test_random_policies(chunk):
    report = run_policies("searching", seeds_of(chunk))
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert [kind for kind in EXPECTED if not report.counts[kind]] == []


def stopping_at_the_first_answer(monkeypatch):
    improving = solve.improving
    monkeypatch.setattr(solve, "improving", lambda solver, costs: improving(solver, []))


def inventing_facts(monkeypatch):
    monkeypatch.setattr(solve, "unknowns_that_matter", lambda *args: [])


def giving_one_solution(monkeypatch):
    monkeypatch.setattr(solve._Search, "alternatives", lambda self, best: (other for other in ()))


def citing_no_rule(monkeypatch):
    conflict_in = solve.conflict_in
    monkeypatch.setattr(solve, "conflict_in", lambda inquiry: replace(conflict_in(inquiry), rules=()))


def ruling_nothing_out(monkeypatch):
    monkeypatch.setattr(configure, "_impossible", lambda *args: ())


def preferring_large_changes(monkeypatch):
    distance = suggest._Search._distance
    monkeypatch.setattr(suggest._Search, "_distance", lambda self: self._circuit.subtract(0, distance(self)))


@pytest.mark.parametrize(
    ("plant", "complaint"),
    [
        (stopping_at_the_first_answer, "# cost: expected"),
        (inventing_facts, "# status: expected incomplete"),
        (giving_one_solution, "# solutions: there are"),
        (citing_no_rule, "# conflict rules: not sufficient"),
        (ruling_nothing_out, "# ruled out: expected"),
        (preferring_large_changes, "is smaller than"),
    ],
)
def test_planted_bug_is_found(plant, complaint, monkeypatch):
    plant(monkeypatch)
    reports = (run_policy("searching", seed) for chunk in seeds(CHUNKS) for seed in seeds_of(chunk))
    assert any(complaint in found for report in reports for found in report.disagreements)
