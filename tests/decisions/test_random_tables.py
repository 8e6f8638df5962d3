"""Seeded tables of each hit policy, against a plain evaluator and against ZEN."""

import operator
import random
from fractions import Fraction

import pytest

from asp_policy._decisions.definitions import HIT_POLICIES
from tests.decisions.support import decided, decision, exact, fact, imported, table, zen_table

TIERS, GRADES = ["gold", "silver", "basic"], ["top", "good", "poor"]
INPUTS = {"age": "number", "tier": "string", "member": "boolean"}
RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def listed(texts):
    return ", ".join(f'"{text}"' for text in texts)


def draw_test(rng, name, negations):
    """A cell's text, and what it means."""
    low, high = sorted(rng.sample(range(6), 2))
    if rng.random() < 0.3:
        return "-", lambda x: True
    if name == "member":
        truth = rng.random() < 0.5
        return str(truth).lower(), lambda x: x is truth
    sign, some = rng.choice(list(RELATIONS)), rng.sample(TIERS, rng.randint(1, 2))
    text, holds = (
        (listed(some), lambda x: x in some)
        if name == "tier"
        else rng.choice(
            [
                (f"{sign} {low}", lambda x: RELATIONS[sign](x, low)),
                (f"[{low}..{high})", lambda x: low <= x < high),
                (f"({low}..{high}]", lambda x: low < x <= high),
                (f"{low}, {high}", lambda x: x in (low, high)),
                (f"< {low}, > {high}", lambda x: not low <= x <= high),
            ]
        )
    )
    return (f"not({text})", lambda x: not holds(x)) if negations and rng.random() < 0.25 else (text, holds)


def draw_rows(rng, outputs, negations=True):
    rows = []
    for _ in range(rng.randint(1, 6)):
        tests, fee, grade = (
            [draw_test(rng, name, negations) for name in INPUTS],
            rng.randint(1, 3),
            rng.choice(GRADES),
        )
        results = {
            "grade": (f'"{grade}"', lambda case, grade=grade: grade),
            "fee": rng.choice(
                [(str(fee), lambda case, fee=fee: fee), ("age / 2", lambda case: Fraction(case["age"]) / 2)]
            ),
        }
        rows.append((tests, [results[name] for name in outputs]))
    return rows


def cells(rows):
    return [[text for text, _ in tests + results] for tests, results in rows]


def draw_case(rng):
    return {"age": rng.randint(-1, 11) / 2, "tier": rng.choice(TIERS), "member": rng.random() < 0.5}


def evaluated(hit_policy, rows, default, case):
    hits = [
        [value(case) for _, value in results]
        for tests, results in rows
        if all(holds(case[name]) for name, (_, holds) in zip(INPUTS, tests, strict=True))
    ]
    if hit_policy in ("priority", "output order"):
        hits.sort(key=lambda hit: GRADES.index(hit[0]))
    if hit_policy in ("collect", "rule order", "output order"):
        return hits or ([default] if default else [])
    if not hits:
        return default or [0 if hit_policy == "collect count" else None] * len(rows[0][1])
    if hit_policy.startswith("collect"):
        return [{"sum": sum, "min": min, "max": max, "count": len}[hit_policy[8:]]([fee for (fee,) in hits])]
    is_violated = {"unique": len(hits) > 1, "any": any(hit != hits[0] for hit in hits)}.get(hit_policy)
    return "inconsistent" if is_violated else hits[0]


def ours(policy, case):
    outputs = exact(decided(policy, case))
    if isinstance(outputs, str):
        return outputs
    if isinstance(outputs.get("result"), list):
        return [list(row.values())[1:] for row in outputs["result"]]
    return list(outputs.values())


def policy_of(folder, hit_policy, outputs, rows, **options):
    logic = table(hit_policy, INPUTS, outputs, cells(rows), **options)
    return imported(folder, *(fact(*one) for one in INPUTS.items()), decision("Result", logic)).policy


@pytest.mark.parametrize("hit_policy", HIT_POLICIES.values())
def test_a_table_agrees_with_a_plain_evaluator(tmp_path, hit_policy, tables=6):
    rng = random.Random(hit_policy)
    for _ in range(tables):
        outputs = ["fee"] if hit_policy.startswith("collect ") else rng.choice([["grade"], ["grade", "fee"]])
        rows = draw_rows(rng, outputs)
        defaults = {"grade": '"poor"', "fee": "9"} if rng.random() < 0.4 else {}
        default = [{"grade": "poor", "fee": 9}[name] for name in outputs] if defaults else None
        allowed = {"grade": listed(GRADES), "tier": rng.choice([None, listed(TIERS)])}
        policy = policy_of(tmp_path, hit_policy, outputs, rows, allowed=allowed, defaults=defaults)
        for case in (draw_case(rng) for _ in range(15)):
            assert ours(policy, case) == evaluated(hit_policy, rows, default, case), (cells(rows), case)


@pytest.mark.parametrize("hit_policy", ["unique", "any"])
def test_no_claim_is_valid_where_a_blank_could_violate_the_hit_policy(tmp_path, hit_policy):
    rows = [[">= 18", "-", '"yes"'], [">= 60", "true", '"no"']]
    logic = table(hit_policy, ["age", "member"], ["answer"], rows)
    policy = imported(
        tmp_path, fact("age", "number"), fact("member", "boolean"), decision("Answer", logic)
    ).policy
    for claim in ('answer = "yes"', "answer != null", "age > 0"):
        assert policy.verdict(claim, {"age": 70, "member": True}) == "inconsistent"
        assert policy.verdict(claim, {"age": 70}) == "open"
        assert policy.verdict(claim, {"age": 30}) == "valid"


@pytest.mark.parametrize("hit_policy", ["first", "collect"])
def test_a_table_agrees_with_zen(tmp_path, hit_policy, tables=8):
    zen, rng, outputs = pytest.importorskip("zen"), random.Random(hit_policy), ["grade", "fee"]
    for _ in range(tables):
        rows = draw_rows(rng, outputs, negations=False)
        policy = policy_of(tmp_path, hit_policy, outputs, rows)
        theirs = zen_table(zen, hit_policy, INPUTS, outputs, cells(rows))
        for case in (draw_case(rng) for _ in range(15)):
            result = theirs(case)["result"]
            hits = [
                [hit.get(name) for name in outputs]
                for hit in (result if hit_policy == "collect" else [result or {}])
            ]
            assert ours(policy, case) == (hits if hit_policy == "collect" else hits[0]), (cells(rows), case)
