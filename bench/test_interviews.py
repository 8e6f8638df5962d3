"""How many questions an interview asks, each answer being true half the time, and how fast it chooses."""

import random
from statistics import mean
from time import process_time

import pytest

from asp_policy import Interview, Policy
from asp_policy._reason.question_order import expected_costs
from bench.report import Ratio
from tests.interview.graphs import (
    NO_DATA,
    REAL,
    checklist,
    expected_cost,
    left_to_right,
    optimum,
    predicates,
    random_graph,
    rows_of,
)

SIZES = (6, 8, 10, 12)
POLICIES_OF_A_SIZE = 3
SAMPLED_CASES = 400
LARGE = {  # the maker of a policy, the claim, and the share of answers that are unknown
    "200 random predicates, every output": (random_graph, None, 0),
    "a checklist of 200": (checklist, "o0", 0),
    "a checklist of 200, with unknowns": (checklist, "o0", 0.1),
}


def questions(label, name, baseline, target):
    return Ratio(
        f"questions: {label}",
        ("questions", name, "interview"),
        ("questions", name, baseline),
        target,
        "count",
    )


RATIOS = [
    questions("underwriting ÷ left to right", "underwriting", "left to right", 1),
    questions("medical necessity ÷ left to right", "medical", "left to right", 1),
    questions("underwriting ÷ optimum", "underwriting", "optimum", 1.1),
    *(questions(f"{size} random predicates ÷ optimum, worst policy", size, "optimum", 1.1) for size in SIZES),
    *(
        Ratio(f"{step} choice of a question ÷ warm check, {name}", (name, step), (name, "check"), 50)
        for name in LARGE
        for step in ("mean", "slowest")
    ),
]

real = pytest.mark.skipif(not REAL.exists(), reason=NO_DATA)


def answered(interview, facts):
    """The number of questions."""
    count = 0
    while asked := interview._next(together=False):
        interview.answer(asked[0], facts[asked[0].name])
        count += 1
    return count


@real
def test_underwriting(figures):
    policy = Policy.load(REAL / "underwriting.srg")
    rows = rows_of(policy)
    ours = figures["questions", "underwriting", "interview"] = expected_cost(Interview(policy))
    best = figures["questions", "underwriting", "optimum"] = optimum([reached for _, reached in rows])
    plain = mean(len(left_to_right(policy, facts)[1]) for facts, _ in rows)
    figures["questions", "underwriting", "left to right"] = plain
    assert best <= ours <= min(plain, 1.1 * best)


@real
def test_medical_necessity(figures):
    """It has 25 predicates, so both sides get the same sample of cases."""
    policy, rng = Policy.load(REAL / "medical-necessity.srg"), random.Random(0)
    cases = [{name: rng.random() < 0.5 for name in predicates(policy)} for _ in range(SAMPLED_CASES)]
    ours = figures["questions", "medical", "interview"] = mean(answered(Interview(policy), c) for c in cases)
    plain = mean(len(left_to_right(policy, facts)[1]) for facts in cases)
    figures["questions", "medical", "left to right"] = plain
    assert ours <= plain


@pytest.mark.parametrize("size", SIZES)
def test_random_policies(size, figures):
    pairs = []
    for seed in range(POLICIES_OF_A_SIZE):
        policy = random_graph(random.Random(f"{size} {seed}"), size)
        pairs.append((expected_cost(Interview(policy)), optimum([reached for _, reached in rows_of(policy)])))
    ours, best = max(pairs, key=lambda pair: pair[0] / pair[1])
    figures["questions", size, "interview"], figures["questions", size, "optimum"] = ours, best
    assert best <= ours <= 1.1 * best


@pytest.mark.parametrize("name", LARGE)
def test_choosing(name, figures):
    """In processor time. The baseline is a check with every fact, which is the quickest kind."""
    rng, (make, claim, unknown) = random.Random(200), LARGE[name]
    policy = make(rng, 200)
    cases = [{name: rng.random() < 0.5 for name in predicates(policy)} for _ in range(5)]
    checks, steps = [], []
    for facts in cases:
        checks.append(min(timed(policy.check, "o0", facts)[0] for _ in range(5)))
        expected_costs.cache_clear()
        interview = Interview(policy, claim)
        answers = {key: None if rng.random() < unknown else value for key, value in facts.items()}
        while True:
            seconds, asked = timed(interview.questions)
            steps.append(seconds)
            if not asked:
                break
            interview.answer(asked[0], answers[asked[0].name])
        result = interview.result().result
        if claim:
            assert result.verdict == policy.verdict(claim, answers)
        else:
            assert result.outputs == policy.decide(answers).outputs
    figures[name, "check"], figures[name, "mean"], figures[name, "slowest"] = (
        mean(checks),
        mean(steps),
        max(steps),
    )


def timed(function, *arguments):
    start = process_time()
    result = function(*arguments)
    return process_time() - start, result
