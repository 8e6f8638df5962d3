"""Drives clingo's solver on a circuit. Conditions that it cannot express are left as free choices."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from time import monotonic

import clingo

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.nodes import (
    AND,
    AT_MOST,
    BLOCK,
    CHOICE,
    FLAG,
    LOCAL,
    MEMBER,
    NUMBER,
    SUM,
    Block,
    cone,
)
from asp_policy._limits import Budget

_QUICK_CONFLICTS = "500"  # how far a search may go before it moves to a thread that can be stopped
_QUICK_ATOMS = 20_000
_LARGEST_WEIGHT = 2**30
_MOST_UNARY_DIGITS = 200


def unary_terms(circuit: Circuit, node: int) -> tuple[dict[int, int], int] | None:
    """A sum of booleans and narrow variables, as clingo can weigh it; None for any other number."""
    coefficients: dict[int, int] = {}
    constant = 0
    stack = [(1, node)]
    while stack:
        factor, index = stack.pop()
        kind, *parts = circuit.nodes[index]
        if kind == SUM:
            stack += [(factor * coefficient, child) for coefficient, child in parts[0]]
            constant += factor * parts[1]
        elif kind <= NUMBER:
            coefficients[index] = coefficients.get(index, 0) + factor
        else:
            return None
    widths = {index: circuit.high[index] - circuit.low[index] for index in coefficients}
    digits = sum(width for index, width in widths.items() if not circuit.is_boolean(index))
    weight = sum(abs(coefficients[index]) * width for index, width in widths.items())
    return (coefficients, constant) if digits <= _MOST_UNARY_DIGITS and weight < _LARGEST_WEIGHT else None


def needs_arithmetic(circuit: Circuit, index: int) -> bool:
    node = circuit.nodes[index]
    return (
        node[0] == AT_MOST and circuit.nodes[node[1]][0] != NUMBER and unary_terms(circuit, node[1]) is None
    )


class Search:
    """One clingo `Control`, which takes in nodes as they are needed. Not for two threads at once."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.atoms: dict[int, int] = {}  # by node; 0 for a node that has no atom
        self.leaves: list[int] = []  # flags, choices and members
        self.numbers: list[int] = []
        self.blocks: list[int] = []
        self.relaxed: list[int] = []  # the conditions that are free here
        self._thresholds: dict[
            int, tuple[list[int], list[int]]
        ] = {}  # by operand: sorted bounds, their atoms
        self._control = clingo.Control(["--warn=none", f"--solve-limit={_QUICK_CONFLICTS}"])
        self._quick = True

    def load(self, roots: Iterable[int], budget: Budget) -> None:
        fresh = cone(self.circuit.nodes, roots, self.atoms)
        if not fresh:
            return
        started = monotonic()
        with self._control.backend() as backend:
            for index in fresh:
                if not index & 127:
                    budget.check()
                if index not in self.atoms:
                    self.atoms[index] = self._define(backend, index, budget)
        self._quick = self._quick and len(self.atoms) < _QUICK_ATOMS
        # clingo's preparation cannot be interrupted, and takes up to about as long as loading did.
        if monotonic() - started > budget.remaining() + 0.2:
            raise budget.out_of_time()

    def literal(self, literal: int) -> int:
        return self.atoms[literal] if literal > 0 else -self.atoms[-literal]

    def _define(self, backend: clingo.Backend, index: int, budget: Budget) -> int:
        node = self.circuit.nodes[index]
        kind = node[0]
        if kind == AT_MOST:
            return self._condition(backend, index)
        if kind == BLOCK:
            self._block(backend, index, node[1], budget)
        elif kind == NUMBER:
            self.numbers.append(index)
        if kind > MEMBER:
            return 0
        atom = backend.add_atom()
        if kind == AND:
            backend.add_rule([atom], [self.literal(literal) for literal in node[1]])
        else:
            assert kind in (FLAG, CHOICE)
            backend.add_rule([atom], [self.literal(node[1])] if kind == CHOICE else [], choice=True)
            self.leaves.append(index)
        return atom

    def _block(self, backend: clingo.Backend, index: int, block: Block, budget: Budget) -> None:
        members = range(index + 1, index + 1 + block.size)
        self.atoms.update((member, backend.add_atom()) for member in members)
        self.leaves += members
        self.blocks.append(index)
        shift = LOCAL - index - 1

        def own(literal: int) -> int:
            return self.literal(
                literal if abs(literal) < LOCAL else literal - shift * (1 if literal > 0 else -1)
            )

        for rule in block.rules:
            budget.check()
            head, body = [own(atom) for atom in rule.head], [own(literal) for literal in rule.body]
            if rule.weights is None:
                backend.add_rule(head, body, rule.choice)
            else:
                backend.add_weight_rule(head, rule.bound, list(zip(body, rule.weights, strict=True)))
            # The conflict limit does not cover the check that a disjunctive model is minimal.
            self._quick = self._quick and len(head) == 1 and len(block.rules) < _QUICK_ATOMS

    def _condition(self, backend: clingo.Backend, index: int) -> int:
        circuit = self.circuit
        _, operand, bound = circuit.nodes[index]
        atom = self._threshold(backend, operand, bound)
        if circuit.nodes[operand][0] == NUMBER:
            return atom
        unary = unary_terms(circuit, operand)
        if unary is None:
            self.relaxed.append(index)
            return atom
        coefficients, least = unary
        weighted = []
        for node, coefficient in coefficients.items():
            low, high = circuit.low[node], circuit.high[node]
            least += coefficient * (low if coefficient > 0 else high)
            if circuit.is_boolean(node):
                digits = [self.atoms[node]]
            else:
                digits = [-self._threshold(backend, node, value) for value in range(low, high)]
            weighted += [(digit if coefficient > 0 else -digit, abs(coefficient)) for digit in digits]
        exceeds = backend.add_atom()
        backend.add_weight_rule([exceeds], min(max(bound + 1 - least, 0), _LARGEST_WEIGHT), weighted)
        backend.add_rule([], [atom, exceeds])
        backend.add_rule([], [-atom, -exceeds])
        return atom

    def _threshold(self, backend: clingo.Backend, operand: int, bound: int) -> int:
        """An atom for `operand <= bound`, kept in order with the operand's other bounds."""
        bounds, atoms = self._thresholds.setdefault(operand, ([], []))
        place = bisect_left(bounds, bound)
        if place == len(bounds) or bounds[place] != bound:
            atom = backend.add_atom()
            backend.add_rule([atom], choice=True)
            if place:
                backend.add_rule([], [atoms[place - 1], -atom])
            if place < len(atoms):
                backend.add_rule([], [atom, -atoms[place]])
            bounds.insert(place, bound)
            atoms.insert(place, atom)
        return atoms[place]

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

    def leaf_ranges(self, assumptions: list[int], budget: Budget) -> dict[int, tuple[int, int]] | None:
        """An answer set: the value of each leaf, and for a number the range that its conditions leave it."""
        ranges: dict[int, tuple[int, int]] = {}

        def read(model: clingo.Model) -> None:
            holds = model.is_true
            ranges.update((node, (1, 1) if holds(self.atoms[node]) else (0, 0)) for node in self.leaves)
            for node in self.numbers:
                bounds, atoms = self._thresholds.get(node, ([], []))
                place = bisect_left(atoms, True, key=holds)
                low = bounds[place - 1] + 1 if place else self.circuit.low[node]
                ranges[node] = low, bounds[place] if place < len(bounds) else self.circuit.high[node]

        return ranges if self._run(assumptions, budget, on_model=read) else None

    def core(self, assumptions: list[int], budget: Budget) -> set[int] | None:
        """Some of the assumptions that already leave no answer set, or None if there is one."""
        core: set[int] = set()
        return None if self._run(assumptions, budget, on_core=core.update) else core

    def _run(self, assumptions: list[int], budget: Budget, **callbacks: object) -> bool:
        budget.check()
        control = self._control
        if self._quick:
            answer = control.solve(assumptions, **callbacks).satisfiable  # type: ignore[call-overload]
            if answer is not None:
                return bool(answer)
        settings = control.configuration.solve
        assert isinstance(settings, clingo.Configuration)
        settings.solve_limit = "umax"
        try:
            with control.solve(assumptions, async_=True, **callbacks) as handle:  # type: ignore[call-overload]
                while not handle.wait(0.02):
                    budget.check()  # leaving the block cancels the search
                answer = handle.get().satisfiable
                if answer is False and "on_core" in callbacks:
                    callbacks["on_core"](handle.core())  # type: ignore[operator]
        finally:
            settings.solve_limit = _QUICK_CONFLICTS
        if answer is None:
            raise budget.out_of_time()
        return bool(answer)
