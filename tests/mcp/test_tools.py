"""The tools that judge. The library is their oracle."""

import inspect
import json
import threading

import jsonschema
import pytest
from mcp.shared.exceptions import MCPError

from asp_policy import Policy
from asp_policy._mcp.tools import Tools
from asp_policy._service.arguments import QUERIES
from tests.loopback import Status
from tests.mcp.support import RULES, TRAVEL, connected
from tests.verify.support import BOOK, CHEAP, CHEAP_FACTS, faithful, restatement

# Fifteen pigeons do not fit in fourteen holes, which takes a solver hours to find out.
PIGEONS = """
%@ output full: bool
{ in(P, H) : H = 1..14 } 1 :- P = 1..15.
:- in(P, H), in(Q, H), P < Q.
left :- P = 1..15, not in(P, _).
full :- not left.
"""
SHORT = {"constraints": [{"check": "words", "at_most": 2}]}


@pytest.fixture(scope="module")
def agent():
    with connected(TRAVEL) as agent:
        yield agent


def test_every_tool_is_described_and_documented(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert {tool.name for tool in tools} == {name for name in vars(Tools) if name[0] != "_"} | set(QUERIES)
    page = (RULES.parent / "docs/reference/mcp.md").read_text("utf-8")
    for tool in tools:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
        assert tool.annotations.read_only_hint == (tool.name != "load_draft")
        assert tool.annotations.destructive_hint == (tool.name == "load_draft")
        assert tool.annotations.idempotent_hint and tool.annotations.title == tool.title
        assert tool.annotations.open_world_hint == (tool.name in ("verify", "follows"))
        [row] = [line for line in page.splitlines() if line.startswith(f"| `{tool.name}` |")]
        arguments = set(tool.input_schema["properties"]) - {"timeout"}
        if tool.name not in QUERIES:
            inspect.signature(getattr(Tools, tool.name)).bind(None, **dict.fromkeys(arguments))
        assert [name for name in arguments if f"`{name}`" not in row] == []


def test_an_unknown_tool_is_an_error_of_the_protocol(agent):
    with pytest.raises(MCPError, match="did you mean `check`") as caught:
        agent.reply("chek")
    assert caught.value.code == -32602


@pytest.mark.parametrize("verdict", ["valid", "invalid", "open"])
def test_check_and_decide_answer_as_the_library_does(agent, verdict):
    facts = json.loads((RULES / f"travel.{verdict}.json").read_text("utf-8"))
    reply, expected = (
        agent.reply("check", claim="trip_approved", facts=facts),
        TRAVEL.check("trip_approved", facts),
    )
    assert (reply.structured_content, reply.content[1].text) == (expected.to_dict(), str(expected))
    assert json.loads(reply.content[0].text) == expected.to_dict()
    assert (expected.verdict, reply.is_error) == (verdict, False)
    bare = agent.call("verdict", claim="trip_approved", facts=facts)
    assert bare == {"verdict": verdict, "policy": expected.policy}
    assert agent.call("decide", policy="travel", facts=facts, given=None) == TRAVEL.decide(facts).to_dict()


def test_why(agent):
    facts = json.loads((RULES / "travel.invalid.json").read_text("utf-8"))
    reply, expected = agent.reply("why", name="refused", facts=facts), TRAVEL.why("refused", facts)
    assert (reply.structured_content, reply.content[1].text) == (expected.to_dict(), str(expected))
    assert "did you mean `refused`" in agent.refusal("why", name="refusd")
    tools = {tool.name: tool for tool in agent.portal.call(agent.client.list_tools).tools}
    assert "helper" in tools["why"].input_schema["properties"]["name"]["description"]


def test_solve(agent):
    case = {"facts": {"cost_eur": 2000, "international": False}, "goal": "trip_approved", "limit": 0}
    result = agent.call("solve", vary=["manager_approved"], **case)
    assert result == TRAVEL.solve(vary=["manager_approved"], **case).to_dict()
    assert result == agent.call("solve", vary=["manager_approved"], **case | {"limit": 0.0})
    assert result["solutions"][0]["facts"]["manager_approved"] is True


def test_several_policies_are_listed_described_and_must_be_named():
    with connected(TRAVEL, Policy.load(RULES / "mortgage.lp")) as agent:
        assert [one["name"] for one in agent.call("list_policies")["policies"]] == ["travel", "mortgage"]
        tools = {tool.name: tool.input_schema for tool in agent.portal.call(agent.client.list_tools).tools}
        assert (tools["check"]["required"], tools["diff"]["required"]) == (
            ["policy", "claim"],
            ["old", "new"],
        )
        assert tools["check"]["properties"]["policy"]["examples"] == ["travel", "mortgage"]
        assert "`travel`, `mortgage`" in agent.refusal("decide")
        assert "did you mean `mortgage`" in agent.refusal("decide", policy="morgage")
        reply = agent.reply("describe", policy="mortgage")
    schema = reply.structured_content["facts_schema"]
    jsonschema.validate(json.loads((RULES / "mortgage.valid.json").read_text("utf-8")), schema)
    assert [name for name in schema["properties"] if f"  {name} (" not in reply.content[1].text] == []


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("check", {}, "`check` needs `claim`"),
        ("check", {"claim": None}, "`check` needs `claim`"),
        ("check", {"claim": "trip_approved", "fact": {}}, "did you mean `facts`"),
        ("check", {"claim": "trip_approved", "givn": None}, "did you mean `given`"),
        ("check", {"claim": "trip_aproved"}, "did you mean `trip_approved`"),
        ("decide", {"facts": {"cost": 1}}, "did you mean `cost_eur`"),
        ("decide", {"facts": "{}"}, "`facts` must be an object"),
        ("decide", {"timeout": True}, "must be a number"),
        ("decide", {"timeout": 0}, "more than 0"),
        ("solve", {"vary": [1]}, "an entry of `vary` must be a string"),
        ("solve", {"limit": 1.5}, "a whole number"),
        ("solve", {"limit": -1}, "at least 0"),
        ("list_policies", {"policy": "travel"}, "it takes nothing"),
        ("interview", {"answers": [{"name": "international"}]}, "needs `value`"),
        ("interview", {"answers": [{"name": "international", "value": 7}]}, "international"),
        ("interview", {"answers": [{"name": "international", "value": v} for v in (True, False)]}, "already"),
        ("verify", {"question": "May I?", "answer": "Yes."}, "started without one"),
        ("follows", {"response": "Hi"}, "either"),
        ("follows", {"response": "Hi", "instruction": "Be brief."}, "started without one"),
        ("follows", {"response": "x" * 9_000_000, "constraints": SHORT}, "too long"),
        ("load_draft", {"text": "a.", "language": "python"}, "one of `lp`, `srg`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_refused_with_its_cause(agent, tool, arguments, words):
    assert words in agent.refusal(tool, **arguments)


def test_an_interview_in_which_nobody_knows_ends_open(agent):
    answers = []
    while not (step := agent.call("interview", claim="trip_approved", answers=answers))["finished"]:
        answers.append({"name": step["questions"][0]["name"], "value": None})
    assert (step["questions"], step["result"]["verdict"]) == ([], "open")


def test_follows(agent):
    assert agent.call("follows", response="Two words", constraints=SHORT)["verdict"] == "valid"
    assert agent.call("follows", response="Now three words", constraints=SHORT)["verdict"] == "invalid"
    polite = {"constraints": [{"check": "judge", "criterion": "It is polite."}]}
    assert agent.call("follows", response="Hello", constraints=polite)["verdict"] == "open"


def test_verify_with_scripted_readings(scripted):
    server = scripted(faithful(restatement(CHEAP_FACTS, [BOOK])))
    with connected(TRAVEL, client=server.client) as agent:
        assert agent.call("verify", question=CHEAP, answer="Yes.", readings=1)["verdict"] == "valid"
        trusted = {"cost_eur": 2500, "manager_approved": False}
        assert agent.call("verify", question=CHEAP, answer="Yes.", facts=trusted)["verdict"] != "valid"


def test_a_model_s_failure_is_an_error(scripted):
    server = scripted(lambda call: Status(401))
    with connected(TRAVEL, client=server.client) as agent:
        agent.refusal("verify", question="May I fly to Rome?", answer="Yes.", readings=1)
        agent.refusal("follows", response="Hi", instruction="Be brief.")
    assert "May I fly to Rome?" in server.calls[0].text
    assert "Be brief." in server.calls[-1].text


@pytest.mark.parametrize("tool", ["check", "interview"])
def test_a_call_cannot_lengthen_the_time_limit(tool):
    with connected(Policy.parse(PIGEONS), timeout=0.2) as agent:
        result = agent.call(tool, claim="not full", timeout=10**400)
    result = result.get("result", result)
    assert (result["verdict"], result["reason"]) == ("undecided", "the time limit of 0.2 s was reached")


def test_a_slow_query_holds_up_no_other_and_can_be_cancelled(monkeypatch):
    started, ended, check = threading.Event(), threading.Event(), Policy.check

    def watched(self, **arguments):
        started.set()
        try:
            return check(self, **arguments)
        finally:
            ended.set()

    monkeypatch.setattr(Policy, "check", watched)
    with connected(TRAVEL, Policy.parse(PIGEONS), timeout=120) as agent:
        slow = agent.start("check", policy="policy", claim="not full")
        assert started.wait(30)
        assert agent.call("decide", policy="travel")["status"] == "ok"
        assert not ended.wait(0.5)
        with monkeypatch.context() as patch:
            patch.setattr("asp_policy._mcp.server.MOST_AT_ONCE", 1)
            assert "under way" in agent.refusal("decide", policy="travel")
        slow.cancel()
        assert ended.wait(30)
        assert agent.call("decide", policy="travel")["status"] == "ok"
