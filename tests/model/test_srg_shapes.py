"""Every production of srg-lang's grammar, in each of its forms."""

from itertools import permutations, product

import pytest

from asp_policy import Policy, convert, graph
from asp_policy._policy import engine_of
from tests.model.srg_graphs import OPERATORS, parse

START = 'predicate a: "A?" predicate b: "B?" outcome yes: "Yes" citation c: {source_ref: "1"}\n'
KEYWORDS = ["predicate", "outcome", "define", "path", "citation", "policy_context", "label", "doc", "cite"]
KEYWORDS += ["metadata", "context", "true", "false", "_", "allowed", "not_", "rooted"]
DECLARATIONS = ['predicate x: "X?"', 'outcome x: "X"', "define x: a", "define x: not(a)", "path x: a => yes"]
PROPERTIES = ['label: "L"', 'doc: """D"""', "cite: c", "metadata: {}"]
VALUES = [
    '""',
    '""""""',
    "0",
    "007",
    "1.50",
    "true",
    "false",
    "[]",
    "[1,]",
    '[[1], {k: "v"}]',
    "{}",
    "{k: 1,}",
]


def read(text):
    return parse(START + text)._engine.model.srg


@pytest.mark.parametrize("name", [*KEYWORDS, "root", *OPERATORS])
def test_any_word_names_a_path_a_citation_or_a_key(name):
    policy = parse(
        f'{START}citation {name}: {{source_ref: "2" {name}: 1}} define d: a cite: [c, {name}]\n'
        f"path {name}: d => yes cite: {name}"
    )
    assert [rule.source for rule in engine_of(policy).model.rules] == ["1; 2", "2"]
    assert Policy.parse(convert(policy)).verdict("yes", {"a": True}) == "valid"


@pytest.mark.parametrize("name", KEYWORDS)
def test_a_keyword_names_a_predicate_a_define_or_an_outcome(name):
    for text, reached in (
        (f'predicate {name}: "?" path p: any(a, {name}) => yes', "yes"),
        (f'define {name}: a path p: {name} => yes label: "L"', "yes"),
        (f'outcome {name}: "" path p: a => {name} label: "L"', name),
    ):
        assert parse(START + text).verdict(reached, {"a": True}) == "valid"


def test_paths_that_share_a_name_all_count():
    policy = parse(f"{START}define p: b path p: a => yes path p: p => yes path p: p => yes")
    assert [rule.name for rule in engine_of(policy).model.rules] == ["p", "path.p", "p.2", "p.3"]
    for form, (a, b) in product([policy, Policy.parse(convert(policy))], product([True, False], repeat=2)):
        assert form.verdict("yes", {"a": a, "b": b}) == ("valid" if a or b else "invalid")
    assert "p.3" in graph(policy, "dot")


@pytest.mark.parametrize("declaration", DECLARATIONS)
def test_properties_in_any_order(declaration):
    written = [*PROPERTIES, *['context: "C"'] * declaration.startswith("predicate")]
    first, *others = (read(" ".join([declaration, *order])) for order in permutations(written))
    assert first != read(declaration)
    assert all(other == first for other in others)


@pytest.mark.parametrize("value", VALUES)
def test_the_last_of_two_entries_counts(value):
    alone = read(f"define d: a metadata: {{k: {value}}}")
    for first, comma, end in product(VALUES, [",", " ", "\n"], ["", ","]):
        assert read(f"define d: a metadata: {{k: {first}{comma}k: {value}{end}}}") == alone


def test_a_key_may_touch_the_number_before_it():
    assert read("define d: a metadata: {j:1k:2.5l:3}") == read("define d: a metadata: {j: 1, k: 2.5, l: 3}")


@pytest.mark.parametrize("gap", [*"\t\n\r\f\v\ufeff", "\r\n", '# "(\n', "#\r"])
def test_any_gap_between_any_tokens(gap):
    text = "path p : root => atleast ( 1 , a , not ( b ) ) !=> yes cite : [ c , ] metadata : { k : [ 1 ] }"
    assert read(text.replace(" ", gap)) == read(text)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r'"""C:\new\table \u00e9 \\ \d"""', r"C:\new\table \u00e9 \\ \d"),
        (r'"""a \""" b"""', r'a \""" b'),
        ('"""\n  One.\n  Two.\n"""', "One.\n  Two."),
        ('""""Quoted""""', '"Quoted"'),
        ('"""a "" b"""""', 'a "" b""'),
        (r'" a\tb\u0000 "', " a\tb\0 "),
        (r'"\ud800"', "\ufffd"),
    ],
)
def test_texts(written, text):
    found = read(f"policy_context: {written} predicate x: {written} label: {written}")
    assert (found.context, found.predicates["x"].text, found.predicates["x"].notes.label) == (text,) * 3
