"""The CPU time of a click in the bicycle configurator, here and in an earlier commit.

Usage: python -m bench.clicks COMMIT. Each side runs in a process of its own, on its own `rules/bike.lp`.
"""

import json
import subprocess
import sys
import tempfile
from itertools import permutations
from pathlib import Path
from statistics import mean
from time import process_time

ROOT = Path(__file__).parents[1]
FACTS = {"budget": "2000.00", "riding": "touring", "rider_kg": 80, "wanted": []}
CHOICES = ["frame = alloy", "tyres = gravel", "gears = hub", "extras(lights)"]
ROUNDS = 3


def goals_of_the_page(picks):
    """The page also judges the rivals of each enum's choice, without that choice."""
    return [picks, *([other for other in picks if other != pick] for pick in picks if " = " in pick)]


def clicks(as_the_page):
    from asp_policy import Policy

    policy, seconds, ruled_out = Policy.load("rules/bike.lp"), [], []
    policy.configure(FACTS)
    for order in list(permutations(CHOICES))[::5]:
        results = {(): None}  # as the page keeps them, for one case
        for count in range(1, len(order) + 1):
            picks, started = sorted(order[:count]), process_time()
            for goal in map(tuple, goals_of_the_page(picks) if as_the_page else [picks]):
                if goal not in results:
                    results[goal] = policy.configure(FACTS, " and ".join(goal)).to_dict()
            seconds.append(process_time() - started)
            ruled_out.append([one["choice"] for one in results[tuple(picks)]["ruled_out"]])
    return mean(seconds), ruled_out


def measured(checkout, as_the_page=False):
    code = f"import json, runpy; print(json.dumps(runpy.run_path({__file__!r})['clicks']({as_the_page})))"
    return json.loads(subprocess.check_output([sys.executable, "-c", code], cwd=checkout))


def main(commit):
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", commit, "asp_policy", "rules"], cwd=ROOT)
        subprocess.run(["tar", "-xC", earlier], input=archive, check=True)
        for _ in range(ROUNDS):
            (old, expected), (call, found), (page, _) = (
                measured(earlier),
                measured(ROOT),
                measured(ROOT, True),
            )
            assert found == expected
            print(f"earlier {old * 1000:.0f} ms; one call {call / old:.2f}; the page's {page / old:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
