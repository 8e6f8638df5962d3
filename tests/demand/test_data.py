"""Data tables through the public interface."""

import asyncio
import pickle
import random
import threading
from collections import namedtuple
from datetime import date
from decimal import Decimal

import pytest

from asp_policy import LimitError, Policy, PolicyError
from asp_policy._model.tables import Table
from bench.documents import cases, tables

DOCUMENTS = """
%@ data member: table(user: string, team: string)
%@ data subteam: table(team: string, parent: string)
%@ data inside: table(item: string, folder: string)
%@ data shared_with: table(item: string, team: string)
%@ data owner: table(doc: string, user: string)
%@ data blocked: table(user: string)
%@ input user: string
%@ input doc: string
%@ output allowed: bool
%@ rule teams
in_team(U, T) :- member(U, T).
in_team(U, P) :- in_team(U, T), subteam(T, P).
%@ rule folders
reaches(I, T) :- shared_with(I, T).
reaches(I, T) :- inside(I, F), reaches(F, T).
%@ rule owners
entitled :- owner(D, U), user(U), doc(D).
%@ rule sharing
entitled :- owner(D, _), in_team(U, T), reaches(D, T), user(U), doc(D).
%@ rule blocking
allowed :- entitled, user(U), not blocked(U).
"""
ROWS = {
    "member": [("user_1", "web"), ("user_2", "sales"), ("user_3", "web")],
    "subteam": [("web", "staff"), ("staff", "web"), ("sales", "outside")],
    "inside": [("plan", "drafts"), ("drafts", "root"), ("root", "drafts"), ("memo", "private")],
    "shared_with": [("root", "staff")],
    "owner": [("plan", "user_4"), ("memo", "user_2")],
    "blocked": [("user_3",)],
}
PRICES = """
%@ data price: table(sku: string, amount: money(EUR), until: optional date, kind: enum(food, "dry goods"))
%@ input cart: table(sku: string, quantity: int 1..99)
%@ input budget: money(EUR)
%@ output total: money(EUR)
%@ output affordable: bool
%@ rule total
total(T) :- T = #sum { P * Q, R : cart(R, S, Q), price(S, P, _, _) }.
%@ rule budget
affordable :- total(T), budget(B), T <= B.
"""


def filled(text=DOCUMENTS, rows=ROWS):
    policy = Policy.parse(text)
    for name, some in rows.items():
        policy.data.replace(name, some)
    return policy


def asks(policy, user, doc):
    return policy.verdict("allowed", {"user": user, "doc": doc})


def names(result):
    return [rule.name for rule in result.rules]


@pytest.fixture(scope="module")
def large():
    rows = tables(20_000, users=1000)
    return filled(rows=rows), rows


def test_cycles_in_the_data_are_harmless():
    policy = filled()
    assert [asks(policy, f"user_{n}", "plan") for n in range(1, 5)] == [
        "valid",
        "invalid",
        "invalid",
        "valid",
    ]


def test_an_explanation_names_the_rows_of_one_derivation():
    result = filled().check("allowed", {"user": "user_1", "doc": "plan"})
    assert (names(result), result.minimal) == (["teams", "folders", "sharing", "blocking"], True)
    assert result.to_dict()["data"] == {
        "member": [{"user": "user_1", "team": "web"}],
        "subteam": [{"team": "web", "parent": "staff"}],
        "inside": [{"item": "drafts", "folder": "root"}, {"item": "plan", "folder": "drafts"}],
        "shared_with": [{"item": "root", "team": "staff"}],
        "owner": [{"doc": "plan", "user": "user_4"}],
    }


def test_a_refusal_names_the_row_that_blocks():
    result = filled().check("allowed", {"user": "user_3", "doc": "plan"})
    assert (result.facts, names(result)) == ({"user": "user_3"}, ["blocking"])
    assert result.data == {"blocked": [{"user": "user_3"}]}
    assert "blocked: {user: user_3}" in str(result)


def test_a_refusal_says_what_the_data_lacks():
    result = filled().check("allowed", {"user": "user_2", "doc": "plan"})
    assert {step.rule: step.details for step in result.steps} == {
        "owners": ('owner has no row with doc "plan" and user "user_2"',),
        "sharing": ('there is no T for which in_team("user_2", T) and reaches("plan", T)',),
        "blocking": ("entitled does not hold",),
    }


def test_a_policy_with_no_data_has_neither_key():
    result = Policy.parse("%@ output a: bool\na.").check("a").to_dict()
    assert "data" not in result and "data_version" not in result["policy"]


