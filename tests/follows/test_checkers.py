import json

import pytest

from asp_policy import Constraints, PolicyError, follows, register_checker

LETTER = "Dear Dr. Lee,\n\n# Plan\nIt costs $3.50, e.g. today. Is that OK? Yes.\n\n"
LETTER += "- one two\n* three\n\n---\n\nBye."


def found(response, **entry):
    return follows(Constraints.of({"constraints": [entry]}), response).constraints[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("check", "text", "number"),
    [
        ("words", "Don't re-enter - it's 3.5 km—far", 6),
        ("words", "नाव बंदरगाह से निकली।", 4),
        ("words", "船走了。OK", 4),
        ("words", "", 0),
        ("sentences", LETTER, 8),
        ("sentences", '"Why?" she asked. J. K. Lee left the U.S. in May... and stayed', 2),
        ("sentences", "1. Mix it.\n2. Bake it.", 2),
        ("sentences", "船走了。真的吗？是", 3),
        ("sentences", "नाव गई। वह आई।", 2),
        ("sentences", "Τι κάνεις; Καλά. Fine; thanks.", 3),
        ("sentences", "We chose plan B. It's on Main St. The rest is in St. Ives.", 3),
        ("capital_words", "E\u0301cole E\u0301TE\u0301S", 1),
        ("paragraphs", LETTER, 5),
        ("paragraphs", "\n\na\n \t\nb\nc\n\n\n", 2),
        ("lines", LETTER, 7),
        ("bullets", LETTER + "\n* * *\n**bold** x\n-5 degrees\n  + inner", 3),
        ("capital_words", "The USA and E-MAIL, ΕΛΛΑΔΑ 42", 3),
        ("placeholders", "[a] [b\n] [c]", 2),
        ("highlights", "*a* **b** * * c*\nd*", 2),
    ],
)
def test_counts(check, text, number, newline):
    outcome = found(text.replace("\n", newline), check=check, exactly=number)
    assert outcome.holds, outcome.detail


