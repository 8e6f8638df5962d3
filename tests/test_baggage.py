"""The baggage policy, on cases of our own and on RuleArena's problems.

Set ASPPOLICY_ALL_PROBLEMS=1 to check the bounds on all 100 problems instead of a sample.
"""

import json
import os
import random
from decimal import Decimal
from pathlib import Path

import clingo
import pytest

from asp_policy import Policy

ROOT = Path(__file__).resolve().parent.parent
POLICY = ROOT / "rules" / "baggage.lp"
PROBLEMS = ROOT.parent / "shared" / "data" / "rulearena" / "problems.jsonl"
WEIGHTS = range(1, 151)  # as the policy declares them
SAMPLE = range(100) if os.environ.get("ASPPOLICY_ALL_PROBLEMS") else random.Random(0).sample(range(100), 2)

TRIP = {
    "fare": 100,
    "cabin": "main_cabin",
    "region": "us",
    "direction": "from_us",
    "status": [],
    "cardholder": False,
    "military": "none",
    "own_flights": True,
}


@pytest.fixture(scope="module")
def policy():
    return Policy.load(POLICY)


@pytest.fixture(scope="module")
def problems():
    if not PROBLEMS.exists():
        pytest.skip("RuleArena's problems are not in ../shared/data/rulearena")
    return [json.loads(line) for line in PROBLEMS.read_text("utf-8").splitlines()]


def item(kind, length, width, height, weight=10):
    return {"kind": kind, "length": length, "width": width, "height": height, "weight": weight}


def bag(weight=40, size=60):
    return item("checked", size - 30, 20, 10, weight)


def decide(policy, facts):
    result = policy.decide(facts).to_dict()
    assert result["status"] == "ok", result
    return result["outputs"]


def fees(policy, bags, changes):
    value = decide(policy, TRIP | changes | {"bags": bags})["bag_fees"]["value"]
    return None if value is None else Decimal(value)


@pytest.mark.parametrize(
    ("changes", "prices"),
    [
        ({}, [40, 45, 150, 200, 200]),
        ({"region": "canada"}, [35, 45, 150]),
        ({"region": "guyana"}, [35, 45, 200]),
        ({"region": "el_salvador"}, [0, 45]),
        ({"region": "el_salvador", "cabin": "basic_economy"}, [35, 45]),
        ({"region": "haiti"}, [0, 65]),
        ({"region": "cuba", "cabin": "basic_economy"}, [35, 150, 200]),
        ({"region": "cuba", "cabin": "basic_economy", "direction": "to_us"}, [0, 0, 200]),
        ({"region": "peru", "cabin": "basic_economy"}, [45, 100]),
        ({"region": "south_america", "cabin": "basic_economy"}, [60, 100]),
        ({"region": "europe", "cabin": "basic_economy"}, [75, 100]),
        ({"region": "europe"}, [0, 100]),
        ({"cabin": "main_plus"}, [0, 45]),
        ({"cabin": "main_plus", "region": "japan"}, [0, 0, 200]),
        ({"cabin": "premium_economy"}, [0, 0, 150]),
        ({"cabin": "first"}, [0, 0, 150]),
        ({"cabin": "first", "region": "mexico"}, [0, 0, 0, 200]),
        ({"cabin": "flagship_business_plus"}, [0, 0, 0, 200]),
        ({"cardholder": True}, [0, 45]),
        ({"cardholder": True, "region": "canada"}, [35]),
        ({"cardholder": True, "status": ["gold"]}, [0, 45]),
        ({"status": ["gold", "sapphire"]}, [0, 0, 150]),
        ({"status": ["emerald"]}, [0, 0, 0, 200]),
        ({"status": ["emerald"], "own_flights": False}, [40]),
        ({"military": "personal_travel"}, [0, 0, 0, 200]),
        ({"military": "on_orders"}, [0, 0, 0, 0, 0, 200]),
    ],
)
def test_the_price_of_each_place(policy, changes, prices):
    for count in range(len(prices) + 1):
        assert fees(policy, [bag()] * count, changes) == sum(prices[:count])


@pytest.mark.parametrize(
    ("changes", "weight", "size", "surcharge"),
    [
        ({}, 50, 62, 0),
        ({}, 51, 62, 30),
        ({}, 53, 62, 30),
        ({}, 54, 62, 100),
        ({}, 70, 62, 100),
        ({}, 71, 62, 200),
        ({}, 100, 62, 200),
        ({}, 101, 62, None),
        ({}, 50, 63, 30),
        ({}, 50, 65, 30),
        ({}, 50, 66, 200),
        ({}, 50, 115, 200),
        ({}, 50, 116, None),
        ({}, 60, 64, 100),
        ({}, 60, 70, 200),
        ({"region": "cuba"}, 54, 62, 200),
        ({"region": "india"}, 71, 70, 450),
        ({"region": "panama"}, 50, 66, 150),
        ({"region": "suriname"}, 50, 66, 200),
        ({"region": "europe"}, 70, 62, 100),
        ({"region": "europe"}, 71, 62, None),
        ({"region": "australia"}, 70, 62, 0),
        ({"region": "australia"}, 71, 62, None),
        ({"cabin": "business"}, 70, 62, 0),
        ({"cabin": "business"}, 71, 62, 200),
    ],
)
def test_the_surcharge_in_a_free_place(policy, changes, weight, size, surcharge):
    assert fees(policy, [bag(weight, size)], {"cabin": "main_plus"} | changes) == surcharge


