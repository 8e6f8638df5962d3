"""The example policies: their samples and their case files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import main

RULES = Path(__file__).parent.parent / "rules"
MAIN_CLAIMS = {
    "travel": "trip_approved",
    "expense": "reimbursed",
    "leave": "granted",
    "mortgage": "approved",
    "baggage": "bag_fees = 0",
    "prior_auth": "approved",
    "airline": "allowed",
    "documents": "allowed",
}
POLICIES = {path.stem: path for path in sorted(RULES.iterdir()) if path.suffix in (".lp", ".srg")}
EXIT_STATUS = {"valid": 0, "invalid": 1, "open": 3}


def check_arguments(name, verdict):
    [facts] = RULES.glob(f"{name}.{verdict}.*")
    return ["check", str(POLICIES[name]), "--claim", MAIN_CLAIMS[name], "--facts", str(facts)]


def check_sample(name, verdict):
    process = CliRunner().invoke(main, [*check_arguments(name, verdict), "--json"])
    assert process.exit_code == EXIT_STATUS[verdict], process.output
    return json.loads(process.stdout)


def test_the_readme_lists_every_policy_with_its_claim():
    readme = (RULES / "README.md").read_text("utf-8")
    for policy in POLICIES.values():
        assert f"({policy.name}) |" in readme
    for name, claim in MAIN_CLAIMS.items():
        assert f"({POLICIES[name].name}) | `{claim}` |" in readme


@pytest.mark.parametrize("verdict", EXIT_STATUS)
@pytest.mark.parametrize("name", MAIN_CLAIMS)
def test_sample(name, verdict):
    result = check_sample(name, verdict)
    assert result["verdict"] == verdict
    if verdict == "open":
        assert len(result["missing"]) == 1
        assert result["missing"][0]["question"]
    else:
        assert result["minimal"]


@pytest.mark.parametrize("verdict", EXIT_STATUS)
@pytest.mark.parametrize("name", ["travel", "expense", "leave"])
def test_sample_needs_no_z3(name, verdict):
    script = "import sys; sys.modules['z3'] = None; from asp_policy._cli import main; main()"
    command = [sys.executable, "-c", script, *check_arguments(name, verdict)]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert (process.returncode, process.stderr) == (EXIT_STATUS[verdict], "")


def test_the_exception_to_an_exception_is_cited():
    result = check_sample("leave", "invalid")
    assert result["facts"] == {"notice_days": 3, "emergency_evidence": False}
    assert {rule["name"] for rule in result["rules"]} == {"notice", "urgent", "unproven", "closed_world"}


@pytest.mark.parametrize("path", POLICIES.values(), ids=lambda path: path.stem)
def test_case_file(path, monkeypatch):
    is_covered = path.stem in (*MAIN_CLAIMS, "tax")
    # Counting coverage is most of the work, and its time limit must not decide this test.
    monkeypatch.setattr("asp_policy._analysis.cases.running._COVERAGE_SECONDS", 600 if is_covered else 0.01)
    policy = Policy.load(path)
    assert not policy.warnings
    result = policy.test()
    assert result, str(result)
    if is_covered:
        assert [rule.name for rule in result.coverage if not rule.covered] == []
