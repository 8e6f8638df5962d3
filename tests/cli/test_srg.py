"""Every command takes srg-lang, and keeps its names in their own spelling."""

import json
import re

import pytest
from click.testing import CliRunner

from asp_policy import PolicyError
from asp_policy._cli import main
from tests.model.srg_graphs import AWKWARD, parse, random_policy

ODD = """predicate Foo: "Foo?" predicate foo: "foo?" predicate null: "null?" predicate and: "and?"
outcome OK: "Fine"
path Foo: any(Foo, null) => all(foo, and) !=> OK
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.srg").write_text(ODD)

    def run(line, status):
        process = CliRunner().invoke(main, [*line.split(), "--json"])
        assert process.exit_code == status, process.output
        return json.loads(process.stdout)

    return run


def test_check_and_decide(run, tmp_path):
    (tmp_path / "facts.yaml").write_text("null: yes\nFoo: no\n")
    result = run("check odd.srg --claim OK --facts facts.yaml --set and=false", 0)
    assert result["facts"] == {"null": True, "and": False}
    assert [(rule["name"], rule["line"]) for rule in result["rules"]] == [("Foo", 3)]
    missing = run("decide odd.srg --set foo=false --set null=false", 3)["outputs"]["OK"]["missing"]
    assert missing == [{"name": "Foo", "question": "Foo?"}]


def test_solve_configure_and_suggest(run):
    known = "--set null=false --set foo=true --set and=false"
    [solution] = run(f"solve odd.srg --goal OK --vary Foo {known}", 0)["solutions"]
    assert (solution["facts"]["Foo"], solution["outputs"]) == (True, {"OK": True})
    assert list(run(f"configure odd.srg --set Foo=true {known}", 0)["outputs"]) == ["OK"]
    [suggestion] = run(f"suggest odd.srg --claim OK --vary Foo --set Foo=false {known}", 0)["suggestions"]
    assert [change["name"] for change in suggestion["changes"]] == ["Foo"]


def test_generated_cases_pass_and_catch_a_change(run, tmp_path):
    run("test odd.srg --generate --output odd.cases.yaml", 0)
    cases = tmp_path / "odd.cases.yaml"
    cases.write_text(cases.read_text().replace("  confirmed: false\n", ""))
    run("test odd.srg", 0)
    (tmp_path / "odd.srg").write_text(ODD.replace("any(Foo, null)", "any(Foo)"))
    run("test odd.srg", 1)


def test_a_path_is_covered_only_where_it_is_taken(tmp_path):
    cases = "format: 1\ncases:\n- {name: a, facts: {Foo: true, foo: true, and: true}, outputs: {OK: false}}"
    (tmp_path / "cases.yaml").write_text(cases)
    [coverage] = parse(ODD).test(tmp_path / "cases.yaml").coverage
    assert (coverage.applied, coverage.not_applied) == (0, 1)


def test_lint(run, tmp_path):
    more = 'path never: any(Foo, foo) => none(Foo, foo) => OK\npredicate Idle: "?"\ndefine Spare: Foo\n'
    (tmp_path / "odd.srg").write_text(ODD + more)
    assert [(f["code"], f["line"], f["message"]) for f in run("lint odd.srg", 1)["findings"]] == [
        ("dead-rule", 4, "the path `never` applies in no case"),
        ("unused-input", 5, "the input `Idle` can change no result"),
        ("redundant-rule", 6, "no result would change if the define `Spare` never held"),
    ]


def test_diff_finds_exactly_the_outcomes_that_differ():
    for seed in range(25):
        old, new = random_policy(seed), random_policy(seed)
        name, (_, outcome) = next(iter(new.paths.items()))
        new.paths[f"{name}_too"] = [(new.predicates[0], True), (("any", None, new.predicates), True)], outcome
        added = f"\npath {name}_too: {new.predicates[0]} => any({', '.join(new.predicates)}) => {outcome}"
        differs = any(old.outputs(case) != new.outputs(case) for case in old.completions({}))
        result = parse(old.text).diff(parse(old.text + added))
        assert result.equivalent is not differs
        for found in result.differences:
            assert (found.output, found.old) == (outcome, old.outputs(found.facts)[outcome])
            assert found.new is True


@pytest.mark.parametrize("name", AWKWARD)
def test_any_id_can_stand_in_a_claim(name):
    policy = parse(f'predicate {name}: "?" predicate x: "?" outcome out: "!" path p: {name} => out')
    facts = {name: True, "x": False}
    for claim in name, f"{name} and {name}", f"x or ({name})", f"{name} implies out", f"not not {name}":
        assert policy.verdict(claim, facts) == "valid"
    assert policy.verdict(f"not {name} or x", facts) == "invalid"
    assert policy.verdict("out", given=f"{name} and x") == "valid"


def test_a_comparison_with_a_name_that_is_also_a_value_is_refused():
    policy = parse('predicate true: "?" predicate x: "?"')
    with pytest.raises(PolicyError, match="ambiguous"):
        policy.verdict("x = true", {"x": True, "true": False})


def test_nothing_that_is_printed_holds_an_inner_name():
    for seed in range(300, 305):
        made = random_policy(seed)
        policy, facts = parse(made.text), made.completions({})[seed % 4]
        results = [policy.check(outcome, facts) for outcome in made.outcomes]
        results += [policy.lint(), policy.configure(facts), policy.solve(facts)]
        printed = "".join(f"{result} {result.to_dict()}" for result in results) + policy.generate_cases()
        assert not re.search(r"#[a-z]|\) in \w|\bdata\b|statement", printed), printed
