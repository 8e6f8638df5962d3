"""A sign-off and the owner's answers go on holding for the upgraded text, and for no other."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest

from asp_policy import Interview, Policy, PolicyError, amend, replay, review, sign_off, upgrade
from asp_policy.oracles import Answers

TRANSLATION = Path(__file__).parents[1] / "formats" / "v1" / "translation"


def digest(path):
    return "sha256:" + sha256(path.read_text("utf-8").encode()).hexdigest()


@pytest.fixture
def policy(tmp_path):
    return shutil.copytree(TRANSLATION, tmp_path / "copy") / "travel.lp"


def sign(policy, **changes):
    document = {"path": "travel.md", "digest": digest(policy.with_suffix(".md"))}
    record = {"format": 1, "by": "ann", "at": "2026-01-05T10:00:00Z", "policy": {"digest": digest(policy)}}
    policy.with_suffix(".signoff.json").write_text(json.dumps(record | {"document": document} | changes))


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_a_signoff_holds_and_says_that_the_text_was_upgraded(policy):
    sign(policy)
    signed = digest(policy)
    assert "the sign-off by ann still holds" in str(upgrade(policy))
    record = json.loads(policy.with_suffix(".signoff.json").read_text())
    assert (record["at"], record["upgraded"]["signed_digest"]) == ("2026-01-05T10:00:00Z", signed)
    assert "the text was upgraded" in review(Policy.load(policy, require_signoff=True))
    edit(policy, "C > 1000", "C > 9000")
    with pytest.raises(PolicyError, match="has changed since"):
        Policy.load(policy, require_signoff=True)


@pytest.mark.parametrize("cause", ["policy", "document", "withdrawn"])
def test_a_void_signoff_stays_void(policy, cause):
    sign(policy, withdrawn="the owner objected" if cause == "withdrawn" else None)
    if cause == "policy":
        edit(policy, "1000 * 100", "100000")  # whose upgrade is the very same text
    if cause == "document":
        policy.with_suffix(".md").write_text("Anything goes.")
    upgrade(policy)
    with pytest.raises(PolicyError, match="is void"):
        Policy.load(policy, require_signoff=True)


def test_an_output_gets_no_signoff(policy):
    sign(policy)
    upgrade(policy, output := policy.with_name("new.lp"))
    with pytest.raises(PolicyError, match="not signed off"):
        Policy.load(output, require_signoff=True)


def test_answers_stay_confirmed(policy):
    upgrade(policy)
    assert amend(policy, {}).open_questions == ()


def test_an_answer_that_had_lapsed_is_not_revived(policy):
    edit(policy, "1000 * 100", "9000 * 100")
    upgrade(policy)
    with pytest.raises(PolicyError, match="`closed_world`, is open"):
        sign_off(policy, by="ann")


def test_renaming_the_type_by_hand_reopens_the_answers(policy):
    edit(policy, "decimal(2)", "number(2)")
    assert not upgrade(policy).changed
    with pytest.raises(PolicyError, match="`closed_world`, is open"):
        sign_off(policy, by="ann")


def test_a_trace_of_the_old_text_is_reproduced(policy, tmp_path):
    old = digest(policy)
    upgrade(policy)
    new, trace = Policy.load(policy), tmp_path / "trace.json"
    interview = Interview(new, "trip_approved")
    interview.run(Answers({"cost_eur": "1000.01", "international": False, "manager_approved": False}))
    interview.save(trace)
    edit(trace, new.digest, old)
    assert replay(new, trace).differences == ()
