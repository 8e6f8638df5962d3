"""An answer holds only for what its owner saw, and an older answer never replaces a newer one."""

import json
import os
import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from asp_policy import Policy, PolicyError, amend, review, sign_off
from asp_policy._review.records import OwnerQuestion, question_id, questions_text
from tests.review.conftest import QUESTIONS, Folder

POLICY = """\
#include "data.lp".
%@ input cost: int 0.. "What does it cost, in euros?" context "With tax."
%@ input urgent: bool "Is it urgent?"
%@ output approved: bool "The trip is approved."
%@ output fast: bool "It is booked at once."

%@ helper limit(amount) "the limit is {amount}"
%@ rule small "A trip is small up to the limit."
small :- cost(C), limit(L), C <= L * factor.

%@ assume waved "A small trip needs no approval."
approved :- small.

%@ rule fast "An urgent trip is booked at once."
fast :- urgent.
"""
WAVED = question_id("assumption", "waved")
EDITS = {
    "text": ("p.lp", "A small trip needs", "Any trip needs"),
    "logic": ("p.lp", "approved :- small.", "approved :- cost(_)."),
    "added statement": ("p.lp", "approved :- small.", "approved :- small. approved :- urgent."),
    "rule that it reads": ("p.lp", "C <= L", "C >= L"),
    "new way to what it reads": ("p.lp", "fast :- urgent.", "fast :- urgent. small :- urgent."),
    "included data": ("data.lp", "limit(100)", "limit(60000)"),
    "helper's sentence": ("p.lp", "the limit is", "the least is"),
    "new helper's sentence": ("p.lp", "%@ rule small", '%@ helper small "it is large"\n%@ rule small'),
    "constant": ("data.lp", "factor = 1", "factor = 600"),
    "type": ("p.lp", "cost: int", "cost: number(2)"),
    "unit": ("p.lp", "in euros", "in thousands"),
    "context": ("p.lp", "With tax", "Without tax"),
    "output": ("p.lp", "The trip is approved", "The trip is paid"),
    "name": ("p.lp", "assume waved", "assume passed"),
    "kind": ("p.lp", "assume waved", "rule waved"),
    "question": ("p.questions.yaml", "Is this what you intend?", "Is this wrong?"),
}


@pytest.fixture
def own(tmp_path):
    """A policy written by hand, whose one assumption is confirmed."""
    folder = Folder(tmp_path)
    folder.policy = tmp_path / "p.lp"
    folder.policy.write_text(POLICY)
    (tmp_path / "data.lp").write_text("#const factor = 1.\nlimit(100).\n")
    assert amend(folder.policy, answers(folder, "first", answers={WAVED: "accept"}, policy=None))
    return folder


def answers(folder, name, **fields):
    path = folder.path / f"{name}.json"
    path.write_text(json.dumps({"format": 1, "policy": Policy.load(folder.policy).digest} | fields))
    return path


def saved(folder, name, answer=None, **fields):
    now = datetime.now(UTC).isoformat()
    return answers(folder, name, answers={WAVED: answer}, saved=now, **fields)


def assert_barred(folder):
    with pytest.raises(PolicyError, match="cannot sign off"):
        sign_off(folder.policy, by="owner_1")


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_a_change_of_meaning_opens_the_question_again(own, edit):
    own.edit(*edit)
    assert "Settled" not in review(Policy.load(own.policy))
    assert_barred(own)
    assert amend(own.policy, own.path / "p.questions.yaml").open_questions == (WAVED,)
    assert "The answer was: accept" in (own.path / "p.questions.yaml").read_text()
    with pytest.raises(PolicyError, match="these answers"):
        amend(own.policy, shutil.copy(own.path / "first.json", own.path / "again.json"))
    assert_barred(own)
    assert amend(own.policy, {WAVED: "accept"}) and sign_off(own.policy, by="owner_1")


def test_only_a_change_that_bears_on_it_counts(own):
    own.edit("p.lp", "fast :- urgent.", "fast :- not urgent.")
    own.edit("p.lp", "approved :- small.", "% why\napproved  :-\n  small.")
    own.edit("p.lp", "rule small", "rule little")
    assert sign_off(own.policy, by="owner_1")
    own.edit(*EDITS["text"])
    page = review(Policy.load(own.policy))
    assert "Changed since you answered" in page and "A small trip needs" not in page


def test_in_srg(tmp_path):
    text = 'predicate a: "A?" predicate b: "B?" outcome ok: "Y" define d: not(a) path p: d => ok'
    (policy := tmp_path / "p.srg").write_text(text)
    asked = OwnerQuestion("q", "mismatch", "Is it right?", rules=("p",))
    (tmp_path / "p.questions.yaml").write_text(questions_text([asked]))
    amend(policy, {"q": "accept"})
    policy.write_text(f"# a comment\n{text}")
    assert amend(policy, {}).open_questions == ()
    policy.write_text(text.replace("not(a)", "not(b)"))
    assert amend(policy, {}).open_questions == ("q",)


@pytest.mark.parametrize(
    ("edit", "opened"),
    [
        (("trips.lp", "How many full months", "How many full years"), ("six", "world")),
        (("trips.lp", "Is there a good reason?", "Is there a bad reason?"), ("six", "reason", "world")),
        (("trips.questions.yaml", "months: 6", "months: 7"), ("six",)),
    ],
)
def test_values_and_rulings_are_bound_too(folder, edit, opened):
    folder.settle()
    assert amend(folder.policy, {"reason": "A ruling changes nothing else."}).open_questions == ()
    folder.edit(*edit)
    assert amend(folder.policy, {}).open_questions == opened


