"""A sign-off that the first release wrote, with the answer that it rests on."""

import shutil
from pathlib import Path

import pytest

from asp_policy import Policy, PolicyError, amend, sign_off


@pytest.fixture
def policy(tmp_path):
    return shutil.copytree(Path(__file__).parent / "v1" / "signoff", tmp_path / "copy") / "trips.lp"


def test_it_still_holds(policy):
    assert Policy.load(policy, require_signoff=True)
    result = amend(policy, {})
    assert (result.status, result.open_questions, result.signed_by) == ("ok", (), "owner_1")
    assert sign_off(policy, by="owner_1").files == ()


def test_its_answer_does_not_pass_to_an_edit(policy):
    policy.write_text(policy.read_text().replace("C <= 100", "C <= 60000"))
    with pytest.raises(PolicyError, match="is open"):
        sign_off(policy, by="owner_1")
    assert len(amend(policy, policy.with_suffix(".questions.yaml")).open_questions) == 1
