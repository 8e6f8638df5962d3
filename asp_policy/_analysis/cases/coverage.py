"""Which rules apply in which cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from asp_policy._analysis.cases.results import RuleCoverage
from asp_policy._base.errors import LimitError
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._circuit.nodes import FALSE
from asp_policy._engine import Engine, Undecidable
from asp_policy._model.model import NUMERIC, Declaration, Facts, Model, Type
from asp_policy._reason.view import View
from asp_policy._syntax.tree import Atom, Constant, Statement, Variable, descend, head_atoms

_APPLIES = "#applies"
_SCALARS = NUMERIC | {"enum", "string"}


class Coverage:
    """A rule applies where the body of one of its statements holds. A constraint then forbids something."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        self._engine = Engine(_probed(model, model.statements), budget)
        self._rules = sorted({s.rule for s in model.statements if s.rule is not None})
        self._constraints = {s.rule for s in model.statements if s.head is None}
        self._counts: Counter[tuple[int, bool]] = Counter()
        self.uncounted = 0  # cases for which it was beyond the limits to tell

    def add(self, facts: Facts, given: str | None, budget: Budget) -> None:
        try:
            self._counts.update(list(self._sides(_view(self._engine, facts, given, budget))))
        except (Undecidable, LimitError, MemoryError):
            self.uncounted += 1

    def rules(self, budget: Budget) -> tuple[RuleCoverage, ...]:
        found = []
        for index in self._rules:
            rule, applied, not_applied = (
                self._model.rules[index],
                self._counts[index, True],
                self._counts[index, False],
            )
            always = bool(applied) and not not_applied and self._always_applies(index, budget)
            found.append(RuleCoverage(rule.name, rule.span.line, applied, not_applied, always))
        return tuple(found)

    def _always_applies(self, rule: int, budget: Budget) -> bool:
        """With no facts the whole policy may be too large to ground, so only what the rule reads is."""
        own = [statement for statement in self._model.statements if statement.rule == rule]
        if any(map(self._reads_only_scalars, own)):
            return True
        reads = [node.signature for s in own for node in descend(s.body) if isinstance(node, Atom)]
        try:
            needed = reachable(self._engine.program.reads, reads)
            kept = [
                s for s in self._model.statements if any(a.signature in needed for a, _ in head_atoms(s.head))
            ]
            part = replace(self._model, outputs={}, statements=tuple(kept))
            view = _view(Engine(_probed(part, own), budget), {}, None, budget)
            return not view.solver.exists([view.rest.world, -_literals(view).get(rule, FALSE)])
        except (Undecidable, LimitError, MemoryError):
            return False

    def _reads_only_scalars(self, statement: Statement) -> bool:
        """Such a body holds whatever the facts, which spares grounding the policy with none."""
        inputs, names = self._model.inputs, set()
        for atom in statement.body:
            if not isinstance(atom, Atom) or atom.negations or atom.name not in inputs:
                return False
            if inputs[atom.name].type.kind not in _SCALARS or not isinstance(atom.args[0], Variable):
                return False
            names.add(atom.args[0].name)
        return len(names) == len(statement.body)

    def _sides(self, view: View) -> Iterator[tuple[int, bool]]:
        rest, solver, literals = view.rest, view.solver, _literals(view)
        for rule in self._rules:
            literal = literals.get(rule, FALSE)
            scope = [] if rule in self._constraints else [rest.world]
            sides = [side for side in (True, False) if solver.exists([*scope, literal if side else -literal])]
            # Both may be open because of the policy's choices. If it is for want of facts, neither is shown.
            if len(sides) == 1 or not rest.circuit.slots_under([literal]):
                yield from ((rule, side) for side in sides)


def _probed(model: Model, statements: Iterable[Statement]) -> Model:
    """The model, with an output that lists the rules of those statements whose bodies hold."""
    probes = [
        Statement(Atom(_APPLIES, (Constant(s.rule),)), s.body, None, s.span)
        for s in statements
        if s.rule is not None
    ]
    outputs = {**model.outputs, _APPLIES: Declaration(_APPLIES, Type("atoms"), ((_APPLIES, 1),))}
    return replace(model, outputs=outputs, statements=(*model.statements, *probes))


def _view(engine: Engine, facts: Facts, given: str | None, budget: Budget) -> View:
    return engine.view(engine.question(None, given, (_APPLIES,)), facts, budget)


def _literals(view: View) -> dict[int, int]:
    found: dict[int, list[int]] = {}
    for row in view.rest.rows[_APPLIES]:
        found.setdefault(row.args[0], []).append(row.literal)
    return {rule: view.rest.circuit.any(literals) for rule, literals in found.items()}
