"""Long tables of known rows, and shorter ones with unknown cells."""

import random
from time import process_time

import pytest
import z3

from asp_policy import Policy
from bench import ledger
from bench.memory import in_fresh_process, needs_proc, table_peak
from bench.report import Ratio
from bench.rivals import z3_verdict

ROWS = [1_000, 10_000]
RATIOS = [
    Ratio(f"{query}: {what}, 10,000 / 1,000 rows", (query, unit, 10_000), (query, unit, 1_000), 13, unit)
    for what, unit in (("time", "time"), ("rise in peak memory", "memory"))
    for query in ledger.QUERIES
] + [
    Ratio(f"{label} / direct Z3, 200 rows, 20 unknown cells", ("cells", name), ("cells", "Z3"), target)
    for label, name, target in (("verdict", "loaded", 3), ("load, ground and verdict", "fresh", None))
]
RATIOS.append(
    Ratio("check, with duplicates ruled out: 1,000 / 100 rows", ("receipts", 1_000), ("receipts", 100), 15)
)
RECEIPTS = """
%@ rule duplicates
refused :- lines(R,_,_,_,N), lines(S,_,_,_,N), R < S.
"""


@pytest.mark.parametrize("rows", [100, 1_000])
def test_duplicates(rows, figures):
    text = ledger.POLICY.read_text("utf-8").replace("receipt: bool", "receipt: bool, number: string")
    text = text.replace("lines(R,_,A,_)", "lines(R,_,A,_,_)").replace("A,false)", "A,false,_)")
    policy, facts = Policy.parse(text + RECEIPTS), ledger.report(rows)
    facts["lines"] = [line | {"number": f"r{row}"} for row, line in enumerate(facts["lines"])]
    start = process_time()
    result = policy.check("approved", facts, timeout=ledger.TIMEOUT)
    figures["receipts", rows] = process_time() - start
    assert (result.verdict, result.minimal) == ("valid", True)


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("query", ledger.QUERIES)
def test_known_rows(query, rows, measure):
    facts = ledger.report(rows)
    assert ledger.answers_rightly(Policy.load(ledger.POLICY), query, ledger.report(10))
    # Each round loads the policy anew, so that grounding for this many rows is counted.
    assert measure(
        (query, "time", rows),
        lambda: ledger.answers_rightly(Policy.load(ledger.POLICY), query, facts),
        rounds=1 if query.startswith("check") else 3,
    )


@needs_proc
@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("query", ledger.QUERIES)
def test_peak_memory(query, rows, figures):
    right, figures[query, "memory", rows] = in_fresh_process(table_peak, query, rows)
    assert right


def with_unknown_cells(seed, verdict):
    """200 rows, in which 20 amounts are unknown, and a budget that gives this verdict."""
    facts = ledger.report(200, seed)
    lines = random.Random(seed).sample(facts["lines"], 20)
    least = facts["budget"] - sum(line.pop("amount") for line in lines)
    most = least + 20 * ledger.HIGHEST
    return facts | {"budget": {"invalid": least - 1, "open": most - 1, "valid": most}[verdict]}


def direct_z3(facts):
    solver = z3.Solver()
    known, unknown, refusals = 0, [], []
    for row, line in enumerate(facts["lines"]):
        amount = line.get("amount")
        if amount is None:
            unknown.append(amount := z3.Int(f"amount{row}"))
            solver.add(amount >= 0, amount <= ledger.HIGHEST)
        else:
            known += amount
        if not line["receipt"] and line["kind"] != "taxi":
            refusals.append(amount > 2500)
    return z3_verdict(solver, z3.Not(z3.Or(z3.Sum(unknown) + known > facts["budget"], *refusals)))


@pytest.mark.parametrize("name", ["loaded", "fresh", "Z3"])
def test_unknown_cells(name, measure):
    expected = ["valid", "invalid", "open"] * 2
    # Every round has facts and unknown cells of its own, so that nothing is answered from a cache.
    rounds = iter([[with_unknown_cells(10 * n + i, v) for i, v in enumerate(expected)] for n in range(4)])
    policy = Policy.load(ledger.POLICY)
    verdict = {
        "loaded": lambda facts: policy.verdict("approved", facts),
        "fresh": lambda facts: Policy.load(ledger.POLICY).verdict("approved", facts),
        "Z3": direct_z3,
    }[name]
    verdicts = measure(
        ("cells", name), lambda: list(map(verdict, next(rounds))), rounds=3, queries=len(expected), warm=True
    )
    assert verdicts == expected
