"""Runs the examples in docs/reference/facts.md and docs/reference/claims.md."""

import json
import re
from pathlib import Path

import pytest

from asp_policy._base.limits import Budget
from asp_policy._model.claims import parse_claim
from asp_policy._model.fact_text import load_facts, parse_setting
from asp_policy._model.formula import names_in
from asp_policy._model.loading import parse_model
from asp_policy._model.values import write_value
from tests.model.sample_model import read, refusal

REFERENCE = Path(__file__).parents[2] / "docs/reference"
PAGE = "\n".join((REFERENCE / name).read_text("utf-8") for name in ("facts.md", "claims.md"))
BLOCKS = dict(re.findall(r"(?s)```(\w+)[^\n]*\n(.*?)```", PAGE))


@pytest.fixture(scope="module")
def policy():
    return parse_model(BLOCKS["prolog"], Budget())


def rows(header):
    lines = PAGE[PAGE.index(header) :].split("\n\n")[0].splitlines()[2:]
    return [[re.findall("`(.+?)`", cell) or cell for cell in line[2:-2].split(" | ")] for line in lines]


def as_read(policy, name, value):
    return write_value(policy.inputs[name].type, read({name: value}, policy).get(name))


def test_both_files_hold_the_same_facts(policy, tmp_path):
    def facts(language):
        (tmp_path / "facts").write_text(BLOCKS[language], encoding="utf-8")
        return read(load_facts(str(tmp_path / "facts"), policy, Budget()), policy)

    assert facts("json") == facts("yaml") != {}


def test_settings(policy):
    for (setting,), (fact,) in rows("| setting | fact |"):
        assert as_read(policy, *parse_setting(setting, policy)) == json.loads(fact)


def test_accepted_spellings(policy):
    for (name,), spellings, clean in rows("| input | written |"):
        assert {as_read(policy, name, spelling) for spelling in spellings} == set(clean)


def test_refused_spellings(policy):
    for (name,), spellings, words in rows("| input | refused |"):
        for spelling in spellings:
            assert words in str(refusal(as_read, policy, name, spelling))


def test_claims(policy):
    for _, claims in rows("| condition | examples |"):
        for claim in claims:
            assert next(names_in(parse_claim(claim, policy))) in claim
