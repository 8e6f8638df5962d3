"""A policy's clauses in the order of grounding, and what depends on what. Built once for each policy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Set
from copy import copy
from dataclasses import dataclass, replace
from enum import IntEnum
from math import inf

from asp_policy._base.caching import lazy
from asp_policy._base.graphs import components, reachable
from asp_policy._base.limits import Budget
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import (
    WILDCARD,
    Between,
    Body,
    Clause,
    Forall,
    Goal,
    Test,
    Total,
    all_goals,
    atoms_in,
    occurrences,
    own_terms,
    variables,
)
from asp_policy._model.join_plans import JoinPlan, computed_variables, only_compared
from asp_policy._model.model import NUMERIC, Declaration, Model, presence
from asp_policy._model.normalisation import clauses_of
from asp_policy._model.open_sets import with_named_members
from asp_policy._model.tables import Table
from asp_policy._model.types import Scope, Types
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Node,
    Operation,
    Signature,
    Statement,
    Term,
    Variable,
    descend,
    head_atoms,
    is_fact,
    outer_parts,
    variables_in,
)

COST = "#cost"  # its arguments are the priority, the tuple that tells costs apart, and the weight
COST_FAULT = "#cost fault"  # a cost is undefined; its arguments are the rule and what it does

_MANY_FACTS = 2000


class BindingTime(IntEnum):
    """When a predicate's atoms are settled. It is the latest of those that the predicate reads."""

    STATIC = 0  # by the rules and the background data alone
    CASE = 1  # by the facts that are known
    SYMBOLIC = 2  # not without a solver: it reads an unknown, or the policy leaves a choice


@dataclass(frozen=True, eq=False)
class Component:
    """Predicates that depend on each other, with their clauses. The constraints come last, with none."""

    predicates: frozenset[Signature]
    clauses: tuple[Clause, ...]
    cyclic: bool  # or disjunctive, which needs the same treatment


