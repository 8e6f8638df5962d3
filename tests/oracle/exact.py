"""Brute force over `Fraction`: the answer sets of a policy whose rules read nothing that comes after them."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product

from tests.oracle.brute import BruteForce
from tests.oracle.claims import OPERATORS
from tests.oracle.optima import Optima
from tests.oracle.spec import Outcome
from tests.oracle.terms import Constant, Undefined

FAULTY = "!"  # among an instance's variables, it says that one of its operations is undefined


@dataclass(frozen=True)
class Goal:
    text: str
    extend: Callable  # of the variables and the atoms: the variables of each way in which it holds


@dataclass(frozen=True)
class Clause:
    rule: str
    role: str  # rule, recursion, constraint, cost, `any` (a free choice) or `one` (a choice of one term)
    name: str  # of the head; for a cost, its priority
    terms: tuple
    body: tuple


def holds_of(name, *variables):
    """An atom that binds these variables. `_` matches anything, and a `Constant` itself."""

    def extend(known, atoms):
        for args in atoms[name]:
            pairs = list(zip(variables, args, strict=True))
            if all(known.get(v, a) == a if isinstance(v, str) else v == a for v, a in pairs):
                yield known | {v: a for v, a in pairs if isinstance(v, str) and v != "_"}

    written = [v if isinstance(v, str) else v.name for v in variables]
    return Goal(f"{name}({', '.join(written)})" if variables else name, extend)


def condition(text, test):
    return Goal(text, lambda known, atoms: [known] * bool(test(known, atoms)))


def has(name, *terms, negated=False):
    """An atom whose arguments are computed."""
    text = "not " * negated + name + (f"({', '.join(term.text for term in terms)})" if terms else "")

    def test(known, atoms):
        if not negated and not atoms[name]:  # it fails whatever its arguments are, so they are not computed
            return False
        return (_values(terms, known) in atoms[name]) != negated

    return condition(text, test)


def comparison(left, op, right):
    def test(known, atoms):
        a, b = left.value(known), right.value(known)
        if op in ("=", "!=") or (isinstance(a, Fraction | float) and isinstance(b, Fraction | float)):
            return OPERATORS[op](a, b)
        if isinstance(a, float) or isinstance(b, float):
            return OPERATORS[op](*(x if isinstance(x, float) else 0 for x in (a, b)))
        raise Undefined

    return condition(f"{left.text} {op} {right.text}", test)


def assignment(variable, term):
    return Goal(f"{variable} = {term.text}", lambda known, atoms: [known | {variable: term.value(known)}])


def pattern(name, variable, factor, offset, fractional):
    """`name(factor * variable + offset)`. A whole pattern matches only what a whole variable can make."""

    def extend(known, atoms):
        for (value,) in atoms[name]:
            if isinstance(value, Fraction):
                solved = (value - offset.value({})) / factor.value({})
                if fractional or solved.denominator == 1:
                    yield known | {variable: solved}

    return Goal(f"{name}({factor.text} * {variable} + {offset.text})", extend)


def interval(variable, low, high):
    def extend(known, atoms):
        ends = _values((low, high), known)
        if not all(isinstance(end, Fraction) and end.denominator == 1 for end in ends):
            raise Undefined
        return [known | {variable: Fraction(n)} for n in range(int(ends[0]), int(ends[1]) + 1)]

    return Goal(f"{variable} = {low.text}..{high.text}", extend)


_AGGREGATES = {
    "#sum": lambda weights: sum(weights, Fraction()),
    "#sum+": lambda weights: sum((weight for weight in weights if weight > 0), Fraction()),
    "#count": lambda weights: Fraction(len(weights)),
    "#min": lambda weights: min(weights, default=math.inf),
    "#max": lambda weights: max(weights, default=-math.inf),
}


def aggregate(variable, function, terms, body):
    def extend(known, atoms):
        tuples, faulty = derived(terms, body, atoms, {v: x for v, x in known.items() if v != FAULTY})
        if faulty:
            raise Undefined
        return [known | {variable: _AGGREGATES[function]([found[0] for found in tuples])}]

    elements = f"{', '.join(term.text for term in terms)} : {', '.join(goal.text for goal in body)}"
    return Goal(f"{variable} = {function} {{ {elements} }}", extend)


def guarded(total, variable, test, text):
    """An aggregate with a guard, from one that is assigned to `variable` and a test of that."""

    def extend(known, atoms):
        return [known for found in total.extend(known, atoms) if test.extend(found, atoms)]

    return Goal(f"{total.text.removeprefix(f'{variable} = ')} {text}", extend)


def _values(terms, known):
    return tuple(term.value(known) for term in terms)


def derived(terms, body, atoms, known=None):
    """The terms' values wherever the body holds, and whether an instance has a fault."""
    instances = [known or {}]
    for goal in body:
        instances, before = [], instances
        for variables in before:
            try:
                instances += goal.extend(variables, atoms)
            except Undefined:
                instances.append(variables | {FAULTY: True})
            except KeyError:  # it needs the undefined result, so it is not among the "other literals"
                assert FAULTY in variables
                instances.append(variables)
    found, faulty = set(), False
    for variables in instances:
        try:
            if FAULTY in variables:
                raise Undefined
            found.add(_values(terms, variables))
        except Undefined:
            faulty = True
    return found, faulty


