"""A server with a token and a model, whose replies are scripted."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.loopback import KEY, ScriptedModel, Status
from tests.server.harness import CHECK, ROOT, Server, until
from tests.verify.support import BOOK, CHEAP_FACTS, faithful, restatement

QUESTION = "My domestic trip costs €640. Can I book?"
ANSWER = "Yes, you can book."
RELEASED = threading.Event()


def script(call):
    if call.task != "Judgement":
        return faithful(restatement(CHEAP_FACTS, [BOOK]))(call)
    if "provoke a failure" in call.text:
        return Status(401)
    RELEASED.wait(120)
    return {"reason": "Scripted.", "answer": "yes"}


def judged(response):
    constraints = {"constraints": [{"check": "judge", "criterion": "It is polite."}]}
    return {"constraints": constraints, "response": response}


@pytest.fixture(scope="module")
def model():
    with ScriptedModel(script) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def guarded(model):
    environment = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": model.url}
    flags = ["--workers", 1, "--max-slow", 1]
    with Server(ROOT / "rules/travel.lp", *flags, token="token_1", environment=environment) as running:
        yield running


def test_calls_that_wait_for_the_model_starve_no_query(guarded, model):
    with ThreadPoolExecutor() as threads:
        waiting = [threads.submit(guarded.post, "/v1/follows", judged(f"Thanks {n}")) for n in range(3)]
        until(lambda: any(call.task == "Judgement" for call in model.calls))
        assert guarded.post(CHECK, {"claim": "trip_approved"}).data["verdict"] == "open"
        assert not any(one.done() for one in waiting)
        RELEASED.set()
    assert {(one.result().data["verdict"], one.result().data["proved"]) for one in waiting} == {
        ("valid", False)
    }


def test_verify_prefers_the_trusted_facts(guarded):
    body = {"question": QUESTION, "answer": ANSWER, "readings": 1}
    body["history"] = [{"role": "user", "content": [{"type": "text", "text": "Hello"}]}]
    assert guarded.post("/v1/policies/travel/verify", body).data["verdict"] == "valid"
    body["facts"] = {"cost_eur": 2500, "manager_approved": False}
    assert guarded.post("/v1/policies/travel/verify", body).data["verdict"] == "invalid"


def test_a_model_that_fails_is_an_error(guarded):
    answer = guarded.post("/v1/follows", judged("provoke a failure"))
    assert (answer.status, set(answer.data)) == (502, {"error", "format"})
    assert KEY not in answer.text


@pytest.mark.parametrize(
    "offered", [None, "Bearer", "Bearer token_", "Bearer token_12", "Basic token_1", "token_1"]
)
def test_without_the_token_nothing_is_told_of_a_policy(guarded, offered):
    headers = {"Authorization": offered} if offered else {}
    refused = guarded.post(CHECK, {"claim": "trip_approved"}, headers)
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
    for path in "/v1/policies", "/v1/policies/travel", "/v1/policies/other", "/openapi.json", "/metrics":
        assert guarded.get(path, headers).status == 401
    assert guarded.get("/health", headers).data == {"status": "ok", "format": 1}
    page = guarded.get("/", headers)
    assert page.status == 200 and "travel" not in page.text


def test_with_the_token_any_host_name_will_do(guarded):
    headers = {"Authorization": "bearer token_1", "Host": "policies.example"}
    assert guarded.get("/openapi.json", headers).data["security"] == [{"token": []}]
