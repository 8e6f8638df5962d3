"""The interview as an object: answering, changing, its trace, resuming and replay."""

import asyncio
import json
from pathlib import Path

import pytest

from asp_policy import Interview, Policy, PolicyError, replay
from asp_policy.oracles import Answer, Answers

RULES = Path(__file__).parents[2] / "rules"
TEXT = (RULES / "travel.lp").read_text()
TRAVEL = Policy.parse(TEXT)
CASE = {"cost_eur": "2500.00", "international": False, "manager_approved": False, "tenure_months": 9}
ITEMS = Policy.parse("""
%@ input items: table(kind: enum(meal, taxi), amount: int 0..) "What was bought?"
%@ output ok: bool
bad :- items(_, meal, A), A > 50.
ok :- not bad.
""")
PAIRS = Policy.parse(
    "".join(f"%@ input {name}: bool\n" for name in "abcd")
    + "%@ output x: bool\n%@ output y: bool\nx :- a, b. y :- c, d."
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


def values(interview):
    return {entry.name: entry.value for entry in interview.result().asked}


def finished(path, policy=TRAVEL, claim="trip_approved", **options):
    return Interview(policy, claim, trace=path, **options).run(Answers(CASE))


def test_the_result_is_what_check_or_decide_gives():
    result = Interview(TRAVEL, "trip_approved").run(Answers(CASE))
    known = {entry["name"]: entry["value"] for entry in result.to_dict()["asked"]}
    assert known == {"international": False, "cost_eur": "2500.00", "manager_approved": False}
    assert result.to_dict()["result"] == TRAVEL.check("trip_approved", known).to_dict()
    assert [rule.name for rule in result.fired] == ["cost"]
    assert Interview(TRAVEL).run(Answers(CASE)).to_dict()["result"] == TRAVEL.decide(known).to_dict()


def test_only_a_valid_claim_is_true():
    good = Answers(CASE | {"cost_eur": 5})
    assert Interview(TRAVEL, "trip_approved").run(good)
    assert not Interview(TRAVEL, "trip_approved").run(Answers(CASE))
    assert not Interview(TRAVEL, "trip_approved").result()
    assert not Interview(TRAVEL).run(good)


def test_it_ends_open_and_says_what_is_needed():
    result = Interview(TRAVEL, "trip_approved").run(Answers(CASE | {"manager_approved": None}))
    assert result.finished and result.result.verdict == "open"
    assert str(result).endswith("Needed, but unknown:\n  manager_approved: Has the line manager signed off?")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("cost_eur", "lots", "must be an amount"),
        ("tenure_months", 601, "from 0 to 600"),
        ("cost_euro", 1, "did you mean `cost_eur`"),
        ("trip_approved", True, "is an output"),
        ("international", True, "answered already"),
        ("manager_approved", True, "among the facts"),
        ("cost_eur[1].x", 1, "not a column"),
        (7, 1, "not an input"),
    ],
)
def test_a_bad_answer_is_refused_and_loses_nothing(name, value, message, path):
    interview = Interview(TRAVEL, "trip_approved", facts={"manager_approved": False}, trace=path)
    interview.answer("international", False)
    before = path.read_text(), interview.questions()
    with pytest.raises(PolicyError, match=message):
        interview.answer(name, value)
    assert (path.read_text(), interview.questions()) == before


def test_a_changed_answer_keeps_the_others_and_its_history(path):
    interview = Interview(TRAVEL, "trip_approved", trace=path)
    interview.run(Answers(CASE))
    with pytest.raises(PolicyError, match="must be an amount"):
        interview.change("cost_eur", "lots")
    interview.change("cost_eur", 20)
    assert json.loads(path.read_text())["result"] is None
    assert interview.questions() == [] and interview.result()
    assert [entry["value"] for entry in json.loads(path.read_text())["withdrawn"]] == ["2500.00"]
    interview.forget("cost_eur")
    assert [question.name for question in interview.questions()] == ["cost_eur"]
    with pytest.raises(PolicyError, match="has not been answered"):
        interview.change("cost_eur", 1)


def test_a_changed_table_drops_the_answers_about_its_cells():
    interview = Interview(ITEMS, "ok")
    interview.answer("items", [{"kind": "meal"}])
    (question,) = interview.questions()
    assert (question.text, question.row) == ("What was bought? (row 1, amount)", {"kind": "meal"})
    interview.answer(question, 10)
    interview.change("items", [{"kind": "meal"}])
    assert interview.result()
    with pytest.raises(PolicyError, match="has no row 2"):
        interview.answer("items[2].amount", 1)
    interview.change("items", [{"kind": "meal"}, {"kind": "taxi"}])
    assert not interview.result() and list(values(interview)) == ["items"]


