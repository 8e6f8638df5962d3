"""Random policies, data and changes."""

import re

import pytest

from tests.demand.random_data import CLAIMS, NAMES, changing, clingo_verdict, outcome, pasted, random_facts
from tests.seeds import seeds

SEEDS = seeds(20)


@pytest.mark.parametrize("seed", SEEDS)
def test_after_each_change_the_verdict_is_that_of_stock_clingo_run_from_scratch(seed):
    for rng, rules, policy, rows in changing(seed):
        for facts in (random_facts(rng) for _ in range(4)):
            assert policy.verdict("ok", facts) == clingo_verdict(rules, rows, facts), (rules, rows, facts)


@pytest.mark.parametrize("seed", SEEDS)
def test_unknowns_and_faults_mean_what_they_do_with_the_rows_pasted_in(seed):
    for rng, rules, policy, rows in changing(10**6 + seed, faults=True, changes=2):
        whole = pasted(rules, rows)
        for _ in range(4 if whole else 0):
            facts = {
                name: value
                for name, value in random_facts(rng).items()
                if name == "cart" or rng.random() < 0.8
            }
            for row in facts["cart"]:
                row.pop(rng.choice(["item", "amount", *"abcd"]), None)
            claim = rng.choice(CLAIMS)
            case = rules, rows, facts, claim
            expected = outcome(whole.verdict, claim, facts)
            assert expected in (outcome(policy.verdict, claim, facts), "undecided"), case
            ours, theirs = (outcome(each.decide, facts) for each in (policy, whole))
            if not isinstance(theirs, str) and theirs.status != "undecided":
                assert (ours.status, settled(ours)) == (theirs.status, settled(theirs)), case


def settled(result):
    return {name: output["value"] for name, output in result.outputs.items() if output["settled"]}


@pytest.mark.parametrize("seed", SEEDS)
def test_an_explanation_suffices_and_its_facts_are_minimal(seed):
    for rng, rules, policy, rows in changing(2 * 10**6 + seed, changes=2):
        claim, facts = rng.choice(CLAIMS), random_facts(rng)
        result, case = policy.check(claim, facts), (rules, rows, facts, claim)
        if result.verdict == "open":
            continue
        assert policy.verdict(claim, result.facts) == result.verdict, case
        for name in result.facts.keys() - {"cart"} if result.minimal else ():
            fewer = {other: value for other, value in result.facts.items() if other != name}
            assert policy.verdict(claim, fewer) != result.verdict, case
        cited = {name: {tuple(row.values()) for row in result.data.get(name, ())} for name in rows}
        assert all(cited[name] <= rows[name] for name in rows), case
        for kept in (0, 0.5):  # whichever other rows go, no world is against the verdict
            less = {
                name: cited[name] | {row for row in sorted(rows[name]) if rng.random() < kept}
                for name in rows
            }
            if whole := pasted(rules, less):
                assert whole.verdict(claim, facts) in (result.verdict, "inconsistent"), case


@pytest.mark.parametrize("seed", SEEDS)
def test_select_lists_the_values_whose_verdict_is_valid(seed):
    for rng, rules, policy, rows in changing(3 * 10**6 + seed, changes=3):
        vary, claim = rng.choice(["user", "doc", "doc", "count"]), rng.choice(["ok", "ok", *CLAIMS])
        facts = {
            name: value for name, value in random_facts(rng).items() if name == "cart" or rng.random() < 0.9
        }
        facts.pop(vary, None)
        values = range(4) if vary == "count" else [*NAMES, "y", "z"]
        valid = [value for value in values if policy.verdict(claim, facts | {vary: value}) == "valid"]
        found = outcome(policy.select, claim, facts, vary=vary)
        if found == "limit" and re.search(r"\(X, Z\), #", rules):  # a recursive total over an unknown string
            continue
        assert found == ("endless" if "y" in valid else valid), (rules, rows, facts, claim, vary)


@pytest.mark.parametrize("seed", SEEDS)
def test_why_shows_only_what_is_so_in_the_whole_data(seed):
    for rng, rules, policy, rows in changing(4 * 10**6 + seed, changes=1):
        facts, whole = random_facts(rng), pasted(rules, rows)
        result = policy.why("ok", facts)
        if whole and result.status == "ok":
            assert result.value == whole.why("ok", facts).value, (rules, rows, facts)
            for step in result.steps[:30]:
                if (
                    step.rule
                    and "_" not in step.atom
                    and (other := whole.why(step.atom, facts)).status == "ok"
                ):
                    assert other.value == step.holds, (rules, rows, facts, step)
