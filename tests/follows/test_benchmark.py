import re
from collections import Counter

from asp_policy._follows.checkers import LIBRARY
from bench.follows.generator import generate
from bench.follows.scoring import LOGIC, SETTLED, rates, report, score

ITEMS = generate(150)


def test_it_uses_every_checker_and_scope():
    entries = [entry for item in ITEMS for entry in item["constraints"]["constraints"]]
    assert {entry["check"] for entry in entries} == {*LIBRARY, "judge"}
    scopes = set(re.findall(r"[a-z$]+", str([entry.get("scope") for entry in entries])))
    assert {"paragraph", "sentence", "line", "bullet", "$", "each", "any", "last"} <= scopes
    assert {len(item["labels"]) for item in ITEMS} == set(range(2, 11))
    assert 70 <= sum(item["passes"] for item in ITEMS) <= 80


def test_no_false_pass_and_no_false_fail():
    tallies = score(ITEMS)
    assert set(tallies[LOGIC]) == {"true pass", "true fail"}
    assert set(tallies[SETTLED]) == {"true pass", "true fail", "unknown"}


def test_a_judge_that_passes_everything_is_shown_up(scripted):
    server = scripted(lambda call: {"reason": "scripted", "answer": "yes"})
    tallies = score(ITEMS[:4], server.client())
    assert tallies[SETTLED] == {"true pass": 2, "true fail": 2}
    assert "| each item, by a judge alone | 2 | 2 | 0 | 0 | 0 | 50.0% | 100.0% | 66.7% | 50.0% |" in report(
        tallies
    )
    assert sum(tallies["each item, by a judge for each constraint"].values()) == 4


def test_rates():
    tally = Counter({"true pass": 6, "false pass": 2, "false fail": 4, "true fail": 8, "unknown": 5})
    assert rates(tally) == [6 / 8, 6 / 10, 12 / 18, 14 / 20]
