"""Every step of `why`, on seeded random policies, against stock clingo and brute force."""

import random
import re
from collections import Counter
from copy import deepcopy

import clingo.ast
import pytest

from asp_policy import Policy, PolicyError
from tests.oracle import stock
from tests.oracle.consequences import tricky_programs, worlds_of
from tests.oracle.core_policies import core_policy
from tests.oracle.number_policies import number_policy
from tests.oracle.programs import random_program
from tests.oracle.queries import random_query
from tests.oracle.spec import Query
from tests.oracle.worksheets import is_fact, problems
from tests.property.suites import small_oracle
from tests.seeds import seeds


def check_annotated(generate, seed, counts):
    rng = random.Random(f"why {seed}")
    oracle = small_oracle(generate, rng)
    spec, policy = oracle.spec, Policy.parse(oracle.spec.text)
    rules = {rule.name: "\n".join(map(str, rule.statements)) for rule in spec.rules}
    background = " ".join(f"{fact}." for fact in spec.background)
    derived = sorted({head.name for rule in spec.rules for s in rule.statements for head in s.atoms})
    for _ in range(4):
        query = random_query(rng, oracle, tries=1)
        name, facts = rng.choice(derived + list(spec.outputs)), spec.to_json(query.facts)
        given = query.given and query.given.text
        context = f"{spec.text}\nwhy({name!r}, {facts}, {given!r})"
        verdict = oracle.verdict(Query(query.facts, query.given, None))
        try:
            answer = policy.why(name, facts, given)
        except PolicyError as error:
            assert verdict == "error" and error.diagnostics[0].code == "fault", context
            continue
        result = answer.to_dict()
        counts[result["status"]] += 1
        counts.update(step["kind"] for step in result["steps"])
        assert answer.text(None) and str(answer)
        if result["status"] == "undecided":
            assert spec.beyond or spec.table not in facts, context
        else:
            assert (result["status"] == "inconsistent") == (verdict == "inconsistent"), context
        if not result["steps"]:
            continue
        shown = {key: spec.inputs[key].from_json(value) for key, value in (result["case"] or facts).items()}
        inputs = stock.fixed_inputs(spec, shown)
        assert not list(problems(result, stock.program(spec, spec.rules), rules, inputs, background)), context
        check_made_up(spec, query.facts, shown, result, context)
        if given:
            assert policy.verdict(given, result["case"] or facts) in ("valid", "open"), context
        if name in spec.outputs and result["status"] != "undecided":
            decided = policy.decide(facts, given)
            if decided.status != "undecided":
                output = decided.outputs[name]
                assert result["status"] == (decided.status if output["settled"] else "open"), context
                assert output.get("value", result["value"]) == result["value"], context


def check_made_up(spec, supplied, shown, result, context):
    known = {name: value for name, value in spec.cells(supplied).items() if value is not None}
    assert known.items() <= spec.cells(shown).items(), context
    for step in result["steps"]:
        name = step["atom"].partition("(")[0]
        assert (step["kind"] in ("fact", "example")) == (name in spec.inputs), context
        assert (step["kind"] == "example") == bool(step["made_up"]), context
        assert known.keys().isdisjoint(step["made_up"]), context
        if step["kind"] == "fact":
            row = re.match(r"\w+\((\d+),", step["atom"]) if name == spec.table and step["holds"] else None
            cells = [cell for cell in spec.cells(shown) if row and cell.startswith(f"{name}[{row[1]}].")]
            assert known.keys() >= {name, *cells}, context


def check_program(text, worlds, rng, counts):
    """A rule with no name goes by its line, so each statement stands on a line of its own."""
    try:
        policy = Policy.parse(text)
        is_sound = policy.decide().status == "ok"
    except PolicyError:
        is_sound = False
    if not is_sound:  # stock clingo knows no faults
        return
    lines = text.splitlines()
    constants = " ".join(line for line in lines if line.startswith("#const"))
    stated = {
        f"line_{at}": line for at, line in enumerate(lines, 1) if not line.startswith(("#const", "#show"))
    }
    rules = {name: constants + code for name, code in stated.items()}
    background = constants + " ".join(filter(is_fact, stated.values()))
    atoms = sorted({atom for world in worlds for atom in world}, key=str)
    names = [name for name, _ in atoms] + [f"{n}({','.join(map(str, a))})" for n, a in atoms if a]
    for name in rng.sample(names, min(3, len(names))):
        answer = policy.why(name)
        result, context = answer.to_dict(), f"{text}\nwhy({name!r})"
        counts[result["status"]] += 1
        counts.update(step["kind"] for step in result["steps"])
        counts["loops"] += any(step["loops"] for step in result["steps"])
        assert result["status"] in ("ok", "open") and answer.text(None), context
        if not any(step["atom"].startswith("#show") for step in result["steps"]):
            assert not list(problems(result, text, rules, background=background)), context