def test_a_result_cannot_change_the_interview():
    interview = Interview(ITEMS, "ok")
    interview.answer("items", rows := [{"kind": "meal", "amount": 99}])
    rows[0]["amount"] = interview.result().asked[0].value[0]["amount"] = 1
    assert interview._trace().asked[0].value == [{"kind": "meal", "amount": 99}]


def test_the_trace_is_stored_after_every_answer_and_resumed(path):
    interview = Interview(
        TRAVEL, "trip_approved", given="tenure_months > 7", costs={"cost_eur": 0.25}, trace=path
    )
    interview.answer("cost_eur", Answer(2500, evidence="Total: 2,500", source="invoice"))
    stored = json.loads(path.read_text())
    assert (stored["format"], stored["policy"]["digest"]) == (1, TRAVEL.digest)
    assert (
        stored["asked"][0].items()
        >= {"value": "2500.00", "source": "invoice", "evidence": "Total: 2,500"}.items()
    )
    again = Interview.resume(TRAVEL, path)
    assert (again.questions(), again.warnings) == (interview.questions(), ())
    assert again.result().to_dict() == interview.result().to_dict()
    assert again._trace() == interview._trace()


def test_every_type_survives_the_trace(path):
    kinds = [
        "datetime",
        "number(3)",
        "string",
        "set(p, q)",
        "enum(p, q)",
        "date",
        "table(t: string, b: bool)",
    ]
    policy = Policy.parse("".join(f"%@ input x{n}: {kind}\n" for n, kind in enumerate(kinds)))
    given = ["2026-01-31T09:00:00+01:00", 0.1, 'é\u2028\r\n\x1a"', {"q"}, "P", "2026-02-03", [{"t": "null"}]]
    likelihoods = {"x0": {given[0]: 0.5}, "x3": {"p": 0.2}, "x6.b": 0.9}
    interview = Interview(policy, likelihoods=likelihoods, trace=path)
    for number, value in enumerate(given):
        interview.answer(f"x{number}", value)
    interview.answer("x6[1].b", True)
    again = Interview.resume(policy, path)
    assert (again._answers.facts, again._trace(), again.warnings) == (
        interview._answers.facts,
        interview._trace(),
        (),
    )


def test_save_replaces_no_file_but_its_own(path, tmp_path):
    interview = Interview(TRAVEL, "trip_approved")
    interview.save(path)
    interview.run(Answers(CASE))
    interview.save(path)
    assert json.loads(path.read_text())["result"]["verdict"] == "invalid"
    with pytest.raises(PolicyError, match="exists already"):
        Interview(TRAVEL).save(path)
    with pytest.raises(PolicyError, match="folder does not exist"):
        Interview(TRAVEL, trace=tmp_path / "nowhere" / "trace.json")
    with pytest.raises(PolicyError, match="no such file"):
        Interview.resume(TRAVEL, tmp_path / "other.json")


def test_two_interviews_cannot_share_a_trace(path, tmp_path):
    first, second = Interview(TRAVEL, trace=path), Interview(TRAVEL, trace=path)
    first.answer("cost_eur", 1)
    with pytest.raises(PolicyError, match="something else has written"):
        second.answer("international", True)
    second.save(tmp_path / "other.json")
    assert values(Interview.resume(TRAVEL, path)) == {"cost_eur": "1.00"}
    assert values(Interview.resume(TRAVEL, tmp_path / "other.json")) == {"international": True}


