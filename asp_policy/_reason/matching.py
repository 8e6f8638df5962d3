"""Whether an answer set of one policy can be matched by one of another policy, on the same case.

One solver proposes a case and an answer set. Another replies with choices that match it, and every later
proposal must defeat those choices too.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget, Exact
from asp_policy._circuit.circuit import Circuit, Undecidable
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE, LEAVES, TRUE, Block, Choice, Linear, Member, Number
from asp_policy._ground.relations import Row
from asp_policy._ground.terms import Terms, symbolic_nodes
from asp_policy._model.model import NUMERIC, SECOND
from asp_policy._model.rewriting import TOTAL_COST, is_probe
from asp_policy._model.slots import SOME_ROW, Slot, slot_type, stands_for_none
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.missing import Point
from asp_policy._reason.problem import copied_rows
from asp_policy._reason.view import Replay
from asp_policy._reason.witnesses import Args, MovingPoint, held_atoms, membership

Rows = Mapping[str, list[Row]]

UNDEFINED = (("undefined",), 0)  # the one atom of TOTAL_COST in a world where a preference is at fault

_FAR = 10**18
_OPEN = (Choice, Block, Member)  # the kinds of node at which answer sets part
_CENTURY = {"date": 36_525, "datetime": 36_525 * 86_400 * SECOND}
_RESERVED = 0.6  # the share of the time that is kept for confirming a case, tidy or not
_MOST_SOLVED_MOVES = 24  # variables that are tidied where each trial takes a solver


@dataclass(frozen=True)
class Side:
    """What one policy makes of a case, as literals of a circuit that may hold another policy too.

    The literals speak of one answer set, and say nothing of `domain` constraints.
    """

    terms: Terms
    answered: int
    faulty: int
    blocks: list[int]  # those that may have no answer set, which a solver must be told of
    rows: Rows
    own: range = range(0)  # in an independent copy, the nodes that hold its choices

    @classmethod
    def of(
        cls,
        inquiry: Inquiry,
        counts: Callable[[int | None], bool] = lambda rule: True,
        costs: str = TOTAL_COST,
    ) -> Side:
        """Only the rules that `counts` picks can break it. `costs` is its name for the output TOTAL_COST."""
        rest, model = inquiry.view.rest, inquiry.model
        circuit = rest.circuit
        faults = [item for item in rest.faults if counts(item.rule) and not is_probe(model, item.rule)]
        undefined = [item.literal for item in rest.faults if counts(item.rule) and is_probe(model, item.rule)]
        rows = dict(rest.rows)
        if undefined and costs in rows:
            at_fault = circuit.any(undefined)
            sound = [Row(r.args, circuit.all([r.literal, -at_fault]), r.many) for r in rows[costs]]
            rows[costs] = [*sound, Row(UNDEFINED, at_fault)]
        return cls(
            Terms(circuit, rest.strings),
            -circuit.any(item.literal for item in rest.violations if counts(item.rule)),
            circuit.any(item.literal for item in faults),
            [block for block in rest.risky if any(map(counts, circuit.block_at(block).origins))],
            rows,
        )

    @property
    def circuit(self) -> Circuit:
        return self.terms.circuit

    @property
    def world(self) -> int:
        return self.circuit.all([self.answered, -self.faulty])

    @property
    def answered_with_fault(self) -> int:
        return self.circuit.all([self.answered, self.faulty])

    @property
    def output_roots(self) -> list[int]:
        rows = [row for some in self.rows.values() for row in some]
        return [row.literal for row in rows] + symbolic_nodes(arg for row in rows for arg in row.args)

    def independent_copy(self, own_rows: bool = False) -> Side:
        """The same policy on the same case, making its own choices.

        What stands for the rows of an omitted table may depend on a choice. `own_rows` renews that too.
        """
        circuit = self.circuit
        roots = [self.answered, self.faulty, *self.blocks, *self.output_roots]
        start = len(circuit.nodes)
        renewed: dict[int, Number] = {}
        for node in stand_ins(circuit, roots) if own_rows else ():
            renewed[node] = circuit.another(node, circuit.new_slot(SOME_ROW))
        only = None if renewed else {node for node in circuit.cone(roots) if circuit.branching[node]}
        copier = Copier(circuit, circuit, replace=renewed, only=only)
        blocks = copier.blocks(self.blocks)
        copy = Side(
            self.terms,
            copier.literal(self.answered),
            copier.literal(self.faulty),
            blocks,
            copied_rows(copier, self.rows),
        )
        return replace(copy, own=range(start, len(circuit.nodes)))

    def atoms(self, answer: Answer) -> dict[str, set[Args]]:
        """The outputs in one answer set, whose solver has loaded `output_roots`."""
        return {name: set(held_atoms(rows, answer, self.terms.strings)) for name, rows in self.rows.items()}

    def matches(self, rows: Rows) -> int:
        """Whether its outputs are these, and its costs no higher."""
        parts = [_same_atoms(self.terms, self.rows[name], rows[name]) for name in rows if name != TOTAL_COST]
        if TOTAL_COST in rows:
            parts.append(_no_dearer(self.terms, self.rows[TOTAL_COST], rows[TOTAL_COST]))
        return self.circuit.all(parts)


def stand_ins(circuit: Circuit, roots: Iterable[int]) -> list[int]:
    """The variables under the roots that stand for the rows of an omitted table."""
    return [node for slot, node in circuit.slots_under(roots).items() if slot.name == SOME_ROW]


def _same_atoms(terms: Terms, ours: list[Row], theirs: list[Row]) -> int:
    if any(row.many for row in ours + theirs):
        return terms.some_row()
    return terms.circuit.all([_within(terms, ours, theirs), _within(terms, theirs, ours)])


def _within(terms: Terms, rows: list[Row], others: list[Row]) -> int:
    identical = {(row.args, row.literal) for row in others}
    rows = [row for row in rows if (row.args, row.literal) not in identical]
    present = zip(rows, membership(terms, others, (row.args for row in rows)), strict=True)
    return terms.circuit.all([terms.circuit.any([-row.literal, found]) for row, found in present])


def totals(circuit: Circuit, rows: list[Row]) -> dict[int, Number]:
    """The cost at each priority, from the rows of TOTAL_COST."""
    cases: dict[int, list[tuple[int, Number]]] = {}
    for row in rows:
        if type(row.args[0]) is Linear:
            raise Undecidable("has a preference whose priority depends on an input")
        if type(row.args[0]) is int:
            cases.setdefault(row.args[0], []).append((row.literal, row.args[1]))
    return {
        level: circuit.when(circuit.any(literal for literal, _ in some), circuit.maximum(some))
        for level, some in cases.items()
    }


def is_undefined(circuit: Circuit, rows: list[Row]) -> int:
    """Whether a preference is at fault, from the rows of TOTAL_COST."""
    return circuit.any(row.literal for row in rows if row.args == UNDEFINED)


def _no_dearer(terms: Terms, ours: list[Row], theirs: list[Row]) -> int:
    circuit = terms.circuit
    own, other = totals(circuit, ours), totals(circuit, theirs)
    one, two = is_undefined(circuit, ours), is_undefined(circuit, theirs)
    result = TRUE
    for level in sorted(own | other):
        excess = circuit.subtract(own.get(level, 0), other.get(level, 0))
        result = circuit.any([circuit.at_most(excess, -1), circuit.all([circuit.at_most(excess, 0), result])])
    return circuit.all([result, circuit.any([one, -two]), circuit.any([-one, two])])


@dataclass
class ExistsForall:
    """Looks for an answer set in which `demands` hold, such that no answer set of `rival` has `wanted`.

    `rival` is an independent copy. One solver proposes a case and an answer set. Another replies with
    choices of the rival that match it, and every later proposal must defeat those choices too.
    """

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

    def at(self, point: Point) -> Answer | None:
        """An example on one completion."""
        if not self._forced or any(self.circuit.branching[abs(root)] for root in self.watched):
            return self.find(point)
        answer = Answer(self.circuit, point, range(2, len(self.circuit.nodes)), self.budget)
        return answer if self.is_shown_by(answer.exact) else None

    def is_shown_by(self, at: Estimate) -> bool:
        """Whether a completion is an example, as far as that takes no solver."""
        return self._forced and all(map(at.certain, self.demands))

    def tidied(self, inquiry: Inquiry, point: Point, grain: Callable[[Slot], Exact] | None = None) -> Point:
        """A case that is still an example, with each number at a boundary or else as plain as it can be.

        `grain` gives the step between a slot's values, if not all those of its type can be examples.
        """
        circuit, resting = self.circuit, inquiry.view.rest.resting()
        if stand_ins(circuit, self.variables):  # it is no real case
            return point
        point = self._with_recent_dates(inquiry, point)
        demands, reserve = self.demands.copy(), self.budget.remaining() * _RESERVED

        def is_example(at: Estimate) -> bool:
            if self.budget.remaining() < reserve:
                return False
            if self._forced:
                return all(map(at.certain, demands))
            return not any(at.certain(-literal) for literal in demands) and self.find(at.values) is not None

        estimate = Estimate(circuit, point, self.budget)
        case = MovingPoint(estimate, is_example)
        nodes = self.variables[: None if self._forced else _MOST_SOLVED_MOVES]
        types = {node: slot_type(inquiry.model, circuit.slot_of(node)) for node in nodes}
        steps: dict[int, Any] = {
            node: grain(circuit.slot_of(node)) if grain else types[node].grain for node in nodes
        }
        for node in nodes + nodes:  # one move can make way for another
            for value in resting[node], resting[node] + ceil(steps[node]):
                if value <= circuit.high[node] and (case.values[node] == value or case.move(node, value)):
                    break
        # Once the numbers that matter are at a boundary, most others cannot move even one step.
        for node in sorted(nodes, key=lambda node: case.values[node] == resting[node]):
            if types[node].kind in NUMERIC and not stands_for_none(types[node], case.values[node]):
                ends: list[Any] = [
                    resting[node],
                    min(circuit.high[node], _FAR),
                    max(circuit.low[node], -_FAR),
                ]
                for end in ends:
                    before = case.values[node]
                    if not case.move(node, end):
                        step = steps[node] if end > before else -steps[node]
                        if before != resting[node] or (
                            abs(step) < abs(end - before) and case.move(node, before + step)
                        ):
                            case.close_in(node, end, steps[node])
                        break
                    if end != resting[node]:
                        estimate.change({node: before})
        return case.values

    def _with_recent_dates(self, inquiry: Inquiry, point: Point) -> Point:
        """Moves all dates into 1970 to 2070 at once: those that depend on each other cannot move alone."""
        circuit, bounds, far = self.circuit, [], False
        for node in self.variables:
            declared = slot_type(inquiry.model, circuit.slot_of(node))
            if (span := _CENTURY.get(declared.kind)) and not stands_for_none(declared, point[node]):
                bounds += [
                    circuit.at_least(circuit.value(node), 0),
                    circuit.at_most(circuit.value(node), span),
                ]
                far = far or not 0 <= point[node] <= span
        answer = self.find(also=bounds) if far else None
        return inquiry.view.rest.point(answer) if answer else point
