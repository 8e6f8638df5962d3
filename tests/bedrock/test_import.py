import json

import clingo
import pytest
import yaml
from click.testing import CliRunner

from asp_policy import Policy, PolicyError, import_bedrock
from asp_policy._cli.commands import main
from tests.bedrock.reading import definition, imported

SMALL = definition({"age": "INT", "adult": "BOOL"}, "(= adult (>= age 18))")
MIXED = {"p": "BOOL", "n": "INT", "x": "REAL", "y": "NUMBER", "tier": "Tier", "size": "Size"}
TYPES = {"Tier": ["GOLD", "OTHER"], "Size": ["SMALL", "OTHER"]}


def mixed(folder, *expressions, **options):
    return imported(folder, definition(MIXED, *expressions, types=TYPES), **options)


def codes(result):
    return [warning.code for warning in result.warnings]


def capitalised(data):
    if isinstance(data, dict):
        return {key[0].upper() + key[1:]: capitalised(value) for key, value in data.items()}
    return list(map(capitalised, data)) if isinstance(data, list) else data


TEMPLATE = {"Resources": {"Ages": {"Properties": {"Name": "ages", "PolicyDefinition": capitalised(SMALL)}}}}


@pytest.mark.parametrize(
    "data",
    [
        SMALL,
        {"policyDefinition": SMALL, "ResponseMetadata": {}, "_meta": {"rules": []}},
        {"policy_definition": SMALL},
        {"policyDefinition": json.dumps(SMALL)},
        {"buildWorkflowAssets": {"policyDefinition": SMALL}},
        TEMPLATE,
    ],
)
def test_wrappers(tmp_path, data):
    assert imported(tmp_path, data).text == imported(tmp_path, SMALL).text


def test_yaml(tmp_path):
    (tmp_path / "stack.yaml").write_text(yaml.safe_dump(TEMPLATE))
    assert import_bedrock(tmp_path / "stack.yaml").policy.verdict("adult", {"age": 18}) == "valid"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([], "holds no definition"),
        ({"a": SMALL, "b": SMALL}, "2 definitions"),
        ({"rules": []}, "no variables"),
        (SMALL | {"rules": {"R1": "adult"}}, "`rules` must be a list"),
        (SMALL | {"rules": ["adult"]}, "`rules[1]` must be an object"),
        (SMALL | {"rules": [{"id": "R1", "expression": 7}]}, "must be text"),
        (SMALL | {"rules": [{"id": "R1", "alternateExpression": "all are adults"}]}, "no expression"),
        (SMALL | {"Rules": []}, "twice"),
        (SMALL | {"variables": SMALL["variables"] * 2}, "declares `age` again"),
        (SMALL | {"variables": [{"name": "age"}]}, "has no `type`"),
        (SMALL | {"axioms": ["adult"]}, "`axioms` of the definition"),
        (
            SMALL | {"rules": [{"id": "R1", "expression": "adult", "enabled": False}]},
            "`enabled` of `rules[1]`",
        ),
        (definition({"day": "DATE"}), "`DATE`, is not declared"),
        (definition({"tier": "Tier"}, types={"Tier": []}), "has no values"),
    ],
)
def test_malformed_definitions(tmp_path, data, words):
    with pytest.raises(PolicyError) as refusal:
        imported(tmp_path, data)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("expression", "claim", "facts", "verdict"),
    [
        ("(=> p (> n 0) (> n 5))", "n > 5", {"p": False}, "open"),
        ("(< 1 n 3)", "n = 2", {}, "valid"),
        ("(= n (div -7 2))", "n = -4", {}, "valid"),
        ("(= x (/ n 2))", "x = 3.5", {"n": 7}, "valid"),
        ("(= p (> (/ n 2) 3))", "p", {"n": 7}, "valid"),
        ("(= p (> n 2.5))", "p", {"n": 2}, "invalid"),
        ("(=> (= tier OTHER) (= size OTHER))", "size = other", {"tier": "OTHER"}, "valid"),
        ('(and (= tier "GOLD") (= size Size.SMALL))', "tier = gold and size = small", {}, "valid"),
        ("(assert (! (= |tier| (as OTHER Tier)) :named a)) ; why", "tier = other", {}, "valid"),
        ("(implies (p) (!= n 3))", "n = 3", {"p": True}, "invalid"),
        ("(or p (not p))", "p", {}, "open"),
        ("false", "p", {}, "inconsistent"),
        ("(= p (> (* n 1000000) 99999999999999999999))", "p", {"n": 10**14}, "valid"),
        ("(< 0 x y 0.000001)", "x < y", {}, "valid"),
        ("(=> (> x 100) p)", "x >= 100.00001", {"p": True}, "open"),
        ("(=> (> x 100) p)", "x > 100 implies x >= 100.00001", {}, "open"),
    ],
)
def test_meanings(tmp_path, expression, claim, facts, verdict):
    assert mixed(tmp_path, expression).policy.verdict(claim, facts) == verdict


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("(=> p", "without a partner"),
        ("p)", "without a partner"),
        ("if p then n > 1", "not one SMT-LIB expression"),
        ("(not " * 200 + "p" + ")" * 200, "nested"),
        ("()", "does not start with an operator"),
        ("(forall ((i Int)) (> i n))", "`forall` is not an operator"),
        ("(not p p)", "number of arguments"),
        ("(! p)", "write `not`"),
        ("(= tier GLOD)", "did you mean `GOLD`"),
        ("(= tier SMALL)", "different types"),
        ("(= tier size)", "different types"),
        ("(= p 1)", "different types"),
        ("(< tier GOLD)", "needs numbers"),
        ("(+ n 1)", "not true or false"),
        ("(= 1 (mod x 2))", "whole numbers"),
        ("(> (div 5 n) 1)", "may divide by zero"),
        ("(=> (>= n 0) (> (/ 5 n) 1))", "may divide by zero"),
        ("(=> (or p (> n 0)) (> (/ 5 n) 1))", "may divide by zero"),
        ("(= n (mod 5 0))", "may divide by zero"),
        ("(> n 1" + "0" * 200 + ")", "digits"),
    ],
)
def test_a_rule_without_an_equivalent_is_named(tmp_path, expression, words):
    with pytest.raises(PolicyError) as refusal:
        mixed(tmp_path, "(=> p (> n 1))", expression, output=tmp_path / "out.lp")
    assert "rule `R2` cannot be imported" in str(refusal.value)
    assert words in str(refusal.value)
    assert not (tmp_path / "out.lp").exists()


