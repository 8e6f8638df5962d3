"""The model oracle, against scripted replies."""

import asyncio
import json
import re
import threading

import pytest

from asp_policy import Interview, ModelClient, ModelError, Policy, PolicyError
from asp_policy._policy import engine_of
from asp_policy.oracles import Answer, Answers, CaseRecord
from tests.documents.test_pdf import paragraph, pdf
from tests.interview.graphs import NO_DATA, REAL
from tests.interview.test_oracles import one_input
from tests.loopback import Status, Stop, Text

RECORD = "The patient smokes daily.\nShe has had two operations on the knee.\nAllergies: none known."
QUESTIONS = """
policy_context: "A review of knee surgery."
predicate smoker: "Does the patient smoke?" context: "Vaping does not count."
predicate heavy: "Does the patient smoke heavily?"
predicate insured: "Is there insurance?"
"""
SECRETS = """
define SECRET_define: all(smoker, heavy) label: "SECRET label" doc: "SECRET doc"
outcome SECRET_outcome: "SECRET meaning"
citation SECRET_citation: {source_ref: "SECRET source"}
path SECRET_path: insured => SECRET_define => SECRET_outcome cite: SECRET_citation
"""
SILENT = {"quotation": "", "answer": "unknown"}


def read(server, kind, text=RECORD, **options):
    return one_input(kind).run(CaseRecord(text=text, client=server.client(), **options)).asked[0]


def requests(scripted, policy, quotation, **record):
    server = scripted(lambda call: {"quotation": quotation, "answer": "yes"})
    result = Interview(policy, complete=True).run(CaseRecord(client=server.client(), **record))
    assert all(entry.value for entry in result.asked)
    return [json.dumps(call.body) for call in server.calls]


def test_the_model_sees_no_rule_or_outcome_nor_anything_that_depends_on_them(scripted):
    first = requests(scripted, Policy.parse(QUESTIONS + SECRETS, language="srg"), "smokes daily", text=RECORD)
    assert len(first) == 6 and not any("secret" in body.lower() for body in first)
    assert all("A review of knee surgery." in body for body in first)
    assert ["two operations" in body for body in first] == [True, False] * 3
    assert "Vaping does not count." in first[2] and "Vaping does not count." in first[3]
    other = QUESTIONS + 'outcome o: "Other"\npath p: none(insured, exactly(1, smoker, heavy)) !=> o'
    assert requests(scripted, Policy.parse(other, language="srg"), "smokes daily", text=RECORD) == first


def test_the_model_sees_nothing_of_a_clingo_policy_but_its_questions(scripted):
    policy = Policy.parse("""
%@ policy secret_name "SECRET title"
%@ input smoker: bool "Does the patient smoke?"
%@   source "SECRET source"
%@ output secret_outcome: bool "SECRET meaning"
%@ rule secret_rule "SECRET text"
%@   context "SECRET context"
secret_outcome :- smoker.
""")
    bodies = requests(scripted, policy, "smokes daily", text=RECORD)
    assert ["Does the patient smoke?" in body and "secret" not in body.lower() for body in bodies] == [
        True
    ] * 2


@pytest.mark.skipif(not REAL.exists(), reason=NO_DATA)
def test_the_model_sees_no_rule_or_outcome_of_the_real_policy(scripted):
    policy = Policy.load(REAL / "underwriting.srg")
    graph = engine_of(policy).model.srg
    bodies = requests(scripted, policy, "credit_score: 742", path=REAL / "underwriting-application.md")
    hidden = [*graph.defines, *graph.paths, *graph.outcomes, *(node.text for node in graph.outcomes.values())]
    hidden += [define.notes.label for define in graph.defines.values()]
    seen = "\n".join(bodies).replace(graph.context, "")
    assert len(bodies) == 16 and [word for word in hidden if re.search(rf"\b{word}\b", seen)] == []


def test_it_is_reminded_only_of_its_own_related_answers_and_the_record_is_cached(scripted):
    policy, record = Policy.parse(QUESTIONS + SECRETS, language="srg"), RECORD + " More notes." * 500
    server = scripted(lambda call: {"quotation": "smokes daily", "answer": "yes"})
    reader = CaseRecord(text=record, client=server.client())
    Interview(policy, complete=True).run(reader)
    assert "Does the patient smoke? YES" in server.calls[4].text and "insurance" not in server.calls[4].text
    assert "YES" not in server.calls[5].text
    blocks = [call.body["messages"][0]["content"][0] for call in server.calls[::2]]
    assert record in blocks[0]["text"] and "cache_control" in blocks[0] and blocks == blocks[:1] * 3
    Interview(policy, complete=True).run([Answers({"smoker": True}), reader])
    assert "YES" not in server.calls[-2].text


