"""The forms that srg-lang allows, and the errors for those that it does not."""

from decimal import Decimal

import pytest

from asp_policy import LimitError, Policy, PolicyError
from asp_policy._syntax import srg_tree as writing
from asp_policy._syntax.srg_tree import Notes
from tests.model.srg_graphs import PRIOR_AUTH, parse

START = 'predicate ready: "Ready?"\noutcome done: "Done"\n'
RICH = r'''
path p: root => ready => done  # before what it names
  label: "The label" doc: """Two "quoted"
lines # and no comment""" cite: [one, two,]
  metadata: {a: 1 b: [2.50, true, false, [], {},], "c d": {label: "x", all: 0},}
policy_context: "\n\r\t\\\'\"\u00e9\U0001F600\ud83d\ude00"
predicate ready: "Ready?" context: "Ask." label: "R" doc: "For authors." cite: one
outcome done: ""
citation one: {source_ref: "Page 1" regions: [{page: 1, box: [0.1, 0.2]}]} label: "First"
citation two: {"source_ref": "Page 2"}
define guess: ready metadata: {kind: "assume"}
'''


def test_every_part_reaches_the_model():
    model = parse(RICH)._engine.model
    rule, ready = model.rules[0], model.inputs["ready"]
    assert model.context == "\n\r\t\\'\"é😀😀"
    assert (rule.name, rule.kind, rule.span.line, rule.text) == ("p", "rule", 2, "The label")
    assert (rule.context, rule.source) == ('Two "quoted"\nlines # and no comment', "Page 1; Page 2")
    assert (ready.text, ready.context, ready.source, ready.span.line) == ("Ready?", "Ask.", "Page 1", 7)
    assert model.rules[1].kind == "assume"
    metadata = {"a": 1, "b": (Decimal("2.50"), True, False, (), {}), "c d": {"label": "x", "all": 0}}
    assert model.srg.paths["p"].notes.metadata == metadata


def test_what_is_written_is_read_back():
    graph = parse(RICH)._engine.model.srg
    lines = [f"policy_context: {writing.write_string(graph.context)}"]
    lines += [writing.write_citation(c.name, c.fields, c.notes) for c in graph.citations.values()]
    lines += [writing.write_predicate(p.name, p.text, p.notes) for p in graph.predicates.values()]
    lines += [writing.write_outcome(o.name, o.text, o.notes) for o in graph.outcomes.values()]
    lines += [writing.write_define(d.name, d.expression, d.notes) for d in graph.defines.values()]
    lines += [writing.write_path(p.name, p.steps, p.outcome, p.notes) for p in graph.paths.values()]
    assert parse("\n".join(lines))._engine.model.srg == graph


def test_written_text_stays_text():
    text = '"""\npath p: root => done # \\ \0\x1b\u2028\U000e0001'
    written = writing.write_predicate("a", text, Notes(label=text))
    node = parse(written)._engine.model.srg.predicates["a"]
    assert (node.text, node.notes.label, written.count("\n")) == (text, text, 1)


