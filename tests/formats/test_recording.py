"""A recording of the first release. Its second tries are keyed by a hash of the replies before them."""

import json
from pathlib import Path

from asp_policy import Constraints, ModelClient
from asp_policy._llm.recording import Recording

RECORDING = Path(__file__).parent / "v1" / "recording" / "recording.jsonl"


def test_every_reply_is_read():
    recording = Recording(RECORDING, must_exist=True)
    for line in map(json.loads, RECORDING.read_text().splitlines()):
        assert [(each.text, each.ending) for each in recording.replies(line["key"])] == [
            (line["reply"], line["ending"])
        ]


def test_a_request_that_is_unchanged_is_replayed():
    client = ModelClient(recording=RECORDING, replay=True)
    constraints = Constraints.from_instruction("Be polite. Use no commas.", client=client)
    assert constraints.to_dict()["constraints"][0]["id"] == "polite"
    assert (client.usage.calls, client.usage.replayed) == (0, 2)
