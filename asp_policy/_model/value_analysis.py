"""Proves, without grounding, that clingo's own grounder would give a program its exact meaning.

clingo wraps numbers at 32 bits, drops an instance whose operation is undefined, and orders a number against
anything. So this bounds the values of every argument of every predicate, and shows from the bounds that none
of that can happen. Whatever it cannot show raises `Unproved`.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from asp_policy._base.limits import Budget
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import linear_form, variables
from asp_policy._model.normalisation import folded
from asp_policy._model.program import BindingTime, Component, Program
from asp_policy._model.symbols import flip_sign
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Literal,
    Node,
    Operation,
    Signature,
    Statement,
    Symbol,
    Term,
    Variable,
    descend,
    outer_parts,
    variables_in,
)

LARGEST = 2**30 - 1  # half of clingo's range, as it moves terms from one side of a comparison to the other
_MANY = 2**62
_DEEPEST = 8  # of a term that rules build
_EXACT_ROUNDS = 3  # of a recursion, before a bound that still moves is given up
_MOST_CHOSEN_TOTALS = 200  # clingo grounds an atom for each value of a total that depends on choices

_ENDS = frozenset({INFIMUM, SUPREMUM})
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "=": "=", "!=": "!="}
_UNSPEAKABLE = re.compile("[\0-\t\v-\x1f\ud800-\udfff]")

Rows = Mapping[Signature, Sequence[tuple[Symbol, ...]]]


class Unproved(Exception):
    """Its text says what stands in the way."""


class Domain(NamedTuple):
    """A set of ground terms, or more: a range of whole numbers, names and strings, and compound terms."""

    low: int = 1
    high: int = 0
    symbols: frozenset[Symbol] = frozenset()
    compounds: Mapping[Signature, tuple[Domain, ...]] = {}

    @property
    def has_numbers(self) -> bool:
        return self.low <= self.high

    @property
    def is_numeric(self) -> bool:
        return not self.symbols and not self.compounds

    @property
    def magnitude(self) -> int:
        return max(-self.low, self.high, 1)

    @property
    def size(self) -> int:
        return max(self.high - self.low + 1, 0) + len(self.symbols) + sum(map(_size, self.compounds.values()))

    @property
    def depth(self) -> int:
        return max((arg.depth + 1 for args in self.compounds.values() for arg in args), default=0)

    def between(self, low: int, high: int) -> Domain:
        low, high = max(low, self.low), min(high, self.high)
        return self._replace(low=low, high=high) if low <= high else self._replace(low=1, high=0)

    def join(self, other: Domain) -> Domain:
        ranges = [each for each in (self, other) if each.has_numbers] or [self]
        compounds = dict(self.compounds)
        for functor, args in other.compounds.items():
            compounds[functor] = tuple(map(Domain.join, args, compounds.get(functor, args)))
        low, high = min(each.low for each in ranges), max(each.high for each in ranges)
        return Domain(low, high, self.symbols | other.symbols, compounds)

    def meet(self, other: Domain) -> Domain:
        compounds = {
            functor: tuple(map(Domain.meet, args, other.compounds[functor]))
            for functor, args in self.compounds.items()
            if functor in other.compounds
        }
        return Domain(*self.between(other.low, other.high)[:2], self.symbols & other.symbols, compounds)

    def widened(self, earlier: Domain) -> Domain:
        """With each bound that has moved since `earlier` put as far out as it can be."""
        compounds = {
            functor: tuple(map(Domain.widened, args, earlier.compounds.get(functor, args)))
            for functor, args in self.compounds.items()
        }
        low = -LARGEST if earlier.has_numbers and self.low < earlier.low else self.low
        high = LARGEST if earlier.has_numbers and self.high > earlier.high else self.high
        return Domain(low, high, self.symbols, compounds)


_EMPTY = Domain()
_Arguments = tuple[Domain, ...]
_Scope = dict[str, Domain]


def _size(domains: Iterable[Domain]) -> int:
    return min(prod(domain.size for domain in domains), _MANY)


def domain_of(values: Collection[Any]) -> Domain:
    numbers = [value for value in values if type(value) is int]
    symbols, compounds = set(), defaultdict(list)
    for value in set(values) if len(numbers) < len(values) else ():
        if type(value) is tuple and len(value) > 1:
            compounds[value[0], len(value) - 1].append(value[1:])
        elif type(value) is tuple or (type(value) is str and not _UNSPEAKABLE.search(value)):
            symbols.add(value)
        elif type(value) is not int:
            raise Unproved("a fraction, or a string with a control character")
    found = Domain(min(numbers, default=1), max(numbers, default=0), frozenset(symbols))
    if found.magnitude > LARGEST:
        raise Unproved("a large number")
    return found._replace(compounds={functor: _columns(rows) for functor, rows in compounds.items()})


def _columns(rows: Sequence[tuple[Symbol, ...]]) -> _Arguments:
    return tuple(map(domain_of, zip(*rows, strict=True)))


class Analysis:
    """Of a program with these `facts`, which include those of its own statements that `is_fact`."""

    def __init__(self, program: Program, facts: Rows, rules: Collection[Statement], budget: Budget) -> None:
        self.domains = {signature: _columns(rows) for signature, rows in facts.items() if rows}
        self.instances = sum(map(len, facts.values()))  # at most this many, in the ground program
        self.weighs_choices = False  # some `#sum` has uneven weights on atoms that the solver chooses
        self._counts = defaultdict(int, {signature: len(rows) for signature, rows in facts.items()})
        self._budget = budget
        self._is_final = True  # until a recursion's domains are found, a doubt means nothing
        self._cost = 0
        times = program.binding_times(program.model.inputs)
        self._chosen = {signature for signature, time in times.items() if time == BindingTime.SYMBOLIC}
        for component in (*program.components, program.costs):
            own = dict.fromkeys(clause.statement for clause in component.clauses if clause.statement in rules)
            self._component(component, own)

    def _require(self, condition: object, obstacle: str) -> None:
        if self._is_final and not condition:
            raise Unproved(obstacle)

    def _component(self, component: Component, statements: Collection[Statement]) -> None:
        if component.cyclic:
            self._recursion(component, statements)
        domains, counts = self._derived(component, statements, self.domains)
        for signature, args in domains.items():
            self._require(not component.cyclic or args == self.domains.get(signature), "an endless recursion")
            self._counts[signature] = min(_size(args), self._counts[signature] + counts[signature])
        self.domains |= domains

    def _recursion(self, component: Component, statements: Collection[Statement]) -> None:
        """Guesses the domains. Nothing rests on the guess until the final pass has found them closed."""
        start, instances = dict(self.domains), self.instances
        self._is_final = False
        for turn in range(_EXACT_ROUNDS + 2 * _DEEPEST + 4 * len(component.predicates)):
            grown = self._derived(component, statements, self.domains)[0]
            if grown.items() <= self.domains.items():
                break
            for signature, args in grown.items():
                earlier = self.domains.get(signature, args) if turn >= _EXACT_ROUNDS else args
                self.domains[signature] = tuple(map(Domain.widened, args, earlier))
        for _ in range(_EXACT_ROUNDS):
            self.domains |= self._derived(component, statements, start)[0]
        for signature in component.predicates & self.domains.keys():
            self._counts[signature] = _size(self.domains[signature])
        self._is_final, self.instances = True, instances

    def _derived(
        self, component: Component, statements: Iterable[Statement], base: Mapping[Signature, _Arguments]
    ) -> tuple[dict[Signature, _Arguments], dict[Signature, int]]:
        """The domains of the component's predicates after one more round, and how many atoms that adds."""
        domains = {signature: base[signature] for signature in component.predicates if signature in base}
        counts: dict[Signature, int] = defaultdict(int)

        def derive(atom: Atom, scope: _Scope, instances: int) -> None:
            args = self._values(atom.args, scope)
            if any(arg.depth > _DEEPEST for arg in args):
                raise Unproved("deeply nested terms")
            instances = _tuples(atom.args, args, instances)
            self.instances += instances
            if atom.signature in component.predicates:
                domains[atom.signature] = tuple(map(Domain.join, args, domains.get(atom.signature, args)))
                counts[atom.signature] += instances

        for statement in statements:
            self._budget.check()
            self._statement(statement, derive)
        return domains, counts

    def _statement(self, statement: Statement, derive: Callable[[Atom, _Scope, int], None]) -> None:
        head = statement.head
        scope, instances = self._scope(statement.body, {}, 1, set(variables_in(outer_parts(statement))))
        if isinstance(head, Cost):
            terms = head.weight, *head.terms
            values = self._values(terms, scope)
            self._require(isinstance(head.priority, Constant), "a computed priority")
            self._require(values[0].is_numeric and self._value(head.priority, scope).is_numeric, "a cost")
            self._cost += self._is_final * _tuples(terms, values, instances) * values[0].magnitude
            self._require(self._cost <= LARGEST, "a large cost")
        elif head is not None:
            if isinstance(head, Aggregate):
                self._compare_total(head, self._total(head, scope, instances, is_head=True), scope)
            for part in head.elements if isinstance(head, Aggregate | Disjunction) else [Conditional(head)]:
                inner, each = self._scope(part.condition, scope)
                if isinstance(part.literal, Atom) and not part.literal.negations:
                    derive(part.literal, inner, instances * each)
                elif part.literal:
                    self._check(part.literal, inner)

    # Bodies

    def _scope(
        self, body: Sequence[Literal], outer: _Scope, repeats: int = 0, shared: Collection[str] = ()
    ) -> tuple[_Scope, int]:
        """The variables' domains where the body holds, and a bound on the number of their bindings.

        Atoms bind first, so the result holds in whatever order clingo joins them.
        """
        scope = dict(outer)
        atoms = [literal for literal in body if isinstance(literal, Atom) and not literal.negations]
        computed = [pair for atom in atoms for pair in self._match_atom(atom, scope)]
        instances = self._bindings(atoms, {name: scope[name] for name in scope if name not in outer})
        waiting = sorted(
            (each for each in body if not isinstance(each, Atom) or each.negations), key=_urgency
        )
        while True:
            before = set(scope)
            for literal in waiting:
                if (spreads := self._apply(literal, scope, shared, repeats * instances)) is not None:
                    waiting.remove(literal)
                    break
            else:
                spreads = any(self._solve(term, domain, scope) for term, domain in computed)
                if not spreads:
                    break
            instances *= _size(scope[name] for name in scope.keys() - before) if spreads else 1
        if waiting:
            raise Unproved("a variable that only comparisons bind")
        self._values([term for term, _ in computed], scope)
        self.instances += repeats * instances
        return scope, instances

    def _bindings(self, atoms: list[Atom], new: _Scope) -> int:
        covers = [(self._counts[atom.signature], new.keys() & variables(atom.args)) for atom in atoms]
        covers.sort(key=lambda cover: -len(cover[1]))
        bound, left = 1, set(new)
        for count, names in covers:
            bound *= min(count, _size(new[name] for name in names & left)) if names & left else 1
            left -= names
        return bound

    def _match_atom(self, atom: Atom, scope: _Scope) -> list[tuple[Term, Domain]]:
        held = self.domains.get(atom.signature) or (_EMPTY,) * len(atom.args)
        return [pair for each in zip(atom.args, held, strict=True) for pair in self._match(*each, scope)]

    def _match(self, term: Term, domain: Domain, scope: _Scope) -> list[tuple[Term, Domain]]:
        """Narrows the variables of a pattern. Gives its other parts, each with what it must match."""
        term = _signed(term)
        if isinstance(term, Compound) and term.args:
            held = domain.compounds.get((term.name, len(term.args))) or (_EMPTY,) * len(term.args)
            return [pair for each in zip(term.args, held, strict=True) for pair in self._match(*each, scope)]
        if not isinstance(term, Variable):
            return [(term, domain)]
        if term.name != "_":
            scope[term.name] = scope[term.name].meet(domain) if term.name in scope else domain
        return []

    def _solve(self, term: Term, domain: Domain, scope: _Scope) -> bool:
        """Binds the variable of `X + 1` or `1 - X`. With another factor, a wrapped value might match too."""
        names, form = variables([term]), linear_form(term)
        if len(names) != 1 or names[0] in scope or not form or abs(sign := form[0][names[0]]) != 1:
            return False
        self._require(domain.is_numeric, "arithmetic that is matched with a name")
        low, high = sorted(sign * int(end - form[1]) for end in domain[:2])
        scope[names[0]] = Domain(low, high) if domain.has_numbers else _EMPTY
        return True

    def _apply(self, literal: Literal, scope: _Scope, shared: Collection[str], repeats: int) -> bool | None:
        """None if the literal must wait for a variable. Otherwise, whether it binds one in several ways."""
        names = variables_in([literal])
        local = isinstance(literal, Aggregate | Conditional)
        unbound = {name for name in names if name not in scope and (not local or name in shared)}
        if isinstance(literal, Aggregate):
            return self._aggregate(literal, scope, unbound, repeats)
        if not unbound:
            if isinstance(literal, Conditional):
                self._check(literal.literal, self._scope(literal.condition, scope, repeats)[0])
            else:
                self._check(literal, scope)
            if isinstance(literal, Comparison) and not literal.negated:
                self._narrow(literal, scope)
            return False
        if isinstance(literal, Comparison) and literal.ops == ("=",) and not literal.negated:
            for pattern, source in literal.terms, literal.terms[::-1]:
                if unbound.isdisjoint(variables([source])):
                    value, trial = self._value(source, scope), dict(scope)
                    rest = self._match(pattern, value, trial)
                    for term, domain in rest:
                        self._solve(term, domain, trial)
                    if unbound <= trial.keys():
                        self._values([term for term, _ in rest], trial)
                        scope |= trial
                        return _has_range(literal)
        return None

    def _check(self, literal: Atom | Comparison, scope: _Scope) -> None:
        """Of a literal that binds nothing."""
        if isinstance(literal, Atom):
            self._values([term for term, _ in self._match_atom(literal, dict(scope))], scope)
            return
        values = self._values(literal.terms, scope)
        for left, op, right in zip(values, literal.ops, values[1:], strict=False):
            self._compare(left, op, right)

    def _compare(self, left: Domain, op: str, right: Domain) -> None:
        for one, other in ((left, right), (right, left)) if op not in ("=", "!=") else ():
            is_mixed = one.has_numbers and (other.compounds or other.symbols - _ENDS)
            self._require(not is_mixed, "a number that may be ordered against something else")

    def _narrow(self, comparison: Comparison, scope: _Scope) -> None:
        for a, written, b in zip(comparison.terms, comparison.ops, comparison.terms[1:], strict=False):
            for term, op, other in (a, written, b), (b, _MIRRORED[written], a):
                if isinstance(term, Variable):
                    scope[term.name] = _narrowed(scope[term.name], op, self._value(other, scope))

    # Aggregates

    def _aggregate(self, total: Aggregate, scope: _Scope, unbound: set[str], repeats: int) -> bool | None:
        assigned = [t.name for op, t in total.guards if op == "=" and isinstance(t, Variable)]
        if unbound and (
            total.negations or unbound - set(assigned) or unbound & {*variables_in(total.elements)}
        ):
            return None
        value = self._total(total, scope, repeats)
        spreads = bool(unbound) and self._is_chosen(total)
        if unbound:
            is_sum = total.function not in ("min", "max")
            self._require(value.magnitude <= LARGEST, "a large total")
            self._require(not (spreads and is_sum and value.size > _MOST_CHOSEN_TOTALS), "a total of choices")
            scope |= dict.fromkeys(unbound, value)
        self._compare_total(total, value, scope)
        return spreads

    def _is_chosen(self, total: Aggregate) -> bool:
        return any(isinstance(node, Atom) and node.signature in self._chosen for node in descend([total]))

    def _compare_total(self, total: Aggregate, value: Domain, scope: _Scope) -> None:
        for op, term in total.guards:
            self._compare(value, op, self._value(term, scope))

    def _total(self, total: Aggregate, scope: _Scope, repeats: int, is_head: bool = False) -> Domain:
        """The values that an aggregate may have."""
        weights, tuples = _EMPTY, 0
        for element in total.elements:
            counted = [element.literal] if element.literal and not is_head else []
            inner, instances = self._scope([*counted, *element.condition], scope, repeats)
            if element.terms is None:
                tuples += _MANY if _has_range(element.literal) else instances
                continue
            values = self._values(element.terms, inner)
            tuples += _tuples(element.terms, values, instances)
            weights = weights.join(values[0]) if values else weights
        if total.function == "count":
            return Domain(0, tuples)
        if total.function in ("min", "max"):
            return weights.join(domain_of([INFIMUM if total.function == "max" else SUPREMUM]))
        self._require(weights.is_numeric, "a sum of something that may be no number")
        self._require(tuples * weights.magnitude <= LARGEST, "a large sum")
        self.weighs_choices |= weights.size > 1 and self._is_chosen(total)
        return Domain(tuples * min(weights.low, 0), tuples * max(weights.high, 0))

    # Terms

    def _values(self, terms: Iterable[Term], scope: _Scope) -> _Arguments:
        return tuple([self._value(term, scope) for term in terms])

    def _value(self, term: Term, scope: _Scope) -> Domain:
        term = _signed(term)
        if isinstance(term, Constant):
            return domain_of([term.value])
        if isinstance(term, Variable):
            if term.name not in scope:
                raise Unproved("a variable that nothing plainly binds")
            return scope[term.name]
        if isinstance(term, Operation):
            return self._number(term, scope)[0]
        if not term.args:
            return domain_of([(term.name,)])
        return Domain(compounds={(term.name, len(term.args)): self._values(term.args, scope)})

    def _number(self, term: Term, scope: _Scope) -> tuple[Domain, int]:
        """With a bound on the magnitude of any part, however clingo regroups its sums and products."""
        if not isinstance(term, Operation):
            value = self._value(term, scope)
            self._require(value.is_numeric, "arithmetic on something that may be no number")
            return value, value.magnitude
        op = term.op
        if op[0] == "@" or (term.exact and op in ("/", "\\", "**")):
            raise Unproved("a function, or an exact quotient")
        operands, magnitudes = zip(*(self._number(arg, scope) for arg in term.args), strict=True)
        last = operands[-1]
        self._require(op not in ("/", "\\") or not last.low <= 0 <= last.high, "a divisor that may be 0")
        self._require(op != "**" or last.low >= 0, "an exponent that may be negative")
        if not all(operand.has_numbers for operand in operands):
            low, high = _EMPTY.low, _EMPTY.high
        else:
            low, high = _bounds(term, *(operand[:2] for operand in operands))
        regrouped = prod(magnitudes) if op == "*" else sum(magnitudes) if op in ("+", "-", "neg") else 1
        magnitude = max(-low, high, regrouped) if low <= high else regrouped
        self._require(magnitude <= LARGEST, "a number that may be large")
        return Domain(-LARGEST, LARGEST).between(low, high), magnitude