@pytest.mark.parametrize(
    ("text", "column", "message", "advice"),
    [
        ("path p: redy => done", 9, "`redy` is not declared", "did you mean `ready`?"),
        ("path p: Ready => done", 9, "`Ready` is not declared", "did you mean `ready`?"),
        ("path p: ready => don", 18, "not declared as an outcome", "did you mean `done`?"),
        ("path p: done => done", 9, "is an outcome, not a predicate", "`define`"),
        ("path p: ready => ready", 18, "is a predicate, not an outcome", "ends in an outcome"),
        ("path p: ready => all(done)", 18, "an outcome is needed here", None),
        ("path p: done", 9, "needs a step, an arrow and an outcome", "write `path name:"),
        ("path p: root !=> done", 14, "`root` is never false", "root =>"),
        ("path p: ready => root => done", 18, "reserved word", "may open with"),
        ("path p: ready -> done", 15, "`-` is not expected", "an arrow is"),
        ("path p: ready ! => done", 15, "`!` is not expected", "an arrow is"),
        ("path p: ready =>", 15, "ends too soon", "follows an arrow"),
        ("path p: ready and ready => done", 15, "`and` is not expected", "all(a, b)"),
        ("path p: not ready => done", 9, "`not` needs brackets", "not(...)"),
        ("define d: all(not ready)", 15, "`not` needs brackets", None),
        ("define d: all(ready or ready)", 21, "`or` is not expected", "any(a, b)"),
        *((f"define d: {word}()", 11, "at least 1 operand", "root =>") for word in ("all", "any", "none")),
        *((f"define d: {w}(1)", 11, "at least 1 operand", None) for w in ("atleast", "atmost", "exactly")),
        ("path p: not(any(ready, all())) => done", 24, "at least 1 operand", None),
        ("define d: atleast(0, ready)", 11, "holds whatever the answers", "count from 1"),
        ("define d: atleast(00, ready)", 11, "holds whatever the answers", "count from 1"),
        ("define d: d", 11, "depends on itself: d -> d", None),
        ("define d: not(e) define e: all(ready, d)", 39, "d -> e -> d", None),
        ("define d: al(ready)", 11, "no operator `al`", "did you mean `all`?"),
        ("define d: OR(ready)", 11, "no operator `OR`", "did you mean `any`?"),
        ("define d: not(ready, ready)", 11, "takes 1 operand, not 2", "none(a, b)"),
        ("define d: atleast(ready)", 19, "starts with a whole number", None),
        ("define d: atleast(1.5, ready)", 19, "starts with a whole number", None),
        ("define d: atleast(-1, ready)", 19, "`-` is not expected", "no sign"),
        (f"define d: atleast({'1' * 101})", 19, "at most 100 digits", None),
        ("define d: all(1, ready)", 15, "not a number", None),
        ("define d: all(ready ready)", 21, "`ready` is not expected", "comma missing"),
        ("define d: all(ready", 14, "`(` is not closed", "add `)`"),
        ("define d: ready => done", 17, "only a path has arrows", None),
        (f"define d: {'not(' * 201}ready{')' * 201}", 814, "more than 200 deep", "`define`"),
        ('define d: ready context: "x"', 17, "only a predicate takes", "`doc`"),
        ("define ready: all()", 8, "declared twice", "also the predicate at policy:1"),
        ('predicate any: "?"', 11, "reserved word", None),
        ('predicate root: "?"', 11, "reserved word", None),
        ('predicate: "?"', 1, "needs a name", None),
        ('predicat x: "?"', 1, "does not start a declaration", "did you mean `predicate`?"),
        ('predicate x "?"', 13, "not expected", "colon"),
        ('predicate x-y: "?"', 12, "not expected", "only letters"),
        ('predicate 1st: "?"', 11, "not expected", "only letters"),
        ('predicate größe: "?"', 13, "cannot hold", "only letters"),
        ("predicate x: ready", 14, "must be a text", "double quotes"),
        ("predicate x: 'a'", 14, "not expected", "double quotes"),
        ("predicate x: “a”", 14, "cannot hold", '"'),
        ('predicate x: "a\n"', 14, "not closed", '"""'),
        ('predicate x: """a" "', 14, "not closed", None),
        (r'predicate x: "C:\dir"', 17, r"`\d` is not an escape", "backslash twice"),
        (r'predicate x: "\U00110000"', 15, "not a character", None),
        ('predicate x: "\0"', 15, "zero byte", None),
        ('lable: "x"', 1, "no property `lable`", "did you mean `label`?"),
        ('label: "x" label: "y"', 12, "already has a `label`", None),
        ('cite: pge citation page: {source_ref: "1"}', 7, "not declared as a citation", "`page`"),
        ("metadata: [1]", 11, "must be `{key: value}`", None),
        ("metadata: {a: null}", 15, "`null` is not a value", None),
        ('citation c: {filename: "a"}', 13, "needs a `source_ref`", None),
        ('policy_context: "a" policy_context: "b"', 21, "declared twice", None),
    ],
)
def test_a_mistake_is_reported_once_at_its_place(text, column, message, advice):
    with pytest.raises(PolicyError) as raised:
        parse(START + text)
    [found] = raised.value.diagnostics
    assert message in found.message
    assert (found.span.line, found.span.column) == (3, column)
    assert advice is None or advice in found.advice


def test_one_run_reports_every_mistake_and_none_that_follows_from_another():
    with pytest.raises(PolicyError) as raised:
        parse(f'label: "x"\n{START}define d: al(ready)\npath p: d => don\npath q: redy => done')
    assert [found.span.line for found in raised.value.diagnostics] == [1, 4, 5, 6]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r"), ("utf-8", "\n")]
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    text = PRIOR_AUTH.read_text("utf-8") + "# café\n"
    (tmp_path / "Saved.SRG").write_bytes(text.replace("\n", newline).encode(encoding))
    policy = Policy.load(tmp_path / "Saved.SRG")
    assert (policy.name, policy.digest) == ("Saved", parse(text).digest)


def test_an_empty_policy_is_warned_of():
    assert [warning.code for warning in parse("# nothing\n").warnings] == ["empty"]


@pytest.mark.parametrize("limit", [{"timeout": 1e-9}, {"memory_mb": 1}])
def test_loading_heeds_the_limits(limit):
    with pytest.raises(LimitError):
        Policy.parse(f"{START}define d: all({'ready, ' * 5000})", language="srg", **limit)