def test_an_unknown_key_is_missing():
    result = filled().check("allowed", {"user": "user_2"})
    assert (result.verdict, [item.name for item in result.missing]) == ("open", ["doc"])
    assert result.holds_when.facts == {"user": "user_2", "doc": "memo"}
    assert filled().verdict("allowed", {"user": "nobody"}) == "invalid"


@pytest.mark.parametrize("query", ["verdict", "check", "decide", "select", "why", "solve"])
def test_a_table_that_was_never_filled_is_an_error(query):
    policy = filled(rows={name: rows for name, rows in ROWS.items() if name != "blocked"})
    policy.data.add("blocked", [])
    facts = {"user": "user_3", "doc": "plan"}
    arguments = (facts,) if query in ("decide", "solve") else ("allowed", facts)
    with pytest.raises(PolicyError, match="`blocked` was never filled"):
        if query == "select":
            policy.select("allowed", {"user": "user_3"}, vary="doc")
        getattr(policy, query)(*arguments)
    with pytest.raises(PolicyError, match="`blocked` was never filled"):
        policy.data.remove("blocked", [("user_1",)])
    policy.data.replace("blocked", [])
    assert asks(policy, "user_3", "plan") == "valid"


def test_a_query_that_reads_no_unfilled_table_is_answered():
    policy = Policy.parse(DOCUMENTS + '%@ output guest: bool\nguest :- user("guest").')
    assert policy.check("guest", {"user": "guest"})


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("user_5",), r"`member\[2\]` is the list \[\"user_5\"\], which is not a row"),
        ("ab", r"`member\[2\]` is \"ab\", which is not a row"),
        (("user_5", 7), r"`member\[2\].team` is 7, but must be text"),
        (("user_5", None), r"`member\[2\]` has no `team`"),
        ({"user": "user_5", "group": "web"}, r"`member\[2\]` has no `team`"),
    ],
)
@pytest.mark.parametrize("change", ["replace", "add", "remove"])
def test_a_bad_row_is_refused_with_its_place_and_nothing_changes(change, row, message):
    policy = filled()
    before = policy.data.version
    with pytest.raises(PolicyError, match=message):
        getattr(policy.data, change)("member", [("user_1", "web"), row])
    assert policy.data.version == before


def test_rows_are_read_as_facts_are():
    Price = namedtuple("Price", "kind sku until amount")
    rows = [
        {"sku": "cafe\u0301", "amount": 2.5, "until": None, "kind": "Food", "note": "ignored"},
        Price("dry goods", "rice", date(2027, 1, 31), Decimal("1.10")),
        ("caf\u00e9", "2.50", None, "food"),
    ]
    policy = filled(PRICES, {"price": rows[:2]})
    policy.data.add("price", rows[2:])
    assert policy.data.rows("price") == [
        {"sku": "caf\u00e9", "amount": "2.50", "until": None, "kind": "food"},
        {"sku": "rice", "amount": "1.10", "until": "2027-01-31", "kind": "dry goods"},
    ]


def test_a_price_list_meets_unknown_amounts():
    policy = filled(PRICES, {"price": [(f"sku_{n}", Decimal(n) / 100, None, "food") for n in range(5000)]})
    cart = [{"sku": "sku_250", "quantity": 2}, {"sku": "sku_100"}]
    assert policy.verdict("affordable", {"cart": cart, "budget": 104}) == "valid"
    result = policy.check("affordable", {"cart": cart, "budget": "103.99"})
    assert [item.name for item in result.missing] == ["cart[2].quantity"]
    result = policy.check("total = 5", {"cart": cart[:1], "budget": 1})
    assert [row["sku"] for row in result.data["price"]] == ["sku_250"]


def test_the_version_is_that_of_the_rows_however_they_came():
    one, other = filled(), filled(rows={name: rows[::-1] for name, rows in reversed(ROWS.items())})
    version = one.check("allowed", {"user": "user_1", "doc": "plan"}).policy["data_version"]
    assert version == other.data.version
    one.data.add("blocked", [("user_1",)])
    assert one.decide({"user": "user_1", "doc": "plan"}).policy["data_version"] != version
    one.data.remove("blocked", [("user_1",), ("user_9",)])
    assert one.data.version == version


