"""Policies that the client writes: they can be examined, are never in force, and reach no file."""

import json
import os
import sys

import pytest

from asp_policy import Policy, PolicyError
from asp_policy._mcp.tools import LONGEST_DRAFT, MOST_DRAFTS, PolicyStore
from tests.mcp.support import RULES, TOOLS, TRAVEL, TRAVEL_TEXT, connected

LENIENT = TRAVEL_TEXT.replace("1000", "2000")
COSTLY = {"cost_eur": 1500, "international": False, "manager_approved": False}
TRAVEL_CASES = (RULES / "travel.cases.yaml").read_text("utf-8")


@pytest.fixture
def agent():
    with connected(TRAVEL) as agent:
        yield agent


def test_a_draft_cannot_replace_or_pass_for_a_policy_in_force(agent):
    assert agent.call("load_draft", name="travel", text=LENIENT)["name"] == "draft:travel"
    for name in None, "travel":
        result = agent.call("check", policy=name, claim="trip_approved", facts=COSTLY)
        assert (result["verdict"], result["policy"]["digest"]) == ("invalid", TRAVEL.digest)
    reply = agent.reply("check", policy="draft:travel", claim="trip_approved", facts=COSTLY)
    result = reply.structured_content
    assert (result["verdict"], result["policy"]["name"], result["draft"]) == ("valid", "draft:travel", True)
    assert reply.content[1].text.startswith("This is about `draft:travel`, which is not in force.")
    assert [one.get("draft") for one in agent.call("list_policies")["policies"]] == [None, True]


def test_a_lone_draft_is_not_the_default():
    with connected() as agent:
        agent.call("load_draft", text=LENIENT)
        assert "needs `policy`" in agent.refusal("decide")


@pytest.mark.skipif(sys.platform == "win32", reason="no file has such a name")
def test_a_file_cannot_pass_for_a_draft(tmp_path):
    (path := tmp_path / "draft:a.lp").write_text("a.")
    with pytest.raises(PolicyError, match="kept for drafts"):
        PolicyStore([Policy.load(path)])


def test_lint_test_and_diff(agent):
    agent.call("load_draft", text=LENIENT + "\n%@ input spare: bool\n")
    assert [one["code"] for one in agent.call("lint", policy="draft:policy")["findings"]] == ["unused-input"]
    assert agent.call("test", cases=TRAVEL_CASES) == TRAVEL.test().to_dict() | {"file": None}
    assert agent.call("test", policy="draft:policy", cases=TRAVEL_CASES)["status"] == "failed"
    assert agent.call("test", cases="")["status"] == "failed"
    assert agent.call("test", cases=TRAVEL_CASES, timeout=1e-9)["status"] == "undecided"
    difference = agent.call("diff", new="draft:policy")["differences"][0]
    assert 1000 < float(difference["facts"]["cost_eur"]) <= 2000
    agent.call("load_draft", text=TRAVEL_TEXT.replace("M < 6", "M <= 5"))
    assert agent.call("diff", old="travel", new="draft:policy")["equivalent"] is True


def test_text_from_a_windows_file(agent):
    text, cases = ("\ufeff" + each.replace("\n", "\r\n") for each in (TRAVEL_TEXT, TRAVEL_CASES))
    assert agent.call("load_draft", text=text)["digest"] == TRAVEL.digest
    assert agent.call("test", policy="draft:policy", cases=cases)["status"] == "passed"


def test_an_srg_draft(agent):
    agent.call("load_draft", text=(RULES / "prior_auth.srg").read_text("utf-8"), language="srg")
    cases = (RULES / "prior_auth.cases.yaml").read_text("utf-8")
    assert agent.call("test", policy="draft:policy", cases=cases)["status"] == "passed"


def test_the_examples_that_the_agent_reads_work(agent):
    lines = TOOLS["load_draft"].description.splitlines()
    agent.call("load_draft", text="\n".join(line for line in lines if line.startswith(("%@", "free"))))
    cases = TOOLS["test"].input_schema["properties"]["cases"]["description"].partition("\n")[2]
    assert agent.call("test", policy="draft:policy", cases=cases)["status"] == "passed"


def test_a_broken_draft_is_placed_and_leaves_the_earlier_one(agent):
    digest = agent.call("load_draft", text=LENIENT)["digest"]
    text = agent.refusal("load_draft", text=LENIENT.replace("not manager_approved", "not manager_aproved"))
    assert "did you mean `manager_approved`" in text
    assert "  draft:policy:" in text
    assert "still the text loaded earlier" in text
    assert agent.call("describe", policy="draft:policy")["digest"] == digest


