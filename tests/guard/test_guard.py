"""Only `valid` runs a tool."""

import asyncio
import functools
import inspect
import json
import pickle
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest

from asp_policy import DecisionLog, Guard, Policy, PolicyError, Refusal
from tests.loopback import KEY, Raw

TEXT = """
%@ policy refunds
%@ input amount: money(EUR) 0.. "How much is to be refunded?"
%@ input approved: bool "Has a manager approved it?"
%@ input so_far: money(EUR) 0..
%@ output may_refund: bool
%@ rule large "A refund above 50 needs a manager's approval."
stopped :- amount(A), A > 50, not approved.
%@ rule total "Refunds add up to 100 at most."
stopped :- amount(A), so_far(S), A + S > 100.
%@ assume otherwise
may_refund :- not stopped.
"""
POLICY = Policy.parse(TEXT)


def so_far(call):
    return {"so_far": sum(past.arguments["amount"] for past in call.history if past.tool == "refund")}


class Shop:
    """One tool, as a sync or an async function."""

    def __init__(self, is_async, lookup=(), guard=None, **options):
        self.guard, self.paid = guard or Guard(POLICY), []

        def refund(amount=70, **extra):
            self.paid.append(amount)
            return "done"

        async def refund_async(amount=70, **extra):
            return refund(amount)

        options = {"arguments": ["amount"], "lookup": [so_far, *lookup], "name": "refund"} | options
        self.tool = self.guard.tool("may_refund", **options)(refund_async if is_async else refund)

    def __call__(self, *args, **kwargs):
        result = self.tool(*args, **kwargs)
        return asyncio.run(result) if inspect.isawaitable(result) else result


@pytest.fixture(params=[False, True], ids=["sync", "async"])
def shop(request):
    return lambda *args, **options: Shop(request.param, *args, **options)


@pytest.fixture
def log(tmp_path):
    with DecisionLog(tmp_path / "log.db") as log:
        yield log


def test_valid_runs_and_invalid_names_the_rule_and_the_values(shop):
    refund = shop([lambda call: {"approved": False}])
    assert refund(50) == "done"
    refused = refund(amount=50.01)
    assert isinstance(refused, Refusal) and not refused and refused.verdict == "invalid"
    assert "amount = 50.01" in refused and "Refunds add up" in refused
    assert refund.paid == [50]
    assert pickle.loads(pickle.dumps(refused)).result == refused.result


def test_open_asks_and_the_application_answers(shop):
    refund = shop()
    with refund.guard.conversation() as conversation:
        refused = refund()  # with its default amount
        assert refused.verdict == "open" and "Has a manager approved it?" in refused
        conversation.facts["approved"] = True
        assert refund() == "done"


@pytest.mark.parametrize("trusted", [{"approved": False}, {"approved": None}])
def test_the_agent_cannot_overwrite_a_trusted_fact(shop, trusted):
    refund = shop([lambda call: trusted], arguments=["amount", "approved"])
    assert not refund(70, approved=True) and refund.paid == []


def guarded_refund(lookup, **options):
    options = {"arguments": ["amount", "approved"], "lookup": lookup} | options
    guard = Guard(POLICY)
    return guard, guard.tool("may_refund", name="refund", **options)(lambda amount, approved=None: "done")


def test_an_input_that_has_a_lookup_is_never_the_agent_s_word():
    approvals = {70: True, 71: False}
    _, refund = guarded_refund(
        {"so_far": lambda call: 0, "approved": lambda call: approvals.get(call.arguments["amount"])}
    )
    assert [refund(72, True).verdict, refund(71, True).verdict, refund(70, True)] == [
        "open",
        "invalid",
        "done",
    ]


def test_an_input_s_lookup_may_be_async():
    async def approved(call):
        return call.arguments["amount"] == 70 or None

    guard, _ = guarded_refund({"approved": approved}, facts={"so_far": 0})
    refused, done = (asyncio.run(guard.acall("refund", {"amount": n, "approved": True})) for n in (72, 70))
    assert (refused.verdict, done) == ("open", "done")


