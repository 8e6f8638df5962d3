"""Facts for ledger.lp, and the queries that are measured on them."""

import random
from pathlib import Path

POLICY = Path(__file__).with_name("ledger.lp")
KINDS = ["meal", "taxi", "hotel"]
HIGHEST = 100_000
TIMEOUT = 120
QUERIES = ["verdict", "decide", "check, valid", "check, invalid"]


def report(rows, seed=0):
    """A report that is approved, with nothing to spare."""
    rng = random.Random(seed)
    lines = [
        {"kind": rng.choice(KINDS), "amount": rng.randrange(1, 10_000), "receipt": True} for _ in range(rows)
    ]
    return {"budget": sum(line["amount"] for line in lines), "lines": lines}


def answers_rightly(policy, query, facts):
    if query == "verdict":
        return policy.verdict("approved", facts, timeout=TIMEOUT) == "valid"
    if query == "decide":
        outputs = policy.decide(facts, timeout=TIMEOUT).to_dict()["outputs"]
        return (outputs["total"]["value"], outputs["approved"]["value"]) == (facts["budget"], True)
    # Every amount is needed to explain either verdict.
    verdict = query.removeprefix("check, ")
    if verdict == "invalid":
        facts = facts | {"budget": facts["budget"] - 1}
    result = policy.check("approved", facts, timeout=TIMEOUT).to_dict()
    return result["verdict"] == verdict and result["minimal"]
