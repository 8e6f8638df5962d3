"""The features of a policy that has data tables."""

import gc
import json
import weakref
from pathlib import Path

import polars as pl
import pytest

from asp_policy import DecisionLog, Guard, Interview, Policy, PolicyError, batch, review
from asp_policy._mcp.tools import Clock, PolicyStore, Tools
from asp_policy._policy import engine_of
from asp_policy._service.queries import QuerySettings
from tests.data.test_filling import BLOCKING, run

DOCUMENTS = Path(__file__).parents[2] / "rules/documents.lp"
TEXT = BLOCKING.replace("FILE", "")
ANN = {"user": "ann"}
CART = """%@ data price: table(sku: string, price: money(EUR))
%@ input cart: table(sku: string, quantity: int 1..9)
%@ output total: money(EUR)
total(T) :- T = #sum { P * Q, R : cart(R, S, Q), price(S, P) }.
"""


def blocking(*users, text=TEXT):
    return Policy.parse(text, data={"blocked": [(user,) for user in users]})


def test_select_as_a_command_and_a_tool():
    command = "select", DOCUMENTS, "--claim", "allowed", "--vary", "doc", "--set"
    assert run(*command, "user=user_1").stdout == "budget\nhandbook\nsalaries\n"
    nobody = run(*command, "user=user_4")
    assert (nobody.exit_code, nobody.stdout) == (0, "")
    late = run(*command, "user=user_1", "--timeout", "1e-9")
    assert (late.exit_code, late.stdout) == (5, "")
    tools = Tools(PolicyStore([Policy.load(DOCUMENTS)]), QuerySettings(), Clock(60, 1000))
    reply = tools("select", {"claim": "allowed", "vary": "doc", "facts": {"user": "user_3"}})
    assert reply.data == json.loads(run(*command, "user=user_3", "--json").stdout)
    assert reply.data["values"] == ["handbook", "notes", "runbook"]
    assert {table["name"]: table["rows"] for table in tools("describe", {}).data["data"]}["owner"] == 5


def test_a_sum_over_data_needs_its_key():
    policy = Policy.parse(CART, data={"price": [("a", "19.99")]})
    cart = [{"sku": "a", "quantity": 1}] * 2
    assert policy.decide({"cart": cart}).outputs["total"]["value"] == "39.98"
    for keyless in "P : price(S, P)", "P * Q : cart(R, S, Q), price(S, P)":
        with pytest.raises(PolicyError, match="count once"):
            Policy.parse(CART.replace("P * Q, R : cart(R, S, Q), price(S, P)", keyless))


def test_diff_reads_each_sides_rows():
    lax = TEXT.replace(", not blocked(U)", ", U = U")
    wider = TEXT.replace("(user: string)", "(user: string, why: string)").replace(
        "blocked(U)", "blocked(U, _)"
    )
    assert blocking("ann").diff(blocking("ann")).equivalent
    assert blocking("ann").diff(blocking(text=lax)).differences[0].facts == ANN
    refilled = blocking("bob").diff(blocking("bob", "ann"))
    assert (refilled.differences[0].facts, refilled.changes[0].change) == (ANN, "refilled")
    retyped = blocking("ann").diff(Policy.parse(wider, data={"blocked": [("ann", "fraud")]}))
    assert (retyped.equivalent, retyped.changes[0].change) == (True, "retyped")
    renamed = Policy.parse(TEXT.replace("blocked", "barred"), data={"barred": [("bob",)]})
    assert blocking("ann").diff(renamed).equivalent is False
    with pytest.raises(PolicyError, match="never filled"):
        blocking("ann").diff(Policy.parse(TEXT))


def test_data_goes_to_each_policy_that_declares_it(tmp_path):
    (tmp_path / "new.lp").write_text(TEXT)
    (tmp_path / "old.lp").write_text(TEXT.partition("\n")[2].replace("not blocked(U)", 'U != "ann"'))
    for rows, status in ("ann", 0), ("bob", 1):
        (tmp_path / "a.csv").write_text(f"user\n{rows}\n")
        result = run("diff", tmp_path / "old.lp", tmp_path / "new.lp", "--data", f"blocked={tmp_path}/a.csv")
        assert result.exit_code == status, result.output


