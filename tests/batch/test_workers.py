"""Worker processes and Dask give what one process gives, whoever is killed on the way."""

import os
import random
import signal
import socket
import subprocess
import sys
import time

import polars as pl
import pytest

from asp_policy import Diagnostic, Policy, PolicyError, batch
from asp_policy._batch import workers as remote
from bench import workload
from tests.batch.helpers import CLAIM, HEADER, RULES, TRAVEL

psutil = pytest.importorskip("psutil")

RNG = random.Random(0)
CASES = pl.DataFrame([workload.draw_case(RNG, 0.3) for _ in range(400)])
EXPECTED = [
    workload.expected_verdict(10, {name: value for name, value in row.items() if value is not None})
    for row in CASES.to_dicts()
]


def workers_of(pid):
    return [
        child
        for child in psutil.Process(pid).children()
        if "asp_policy._batch.workers" in str(child.cmdline())
    ]


@pytest.fixture
def vanished(tmp_path):
    """A policy with an include, whose files no worker could read."""
    (tmp_path / "rules.lp").write_text(workload.policy_text(10))
    (tmp_path / "main.lp").write_text('#include "rules.lp".')
    policy = Policy.load(tmp_path / "main.lp", compiled=False)
    for path in tmp_path.iterdir():
        path.unlink()
    return policy


def test_a_killed_worker_is_replaced(vanished):
    killed = []

    def kill_one(rows, share):
        if not killed:
            killed.append(workers_of(os.getpid())[0])
            killed[0].kill()

    result = batch(vanished, CASES, workload.CLAIM, workers=2, progress=kill_one)
    assert result["verdict"].to_list() == EXPECTED
    assert killed and not workers_of(os.getpid())


def test_a_row_that_kills_its_workers_gets_an_error(monkeypatch):
    async def answer(self, facts):
        if 13 in remote.from_bytes(facts)["a"]:
            raise remote.Died(Diagnostic("worker", "died"))
        return remote.answers_for(self._pool.handler[1], facts, False)

    monkeypatch.setattr(remote.Processes, "_answer", answer)
    policy = Policy.parse("%@ input a: int", compiled=False)
    result = batch(policy, pl.DataFrame({"a": [1, 13, 9]}), "a > 5", workers=2)
    assert result["verdict"].to_list() == ["invalid", "error", "valid"]


@pytest.mark.parametrize(
    ("text", "language", "claim"),
    [
        ('predicate a: "A?"\noutcome ok: "Fine."\npath p: a => ok\n', "srg", "ok"),
        (f"%@ input a: bool\n%@ output ok: bool\np({'f(' * 190}1{')' * 190}).\nok :- a, p(_).", "lp", "ok"),
    ],
    ids=["srg", "deep"],
)
def test_any_policy_reaches_a_worker(text, language, claim, monkeypatch):
    sent = []

    async def answer(self, facts):
        sent.append(self._pool.handler[1])
        return remote.answers_for(sent[0], facts, False)

    monkeypatch.setattr(remote.Processes, "_answer", answer)
    policy = Policy.parse(text, language=language, compiled=False)
    result = batch(policy, pl.DataFrame({"a": [True, False]}), claim, workers=2)
    assert result["verdict"].to_list() == ["valid", "invalid"]
    for wrong, cause in ({"version": "0"}, "same version"), ({}, "damaged"):
        with pytest.raises(PolicyError, match=cause):
            remote.unpacked(sent[0]._replace(digest="0", **wrong))


@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_an_ended_batch_leaves_the_old_file_and_nothing_else(tmp_path, name):
    rows = "".join(f"{cost},true,,3\n" for cost in range(50_000))
    (tmp_path / "cases.csv").write_text(f"{HEADER}\n{rows}")
    (tmp_path / "out.csv").write_text("old")
    command = [
        sys.executable,
        "-m",
        "asp_policy",
        "batch",
        RULES / "travel.lp",
        "cases.csv",
        "--claim",
        CLAIM,
    ]
    command += ["--output", "out.csv", "--explain", "--workers", "2"]
    if signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
        pytest.skip("the signal is ignored here, as under nohup")
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while len(children := workers_of(process.pid)) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        message = process.communicate()[1]
    alive = children
    for _ in range(600):
        if not (alive := [child for child in alive if is_running(child)]):
            break
        time.sleep(0.05)
    assert not alive and (tmp_path / "out.csv").read_text() == "old"
    if name != "SIGKILL":
        assert (process.returncode, message) == (2, b"error: interrupted\n")
    assert sorted(os.listdir(tmp_path)) == ["cases.csv", "out.csv"]


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_dask_gives_the_same_file_when_a_worker_is_killed_halfway(vanished, tmp_path, small_blocks):
    distributed = pytest.importorskip("distributed")
    small_blocks(2000, sample=2000)
    CASES.write_csv(tmp_path / "cases.csv")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster) as client:
        pids = list(client.run(os.getpid).values())

        def kill_one(rows, share):
            if rows > CASES.height // 2 and len(pids) == 2:
                psutil.Process(pids.pop()).kill()

        for name, more in (
            ("dask", {"scheduler": cluster.scheduler_address, "progress": kill_one}),
            ("own", {}),
        ):
            batch(vanished, tmp_path / "cases.csv", workload.CLAIM, output=tmp_path / f"{name}.csv", **more)
        assert len(pids) == 1
        compiled = Policy.parse(workload.policy_text(10))
        assert batch(compiled, CASES, workload.CLAIM, scheduler=client)["verdict"].to_list() == EXPECTED
        assert client.submit(abs, -1).result() == 1  # the caller's client is still open
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "own.csv").read_bytes()
    assert pl.read_csv(tmp_path / "dask.csv")["verdict"].to_list() == EXPECTED


def test_a_cluster_without_workers_is_an_error(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("asp_policy._batch.workers.WAIT_FOR_WORKERS", 0.2)
    cases = pl.DataFrame({"cost_eur": [5]})
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        distributed.LocalCluster(n_workers=0, **options) as cluster,
        pytest.raises(PolicyError, match="no workers"),
    ):
        batch(TRAVEL, cases, CLAIM, scheduler=cluster.scheduler_address)


def test_a_scheduler_that_does_not_answer_is_an_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("asp_policy._batch.workers.CONNECT_SECONDS", 0.3)
    with socket.socket() as silent, pytest.raises(PolicyError, match="cannot reach the Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        batch(TRAVEL, pl.DataFrame(), CLAIM, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
