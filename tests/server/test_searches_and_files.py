"""The routes that only `serve` has."""

import json
from base64 import b64encode

import pytest

from asp_policy import Policy, PolicyError
from tests.server.harness import ROOT

TRIP = {"cost_eur": "2500.00", "manager_approved": False}


def read(server, name, content):
    data = content if isinstance(content, bytes) else content.encode()
    return server.post("/v1/policies/travel/read", {"name": name, "content": b64encode(data).decode()})


@pytest.mark.parametrize(
    ("name", "method", "body"),
    [
        ("bike", "configure", {"facts": {"riding": "trail", "budget": 900}, "goal": "brakes = disc"}),
        (
            "travel",
            "suggest",
            {"claim": "trip_approved", "facts": TRIP | {"international": False}, "vary": [*TRIP]},
        ),
    ],
)
def test_a_search_answers_as_python_does(server, name, method, body):
    expected = getattr(Policy.load(ROOT / f"rules/{name}.lp"), method)(**body).to_dict()
    assert expected["status"] in ("ok", "optimal")
    assert server.post(f"/v1/policies/{name}/{method}", body).data == expected
    assert (
        server.post(f"/v1/policies/{name}/{method}", body | {"timeout": 1e-9}).data["status"] == "undecided"
    )


def test_only_an_input_starts_a_section():
    with pytest.raises(PolicyError, match="only an input takes `section`"):
        Policy.parse('%@ output ok: bool "Fine." section "Money"\nok.')


def test_the_description_says_what_a_cost_is_for(server):
    assert server.get("/v1/policies/bike").data["choices"] == {"costs": [["cheapest"]]}
    assert "choices" not in server.get("/v1/policies/travel").data


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("trip.json", json.dumps(TRIP, indent=2).encode("utf-16"), None),
        ("trips.JSON", json.dumps([TRIP]), None),
        ("../trip.yml", "cost_eur: 2,500.00\nmanager_approved: no", None),
        ("trips.jsonl", json.dumps({"id": "t-1", **TRIP}), "t-1"),
        ("trips.csv", "Trip ID;Cost EUR;manager_approved\r\n007;2.500,00;FALSE\r\n", "007"),
        ("a.cases.yaml", f"format: 1\nfacts: {TRIP}\ncases:\n- {{name: dear, status: ok}}", "dear"),
    ],
)
def test_a_file_is_read_as_the_commands_read_it(server, name, content, label):
    assert read(server, name, content).data["cases"] == [{"name": label, "facts": TRIP}]


def test_a_case_that_cannot_be_read_has_no_facts(server):
    cases = read(server, "trips.json", json.dumps([None, 5, {"cost_eur": "lots"}, {}])).data["cases"]
    assert ["error" in case and "facts" not in case for case in cases] == [True, True, True, False]
    partial = "format: 1\ncases:\n- {name: dear, given: cost_eur > 1000, status: ok}"
    assert "`given`" in read(server, "a.cases.yaml", partial).data["cases"][0]["error"]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("trip.json", "", "`trip.json` is empty"),
        ("trip.json", '{\n"cost_eur": 5,,}', "line 2: "),
        ("trips.csv", "cost_eru\n5", "cost_eur"),
        ("trips.json", json.dumps([{}] * 1001), "more than the 1,000 cases"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_under_its_own_name(server, name, content, words):
    reply = read(server, name, content)
    assert reply.status == 422 and words in reply.text and "upload" not in reply.text
