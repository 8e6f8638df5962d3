"""Shows that the cells by which a long table's rows are matched are needed, as in a test for duplicates."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from asp_policy._circuit.circuit import Circuit, NeedsValues, TooLarge
from asp_policy._circuit.estimate import Estimate
from asp_policy._ground.alternatives import SWAPPED, Alternatives, Cells
from asp_policy._ground.grounding import Grounding
from asp_policy._model.model import Facts
from asp_policy._model.slots import Slot
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem
from asp_policy._reason.witnesses import completed


def are_needed(inquiry: Inquiry, cited: Facts, cells: list[Slot], verdict: Verdict, room: int) -> bool:
    """Whether the verdict is lost if any one of them takes its value from another row. False proves nothing.

    The cells of its row that are not `cited` come along.
    """
    engine, question, budget = inquiry.engine, inquiry.question, inquiry.budget
    if engine.has_data or not all(inquiry.model.inputs[slot.name].type.kind == "table" for slot in cells):
        return False
    real = completed(inquiry, inquiry.view.rest.resting())
    grounding = Grounding(Circuit(budget, room))
    try:
        Alternatives(engine.program, grounding, _borrowed(real, cited, cells)).run(
            real, {}, engine.needed(question.names), costs=False
        )
    except (NeedsValues, TooLarge):
        return False
    problem = Problem.posed(grounding, question, budget)
    known = Estimate(problem.circuit, problem.resting(), budget)
    for slot in cells:
        if (flag := problem.variables.get(Slot(SWAPPED, slot))) is None:
            return False
        known.change({flag: 1})
        if not (any(map(known.certain, problem.refuters(verdict))) and known.settles(problem.risky)):
            return False
        known.change({flag: 0})
    return True


def _borrowed(real: Any, cited: Any, cells: list[Slot]) -> dict[Slot, Cells]:
    """Each cell borrows from a row that is like its own in all else, or failing that from a neighbour."""
    places: dict[Slot, Any] = {slot: slot.part for slot in cells}
    alike: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for slot, (row, column) in places.items():
        own = cited[slot.name][row]
        alike[slot.name, column, own[:column], own[column + 1 :]].append(row)
    # In a ring, so that no row lends to many, which would all be matched with each other.
    lenders = {
        (name, column, row): rows[at - 1]
        for (name, column, *_), rows in alike.items()
        for at, row in enumerate(rows if rows[1:] else ())
    }
    others = {}
    for slot, (row, column) in places.items():
        rows = real[slot.name]
        lender = rows[lenders.get((slot.name, column, row), row - 1)]
        others[slot] = tuple(
            lender[at] if at == column or cell is None else cell
            for at, cell in enumerate(cited[slot.name][row])
        )
    return others