@pytest.mark.parametrize(
    ("response", "entry", "holds"),
    [
        ("a\r\nb", {"check": "characters", "exactly": 4}, True),
        ("Concatenate", {"check": "contains", "keywords": "cat"}, False),
        ("Concatenate", {"check": "contains", "keywords": "CAT", "whole_word": False}, True),
        ("a cat", {"check": "contains", "keywords": "Cat", "case_sensitive": True}, False),
        ("a cat", {"check": "contains", "keywords": ["cat", "dog"]}, False),
        ("a cat", {"check": "contains_any", "keywords": ["cat", "dog"]}, True),
        ("It is €5,000.", {"check": "contains", "keywords": "€5"}, False),
        ("It is 2.5%", {"check": "contains", "keywords": "5%"}, False),
        ("€5.50 a day", {"check": "starts_with", "text": "€5"}, False),
        ("It is €5, or €5.00. Pay €5.", {"check": "occurrences", "text": "€5", "exactly": 3}, True),
        ("It is €5,000.", {"check": "keywords:forbidden_words", "forbidden_words": ["5"]}, False),
        ("a **full** refund", {"check": "excludes", "keywords": "full refund"}, False),
        ("a _full_ `refund`", {"check": "excludes", "keywords": "full refund"}, False),
        ("a [full](terms.html) <b>re\u00adfund</b>", {"check": "excludes", "keywords": "full refund"}, False),
        (
            "a **full** refund",
            {"check": "keywords:forbidden_words", "forbidden_words": ["full refund"]},
            True,
        ),
        ("a **full** refund", {"check": "contains", "keywords": "**full**"}, True),
        ("2*5 and a_b", {"check": "contains_any", "keywords": ["25", "ab"]}, False),
        ("my _cat_", {"check": "excludes", "keywords": "cat"}, False),
        ("❤\ufe0fcat", {"check": "excludes", "keywords": "cat"}, False),
        ("I use C++.", {"check": "excludes", "keywords": "c++"}, False),
        ("abc", {"check": "excludes", "keywords": "a.c"}, True),
        ("ice\r\n cream", {"check": "excludes", "keywords": "ice cream"}, False),
        ("un cafe\u0301", {"check": "excludes", "keywords": "CAFÉ"}, False),
        ("STRASSE", {"check": "excludes", "keywords": "straße"}, False),
        ("我的猫很好", {"check": "excludes", "keywords": "猫"}, False),
        ("我用Python写", {"check": "excludes", "keywords": "python"}, False),
        ("कमी", {"check": "contains", "keywords": "कम"}, False),
        ("\n Dear Lee", {"check": "starts_with", "text": "dear"}, True),
        ("Dearest", {"check": "starts_with", "text": "dear"}, False),
        ("Goodbye.\r\n", {"check": "ends_with", "text": "bye."}, False),
        ("Good\r\nbye.\r\n", {"check": "ends_with", "text": "good\nbye."}, True),
        (" Yes\n", {"check": "one_of", "options": ["yes", "no"]}, True),
        ("Yes and no", {"check": "one_of", "options": ["yes", "no"]}, False),
        ("123", {"check": "case", "case": "upper"}, False),
        ("привет, 1", {"check": "case", "case": "lower"}, True),
        ("AB-12 x", {"check": "pattern", "pattern": r"\p{Lu}+-\d+"}, True),
        ("AB-12 x", {"check": "pattern", "pattern": r"\p{Lu}+-\d+", "whole": True}, False),
        ("THE BOAT LEFT THE HARBOUR THIS MORNING", {"check": "language", "language": "en-GB"}, True),
        ("Le bateau a quitté le port ce matin.", {"check": "language", "language": "en"}, False),
        ("Hello", {"check": "language", "language": "en"}, None),
        ("42", {"check": "language", "language": "en"}, False),
        ("```json\n{}\n```", {"check": "json"}, False),
        ("```json\r\n{}\r\n```", {"check": "json", "allow_fence": True}, True),
        ("[NaN]", {"check": "json"}, False),
        pytest.param("[" * 100_000, {"check": "json"}, None, id="deep"),
        ('{"a": "x", "a": 1}', {"check": "json_schema", "schema": {"type": "object"}}, None),
        ('{"a": "1"}', {"scope": "$.a", "check": "json_schema", "schema": {"type": "integer"}}, False),
        ('{"a b": [1, "x\\u0079"]}', {"scope": '$["a b"][-1]', "check": "one_of", "options": "xy"}, True),
        ('{"a": "hello"}', {"scope": "$.a", "check": "json"}, False),
        ('{"a": "[1]"}', {"scope": "$.a", "check": "json"}, True),
        ('{"a": "hello"}', {"scope": "$.a", "check": "json_schema", "schema": {"type": "string"}}, True),
        ('{"a": 1.50}', {"scope": "$.a", "check": "one_of", "options": "1.50"}, True),
        ("19.99", {"check": "json_schema", "schema": {"multipleOf": 0.01}}, True),
        ("19.991", {"check": "json_schema", "schema": {"multipleOf": 0.01}}, False),
        ("1e999", {"check": "json_schema", "schema": {"multipleOf": 3}}, None),
        ('"abc\\n"', {"check": "json_schema", "schema": {"pattern": "^[a-z]+$"}}, False),
        ('"$$"', {"check": "json_schema", "schema": {"pattern": r"^[$]\$$"}}, True),
        ('{"": 1}', {"scope": '$[""]', "check": "one_of", "options": "1"}, True),
        (LETTER, {"scope": ["paragraph 2", "sentence -2"], "check": "ends_with", "text": "OK?"}, True),
        (LETTER, {"scope": "each bullet", "check": "words", "exactly": 2}, False),
        (LETTER, {"scope": "any bullet", "check": "words", "exactly": 2}, True),
        (LETTER, {"scope": "line -8", "check": "words", "at_least": 0}, False),
    ],
)
def test_checkers(response, entry, holds):
    assert found(response, **entry).holds is holds


