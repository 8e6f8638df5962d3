"""Retries and the deadline, on a clock that only the test moves."""

import json
import time
from email.utils import formatdate

import pytest

from tests.llm.test_client import GOOD, failure_of, in_turn, request
from tests.loopback import Raw, Status, Stop


@pytest.fixture
def waits(monkeypatch):
    """The seconds that have passed, to which a script may add."""
    passed = []
    monkeypatch.setattr("asp_policy._llm.client.sleep", passed.append)
    for module in "client", "anthropic_api", "openai_api":
        monkeypatch.setattr(f"asp_policy._llm.{module}.monotonic", lambda: sum(passed), raising=False)
    return passed


@pytest.mark.parametrize("api", ["anthropic", "openai"])
@pytest.mark.parametrize("status", [503, 529])
def test_an_overloaded_server_is_waited_for(scripted, waits, monkeypatch, api, status):
    server = scripted(lambda call: GOOD if sum(waits) > 120 else Status(status, retry_after=None))
    monkeypatch.setattr("asp_policy._llm.client._FIRST_WAIT", 0.5)
    assert server.client(api=api)._ask(request()).count == 2
    assert max(waits) <= 60


def test_so_is_one_that_says_so_within_a_stream(scripted, waits):
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    event = Raw(f"event: error\ndata: {json.dumps(error)}\n\n".encode(), "text/event-stream")
    assert scripted(in_turn(*[event] * 6, GOOD)).client()._ask(request(max_tokens=20_000)).count == 2


def test_a_long_retry_after_is_obeyed(scripted, waits):
    date = formatdate(time.time() + 300, usegmt=True)
    server = scripted(in_turn(*[Status(429, retry_after=45)] * 4, Status(429, retry_after=date), GOOD))
    assert server.client()._ask(request()).count == 2
    assert waits[:4] == [45] * 4 and 60 < waits[4] <= 300


def test_no_wait_passes_the_deadline(scripted, waits):
    client = scripted(in_turn(Status(429, retry_after=45))).client(timeout=100)
    assert "--model-timeout" in failure_of(lambda: client._ask(request())).diagnostics[0].advice
    assert waits == [45, 45]


@pytest.mark.parametrize(("pace", "caps"), [(200, [20_000, 60_000]), (100, [20_000, 40_000]), (50, [20_000])])
def test_the_retry_of_a_cut_off_reply_fits_in_the_time_left(scripted, waits, pace, caps):
    def script(call):
        waits.append(call.body["max_tokens"] / pace)
        return Stop("max_tokens")

    server = scripted(script)
    failure = failure_of(lambda: server.client()._ask(request(max_tokens=16_000)))
    assert failure.diagnostics[0].code == "model-cut-off"  # which a caller meets by asking for less
    assert [call.body["max_tokens"] for call in server.calls] == caps and sum(waits) <= 600
