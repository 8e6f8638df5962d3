"""Which questions are asked, and when they stop, against brute force."""

import json
import random
from dataclasses import replace
from itertools import product

import pytest

from asp_policy import Interview, Policy, PolicyError
from asp_policy._interview.results import status_of
from asp_policy._policy import engine_of
from asp_policy._queries import next_questions as planner
from asp_policy.oracles import Answers
from tests.interview.graphs import (
    NO_DATA,
    REAL,
    expected_cost,
    left_to_right,
    optimum,
    predicates,
    random_graph,
    rows_of,
)
from tests.oracle.brute import BruteForce
from tests.oracle.core_policies import core_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.queries import random_query
from tests.seeds import seeds

real = pytest.mark.skipif(not REAL.exists(), reason=NO_DATA)


@pytest.fixture(params=["table", "solver"])
def means(request, monkeypatch):
    """Small policies take the way of large ones too."""
    if request.param == "solver":
        monkeypatch.setattr(planner, "_MOST_CELLS", 0)


def lp(rules, outputs="ok: bool", **inputs):
    lines = [f"%@ input {name}: {kind}" for name, kind in inputs.items()]
    return Policy.parse("\n".join([*lines, *(f"%@ output {o}" for o in outputs.split("; ")), rules]))


def bools(rules, names, outputs="ok: bool"):
    return lp(rules, outputs, **dict.fromkeys(names, "bool"))


def asked(policy, answers, claim="ok", **options):
    result = Interview(policy, claim, **options).run(Answers(answers))
    return [entry.name for entry in result.asked], result.result.verdict if claim else result.result.status


def useful(rows, known, unknown, outcomes):
    """The predicates that can change what is reported, if those in `unknown` stay so."""
    askable = [name for name in rows[0][0] if name not in known and name not in unknown]
    reports = {}
    for facts, reached in rows:
        if known.items() <= facts.items():
            report = reports.setdefault(tuple(facts[name] for name in askable), set())
            report.update((outcome, outcome in reached) for outcome in outcomes)
    return {
        name
        for at, name in enumerate(askable)
        if any(report != reports[(*key[:at], not key[at], *key[at + 1 :])] for key, report in reports.items())
    }


def audit(policy, claim, rows, answers):
    """Fails on a question in vain, an early stop or a wrong result."""
    outcomes = [claim] if claim else list(engine_of(policy).model.outputs)
    interview, known, unknown = Interview(policy, claim), {}, set()
    while questions := interview.questions():
        for question in questions[::-1]:  # those that come together are needed in any order
            assert question.name in useful(rows, known, unknown, outcomes)
            interview.answer(question, value := answers[question.name])
            if value is None:
                unknown.add(question.name)
                break
            known[question.name] = value
    assert not useful(rows, known, unknown, outcomes)
    return interview.result().result


@real
@pytest.mark.parametrize("claim", [None, "approved", "manual_review", "denied"])
def test_no_question_in_vain_and_no_early_stop_on_the_real_truth_table(claim):
    policy = Policy.load(REAL / "underwriting.srg")
    lines = map(json.loads, (REAL / "underwriting-truth-table.jsonl").read_text().splitlines())
    rows = [(line["facts"], {line["outcome"]}) for line in lines]
    assert len(rows) == 256
    outcomes = [claim] if claim else ["approved", "manual_review", "denied"]
    audited = set()
    for facts, reached in rows:
        result = Interview(policy, claim).run(Answers(facts))
        if claim:
            assert result.result.verdict == ("valid" if claim in reached else "invalid")
        else:
            assert result.result.outputs == {o: {"settled": True, "value": o in reached} for o in outcomes}
        way = tuple((entry.name, entry.value) for entry in result.asked)
        if way not in audited:
            audited.add(way)
            assert all(name in useful(rows, dict(way[:at]), (), outcomes) for at, (name, _) in enumerate(way))
            assert not useful(rows, dict(way), (), outcomes)


@pytest.mark.parametrize("seed", seeds(5))
def test_no_question_in_vain_and_no_early_stop_with_unknown_answers(seed, means):
    rng = random.Random(seed)
    policy = random_graph(rng, 7)
    rows = rows_of(policy)
    for claim in None, "o0", None, "o1":
        answers = {name: rng.choice([True, False, True, False, None]) for name in predicates(policy)}
        result = audit(policy, claim, rows, answers)
        if claim:
            assert result.verdict == policy.verdict(claim, answers)


def extents(result):
    return {name: output | {"missing": None} for name, output in result.outputs.items()}


