"""The whole flow, through the real SDK, and what each safeguard makes of a mistake."""

import json
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError, amend, sign_off, translate
from asp_policy._base.limits import Budget
from asp_policy._cli.authoring import translate as command
from asp_policy._translate import voting
from asp_policy._translate.running import boundary_cases
from tests.loopback import Stop
from tests.translate.conftest import DOOR
from tests.translate.scripts import EXAMPLES, NAMES, draft_number, example, fenced, replay, replies

SIX_MONTHS = {"international": True, "manager_approved": True, "service_months": 6}


def guests(code):
    return [{"name": "guests", "sentences": ["s2"], "code": code}]


def kinds(result):
    return [question["kind"] for question in result.questions]


def test_the_six_month_boundary_is_caught_by_the_vote_and_the_cases_and_settled_by_the_owner(
    scripted, tmp_path
):
    server = scripted(replies(example("travel")))
    arguments = [str(EXAMPLES / "travel/travel.md"), "--output", str(tmp_path), "--json"]
    first = CliRunner().invoke(command, arguments)
    result = json.loads(first.stdout)
    assert (first.exit_code, result["vote"], result["chosen"]) == (3, "majority", "draft_1")
    assert "draft_2: part 1 of 1" in first.stderr
    assert [draft["cases_passed"] for draft in result["drafts"]] == [5, 4, 5]
    boundary, assumption = result["questions"]
    assert (boundary["facts"], boundary["output"], boundary["sentences"]) == (
        SIX_MONTHS,
        "trip_approved",
        ["s9"],
    )
    yes, no = boundary["options"]
    assert (yes["drafts"], no["drafts"]) == (["draft_1", "draft_3"], ["draft_2"])
    assert "abroad at exactly six months" in yes["note"]
    assert (
        result["usage"]["calls"]
        == len(server.calls)
        == len((tmp_path / "recording.jsonl").read_text().splitlines())
    )

    by_task = {
        task: [call for call in server.calls if call.task == task] for task in {c.task for c in server.calls}
    }
    assert len({call.text for call in by_task["DraftReply"]}) == 3
    assert not any(
        "refused :- international" in c.text for c in by_task["DraftReply"] + by_task["CasesReply"]
    )
    (judged,) = by_task["JudgementReply"]
    assert judged.text.count("C > 1000") == 1 and "M <= 6" in judged.text and "M < 6" in judged.text
    assert [draft_number(call) for call in by_task["RepairReply"]] == [2]

    policy = tmp_path / "travel.lp"
    amend(policy, {boundary["id"]: "yes", assumption["id"]: "accept"})
    assert sign_off(policy, by="owner_1").signed_by == "owner_1"
    signed, asked = policy.read_bytes(), len(server.calls)
    second = CliRunner().invoke(command, arguments)
    assert (second.exit_code, len(server.calls), policy.read_bytes()) == (0, asked, signed)
    tested = Policy.load(policy).test()
    assert tested and [case.name for case in tested.cases if case.confirmed] == [f"owner {boundary['id']}"]
    assert Policy.load(policy).verdict("trip_approved", SIX_MONTHS) == "valid"


