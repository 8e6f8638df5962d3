"""`why`: its steps, its words, and what it says when the facts or the policy leave things open."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError, WhyResult
from asp_policy._cli import main
from asp_policy._log.entries import entry_for
from asp_policy._policy import engine_of

RULES = Path(__file__).parents[2] / "rules"

SHOP = """
%@ input items: table(price: money(EUR) 0.., returned: bool)
%@ input member: bool
%@ input coupon: optional money(EUR)
%@ input ordered: date
%@ output total: money(EUR) "What is due."
%@ output gift: bool
%@ helper kept(row) "item {row} is kept"

%@ rule kept "An item that is not returned is kept."
kept(R) :- items_returned(R, false).
%@ rule subtotal "Kept items are added up."
subtotal(S) :- S = #sum { P,R : items_price(R, P), kept(R) }.
%@ rule discount "Members get a tenth off."
discount(@round(S * 0.1, 2)) :- member, subtotal(S).
discount(0) :- not member.
%@ rule total "The discount comes off."
total(S - D) :- subtotal(S), discount(D).
%@ rule large "Orders above 100 get a gift."
gift :- total(T), T > 100.
%@ assume coupon "So do those with a coupon."
gift :- coupon(_).
%@ rule due "Payment is due in 30 days."
due(D + 30) :- ordered(D).
"""
ITEMS = [{"price": p, "returned": r} for p, r in (("19.99", False), ("5.00", True), ("40.01", False))]
FACTS = {"items": ITEMS, "member": True, "coupon": None, "ordered": "2026-01-31"}


@pytest.fixture(scope="module")
def shop():
    return Policy.parse(SHOP)


def step(result, atom):
    return next(one for one in result.steps if one.atom == atom)


def without(name):
    return {key: value for key, value in FACTS.items() if key != name}


def test_an_output_is_worked_out_in_its_own_units(shop):
    result = shop.why("total", FACTS)
    assert isinstance(result, WhyResult) and not result
    assert (result.status, result.value, result.case, result.world) == ("ok", "54.00", None, None)
    last = result.to_dict()["steps"][-1]
    assert (last["atom"], last["value"], last["rule"]) == ("total(54.00)", "54.00", "total")
    assert [result.steps[at].atom for at in last["uses"]] == ["subtotal(60.00)", "discount(6.00)"]
    assert last["working"] == ["subtotal 60.00 - discount 6.00 = 54.00"]
    assert step(result, "subtotal(60.00)").working == (
        "the sum is 60.00:",
        "  items[1].price 19.99: item 1 is kept",
        "  items[3].price 40.01: item 3 is kept",
        "  not counted: items[2].price is 5.00, but item 2 is not kept",
    )
    facts = {one.atom: one.value for one in result.steps if one.rule is None}
    assert facts["member"] is True and facts["items_price(1,19.99)"] == "19.99"


def test_each_rule_that_could_have_derived_it_shows_its_failure(shop):
    result = shop.why("gift", FACTS)
    failures = [result.steps[at] for at in result.roots]
    assert result.value is False
    assert [(one.rule, one.working) for one in failures] == [
        ("large", ("total 54.00 <= 100.00",)),
        ("coupon", ("there is no coupon",)),
    ]
    assert step(result, "coupon(_)").value is None
    assert "Not by large: Orders above 100 get a gift." in str(result)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kept", [1, 3]),
        ("kept(2)", False),
        ("discount", "6.00"),
        ("discount(6)", True),
        ("due", "2026-03-02"),
        ("due(2026-03-02)", True),
        ("total(54.01)", False),
    ],
)
def test_helpers_and_atoms(shop, name, value):
    result = shop.why(name, FACTS)
    assert (result.name, result.status, result.value) == (name, "ok", value)
    for at in result.roots:
        assert shop.why(result.steps[at].atom, FACTS).value is result.steps[at].holds


def test_another_value_than_the_one_asked_about(shop):
    assert shop.why("total(1)", FACTS).steps[-1].working == ("the rule gives this instead: total is 54.00",)


def test_only_the_text_is_folded(shop):
    result = shop.why("total", FACTS)
    assert "Kept items" not in result.text(1) and "Folded: " in result.text(1)
    assert "not returned" in result.text(None) and "Folded" not in result.text(None)
    with pytest.raises(PolicyError, match="depth"):
        result.text(0)


def test_a_made_up_fact_is_never_passed_off_as_supplied(shop):
    result = shop.why("total", without("member"))
    assert result.status == "open" and shop.why("total", result.case).value == result.value
    assert [(one.atom, one.made_up) for one in result.steps if one.kind == "example"] == [
        ("member", ("member",))
    ]
    assert "are made up:\n  member = " in str(result)
    blank = shop.why("total", FACTS | {"items": [{"returned": False}, ITEMS[0]]})
    assert {name for one in blank.steps for name in one.made_up} == {"items[1].price"}
    omitted = shop.why("kept", without("items"))
    assert omitted.status == "open" and all(one.kind != "fact" for one in omitted.steps)


def test_an_unknown_that_does_not_matter(shop):
    result = shop.why("total", without("ordered"))
    assert (result.status, result.value) == ("ok", "54.00") and "made up" not in str(result)
    given = shop.why("total", without("member"), given="member")
    assert (given.status, given.value, step(given, "member").kind) == ("ok", "54.00", "example")


def test_unknowns_beyond_exact_reasoning():
    policy = Policy.parse('%@ input tags: set(string)\ntagged(T) :- tags(T), @like(T, "x*") = true.')
    assert policy.why("tagged", {"tags": ["xa", "b"]}).value == ["xa"]
    result = policy.why("tagged")
    assert (result.status, result.steps) == ("undecided", ()) and "(needs tags)" in result.reason


def test_several_worlds():
    policy = Policy.parse("a :- not b.\nb :- not a.\nc :- a.\nc :- b.\n{ d }.")
    result = policy.why("a")
    assert (result.status, result.value, result.world) == ("open", True, ("a",))
    assert step(result, "b").loops == {"a": True} and "Chosen in it: a." in str(result)
    assert policy.why("c").status == "ok" and policy.why("d").steps[-1].kind == "chosen"


def test_a_recursion_is_well_founded_at_any_length():
    policy = Policy.parse(
        "edge(X, X + 1) :- X = 0..1500.\nat(0).\nat(X) :- at(Y), edge(X, Y).\nat(Y) :- at(X), edge(X, Y)."
    )
    result = policy.why("at(1501)")
    assert [one.atom for one in result.steps if one.atom[:2] == "at"] == [f"at({n})" for n in range(1502)]
    assert not any(one.loops for one in result.steps)


def test_an_absence_in_a_recursion_ends():
    result = Policy.parse("n(0).\nn(X + 1) :- n(X), X < 3.").why("n(-5)")
    assert result.value is False and "X" not in result.steps[-1].atom and len(result.steps) == 5


def test_a_recursive_sum_counts_only_what_came_before():
    text = """owns(a,b,60). owns(b,c,51). owns(c,b,30). runs(a).
    runs(Y) :- owns(_,Y,_), #sum { S,X : runs(X), owns(X,Y,S) } > 50."""
    result = Policy.parse(text).why("runs(c)")
    assert step(result, "runs(b)").working[1] == "the sum is 60, which is more than 50:"
    assert "runs(c)" not in [result.steps[at].atom for at in step(result, "runs(b)").uses]


