"""Drives clingo's solver on a circuit. Conditions that it cannot express are left as free choices."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from time import monotonic
from typing import Any, NamedTuple

import clingo

from asp_policy._backends.clingo_session import FOR_HARD_SEARCHES, cheaper_models
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import (
    COMPUTED,
    LOCAL,
    TRUE,
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    IntVar,
    Linear,
    Max,
    Member,
    RealVar,
    Sum,
    When,
    cone,
)

LARGEST_WEIGHT = 2**30
_MOST_UNARY_DIGITS = 200

Coefficients = Mapping[tuple[int, int], int]  # by a node, and the literal under which it counts
Weighted = list[tuple[int, int]]  # clingo's literals, each with a positive weight

_QUICK_CONFLICTS = "500"  # how far a search may go before it moves to a thread that can be stopped
_QUICK_ATOMS = 20_000
_STEPS_PER_SEARCH, _STEPS_PER_CONFLICT = 20, 2

Ranges = dict[int, tuple[int, int]]


def unary_terms(circuit: Circuit, number: Linear) -> tuple[Coefficients, int] | None:
    """A sum of booleans and narrow variables, as its coefficients and constant; None for any other number.

    A part of it that has booleans alone may count only under a condition.
    """
    if not circuit.is_whole(number):
        return None
    coefficients: Counter[tuple[int, int]] = Counter()
    constant = number.constant
    stack = [(factor, index, TRUE) for factor, index in number.terms]
    while stack:
        factor, index, condition = stack.pop()
        node = circuit.nodes[index]
        if type(node) is Sum:
            stack += [(factor * coefficient, child, condition) for coefficient, child in node.terms]
            if condition == TRUE:
                constant += factor * node.constant
            elif node.constant:
                coefficients[TRUE, condition] += factor * node.constant
        elif type(node) is When and condition == TRUE:
            stack.append((factor, node.operand, node.literal))
        elif isinstance(node, COMPUTED) or not (condition == TRUE or circuit.is_boolean(index)):
            return None
        else:
            coefficients[index, condition] += factor
    digits = weight = 0
    for (index, _), coefficient in coefficients.items():
        width = 1 if circuit.is_boolean(index) else circuit.high[index] - circuit.low[index]
        digits += 0 if circuit.is_boolean(index) else width
        weight += abs(coefficient) * width
    return (coefficients, constant) if digits <= _MOST_UNARY_DIGITS and weight < LARGEST_WEIGHT else None


def needs_arithmetic(circuit: Circuit, index: int) -> bool:
    node = circuit.nodes[index]
    return (
        type(node) is AtMost
        and type(circuit.nodes[node.operand]) is not IntVar
        and unary_terms(circuit, Linear(((1, node.operand),))) is None
    )


def exceeding(backend: clingo.Backend, weighted: Weighted, bound: int) -> int:
    atom = backend.add_atom()
    backend.add_weight_rule([atom], min(max(bound + 1, 0), LARGEST_WEIGHT), weighted)
    return atom


class Group(NamedTuple):
    """Literals that are counted somewhere: at most one of them holds wherever `single` does."""

    members: tuple[int, ...]
    single: int
    empty: int | None  # says that none holds, if anything does


class Staircase(NamedTuple):
    """Where all of `premises` hold, a sum equals `least` plus the weights of the `steps` that hold."""

    premises: list[int]
    steps: Weighted
    least: int


def staircase(backend: clingo.Backend, weighted: Weighted, groups: Mapping[int, Group]) -> Staircase | None:
    """Rewrites the weights of each group's members as the steps from one to the next dearer.

    With one part to choose from each group, clingo cannot see from the plain weights that the parts still to
    be chosen must cost something, and would try every combination. The steps show it.
    """
    grouped: dict[Group, Counter[int]] = {}
    premises, steps, least = [], [], 0
    shares = Counter(groups.get(abs(literal)) for literal, _ in weighted)
    for literal, weight in weighted:
        if (group := groups.get(abs(literal))) is None or 2 * shares[group] <= len(group.members):
            steps.append((literal, weight))
        else:
            least += weight * (literal < 0)
            grouped.setdefault(group, Counter())[abs(literal)] += weight if literal > 0 else -weight
    if len(grouped) < 3:
        return None
    for group, weights in grouped.items():
        none = backend.add_atom()
        backend.add_rule([none], [-member for member in group.members])
        if group.empty:
            backend.add_rule([], [none, -group.empty])
        options = sorted([(0, none), *((weights.get(member, 0), member) for member in group.members)])
        steps += _steps(backend, options)
        least += options[0][0]
        premises.append(group.single)
    return Staircase(premises, steps, least)


def _steps(backend: clingo.Backend, options: Sequence[tuple[int, int]]) -> Weighted:
    reached = [backend.add_atom() for _ in options]
    for index, (_, literal) in enumerate(options):
        for body in [literal], reached[index + 1 : index + 2]:
            if body:
                backend.add_rule([reached[index]], body)
    backend.add_rule([], [-reached[0]])
    return [
        (reached[at], rise) for at in range(1, len(options)) if (rise := options[at][0] - options[at - 1][0])
    ]


class ClingoSolver(Fold[int]):
    """One clingo `Control`, which takes in nodes as they are needed. Not for two threads at once.

    Folding a node defines it, and gives its atom; a number has none.
    """

    _backend: clingo.Backend  # while nodes are loaded, as is the budget
    _budget: Budget

    def __init__(self, circuit: Circuit, hard: bool = False) -> None:
        self.circuit = circuit
        self.atoms: dict[int, int] = {}  # by node; 0 for a node that has no atom
        self.leaves: list[int] = []  # flags, choices and members
        self.numbers: list[int] = []
        self.blocks: list[int] = []
        self.relaxed: list[int] = []  # the conditions that are free here
        self._thresholds: dict[
            int, tuple[list[int], list[int]]
        ] = {}  # by operand: sorted bounds, their atoms
        options = ["--warn=none", f"--solve-limit={_QUICK_CONFLICTS}"]
        self._control = clingo.Control(options + (FOR_HARD_SEARCHES if hard else []))
        self._quick = True
        self._sums: dict[int, tuple[Weighted, int]] = {}  # by operand: its weights, and its least value
        self._groups: dict[int, Group] = {}  # by member
        self._staircases: dict[int, Staircase | None] = {}

    def load(self, roots: Iterable[int], budget: Budget) -> None:
        fresh = cone(self.circuit.nodes, roots, self.atoms)
        if not fresh:
            return
        started = monotonic()
        with self._control.backend() as backend:
            self._backend, self._budget = backend, budget
            for index in fresh:
                if not index & 127:
                    budget.check()
                if index not in self.atoms:
                    self.atoms[index] = self.circuit.nodes[index].fold(self, index)
            if self._sums:
                self._strengthen(backend, fresh, budget)
        self._quick = self._quick and len(self.atoms) < _QUICK_ATOMS
        # clingo's preparation cannot be interrupted, and takes up to about as long as loading did.
        if monotonic() - started > budget.remaining() + 0.2:
            raise budget.out_of_time()

    def literal(self, literal: int) -> int:
        return self.atoms[literal] if literal > 0 else -self.atoms[-literal]

    def on_and(self, at: int, node: And) -> int:
        atom = self._backend.add_atom()
        self._backend.add_rule([atom], [self.literal(literal) for literal in node.literals])
        return atom

    def on_bool_var(self, at: int, node: BoolVar | Choice) -> int:
        atom = self._backend.add_atom()
        self._backend.add_rule([atom], [self.literal(node.body)] if type(node) is Choice else [], choice=True)
        self.leaves.append(at)
        return atom

    on_choice = on_bool_var

    def on_member(self, at: int, node: Member) -> int:
        return self.atoms[at]  # its block has defined it

    def on_int_var(self, at: int, node: IntVar | RealVar) -> int:
        self.numbers.append(at)
        return 0

    on_real_var = on_int_var

    def on_sum(self, at: int, node: Sum | When | Max | Call) -> int:
        return 0  # only a condition on it has an atom

    on_when = on_max = on_call = on_sum

    def on_block(self, at: int, node: Block) -> int:
        backend, budget = self._backend, self._budget
        members = range(at + 1, at + 1 + node.size)
        self.atoms.update((member, backend.add_atom()) for member in members)
        self.leaves += members
        self.blocks.append(at)
        shift = LOCAL - at - 1

        def own(literal: int) -> int:
            return self.literal(
                literal if abs(literal) < LOCAL else literal - shift * (1 if literal > 0 else -1)
            )

        for rule in node.rules:
            budget.check()
            head, body = [own(atom) for atom in rule.head], [own(literal) for literal in rule.body]
            if rule.weights is None:
                backend.add_rule(head, body, rule.choice)
            else:
                backend.add_weight_rule(head, rule.bound, list(zip(body, rule.weights, strict=True)))
            # The conflict limit does not cover the check that a disjunctive model is minimal.
            self._quick = self._quick and len(head) == 1 and len(node.rules) < _QUICK_ATOMS
        return 0

    def on_at_most(self, at: int, node: AtMost) -> int:
        circuit, backend, operand, bound = self.circuit, self._backend, node.operand, node.bound
        if type(circuit.nodes[operand]) is IntVar:
            return self._threshold(backend, operand, bound)
        if operand not in self._sums:
            unary = unary_terms(circuit, Linear(((1, operand),)))
            if unary is None:
                self.relaxed.append(at)
                return self._threshold(backend, operand, bound)
            weighted, least = self._weights(backend, unary[0])
            self._sums[operand] = weighted, least + unary[1]
        weighted, least = self._sums[operand]
        within = -exceeding(backend, weighted, bound - least)
        self._insert(backend, *self._thresholds.setdefault(operand, ([], [])), bound, within)
        return within

    def _strengthen(self, backend: clingo.Backend, fresh: list[int], budget: Budget) -> None:
        """States each new bound on a sum of chosen parts once more, in a form that prunes the search."""
        nodes = self.circuit.nodes
        uneven = []
        for index in fresh:
            if type(node := nodes[index]) is AtMost and node.operand in self._sums:
                operand, bound = node.operand, node.bound
                weighted, least = self._sums[operand]
                if any(weight != 1 for _, weight in weighted):
                    uneven.append((index, operand, bound))
                elif bound - least == 1 and len(weighted) > 1 and all(literal > 0 for literal, _ in weighted):
                    empty = dict(zip(*self._thresholds[operand], strict=True)).get(bound - 1)
                    group = Group(tuple(literal for literal, _ in weighted), self.atoms[index], empty)
                    if self._groups.keys().isdisjoint(group.members):
                        self._groups.update(dict.fromkeys(group.members, group))
        for index, operand, bound in uneven if self._groups else ():
            budget.check()
            weighted, least = self._sums[operand]
            stairs = self._staircases[operand] = self._staircases.get(operand) or staircase(
                backend, weighted, self._groups
            )
            if stairs:
                exceeds = exceeding(backend, stairs.steps, bound - least - stairs.least)
                backend.add_rule([], [*stairs.premises, self.atoms[index], exceeds])
                backend.add_rule([], [*stairs.premises, -self.atoms[index], -exceeds])

    def _weights(self, backend: clingo.Backend, coefficients: Coefficients) -> tuple[Weighted, int]:
        """A sum as literals with positive weights, and its value where none of them holds."""
        weighted, least = [], 0
        for (node, condition), coefficient in coefficients.items():
            low, high = self.circuit.range_of(node) if condition == TRUE else (0, 1)
            least += coefficient * (low if coefficient > 0 else high)
            if condition != TRUE:
                digits = [backend.add_atom()]
                backend.add_rule(digits, [self.literal(part) for part in (node, condition) if part != TRUE])
            elif self.circuit.is_boolean(node):
                digits = [self.atoms[node]]
            else:
                digits = [-self._threshold(backend, node, value) for value in range(low, high)]
            weighted += [(digit if coefficient > 0 else -digit, abs(coefficient)) for digit in digits]
        return weighted, least

    def _threshold(self, backend: clingo.Backend, operand: int, bound: int) -> int:
        """A free atom for `operand <= bound`."""
        bounds, atoms = self._thresholds.setdefault(operand, ([], []))
        place = bisect_left(bounds, bound)
        if place == len(bounds) or bounds[place] != bound:
            atom = backend.add_atom()
            backend.add_rule([atom], choice=True)
            self._insert(backend, bounds, atoms, bound, atom)
        return atoms[place]

    def _insert(
        self, backend: clingo.Backend, bounds: list[int], atoms: list[int], bound: int, literal: int
    ) -> None:
        """Keeps a new bound in order with the operand's others."""
        place = bisect_left(bounds, bound)
        if place:
            backend.add_rule([], [atoms[place - 1], -literal])
        if place < len(atoms):
            backend.add_rule([], [literal, -atoms[place]])
        bounds.insert(place, bound)
        atoms.insert(place, literal)

    def require(self, literals: list[int]) -> None:
        with self._control.backend() as backend:
            for literal in literals:
                backend.add_rule([], [-literal])

    def pins(self, values: Iterable[tuple[int, int]]) -> list[int]:
        """Assumptions that give variables these values."""
        assumptions = []
        for node, value in values:
            if atom := self.atoms.get(node):
                assumptions.append(atom if value else -atom)
            elif node in self._thresholds:
                bounds, atoms = self._thresholds[node]
                place = bisect_left(bounds, value)
                if place:
                    assumptions.append(-atoms[place - 1])
                if place < len(atoms):
                    assumptions.append(atoms[place])
        return assumptions

    def satisfiable(self, assumptions: list[int], budget: Budget) -> bool:
        return self._run(assumptions, budget)

    def refutes_quickly(self, assumptions: list[int]) -> bool:
        return self._quick and self._control.solve(assumptions).satisfiable is False

    def leaf_ranges(self, assumptions: list[int], budget: Budget) -> Ranges | None:
        """An answer set: the value of each leaf, and for a number the range that its conditions leave it."""
        found: list[Ranges] = []
        self._run(assumptions, budget, on_model=lambda model: found.append(self._read(model)))
        return found[0] if found else None

    def _read(self, model: clingo.Model) -> Ranges:
        holds = model.is_true
        ranges = {node: (1, 1) if holds(self.atoms[node]) else (0, 0) for node in self.leaves}
        for node in self.numbers:
            bounds, atoms = self._thresholds.get(node, ([], []))
            place = bisect_left(atoms, True, key=holds)
            low = bounds[place - 1] + 1 if place else self.circuit.low[node]
            ranges[node] = low, bounds[place] if place < len(bounds) else self.circuit.high[node]
        return ranges

    def minimise(self, levels: list[Coefficients], budget: Budget) -> Iterator[Ranges]:
        """Ever cheaper answer sets, the first level counting most. If it ends, the last one is optimal."""
        with self._control.backend() as backend:
            for priority, coefficients in enumerate(reversed(levels)):
                backend.add_minimize(priority, self._weights(backend, coefficients)[0])
        settings: Any = self._control.configuration
        try:
            yield from map(self._read, cheaper_models(self._control, lambda some: _next_model(some, budget)))
        finally:
            settings.solve.models, settings.solve.opt_mode = "1", "ignore"
            settings.solve.solve_limit = _QUICK_CONFLICTS

    def projected(self, nodes: Iterable[int], budget: Budget) -> Iterator[Ranges]:
        """An answer set for each way in which these boolean nodes can hold. It has the solver to itself."""
        with self._control.backend() as backend:
            backend.add_project([abs(self.atoms[node]) for node in nodes])
        settings: Any = self._control.configuration.solve
        settings.models, settings.project, settings.solve_limit = "0", "project", "umax"
        try:
            with self._control.solve(yield_=True, async_=True) as handle:
                while (model := _next_model(handle, budget)) is not None:
                    yield self._read(model)
        finally:
            settings.models, settings.project, settings.solve_limit = "1", "no", _QUICK_CONFLICTS

    def core(self, assumptions: list[int], budget: Budget) -> set[int] | None:
        """Some of the assumptions that already leave no answer set, or None if there is one."""
        core: set[int] = set()
        return None if self._run(assumptions, budget, on_core=core.update) else core

    def _run(self, assumptions: list[int], budget: Budget, **callbacks: object) -> bool:
        budget.check()
        budget.spend(_STEPS_PER_SEARCH)
        control = self._control
        if self._quick:
            answer = control.solve(assumptions, **callbacks).satisfiable  # type: ignore[call-overload]
            if answer is not None:
                return bool(answer)
        settings = control.configuration.solve
        assert isinstance(settings, clingo.Configuration)
        most = "umax" if budget.steps is None else budget.steps // (2 * _STEPS_PER_CONFLICT) + 1
        settings.solve_limit = str(most)
        try:
            with control.solve(assumptions, async_=True, **callbacks) as handle:  # type: ignore[call-overload]
                _wait(handle, budget)
                answer = handle.get().satisfiable
                if answer is False and "on_core" in callbacks:
                    callbacks["on_core"](handle.core())  # type: ignore[operator]
        finally:
            settings.solve_limit = _QUICK_CONFLICTS
        if answer is None:
            budget.overspend()
            raise budget.out_of_time()
        if budget.steps is not None:
            budget.spend(int(control.statistics["solving"]["solvers"]["conflicts"]) * _STEPS_PER_CONFLICT)
        return bool(answer)


def _wait(handle: clingo.SolveHandle, budget: Budget) -> None:
    while not handle.wait(0.02):
        budget.check()  # leaving the handle's block cancels the search


def _next_model(handle: clingo.SolveHandle, budget: Budget) -> clingo.Model | None:
    budget.check()
    handle.resume()
    _wait(handle, budget)
    return handle.model()
