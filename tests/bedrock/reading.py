"""Z3's own reading of a definition, and random definitions and queries to compare with it.

In full: python -m tests.bedrock.reading DEFINITION QUERIES, or `random` and a number of definitions.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

import z3

from asp_policy import import_bedrock

SORTS = {"bool": "Bool", "int": "Int", "real": "Real", "number": "Real"}
RELATIONS = ["=", "!=", "<", "<=", ">", ">="]


def definition(variables, *expressions, types=None):
    return {
        "version": "1.0",
        "types": [
            {"name": name, "values": [{"value": value} for value in values]}
            for name, values in (types or {}).items()
        ],
        "variables": [{"name": name, "type": kind, "description": ""} for name, kind in variables.items()],
        "rules": [{"id": f"R{n}", "expression": text} for n, text in enumerate(expressions, 1)],
    }


def imported(folder, data, **options):
    path = Path(folder) / "definition.json"
    path.write_text(json.dumps(data))
    return import_bedrock(path, **options)


def smt(value):
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return f"(- {text[1:]})" if text.startswith("-") else text


class Reading:
    """Z3 parses the expressions itself, so this shares nothing with the importer."""

    def __init__(self, data):
        self.types = {kind["name"]: [v["value"] for v in kind["values"]] for kind in data["types"]}
        self.variables = {v["name"]: SORTS.get(v["type"].lower(), v["type"]) for v in data["variables"]}
        lines = [
            f"(declare-datatypes () (({name} {' '.join(values)})))" for name, values in self.types.items()
        ]
        lines += [f"(declare-const {name} {sort})" for name, sort in self.variables.items()]
        self.script = "\n".join(lines + [f"(assert {rule['expression']})" for rule in data["rules"]])
        written = " ".join(rule["expression"] for rule in data["rules"])
        self.numbers = sorted({0, *(int(n) for n in re.findall(r"(?<![\w.])\d+", written))})
        self.context = z3.Context()

    def verdict(self, premises, claim):
        """None if Z3 cannot tell."""
        found = []
        for goal in claim, f"(not {claim})":
            solver = z3.SimpleSolver(ctx=self.context)
            solver.set("rlimit", 300_000)
            solver.from_string(self.script + "".join(f"(assert {one})" for one in [*premises, goal]))
            found.append(str(solver.check()))
        return {
            ("sat", "unsat"): "valid",
            ("unsat", "sat"): "invalid",
            ("sat", "sat"): "open",
            ("unsat", "unsat"): "inconsistent",
        }.get(tuple(found))

    def value(self, name, chance):
        sort = self.variables[name]
        if sort in self.types:
            return chance.choice(self.types[sort])
        if sort == "Bool":
            return chance.random() < 0.5
        near = chance.choice(self.numbers) * chance.choice([1, 1, 1, -1]) + chance.choice([-1, 0, 0, 1])
        return near if sort == "Int" else f"{near}.{chance.choice('00557')}"

    def claim(self, chance, depth):
        """As a policy's claim, and in SMT-LIB."""
        if depth and chance.random() < 0.6:
            (a, p), (b, q) = self.claim(chance, depth - 1), self.claim(chance, depth - 1)
            word, sign = chance.choice([("and", "and"), ("or", "or"), ("implies", "=>"), ("not", "not")])
            return (
                (f"not ({a})", f"(not {p})")
                if word == "not"
                else (f"({a}) {word} ({b})", f"({sign} {p} {q})")
            )
        name = chance.choice(list(self.variables))
        sort = self.variables[name]
        if sort == "Bool":
            return name, name
        relation = chance.choice(RELATIONS[:2] if sort in self.types else RELATIONS)
        other = self.value(name, chance)
        if chance.random() < 0.2:
            other = chance.choice([one for one in self.variables if self.variables[one] == sort])
        spelt = other.lower() if other in self.types.get(sort, ()) else other
        return f"{name} {relation} {spelt}", f"({relation.replace('!=', 'distinct')} {name} {smt(other)})"


def compare(policy, reading, chance, queries):
    """Counts the verdicts, each of which is Z3's unless one side cannot tell."""
    tally = Counter()
    for _ in range(queries):
        share = chance.choice([0, 0.2, 0.5, 0.8])
        facts = {name: reading.value(name, chance) for name in reading.variables if chance.random() < share}
        premises = [f"(= {name} {smt(value)})" for name, value in facts.items()]
        given = None
        if chance.random() < 0.3:
            given, premise = reading.claim(chance, 1)
            premises.append(premise)
        claim, goal = reading.claim(chance, 2)
        ours, theirs = str(policy.verdict(claim, facts, given=given)), reading.verdict(premises, goal)
        assert ours in (theirs, "undecided") or theirs is None, (
            ours,
            theirs,
            claim,
            facts,
            given,
            reading.script,
        )
        tally[ours if theirs else "unknown to Z3"] += 1
    return tally


