"""Explanations that would take far more work than their verdicts."""

from pathlib import Path

import pytest

from asp_policy import Policy
from asp_policy._reason import steps
from tests.property.suites import run_policies

RUNAWAYS = Path(__file__).with_name("runaways")
SHORTCUT = "%@ input excused: bool\n"
# Without `excused`, the verdict is the same, but only a hopeless search could show it.
HARD = {
    "arithmetic": (RUNAWAYS / "hard_arithmetic.lp").read_text("utf-8") + SHORTCUT + "close :- excused.",
    "search": SHORTCUT
    + "%@ output ok: bool\n"
    + "pigeon(1..15). hole(1..14). { in(P,H) } :- pigeon(P), hole(H). placed(P) :- in(P,_).\n"
    + "bad :- in(P,H), in(Q,H), P < Q. bad :- pigeon(P), not placed(P). ok :- not bad, not excused.",
}
RECEIPTS = """
%@ input budget: int 0..
%@ input lines: table(kind: enum(meal, taxi), receipt: string, amount: int 0..1000)
%@ output approved: bool
%@ rule budget
refused :- budget(B), #sum { A,R : lines(R,_,_,A) } > B.
%@ rule duplicates
refused :- lines_receipt(R,N), lines_receipt(S,N), R < S.
%@ rule default
approved :- not refused.
"""


@pytest.mark.parametrize("name", HARD)
def test_a_hard_trial_ends_with_the_steps_and_not_with_the_time(name, monkeypatch):
    monkeypatch.setattr(steps, "STEPS", 4000)
    monkeypatch.setattr(steps, "STEPS_PER_NODE", 0)
    policy = Policy.parse(HARD[name])
    first, second = (policy.check("ok", {"excused": True}, timeout=10**5) for _ in range(2))
    assert (first.verdict, first.facts, first.minimal) == ("invalid", {"excused": True}, False)
    assert first.to_dict() == second.to_dict()


@pytest.mark.parametrize(("suite", "policies"), [("core", 4), ("numbers", 3)])
def test_what_few_steps_leave_is_still_true(suite, policies, monkeypatch):
    for name, value in ("STEPS", 60), ("STEPS_PER_ITEM", 0), ("STEPS_PER_NODE", 0):
        monkeypatch.setattr(steps, name, value)
    report = run_policies(suite, [f"steps/{index}" for index in range(policies)])
    assert not report.disagreements, "\n\n".join(report.disagreements[:3])


def test_a_long_table_with_a_test_for_duplicates_cites_each_receipt_and_amount():
    lines = [{"kind": "meal", "receipt": f"r{row}", "amount": row % 7} for row in range(300)]
    facts = {"budget": sum(line["amount"] for line in lines), "lines": lines}
    result = Policy.parse(RECEIPTS).check("approved", facts, timeout=200)
    assert (result.verdict, result.minimal) == ("valid", True)
    assert [{k: v for k, v in line.items() if v is not None} for line in result.facts["lines"]] == [
        {"receipt": line["receipt"], "amount": line["amount"]} for line in lines
    ]
