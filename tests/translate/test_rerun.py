"""Running again: after answers, after a user's edits, and for a revised document."""

import json
import re

import pytest

from asp_policy import Policy, PolicyError, amend, review, sign_off, translate
from asp_policy._base.limits import Budget
from asp_policy._review.records import read_questions
from tests.loopback import Stop
from tests.translate.conftest import DOOR
from tests.translate.scripts import fenced, replies

GUESTS = {"name": "guests", "sentences": ["s2"]}
OVER_16 = [GUESTS | {"code": "admitted :- age(A), A > 16."}]
AT_16 = {"member": False, "age": 16}


def answers(run):
    return {q.kind: q.answer for q in read_questions(str(run.out / "door.questions.yaml"), Budget())}


def verdict(run, facts):
    return Policy.load(run.out / "door.lp").verdict("admitted", facts)


def test_the_owner_overrules_the_majority_with_no_further_call(run, door):
    (question,) = run(door | {"drafts": {1: OVER_16, 3: OVER_16}}).questions
    assert verdict(run, AT_16) == "invalid"
    amend(run.out / "door.lp", {question["id"]: "yes"})
    result = run(door)
    assert (result.status, result.vote, result.chosen, run.calls) == ("ok", "overruled", "draft_2", [])
    assert verdict(run, AT_16) == "valid" and result.diff is None and not result.edited


def test_an_answer_that_no_draft_gives_is_redrafted(run, door):
    right, door["rules"][1] = door["rules"][1], OVER_16[0]
    (question,) = run(door).questions
    assert amend(run.out / "door.lp", {question["id"]: "yes"}).status == "unresolved"

    stubborn = run(door)
    assert stubborn.status == "open" and "Even redrafted" in stubborn.notes[0]
    assert [call.task for call in run.calls] == ["RepairReply"] * 9

    result = run(door | {"repairs": {n: [right] for n in (1, 2, 3)}})
    assert re.search(r"owner has settled.*age: 16", fenced(run.calls[0], "findings"), re.DOTALL)
    assert (result.status, verdict(run, AT_16), answers(run)) == ("ok", "valid", {"case": "yes"})
    assert result.diff.differences[0].facts == AT_16
    assert sign_off(run.out / "door.lp", by="owner_1").signed_by == "owner_1"


def test_an_objection_in_words_is_redrafted_and_asked_again(run, door, tmp_path):
    run(door)
    (tmp_path / "answers.json").write_text(json.dumps({"format": 1, "objections": {"members": "No babies."}}))
    amend(run.out / "door.lp", tmp_path / "answers.json")
    assert run(door).questions[0]["answer"] == "reject"

    better = [door["rules"][0] | {"code": "admitted :- member, age(A), A > 0."}]
    (question,) = run(door | {"repairs": dict.fromkeys([1, 2, 3], better)}).questions
    assert all("No babies." in call.text for call in run.calls if call.task != "JudgementReply")
    assert (question["answer"], verdict(run, {"age": 0})) == (None, "invalid") and "No babies." in question[
        "text"
    ]
    assert run(door).questions == (question,) and not run.calls
    amend(run.out / "door.lp", {question["id"]: "accept"})
    assert run(door).status == "ok"


def test_an_objection_to_a_case_reaches_the_drafts_though_it_names_no_rule(run, door, tmp_path):
    run(door)
    dispute = {"what": "the case (age: 0), which gives admitted: Yes", "reason": "No babies."}
    (tmp_path / "answers.json").write_text(json.dumps({"format": 1, "disputes": [dispute]}))
    amend(run.out / "door.lp", tmp_path / "answers.json")
    better = [door["rules"][0] | {"code": "admitted :- member, age(A), A > 0."}]
    (question,) = run(door | {"repairs": dict.fromkeys([1, 2, 3], better)}).questions
    assert any(dispute["what"] in call.text and "No babies." in call.text for call in run.calls)
    assert (question["answer"], verdict(run, {"age": 0})) == (None, "invalid")


