"""Runaway queries, and workers that freeze or die. Order is asserted, and never time."""

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest

from tests.server.harness import CHECK, ROOT, Server, is_gone, until

POLICIES = ROOT / "rules/travel.lp", ROOT / "tests/server/pigeons.lp"
PIGEONS = "/v1/policies/pigeons/check"
RUNAWAY = {"claim": "not housed", "facts": {"crowded": True}}
QUICK = {"claim": "trip_approved", "facts": {"cost_eur": 2000, "manager_approved": False}}


@pytest.fixture
def threads():
    with ThreadPoolExecutor(12) as pool:
        yield pool


def test_more_runaways_than_workers_hold_up_no_quick_query_and_end_with_the_server(threads):
    with Server(*POLICIES, "--workers", 1, "--max-slow", 1, "--max-requests", 4, "--timeout", 600) as server:
        impatient = [HTTPConnection("127.0.0.1", server.port) for _ in range(3)]
        for connection in impatient:
            connection.request("POST", PIGEONS, json.dumps(RUNAWAY))
        until(lambda: server.metric("queries_under_way") == 3)
        for connection in impatient:
            connection.close()
        until(lambda: server.metric("queries_under_way") == 0)

        runaways = [threads.submit(server.post, PIGEONS, RUNAWAY) for _ in range(3)]
        until(lambda: server.metric("queries_under_way") == 3)
        for _ in range(3):
            assert server.post(CHECK, QUICK).data["verdict"] == "invalid"
        assert not any(one.done() for one in runaways)
        assert server.metric("workers") <= 2

        threads.submit(server.post, PIGEONS, RUNAWAY)
        until(lambda: server.metric("queries_under_way") == 4)
        refused = server.post(CHECK, QUICK)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert set(refused.data) == {"error", "format"}

        family = server.family()
        server.process.kill()
        until(lambda: all(map(is_gone, family)))


def test_frozen_and_dying_workers_then_a_graceful_stop(threads):
    def freeze_and_ask(body):
        (worker,) = until(lambda: server.metric("workers") == 1 and server.workers())
        worker.suspend()
        return worker, threads.submit(server.post, CHECK, body)

    with Server(*POLICIES, "--workers", 1, "--timeout", 1.5) as server:
        worker, answer = freeze_and_ask(QUICK | {"given": "international"})
        result = answer.result().data
        assert (result["verdict"], result["reason"]) == ("undecided", "the time limit of 1.5 s was reached")
        assert (result["claim"], result["given"]) == ("trip_approved", "international")
        until(lambda: is_gone(worker))

        worker, answer = freeze_and_ask(QUICK)
        until(lambda: server.metric("queries_under_way"))
        worker.kill()
        assert answer.result().data["verdict"] == "invalid"

        answer = threads.submit(server.post, PIGEONS, RUNAWAY | {"timeout": 0.5})
        until(lambda: answer.done() or server.metric("queries_under_way"))
        family = server.family()
        server.process.terminate()
        assert answer.result().data["reason"] == "the time limit of 0.5 s was reached"
        assert server.process.wait() == 0
        until(lambda: all(map(is_gone, family)))
