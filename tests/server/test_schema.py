"""schemathesis drives the service from its own schema. The benchmark runs it at length."""

import pytest

from tests.server.fuzzing import fuzz


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(server, tmp_path):
    pytest.importorskip("schemathesis", reason="schemathesis is not installed")
    before = server.metric("decisions_total", policy="kinds")
    fuzz(
        server,
        tmp_path,
        "--phases=examples,fuzzing",
        "--max-examples=5",
        "--include-path-regex=kinds|follows|health",
    )
    assert server.metric("decisions_total", policy="kinds") > before


def test_each_policy_has_paths_typed_from_its_inputs(server):
    document = server.get("/openapi.json").data
    body = document["paths"]["/v1/policies/travel/check"]["post"]["requestBody"]["content"][
        "application/json"
    ]
    assert body["schema"]["properties"]["facts"]["anyOf"][0] == {"$ref": "#/components/schemas/travel_facts"}
    tenure = document["components"]["schemas"]["travel_facts"]["properties"]["tenure_months"]
    assert (tenure["type"], tenure["minimum"], tenure["maximum"]) == (["integer", "null"], 0, 600)
    assert server.get("/docs").status == 404
