"""Case files: what they can expect, what they refuse, and how a run is reported."""

import json
import os
import subprocess
import sys
from dataclasses import FrozenInstanceError
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError
from asp_policy._cli import main

SHOP = """
%@ input price: money(EUR) 0.. "What does it cost?"
%@ input member: bool
%@ input country: string
%@ input parts: table(size: int, fragile: bool)
%@ output free: bool
%@ output fee: money(EUR)
%@ output tags: set(big, local)
%@ output padded: table(part: int)
%@ output share: int
%@ rule large "Large orders ship free."
free :- price(P), P >= 50.
%@ rule members "So do members'."
free :- member.
%@ rule fee "Others cost 4.50."
fee(4.50) :- not free.
%@ rule tags
tags(local) :- country("NO").
tags(big) :- parts(_,S,_), S > 9.
%@ rule padding
padded(R) :- parts(R,_,true).
%@ rule share
share(100 / (S + 1)) :- parts(1,S,_), S = -1, country("XX").
"""
DEFAULTS = "format: 1\nfacts: {price: 10, member: no, country: SE, parts: []}\ncases:\n"
MENU = """
%@ input most: int 0..9
%@ output dish: enum(soup, fish, steak)
%@ output spent: int
%@ rule one
1 { dish(soup; fish; steak) } 1.
spent(2) :- dish(soup; fish).
spent(5) :- dish(steak).
%@ rule purse
:- spent(S), most(M), S > M.
%@ rule thrift
#minimize { S : spent(S) }.
"""
WALK = """
%@ input horizon: int 0..9
%@ output hop: table(step: int)
{ hop(1..H) } :- horizon(H).
:- #count { T : hop(T) } != 3.
"""
PIGEONS = """
%@ output housed: bool
1 { in(P,1..13) } 1 :- P = 1..14.
:- in(P,H), in(Q,H), P < Q.
housed.
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(cases, policy=SHOP, head=DEFAULTS, name="shop"):
    Path(f"{name}.lp").write_text(policy, "utf-8")
    Path(f"{name}.cases.yaml").write_text(head + cases, "utf-8")
    return Policy.load(f"{name}.lp")


def one(case, policy=SHOP, **options):
    head = DEFAULTS if policy is SHOP else "format: 1\ncases:\n"
    [result] = save(f"- {{name: a, {case}}}", policy, head).test(**options).cases
    return result


def cli(*args):
    return CliRunner().invoke(main, ["test", *args])


CELL = "facts: {parts: [{size: 10, fragile: no}]}, claim: tags(big), verdict: valid"
UNKNOWN = "facts: {member: null}"


@pytest.mark.parametrize(
    ("policy", "case", "right", "wrong", "what"),
    [
        (SHOP, "claim: free, verdict: %s", "invalid", "valid", "verdict"),
        (SHOP, "claim: free, verdict: %s", "invalid", "undecided", "verdict"),
        (SHOP, "outputs: {fee: %s}", "4.5", "4.51", "outputs.fee"),
        (SHOP, "outputs: {fee: %s}", "'4.50'", "null", "outputs.fee"),
        (SHOP, "facts: {member: yes}, outputs: {fee: %s}", "~", "0", "outputs.fee"),
        (SHOP, "outputs: {free: %s}", "no", "true", "outputs.free"),
        (SHOP, "facts: {country: NO}, outputs: {tags: %s}", "[Local]", "[]", "outputs.tags"),
        (SHOP, "facts: {parts: [&p {size: 1, fragile: yes}, *p]}, outputs: {padded: %s}",
         "[{part: 2}, {part: 1}]", "[{part: 1}]", "outputs.padded"),
        (SHOP, UNKNOWN + ", outputs: {free: %s}", "{possible: [true, false]}", "false", "outputs.free"),
        (SHOP, "outputs: {free: %s}", "false", "{settled: false}", "outputs.free"),
        (SHOP, UNKNOWN + ", outputs: {fee: {max: %s}}", "4.5", "5", "outputs.fee"),
        (SHOP, UNKNOWN + ", missing: %s", "[member]", "[]", "missing"),
        (SHOP, UNKNOWN + ", claim: free, verdict: open, missing: %s", "member", "[member, price]", "missing"),
        (SHOP, "facts: {price: null}, given: price %s 50, outputs: {free: true}", ">=", "<", "outputs.free"),
        (SHOP, "claim: free, verdict: invalid, cites_rules: %s", "[members, large]", "[]", "cites_rules"),
        (SHOP, CELL + ", cites_facts: %s", "[parts]", "[price]", "cites_facts"),
        (SHOP, CELL + ", cites_facts: ['parts[1].%s']", "size", "fragile", "cites_facts"),
        (SHOP, "facts: {price: %s}, error: price", "-1", "1", "error"),
        (SHOP, "facts: {price: -1}, error: %s", "[price, must be]", "[price, member]", "error"),
        (SHOP, "facts: {country: XX, parts: [{size: %s, fragile: no}]}, error: zero", "-1", "1", "error"),
        (SHOP, "facts: {country: XX, parts: [{fragile: no}]}, %s outputs: {free: no}",
         "status: conditional,", "", "status"),
        (MENU, "facts: {most: 1}, status: %s", "inconsistent", "ok", "status"),
        (MENU, "facts: {most: 4}, outputs: {dish: {possible: %s}}", "[fish, soup]", "[soup]", "outputs.dish"),
        (MENU, "facts: {most: 9}, solve: {cost: %s}", "2", "[5]", "solve.cost"),
        (MENU, "facts: {most: 9}, solve: {solutions: %s}", "2", "1", "solve.solutions"),
        (MENU, "facts: {most: 9}, solve: {limit: %s, solutions: 1}", "1", "0", "solve.solutions"),
        (MENU, "facts: {most: 9}, solve: {goal: spent = 5, outputs: {dish: %s}}", "steak", "fish",
         "solve.outputs.dish"),
        (MENU, "solve: {goal: dish = steak, vary: %s, cost: 5}", "[most]", "[]", "solve.status"),
        (MENU, "facts: {most: 4}, solve: {goal: dish = steak, status: %s}", "infeasible", "optimal",
         "solve.status"),
        (WALK, "plan: {length: %s}", "3", "4", "plan.length"),
        (WALK, "facts: {horizon: 2}, plan: {actions: hop, status: %s}", "infeasible", "optimal",
         "plan.status"),
        ("p(1,a). p(2,b). #show p/2.", "outputs: {p: %s}", "[[2, b], [1, a]]", "[[1, a]]", "outputs.p"),
    ],
    ids=lambda value: "policy" if "\n" in value else None,
)  # fmt: skip
def test_each_expectation_can_pass_and_fail(policy, case, right, wrong, what):
    passing, failing = one(case % right, policy), one(case % wrong, policy)
    assert passing.outcome == "passed", passing
    assert (failing.outcome, [mismatch.what for mismatch in failing.mismatches]) == ("failed", [what])


@pytest.mark.parametrize(
    "case",
    [
        "claim: housed, verdict: inconsistent",
        "status: inconsistent",
        "outputs: {housed: {settled: false}}",
        "solve: {status: infeasible}",
        "error: limit",
    ],
)
def test_undecided_passes_for_nothing_else(case):
    assert one(case, PIGEONS, timeout=0.2).outcome == "undecided"


def test_the_time_limit_is_each_case_s_own():
    cases = "- {name: hard, status: inconsistent}\n- {name: easy, facts: {on: no}, outputs: {housed: yes}}"
    save(
        cases,
        "%@ input on: bool" + PIGEONS.replace("1..14.", "1..14, on."),
        "format: 1\nfacts: {on: yes}\ncases:\n",
    )
    process = cli("shop.lp", "--timeout", "1", "--json")
    assert process.exit_code == 5
    assert [case["outcome"] for case in json.loads(process.stdout)["results"][0]["cases"]] == [
        "undecided",
        "passed",
    ]


@pytest.mark.parametrize(
    ("cases", "line", "words"),
    [
        ("- name: a\n  claim: free\n  verdcit: valid", 6, "did you mean `verdict`?"),
        ("- {name: a, status: ok}\n- {name: a, status: ok}", 5, "line 4 already has a case named `a`"),
        ("- name: a\n  facts: {price: 1}", 4, "expects nothing"),
        ("- name: a\n  outputs: {}", 4, "expects nothing"),
        ("- name: a\n  error: []", 4, "expects nothing"),
        ("- name: a\n  error: ''", 5, "is empty"),
        ("- name: a\n  solve: {goal: free}", 5, "expects nothing"),
        ("- name: a\n  claim: free", 5, "no expected `verdict`"),
        ("- name: a\n  verdict: valid", 5, "needs a `claim`"),
        ("- name: a\n  claim: free\n  verdict: true", 6, "must be one of"),
        ("- status: ok", 4, "no `name`"),
        ("- name: a\n  outputs:\n    free: no\n    fees: 1", 7, "did you mean `fee`?"),
        ("- name: a\n  outputs:\n    fee: 4.505", 6, "2 decimal places"),
        ("- name: a\n  outputs:\n    free:", 6, "is null"),
        ("- name: a\n  outputs: {padded: [{}]}", 5, "lacks a cell"),
        ("- name: a\n  outputs: {fee: {possible: [1]}}", 5, "expected `min`"),
        ("- name: a\n  claim: free\n  verdict: valid\n  cites_rules: [lrage]", 7, "did you mean `large`?"),
        ("- name: a\n  solve:\n    status: optimal\n    limit: -1", 7, "whole number from 0 up"),
        ("- name: a\n  status: ok\n  error: zero", 6, "can expect nothing else"),
        ("- name: a\n  status: ok\n  status: ok", 6, "status"),
        ("- just text", 4, "must map names to values"),
        ("- {name: a, status: ok}\ndefaults: {}", 5, "not a key of a case file"),
    ],
)
def test_a_mistake_is_refused_with_its_line(cases, line, words):
    with pytest.raises(PolicyError) as refusal:
        save(cases).test()
    [diagnostic] = refusal.value.diagnostics
    assert (diagnostic.span.file, diagnostic.span.line) == ("shop.cases.yaml", line)
    assert words in str(diagnostic)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("format: 2\nnovelty: 1", "has format 2, but only format 1 can be read"),
        ("cases: []", "does not say which format"),
        ("- name: a", "does not say which format"),
        ("format: one", "whole number"),
        ("format: 1\nfacts: {prise: 1}", "did you mean `price`?"),
    ],
)
def test_a_bad_head_is_refused(text, words):
    save("", head=text)
    process = cli("shop.lp")
    assert process.exit_code == 2
    assert words in process.stderr


def test_a_file_as_windows_saves_it():
    policy = save("")
    text = DEFAULTS + "- name: café\n  outputs: {free: TRUE}\n"
    Path("shop.cases.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    [case] = policy.test().cases
    assert (case.name, case.line, case.outcome) == ("café", 4, "failed")


def test_a_bad_fact_spoils_its_own_case_alone():
    save("- {name: a, facts: {prize: 1}, status: ok}\n- {name: b, status: ok}")
    process = cli("shop.lp")
    assert process.exit_code == 2
    assert "did you mean `price`?" in process.stderr and "shop.cases.yaml:4" in process.stderr
    assert "1 passed, 1 in error" in process.stdout


@pytest.mark.parametrize("case", ["claim: free, verdict: valid", "outputs: {free: true}"])
def test_a_failure_is_explained(case):
    save(f"- {{name: small order, {case}}}")
    process = cli("shop.lp")
    assert process.exit_code == 1
    for words in "FAILED small order (shop.cases.yaml:4)", "expected", "Large orders ship free.", "10.00":
        assert words in process.stdout


@pytest.mark.parametrize(
    "text", [None, "", "# nothing yet", "format: 1", "format: 1\ncases:", DEFAULTS + "  []"]
)
def test_no_case_is_a_failure(text):
    policy = save("", head=text or "")
    if text is None:
        Path("shop.cases.yaml").unlink()
    assert not policy.test()
    process = cli("shop.lp", "--junit", "report.xml")
    assert process.exit_code == 1 and "no case ran" in process.stdout
    assert ElementTree.parse("report.xml").getroot().get("failures") == "1"


def test_folders_and_filters():
    Path("more").mkdir()
    assert cli("more").exit_code == 1
    save("- {name: Small order, status: ok}\n- {name: wrong, outputs: {free: yes}}")
    save("- {name: soup, solve: {vary: most, cost: 2}}", MENU, "format: 1\ncases:\n", "more/menu")
    Path("more/walk.lp").write_text(WALK)
    report = json.loads(cli(".", "shop.lp", "--json").stdout)
    assert (report["format"], report["status"]) == (1, "failed")
    assert (report["counts"]["passed"], report["counts"]["failed"]) == (2, 1)
    assert [Path(path).name for path in report["untested"]] == ["walk.lp"]
    assert cli("more").exit_code == cli(".", "-k", "small").exit_code == 0
    assert cli("more", "more/walk.lp").exit_code == cli(".", "-k", "nothing").exit_code == 1
    Path("more/menu.lp").unlink()
    assert cli("more").exit_code == 2


def test_a_result_is_frozen_and_true_only_if_all_passed():
    result = save("- {name: a, status: ok}").test()
    assert result and json.loads(json.dumps(result.to_dict())) == result.to_dict()
    with pytest.raises(FrozenInstanceError):
        result.cases = ()
    assert not Policy.parse(SHOP).test()
    assert Policy.parse(SHOP).test(Path("shop.cases.yaml"))
    assert not save("- {name: a, status: ok}\n- {name: b, status: inconsistent}").test()


def test_coverage_counts_each_side_but_not_what_is_unknown():
    cases = ["{price: 50}", "{}", "{member: null}"]
    result = save(
        "".join(f"- {{name: c{n}, facts: {facts}, status: ok}}\n" for n, facts in enumerate(cases))
    ).test()
    sides = {rule.name: (rule.applied, rule.not_applied, rule.covered) for rule in result.coverage}
    assert [sides[name] for name in ("large", "members", "fee")] == [
        (1, 2, True),
        (0, 2, False),
        (1, 1, True),
    ]
    assert "members (line 13): no case in which it applies" in str(result)


def test_coverage_of_choices_and_constraints():
    head = "format: 1\ncases:\n"
    rich, poor = (f"- {{name: c{most}, facts: {{most: {most}}}, status: ok}}\n" for most in (9, 3))
    assert [rule.name for rule in save(rich, MENU, head).test().coverage if not rule.covered] == ["purse"]
    assert all(rule.covered for rule in save(rich + poor, MENU, head).test().coverage)


def test_users_text_stays_text():
    save('- {name: "<a> & \\e[31m\\0\\uFFFE", note: "]]>\\b", outputs: {free: yes}}\n- {name: ü, status: ok}')
    Path("report.xml").write_text("old")
    process = cli("shop.lp", "--junit", "report.xml")
    assert "\x1b" not in process.stdout and "\\x1b[31m" in process.stdout
    root = ElementTree.parse("report.xml").getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("2", "1", "0")
    assert [case.get("name") for case in root.iter("testcase")] == ["<a> & \\x1b[31m\\x00\\ufffe", "ü"]
    assert "]]>\\x08" in root.find(".//failure").text
    assert sorted(path.name for path in Path().iterdir()) == ["report.xml", "shop.cases.yaml", "shop.lp"]


@pytest.mark.parametrize(
    "args",
    [
        ["--junit", "shop.lp"],
        ["--junit", "."],
        ["--junit", "nowhere/report.xml"],
        ["--cases", "nowhere.yaml"],
        ["--output", "new.yaml"],
        ["--generate", "--junit", "report.xml"],
        ["--generate", "shop.lp"],
    ],
)
def test_bad_flags(args):
    save("- {name: a, status: ok}")
    process = cli("shop.lp", *args)
    assert (process.exit_code, Path("shop.lp").read_text()) == (2, SHOP)
    assert process.stderr


def run_pytest(*args):
    command = [sys.executable, "-m", "pytest", "-p", "asp_policy._pytest_plugin", "-q", *args]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False)


def test_pytest_runs_each_case():
    save("- {name: right, status: ok}\n- {name: wrong, outputs: {free: yes}}")
    save("", name="empty")
    output = run_pytest("--continue-on-collection-errors").stdout
    assert "1 failed, 1 passed, 1 error" in output
    for words in "shop.cases.yaml::wrong", "Large orders ship free.", "the file has no cases":
        assert words in output


def test_the_plugin_loads_nothing_heavy_without_case_files():
    Path("test_light.py").write_text(
        "import sys\n"
        "def test_light():\n"
        "    assert not {'clingo', 'lark', 'yaml', 'asp_policy._reason'} & sys.modules.keys()\n"
        "def test_a_result_is_no_test():\n"
        "    from asp_policy import TestResult\n"
        "    assert not TestResult.__test__\n"
    )
    assert "2 passed" in run_pytest().stdout