def test_another_rule_can_guard_a_division(tmp_path):
    policy = mixed(tmp_path, "(= p (> (/ 10 n) 2.5))", "(>= n 1)").policy
    assert [policy.verdict("p", {"n": n}) for n in (0, 3, 4)] == ["inconsistent", "valid", "invalid"]


def test_a_partial_policy_says_so_whenever_it_is_loaded(tmp_path):
    data = definition({"p": "BOOL", "day": "DATE"}, "(=> p (> day 1))", "p")
    result = imported(tmp_path, data, partial=True)
    assert [(one["kind"], one["name"]) for one in result.omitted] == [("variable", "day"), ("rule", "R1")]
    assert (result.rules, codes(result)) == (("R2",), ["not-imported", "not-imported", "partial"])
    assert "NOT IMPORTED" in result.text
    assert "even `valid`" in result.text
    assert "R1" in str(Policy.parse(result.text).warnings[0])


def test_reals_are_written_as_the_definition_has_them(tmp_path):
    result = mixed(tmp_path, "(= p (<= y (* 0.43 x)))")
    assert "x: number\n" in result.text and "Y > 0.43 * X" in result.text
    assert not result.warnings
    verdicts = [result.policy.verdict("p", {"x": 100, "y": y}) for y in ("43", "43.000000000001")]
    assert verdicts == ["valid", "invalid"]


@pytest.mark.parametrize(
    "expression, facts, claim, verdict",
    [
        ("(= (* 3 x) 1)", {}, "x > 0.333333333333 and x < 0.333333333334", "valid"),
        ("(= y (/ x 12))", {"x": 100}, "y > 8.33", "valid"),
        ("(= y (/ x 12))", {"x": 100, "y": "25/3"}, "x = 100", "valid"),
        ("(= y (/ x 12))", {"x": 100, "y": "8.33"}, "x = 100", "inconsistent"),
        ("(= n (to_int (/ x 3)))", {"x": "-0.1"}, "n = -1", "valid"),
        ("(= x (+ 0.5 (div n 2)))", {"n": -3}, "x = -1.5", "valid"),
        ("(= (* x x) 2)", {}, "x > 0", "undecided"),
    ],
)
def test_reals_are_never_rounded(tmp_path, expression, facts, claim, verdict):
    assert mixed(tmp_path, expression).policy.verdict(claim, facts) == verdict


def test_many_reals_have_room_between_them(tmp_path):
    names = [f"x{n}" for n in range(12)]
    result = imported(tmp_path, definition(dict.fromkeys(names, "real"), f"(< 0 {' '.join(names)} 0.00001)"))
    assert result.policy.verdict("x0 < x11", {}) == "valid"


def test_large_expressions_stay_small(tmp_path):
    flags = [f"f{n}" for n in range(30)]
    data = definition(
        dict.fromkeys(flags, "BOOL") | {"score": "INT", "odd": "BOOL", "paired": "BOOL"},
        f"(= score (+ {' '.join(f'(ite {flag} 2 0)' for flag in flags)}))",
        f"(= odd (xor {' '.join(flags)}))",
        f"(= paired (or {' '.join(f'(and {a} {b})' for a, b in zip(flags[::2], flags[1::2], strict=True))}))",
    )
    result = imported(tmp_path, data)
    assert len(result.text) < 30_000
    facts = {flag: n in (0, 3, 29) for n, flag in enumerate(flags)}
    assert result.policy.verdict("score = 6 and odd and not paired", facts) == "valid"