def _bounds(term: Operation, *ranges: tuple[int, int]) -> tuple[int, int]:
    builtin = BUILTINS.get(term.op)
    if builtin is None:  # `..`
        return ranges[0][0], ranges[1][1]
    if term.op not in ("+", "-", "*", "neg", "~", "abs"):
        return builtin.bounds(*ranges)
    corners = [builtin.value(*corner) for corner in product(*ranges)]
    return 0 if term.op == "abs" and ranges[0][0] < 0 < ranges[0][1] else min(corners), max(corners)


def _narrowed(domain: Domain, op: str, other: Domain) -> Domain:
    if op == "=":
        return domain.meet(other)
    if op == "!=":
        if other.size != 1 or other.compounds:
            return domain
        ends = (other.low == domain.low, other.low == domain.high) if other.has_numbers else (0, 0)
        fewer = domain._replace(symbols=domain.symbols - other.symbols)
        return fewer.between(domain.low + ends[0], domain.high - ends[1])
    if not other.is_numeric:
        return domain
    if op[0] == "<":
        return domain.between(domain.low, other.high - (op == "<"))
    return domain.between(other.low + (op == ">"), domain.high)


def _signed(term: Term) -> Term:
    """`-f(X)` and `-a` are no arithmetic."""
    if isinstance(term, Operation) and term.op == "neg":
        inner = term.args[0]
        if isinstance(inner, Compound):
            return Compound(flip_sign(inner.name), inner.args)
        if isinstance(inner, Constant):
            return folded(term)
    return term


def _urgency(literal: Literal) -> tuple[bool, bool, bool]:
    """Plain tests come first, as what they rule out may be what would make the others undefined."""
    if not isinstance(literal, Comparison):
        return True, True, True
    computes = any(isinstance(term, Operation) for term in literal.terms)
    return False, computes, not {"=", "!="}.issuperset(literal.ops)


def _has_range(node: Node | None) -> bool:
    return any(isinstance(part, Operation) and part.op == ".." for part in descend([node] if node else []))


def _tuples(terms: Sequence[Term], values: _Arguments, instances: int) -> int:
    """At most how many distinct tuples the terms give, for so many bindings of their variables."""
    spread = _size(value for term, value in zip(terms, values, strict=True) if _has_range(term))
    return min(_size(values), instances * spread)
