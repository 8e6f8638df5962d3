"""Random srg-lang policies, with an evaluator that shares nothing with the product.

An expression is a name, or a tuple of an operator, its number or None, and its operands.
"""

import random
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pytest

from asp_policy import Policy

ROOT = Path(__file__).parents[2]
PRIOR_AUTH = ROOT / "rules" / "prior_auth.srg"
AWKWARD = ["Foo", "foo", "FOO", "foo_2", "_x", "_", "_1", "_X", "and", "and_", "or", "in", "implies", "null"]
AWKWARD += ["true", "false", "label", "path", "predicate", "cite", "define", "context", "policy_context"]
AWKWARD += ["no", "on", "hasCredit", "HasCredit", "has_credit", "rule", "input", "notable", "All", "p0_any"]
OPERATORS = ["all", "any", "none", "not", "atleast", "atmost", "exactly"]


def parse(text):
    return Policy.parse(text, language="srg")


def shared_file(name):
    path = ROOT.parent / "shared" / "data" / "srg" / name
    if not path.exists():
        pytest.skip("Anterior's policies are not beside the repository")
    return path


@dataclass
class RandomPolicy:
    predicates: list
    outcomes: list
    defines: dict
    paths: dict  # each is its steps, as (expression, wanted value), and its outcome
    text: str

    def value(self, expression, facts, forced):
        if isinstance(expression, str):
            if expression in self.defines and expression not in forced:
                return self.value(self.defines[expression], facts, forced)
            return forced[expression] if expression in self.defines else facts[expression]
        operator, number, operands = expression
        count = sum(self.value(operand, facts, forced) for operand in operands)
        if number is not None:
            return {"atleast": count >= number, "atmost": count <= number, "exactly": count == number}[
                operator
            ]
        return {"all": count == len(operands), "any": count > 0}.get(operator, count == 0)

    def taken(self, facts, forced=()):
        return {
            name
            for name, (steps, _) in self.paths.items()
            if all(self.value(step, facts, forced) == wanted for step, wanted in steps)
        }

    def outputs(self, facts):
        reached = {self.paths[name][1] for name in self.taken(facts)}
        return {outcome: outcome in reached for outcome in self.outcomes}

    def completions(self, facts):
        unknown = [name for name in self.predicates if name not in facts]
        return [
            facts | dict(zip(unknown, row, strict=True))
            for row in product([False, True], repeat=len(unknown))
        ]

    def verdict(self, outcome, facts):
        values = {self.outputs(case)[outcome] for case in self.completions(facts)}
        return "open" if len(values) == 2 else "valid" if True in values else "invalid"

    def rule_of(self, path):
        return f"path.{path}" if path in self.defines else path


def random_policy(seed):
    chance = random.Random(seed)
    names = chance.sample(AWKWARD, 10)
    predicates, outcomes, defines = names[: chance.randint(2, 5)], names[5:7], {}

    def expression(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice([*predicates, *defines])
        operator = chance.choice(OPERATORS)
        size = 1 if operator == "not" else chance.choice([1, 1, 2, 2, 2, 3, 3, 4])
        number = chance.choice([0, 1, 1, 2, 2, size, size + 1]) if operator in OPERATORS[4:] else None
        number = max(number, 1) if operator == "atleast" else number
        return operator, number, [expression(depth - 1) for _ in range(size)]

    def spelt(part):
        if isinstance(part, str):
            return part
        items = [str(part[1])] * (part[1] is not None) + [spelt(operand) for operand in part[2]]
        return f"{part[0]}({', '.join(items)}{chance.choice(['', ','])})"

    for name in names[7 : chance.randint(7, 10)]:
        defines[name] = expression(2)
    paths = {}
    for name in chance.sample([*names, "p0", "p1", "p2"], chance.randint(1, 4)):
        steps = [(expression(3), chance.random() < 0.6) for _ in range(chance.choice([0, *[1, 1, 2, 3] * 4]))]
        paths[name] = steps, chance.choice(outcomes)
    lines = [f'predicate {name}: "Is it {name}?"' for name in predicates]
    lines += [f'outcome {name}: "It is {name}."' for name in outcomes]
    lines += [f"define {name}: {spelt(part)}" for name, part in defines.items()]
    for name, (steps, outcome) in paths.items():
        opening = "root => " if not steps or chance.random() < 0.2 else ""
        way = "".join(f"{spelt(step)} {'=>' if wanted else '!=>'} " for step, wanted in steps)
        lines.append(f"path {name}: {opening}{way}{outcome}")
    chance.shuffle(lines)
    text = "".join(
        line + chance.choice(["\n", " ", ' label: "A label"\n', " # a comment\n"]) for line in lines
    )
    return RandomPolicy(predicates, outcomes, defines, paths, text)
