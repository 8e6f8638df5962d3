"""Guesses the units of the numbers that rules pass around. Only the wording of explanations depends on it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import Clause, Test, Total, all_goals, own_terms
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._syntax.tree import Atom, Operation, Signature, Term, Variable

_DATE = Type("date")
_WHOLE = Type("int")


class Units:
    """A unit spreads through sums, comparisons and shared variables. A product or quotient stops it."""

    def __init__(self, model: Model, clauses: Iterable[Clause]) -> None:
        self._columns: dict[tuple[Signature, int], Type] = {}
        self._variables: dict[Clause, dict[str, Type]] = {c: {} for c in clauses if c.body}
        # Helpers that work out one number read best as `name = value`.
        self.amounts = {
            clause.head.signature
            for clause in self._variables
            if clause.head and len(clause.head.args) == 1 and _computes(clause, clause.head.args[0])
        }
        for declared in (*model.inputs.values(), *model.outputs.values()):
            kinds = [kind for _, kind in declared.type.columns] or [declared.type]
            for position, kind in enumerate(kinds, declared.predicates[0][1] - len(kinds)):
                if kind.kind in NUMERIC:
                    self._columns[declared.predicates[0], position] = replace(kind, low=None, high=None)
        for _ in range(4 if any(kind != _WHOLE for kind in self._columns.values()) else 0):
            known = len(self._columns)
            for clause in self._variables:
                self._learn(clause)
                self._learn(clause)  # what a later goal shows may settle an earlier one
            if len(self._columns) == known:
                break

    def of_argument(self, atom: Atom, position: int) -> Type | None:
        return self._columns.get((atom.signature, position))

    def of_term(self, clause: Clause, term: Term) -> Type | None:
        if isinstance(term, Variable):
            return self._variables.get(clause, {}).get(term.name)
        if not isinstance(term, Operation):
            return None
        if term.op.startswith("@"):
            return _DATE if BUILTINS[term.op].result == "date" else _WHOLE
        units = [unit for arg in term.args if (unit := self.of_term(clause, arg))]
        if term.op not in ("+", "-", "neg", "abs") or not units:
            return None
        moments = [unit for unit in units if unit.kind in ("date", "datetime")]
        return _WHOLE if len(moments) == 2 else (moments or units)[0]

    def of_total(self, clause: Clause, total: Total) -> Type | None:
        if total.function == "count":
            return _WHOLE
        units = (self.of_term(clause, terms[0]) for terms, _ in total.elements if terms)
        return next((unit for unit in units if unit), None)

    def _learn(self, clause: Clause) -> None:
        for goal in (*all_goals(clause.goals), *clause.heads):
            if isinstance(goal, Atom):
                for position, arg in enumerate(goal.args):
                    if unit := self._share(clause, [arg], self.of_argument(goal, position)):
                        self._columns[goal.signature, position] = unit
            elif isinstance(goal, Test):
                self._share(clause, [goal.left, goal.right], None)
            elif isinstance(goal, Total):
                weights = [terms[0] for terms, _ in goal.elements if terms and goal.function != "count"]
                self._share(clause, weights + [term for _, term in goal.guards], self.of_total(clause, goal))

    def _share(self, clause: Clause, terms: list[Term], unit: Type | None) -> Type | None:
        unit = unit or next((found for term in terms if (found := self.of_term(clause, term))), None)
        for term in terms if unit else ():
            if isinstance(term, Variable) and unit and term.name != "_":
                self._variables[clause].setdefault(term.name, unit)
            elif isinstance(term, Operation) and term.op in ("+", "-") and unit and unit.kind == "decimal":
                self._share(clause, list(term.args), unit)
        return unit


def _computes(clause: Clause, term: Term) -> bool:
    return any(isinstance(goal, Test | Total) and term in own_terms(goal) for goal in clause.body)
