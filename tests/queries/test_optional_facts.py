"""Optional facts in each feature: null says that there is none, and what is left out or blank is unknown."""

import io
import json
import re
import sqlite3
from decimal import Decimal

import polars as pl
import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Guard, Interview, Policy, PolicyError, batch, graph, replay, review
from asp_policy._base.limits import Budget
from asp_policy._cli.commands import main
from asp_policy._model.fact_text import load_facts, parse_setting
from asp_policy._policy import engine_of
from asp_policy._server.queries import _with_answers
from asp_policy._service.describing import description
from asp_policy._service.queries import step
from asp_policy._verify.cases import read_fact
from asp_policy.oracles import NONE, SQL, Answers, Terminal

ACCOUNT = """
%@ input cancelled: optional date "When was it cancelled?"
%@ input debt: optional money(EUR) "What is owed?"
%@ output active: bool
%@ rule running "An account is active until it is cancelled, unless more than 100 is owed."
active :- not cancelled(_), not indebted.
%@ rule debt "More than 100 is owed."
indebted :- debt(D), D > 100.
"""
BILLS = """
%@ input bills: table(amount: int 0..9, paid: optional date)
%@ output settled: bool
%@ output copy: table(number: int, paid: optional date)
settled :- bills_paid(R, _) : bills_row(R).
copy(R, D) :- bills(R, _, D).
"""
CLEAR = {"cancelled": None, "debt": None}


@pytest.fixture(scope="module")
def account():
    return Policy.parse(ACCOUNT)


def flag_policy(kind="optional bool"):
    return Policy.parse(f"%@ input a: {kind}\n%@ input b: {kind}\n%@ output ok: bool\nok :- not a, not b.")


def test_none_is_cited_and_left_out_is_asked_for(account):
    assert account.check("active", CLEAR).facts == CLEAR
    result = account.check("active", {"debt": None})
    assert [item.name for item in result.missing] == ["cancelled"]
    assert (result.holds_when.facts, result.valid_if) == (CLEAR, "cancelled = null")
    assert account.check("active", {"cancelled": None}).valid_if == "debt = null or debt <= 100.00"


def test_a_comparison_with_none_fails_either_way(account):
    for claim in "debt > 5", "not debt > 5", "debt != 5", "debt in (1, 2)", "debt != null":
        assert account.verdict(claim, CLEAR) == "invalid"
    assert "debt has no value here" in str(account.check("debt > 5", CLEAR))
    assert account.verdict("debt != null", {}, given="not debt > 5") == "valid"


