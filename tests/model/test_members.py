"""Quoted members, open sets, and strings that Unicode spells in two ways."""

import itertools
import json
import random

import polars as pl
import pytest

from asp_policy import Policy, PolicyError, batch
from tests.seeds import seeds

QUOTED = r"""
%@ input country: enum("US", "us", "DE", "zoë")
%@ input pay: set("credit card", "a, b", "\"); x = '<b>", cash)
%@ input lines: table(kind: enum("Meal", "N/A"), amount: int 0..9)
%@ input home: string
%@ output ok: bool
%@ output local: bool
%@ output zone: enum("North America", "EU")
%@ output used: set("credit card", "a, b", "\"); x = '<b>", cash)
%@ output meals: table(kind: enum("Meal", "N/A"), amount: int)
ok :- country("US"), pay("credit card"), not pay("\"); x = '<b>").
local :- home(H), lines(_, H, _).
zone("North America") :- country("US").
zone("EU") :- country("DE").
used(P) :- pay(P).
meals(K, A) :- lines(_, K, A), K = "Meal".
"""
CASE = {
    "country": "US",
    "pay": ["cash", "credit card"],
    "lines": [{"kind": "Meal", "amount": 3}],
    "home": "Meal",
}
COMPOSED, DECOMPOSED = "zo\u00eb", "zoe\u0308"


def values(result):
    return {name: output["value"] for name, output in result.to_dict()["outputs"].items()}


def test_quoted_members_are_strings_in_rules_claims_and_results():
    policy = Policy.parse(QUOTED)
    for _ in range(4):  # the later rounds run compiled code
        assert policy.verdict('ok and zone = "North America" and used("credit card")', CASE) == "valid"
        assert policy.verdict("ok", CASE | {"country": "us"}) == "invalid"
        assert policy.verdict("ok", CASE | {"pay": ["credit card", "\"); x = '<b>"]}) == "invalid"
        assert values(policy.decide(CASE)) == {
            "ok": True,
            "local": True,
            "zone": "North America",
            "used": ["credit card", "cash"],
            "meals": [{"kind": "Meal", "amount": 3}],
        }
    assert "North America" in str(policy.decide(CASE))


def test_an_unknown_quoted_cell_can_equal_an_unknown_string():
    policy = Policy.parse(QUOTED)
    result = policy.check("not local", {"lines": [{}]}).to_dict()
    assert result["verdict"] == "open"
    assert policy.verdict("local", result["fails_when"]["facts"]) == "valid"
    assert policy.verdict("country = home", {"country": "DE", "home": "DE"}) == "valid"


@pytest.mark.parametrize("facts", [{"country": "de"}, {"pay": ["Credit Card"]}, {"pay": ["credit_card"]}])
def test_a_quoted_member_is_spelt_exactly(facts):
    with pytest.raises(PolicyError, match="did you mean"):
        Policy.parse(QUOTED).check("ok", facts)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('%@ input c: enum("US")\n%@ output p: bool\np :- c("UK").', "is not a value"),
        ('%@ input c: enum("us")\n%@ output p: bool\np :- c(us).', '"us"'),
        ('%@ input c: enum("us", de)\n%@ output p: bool\np :- c(us).', '"us"'),
        ('%@ output c: enum("US")\nc("UK").', "is not a value"),
        ('%@ input c: enum("us", us)', "twice"),
        (f'%@ input c: enum("{COMPOSED}", "{DECOMPOSED}")', "twice"),
        ("%@ input c: enum(US)", '"US"'),
        (r'%@ input c: enum("a\t")', "escapes"),
        ("%@ input s: set(string)\n%@ output p: bool\np :- s(string).", "holds any string"),
        ("%@ input s: set(int)\n%@ output p: bool\np :- s(int).", "holds any int"),
        ("%@ output s: set(string)\ns(string).", "holds any string"),
    ],
)
def test_a_slip_in_a_member_is_refused(text, words):
    with pytest.raises(PolicyError) as caught:
        Policy.parse(text)
    assert words in str(caught.value)


