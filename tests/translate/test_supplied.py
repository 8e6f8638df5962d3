"""What the user supplies: a schema, tools, declarations and past decisions."""

import json

import pytest
from click.testing import CliRunner

from asp_policy import DecisionLog, Guard, Policy, PolicyError, Refusal, amend
from asp_policy._base.limits import Budget
from asp_policy._cli.authoring import translate as command
from asp_policy._translate.naming import read_declarations
from asp_policy._translate.schema import read_schema
from tests.translate.conftest import DOOR
from tests.translate.scripts import fenced, replies

DECLARED = """\
%@ input member: bool "Is the visitor a member?"
%@ input age: int 0..150 "How old is the visitor?"
%@   context "In whole years."
%@ output admitted: bool "The visitor may enter."
"""
VISITOR = {"type": "object", "properties": {"years": {"type": "integer"}, "tier": {"enum": ["Gold", "none"]}}}
SHAPES = {
    "schema.json": {"properties": {"visitor": {"$ref": "#/$defs/v"}}, "$defs": {"v": VISITOR}},
    "sample.json": [{"visitor": {"years": 30, "tier": "Gold"}}, {"visitor": {"years": 3, "tier": "none"}}],
}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (path := tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return save


def tasks(run):
    return [call.task for call in run.calls]


@pytest.mark.parametrize("shape", SHAPES)
def test_inputs_are_bound_to_the_schema_and_what_it_lacks_is_listed(shape, run, door, saved):
    door["entries"][1]["type"] = 'int 0.. from "visitor.years"'
    result = run(door, schema=saved(shape, SHAPES[shape]))
    assert "visitor.years: integer" in fenced(run.calls[0], "schema")
    assert [item["name"] for item in result.lacking] == ["member"] and "member: bool" in str(result)
    assert Policy.load(run.out / "door.lp").verdict("admitted", {"visitor": {"years": 16, "x": 1}}) == "valid"
    assert run(door).lacking == result.lacking and not run.calls


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ('int from "visitor.year"', "did you mean `visitor.years`"),
        ('bool from "visitor.years"', "integer"),
        ('enum(gold, silver) from "visitor.tier"', '"none"'),
        ('table(n: int) from "visitor"', "object"),
    ],
)
def test_a_path_that_does_not_fit_goes_back(shape, kind, words, run, door, saved):
    door["entries"][1]["type"] = kind
    with pytest.raises(PolicyError, match="unsound"):
        run(door, schema=saved(shape, SHAPES[shape]))
    assert words in fenced(run.calls[1], "findings")


def test_there_is_no_path_without_a_schema(run, door):
    door["entries"][1]["type"] = 'int from "years"'
    with pytest.raises(PolicyError, match="no schema"):
        run(door)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.json", "", "empty"),
        ("a.json", "{", "JSON"),
        ("a.json", "[1]", "no field"),
        ("a.json", {"properties": {"a": {"$ref": "other.json"}}}, "not in it"),
        ("a.json", {f"key_{n}": 1 for n in range(5001)}, "5,000 paths"),
    ],
)
def test_a_bad_schema_is_refused_before_any_call(name, content, words, run, door, saved):
    with pytest.raises(PolicyError, match=words):
        run(door, schema=saved(name, content))
    assert not run.calls


def test_a_schema_may_be_recursive_nullable_or_yaml(saved):
    text = "type: object\nproperties:\n  boss: {$ref: '#'}\n  n: {anyOf: [{enum: [1, 2]}, {type: 'null'}]}\n"
    fields = read_schema([str(saved("a.yaml", text))], Budget()).fields
    assert str(fields[-1]) == "n: integer or null; one of 1, 2" and "boss.n" in [f.path for f in fields]


@pytest.mark.parametrize(
    ("content", "paths"),
    [
        ({"type": "Object", "properties": {"age": {"type": "integer"}}}, ["age"]),
        ({"type": "object", "size": 3}, ["type", "size"]),
        ({"properties": {"rooms": 3}}, ["properties", "properties.rooms"]),
    ],
)
def test_a_schema_is_told_from_a_sample(content, paths, saved):
    assert [field.path for field in read_schema([str(saved("a.json", content))], Budget()).fields] == paths


