"""Every case in tests/cases that has a claim, through the command line."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.commands import run_command

CASES = Path(__file__).parent / "cases"
RULES = Path(__file__).parent.parent / "rules"
EXIT_STATUS = {"valid": 0, "invalid": 1, "open": 3, "inconsistent": 4, "undecided": 5}


def all_cases():
    """Each case with its policy and its facts as text."""
    for policy in (RULES / "travel.lp", RULES / "mortgage.lp", RULES / "bike.lp"):
        for line in (CASES / f"{policy.stem}.cases.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            yield (
                policy.stem,
                case | {"policy": policy.read_text("utf-8"), "facts": json.dumps(case["facts"])},
            )
    for case in tomllib.loads((CASES / "traps.toml").read_text("utf-8"))["case"]:
        yield case["area"], case


def run_check(case, folder):
    (folder / "policy.lp").write_text(case["policy"], "utf-8")
    (folder / "facts.json").write_text(case["facts"], "utf-8")
    command = ["check", "policy.lp", "--facts", "facts.json", "--json"]
    command += ["--claim", case["claim"]]
    if "given" in case:
        command += ["--given", case["given"]]
    return run_command(*command, cwd=folder)


def cases_with(key):
    return [
        pytest.param(case, id=f"{group}-{case['name'].replace(' ', '_')}")
        for group, case in all_cases()
        if "claim" in case and key in case
    ]


@pytest.mark.parametrize("case", cases_with("verdict"))
def test_verdict_and_explanation(case, tmp_path):
    process = run_check(case, tmp_path)
    assert process.returncode == EXIT_STATUS[case["verdict"]], process.stderr or process.stdout
    result = json.loads(process.stdout)
    assert result["verdict"] == case["verdict"]
    names = {
        "missing": [unknown["name"] for unknown in result["missing"]],
        "cites_facts": result["facts"],
        "cites_rules": [rule["name"] for rule in result["rules"]],
    }
    for key in names.keys() & case.keys():
        assert sorted(names[key]) == sorted(case[key]), key


@pytest.mark.parametrize("case", cases_with("error"))
def test_error_names_its_cause(case, tmp_path):
    process = run_check(case, tmp_path)
    assert process.returncode == 2, process.stdout
    assert "Traceback" not in process.stderr
    for word in case["error"]:
        assert word in process.stderr
