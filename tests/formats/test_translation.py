"""A folder that the first release translated, and whose owner has answered."""

import shutil
from pathlib import Path

import pytest

from asp_policy import ModelClient, PolicyError, sign_off, translate


@pytest.fixture
def folder(tmp_path, upgraded):
    return shutil.copytree(upgraded / "translation", tmp_path / "copy")


def again(folder):
    (empty := folder / "recording.jsonl").touch()
    return translate(folder / "travel.md", folder, client=ModelClient(recording=empty, replay=True))


def test_it_goes_on_with_its_answers_and_no_call(folder):
    before = (folder / "travel.lp").read_text()
    result = again(folder)
    assert (result.status, result.usage.calls, result.notes) == ("ok", 0, ())
    assert (folder / "travel.lp").read_text() == before
    assert sign_off(folder / "travel.lp", by="owner_1").signed_by == "owner_1"


def test_it_must_be_upgraded_first(tmp_path):
    with pytest.raises(PolicyError, match="asppolicy upgrade"):
        again(shutil.copytree(Path(__file__).parent / "v1" / "translation", tmp_path / "old"))


def test_its_consent_does_not_pass_to_an_edit(folder):
    policy = folder / "travel.lp"
    policy.write_text(
        policy.read_text().replace(":- not refused.", ":- not refused. trip_approved :- cost_eur(60000).")
    )
    with pytest.raises(PolicyError, match="`closed_world`, is open"):
        sign_off(policy, by="owner_1")
    assert [question["kind"] for question in again(folder).questions] == ["assumption"]
