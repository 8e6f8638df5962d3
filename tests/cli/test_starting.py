"""`init`, the list of commands, and completion."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import commands, main

TRAVEL = Path(__file__).parents[2] / "rules" / "travel.lp"


def run(*arguments, **options):
    return CliRunner().invoke(main, arguments, prog_name="asppolicy", **options)


@pytest.mark.parametrize(
    ("arguments", "path", "name"),
    [
        ((), "policy.lp", "refunds"),
        (("new folder",), "new folder/policy.lp", "refunds"),
        (("a/2 Our Returns.lp",), "a/2 Our Returns.lp", "our_returns"),
    ],
)
def test_the_starter_is_clean_and_its_hints_work(tmp_path, monkeypatch, arguments, path, name):
    monkeypatch.chdir(tmp_path)
    check, _, test = (shlex.split(line)[1:] for line in run("init", *arguments).stdout.splitlines()[1:])
    assert [run(*check).exit_code, run(*test).exit_code, run("lint", path).exit_code] == [3, 0, 0]
    assert Policy.load(path).name == name


@pytest.mark.parametrize("mine", ["policy.lp", "policy.cases.yaml"])
def test_init_replaces_nothing(tmp_path, mine):
    (tmp_path / mine).write_text("mine")
    result = run("init", str(tmp_path))
    assert result.exit_code == 2 and "exists already" in result.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_help_lists_every_command_once():
    listed = [
        line.split()[0]
        for line in run("--help").stdout.splitlines()
        if line.startswith("  ") and line[2:3].strip()
    ]
    assert sorted(name for name in listed if name in commands._MODULES) == sorted(commands._MODULES)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("ch", ["plain,check"]),
        ("check ru", ["file,ru"]),
        (f"check {TRAVEL} --fa", ["plain,--facts"]),
        (f"check {TRAVEL} --claim tr", ["plain,trip_approved"]),
        (f"decide {TRAVEL} --json --set co", ["plain,cost_eur="]),
        (f"check {TRAVEL} --set cost_eur=", []),
        ("check ~/travel.lp --claim tr", ["plain,trip_approved"]),
        ("check absent.lp --claim tr", []),
    ],
)
def test_completion(line, offers):
    words = {
        "HOME": str(TRAVEL.parent),
        "COMP_WORDS": f"asppolicy {line}",
        "COMP_CWORD": str(len(line.split())),
    }
    assert run(env={"_ASPPOLICY_COMPLETE": "bash_complete", **words}).stdout.split() == offers


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_script_for_a_shell(shell):
    assert f"_ASPPOLICY_COMPLETE={shell}_complete" in run("completion", shell).stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")
def test_bash_keeps_a_name_and_its_value_together():
    stubs = """compopt() { echo "$2"; }; env() { echo $1 $2 >&2; echo plain,cost_eur=; }
    COMP_WORDS=(asppolicy check --set a = 1 --set co); COMP_CWORD=7"""
    script = f'{run("completion", "bash").stdout}{stubs}; _asppolicy_completion; echo "$COMPREPLY"'
    bash = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=True)
    assert bash.stderr == "COMP_WORDS=asppolicy check --set a=1 --set co COMP_CWORD=5\n"
    assert bash.stdout.split() == ["nospace", "cost_eur="]
