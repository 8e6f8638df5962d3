"""The part of a ground program that one question depends on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from asp_policy._backends.asp import needs_arithmetic
from asp_policy._backends.solver import Answer, Solver, nearest_zero
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.nodes import (
    FALSE,
    TRUE,
    VARIABLES,
    And,
    AtMost,
    BoolVar,
    IntVar,
    Linear,
)
from asp_policy._ground.grounding import Break, Grounding
from asp_policy._ground.relations import Pick, Row, Text, Value
from asp_policy._ground.terms import Terms, claim_literal, symbolic_nodes
from asp_policy._model.formula import Formula, atoms_of, names_in
from asp_policy._model.program import COST
from asp_policy._model.slots import SOME_ROW, Slot
from asp_policy._model.verdicts import Outcome, Verdict


@dataclass(frozen=True, eq=False)
class Question:
    claim: Formula | None = None
    given: Formula | None = None
    outputs: tuple[str, ...] = ()  # those whose values are wanted

    @lazy
    def costs(self) -> bool:
        return COST in self.outputs

    @lazy
    def names(self) -> list[str]:
        used = [name for formula in (self.claim, self.given) if formula for name in names_in(formula)]
        return list(dict.fromkeys([*used, *self.outputs]))


class Problem:
    """Constraints are not enforced in the circuit but observed, so that none can hide a completion."""

    def __init__(
        self,
        circuit: Circuit,
        strings: dict[str, int],
        admissible: int,
        claim: int,
        violations: list[Break],
        faults: list[Break],
        rows: dict[str, list[Row]],
    ) -> None:
        self.circuit = circuit
        self.strings = strings
        self.admissible = admissible  # `given` and the `domain` constraints hold
        self.claim = claim
        self.violations = violations
        self.faults = faults
        self.rows = rows  # of the outputs that are wanted
        self.risky = list(circuit.risky)
        self.violated = circuit.any(item.literal for item in violations)
        self.faulty = circuit.any(item.literal for item in faults)
        self.answered = circuit.all([admissible, -self.violated])
        self.world = circuit.all([self.answered, -self.faulty])
        self.holds = circuit.all([self.world, claim])
        self.fails = circuit.all([self.world, -claim])
        # Where a violation depends on a choice, another choice may avoid it, so it is no break by itself.
        self.avoidable = [item.literal for item in violations if circuit.branching[abs(item.literal)]]
        forced = circuit.any(item.literal for item in violations if not circuit.branching[abs(item.literal)])
        self.breaks = circuit.any(
            [circuit.all([admissible, forced]), circuit.all([self.answered, self.faulty])]
        )
        self.outcomes: dict[Outcome, int] = {
            "holds": self.holds,
            "fails": self.fails,
            "breaks": self.breaks,
            "answered": self.answered,
        }
        self.roots = [
            self.admissible,
            self.violated,
            self.answered,
            self.world,
            self.holds,
            self.fails,
            self.breaks,
        ]
        self.roots += self.risky
        for whole, parts in (self.violated, violations), (self.faulty, faults):
            self.roots += (
                [part.literal for part in parts] if whole == TRUE else []
            )  # to tell which is to blame
        values = [arg for some in rows.values() for row in some for arg in row.args]
        self.output_roots = [row.literal for some in rows.values() for row in some] + symbolic_nodes(values)
        self.nodes = circuit.cone(self.roots + self.output_roots + circuit.narrowed)
        self.variables: dict[Slot, int] = {
            node.slot: at for at in self.nodes if isinstance(node := circuit.nodes[at], VARIABLES)
        }
        self.over_approximates = any(
            slot.name == SOME_ROW for slot in self.variables
        )  # it depends on an omitted table
        self.idle: list[Solver] = []  # warm solvers that no thread is using
        self.memo: dict[object, Any] = {}  # compiled code, and whatever else queries derive from it alone

    @classmethod
    @collector_paused()
    def posed(cls, grounding: Grounding, question: Question, budget: Budget) -> Problem:
        circuit = Circuit(budget)
        copier = Copier(grounding.circuit, circuit)
        copier.blocks(grounding.circuit.risky)
        terms = Terms(circuit, dict(grounding.strings))
        rows = copied_rows(copier, {name: grounding.rows.get(name, []) for name in question.names})
        for name in grounding.named.keys() & rows.keys():  # a claim names each member that it tests for
            rows[name] = [row for row in rows[name] if not row.many]
        for name, member in _unnamed_members(grounding, question):
            rows[name].append(Row((member,), circuit.flag(Slot(name, member))))
        claim, given = (
            claim_literal(f, rows, terms) if f else TRUE for f in (question.claim, question.given)
        )
        admissible = circuit.all([given, *(-copier.literal(item.literal) for item in grounding.excluded)])
        breaks = _copied_breaks(copier, grounding.violations), _copied_breaks(copier, grounding.faults)
        return cls(
            circuit,
            terms.strings,
            admissible,
            claim,
            *breaks,
            {name: rows[name] for name in question.outputs},
        )

    def copied(self, copier: Copier, strings: dict[str, int]) -> Problem:
        """The same problem in the copier's target, which must hold its risky blocks already."""
        roots = copier.literal(self.admissible), copier.literal(self.claim)
        breaks = _copied_breaks(copier, self.violations), _copied_breaks(copier, self.faults)
        return Problem(copier.target, dict(strings), *roots, *breaks, copied_rows(copier, self.rows))

    @lazy
    def plain(self) -> bool:
        """Whether clingo alone can answer it, whatever the facts."""
        return not any(needs_arithmetic(self.circuit, node) for node in self.nodes)

    @lazy
    def branching(self) -> bool:
        """Whether a completion may have anything but one answer set, were it not for the constraints."""
        return any(self.circuit.branching[abs(root)] for root in self.roots)

    @lazy
    def thresholds(self) -> dict[int, list[int]]:
        """The bounds that each number is compared with."""
        found: dict[int, list[int]] = {}
        for at in self.nodes:
            if type(node := self.circuit.nodes[at]) is AtMost:
                found.setdefault(node.operand, []).append(node.bound)
        return {operand: sorted(bounds) for operand, bounds in found.items()}

    @lazy
    def implied_ranges(self) -> dict[Slot, tuple[int, int]]:
        """What `given` and the `domain` constraints plainly say about single variables."""
        circuit = self.circuit
        ranges: dict[Slot, tuple[int, int]] = {}
        pending = {self.admissible}
        while pending:
            literal = pending.pop()
            node = circuit.nodes[abs(literal)]
            if type(node) is And and literal > 0:
                pending.update(node.literals)
            elif type(node) is BoolVar:
                ranges[node.slot] = (int(literal > 0),) * 2
            elif type(node) is AtMost and type(variable := circuit.nodes[node.operand]) is IntVar:
                low, high = ranges.get(variable.slot) or circuit.range_of(node.operand)
                narrowed = (low, min(high, node.bound)) if literal > 0 else (max(low, node.bound + 1), high)
                ranges[variable.slot] = narrowed
        return {slot: (low, high) for slot, (low, high) in ranges.items() if low <= high}

    def counter_world(self, verdict: Verdict) -> int:
        """The root that says that there is a world which the verdict rules out."""
        return {Verdict.VALID: self.fails, Verdict.INVALID: self.holds}.get(verdict, self.world)

    def refuters(self, verdict: Verdict) -> list[int]:
        """The roots of which any one, if it is possible, loses a verdict that held with more facts."""
        if verdict == Verdict.VALID:
            return [self.fails, self.breaks]
        return [self.holds if verdict == Verdict.INVALID else self.answered]

    def resting(self) -> dict[int, int]:
        """A value for every variable: the one nearest to 0."""
        low, high = self.circuit.low, self.circuit.high
        return nearest_zero({node: (low[node], high[node]) for node in self.variables.values()})

    def point(self, answer: Answer) -> dict[int, int]:
        """A value for every variable: the answer's, where it has one."""
        return {node: answer.values.get(node, value) for node, value in self.resting().items()}


