"""The `async` forms of the queries. No search here could end by itself."""

import asyncio
import threading

import psutil
import pytest

from asp_policy import Policy, PolicyError
from asp_policy._backends import asp, z3_runner
from asp_policy._base.processes import Child

SIMPLE = "%@ input n: int\n%@ output ok: bool\nok :- n(N), N > 3."
PIGEONS = "%@ output ok: bool\n1 {{ in(P,1..{0}) }} 1 :- P = 0..{0}.\n:- in(P,H), in(Q,H), P < Q.\nok."
SUMS = "".join(
    f"%@ input x{n}: int 0..\n" for n in range(8)
) + "%@ output ok: bool\nok :- {}, {} = {}.".format(
    ", ".join(f"x{n}(X{n})" for n in range(8)),
    " + ".join(f"{1000003 + n * n * 77} * X{n}" for n in range(8)),
    987654321,
)


def test_they_answer_as_the_plain_forms_do():
    policy = Policy.parse(SIMPLE)

    async def ask():
        assert await policy.aprepare()
        assert await asyncio.gather(*(policy.averdict("ok", {"n": n}) for n in (3, 4))) == [
            "invalid",
            "valid",
        ]
        assert await policy.acheck("ok", given="n > 1") == policy.check("ok", given="n > 1")
        assert (await policy.adecide({"n": 9})).values["ok"] is True
        with pytest.raises(PolicyError, match="not an input"):
            await policy.asolve({"m": 1})

    asyncio.run(ask())


def cancel_within(monkeypatch, owner, name, query):
    """Cancels the query once it calls that function, and fails unless its thread then comes free."""
    reached, ended, original = threading.Event(), threading.Event(), getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: (reached.set(), original(*args))[1])

    async def run():
        task = asyncio.create_task(query())
        while not reached.is_set():
            assert not task.done()
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.get_running_loop().shutdown_default_executor()
        ended.set()

    loop = threading.Thread(target=asyncio.run, args=[run()], daemon=True)
    loop.start()
    assert ended.wait(60)


@pytest.mark.parametrize("query", ["averdict", "acheck", "alint"])
def test_cancelling_stops_clingo(monkeypatch, query):
    policy = Policy.parse(PIGEONS.format(14))
    claim = [] if query == "alint" else ["ok"]
    cancel_within(monkeypatch, asp, "_wait", lambda: getattr(policy, query)(*claim, timeout=600))


@pytest.mark.parametrize("solver", ["clingo", "z3"])
def test_cancelling_ends_a_child_process(monkeypatch, solver):
    policy, before = (
        Policy.parse(PIGEONS.format(30) if solver == "clingo" else SUMS),
        psutil.Process().children(),
    )
    monkeypatch.setattr(z3_runner, "_SMALL_TEXT", 0)
    query = policy.asolve if solver == "clingo" else policy.adecide
    cancel_within(monkeypatch, Child, "ask", lambda: query(timeout=600))
    assert set(psutil.Process().children()) <= set(before)


def test_a_policy_is_as_good_after_a_query_was_cancelled(monkeypatch):
    policy = Policy.parse("%@ input hard: bool\n" + PIGEONS.format(14).replace("P < Q", "P < Q, hard"))
    cancel_within(monkeypatch, asp, "_wait", lambda: policy.averdict("ok", {"hard": True}, timeout=600))
    assert policy.verdict("ok", {"hard": False}) == "valid"
