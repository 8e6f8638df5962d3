"""What `lint` and `diff` should say of a small policy, from stock clingo on every assignment."""

import re
from dataclasses import replace
from typing import NamedTuple

from tests.oracle import stock
from tests.oracle.brute import BruteForce
from tests.oracle.claims import OPERATORS
from tests.oracle.spec import Rule, Statement
from tests.oracle.values import BOOL, INT, Type

_COSTS = Type("table", columns=(("weight", INT), ("priority", INT), ("is_keyed", INT)))
_COMPARISON = re.compile(r"(?<= )(<=|>=|<|>)(?= )")
_THRESHOLD = re.compile(r"(?<=[<>=] )-?\d+(?=[,;]|$)")


class Conduct(NamedTuple):
    """What a policy makes of one case in its domain."""

    worlds: dict  # each world's outputs, with the least cost at which they can be had
    faulty: bool

    @property
    def status(self):
        if self.worlds:
            return "partly faulty" if self.faulty else "ok"
        return "fault" if self.faulty else "conflict"


def edited(spec, change):
    """A copy in which each statement is replaced by the list that `change` makes of it."""
    rules = [
        replace(
            rule,
            name=None
            if rule.name.startswith("line_") and len(statements) == 1
            else rule.name.replace("line", "at"),
            statements=statements,
        )
        for rule in spec.rules
        if (statements := [new for old in rule.statements for new in change(old)])
    ]
    return replace(spec, rules=rules)


class Behaviour:
    def __init__(self, spec):
        self.spec = spec
        self.names = list(spec.outputs)

        def paying(statement):
            if not statement.cost:
                return [statement]
            cost, _, key = statement.cost.partition(",")  # a generated policy has one key at most
            return [Statement(f"_pays({cost.replace('@', ',')},{int(bool(key))})", statement.body)]

        self._solver = object.__new__(BruteForce)
        self._solver.spec = replace(edited(spec, paying), outputs=spec.outputs | {"_pays": _COSTS})
        self._solver._decoded = {}
        self.cases = self._conduct(stock.any_inputs(spec))

    def _conduct(self, inputs):
        cases = {}
        for assignment, found in self._solver._solve(inputs).items():
            worlds = {}
            for (*values, paid), faults in found:
                cost = sum(weight for weight, *_ in paid)  # a generated policy has one priority at most
                if not faults:
                    worlds[tuple(values)] = min(cost, worlds.get(tuple(values), cost))
            cases[assignment] = Conduct(worlds, any(faults for _, faults in found))
        return cases

    def on(self, facts):
        """For a complete case in JSON, which need not be among those that were tried. None if excluded."""
        assignment = {name: kind.from_json(facts[name]) for name, kind in self.spec.inputs.items()}
        return next(iter(self._conduct(stock.fixed_inputs(self.spec, assignment)).values()), None)

    def values(self, conduct, name):
        return {world[self.names.index(name)] for world in conduct.worlds}

    def ignores(self, names):
        """Whether the other inputs settle what it does."""
        kept = [at for at, name in enumerate(self.spec.inputs) if name not in names]
        seen = {}
        return all(
            seen.setdefault(tuple(case[at] for at in kept), conduct) == conduct
            for case, conduct in self.cases.items()
        )


def applies(spec, statement):
    """Whether the statement's body holds in some answer set."""
    marker = Rule("marker", [Statement("_applies", statement.body)])
    copy = edited(spec, lambda each: [each])
    marked = Behaviour(replace(copy, rules=[*copy.rules, marker], outputs=spec.outputs | {"_applies": BOOL}))
    return any(True in marked.values(conduct, "_applies") for conduct in marked.cases.values())


def mutant(spec, rng):
    """One statement is dropped or changed. The operations that can be undefined stay as they are."""
    target = rng.choice([statement for rule in spec.rules for statement in rule.statements])
    options = [[]]
    recursive = any(re.search(rf"\b{re.escape(atom.name)}\(", target.body) for atom in target.atoms)
    if not target.fault and not recursive:  # a changed test might let a recursion run for ever
        for pattern, changes in (
            (_COMPARISON, lambda text: rng.sample([op for op in OPERATORS if op != "="], 2)),
            (_THRESHOLD, lambda text: [str(int(text) + step) for step in (-1, 1)]),
            (re.compile(r"\bnot "), lambda text: ["", "not not "]),
        ):
            for match in pattern.finditer(target.body):
                before, after = target.body[: match.start()], target.body[match.end() :]
                options += [[replace(target, body=before + text + after)] for text in changes(match[0])]
        if target.head.endswith("} 1") or target.head.startswith("1 {"):
            options.append([replace(target, head=target.head.strip("1 "))])
        if target.cost:
            options.append([replace(target, cost="4@" + target.cost.partition("@")[2])])
    chosen = rng.choice(options)
    return edited(spec, lambda statement: chosen if statement is target else [statement])
