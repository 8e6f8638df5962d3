"""Walks the bodies of rules in one answer set, and notes what each goal finds there.

The grounder's own join evaluates every goal, so a trace cannot read a rule in another way than a verdict.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import NUMBERS, TRUE
from asp_policy._ground.join import Env, Joiner
from asp_policy._ground.relations import Relation, Row, Value
from asp_policy._ground.terms import Terms
from asp_policy._model.clauses import Body, Forall, Goal, Total, inner_variables, own_terms, variables
from asp_policy._model.join_plans import JoinPlan, JoinStep
from asp_policy._model.program import Program
from asp_policy._model.symbols import COMPARE, order_key
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Atom, Constant, Signature, Term, Variable

Args: TypeAlias = tuple[Value, ...]


class Pattern(NamedTuple):
    """A ground atom or, where None stands for any term, several."""

    name: str
    args: Args

    @property
    def signature(self) -> Signature:
        return self.name, len(self.args)


@dataclass(frozen=True, slots=True)
class Finding:
    """What one goal came to."""

    goal: Goal
    holds: bool
    atoms: Sequence[Pattern] = ()  # a match or, in a recursion, all: only some may be founded
    absent: Pattern | None = None  # it has no match
    entries: Sequence[Branch] = ()  # of a total, what it counts; of a conditional literal, each case
    left_out: Sequence[Branch] = ()  # the candidates for those whose condition fails


@dataclass(frozen=True, slots=True)
class Branch:
    """One way through a body. If it fails, its last finding says where."""

    plan: JoinPlan
    env: Env
    findings: tuple[Finding, ...]
    holds: bool
    terms: tuple[Term, ...] = ()  # the tuple that it gives a total
    then: Sequence[Branch] = ()  # what comes of a conditional literal in this case


Lookup: TypeAlias = tuple[Signature, tuple[int, ...], Args]  # a predicate, some positions and their values


class _Watched(Relation):
    """It notes what is looked up in it."""

    def __init__(self, predicate: Signature, rows: Iterable[Row], lookups: set[Lookup]) -> None:
        super().__init__(rows)
        self._predicate, self._lookups = predicate, lookups

    def lookup(
        self, positions: tuple[int, ...], key: Sequence[Value]
    ) -> Iterator[tuple[list[Row], tuple[int, ...]]]:
        self._lookups.add((self._predicate, positions, tuple(key)))
        return super().lookup(positions, key)


class Tracer:
    """`partial` are the predicates of which it has only some atoms. `lookups` says which more it needs."""

    def __init__(
        self, program: Program, atoms: Mapping[Signature, list[Args]], partial: Set[Signature], budget: Budget
    ) -> None:
        self.partial = partial
        self.lookups: set[Lookup] = set()
        self._circuit = Circuit(budget)
        self._joiner = Joiner(Terms(self._circuit, {}, model=program.model))
        self._joiner.skips_rows = False  # or the atom would be blamed where the equality fails
        self._recursive = {p for part in program.components if part.cyclic for p in part.predicates}
        self._relations = self._joiner.relations
        self._own = Joiner(self._joiner.terms)  # for going through the atoms at hand
        for predicate, some in atoms.items():
            rows = [Row(args, TRUE) for args in some]
            self._relations[predicate] = self._own.relations[predicate] = Relation(rows)
            if predicate in partial:
                self._relations[predicate] = _Watched(predicate, rows, self.lookups)

    def matches(self, pattern: Pattern, at_hand: bool = False) -> Iterator[Pattern]:
        """The atoms that hold and fit the pattern. With `at_hand`, no more are asked for."""
        relation = (self._own.relations if at_hand else self._relations).get(pattern.signature)
        positions = tuple(at for at, arg in enumerate(pattern.args) if _is_ground(arg))
        for rows, _ in relation.lookup(positions, [pattern.args[at] for at in positions]) if relation else ():
            for row in rows:
                if len(positions) == len(row.args) or fits(("", *pattern.args), ("", *row.args)):
                    yield Pattern(pattern.name, row.args)

    def instances(self, plan: JoinPlan) -> Iterator[Env]:
        """The bindings under which the body holds."""
        env: Env = {}
        for _ in self._own.join(plan, env, []):
            self._circuit.grow(2)
            yield dict(env)

    def instance(self, plan: JoinPlan, env: Env) -> Branch:
        """For bindings under which the body holds."""
        return Branch(plan, env, tuple(self._finding(plan, step, env, True) for step in plan.steps), True)

    def branches(self, plan: JoinPlan, env: Env, terms: tuple[Term, ...] = ()) -> Iterator[Branch]:
        """Every way through a body, each as far as its first goal that fails."""
        pending: list[tuple[JoinPlan, int, Env, tuple[JoinStep, ...], bool]] = [(plan, 0, env, (), True)]
        while pending:
            rest, at, env, passed, defined = pending.pop()
            self._circuit.budget.check()
            if at == len(rest.steps):
                if defined:
                    found = tuple(self._finding(plan, step, env, True) for step in passed)
                    yield Branch(plan, env, found, True, terms)
                continue
            step, inner = rest.steps[at], dict(env)
            bindings, undefined = [], False
            for outcome in self._joiner.outcomes(rest, step, inner):
                undefined |= isinstance(outcome, tuple)
                if outcome == TRUE:
                    bindings.append(env | {name: inner[name] for name in step.binds})
            pending += [(rest, at + 1, bound, (*passed, step), defined) for bound in reversed(bindings)]
            if bindings:
                continue
            if undefined:  # the world has no fault, so some other goal fails, and that is the one to show
                pending.append((rest.after(at), 0, env, passed, False))
            else:
                sources = [self._finding(plan, other, env, True) for other in _sources(passed, step, terms)]
                yield Branch(plan, env, (*sources, self._finding(rest, step, env, False)), False, terms)

    def _finding(self, plan: JoinPlan, step: JoinStep, env: Env, holds: bool) -> Finding:
        goal = step.goal
        self._circuit.grow(2)
        if isinstance(goal, Atom):
            known = step.known | step.binds if holds else step.known
            pattern = Pattern(goal.name, tuple(filled(arg, env, known) for arg in goal.args))
            atoms = list(
                islice(
                    self.matches(pattern, holds and not goal.negations),
                    None if goal.signature in self._recursive else 1,
                )
            )
            return Finding(goal, holds, atoms, None if atoms else pattern)
        if not isinstance(goal, Total | Forall):
            return Finding(goal, holds)
        outer = {name: env[name] for name in step.known}
        elements = goal.elements if isinstance(goal, Total) else (((), goal.condition),)
        entries, left_out = [], []
        for terms, condition in elements:
            for branch in self.branches(plan.inner(condition, step.known), outer, terms):
                if not branch.holds:
                    left_out.append(branch)
                elif isinstance(goal, Forall):
                    then = list(self.branches(plan.inner(goal.then, branch.plan.known), branch.env))
                    met = [one for one in then if one.holds]
                    entries.append(
                        Branch(branch.plan, branch.env, branch.findings, bool(met), (), met or then)
                    )
                elif terms or goal.function == "count":
                    entries.append(branch)
        if isinstance(goal, Forall) and not holds:
            return Finding(goal, False, entries=[entry for entry in entries if not entry.holds])
        return Finding(goal, holds, entries=entries, left_out=left_out)


def _sources(passed: Sequence[JoinStep], failing: JoinStep, terms: Sequence[Term]) -> list[JoinStep]:
    """The steps that give their values to a goal that fails, or to the tuple that it keeps out."""
    wanted, found = {*variables(terms), *_read_by(failing.goal)}, []
    for step in reversed(passed):
        if step.binds & wanted:
            found.append(step)
            wanted.update(_read_by(step.goal))
    return found[::-1]


def _read_by(goal: Goal) -> list[str]:
    return variables(own_terms(goal)) + (inner_variables(goal) if isinstance(goal, Total | Forall) else [])


def chained(parts: Sequence[Body], known: Sequence[Set[str]]) -> JoinPlan:
    """One plan for bodies that follow each other, each with some more variables that are known beforehand."""
    plans = [JoinPlan(parts[0], frozenset(known[0]))]
    for part, more in zip(parts[1:], known[1:], strict=True):
        plans.append(JoinPlan(part, plans[-1].known | more))
    whole = copy(plans[0])
    whole.steps, whole.known = [step for plan in plans for step in plan.steps], plans[-1].known
    return whole


def filled(term: Term, env: Env, known: Set[str] | None = None) -> Value:
    """A term that computes nothing, with None for each variable that has no value."""
    if isinstance(term, Variable):
        return env.get(term.name) if known is None or term.name in known else None
    if isinstance(term, Constant):
        return term.value
    return term.name, *(filled(arg, env, known) for arg in term.args)  # type: ignore[union-attr]


def fits(pattern: Value, value: Value) -> bool:
    if type(pattern) is tuple and type(value) is tuple:
        return len(pattern) == len(value) and all(map(fits, pattern, value))
    return pattern is None or bool(pattern == value)


def bind(term: Term, pattern: Value, env: Env) -> bool:
    """Gives a term's variables the values that it needs in order to fit a pattern. False if it never can."""
    if pattern is None:
        return True
    if isinstance(term, Variable):
        return not _is_ground(pattern) or bool(env.setdefault(term.name, pattern) == pattern)
    if isinstance(term, Constant):
        return fits(pattern, term.value)
    if type(pattern) is not tuple or len(pattern) != len(term.args) + 1 or pattern[0] != filled(term, {})[0]:
        return False
    return all(bind(arg, part, env) for arg, part in zip(term.args, pattern[1:], strict=True))


def _is_ground(value: Value) -> bool:
    return all(map(_is_ground, value)) if type(value) is tuple else value is not None


def tuple_of(entry: Branch) -> Args:
    return tuple(filled(term, entry.env) for term in entry.terms)


def total_of(total: Total, entries: Sequence[Branch]) -> Value:
    tuples = set(map(tuple_of, entries))
    if total.function == "count":
        return len(tuples)
    firsts = [first for first, *_ in tuples]
    if total.function == "max":
        return max(firsts, key=order_key, default=INFIMUM)
    if total.function == "min":
        return min(firsts, key=order_key, default=SUPREMUM)
    return sum(n for n in firsts if type(n) in NUMBERS and (n > 0 or total.function == "sum"))


def meets_guards(total: Total, entries: Sequence[Branch], env: Env) -> bool:
    value = order_key(total_of(total, entries))
    return all(COMPARE[op](value, order_key(filled(term, env))) for op, term in total.guards)
