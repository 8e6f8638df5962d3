import pytest

from asp_policy import Policy, PolicyError, graph

HEAD = """
%@ input items: table(price: money(EUR) 0.., qty: int 1.., gift: bool)
%@ output ok: bool
"""
ORDER = (
    HEAD
    + """
%@ rule large "Orders from 50 euros."
ok :- #sum { P * Q, R : items_price(R, P), items_qty(R, Q) } >= 50.
%@ rule third "A third item that is a gift."
ok :- items_row(3), items_gift(3, true).
"""
)


def test_only_the_cells_that_are_read_matter():
    policy = Policy.parse(ORDER)
    result = policy.check("ok", {"items": [{"price": 12.5, "qty": 2, "gift": False}] * 2})
    assert result and result.facts == {"items": [{"price": "12.50", "qty": 2}] * 2}
    assert [rule.name for rule in result.rules] == ["large"]
    assert [item.name for item in policy.check("ok", {"items": [{"price": 1}]}).missing] == ["items[1].qty"]


def test_they_mean_what_the_rows_do():
    rows = "ok :- #sum { P * Q, R : items(R, P, Q, _) } >= 50.\nok :- items(3, _, _, true)."
    one, other = Policy.parse(ORDER), Policy.parse(HEAD + rows)
    for items in [], [{}], [{"price": 50}], [{"price": 0}] * 3, [{}, {}, {"gift": True}]:
        assert one.verdict("ok", {"items": items}) == other.verdict("ok", {"items": items})


@pytest.mark.parametrize("own", ["items_qty(1, 7).", "#defined items_qty/2."])
def test_the_policys_own_predicate_comes_first(own):
    policy = Policy.parse(f"{HEAD}{own}\nok :- items_qty(1, 2).")
    assert policy.verdict("ok", {"items": [{"qty": 2}]}) == "invalid"


def test_another_arity_does_not_hide_one():
    policy = Policy.parse(f"{HEAD}%@ input items_qty: int\nok :- items_qty(_, N), items_qty(N).")
    assert policy.verdict("ok", {"items": [{"qty": 2}], "items_qty": 2}) == "valid"
    assert policy.check("ok", {"items": [{"qty": 2}], "items_qty": 3}).verdict == "invalid"


def test_a_name_that_two_tables_offer_is_refused_only_where_it_is_read():
    tables = "%@ input a: table(b_c: int)\n%@ input a_b: table(c: int)\n%@ output ok: bool\n"
    assert Policy.parse(tables + "ok :- a_row(1).").verdict("ok", {"a": [{}]}) == "valid"
    with pytest.raises(PolicyError, match="could be the column `b_c` of `a` or the column `c` of `a_b`"):
        Policy.parse(tables + "ok :- a_b_c(1, 2).")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("items_prise(_, 1)", "did you mean `items_price`"),
        ("items_price(1)", "takes 2 arguments"),
        ('items_qty(_, "2")', "the column `qty` of `items`"),
    ],
)
def test_slips(body, words):
    with pytest.raises(PolicyError, match=words):
        Policy.parse(f"{HEAD}ok :- {body}.")


def test_they_are_no_rules_of_their_own():
    policy = Policy.parse(ORDER)
    assert "items_" not in str(graph(policy))
    assert not policy.lint().findings
    assert {cost.name for cost in policy.profile("ok", {"items": [{}]}).rules} == {"large", "third"}