@pytest.mark.parametrize("key", ["input_schema", "inputSchema"])
def test_tools_get_claims_that_a_guard_takes(key, run, saved):
    tools = [
        {"name": "sellTicket", key: {"type": "object", "properties": {"years": {"type": "integer"}}}},
        {"name": "opening_hours", key: {"type": "object"}},
    ]
    script = {
        "entries": [
            {"name": "age", "role": "input", "type": 'int from "arguments.years"', "text": "How old?"},
            {"name": "sell_ticket_refusals", "role": "output", "type": "set(too_young)", "text": "Why not."},
        ],
        "rules": [
            {
                "name": "young",
                "sentences": ["s1"],
                "code": "sell_ticket_refusals(too_young) :- age(A), A < 16.",
            }
        ],
        "cases": [
            {"name": "16", "sentences": [], "facts": {"age": 16}, "expect": {"sell_ticket_allowed": True}}
        ],
    }
    result = run(
        script, "Sell no ticket to anyone under 16.", schema=saved("t.json", {"result": {"tools": tools}})
    )
    (question,) = result.questions
    assert "No rule refuses any call of opening_hours" in question["text"]
    policy = Policy.load(result.files["policy"])
    guard = Guard(policy)
    sell = guard.tool(result.claims["sellTicket"], arguments=lambda given: {"arguments": given}, name="sell")(
        lambda years: "sold"
    )
    assert sell(16) == "sold" and isinstance(sell(15), Refusal) and "under 16" in sell(15)
    assert policy.decide({"age": 3}).outputs["sell_ticket_refusals"]["value"] == ["too_young"]


def test_declarations_are_locked(run, door, saved):
    door["entries"][1] |= {"type": "bool", "text": "Is it an adult?"}
    door["entries"].append({"name": "dog", "role": "input", "type": "bool", "text": "Is there a dog?"})
    result = run(door | {"remove": ["member"]}, vocabulary=saved("mine.lp", DECLARED), drafts=1)
    text = (run.out / "door.lp").read_text()
    assert all(line in text for line in DECLARED.splitlines())
    assert [item["name"] for item in result.lacking] == ["dog"]
    assert "assumption" not in [question["kind"] for question in result.questions]


def test_every_type_is_taken_over_as_it_is_declared(saved):
    kinds = [
        "optional money(EUR) 0.50..20.00",
        'enum("a b", c) from "x.y"',
        "set(string)",
        "number 0.125..",
        "number(3) ..-1.000",
        "date 2020-01-01..",
        "datetime",
        'table(a: optional int 1..2 from "p.q", b: enum(c, d)) from "rows"',
    ]
    path = saved("v.lp", "".join(f"%@ input n{at}: {kind}\n" for at, kind in enumerate(kinds)))
    assert [entry.type for entry in read_declarations(str(path), Budget()).entries] == kinds


def test_a_run_stops_after_the_vocabulary_and_the_next_keeps_to_it(run, door):
    result = run(door, vocabulary_only=True)
    assert (result.status, tasks(run)) == ("open", ["VocabularyReply"])
    (path,) = run.out.iterdir()
    path.write_text(path.read_text().replace("age:", "years:"))
    door["rules"][1]["code"] = "admitted :- years(A), A >= 16."
    door["cases"][0]["facts"] = {"years": 16}
    assert run(door | {"entries": []}).status == "ok"
    assert Policy.load(run.out / "door.lp").verdict("admitted", {"years": 16}) == "valid"


@pytest.mark.parametrize("where", ["policy", "declarations"])
def test_a_rename_survives_a_revision(where, run, door, saved):
    wrong = door["rules"][1] | {"code": "admitted :- age(A), A > 16."}
    (question,) = run(door | {"drafts": {2: [wrong]}}).questions
    amend(policy := run.out / "door.lp", {question["id"]: "yes"})
    options = {}
    if where == "policy":
        policy.write_text(policy.read_text().replace("age:", "years:").replace("age(", "years("))
    else:
        options["vocabulary"] = saved("mine.lp", '%@ input years: int 0.. "How old is the visitor?"')
    revised = {
        "entries": door["entries"],
        "rules": [{"name": "members", "sentences": ["s1"], "code": "admitted :- member."}],
    }
    revised |= {"cases": [door["cases"][0] | {"facts": {"years": 16}}]}
    result = run(revised, DOOR.replace("Members", "All members"), **options)
    assert (result.status, result.edited) == ("ok", {}) and "age(" not in policy.read_text()
    tested = Policy.load(policy).test()
    assert tested and any(case.confirmed for case in tested.cases)