@pytest.mark.parametrize("arguments", [["amount", "approved"], dict])
@pytest.mark.parametrize("stated", [True, None])
def test_a_fact_that_a_lookup_has_given_is_unknown_when_it_is_left_out(arguments, stated):
    records = {70: {"approved": True}}
    _, refund = guarded_refund(
        [so_far_none, lambda call: records.get(call.arguments["amount"], {})], arguments=arguments
    )
    assert refund(70, stated) == "done"
    assert refund(72, True).verdict == "open" and refund(5, True) == "done"


def test_a_yes_is_not_the_agents_to_give_even_before_the_lookup_has_given_one():
    _, refund = guarded_refund(so_far_none, arguments=["amount", "approved"])
    assert refund(70, True).verdict == "open" and refund(5, True) == "done"
    _, refund = guarded_refund({"so_far": lambda call: 0}, arguments=["amount", "approved"])
    assert refund(70, True) == "done"  # the mapping shows that no lookup is for it


def so_far_none(call):
    return {"so_far": 0}


def test_so_is_one_that_another_conversation_had():
    guard, refund = guarded_refund(so_far_none)
    with guard.conversation({"approved": True}):
        assert refund(70, True) == "done"
    with guard.conversation():
        assert refund(70, True).verdict == "open"


def test_an_empty_lookup_that_can_only_be_for_an_argument_refuses_the_first_call():
    _, refund = guarded_refund(lambda call: {}, facts={"so_far": 0}, arguments=dict)
    assert "left out a fact that is also an argument" in refund(70, True)
    _, refund = guarded_refund(lambda call: {}, facts={"so_far": 0}, arguments=["amount"])
    assert refund(5) == "done"


def test_the_agent_cannot_add_a_fact(shop):
    refund = shop()
    assert refund(70, approved=True, so_far=0).verdict == "open" and refund.paid == []


def failing(call):
    raise RuntimeError("password=secret")


@pytest.mark.parametrize(
    ("lookups", "amount", "words"),
    [
        ([failing], 1, "RuntimeError"),
        ([lambda call: None], 1, "not a mapping"),
        ([lambda call: {"aproved": True}], 1, "did you mean `approved`"),
        ([lambda call: {"approved": True}, lambda call: {"approved": False}], 1, "disagree"),
        ([], "a lot", "must be an amount"),
        ([], -1, "from 0.00 up"),
        ([], float("nan"), "must be an amount"),
    ],
)
def test_an_error_refuses(shop, log, lookups, amount, words):
    refund = shop(lookups, Guard(POLICY, log=log))
    refused = refund(amount)
    assert (refused.verdict, refund.paid) == ("error", []) and words in refused and "secret" not in refused
    assert [(d.id, d.verdict) for d in log.search()] == [(refused.id, "error")]


def test_a_lookup_that_hangs_is_left_behind(shop):
    release, ended = threading.Event(), []
    refund = shop([lambda call: ended.append(release.wait(20))], Guard(POLICY, timeout=0.05))
    assert "time limit" in refund(1) and refund.paid == ended == []
    release.set()


def test_a_lookup_has_a_limit_by_default(shop, monkeypatch):
    release, ended = threading.Event(), []
    with monkeypatch.context() as patch:
        patch.setattr("asp_policy._base.limits.DEFAULT_TIMEOUT", 0.05)
        guard = Guard(Policy.parse(TEXT))
    refund = shop([lambda call: ended.append(release.wait(5))], guard)
    assert "time limit" in refund(1) and refund.paid == ended == []
    release.set()


def test_a_lookup_that_is_tied_to_its_thread_is_told_what_to_do(shop):
    database = sqlite3.connect(":memory:")
    lookups = [lambda call: {"approved": database.execute("SELECT 1").fetchone() == (1,)}]
    assert "same_thread=True" in shop(lookups)(70)
    assert shop(lookups, Guard(POLICY, same_thread=True))(70) == "done"


