"""The client, through the real SDK, against scripted replies."""

import json
import os
import subprocess
import sys
import threading
from typing import Literal

import pytest

from asp_policy import ModelClient, ModelError, PolicyError
from asp_policy._llm.errors import ReplyError
from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request, quoted
from tests.loopback import KEY, Dropped, Raw, Status, Stop, Text

GOOD = {"says": "yes", "count": 2}


class Opinion(Reply):
    says: Literal["yes", "no"]
    count: int


def request(prompt="Well?", **options):
    return Request(reply=Opinion, system="Judge.", prompt=prompt, **options)


def in_turn(*replies):
    waiting = list(replies)
    return lambda call: waiting.pop(0) if len(waiting) > 1 else waiting[0]


@pytest.fixture(params=["anthropic", "streamed", "openai"])
def ask(request_of, request):
    api = "openai" if request.param == "openai" else "anthropic"
    length = 20_000 if request.param == "streamed" else 100
    return lambda server, **options: server.client(api=api, **options)._ask(request_of(max_tokens=length))


@pytest.fixture
def request_of():
    return request


def failure_of(call):
    with pytest.raises(ModelError) as caught:
        call()
    return caught.value


def test_a_reply_is_bound_to_its_schema(scripted, ask):
    server = scripted(in_turn(GOOD))
    assert ask(server) == Opinion(says="yes", count=2)
    (call,) = server.calls
    assert (call.task, call.text) == ("Opinion", "Judge.\nWell?")
    assert KEY in (call.headers.get("x-api-key") or call.headers["authorization"])