@pytest.mark.parametrize("answer", ["yes", "no"])
@pytest.mark.parametrize(
    "quotation", ["", "  ", "on", "The patient never smokes", "atient smoke", "What is it?"]
)
def test_an_answer_without_a_quotation_from_the_record_is_unknown(scripted, answer, quotation):
    entry = read(scripted(lambda call: {"quotation": quotation, "answer": answer}), "bool")
    assert (entry.value, entry.evidence) == (None, None) and entry.note.startswith("the model answered")


@pytest.mark.parametrize(
    ("second", "said"), [(SILENT, "UNKNOWN"), ({"quotation": "two operations", "answer": "no"}, "NO")]
)
def test_a_real_passage_must_give_the_same_answer_when_read_alone(scripted, second, said):
    first = {"quotation": "two operations", "answer": "yes"}
    entry = read(scripted(lambda call: first if "smokes" in call.text else second), "bool")
    assert (entry.value, entry.evidence) == (None, None)
    assert entry.note == f'the model answered YES with "two operations", but {said} from that passage alone'


@pytest.mark.parametrize(
    ("before", "sentence", "after"),
    [
        ("Seen today. ", "She denies that she smokes daily or at all.", " Next visit in May."),
        ("Seen today.\n", "She denies that she\nsmokes daily\nor at all.", "\nNext visit in May."),
        ("name: x\n", "denies: smokes daily", "\nweight: 70"),
        ("Seen today. ", "Smokes daily.", " Next visit in May."),
        ("x" * 300, "y" * 199 + " smokes daily " + "y" * 199, "x" * 300),
    ],
)
def test_the_second_reading_is_of_the_whole_sentence_and_no_more(scripted, before, sentence, after):
    server = scripted(lambda call: {"quotation": "smokes daily", "answer": "yes"})
    assert read(server, "bool", before + sentence + after).value is True
    assert f">\n{sentence}\n<" in server.calls[1].text


def test_arun_reads_for_several_questions_at_once_and_its_recording_replays(scripted, tmp_path):
    policy = Policy.parse(
        "".join(f'predicate {name}: "Does the patient have {name}?"\n' for name in ("gout", "acne", "flu"))
        + 'outcome o: "O"\npath p: exactly(1, gout, acne) !=> flu => o',
        language="srg",
    )
    both = threading.Barrier(2, timeout=20)

    def script(call):
        if "two operations" in call.text and "flu?" not in call.text:
            both.wait()
        return {"quotation": "smokes daily", "answer": "yes"}

    recording = tmp_path / "replies.jsonl"
    reader = CaseRecord(text=RECORD, client=scripted(script).client(recording=recording))
    result = asyncio.run(Interview(policy, "o", complete=True).arun(reader))
    assert result and len(result.asked) == 3
    reader = CaseRecord(text=RECORD, client=ModelClient(recording=recording, replay=True))
    for order in ("gout", "acne"), ("acne", "gout"):
        interview = Interview(policy, "o")
        for name in order:
            interview.answer(name, Answer(True, source="model scripted"))
        assert asyncio.run(interview.arun(reader))


def test_a_trace_is_not_carried_over_to_another_record(scripted, tmp_path):
    client = scripted(lambda call: {"quotation": "smokes daily", "answer": "yes"}).client()
    policy, path = Policy.parse(QUESTIONS + SECRETS, language="srg"), tmp_path / "trace.json"
    own, other = (CaseRecord(text=text, client=client) for text in (RECORD, "He has never smoked."))
    assert Interview(policy, "SECRET_outcome", trace=path).run(own)
    with pytest.raises(PolicyError, match="may be of another case"):
        Interview(policy, trace=path).run(other)
    assert Interview(policy, trace=path).run([other, own]) and Interview.resume(policy, path).run(other)


ROW = {
    "quotation": "two operations",
    "cells": [{"column": "n", "value": "2"}, {"column": "b", "value": "no"}],
}


