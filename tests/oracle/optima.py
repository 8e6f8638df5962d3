"""Brute force for the searching queries: every world on every assignment, with stock clingo's cost."""

import re
from collections import defaultdict
from functools import cached_property

import clingo

from tests.oracle import stock
from tests.oracle.brute import BruteForce
from tests.oracle.claims import holds
from tests.oracle.dates import Functions


class Optima(BruteForce):
    def verdict(self, query):
        """A search asks only whether some world meets the goal: `invalid` if none does, as in a conflict."""
        if not query.claim:
            return "ok"
        return "open" if self.scope(query) & self.worlds & self.where(query.claim.formula) else "invalid"

    def checked(self, query):
        """The verdict of `check`."""
        return super().verdict(query)

    @cached_property
    def priorities(self):
        costs = (statement.cost for rule in self.spec.rules for statement in rule.statements)
        return sorted({int(re.search(r"@(-?\d+)", cost)[1]) for cost in costs if cost}, reverse=True)

    @cached_property
    def _priced(self):
        """For each assignment within the domain, its inputs and the outputs and cost of each world."""
        spec = self.spec
        # Under a bound that no cost reaches, clingo prices every answer set and drops none.
        control = clingo.Control(["0", f"--opt-mode=enum,{2**30}"], logger=lambda *_: None)
        control.add("base", [], stock.any_inputs(spec) + "\n" + stock.program(spec, spec.rules))
        control.ground([("base", [])], Functions())
        found = {assignment: set() for assignment in self._solve(stock.any_inputs(spec))}
        with control.solve(yield_=True) as handle:
            for model in handle:
                atoms = self._by_name(symbol for symbol in model.symbols(atoms=True) if symbol.positive)
                outputs, faults = self._outputs(atoms)
                paid = dict(zip(model.priority, model.cost, strict=True))
                if not faults:
                    cost = tuple(paid.get(level, 0) for level in self.priorities)
                    found[self._assignment(atoms)].add((outputs, cost))
        return [(dict(zip(spec.inputs, key, strict=True)), worlds) for key, worlds in found.items()]

    def solutions(self, query, varied):
        """For each way to fill in the other unknowns, each solution: varied values, outputs, cost."""
        spec = self.spec
        known = {name: value for name, value in spec.cells(query.facts).items() if value is not None}
        others = [name for name in spec.unknowns(query.facts) if name not in varied]
        found = defaultdict(set)
        for inputs, worlds in self._priced:
            cells = spec.cells(inputs)
            if known.items() <= cells.items() and holds(query.assumed, inputs):
                found[tuple((name, cells[name]) for name in others)] |= {
                    (tuple(cells[name] for name in varied), outputs, cost)
                    for outputs, cost in worlds
                    if holds(query.claim.formula, inputs | dict(zip(spec.outputs, outputs, strict=True)))
                }
        return found


def cheapest(solutions):
    least = min((cost for _, _, cost in solutions), default=None)
    return frozenset(solution for solution in solutions if solution[2] == least)
