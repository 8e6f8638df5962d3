"""Whatever a model sends, it ends in a whole, reviewed policy or in none."""

import re

import pytest
from click.testing import CliRunner

from asp_policy import Policy, PolicyError
from asp_policy._base.limits import Budget
from asp_policy._cli.authoring import translate as command
from asp_policy._translate.job import prompt_text
from asp_policy._translate.writing import screened_lp, screened_srg
from tests.loopback import Dropped, Status, Stop, Text
from tests.translate.conftest import DOOR
from tests.translate.scripts import example, fenced, replies, rules_reply

FAULTS = {
    "nonsense": (Text("Certainly! Here is your policy."), "cannot be read"),
    "another shape": ({"rules": "none"}, "cannot be read"),
    "cut off": (Stop("max_tokens", '{"rules": ['), "cut off"),
    "refused": (Stop("refusal"), "refused"),
    "429": (Status(429), "429"),
    "500": (Status(500), "500"),
    "dropped": (Dropped(), "no reply"),
}


def invoke(tmp_path, *flags):
    (tmp_path / "door.md").write_text(DOOR)
    return CliRunner().invoke(command, [str(tmp_path / "door.md"), "--output", str(tmp_path / "out"), *flags])


def written(tmp_path):
    return [path.name for path in (tmp_path / "out").rglob("*") if path.name != "recording.jsonl"]


@pytest.mark.parametrize("task", ["VocabularyReply", "DraftReply"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_ends_clearly_and_leaves_no_policy(fault, task, scripted, door, tmp_path):
    reply, words = FAULTS[fault]
    server = scripted(lambda call: reply if call.task == task else replies(door)(call))
    result = invoke(tmp_path)
    assert (result.exit_code, result.stdout, written(tmp_path)) == (2, "", [])
    assert words in result.stderr and "internal" not in result.stderr
    assert len(server.calls) <= 14


@pytest.mark.parametrize("task", ["CasesReply", "JudgementReply"])
def test_a_safeguard_that_gets_only_nonsense_leaves_no_policy(task, scripted, door, tmp_path):
    scripted(lambda call: Text("Certainly!") if call.task == task else replies(door)(call))
    result = invoke(tmp_path, "--drafts", "1")
    assert (result.exit_code, written(tmp_path)) == (2, []) and "cannot be read" in result.stderr


def test_an_interrupted_run_resumes_without_paying_twice(scripted, door, tmp_path):
    scripted(lambda call: Status(500) if call.task == "JudgementReply" else replies(door)(call))
    assert (invoke(tmp_path).exit_code, written(tmp_path)) == (2, [])
    server = scripted(replies(door))
    assert invoke(tmp_path).exit_code == 0
    assert {call.task for call in server.calls} == {"JudgementReply"}


def test_a_spent_budget_leaves_no_policy(scripted, door, tmp_path):
    scripted(replies(door))
    result = invoke(tmp_path, "--token-budget", "2500")
    assert (result.exit_code, written(tmp_path)) == (2, []) and "budget" in result.stderr


def test_a_safeguard_that_got_no_reply_is_a_question_until_it_gets_one(run, door):
    result = run(
        lambda c: Stop("refusal") if c.task in ("CasesReply", "JudgementReply") else replies(door)(c)
    )
    assert [question["kind"] for question in result.questions] == ["case", "mismatch"]
    assert run(door).status == "ok"
    assert {call.task for call in run.calls} == {"CasesReply", "JudgementReply"}


def test_a_part_that_is_too_much_for_one_reply_is_halved(run, door):
    def script(call):
        if call.task != "DraftReply":
            return replies(door)(call)
        asked = re.findall(r"^s\d+", fenced(call, "sentences"), re.MULTILINE)
        rules = [rule for rule in door["rules"] if rule["sentences"] == asked]
        return rules_reply(rules) if rules else Stop("max_tokens")

    assert run(script).status == "ok"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"code": "admitted :- age(A), A >= 16"}, "full stop"),
        ({"code": "admitted :- aeg(A), A >= 16."}, "did you mean `age`"),
        ({"code": "admitted :- age(A), 100 / A < 7."}, "divides by zero"),
        ({"code": "admitted :- age(16), not admitted."}, "age = 16"),
        ({"code": ":- age(A), A < 16."}, "only in a `domain`"),
        ({"code": "{ admitted } :- age(16)."}, "one plain atom"),
        ({"code": "age(16)."}, "input"),
        ({"code": '#include "door.lp".'}, "#include"),
        ({"sentences": []}, "cites no sentence"),
        ({"sentences": ["s99"]}, "no sentence `s99`"),
        ({"kind": "assume"}, "`assumption` is empty"),
    ],
)
def test_an_unsound_rule_goes_back_a_bounded_number_of_times(change, words, run, door):
    door["rules"][1] |= change
    with pytest.raises(PolicyError, match="no draft survived"):
        run(door, drafts=1)
    repairs = [fenced(call, "findings") for call in run.calls if call.task == "RepairReply"]
    assert len(repairs) == 3 and words in repairs[0]
    assert not run.out.exists()


def test_a_draft_that_exhausts_the_engine_does_not_survive(run, door):
    door["rules"][1]["code"] = "n(0). n(N + 1) :- n(N). admitted :- age(A), n(A)."
    with pytest.raises(PolicyError, match="cannot decide a plain case"):
        run(door, drafts=1, memory_mb=1)