@pytest.mark.parametrize(
    ("kind", "answer", "value"),
    [
        ("bool", "no", False),
        ("bool", "unknown", None),
        ("number(1)", "2", "2.0"),
        ("int", None, None),
        ("string", "Unknown", None),
        ("enum(known, unknown)", "unknown", "unknown"),
        ("enum(knee, hip)", "Knee", "knee"),
        ("set(nuts, latex)", [], []),
        ("table(n: int, b: bool)", [ROW], [{"n": 2, "b": False}]),
        ("table(n: int, b: bool)", [ROW, ROW | {"quotation": "a third operation"}], None),
    ],
)
def test_typed_answers_carry_the_passage_as_the_record_has_it(scripted, kind, answer, value):
    entry = read(scripted(lambda call: {"quotation": "ALLERGIES:  none", "answer": answer}), kind)
    assert entry.value == value and entry.source == "model scripted"
    assert value is None or entry.evidence.startswith("Allergies: none")


def test_a_value_outside_its_type_gets_one_more_try(scripted):
    server = scripted(
        lambda call: {"quotation": "two operations", "answer": "2" if "fit" in call.text else "two"}
    )
    assert read(server, "int").value == 2
    with pytest.raises(ModelError, match="does not fit"):
        read(server, "int 5..9")


@pytest.mark.parametrize(
    "fault", [Status(500), Stop("refusal"), Text("nonsense"), Stop("max_tokens", SILENT)]
)
def test_a_failure_is_no_answer(scripted, fault):
    interview = one_input("bool")
    with pytest.raises(ModelError):
        interview.run(CaseRecord(text=RECORD, client=scripted(lambda call: fault).client()))
    assert interview.result().asked == ()


def reader_of_little(call):
    if len(call.text) > 3000:
        return Stop("model_context_window_exceeded")
    for quotation, answer in ("smokes daily", "yes"), ("has never smoked", "no"):
        if quotation in call.text:
            return {"quotation": quotation, "answer": answer}
    return SILENT


def test_a_long_record_is_read_in_parts(scripted):
    server, filler = scripted(reader_of_little), "Nothing of note today.\n" * 150
    assert read(server, "bool", filler + RECORD + filler).value is True
    assert read(server, "bool", filler).note == "the model found no answer in the record"
    entry = read(server, "bool", f"{RECORD}\n{filler}She has never smoked.", part_size=1000)
    assert entry.value is None and "disagree" in entry.note


@pytest.mark.parametrize("offset", range(480, 505, 6))
def test_no_passage_is_lost_between_parts(scripted, offset):
    text = f"{'x' * offset} smokes daily {'y' * 300}"
    assert read(scripted(reader_of_little), "bool", text, part_size=500).value is True


def test_a_record_in_json(scripted, tmp_path):
    (path := tmp_path / "case.json").write_text(json.dumps({"habits": {"café": True}}, indent=1))
    server = scripted(lambda call: {"quotation": '"café": true', "answer": "yes"})
    (entry,) = one_input("bool").run(CaseRecord(path, client=server.client())).asked
    assert (entry.value, entry.note) == (True, "at line 3")


def test_a_record_in_pdf(scripted, tmp_path):
    pages = (
        paragraph("The knee is swollen."),
        paragraph("The patient smokes", "daily, and has done for years."),
    )
    (path := tmp_path / "case.pdf").write_bytes(pdf(*pages))
    (entry,) = one_input("bool").run(CaseRecord(path, client=scripted(reader_of_little).client())).asked
    assert (entry.value, entry.evidence, entry.note) == (True, "smokes daily", "at page 2")


@pytest.mark.parametrize("kind", ["optional string", "optional bool"])
@pytest.mark.parametrize(("said", "none"), [("(none)", True), ("null", None), (None, None)])
def test_only_its_own_word_says_that_there_is_none(scripted, kind, said, none):
    server = scripted(lambda call: {"quotation": "Allergies: none known.", "answer": said})
    policy = Policy.parse(f"%@ input x: {kind}")
    oracle = CaseRecord(text=RECORD, client=server.client())
    entry = Interview(policy, "x = null").run(oracle).asked[0]
    assert (entry.value, entry.none) == (None, none)
    assert "(none) if the record says" in json.dumps(server.calls[0].body)


def test_an_optional_cell_that_the_record_does_not_give_is_unknown(scripted):
    cells = [
        {"column": column, "value": text} for column, text in zip("abc", ["(none)", "null", "7"], strict=True)
    ]
    rows = [{"quotation": "two operations", "cells": cells}]
    server = scripted(lambda call: {"quotation": "two operations", "answer": rows})
    policy = Policy.parse("%@ input x: table(a: optional int, b: optional int, c: optional int)")
    result = Interview(policy, "x(2, 1, 1, 1)").run(CaseRecord(text=RECORD, client=server.client()))
    assert result.asked[0].value == [{"a": None, "c": 7}]