def test_a_revision_redoes_only_what_changed_and_keeps_the_answers(travel, scripted):
    document, policy = travel / "travel.md", travel / "travel.lp"
    boundary, assumption = read_questions(str(travel / "travel.questions.yaml"), Budget())
    amend(policy, {boundary.id: "yes", assumption.id: "accept"})
    text = document.read_text().replace("EUR 1,000", "EUR 800")
    (travel / "travel-v2.md").write_text(text.replace("So does", "Ask early. So does"))
    cost = {
        "name": "cost",
        "sentences": ["s5"],
        "code": "refused :- cost_eur(C), C > 800, not manager_approved.",
    }
    server = scripted(
        replies({"rules": [cost], "skipped": [{"sentence": "s6", "reason": "procedure", "note": ""}]})
    )

    result = translate(travel / "travel-v2.md", travel, client=server.client())
    drafting = [call for call in server.calls if call.task in ("VocabularyReply", "DraftReply", "CasesReply")]
    assert len(drafting) == 5
    for call in drafting:
        assert re.findall(r"^s\d+", fenced(call, "sentences"), re.MULTILINE) == ["s4", "s5", "s6", "s7", "s8"]
        assert call.task != "DraftReply" or "C > 1000" in fenced(call, "lapsed")
    assert (result.status, result.files["policy"]) == ("open", str(policy))
    assert 800 < float(result.diff.differences[0].facts["cost_eur"]) <= 1000 and "differs" in str(result)
    kept = read_questions(str(travel / "travel.questions.yaml"), Budget())
    # The assumption approves whatever is not refused, and that has changed.
    assert [(question.answer, question.sentences) for question in kept] == [("yes", ("s10",)), (None, ())]
    names = [rule.name for rule in Policy.load(policy)._engine.model.rules]
    assert names == ["cost", "abroad", "six_months", "booking", "closed_world"]
    assert [case.confirmed for case in Policy.load(policy).test().cases] == [False, False, True]


def test_an_answer_that_a_revision_outdates_is_asked_again_and_bends_no_draft(run, door):
    (question,) = run(door | {"drafts": {2: OVER_16}}).questions
    amend(run.out / "door.lp", {question["id"]: "yes"})
    revised = {"rules": [GUESTS | {"code": "admitted :- age(A), A >= 18."}], "drafts": {3: door["rules"][1:]}}
    revised |= {"usual": door["usual"], "cases": [door["cases"][0] | {"facts": {"age": 18}}]}
    result = run(revised, DOOR.replace("16", "18"))
    assert (result.chosen, verdict(run, AT_16)) == ("draft_1", "invalid")
    (again,) = [item for item in result.questions if item["id"] == question["id"]]
    assert "since you answered `yes`" in again["text"]
    assert run(revised).questions == result.questions and not run.calls
    amend(run.out / "door.lp", {item["id"]: "no" for item in result.questions})
    assert run(revised).status == "ok" and Policy.load(run.out / "door.lp").test()


def test_all_that_stands_under_a_changed_heading_is_redone(run, door):
    text = f"# Weekdays\n\n## Entry\n\n{DOOR}\n# Contact\n"
    door["rules"] = [rule | {"sentences": [f"s{at}"]} for at, rule in enumerate(door["rules"], 3)]
    run(door, text, drafts=1)
    run(door, text.replace("Weekdays", "Sundays"), drafts=1)
    assert ["Members" in fenced(c, "sentences") for c in run.calls if c.task == "DraftReply"] == [True]


def test_a_deleted_sentence_takes_its_rule_with_it(run, door):
    run(door)
    result = run({"remove": ["age"]}, "Members may enter.")
    assert verdict(run, {"member": False}) == "invalid" and result.diff.equivalent is False


def test_a_case_whose_output_is_gone_is_retired_with_the_owners_consent(run, door):
    (question,) = run(door | {"drafts": {2: OVER_16}}).questions
    amend(run.out / "door.lp", {question["id"]: "yes"})
    script = {
        "remove": ["admitted", "member"],
        "entries": [{"name": "fee", "role": "output", "type": "int", "text": "The fee."}],
        "rules": [{"name": "fee", "sentences": ["s1"], "code": "fee(A) :- age(A)."}],
        "cases": [{"name": "at 3", "sentences": ["s1"], "facts": {"age": 3}, "expect": {"fee": 3}}],
    }
    (retired,) = run(script, "The fee is the visitor's age.").questions
    assert "admitted: true" in retired["text"] and Policy.load(run.out / "door.lp").test()
    amend(run.out / "door.lp", {retired["id"]: "accept"})
    assert run(script).status == "ok" and sign_off(run.out / "door.lp", by="owner_1").signed_by


def test_every_doubt_about_a_draft_that_amend_switches_to_is_asked_once(run, door):
    limit = {"name": "old", "kind": "domain", "assumption": "Nobody is 200.", "code": ":- age(200)."}
    idle = door["rules"][0] | {"code": "admitted :- member. admitted :- age(A), A < 0."}
    script = door | {"drafts": {1: OVER_16, 2: OVER_16, 3: [limit, idle]}}
    asked = run(script).questions
    answered = {item["id"]: "yes" if item["output"] else "accept" for item in asked}
    still_open = amend(run.out / "door.lp", answered).open_questions
    with pytest.raises(PolicyError, match=r"(?s)`members`.*`old`"):
        sign_off(run.out / "door.lp", by="owner_1")
    left = run(script).questions
    assert [item["kind"] for item in left] == ["disagreement", "mismatch", "assumption"]
    assert tuple(item["id"] for item in left) == still_open
    amend(run.out / "door.lp", {item["id"]: "accept" for item in left})
    assert run(script).status == "ok"