class Program:
    def __init__(self, model: Model, budget: Budget) -> None:
        model, ranged = with_named_members(model, budget)
        self.model = model
        self.ranged = ranged  # the open sets whose members the rules range over
        self.tables = tuple(name for name, declared in model.inputs.items() if declared.type.kind == "table")
        self.reads: dict[Signature, list[Signature]] = {}
        self._plans: dict[tuple[Clause, int, frozenset[str]], JoinPlan] = {}
        self._scopes: dict[Clause, Scope] = {}
        defining: dict[Signature | None, list[Clause]] = defaultdict(list)
        costs = []
        for statement in model.statements:
            budget.check()
            if is_fact(statement) and isinstance(fact := statement.head, Atom):
                defining[signature := fact.signature].append(Clause(statement, (), fact))
                self.reads.setdefault(signature, [])
                continue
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

    def plan(
        self, clause: Clause, first: Atom | None = None, known: frozenset[str] = frozenset()
    ) -> JoinPlan:
        key = clause, id(first), known
        if key not in self._plans:
            plan = JoinPlan(clause.body, known, first)
            if compared := only_compared(clause):
                compared -= {n for step in plan.steps if step.sides for n in variables(step.sides)}
                for step in plan.steps:
                    if isinstance(step.goal, Atom) and step.goal.name in self.model.inputs:
                        step.whole = compared
            self._plans[key] = plan
        return self._plans[key]

    def scope_of(self, clause: Clause) -> Scope:
        """The types of its variables. Nobody may change it."""
        if clause not in self._scopes:
            self._scopes[clause] = self.types.scope(clause.body, {}, clause.heads)
        return self._scopes[clause]

    def with_data(self, filled: Mapping[str, Table]) -> Program:
        program = copy(self)
        program.model = replace(self.model, filled=filled)
        return program

    @lazy
    def long_backgrounds(self) -> dict[Signature, Component]:
        """The predicates that are a long list of plain facts, and so are read as data tables are."""
        return {
            predicate: part
            for part in self.components
            if len(part.clauses) > _MANY_FACTS and self.model.annotated
            if all(c.head and not (c.body or c.choice) and c.statement.rule is None for c in part.clauses)
            if all(type(arg) is Constant for c in part.clauses for arg in c.heads[0].args)
            for predicate in part.predicates
            if (name := predicate[0].removeprefix("-")) not in self.model.outputs
            and (name, predicate[1]) not in self.opposed
        }

    def clauses(self) -> Iterable[Clause]:
        return (clause for component in self.components for clause in component.clauses)

    @lazy
    def types(self) -> Types:
        model = self.model
        return Types(model.supplied, model.outputs, model.statements, Budget(inf))

    @lazy
    def formulas(self) -> set[Signature]:
        """The predicates of one argument whose value some rule computes or compares."""
        return {
            head.signature
            for clause in self.clauses()
            if (head := clause.head) and len(head.args) == 1
            if any(isinstance(goal, Test | Total) and head.args[0] in own_terms(goal) for goal in clause.body)
        }

    @lazy
    def chain_length(self) -> int:
        """The most predicates in a row of which each computes a number from the one before."""
        lengths: dict[Signature, int] = {}
        for component in self.components:
            read = (lengths.get(other, 0) for own in component.predicates for other in self.reads[own])
            computes = any(
                not computed_variables(self.plan(clause)).isdisjoint(variables(clause.head.args))
                for clause in component.clauses
                if clause.head and clause.head.args and clause.body
            )
            lengths |= dict.fromkeys(component.predicates, max(read, default=0) + computes)
        return max(lengths.values(), default=0)

    @lazy
    def single_valued(self) -> set[Signature]:
        """Predicates of one argument that have at most one value in any world."""
        declarations = (*self.model.inputs.values(), *self.model.outputs.values())
        kinds = {item.predicates[0]: item.type.kind for item in declarations if item.type.kind != "atoms"}
        single = {signature for signature, kind in kinds.items() if kind not in ("bool", "set", "table")}
        deriving: dict[Signature, list[Statement]] = defaultdict(list)
        for statement in self.model.statements:
            for atom, _ in head_atoms(statement.head):
                if len(atom.args) == 1 and not atom.negations and atom.signature not in kinds:
                    deriving[atom.signature].append(statement)
        for component in self.components:
            for signature in sorted(filter(deriving.__contains__, component.predicates)):
                first, *others = deriving[signature]
                if not others and first.body and isinstance(first.head, Atom) and _fires_once(first, single):
                    single.add(signature)
        return single

    def binding_times(self, known: Container[str]) -> dict[Signature, BindingTime]:
        """Of every input and derived predicate, if these inputs are known in full."""
        times = {
            predicate: BindingTime.CASE if name in known else BindingTime.SYMBOLIC
            for name, declared in self.model.inputs.items()
            for predicate in (declared.predicates[0], presence(name).signature)
        }
        choices = self.choice_points
        for component in self.components:
            read = (other for predicate in component.predicates for other in self.reads[predicate])
            latest = max((times.get(other, BindingTime.STATIC) for other in read), default=BindingTime.STATIC)
            is_chosen = not choices.isdisjoint(component.predicates)
            times |= dict.fromkeys(component.predicates, BindingTime.SYMBOLIC if is_chosen else latest)
        return times

    @lazy
    def choice_points(self) -> set[Signature]:
        """The predicates at which answer sets may part."""
        return {c.head.signature for c in self.clauses() if c.head and c.choice}.union(
            *(part.predicates for part in self.components if part.cyclic and not self._only_grows(part))
        )

    def _only_grows(self, component: Component) -> bool:
        """Whether a recursion's rules derive more as more holds, so that it has exactly one answer set."""
        for clause in component.clauses:
            others = (
                g for g in clause.body if not (isinstance(g, Total) and self._rises(g, clause, component))
            )
            if not (
                is_monotone(clause, component) or is_monotone(replace(clause, body=tuple(others)), component)
            ):
                return False
        return True

    def _rises(self, total: Total, clause: Clause, component: Component) -> bool:
        """Whether it stays true as the recursion adds tuples, as a sum of shares that must reach 50 does."""
        wanted = ("<", "<=") if total.function == "min" else (">", ">=")
        if total.negations or any(op not in wanted for op, _ in total.guards):
            return False
        if any(atom.negations and atom.signature in component.predicates for atom in atoms_in([total])):
            return False
        return total.function != "sum" or all(
            held.copied and held.place and (low := held.place.type.low) is not None and low >= 0
            for held in self.types.entries(total, {})
        )

    def needed_for(self, names: Iterable[str]) -> frozenset[Signature]:
        """The predicates that these inputs and outputs, or any way to break, may depend on."""
        roots = set(self._may_break)
        for name in names:
            if name in (COST, COST_FAULT):
                roots.update(
                    predicate for clause in self.costs.clauses for predicate in predicates_read(clause)
                )
            else:
                roots.update((self.model.outputs.get(name) or self.model.inputs[name]).predicates)
        return frozenset(reachable(self.reads, roots))

    def deciding(self, names: Iterable[str]) -> frozenset[Signature]:
        """What these inputs and outputs, or a constraint, may depend on, by whole named rules.

        Unlike `needed_for`, it leaves out what only a fault depends on.
        """
        roots = {p for n in names for p in (self.model.outputs.get(n) or self.model.inputs[n]).predicates}
        roots.update((sign + name, arity) for name, arity in self.opposed for sign in ("", "-"))
        roots.update(*(component.predicates for component in self.components if component.cyclic))
        derived: dict[int | None, set[Signature]] = {}
        for clause in self.clauses():
            heads = derived.setdefault(clause.statement.rule, set())
            heads.update(atom.signature for atom in clause.heads)
        for clause in self.clauses():
            if not clause.heads or clause.options:
                roots.update(derived[clause.statement.rule], predicates_read(clause))
        while True:
            found = frozenset(reachable(self.reads, roots))
            roots.update(*(heads for rule, heads in derived.items() if rule is not None and heads & found))
            if roots <= found:
                return found

    @lazy
    def suspects(self) -> set[Signature]:
        """The predicates whose own atoms may leave a completion with no answer set, or with a faulty one."""
        found = {(sign + name, arity) for name, arity in self.opposed for sign in ("", "-")}
        for output in self.model.outputs.values():
            if _may_be_wrong(output, self.types):
                found.update(output.predicates)
        return found.union(
            *(
                c.predicates
                for c in self.components
                if c.cyclic and _may_defeat_itself(c) and not self._only_grows(c)
            )
        )

    def may_fault(self, clause: Clause) -> bool:
        return _may_fault(clause, self)

    @lazy
    def _may_break(self) -> set[Signature]:
        found = set(self.suspects)
        for component in self.components:
            for clause in component.clauses:
                if not clause.heads:
                    found.update(atom.signature for atom in atoms_in(clause.body))
                elif self.may_fault(clause):
                    found |= component.predicates
        return found

    def _tidied(self, clause: Clause) -> Clause:
        """Unused variables in a table's cells become wildcards, so that its enums are not multiplied out."""
        if not self.tables or not any(atom.name in self.tables for atom in atoms_in(clause.body)):
            return clause
        uses = occurrences(clause)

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