def test_consent_to_the_whole_policy_is_bound_to_all_of_it(own):
    (own.path / "p.questions.yaml").write_text(
        questions_text([OwnerQuestion("all", "disagreement", "Right?")])
    )
    amend(own.policy, {"all": "accept"})
    own.edit("p.lp", "fast :- urgent.", "fast.")
    assert_barred(own)


@pytest.mark.parametrize("is_copy", [True, False])
def test_an_answer_typed_before_an_edit_does_not_pass_to_it(own, is_copy):
    amend(own.policy, {WAVED: "reject"})
    own.edit("p.questions.yaml", "answer: reject", "answer: accept")
    own.edit(*EDITS["logic"])
    path = own.path / "p.questions.yaml"
    if is_copy:
        with pytest.raises(PolicyError, match="has changed since this copy"):
            amend(own.policy, shutil.copy(path, own.path / "copy.yaml"))
    else:
        assert amend(own.policy, path).open_questions == (WAVED,)
    assert_barred(own)


def test_a_file_that_names_no_policy_must_not_be_older_than_it(own):
    (own.path / "p.questions.yaml").unlink()
    os.utime(own.path / "first.json", (0, 0))
    with pytest.raises(PolicyError, match="name no `policy`"):
        amend(own.policy, own.path / "first.json")


REJECTIONS = {
    "file": lambda own: amend(own.policy, saved(own, "new", "reject")),
    "undated file": lambda own: amend(own.policy, answers(own, "new", answers={WAVED: "reject"})),
    "mapping": lambda own: amend(own.policy, {WAVED: "reject"}),
    "typed": lambda own: own.edit("p.questions.yaml", "answer: accept", "answer: reject"),
}
OLDER = {
    "dated": lambda own: saved(own, "old", "accept", signed_by="owner_1"),
    "undated": lambda own: answers(own, "old", answers={WAVED: "accept"}, signed_by="owner_1"),
    "copy of the questions": lambda own: shutil.copy(own.path / "p.questions.yaml", own.path / "old.yaml"),
}


@pytest.mark.parametrize("reject", REJECTIONS.values(), ids=REJECTIONS)
@pytest.mark.parametrize("older", OLDER.values(), ids=OLDER)
def test_an_older_file_never_undoes_a_rejection(own, older, reject):
    old = older(own)
    review(Policy.load(own.policy))
    reject(own)
    os.utime(old)  # as when it arrives by mail
    before = own.snapshot()
    with pytest.raises(PolicyError, match="the last answer to"):
        amend(own.policy, old)
    assert own.snapshot() == before
    assert amend(own.policy, saved(own, "newest", "accept", signed_by="owner_1")).signed_by == "owner_1"


def test_an_answer_that_is_given_again_is_newer_too(own):
    rejection = saved(own, "old", "reject")
    amend(own.policy, saved(own, "new", "accept"))
    with pytest.raises(PolicyError, match="not newer"):
        amend(own.policy, rejection)


def test_an_older_file_brings_back_no_objection_note_or_signature(own):
    objection, key = saved(own, "a", objections={"fast": "No."}), question_id("objection", "fast")
    signature = saved(own, "b", signed_by="owner_1", notes={WAVED: "Old."})
    amend(own.policy, objection)
    amend(own.policy, {key: "accept"})
    amend(own.policy, saved(own, "c", "accept", notes={WAVED: "New."}))
    with pytest.raises(PolicyError, match="not newer"):
        amend(own.policy, objection)
    result = amend(own.policy, signature)
    assert result.signed_by is None and "has answered since" in str(result)
    assert "New." in (own.path / "p.questions.yaml").read_text()


def test_an_older_copy_does_not_replace_a_ruling(folder):
    (copy := folder.path / "copy.yaml").write_text(questions_text([replace(QUESTIONS[1], answer="Old.")]))
    amend(folder.policy, {"reason": "New."})
    with pytest.raises(PolicyError, match="the last answer to `reason`"):
        amend(folder.policy, copy)


@pytest.mark.parametrize(("time", "message"), [("2999-01-01T00:00:00Z", "future"), ("noon", "not a time")])
def test_a_bad_time_is_refused(own, time, message):
    with pytest.raises(PolicyError, match=message):
        amend(own.policy, answers(own, "odd", saved=time))


@pytest.mark.parametrize("name", ["trips.review.html", "review.html", "trips.html"])
def test_the_page_beside_the_policy_is_kept_up_to_date(folder, run, name):
    first = review(Policy.load(folder.policy), page := folder.path / name)
    kept = [folder.path / "march.html", folder.path / "other.review.html"]
    kept[0].write_text(first)
    kept[1].write_text("<p>Mine.</p>")
    assert run("amend", folder.policy, "--answers", folder.saved()).exit_code == 0
    assert page.read_text() == review(Policy.load(folder.policy)) != first
    assert str(page) in amend(folder.policy, {"world": "accept"}).files
    sign_off(folder.policy, by="owner_1")
    assert "Signed off by owner_1" in page.read_text()
    assert [path.read_text() for path in kept] == [first, "<p>Mine.</p>"]


def test_a_page_keeps_its_document_and_goes_if_it_cannot_be_made_again(own):
    (document := own.path / "a&b.txt").write_text("Be kind.")
    review(Policy.load(own.policy), page := own.path / "review.html", document=document)
    amend(own.policy, {WAVED: "reject"})
    assert "Be kind." in page.read_text() and "Rejected" in page.read_text()
    document.unlink()
    assert "review.html is removed" in str(amend(own.policy, {WAVED: "accept"})) and not page.exists()