@pytest.mark.parametrize(
    ("response", "entry", "holds"),
    [
        ("I can’t help.", {"check": "excludes", "keywords": "can't"}, False),
        ("I can't help.", {"check": "excludes", "keywords": "can’t"}, False),
        ("Let’s go", {"check": "starts_with", "text": "Let's"}, True),
        ("a;\r\nb", {"check": "matches", "pattern": "(?m);$", "at_most": 0}, False),
        ("a\r\n\r\nb", {"check": "pattern", "pattern": r"\n\n"}, True),
        ("a\r\nb", {"check": "pattern", "pattern": r"\r\n"}, True),
        ("วันนี้อากาศดีมากเราไปทะเลกัน", {"check": "words", "at_most": 2}, None),
        ("It costs ฿50", {"check": "words", "exactly": 3}, True),
    ],
)
def test_spelling_and_script_hide_nothing_from_a_check(response, entry, holds):
    assert found(response, **entry).holds is holds


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2026-02-28", "2026-02-30"),
        ("date-time", "2026-02-28T09:00:00Z", "tomorrow"),
        ("email", "a@example.com", "nobody"),
        ("uri", "https://example.com/a", "no address"),
    ],
)
def test_a_schema_enforces_its_formats(name, good, bad):
    schema = {"$schema": "http://json-schema.org/draft-04/schema#", "format": name}
    outcomes = [found(json.dumps(text), check="json_schema", schema=schema).holds for text in (good, bad)]
    assert outcomes == [True, False]


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ({"requird": ["a"]}, "requird"),
        ({"properties": {"a": {"maxlength": 3}}}, "maxlength"),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "prefixItems": [False]}, "prefixItems"),
        ({"items": {"format": "iban"}}, "iban"),
    ],
)
def test_a_schema_passes_nothing_if_a_part_would_go_unchecked(schema, named):
    outcome = found("{}", check="json_schema", schema=schema)
    assert outcome.holds is None and named in outcome.detail


def test_names_and_notes_in_a_schema_are_no_keywords():
    schema = {
        "title": "Order",
        "x-owner": {"team": "sales"},
        "properties": {"format": {"default": {"any": 1}}, "x-id": {"contains": {}, "minContains": 1}},
        "dependentRequired": {"card": ["expiry"]},
        "if": {"required": ["card"]},
        "then": {"required": ["name"]},
    }
    assert found("{}", check="json_schema", schema=schema).holds


def test_a_detail_says_what_was_measured():
    assert found("word " * 287, check="words", at_least=300).detail == "287 words; at least 300 needed"
    assert found("a\n\nb c", scope="each paragraph", check="words", less_than=2).detail == (
        "paragraph 2: 2 words; at most 1 allowed"
    )


def test_the_start_of_a_long_text_does_not_decide_its_language():
    text = "The boat left the harbour this morning. " * 300 + "Le bateau a quitté le port ce matin. " * 9000
    assert found(text, check="language", language="fr").holds


@pytest.mark.parametrize(
    "schema",
    [
        {"patternProperties": {"^x": {"type": "integer"}}, "additionalProperties": False},
        {"properties": {"pattern": {"pattern": "^a+$"}}, "additionalProperties": {"type": "integer"}},
        {"uniqueItems": True},
        {"allOf": [{"properties": {"x1": {}}}], "unevaluatedProperties": {"type": "string"}},
        {"prefixItems": [{}], "unevaluatedItems": False, "unevaluatedProperties": False},
        {"$schema": "https://json-schema.org/draft/2019-09/schema", "unevaluatedItems": {"type": "integer"}},
        {"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#"}, "pattern": "b"},
        {"$defs": {"n": {"type": "integer"}}, "items": {"$ref": "#/$defs/n"}},
    ],
)
def test_our_schema_keywords_agree_with_the_library(schema):
    from jsonschema.validators import validator_for

    values = [{"x1": 1}, {"x1": "a"}, {"y": 1}, {"pattern": "aa"}, {"pattern": "b"}, "a", ["b"], [["a"]]]
    values += [[1, 1.0], [1, True], [{"a": [0]}, {"a": [False]}], [{"a": 1, "b": 2}, {"b": 2, "a": 1}]]
    ours = [found(json.dumps(value), check="json_schema", schema=schema).holds for value in values]
    assert ours == [validator_for(schema)(schema).is_valid(value) for value in values]


