"""Each route answers as the command line or the library does, and refuses what it cannot read exactly."""

import json
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse

import jsonschema
import pytest
from click.testing import CliRunner

from asp_policy import Interview, Policy
from asp_policy._cli import main
from bench.load import drive, expected, trips
from tests.mcp.support import connected
from tests.server.harness import CHECK, ROOT

KINDS = "/v1/policies/kinds"


def printed(*arguments, facts):
    result = CliRunner().invoke(main, [*map(str, arguments), "--facts", "-", "--json"], json.dumps(facts))
    return json.loads(result.stdout)


def assert_error(answer, status, words=""):
    assert (answer.status, set(answer.data)) == (status, {"error", "format"}), answer.text
    assert words in json.dumps(answer.data["error"]["diagnostics"])


@pytest.mark.parametrize("case", ["valid", "invalid", "open"])
def test_check_answers_as_the_command_does(server, case):
    facts = json.loads((ROOT / f"rules/travel.{case}.json").read_text())
    answer = server.post(CHECK, {"claim": "trip_approved", "facts": facts, "given": None})
    assert answer.data == printed("check", ROOT / "rules/travel.lp", "--claim", "trip_approved", facts=facts)
    assert answer.data["verdict"] == case
    assert answer.headers["X-Policy-Digest"] == answer.data["policy"]["digest"]


def test_the_verdict_alone(server):
    path, policy = "/v1/policies/travel/verdict", Policy.load(ROOT / "rules/travel.lp")
    for case in "valid", "invalid", "open":
        facts = json.loads((ROOT / f"rules/travel.{case}.json").read_text())
        answer = server.post(path, {"claim": "trip_approved", "facts": facts, "given": None})
        assert answer.data == {"verdict": case, "policy": {"name": "travel", "digest": policy.digest}}
    assert_error(server.post(path, {"facts": {}}), 400, "needs `claim`")
    assert_error(server.post(path, {"claim": "trip_approved", "facts": {"cost": 1}}), 422, "cost_eur")


def test_check_can_be_thorough(server):
    facts = json.loads((ROOT / "rules/travel.invalid.json").read_text())
    body = {"claim": "trip_approved", "facts": facts, "thorough": True}
    assert server.post(CHECK, body).data == Policy.load(ROOT / "rules/travel.lp").check(**body).to_dict()
    assert_error(server.post(CHECK, body | {"thorough": "yes"}), 400, "true or false")


def test_why_answers_as_the_command_does(server):
    path, facts = "/v1/policies/travel/why", json.loads((ROOT / "rules/travel.open.json").read_text())
    answer = server.post(path, {"name": "trip_approved", "facts": facts})
    assert answer.data == printed("why", ROOT / "rules/travel.lp", "trip_approved", facts=facts)
    assert answer.data["status"] == "open" and answer.data["steps"]
    assert server.post(path, {"name": "refused", "timeout": 1e-9}).data["status"] == "undecided"
    assert_error(server.post(path, {"facts": {}}), 400, "needs `name`")
    assert_error(server.post(path, {"name": "refusd"}), 422, "refused")


def test_given_is_heeded(server):
    body = {"claim": "trip_approved", "facts": {"manager_approved": False}, "given": "cost_eur > 1000"}
    assert server.post(CHECK, body).data["verdict"] == "invalid"


def test_decide_and_solve_answer_as_the_commands_do(server):
    facts = json.loads((ROOT / "rules/prior_auth.open.json").read_text())
    decided = server.post("/v1/policies/prior_auth/decide", {"facts": facts}).data
    assert decided == printed("decide", ROOT / "rules/prior_auth.srg", facts=facts)
    facts = {"cost_eur": 2000, "international": False}
    body = {"facts": facts, "goal": "trip_approved", "vary": ["manager_approved"], "limit": 0}
    flags = ["--goal", "trip_approved", "--vary", "manager_approved", "--limit", "0"]
    solved = server.post("/v1/policies/travel/solve", body).data
    assert solved == printed("solve", ROOT / "rules/travel.lp", *flags, facts=facts)
    assert solved["solutions"][0]["facts"]["manager_approved"] is True


def test_an_interview_asks_what_the_library_asks(server):
    known = {"cost_eur": "2500", "international": True, "manager_approved": True, "tenure_months": None}
    body = {"claim": "trip_approved", "answers": []}
    while questions := (step := server.post("/v1/policies/travel/interview", body).data).pop("questions"):
        body["answers"] = [
            *step["asked"],
            {"name": questions[0]["name"], "value": known[questions[0]["name"]]},
        ]
    interview = Interview(Policy.load(ROOT / "rules/travel.lp"), "trip_approved")
    while questions := interview.questions():
        interview.answer(questions[0], known[questions[0].name])
    assert step == interview.result().to_dict()
    assert (step["finished"], step["result"]["verdict"]) == (True, "open")


