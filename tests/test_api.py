"""What the library promises its callers, whatever the policy."""

import dataclasses
import gc
import json
import pickle
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import pytest

import asp_policy
from asp_policy import LimitError, Policy, PolicyError, Verdict

RULES = Path(__file__).parent.parent / "rules"
CLAIMS = {"travel": "trip_approved", "mortgage": "approved"}
SUM = "%@ input x: int\n%@ input y: int\n%@ output ok: bool\nok :- x(X), y(Y), X + Y = 77."


def load(name):
    return Policy.load(RULES / f"{name}.lp")


def sample(name, case):
    return json.loads((RULES / f"{name}.{case}.json").read_text("utf-8"))


def partial_cases(name, count):
    """The sample facts, and then copies of them with some left out."""
    samples = [sample(name, case) for case in ("valid", "invalid", "open")]
    rng = random.Random(1)
    return samples + [
        {key: value for key, value in rng.choice(samples).items() if rng.random() > 0.2}
        for _ in range(count - len(samples))
    ]


@pytest.fixture(scope="module")
def travel():
    return load("travel")


def test_the_public_names():
    public = {name for name in dir(asp_policy) if not name.startswith("_")}
    assert public == {getattr(asp_policy, name).__name__ for name in asp_policy.__all__}
    page = (RULES.parent / "docs/reference/python.md").read_text("utf-8")
    assert [name for name in public if f"`{name}`" not in page] == []


def test_every_key_is_documented_and_is_an_attribute(travel):
    page = (RULES.parent / "docs/reference/verdicts.md").read_text("utf-8")
    for result in travel.check("trip_approved"), travel.decide():
        assert [key for key in result.to_dict() if f"`{key}`" not in page] == []
        assert [key for key in result.to_dict() if not hasattr(result, key)] == ["format"]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"facts": sample("travel", "valid")}, "valid"),
        ({"facts": sample("travel", "invalid")}, "invalid"),
        ({}, "open"),
        ({"given": "tenure_months > 600"}, "inconsistent"),
        ({"timeout": 1e-9}, "undecided"),
    ],
)
def test_only_valid_is_true(arguments, expected):
    verdict = load("travel").verdict("trip_approved", **arguments)
    result = load("travel").check("trip_approved", **arguments)
    assert verdict is result.verdict is Verdict(expected)
    assert verdict == str(verdict) == f"{verdict}" == json.loads(json.dumps(verdict)) == expected
    assert bool(verdict) is bool(result) is (expected == "valid")


@pytest.mark.parametrize("case", ["valid", "invalid", "open"])
def test_a_decision_is_never_true(travel, case):
    result = travel.decide(sample("travel", case))
    assert result.status == "ok"
    assert not result


@pytest.mark.parametrize("method", ["verdict", "check"])
@pytest.mark.parametrize("claim", [None, 7, b"trip_approved", ["trip_approved"], "", "trip_approved and"])
def test_bad_claims(travel, method, claim):
    with pytest.raises(PolicyError) as caught:
        getattr(travel, method)(claim)
    assert caught.value.diagnostics[0].code != "internal"


@pytest.mark.parametrize("method", ["verdict", "check", "decide"])
@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ({"facts": '{"cost_eur": 1}'}, "facts"),
        ({"facts": [("cost_eur", 1)]}, "facts"),
        ({"facts": {"cost": 1}}, "cost"),
        ({"facts": {"international": "false"}}, "international"),
        ({"facts": {"trip_approved": True}}, "trip_approved"),
        ({"given": {"cost_eur": 1}}, "given"),
        ({"given": "booking_allowed"}, "booking_allowed"),
        *(({"timeout": timeout}, "timeout") for timeout in (0, -1, float("nan"), "5", True)),
    ],
)
def test_bad_arguments(travel, method, arguments, word):
    claim = [] if method == "decide" else ["trip_approved"]
    with pytest.raises(PolicyError, match=word) as caught:
        getattr(travel, method)(*claim, **arguments)
    assert caught.value.diagnostics[0].code != "internal"


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (Policy, "Policy.load"),
        (lambda: Policy.load(0), "path"),
        (lambda: Policy.load(RULES / "absent.lp"), "absent.lp"),
        (lambda: Policy.parse(b"ok."), "string"),
        (lambda: Policy.parse('#include "travel.lp".'), "include"),
        (lambda: Policy.parse("ok.", timeout=0), "timeout"),
        (lambda: Policy.parse("ok.", memory_mb=0), "memory"),
        (lambda: Policy.parse("ok.", memory_mb=1.5), "memory"),
    ],
)
def test_bad_ways_to_make_a_policy(make, word):
    with pytest.raises(PolicyError, match=word) as caught:
        make()
    assert caught.value.diagnostics[0].code != "internal"


def test_an_error_carries_its_diagnostics_even_when_pickled():
    with pytest.raises(PolicyError) as caught:
        Policy.parse("%@ input signed: bool\n%@ output ok: bool\nok :- singed.")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert str(copy) == str(caught.value)
    (found,) = (diagnostic.to_dict() for diagnostic in copy.diagnostics)
    assert (found["severity"], found["line"], found["column"]) == ("error", 3, 7)
    assert "`signed`" in found["advice"]


