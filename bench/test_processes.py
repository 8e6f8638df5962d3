"""`asppolicy check` as a whole process, beside a process that only imports what it stands on."""

import json
import subprocess
import sys
from functools import partial

import pytest

from bench.processes import ASPPOLICY, ROOT, keeping_bytecode
from bench.report import Ratio

EXIT_STATUS = {"valid": 0, "invalid": 1, "open": 3, "inconsistent": 4}
BASELINES = {"travel": ("clingo, click", 4), "mortgage": ("clingo, click, z3", 5)}


def read_cases(policy):
    lines = (ROOT / "tests" / "cases" / f"{policy}.cases.jsonl").read_text("utf-8").splitlines()
    return {case["name"]: case for case in map(json.loads, lines)}


CASES = {policy: read_cases(policy) for policy in BASELINES}
RUNS = [("travel", name) for name in ("exactly_1000", "costly_and_unsigned", "tenure_left_out")]
RUNS += [("mortgage", name) for name in CASES["mortgage"]]
RATIOS = [
    Ratio(
        f"`check` process / `import {BASELINES[policy][0]}`, {policy}: {name.replace('_', ' ')}",
        (f"{policy} process", name),
        (f"{policy} process", "imports"),
        BASELINES[policy][1],
    )
    for policy, name in RUNS
]


@pytest.fixture
def time_process(measure, tmp_path_factory):
    environment = keeping_bytecode(tmp_path_factory.getbasetemp())

    def run(key, command):
        process = partial(subprocess.run, command, env=environment, capture_output=True, check=False)
        return measure(key, process, rounds=5, warm=True)

    return run


@pytest.mark.parametrize("policy", BASELINES)
def test_imports(policy, time_process):
    command = [sys.executable, "-c", f"import {BASELINES[policy][0]}"]
    assert time_process((f"{policy} process", "imports"), command).returncode == 0


@pytest.mark.parametrize(("policy", "name"), RUNS)
def test_check(policy, name, time_process, tmp_path):
    case = CASES[policy][name]
    facts = tmp_path / "facts.json"
    facts.write_text(json.dumps(case["facts"]), "utf-8")
    command = [ASPPOLICY, "check"]
    command += [ROOT / "rules" / f"{policy}.lp", "--claim", case["claim"], "--facts", facts]
    process = time_process((f"{policy} process", name), command)
    assert process.returncode == EXIT_STATUS[case["verdict"]], process.stderr
