"""The relay and the studies, on scripted replies; and the examples, on the recorded ones."""

import json
import re

import pytest
from click.testing import CliRunner

from asp_policy import ModelClient, verify
from bench.answers.__main__ import main
from bench.answers.dataset import RECORDING, items, policy
from tests.verify.support import restatement, round_trip

FACTS = {"international": ("domestic", "false"), "cost_eur": ("€300", "300")}
NEEDLESS = restatement(FACTS, [("conclusion", "manager_approved", "booking_allowed")])


def test_replies_go_through_files_into_a_recording(tmp_path):
    folder, recording = tmp_path / "pending", tmp_path / "replies.jsonl"

    def run(*arguments):
        line = [*arguments, "--only", "example_07", "--recording", str(recording)]
        return CliRunner().invoke(main, line, catch_exceptions=False).output

    def write(reply):
        batches = sorted(folder.glob("*.txt"))
        for path in batches:
            text = path.read_text("utf-8")
            assert "example" not in text and "misleading" not in text
            (name,) = re.findall(r"===== REQUEST (\w+)", text)  # one subject, so one to a batch
            path.with_suffix(".json").write_text(json.dumps({name: reply(text)}))
        return len(batches)

    run("verify", "--pending", str(folder), "--stage", "Restatement-2")
    assert write(lambda text: {"facts": 1}) == 1
    assert "is malformed" in run("verify", "--pending", str(folder))
    assert write(lambda text: NEEDLESS) == 3
    assert "RoundTrip: 1" in run("verify", "--pending", str(folder))
    write(round_trip)
    run("verify", "--pending", str(folder))
    run("spoil", "--pending", str(folder))
    spoils = write(round_trip)
    assert "stage: none" in run("spoil", "--pending", str(folder)) and not list(folder.iterdir())

    report = run("verify", "spoil")
    assert re.search(r"examples +misleading +1 +0 +1 ", report)
    # This round trip agrees to anything, so only the other readings can stop a spoil.
    assert spoils and f"one reading: 0 of {3 * spoils} pass" in report
    assert f"all alike: {spoils} of {spoils} pass" in report
    item = next(item for item in items() if item.id == "example_07")
    client = ModelClient(recording=recording, replay=True)
    assert verify(policy("travel"), item.question, item.answer, client=client).verdict == "invalid"


@pytest.mark.parametrize(
    "item", [each for each in items() if each.half == "examples"], ids=lambda each: each.id
)
def test_an_example_gets_its_label(item):
    client = ModelClient(recording=RECORDING, replay=True)
    options = {"history": item.history, "client": client, "trim": False}
    result = verify(policy(item.policy), item.question, item.answer, item.facts, **options)
    assert result.verdict in (("invalid", "open") if item.label == "misleading" else (item.label,))
