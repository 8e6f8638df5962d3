"""An owner's answers become cases, rulings and corrections: all of them, or none."""

import json
import os
import re
from dataclasses import replace

import pytest

from asp_policy import Policy, PolicyError, amend, sign_off
from asp_policy._base.limits import Budget
from asp_policy._review import records
from asp_policy._review.records import OwnerQuestion, option_for
from tests.review.conftest import ANSWERS, CASES, FACTS, QUESTIONS, RIGHT, WRONG

CONTRARY = {"name": "mine", "facts": FACTS | {"cost": 5}, "outputs": {"approved": False}}


def context_of(path, name):
    return Policy.load(path)._engine.model.inputs[name].context


def provenance_of(folder):
    return records.read_provenance(str(folder.path / "trips.provenance.json"), Budget())


def ask(policy, *questions):
    policy.with_suffix(".questions.yaml").write_text(records.questions_text(questions))


def test_the_answer_settles_the_six_month_boundary(folder):
    assert Policy.load(folder.policy).verdict("approved", FACTS) == "invalid"
    result = amend(folder.policy, folder.saved())
    policy = Policy.load(folder.policy)
    assert result
    assert result.policy["digest"] == policy.digest
    assert policy.verdict("approved", FACTS) == "valid"
    assert context_of(folder.policy, "good_reason") == ANSWERS["reason"]
    assert [(case.name, case.outcome) for case in policy.test().cases] == [
        ("five months", "passed"),
        ("owner six", "passed"),
    ]
    assert (folder.path / "trips.cases.yaml").read_text().startswith(CASES)
    provenance = provenance_of(folder)
    assert [draft.chosen for draft in provenance.drafts] == [False, True]
    assert provenance.extra == {"kept": [1, None]}
    for name, digest in provenance.files.items():
        assert records.file_digest(str(folder.path / name), Budget()) == digest


@pytest.mark.parametrize("answers", [ANSWERS, {"six": "no"}, {"reason": "Any."}, {"world": "reject"}])
def test_applying_answers_again_changes_nothing(folder, answers):
    saved = folder.saved(answers)
    first = amend(folder.policy, saved)
    before = folder.snapshot()
    again = amend(folder.policy, saved)
    assert first.files
    assert (again.status, again.files, again.changes) == (first.status, (), ())
    assert folder.snapshot() == before


def test_a_changed_mind_replaces_the_case_and_the_ruling(folder):
    amend(folder.policy, ANSWERS)
    assert amend(folder.policy, {"six": False, "reason": "Only a client."})
    assert context_of(folder.policy, "good_reason") == "Only a client."
    assert "M <= 6" in folder.policy.read_text()
    assert [bool(case) for case in Policy.load(folder.policy).test().cases] == [True, True]


def test_an_edited_policy_is_never_replaced(folder):
    folder.edit("trips.lp", "%@ rule cost", "% mine\n%@ rule cost")
    result = amend(folder.policy, ANSWERS)
    assert not result
    assert "edit the rule, or run `translate` again" in str(result)
    assert "would overwrite edits" in str(result)
    assert "% mine" in folder.policy.read_text()
    assert not Policy.load(folder.policy).test()
    assert not amend(folder.policy, ANSWERS)  # writing the ruling has not made it look unedited
    folder.edit("trips.lp", "M <= 6", "M < 6")
    assert amend(folder.policy, {"world": "accept"})


@pytest.mark.parametrize(
    "spoil",
    [
        lambda f: f.edit("drafts/draft_2.lp", "M < 6", "M < 5"),
        lambda f: (f.path / "drafts/draft_2.lp").unlink(),
        lambda f: f.edit("trips.cases.yaml", "cases:", f"cases:\n- {json.dumps(CONTRARY)}"),
    ],
)
def test_a_draft_must_be_intact_and_pass_every_confirmed_case(folder, spoil):
    spoil(folder)
    assert "no stored draft passes" in str(amend(folder.policy, {"six": "yes"}))
    assert folder.policy.read_text() == WRONG