def test_names_that_are_illegal_or_collide(tmp_path):
    variables = dict.fromkeys(["Age", "age", "not", "2nd day", "Größe", "年齢", "r1_part"], "INT") | {
        "k": "K"
    }
    values = ["FULL_TIME", "FullTime", "NOT", "1", "A+", "A-", "ok"]
    data = definition(
        variables, "(< Age age |2nd day| |not| Größe 年齢 7)", "(= k FullTime)", types={"K": values}
    )
    data["rules"] += [{"id": "R1", "expression": "(> Age 0)"}, {"id": "a b", "expression": "true"}]
    result = imported(tmp_path, data)
    assert list(result.inputs.values()) == [
        *("age_2", "age", "not_2", "v2nd_day", "grosse", "nianLing", "r1_part", "k")
    ]
    assert list(result.members["K"].values()) == [
        "full_time_1",
        "fullTime_2",
        "not_1",
        "v1",
        "a_1",
        "a_2",
        "ok",
    ]
    assert result.rules == ("R1", "R2", "r1", "a_b")
    assert result.policy.verdict("age_2 = 1 and age = 2 and nianLing = 6 and k = fullTime_2", {}) == "valid"
    with pytest.raises(PolicyError):  # rather than take it for FULL_TIME
        result.policy.verdict("age = 2", {"k": "FullTime"})


@pytest.mark.parametrize(
    ("name", "spelt"),
    [
        ("Straße", "strasse"),
        ("beløb", "belob"),
        ("Łódź", "lodz"),
        ("ÆRØ", "aero"),
        ("œuvre", "oeuvre"),
        ("ışık", "isik"),
        ("большой", "bolshoy"),
        ("ЖИЛОЙ", "zhiloy"),
        ("ηλικία", "ilikia"),
        ("나이", "naI"),
        ("prix_€", "prix_eur"),
    ],
)
def test_a_name_in_any_script_keeps_every_letter(tmp_path, name, spelt):
    data = definition({name: "BOOL", "k": "K"}, f"(= {name} (= k {name}2))", types={"K": [f"{name}2", "B"]})
    data["rules"][0]["id"] = name
    result = imported(tmp_path, data)
    assert (result.inputs[name], result.members["K"][f"{name}2"]) == (spelt, f"{spelt}2")
    assert result.rules == (spelt,)
    assert result.policy.verdict(spelt, {"k": f"{spelt}2"}) == "valid"


def test_a_name_that_is_a_variable_and_a_value(tmp_path):
    with pytest.raises(PolicyError, match="both a variable and a value"):
        imported(tmp_path, definition({"k": "K", "last": "K"}, "(= k last)", types={"K": ["first", "last"]}))


def test_descriptions_stay_text(tmp_path):
    text = 'say "hi" \\ %* \n:- adult.\r\n#include "x".\u2028\x1b[2J\0 \ud800 %@ input z: bool \\'
    data = definition({"adult": "BOOL", "k": "K"}, "(or adult\n; :- adult.\n true)", types={"K": ["A"]})
    for entry in (*data["variables"], *data["types"], *data["types"][0]["values"], *data["rules"]):
        entry["description"] = text
    result = imported(tmp_path, data)
    assert result.policy.verdict("adult", {}) == "open"
    assert [line for line in result.text.splitlines() if line and not line.startswith("%@")] == [
        ":- #false.  % It always holds."
    ]
    question = result.policy.check("adult", {}).to_dict()["missing"][0]["question"]
    assert question.startswith('say "hi" \\ %* :- adult. #include "x".')


def test_stock_clingo_reads_the_policy_alike(tmp_path):
    text = imported(tmp_path, definition(dict.fromkeys("ab", "INT"), "(= b (div a (- 2)))")).text
    found = []
    for b in 3, 4:
        control = clingo.Control(["--warn=none"])
        control.add(f"{text} a(-7). b({b}).")
        control.ground()
        found.append(control.solve().satisfiable)
    assert found == [False, True]


def test_a_later_format_is_named(tmp_path):
    assert codes(imported(tmp_path, SMALL | {"version": "2.0"})) == ["version"]


def test_the_command(tmp_path):
    source, output = tmp_path / "ages.json", tmp_path / "my ages.lp"
    source.write_text(json.dumps(SMALL))

    def run(*flags):
        return CliRunner().invoke(main, ["import", str(source), "--output", str(output), *flags])

    printed = json.loads(run("--json").stdout)
    assert printed["policy"]["digest"] == Policy.load(output).digest
    assert (printed["format"], printed["rules"], printed["omitted"]) == (1, ["R1"], [])
    assert run().exit_code == 0
    output.write_text(edited := output.read_text() + "% mine\n")
    refused = run()
    assert (refused.exit_code, output.read_text()) == (2, edited)
    assert "exists already" in refused.stderr
    output.unlink()
    assert run("--timeout", "1e-9").exit_code == 2
    assert not output.exists()


def test_the_definition_is_never_overwritten(tmp_path):
    (path := tmp_path / "ages.lp").write_text(json.dumps(SMALL))
    with pytest.raises(PolicyError, match="the definition itself"):
        import_bedrock(path, path)
