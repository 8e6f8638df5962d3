"""`check` on RuleArena's tax returns, beside one run of stock clingo, which explains nothing."""

import json
from decimal import Decimal
from functools import partial
from statistics import median
from time import process_time

import pytest

from asp_policy import Policy
from bench.report import Ratio
from bench.stock import grounded
from tests.test_tax import RETURNS, ROOT, in_dollars

IN_CENTS = RETURNS.parents[2] / "cases" / "tax.lp"  # stock clingo has only whole numbers
POLICIES = {"dollars": ROOT / "rules" / "tax.lp", "cents": IN_CENTS}
CHECKS = [("dollars", "amount_owed = {}"), ("cents", "amount_owed_cents = {}"), ("dollars", "gets_refund")]
RATIOS = [
    Ratio(f"`check` of `{claim}` / stock clingo, {which}", (claim, which), (claim, "clingo"), target)
    for _, claim in CHECKS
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
    start = process_time()
    return function(*arguments), process_time() - start


@pytest.mark.skipif(not RETURNS.exists(), reason="RuleArena's returns are not in ../shared/data/rulearena")
@pytest.mark.parametrize(("unit", "claim"), CHECKS)
def test_check(unit, claim, figures, capsys):
    policy, program = Policy.load(POLICIES[unit]), IN_CENTS.read_text("utf-8")
    returns = [json.loads(line)["facts"] for line in RETURNS.read_text("utf-8").splitlines()]
    seconds, stock, minimal = [], [], 0
    for number, one in enumerate(returns):
        if number % 10 == 0:  # in between, so that both meet the same load
            stock.append(timed(lambda one: grounded(program + " ".join(atoms(one))).solve(), one)[1])
        facts, name = (one, "amount_owed_cents") if unit == "cents" else (in_dollars(one), "amount_owed")
        owed = policy.decide(facts).outputs[name]["value"]
        result, taken = timed(policy.check, claim.format(owed), facts)
        assert result.verdict == ("invalid" if claim == "gets_refund" and Decimal(owed) >= 0 else "valid")
        seconds.append(taken)
        minimal += result.minimal
    figures[claim, "clingo"] = median(stock)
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