def _unnamed_members(grounding: Grounding, question: Question) -> Iterable[tuple[str, Value]]:
    """The members of open sets that the question tests for, and no rule does."""
    atoms = (atom for formula in (question.claim, question.given) if formula for atom in atoms_of(formula))
    tested = ((atom.name, atom.args[0]) for atom in atoms if atom.name in grounding.named)
    return dict.fromkeys((name, member) for name, member in tested if member not in grounding.named[name])


def _copied_breaks(copier: Copier, breaks: list[Break]) -> list[Break]:
    copies = [Break(copier.literal(literal), rule, text) for literal, rule, text in breaks]
    return [item for item in copies if item.literal != FALSE]


def copied_value(copier: Copier, value: Value) -> Value:
    if type(value) is Linear:
        return copier.number(value)
    if type(value) is Text:
        return Text(copier.number(value.number))
    if type(value) is Pick:
        return Pick({copied_value(copier, k): copier.literal(when) for k, when in value.options.items()})
    return tuple([copied_value(copier, part) for part in value]) if type(value) is tuple else value


def copied_rows(copier: Copier, rows: Mapping[str, list[Row]]) -> dict[str, list[Row]]:
    copies: dict[str, list[Row]] = {name: [] for name in rows}
    for name, some in rows.items():
        for row in some:
            copier.target.grow(2)
            if (literal := copier.literal(row.literal)) != FALSE:
                copies[name].append(Row(copied_value(copier, row.args), literal, row.many))
    return copies