RUNAWAY = "^(a|aa)+$"
STUCK = "a" * 80 + "!"
FORKS = {f"d{at}": dict.fromkeys(["$ref", "$dynamicRef"], f"#/$defs/d{at + 1}") for at in range(60)}


@pytest.mark.parametrize(
    ("entry", "response"),
    [
        ({"check": "pattern", "pattern": RUNAWAY}, STUCK),
        ({"check": "matches", "pattern": RUNAWAY, "at_most": 0, "scope": "line 1"}, STUCK),
        ({"check": "json_schema", "schema": {"not": {"pattern": RUNAWAY}}}, json.dumps(STUCK)),
        (
            {
                "check": "json_schema",
                "schema": {"unevaluatedItems": False, "$ref": "#/$defs/d0", "$defs": FORKS | {"d60": {}}},
            },
            "[1]",
        ),
        (
            {
                "check": "json_schema",
                "schema": {"additionalProperties": False, "patternProperties": {RUNAWAY: {}}},
            },
            json.dumps({STUCK: 1}),
        ),
    ],
)
def test_a_runaway_pattern_or_schema_is_unknown(entry, response):
    constraints = Constraints.of({"constraints": [entry], "formula": "not c1"})
    follows(constraints, "warm")
    result = follows(constraints, response, timeout=0.3)
    assert result.constraints[0].holds is None
    assert not result


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"check": "pattern", "pattern": "((a{1000}){1000}){1000}"}, "too large"),
        ({"check": "pattern", "pattern": "(" * 40 + "a" + ")+" * 40}, "too large"),
        ({"check": "pattern", "pattern": "x|(?=(a{999}){999})"}, "too large"),
        ({"check": "pattern", "pattern": "(?x)a{9 999 999}"}, "flag x"),
        ({"check": "pattern", "pattern": "(" * 2000 + ")" * 2000}, "nested"),
        ({"check": "pattern", "pattern": "(?:cat){e<=1}"}, "inexact match"),
        ({"check": "pattern", "pattern": "Dear {s}"}, "inexact match"),
        ({"check": "pattern", "pattern": "(a"}, "missing )"),
        ({"check": "json_schema", "schema": {"pattern": "a{99999999}"}}, "too large"),
        ({"check": "json_schema", "schema": {"items": {"$ref": "other.json"}}}, "lies outside"),
        ({"check": "json_schema", "schema": {"items": {"$schema": "x"}}}, "only at its top"),
        ({"check": "json_schema", "schema": {"type": "text"}}, "at $.type"),
        ({"check": "json_schema", "schema": {"$ref": "#/$defs/none"}}, "leads nowhere"),
        ({"check": "language", "language": "English"}, "expected one of"),
    ],
)
def test_what_cannot_be_run_is_refused_at_once(entry, words):
    with pytest.raises(PolicyError) as caught:
        Constraints.of({"constraints": [entry]})
    assert words in str(caught.value)


@pytest.fixture(autouse=True)
def _registry(monkeypatch):
    monkeypatch.setattr("asp_policy._follows.checkers._registered", {})


def test_a_registered_checker_gets_the_exact_text_and_its_arguments():
    seen = []
    register_checker("spy", lambda text, limit=0: (seen.append((text, limit)) is None, "seen"))
    register_checker("vowels", lambda text: sum(map(text.count, "aeiou")))
    assert found(" a\r\ne\u0301 ", check="spy", limit=3).detail == "seen"
    assert seen == [(" a\r\ne\u0301 ", 3)]
    assert found("a\nbee", check="vowels", scope="last line", exactly=2).holds
    with pytest.raises(PolicyError, match="do not fit `spy`"):
        found("", check="spy", limt=3)
    with pytest.raises(PolicyError, match="built-in"):
        register_checker("words", len)


@pytest.mark.parametrize("function", [lambda text: "no", lambda text: 3, lambda text: 1 / 0])
def test_a_faulty_checker_never_passes(function):
    register_checker("faulty", function)
    with pytest.raises(PolicyError, match="the checker `faulty`"):
        found("text", check="faulty")
