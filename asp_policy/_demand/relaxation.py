"""What a program may derive while some inputs are unknown, as plain rules that the evaluator can run.

An argument is *firm* if its possible values can be listed from what is known, and else *loose*. The rules
here hold a placeholder for each loose one, and leave out whatever tests it, so they derive too much and
never too little. A predicate that the known inputs settle keeps its own rules.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

from asp_policy._demand.evaluator import Evaluator
from asp_policy._model.clauses import (
    WILDCARD,
    Between,
    Body,
    Clause,
    Goal,
    Test,
    assigned_side,
    own_terms,
    variables,
)
from asp_policy._model.join_plans import computed_variables
from asp_policy._model.program import BindingTime, Program
from asp_policy._model.tables import Statistics
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Signature

Place: TypeAlias = tuple[Signature, int]  # an argument of a predicate

LOOSE = ("#loose",)

_T = TypeVar("_T")


class Known(NamedTuple):
    whole: frozenset[str]  # the inputs that settle what reads them
    firm: frozenset[Place]  # the inputs' arguments whose values are known


class Relaxed(NamedTuple):
    body: Body
    firm: tuple[str, ...]  # its variables, sorted


class Relaxation:
    """Only the arguments in `keys` are ever firm. Unless it is `exact`, any rule may be set aside."""

    def __init__(
        self,
        program: Program,
        keys: Set[Place],
        known: Known,
        data: Mapping[Signature, Statistics],
        exact: bool,
    ) -> None:
        self.statistics = data
        self.settled = set(data)
        if exact:
            times = program.binding_times(known.whole)
            self.settled.update(p for p, time in times.items() if time != BindingTime.SYMBOLIC)
        self._program, self._keys, self._is_exact = program, keys, exact
        inputs = {item.predicates[0] for item in program.model.inputs.values()}
        self.firm = {place for place in keys if place[0] not in inputs or place in known.firm}
        self.rigid: set[int] = set()  # rules that compute a key, which would be free once they are set aside
        self.clauses: list[Clause] = []
        self._memo: dict[Hashable, Any] = {}
        for component in program.components[:-1]:
            if component.predicates <= self.settled:
                self.clauses += component.clauses if component.predicates.isdisjoint(data) else ()
                continue
            size = None
            while size != len(self.firm):
                size = len(self.firm)
                relaxed = [own for c in component.clauses for own in self._clauses(c, component.cyclic)]
            self.clauses += relaxed
        self.evaluator = Evaluator(program.model, self.clauses, data)

    def remembered(self, key: Hashable, make: Callable[[], _T]) -> _T:
        if key not in self._memo:
            self._memo[key] = make()
        return self._memo[key]  # type: ignore[no-any-return]

    def _clauses(self, clause: Clause, is_recursive: bool) -> Iterable[Clause]:
        """Makes loose each argument of a head that it cannot list."""
        ways = [(clause.head, clause.body)] if clause.head else []
        ways += [(option.atom, clause.body + option.condition + option.spread) for option in clause.options]
        for head, goals in ways:
            # Without the goals that are left out, a recursion that makes up terms might not end.
            body, firm = (
                self.relaxed(goals, (), [head], computes=not is_recursive, negates=True)
                if goals
                else ((), ())
            )
            for at, arg in enumerate(head.args):
                if not {*firm}.issuperset(variables([arg])) or (is_recursive and isinstance(arg, Compound)):
                    self.firm.discard((head.signature, at))
            places = [(head.signature, at) in self.firm for at in range(len(head.args))]
            args = tuple(
                arg if kept else Constant(LOOSE) for arg, kept in zip(head.args, places, strict=True)
            )
            computed = computed_variables(self._program.plan(clause)) if clause.body else set()
            if clause.statement.rule is not None and not computed.isdisjoint(variables(args)):
                self.rigid.add(clause.statement.rule)
            body = body if self._is_exact else _linked(body, variables(args))
            yield Clause(clause.statement, body, Atom(head.name, args))

    def relaxed(
        self,
        body: Body,
        known: Iterable[str],
        heads: Iterable[Atom] = (),
        *,
        computes: bool = True,
        negates: bool = False,
    ) -> Relaxed:
        """The goals that can be tried without the loose variables. `negates` keeps settled negations."""
        atoms = [goal for goal in body if isinstance(goal, Atom)]
        kept: list[Goal] = [self._projected(atom) for atom in atoms if not atom.negations]
        firm = set(known).union(variables(term for goal in kept for term in own_terms(goal)))
        keys = firm.union(
            variables(
                arg
                for a in (*atoms, *heads)
                for at, arg in enumerate(a.args)
                if (a.signature, at) in self._keys
            )
        )
        waiting = [goal for goal in body if isinstance(goal, Test | Between)]
        while goal := next((g for g in waiting if _can_run(g, firm, keys, computes)), None):
            waiting.remove(goal)
            kept.append(goal)
            firm.update(variables(own_terms(goal)))
        if negates and self._is_exact:
            settled = (atom for atom in atoms if atom.negations and atom.signature in self.settled)
            kept += [atom for atom in settled if firm.issuperset(variables(atom.args))]
        return Relaxed(tuple(kept), tuple(sorted(firm)))

    def _projected(self, atom: Atom) -> Atom:
        args = (arg if (atom.signature, at) in self.firm else WILDCARD for at, arg in enumerate(atom.args))
        return replace(atom, args=tuple(args))


def _can_run(goal: Test | Between, firm: set[str], keys: set[str], computes: bool) -> bool:
    """Only a key is worth computing. Any other number stays loose, as a rule that is set aside frees it."""
    new = set(variables(own_terms(goal))) - firm
    if not new or not new <= keys:
        return not new
    if isinstance(goal, Between):
        return computes and firm.issuperset(variables((goal.low, goal.high)))
    sides = assigned_side(goal, firm)
    return bool(sides and not isinstance(sides[0], Operation) and (computes or not _builds(sides[1])))


def _builds(term: object) -> bool:
    return isinstance(term, Operation | Compound)


def _linked(body: Body, wanted: Iterable[str]) -> Body:
    """The goals that give these variables their values. A rule that is set aside needs no more."""
    names, uses = set(wanted), [set(variables(own_terms(goal))) for goal in body]
    while more := set().union(*(own for own in uses if own & names)) - names:
        names |= more
    return tuple(goal for goal, own in zip(body, uses, strict=True) if own & names)