@pytest.mark.parametrize("generate", [core_policy, number_policy])
@pytest.mark.parametrize("chunk", seeds(1))
def test_annotated_policies(generate, chunk):
    counts = Counter()
    for index in range(12):
        check_annotated(generate, f"{chunk}/{index}", counts)
    assert all(counts[kind] for kind in ("ok", "open", "fact", "example", "derived", "failed"))


def program_with_worlds(rng):
    while not (worlds := worlds_of(text := random_program(rng))):
        pass
    return text, worlds


@pytest.mark.parametrize("chunk", seeds(1))
def test_plain_programs(chunk):
    counts = Counter()
    for index in range(30):
        rng = random.Random(f"why {chunk}/{index}")
        check_program(*program_with_worlds(rng), rng, counts)
    assert all(counts[kind] for kind in ("ok", "open", "data", "derived", "chosen", "failed"))


def test_tricky_programs():
    counts = Counter()
    for program in tricky_programs():
        statements = []
        clingo.ast.parse_string(program, statements.append, logger=lambda *_: None)
        text = "\n".join(map(str, statements[1:]))  # after `#program base.`
        if worlds := worlds_of(text):
            check_program(text, worlds, random.Random(0), counts)
    assert counts["derived"] and counts["loops"]


RULES = {
    "subtotal": "subtotal(S) :- S = #sum { A,R : item(R,A), not void(R) }.",
    "void": "void(R) :- item(R,A), A > 100.",
    "small": "discount(0) :- subtotal(S), S < 50.",
    "large": "discount(5) :- subtotal(S), S >= 50.",
    "member": "waived :- member.",
    "total": "total(S - D) :- subtotal(S), discount(D), not waived.",
}
INPUTS = "item(1,30). item(2,40). item(3,500)."


def _step(steps, atom):
    return next(step for step in steps if step["atom"] == atom)


def _drop_use(steps, atom, used):
    _step(steps, atom)["uses"].remove(steps.index(_step(steps, used)))


PLANTED = {
    "a wrong number": lambda steps: _step(steps, "total(65)").update(atom="total(66)"),
    "a wrong rule": lambda steps: _step(steps, "discount(5)").update(rule="small"),
    "a lost term": lambda steps: _drop_use(steps, "subtotal(70)", "item(2,40)"),
    "a lost exception": lambda steps: _drop_use(steps, "subtotal(70)", "void(3)"),
    "a later step": lambda steps: _step(steps, "void(3)")["uses"].append(len(steps) - 1),
    "an invented fact": lambda steps: _step(steps, "member").update(holds=True),
    "a rule for a fact": lambda steps: _step(steps, "discount(5)").update(rule=None, uses=[]),
    "an unexplained absence": lambda steps: _step(steps, "waived").update(
        rule=None, uses=[], kind="underived"
    ),
}


@pytest.mark.parametrize("plant", PLANTED.values(), ids=PLANTED)
def test_a_planted_wrong_step_is_caught(plant):
    declared = "%@ input item: table(amount: int)\n%@ input member: bool\n%@ output total: int\n"
    policy = Policy.parse(declared + "".join(f"%@ rule {name}\n{code}\n" for name, code in RULES.items()))
    result = policy.why("total", {"item": [{"amount": n} for n in (30, 40, 500)], "member": False}).to_dict()
    program, wrong = "\n".join(RULES.values()), deepcopy(result)
    plant(wrong["steps"])
    assert not list(problems(result, program, RULES, INPUTS))
    assert list(problems(wrong, program, RULES, INPUTS))