def _answer_sets(clauses, atoms, faults):
    for at, clause in enumerate(clauses):
        found, faulty = derived(clause.terms, clause.body, atoms)
        while clause.role == "recursion" and not found <= atoms[clause.name]:
            atoms[clause.name] = atoms[clause.name] | found
            found, faulty = derived(clause.terms, clause.body, atoms)
        faults = faults | {clause.rule} if faulty else faults
        if clause.role == "constraint":
            if found:
                return
        elif clause.role in ("any", "one") and found:
            [args] = found
            for chosen in [set(), {args}] if clause.role == "any" else [{(arg,)} for arg in args]:
                branch = defaultdict(frozenset, atoms | {clause.name: chosen})
                yield from _answer_sets(clauses[at + 1 :], branch, faults)
            return
        else:
            atoms[clause.name] = atoms[clause.name] | found
    yield atoms, faults


def _seen(kind, value):
    """A fact as rules see it."""
    if kind.kind in ("enum", "bool"):
        return Constant(str(value).lower())
    return value if kind.kind == "string" else Fraction(value, 10**kind.scale)


def _reported(kind, value):
    if not isinstance(value, Fraction):
        return value
    count = value * 10**kind.scale
    return int(count) if count.denominator == 1 else count


class Exact(BruteForce):
    """`spec.clauses` has the rules in an order in which they can be evaluated."""

    priorities = ()  # only `solve` heeds costs. One that is undefined is None, and spoils no world

    @cached_property
    def _clauses(self):
        return [clause for clause in self.spec.clauses if self.priorities or clause.role != "cost"]

    def _solve_all(self):
        return {key: [(outputs, bad) for outputs, bad, _ in found] for key, found in self._answers.items()}

    @cached_property
    def _answers(self):
        return {
            key: self._answers_on(key) for key in product(*(t.values() for t in self.spec.inputs.values()))
        }

    def _answers_on(self, values):
        atoms = defaultdict(frozenset)
        for (name, kind), value in zip(self.spec.inputs.items(), values, strict=True):
            if kind.kind == "table":
                atoms[name] = {
                    (
                        Fraction(number),
                        *(_seen(t, cell) for (_, t), cell in zip(kind.columns, row, strict=True)),
                    )
                    for number, row in enumerate(value, 1)
                }
            elif kind.kind != "bool" or value:
                atoms[name] = {() if kind.kind == "bool" else (_seen(kind, value),)}
        return [self._judged(*found) for found in _answer_sets(self._clauses, atoms, frozenset())]

    def _judged(self, atoms, faults):
        outputs = []
        for name, kind in self.spec.outputs.items():
            if kind.kind == "bool":
                outputs.append(bool(atoms[name]))
                continue
            values = [_reported(kind, value) for (value,) in atoms[name]]
            if len(values) > 1 or not all(map(kind.admits, values)):
                faults |= {name}
            outputs.append(values[0] if values else None)
        unpriced = faults & {clause.rule for clause in self._clauses if clause.role == "cost"}
        cost = tuple(sum(found[0] for found in atoms[level]) for level in self.priorities)
        return tuple(outputs), faults - unpriced, None if unpriced else cost

    def outcome(self, assignment):
        found = self._answers_on([assignment[name] for name in self.spec.inputs])
        worlds = [dict(zip(self.spec.outputs, values, strict=True)) for values, bad, _ in found if not bad]
        return Outcome(True, worlds, not found or len(worlds) < len(found))


class ExactOptima(Optima, Exact):
    @cached_property
    def priorities(self):
        return sorted({clause.name for clause in self.spec.clauses if clause.role == "cost"}, reverse=True)

    @cached_property
    def _priced(self):
        return [
            (
                dict(zip(self.spec.inputs, key, strict=True)),
                {(outputs, cost) for outputs, faults, cost in found if not faults},
            )
            for key, found in self._answers.items()
        ]