def test_a_transaction_is_seen_whole_or_never():
    policy = filled()
    with pytest.raises(KeyError), policy.data.transaction():
        policy.data.add("blocked", [("user_1",)])
        raise KeyError
    with policy.data.transaction():
        policy.data.remove("blocked", [("user_3",)])
        with pytest.raises(PolicyError), policy.data.transaction():
            policy.data.add("blocked", [("user_4",)])
            policy.data.add("blokced", [])
        assert asks(policy, "user_3", "plan") == "invalid"
    assert [asks(policy, f"user_{n}", "plan") for n in (1, 3, 4)] == ["valid"] * 3


def test_a_change_by_another_task_never_joins_a_transaction():
    policy = filled()

    async def refresh():
        with policy.data.transaction():
            await asyncio.sleep(0)
            policy.data.add("blocked", [("user_4",)])

    async def block():
        with pytest.raises(PolicyError, match="another task has a transaction open"):
            policy.data.add("blocked", [("user_1",)])

    async def both():
        await asyncio.gather(refresh(), block())

    asyncio.run(both())
    assert policy.data.rows("blocked") == [{"user": "user_3"}, {"user": "user_4"}]


def test_a_recursive_sum_of_shares_reads_only_the_owners_of_one_company():
    text = """
    %@ data listed: table(party: string)
    %@ data owns: table(owner: string, company: string, share: number(2) 0..100)
    %@ input payee: string
    %@ output ok: bool
    blocked(P) :- listed(P).
    blocked(C) :- owns(_, C, _), #sum { S, O : owns(O, C, S), blocked(O) } >= 50.
    ok :- payee(P), not blocked(P).
    """
    owns = [("a", "holding", 60), ("holding", "c", 25), ("b", "c", 25), ("d", "e", 50), ("e", "d", 50)]
    others = [(f"owner_{n}", f"company_{n}", 60) for n in range(5000)]
    policy = filled(text, {"listed": [("a",), ("b",)], "owns": owns + others})
    assert [policy.verdict("ok", {"payee": payee}) for payee in "cde"] == ["invalid", "valid", "valid"]
    result = policy.check("ok", {"payee": "c"})
    assert (result.minimal, len(result.data["owns"])) == (True, 3)


def test_readers_see_the_state_before_a_change_or_the_one_after(monkeypatch):
    """In both states user_1 may read and user_2 may not. Half a change would reverse either."""
    states = [
        {"member": [("user_1", a), ("user_2", b)], "shared_with": [("plan", a)]} for a, b in ("ab", "ba")
    ]
    policy = filled(rows=ROWS | states[0])
    versions = {filled(rows=ROWS | state).data.version for state in states}
    wrong, seen, stop = [], set(), threading.Event()

    def read():
        while not stop.is_set():
            result = policy.check("allowed", {"user": "user_1", "doc": "plan"})
            seen.add(result.policy["data_version"])
            team = result.data["member"][0]["team"]
            found = asks(policy, "user_1", "plan"), asks(policy, "user_2", "plan"), result.verdict
            readers = policy.select("allowed", {"doc": "plan"}, vary="user")
            if (found, readers) != (("valid", "invalid", "valid"), ["user_1", "user_4"]):
                wrong.append((found, readers))
            assert result.data["shared_with"][0]["team"] == team

    threads = [threading.Thread(target=read) for _ in range(3)]
    monkeypatch.setattr(threading, "excepthook", wrong.append)
    for thread in threads:
        thread.start()
    for turn in range(10**5):
        with policy.data.transaction():
            for name in states[0]:
                policy.data.remove(name, states[turn % 2][name])
                stop.wait(1e-4)
                policy.data.add(name, states[1 - turn % 2][name])
        if turn > 40 and len(seen) > 1:
            break
    stop.set()
    for thread in threads:
        thread.join()
    assert (wrong, seen) == ([], versions)


def test_a_changed_table_has_the_indexes_of_a_new_one_and_leaves_the_old_alone():
    rng, rows = random.Random(0), set()
    table = Table(3)
    for positions in (0,), (0, 2), (1,):
        table.index(positions)

    def contents(table):
        shards = (shard for at in [(0,), (0, 2), (1,)] for shard in table.index(at))
        return set(table), table.checksum, [{key: sorted(some) for key, some in s.items()} for s in shards]

    for _ in range(30):
        added, gone = ({tuple(rng.choices(range(3), k=3)) for _ in range(4)} for _ in range(2))
        old, before = table, contents(table)
        table, rows = table.changed(added).changed((), gone), (rows | added) - gone
        assert contents(table) == contents(pickle.loads(pickle.dumps(Table(3, rows))))
        assert contents(old) == before