def test_consent_does_not_pass_to_another_drafts_rule_of_the_same_name(folder):
    other, provenance = RIGHT.replace("C / 2", "C / 4"), provenance_of(folder)
    (folder.path / "drafts/draft_2.lp").write_text(other)
    provenance.files["drafts/draft_2.lp"] = records.text_digest(other)
    drafts = tuple(replace(draft, questions=QUESTIONS[1:]) for draft in provenance.drafts)
    (folder.path / "trips.provenance.json").write_text(
        records.provenance_text(replace(provenance, drafts=drafts))
    )
    saved = folder.saved()
    assert amend(folder.policy, saved).open_questions == ("world",)
    assert amend(folder.policy, saved).files == ()
    with pytest.raises(PolicyError, match="is open"):
        sign_off(folder.policy, by="owner_1")


@pytest.mark.parametrize("cost", ['"100.00"', "null"])
def test_the_owner_overrules_a_case_from_the_document(folder, cost):
    facts = FACTS | {"cost": json.loads(cost), "good_reason": True}
    ask(folder.policy, OwnerQuestion("six", "case", "?", facts=facts, output="approved"))
    folder.edit("trips.cases.yaml", "good_reason: false", "good_reason: true")
    folder.edit("trips.cases.yaml", "months: 5", "months: 6")
    assert amend(folder.policy, {"six": "yes"})
    assert [(case.name, bool(case)) for case in Policy.load(folder.policy).test().cases] == [
        ("owner six", True)
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"policy": "sha256:0"}, "stale: .* is not the policy that the owner saw"),
        ({"document": {"path": "trips.md", "digest": "sha256:0"}}, "stale: `trips.md` has changed"),
        ({"answers": ANSWERS | {"sixx": "yes"}}, "no question `sixx`(.|\n)*did you mean `six`"),
        ({"answers": ANSWERS | {"six": "maybe"}}, "`maybe` does not answer `six`"),
        ({"answers": ANSWERS | {"world": "yes"}}, "answer `accept`"),
        ({"answers": ["six"]}, "`answers` must map names"),
        ({"objections": {"costs": "No."}}, "no rule `costs`"),
        ({"signed_by": " "}, "needs the name"),
        ({"signed_by": "owner_1", "policy": None}, "must hold the digest"),
        ({"answer": {}}, "did you mean `answers`"),
        ({"format": 2}, "has format 2(.|\n)*upgrade"),
    ],
)
def test_bad_answers_change_nothing(folder, fields, message):
    saved = folder.saved(**fields)
    before = folder.snapshot()
    with pytest.raises(PolicyError, match=message):
        amend(folder.policy, saved)
    assert folder.snapshot() == before


@pytest.mark.parametrize("failing", range(4))
def test_a_failed_write_undoes_the_others(folder, monkeypatch, failing):
    before, calls, real = folder.snapshot(), [], os.replace

    def replace(source, target):
        calls.append(target)
        if len(calls) == failing + 1:
            raise OSError(28, "No space left on device")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(PolicyError, match="no space left"):
        amend(folder.policy, ANSWERS)
    assert folder.snapshot() == before


def test_the_file_of_questions_can_be_answered_by_hand(folder):
    path = folder.path / "trips.questions.yaml"
    for answer in ("Yes", "A client asked.", "accept"):
        path.write_text(path.read_text().replace("answer:  #", f"answer: {answer} #", 1))
    with pytest.raises(PolicyError, match="has not applied"):
        sign_off(folder.policy, by="owner_1")
    assert amend(folder.policy, path).open_questions == ("world",)
    folder.edit(path.name, 'answer: "A client asked."', "answer: A client paid.")
    assert amend(folder.policy, path)
    assert context_of(folder.policy, "good_reason") == "A client paid."
    folder.edit(path.name, "answer:  #", "answer: accept #")  # again, as the draft has changed
    assert sign_off(folder.policy, by="owner_1")