def past(kind, saved, tmp_path):
    rows = [(True, 3, True), (False, 16, True), (False, 9, True)]
    if kind == "csv":
        return saved("past.csv", "id;Member;age;admitted\n" + "".join(f"x;{m};{a};{r}\n" for m, a, r in rows))
    if kind == "jsonl":
        return saved(
            "past.jsonl", "\n".join(json.dumps({"member": m, "age": a, "admitted": r}) for m, a, r in rows)
        )
    if kind == "yaml":
        cases = [
            f"- {{name: n{a}, facts: {{member: {m}, age: {a}}}, claim: admitted, verdict: valid}}\n"
            for m, a, _ in rows
        ]
        return saved("past.yaml", "format: 1\ncases:\n" + "".join(cases))
    lax = Policy.parse(DECLARED + "admitted :- age(_).")
    with DecisionLog(tmp_path / "past.db") as log:
        for member, age, _ in rows:
            log.check(lax, "admitted", {"member": member, "age": age})
    return tmp_path / "past.db"


@pytest.mark.parametrize("kind", ["csv", "jsonl", "yaml", "log"])
def test_a_past_decision_against_the_text_goes_to_the_owner_and_is_not_fitted(
    kind, run, door, saved, tmp_path
):
    result = run(door | {"against": {'"age": 9': "Nine is too young."}}, cases=past(kind, saved, tmp_path))
    assert result.past.to_dict() == {"total": 3, "reproduced": 2, "contradicted": 1, "missing": []}
    (question,) = result.questions
    assert question["facts"] == {"member": False, "age": 9} and "Nine is too young" in question["text"]
    assert "RepairReply" not in tasks(run) and "reproduces 2 of 3" in str(result)
    assert [call.task for call in run.calls if '"age": 9' in call.text] == ["CaseJudgementReply"]
    assert [case.pending for case in Policy.load(run.out / "door.lp").test().cases if not case] == [
        question["id"]
    ]
    assert run(door).questions == result.questions and not run.calls


def test_a_past_decision_that_the_text_supports_repairs_the_rule(run, door, saved):
    right, door["rules"][1] = door["rules"][1], door["rules"][1] | {"code": "admitted :- age(A), A > 16."}
    door["cases"][0]["facts"] = {"age": 30}
    decisions = saved("past.csv", "member,age,admitted\nno,16,yes\n,3,no\n")
    result = run(door | {"repairs": {n: [right] for n in (1, 2, 3)}}, cases=decisions)
    assert (result.status, result.past.reproduced, result.past.missing) == ("ok", 1, ("member",))


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "age,admitted\nold,yes\n", "row 1"),
        ("a.csv", "age,admitted\n", "no decision"),
        ("a.csv", "age,admitted\n1,yes,3\n", "row 1"),
        (
            "a.yaml",
            "format: 1\ncases:\n- {name: a, facts: {membr: true}, outputs: {admitted: true}}",
            "`member`",
        ),
        ("a.yaml", "cases: []", "format"),
        ("a.jsonl", "[1]", "not an object"),
    ],
)
def test_past_decisions_are_checked_before_any_call(name, content, words, run, door, saved):
    with pytest.raises(PolicyError, match=words):
        run(door, cases=saved(name, content), vocabulary=saved("mine.lp", DECLARED))
    assert not run.calls


def test_an_estimate_spends_nothing_and_brackets_the_run(scripted, door, saved, tmp_path):
    server = scripted(replies(door))
    arguments = [str(saved("door.md", DOOR)), "--output", str(tmp_path / "out"), "--json"]
    estimate = json.loads(CliRunner().invoke(command, [*arguments, "--estimate"]).stdout)["estimate"]
    assert not server.calls and not (tmp_path / "out").exists()
    usage = json.loads(CliRunner().invoke(command, arguments).stdout)["usage"]
    assert usage["calls"] == estimate["least_calls"] == 6
    assert (
        estimate["least_tokens"] / 2
        < usage["input_tokens"] + usage["output_tokens"]
        < estimate["most_tokens"]
    )
    assert "0 to 0 model calls" in CliRunner().invoke(command, [*arguments[:-1], "--estimate"]).stdout


def test_a_case_may_leave_out_a_table_that_its_output_does_not_read(run, door):
    door["entries"] += [
        {"name": "bags", "role": "input", "type": "table(kg: int)", "text": "Which bags?"},
        {"name": "load", "role": "output", "type": "int", "text": "Their weight."},
    ]
    door["rules"].append(
        {"name": "load", "sentences": ["s3"], "code": "load(S) :- S = #sum { K,R : bags_kg(R, K) }."}
    )
    wrong = door["rules"][1] | {"code": "admitted :- age(A), A > 16."}
    result = run(door | {"drafts": {2: [wrong]}}, DOOR + "Bags are weighed.")
    assert [draft["cases_passed"] for draft in result.drafts] == [1, 0, 1]
    assert amend(run.out / "door.lp", {question["id"]: "yes" for question in result.questions})
    assert Policy.load(run.out / "door.lp").test()