@pytest.mark.parametrize(
    ("tool", "body"),
    [
        ("describe", None),
        ("check", {"claim": "allowed", "facts": {"extras": ["meal"]}}),
        ("check", {"claim": "allowed", "givne": "member"}),
        ("decide", {"facts": {"count": -1}}),
        ("solve", {"goal": "allowed", "vary": ["extras"], "facts": {"items": [], "count": 1}}),
        ("interview", {"claim": "allowed", "answers": [{"name": "items", "value": [{"paid": True}]}]}),
        ("verify", {"question": "May I?", "answer": "Yes."}),
    ],
)
def test_mcp_gives_the_same_results_and_errors(server, tool, body):
    served = server.post(f"{KINDS}/{tool}", body) if body else server.get(KINDS)
    with connected(Policy.load(ROOT / "tests/server/kinds.lp")) as agent:
        reply = agent.reply(tool, **body or {})
    assert (reply.structured_content, reply.is_error) == (served.data, served.status != 200)


def test_follows_needs_no_model_for_code_checks(server):
    constraints = {"constraints": [{"id": "short", "check": "words", "at_most": 2}]}
    for response, verdict in ("two words", "valid"), ("now three words", "invalid"):
        assert (
            server.post("/v1/follows", {"constraints": constraints, "response": response}).data["verdict"]
            == verdict
        )
    judged = {"constraints": [{"check": "judge", "criterion": "It is polite."}]}
    assert server.post("/v1/follows", {"constraints": judged, "response": "Hello"}).data["verdict"] == "open"


def test_what_needs_a_model_says_so(server):
    assert_error(server.post("/v1/follows", {"instruction": "Be brief.", "response": "Yes"}), 409, "--model")
    assert_error(
        server.post("/v1/policies/travel/verify", {"question": "May I?", "answer": "Yes"}), 409, "--model"
    )


def test_numbers_do_not_pass_through_a_float(server):
    body = '{"claim": "price = 90071992547409.93", "facts": {"price": 90071992547409.93}}'
    assert server.post(f"{KINDS}/check", body).data["verdict"] == "valid"
    assert_error(
        server.post(CHECK, '{"claim": "trip_approved", "facts": {"cost_eur": 1000.000000000000001}}'), 422
    )


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("", 400, "empty"),
        ("[]", 400, "JSON object"),
        ('{"claim": "trip_approved"', 400, "ends too soon"),
        (b'{"claim": "\xff"}', 400, "UTF-8"),
        ("{}", 400, "needs `claim`"),
        ('{"claim": null}', 400, "needs `claim`"),
        ('{"claim": ["trip_approved"]}', 400, "must be a string"),
        ('{"claim": "trip_approved", "givne": "cost_eur > 1"}', 400, "did you mean `given`"),
        ('{"claim": "trip_approved", "facts": "rules/travel.valid.json"}', 400, "must be an object"),
        ('{"claim": "trip_approved", "claim": "not trip_approved"}', 400, "duplicate"),
        ('{"claim": "trip_approved", "facts": {"cost_eur": 1, "cost_eur": 2}}', 400, "duplicate"),
        ('{"claim": "trip_approved", "facts": {"cost_eur": NaN}}', 400, "NaN"),
        ('{"claim": "trip_approved", "timeout": -Infinity}', 400, "Infinity"),
        ('{"claim": "trip_approved", "timeout": 0}', 400, "more than 0"),
        ('{"claim": "trip_approved", "timeout": true}', 400, "must be a number"),
        ('{"claim": "\\ud800"}', 400, "surrogate"),
        ('{"claim": "trip_approved", "facts": {"\\udfff": 1}}', 400, "surrogate"),
        pytest.param('{"facts": ' + "[" * 100_000, 400, "nested", id="deep"),
        pytest.param(
            '{"claim": "trip_approved", "facts": {"cost_eur": ' + "9" * 9000 + "}}", 422, "digits", id="long"
        ),
        ('{"claim": "trip_approved", "facts": {"cost_eur": 1e999999999}}', 422, "digits"),
        ('{"claim": "trip_approved", "facts": {"cost": 1}}', 422, "did you mean `cost_eur`"),
        ('{"claim": "trip_approved", "facts": {"international": "no"}}', 422, "true or false"),
        ('{"claim": "trip_aproved"}', 422, "did you mean `trip_approved`"),
        ('{"claim": ""}', 422, ""),
        pytest.param('{"claim": "' + " " * 2**20 + '"}', 413, "1,048,576", id="large"),
        pytest.param([b" " * 2**16] * 17, 413, "1,048,576", id="large in chunks"),
    ],
)
def test_a_bad_body_is_refused(server, body, status, words):
    assert_error(server.post(CHECK, body), status, words)


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/v1/policies/travel/solve", {"vary": [1]}, 400),
        ("/v1/policies/travel/solve", {"limit": -1}, 400),
        ("/v1/policies/travel/decide", {"claim": "trip_approved"}, 400),
        ("/v1/policies/travel/interview", {"answers": [{"name": "cost_eur"}]}, 400),
        ("/v1/policies/travel/interview", {"answers": [{"name": "cost_eur", "value": 1}] * 2}, 422),
        ("/v1/policies/travel/interview", {"trace": "trace.json"}, 400),
        ("/v1/policies/travel/verify", {"question": "a", "answer": "b", "base_url": "x"}, 400),
        ("/v1/follows", {"constraints": "constraints.yaml", "response": ""}, 400),
        ("/v1/follows", {"response": ""}, 400),
        (f"{CHECK}?given=international", {"claim": "trip_approved"}, 400),
        ("/v1/policies/travle/check", {"claim": "trip_approved"}, 404),
        ("/v1/policies/travel/lint", {}, 404),
        ("/health", {}, 405),
    ],
)
def test_a_bad_request_is_refused(server, path, body, status):
    assert_error(server.post(path, body), status)


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"not http\r\n\r\n", 400), (b"GET / HTTP/1.1\r\nx: " + b"x" * 66_000, 431)],
    ids=["junk", "long"],
)
def test_a_bad_head_is_refused_in_the_same_shape(server, sent, status):
    with socket.create_connection(("127.0.0.1", server.port), 60) as connection:
        connection.sendall(sent)
        response = HTTPResponse(connection)
        response.begin()
        assert (response.status, set(json.load(response))) == (status, {"error", "format"})


