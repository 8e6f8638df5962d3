"""Two real cases that show why a verdict is open, as alike as they can be made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from asp_policy._engine.estimate import Estimate
from asp_policy._engine.faults import FORBIDS, Break
from asp_policy._engine.inputs import slot_type, slot_value, slots_of, value_range, with_values
from asp_policy._engine.nodes import Slot
from asp_policy._engine.view import View
from asp_policy._language.model import NUMERIC, Cell, Facts, Model
from asp_policy._language.values import write_value
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.missing import Point
from asp_policy._queries.outputs import Outputs, cell_for
from asp_policy._queries.results import Witness
from asp_policy._queries.verdicts import describe_breaks

_MOST_SOLVED_CHANGES = 60


def point_where(view: View, root: int) -> Point | None:
    """A completion on which a root of `view.rest` is possible."""
    answer = view.solver.find([root])
    return None if answer is None else view.rest.point(answer)


def broken_point(view: View) -> Point | None:
    point = point_where(view, view.rest.breaks)
    return view.dead_end if point is None else point


def bad_point(view: View) -> tuple[Point, bool]:
    """A completion on which the claim can fail, or else one that is broken; and whether it is the latter."""
    if (point := point_where(view, view.rest.fails)) is not None:
        return point, False
    return broken_point(view) or view.rest.resting(), True


def alike(model: Model, view: View, good: Point, bad: Point, broken: bool) -> tuple[Point, Point]:
    """Changes each point toward the other, for as long as it stays what it is."""
    rest = view.rest
    points = [Estimate(rest.circuit, point, view.budget) for point in (good, bad)]

    def possible(point: Estimate, root: int) -> bool:
        return View(rest, point.values, rest.strings, view.budget, point).possible(root)

    def is_bad(point: Estimate) -> bool:
        if not broken:
            return possible(point, rest.fails)
        return point.certain(rest.admissible) and (
            possible(point, rest.breaks) or not possible(point, rest.answered)
        )

    tests: list[Callable[[Estimate], bool]] = [lambda point: possible(point, rest.holds), is_bad]

    def move(side: int, node: int, value: int) -> bool:
        before = points[side].values[node]
        points[side].change({node: value})
        if not (kept := tests[side](points[side])):
            points[side].change({node: before})
        return kept

    different = [node for node in good if good[node] != bad[node]]
    for node in different[: _MOST_SOLVED_CHANGES if rest.branching else None]:
        _ = move(1, node, good[node]) or move(0, node, bad[node])
    good, bad = (point.values for point in points)
    different = [node for node in good if good[node] != bad[node]]
    if len(different) == 1 and slot_type(model, rest.circuit.nodes[node := different[0]][1]).kind in NUMERIC:
        while abs(good[node] - bad[node]) > 1:  # close in on the line between them
            middle = (good[node] + bad[node]) // 2
            if not (move(1, node, middle) or move(0, node, middle)):
                break
    return good, bad


def completed(inquiry: Inquiry, point: Point) -> Facts:
    """The facts with every blank filled in: from the point, or plainly where that does not matter."""
    model, rest = inquiry.model, inquiry.view.rest
    facts = dict.fromkeys(inquiry.engine.program.tables, ()) | inquiry.facts
    filled: dict[Slot, Cell] = {}
    for slot in slots_of(model, facts):
        if slot_value(facts, slot) is None:
            declared = slot_type(model, slot)
            low, high = value_range(declared)
            number = point[rest.variables[slot]] if slot in rest.variables else max(low, min(0, high))
            filled[slot] = cell_for(declared, number, rest.strings)
    return with_values(facts, filled)


def write_facts(model: Model, facts: Facts) -> dict[str, object]:
    return {
        name: write_value(declared.type, facts[name])
        for name, declared in model.inputs.items()
        if name in facts
    }


def witness(inquiry: Inquiry, facts: Facts, holds: bool) -> Witness:
    view = replace(inquiry, question=inquiry.engine.with_outputs(inquiry.question), facts=facts).view
    rest = view.rest
    outputs = Outputs(inquiry.model, rest)
    view.solver.load(outputs.roots)
    answer = view.solver.find([rest.holds if holds else rest.fails])
    assert answer is not None, "a witness has no world"
    return Witness(write_facts(inquiry.model, facts), outputs.written(answer))


def why_broken(inquiry: Inquiry) -> str:
    """For complete facts that are broken: the rules to blame."""
    view = inquiry.view
    rest, solver = view.rest, view.solver
    solver.load(fault.literal for fault in rest.faults)
    if answer := solver.find([rest.answered, rest.faulty]):
        return describe_breaks(inquiry.model, (fault for fault in rest.faults if answer.holds(fault.literal)))
    if not solver.exists([]):
        rules = [rule for block in rest.risky for rule in rest.circuit.nodes[block][1].origins]
        return describe_breaks(
            inquiry.model, (Break(0, rule, "is in a loop that defeats itself") for rule in rules)
        )
    groups: dict[object, list[Break]] = {}
    for item in rest.violations:  # the rules that clash over one atom are blamed together
        groups.setdefault(item.rule if item.text == FORBIDS else item.text, []).append(item)
    obeyed = {key: -rest.circuit.any(item.literal for item in items) for key, items in groups.items()}
    for key in groups:
        if not solver.exists([literal for other, literal in obeyed.items() if other != key]):
            del obeyed[key]
    return describe_breaks(inquiry.model, (item for key in obeyed for item in groups[key]))
