"""The tool-use loop, and the form through which the customer answers the guard's questions."""

import json
from pathlib import Path

import yaml

from asp_policy import Guard, Policy
from rules.airline.desk import Desk
from rules.airline.guarding import POLICY, protect

HERE = Path(__file__).parent
SETUP = yaml.safe_load((HERE / "agent.yaml").read_text("utf-8"))
MOST_TURNS = 30


def guarded_desk(form):
    """`form(question)` gives the customer's answer. The agent chooses what to ask, but cannot answer."""
    desk = Desk(json.loads((HERE / "database.json").read_text("utf-8")), now="2030-03-10T12:00:00")
    guard = Guard(Policy.load(POLICY))
    protect(guard, desk, said)

    @guard.allow
    def ask_customer(fact, tool, arguments):
        answers = SETUP["answers"][fact]
        return {fact: answers.get(form(f"{tool} {json.dumps(arguments)}: {fact}? ({', '.join(answers)})"))}

    return guard, desk


def said(call):
    """An answer counts for the very call that the customer saw, and only once."""
    facts = {}
    for past in call.history:
        if (past.tool, past.arguments) == (call.tool, call.arguments):
            facts = {}
        elif past.tool == "ask_customer" and past.state == "done":
            about = past.arguments["tool"], past.arguments["arguments"]
            facts |= past.result if about == (call.tool, call.arguments) else {}
    return facts


def converse(client, model, guard, request):
    messages = [{"role": "user", "content": request}]
    print(f"customer: {request}")
    with guard.conversation({"customer": "customer_1"}):  # who has signed in
        for _ in range(MOST_TURNS):
            message = client.messages.create(
                model=model, max_tokens=4096, system=SETUP["system"], tools=SETUP["tools"], messages=messages
            )
            for block in message.content:
                if block.type == "text":
                    print(f"\nagent: {block.text}")
                elif block.type == "tool_use":
                    print(f"\nagent calls {block.name} {json.dumps(block.input)}")
            if not (results := guard.tool_results(message)):
                return
            print(*(result["content"] for result in results), sep="\n")
            messages += [
                {"role": "assistant", "content": message.content},
                {"role": "user", "content": results},
            ]
