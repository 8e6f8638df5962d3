"""What every command has in common: its flags, its errors, its JSON, and the files that it may replace."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Interview, Policy
from asp_policy._cli import main

ROOT = Path(__file__).parents[2]
CLAIM = "--claim trip_approved"
LINES = {
    "init": "new.lp",
    "completion": "zsh",
    "check": f"travel.lp {CLAIM}",
    "decide": "travel.lp",
    "why": "travel.lp trip_approved",
    "interview": "travel.lp --answers travel.valid.json",
    "replay": "travel.lp trace.json",
    "batch": f"travel.lp cases.csv {CLAIM} --output out.csv",
    "select": f"travel.lp {CLAIM} --vary international --set cost_eur=5 --set tenure_months=9",
    "solve": "travel.lp --facts travel.valid.json",
    "configure": "travel.lp --facts travel.valid.json",
    "plan": "rollout.lp --facts rollout.facts.yaml",
    "suggest": f"travel.lp {CLAIM} --facts travel.invalid.json --vary cost_eur",
    "verify": "travel.lp --question Q --answer A",
    "answer": "travel.lp --question Q",
    "follows": "--constraints constraints.json --response reply.txt",
    "translate": "reply.txt --output drafted",
    "import": "definition.json --output new.lp",
    "convert": "prior_auth.srg",
    "review": "travel.lp --output page.html",
    "amend": "travel.lp --answers answers.json",
    "signoff": "travel.lp --by owner_1",
    "test": "travel.lp",
    "lint": "travel.lp",
    "diff": "travel.lp travel.lp",
    "upgrade": "travel.lp",
    "fmt": "travel.lp",
    "lsp": "",
    "types": "travel.lp --output travel_types.py",
    "graph": "travel.lp",
    "profile": "travel.lp",
    "serve": "travel.lp --port 0",
    "mcp": "travel.lp",
    "log": "log.db --replay travel.lp",
}
NO_POLICY = {"init", "completion", "follows", "translate", "import", "upgrade"}  # none that loads, at least
NO_POLICY |= {"fmt", "lsp"}
ON_A_POLICY = [name for name in LINES if name not in NO_POLICY]
# These need a model or a client, and their own tests read what they print.
NOT_RUN = {"completion", "verify", "answer", "translate", "serve", "mcp", "lsp"}
POLICIES = ["travel.lp", "rollout.lp", "prior_auth.srg"]
FILES = {
    "cases.csv": "cost_eur\n5\n",
    "reply.txt": "Trips need approval.",
    "constraints.json": '{"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}',
    "definition.json": '{"rules": [], "types": [], "variables": [{"name": "adult", "type": "BOOL"}]}',
    "answers.json": '{"format": 1, "objections": {"cost": "The limit is higher."}}',
}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    for pattern in "travel.*", "rollout.*", "prior_auth.srg":
        for file in (ROOT / "rules").glob(pattern):
            shutil.copy(file, folder)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    policy = Policy.load(folder / "travel.lp")
    Interview(policy).save(folder / "trace.json")
    with DecisionLog(folder / "log.db") as log:
        log.check(policy, "trip_approved")
    return folder


@pytest.fixture(autouse=True)
def folder(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "work"))


def run(line):
    return CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


def refusal(line):
    result = run(line)
    assert result.exit_code == 2 and "internal failure" not in result.stderr
    assert result.stdout == "" or line.startswith("test")  # which goes on, and reports on every policy
    return result.stderr


def options_of(name):
    command = main.get_command(click.Context(main), name)
    return {option.opts[0]: option for option in command.params if isinstance(option, click.Option)}


def test_every_command_is_in_the_table_the_help_and_the_manual():
    assert set(main.list_commands(click.Context(main))) == set(LINES)
    shown, manual = run("--help").stdout, (ROOT / "docs/reference/commands.md").read_text("utf-8")
    for name in LINES:
        assert f"\n  {name} " in shown
        assert f"`{name}`" in manual or f"asppolicy {name}" in manual


def test_a_misspelt_command_gets_the_nearest():
    assert "did you mean `check`?" in refusal("chek")


@pytest.mark.parametrize("name", LINES)
def test_flags(name):
    options = options_of(name)
    assert all(option.help for option in options.values())
    assert ("--json" in options) == (name not in ("completion", "mcp", "lsp"))
    assert ("--timeout" in options) == ("--memory" in options) == (name not in ("init", "completion"))
    assert ("--require-signoff" in options) == (name in ON_A_POLICY)
    assert ("--no-compile" in options) == (name in ON_A_POLICY and name not in ("graph", "convert", "types"))
    assert "--bogus" in refusal(f"{name} {LINES[name]} --bogus")
    for flag in {"--timeout", "--memory"} & set(options):
        assert "positive" in refusal(f"{name} {LINES[name]} {flag} 0")


@pytest.mark.parametrize("name", ON_A_POLICY)
def test_a_policy_that_cannot_be_used(name):
    line = f"{name} {LINES[name]}"
    assert "signed off" in refusal(f"{line} --require-signoff")
    for policy in POLICIES:
        Path(policy).write_text("a :- (")
    assert any(f"{policy}:1:" in refusal(line) for policy in POLICIES if policy in line)
    for policy in POLICIES:
        Path(policy).unlink()
    assert refusal(line).startswith("error: cannot read")


@pytest.mark.parametrize("name", [name for name in LINES if name not in NOT_RUN])
def test_json_has_a_format(name):
    result = run(f"{name} {LINES[name]} --json")
    assert result.exit_code != 2, result.stderr
    printed = json.loads(result.stdout)
    assert printed["format"] == 1
    if "--output" in LINES[name]:
        assert printed["output"] == LINES[name].split()[-1]


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        (f"interview {LINES['interview']} --model local", "--record"),
        (f"interview {LINES['interview']} --concurrency 4", "--record"),
        ("log log.db --no-compile", "--replay"),
        ("log log.db --timeout 30", "--replay"),
        ("serve travel.lp --port 0 --redact cost_eur", "--log"),
        (f"follows {LINES['follows']} --attempts 3", "--repair"),
    ],
)
def test_a_flag_that_would_do_nothing_is_refused(line, needed):
    assert f"needs {needed}" in refusal(line)


@pytest.mark.parametrize(
    "line",
    [
        "init mine.lp",
        "import definition.json --output mine.lp",
        "convert prior_auth.srg --output mine.lp",
        "test travel.lp --generate --output mine.yaml",
        "follows --constraints constraints.json --save mine.yaml",
    ],
)
def test_what_people_edit_is_never_replaced(line):
    (file := Path(line.split()[-1])).write_text("mine")
    assert f"`{file}` exists already" in refusal(line)
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    "line",
    [
        "graph travel.lp --output old.svg",
        "review travel.lp --output old.html",
        "test travel.lp --junit old.xml",
        f"batch travel.lp cases.csv {CLAIM} --output old.csv",
    ],
)
def test_a_report_replaces_the_last_but_never_the_policy(line):
    (file := Path(line.split()[-1])).write_text("old")
    assert run(line).exit_code == 0 and file.read_text() != "old"
    before = Path("travel.lp").read_bytes()
    assert "travel.lp" in refusal(line.replace(file.name, "travel.lp"))
    assert Path("travel.lp").read_bytes() == before


def test_each_command_runs_without_extras_or_names_its_own():
    lines = json.dumps({name: shlex.split(line) for name, line in LINES.items()})
    script = Path(__file__).with_name("without_extras.py")
    process = subprocess.run([sys.executable, script, lines], capture_output=True, text=True, check=True)
    needed = {"batch": "batch", "serve": "server", "mcp": "mcp", "lsp": "lsp"}
    needed |= dict.fromkeys(["verify", "answer", "translate"], "llm")
    errors = json.loads(process.stdout)
    assert set(errors) == set(needed), errors
    for name, extra in needed.items():
        assert f'pip install ".[{extra}]"' in errors[name]