def audit_rules(seed, make):
    """On a generated clingo policy, with any type, constraint, choice or fault. Counts the questions."""
    rng = random.Random(seed)
    spec = make(rng)
    policy, oracle, count = Policy.parse(spec.text), BruteForce(spec), 0
    for _ in range(4):
        query = random_query(rng, oracle)
        whole = oracle.assignment(rng)
        facts = whole
        for cell in spec.cells(whole):
            facts = spec.without(facts, cell) if cell != spec.table and rng.random() < 0.2 else facts
        claim, given = query.claim and query.claim.text, query.given and query.given.text
        answers, known = spec.to_json(facts), {}
        judge = policy.decide if claim is None else lambda *case, claim=claim: policy.check(claim, *case)
        try:
            full = judge(answers, given)
            result = Interview(policy, claim, given=given).run(Answers(answers))
        except PolicyError as problem:
            assert problem.diagnostics[0].code == "fault"
            continue
        if status_of(full) == "inconsistent":
            assert status_of(result.result) not in ("valid", "ok"), seed
        if not oracle.scope(replace(query, facts=whole)):
            continue
        for entry in result.asked:
            if entry.value is None or not judge(known, given).missing:  # the rest only confirm
                break
            assert entry.name in [item.name for item in judge(known, given).missing], (seed, entry.name)
            known[entry.name] = entry.value
        count += len(result.asked)
        if claim and full.verdict in ("valid", "invalid"):
            assert result.result.verdict == full.verdict == oracle.verdict(replace(query, facts=facts)), seed
        elif not claim and full.status == "ok":
            assert extents(result.result) == extents(full), seed
            assert result.result.status == "ok", seed
    return count


@pytest.mark.parametrize("make", [core_policy, number_policy])
def test_generated_rules_ask_only_what_is_missing_and_reach_the_result_of_all_the_facts(make, means):
    assert sum(audit_rules(seed, make) for seed in range(6)) > 10


@pytest.mark.parametrize("seed", seeds(2))
def test_the_order_is_optimal_for_costs_and_likelihoods(seed):
    rng = random.Random(seed)
    policy = random_graph(rng, 6)
    costs = {name: rng.choice([1, 2, 10]) for name in predicates(policy)}
    chances = {name: rng.choice([0.1, 0.5, 0.8]) for name in predicates(policy)}
    best = optimum([reached for _, reached in rows_of(policy)], costs.values(), chances.values())
    interview = Interview(policy, costs=costs, likelihoods=chances)
    assert expected_cost(interview, costs, chances) == pytest.approx(best)


def test_the_heuristic_is_optimal_on_alternatives_that_share_nothing(monkeypatch):
    monkeypatch.setattr(planner, "_MOST_STATES", 0)
    policy = bools("ok :- a, b, not c. ok :- d, e. ok :- f.", "abcdef")
    costs = dict(zip("abcdef", [3, 1, 2, 1, 5, 9], strict=True))
    chances = dict(zip("abcdef", [0.9, 0.5, 0.3, 0.2, 0.6, 0.4], strict=True))
    results = [(a and b and not c) or (d and e) or f for a, b, c, d, e, f in product([False, True], repeat=6)]
    interview = Interview(policy, "ok", costs=costs, likelihoods=chances)
    best = optimum(results, costs.values(), chances.values())
    assert expected_cost(interview, costs, chances) == pytest.approx(best)


def test_a_large_policy_gets_the_right_outcomes():
    rng = random.Random(1)
    policy = random_graph(rng, 80)
    facts = {name: rng.random() < 0.5 for name in predicates(policy)}
    reached, read = left_to_right(policy, facts)
    result = Interview(policy).run(Answers(facts))
    assert result.result.outputs == {o: {"settled": True, "value": o in reached} for o in ("o0", "o1", "o2")}
    assert len(result.asked) <= len(read)


def test_what_cancels_out_is_not_asked(means):
    assert asked(bools("ok :- a, b. ok :- not a, b.", "ab"), {"a": True, "b": True}) == (["b"], "valid")


def test_after_unknown_it_tries_another_way_and_no_hopeless_one(means):
    assert asked(bools("ok :- a. ok :- b.", "ab"), {"b": True}) == (["a", "b"], "valid")
    assert asked(bools("ok :- a, not b. ok :- not a, b.", "ab"), {"b": True}) == (["a"], "open")