def test_a_lookup_in_another_thread_sees_the_caller_s_context_variables(shop):
    approved, caller = ContextVar("approved"), threading.get_ident()
    approved.set(True)
    assert shop([lambda call: {"approved": threading.get_ident() != caller and approved.get()}])(70) == "done"


def test_an_async_lookup_is_awaited_or_cut_off():
    async def approval(call):
        await asyncio.sleep(3600 if call.arguments["amount"] == 1 else 0)
        return {"approved": True}

    assert Shop(True, [approval])(70) == "done"
    assert "time limit" in Shop(True, [approval], Guard(POLICY, timeout=0.05))(1)
    assert "needs an async tool" in Shop(False, [approval])(70)


def test_an_undecided_or_inconsistent_verdict_refuses():
    policy = Policy.parse("%@ input n: int\n%@ output ok: bool\nok. :- n(0). p(1..N) :- n(N). :- p(9000).")
    tool = Guard(policy).tool("ok", arguments="n")(lambda n: "done")
    assert [(tool(n) and "ran") or tool(n).verdict for n in (0, None)] == ["inconsistent", "undecided"]


def test_a_tool_with_no_rule_is_refused(log):
    guard = Shop(False, guard=Guard(POLICY, log=log, log_only=True)).guard
    assert "no rule covers" in guard.call("refnud", {"amount": 1})
    assert not guard.call(None, {}) and not guard.call("refund", [1])
    assert [d.request["tool"] for d in log.search()] == ["refund", "None", "refnud"]


def test_each_conversation_has_its_own_history(shop):
    refund = shop()
    first, second = refund.guard.conversation(), refund.guard.conversation()
    with first:
        assert refund(50) and refund(50) and not refund(1)
        with second:
            assert refund(1)
        assert not refund(1)
    assert [(past.arguments, past.state, past.result) for past in second.history] == [
        ({"amount": 1}, "done", "done")
    ]
    assert "outside any conversation" in refund(1)
    with second, ThreadPoolExecutor(1) as pool:
        assert "outside any conversation" in pool.submit(refund, 1).result()


def test_parallel_calls_cannot_share_one_allowance():
    together = threading.Barrier(8, timeout=30)

    def all_have_read(call):
        if not call.history:
            together.wait()
        return {}

    refund = Shop(False, [all_have_read])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(refund, [40] * 8))
    assert refund.paid == [40, 40]


def test_parallel_tasks_cannot_either():
    refund = Shop(True)

    async def burst():
        return await asyncio.gather(*(refund.tool(40) for _ in range(8)))

    assert sum(map(bool, asyncio.run(burst()))) == 2 and refund.paid == [40, 40]


def test_a_tool_that_fails_raises_and_still_counts():
    guard = Guard(POLICY)

    @guard.allow
    def search(items):
        items.clear()
        raise KeyError

    with guard.conversation() as conversation, pytest.raises(KeyError):
        search([1])
    assert [(past.arguments, past.state) for past in conversation.history] == [({"items": [1]}, "failed")]


def test_a_forgotten_history_refuses(monkeypatch):
    monkeypatch.setattr("asp_policy._guard.api._REMEMBERED_CALLS", 2)
    refund = Shop(False)
    assert [bool(refund(0)) for _ in range(4)] == [True, True, True, False]


def test_the_decision_is_stored_before_the_tool_runs(log):
    tool = Guard(POLICY, log=log).tool("may_refund", arguments=["amount"], facts={"so_far": 0})(
        lambda amount: DecisionLog(log._database.name).search()
    )
    [stored] = tool(5)
    assert (stored.verdict, stored.source, stored.facts) == (
        "valid",
        "guard",
        {"amount": "5.00", "so_far": "0.00"},
    )
    assert stored.digest == POLICY.digest and stored.request["arguments"] == {"amount": 5}


