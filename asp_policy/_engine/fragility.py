"""Which predicates can take part in breaking a completion. When in doubt, a predicate is counted."""

from __future__ import annotations

from collections.abc import Set
from typing import TYPE_CHECKING

from asp_policy._language.clauses import Between, Clause, Test, Total, all_goals, atoms_in, own_terms
from asp_policy._language.model import NUMERIC, Declaration
from asp_policy._language.syntax import Atom, Constant, Operation, Signature, Term, Variable

if TYPE_CHECKING:
    from asp_policy._engine.program import Component, Program

_Column = tuple[Signature, int]


def fragile_predicates(program: Program) -> set[Signature]:
    numeric = _numeric_columns(program)
    fragile = {(sign + name, arity) for name, arity in program.opposed for sign in ("", "-")}
    for output in program.model.outputs.values():
        if _may_be_wrong(output, numeric):
            fragile.update(output.predicates)
    for component in program.components:
        for clause in component.clauses:
            if not clause.heads:
                fragile.update(atom.signature for atom in atoms_in(clause.body))
            elif _may_fault(clause, numeric):
                fragile |= component.predicates
        if component.cyclic and _may_defeat_itself(component):
            fragile |= component.predicates
    return fragile


def _numeric_columns(program: Program) -> set[_Column]:
    """The arguments that are always numbers."""
    numeric: set[_Column] = set()
    for declared in program.model.inputs.values():
        kinds = (
            ["int", *(kind.kind for _, kind in declared.type.columns)]
            if declared.type.columns
            else [declared.type.kind]
        )
        numeric.update((declared.predicates[0], at) for at, kind in enumerate(kinds) if kind in NUMERIC)
    for component in program.components:
        numeric.update((predicate, at) for predicate in component.predicates for at in range(predicate[1]))
        size = None
        while size != len(numeric):
            size = len(numeric)
            for clause in component.clauses:
                numbers = _numeric_variables(clause, numeric)
                for atom in clause.heads:
                    numeric -= {
                        (atom.signature, at)
                        for at, arg in enumerate(atom.args)
                        if not _is_number(arg, numbers)
                    }
    return numeric


def _numeric_variables(clause: Clause, numeric: Set[_Column]) -> set[Term]:
    numbers: set[Term] = set()
    for goal in clause.body:
        if isinstance(goal, Between):
            numbers.add(goal.variable)
        elif isinstance(goal, Atom) and not goal.negations:
            numbers.update(arg for at, arg in enumerate(goal.args) if (goal.signature, at) in numeric)
        elif isinstance(goal, Test) and goal.op == "=":
            sides = (goal.left, goal.right), (goal.right, goal.left)
            numbers.update(a for a, b in sides if isinstance(b, Operation) and b.op != "neg")
        elif isinstance(goal, Total) and goal.function not in ("min", "max") and not goal.negations:
            numbers.update(term for op, term in goal.guards if op == "=")
    return {term for term in numbers if isinstance(term, Variable)}


def _is_number(term: Term, numbers: Set[Term]) -> bool:
    """Whether the term is surely defined, and a number."""
    if isinstance(term, Operation):
        divisor = term.args[-1]
        if term.op in ("**", "@date") or (
            term.op in ("/", "\\") and (divisor == Constant(0) or not isinstance(divisor, Constant))
        ):
            return False
        return all(_is_number(arg, numbers) for arg in term.args)
    return isinstance(term.value, int) if isinstance(term, Constant) else term in numbers


def _may_fault(clause: Clause, numeric: Set[_Column]) -> bool:
    numbers = _numeric_variables(clause, numeric)
    for goal in all_goals(clause.goals):
        terms: list[Term] = [term for term in own_terms(goal) if isinstance(term, Operation)]
        if isinstance(goal, Between):
            terms = [goal.low, goal.high]
        elif isinstance(goal, Total) and goal.function.startswith("sum"):
            for weights, condition in goal.elements:
                local = _numeric_variables(Clause(clause.statement, condition), numeric)
                if weights and not _is_number(weights[0], numbers | local):
                    return True
        if not all(_is_number(term, numbers) for term in terms):
            return True
    return False


def _may_be_wrong(output: Declaration, numeric: Set[_Column]) -> bool:
    if output.type.kind != "table":
        return output.type.kind not in ("bool", "atoms")
    columns = enumerate(kind for _, kind in output.type.columns)
    return not all(
        (output.predicates[0], at) in numeric and kind.kind in NUMERIC and kind.low is kind.high is None
        for at, kind in columns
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