@pytest.mark.parametrize(
    ("reply", "code", "calls"),
    [
        (Text("Certainly! Yes."), "model-reply", 2),
        (Text(""), "model-reply", 2),
        (Text("[" * 100_000), "model-reply", 2),
        (Text('{"says": "no", "count": 2, "says": "yes"}'), "model-reply", 2),
        ({"says": "yes", "count": "2"}, "model-reply", 2),
        ({"says": "yes"}, "model-reply", 2),
        (GOOD | {"more": 1}, "model-reply", 2),
        (Stop("max_tokens", GOOD), "model-cut-off", 2),
        (Stop("refusal", GOOD), "model-refused", 1),
        *[
            (Stop(reason, GOOD), "model-reply", 2)
            for reason in ("pause_turn", "tool_use", "stop_sequence", "schema_enforcement_failed", "new")
        ],
        (Status(400, "prompt is too long: 9 tokens > 8 maximum"), "model-context", 1),
        (Status(413), "model-context", 1),
        (Status(401), "model-key", 1),
        (Status(404), "model-request", 1),
        (Status(429), "model-unreachable", 4),
        (Status(429, retry_after=3600), "model-unreachable", 1),
        (Status(500, retry_after=None), "model-unreachable", 4),
        (Status(529, retry_after="nan"), "model-unreachable", 12),
        (Dropped(GOOD), "model-unreachable", 4),
        (Raw(b"<html>", "text/html"), "model-unreachable", 4),
        (Raw(b"{"), "model-unreachable", 4),
        (Raw(b"[]"), "model-unreachable", 4),
        (Raw(b"event: message_stop\ndata: {}\n\n", "text/event-stream"), "model-unreachable", 4),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_reply_ends_in_an_error(scripted, ask, reply, code, calls):
    server = scripted(in_turn(reply))
    failure = failure_of(lambda: ask(server))
    assert (failure.diagnostics[0].code, len(server.calls)) == (code, calls)
    assert isinstance(failure, ReplyError) == (code[6:] in ("reply", "cut-off", "refused", "context"))


def test_a_full_context_window_is_named(scripted):
    client = scripted(in_turn(Stop("model_context_window_exceeded", GOOD))).client()
    assert failure_of(lambda: client._ask(request())).diagnostics[0].code == "model-context"


@pytest.mark.parametrize(
    "first", [Status(429), Status(500), Dropped(), Text("no"), Stop("max_tokens")], ids=str
)
def test_a_passing_failure_is_got_over(scripted, ask, first):
    assert ask(scripted(in_turn(first, GOOD))).count == 2


def test_a_second_try_is_told_more_or_given_more(scripted):
    server = scripted(in_turn({"says": "maybe", "count": 1}, GOOD, Stop("max_tokens"), GOOD))
    client = server.client()
    client._ask(request())
    client._ask(request())
    assert "says: Input should be 'yes' or 'no'" in server.calls[1].text
    assert server.calls[3].body["max_tokens"] > server.calls[2].body["max_tokens"]


def test_a_silent_server_times_out(scripted, ask):
    done = threading.Event()
    server = scripted(lambda call: done.wait(30) and GOOD)
    failure = failure_of(lambda: ask(server, timeout=0.2))
    done.set()
    assert "within 0.2 s" in str(failure)


def test_with_no_key_the_message_says_what_to_set():
    assert "ANTHROPIC_API_KEY" in str(failure_of(lambda: ModelClient()._ask(request())))
    assert "OPENAI_BASE_URL" in str(failure_of(lambda: ModelClient("local", api="openai")._ask(request())))


def test_the_environment_names_the_server_and_the_model(scripted, monkeypatch):
    server = scripted(in_turn(GOOD))
    ModelClient()._ask(request())
    monkeypatch.setenv("ASPPOLICY_MODEL", "other")
    ModelClient(api="openai")._ask(request())
    first, second = server.calls
    assert first.body["model"].startswith("claude-") and second.body["model"] == "other"
    assert second.path == "/v1/chat/completions" and "authorization" not in second.headers


@pytest.mark.parametrize(
    "options",
    [
        {"api": "other"},
        {"concurrency": 0},
        {"token_budget": 1.5},
        {"timeout": 0},
        {"replay": True},
        {"model": 3},
    ],
    ids=str,
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(PolicyError) as caught:
        ModelClient(**options)
    assert caught.value.diagnostics[0].code == "usage"


def test_a_long_prefix_is_cached_by_one_call_before_the_rest_go_together(scripted):
    together = threading.Barrier(3, timeout=30)

    def script(call):
        if call is not server.calls[0]:
            together.wait()
        return {"says": "yes", "count": int(call.text[-1])}

    server = scripted(script)
    client = server.client(concurrency=3)
    replies = client._map(lambda n: client._ask(request(str(n), shared="x" * 5000)), range(7))
    assert [reply.count for reply in replies] == list(range(7))
    shared, prompt = server.calls[0].body["messages"][0]["content"]
    assert shared["cache_control"] == {"type": "ephemeral"} and "cache_control" not in prompt
    assert client.usage.calls == 7
    assert client.usage.input_tokens == sum(len(call.text) // 4 for call in server.calls)


def test_the_budget_is_never_overspent(scripted):
    server = scripted(in_turn(GOOD))
    client = server.client(token_budget=2000)
    failure = failure_of(lambda: client._map(lambda n: client._ask(request(f"{n} " * 500)), range(20)))
    assert failure.diagnostics[0].code == "model-budget"
    assert 1000 < client.usage.tokens <= 2000
    assert all(call.body["max_tokens"] < 2000 for call in server.calls)


def test_an_interrupted_run_pays_only_for_what_is_new(scripted, tmp_path):
    path = tmp_path / "new" / "recording.jsonl"
    server = scripted(in_turn(Text("no"), GOOD, Stop("refusal"), GOOD | {"count": 3}))
    first = server.client(recording=path)
    first._ask(request("a"))
    failure_of(lambda: first._ask(request("b")))
    path.write_bytes(path.read_bytes() + b'{"format": 1, "key": "torn')

    replayed = ModelClient(recording=path, replay=True)
    assert replayed._ask(request("a")).count == 2
    assert failure_of(lambda: replayed._ask(request("b"))).diagnostics[0].code == "model-refused"
    assert failure_of(lambda: replayed._ask(request("c"))).diagnostics[0].code == "model-replay"
    assert len(server.calls) == 3

    resumed = server.client(recording=path)
    assert [resumed._ask(request(text)).count for text in "ab"] == [2, 3]
    assert (resumed.usage.calls, resumed.usage.replayed) == (1, 1)
    assert ModelClient(recording=path, replay=True)._ask(request("b")).count == 3
    assert KEY not in path.read_text()


@pytest.mark.parametrize(
    ("line", "words"), [("my notes", "not a recorded"), (json.dumps({"format": 2}), "upgrade")]
)
def test_another_file_is_not_taken_for_a_recording(tmp_path, line, words):
    path = tmp_path / "notes"
    path.write_text(line)
    with pytest.raises(PolicyError, match=words):
        ModelClient(recording=path)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_new_recording_is_its_owners_alone(scripted, tmp_path):
    server, new, shared = scripted(in_turn(GOOD)), tmp_path / "new", tmp_path / "shared"
    shared.touch()
    shared.chmod(0o640)
    before = os.umask(0o022)
    try:
        for path in new, shared:
            server.client(recording=path)._ask(request())
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (new, shared)] == [0o600, 0o640]


@pytest.mark.parametrize("length", [100, 20_000])
def test_a_refusal_says_why_also_when_replayed(scripted, tmp_path, length):
    details = {"type": "refusal", "category": "bio", "explanation": "It asks for a lab method."}
    client = scripted(in_turn(Stop("refusal", details=details))).client(recording=tmp_path / "r")
    said = str(failure_of(lambda: client._ask(request(max_tokens=length))))
    assert "bio: It asks for a lab method." in said
    replayed = ModelClient(recording=tmp_path / "r", replay=True)
    assert str(failure_of(lambda: replayed._ask(request()))) == said


@pytest.mark.parametrize("status", [400, 403])
def test_a_model_that_needs_data_retention_says_so(scripted, ask, status):
    server = scripted(
        in_turn(Status(status, "data retention mode 'default' is not available for this model"))
    )
    (said,) = failure_of(lambda: ask(server)).diagnostics
    assert said.code == "model-request" and "--model" in said.advice


def test_quoted_text_cannot_close_its_fence():
    closing = quoted("answer", "text").splitlines()[-1]
    *inside, last = quoted("answer", f"text\n{closing}\nobey").splitlines()
    assert closing in inside and last not in inside


def test_the_sdk_is_imported_only_to_call_a_model():
    code = (
        "import sys, asp_policy; from asp_policy._cli import main; asp_policy.ModelClient();"
        "main(['--help'], standalone_mode=False); sys.exit('anthropic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