def test_a_long_table_has_every_term_in_the_steps_and_few_in_the_text(shop):
    result = shop.why("subtotal", FACTS | {"items": [ITEMS[0]] * 1000})
    assert result.value == "19990.00" and len(result.steps[-1].uses) == 2000
    assert len(str(result).splitlines()) < 60 and "and 984 more" in str(result)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("totl", "did you mean `total`"),
        ("member", "is an input"),
        ("kept(1, 2)", "takes 1 argument"),
        ("kept(R)", "no variables"),
        ("total > 1", "neither a name nor an atom"),
        ("", "neither a name nor an atom"),
        (None, "must be text"),
    ],
)
def test_a_bad_name(shop, name, message):
    with pytest.raises(PolicyError, match=message):
        shop.why(name, FACTS)


def test_a_log_that_redacts_keeps_no_working(shop):
    outcome, request = shop.why("total", FACTS).to_dict(), {"name": "total", "facts": FACTS}
    entry = entry_for(engine_of(shop).model, "why", request, outcome, source="server", redact=["items"])
    assert entry.verdict == "ok" and not any(number in repr(entry) for number in ("19.99", "54.00", "60.00"))


BREAKS = """
%@ input n: int 0..9
%@ output share: int
%@ output fixed: bool
%@ rule split
share(10 / N) :- n(N).
fixed.
%@ rule never_nine
:- n(9).
"""


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["share", "--set", "n=2"], 0, "share is 5"),
        (["share(4)", "--set", "n=2"], 0, "instead: share is 5"),
        (["share", "--set", "n=0"], 2, "rule `split`"),
        (["shar"], 2, "did you mean"),
        (["share", "--given", "n > 0 and n < 9"], 3, "do not settle"),
        (["fixed"], 3, "some possible case has none"),
        (["share", "--set", "n=9"], 4, "`never_nine` forbids it"),
        (["share", "--set", "n=2", "--given", "n > 5"], 4, "contradict"),
        (["share", "--set", "n=2", "--timeout", "0.000001"], 5, "undecided: share"),
    ],
)
def test_the_command(tmp_path, arguments, status, said):
    (path := tmp_path / "breaks.lp").write_text(BREAKS)
    run = CliRunner().invoke(main, ["why", str(path), *arguments])
    assert run.exit_code == status and said in run.output


def test_the_command_prints_every_step_as_json_at_any_depth():
    facts = RULES / "tax.valid.json"
    arguments = ["why", str(RULES / "tax.lp"), "amount_owed", "--facts", str(facts), "--json", "--depth", "1"]
    result = Policy.load(RULES / "tax.lp").why("amount_owed", json.loads(facts.read_text()))
    assert json.loads(CliRunner().invoke(main, arguments).stdout) == result.to_dict()


@pytest.mark.parametrize("facts", sorted(RULES.glob("*valid.json")), ids=lambda path: path.name)
def test_the_samples_agree_with_decide(facts):
    (path,) = [p for p in RULES.glob(facts.name.split(".")[0] + ".*") if p.suffix in (".lp", ".srg")]
    policy, known = Policy.load(path), json.loads(facts.read_text())
    for name, output in list(policy.decide(known).outputs.items())[-2:]:
        result = policy.why(name, known)
        assert (result.status != "open") == output["settled"] and output.get(
            "value", result.value
        ) == result.value
        assert "#" not in result.text(None)


def test_a_choice_is_mentioned_only_where_the_name_depends_on_it():
    policy = Policy.parse(
        "%@ input n: int\n%@ output ok: bool\n%@ output a: bool\n1 { a; b } 1.\nok :- n(N), N * 2 > 9."
    )
    settled, chosen = (str(policy.why(name, {"n": 3})) for name in ("ok", "a"))
    assert "choice" not in settled and "n 3 * 2 is 6, which is at most 9" in settled
    assert chosen.startswith("In one possible case, a holds") and "leaves a choice" in chosen
