"""Verdicts and their reasons against a plain evaluator, and clashes against real texts."""

import itertools
import random

import pytest

from asp_policy import Constraints, follows, repair
from asp_policy._base.limits import Budget
from asp_policy._follows.logic import domain_rules
from tests.seeds import seeds

NAMES = "abcd"
STATES = {
    "holds": {"check": "words", "at_least": 1},
    "fails": {"check": "words", "at_least": 9},
    "absent": {"check": "words", "at_least": 1, "scope": "paragraph 5"},
    "unknown": {"check": "judge", "criterion": "It is polite."},
}


def random_formula(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(NAMES)
    operator = rng.choice(["not", "and", "or", "implies", "iff"])
    return (operator, *(random_formula(rng, depth - 1) for _ in range(1 if operator == "not" else 2)))


def written(formula):
    if isinstance(formula, str):
        return formula
    operator, *parts = formula
    return (
        f"not {written(parts[0])}" if operator == "not" else f"({f' {operator} '.join(map(written, parts))})"
    )


def truth(formula, states):
    """1, 0, or a half where a scope is absent: Kleene's logic, in which only 1 passes."""
    if isinstance(formula, str):
        return {"holds": 1, "fails": 0, "absent": 0.5}[states[formula]]
    a, b = (truth(part, states) for part in (formula[1], formula[-1]))
    both = max(min(a, b), min(1 - a, 1 - b))
    return {"not": 1 - a, "and": min(a, b), "or": max(a, b), "implies": max(1 - a, b), "iff": both}[
        formula[0]
    ]


def outcomes(formula, states, kept):
    options = [
        [state]
        if name in kept and state != "unknown"
        else ["holds", "fails", *["absent"] * (state == "absent")]
        for name, state in states.items()
    ]
    return {truth(formula, dict(zip(states, it, strict=True))) == 1 for it in itertools.product(*options)}


@pytest.mark.parametrize("seed", seeds(2))
def test_random_formulas(seed):
    rng = random.Random(seed)
    for _ in range(20):
        formula = random_formula(rng, 3)
        states = {
            name: rng.choice(list(STATES))
            for name in NAMES
            if name in written(formula).replace("(", " ").replace(")", " ").split()
        }
        # A keyword of its own keeps each constraint independent of the rest.
        own = {
            name: {"check": "occurrences", "text": name} if state != "unknown" else {}
            for name, state in states.items()
        }
        entries = [{"id": name, **STATES[state], **own[name]} for name, state in states.items()]
        result = follows(Constraints.of({"constraints": entries, "formula": written(formula)}), "a b c d")
        if outcomes(formula, states, ()) == {False}:
            assert result.verdict == "inconsistent"
            continue
        possible = outcomes(formula, states, NAMES)
        assert result.verdict == (
            "open" if len(possible) == 2 else "valid" if True in possible else "invalid"
        )
        if result.verdict == "invalid":
            assert outcomes(formula, states, result.broken) == {False}
            assert all(True in outcomes(formula, states, set(result.broken) - {it}) for it in result.broken)


def of(*entries, formula=None):
    return Constraints.of({"constraints": entries, "formula": formula})


@pytest.mark.parametrize(
    "scope", ["paragraph 5", "each bullet", "any bullet", "$.a", ["each line", "sentence 2"]]
)
@pytest.mark.parametrize("formula", ["c1", "not c1", "c1 or not c1", "c1 iff c1"])
def test_a_scope_that_selects_nothing_fails_negated_or_not(scope, formula):
    result = follows(of({"scope": scope, "check": "excludes", "keywords": "x"}, formula=formula), "{}")
    assert (result.verdict, result.constraints[0].holds) == ("invalid", False)
    assert result.constraints[0].detail.startswith("there is no ")


def test_precedence_and_constraints_that_the_formula_leaves_out():
    yes, no = ({"check": "contains", "keywords": word} for word in ("a", "z"))
    assert follows(of(yes, no, no, formula="c1 or c2 and c3"), "a")
    assert not follows(of(yes, no, no, formula="c2 implies c1 iff c3"), "a")
    assert follows(of(yes, yes, no, formula="c1 or c2"), "a").broken == ("c3",)


def test_a_soft_constraint_is_reported_and_changes_nothing():
    soft = {"check": "words", "at_least": 100, "soft": True}
    result = follows(of({"check": "words", "at_most": 5}, soft), "a")
    assert result and result.constraints[1].holds is False
    assert follows(of(soft), "a")


def words(scope=None, **comparison):
    return {"check": "words", "scope": scope, **comparison}


def has(keyword, check="contains", **more):
    return {"check": check, "keywords": keyword, **more}


def edge(check, text, **more):
    return {"check": check, "text": text, **more}


UPPER, LOWER = ({"check": "case", "case": case} for case in ("upper", "lower"))
CLASHES = [
    (words(less_than=50), words(more_than=100)),
    (words(at_least=9, at_most=5),),
    (words(less_than=0),),
    (words("each sentence", at_most=3), words("sentence 2", at_least=4)),
    (words("each line", at_most=3), words("any line", at_least=4)),
    (words("each line", at_most=3), words("each line", at_least=4)),
    (words("paragraph 2", at_least=30), words(at_most=20)),
    ({"check": "sentences", "at_least": 9}, words(at_most=5)),
    (words("paragraph 5", at_least=0), {"check": "paragraphs", "exactly": 3}),
    (has("Cat"), has("cat", "excludes")),
    (has("black cat", scope="last line"), has("cat", "excludes")),
    (has(["a", "b"], "contains_any"), has("a", "excludes"), has("b", "excludes")),
    (edge("occurrences", "cat", at_least=3), edge("occurrences", "a", whole_word=False, at_most=2)),
    (edge("ends_with", "Yes, sir"), {"check": "punctuation:no_comma"}),
    (edge("ends_with", "Bye."), edge("ends_with", "Thanks.")),
    (edge("starts_with", "Hi"), {"check": "startend:quotation"}),
    (UPPER, LOWER),
    (LOWER, has("NASA", case_sensitive=True)),
    (LOWER, {"check": "capital_words", "at_least": 1}),
    ({"check": "language", "language": "fr"}, {"check": "change_case:english_capital"}),
]


@pytest.mark.parametrize("entries", CLASHES, ids=str)
def test_a_clash_is_minimal_and_comes_before_any_attempt(entries):
    bystander = {"check": "highlights", "at_least": 1}
    result = repair(of(*entries, bystander), lambda previous: pytest.fail("it was asked to generate"))
    assert (result.verdict, result.attempts) == ("inconsistent", ())
    assert result.result.clash == tuple(f"c{at + 1}" for at in range(len(entries)))


def test_a_clash_through_the_formula():
    entries = words(at_most=5), words(at_least=50), words(exactly=20), has("x")
    assert follows(of(*entries, formula="c1 or c2"), "").clash == ("c1", "c2", "c3")
    assert follows(of(*entries, formula="c1 or c2 or c3"), "").verdict == "invalid"
    assert follows(of(words(at_least=9), words(at_least=5), formula="not c2"), "").clash == ("c1", "c2")


@pytest.mark.parametrize(
    ("entries", "response"),
    [
        ((has("cat", whole_word=False), has("cat", "excludes")), "cats"),
        ((has("cat"), has("cat", "excludes", case_sensitive=True)), "CAT"),
        ((has("cat", scope="$.a"), has("cat", "excludes")), '{"a": "\\u0063at"}'),
        ((words("any line", at_most=1), words("any line", at_least=2)), "a\nb c"),
        ((edge("ends_with", "bye"), edge("ends_with", "good bye")), "good bye"),
        ((LOWER, has("NASA")), "nasa"),
        ((has("a cat"), {"check": "keywords:forbidden_words", "forbidden_words": ["a cat"]}), "a *cat*"),
    ],
)
def test_what_only_looks_like_a_clash(entries, response):
    constraints = of(*entries)
    assert repair(constraints, lambda previous: response).response == response


def test_a_path_into_a_string_is_no_clash_with_its_not_being_json():
    not_json = {"check": "json", "allow_fence": True, "scope": "$.a"}
    constraints = of(not_json, words(["$.a", "$"], exactly=1), formula="not c1")
    assert repair(constraints, lambda previous: '{"a": "hello"}')


ATOMS = [*'aAbßé猫。  ,\n"_0İ', "ab", "SS", "e\u0301", ". ", "\n\n", "\n- "]
SCOPES = [
    None,
    None,
    None,
    "paragraph 1",
    "last line",
    "each line",
    "any line",
    "line 2",
    "each sentence",
    "any bullet",
]


def random_entry(rng, text):
    start = rng.choice([0, max(0, len(text) - 3), rng.randrange(len(text))])
    phrase = rng.choice([str, str.upper, str.lower])(text[start : start + rng.randint(1, 3)]).strip() or "a"
    flags = {"whole_word": rng.random() < 0.5, "case_sensitive": rng.random() < 0.5}
    comparison = {rng.choice(["at_least", "at_most", "exactly"]): rng.randint(0, 3)}
    counts = ["words", "sentences", "lines", "paragraphs", "bullets", "characters", "capital_words"]
    options = [
        has(phrase, rng.choice(["contains", "excludes"]), **flags),
        edge(rng.choice(["starts_with", "ends_with"]), phrase, **flags),
        edge("occurrences", phrase, **flags, **comparison),
        {"check": rng.choice(counts), **comparison},
        rng.choice(
            [
                UPPER,
                LOWER,
                {"check": "one_of", "options": phrase},
                {"check": "startend:end_checker", "end_phrase": phrase},
            ]
        ),
    ]
    return rng.choice(options) | {"scope": rng.choice(SCOPES)}


def clash_in_a_real_text(rng):
    """Demands of a text just what is true of it. Also gives the number of domain rules put to the test."""
    text = "".join(rng.choices(ATOMS, k=rng.randint(1, 8)))
    entries = [random_entry(rng, text) for _ in range(14)]
    findings = follows(of(*(entry | {"soft": True} for entry in entries)), text).constraints
    kept = [
        (entry, it.holds)
        for entry, it in zip(entries, findings, strict=True)
        if "there is no" not in it.detail
    ]
    formula = [f"{'' if holds else 'not '}c{at}" for at, (_, holds) in enumerate(kept, 1)]
    constraints = of(*(entry for entry, _ in kept), words(at_least=0), formula=formula or None)
    result = repair(constraints, lambda previous: text)
    rules = domain_rules(constraints._items, constraints._logic._uses, Budget())
    return None if result else (text, [kept[int(name[1:]) - 1] for name in result.result.clash]), len(rules)


def test_no_real_text_has_a_clash():
    clashes, sizes = zip(*(clash_in_a_real_text(random.Random(seed)) for seed in range(40)), strict=True)
    assert not any(clashes) and sum(sizes) > 400