def test_a_constraint_over_data_alone_follows_changes_and_names_its_row(large):
    rows = large[1]
    policy = filled(DOCUMENTS + "%@ rule known\n:- blocked(U), not member(U, _).", rows)
    facts = cases(rows, 5)[4]
    assert policy.verdict("allowed", facts) == "valid"
    policy.data.add("blocked", [("stranger",)])
    result = policy.check("allowed", facts)
    assert (result.verdict, names(result)) == ("inconsistent", ["known"])
    assert result.data == {"blocked": [{"user": "stranger"}]}


def test_a_fault_in_a_row_that_the_case_does_not_read_is_still_a_fault():
    text = "%@ data size: table(sku: string, units: int)\n%@ input sku: string\n%@ output ok: bool\n"
    text += "%@ rule share\nshare(S, 100 / N) :- size(S, N).\nok :- sku(S), share(S, X), X > 1."
    policy = filled(text, {"size": [("a", 5)]})
    assert policy.verdict("ok", {"sku": "a"}) == "valid"
    policy.data.add("size", [("b", 0)])
    with pytest.raises(PolicyError, match="rule `share` divides by zero"):
        policy.verdict("ok", {"sku": "a"})


@pytest.mark.parametrize(
    "body", ["1 / N > 0, 2 / N > 0", "A = 1 / N, B = 2 / N, A < B", "1 / N > 0, 1..N / N = 1"]
)
@pytest.mark.parametrize("facts", [{"flag": True}, {}])
def test_two_faults_do_not_hide_each_other(body, facts):
    text = "%@ data size: table(units: int)\n%@ input flag: bool\n%@ output ok: bool\n"
    policy = filled(f"{text}big :- size(N), {body}.\nok :- flag, not big.", {"size": [(0,)]})
    with pytest.raises(PolicyError, match="divides by zero"):
        policy.verdict("ok", facts)


@pytest.mark.parametrize("rows", [[("a", 1), ("a", 2)], [("a", 10)]])
def test_an_output_that_the_rows_make_wrong_is_a_fault(rows):
    text = "%@ data size: table(sku: string, units: int)\n%@ input sku: string\n%@ output units: int 0..9\n"
    policy = filled(text + "%@ rule lookup\nunits(N) :- sku(S), size(S, N).", {"size": rows})
    with pytest.raises(PolicyError, match="rule `lookup` gives `units` a value"):
        policy.verdict("units > 0", {"sku": "a"})


def test_an_atom_with_its_classical_negation_is_inconsistent():
    policy = filled(DOCUMENTS + "-entitled :- user(U), blocked(U).")
    assert asks(policy, "user_3", "plan") == "inconsistent"


def test_a_rule_that_computes_a_key_is_cited():
    text = "%@ data closed: table(day: date)\n%@ input sent: date\n%@ output late: bool\n"
    text += "%@ rule arrival\narrives(D + 2) :- sent(D).\n%@ rule closed\nlate :- arrives(D), closed(D)."
    result = filled(text, {"closed": [("2026-12-25",)]}).check("late", {"sent": "2026-12-01"})
    assert (result.verdict, names(result)) == ("invalid", ["arrival", "closed"])


def test_a_recursion_with_no_end_meets_the_time_limit():
    text = DOCUMENTS + "%@ output deep: bool\ndepth(I, 0) :- shared_with(I, _).\n"
    text += "depth(I, N + 1) :- inside(I, F), depth(F, N).\ndeep :- doc(D), depth(D, N), N < 0."
    policy = filled(text)
    assert [policy.verdict("deep", {"doc": "plan"}, timeout=0.1) for _ in range(2)] == ["undecided"] * 2


def test_a_long_chain_in_the_data_takes_no_stack():
    policy = filled(
        rows=ROWS
        | {"inside": [("plan", "0"), *((f"{n}", f"{n + 1}") for n in range(5000)), ("5000", "root")]}
    )
    assert asks(policy, "user_1", "plan") == "valid"


def test_a_long_chain_of_rules_is_answered():
    chain = "".join(f"step{n + 1}(U) :- step{n}(U).\n" for n in range(400))
    text = f"{DOCUMENTS}%@ output far: bool\nstep0(U) :- blocked(U).\n{chain}far :- user(U), step400(U)."
    policy = filled(text)
    assert [policy.verdict("far", {"user": user}) for user in ("user_3", "user_1")] == ["valid", "invalid"]


def test_large_data_with_unknown_keys_is_open_by_example(large):
    policy, _ = large
    for facts, missing in ({"user": "user_1"}, ["doc"]), ({}, ["user", "doc"]):
        result = policy.check("allowed", facts)
        assert (result.verdict, [item.name for item in result.missing]) == ("open", missing)
        assert policy.verdict("allowed", result.holds_when.facts) == "valid"
        assert policy.verdict("allowed", result.fails_when.facts) == "invalid"
    assert policy.verdict("allowed", {"user": "user_0"}) == "invalid"