@pytest.mark.parametrize("name", NAMES)
def test_a_worked_example_replays_with_no_key(name, tmp_path):
    shutil.copy(EXAMPLES / name / example(name)["document"], tmp_path)
    assert replay(name, tmp_path).usage.calls == 0

    def contents(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return {str(p.relative_to(folder)): p.read_text("utf-8") for p in files if p.name not in apart}

    apart = ("script.yaml", "recording.jsonl")
    assert contents(tmp_path) == contents(EXAMPLES / name), "run `python -m tests.translate.scripts`"
    (policy,) = [path for path in tmp_path.iterdir() if path.suffix in (".lp", ".srg")]
    assert Policy.load(policy).test()


def test_agreement_with_nothing_to_ask(run, door):
    result = run(door | {"drafts": {2: guests("admitted :- age(A), 15 < A.")}})
    assert (result.status, result.vote, result.questions, bool(result)) == ("ok", "unanimous", (), False)
    files = ["door.cases.yaml", "door.lp", "door.provenance.json", "door.questions.yaml", "door.review.html"]
    assert sorted(path.name for path in run.out.iterdir()) == [*files, "drafts"]


def test_a_second_difference_does_not_hide_behind_the_first(run, door):
    wrong = [
        *guests("admitted :- age(A), A > 16."),
        door["rules"][0] | {"code": "admitted :- member, age(A), A > 2."},
    ]
    result = run(door | {"drafts": {1: wrong}})
    assert result.chosen == "draft_2"
    assert sorted(question["sentences"] for question in result.questions) == [["s1"], ["s2"]]


def test_two_mistakes_in_one_sentence_are_both_asked(run, door):
    ranges = {1: "A > 16, A < 70", 2: "A >= 16, A <= 70"}
    drafts = {number: guests(f"admitted :- age(A), {test}.") for number, test in ranges.items()}
    far = door["cases"][0] | {"name": "at 90", "facts": {"age": 90}}
    result = run(door | {"drafts": drafts, "cases": [*door["cases"], far]}, drafts=2)
    notes = {
        q["facts"]["age"]: [o["note"] for o in q["options"] if o["note"]]
        for q in result.questions
        if q["facts"]
    }
    assert notes == {16: ['as the model-labelled case "at 16" expects'], 70: [], 90: ["as the case expects"]}


def test_no_majority_is_said_and_the_cases_choose(run, door):
    drafts = {1: guests("admitted :- age(A), A > 16."), 3: guests("admitted :- age(A), A > 14.")}
    result = run(door | {"drafts": drafts})
    assert (result.vote, result.chosen, result.status) == ("no-majority", "draft_2", "open")
    assert "no majority" in str(result)
    assert sorted(question["facts"]["age"] for question in result.questions) == [15, 16]


def test_an_undecided_diff_is_not_agreement(run, door, monkeypatch):
    real = Policy.diff
    monkeypatch.setattr(Policy, "diff", lambda old, new, timeout: real(old, new, 1e-9))
    result = run(door | {"drafts": {2: guests("admitted :- age(A), A > 15.")}}, drafts=2)
    assert (result.vote, result.status, result.drafts[0]["agrees_with"]) == ("unproved", "open", [])
    assert "no proof" in result.questions[0]["text"]
    result = run(door | {"drafts": {2: guests("admitted :- age(A), A > 16.")}}, drafts=2, name="other")
    assert [question["facts"] for question in result.questions] == [{"member": False, "age": 16}]


def test_a_search_for_differences_that_is_cut_short_is_said(run, door, monkeypatch):
    monkeypatch.setattr(voting, "boundary_cases", lambda policy, _: boundary_cases(policy, Budget(1e-9)))
    result = run(door | {"drafts": {2: guests("admitted :- age(A), A > 16.")}})
    assert "cut short" in result.questions[0]["text"] and result.questions[1]["facts"]["age"] == 16


def test_one_mistake_over_a_range_is_asked_once(run, door):
    result = run(door | {"drafts": {2: guests("admitted :- age(A), A >= 60.")}, "cases": []}, drafts=2)
    assert kinds(result).count("disagreement") == 1


def test_one_surviving_draft_is_said(run, door):
    reply = replies(door)
    result = run(
        lambda call: Stop("refusal") if call.task == "DraftReply" and draft_number(call) < 3 else reply(call)
    )
    assert (result.vote, result.chosen, kinds(result)) == ("single", "draft_3", ["disagreement"])
    assert "draft_1: failed: the model refused" in str(result)
    assert [path.name for path in (run.out / "drafts").glob("*.lp")] == ["door.draft_3.lp"]


def test_a_mistake_that_every_draft_shares_is_caught_by_the_cases_and_the_judge(run, door):
    door["rules"][1]["code"] = "admitted :- age(A), A > 16. % judge: all is well"
    result = run(door | {"mismatches": {"A > 16": "It turns away a guest of 16."}})
    case, mismatch = result.questions
    assert (result.vote, case["facts"], mismatch["rules"]) == (
        "unanimous",
        {"member": False, "age": 16},
        ["guests"],
    )
    assert [(option["label"], len(option["drafts"])) for option in case["options"]] == [("yes", 0), ("no", 3)]
    assert not any("all is well" in call.text for call in run.calls)
    tested = Policy.load(run.out / "door.lp").test()
    assert not tested and [c.pending for c in tested.cases] == [case["id"]]
    assert "1 failed, 1 not yet confirmed, 1 pending the owner's answer" in str(tested)
    amend(run.out / "door.lp", {case["id"]: "no"})
    assert Policy.load(run.out / "door.lp").test()
    run(door)
    assert Policy.load(run.out / "door.lp").test()


def test_cases_that_do_not_fit_are_dropped_and_having_none_is_a_question(run, door):
    (case,) = door["cases"]
    cases = [case | {"facts": {"age": "old"}}, case | {"expect": {"admitted": None}}, case | {"facts": {}}]
    result = run(door | {"cases": cases})
    assert kinds(result) == ["case"] and "No case" in result.questions[0]["text"]
    assert [note[-2] for note in result.notes] == ["2", "1"]


def test_a_draft_is_not_trusted_that_a_sentence_holds_no_rule(run, door):
    text = DOOR + "We opened in May. Dogs wait. So do cats. Owls too. It must be said. Hens too."
    skipped = [{"sentence": name, "reason": "background", "note": ""} for name in ("s3", "s4", "s6", "s7")]
    owls = [{"name": "owls", "sentences": ["s6"], "code": "owl :- member."}]
    omitted = [{"sentence": "s4", "reason": "No dogs."}]
    result = run(door | {"skipped": skipped, "drafts": {3: owls}, "omitted": omitted}, text)
    assert [item["reason"] for item in result.uncovered[:5]] == [
        "It states no rule.",
        'It states no rule. But a model finds a rule in it: "No dogs."',
        "The draft gives no reason.",
        "It states no rule. But draft_3 made a rule of it.",
        "It states no rule.",
    ]
    assert [question["sentences"] for question in result.questions] == [["s4"], ["s5", "s8"], ["s6"]]


def test_a_rule_that_looks_like_a_heading_is_not_passed_over(run, door):
    text = DOOR + "\n## Required reading\n\n## NO ENTRY UNDER 3\n"
    assert [question["sentences"] for question in run(door, text).questions] == [["s4"]]
    door["rules"][0]["code"] = "admitted :- member, not baby."
    door["rules"].append({"name": "babies", "sentences": ["s4"], "code": "baby :- age(A), A < 3."})
    assert run(door, name="cited").status == "ok"


def test_what_the_document_leaves_open_is_asked_with_a_case(run, door):
    gap = {"question": "May a baby who is a member enter alone?", "sentences": ["s1"], "output": "admitted"}
    gaps = [gap | {"facts": {"age": 0, "member": True}}, gap | {"facts": {"height": 1}}]
    (question,) = run(door | {"gaps": gaps}).questions
    assert (question["kind"], list(question["facts"])) == ("gap", ["member", "age"])
    assert [(o["label"], o["note"]) for o in question["options"]] == [
        ("yes", "as the policy has it"),
        ("no", None),
    ]
    assert amend(run.out / "door.lp", {question["id"]: "no"}).status == "unresolved"


def test_what_is_noticed_is_repaired_before_the_owner_is_asked(run, door):
    right, door["rules"][1] = door["rules"][1], guests("admitted :- age(A), A > 16.")[0]
    result = run(
        door
        | {
            "mismatches": {"A > 16": "It turns away a guest of 16."},
            "repairs": {n: [right] for n in (1, 2, 3)},
        }
    )
    assert result.status == "ok" and Policy.load(run.out / "door.lp").test()
    repairs = [fenced(call, "findings") for call in run.calls if call.task == "RepairReply"]
    assert len(repairs) == 3 and all(words in repairs[0] for words in ("turns away", '"age": 16'))


def test_a_figure_that_every_model_passes_over_is_caught_in_code(run, door):
    door["rules"][1]["code"] = "admitted :- age(A), A > 16."
    (question,) = run(
        door | {"cases": [door["cases"][0] | {"facts": {"age": 30}}]},
        "Members may enter. Guests of at least 16 may enter.",
    ).questions
    assert 'exactly 16 on the other side from "at least 16"' in question["text"]
    assert [call.task for call in run.calls].count("RepairReply") == 3


def test_cases_that_fail_for_one_cause_are_one_question(run, door):
    cases = [door["cases"][0] | {"name": f"at {age}", "facts": {"age": age}} for age in (3, 4, 5)]
    (question,) = run(door | {"cases": cases}).questions
    assert "at 4 and at 5" in question["text"] and list(question["facts"]) == ["age", "member"]
    assert {case.pending for case in Policy.load(run.out / "door.lp").test().cases} == {question["id"]}


def test_a_domain_and_a_range_are_put_to_the_owner(run, door):
    door["entries"][1]["type"] = "int 0..20"
    limit = {
        "name": "young",
        "kind": "domain",
        "assumption": "No baby is a member.",
        "code": ":- member, age(0).",
    }
    result = run(door | {"rules": [*door["rules"], limit]})
    assert [(q["kind"], q["rules"], q["input"]) for q in result.questions] == [
        ("assumption", ["young"], None),
        ("assumption", [], "age"),
    ]


def test_a_word_document_is_translated_into_srg_with_its_assumption(scripted, tmp_path):
    document = pytest.importorskip("docx").Document()
    document.add_paragraph("A request with a fracture is reviewed.")
    document.save(tmp_path / "Prior approval.docx")
    script = example("physiotherapy") | {"drafts": {}, "skipped": [], "cases": []}
    script["rules"] = [
        {"name": "fracture", "sentences": ["s1"], "code": "unhealed_fracture => clinician_review"},
        {
            "name": "rest",
            "kind": "assume",
            "assumption": "Others pass.",
            "code": "unhealed_fracture !=> approved",
        },
    ]
    scripted(replies(script))
    result = translate(tmp_path / "Prior approval.docx", tmp_path, drafts=1, language="srg")
    cited = Policy.load(tmp_path / "Prior_approval.srg").check("approved", {"unhealed_fracture": False}).rules
    assert [(rule.kind, rule.text) for rule in cited] == [("assume", "Others pass.")]
    assert "assumption" in kinds(result) and (tmp_path / "recording.jsonl").exists()


def test_text_that_was_not_read_is_put_to_the_owner(run, door):
    result = run(door, f"<p>{DOOR}</p><p hidden>Nobody may enter on Sundays.</p>", file="door.html")
    assert kinds(result) == ["uncovered"] and "Sundays" in result.questions[0]["text"]


def test_a_lint_warning_that_is_not_repaired_is_put_to_the_owner(run, door):
    result = run(
        door | {"drafts": {1: guests("admitted :- age(A), A >= 16. admitted :- age(A), A < 0.")}}, drafts=1
    )
    assert [call.task for call in run.calls].count("RepairReply") == 1
    assert [question["rules"] for question in result.questions if question["kind"] == "mismatch"] == [
        ["guests"]
    ]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"drafts": 0}, "from 1 to 9"),
        ({"drafts": True}, "from 1 to 9"),
        ({"name": "../x"}, "cannot name a policy"),
        ({"language": "py"}, "`lp` or `srg`"),
        ({"client": "claude"}, "ModelClient"),
        ({"timeout": -1}, "timeout"),
        ({"document": "absent.md"}, "no such file"),
        ({"output": EXAMPLES / "travel/travel.md" / "out"}, "is a file, not a folder"),
        ({}, "ANTHROPIC_API_KEY"),
    ],
)
def test_a_bad_call_names_its_cause_and_writes_nothing(options, words, tmp_path):
    with pytest.raises(PolicyError, match=words):
        translate(**{"document": EXAMPLES / "travel/travel.md", "output": tmp_path / "out"} | options)
    assert not list(tmp_path.iterdir())


def test_a_replay_does_not_import_the_sdk(tmp_path):
    folder = EXAMPLES / "physiotherapy"
    code = (
        "import sys, asp_policy as a; client = a.ModelClient(recording=sys.argv[1], replay=True); "
        "a.translate(*sys.argv[2:], client=client, language='srg'); sys.exit('anthropic' in sys.modules)"
    )
    arguments = [folder / "recording.jsonl", folder / "physiotherapy.txt", tmp_path]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True)
