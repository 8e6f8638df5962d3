"""`follows`: its start beside that of `check`, its growth with the response, and the generated benchmark."""

import json
import sys
import time

import pytest

from asp_policy import Constraints, follows
from bench.follows.generator import generate
from bench.follows.scoring import LOGIC, SETTLED, report, score
from bench.report import Ratio
from bench.test_processes import CASES, ROOT, time_process  # noqa: F401

RECORD = {
    "instruction_id_list": ["punctuation:no_comma", "length_constraints:number_words", "keywords:existence"],
    "kwargs": [{}, {"relation": "at least", "num_words": 3}, {"keywords": ["sea"]}],
}
RESPONSES = {"valid": "The sea is grey.", "invalid": "Grey, cold."}
UNITS = {
    "English": "The crew raised the *mainsail*, and Dr. Lee said: [name] is OK.\r\n- Is it? Yes.\r\n\r\n",
    "Hindi and Chinese": "नाव बंदरगाह से निकल गई। 船离开了港口。\n\n",
    "unclosed marks": "[<<*. . \n",
}
EVERY_KIND = {
    "constraints": [
        *({"check": name, "at_least": 0} for name in ("words", "sentences", "paragraphs", "bullets")),
        *({"check": name, "at_least": 0} for name in ("placeholders", "highlights", "capital_words")),
        {"check": "excludes", "keywords": ["main", "cold sea"]},
        {"check": "matches", "pattern": r"\d+", "at_most": 0},
        {"check": "words", "scope": "each paragraph", "at_least": 0},
        {"check": "language", "language": "en", "soft": True},
        {"check": "detectable_format:title", "soft": True},
    ]
}
RATIOS = [
    *(
        Ratio(
            f"`follows` process / `check` process, {verdict}",
            ("start", verdict),
            ("start", f"check {verdict}"),
            1.1,
        )
        for verdict in RESPONSES
    ),
    *(Ratio(f"`follows`, CPU time for 10 MB / 1 MB, {name}", (name, 10), (name, 1)) for name in UNITS),
]


@pytest.mark.parametrize(("verdict", "name"), [("valid", "exactly_1000"), ("invalid", "costly_and_unsigned")])
def test_check_starts(verdict, name, time_process, tmp_path):  # noqa: F811
    case = CASES["travel"][name]
    (tmp_path / "facts.json").write_text(json.dumps(case["facts"]), "utf-8")
    command = [sys.executable, "-m", "asp_policy", "check", ROOT / "rules" / "travel.lp"]
    command += ["--claim", case["claim"], "--facts", tmp_path / "facts.json"]
    assert time_process(("start", f"check {verdict}"), command).stdout.startswith(verdict.encode())


@pytest.mark.parametrize("verdict", RESPONSES)
def test_follows_starts(verdict, time_process, tmp_path):  # noqa: F811
    (tmp_path / "record.json").write_text(json.dumps(RECORD), "utf-8")
    (tmp_path / "response.txt").write_text(RESPONSES[verdict], "utf-8")
    command = [sys.executable, "-m", "asp_policy", "follows", "--constraints", tmp_path / "record.json"]
    command += ["--response", tmp_path / "response.txt"]
    assert time_process(("start", verdict), command).stdout.startswith(verdict.encode())


@pytest.mark.parametrize("megabytes", [1, 10])
@pytest.mark.parametrize("name", UNITS)
def test_growth(name, megabytes, figures):
    constraints = Constraints.of(EVERY_KIND)
    follows(constraints, UNITS[name])
    response = UNITS[name] * (megabytes * 10**6 // len(UNITS[name].encode()))
    start = time.process_time()  # one round is all there is time for, and this clock ignores other load
    assert follows(constraints, response, timeout=300)
    figures[name, megabytes] = time.process_time() - start


def test_generated_benchmark(capsys):
    items = generate(800)
    tallies = score(items)
    with capsys.disabled():
        print(f"\n{report(tallies)}")
    assert 360 <= sum(item["passes"] for item in items) <= 440
    assert set(tallies[LOGIC]) == {"true pass", "true fail"}
    assert set(tallies[SETTLED]) == {"true pass", "true fail", "unknown"}
