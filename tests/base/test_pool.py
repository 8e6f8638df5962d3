"""The pool's rules, mostly with stand-ins for the processes."""

import asyncio
import os
import pickle
import time

import pytest

from asp_policy import PolicyError
from asp_policy._base import pool as pool_module
from asp_policy._base.pool import Killed, Pool
from asp_policy._base.processes import DEADLINE, DONE
from tests.base.handlers import Ledger

SCRIPTS = {}


class StandIn(pool_module._Worker):
    """A call names a script: what to do at each attempt."""

    async def start(self, pool, message):
        self._report((DONE, None))

    def send(self, message):
        *holding, (key,) = pickle.loads(message[8:])
        soon = asyncio.get_running_loop().call_soon
        self._starved = SCRIPTS[key][0] == "starve"
        match SCRIPTS[key].pop(0):
            case "answer":
                soon(self._report, (DONE, holding[0][2] if holding else "held"))
            case "die":
                soon(self._report, None)
            case "hang briefly":
                soon(self._report, (DEADLINE, 0.01))

    def cpu_seconds(self):
        return 0 if self._starved else 100 * time.monotonic()


def call_of(*script):
    SCRIPTS[key := len(SCRIPTS)] = [*script]
    return (key,)


@pytest.fixture
def run(monkeypatch):
    for name, value in {"_Spawned": StandIn, "_TICK": 0.002, "_PATIENCE": 0.005, "_GRACE": 0.01}.items():
        monkeypatch.setattr(pool_module, name, value)

    def run(scenario):
        async def main():
            pool = Pool((), 1, 1, 600)
            await pool.start()
            await asyncio.wait_for(
                scenario(lambda *script, pickled=b"1": pool.run(call_of(*script), ("p", pickled)), pool), 60
            )

        asyncio.run(main())

    return run


def test_a_policy_is_sent_whenever_the_worker_holds_another_version(run):
    async def scenario(ask, pool):
        sent = [await ask("answer", pickled=pickled) for pickled in (b"1", b"1", b"2", b"1")]
        assert sent == [b"1", "held", b"2", b"1"]

    run(scenario)


def test_a_task_is_retried_once(run):
    async def scenario(ask, pool):
        assert await ask("die", "answer")
        with pytest.raises(PolicyError, match="two workers died"):
            await ask("die", "die", "answer")
        assert await ask("answer")

    run(scenario)


def test_a_task_is_killed_at_its_own_deadline(run):
    async def scenario(ask, pool):
        with pytest.raises(Killed, match=r"0\.01 s"):
            await ask("hang briefly")

    run(scenario)


def test_a_postponed_task_runs_again_when_there_is_room(run):
    async def scenario(ask, pool):
        first = ask("hang", "answer")
        (process,) = pool._busy
        second = ask("hang", "answer")
        while len(pool._busy) < 2:
            await asyncio.sleep(0.001)
        assert await ask("answer")
        assert not second.done() and pool.size <= 2
        pool._heard(process, (DONE, "late"))
        assert await first == "late" and await second

    run(scenario)


def test_a_task_that_only_waits_for_the_cpu_is_not_postponed(run, monkeypatch):
    monkeypatch.setattr(pool_module, "_LONGEST_PATIENCE", 600)

    async def scenario(ask, pool):
        ask("hang")
        starved = ask("starve")
        while len(pool._busy) < 2:
            await asyncio.sleep(0.001)
        ask("answer")
        await asyncio.sleep(0.05)
        assert starved in [task.result for task in pool._busy.values()]

    run(scenario)


def test_closing_cuts_short_what_runs_and_refuses_what_waits(run):
    async def scenario(ask, pool):
        running, waiting = ask("hang"), ask("answer")
        pool.close("stopping")
        assert isinstance(running.exception(), Killed)
        assert waiting.exception().diagnostics[0].code == "stopping"

    run(scenario)


def test_a_task_for_each_worker_waits_its_turn_and_outlives_a_death(run):
    async def scenario(submit, pool):
        call, query = call_of("answer"), submit("answer")
        await pool.warm(call)
        assert SCRIPTS[call[0]] == [] and await query == b"1"
        await pool.broadcast(call_of("die"))
        assert await submit("answer") == b"1"

    run(scenario)


def test_every_worker_sees_each_broadcast_once_even_if_it_is_new(monkeypatch):
    monkeypatch.setattr(pool_module, "_TICK", 0.002)
    entries = [1]

    def add(pool, entry):
        entries.append(entry)
        return pool.broadcast(("add", entry))

    async def main():
        pool = Pool((Ledger,), 2, 0, replay=lambda: [("add", entry) for entry in entries])
        try:
            await pool.start()
            await add(pool, 2)
            before = await pool.broadcast(("read",))
            assert [held for _, held in before] == [[1, 2]] * 2

            os.kill(before[0][0], 9)
            await pool.broadcast(("read",))
            while not pool._starting:
                await asyncio.sleep(0)
            await add(pool, 3)  # as the replacement starts
            after = dict(await pool.broadcast(("read",)))
            assert list(after.values()) == [[1, 2, 3]] * 2 and before[0][0] not in after

            await pool.broadcast(("add", None))  # a worker that fails may hold half of a change
            pid, held = await pool.run(("read",))
            assert pid not in after and held == [1, 2, 3]
        finally:
            pool.close("done")

    asyncio.run(asyncio.wait_for(main(), 30))


def test_tasks_are_refused_if_no_worker_can_start(monkeypatch):
    monkeypatch.setattr(pool_module, "_RESTART_DELAY", 0)
    monkeypatch.setattr("sys.executable", "/no/such/python")

    async def main():
        await Pool((Ledger,), 0, 1).run(("read",))

    with pytest.raises(PolicyError, match="cannot be started"):
        asyncio.run(asyncio.wait_for(main(), 30))