def as_rule(clause: Clause) -> Clause:
    cost = clause.cost
    assert cost is not None
    head = Atom(COST, (as_number(cost.priority), Compound("", cost.terms), as_number(cost.weight)))
    return Clause(clause.statement, clause.body, head)


def as_number(term: Term) -> Term:
    """Adding 0 makes a preference's weight or priority a fault if it is no number."""
    is_number = isinstance(term, Constant) and type(term.value) is int
    return term if is_number else Operation("+", (term, Constant(0)))


def _fires_once(statement: Statement, single: Set[Signature]) -> bool:
    """Whether predicates with a single value settle every variable, so that there is at most one instance."""
    outer = outer_parts(statement)
    if any(isinstance(node, Operation) and node.op == ".." for node in descend(outer)):
        return False
    wanted = set(variables_in(outer))
    settled: set[str] = set()
    for literal in statement.body * 2:
        found: Iterable[Node] = ()
        if isinstance(literal, Atom) and not literal.negations and literal.signature in single:
            found = literal.args
        elif isinstance(literal, Comparison) and literal.ops == ("=",) and not literal.negated:
            sides = zip(literal.terms, reversed(literal.terms), strict=True)
            found = [
                a for a, b in sides if settled.issuperset(variables([b])) and WILDCARD not in descend([b])
            ]
        elif isinstance(literal, Aggregate) and not literal.negations:
            is_settled = settled >= wanted.intersection(variables_in(literal.elements))
            found = [term for op, term in literal.guards if op == "=" and is_settled]
        settled.update(term.name for term in found if isinstance(term, Variable))
    return wanted <= settled