def test_consent_to_an_assumption_lapses_when_it_changes(run, door):
    babies = {
        "name": "babies",
        "kind": "assume",
        "assumption": "Babies enter.",
        "code": "admitted :- age(0).",
    }
    (question,) = run(door | {"rules": [*door["rules"], babies]}).questions
    amend(run.out / "door.lp", {question["id"]: "accept"})
    skipped = [{"sentence": "s3", "reason": "background", "note": ""}]
    script = door | {"rules": [babies | {"code": "admitted :- age(A), A <= 1."}], "skipped": skipped}
    assert [item["id"] for item in run(script, DOOR + "Welcome.").questions] == [question["id"]]


@pytest.mark.parametrize("language", ["lp", "srg"])
def test_a_ruling_goes_to_the_context_and_survives_a_revision(language, run):
    entries = [
        {"name": "tidy", "role": "input", "type": "bool", "text": "Is the visitor tidy?"},
        {"name": "admitted", "role": "output", "type": "bool", "text": "The visitor may enter."},
    ]
    code = "admitted :- tidy." if language == "lp" else "tidy => admitted"
    script = {"entries": entries, "vague": [{"term": "Tidy", "sentence": "s7", "input": "tidy"}]}
    script["rules"] = [{"name": "dress", "sentences": ["s1"], "code": code}]
    result = run(script, "Tidy visitors may enter.", language=language)
    (vague,) = [question for question in result.questions if question["kind"] == "vague"]
    path = run.out / f"door.{language}"
    amend(path, {vague["id"]: 'Shoes, and a "shirt".'})
    before = path.read_bytes()
    assert not run(script, language=language).edited and path.read_bytes() == before

    skipped = [{"sentence": "s1", "reason": "background", "note": ""}]
    result = run({"skipped": skipped}, "Welcome. Tidy visitors may enter.", language=language)
    assert Policy.load(path)._engine.model.inputs["tidy"].context == 'Shoes, and a "shirt".'
    assert not result.edited and answers(run)["vague"] == 'Shoes, and a "shirt".'
    assert all("Shoes" in call.text for call in run.calls if call.task == "DraftReply")


def test_edits_are_never_overwritten(run, door):
    run(door)
    files = [run.out / name for name in ("door.lp", "door.cases.yaml", "drafts/door.draft_2.lp")]
    for path in files:
        path.write_text(path.read_text() + ("% mine\n" if path.suffix == ".lp" else "# mine\n"))
    edited = [path.read_bytes() for path in files]
    assert run(door).status == "ok"

    def revised(age):
        case = door["cases"][0] | {"facts": {"age": age}}
        script = door | {"rules": [GUESTS | {"code": f"admitted :- age(A), A >= {age}."}], "cases": [case]}
        return run(script, DOOR.replace("16", str(age)))

    result = revised(18)
    assert (result.status, result.edited[str(files[0])]) == ("open", str(run.out / "door.new.lp"))
    assert "edited by hand" in result.questions[0]["text"]
    with pytest.raises(PolicyError, match="merge them"):
        sign_off(files[0], by="owner_1")
    assert len(result.edited) == 3 and "its new version is" in str(result)
    assert Policy.load(run.out / "door.new.lp").verdict("admitted", AT_16) == "invalid"
    (run.out / "door.new.lp").write_text("% mine too\n")
    assert revised(21).edited[str(files[0])] == str(run.out / "door.new2.lp")
    assert [path.read_bytes() for path in files] == edited
    assert (run.out / "door.new.lp").read_text() == "% mine too\n"

    (run.out / "door.new2.lp").replace(files[0])
    assert str(files[0]) not in revised(25).edited and "A >= 25" in files[0].read_text()


def test_confirming_a_case_or_typing_an_answer_needs_no_merging(run, door):
    run(door | {"drafts": {2: OVER_16}})
    cases, questions = run.out / "door.cases.yaml", run.out / "door.questions.yaml"
    cases.write_text(cases.read_text().replace("  confirmed: false\n", ""))
    questions.write_text(questions.read_text().replace("answer:  #", "answer: yes  #"))
    amend(run.out / "door.lp", questions)
    confirmed = cases.read_text()
    assert (run(door).status, cases.read_text()) == ("ok", confirmed)

    result = run(door | {"rules": []}, DOOR + "Dogs must wait.")
    assert (result.edited, answers(run)) == ({}, {"disagreement": "yes", "uncovered": None})
    text = questions.read_text().replace("No rule covers", "Please see") + "  note: Ask the vet.\n"
    questions.write_text(text + "- {id: mine, kind: mismatch, text: And birds}  # ask on Monday\n")
    typed = questions.read_text()
    assert len(run(door).questions) == 2 and questions.read_text() == typed
    result = run(door | {"rules": []}, DOOR + "Cats must wait.")
    assert not result.edited and ["Cats" in item["text"] for item in result.questions] == [True, False]
    assert all(words in questions.read_text() for words in ("Please see", "the vet", "birds}  # ask on"))


