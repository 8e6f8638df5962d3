import json
from pathlib import Path

import pytest

from asp_policy import Constraints, PolicyError, follows
from asp_policy._follows.ifeval import TYPES

LABELLED = Path(__file__).parents[3] / "shared" / "data" / "ifeval" / "labelled.jsonl"
ENGLISH = "the boat left the harbour early this morning."
# Each type, its arguments, a response that follows it, and others that do not.
CASES = [
    (
        "change_case:capital_word_frequency",
        {"capital_relation": "less than", "capital_frequency": 2},
        "An X-RAY",
        "I am OK",
    ),
    ("change_case:english_capital", {}, ENGLISH.upper(), ENGLISH, "LE BATEAU A QUITTÉ LE PORT CE MATIN"),
    ("change_case:english_lowercase", {}, ENGLISH, ENGLISH.capitalize()),
    ("combination:repeat_prompt", {"prompt_to_repeat": "Say\nhi. "}, " say\nhi. Hi", "Hi. Say\nhi."),
    ("combination:two_responses", {}, "a\n******\nb\n******", "a******a", "a************b", "a"),
    ("detectable_content:number_placeholders", {"num_placeholders": 2}, "[a][b]", "[a] [b\n]"),
    ("detectable_content:postscript", {"postscript_marker": "P.S."}, "a\np. s. b", "a\nPS b"),
    ("detectable_content:postscript", {"postscript_marker": "P.P.S"}, "P.P.S. b", "P.S. b"),
    ("detectable_format:constrained_response", {}, "Well. My answer is no.", "my answer is no."),
    ("detectable_format:json_format", {}, "```JSON\n[1]\n```", "Here: [1]"),
    ("detectable_format:json_format", {}, "```json\n[1]", "```js\n[1]\n```"),
    (
        "detectable_format:multiple_sections",
        {"section_spliter": "Day", "num_sections": 2},
        "Day 1\nDay 2",
        "Day 1\nDAY 2",
    ),
    ("detectable_format:number_bullet_lists", {"num_bullets": 2}, "* a\n  - b\n**c**", "* a\n* b\n* c"),
    ("detectable_format:number_highlighted_sections", {"num_highlights": 2}, "*a* **b**", "**a**"),
    ("detectable_format:title", {}, "x <<A>>", "<< >>", "<<a\nb>>"),
    ("keywords:existence", {"keywords": ["cat", "Dog"]}, "Cats, dogs", "cat"),
    ("keywords:forbidden_words", {"forbidden_words": ["cat"]}, "cats", "A Cat."),
    ("keywords:frequency", {"keyword": "war", "relation": "at least", "frequency": 2}, "War toward", "war"),
    (
        "keywords:letter_frequency",
        {"letter": "#", "let_relation": "at least", "let_frequency": 2},
        "#a #b",
        "#",
    ),
    ("language:response_language", {"language": "ko"}, "배가 항구를 떠났다", ENGLISH),
    (
        "length_constraints:nth_paragraph_first_word",
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "then"},
        'a\n\n"Then, b',
        "a\n\nThence",
        "a\n\n\n\nThen",
        "a\n\nThen\n\nc",
        "Then",
    ),
    (
        "length_constraints:number_paragraphs",
        {"num_paragraphs": 2},
        "a\n***\nb\n***",
        "a\n\nb",
        "a *** *** b",
    ),
    (
        "length_constraints:number_sentences",
        {"relation": "less than", "num_sentences": 3},
        "Mr. A left.\nB\nC",
        "Go! Why? So.",
    ),
    ("length_constraints:number_words", {"relation": "at least", "num_words": 3.0}, "don't go", "किताब पढ़ो"),
    ("punctuation:no_comma", {}, "a b", "1,000"),
    ("startend:end_checker", {"end_phrase": "Any more?"}, '"So. any more?"\n', "Any more? No."),
    ("startend:quotation", {}, ' "a" ', '"', '"a" b'),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_each_type(case):
    name, arguments, good, *bad = case
    constraints = Constraints.of({"instruction_id_list": [name], "kwargs": [arguments]})
    for newline in ("\n", "\r\n"):
        verdicts = [
            follows(constraints, text.replace("\n", newline)).verdict for text in (good, *bad, "", " \n")
        ]
        assert verdicts == ["valid", *["invalid"] * (len(bad) + 2)]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("Goodbye.\n\nP.S. Bring a coat.", 3),
        ('"Why me?" he asked.', 2),
        ('{"a": "It rains.", "b": "It pours.", "c": 1}', 3),
        ("Bring keys (and pens etc.). Leave at 9 a.m. with Dr. Lee and J.K. Smith.", 2),
        ('"\nIt is 3.5 km... or so.\n"', 1),
        ("1. Mix it.\n2. Bake it. 🎂", 5),
        ("नाव गई। वह आई।", 1),
    ],
)
def test_sentences_are_counted_as_by_nltk(text, number):
    arguments = [{"relation": "at least", "num_sentences": least} for least in (number, number + 1)]
    record = {"instruction_id_list": ["length_constraints:number_sentences"] * 2, "kwargs": arguments}
    assert [it.holds for it in follows(Constraints.of(record), text).constraints] == [True, False]


def test_every_type_has_a_case():
    assert {case[0] for case in CASES} == set(TYPES) and len(TYPES) == 25


def test_a_record_is_taken_as_it_is_and_every_instruction_is_evaluated():
    blank = dict.fromkeys(["relation", "num_words", "keywords", "language"])
    record = {
        "key": 7,
        "prompt": "Be brief and long.",
        "instruction_id_list": [*["length_constraints:number_words"] * 2, "punctuation:no_comma"],
        "kwargs": [
            blank | {"relation": "less than", "num_words": 5},
            {"relation": "at least", "num_words": 9},
            None,
        ],
    }
    result = follows(Constraints.of(record), "a, b")
    assert result.verdict == "inconsistent"
    assert [entry.holds for entry in result.constraints] == [True, False, False]
    assert result.clash == ("length_constraints:number_words", "length_constraints:number_words#2")


@pytest.mark.parametrize(
    ("names", "arguments", "words"),
    [
        (["punctuation:no_commas"], [{}], "did you mean `punctuation:no_comma`"),
        (["punctuation:no_comma"], [], "one entry for each"),
        (["punctuation:no_comma"], [{"soft": True}], "`soft` is not one of the `kwargs`"),
        (["keywords:existence"], [{"keywords": None}], "`keywords` is missing"),
        ([], [], "a list of 1 to"),
    ],
)
def test_a_bad_record(names, arguments, words):
    with pytest.raises(PolicyError, match=words):
        Constraints.of({"instruction_id_list": names, "kwargs": arguments})


@pytest.mark.skipif(not LABELLED.exists(), reason="IFEval's labelled responses are not in ../shared")
def test_agreement_with_the_authors_strict_checker():
    differences = []
    for record in map(json.loads, LABELLED.read_text("utf-8").split("\n")[:-1]):
        result = follows(Constraints.of(record), record["response"])
        pairs = zip(result.constraints, record["follow_instruction_list"], strict=True)
        differences += [(record["key"], entry.id) for entry, label in pairs if entry.holds is not label]
    # Three brand names in capitals, which the detector takes for Catalan once they are in lower case.
    assert differences == [(3617, "change_case:english_capital")]
