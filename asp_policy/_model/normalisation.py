"""Rewrites a statement as clauses, and finds its unsafe variables."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import count, pairwise

from asp_policy._base.errors import LimitError
from asp_policy._model.builtins import BUILTINS, builtin_for, compute
from asp_policy._model.clauses import (
    WILDCARD,
    Between,
    Body,
    Clause,
    Forall,
    Goal,
    Option,
    Test,
    Total,
    implied_ranges,
    inner_variables,
    own_terms,
    schedule,
    variables,
)
from asp_policy._model.symbols import OPPOSITE, flip_sign
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Literal,
    Operation,
    Simple,
    Statement,
    Term,
    Variable,
    is_fact,
)

NEVER = Test(Constant(0), "!=", Constant(0))
_PLAIN = frozenset({Constant, Variable})


def clauses_of(statement: Statement) -> list[Clause]:
    if is_fact(statement):
        return [Clause(statement, (), statement.head)]  # type: ignore[arg-type]
    return _Normaliser(statement).clauses


def unsafe_variables(statement: Statement) -> list[str]:
    return sorted(_Normaliser(statement).unsafe)


def written_name(variable: str) -> str:
    """A variable as its author spelt it; empty for one that normalising made up."""
    return variable.partition("#")[0]


class _Normaliser:
    def __init__(self, statement: Statement) -> None:
        self.statement = statement
        self.unsafe: set[str] = set()
        self._serial = count()
        self._renamed: dict[str, Variable] = {}
        self.clauses = [self._made_safe(clause) for clause in self._split(statement)]

    def _split(self, statement: Statement) -> list[Clause]:
        head = statement.head
        body = self._body(statement.body)
        if isinstance(head, Aggregate):
            return self._choice(head, body)
        if isinstance(head, Cost):
            weight, priority, *terms = self._patterns((head.weight, head.priority, *head.terms), body)
            return [Clause(statement, tuple(body), cost=Cost(weight, priority, tuple(terms)))]
        elements = head.elements if isinstance(head, Disjunction) else [Conditional(head)] if head else []
        options = [option for element in elements if (option := self._option(element, body))]
        if len(options) == 1 and not options[0].condition:
            return [Clause(statement, tuple(body), options[0].atom)]
        return [Clause(statement, tuple(body), options=tuple(options))]

    def _option(self, element: Conditional, body: list[Goal]) -> Option | None:
        literal = element.literal
        if not isinstance(literal, Atom) or literal.negations:  # it derives nothing, so it can join the body
            denial = _denial(literal)
            body += self._body([Conditional(denial, element.condition) if element.condition else denial])
            return None
        spread: list[Goal] = []
        atom = Atom(literal.name, self._patterns(literal.args, spread if element.condition else body))
        return Option(atom, tuple(self._body(element.condition)), tuple(spread))

    def _choice(self, head: Aggregate, body: list[Goal]) -> list[Clause]:
        shared = {name for goal in body for name in variables(own_terms(goal))}
        shared.update(variables(term for _, term in head.guards))
        inner = {name for goal in body if isinstance(goal, Forall | Total) for name in inner_variables(goal)}
        clauses = []
        for element in head.elements:
            if isinstance(element.literal, Atom) and not element.literal.negations:
                # The element joins the body, where a local variable of the same name must stay apart.
                self._renamed = {name: self._fresh(name) for name in sorted(inner - shared)}
                goals = body + self._body(element.condition)
                atom = Atom(element.literal.name, self._patterns(element.literal.args, goals))
                self._patterns(element.terms or (), goals)  # an element with no tuple offers no choice
                clauses.append(Clause(self.statement, tuple(goals), atom, choice=True))
        self._renamed = {}
        if head.guards:
            goals = list(body)
            goals.append(self._total(replace(head, negations=1), goals))
            clauses.append(Clause(self.statement, tuple(goals)))
        return clauses

    def _body(self, literals: Iterable[Literal]) -> list[Goal]:
        goals: list[Goal] = []
        for literal in literals:
            if isinstance(literal, Atom):
                is_plain = not self._renamed and _PLAIN.issuperset(map(type, literal.args))
                args = () if is_plain else self._patterns(literal.args, goals, wild=True)
                goals.append(Atom(literal.name, args, literal.negations) if args else literal)
            elif isinstance(literal, Comparison):
                goals.extend(self._tests(literal, goals))
            elif isinstance(literal, Conditional):
                condition = tuple(self._body(literal.condition))
                goals.append(Forall(condition, tuple(self._body([literal.literal]))))
            else:
                goals.append(self._total(literal, goals))
        return goals

    def _tests(self, comparison: Comparison, goals: list[Goal]) -> list[Goal]:
        terms = [self._term(term, goals) for term in comparison.terms]
        tests = [Test(a, op, b) for (a, b), op in zip(pairwise(terms), comparison.ops, strict=True)]
        if not comparison.negated:
            return list(tests)
        if len(tests) == 1:
            return [replace(tests[0], op=OPPOSITE[tests[0].op])]
        # Computing the terms outside the new scope keeps their variables global.
        names = [self._lift(term, goals) for term in terms]
        chain = tuple(Test(a, op, b) for (a, b), op in zip(pairwise(names), comparison.ops, strict=True))
        return [Forall(chain, (NEVER,))]

    def _total(self, aggregate: Aggregate, goals: list[Goal]) -> Total:
        elements = tuple(self._element(index, element) for index, element in enumerate(aggregate.elements))
        guards = tuple((op, self._patterns([term], goals)[0]) for op, term in aggregate.guards)
        return Total(aggregate.function, elements, guards, aggregate.negations)

    def _element(self, index: int, element: Element) -> tuple[tuple[Term, ...], Body]:
        goals = self._body(element.condition)
        literal = element.literal
        if element.terms is not None:
            goals += self._body([literal] if literal else [])
            terms = self._patterns(element.terms, goals)
        elif isinstance(literal, Atom):
            args = self._patterns(literal.args, goals, wild=bool(literal.negations))
            goals.append(Atom(literal.name, args, literal.negations))
            terms = (Constant((literal.name, literal.negations)), *map(_without_wildcards, args))
        else:
            tests = self._body([literal] if literal else [])
            goals += tests
            names = sorted({name for test in tests for name in variables(own_terms(test))})
            terms = (Constant(index), *map(Variable, names))
        return terms, tuple(goals)

    def _patterns(self, terms: Iterable[Term], goals: list[Goal], wild: bool = False) -> tuple[Term, ...]:
        patterns = []
        for term in terms:
            term = self._term(term, goals, wild)
            patterns.append(self._lift(term, goals) if isinstance(term, Operation) else term)
        return tuple(patterns)

    def _term(self, term: Term, goals: list[Goal], wild: bool = False) -> Term:
        """Folds constants, and moves ranges and the arithmetic inside compound terms into `goals`."""
        if isinstance(term, Constant):
            return term
        if isinstance(term, Variable):
            return self._fresh("_") if term == WILDCARD and not wild else self._renamed.get(term.name, term)
        if isinstance(term, Compound):
            return Compound(term.name, self._patterns(term.args, goals, wild))
        if term.op == "neg" and isinstance(inner := term.args[0], Compound):
            return self._term(Compound(flip_sign(inner.name), inner.args), goals, wild)
        args = tuple([self._term(arg, goals) for arg in term.args])
        if term.op == "..":
            variable = self._fresh()
            goals.append(Between(variable, *args))
            return variable
        return folded(Operation(term.op, args, term.exact))

    def _lift(self, term: Term, goals: list[Goal]) -> Variable:
        variable = self._fresh()
        goals.append(Test(variable, "=", term))
        return variable

    def _fresh(self, name: str = "") -> Variable:
        return Variable(f"{name}#{next(self._serial)}")

    def _made_safe(self, clause: Clause) -> Clause:
        needed = list(clause.head.args) if clause.head else []
        needed += [arg for option in clause.options if not option.condition for arg in option.atom.args]
        needed += [clause.cost.weight, clause.cost.priority, *clause.cost.terms] if clause.cost else []
        body, bound = self._safe_body(clause.body, set(), needed)
        options = []
        for option in clause.options:
            condition, inner = self._safe_body(option.condition, bound, [])
            spread, _ = self._safe_body(option.spread, inner, option.atom.args)
            options.append(Option(option.atom, condition, spread))
        return Clause(clause.statement, body, clause.head, clause.choice, tuple(options), clause.cost)

    def _safe_body(self, body: Body, outer: set[str], needed: Iterable[Term]) -> tuple[Body, set[str]]:
        atoms = [goal for goal in body if type(goal) is Atom and not goal.negations]
        matched = outer.union(variables([arg for atom in atoms for arg in atom.args]))
        used = outer.union(variables([*needed, *(term for goal in body for term in own_terms(goal))]))
        if used != matched and (unbound := used - schedule(body, outer).bound):
            body += implied_ranges(body, unbound)
            unbound = used - schedule(body, outer).bound
            self.unsafe.update(written_name(name) for name in unbound if written_name(name))
        return tuple([self._safe_goal(g, used) if type(g) in (Forall, Total) else g for g in body]), used

    def _safe_goal(self, goal: Goal, bound: set[str]) -> Goal:
        if isinstance(goal, Forall):
            condition, inner = self._safe_body(goal.condition, bound, [])
            return Forall(condition, self._safe_body(goal.then, inner, [])[0])
        if isinstance(goal, Total):
            elements = [(terms, self._safe_body(body, bound, terms)[0]) for terms, body in goal.elements]
            return replace(goal, elements=tuple(elements))
        return goal


def folded(term: Operation) -> Term:
    """The value of an operation on constants, if it has one."""
    values = [arg.value for arg in term.args if isinstance(arg, Constant)]
    if term.op == "**" and not term.exact and any(isinstance(n, int) and n < 0 for n in values[1:]):
        return term  # which is 0 or a fault, by the kind of file
    try:
        value = compute(builtin_for(term), values) if len(values) == len(term.args) else None
    except LimitError:  # left for grounding to report, if it is ever reached
        value = None
    if value is None:
        return term
    result = BUILTINS[term.op].result
    if result == "date" or result == "datetime":
        return Constant(value, result)
    dated = [isinstance(arg, Constant) and arg.written == "date" for arg in term.args]
    is_shift = (term.op, dated) in (("+", [True, False]), ("+", [False, True]), ("-", [True, False]))
    if isinstance(value, int) and not term.exact and (is_shift or (BUILTINS[term.op].repeats and all(dated))):
        return Constant(value, "date")
    return Constant(value, "decimal" if term.exact and not builtin_for(term).is_whole else None)


def _denial(literal: Simple) -> Simple:
    if isinstance(literal, Atom):
        return replace(literal, negations=2 if literal.negations == 1 else 1)
    return replace(literal, negated=not literal.negated)


def _without_wildcards(term: Term) -> Term:
    if isinstance(term, Compound):
        return Compound(term.name, tuple(map(_without_wildcards, term.args)))
    return Constant(("_",)) if term == WILDCARD else term
