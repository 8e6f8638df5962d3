"""Drafts may use the whole language of amounts and shapes."""

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._translate.writing import screened_lp

TYPES = {
    "rate": "number 0.001..0.2",
    "barred_on": "optional date",
    "country": 'enum("US", "DE")',
    "roles": "set(string)",
}
CODE = """\
%@ helper charged(share) "the visitor is charged {share}"
charged(R / 3) :- rate(R), not barred_on(_).
admitted :- charged(S), S < 0.05, country("DE"), roles("guest").
"""
FACTS = {"member": False, "rate": "0.1", "barred_on": None, "country": "DE", "roles": ["guest"]}


@pytest.fixture
def script(door):
    door["entries"][1:2] = [
        {"name": n, "role": "input", "type": t, "text": f"{n}?"} for n, t in TYPES.items()
    ]
    door["rules"][1]["code"] = CODE
    door["cases"][0]["facts"] = FACTS
    return door


def test_every_kind_of_input_goes_through_the_safeguards(script, run):
    text = "Members may enter. So may German guests who are not barred, if a third of the rate is under 5%."
    [range_of_the_rate] = run(script, text, drafts=2).questions
    assert range_of_the_rate["input"] == "rate"
    policy = Policy.load(run.out / "door.lp")
    assert policy.verdict("admitted", FACTS) == "valid"
    assert "barred_on: null" in (run.out / "door.cases.yaml").read_text("utf-8")
    assert policy.test()


def test_drafts_that_differ_on_a_fraction_are_put_to_the_owner(script, run):
    script["drafts"] = {2: [script["rules"][1] | {"code": CODE.replace("0.05", "0.06")}]}
    assert "disagreement" in [question["kind"] for question in run(script).questions]


def test_a_helpers_sentence_comes_last_since_it_ends_the_rule():
    sentence, *statements = CODE.splitlines()
    assert screened_lp(CODE, Budget()).splitlines() == [*statements, sentence]


@pytest.mark.parametrize("note", ['helper p "x" source "y"', "shared p/0", 'helper p "x"\n%@ "y"'])
def test_no_other_annotation_passes(note):
    with pytest.raises(PolicyError, match="annotation"):
        screened_lp(f"p.\n%@ {note}", Budget())


@pytest.mark.parametrize("kind", ['bool context "x"', 'enum("a") source "x"'])
def test_only_members_have_quotes(kind, door, run):
    door["entries"][0]["type"] = kind
    with pytest.raises(PolicyError, match="is not a type"):
        run(door)
