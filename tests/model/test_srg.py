"""What srg-lang policies decide, against their authors' outcomes and a direct evaluator."""

import json
import random
from itertools import product

import pytest

from asp_policy import Policy
from tests.model.srg_graphs import parse, random_policy, shared_file
from tests.seeds import seeds
from tests.sizes import ground_size

ABC = 'predicate a: "A?" predicate b: "B?" predicate c: "C?" outcome yes: "Yes"\n'


def decided(policy, facts):
    return {name: output["value"] for name, output in policy.decide(facts).to_dict()["outputs"].items()}


def test_every_row_of_the_truth_table_gets_its_authors_outcome():
    policy = Policy.load(shared_file("underwriting.srg"))
    rows = [
        json.loads(line) for line in shared_file("underwriting-truth-table.jsonl").read_text().splitlines()
    ]
    assert len(rows) == 256
    for row in rows:
        assert [name for name, value in decided(policy, row["facts"]).items() if value] == [row["outcome"]]


def test_the_medical_policy_loads_and_can_reach_two_outcomes():
    policy = Policy.load(shared_file("medical-necessity.srg"))
    facts = {"fracture_requested": True, "nonunion": True, "support_requested": True}
    facts |= {"home_ready": False, "transport": False}
    assert policy.warnings == ()
    assert decided(policy, facts) == {"approved": True, "needs_review": True}


@pytest.mark.parametrize("chunk", seeds(2))
def test_random_policies_on_complete_and_partial_facts(chunk):
    for seed in range(30 * chunk, 30 * chunk + 30):
        made, chance = random_policy(seed), random.Random(seed)
        policy = parse(made.text)
        cases = made.completions({})
        cases += [{n: v for n, v in chance.choice(cases).items() if chance.random() < 0.5} for _ in range(6)]
        for facts, outcome in product(cases, made.outcomes):
            assert policy.verdict(outcome, facts) == made.verdict(outcome, facts), (made.text, facts)


def follows(made, outcome, verdict, facts, rules):
    """With every other define free to hold or not, and every other path free to be taken or not."""
    free = [name for name in made.defines if name not in rules]
    paths = {name for name, (_, end) in made.paths.items() if end == outcome}
    cited = {name for name in paths if made.rule_of(name) in rules}
    found = {
        bool(made.taken(case, dict(zip(free, row, strict=True))) & cited)
        for case in made.completions(facts)
        for row in product([False, True], repeat=len(free))
    }
    return found == {True} if verdict == "valid" else found == {False} and cited == paths


@pytest.mark.parametrize("first", [200, 240])
def test_random_policies_are_explained_minimally(first):
    for seed in range(first, first + 40):
        made, chance = random_policy(seed), random.Random(seed)
        facts = {name: chance.random() < 0.5 for name in made.predicates if chance.random() < 0.7}
        outcome = next(iter(made.paths.values()))[1]
        result = parse(made.text).check(outcome, facts).to_dict()
        verdict, rules = result["verdict"], {rule["name"] for rule in result["rules"]}
        assert verdict == made.verdict(outcome, facts)
        if verdict == "open":
            matter = {
                name
                for case in made.completions(facts)
                for name in case.keys() - facts
                if made.outputs(case)[outcome] != made.outputs(case | {name: not case[name]})[outcome]
            }
            assert {item["name"] for item in result["missing"]} == matter
            continue
        assert follows(made, outcome, verdict, result["facts"], rules), made.text
        assert not any(follows(made, outcome, verdict, result["facts"], rules - {rule}) for rule in rules)


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        ("atleast(2, a, a)", "valid"),
        ("exactly(1, a, a)", "invalid"),
        ("atmost(1, a, a, b)", "invalid"),
        ("atmost(0, b)", "valid"),
        ("exactly(0, b, c)", "open"),
        ("atleast(3, a, c)", "invalid"),
        ("exactly(3, a, c)", "invalid"),
        (f"atmost({'9' * 50}, a, c)", "valid"),
        (f"atleast({2**32 + 1}, a)", "invalid"),
        ("not(c)", "open"),
        ("any(c, not(c))", "valid"),
    ],
)
def test_an_operator_at_its_edge(expression, verdict):
    assert parse(f"{ABC}path p: {expression} => yes").verdict("yes", {"a": True, "b": False}) == verdict


def test_an_unanswered_step_takes_neither_arrow():
    policy = parse(f'{ABC}outcome no: "No" path p: a => yes path q: a !=> no')
    assert [policy.verdict(claim, {}) for claim in ("yes", "no", "yes or no")] == ["open", "open", "valid"]


def test_an_outcome_with_no_path_is_never_reached():
    policy = parse(ABC)
    assert policy.verdict("yes") == "invalid"
    assert [(warning.code, warning.span.line) for warning in policy.warnings] == [("underived", 1)]


@pytest.mark.parametrize("opening", ["not(", "atleast(1, b, ", "any(b, all(c, ", "none(b, none(b, "])
def test_the_deepest_nesting(opening):
    times = 200 // opening.count("(")
    policy = parse(f"{ABC}path p: {opening * times}a{')' * 200} => yes")
    for a in True, False:
        assert policy.check("yes", {"a": a, "b": False, "c": True}).verdict == ("valid" if a else "invalid")


def test_a_long_chain_of_defines():
    chain = "".join(f"define d{n}: not(d{n + 1})\n" for n in range(1500))
    policy = parse(f"{ABC}path p: d0 => yes\n{chain}define d1500: a")
    assert [policy.verdict("yes", {"a": a}) for a in (True, False, None)] == ["valid", "invalid", "open"]


def test_shared_defines_keep_the_size_linear():
    def size(levels):
        lines = [f"define d{n + 1}: any(all(d{n}, b), exactly(1, d{n}, c))" for n in range(levels)]
        return ground_size(parse(f"{ABC}define d0: a {' '.join(lines)} path p: d{levels} => yes"))[1]

    assert size(80) < 2.2 * size(40)