def random_definition(chance, reals):
    """`reals` is None, "ordered" (compared with values and each other) or "computed"."""

    def some(make, depth):
        return " ".join(make(depth - 1) for _ in range(chance.choice([2, 2, 3])))

    def choice(make, depth):
        return f"(ite {condition(depth - 1)} {make(depth - 1)} {make(depth - 1)})"

    def member(depth):
        if depth > 0 and chance.random() < 0.3:
            return choice(member, depth)
        return chance.choice(["tier", "last", "GOLD", "SILVER", "BASIC_PLUS"])

    def integer(depth):
        factor = smt(chance.choice([-3, -2, 2, 3, 5]))
        if depth <= 0 or chance.random() < 0.3:
            return chance.choice(["m", "n", smt(chance.randint(-4, 9))])
        return chance.choice(
            [
                lambda: f"({chance.choice('+-')} {some(integer, depth)})",
                lambda: f"({chance.choice(['-', 'abs'])} {integer(depth - 1)})",
                lambda: f"({chance.choice(['*', 'div', 'mod'])} {integer(depth - 1)} {factor})",
                lambda: f"(to_int {real(depth - 1)})" if reals != "ordered" else "m",
                lambda: choice(integer, depth),
            ]
        )()

    def real(depth):
        if reals == "ordered":
            name = chance.choice("xy")
            return chance.choice([name, f"(+ {name} 0.25)", "2.5", "(to_real m)", f"(ite p {name} 1.0)"])
        if depth <= 0 or chance.random() < 0.3:
            return chance.choice(["1.5", "0.1", "(to_real n)", *(["x", "y", "x"] if reals else [])])
        return chance.choice(
            [
                lambda: f"({chance.choice('+-')} {some(real, depth)})",
                lambda: (
                    f"({chance.choice('*/')} {real(depth - 1)} {chance.choice(['3.0', '0.4', '(- 2.0)'])})"
                ),
                lambda: choice(real, depth),
            ]
        )()

    def condition(depth):
        if depth <= 0:
            return chance.choice(["p", "q", "r", "(not p)", "(> m 2)", "(= tier GOLD)", "true"])
        relation = chance.choice(RELATIONS).replace("!=", "distinct")
        connective = chance.choice(["and", "or", "=>", "xor", "=", "distinct"])
        return chance.choice(
            [
                lambda: f"({connective} {some(condition, depth)})",
                lambda: f"({connective} {some(condition, depth)})",
                lambda: f"(not {condition(depth - 1)})",
                lambda: choice(condition, depth),
                lambda: f"(let ((p {condition(depth - 1)}) (m {integer(1)})) {condition(depth - 1)})",
                lambda: f"({relation} {some(integer, depth)})",
                lambda: f"({relation} {some(real, depth)})",
                lambda: f"({chance.choice(['=', 'distinct'])} {some(member, depth)})",
            ]
        )()

    variables = dict.fromkeys("pqr", "BOOL") | dict.fromkeys("mn", "INT") | {"tier": "Tier", "last": "Tier"}
    variables |= dict.fromkeys("xy" if reals else "", "REAL")
    rules = [f"(or {condition(1)} {condition(3)})" for _ in range(chance.randint(1, 4))]
    return definition(variables, *rules, types={"Tier": ["GOLD", "SILVER", "BASIC_PLUS"]})


def compare_random(folder, seed, queries):
    chance = random.Random(seed)
    reals = [None, "ordered", "computed"][seed % 3]
    data = random_definition(chance, reals)
    policy = imported(folder, data).policy
    return compare(policy, Reading(data), chance, queries)


if __name__ == "__main__":
    source, count = sys.argv[1], int(sys.argv[2])
    if source == "random":
        with tempfile.TemporaryDirectory() as scratch:
            print(sum((compare_random(scratch, seed, 10) for seed in range(count)), Counter()))
    else:
        direct = Reading(json.loads(Path(source).read_text())["policyDefinition"])
        print(compare(import_bedrock(source).policy, direct, random.Random(0), count))
