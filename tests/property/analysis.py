"""Compares with brute force: `python -m tests.property.analysis diff --policies 1000 --seed 1`."""

import random
import sys
from collections import Counter

import click

from asp_policy import Policy, PolicyError
from tests.oracle.analysis import Behaviour, applies, edited, mutant
from tests.oracle.core_policies import core_policy
from tests.oracle.number_policies import number_policy

MUTANTS_PER_POLICY = 4


def _spec(rng):
    return rng.choice([core_policy, core_policy, number_policy])(rng)


def _is_exhaustive(spec):
    """Whether brute force tries every case, or one like it."""
    return all(kind.kind not in ("table", "date") for kind in spec.inputs.values())


def _status(conduct):
    return conduct.status if conduct else "excluded"


def diff_errors(old, new, result):
    both = [(old.cases[case], new.cases[case]) for case in old.cases.keys() & new.cases.keys()]
    expected = {"scope"} if old.cases.keys() != new.cases.keys() else set()
    expected |= {"breaking" for a, b in both if a.status != b.status}
    sound = [(a, b) for a, b in both if a.worlds and b.worlds]
    expected |= {name for name in old.names for a, b in sound if old.values(a, name) != new.values(b, name)}
    reported = {item["output"] or item["kind"] for item in result["differences"]}
    if expected - reported:
        yield f"it misses {sorted(expected - reported)}"
    if old.cases != new.cases and result["equivalent"] is not False:
        yield "it misses a difference"
    if result["equivalent"] is not (False if reported else None if result["reason"] else True):
        yield "its verdict does not follow from the rest"
    if result["reason"] and _is_exhaustive(old.spec) and not old.spec.beyond:
        yield "it leaves something unsettled"
    for item in result["differences"]:
        a, b = old.on(item["facts"]), new.on(item["facts"])
        if item["kind"] in ("scope", "breaking"):
            real = _status(a) == item["old"] != item["new"] == _status(b)
        elif item["kind"] == "value":
            values = [side.values(conduct, item["output"]) for side, conduct in ((old, a), (new, b))]
            read = old.spec.outputs[item["output"]].output_from_json
            real = all(values) and values[0] != values[1]
            for some, told in zip(values, (item["old"], item["new"]), strict=True):
                real = real and (isinstance(told, dict) if len(some) > 1 else some == {read(told)})
        else:
            real = a.worlds != b.worlds and item["old"] != item["new"]
        if not real:
            yield f"its case for {item['output'] or item['kind']} is wrong"


def run_diff(seed, counts):
    rng = random.Random(f"diff/{seed}")
    spec = _spec(rng)
    old, policy = Behaviour(spec), Policy.parse(spec.text)
    for _ in range(MUTANTS_PER_POLICY):
        other = mutant(spec, rng)
        try:
            changed = Policy.parse(other.text)
        except PolicyError:  # it lost a predicate's last rule, or became unsafe
            continue
        result = policy.diff(changed).to_dict()
        counts[f"equivalent {result['equivalent']}"] += 1
        counts.update(item["kind"] for item in result["differences"])
        for problem in diff_errors(old, Behaviour(other), result):
            yield f"diff {seed}: {problem}\n{spec.text}\n{other.text}\n{result}"


def _shows(brute, code, name, conduct):
    if code in ("conflict", "fault"):
        return conduct.faulty if code == "fault" else conduct.status == "conflict"
    values = brute.values(conduct, name)
    return len(values) > 1 if code == "many-worlds" else None in values


def _units(spec):
    """What `lint` judges as one, by its line: a statement, or all the plain facts of a rule."""
    lines = spec.text.splitlines()
    rules = sorted(spec.rules, key=lambda rule: not rule.name.startswith("line_"))
    line = len(spec.inputs) + len(spec.outputs) + len(spec.background)
    units = {}
    for rule in rules:
        line += not rule.name.startswith("line_")
        first_fact = None
        for statement in rule.statements:
            line += 1
            assert lines[line - 1] == str(statement)
            is_fact = not statement.body and [statement.head] == [str(atom) for atom in statement.atoms]
            first_fact = first_fact or (line if is_fact else None)
            units.setdefault(first_fact if is_fact else line, []).append(statement)
    return units


def lint_errors(spec, findings):
    brute, exact = Behaviour(spec), _is_exhaustive(spec)
    unchecked = [item for item in findings if item["code"] == "unchecked"]
    if unchecked and exact and not spec.beyond:
        yield "it leaves something unchecked"
    exact = exact and not unchecked

    def of(*codes):
        return [item for item in findings if item["code"] in codes]

    scalars = [name for name, kind in spec.outputs.items() if kind.kind not in ("bool", "set", "table")]
    asked = [("conflict", None), ("fault", None), *(("many-worlds", name) for name in spec.outputs)]
    for code, name in asked + [("no-value", name) for name in scalars]:
        told = [item for item in of(code) if name in (None, item["name"])]
        if not told and any(_shows(brute, code, name, conduct) for conduct in brute.cases.values()):
            yield f"it misses {code} {name}"
        for example in (item["example"] for item in told):
            if brute.cases if example is None else not _shows(brute, code, name, brute.on(example)):
                yield f"its case for {code} {name} is wrong"
    unused = {item["name"] for item in of("unused-input")}
    if not brute.ignores(unused):
        yield "an unused input matters"
    yield from (
        f"it misses that {n} is unused"
        for n in spec.inputs
        if exact and n not in unused and brute.ignores({n, *unused})
    )
    idle = {item["line"]: item["code"] for item in of("dead-rule", "redundant-rule")}
    for line, unit in _units(spec).items():
        without = edited(spec, lambda each, unit=unit: [] if any(each is s for s in unit) else [each])
        needless = (line in idle or exact) and Behaviour(without).cases == brute.cases
        if needless != (line in idle) and not (idle.get(line) == "dead-rule" and of("fault")):
            yield f"line {line} is {'not ' * (not needless)}needless"
        elif line in idle and unit[0].head and " : " not in unit[0].head:
            fires = applies(spec, unit[0])
            # A rule that the domain reads does its work in cases that have no answer set too.
            in_domain = any(rule.on_inputs and unit[0] in rule.statements for rule in spec.rules)
            if fires == (idle[line] == "dead-rule") and (
                fires or (exact and not of("fault") and not in_domain)
            ):
                yield f"line {line} is {'not ' * fires}dead"


def run_lint(seed, counts):
    spec = _spec(random.Random(f"lint/{seed}"))
    findings = Policy.parse(spec.text).lint().to_dict()["findings"]
    counts.update(item["code"] for item in findings)
    for problem in lint_errors(spec, findings):
        yield f"lint {seed}: {problem}\n{spec.text}\n{findings}"


@click.command()
@click.argument("command", type=click.Choice(["lint", "diff"]))
@click.option("--policies", default=200, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Policies get the seeds SEED/0, SEED/1 and so on.")
def main(command, policies, seed):
    """Prints each disagreement with brute force, and then the counts."""
    counts = Counter(disagreements=0)
    for index in range(policies):
        try:
            problems = list({"lint": run_lint, "diff": run_diff}[command](f"{seed}/{index}", counts))
        except PolicyError as failure:
            problems = [f"{command} {seed}/{index}: {failure}"]
        counts.update(policies=1, disagreements=len(problems))
        for problem in problems:
            click.echo(problem + "\n")
    for name, count in sorted(counts.items()):
        click.echo(f"{count:8}  {name}")
    sys.exit(1 if counts["disagreements"] else 0)


if __name__ == "__main__":
    main()
