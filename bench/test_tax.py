"""`check` on RuleArena's tax returns, beside one run of stock clingo, which explains nothing."""

import json
from decimal import Decimal
from functools import partial
from statistics import median
from time import perf_counter

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.stock import grounded
from tests.test_tax import RETURNS, ROOT, in_dollars

IN_CENTS = RETURNS.parents[2] / "cases" / "tax.lp"  # stock clingo has only whole numbers
CLAIMS = ["amount_owed = {}", "gets_refund"]
RATIOS = [
    Ratio(f"`check` of `{claim}` / stock clingo, {which}", (claim, which), ("clingo", "median"), target)
    for claim in CLAIMS
    for which, target in (("median", 0.5), ("slowest", 3))
]
RATIOS.append(Ratio("`decide` / `verdict`, tax", ("tax", "decide"), ("tax", "verdict"), 2))


def atoms(facts):
    for name, value in facts.items():
        if isinstance(value, list):
            rows = (",".join(str(cell).lower() for cell in row.values()) for row in value)
            yield from (f"{name}({number},{cells})." for number, cells in enumerate(rows, 1))
        elif value is not False:
            yield f"{name}." if value is True else f"{name}({value})."


def timed(function, *arguments):
    start = perf_counter()
    return function(*arguments), perf_counter() - start


@pytest.mark.skipif(not RETURNS.exists(), reason="RuleArena's returns are not in ../shared/data/rulearena")
@pytest.mark.parametrize("claim", CLAIMS)
def test_check(claim, figures, capsys):
    policy, program = Policy.load(ROOT / "rules" / "tax.lp"), IN_CENTS.read_text("utf-8")
    returns = [json.loads(line)["facts"] for line in RETURNS.read_text("utf-8").splitlines()]
    stock = [
        timed(lambda one: grounded(program + " ".join(atoms(one))).solve(), one)[1] for one in returns[::5]
    ]
    seconds, minimal = [], 0
    for facts in map(in_dollars, returns):
        owed = policy.decide(facts).outputs["amount_owed"]["value"]
        result, taken = timed(policy.check, claim.format(owed), facts)
        assert result.verdict == ("invalid" if claim == "gets_refund" and Decimal(owed) >= 0 else "valid")
        seconds.append(taken)
        minimal += result.minimal
    figures["clingo", "median"] = median(stock)
    figures[claim, "median"], figures[claim, "slowest"] = median(seconds), max(seconds)
    with capsys.disabled():
        print(f"\n`{claim}`: {minimal} of {len(returns)} proved minimal")


@pytest.mark.skipif(not RETURNS.exists(), reason="RuleArena's returns are not in ../shared/data/rulearena")
def test_decide(race):
    policy = Policy.load(ROOT / "rules" / "tax.lp")
    returns = [in_dollars(json.loads(line)["facts"]) for line in RETURNS.read_text("utf-8").splitlines()]
    contenders = {"verdict": partial(policy.verdict, "gets_refund"), "decide": policy.decide}
    verdicts, results = race("tax", contenders, [returns] * 10).values()
    assert [bool(verdict) for verdict in verdicts] == [one.outputs["gets_refund"]["value"] for one in results]