@pytest.mark.parametrize(
    ("claim", "options"),
    [("booking_allowed", {}), (None, {"given": "cost_eur > 1"}), (None, {"facts": {"tenure_months": 1}})],
)
def test_the_trace_of_another_interview_is_left_alone(claim, options, path):
    finished(path)
    before = path.read_text()
    with pytest.raises(PolicyError, match="an interview with another"):
        Interview(TRAVEL, claim, trace=path, **options)
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "JSON"),
        (lambda text: json.dumps(CASE), "not the trace"),
        (lambda text: "notes", "not the trace"),
        (lambda text: text.replace('"format": 1', '"format": 2', 1), "reads only format 1"),
        (lambda text: text.replace('"complete": false', '"complete": 3'), "damaged.*`complete` must be"),
        (lambda text: text.replace('"complete": false', '"other": false'), "`complete` is missing, or"),
        (lambda text: json.dumps(json.loads(text) | {"asked": None}), "`asked` is missing, or"),
        (lambda text: text.replace('"name": "cost_eur"', '"name": "international"'), "twice"),
        (lambda text: text.replace('"2500.00"', '"lots"', 1), "damaged.*must be an amount"),
    ],
)
def test_a_damaged_trace_is_refused_and_left_alone(damage, message, path):
    finished(path)
    path.write_text(text := damage(path.read_text()))
    for attempt in Interview.resume, replay:
        with pytest.raises(PolicyError, match=message):
            attempt(TRAVEL, path)
    assert path.read_text() == text


def test_resuming_under_a_changed_policy_says_so_and_asks_a_reworded_question_again(path):
    finished(path)
    interview = Interview.resume(Policy.parse(TEXT.replace("in euros", "in dollars")), path)
    assert [warning.code for warning in interview.warnings] == ["policy-changed", "answer-outdated"]
    assert [question.name for question in interview.questions()] == ["cost_eur"]
    interview.answer("cost_eur", 900)
    stored = json.loads(path.read_text())
    assert stored["withdrawn"][0]["value"] == "2500.00"
    assert [(old["policy"]["digest"], old["result"]["verdict"]) for old in stored["superseded"]] == [
        (TRAVEL.digest, "invalid")
    ]
    with pytest.raises(PolicyError, match="of another policy"):
        Interview(PAIRS, trace=path)


def test_replay_reproduces_a_trace_and_trusts_no_recorded_result(path):
    result = finished(path)
    again = replay(TRAVEL, path)
    assert (again.interview, again.same_policy, again.differences, again.to_ask) == (result, True, (), ())
    path.write_text(path.read_text().replace('"invalid"', '"valid"'))
    again = replay(TRAVEL, path)
    assert not again and again.differences == ("the verdict was valid, and is now invalid",)


def test_replay_says_what_a_changed_policy_changes(path):
    finished(path, claim=None)
    before = path.read_text()
    again = replay(Policy.parse(TEXT.replace("1000", "3000")), path)
    assert not again.same_policy and not again.to_ask
    assert {"`trip_approved` was false, and is now true", "`cost` no longer fires"} <= set(again.differences)
    again = replay(Policy.parse(TEXT.replace("C > 1000,", "C > 1000, tenure_months(M), M < 9,")), path)
    assert [item.name for item in again.to_ask] == ["tenure_months"]
    assert "To be asked:\n  tenure_months: How many" in str(again)
    assert path.read_text() == before


def test_replay_drops_what_no_longer_fits_the_policy(path):
    finished(path, facts={"tenure_months": 500}, costs={"international": 0.5})
    again = replay(Policy.parse(TEXT.replace("0..600", "0..60").replace("international", "overseas")), path)
    assert [text.split(":")[0] for text in again.differences] == [
        "the fact `tenure_months` no longer counts",
        "the answer to `international` no longer counts",
    ]


CHOICES = """
%@ policy choices
%@   context "Only the last year counts."
%@ input ills: set(gout, flu)
%@ input job: enum(clerk, other)
%@ input trips: table(kind: enum(rail, other), days: int)
%@ output ok: bool
ok :- not ills(_), job(other), trips(_, other, D), D < 9.
"""


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        ("last year", "last five years", ["ills", "job", "trips", "trips[1].days"]),
        ("gout, flu", "gout, flu, acne", ["ills"]),
        ("clerk, other", "clerk, diver, other", ["job"]),
        ("rail, other", "rail, air, other", ["trips", "trips[1].days"]),
        ("gout, flu", "flu", []),
        ("clerk, other", "other, clerk", []),
    ],
)
def test_an_answer_does_not_outlive_its_context_or_its_choices(old, new, dropped, path):
    facts = {"ills": [], "job": "other", "trips": [{"kind": "other"}], "trips[1].days": 2}
    assert Interview(Policy.parse(CHOICES), "ok", trace=path).run(Answers(facts))
    changed = Policy.parse(CHOICES.replace(old, new))
    again = replay(changed, path)
    assert sorted(facts.keys() - {entry.name for entry in again.interview.asked}) == dropped
    assert bool(again) == (not dropped)
    assert Interview.resume(changed, path).run(Answers(facts)) and not replay(changed, path).differences


