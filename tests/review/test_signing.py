"""A sign-off is refused while anything is in doubt, and any edit voids it."""

import json
import re
import shutil

import pytest

from asp_policy import Policy, PolicyError, amend, review, sign_off
from tests.review.conftest import ANSWERS


@pytest.fixture
def signed(folder):
    folder.settle()
    assert sign_off(folder.policy, by="owner_1").signed_by == "owner_1"
    assert Policy.load(folder.policy, require_signoff=True)
    return folder


def test_open_questions_bar_it(folder, run):
    refused = run("signoff", folder.policy, "--by", "owner_1")
    assert refused.exit_code == 2
    assert all(f"question `{key}`" in refused.stderr for key in ANSWERS)
    with pytest.raises(PolicyError, match="is not signed off"):
        Policy.load(folder.policy, require_signoff=True)


def test_a_confirmed_case_that_fails_bars_it(signed):
    signed.edit("trips.cases.yaml", "months: 5", "months: 50")
    assert sign_off(signed.policy, by="owner_2")
    signed.edit("trips.cases.yaml", "confirmed: false", "confirmed: true")
    with pytest.raises(PolicyError, match=r"the case `five months` .* fails"):
        sign_off(signed.policy, by="owner_3")


def test_an_answer_binds_even_if_its_case_is_deleted(signed):
    (signed.path / "trips.cases.yaml").unlink()
    signed.edit("trips.lp", "M < 6", "M <= 6")
    with pytest.raises(PolicyError, match="the policy contradicts"):
        sign_off(signed.policy, by="owner_1")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.edit("trips.lp", "M < 6.", "M < 6. % why"), "void: the policy has changed"),
        (lambda f: f.edit("trips.md", "six", "ten"), "void: `trips.md` has changed"),
        (lambda f: (f.path / "trips.md").unlink(), "void: the document .* is missing"),
        (lambda f: f.edit("trips.signoff.json", '"format": 1', '"format": 2'), "has format 2"),
        (lambda f: f.edit("trips.signoff.json", '"document"', '"paper"'), "damaged"),
        (lambda f: f.edit("trips.signoff.json", "owner_1", ""), "damaged"),
        (lambda f: (f.path / "trips.signoff.json").write_text("[" * 100_000), "damaged"),
    ],
)
def test_what_voids_it(signed, run, spoil, message):
    spoil(signed)
    with pytest.raises(PolicyError, match=message):
        Policy.load(signed.policy, require_signoff=True)
    assert run("check", signed.policy, "--claim", "approved", "--require-signoff").exit_code == 2


def test_it_survives_a_move_and_other_line_ends(signed, tmp_path_factory):
    moved = shutil.copytree(signed.path, tmp_path_factory.mktemp("moved") / "there")
    for path in moved.glob("trips.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert Policy.load(moved / "trips.lp", require_signoff=True)


def test_a_policy_written_by_hand(tmp_path):
    policy, data, document = (tmp_path / name for name in ("p.lp", "data.lp", "p.txt"))
    policy.write_text('#include "data.lp".\n%@ output ok: bool\n%@ assume all\nok :- limit(5).')
    data.write_text("limit(5).")
    document.write_text("Five.")
    assert "it confirms these assumptions: all" in str(sign_off(policy, by="owner_1", document=document))
    assert sign_off(policy, by="owner_1").files == ()
    data.write_text("limit(6).")
    with pytest.raises(PolicyError, match="void"):
        Policy.load(policy, require_signoff=True)
    sign_off(policy, by="owner_1")
    assert json.loads((tmp_path / "p.signoff.json").read_text())["document"]["path"] == "p.txt"


def test_the_owner_signs_only_what_they_saw(folder):
    saved = folder.saved(signed_by="owner_1")
    for _ in range(2):
        result = amend(folder.policy, saved)
        assert (bool(result), result.signed_by) == (False, None)
        assert "the answers changed the policy" in str(result)
    assert "was not shown" in str(amend(folder.policy, folder.saved(signed_by="owner_1", document=None)))
    assert amend(folder.policy, folder.saved(signed_by="owner_1")).signed_by == "owner_1"
    assert Policy.load(folder.policy, require_signoff=True)


@pytest.mark.parametrize(
    "said", [{"objections": {"cost": "No."}}, {"answers": {"world": "reject"}}, {"answers": {"six": "no"}}]
)
def test_it_is_withdrawn_when_the_owner_objects_even_if_the_files_are_put_back(signed, run, said):
    (signed.path / "drafts/draft_1.lp").unlink()
    before = signed.snapshot()
    result = amend(signed.policy, signed.saved(**said))
    assert (result.status, result.signed_by) == ("unresolved", None)
    assert "the sign-off by owner_1 is withdrawn" in result.changes
    for path, data in before.items():
        if not path.name.endswith(".signoff.json"):
            path.write_bytes(data)
    refused = run("check", signed.policy, "--claim", "approved", "--require-signoff")
    assert (refused.exit_code, "it was withdrawn" in refused.stderr) == (2, True)
    sign_off(signed.policy, by="owner_1")
    assert Policy.load(signed.policy, require_signoff=True)


def test_the_answers_that_signed_cannot_undo_a_withdrawal(folder):
    folder.settle()
    saved = folder.saved(signed_by="owner_1")
    assert amend(folder.policy, saved).signed_by
    amend(folder.policy, {"world": "reject"})
    with pytest.raises(PolicyError, match="not newer than the last answer to `world`"):
        amend(folder.policy, saved)
    result = amend(folder.policy, folder.saved(signed_by="owner_1"))
    assert "the page is older" in str(result) and not result.signed_by
    shown = re.search('data-last-signed="(.*?)"', review(Policy.load(folder.policy)))[1]
    assert amend(folder.policy, folder.saved(signed_by="owner_1", last_signed=shown)).signed_by


def test_a_rejection_counts_as_soon_as_it_is_typed(signed):
    signed.edit("trips.questions.yaml", 'answer: "A client asked for the visit."', "answer: reject")
    assert Policy.load(signed.policy, require_signoff=True)
    signed.edit("trips.questions.yaml", "answer: accept", "answer: Reject")
    with pytest.raises(PolicyError, match="`reject` to `world`"):
        Policy.load(signed.policy, require_signoff=True)


def test_a_revised_document_must_be_named(signed):
    signed.edit("trips.md", "Be nice", "Be kind")
    with pytest.raises(PolicyError, match="has changed since the rules were drafted"):
        sign_off(signed.policy, by="owner_1")
    assert sign_off(signed.policy, by="owner_1", document=signed.path / "trips.md")
