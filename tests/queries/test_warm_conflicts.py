"""`configure` explains from warm solvers what a new solver for each trial would, whatever came before."""

import random
from pathlib import Path
from unittest.mock import patch

from asp_policy import Policy
from asp_policy._queries import configure

BIKE = Path(__file__).parents[2] / "rules" / "bike.lp"
CHOICES = ["frame = carbon", "tyres = gravel", "extras(motor)", "not extras(lights)", "price < budget"]
CHOICES += ["price > 900", "(gears = hub or brakes = rim)"]


def test_clicks_in_any_order():
    rng, warm, cold = random.Random(0), Policy.load(BIKE), Policy.load(BIKE)
    explained = 0
    for _ in range(8):
        facts = {"budget": rng.choice([700, 1700]), "riding": rng.choice(["city", "touring", "trail"])}
        facts |= {"rider_kg": rng.choice([80, 105]), "wanted": rng.choice([[], ["rack"]])}
        facts = {name: value for name, value in facts.items() if rng.random() < 0.8}
        goal = " and ".join(rng.sample(CHOICES, rng.randint(0, 2))) or None
        with patch.object(configure, "is_served", lambda inquiry: False):
            expected = cold.configure(facts, goal).to_dict()
        with patch.object(configure, "conflict_in", wraps=configure.conflict_in) as anew:
            assert warm.configure(facts, goal).to_dict() == expected
        explained += len(expected["ruled_out"]) - anew.call_count
    assert explained > 20
