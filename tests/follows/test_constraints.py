import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from asp_policy import Constraints, PolicyError, follows
from asp_policy._cli.commands import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(constraints, response, *flags):
        (tmp_path / "c.yaml").write_text(constraints, "utf-8")
        (tmp_path / "r.txt").write_bytes(response)
        return CliRunner().invoke(main, ["follows", "--constraints", "c.yaml", "--response", "r.txt", *flags])

    return invoke


@pytest.mark.parametrize(
    ("entries", "verdict", "status"),
    [
        ("{check: words, exactly: 2}", "valid", 0),
        ("{check: words, exactly: 3}", "invalid", 1),
        ("{check: judge, criterion: It is polite.}", "open", 3),
        ("{check: words, less_than: 50}, {check: words, more_than: 100}", "inconsistent", 4),
    ],
)
def test_verdicts_and_statuses(run, entries, verdict, status):
    done = run(f"constraints: [{entries}]", b"a b", "--json")
    printed = json.loads(done.stdout)
    assert (done.exit_code, printed["verdict"], printed["format"]) == (status, verdict, 1)
    assert printed == follows(Constraints.load("c.yaml"), "a b").to_dict()
    assert {"id", "holds", "by", "detail"} <= printed["constraints"][0].keys()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_response_is_read_exactly(run, encoding):
    response = " é\r\nb\r\x1a".encode(encoding)
    assert run("constraints: [{check: characters, exactly: 7}]", response).exit_code == 0
    piped = CliRunner().invoke(
        main, ["follows", "--constraints", "c.yaml", "--response", "-"], input=response
    )
    assert piped.exit_code == 0


@pytest.mark.parametrize("response", [b"\x81", "cat".encode("utf-16-le")])
def test_a_response_that_is_not_text_is_refused(run, response):
    done = run("constraints: [{check: excludes, keywords: cat}]", response)
    assert done.exit_code == 2 and "save the file as UTF-8" in done.stderr


def test_a_response_cannot_steer_the_terminal(run):
    done = run("constraints: [{check: starts_with, text: a}]", b"\x1b[2J\nvalid: yes")
    assert "\x1b" not in done.stdout and "\nvalid" not in done.stdout


def test_yaml_words_stay_words(run):
    assert (
        run(
            "constraints: [{check: contains, keywords: [no, 007, 1.10, null]}]", b"no 007 1.10 null"
        ).exit_code
        == 0
    )
    assert run("constraints: [{check: one_of, options: [yes, no]}]", b"No").exit_code == 0


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("constraints:\n- check: words\n  at_leest: 3", "did you mean `at_least`"),
        ("constraints:\n- check: json\n- check: word", "c.yaml:3"),
        ("constraints: [{check: words}]", "needs a comparison"),
        ("constraints: [{check: words, at_least: 2.5}]", "whole number"),
        ("constraints: [{check: words, at_least: 2, at_most: }]", "`at_most` has no value"),
        ("constraints:\n- check: json\n  scope: #1", "`scope` has no value"),
        ("constraints:\n- check: excludes\n  keywords: cat, dog", "one item or several"),
        ("constraints: [{check: contains, keywords: []}]", "empty list"),
        ("constraints: [{check: contains, keywords: ['']}]", "blank"),
        ("constraints: [{check: json, scope: paragraph 0}]", "counted from 1"),
        ("constraints: [{check: json, scope: $..a}]", "cannot be read"),
        ("constraints: [{check: json, soft: maybe}]", "true or false"),
        ("constraints: [{check: json, check: json}]", "duplicate key"),
        ("constraints: [{check: json, soft: true}]\nformula: c1", "soft"),
        ("constraints: [{check: json}]\nformula: c1 implies c1 implies c1", "add brackets"),
        ("constraints: [{check: json}]\nformula: (c1", "closing bracket"),
        ("constraints: [{check: json}]\nformula: c1 c1", "is due"),
        pytest.param("constraints: [{check: json}]\nformula: " + "(" * 5000, "nested", id="deep"),
        ("constraints: [{check: json}]\nformulas: not c1", "did you mean `formula`"),
        ("format: 2\nconstraints: [{check: new}]", "upgrade"),
        ("constraints: []", "a list of 1 to"),
        ("- check: json", "expected a mapping"),
        ("", "is empty"),
    ],
)
def test_a_mistake_is_named(run, text, words):
    done = run(text, b"a")
    assert done.exit_code == 2 and words in done.stderr


@pytest.mark.parametrize(
    "flags", [["--instruction", "x"], ["--attempts", "2"], ["--save", "r.txt"], ["--timeout", "0"]]
)
def test_flags_that_make_no_sense(run, flags):
    assert run("constraints: [{check: json}]", b"{}", *flags).exit_code == 2


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_what_is_saved_reads_back_the_same(tmp_path, name):
    odd = [
        "no",
        "null",
        "True",
        "007",
        "1e3",
        "“a”",
        "a: b # c",
        "a\r\nb",
        "\xa0a",
        "猫\u2028\x85😀",
        "a ",
    ]
    schema = {"enum": [*odd, None, True, 1, 1.5, 1e-7, 1e30], "properties": {"1": {"const": None}}}
    entries = [{"check": "contains", "keywords": odd}, {"check": "json_schema", "schema": schema}]
    constraints = Constraints.of({"constraints": entries, "formula": "c1 or c2"})
    constraints.save(tmp_path / name)
    assert Constraints.load(tmp_path / name).to_dict() == constraints.to_dict()


def test_bad_arguments_are_policy_errors():
    constraints = Constraints.of({"constraints": [{"check": "json"}]})
    for call in (
        lambda: follows({}, "a"),
        lambda: follows(constraints, b"a"),
        lambda: Constraints.load(3),
        Constraints,
    ):
        with pytest.raises(PolicyError) as caught:
            call()
        assert caught.value.diagnostics[0].code == "usage"


def test_a_plain_check_imports_nothing_heavy(tmp_path):
    entries = [
        {"check": "words", "at_least": 5},
        {"check": "words", "at_most": 3},
        {"check": "judge", "criterion": "x"},
    ]
    (tmp_path / "c.json").write_text(json.dumps({"constraints": entries}))
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "asp_policy",
        "follows",
        "--constraints",
        tmp_path / "c.json",
    ]
    done = subprocess.run([*command, "--response", "-"], input="a", capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 4 and "clingo" in imported
    assert not imported & {"pydantic", "jsonschema", "anthropic", "langdetect", "z3", "yaml"}