def test_a_string_outside_a_quoted_output_is_a_fault():
    policy = Policy.parse('%@ input s: string\n%@ output c: enum("US", "DE")\nc(S) :- s(S).')
    assert policy.verdict('c = "US"', {"s": "US"}) == "valid"
    assert policy.verdict('c = "US"', given='s in ("US", "FR")') == "open"
    with pytest.raises(PolicyError, match="not one of"):
        policy.check('c = "US"', {"s": "FR"})


def test_diff_sees_a_new_quoted_member():
    text = "%@ input c: enum({})\n%@ output p: bool\np :- c({}).\n"
    old = Policy.parse(text.format('"US", "DE"', '"US"'))
    assert old.diff(Policy.parse(text.format('"DE", "US"', '"US"'))).equivalent is True
    assert old.diff(Policy.parse(text.format('"US", "DE"', '"DE"'))).equivalent is False
    assert old.diff(Policy.parse(text.format('"US", "DE", "FR"', '"US"'))).equivalent is False


ROLES = """
%@ input roles: set({})
%@ input urgent: bool
%@ output ok: bool
%@ output kept: set({})
%@ rule only "The rule."
"""
BODIES = {
    "named": [
        'roles("a")',
        'not roles("a")',
        'roles("b")',
        "urgent",
        "roles(R), good(R)",
        "roles(X) : good(X)",
    ],
    "ranged": ["roles(_)", "#count { Y : roles(Y) } >= 2", "roles(Z), not good(Z)"],
}
CLAIMS = ["ok", "not ok", 'roles("a") implies ok', 'ok or roles("c")', 'roles("c") or not roles("c")']
UNIVERSE = ["a", "b", "c", "d", "e"]


@pytest.mark.parametrize("seed", seeds(10))
def test_an_open_set_agrees_with_one_that_lists_enough_members(seed):
    rng, is_ranged = random.Random(seed), seed % 2
    bodies = BODIES["named"] + BODIES["ranged"] * is_ranged
    rules = "".join(f"ok :- {'; '.join(rng.sample(bodies, 2))}.\n" for _ in range(2))
    rules += 'kept("a") :- roles("a").\ngood("a"). good("b").\n'
    members = ", ".join(map(json.dumps, UNIVERSE))
    policy = Policy.parse(ROLES.format("string", "string") + rules)
    listed = Policy.parse(ROLES.format(members, members) + rules)
    for claim, given in itertools.product(CLAIMS, (None, 'roles("c")')):
        for facts in {}, {"urgent": True}, {"roles": rng.sample(UNIVERSE, rng.randrange(4)), "urgent": False}:
            result = policy.check(claim, facts, given).to_dict()
            if is_ranged and result["verdict"] == "undecided" and "roles" not in facts:
                continue
            assert result["verdict"] == listed.verdict(claim, facts, given), (rules, claim, facts, given)
            assert policy.verdict(claim, facts, given) == result["verdict"]
            if result["verdict"] == "open":
                assert listed.check(claim, facts, given).missing[0].name in str(result["missing"])
                assert policy.verdict(claim, result["holds_when"]["facts"], given) == "valid"
                assert policy.verdict(claim, result["fails_when"]["facts"], given) == "invalid"
            else:
                assert listed.verdict(claim, result["facts"], given) == result["verdict"]
                for name in result["facts"] if result["minimal"] else ():
                    fewer = {key: value for key, value in result["facts"].items() if key != name}
                    assert listed.verdict(claim, fewer, given) != result["verdict"]


CODES = """
%@ input codes: set(int)
%@ input tags: set(string)
%@ output large: set(int)
%@ output lowered: set(string)
%@ output ok: bool
large(C) :- codes(C), C > 9.
lowered(@lower(T)) :- tags(T).
ok :- #sum { C : codes(C) } < 200, not codes(0).
"""