def test_replay_does_not_call_a_result_reproduced_that_was_never_recorded(path):
    Interview(PAIRS, "x", trace=path).answer("a", False)
    assert not replay(PAIRS, path).differences
    changed = Policy.parse("%@ input a: bool\n%@ output x: bool\nx.")
    assert replay(changed, path).differences == ("the trace has no result, and now nothing is left to ask",)


@pytest.mark.parametrize("claim", ["ok", None])
@pytest.mark.parametrize("choice", ["", "{ bad } :- a, not b."])
def test_a_table_that_nobody_knows_does_not_end_the_interview(claim, choice):
    policy = Policy.parse(
        "%@ input a: bool\n%@ input b: bool\n%@ input t: table(n: int 0..3)\n%@ output ok: bool\n"
        f"ok :- not bad. bad :- #sum {{ N, R : t(R, N) }} > 3, a. bad :- a, b. {choice}"
    )
    result = Interview(policy, claim).run(Answers({"a": False, "b": True})).result
    assert result if claim else result.outputs["ok"] == {"settled": True, "value": True}


def test_a_fault_is_an_error_that_keeps_the_answers(path):
    policy = Policy.parse("%@ input n: int 0..9\n%@ output share: int\nshare(100 / N) :- n(N).")
    interview = Interview(policy, trace=path)
    with pytest.raises(PolicyError, match="with these facts"):
        interview.run(Answers({"n": 0}))
    interview = Interview.resume(policy, path)
    interview.change("n", 4)
    assert interview.result().result.outputs["share"]["value"] == 25


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": {"cost_eur": -1}}, "from 0 to"),
        ({"costs": {"cost_eur": float("nan")}}, "from 0 to"),
        ({"costs": {"cost": 1}}, "not an input"),
        ({"costs": [1]}, "must map"),
        ({"likelihoods": {"international": 1.5}}, "from 0 to 1"),
        ({"likelihoods": {"tenure_months": 0.5}}, "must map values"),
        ({"likelihoods": {"tenure_months": {1: 0.7, 2: 0.7}}}, "more than 1"),
        ({"timeout": -1}, "positive"),
        ({"trace": 3}, "a string or a path"),
        ({"given": "trip_approved"}, "trip_approved"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(PolicyError, match=message):
        Interview(TRAVEL, **options)


def test_a_chain_goes_on_only_after_unknown():
    seen = []

    def clerk(question):
        seen.append(question.name)
        return CASE[question.name]

    chain = [lambda question: Answer(None, note="not on file"), Answers({"international": False}), clerk]
    asked = Interview(TRAVEL, "trip_approved").run(chain).asked
    assert seen == ["cost_eur", "manager_approved"]
    assert [entry.source for entry in asked] == ["answers", "clerk", "clerk"]
    assert asked[0].note == "function: not on file"


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (lambda: 1 / 0, "`function` failed on .*: Zero"),
        (lambda: next(iter(())), "StopIter"),
        (lambda: "x", "must be"),
    ],
)
def test_a_failing_oracle_is_an_error_that_keeps_the_trace(reply, message, asynchronous, path):
    interview = Interview(TRAVEL, "trip_approved", trace=path)
    chain = [Answers({"international": False}), lambda question: reply(), Answers(CASE)]
    with pytest.raises(PolicyError, match=message):
        asyncio.run(interview.arun(chain)) if asynchronous else interview.run(chain)
    assert values(Interview.resume(TRAVEL, path)) == {"international": False}


def test_arun_has_independent_questions_under_way_at_once():
    async def main():
        barrier = asyncio.Barrier(2)

        async def oracle(question):
            await asyncio.wait_for(barrier.wait(), 30)
            return True

        with pytest.raises(PolicyError, match="arun"):
            Interview(PAIRS).run(oracle)
        return await Interview(PAIRS).arun(oracle)

    result = asyncio.run(main())
    assert {entry.name for entry in result.asked[:2]} == {"a", "c"}
    assert all(output["value"] for output in result.result.outputs.values())


def test_arun_keeps_the_answers_that_come_beside_a_failure():
    async def oracle(question):
        if question.name == "a":
            raise OSError("down")
        await asyncio.sleep(0.01)
        return True

    interview = Interview(PAIRS)
    with pytest.raises(PolicyError, match="down"):
        asyncio.run(interview.arun(oracle))
    assert values(interview) == {"c": True}
