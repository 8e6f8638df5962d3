"""`init`, the list of commands, and completion."""

import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy
from asp_policy._cli import commands, main

TRAVEL = Path(__file__).parent.parent / "rules" / "travel.lp"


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
        if line.startswith("  ") and line.strip()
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
        ("check absent.lp --claim tr", []),
    ],
)
def test_completion(line, offers):
    words = {"COMP_WORDS": f"asppolicy {line}", "COMP_CWORD": str(len(line.split()))}
    assert run(env={"_ASPPOLICY_COMPLETE": "bash_complete", **words}).stdout.split() == offers


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_script_for_a_shell(shell):
    assert f"_ASPPOLICY_COMPLETE={shell}_complete" in run("completion", shell).stdout