@pytest.mark.parametrize(
    "text",
    [
        """# mine 1
format: 1  # mine 2
questions:
  # mine 3
  - id: world  # mine 4
    kind: assumption
    text: "Is it #1?"
    note: |  # mine 5
      Two
      # lines
    answer:  # mine 6

  - {id: other, kind: mismatch, text: Left   alone}  # mine 7
# mine 8""",
        """{format: 1, questions: [  # mine 1
{id: world, kind: assumption, text: "Is it #1?", note: "Two\\n# lines\\n"},  # mine 2
{id: other, kind: mismatch, text: Left   alone}]}""",
    ],
)
def test_what_a_person_wrote_in_the_file_of_questions_stays(folder, text):
    (path := folder.path / "trips.questions.yaml").write_text(text)
    amend(folder.policy, folder.saved({"world": "accept"}, objections={"cost": "Too low."}))
    amend(folder.policy, folder.saved({}, objections={"cost": "And in dollars."}))
    amend(folder.policy, path)
    assert re.findall("# mine .", path.read_text()) == re.findall("# mine .", text)
    assert [(q.text[:6], q.answer, q.note) for q in records.read_questions(str(path), Budget())] == [
        ("Is it ", "accept", "Two\n# lines\n"),
        ("Left  ", None, None),
        ("The ow", "reject", "Too low. And in dollars."),
    ]


def test_a_copy_adds_its_notes_and_erases_none(folder):
    amend(folder.policy, folder.saved({}, notes={"world": "Ask finance."}))
    copy = replace(QUESTIONS[0], note="Not sure."), replace(QUESTIONS[2], answer="accept")
    (path := folder.path / "copy.yaml").write_text(records.questions_text(copy))
    amend(folder.policy, path)
    questions = records.read_questions(str(folder.path / "trips.questions.yaml"), Budget())
    assert [question.note for question in questions] == ["Not sure.", None, "Ask finance."]


def test_a_copy_of_a_question_that_has_changed_is_stale(folder):
    copy = folder.path / "copy.yaml"
    copy.write_text(records.questions_text(QUESTIONS).replace("answer:  #", "answer: yes #", 1))
    folder.edit("trips.questions.yaml", "months: 6", "months: 7")
    with pytest.raises(PolicyError, match="has changed since this copy"):
        amend(folder.policy, copy)


@pytest.mark.parametrize(("answer", "agrees"), [("50", True), ("49.5", False), ("no value", False)])
def test_an_answer_need_not_be_an_option(folder, answer, agrees):
    facts = FACTS | {"months": 9}
    ask(
        folder.policy,
        OwnerQuestion("q", "case", "?", facts=facts, output="advance", options=(option_for("1.00"),)),
    )
    assert bool(amend(folder.policy, {"q": answer})) is agrees
    assert bool(Policy.load(folder.policy).test()) is agrees


RULINGS = ['Say "no" \\ or 5% %@ rule x "', 'x"\n%@ rule evil\napproved.', "“é” <b> */ *% # \x1b[2J"]


@pytest.mark.parametrize("ruling", RULINGS)
@pytest.mark.parametrize(
    ("suffix", "declaration", "kept"),
    [
        (".lp", '%@ input a: bool "A?" % context "no"', ""),
        (".lp", '%@ input a: bool context "One\n%@   two." "Three." source "s"', "One two. Three. "),
        (".lp", '%@ input a: enum(context,\n%@ b)\n%@ "context"\n%@ input context: bool context "x"', ""),
        (".srg", 'predicate a: "A?" # why\n label: "x"\npredicate b: "B?" context: "x"', ""),
        (".srg", 'predicate a: "A?" label: "x" context: """One."""', "One. "),
    ],
)
def test_a_ruling_stays_text(tmp_path, suffix, declaration, kept, ruling):
    policy = tmp_path / f"p{suffix}"
    rest = '\noutcome ok: "Y"\npath p: a => ok' if suffix == ".srg" else "\n%@ output ok: bool\nok."
    policy.write_text(declaration + rest)
    before = Policy.load(policy)
    ask(policy, OwnerQuestion("q", "vague", "?", input="a"))
    assert amend(policy, {"q": ruling})
    assert context_of(policy, "a") == kept + " ".join(ruling.split()).replace("\x1b", "\\x1b")
    assert before.diff(Policy.load(policy)).equivalent
    assert amend(policy, {"q": ruling}).files == ()