@pytest.mark.parametrize(
    ("bags", "expected"),
    [
        ([item("carry_on", 22, 14, 9), item("personal_item", 18, 14, 8), item("care_item", 40, 20, 20)], 0),
        ([item("carry_on", 9, 22, 14)], 0),
        ([item("carry_on", 23, 14, 9)], 40),
        ([item("carry_on", 22, 15, 9)], 40),
        ([item("carry_on", 22, 14, 10)], 40),
        ([item("personal_item", 19, 14, 8)], 40),
        ([item("garment_bag", 27, 20, 4)], 0),
        ([item("garment_bag", 28, 20, 4)], 40),
        ([item("carry_on", 22, 14, 9), item("garment_bag", 27, 20, 4)], 40),
    ],
)
def test_what_stays_in_the_cabin(policy, bags, expected):
    assert fees(policy, bags, {}) == expected


@pytest.mark.parametrize(
    ("bags", "surcharges"),
    [
        ([bag(40), bag(60), bag(70)], 0),
        ([bag(52), bag(60), bag(70)], 30),
        ([bag(60), bag(60), bag(60)], 100),
        ([bag(90), bag(60), bag(60)], 200),
        ([bag(70, size=80), bag(52), bag(52)], 200),
    ],
)
def test_free_places_go_to_the_bags_that_save_most(policy, bags, surcharges):
    for order in (bags, bags[::-1]):
        assert fees(policy, order, {"cabin": "business"}) == 150 + surcharges


def test_a_refused_bag_is_named_and_leaves_no_total(policy):
    found = decide(policy, TRIP | {"region": "europe", "bags": [bag(70), bag(71)]})
    assert [found[name]["value"] for name in ("accepted", "refused", "total")] == [False, [{"bag": 2}], None]


def test_an_unknown_weight_bounds_the_total(policy):
    total = decide(policy, TRIP | {"bags": [bag(), bag(weight=None)]})["total"]
    assert (total["min"], total["max"], total["may_be_null"]) == ("185.00", "385.00", True)
    assert [unknown["name"] for unknown in total["missing"]] == ["bags[2].weight"]


def facts_of(problem):
    info = problem["info"]
    return TRIP | {
        "fare": info["base_price"],
        "cabin": info["customer_class"].lower().replace(" ", "_"),
        "region": info["routine"].lower().replace(" ", "_").replace(".", ""),
        "direction": ("from_us", "to_us")[info["direction"]],
        "bags": [
            item("checked" if row else "carry_on", *piece["size"], piece["weight"])
            for row, piece in enumerate(info["bag_list"])
        ],
    }


def total_by_stock_clingo(facts):
    """The total in dollars, or None, for a passenger with no card or status."""
    atoms = [f"fare({facts['fare']})", "own_flights"]
    atoms += [f"{name}({facts[name]})" for name in ("cabin", "region", "direction", "military")]
    for row, cells in enumerate(facts["bags"], 1):
        atoms += [f"bags_row({row})", *(f"bags_{column}({row},{cell})" for column, cell in cells.items())]
    control = clingo.Control(["--warn=none"])
    control.load(str(POLICY))
    control.add("".join(f"{atom}." for atom in atoms) + "#show total/1.")
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        [shown] = [model.symbols(shown=True) for model in models]
    return Decimal(shown[0].arguments[0].number) if shown else None


def test_the_authors_totals(policy, problems):
    assert len(problems) == 100
    found = {p["id"]: Decimal(decide(policy, facts_of(p))["total"]["value"]) for p in problems}
    assert found == {p["id"]: p["answer"] for p in problems}
    assert all(policy.verdict(f"total = {p['answer']}", facts_of(p)) == "valid" for p in problems)


@pytest.mark.parametrize("index", SAMPLE)
def test_the_bounds_without_one_weight_match_enumeration(policy, problems, index):
    facts = facts_of(problems[index])
    cells = random.Random(index).choice(facts["bags"][1:])
    totals = set()
    for weight in WEIGHTS:
        cells["weight"] = weight
        totals.add(total_by_stock_clingo(facts))
    assert problems[index]["answer"] in totals

    del cells["weight"]
    total = decide(policy, facts)["total"]
    assert total["may_be_null"] == (None in totals)
    totals.discard(None)
    assert (Decimal(total["min"]), Decimal(total["max"])) == (min(totals), max(totals))
