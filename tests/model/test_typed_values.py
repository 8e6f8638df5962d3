"""A value that a person types is read alike wherever it is typed, or refused alike."""

import json
import os
import stat

import pytest

from asp_policy import Interview, Policy, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._model.fact_text import load_facts, parse_setting
from asp_policy._policy import engine_of
from tests.batch.helpers import judged

TYPES = {"cost": "number(2)", "n": "int", "fee_usd": "int", "fee_usd_cents": "int", "code": "string"}
TYPES |= {"kg": "number(3)", "paid": "bool", "extras": "set(wifi, meal)"}
POLICY = Policy.parse("".join(f"%@ input {name}: {kind}\n" for name, kind in TYPES.items()))
MODEL = engine_of(POLICY).model


def outcome(claim, facts):
    try:
        return POLICY.verdict(claim, facts()).value
    except PolicyError:
        return "error"


def by_setting(folder, name, text, claim):
    return outcome(claim, lambda: dict([parse_setting(f"{name}={text}", MODEL)]))


def by_cell(folder, name, text, claim):
    return judged(folder, f'id,{name}\n1,"{text}"\n', POLICY, claim)[0][0]["verdict"]


def by_yaml(folder, name, text, claim):
    (folder / "facts.yaml").write_text(f"{name}: {text}\n", "utf-8")
    return outcome(claim, lambda: load_facts(str(folder / "facts.yaml"), MODEL, Budget()))


def by_json(folder, name, text, claim):
    return outcome(claim, lambda: {name: text})


def by_json_lines(folder, name, text, claim):
    return judged(folder, json.dumps({name: text}), POLICY, claim, name="cases.jsonl")[0][0]["verdict"]


@pytest.mark.parametrize("source", [by_setting, by_cell, by_yaml, by_json, by_json_lines])
@pytest.mark.parametrize(
    ("name", "texts", "value"),
    [
        ("cost", "2.500 -2.500 +2.500 (2.500) 2,500 2.500€ $2.500 ２.５００ 12.000 1.23457E+11", None),
        ("cost", "2.5 2,50 2.5000 02.500 €2,50", "2.5"),
        ("cost", "2500 $2,500 2.500,00 2.500,- 2,500.000 2.5e3", "2500"),
        ("n", "1.000 1,000 $3 3€ 7.30000E+22", None),
        ("n", "1000 1000.000 1'000 1e3", "1000"),
        ("fee_usd", "$3 3", "3"),
        ("fee_usd_cents", "$3", None),
        ("kg", "2.500 2,5", "2.5"),
    ],
)
def test_amounts(tmp_path, source, name, texts, value):
    for text in texts.split():
        assert source(tmp_path, name, text, f"{name} = {value or 0}") == ("valid" if value else "error"), text


@pytest.mark.parametrize("source", [by_setting, by_cell])
@pytest.mark.parametrize(
    ("name", "texts", "claim", "verdict"),
    [
        ("code", [" IR", "IR\xa0"], 'code = "IR"', "valid"),
        ("code", ["NULL", "null", "\\N", "#N/A", "#VALEUR!", "N/A"], 'code = "IR"', "open"),
        ("code", ["NA", "None"], 'code = "IR"', "invalid"),
        ("cost", ["NULL", "\\N", "#DIV/0!"], "cost = 1", "open"),
        ("paid", ["TRUE", "yes", "on", "1", "WAHR", "oui"], "paid", "valid"),
        ("extras", ["wifi,meal", "wifi; meal", "[wifi, meal]"], "extras(meal)", "valid"),
    ],
)
def test_bare_text(tmp_path, source, name, texts, claim, verdict):
    assert [source(tmp_path, name, text, claim) for text in texts] == [verdict] * len(texts)


@pytest.mark.parametrize("text", ["\\N", "N/A", "NULL", "<NA>"])
def test_unquoted_yaml_is_bare_text(tmp_path, text):
    assert by_yaml(tmp_path, "code", text, 'code = "IR"') == "open"
    assert by_yaml(tmp_path, "code", f"'{text}'", 'code = "IR"') == "invalid"
    legs = engine_of(Policy.parse("%@ input legs: table(country: string)")).model
    assert parse_setting(f"legs=[{{country: {text}}}]", legs) == ("legs", [{"country": None}])


@pytest.mark.parametrize("text", ["code=", "code=  "])
def test_a_setting_with_no_value_is_an_error(text):
    with pytest.raises(PolicyError, match="has no value"):
        parse_setting(text, MODEL)


@pytest.mark.parametrize(
    ("name", "text"), [("cost", "2,500"), ("cost", "2.500"), ("n", "1,000"), ("kg", "1,125")]
)
def test_the_advice_offers_only_spellings_that_are_read(name, text):
    with pytest.raises(PolicyError) as raised:
        POLICY.verdict("paid", {name: text})
    large, small = raised.value.diagnostics[0].advice.removeprefix("write ").split(" or ")
    assert text.replace(",", ".") != small
    assert (
        POLICY.verdict(f"{name} > 999", {name: large})
        == POLICY.verdict(f"{name} < 3", {name: small})
        == "valid"
    )


@pytest.mark.parametrize(
    ("claim", "given"), [("cost < 3", "cost = 2.500"), ("cost < 3", "cost <= 1.234"), ("n >= 1.000", None)]
)
def test_no_amount_shrinks_in_a_claim(claim, given):
    with pytest.raises(PolicyError, match="thousands or decimals"):
        POLICY.verdict(claim, {}, given)


@pytest.mark.parametrize("listed", ["Mu\u00f1oz", "Mun\u0303oz"])
@pytest.mark.parametrize("typed", ["Mu\u00f1oz", "Mun\u0303oz"])
def test_equivalent_spellings_are_one_string(listed, typed):
    policy = Policy.parse(f'%@ input name: string\n%@ output ok: bool\nok :- not name("{listed}").')
    assert {policy.verdict("ok", {"name": typed}).value for _ in range(20)} == {"invalid"}
    assert policy.verdict(f'name = "{listed}"', {"name": typed}) == "valid"


@pytest.mark.skipif(os.name != "posix", reason="it reads permissions")
def test_a_trace_is_for_its_owner_alone(tmp_path):
    Interview(POLICY, "paid").save(tmp_path / "trace.json")
    assert stat.S_IMODE((tmp_path / "trace.json").stat().st_mode) == 0o600