def test_a_ruling_goes_to_the_file_that_declares_the_input_with_its_line_ends(tmp_path):
    policy, included = tmp_path / "p.lp", tmp_path / "inputs.lp"
    policy.write_text('#include "inputs.lp".\n%@ output ok: bool\nok :- a, b.\n')
    included.write_bytes(b"%@ input a: bool\r\n%@ input b: bool\r\n")
    ask(
        policy,
        *(OwnerQuestion(key, "vague", "?", input=name) for key, name in zip("xyz", "aba", strict=True)),
    )
    result = amend(policy, {"x": "One.", "y": "Two.", "z": "Three."})
    assert result.policy["digest"] == Policy.load(policy).digest
    assert included.read_bytes() == (
        b'%@ input a: bool\r\n%@   context "One. Three."\r\n%@ input b: bool\r\n%@   context "Two."\r\n'
    )


OLD = "name: old, claim: approved, verdict: open"


@pytest.mark.parametrize(
    "text",
    [
        None,
        "# nothing yet",
        "format: 1",
        "format: 1\ncases: # none\n",
        "format: 1\ncases: []\n# the end\n",
        f"cases:\n    - {{{OLD}}} # mine\n\n# the end\nformat: 1\n",
        f"format: 1\ncases: [{{{OLD}}},]\n",
        f"{{format: 1, cases: [{{{OLD}}}]}}",
        '{"format": 1}',
        "---\nformat: 1\ncases:\n-\n  name: old\n  status: ok\n  note: |\n    a - b\n...\n",
        "format: 1\nfacts: {good_reason: true, months: 1}\ncases:\n- name: old\n  status: ok",
    ],
)
def test_a_case_file_keeps_its_layout(folder, text):
    path = folder.path / "trips.cases.yaml"
    path.unlink() if text is None else path.write_text(text)
    facts = {"cost": "5000.00", "abroad": False}
    unsure = option_for({"settled": False})
    ask(folder.policy, OwnerQuestion("q", "case", "?", facts=facts, output="approved", options=(unsure,)))
    for answer, outcome in (("yes", "failed"), (unsure.label, "passed")):
        amend(folder.policy, {"q": answer})
        found = [(case.name, case.outcome) for case in Policy.load(folder.policy).test().cases]
        assert found == [("old", "passed")] * ("old" in (text or "")) + [("owner q", outcome)]
    for comment in ("# nothing yet", "# none", "# the end", "# mine"):
        assert (comment in path.read_text()) == (comment in (text or ""))


def test_the_command(folder, run):
    objecting = run("amend", folder.policy, "--answers", folder.saved({}, objections={"cost": "It is 900."}))
    assert objecting.exit_code == 1
    assert "on rule `cost`, is answered `reject`" in objecting.stdout
    withdrawn = ANSWERS | {records.question_id("objection", "cost"): "accept"}
    done = run("amend", folder.policy, "--answers", folder.saved(withdrawn), "--json")
    assert (done.exit_code, json.loads(done.stdout)["status"]) == (0, "ok")
    missing = run("amend", folder.policy, "--answers", folder.path / "none.json")
    assert (missing.exit_code, "no such file" in missing.stderr) == (2, True)
