"""Scripted servers with the reported habits of Ollama, vLLM and OpenAI."""

import json

import pytest

from asp_policy import Constraints, follows
from tests.llm.test_client import GOOD, failure_of, in_turn, request
from tests.loopback import Counted, Raw, Status, Stop, Text

PROSE = "The committee met on a Tuesday, and agreed to review the matter again. "


def ollama(window, kept, per_token=4, fingerprint="fp_ollama", reply=GOOD):
    def script(call):
        tokens = int(len(call.text) / per_token)
        return Counted(reply, tokens if tokens <= window else kept, fingerprint)

    return script


def code_of(client, asked):
    return failure_of(lambda: client._ask(asked)).diagnostics[0].code


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_the_judge_of_half_a_response_passes_nothing(scripted, api):
    server = scripted(ollama(4096, 2050, fingerprint=None, reply={"reason": "Polite.", "answer": "yes"}))
    polite = Constraints.of({"constraints": [{"check": "judge", "criterion": "It is polite."}]})
    assert follows(polite, PROSE * 200, client=server.client(api=api)).verdict == "valid"
    result = follows(polite, "You fool. " + PROSE * 240, client=server.client(api=api))
    assert result.verdict == "open" and "OLLAMA_CONTEXT_LENGTH" in result.constraints[0].detail


@pytest.mark.parametrize(
    ("text", "script"),
    [
        (PROSE * 235, ollama(4096, 4096)),
        ("委员会开会讨论了此事。" * 600, ollama(4096, 2050, per_token=1.5)),
        (PROSE * 220, ollama(4096, 2050, reply=Text(json.dumps(GOOD) + " " * 2000))),
    ],
    ids=["a small cut", "dense text", "no room for the reply"],
)
def test_a_cut_that_no_estimate_shows_is_found_and_recorded_as_one(scripted, tmp_path, text, script):
    server = scripted(script)
    for replay in False, True:
        client = server.client(api="openai", recording=tmp_path / "recording", replay=replay)
        assert code_of(client, request(text)) == "model-context"


@pytest.mark.parametrize(
    ("text", "per_token"), [(PROSE * 200, 4), (PROSE * 200, 3), (("-" * 79 + "\n") * 900, 4)]
)
def test_a_prompt_that_fits_is_answered(scripted, text, per_token):
    client = scripted(ollama(32_768, 16_386, per_token)).client(api="openai")
    assert client._ask(request(text)).count == 2


def test_the_cap_takes_its_newer_name_where_the_older_is_refused(scripted):
    said = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'"
    server = scripted(lambda call: Status(400, said) if "max_tokens" in call.body else GOOD)
    client = server.client(api="openai", max_tokens=900)
    assert [client._ask(request(text)).count for text in "ab"] == [2, 2]
    assert [call.body.get("max_completion_tokens") for call in server.calls] == [None, 900, 900]


def test_a_reasoning_model_has_room_to_think(scripted):
    thought = Text(f"<think>Is it {{}}? Yes.</think>\n{json.dumps(GOOD)}")
    server = scripted(lambda call: thought if call.body["max_tokens"] > 3000 else Stop("max_tokens"))
    assert server.client(api="openai")._ask(request(max_tokens=400)).count == 2


@pytest.mark.parametrize(
    "said",
    [
        "This model's maximum context length is 6048 tokens. However, you requested 6616 tokens "
        "(568 in the messages, 6048 in the completion).",
        "This model's maximum context length is 8192 tokens. However, you requested 20000 output tokens",
        "'max_tokens' or 'max_completion_tokens' is too large: 20000.",
    ],
)
@pytest.mark.parametrize("then", ["fits", "fills the window", "is too long itself"])
def test_a_cap_beyond_the_window_gives_way(scripted, said, then):
    uncapped = {"fits": GOOD, "fills the window": Stop("max_tokens")}.get(then, Status(400, "too long"))
    server = scripted(lambda call: Status(400, said) if "max_tokens" in call.body else uncapped)
    client = server.client(api="openai")
    if then == "fits":
        assert client._ask(request()).count == 2
    else:
        assert code_of(client, request()) == "model-context"
    assert len(server.calls) == 2


def test_a_refusal_is_quoted(scripted):
    body = {"choices": [{"message": {"refusal": "I cannot help with that."}, "finish_reason": "stop"}]}
    client = scripted(in_turn(Raw(json.dumps(body).encode()))).client(api="openai")
    assert "I cannot help with that." in str(failure_of(lambda: client._ask(request())))