def test_open_sets_as_inputs_and_outputs():
    policy = Policy.parse(CODES)
    facts = {"codes": [100, 3, 20, 100], "tags": ["B", "b", "", "A, a"]}
    assert values(policy.decide(facts)) == {"large": [20, 100], "lowered": ["", "a, a", "b"], "ok": True}
    assert policy.check("ok and large(20)", facts).to_dict()["facts"]["codes"] == [3, 20, 100]
    result = policy.check("ok", {"tags": []}).to_dict()
    assert (result["verdict"], [item["name"] for item in result["missing"]]) == ("open", ["codes"])
    for bad in {"codes": [1.5]}, {"codes": [True]}, {"tags": [1]}, {"tags": "a"}, {"tags": [None]}:
        with pytest.raises(PolicyError):
            policy.check("ok", bad)
    for claim in "tags(string)", "codes(int)":
        with pytest.raises(PolicyError):
            policy.check(claim)
    with pytest.raises(PolicyError, match="does not invent members"):
        policy.solve(vary=["codes"])


@pytest.mark.parametrize("body", ['roles("a")', 'roles(R), R != "a"'])
def test_analyses_of_open_sets(body, tmp_path):
    head = ROLES.format("string", "string") + 'kept("a") :- urgent.\n'
    policy = Policy.parse(f"{head}ok :- {body}.")
    [difference] = policy.diff(Policy.parse(f'{head}ok :- roles("b").')).to_dict()["differences"]
    assert policy.verdict("ok", difference["facts"]) == ("valid" if difference["old"] else "invalid")
    assert not [found for found in policy.lint().to_dict()["findings"] if found["code"] != "unchecked"]
    (tmp_path / "cases.yaml").write_text(cases := policy.generate_cases())
    assert "roles" in cases
    assert not any(
        case["outcome"] == "failed" for case in policy.test(tmp_path / "cases.yaml").to_dict()["cases"]
    )


def test_a_member_that_no_rule_names_can_still_be_at_fault():
    rules = "%@ output ok: bool\nshare(2, 5).\nok.\nok :- {}, Y = 10 / X, share(X, Y).\n"
    policy = Policy.parse("%@ input codes: set(int)\n" + rules.format("codes(X)"))
    scalar = Policy.parse("%@ input code: int\n" + rules.format("code(X)"))
    assert policy.verdict("ok") == scalar.verdict("ok")


def test_batch_reads_and_writes_members(tmp_path):
    frame = pl.DataFrame({"codes": ["1, 20", "0", "[]", None] * 30, "tags": [["X, y"], [], [], []] * 30})
    result = batch(Policy.parse(CODES), frame, "ok", outputs=True)
    assert result["verdict"].to_list() == ["valid", "invalid", "valid", "open"] * 30
    assert result["lowered"].to_list()[0] == ["x, y"]
    frame = pl.DataFrame(
        {"country": ["US", "us", "US", "de"] * 30, "pay": ["credit card", "cash", "a, b", ""] * 30}
    )
    frame = frame.with_columns(lines=pl.lit("[]"), home=pl.lit("x"))
    batch(Policy.parse(QUOTED), frame, "ok", outputs=True, output=tmp_path / "out.csv")
    result = pl.read_csv(tmp_path / "out.csv")
    assert result["verdict"].to_list() == ["valid", "invalid", "invalid", "error"] * 30
    assert json.loads(result["used"][2]) == ["a, b"]


@pytest.mark.parametrize(("written", "given"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_canonically_equivalent_strings_are_one(written, given):
    policy = Policy.parse(f"""
        %@ input user: string
        %@ input pick: enum("{written}", "x")
        %@ input users: set(string)
        %@ output ok: bool
        ok :- user("{written}"), pick("{written}"), users("{written}"), user(U), @length(U) = 3,
            @lower("ZOE\u0308") = U, @concat("zoe", "\u0308") = U, @like(U, "*{written[2:]}") = true.
    """)
    facts = {"user": given, "pick": given, "users": [given, written]}
    claim = f'ok and user = "{given}" and pick = "{given}" and users("{given}")'
    assert [policy.verdict(claim, facts) for _ in range(4)] == ["valid"] * 4
    plain = Policy.parse(f'%@ input user: string\n%@ output ok: bool\nok :- user("{written}").')
    assert [plain.verdict("ok", {"user": given}) for _ in range(4)] == ["valid"] * 4
    assert set(batch(plain, pl.DataFrame({"user": [given, written] * 50}), "ok")["verdict"]) == {"valid"}