def test_log_only_runs_the_tool_and_logs_the_verdict(shop, log):
    refund = shop(guard=Guard(POLICY, log=log, log_only=True))
    assert refund(500) == "done"
    assert [(d.verdict, d.request["enforced"]) for d in log.search()] == [("invalid", False)]


@pytest.mark.parametrize("log_only", [False, True])
@pytest.mark.parametrize("trouble", ["no folder", "deleted", "locked", "full", "not a database"])
def test_with_the_log_unwritable_it_refuses(shop, tmp_path, monkeypatch, trouble, log_only):
    monkeypatch.setattr("asp_policy._log.database._BUSY_SECONDS", 0.01)
    path = tmp_path / ("absent/log.db" if trouble == "no folder" else "log.db")
    log = DecisionLog(path)
    refund = shop(guard=Guard(POLICY, log=log, log_only=log_only))
    if trouble == "not a database":
        path.write_text("notes " * 100)
    elif trouble != "no folder":
        log._store([])
    if trouble == "deleted":
        path.unlink()
    elif trouble == "locked":
        other = sqlite3.connect(path)
        other.execute("BEGIN EXCLUSIVE")
    elif trouble == "full":
        log._database._writer.execute("PRAGMA max_page_count = 1")
    with refund.guard.conversation() as conversation:
        refused = refund(1, note="x" * 10_000)
    assert "cannot write the decision log" in refused and refund.paid == [] and conversation.history == ()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda guard: guard.tool("may_refnud"), "may_refund"),
        (lambda guard: guard.tool(len), "needs a claim"),
        (lambda guard: guard.tool("may_refund", lookup={"aproved": len}), "did you mean `approved`"),
        (lambda guard: guard.tool("may_refund", lookup={"approved": True}), "must be a function"),
        (lambda guard: guard.tool("may_refund", arguments=["amount"])(lambda sum: 0), "no parameter"),
        (lambda guard: guard.tool("may_refund", arguments={"sum": "amuont"})(lambda sum: 0), "`amount`"),
        (lambda guard: guard.tool("may_refund", facts={"approved": "no"}), "true or false"),
        (lambda guard: [guard.allow(lambda: 0), guard.allow(lambda: 0)], "already"),
        (lambda guard: guard.allow(lambda: (yield)), "generator"),
        (lambda guard: guard.tool("may_refund")(classmethod(len)), "directly above"),
        (lambda guard: Guard(POLICY, log_only=True), "needs a `log`"),
        (lambda guard: Guard(POLICY, log_only="false"), "True or False"),
    ],
)
def test_a_mistake_in_setting_it_up_raises(make, words):
    with pytest.raises(PolicyError, match=words):
        make(Guard(POLICY))


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("stop_reason", "paid"), [("tool_use", [10]), ("max_tokens", [])])
def test_the_anthropic_loop(scripted, is_async, stop_reason, paid):
    import anthropic

    calls = [("refund", {"amount": 10}), ("refund", {"amount": 95}), ("wipe", {}), ("search", {"q": 1})]
    content = [{"type": "text", "text": "Certainly."}]
    content += [
        {"type": "tool_use", "id": f"t{n}", "name": name, "input": data}
        for n, (name, data) in enumerate(calls)
    ]
    reply = {"type": "message", "role": "assistant", "content": content, "stop_reason": stop_reason}
    server = scripted(lambda call: Raw(json.dumps(reply).encode()))
    sdk = anthropic.Anthropic(api_key=KEY, base_url=server.url)
    message = sdk.messages.create(
        model="scripted", max_tokens=9, messages=[{"role": "user", "content": "Hi"}]
    )
    refund = Shop(is_async)
    refund.guard.allow(lambda q: {"found": q}, name="search")
    results = (
        asyncio.run(refund.guard.atool_results(message)) if is_async else refund.guard.tool_results(message)
    )
    assert refund.paid == paid and [block["tool_use_id"] for block in results] == ["t0", "t1", "t2", "t3"]
    assert [block.get("is_error", False) for block in results] == [not paid, True, True, not paid]
    if paid:
        assert "Refunds add up" in results[1]["content"] and results[3]["content"] == '{"found": 1}'