def test_after_unknown_it_goes_on_while_an_output_can_be_narrowed(means):
    policy = bools("x(p) :- a. x(q) :- not a, b. x(q) :- not a, c.", "abc", "x: enum(p, q)")
    result = Interview(policy, facts={"b": False}).run(Answers({"c": True}))
    assert result.result.outputs["x"]["possible"] == ["p", "q"]
    policy = bools("x(p) :- a, b. x(q) :- a, not b. x(q) :- not a, c.", "abc", "x: enum(p, q)")
    assert Interview(policy).run(Answers({"c": True})).result.outputs["x"]["possible"] == ["p", "q"]


def test_a_domain_constraint_is_another_way(means):
    policy = bools("ok :- a.\n%@ domain same\n:- a, not b. :- b, not a.", "ab")
    assert asked(policy, {"a": False, "b": False}) == (["a"], "invalid")
    assert asked(policy, {"a": False, "b": False}, costs={"a": 5}) == (["b"], "invalid")
    assert asked(policy, {"a": False}, costs={"a": 5}) == (["b", "a"], "invalid")


def test_given_and_initial_facts_spare_questions(means):
    policy = lp("ok :- n(N), N > 10, a, b.", n="int", a="bool", b="bool")
    assert asked(policy, {"b": False}, facts={"a": True}, given="n > 20") == (["b"], "invalid")
    assert asked(policy, {"b": True}, facts={"a": True}, given="n > 20") == (["b", "n"], "valid")
    assert asked(policy, {}, facts={"n": 1}, given="n > 20") == ([], "inconsistent")


@pytest.mark.parametrize("claim", ["ok", None])
@pytest.mark.parametrize(
    ("kind", "body", "good", "bad"),
    [
        ("bool", "a, x", False, True),
        ("enum(p, q)", "x(q)", "p", "q"),
        ("set(p, q)", "x(p), x(q)", ["p"], ["p", "q"]),
        ("int 0..", "x(N), N > 100", 100, 101),
        ("string", 'x("p")', "q", "p"),
        ("table(n: int)", "x(_, N), N > 5", [{"n": 5}], [{"n": 6}]),
        ("table(n: int)", "x(R, _), R > 2", [{"n": 1}] * 2, [{"n": 1}] * 3),
        ("table(n: int)", "x(R, N), x(S, N), R < S", [{"n": 1}, {"n": 2}], [{"n": 1}] * 2),
    ],
)
def test_no_yes_while_an_answer_could_break_a_domain_constraint(claim, kind, body, good, bad):
    policy = lp(f"ok :- a. odd :- {body}.\n%@ domain sane\n:- odd.", a="bool", x=kind, spare="bool")
    for value, outcome in (good, "valid" if claim else "ok"), (bad, "inconsistent"):
        names, result = asked(policy, {"a": True, "x": value}, claim)
        assert result == outcome and "spare" not in names


@pytest.mark.parametrize("rule", ["ok :- n(N), N > 10.", "t(1..N) :- n(N). ok :- t(7)."])
def test_nor_while_one_could_break_what_is_given(rule):
    policy = lp(rule, n="int 0..")
    assert asked(policy, {"n": 1}, given="n > 20 and n < 30") == (["n"], "inconsistent")


def test_a_domain_constraint_that_cannot_break_costs_no_question():
    policy = bools("ok :- not a.\n%@ domain sane\n:- a, b.", "ab")
    assert asked(policy, {"a": False, "b": True}) == (["a"], "valid")


def test_a_way_to_break_is_asked_about(means):
    policy = bools("ok. :- a.", "ab")
    assert asked(policy, {"a": False}) == (["a"], "valid")
    assert asked(policy, {"a": True}) == (["a"], "inconsistent")
    assert asked(policy, {"a": False}, None) == (["a"], "ok")


def test_a_choice_of_the_policy_is_not_asked_about():
    policy = bools("{ ok } :- a. ok :- b, not a. { other } :- c.", "abc")
    assert asked(policy, {"a": True, "b": True, "c": True}) == (["a"], "open")


def test_a_violation_that_a_choice_avoids_is_not_asked_about():
    assert asked(bools("ok. { c }. :- c, a.", "a"), {"a": True}, None) == ([], "ok")


@pytest.mark.parametrize("kind", ["int 0..3", "int", "string"])
def test_an_input_that_an_output_repeats_is_asked_for(kind, means):
    policy = lp("y(X) :- x(X).", f"y: {kind}", x=kind)
    assert asked(policy, {"x": "two" if kind == "string" else 2}, None) == (["x"], "ok")


