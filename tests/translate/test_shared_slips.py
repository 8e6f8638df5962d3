"""What no vote can show, as every draft has it: a refusal that fails open, and slips that code catches."""

from types import SimpleNamespace

import pytest

from asp_policy import Policy, PolicyError, amend, sign_off
from asp_policy._base.limits import Budget
from asp_policy._documents.reader import read_document
from asp_policy._policy import engine_of
from asp_policy._translate.absences import absences
from asp_policy._translate.job import DraftRule
from asp_policy._translate.outline import Outline
from asp_policy._translate.slips import slips

DECLARED = """\
%@ input kind: enum(book, toy, lamp, sofa, other)
%@ input amount: int 0..
%@ input days: int 0..
%@ input ceiling: optional int
%@ input over_60_days: bool
%@ input items: table(sort: enum(book, toy), cost: int 0..)
%@ output allowed: bool
%@ output risk: enum(low, high)
%@ rule rest
allowed :- not refused.
risk(high) :- kind(toy).
%@ rule cap
"""
EVERY = "cap(5) :- kind(toy). cap(9) :- not kind(toy). "


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("cap(5) :- kind(toy). refused :- amount(A), cap(C), A > C.", "cap"),
        ("cap(toy, 5). refused :- amount(A), kind(K), cap(K, C), A > C.", "cap"),
        ("row(1) :- kind(toy). cap(1, 5). refused :- amount(A), row(R), cap(R, C), A > C.", "cap"),
        ("cap(5) :- kind(toy). over :- amount(A), cap(C), D = A - C, D > 0. refused :- over.", "cap"),
        ("cap(5) :- kind(toy). refused :- cap(C), #sum { P,R : items_cost(R, P) } > C.", "cap"),
        ("cap(toy, 5). refused :- items_sort(R, S), items_cost(R, P), cap(S, C), P > C.", "cap"),
        (
            "cap(5) :- kind(toy). fee(1) :- kind(toy). refused :- cap(C), fee(F), amount(A), A > C - F.",
            "cap fee",
        ),
        ("refused :- amount(A), ceiling(C), A > C.", "ceiling"),
        ("refused :- risk(high).", "risk"),
        (EVERY + "refused :- amount(A), cap(C), A > C.", ""),
        ("cap(5) :- kind(toy). refused :- kind(toy), amount(A), cap(C), A > C.", ""),
        ("cap(5) :- kind(toy). refused :- amount(A), cap(C), A > C. refused :- not cap(_).", ""),
        ("cap(5) :- kind(toy). within :- amount(A), cap(C), A <= C. refused :- not within.", ""),
        ("toy(R, P) :- items(R, toy, P). refused :- toy(R, P), P > 5.", ""),
    ],
)
def test_a_refusal_that_an_absent_value_disarms(code, name):
    policy = Policy.parse(DECLARED + code)
    found = absences(SimpleNamespace(timeout=None, budget=Budget), engine_of(policy).model)
    assert [item.name for item in found] == name.split()
    assert all(policy.verdict("allowed", item.facts) == "valid" for item in found)


def test_the_owner_must_accept_a_refusal_that_fails_open(run, door):
    code = "least(16) :- not member. refused :- age(A), least(L), A < L. admitted :- not refused."
    door["rules"] = [{"name": "guests", "sentences": ["s1", "s2"], "code": code}]
    (question,) = run(door).questions
    assert "`least` has no value" in question["text"] and "member = yes" in question["text"]
    assert "RepairReply" not in [call.task for call in run.calls]
    with pytest.raises(PolicyError, match="is open"):
        sign_off(run.out / "door.lp", by="owner_1")
    amend(run.out / "door.lp", {question["id"]: "accept"})
    assert run(door).status == "ok"


ROWS = "# Caps\n\n| Kind | Cap |\n|---|---|\n| Books | 20 |\n| Toys | 30 |\n| Desk lamps | 40 |\n"
TABLE = ROWS + "| Sofas | 50 |\n"
COLUMNS = "# Caps\n\n| Zone | Books | Toys |\n|---|---|---|\n" + "| near | 20 | 30 |\n" * 4
READ = " cap(C) :- row(R), caps_table(R, cap, C)."
WINDOW = "Nothing is refunded after more than 60 days."