def test_a_refusal_cites_only_what_the_call_breaks():
    policy = Policy.parse("""
    %@ input asked: bool
    %@ input delayed: bool
    %@ input moved: bool
    %@ output ok: bool
    %@ rule on_request
    stopped :- not asked.
    %@ rule move_first
    stopped :- asked, delayed, not moved.
    ok :- not stopped.
    """)
    facts = {"asked": True, "delayed": True, "moved": False}
    refused = Guard(policy).tool("ok", facts=facts)(lambda: "done")()
    assert "on_request" in str(refused.result)
    assert "move_first" in refused and "moved = false" in refused and "on_request" not in refused


def test_a_lookup_sees_the_conversation_and_a_bad_argument_is_named():
    refund = Shop(
        False, [lambda call: {"approved": call.facts["approved"]}], arguments=lambda a: {"amount": a["sum"]}
    )
    with refund.guard.conversation({"approved": True}):
        assert "arguments could not be read: KeyError: 'sum'" in refund(1)
        assert refund(1, sum=70) == "done"


def test_the_tool_never_gets_a_value_that_a_trusted_fact_overruled(shop):
    refund = shop(facts={"amount": "5.00"})
    assert "contradict what is known of `amount`" in refund(9999)
    assert refund(5) == "done" and refund.paid == [5]


def test_trusted_sources_agree_if_they_read_the_same(shop):
    assert shop([lambda call: {"so_far": "0.00"}])(1) == "done"


@pytest.mark.parametrize(
    ("kind", "exact", "loose"),
    [
        ("enum(read_only, write)", "read_only", "Read Only"),
        ("set(read_only, write)", ["write"], ["WRITE"]),
        ("int", 3, "3"),
        ("number(2)", "1000.50", "1.000,50"),
        ("table(mode: enum(read_only, write))", [{"mode": "write"}], [{"mode": " write"}]),
    ],
)
@pytest.mark.parametrize("arguments", ["x", dict])
def test_an_argument_that_the_tool_may_read_otherwise_is_refused(kind, exact, loose, arguments):
    policy = Policy.parse(f"%@ input x: {kind}\n%@ output ok: bool\nok.")
    tool = Guard(policy).tool("ok", arguments=arguments)(lambda x: "done")
    assert policy.verdict("ok", {"x": loose}) and "must be written" in tool(loose) and tool(exact) == "done"


def test_a_parameter_that_wants_a_number_gets_no_text():
    @Guard(POLICY).tool("may_refund", arguments="amount", facts={"so_far": 0})
    def cents(amount: float):
        return amount * 100

    assert "without quotes" in cents("5") and cents(5) == 500


def test_arguments_that_change_while_they_are_judged_are_refused():
    guard, amounts = Guard(POLICY), [5]

    @guard.tool("may_refund", arguments=lambda a: {"amount": sum(a["amounts"])}, facts={"so_far": 0})
    async def refund(amounts):
        return sum(amounts)

    async def race():
        task = asyncio.create_task(refund(amounts))
        await asyncio.sleep(0)
        amounts.append(9999)
        return await task

    with guard.conversation() as conversation:
        assert "were changed" in asyncio.run(race()) and conversation.history == ()


def test_a_call_that_is_cancelled_before_it_runs_is_not_in_the_history():
    judging, cancelled = threading.Event(), threading.Event()
    refund = Shop(True, arguments=lambda a: judging.set() or (cancelled.wait(20) and {"amount": 1}))

    async def cancel():
        task = asyncio.create_task(refund.tool(1))
        await asyncio.to_thread(judging.wait, 20)
        task.cancel()
        await asyncio.wait([task])
        cancelled.set()

    with refund.guard.conversation() as conversation:
        asyncio.run(cancel())
    assert refund.paid == [] and conversation.history == ()