@pytest.mark.parametrize("chunked", [False, True])
def test_an_offer_of_http_2_is_declined_and_the_body_is_read(server, chunked):
    """Java's client makes one by default."""
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAEAAEAA"}
    body = json.dumps({"claim": "trip_approved"}).encode()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=120)) as connection:
        for headers in offer, offer, {}:
            connection.request("POST", CHECK, [body[:9], body[9:]] if chunked else body, headers)
            assert json.load(connection.getresponse())["verdict"] == "open"


@pytest.mark.parametrize(("headers", "status"), [({}, 413), ({"Origin": "null"}, 403)])
def test_a_client_that_is_still_sending_learns_why_it_is_refused(server, headers, status):
    """urllib asks for the connection to be closed, and reads nothing until it has sent everything."""
    assert_error(server.post(CHECK, b" " * 30_000_000, headers | {"Connection": "close"}), status)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Encoding": "gzip"}, 415),
    ],
)
def test_headers_that_show_a_page_from_elsewhere(server, headers, status):
    assert server.post(CHECK, {"claim": "trip_approved"}, headers).status == status


def test_sixty_four_clients_at_once_are_all_answered(server):
    bodies = trips(256)
    exchanges, _ = drive(server.port, CHECK, bodies, 64)
    verdicts = {one.number: one.data.get("verdict") for one in exchanges}
    assert verdicts == {at: expected(body["facts"], 100_000) for at, body in enumerate(bodies)}


def test_metrics_count_and_take_no_label_from_a_request(server):
    labels = {"policy": "kinds", "method": "check", "outcome": "invalid"}
    before = server.metric("decisions_total", **labels), server.metric("errors_total", status="404")
    server.post(f"{KINDS}/check", {"claim": "allowed", "facts": {"extras": ["meal"]}})
    server.post("/v1/policies/made_up/check", {"claim": "allowed"})
    after = server.metric("decisions_total", **labels), server.metric("errors_total", status="404")
    assert after == (before[0] + 1, before[1] + 1)
    assert "made_up" not in server.get("/metrics").text


def test_policies_are_listed_and_described(server):
    names = [one["name"] for one in server.get("/v1/policies").data["policies"]]
    assert names == ["travel", "bike", "prior_auth", "kinds"]
    for name in names:
        for claim in server.get(f"/v1/policies/{name}").data["claims"][::4]:
            assert server.post(f"/v1/policies/{name}/check", {"claim": claim, "timeout": 0.05}).status == 200
    inputs = server.get(KINDS).data["inputs"]
    assert [column["kind"] for column in inputs[-1]["columns"]] == ["enum", "int", "bool"]


@pytest.mark.parametrize(
    "facts",
    [
        *({"member": value} for value in (True, None, 1, "true")),
        *({"count": value} for value in (0, -1, 1.5)),
        *({"price": value} for value in (19.99, "19.99", "19.999", -1)),
        *({"tier": value} for value in ("gold", "bronze", None)),
        *({"extras": value} for value in ([], ["wifi"], ["wine"], "wifi", [None])),
        *({"items": value} for value in ([{}], [{"amount": None}], [{"amount": 501}], [{"cost": 1}], [None])),
        {"day": "2026-01-31", "moment": "2026-01-31T09:00:00Z", "code": ""},
        {"other": 1},
    ],
    ids=json.dumps,
)
def test_the_schema_takes_the_facts_that_the_engine_takes(server, facts):
    schema = server.get(KINDS).data["facts_schema"]
    answer = server.post(f"{KINDS}/check", {"claim": "member", "facts": facts})
    assert jsonschema.Draft202012Validator(schema).is_valid(facts) == (answer.status == 200)
