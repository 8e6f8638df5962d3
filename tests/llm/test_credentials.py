"""Bedrock, Vertex and workload identity, with dummy credentials and nothing but loopback."""

import json
import os
import socket
from itertools import count

import pytest

from asp_policy import ModelClient, PolicyError
from tests.llm.test_client import GOOD, failure_of, in_turn, request
from tests.loopback import KEY, Raw, Status

REGIONS = count()  # one a test, as the SDK keeps the credentials that it found for a region


@pytest.fixture(autouse=True)
def _no_cloud(monkeypatch, tmp_path):
    """Left alone, both clouds' libraries search the home folder, and then ask a metadata service."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "BOTO_", "GOOGLE_", "GCE_", "CLOUD")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in (
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "BOTO_CONFIG",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_REGION", f"dummy-{next(REGIONS)}")
    monkeypatch.setenv("CLOUD_ML_REGION", "eu")
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "dummy-project")
    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **options):
        if host != "127.0.0.1":
            pytest.fail(f"{host} is not the scripted server")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


@pytest.mark.parametrize(
    ("api", "length", "path"),
    [
        ("bedrock", 100, "/model/scripted/invoke"),
        ("bedrock", 20_000, "/model/scripted/invoke-with-response-stream"),
        (
            "vertex",
            100,
            "/projects/dummy-project/locations/eu/publishers/anthropic/models/scripted:rawPredict",
        ),
        ("vertex", 20_000, "/models/scripted:streamRawPredict"),
    ],
)
def test_a_cloud_is_called_at_its_own_route(scripted, api, length, path):
    server = scripted(in_turn(Status(529), GOOD))
    assert server.client(api=api)._ask(request(max_tokens=length)).count == 2
    call = server.calls[-1]
    assert call.path.endswith(path) and call.task == "Opinion"
    assert call.headers["authorization"] == f"Bearer {KEY}" and "x-api-key" not in call.headers


def test_bedrock_signs_with_the_keys_of_the_environment(scripted, monkeypatch):
    server = scripted(in_turn(GOOD))
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret")
    assert ModelClient("scripted", api="bedrock")._ask(request()).count == 2
    assert server.calls[0].headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=dummy-id/")
    assert KEY not in str(server.calls[0].headers)


def test_bedrock_has_no_default_model():
    with pytest.raises(PolicyError, match="not named"):
        ModelClient(api="bedrock")


@pytest.mark.parametrize(
    ("api", "unset"),
    [
        ("bedrock", None),
        ("bedrock", "AWS_REGION"),
        ("vertex", None),
        ("vertex", "CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID"),
    ],
)
def test_a_cloud_that_is_not_set_up_says_what_to_check(scripted, monkeypatch, api, unset):
    server = scripted(in_turn(GOOD))
    if unset:
        monkeypatch.delenv(unset)
    (said,) = failure_of(lambda: server.client(api=api, api_key=None)._ask(request())).diagnostics
    assert (said.code, server.calls) == ("model-key", []) and (unset or "credentials") in said.advice


@pytest.fixture
def federated(scripted, monkeypatch):
    def start(*exchanges):
        exchange = in_turn(*exchanges)
        server = scripted(lambda call: exchange(call) if "oauth" in call.path else GOOD)
        monkeypatch.delenv("ANTHROPIC_API_KEY")
        for name in "IDENTITY_TOKEN", "FEDERATION_RULE_ID", "ORGANIZATION_ID":
            monkeypatch.setenv(f"ANTHROPIC_{name}", f"dummy-{name}")
        return server

    return start


@pytest.mark.parametrize("length", [100, 20_000])
@pytest.mark.parametrize("exchange", [Status(401), Status(400), Raw(b"{}")], ids=str)
def test_an_identity_token_that_is_refused_is_a_fault_of_the_key(federated, exchange, length):
    federated(exchange)
    failure = failure_of(lambda: ModelClient()._ask(request(max_tokens=length)))
    assert failure.diagnostics[0].code == "model-key" and "dummy-IDENTITY_TOKEN" not in str(failure)


def test_an_exchange_that_fails_for_a_while_is_tried_again(federated):
    granted = {"access_token": "dummy-access", "token_type": "Bearer", "expires_in": 3600}
    server = federated(Status(503), Raw(json.dumps(granted).encode()))
    assert ModelClient()._ask(request()).count == 2
    assert server.calls[-1].headers["authorization"] == "Bearer dummy-access"
