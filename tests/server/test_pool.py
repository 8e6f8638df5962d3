"""The pool's rules, with stand-ins for the processes."""

import asyncio
import time

import pytest

from asp_policy import PolicyError
from asp_policy._server import pool as pool_module
from asp_policy._server.metrics import Metrics
from asp_policy._server.pool import Killed, Pool
from asp_policy._server.queries import ServerSettings
from asp_policy._server.worker import DEADLINE, DONE, READY


class StandIn:
    """A task's argument is a script: what to do at each attempt."""

    def __init__(self, heard, ended):
        self.holds, self._heard, self._ended = {}, heard, ended
        self._starved = False

    async def start(self, settings, may_wait):
        self._heard(self, READY, None)

    def send(self, message):
        *_, pickled, script = message
        soon = asyncio.get_running_loop().call_soon
        self._starved = script[0] == "starve"
        match script.pop(0):
            case "answer":
                soon(self._heard, self, DONE, pickled or "held")
            case "die":
                soon(self._ended, self)
            case "hang briefly":
                soon(self._heard, self, DEADLINE, 0.01)

    def cpu_seconds(self):
        return 0 if self._starved else 100 * time.monotonic()

    def kill(self):
        pass


@pytest.fixture
def run(monkeypatch):
    for name, value in {"Process": StandIn, "_TICK": 0.002, "_PATIENCE": 0.005, "_GRACE": 0.01}.items():
        monkeypatch.setattr(pool_module, name, value)

    def run(scenario):
        async def main():
            pool = Pool(
                ServerSettings(workers=1, max_slow=1, max_requests=9, max_body=1), Metrics(), 1, 1, 600
            )
            await pool.start()
            await asyncio.wait_for(
                scenario(lambda *script, pickled=b"1": pool.run("", "p", pickled, [*script]), pool), 60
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
        pool._heard(process, DONE, "late")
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
        pool.close()
        assert isinstance(running.exception(), Killed)
        assert waiting.exception().diagnostics[0].code == "stopping"

    run(scenario)


def test_a_task_for_each_worker_waits_its_turn_and_outlives_a_death(run):
    async def scenario(submit, pool):
        script, query = ["answer"], submit("answer")
        await pool.on_each("", "p", script, together=False)
        assert script == [] and await query == b"1"
        await pool.on_each("", "p", ["die"], together=True)
        assert await submit("answer") == b"1"

    run(scenario)
