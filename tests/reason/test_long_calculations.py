"""Explanations of policies in which one number is computed from another, many times over."""

import json
from pathlib import Path

import pytest

from asp_policy import Policy
from asp_policy._reason import steps
from tests.property.suites import run_policies
from tests.seeds import seeds

RULES = Path(__file__).resolve().parents[2] / "rules"
LINKS = 20
CHAIN = "\n".join(
    [
        "%@ input start: int 0..\n%@ input gift: int 0..\n%@ input generous: bool\n%@ output total: int",
        "%@ rule gift_doubled\ndoubled(2 * G) :- gift(G).",
        "%@ rule first\nlink0(S + D) :- start(S), generous, doubled(D).\nlink0(S) :- start(S), not generous.",
        *(f"%@ rule step{n}\nlink{n + 1}(@max(X * 3 / 2, {n})) :- link{n}(X)." for n in range(LINKS)),
        f"%@ rule last\ntotal(X) :- link{LINKS}(X).",
    ]
)
FACTS = {"start": 100, "gift": 7, "generous": False}


def explained(policy, **options):
    total = policy.decide(FACTS).outputs["total"]["value"]
    return policy.check(f"total = {total}", FACTS, **options)


def test_a_chain_cites_each_link_and_nothing_that_it_did_not_use():
    result = explained(Policy.parse(CHAIN))
    assert (result.verdict, result.minimal) == ("valid", True)
    assert result.facts == {"start": 100, "generous": False}
    assert [rule.name for rule in result.rules] == ["first", *(f"step{n}" for n in range(LINKS)), "last"]


def test_when_the_steps_run_out_items_stay_and_thorough_goes_on(monkeypatch):
    monkeypatch.setattr(steps, "STEPS_TO_REGROUND", 0)
    policy = Policy.parse(CHAIN)
    short, thorough = explained(policy), explained(policy, thorough=True)
    assert (short.verdict, short.minimal, len(short.rules)) == ("valid", False, LINKS + 3)
    assert (thorough.minimal, len(thorough.rules)) == (True, LINKS + 2)


def test_a_rule_that_could_only_give_an_output_a_second_value_is_not_cited():
    text = CHAIN.replace("link0(S + D) :- start(S), generous, doubled(D).", "link0(D) :- doubled(D).")
    text = text.replace(":- gift(G).", ":- gift(G), generous.")
    shown = Policy.parse(f"%@ output early: int\n{text}\n%@ rule early\nearly(X + 1) :- link0(X).")
    result = explained(shown)
    assert result.minimal
    # Whichever output stays in force rules the second value out.
    assert not {"gift_doubled", "early"} <= {rule.name for rule in result.rules}


def test_the_amount_of_a_tax_return_is_proved_minimal():
    facts = json.loads((RULES / "tax.valid.json").read_text("utf-8"))
    policy = Policy.load(RULES / "tax.lp")
    claim = f"amount_owed = {policy.decide(facts).outputs['amount_owed']['value']}"
    result = policy.check(claim, facts, timeout=200)
    assert result.minimal
    assert policy.verdict(claim, result.facts, timeout=200) == "valid"
    unused = "standard_deduction" if facts["itemizes"] else "itemized_deduction"
    assert unused not in {rule.name for rule in result.rules}


def test_a_claim_that_no_world_reaches_does_not_steer_the_search():
    text = CHAIN + "\n%@ input other: int 0..\n%@ rule never\n:- start(S), gift(G), 3 * S > 7 * G."
    result = Policy.parse(text + "\n:- #true.").check("total > other", FACTS | {"other": 1})
    assert (result.verdict, [rule.name for rule in result.rules]) == ("inconsistent", ["never"])


def test_a_tax_return_is_explained_alike_every_time_compiled_or_not():
    facts = json.loads((RULES / "tax.valid.json").read_text("utf-8"))
    policy = Policy.load(RULES / "tax.lp")
    first, second = (policy.check("gets_refund", facts, timeout=200) for _ in range(2))
    plain = Policy.load(RULES / "tax.lp", compiled=False).check("gets_refund", facts, timeout=200)
    assert first.to_dict() == second.to_dict() == plain.to_dict()
    assert len(first.facts) < len(facts)
    assert policy.verdict("gets_refund", first.facts, timeout=200) == first.verdict == "valid"


@pytest.mark.parametrize(("suite", "policies"), [("core", 10), ("numbers", 6), ("large", 2)])
def test_the_same_method_agrees_with_brute_force_on_short_policies(suite, policies, monkeypatch):
    monkeypatch.setattr(steps, "LONG_CHAIN", 0)
    report = run_policies(suite, [f"long/{index}" for index in seeds(policies)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])
    assert report.counts["not minimal"] < report.counts["check valid"] + report.counts["check invalid"]
