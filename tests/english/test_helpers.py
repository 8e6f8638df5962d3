"""A helper's sentence stands for it wherever a person reads, and hides nothing."""

from xml.etree import ElementTree

import pytest

from asp_policy import Policy, graph, review
from tests.english.reading import read
from tests.model.policy_support import errors

HEADER = """\
%@ input kind: enum(cabin, hold)
%@ input budget: money(EUR)
%@ output ok: bool
%@ helper price(kind, fee) "a {kind} bag costs {fee}."
%@ helper busy "the flight is busy"
%@ helper -busy "the flight is known to be quiet"
#defined price/2. #defined busy/0. #defined -busy/0.
"""


def said(code):
    return " / ".join(read(HEADER + code)).replace("«", "").replace("»", "")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("price(cabin, 40)", "a cabin bag costs 40"),
        ("not price(cabin, 40)", "it is not so that a cabin bag costs 40"),
        ("kind(K), budget(B), price(K, B - 5)", "a kind bag costs (budget − EUR 5.00)"),
        ("price(hold, _)", "there is some Fee for which a hold bag costs Fee"),
        ("not price(_, _)", "there is no Kind and Fee for which a Kind bag costs Fee"),
        ("busy, not -busy", "the flight is busy AND it is not so that the flight is known to be quiet"),
    ],
)
def test_conditions_are_read_back(body, words):
    assert said(f"ok :- {body}.") == f"IF {words} THEN ok is yes"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("price(cabin, 40).", "a cabin bag costs 40"),
        ("-busy :- kind(hold).", "IF kind is hold THEN the flight is known to be quiet"),
        ("{ busy }.", "any of these may be chosen: {the flight is busy}"),
        (
            "price(hold, Fee) :- price(cabin, Fee), not price(hold, _).",
            "FOR ANY Fee: IF a cabin bag costs Fee AND there is no Fee' for which a hold bag costs Fee'"
            " THEN a hold bag costs Fee",
        ),
        (
            '%@ helper left(sum) "{sum} is left"\nleft(B) :- budget(B). ok :- left(L), L > 5.',
            "budget is left / FOR ANY L: IF L is left AND L is more than EUR 5.00 THEN ok is yes",
        ),
        ('%@ helper p(a, b) "{b} comes after {a}"\np(1, 2).', "2 comes after 1"),
    ],
)
def test_statements_are_read_back(code, words):
    assert said(code) == words


def test_explanations_use_it():
    policy = Policy.parse(
        f"{HEADER}price(K, 40) :- kind(K).\nok :- price(cabin, F), budget(B), F <= B, not busy."
    )
    steps = policy.check("ok", {"kind": "cabin", "budget": 50}).steps
    assert [step.details for step in steps] == [
        ("kind is cabin, so a cabin bag costs 40.00",),
        ("a cabin bag costs 40.00 and fee 40.00 <= budget 50.00 and the flight is not busy, so ok holds",),
    ]
    poor = policy.check("ok", {"kind": "cabin", "budget": 30})
    assert "a cabin bag costs 40.00; EUR 40.00 is more than EUR 30.00 (budget)" in str(poor)
    other = policy.check("ok", {"kind": "hold", "budget": 50})
    assert other.steps[-1].details == ("it is not so that a cabin bag costs (any fee)",)


@pytest.mark.parametrize(
    ("sentence", "denial"),
    [
        ("the flight is busy", "the flight is not busy"),
        ("the spare seats are sold", "the spare seats are not sold"),
        ("there is a delay", "there is no delay"),
        ("there are enough seats", "there are not enough seats"),
        ("a flight is late", "it is not so that a flight is late"),
        ("the flight is full or late", "it is not so that the flight is full or late"),
        ("the flight is not full", "it is not so that the flight is not full"),
        ("the seat that is sold reclines", "it is not so that the seat that is sold reclines"),
        ("the crew says it is safe", "it is not so that the crew says it is safe"),
    ],
)
def test_only_a_simple_sentence_is_denied_in_place(sentence, denial):
    policy = Policy.parse(
        f'%@ input a: bool\n%@ output ok: bool\n%@ helper h "{sentence}"\nh :- a.\nok :- not h.'
    )
    assert policy.check("ok", {"a": False}).steps[-1].details == (f"{denial}, so ok holds",)


def test_a_sentence_stays_text(tmp_path):
    (path := tmp_path / "p.lp").write_text(
        '%@ input n: int\n%@ output ok: bool\n%@ helper p(x) "<b>{x}</b> } & %s \\1 \x1b {"\n'
        "p(N) :- n(N).\nok :- p(3).\n"
    )
    policy = Policy.load(path)
    for _ in range(2):  # the second time from the kept wording
        assert r"<b>3</b> } & %s \1 \x1b {, so ok holds" in str(policy.check("ok", {"n": 3}))
    page = review(policy)
    assert "&lt;b&gt;" in page and "<b>{x}" not in page and "\x1b" not in page
    drawn = ElementTree.fromstring(graph(policy, "svg"))
    assert "<b>{x}</b>" in "".join(drawn.itertext())


@pytest.mark.parametrize(
    ("line", "message", "advice"),
    [
        ('prize(a) "{a} wins"', "no rule derives `prize`", "`price`"),
        ('price(a) "{a} is due"', "no rule derives `price` with 1 argument", "2 arguments"),
        ('-price(a, b) "{a} is not {b}"', "no rule derives `-price`", "`price`"),
        ('p(size) "it is {sise}"', "`{sise}` is not an argument of `p`", "`size`"),
        ('p(size) "it is {size.real}"', "`{size.real}` is not an argument of `p`", "size"),
        ('p(a) "{a} and {a}"', "has `{a}` twice", "once"),
        ('p(a) "it is so"', "leaves out `a`", "put `{a}`"),
        ('p(a) "{a}"', "has no words", "say what"),
        ('p(a, a) "{a} it is"', "`a` cannot name this argument", "its own"),
        ('p(a: int) "{a} it is"', "`a` cannot name this argument", "no type"),
        ("p(a)", "ends too soon", "%@ helper name("),
        ('busy "it is full"', "`busy` has two sentences", "policy:5"),
        ('q "the flight is busy"', "`q` has the same sentence as `busy`", "reword"),
        ('kind(k) "it is {k}"', "`kind` is an input", "`%@ input`"),
        ('ok "all is well"', "`ok` is an output", "`%@ output`"),
    ],
)
def test_a_wrong_declaration_is_refused(line, message, advice):
    (found,) = errors(f"{HEADER}%@ helper {line}\np(1). q. ok :- p(1), q.")
    assert message in found.message and advice in found.advice and found.span.line == 8