def test_an_unknown_number_leaves_only_the_questions_that_can_outweigh_it():
    policy = lp("ok :- x(X), y(Y), X + Y > 5000.", x="int 0..9000", y="int 0..3000")
    assert asked(policy, {"y": 1}, costs={"y": 9}) == (["x"], "open")
    assert asked(policy, {"x": 6000}, costs={"x": 9}) == (["y", "x"], "valid")


def test_a_table_comes_first_and_then_only_the_cells_that_matter():
    policy = lp(
        "bad :- items(_, meal, A), A > 50. ok :- not bad.",
        items="table(kind: enum(meal, taxi), amount: int 0..)",
        spare="table(n: int)",
    )
    answers = {"items": [{"kind": "taxi"}, {"kind": "meal"}], "items[2].amount": 20, "spare": []}
    assert asked(policy, answers) == (["items", "items[2].amount"], "valid")


def test_a_table_that_no_longer_matters_is_not_asked():
    tables = dict.fromkeys(["first", "second"], "table(n: int)")
    policy = lp("ok :- a, first(_, 1). ok :- not a, second(_, 1).", a="bool", **tables)
    assert asked(policy, {"second": [{"n": 1}]}, facts={"a": False}) == (["second"], "valid")


def test_after_an_unknown_table_it_tries_another_way():
    policy = lp("ok :- rows(_, 1). ok :- a.", rows="table(n: int)", a="bool")
    assert asked(policy, {"a": True}, costs={"a": 9}) == (["rows", "a"], "valid")


def test_what_is_beyond_exact_reasoning_is_asked_for():
    policy = lp("t(1..N) :- n(N). ok :- t(7).", n="int 0..", a="bool")
    assert policy.verdict("ok") == "undecided"
    assert asked(policy, {"n": 9}) == (["n"], "valid")
    assert asked(policy, {}) == (["n"], "undecided")


def test_a_limit_never_gives_a_verdict():
    policy = bools("ok :- a, b.", "abc")
    assert asked(policy, {"a": True, "b": True}, timeout=1e-9) == (["a", "b"], "undecided")


@pytest.mark.parametrize(
    ("kind", "rule", "rare", "likely"),
    [
        ("enum(p, q, r)", "x(p)", {"p": 0.1}, {"p": 0.9}),
        ("set(p, q)", "x(p)", {"p": 0.1}, {"p": 0.9, "q": 0.9}),
        ("int", "x(N), N > 5", {1: 0.9}, {"7": 0.9}),
        ("string", 'x("p")', {"other": 0.9}, {"p": 0.9}),
        ("date", 'x(D), D > @date("2026-01-01")', {"2020-01-01": 0.9}, {"2027-01-01": 0.9}),
    ],
)
def test_likelihoods_of_every_type_steer_the_order(kind, rule, rare, likely, means):
    policy = lp(f"ok :- a, {rule}.", a="bool", x=kind)
    firsts = [Interview(policy, "ok", likelihoods={"x": p}).questions()[0].name for p in (rare, likely)]
    assert firsts == ["x", "a"]


def test_questions_come_together_only_if_none_can_spare_another():
    def names(policy, claim, **options):
        return [question.name for question in Interview(policy, claim).questions(**options)]

    assert names(bools("ok :- a, b, c.", "abc"), "ok") == ["a"]
    assert names(bools("ok :- a, b, c.", "abc"), "ok", speculate=1) == ["a", "b"]
    assert names(bools("ok :- a, b. ok :- a, c. ok :- b, c.", "abc"), "ok") == ["a", "b"]
    assert names(bools("x :- a, b. y :- c, d.", "abcd", "x: bool; y: bool"), None) == ["a", "c"]


def test_a_complete_record_has_every_question_on_the_branches_reached():
    lines = [f'predicate {name}: "?"' for name in "abcdef"] + ['outcome ok: "Yes"', 'outcome other: "No"']
    lines += ["define both: all(b, c)", "path one: any(a, both) => d => ok", "path two: a !=> e => ok"]
    policy = Policy.parse("\n".join([*lines, "path three: f => other"]), language="srg")
    facts = dict.fromkeys("abcdef", True)
    assert asked(policy, facts, complete=True) == (["a", "b", "c", "d"], "valid")
    assert asked(policy, facts, None, complete=True) == (["a", "b", "c", "d", "f"], "ok")
    assert asked(bools("ok :- a. ok :- b.", "abc"), {"a": True}, complete=True) == (["a", "b"], "valid")
