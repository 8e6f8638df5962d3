"""A policy's clauses in the order of grounding, and what depends on what. Built once for each policy."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from asp_policy._engine.costs import COST, COST_FAULT, as_rule
from asp_policy._engine.fragility import fragile_predicates
from asp_policy._engine.graphs import components, reachable
from asp_policy._engine.lazy import lazy
from asp_policy._engine.plans import Plan
from asp_policy._language.clauses import (
    WILDCARD,
    Body,
    Clause,
    Forall,
    Goal,
    Test,
    Total,
    atoms_in,
    inner_variables,
    own_terms,
    variables,
)
from asp_policy._language.model import Model
from asp_policy._language.normal import clauses_of
from asp_policy._language.syntax import Atom, Constant, Operation, Signature, Variable
from asp_policy._limits import Budget


@dataclass(frozen=True, eq=False)
class Component:
    """Predicates that depend on each other, with their clauses. The constraints come last, with none."""

    predicates: frozenset[Signature]
    clauses: tuple[Clause, ...]
    cyclic: bool  # or disjunctive, which needs the same treatment


class Program:
    def __init__(self, model: Model, budget: Budget) -> None:
        self.model = model
        self.tables = tuple(name for name, declared in model.inputs.items() if declared.type.kind == "table")
        self.reads: dict[Signature, list[Signature]] = {}
        self._plans: dict[tuple[Clause, int], Plan] = {}
        defining: dict[Signature | None, list[Clause]] = defaultdict(list)
        costs = []
        for statement in model.statements:
            budget.check()
            for clause in clauses_of(statement):
                if clause.cost is not None:  # a preference removes no world, so only `solve` grounds it
                    costs.append(self._tidied(as_rule(clause)))
                    continue
                heads = [atom.signature for atom in clause.heads]
                defining[heads[0] if heads else None].append(self._tidied(clause))
                for head in heads:
                    others = heads if len(heads) > 1 else []
                    self.reads.setdefault(head, []).extend(predicates_read(clause) + others)
        self.costs = Component(frozenset([(COST, 3)]), tuple(costs), False)
        levels = [atom.args[0] for clause in costs for atom in clause.heads]
        self.priorities = {p.value for p in levels if isinstance(p, Constant) and isinstance(p.value, int)}
        self.components = [
            Component(
                frozenset(part),
                clauses := tuple(clause for predicate in part for clause in defining[predicate]),
                len(part) > 1 or part[0] in self.reads[part[0]] or any(clause.options for clause in clauses),
            )
            for part in components(self.reads, budget)
        ]
        self.components.append(Component(frozenset(), tuple(defining[None]), False))
        self.opposed = [(name, arity) for name, arity in self.reads if ("-" + name, arity) in self.reads]

    def plan(self, clause: Clause, first: Atom | None = None) -> Plan:
        key = clause, id(first)
        if key not in self._plans:
            self._plans[key] = Plan(clause.body, frozenset(), first)
        return self._plans[key]

    def clauses(self) -> Iterable[Clause]:
        return (clause for component in self.components for clause in component.clauses)

    def needed_for(self, names: Iterable[str]) -> frozenset[Signature]:
        """The predicates that these inputs and outputs, or any way to break, may depend on."""
        roots = set(self._fragile)
        for name in names:
            if name in (COST, COST_FAULT):
                roots.update(
                    predicate for clause in self.costs.clauses for predicate in predicates_read(clause)
                )
            else:
                roots.update((self.model.outputs.get(name) or self.model.inputs[name]).predicates)
        return frozenset(reachable(self.reads, roots))

    @lazy
    def _fragile(self) -> set[Signature]:
        return fragile_predicates(self)

    def _tidied(self, clause: Clause) -> Clause:
        """Unused variables in a table's cells become wildcards, so that its enums are not multiplied out."""
        if not self.tables or not any(atom.name in self.tables for atom in atoms_in(clause.body)):
            return clause
        uses = Counter(variables(arg for atom in clause.heads for arg in atom.args))
        for goal in clause.goals:
            uses.update(variables(own_terms(goal)))
            uses.update(inner_variables(goal) if isinstance(goal, Forall | Total) else ())

        def tidy(body: Body) -> Body:
            return tuple(tidy_goal(goal, index) for index, goal in enumerate(body))

        def tidy_goal(goal: Goal, index: int) -> Goal:
            if isinstance(goal, Total):
                return replace(goal, elements=tuple((terms, tidy(body)) for terms, body in goal.elements))
            if isinstance(goal, Forall):
                return Forall(tidy(goal.condition), goal.then)
            if not isinstance(goal, Atom) or goal.name not in self.tables or goal.negations:
                return goal
            row, *cells = goal.args
            cells = [
                WILDCARD if isinstance(cell, Variable) and uses[cell.name] == 1 else cell for cell in cells
            ]
            if row == WILDCARD and variables(cells):  # an explanation names the row that a value came from
                row = Variable(f"#row{id(goal)}")
            return Atom(goal.name, (row, *cells))

        return replace(clause, body=tidy(clause.body))


def predicates_read(clause: Clause) -> list[Signature]:
    return [atom.signature for atom in atoms_in(clause.goals)] if clause.body or clause.options else []


def is_monotone(clause: Clause, component: Component) -> bool:
    """Whether the clause reads its own component through plain positive atoms alone."""
    indirect = [goal for goal in clause.body if not isinstance(goal, Atom) or goal.negations]
    return not clause.options and all(
        atom.signature not in component.predicates for atom in atoms_in(indirect)
    )


def computed_variables(plan: Plan) -> set[str]:
    """The variables whose values the clause works out, as opposed to those that it looks up."""
    computed: set[str] = set()
    for step in plan.steps:
        if isinstance(step.goal, Total):
            computed |= step.binds
        elif isinstance(step.goal, Test) and step.sides:
            pattern, source = step.sides
            if Operation in (type(pattern), type(source)) or computed.intersection(variables([source])):
                computed |= step.binds
    return computed
