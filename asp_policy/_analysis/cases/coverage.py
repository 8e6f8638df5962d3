"""Which rules apply in which cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from asp_policy._analysis.cases.results import RuleCoverage
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.engine import Engine
from asp_policy._engine.nodes import FALSE
from asp_policy._engine.view import View
from asp_policy._errors import LimitError
from asp_policy._language.model import Declaration, Facts, Model, Type
from asp_policy._language.syntax import Atom, Constant, Statement
from asp_policy._limits import Budget
from asp_policy._queries.inquiry import question_for

_APPLIES = "#applies"


class Coverage:
    """A rule applies where the body of one of its statements holds. A constraint then forbids something."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        probes = [
            Statement(Atom(_APPLIES, (Constant(s.rule),)), s.body, None, s.span)
            for s in model.statements
            if s.rule is not None
        ]
        outputs = {**model.outputs, _APPLIES: Declaration(_APPLIES, Type("atoms"), ((_APPLIES, 1),))}
        self._engine = Engine(
            replace(model, outputs=outputs, statements=(*model.statements, *probes)), budget
        )
        self._rules = sorted({s.rule for s in model.statements if s.rule is not None})
        self._constraints = {s.rule for s in model.statements if s.head is None}
        self._counts: Counter[tuple[int, bool]] = Counter()

    def add(self, facts: Facts, given: str | None, budget: Budget) -> None:
        """A case that is beyond the limits counts for nothing."""
        with suppress(Undecidable, LimitError, MemoryError):
            self._counts.update(list(self._sides(self._view(facts, given, budget))))

    def rules(self, budget: Budget) -> tuple[RuleCoverage, ...]:
        counts, rules = self._counts, self._model.rules
        one_sided = [rule for rule in self._rules if counts[rule, True] and not counts[rule, False]]
        always = set()
        with suppress(Undecidable, LimitError, MemoryError):
            for rule in one_sided:
                if rule == one_sided[0]:
                    view = self._view({}, None, budget)
                    literals = _literals(view)
                if not view.solver.exists([view.rest.world, -literals.get(rule, FALSE)]):
                    always.add(rule)
        return tuple(
            RuleCoverage(rules[r].name, rules[r].span.line, counts[r, True], counts[r, False], r in always)
            for r in self._rules
        )

    def _view(self, facts: Facts, given: str | None, budget: Budget) -> View:
        return self._engine.view(question_for(self._engine, None, given, (_APPLIES,)), facts, budget)

    def _sides(self, view: View) -> Iterator[tuple[int, bool]]:
        rest, solver, literals = view.rest, view.solver, _literals(view)
        for rule in self._rules:
            literal = literals.get(rule, FALSE)
            scope = [] if rule in self._constraints else [rest.world]
            sides = [side for side in (True, False) if solver.exists([*scope, literal if side else -literal])]
            # Both may be open because of the policy's choices. If it is for want of facts, neither is shown.
            if len(sides) == 1 or not rest.circuit.slots_under([literal]):
                yield from ((rule, side) for side in sides)


def _literals(view: View) -> dict[int, int]:
    found: dict[int, list[int]] = {}
    for row in view.rest.rows[_APPLIES]:
        found.setdefault(row.args[0], []).append(row.literal)
    return {rule: view.rest.circuit.any(literals) for rule, literals in found.items()}
