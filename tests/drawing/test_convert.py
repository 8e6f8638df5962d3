"""`convert` gives a clingo policy that decides alike, and loses no text."""

import json
import re

import clingo
import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError, convert
from asp_policy._cli import main
from asp_policy._policy import engine_of
from asp_policy._syntax.srg_tree import write_string
from tests.model.srg_graphs import PRIOR_AUTH, ROOT, parse, random_policy, shared_file

ODD = 'predicate Foo: "?" predicate foo: "?" outcome and: "!" path p: all(Foo, not(foo)) => and\n'


def stock_answer_sets(program):
    control = clingo.Control(["0"], logger=lambda *_: None)
    control.add("base", [], program)
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        return [{symbol.name for symbol in model.symbols(atoms=True)} for model in models]


@pytest.mark.parametrize("first", [0, 30])
def test_random_policies_decide_alike_under_stock_clingo_and_diff(first):
    for seed in range(first, first + 30):
        made = random_policy(seed)
        policy = parse(made.text)
        text = convert(policy)
        names = {n: n for n in made.predicates + made.outcomes} | dict(
            re.findall(r"%   (\w+) is now (\w+)", text)
        )
        worlds = stock_answer_sets(text + "".join(f"{{ {names[name]} }}." for name in made.predicates))
        assert len(worlds) == 2 ** len(made.predicates)
        for world in worlds:
            facts = {name: names[name] in world for name in made.predicates}
            assert {name: names[name] in world for name in made.outcomes} == made.outputs(facts), text
        converted = Policy.parse(text)
        assert (policy.diff(converted) if seed % 2 else converted.diff(policy)).equivalent is True


@pytest.mark.parametrize("name", [None, "underwriting.srg", "medical-necessity.srg"])
def test_a_real_policy_keeps_its_meaning_and_its_texts(name):
    policy = Policy.load(shared_file(name) if name else PRIOR_AUTH)
    converted = Policy.parse(convert(policy))
    difference = policy.diff(converted)
    assert (difference.equivalent, difference.changes, converted.warnings) == (True, (), ())

    def texts(model):
        parts = [*model.inputs.values(), *model.outputs.values(), *model.rules]
        return model.context, [(part.name, part.text, part.context, part.source) for part in parts]

    assert texts(converted._engine.model) == texts(engine_of(policy).model)


def test_what_has_no_annotation_stays_as_a_comment():
    text = convert(
        parse(
            'citation c: {source_ref: "k1" excerpt: "k2" regions: [{k3: 0.5}]} doc: "k4"\n'
            'predicate a: "k5" label: "k6" doc: "k7" metadata: {k8: true}\n'
            'outcome b: "k9" label: "k10" doc: "k11"\n'
            'path p: a => b label: "k12" doc: "k13" metadata: {kind: "assume", k14: 1}'
        )
    )
    assert {int(number) for number in re.findall(r"\bk(\d+)", text)} == set(range(1, 15))
    assert '%@ assume p "k12"' in text


@pytest.mark.parametrize(
    "text",
    [
        '"\nb. %',
        "%* open",
        "*% b.",
        "ends in \\",
        "a\\nb",
        '@ input x: bool "?"',
        'rule x "y" ' * 30,
        "a  b\tc " * 40 + "é",
    ],
)
def test_text_stays_text(text):
    text = text.strip()
    quoted = write_string(text)
    notes = f"label: {quoted} doc: {quoted} cite: c metadata: {{{quoted}: {quoted}}}"
    source = f"policy_context: {quoted} citation c: {{source_ref: {quoted}}} predicate a: {quoted} {notes}"
    program = convert(parse(f"{source} outcome b: {quoted} {notes} path p: a => b {notes}"))
    model = engine_of(Policy.parse(program)).model
    [rule] = model.rules
    assert {model.context, model.inputs["a"].text, rule.text, rule.context, rule.source} == {text}
    assert stock_answer_sets(program) == [set()]
    assert stock_answer_sets(program + "a.") == [{"a", "b"}]


def test_control_characters_are_spelt_out():
    program = convert(parse(r'predicate a: "x\u0000\u001b[2J\ry\u202e" label: "\u001b"'))
    assert program.replace("\n", "").isprintable()
    assert engine_of(Policy.parse(program)).model.inputs["a"].text == r"x\x00\x1b[2J\ry\u202e"


def test_diff_still_sees_a_change_under_the_new_names():
    policy = parse(ODD)
    result = policy.diff(Policy.parse(convert(policy).replace("foo_2, not foo", "foo_2")))
    [found] = result.differences
    assert (found.output, found.facts, found.old, found.new) == (
        "and",
        {"Foo": True, "foo": True},
        False,
        True,
    )
    assert "input Foo is now called foo_2" in str(result)


def test_the_command_reports_new_names_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my policy.srg").write_text(ODD)
    command = ["convert", "my policy.srg", "--output", "new.lp"]
    first = CliRunner().invoke(main, [*command, "--json"])
    assert json.loads(first.stdout)["renamed"] == {"Foo": "foo_2", "and": "and_"}
    assert "`Foo` cannot keep its name in clingo, and is now `foo_2`" in first.stderr
    assert CliRunner().invoke(main, command[:2]).stdout == (tmp_path / "new.lp").read_text()
    assert CliRunner().invoke(main, ["diff", "my policy.srg", "new.lp"]).exit_code == 0
    (tmp_path / "new.lp").write_text("edited.")
    second = CliRunner().invoke(main, command)
    assert (second.exit_code, (tmp_path / "new.lp").read_text()) == (2, "edited.")
    assert "exists already" in second.stderr


def test_only_srg_is_converted():
    with pytest.raises(PolicyError, match="a clingo program already"):
        convert(Policy.load(ROOT / "rules" / "travel.lp"))
    with pytest.raises(PolicyError, match="a Policy is needed, not str"):
        convert("policy.srg")