def test_lint_says_what_it_cannot_check():
    result = Policy.parse(TEXT).lint()
    assert [(finding.code, finding.line) for finding in result.findings] == [("unchecked", 1)]
    assert "never filled" in str(result)
    assert not blocking("ann").lint().findings
    idle = blocking(text=TEXT.replace("not blocked", "blocked")).lint().findings
    assert "dead-rule" in {finding.code for finding in idle}
    assert all("with the data as it is now" in finding.message for finding in idle)


def test_a_case_file_gives_data(tmp_path):
    (path := tmp_path / "a.cases.yaml").write_text("""format: 1
data: {blocked: [[007]]}
cases:
- {name: file, facts: {user: "007"}, outputs: {allowed: false}}
- {name: own, data: {blocked: []}, facts: {user: "007"}, outputs: {allowed: true}}
- {name: after, facts: {user: "007"}, outputs: {allowed: false}}
""")
    assert Policy.parse(TEXT).test(path)
    assert blocking("ann").test(path)
    path.write_text(path.read_text().replace("[]", "[{user: null}]"))
    with pytest.raises(PolicyError, match=r"a\.cases\.yaml:5"):
        blocking().test(path)


def test_the_log_keeps_the_version_and_no_rows(tmp_path):
    policy = blocking("bob")
    first, table = policy.data.version, weakref.ref(engine_of(policy).model.filled["blocked"])
    with DecisionLog(tmp_path / "log") as log:
        assert log.verdict(policy, "allowed", ANN) == "valid"
        assert log.replay(policy).other_data is None
        policy.data.replace("blocked", [("ann",)])
        assert log.check(policy, "allowed", ANN).verdict == "invalid"
        assert [decision.data_version for decision in log.search()] == [policy.data.version, first]
        replayed = log.replay(policy)
    assert (replayed.same, replayed.other_data, replayed.changed[0].detail) == (1, 1, "the data has changed")
    gc.collect()
    assert table() is None


def test_a_logged_verdict_is_of_the_version_that_it_names(tmp_path):
    policy = blocking()
    before = policy.data.version

    with DecisionLog(tmp_path / "log") as log:
        log._expect = lambda model: policy.data.add("blocked", [("ann",)])
        assert log.verdict(policy, "allowed", ANN) == "valid"
        assert log.search()[0].data_version == before != policy.data.version


def test_the_guard_and_an_interview_see_a_change():
    policy = blocking()
    guard = Guard(policy)
    guard.tool(claim="allowed", name="read")(lambda user: "read")
    interview = Interview(policy, "allowed", facts=ANN)
    assert (guard.call("read", ANN), interview.result().result.verdict) == ("read", "valid")
    policy.data.add("blocked", [("ann",)])
    assert guard.call("read", ANN) != "read"
    assert interview.result().result.verdict == "invalid"


@pytest.mark.parametrize("workers", [1, 2])
def test_a_batch_is_judged_on_one_state(workers):
    policy, cases = blocking("ann"), pl.DataFrame({"user": ["ann", "bob", None] * 50})
    meanwhile = lambda *_: policy.data.replace("blocked", [])  # noqa: E731
    judged = batch(policy, cases, "allowed", workers=workers, progress=meanwhile)
    assert judged["verdict"].to_list() == ["invalid", "valid", "open"] * 50
    with pytest.raises(PolicyError, match="never filled"):
        batch(Policy.parse(TEXT), cases, "allowed")


def test_the_review_page_shows_data_as_data():
    page = review(Policy.load(DOCUMENTS))
    assert "Data that all cases share" in page
    assert "never applies" not in page
    assert "with rows of its own for blocked" in page