@pytest.mark.parametrize(
    ("text", "code", "words"),
    [
        (TABLE, "row(1) :- kind(book). row(3) :- kind(lamp). row(4) :- kind(other)." + READ, None),
        (TABLE, "row(2) :- kind(book)." + READ, '`book` gets the table\'s row "Toys | 30"'),
        (TABLE, "row(4) :- kind(lamp)." + READ, "Sofas"),
        (TABLE, "at(toy, 1). row(R) :- kind(K), at(K, R)." + READ, "Books"),
        (TABLE, "cap(C) :- kind(sofa), caps_table(1, cap, C).", "Books"),
        (TABLE, 'row(R) :- kind(toy), caps_table_text(R, kind, "Sofas").' + READ, "Sofas"),
        (TABLE, "row(2) :- kind(toy), days(0). row(1) :- kind(toy), not days(0)." + READ, None),
        (COLUMNS, "cap(C) :- kind(toy), caps_table(1, books, C).", 'column "Books"'),
        (COLUMNS, "cap(C) :- kind(toy), caps_table(1, toys, C).", None),
        (ROWS, "cap(20) :- kind(book). cap(30) :- kind(toy).", None),
        (ROWS, "cap(30) :- kind(book).", "Toys | 30"),
        (WINDOW, "cap(0) :- kind(toy).", '"more than 60 days" is left out'),
        (WINDOW, "cap(0) :- days(D), D >= 61.", None),
        (WINDOW, "cap(0) :- over_60_days.", None),
        (WINDOW, "cap(0) :- late.\n%@ rule helper\nlate :- days(D), D > 60.", None),
        ("Two weeks cost €25.", "cap(0) :- days(14).", '"25" is left out'),
        ("As section 12 says, a toy has no cap.", "cap(0) :- kind(toy).", None),
    ],
)
def test_a_wrong_row_and_a_dropped_figure(text, code, words, tmp_path):
    (path := tmp_path / "caps.md").write_text(text, "utf-8")
    outline = Outline(read_document(path).sentences)
    data = [fact for table in outline.tables for fact in table.facts(["caps_table", "caps_table_text"])]
    policy = Policy.parse("\n".join([*data, DECLARED, "refused :- amount(A), cap(C), A > C.", code]))
    rule = DraftRule("cap", "rule", (outline.all[-1].id,), "", code)
    found = slips(engine_of(policy).model, [rule], outline)
    assert words in found["cap"][0] if words else not found


def test_a_dropped_figure_is_asked_about(run, door):
    door["rules"][1]["code"] = "admitted :- age(A), A > 0."
    result = run(door, "Members may enter. Guests of at least 16 may enter.")
    assert any('"at least 16" is left out' in question["text"] for question in result.questions)
    assert "RepairReply" not in [call.task for call in run.calls]


def test_an_overruled_decision_stays_settled_and_settles_no_new_one(run, door, tmp_path):
    (past := tmp_path / "past.csv").write_text("member,age,admitted\nno,17,yes\nno,9,yes\nno,8,yes\n")
    door["against"] = {f'"age": {age}': "Too young." for age in (17, 9, 8)}
    door["entries"][1]["defined_by"] = ["s2"]
    (question,) = run(door, cases=past).questions
    amend(run.out / "door.lp", {question["id"]: "no"})
    sign_off(run.out / "door.lp", by="owner_1")
    door["rules"][1]["code"], door["cases"][0]["facts"] = "admitted :- age(A), A >= 18.", {"age": 18}
    result = run(door, "Members may enter. Guests may enter from the age of 18.\n", cases=past)
    (asked,) = (question for question in result.questions if question["kind"] == "case")
    assert asked["facts"]["age"] == 17 and "alike" not in asked["text"]


def test_a_file_without_saved_is_told_the_line_to_add(run, door, tmp_path):
    door["rules"][0] |= {"kind": "assume", "assumption": "Members may enter."}
    key = next(question["id"] for question in run(door).questions if question["kind"] == "assumption")
    amend(run.out / "door.lp", {key: "reject"})
    (answers := tmp_path / "answers.yaml").write_text(f"format: 1\nanswers: {{{key}: accept}}\n")
    with pytest.raises(PolicyError, match="no `saved` time") as refusal:
        amend(run.out / "door.lp", answers)
    answers.write_text(answers.read_text() + refusal.value.diagnostics[0].advice.split("`")[1])
    assert key not in amend(run.out / "door.lp", answers).open_questions


def test_nothing_is_signed_while_new_rules_wait_beside_the_policy(run, door, tmp_path):
    run(door)
    (policy := run.out / "door.lp").write_text(policy.read_text() + "% mine\n")
    door["rules"][1]["code"], door["cases"][0]["facts"] = "admitted :- age(A), A >= 18.", {"age": 18}
    result = run(door, "Members may enter. Guests may enter from the age of 18.\n")
    amend(policy, {question["id"]: "accept" for question in result.questions})
    with pytest.raises(PolicyError, match=r"door\.new\.lp"):
        sign_off(policy, by="owner_1")
    page = f'format: 1\npolicy: "{Policy.load(policy).digest}"\nsigned_by: owner_1\n'
    (answers := tmp_path / "answers.yaml").write_text(page)
    assert "door.new.lp" in amend(policy, answers).unresolved[-1]
    (run.out / "door.new.lp").replace(policy)
    amend(policy, {question["id"]: "accept" for question in result.questions})
    assert sign_off(policy, by="owner_1").signed_by == "owner_1"
