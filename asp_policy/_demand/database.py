"""One state of a policy's data under its rules: verdicts on known facts, and slices for the other cases."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from asp_policy._base.limits import Budget, limit_reached
from asp_policy._demand import operations
from asp_policy._demand.evaluator import Evaluator, Scope, Solutions, State, scope_for
from asp_policy._demand.lifting import VALUE, lifted, lifted_atom
from asp_policy._demand.relaxation import Known, Relaxation
from asp_policy._demand.rule_base import RuleBase
from asp_policy._demand.slicing import Bindings, Demand, Pass, Slice, Slicer, TooWide
from asp_policy._model.clauses import Body, Clause, variables
from asp_policy._model.formula import All, Compare, Formula, HasValue, Reference, Some
from asp_policy._model.model import Declaration, Facts, Model, Type, presence, require_filled
from asp_policy._model.tables import Args, Positions
from asp_policy._model.values import input_atoms, is_of_type
from asp_policy._model.verdicts import Verdict
from asp_policy._syntax.tree import Atom, Constant, Signature, Symbol, Variable

Judge = Callable[[Facts, Budget | None], Verdict | None]
_Test = Callable[[Scope], object]

_MOST_TRACED = 50_000
_PLAIN = (Type("string"), Type("int"))  # a fact of such a type is just as rules see it


class Candidates(NamedTuple):
    values: Iterable[Symbol]  # found as they are asked for, in no set order
    are_exact: bool  # the output holds for each, and no way to break depends on the input


class Database:
    def __init__(self, rules: RuleBase, model: Model) -> None:
        self.rules = rules
        self._model = model
        self.tables = rules.background | {
            model.data[name].predicates[0]: table for name, table in model.filled.items()
        }
        self._states: dict[Evaluator, State] = {}

    def scope(
        self, evaluator: Evaluator, inputs: Mapping[Signature, Collection[Args]], budget: Budget
    ) -> Scope:
        if evaluator not in self._states:
            self._states[evaluator] = evaluator.state(self.tables)
        return scope_for(self._states[evaluator], inputs, budget)

    def warm(self) -> None:
        """Builds the indexes that the code written so far looks rows up by."""
        for state in list(self._states.values()):
            scope = scope_for(state, {}, Budget())
            for number, (predicate, _) in enumerate(state.wanted):
                if predicate in state.tables:
                    scope[number]

    def slice(
        self,
        facts: Facts,
        demands: Iterable[Demand],
        needed: Set[Signature],
        budget: Budget,
        *,
        costs: bool,
        with_rules: bool,
        room: int,
    ) -> Slice:
        """`with_rules` keeps every rule in it. Otherwise the atoms that the facts settle are given."""
        known, inputs = self.rules.inputs(facts)

        def walk(exact: bool) -> Pass:
            relaxation = self.rules.relaxation(known, self.tables, exact)
            return Pass(relaxation, self.scope(relaxation.evaluator, inputs, budget))

        exact = walk(True)
        slicer = Slicer(self.rules, exact, walk(False) if with_rules else exact, room, budget)
        return slicer.slice(demands, needed, costs)

    def slice_to_trace(
        self,
        facts: Facts,
        lookups: Iterable[tuple[Signature, Positions, Args]],
        needed: Set[Signature],
        budget: Budget,
    ) -> Slice:
        require_filled(self._model, needed)
        keys, demands = self.rules.key_facts(facts, needed), (Demand(*lookup) for lookup in lookups)
        try:
            return self.slice(keys, demands, needed, budget, costs=False, with_rules=True, room=_MOST_TRACED)
        except TooWide:
            raise limit_reached(
                f"it rests on more than {_MOST_TRACED:,} rows of the data and steps"
            ) from None

    def obstacle(self, clause: Clause, keys: Facts, budget: Budget) -> tuple[Bindings, list[Atom]]:
        """Literals of a body that the data does not let hold together, with the values that the keys give."""
        known, inputs = self.rules.inputs(keys)
        relaxation = self.rules.relaxation(known, self.tables, True)
        scope = self.scope(relaxation.evaluator, inputs, budget)
        atoms = [g for g in clause.body if isinstance(g, Atom) and g.signature in relaxation.settled]
        values = {
            arg.name: rows[0][0]
            for atom in atoms
            if not atom.negations and len(rows := list(inputs.get(atom.signature, ()))) == 1
            for arg in atom.args
            if len(atom.args) == 1 and isinstance(arg, Variable) and arg.name != "_"
        }
        looked_up = [atom for atom in atoms if atom.signature in self.rules.large]
        free = {atom: set(variables(atom.args)) - values.keys() for atom in looked_up}
        joined = tuple(atom for atom in looked_up if free[atom] and not atom.negations)
        for body in (*((atom,) for atom in looked_up if not (atom.negations and free[atom])), joined):
            written = partial(relaxation.evaluator.solutions, body, tuple(values), ())
            if () not in relaxation.remembered((body, *values), written)(scope, *values.values()):
                return values, list(body)
        return values, []

    def candidates(
        self, output: Signature, varied: Declaration, facts: Facts, budget: Budget
    ) -> Candidates | None:
        """The values of an input for which a `bool` output may hold. None if the rules do not list them."""
        rules, (predicate,) = self.rules, varied.predicates
        known, inputs = rules.inputs(facts)
        known = Known(known.whole | {varied.name}, known.firm | {(predicate, 0)})
        relaxation = rules.relaxation(known, self.tables, True)

        def written() -> tuple[Evaluator, Solutions | None, bool]:
            found = lifted(relaxation.clauses, predicate, presence(varied.name).signature)
            evaluator = Evaluator(rules.program.model, found.clauses, relaxation.statistics)
            is_sure = output in relaxation.settled and output not in found.inexact
            is_sure &= found.varying.isdisjoint(rules.program.needed_for(()))
            body = (lifted_atom(Atom(output[0])),)
            return (
                evaluator,
                evaluator.solutions(body, (), [VALUE.name]) if output in found.listed else None,
                is_sure,
            )

        evaluator, solutions, is_sure = relaxation.remembered((output, varied.name), written)
        if solutions is None:
            return None
        return Candidates(map(itemgetter(0), solutions(self.scope(evaluator, inputs, budget))), is_sure)

    def exact(self, needed: Set[Signature]) -> Relaxation:
        """The rules as they stand, for facts that give each needed input in full."""
        inputs = [item for item in self._model.inputs.values() if item.predicates[0] in needed]
        places = ((p, at) for item in inputs for p in item.predicates for at in range(p[1]))
        known = Known(frozenset(item.name for item in inputs), frozenset(places))
        return self.rules.relaxation(known, self.tables, True)

    def judge(self, claim: Formula | None, given: Formula | None, needed: frozenset[Signature]) -> Judge:
        """It answers None unless the facts give one sound world. The circuit then says what there is."""
        require_filled(self._model, needed)
        if not self.rules.program.choice_points.isdisjoint(needed):
            return lambda facts, budget: None
        relaxation = self.exact(needed)
        evaluator = relaxation.evaluator
        writer = _Writer(self.rules, evaluator)
        breaks = relaxation.remembered("breaks", writer.breaks)
        is_given, holds = (relaxation.remembered((f,), lambda f=f: writer.test(f)) for f in (given, claim))  # type: ignore[misc]
        inputs = [item for item in self._model.inputs.values() if item.predicates[0] in needed]
        plain = [(item.name, item.predicates[0]) for item in inputs if item.type in _PLAIN]
        others = [item for item in inputs if item.type not in _PLAIN]
        state = self.scope(evaluator, {}, Budget()).state

        def verdict(facts: Facts, budget: Budget | None) -> Verdict | None:
            scope = Scope(state.indexes)
            scope.budget, scope.state = budget, state
            for name, predicate in plain:
                if name not in facts:
                    return None
                scope[name] = scope[predicate] = ((facts[name],),)
            for declared in others:
                value: Any = facts.get(name := declared.name)
                if value is None or (type(value) is tuple and any(None in row for row in value)):
                    return None
                scope[name] = scope[predicate := declared.predicates[0]] = atoms = input_atoms(
                    declared.type, value
                )
                if declared.type.optional:
                    scope[presence(name).signature] = [()] if atoms else []
                    scope[predicate] = [args for args in atoms if len(args) == predicate[1]]
            for is_broken in breaks:
                if is_broken(scope):
                    return None
            if given and not is_given(scope):
                return None
            return valid if holds(scope) else invalid

        valid, invalid = Verdict.VALID, Verdict.INVALID
        return verdict


class _Writer:
    """Turns claims, and the ways to break, into tests of a scope. It has each input's atoms by name too."""

    def __init__(self, rules: RuleBase, evaluator: Evaluator) -> None:
        self._rules, self._evaluator, self._model = rules, evaluator, rules.program.model

    def breaks(self) -> list[_Test]:
        rules, program = self._rules, self._rules.program
        bodies = [clause.body for clause in rules.clauses if not clause.heads]
        bodies += [body for clause in rules.clauses for body in rules.faults(clause)]
        bodies += [(any_atom(p), any_atom(("-" + p[0], p[1]))) for p in program.opposed]
        outputs = (item for item in self._model.outputs.values() if item.predicates[0] in program.suspects)
        return [
            *map(self._exists, bodies),
            *(self._is_wrong(o) for o in outputs if o.type.kind not in ("bool", "atoms")),
        ]

    def _exists(self, body: Body) -> _Test:
        solutions = self._evaluator.lasting_solutions(body, ())
        return lambda scope: () in solutions(scope)

    def _solutions(self, predicate: Signature) -> Solutions:
        atom = any_atom(predicate)
        return self._evaluator.lasting_solutions((atom,), [f"#{at}" for at in range(predicate[1])])

    def _is_wrong(self, output: Declaration) -> _Test:
        atoms, declared = self._solutions(output.predicates[0]), output.type
        kinds = [kind for _, kind in declared.columns] or [declared.member_type]

        def is_wrong(scope: Scope) -> bool:
            found = set(atoms(scope))
            has_two = len(found) > 1 and declared.kind not in ("set", "table")
            return has_two or not all(all(map(is_of_type, kinds, args)) for args in found)

        return is_wrong

    def _atoms(self, name: str) -> Callable[[Scope], Iterable[Args]]:
        if name in self._model.inputs:
            return itemgetter(name)
        each = list(map(self._solutions, self._model.outputs[name].predicates))
        return lambda scope: (args for solutions in each for args in solutions(scope))

    def test(self, formula: Formula | None) -> _Test:
        if formula is None:
            return lambda scope: True
        if isinstance(formula, All | Some):
            parts, combined = list(map(self.test, formula.parts)), all if isinstance(formula, All) else any
            return lambda scope: combined(part(scope) for part in parts)
        if isinstance(formula, Compare):
            left, right, holds = (
                self._atoms(formula.left.name),
                formula.right,
                operations.comparer(formula.op),
            )
            others = self._atoms(right.name) if isinstance(right, Reference) else lambda _: [(right,)]
            return lambda scope: any(holds(a[0], b[0]) for a in left(scope) for b in others(scope))
        negated = formula.negated
        if isinstance(formula, HasValue):
            atoms = self._atoms(formula.name)
            return lambda scope: any(True for _ in atoms(scope)) != negated
        args, output = formula.args, self._model.outputs.get(formula.name)
        if output is None:
            atoms = self._atoms(formula.name)
            return lambda scope: (args in atoms(scope)) != negated
        names = [name for name, arity in output.predicates if arity == len(args)]
        tests = [self._evaluator.holds(Atom(name, tuple(map(Constant, args)))) for name in names]
        if len(tests) == 1 and not negated:
            return tests[0]
        return lambda scope: any(test(scope) for test in tests) != negated


def any_atom(predicate: Signature) -> Atom:
    return Atom(predicate[0], tuple(Variable(f"#{at}") for at in range(predicate[1])))
