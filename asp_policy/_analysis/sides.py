"""What one policy makes of a case, as literals of a circuit that may hold another policy too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from asp_policy._analysis.rewriting import COST, is_probe
from asp_policy._backends.solver import Answer, Solver
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.nodes import TRUE, Linear, Number
from asp_policy._engine import Inquiry, Undecidable
from asp_policy._ground.grounding import FORBIDS, Break
from asp_policy._ground.relations import Relation, Row
from asp_policy._ground.terms import Terms, symbolic_nodes
from asp_policy._model.slots import SOME_ROW
from asp_policy._reason.problem import copied_rows
from asp_policy._reason.witnesses import Args, ground_value

Rows = Mapping[str, list[Row]]

UNDEFINED = (("undefined",), 0)  # the one atom of COST in a world where a preference is at fault


@dataclass(frozen=True)
class Side:
    """`answered`, `world` and `spoilt` speak of one answer set, and say nothing of `domain` constraints."""

    terms: Terms
    answered: int
    faulty: int
    blocks: list[int]  # those that may have no answer set, which a solver must be told of
    rows: Rows
    own: range = range(0)  # in a twin, the nodes that hold its choices

    @classmethod
    def of(
        cls, inquiry: Inquiry, counts: Callable[[int | None], bool] = lambda rule: True, costs: str = COST
    ) -> Side:
        """Only the rules that `counts` picks can break it. `costs` is its name for the output COST."""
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
    def spoilt(self) -> int:
        return self.circuit.all([self.answered, self.faulty])

    @property
    def output_roots(self) -> list[int]:
        rows = [row for some in self.rows.values() for row in some]
        return [row.literal for row in rows] + symbolic_nodes(arg for row in rows for arg in row.args)

    def twin(self, own_rows: bool = False) -> Side:
        """The same policy on the same case, making its own choices.

        What stands for the rows of an omitted table may depend on a choice. `own_rows` renews that too.
        """
        circuit = self.circuit
        roots = [self.answered, self.faulty, *self.blocks, *self.output_roots]
        start = len(circuit.nodes)
        renewed: dict[int, Number] = {}
        for node in stand_ins(circuit, roots) if own_rows else ():
            slot = circuit.new_slot(SOME_ROW)
            ends = circuit.low[node], circuit.high[node]
            renewed[node] = circuit.flag(slot) if circuit.is_boolean(node) else circuit.number(slot, *ends)
        only = None if renewed else {node for node in circuit.cone(roots) if circuit.branching[node]}
        copier = Copier(circuit, circuit, replace=renewed, only=only)
        blocks = copier.blocks(self.blocks)
        twin = Side(
            self.terms,
            copier.literal(self.answered),
            copier.literal(self.faulty),
            blocks,
            copied_rows(copier, self.rows),
        )
        return replace(twin, own=range(start, len(circuit.nodes)))

    def atoms(self, answer: Answer) -> dict[str, set[Args]]:
        """The outputs in one answer set, whose solver has loaded `output_roots`."""
        strings = self.terms.strings
        return {
            name: {ground_value(r.args, answer.number, strings) for r in rows if answer.holds(r.literal)}
            for name, rows in self.rows.items()
        }

    def matches(self, rows: Rows) -> int:
        """Whether its outputs are these, and its costs no higher."""
        parts = [same_atoms(self.terms, self.rows[name], rows[name]) for name in rows if name != COST]
        if COST in rows:
            parts.append(_no_dearer(self.terms, self.rows[COST], rows[COST]))
        return self.circuit.all(parts)


def stand_ins(circuit: Circuit, roots: Iterable[int]) -> list[int]:
    """The variables under the roots that stand for the rows of an omitted table."""
    return [node for slot, node in circuit.slots_under(roots).items() if slot.name == SOME_ROW]


def same_atoms(terms: Terms, ours: list[Row], theirs: list[Row]) -> int:
    if any(row.many for row in ours + theirs):
        return terms.some_row()
    return terms.circuit.all([_within(terms, ours, theirs), _within(terms, theirs, ours)])


def _within(terms: Terms, rows: list[Row], others: list[Row]) -> int:
    circuit = terms.circuit
    by_arity: dict[int, Relation] = {}
    for row in others:
        by_arity.setdefault(len(row.args), Relation()).add(row)
    identical = {(row.args, row.literal) for row in others}
    parts = []
    for row in rows:
        if (row.args, row.literal) not in identical:
            found = terms.matching(by_arity.get(len(row.args), Relation()), row.args)
            parts.append(circuit.any([-row.literal, *(circuit.all([r.literal, same]) for r, same in found)]))
    return circuit.all(parts)


def totals(circuit: Circuit, rows: list[Row]) -> dict[int, Number]:
    """The cost at each priority, from the rows of COST."""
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
    """Whether a preference is at fault, from the rows of COST."""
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


def blame(inquiry: Inquiry) -> list[Break]:
    """For complete facts that have no answer set: a least set of rules that cannot all be obeyed."""
    rest = inquiry.view.rest
    circuit, solver = rest.circuit, inquiry.view.solver
    if not solver.exists([]):
        blocks = [block for block in rest.risky if not Solver(circuit, inquiry.budget, [block]).exists([])]
        rules = [rule for block in blocks or rest.risky for rule in circuit.block_at(block).origins]
        return [Break(TRUE, rule, "is in a loop that defeats itself") for rule in dict.fromkeys(rules)]
    groups: dict[object, list[Break]] = {}
    for item in rest.violations:  # the rules that clash over one atom are blamed together
        groups.setdefault(item.rule if item.text == FORBIDS else item.text, []).append(item)
    obeyed = {key: -circuit.any(item.literal for item in items) for key, items in groups.items()}
    for key in groups:
        if not solver.exists([literal for other, literal in obeyed.items() if other != key]):
            del obeyed[key]
    return [item for key in obeyed for item in groups[key]]
