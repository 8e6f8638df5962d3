"""Interview traces that the first release wrote."""

import json
import shutil
from pathlib import Path

import pytest

from asp_policy import Interview, Policy, replay
from asp_policy.oracles import Answers

SAMPLES = Path(__file__).parent / "v1" / "trace"
POLICY = Policy.load(SAMPLES / "claims.lp")


def without_prose(path):
    """A later release may word the details of a step differently, and add what decides a verdict."""
    return json.loads(path.read_bytes(), object_hook=lambda data: data | {"details": None, "because": None})


@pytest.mark.parametrize("name", ["paused.json", "finished.json"])
def test_it_is_reproduced_and_saved_whole(tmp_path, name):
    assert replay(POLICY, SAMPLES / name).differences == ()
    interview = Interview.resume(POLICY, shutil.copy(SAMPLES / name, tmp_path))
    interview.save(tmp_path / "again.json")
    assert interview.warnings == ()
    assert without_prose(tmp_path / "again.json") == without_prose(SAMPLES / name)


def test_a_paused_interview_goes_on(tmp_path):
    interview = Interview.resume(POLICY, shutil.copy(SAMPLES / "paused.json", tmp_path))
    result = interview.run(Answers({"bills": []}))
    assert result and [(one.name, one.value) for one in result.asked] == [
        ("age", 40),
        ("extras", None),
        ("bills", []),
    ]