def test_select_on_large_data_agrees_with_asking_about_each(large):
    policy, rows = large
    readable = sorted(doc for doc, _ in rows["owner"] if asks(policy, "user_1", doc) == "valid")
    assert readable and policy.select("allowed", {"user": "user_1"}, vary="doc") == readable


def test_why_looks_up_the_rows_that_show_a_failure(large):
    policy, rows = large
    result = policy.why("allowed", facts := cases(rows, 2)[1])
    assert result.value is False and len(result.steps) < 500
    held = {step.atom for step in result.steps if step.holds}
    teams = [team for user, team in rows["member"] if user == facts["user"]]
    assert {f'in_team("{facts["user"]}","{team}")' for team in teams} <= held


def test_long_background_facts_take_the_same_path_and_are_never_cited():
    listed = " ".join(f'listed("id_{n}", {n % 7}).' for n in range(3000))
    text = f"{listed}\n%@ input id: string\n%@ output risky: bool\n"
    text += "%@ rule risk\nrisky :- id(I), listed(I, N), N > 5."
    policy = Policy.parse(text)
    result = policy.check("risky", {"id": "id_2995"})
    assert (result.verdict, names(result), result.data) == ("valid", ["risk"], None)
    assert policy.verdict("risky", {"id": "id_2996"}) == "invalid"
    assert policy.select("risky", vary="id") == sorted(f"id_{n}" for n in range(6, 3000, 7))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('blocked("user_1").', "`blocked` is a data table, so it cannot be in a rule's head"),
        (":- member(1, U, T).", "the data table `member` takes 2 arguments, not 3"),
        (":- member(U, staff).", "staff"),
        ("%@ data flag: bool", "data is a table"),
        ("%@ data user: table(name: string)", "`user` is declared twice"),
        ('%@ input more: bool file "more.csv"', "only a data table takes `file`"),
    ],
)
def test_mistakes_are_refused_at_load(line, message):
    with pytest.raises(PolicyError, match=message):
        Policy.parse(f"{DOCUMENTS}%@ rule more\n:- user(U), doc(U).\n{line}")


class TestSelect:
    LIMITS = """
    %@ input cost: money(EUR) 0..
    %@ input days: int
    %@ input tier: enum(silver, gold, basic)
    %@ input code: string
    %@ input signed: bool
    %@ output ok: bool
    refused :- cost(C), C > 0.03, not signed.
    refused :- days(D), D < -2.
    refused :- days(D), D > 1, not tier(gold).
    refused :- code("void").
    ok :- not refused.
    """

    @pytest.mark.parametrize(
        ("vary", "facts", "values"),
        [
            ("cost", {"days": 0, "code": "a"}, ["0.00", "0.01", "0.02", "0.03"]),
            ("cost", {"code": "a"}, []),
            ("days", {"cost": 0, "code": "a"}, [-2, -1, 0, 1]),
            ("tier", {"cost": 0, "code": "a", "days": 1}, ["basic", "gold", "silver"]),
            ("signed", {"cost": 1, "code": "a", "days": 1}, [True]),
        ],
    )
    def test_it_needs_no_data(self, vary, facts, values):
        assert Policy.parse(self.LIMITS).select("ok", facts, vary=vary) == values

    @pytest.mark.parametrize("vary", ["cost", "days", "code"])
    def test_it_raises_if_there_is_no_end(self, vary):
        facts = {"cost": 0, "days": 0, "tier": "gold", "code": "a", "signed": True}
        del facts[vary]
        with pytest.raises(PolicyError, match=f"there is no end to the values of `{vary}`"):
            Policy.parse(self.LIMITS).select("ok", facts, vary=vary)

    def test_given_narrows_the_values(self):
        policy, facts = Policy.parse(self.LIMITS), {"cost": 0, "days": 0}
        assert policy.select("ok", facts, vary="code", given='code in ("void", "b")') == ["b"]
        assert policy.select("not ok", facts, vary="code") == ["void"]

    def test_it_raises_where_it_cannot_list_them(self):
        policy = Policy.parse(
            '%@ input code: string\n%@ output ok: bool\nok :- code(C), @like(C, "a*") = true.'
        )
        with pytest.raises(LimitError, match="the values of `code` cannot be listed"):
            policy.select("ok", vary="code")