def test_a_policy_tells_its_name_digest_and_warnings(travel):
    parsed = Policy.parse((RULES / "travel.lp").read_text("utf-8"))
    assert (parsed.name, parsed.digest, parsed.warnings) == ("travel", travel.digest, ())
    assert travel.decide().policy == {"name": "travel", "digest": travel.digest}
    assert [warning.severity for warning in Policy.parse("ok :- not barred.").warnings] == ["warning"]


def test_a_limit_raises_while_loading_but_not_in_a_query():
    with pytest.raises(LimitError, match="time limit"):
        Policy.load(RULES / "mortgage.lp", timeout=1e-9)
    policy, facts = load("mortgage"), sample("mortgage", "valid")
    assert "time limit" in policy.check("approved", facts, timeout=1e-9).reason
    assert policy.decide(facts, timeout=1e-9).status == "undecided"
    assert policy.check("approved", facts) == load("mortgage").check("approved", facts)


@pytest.mark.parametrize("enabled", [True, False])
def test_the_garbage_collector_is_left_as_it_was(enabled):
    (gc.enable if enabled else gc.disable)()
    try:
        assert load("travel").verdict("trip_approved") == "open"
        assert Policy.parse("n(0). n(N + 1) :- n(N).", memory_mb=1).verdict("n(3)") == "undecided"
        assert gc.isenabled() is enabled
    finally:
        gc.enable()


def empty_out(value):
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            empty_out(part)
        value.clear()


@pytest.mark.parametrize("case", ["valid", "invalid", "open"])
def test_results_are_frozen_plain_data(case):
    policy, facts = load("mortgage"), sample("mortgage", case)
    for ask in lambda: policy.check("approved", facts), lambda: policy.decide(facts):
        result = ask()
        assert facts == sample("mortgage", case)
        data, text = deepcopy(result.to_dict()), str(result)
        assert json.loads(json.dumps(data)) == data
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, bool(copy), str(copy)) == (result, bool(result), text)
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.reason = "changed"
        empty_out(result.to_dict())
        assert (result.to_dict(), str(result)) == (data, text)
        assert ask().to_dict() == data


def test_a_result_keeps_no_hold_on_the_callers_facts():
    facts = sample("mortgage", "valid")
    result = load("mortgage").check("approved", facts)
    before = result.to_dict()
    empty_out(facts)
    assert result.to_dict() == before


@pytest.mark.parametrize(("name", "count"), [("travel", 20), ("mortgage", 8)])
def test_output_does_not_depend_on_earlier_queries(name, count):
    def printed(policy, facts):
        results = policy.check(CLAIMS[name], facts), policy.decide(facts)
        return [(json.dumps(result.to_dict()), str(result)) for result in results]

    cases, used = partial_cases(name, count), load(name)
    fresh = [printed(load(name), facts) for facts in cases]
    used.check(f"not {CLAIMS[name]}", cases[0])
    assert [printed(used, facts) for facts in reversed(cases)] == fresh[::-1]


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("method", ["verdict", "check"])
@pytest.mark.parametrize(("name", "count"), [("travel", 20), ("mortgage", 8)])
def test_eight_threads_agree_with_one(name, count, method, frequent_switches):
    cases = partial_cases(name, count)
    alone, shared = getattr(load(name), method), getattr(load(name), method)
    expected = [alone(CLAIMS[name], facts) for facts in cases]
    assert {getattr(answer, "verdict", answer) for answer in expected} == {"valid", "invalid", "open"}

    def work(seed):
        order = random.Random(seed).sample(range(count), count)
        answers = {index: shared(CLAIMS[name], cases[index], timeout=600) for index in order}
        return [answers[index] for index in range(count)]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [expected] * 8


@pytest.fixture
def without_z3(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)


def test_without_z3_the_reason_says_what_to_install(without_z3):
    policy = Policy.parse(SUM)
    result = policy.check("ok")
    assert result.verdict == policy.verdict("ok") == policy.decide().status == "undecided"
    assert "Z3 is not installed" in result.reason and "`numbers` extra" in result.reason


def test_without_z3_other_queries_are_answered(without_z3):
    assert Policy.parse(SUM).check("ok", {"x": 70}).valid_if == "y = 7"
    for case in "valid", "invalid", "open":
        assert load("travel").check("trip_approved", sample("travel", case)).verdict == case
        assert load("mortgage").check("approved", sample("mortgage", case)).verdict == case


@pytest.mark.parametrize("name", asp_policy.__all__)
def test_every_public_name_imports(name):
    assert getattr(asp_policy, name).__name__ == name


def test_a_subclass_loads_and_parses_as_itself(tmp_path):
    class Own(Policy):
        pass

    (tmp_path / "p.lp").write_text("a.", "utf-8")
    assert type(Own.load(tmp_path / "p.lp")) is type(Own.parse("a.")) is Own
