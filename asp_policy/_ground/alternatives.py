"""Grounds a known case in which a flag can swap a row of a table for another.

Where rows are matched with each other, a variable for each cell takes a comparison for each pair. Two known
rows in the place of one keep the ground program linear.
"""

from __future__ import annotations

from collections.abc import Mapping

from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import Grounding
from asp_policy._ground.relations import Relation, Row
from asp_policy._ground.terms import input_rows
from asp_policy._model.model import Cell, Facts
from asp_policy._model.program import Program
from asp_policy._model.slots import Slot

Cells = tuple[Cell | None, ...]
SWAPPED = "#swapped"  # the name of a flag's slot, whose part is the cell's


class Alternatives(Grounder):
    """`others` has, for some cells, the row that its flag puts in. At most one flag of a row may hold."""

    def __init__(self, program: Program, grounding: Grounding, others: Mapping[Slot, Cells]) -> None:
        super().__init__(program, grounding, {})
        self._others = others

    def add_inputs(self, fixed: Facts, values: Mapping[Slot, Cell]) -> None:
        super().add_inputs(fixed, values)
        circuit, inputs, rows = self._circuit, self._program.model.inputs, self._result.rows
        for slot, cells in self._others.items():
            assert isinstance(slot.part, tuple)
            own, flag = rows[slot.name][slot.part[0]], circuit.flag(Slot(SWAPPED, slot))
            [other] = input_rows(self._terms, slot.name, inputs[slot.name].type, {slot.name: (cells,)}, {})
            own.literal = circuit.all([own.literal, -flag])
            rows[slot.name].append(Row((own.args[0], *other.args[1:]), flag))
        for name in dict.fromkeys(slot.name for slot in self._others):
            self.joiner.relations[inputs[name].predicates[0]] = Relation(rows[name])
