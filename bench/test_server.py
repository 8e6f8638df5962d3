"""The service under load, on loopback. The client shares the machine's cores with it."""

from collections import Counter
from contextlib import suppress
from statistics import median, quantiles

import psutil
import pytest

from asp_policy import DecisionLog, Policy
from bench.load import drive, expected, trips
from bench.report import Ratio
from tests.server.fuzzing import fuzz
from tests.server.harness import BROKEN, CHECK, ROOT, STRICTER, TRAVEL, Server, publish

CLIENTS = 16
ROUNDS = 5
KINDS = {"check": "complete facts", "partial": "a third of the facts unknown", "logged": "with the log on"}

RATIOS = [
    *(
        Ratio(
            f"serve, travel, {words}: time a request at full load, to a route that only parses",
            ("serve", kind, "each"),
            ("serve", f"parse beside {kind}", "each"),
            3 if kind == "check" else None,
        )
        for kind, words in KINDS.items()
    ),
    *(
        Ratio(
            f"serve, travel, {words}: p99, to a route that only parses",
            ("serve", kind, "p99"),
            ("serve", f"parse beside {kind}", "p99"),
        )
        for kind, words in KINDS.items()
    ),
    Ratio(
        "serve: memory after 10,000 requests, two reloads and a killed worker, to that before",
        ("serve", "memory", "after"),
        ("serve", "memory", "before"),
        1.1,
        "memory",
    ),
]


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "travel.lp"
    path.write_text(TRAVEL)
    return path


def memory(server):
    """Of all its processes, with a shared page counted once."""
    total = 0
    for process in psutil.Process(server.process.pid), *server.family():
        with suppress(psutil.NoSuchProcess):
            used = process.memory_full_info()
            total += getattr(used, "pss", used.rss)
    return total


@pytest.mark.parametrize("kind", KINDS)
def test_throughput(kind, policy, tmp_path, figures):
    """The two routes take turns, and each figure is the median of its rounds."""
    flags = ["--log", tmp_path / "log.db"] * (kind == "logged")
    count = 1000 if kind == "partial" else 3000
    bodies = trips(count * (ROUNDS + 1), unknown=(kind == "partial") / 3)
    rounds = {kind: [], f"parse beside {kind}": []}
    with Server(policy, *flags, module="bench.parsing_route") as server:
        for start in range(0, len(bodies), count):
            for name, path in zip(rounds, (CHECK, "/parse"), strict=True):
                exchanges, seconds = drive(server.port, path, bodies[start : start + count], CLIENTS)
                assert [one.status for one in exchanges] == [200] * count
                rounds[name].append(
                    (seconds / count, quantiles([one.seconds for one in exchanges], n=100)[98])
                )
    for name, (_, *warm) in rounds.items():
        figures["serve", name, "each"], figures["serve", name, "p99"] = map(median, zip(*warm, strict=True))


def test_ten_thousand_requests_through_reloads_and_a_killed_worker(policy, figures):
    limits = {Policy.parse(TRAVEL).digest: 100_000, Policy.parse(STRICTER).digest: 50_000}
    bodies, digests = trips(10_000), Counter()

    def run(part, events=None):
        exchanges, _ = drive(server.port, CHECK, part, CLIENTS, events)
        assert [one.status for one in exchanges] == [200] * len(part)
        for one in exchanges:
            digest = one.data["policy"]["digest"]
            assert one.header("x-policy-digest") == digest
            assert one.data["verdict"] == expected(part[one.number]["facts"], limits[digest])
            digests[digest] += 1

    def run_until(condition):
        """A reload waits for the file to be still, which may outlast the requests on a fast machine."""
        while not condition():
            assert digests.total() < 200_000
            run(trips(500, seed=digests.total()))

    with Server(policy) as server:
        run(trips(2000, seed=1))
        figures["serve", "memory", "before"] = memory(server)
        digests.clear()
        run(bodies[:4000], {500: lambda: publish(policy, STRICTER)})
        run_until(lambda: len(digests) == 2)
        run(bodies[4000:7000], {100: lambda: publish(policy, BROKEN)})
        run_until(lambda: server.health()["reload_errors"])
        run(bodies[7000:], {500: server.workers()[0].kill})
        figures["serve", "memory", "after"] = memory(server)
        assert server.metric("workers_lost_total", cause="died") == 1
        assert server.health()["digest"] == Policy.parse(STRICTER).digest
    print(f"answers by digest: {list(digests.values())}")


@pytest.mark.parametrize("moment", [700, 1500, 2300])
def test_every_answer_received_is_in_the_log_after_a_kill(moment, policy, tmp_path):
    log = tmp_path / "log.db"
    with Server(policy, "--log", log) as server:
        exchanges, _ = drive(server.port, CHECK, trips(4000), CLIENTS, {moment: server.process.kill})
    received = {one.header("x-decision-id"): one.data for one in exchanges}
    stored = {decision.id: decision.result for decision in DecisionLog(log).search(limit=None)}
    assert moment - CLIENTS <= len(received) < 4000
    assert {id: stored.get(id) for id in received} == received
    print(f"received {len(received)}, stored {len(stored)}")


def test_schemathesis_finds_no_server_error(tmp_path):
    with Server(ROOT / "rules/travel.lp", ROOT / "tests/server/kinds.lp") as server:
        print(fuzz(server, tmp_path, "--max-examples=50").partition("SUMMARY")[2])
        print(f"{server.metric('decisions_total'):.0f} results, {server.metric('errors_total'):.0f} refusals")
