"""The normal form of rules, and the order in which a body's goals bind its variables.

Only a `Test` or a `Between` computes; every other term is a plain pattern.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from asp_policy._syntax.tree import Atom, Constant, Cost, Operation, Statement, Term, Variable

WILDCARD = Variable("_")

_NOTHING: frozenset[str] = frozenset()
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "="}


@dataclass(frozen=True, slots=True)
class Test:
    """A comparison. An equality binds a variable that is not yet bound."""

    left: Term
    op: str
    right: Term


@dataclass(frozen=True, slots=True)
class Between:
    variable: Variable
    low: Term
    high: Term


@dataclass(frozen=True, slots=True)
class Forall:
    """Wherever `condition` holds, so does some instance of `then`."""

    condition: Body
    then: Body


@dataclass(frozen=True, slots=True)
class Total:
    """An aggregate over the distinct tuples whose conditions hold."""

    function: str
    elements: tuple[tuple[tuple[Term, ...], Body], ...]
    guards: tuple[tuple[str, Term], ...]
    negations: int = 0


Goal: TypeAlias = Atom | Test | Between | Forall | Total
Body: TypeAlias = tuple[Goal, ...]


@dataclass(frozen=True, slots=True)
class Option:
    """One side of a disjunction. For each instance of `condition`, it derives all instances of `spread`."""

    atom: Atom
    condition: Body = ()
    spread: Body = ()


@dataclass(frozen=True, slots=True, eq=False)
class Clause:
    """A normal rule, a choice of one atom, a disjunction, a cost or, with none of these, a constraint."""

    statement: Statement
    body: Body
    head: Atom | None = None
    choice: bool = False
    options: tuple[Option, ...] = ()
    cost: Cost | None = None

    @property
    def heads(self) -> list[Atom]:
        return [self.head] if self.head else [option.atom for option in self.options]

    @property
    def goals(self) -> Body:
        """The body, and the conditions in the head."""
        return self.body + tuple(goal for option in self.options for goal in option.condition + option.spread)


def variables(terms: Iterable[Term]) -> list[str]:
    """Every occurrence of a named variable."""
    found: list[str] = []
    for term in terms:
        if type(term) is Variable:
            if term.name != "_":
                found.append(term.name)
        elif type(term) is not Constant:
            found += variables(term.args)  # type: ignore[union-attr]
    return found


def own_terms(goal: Goal) -> tuple[Term, ...]:
    """The terms of a goal that stand outside its local scopes."""
    if isinstance(goal, Atom):
        return goal.args
    if isinstance(goal, Test):
        return goal.left, goal.right
    if isinstance(goal, Between):
        return goal.variable, goal.low, goal.high
    return tuple(term for _, term in goal.guards) if isinstance(goal, Total) else ()


def all_goals(body: Iterable[Goal]) -> Iterator[Goal]:
    """The goals of a body, with those in its local scopes."""
    for goal in body:
        yield goal
        if isinstance(goal, Forall):
            yield from all_goals(goal.condition + goal.then)
        elif isinstance(goal, Total):
            for _, condition in goal.elements:
                yield from all_goals(condition)


def inner_variables(goal: Forall | Total) -> list[str]:
    """Every occurrence of a variable in the local scopes of a goal."""
    terms = [term for terms, _ in goal.elements for term in terms] if isinstance(goal, Total) else []
    for inner in all_goals([goal]):
        if inner is not goal:
            terms += own_terms(inner)
    return variables(terms)


def occurrences(clause: Clause) -> Counter[str]:
    """How often each variable stands in a clause, in any scope."""
    uses = Counter(variables(arg for atom in clause.heads for arg in atom.args))
    for goal in clause.goals:
        uses.update(variables(own_terms(goal)))
        uses.update(inner_variables(goal) if isinstance(goal, Forall | Total) else ())
    return uses


def atoms_in(body: Iterable[Goal]) -> Iterator[Atom]:
    return (goal for goal in all_goals(body) if isinstance(goal, Atom))


class Step(NamedTuple):
    goal: Goal
    binds: frozenset[str]  # empty if the goal only tests


class Schedule(NamedTuple):
    steps: list[Step]  # without the goals that have a variable which nothing binds
    bound: set[str]


def schedule(body: Body, bound: Iterable[str] = (), first: Atom | None = None, scope: Body = ()) -> Schedule:
    """Tests come as early as they can. `scope` is the whole body, where `body` is only a part of it."""
    known = set(bound)
    owned = [frozenset(variables(terms)) if (terms := own_terms(goal)) else _NOTHING for goal in body]
    shared = known.union(*owned, *(variables(own_terms(goal)) for goal in scope))
    waiting = [
        (goal, used_variables(goal, shared) if type(goal) is Forall or type(goal) is Total else own)
        for goal, own in zip(body, owned, strict=True)
        if goal is not first
    ]
    steps = []
    if first is not None:
        steps.append(Step(first, frozenset(variables(first.args)) - known))
        known |= steps[0].binds
    while True:
        later = []
        for pair in waiting:
            if pair[1] <= known:
                steps.append(Step(pair[0], _NOTHING))
            else:
                later.append(pair)
        waiting = later
        best = _best_binder(waiting, known, shared) if waiting else None
        if best is None:
            return Schedule(steps, known)
        goal, uses = waiting.pop(best)
        steps.append(Step(goal, uses - known))
        known |= uses


def used_variables(goal: Goal, shared: Set[str]) -> frozenset[str]:
    inner = inner_variables(goal) if isinstance(goal, Forall | Total) else ()
    return frozenset([*variables(own_terms(goal)), *(name for name in inner if name in shared)])


def _best_binder(waiting: list[tuple[Goal, frozenset[str]]], known: set[str], shared: set[str]) -> int | None:
    best, best_rank = None, 0.0
    for index, (goal, uses) in enumerate(waiting):
        rank = 0.0
        if type(goal) is Atom:
            rank = 0 if goal.negations else 4 + len(uses & known) / len(uses)
        elif type(goal) is Test and goal.op != "=":
            continue
        elif type(goal) is Test and (sides := assigned_side(goal, known)):
            wanted = any(other is not goal and (uses - known) & others for other, others in waiting)
            rank = 6 if wanted else 1  # what only the head needs is computed last
            # Solving `V = M + 1` for M would hide the fault where an aggregate makes M no number.
            totals = (other for other, _ in waiting if isinstance(other, Total))
            if isinstance(sides[0], Operation) and any(
                (uses - known) & used_variables(t, set()) for t in totals
            ):
                rank = 1
        elif isinstance(goal, Between) and known.issuperset(variables((goal.low, goal.high))):
            rank = 2
        elif isinstance(goal, Total) and assigns(goal, known, shared):
            rank = 3
        if rank > best_rank:
            best, best_rank = index, rank
    return best


def assigns(total: Total, known: set[str], shared: set[str]) -> bool:
    assigned = {name for op, term in total.guards if op == "=" for name in variables([term])}
    return (
        not total.negations
        and known.issuperset(name for name in inner_variables(total) if name in shared)
        and (known | assigned).issuperset(variables(own_terms(total)))
    )


def assigned_side(test: Test, known: Set[str]) -> tuple[Term, Term] | None:
    """For an equality that can bind: the side to match, and the side whose value is known."""
    if test.op == "=":
        for pattern, value in (test.left, test.right), (test.right, test.left):
            if known >= set(variables([value])) and _matchable(pattern):
                return pattern, value
    return None


def _matchable(term: Term) -> bool:
    if not isinstance(term, Operation):
        return True
    form = linear_form(term)
    return form is not None and len(variables([term])) == 1 and any(form[0].values())


def linear_form(term: Term) -> tuple[dict[str, Any], Any] | None:
    """A term as coefficients of its variables and a constant, if it is linear."""
    if isinstance(term, Variable):
        return {term.name: 1}, 0
    if isinstance(term, Constant):
        return ({}, term.value) if isinstance(term.value, int | Fraction) else None
    if not isinstance(term, Operation) or term.op not in ("+", "-", "*", "neg"):
        return None
    forms = [form for form in map(linear_form, term.args) if form]
    if len(forms) < len(term.args):
        return None
    (left, a), (right, b) = forms if len(forms) == 2 else (({}, 0), forms[0])
    if term.op == "*":
        scaled, factor = (left, b) if left else (right, a)
        return None if left and right else ({name: c * factor for name, c in scaled.items()}, a * b)
    sign = 1 if term.op == "+" else -1
    return {name: left.get(name, 0) + sign * right.get(name, 0) for name in left | right}, a + sign * b


def implied_ranges(body: Body, unbound: Set[str]) -> Body:
    """Ranges for variables that only comparisons hold between constants, as in `0 < X < 4`."""
    inequalities = []  # each reads: the sum of the coefficients' products, plus the constant, <= 0
    for goal in body:
        if isinstance(goal, Between):
            tests = [Test(goal.low, "<=", goal.variable), Test(goal.variable, "<=", goal.high)]
        else:
            tests = [goal] if isinstance(goal, Test) and goal.op in _FLIPPED else []
        for test in tests:
            for a, op, b in (test.left, test.op, test.right), (test.right, _FLIPPED[test.op], test.left):
                if op in ("<", "<=", "=") and (form := linear_form(Operation("-", (a, b)))):
                    inequalities.append(({n: c for n, c in form[0].items() if c}, form[1] + (op == "<")))
    low: dict[str, int] = {}
    high: dict[str, int] = {}
    for _ in range(min(len(inequalities), 20)):
        for coefficients, constant in inequalities:
            for name, own in coefficients.items():
                others = [(c, (low if c > 0 else high).get(n)) for n, c in coefficients.items() if n != name]
                if all(value is not None for _, value in others):
                    room = (-constant - sum(c * (value or 0) for c, value in others)) // abs(own)
                    if own > 0:
                        high[name] = min(high.get(name, room), room)
                    else:
                        low[name] = max(low.get(name, -room), -room)
    bounded = sorted(unbound & low.keys() & high.keys())
    return tuple(Between(Variable(name), Constant(low[name]), Constant(high[name])) for name in bounded)


def total_name(total: Total) -> str:
    """Where the bindings hold a sum that is only compared, for an explanation to show."""
    return f"#total{id(total)}"