@pytest.mark.parametrize(
    ("claim", "holds_for"),
    [
        ("a", [True]),
        ("not a", [False, None]),
        ("a = false", [False]),
        ("a != true", [False]),
        ("a = null", [None]),
        ("a = b", [False]),
        ("a != b", [True]),
    ],
)
def test_claims_tell_false_from_none(claim, holds_for):
    policy = flag_policy()
    assert [a for a in (True, False, None) if policy.verdict(claim, {"a": a, "b": False})] == holds_for


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("%@ input s: optional set(a, b)", "a set cannot be optional"),
        ("%@ input d: optional date\np :- d(null).", "not d\\(_\\)"),
        ("%@ input t: table(d: optional date)\np :- t_d(_, null).", "not t_d\\(Row, _\\)"),
        ("%@ input t: table(d: date)\np :- t(_, null).", "null"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(PolicyError, match=words):
        Policy.parse(text)


def test_optional_is_no_reserved_name():
    policy = Policy.parse("%@ input optional: table(optional: optional enum(optional, needed))")
    assert policy.verdict("optional(1, null)", {"optional": [{"optional": None}]}) == "valid"


def test_rows_hold_null():
    policy = Policy.parse(BILLS)
    outputs = policy.decide({"bills": [{"paid": "2026-01-31"}, {"paid": None}]}).outputs
    assert outputs["settled"]["value"] is False
    assert outputs["copy"]["value"] == [{"number": 1, "paid": "2026-01-31"}, {"number": 2, "paid": None}]
    assert policy.verdict("copy(1, null)", {"bills": [{"paid": None}]}) == "valid"
    assert policy.verdict("copy(1, null)", {"bills": [{}]}) == "open"
    assert policy.check("settled", {}).verdict == "open"


def test_an_omitted_table_may_hold_a_null_that_breaks_a_rule():
    head = "%@ input t: table(n: optional int)\n%@ output ok: bool\nok.\n"
    assert Policy.parse(head + "big :- t(_, N), N > 3.").verdict("ok", {}) == "open"
    assert Policy.parse(head + "big :- t_n(_, N), N > 3.").verdict("ok", {}) == "valid"


def test_none_may_shape_the_program():
    policy = Policy.parse(
        "%@ input n: optional int 0..200\n%@ input s: optional string\n"
        "%@ output size: int\n%@ output long: bool\n"
        "p(1..N) :- n(N).\nsize(C) :- C = #count { X : p(X) }.\nlong :- s(S), @length(S) > 2."
    )
    assert policy.verdict("size = 0 and not long", {"n": None, "s": None}) == "valid"
    assert policy.verdict("n = null implies size = 0", {"s": None}) == "valid"


def test_an_unbounded_number_stays_unbounded():
    policy = Policy.parse("%@ input x: optional int\n%@ output y: int\ny(X * X * X * X * X) :- x(X).")
    assert policy.verdict("y = null", {"x": None}) == "valid"
    policy = Policy.parse(
        "%@ input x: optional int\n%@ output y: int\ny(X) :- x(X).\n#minimize { X : x(X) }."
    )
    extent = policy.decide({}).outputs["y"]
    assert (extent["min"], extent["max"], extent["may_be_null"]) == (None, None, True)
    assert policy.solve({}, vary=["x"]).status == "unbounded"


def test_solve_finds_none_once():
    policy = Policy.parse("%@ input x: optional number 0..1\n%@ input e: optional enum(a)")
    solutions = policy.solve({}, goal="x = null", vary=["x", "e"], limit=5).solutions
    assert sorted((s.facts for s in solutions), key=str) == [{"x": None, "e": "a"}, {"x": None, "e": None}]


def test_suggest_changes_to_none_and_from_it(account):
    def change(claim, facts, name):
        return account.suggest(claim, facts, vary=[name]).suggestions[0].facts[name]

    assert change("active", CLEAR | {"cancelled": "2026-01-31"}, "cancelled") is None
    assert change("active", CLEAR | {"debt": 120}, "debt") == "100.00"
    assert 100 < Decimal(change("not active", CLEAR, "debt")) < 10**6


@pytest.mark.parametrize("kind", ["bool", "int 0..5", "string", "enum(x, y)"])
def test_diff_tells_optional_from_plain(kind):
    for old, new, case in (
        (f"%@ input a: {kind}", f"%@ input a: optional {kind}", {"a": None}),
        (f"%@ input t: table(a: {kind})", f"%@ input t: table(a: optional {kind})", {"t": [{"a": None}]}),
    ):
        old, new = (Policy.parse(f"{text}\n%@ output ok: bool\nok.") for text in (old, new))
        result = old.diff(new)
        assert result.equivalent is False and [d.facts for d in result.differences] == [case]
        assert "optional" in str(result)


def test_diff_finds_what_only_none_shows(account):
    other = Policy.parse(ACCOUNT.replace("not indebted", "debt(D), D <= 100"))
    assert [d.facts for d in account.diff(other).differences] == [CLEAR]


def test_lint_finds_a_null_cell_that_is_ordered(account):
    assert not account.lint().findings
    policy = Policy.parse("%@ input t: table(n: optional int)\n%@ output big: bool\nbig :- t(_, N), N > 3.")
    assert "fault" in [finding.code for finding in policy.lint().findings]


def test_generated_cases_have_none_and_pass(tmp_path):
    for name, text in ("account", ACCOUNT), ("bills", BILLS):
        (path := tmp_path / f"{name}.lp").write_text(text)
        output = path.with_suffix(".cases.yaml")
        assert (
            not CliRunner().invoke(main, ["test", str(path), "--generate", "--output", str(output)]).exit_code
        )
        cases = output.read_text()
        assert "null" in cases and "0000000" not in cases and "1000-01" not in cases
        assert CliRunner().invoke(main, ["test", str(path)]).exit_code == 0


@pytest.mark.parametrize(
    ("text", "verdict"), [("null", "valid"), ("~", "valid"), ("", "open"), ("'#N/A'", None), ("\\N", "open")]
)
def test_yaml(account, tmp_path, text, verdict):
    (path := tmp_path / "facts.yaml").write_text(f"debt: null\ncancelled: {text}\n")
    facts = load_facts(str(path), engine_of(account).model, Budget())
    if verdict is None:
        with pytest.raises(PolicyError, match="or null if there is none"):
            account.verdict("active", facts)
    else:
        assert account.verdict("active", facts) == verdict


@pytest.mark.parametrize(("text", "verdict"), [("null", "valid"), ("#N/A", "open")])
def test_a_setting(account, text, verdict):
    setting = parse_setting(f"cancelled={text}", engine_of(account).model)
    assert account.verdict("active", CLEAR | dict([setting])) == verdict


def test_a_blank_cell_is_unknown(account, tmp_path):
    (path := tmp_path / "cases.csv").write_text("cancelled,debt\n" + "null,NULL\n,5\nnull,\nnull,#N/A\n" * 30)
    assert batch(account, path, "active")["verdict"].to_list() == ["valid", "open", "open", "open"] * 30
    frame = pl.DataFrame({"cancelled": ["null"] * 3, "debt": [5.0, None, float("nan")]})
    assert batch(account, frame, "active")["verdict"].to_list() == ["valid", "open", "open"]
    frame = pl.DataFrame({"bills": [[{"amount": 1, "paid": "2026-01-31"}], [{"amount": 1, "paid": None}]]})
    assert batch(Policy.parse(BILLS), frame, "settled")["verdict"].to_list() == ["valid", "open"]


def test_an_oracle_says_none_with_a_value_of_its_own(account, tmp_path):
    assert Interview(account, "active").run(lambda question: None).result.verdict == "open"
    assert Interview(account, "active").run(Answers({"debt": None})).result.verdict == "open"
    trace = tmp_path / "trace.json"
    result = Interview(account, "active", trace=trace).run(Answers(CLEAR))
    assert result and {entry["name"]: entry["value"] for entry in result.to_dict()["asked"]} == CLEAR
    assert "NONE" in str(result) and "NONE" in str(graph(account, trace=trace))
    assert Interview(account, "active", trace=trace).run(Answers(CLEAR))
    replayed = replay(account, trace)
    assert replayed and not replayed.differences
    plain = Policy.parse(ACCOUNT.replace("optional money", "money"))
    assert [item.name for item in replay(plain, trace).to_ask] == ["debt"]


def test_none_does_not_answer_a_plain_question():
    with pytest.raises(PolicyError, match="`a` is none"):
        Interview(flag_policy("bool"), "ok").answer("a", NONE)
    with pytest.raises(PolicyError, match="`e` is none"):
        Policy.parse("%@ input e: enum(none, some)").verdict("e = none", {"e": NONE})


def test_the_built_in_oracles(account):
    shown = io.StringIO()
    assert Interview(account, "active").run(Terminal(input=io.StringIO("why\nnone\nnull\n"), output=shown))
    assert "or none, if there is none" in shown.getvalue() and "If there is none" in shown.getvalue()
    database = sqlite3.connect(":memory:")
    for query, verdict in ("SELECT NULL", "valid"), ("SELECT NULL WHERE 0", "open"):
        oracle = SQL(database, dict.fromkeys(CLEAR, query))
        assert Interview(account, "active").run(oracle).result.verdict == verdict
    database.close()


def test_none_has_a_likelihood(account, tmp_path):
    for rare, first in ("debt", "cancelled"), ("cancelled", "debt"):
        likelihoods = {rare: {"null": 0.99}, first: {None: 0.01}}
        interview = Interview(account, "active", likelihoods=likelihoods, trace=tmp_path / rare)
        assert interview.questions()[0].name == first
        assert json.loads((tmp_path / rare).read_text())["likelihoods"][first] == {"null": 0.01}


def test_the_services(account):
    assert description(engine_of(account).model)["inputs"][0]["optional"]
    assert step(account, claim="active").to_dict()["questions"][0]["optional"]
    answers = [{"name": name, "value": None} for name in CLEAR]
    assert not step(account, answers, claim="active").result
    assert step(account, [answer | {"none": True} for answer in answers], claim="active").result
    mixed = step(account, [answers[0], answers[1] | {"none": True}], claim="active").to_dict()
    assert _with_answers(engine_of(account).model, {}, mixed["answers"]) == {"debt": None}  # as it is logged


def test_a_guard_takes_none_for_a_value(account):
    guard = Guard(account)

    @guard.tool("active", arguments=["debt"], lookup={"cancelled": lambda call: NONE})
    def free(debt=None):
        return "done"

    @guard.tool("active", arguments=["debt"], facts=CLEAR)
    def checked(debt=None):
        return "done"

    assert free() == checked() == "done"
    assert "contradict" in checked(5)


@pytest.mark.parametrize("several", [False, True])
def test_a_lookup_that_finds_no_record_leaves_it_unknown(account, several):
    records = {}

    def cancelled(call):
        return records.get("cancelled")

    lookup = (lambda call: {"cancelled": cancelled(call)}) if several else {"cancelled": cancelled}

    @Guard(account).tool("active", arguments=["cancelled"], facts={"debt": None}, lookup=lookup)
    def renew(cancelled=None):  # nor may the agent's None fill the gap
        return "done"

    for _ in range(3):
        assert [item.name for item in renew().result.missing] == ["cancelled"]
    records["cancelled"] = NONE
    assert [renew() for _ in range(3)] == ["done"] * 3
    records.clear()
    assert renew().verdict == "open"


def test_verify_tells_none_from_unknown():
    model = engine_of(flag_policy()).model
    assert (read_fact(model, "a", None), read_fact(model, "a", "null")) == (None, NONE)


def test_a_path_through_null_is_unknown_and_one_to_null_is_none():
    policy = Policy.parse(
        '%@ input due: optional date from "plan.due"\n'
        '%@ input t: table(paid: optional bool from "state.paid")'
    )
    for plan, verdict in ({"due": None}, "valid"), ({}, "open"), (None, "open"):
        assert policy.verdict("due = null", {"plan": plan}) == verdict
    rows = [{"t": [{"state": {"paid": paid}}]} for paid in (True, None)]
    assert policy.verdict("t(1, null)", rows[1]) == "valid"
    assert batch(policy, pl.DataFrame(rows), "t(1, null)")["verdict"].to_list() == ["invalid", "open"]


def test_the_log_keeps_none(account, tmp_path):
    with DecisionLog(tmp_path / "log.db") as log:
        Guard(account, log=log).tool("active", facts=CLEAR, name="renew")(lambda: None)()
        assert [decision.facts for decision in log.search()] == [CLEAR]
        assert log.replay(account)


def test_the_review_page_tells_none_from_unknown(tmp_path):
    (path := tmp_path / "account.lp").write_text(ACCOUNT)
    path.with_suffix(".cases.yaml").write_text(
        "format: 1\ncases:\n  - {name: one, facts: {cancelled: null}, claim: active, verdict: open}\n"
    )
    review(Policy.load(path), output=tmp_path / "page.html")
    text = re.sub(r"<[^>]*>", "", (tmp_path / "page.html").read_text())
    assert "cancelled: none" in text and "debt: unknown" in text
