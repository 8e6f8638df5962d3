"""The checks have teeth: a right result passes them, and each kind of planted bug is caught."""

import pytest

from asp_policy import Policy
from tests.oracle.aside import SetAside
from tests.oracle.brute import BruteForce
from tests.oracle.claims import flag
from tests.oracle.spec import Head, Query, Rule, Spec, derive
from tests.oracle.values import BOOL, INT, Type
from tests.property.checks import problems

SPEC = Spec(
    inputs={"cost": Type("int", 0, 4), "signed": BOOL, "abroad": BOOL},
    outputs={"ok": BOOL, "fee": INT},
    rules=[
        Rule("limit", [derive(Head("refused"), "cost(C), C > 2, not signed")]),
        Rule("default", [derive(Head("ok"), "not refused")]),
        Rule("charge", [derive(Head("fee", ("2*C",), ("number",), computed=True), "cost(C)")]),
    ],
    windows={"number": [range(10)]},
)
INVALID = Query({"cost": 3, "signed": False, "abroad": True}, claim=flag("ok"))
OPEN = Query({"signed": False}, claim=flag("ok"))
DECIDE = Query({"signed": False})

BUGS = {
    "verdict: expected invalid": (INVALID, lambda result: result.update(verdict="valid")),
    "undecided": (INVALID, lambda result: result.update(verdict="undecided")),
    "facts: not a subset": (INVALID, lambda result: result["facts"].update(cost=4)),
    "facts: not sufficient": (INVALID, lambda result: result["facts"].pop("signed")),
    "facts: not minimal": (INVALID, lambda result: result["facts"].update(abroad=True)),
    "rules: not sufficient": (INVALID, lambda result: result["rules"].pop()),
    "rules: not minimal": (
        INVALID,
        lambda result: result["rules"].append({"name": "charge", "kind": "rule"}),
    ),
    "witness: holds_when is incomplete": (OPEN, lambda result: result["holds_when"]["facts"].pop("abroad")),
    "witness: holds_when is not a world": (
        OPEN,
        lambda result: result["holds_when"]["outputs"].update(fee=1),
    ),
    "witness: fails_when shows the opposite": (
        OPEN,
        lambda result: result.update(fails_when=result["holds_when"]),
    ),
    "witness: fails_when has no outputs": (OPEN, lambda result: result["fails_when"].update(outputs=None)),
    "missing: the claim is not settled": (OPEN, lambda result: result["missing"].clear()),
    "missing: the claim cannot be changed": (
        OPEN,
        lambda result: result["missing"].append({"name": "abroad"}),
    ),
    "decide: fee should be": (DECIDE, lambda result: result["outputs"]["fee"].update(max=9)),
}


@pytest.mark.parametrize("complaint", BUGS)
def test_planted_bug_is_caught(complaint):
    query, plant = BUGS[complaint]
    policy, oracle, aside = Policy.parse(SPEC.text), BruteForce(SPEC), SetAside(SPEC)
    result = (
        policy.check(query.claim.text, query.facts) if query.claim else policy.decide(query.facts)
    ).to_dict()
    assert not list(problems(oracle, aside, query, result))
    plant(result)
    assert any(problem.startswith(complaint) for problem in problems(oracle, aside, query, result))