def test_drafts_are_bounded(agent):
    dropped = [agent.call("load_draft", name=f"d{n}", text="a.")["dropped"] for n in range(MOST_DRAFTS + 1)]
    assert dropped == [None] * MOST_DRAFTS + ["draft:d0"]
    assert agent.call("load_draft", name="draft:d1", text="b.")["dropped"] is None
    assert len(agent.call("list_policies")["policies"]) == 1 + MOST_DRAFTS
    assert "too long" in agent.refusal("load_draft", text=" " * (LONGEST_DRAFT + 1))
    assert "letters" in agent.refusal("load_draft", name="a\nb", text="a.")


def test_a_draft_is_under_the_engine_s_limits():
    with connected(memory_mb=2) as agent:
        agent.call("load_draft", text="n(0). n(N + 1) :- n(N). big :- n(N), N < 0.")
        assert "memory limit of 2 MB" in agent.call("decide", policy="draft:policy")["reason"]


def test_where_a_signoff_is_required_a_draft_judges_nothing():
    with connected(require_signoff=True) as agent:
        agent.call("load_draft", text=LENIENT)
        for tool in "decide", "solve", "interview":
            assert "not signed off" in agent.refusal(tool, policy="draft:policy")
        assert "not signed off" in agent.refusal("check", policy="draft:policy", claim="trip_approved")
        assert agent.call("lint", policy="draft:policy")["findings"] == []


def test_no_argument_makes_it_read_a_file(agent, tmp_path, monkeypatch):
    """The hook sees what Python opens. What clingo opened would show in a reply, or make a draft load."""
    monkeypatch.chdir(tmp_path)
    names = ["private.lp", "private.json", "private.cases.yaml", "draft:private.cases.yaml", "private"]
    for name in names[:3]:
        (tmp_path / name).write_text("hidden_word." if name.endswith("lp") else '{"hidden_word": 1}')
    opened, watching = [], [True]

    def hook(event, arguments):
        if watching and event in ("open", "os.listdir", "os.scandir") and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0] or "."))
            folder, name = os.path.split(path)
            if "private" in name and os.path.basename(folder) != "zoneinfo":  # where a timezone is looked up
                opened.append(path)

    def attempts(path):
        quoted = json.dumps(path)
        for text in (
            f"#include {quoted}.",
            f"a. %* *% #include\n{quoted} .",
            f"#include <{path}>.",
            f"#script (python)\nopen({quoted})\n#end.",
            f"a(@open({quoted})).",
            f"%@ policy p timezone {quoted}\na.",
        ):
            yield "load_draft", {"text": text}
        yield "load_draft", {"text": f"import {quoted}", "language": "srg"}
        for key in "facts", "policy", "cases":
            for value in quoted, f"!include {quoted}", f"!!python/object/apply:builtins.open [{quoted}]":
                yield "test", {"cases": f"format: 1\n{key}: {value}\n"}
        yield "test", {"cases": f"format: 1\ncases:\n- {{name: a, facts: {quoted}, status: ok}}"}
        for schema in path, {"$ref": path}, {"$ref": f"file://{path}"}, {"$schema": f"file://{path}"}:
            constraints = {"constraints": [{"check": "json_schema", "schema": schema}]}
            yield "follows", {"response": "{}", "constraints": constraints}
        yield "follows", {"response": "{}", "constraints": {"constraints": path}}
        yield "follows", {"response": "{}", "constraints": {"constraints": [{"check": path}]}}
        yield "interview", {"trace": path}

    usual = {"claim": "trip_approved", "text": "a.", "cases": "", "new": "travel", "response": "Hi"}
    usual |= {"question": "May I?", "answer": "Yes.", "name": "trip_approved", "vary": "international"}
    sys.addaudithook(hook)
    try:
        for path in [*names, *(str(tmp_path / name) for name in names[:3])]:
            for tool, arguments in attempts(path):
                assert "hidden_word" not in agent.refusal(tool, **arguments), arguments
            for tool in TOOLS.values():
                needed = {key: usual[key] for key in tool.input_schema["required"]}
                for key in tool.input_schema["properties"]:
                    assert "hidden_word" not in str(agent.reply(tool.name, **needed | {key: path}))
        assert opened == []
        Policy.load("private.lp")
        assert opened == [str(tmp_path / "private.lp")]
    finally:
        watching.clear()  # a hook cannot be removed