def test_deleting_the_questions_settles_none(run, door):
    (question,) = run(door | {"drafts": {2: OVER_16}}).questions
    (run.out / "door.questions.yaml").unlink()
    with pytest.raises(PolicyError, match="is open"):
        sign_off(run.out / "door.lp", by="owner_1")
    assert amend(run.out / "door.lp", {question["id"]: "yes"}) and sign_off(run.out / "door.lp", by="owner_1")


def test_a_run_that_raises_a_new_doubt_withdraws_the_signoff(run, door):
    run(door, drafts=2)
    sign_off(run.out / "door.lp", by="owner_1")
    assert "withdrawn" in str(run(door | {"drafts": {3: OVER_16}}))
    with pytest.raises(PolicyError, match="withdrawn"):
        Policy.load(run.out / "door.lp", require_signoff=True)


def test_a_policy_that_was_there_before_is_a_users_own(run, door):
    run.out.mkdir()
    (run.out / "door.lp").write_text("mine :- ")
    result = run(door)
    assert (run.out / "door.lp").read_text() == "mine :- " and result.status == "open"
    assert Policy.load(result.edited[str(run.out / "door.lp")]).verdict("admitted", AT_16) == "valid"


def test_a_page_that_review_wrote_again_is_no_edit(run, door):
    (question,) = run(door | {"drafts": {2: OVER_16}}).questions
    amend(run.out / "door.lp", {question["id"]: "yes"})
    review(Policy.load(run.out / "door.lp"), run.out / "door.review.html")
    assert run(door, drafts=1, page=True).edited == {}
    assert [path.name for path in (run.out / "drafts").iterdir()] == ["door.draft_1.lp"]


def test_a_revision_that_fails_leaves_the_folder_as_it_was(run, door):
    run(door)
    before = {path: path.read_bytes() for path in run.out.rglob("*") if path.is_file()}
    with pytest.raises(PolicyError, match="no draft survived"):
        run(
            lambda call: Stop("refusal") if call.task == "DraftReply" else replies(door)(call), DOOR + "More."
        )
    assert {path: path.read_bytes() for path in run.out.rglob("*") if path.is_file()} == before


def test_a_later_format_is_refused(run, door):
    run(door)
    path = run.out / "door.provenance.json"
    data = json.loads(path.read_text())
    data["extra"]["format"] = 2
    path.write_text(json.dumps(data))
    with pytest.raises(PolicyError, match="upgrade"):
        run(door)


def test_consent_lapses_when_a_redraft_changes_what_the_assumption_reads(run, door):
    door["rules"] = [
        door["rules"][0],
        GUESTS | {"code": "old_enough :- age(A), A >= 16."},
        {"name": "free", "kind": "assume", "assumption": "No fee.", "code": "admitted :- old_enough."},
    ]
    (question,) = run(door).questions
    amend(run.out / "door.lp", {question["id"]: "accept"})
    assert run(door).status == "ok"
    door["rules"][1]["code"] = "old_enough :- age(A), A >= 1."
    assert [item["id"] for item in run(door, DOOR.replace("16", "1")).questions] == [question["id"]]


def test_running_again_does_not_pass_consent_to_a_hand_edit(run, door):
    door["rules"].append(
        {"name": "babies", "kind": "assume", "assumption": "Hi.", "code": "admitted :- age(0)."}
    )
    (question,) = run(door).questions
    amend(policy := run.out / "door.lp", {question["id"]: "accept"})
    policy.write_text(policy.read_text().replace("age(0)", "age(_)"))
    assert [item["id"] for item in run(door).questions] == [question["id"]]
    amend(policy, {question["id"]: "accept"})
    assert run(door).status == "ok" and sign_off(policy, by="owner_1")


def test_no_stale_page_is_left(run, door):
    run(door, page=True)
    pages, policy = [run.out / "door.review.html", run.out / "review.html"], run.out / "door.lp"
    policy.write_text(policy.read_text() + "% one\n")
    for page in pages:
        review(Policy.load(policy), page)
    policy.write_text(policy.read_text() + "% two\n")
    assert not run(door, page=True).edited
    assert [page.read_text() for page in pages] == [review(Policy.load(policy))] * 2
    policy.write_text("broken :- ")
    run(door, page=True)
    assert not list(run.out.glob("*.html"))