@pytest.mark.parametrize("same_thread", [False, True])
def test_a_lookup_s_own_calls_are_not_the_agent_s(shop, same_thread):
    guard = Guard(POLICY, same_thread=same_thread)
    approval = guard.allow(lambda: {"approved": True}, name="approval")
    ruled = guard.tool("may_refund", name="ruled")(lambda: {})
    refund = shop([lambda call: ruled() if call.arguments["amount"] == 1 else approval()], guard)
    with guard.conversation() as conversation:
        assert refund(70) == "done" and "cannot call `ruled`" in refund(1)
    assert [past.tool for past in conversation.history] == ["refund"]


def test_the_agent_cannot_replace_what_the_application_has_bound():
    guard = Guard(POLICY)
    guard.allow(functools.partial(lambda q, account: account, account="mine"), name="search")
    guard.allow(lambda self: "done", name="method")
    assert guard.call("search", {"q": 1}) == "mine"
    assert "cannot be given" in guard.call("search", {"q": 1, "account": "theirs"})
    assert "cannot be given" in guard.call("method", {"self": 1})


def test_a_coroutine_that_nobody_awaits_does_not_count_as_done():
    guard = Guard(POLICY)
    with guard.conversation() as conversation, pytest.raises(PolicyError, match="async def"):
        guard.allow(lambda: asyncio.sleep(0))()
    assert [past.state for past in conversation.history] == ["failed"]


def test_values_that_hold_themselves(log):
    tree = {}
    tree["children"] = [{"parent": tree}, {"parent": tree}, {"parent": tree}]
    tool = Guard(POLICY, log=log).tool("may_refund", facts={"amount": 1, "so_far": 0})(lambda tree: tree)
    assert tool(tree) is tree


def test_the_sdk_s_tool_runner(scripted):
    import anthropic

    guard, paid = Guard(POLICY), []

    @anthropic.beta_tool
    @guard.tool("may_refund", arguments=["amount"], lookup=so_far)
    def refund(amount: float) -> str:
        """Refunds."""
        paid.append(amount)
        return "done"

    uses = [{"type": "tool_use", "id": f"t{n}", "name": "refund", "input": {"amount": n}} for n in (5, 500)]
    replies = iter([(uses, "tool_use"), ([], "end_turn")])

    def script(call):
        content, reason = next(replies)
        reply = {"id": "m", "type": "message", "role": "assistant", "content": content, "stop_reason": reason}
        return Raw(json.dumps(reply | {"usage": {"input_tokens": 1, "output_tokens": 1}}).encode())

    server = scripted(script)
    anthropic.Anthropic(api_key=KEY, base_url=server.url).beta.messages.tool_runner(
        model="scripted", max_tokens=9, tools=[refund], messages=[{"role": "user", "content": "Hi"}]
    ).until_done()
    ran, refused = server.calls[1].body["messages"][-1]["content"]
    assert paid == [5] and ran["content"] == "done" and "Refunds add up" in refused["content"]


def test_a_call_is_explained_only_for_a_refusal_or_the_log(tmp_path, monkeypatch):
    explained, check = [], Policy.check
    monkeypatch.setattr(Policy, "check", lambda *args, **more: explained.append(1) or check(*args, **more))

    def refund(guard, amount, **known):
        facts = {"so_far": 0, "approved": False} | known
        return guard.tool("may_refund", arguments=["amount"], facts=facts)(lambda amount: "done")(amount)

    with DecisionLog(tmp_path / "log.db") as log:
        assert refund(Guard(POLICY), 10) == "done"
        assert log.verdict(POLICY, "may_refund", {"amount": 200}, id="bare") == "invalid"
        assert explained == []
        assert "large" in refund(Guard(POLICY), 70)
        assert refund(Guard(POLICY, log=log), 10) == "done"
        assert len(explained) == 2
        allowed, bare = log.search()
        assert allowed.result["rules"] and allowed.verdict == "valid"
        assert (bare.id, bare.method, set(bare.result)) == ("bare", "verdict", {"verdict", "policy"})
        assert log.replay(POLICY).same == 2