def _may_fault(clause: Clause, program: Program) -> bool:
    operands: list[tuple[Term, Body]] = []  # what must be a number, each with its local condition
    for goal in all_goals(clause.goals):
        if isinstance(goal, Test) and goal.op not in ("=", "!="):
            operands += [(goal.left, ()), (goal.right, ())]
        elif isinstance(goal, Total) and (limits := [t for op, t in goal.guards if op not in ("=", "!=")]):
            operands += [(term, ()) for term in limits]
            if goal.function in ("min", "max"):
                operands += [(terms[0], condition) for terms, condition in goal.elements if terms]
        operands += [(term, ()) for term in own_terms(goal) if isinstance(term, Operation)]
        if isinstance(goal, Between):
            operands += [(Operation("~", (end,)), ()) for end in (goal.low, goal.high)]  # which must be whole
        elif isinstance(goal, Total) and goal.function.startswith("sum"):
            operands += [(terms[0], condition) for terms, condition in goal.elements if terms]
    if not operands:
        return False
    types, plan = program.types, program.plan(clause)
    scope = types.scope(_binding_goals(plan), {})
    return not all(
        _is_defined(
            term, types.scope(_binding_goals(plan.inner(body, plan.known)), scope) if body else scope, types
        )
        for term, body in operands
    )


def _binding_goals(plan: JoinPlan) -> list[Goal]:
    """Those whose word on a variable's type can be taken before any arithmetic is known to be defined.

    A mere test is left out: `X = X + 1` holds only of numbers, but is a fault for anything else.
    """
    return [
        goal
        for step in plan.steps
        if isinstance(goal := step.goal, Atom)
        or step.binds
        or (isinstance(goal, Between) and not variables([goal.low, goal.high]))
    ]


def _is_defined(term: Term, scope: Scope, types: Types) -> bool:
    """Whether the term surely has a value, which is a number."""
    if not isinstance(term, Operation):
        return types.of(term, scope).is_number
    divides_safely = term.op in ("/", "\\") and isinstance(by := term.args[-1], Constant) and by.value != 0
    if (BUILTINS[term.op].fault and not divides_safely) or "string" in BUILTINS[term.op].parameters.values():
        return False
    return all(
        _is_defined(arg, scope, types) and not (sort in ("count", "date") and types.of(arg, scope).fractions)
        for arg, sort in zip(term.args, BUILTINS[term.op].parameters.values(), strict=False)
    )


def _may_be_wrong(output: Declaration, types: Types) -> bool:
    if output.type.kind != "table":
        return output.type.kind not in ("bool", "atoms")
    kinds = [kind for _, kind in output.type.columns]
    derived = types.arguments(Atom(output.name, (WILDCARD,) * len(kinds)))
    return not all(
        held.is_number
        and kind.kind in NUMERIC
        and kind.low is kind.high is None
        and (kind.kind == "rational" or not held.fractions)
        for held, kind in zip(derived, kinds, strict=True)
    )


def _may_defeat_itself(component: Component) -> bool:
    """Rules with no cycle through an odd number of negations always have an answer set."""
    edges: dict[Signature, list[tuple[Signature, bool]]] = {
        predicate: [] for predicate in component.predicates
    }
    for clause in component.clauses:
        direct = [goal for goal in clause.body if isinstance(goal, Atom)]
        inner = [atom for atom in atoms_in(clause.goals) if atom.signature in edges]
        if any(atom not in direct for atom in inner):
            return True
        for head in clause.heads:
            edges[head.signature] += [(atom.signature, atom.negations == 1) for atom in inner]
    if any(clause.options for clause in component.clauses):
        return any(negated for targets in edges.values() for _, negated in targets)
    stack = [min(edges)]
    parity = {stack[0]: False}
    while stack:
        source = stack.pop()
        for target, negated in edges[source]:
            stack += [] if target in parity else [target]
            if parity.setdefault(target, parity[source] != negated) != (parity[source] != negated):
                return True
    return False


def unstratified(program: Program) -> set[Signature]:
    """The predicates in a disjunction or in a loop through negation."""
    return {
        predicate
        for component in program.components
        if component.cyclic and not all(is_monotone(clause, component) for clause in component.clauses)
        for predicate in component.predicates
    }
