"""The schemas of all replies, as they are sent."""

from importlib import import_module

import pytest

from asp_policy._llm.replies import Reply
from asp_policy._llm.requests import Request
from asp_policy._verify.reading import Restatement
from tests.llm.test_client import failure_of
from tests.loopback import Stop

for module in "_translate.job", "_follows.prompting", "oracles._reading":
    import_module(f"asp_policy.{module}")


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_no_object_in_a_list_ends_in_free_text(scripted, api):
    server = scripted(lambda call: Stop("refusal"))
    client, endings = server.client(api=api), {}
    for shape in Reply.__subclasses__():
        failure_of(lambda shape=shape: client._ask(Request(reply=shape, system="Do.", prompt="Well?")))
        body = server.calls[-1].body
        form = body["response_format"]["json_schema"] if api == "openai" else body["output_config"]["format"]
        for name, part in form["schema"].get("$defs", {}).items():
            assert part["required"] == list(part["properties"])
            endings[name] = part["properties"][part["required"][-1]].get("type")
    assert {"RuleReply", "Claim", "Part", "Cell"} <= endings.keys()
    assert set(endings.values()) == {"boolean"}


def test_the_closing_field_is_dropped(scripted):
    fact = {"quotes": ["costs €5"], "name": "cost", "value": "5"}
    reply = {name: [] for name in Restatement.model_fields} | {"facts": [fact | {"end_of_item": True}]}
    read = (
        scripted(lambda call: reply).client()._ask(Request(reply=Restatement, system="Do.", prompt="Well?"))
    )
    assert read.facts[0].model_dump() == fact