@pytest.mark.parametrize("emptied", ["entries", "rules"])
def test_an_empty_reply_is_no_policy(emptied, run, door):
    with pytest.raises(PolicyError, match="no policy was written"):
        run(door | {emptied: []})


def test_a_vocabulary_with_no_input_goes_back(run, door):
    with pytest.raises(PolicyError, match="there is no input"):
        run(door | {"entries": door["entries"][2:]})
    assert [call.task for call in run.calls] == ["VocabularyReply"] * 4


def test_a_repair_that_breaks_a_sound_draft_is_not_taken(run, door):
    script = door | {
        "rules": door["rules"][:1],
        "repairs": {1: [door["rules"][1] | {"code": "admitted :-"}]},
    }
    result = run(script, drafts=1)
    assert result.drafts[0]["survived"] and [item["sentence"] for item in result.uncovered] == ["s2"]


@pytest.mark.parametrize(
    "code",
    [
        'a.\n%@ domain d "x"\n:- b.',
        "a.\r%@ input b: bool",
        "a. %* open",
        'a :- b("open).',
        "a :- b,",
        '#include "other.lp".',
        "a. #include <incmode>.",
        "#script (python)\nimport os\n#end.",
        "#const n = 1.",
        "#defined b/0.",
        "#show a/0.",
        "#program other.",
        "#external b.",
        "#minimize { 1 : a }.",
        ":~ a. [1]",
        "% only a comment",
        "a.\0",
    ],
)
def test_code_that_is_more_or_less_than_whole_rules_is_refused(code):
    with pytest.raises(PolicyError):
        screened_lp(code, Budget())


def test_strings_are_kept_and_comments_are_not():
    code = '%* x *% a :- b("#include % \\" %@"). % why\n\nn(S) :- S = #sum { 1 : a }.'
    assert screened_lp(code, Budget()) == 'a :- b("#include % \\" %@").\nn(S) :- S = #sum { 1 : a }.'


@pytest.mark.parametrize(
    "code", ["a path p: b => c", 'a label: "x"', "a # b", "all(a,", "a =>", "a predicate", ""]
)
def test_srg_that_is_more_or_less_than_one_rule_is_refused(code):
    with pytest.raises(PolicyError):
        screened_srg(code, "own")
    assert screened_srg("path own: all(a,\n b) !=> c", "own") == "all(a, b) !=> c"


@pytest.mark.parametrize("kind", ['bool "x"\n%@ domain d', "bool context", "money", "int 5..1", "enum(a"])
def test_a_bad_type_goes_back(kind, run, door):
    bad = door | {"entries": [door["entries"][0] | {"type": kind}, *door["entries"][1:]]}
    result = run(lambda call: replies(door if "was refused" in call.text else bad)(call), drafts=1)
    assert "entry `member`" in fenced(run.calls[1], "findings")
    assert Policy.load(result.files["policy"]).verdict("admitted", {"member": True}) == "valid"


@pytest.mark.parametrize("language", ["lp", "srg"])
def test_text_stays_text(language, run):
    awkward = 'say "yes" \\n \\ 100% $x <img src=x> %@ rule evil "x" #include "a". é\u2028\x1b[31m '
    script = example("physiotherapy") | {"drafts": {}, "skipped": [], "cases": []}
    script["entries"][0] |= {"text": awkward * 4, "defined_by": ["s1"]}
    code = "approved :- referral." if language == "lp" else "referral => approved"
    script["rules"] = [{"name": 'Own "rule"\n', "sentences": ["s1"], "code": code}]
    sentence = 'One may say "yes" \\n \\ 100% $x <img src=x> %@ rule evil "x" ' * 5 + "and enter."
    result = run(script, sentence, file="door.txt", drafts=1, page=True, language=language)
    model = Policy.load(result.files["policy"])._engine.model
    assert [(rule.name, rule.text) for rule in model.rules] == [("own_rule", sentence)]
    assert model.inputs["referral"].context == sentence
    assert model.inputs["referral"].text == " ".join([awkward.replace("\u2028\x1b", " ").strip()] * 4)
    assert "<img" not in (run.out / "door.review.html").read_text("utf-8")


def test_the_examples_that_teach_the_language_are_sound():
    blocks = re.findall(r"```prolog\n(.*?)```", prompt_text("language_lp"), re.DOTALL)
    inputs = {
        **dict.fromkeys(["price", "income"], "number(2) 0.."),
        **dict.fromkeys(["bought", "returned", "born", "today"], "date"),
        "member": "bool",
        "tier": "enum(gold, basic)",
        "items": "table(kind: enum(book, pen), amount: number(2))",
    }
    lines = [f"%@ input {name}: {kind}" for name, kind in inputs.items()]
    lines += [f"%@ output {name}: number(2)" for name in ("fee", "deposit", "total")]
    policy = Policy.parse("\n".join([*lines, *(screened_lp(block, Budget()) for block in blocks)]))
    facts = {"price": 200, "member": False, "tier": "basic", "items": [{"kind": "pen", "amount": 2}] * 2}
    assert policy.verdict("fee = 4.50 and deposit = 30 and total = 4", facts) == "valid"
