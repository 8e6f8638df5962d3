"""The command as a process: with the SDK's own client, and with lines written by hand."""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters

from asp_policy import Interview, Policy
from asp_policy._cli import main
from asp_policy._service.queries import QuerySettings

RULES = Path(__file__).parents[2] / "rules"
TRAVEL = str(RULES / "travel.lp")
TRUTH = {"cost_eur": "800.10", "international": True, "manager_approved": True, "tenure_months": 7}
# A library that prints, in the middle of a query.
NOISY = """
import os
from asp_policy import Policy
from asp_policy._cli import main
decide = Policy.decide
def noisy(policy, **options):
    print("noise", flush=True)
    os.write(1, b"more noise")
    return decide(policy)
Policy.decide = noisy
main()
"""


def test_the_sdk_s_client_drives_a_whole_interview():
    async def interview():
        server = StdioServerParameters(command=sys.executable, args=["-m", "asp_policy", "mcp", TRAVEL])
        async with Client(server) as client:
            assert "check" in [tool.name for tool in (await client.list_tools()).tools]
            answers = []
            for _ in range(len(TRUTH) + 1):
                reply = await client.call_tool("interview", {"claim": "trip_approved", "answers": answers})
                step = reply.structured_content
                if step["finished"]:
                    return step, reply.content[1].text
                question = step["questions"][0]
                assert question["text"] in reply.content[1].text
                assert step["result"]["verdict"] == "open"
                answers.append({"name": question["name"], "value": TRUTH[question["name"]]})

    step, text = anyio.run(interview)
    expected = Interview(Policy.load(TRAVEL), "trip_approved").run(lambda question: TRUTH[question.name])
    assert step["asked"] == expected.to_dict()["asked"]
    assert 1 < len(step["asked"]) < len(TRUTH)
    assert step["result"] == expected.result.to_dict()
    assert text.startswith("valid: trip_approved")


def test_the_wire_is_exact_and_holds_only_the_protocol():
    def ask(method, params):
        server.stdin.write(f'{{"jsonrpc": "2.0", "id": 1, "method": "{method}", "params": {params}}}\n')
        server.stdin.flush()
        return json.loads(server.stdout.readline())["result"]

    def check(facts):
        arguments = f'{{"claim": "trip_approved", "facts": {{"international": false, {facts}}}}}'
        data = ask("tools/call", f'{{"name": "check", "arguments": {arguments}}}')["structuredContent"]
        return data.get("verdict") or data["error"]["message"]

    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", NOISY, "mcp", TRAVEL], encoding="utf-8", **pipes) as server:
        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        assert "Only the verdict `valid` is a yes" in ask("initialize", json.dumps(hello))["instructions"]
        server.stdin.write('{"jsonrpc": "2.0", "method": "notifications/initialized"}\nnot JSON\n')
        assert check('"cost_eur": 1000.00') == "valid"
        assert check('"cost_eur": 1000.01') == "open"
        assert "cost_eur" in check('"cost_eur": 1000.00000000000000001')  # as a float it would be valid
        assert "cost_eur" in check('"cost_eur": NaN')
        assert "twice" in check('"cost_eur": 5000, "cost_eur": 5')
        assert "not an input" in check('"\\ud800": 1')
        assert "nested" in check(f'"cost_eur": {"[" * 300}{"]" * 300}')
        sealed = {"name": "decide", "arguments": {"sealed message": '{"params": {"arguments": {}}}'}}
        assert ask("tools/call", json.dumps(sealed))["isError"]
        assert ask("tools/call", '{"name": "decide"}')["structuredContent"]["status"] == "ok"
        rest, errors = server.communicate()
    assert (server.returncode, rest) == (0, "")
    assert "noise" in errors


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.lp"], "no such file"),
        ([TRAVEL, TRAVEL], "both named `travel`"),
        ([TRAVEL, "--require-signoff"], "signed off"),
        ([TRAVEL, "--timeout", "0"], "positive"),
    ],
)
def test_it_does_not_start(arguments, words):
    process = CliRunner().invoke(main, ["mcp", *arguments])
    assert (process.exit_code, process.stdout) == (2, "")
    assert words in process.stderr


def test_the_flags_reach_the_tools(monkeypatch):
    started = []
    monkeypatch.setattr(
        "asp_policy._mcp.server.ToolServer.serve", lambda self: started.append(self._settings)
    )
    flags = ["--require-signoff", "--no-compile", "--timeout", "3", "--memory", "99"]
    assert CliRunner().invoke(main, ["mcp", *flags]).exit_code == 0
    [settings] = started
    assert settings == QuerySettings(timeout=3, memory_mb=99, compiled=False, require_signoff=True)
