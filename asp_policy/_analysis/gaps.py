"""Finds an answer set of one policy that no answer set of another can match, on the same case.

One solver proposes a case and an answer set. Another replies with choices that match it, and every later
proposal must defeat those choices too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from asp_policy._analysis.sides import Side, stand_ins
from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE, LEAVES, Block, Choice, Member
from asp_policy._engine import Inquiry
from asp_policy._model.model import NUMERIC
from asp_policy._model.slots import slot_type
from asp_policy._reason.missing import Point
from asp_policy._reason.view import Replay

_FAR = 10**18
_OPEN = (Choice, Block, Member)  # the kinds of node at which answer sets part
_CENTURY = {"date": 36_525, "datetime": 36_525 * 86_400}
_RESERVED = 0.6  # of the time, for confirming a case: an untidy one is better than none
_MOST_SOLVED_MOVES = 24  # variables that are tidied where each trial takes a solver


@dataclass
class Gap:
    """Looks for an answer set in which `demands` hold, while none of `rival`, a twin, has `wanted`."""

    circuit: Circuit
    budget: Budget
    demands: list[int]
    blocks: list[int]
    rival: Side | None = None
    wanted: int = FALSE
    watched: Sequence[int] = ()  # what an answer must be able to tell

    def __post_init__(self) -> None:
        circuit = self.circuit
        self._rival_blocks = self.rival.blocks if self.rival else []
        self._choices: set[int] = set()  # the nodes that the rival's choices decide
        self._given: list[int] = []  # the leaves that a proposal decides
        for node in circuit.cone([self.wanted, *self._rival_blocks]):
            mine = (
                self.rival is not None and node in self.rival.own and isinstance(circuit.nodes[node], _OPEN)
            )
            if (mine and circuit.branching[node]) or self._choices.intersection(
                circuit.nodes[node].children()
            ):
                self._choices.add(node)
            elif isinstance(circuit.nodes[node], LEAVES):
                self._given.append(node)
        if not self._choices:
            self.demands.append(-self.wanted)
        self.variables = list(circuit.slots_under([*self.demands, *self.blocks, *self._given]).values())
        self._forced = not self._choices and not any(
            circuit.branching[abs(root)] for root in self.demands + self.blocks
        )

    @lazy
    def _proposer(self) -> Solver:
        return Solver(self.circuit, self.budget, [*self.blocks, *self._given, *self.watched])

    @lazy
    def _responder(self) -> Solver:
        return Solver(self.circuit, self.budget, self._rival_blocks)

    def find(self, point: Point | None = None, also: Sequence[int] = ()) -> Answer | None:
        """With an omitted table, None is still a proof, but an answer may be of no real case."""
        circuit = self.circuit
        if circuit.all(self.demands) == FALSE:
            return None
        pins = [circuit.is_set_to(node, value) for node, value in (point or {}).items()]
        while proposal := self._proposer.find([*self.demands, *pins, *also]):
            if not self._choices or stand_ins(circuit, [self.wanted, *self._rival_blocks]):
                return proposal
            given = [circuit.is_set_to(node, proposal.number(circuit.value(node))) for node in self._given]
            reply = self._responder.find([self.wanted, *given])
            if reply is None:
                return proposal
            kept = {node: node for node in self._given if circuit.branching[node]}
            replay = Replay(circuit, [self.wanted, *self._rival_blocks], reply, kept)
            replay.blocks(self._rival_blocks)
            self.demands.append(-circuit.all([replay.literal(self.wanted), *replay.stable]))
        return None

    def tidied(self, inquiry: Inquiry, point: Point) -> Point:
        """A case that still shows the gap, with each number at a boundary or else as plain as it can be."""
        circuit, resting = self.circuit, inquiry.view.rest.resting()
        if stand_ins(circuit, self.variables):  # it is no real case
            return point
        point = self._in_modern_times(inquiry, point)
        estimate, demands = Estimate(circuit, point, self.budget), self.demands.copy()
        reserve = self.budget.remaining() * _RESERVED

        def move(node: int, value: int) -> bool:
            if self.budget.remaining() < reserve:
                return False
            before = estimate.values[node]
            estimate.change({node: value})
            if self._forced:
                kept = all(map(estimate.certain, demands))
            else:
                possible = not any(estimate.certain(-literal) for literal in demands)
                kept = possible and self.find(estimate.values) is not None
            if not kept:
                estimate.change({node: before})
            return kept

        def close_in(node: int, outside: int) -> None:
            while abs(estimate.values[node] - outside) > 1:
                middle = (estimate.values[node] + outside) // 2
                outside = outside if move(node, middle) else middle

        nodes = self.variables[: None if self._forced else _MOST_SOLVED_MOVES]
        for node in nodes + nodes:  # one move can make way for another
            for value in range(resting[node], min(resting[node] + 1, circuit.high[node]) + 1):
                if estimate.values[node] == value or move(node, value):
                    break
        for node in nodes:
            if slot_type(inquiry.model, circuit.slot_of(node)).kind in NUMERIC:
                for end in resting[node], min(circuit.high[node], _FAR), max(circuit.low[node], -_FAR):
                    before = estimate.values[node]
                    if not move(node, end):
                        close_in(node, end)
                        break
                    if end != resting[node]:
                        move(node, before)
        return estimate.values

    def _in_modern_times(self, inquiry: Inquiry, point: Point) -> Point:
        """Dates that depend on each other cannot be moved one at a time."""
        circuit, bounds, far = self.circuit, [], False
        for node in self.variables:
            if span := _CENTURY.get(slot_type(inquiry.model, circuit.slot_of(node)).kind):
                bounds += [
                    circuit.at_least(circuit.value(node), 0),
                    circuit.at_most(circuit.value(node), span),
                ]
                far = far or not 0 <= point[node] <= span
        answer = self.find(also=bounds) if far else None
        return inquiry.view.rest.point(answer) if answer else point
