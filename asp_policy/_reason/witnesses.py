"""Real cases: reads facts and outputs out of an answer set, and makes two that show why a verdict is open."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.limits import MAX_DIGITS, Exact, within_limit
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import NUMBERS, TRUE, Linear, Number
from asp_policy._ground.grounding import FORBIDS, Break
from asp_policy._ground.relations import Relation, Row, Text, Value, is_symbolic
from asp_policy._ground.terms import Terms, symbolic_nodes
from asp_policy._model.model import NUMERIC, Cell, Facts, Model, Type
from asp_policy._model.slots import (
    Slot,
    decoded,
    slot_type,
    slot_value,
    slots_of,
    stands_for_none,
    value_range,
    with_values,
)
from asp_policy._model.symbols import order_key
from asp_policy._model.typed import Case
from asp_policy._model.values import as_cell, write_facts, write_value
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.missing import Point
from asp_policy._reason.problem import Problem
from asp_policy._reason.verdicts import describe_breaks
from asp_policy._reason.view import View
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Symbol

Args = tuple[Symbol, ...]


_MOST_SOLVED_CHANGES = 60


def string_for(strings: dict[str, int], number: int) -> str:
    """The string with this number. One that neither the policy nor the facts mention is made up."""
    for text, known in strings.items():
        if known == number:
            return text
    text = next(
        text for count in range(1, len(strings) + 2) if (text := f"some other text {count}") not in strings
    )
    strings[text] = number
    return text


def ground_value(value: Value, number_of: Callable[[Number], int], strings: dict[str, int]) -> Any:
    if type(value) is Linear:
        return number_of(value)
    if type(value) is Text:
        return string_for(strings, number_of(value.number))
    return (
        tuple([ground_value(part, number_of, strings) for part in value]) if type(value) is tuple else value
    )


def held_atoms(rows: Iterable[Row], answer: Answer, strings: dict[str, int]) -> list[Args]:
    """The answer's solver must have loaded the rows."""
    return [ground_value(row.args, answer.number, strings) for row in rows if answer.holds(row.literal)]


def write_output(declared: Type, atoms: Iterable[Args]) -> Any:
    """An output's value, from the arguments of its atoms in one world."""
    distinct = set(atoms)
    if declared.kind == "bool":
        return bool(distinct)
    # Each distinct value is ranked and written once, as a long table repeats few.
    values = sorted({*chain.from_iterable(distinct)}, key=order_key)
    rank = {value: at for at, value in enumerate(values)}.__getitem__
    ordered = sorted(distinct, key=lambda args: (len(args), *map(rank, args)))
    if declared.kind == "atoms":
        shown = {value: value if isinstance(value, int) else show(value) for value in values}.__getitem__
        return [[*map(shown, args)] for args in ordered]
    if declared.kind == "set":
        return write_value(declared, frozenset(as_cell(declared, args[0]) for args in ordered))
    if declared.kind == "table":
        columns = zip(declared.columns, zip(*ordered, strict=True), strict=False)
        cells = [map({v: as_cell(kind, v) for v in set(some)}.get, some) for (_, kind), some in columns]
        return write_value(declared, tuple(zip(*cells, strict=True)))
    return write_value(declared, as_cell(declared, ordered[0][0])) if ordered else None


def cell_for(declared: Type, number: int, strings: dict[str, int]) -> Cell:
    """The value that a variable's number stands for."""
    is_text = declared.kind == "string" and not stands_for_none(declared, number)
    return string_for(strings, number) if is_text else decoded(declared, number)


def membership(terms: Terms, rows: Iterable[Row], atoms: Iterable[tuple[Value, ...]]) -> list[int]:
    """For each of the atoms, whether one of the rows that hold is that atom."""
    circuit = terms.circuit
    by_arity: dict[int, Relation] = defaultdict(Relation)
    for row in rows:
        by_arity[len(row.args)].add(row)
    matches = (terms.matching(by_arity[len(args)], args) for args in atoms)
    return [circuit.any([circuit.all([row.literal, same]) for row, same in found]) for found in matches]


class Outputs:
    """The outputs of a problem whose circuit is the caller's to add to."""

    def __init__(self, model: Model, problem: Problem) -> None:
        self._model = model
        self._circuit = problem.circuit
        self.terms = Terms(problem.circuit, problem.strings)
        self.rows = {name: self._merged(rows) for name, rows in problem.rows.items() if name in model.outputs}
        self.roots = [
            n for rows in self.rows.values() for row in rows for n in (row.literal, *symbolic_nodes(row.args))
        ]

    def _merged(self, rows: list[Row]) -> list[Row]:
        alike: dict[tuple[Value, ...], list[Row]] = {}
        for row in rows:
            alike.setdefault(row.args, []).append(row)
        return [
            Row(args, self._circuit.any(r.literal for r in some), some[0].many)
            for args, some in alike.items()
        ]

    def atoms(self, name: str, answer: Answer) -> list[Args]:
        return held_atoms(self.rows[name], answer, self.terms.strings)

    def written(self, answer: Answer) -> dict[str, Any]:
        return {
            name: write_output(self._model.outputs[name].type, self.atoms(name, answer)) for name in self.rows
        }

    def unlike(self, name: str, atoms: list[Args]) -> int:
        """Whether an output is anything but exactly these atoms, which it is in some answer."""
        rows, circuit = self.rows[name], self._circuit
        if not any(is_symbolic(arg) for row in rows for arg in row.args):
            held = set(atoms)
            return circuit.any([-row.literal if row.args in held else row.literal for row in rows])
        expected = membership(self.terms, (Row(args, TRUE) for args in atoms), (row.args for row in rows))
        extra = [circuit.all([row.literal, -known]) for row, known in zip(rows, expected, strict=True)]
        return circuit.any([*extra, *(-present for present in membership(self.terms, rows, atoms))])

    def scalar(self, rows: list[Row]) -> tuple[int, Number]:
        """Whether a numeric output has a value, and which."""
        cases = [(row.literal, row.args[0]) for row in rows if type(row.args[0]) in NUMBERS]
        return self._circuit.any(literal for literal, _ in cases), self._circuit.maximum(cases)

    def observed(self, name: str) -> list[Number]:
        """Numbers that differ between two worlds wherever the output does."""
        rows, circuit = self.rows[name], self._circuit
        if self._model.outputs[name].type.kind in NUMERIC:
            present, value = self.scalar(rows)
            return [circuit.indicator(present), circuit.when(present, value)]
        cells = [(row.literal, circuit.value(node)) for row in rows for node in symbolic_nodes(row.args)]
        return [circuit.indicator(row.literal) for row in rows] + [circuit.when(*cell) for cell in cells]


def point_where(view: View, root: int) -> Point | None:
    """A completion on which a root of `view.rest` is possible."""
    answer = view.solver.find([root])
    return None if answer is None else view.rest.point(answer)


def broken_point(view: View) -> Point | None:
    point = point_where(view, view.rest.breaks)
    return view.unsatisfiable_completion if point is None else point


def bad_point(view: View) -> tuple[Point, bool]:
    """A completion on which the claim can fail, or else one that is broken; and whether it is the latter."""
    if (point := point_where(view, view.rest.fails)) is not None:
        return point, False
    return broken_point(view) or view.rest.resting(), True


class MovingPoint:
    """Tidies an example: changes a completion one value at a time, for as long as it passes a test."""

    def __init__(self, estimate: Estimate, test: Callable[[Estimate], bool]) -> None:
        self._estimate, self._test = estimate, test
        self.values = estimate.values

    def move(self, node: int, value: int) -> bool:
        before = self.values[node]
        self._estimate.change({node: value})
        if not (kept := self._test(self._estimate)):
            self._estimate.change({node: before})
        return kept

    def close_in(self, node: int, barred: int, grain: Exact) -> None:
        """Moves a number toward a value that it cannot take, by bisection."""
        while (middle := _between(self.values[node], barred, grain)) is not None:
            barred = barred if self.move(node, middle) else middle


def _between(a: Exact, b: Exact, grain: Exact) -> Any:
    """A multiple of the grain near the middle of two numbers. None if there is none between them."""
    low, high = sorted((a, b))
    middle = max((low + high) // (2 * grain), low // grain + 1) * grain
    return within_limit(middle) if middle < high else None


def alike(model: Model, view: View, good: Point, bad: Point, broken: bool) -> tuple[Point, Point]:
    """Changes each point toward the other, for as long as it stays what it is."""
    rest = view.rest

    def possible(point: Estimate, root: int) -> bool:
        return View(rest, point.values, rest.strings, view.budget, point).possible(root)

    def is_bad(point: Estimate) -> bool:
        if not broken:
            return possible(point, rest.fails)
        return point.certain(rest.admissible) and (
            possible(point, rest.breaks) or not possible(point, rest.answered)
        )

    holding = MovingPoint(
        Estimate(rest.circuit, good, view.budget), lambda point: possible(point, rest.holds)
    )
    failing = MovingPoint(Estimate(rest.circuit, bad, view.budget), is_bad)
    for case in holding, failing:  # a solver may pick the least of an optional number, which no fact can be
        for node in [node for node, value in case.values.items() if value < -(10**MAX_DIGITS)]:
            if not stands_for_none(slot_type(model, rest.circuit.slot_of(node)), case.values[node]):
                any(case.move(node, -(10**digits)) for digits in (0, 3, 9, 30))
    good, bad = holding.values.copy(), failing.values.copy()
    different = [node for node in good if good[node] != bad[node]]
    for node in different[: _MOST_SOLVED_CHANGES if rest.branching else None]:
        _ = failing.move(node, good[node]) or holding.move(node, bad[node])
    good, bad = holding.values, failing.values
    different = [node for node in good if good[node] != bad[node]]
    declared = slot_type(model, rest.circuit.slot_of(node := different[0])) if len(different) == 1 else None
    if declared and declared.kind in NUMERIC and not stands_for_none(declared, min(good[node], bad[node])):
        while (middle := _between(good[node], bad[node], declared.grain)) is not None:  # close in on the line
            if not (failing.move(node, middle) or holding.move(node, middle)):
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
    for slot, node in rest.variables.items():  # a member of an open set that only the claim names
        if Slot(slot.name) in filled and slot not in filled:
            filled[slot] = bool(point[node])
    return with_values(facts, filled)


def witness(inquiry: Inquiry, facts: Facts, holds: bool) -> Witness:
    view = replace(inquiry, question=inquiry.engine.with_outputs(inquiry.question), facts=facts).view
    rest = view.rest
    outputs = Outputs(inquiry.model, rest)
    root = rest.holds if holds else rest.fails
    if root == TRUE and rest.nodes == [TRUE]:  # the facts settle everything, so no solver need start
        answer: Answer | None = Answer(rest.circuit, {}, (), view.budget)
    else:
        view.solver.load(outputs.roots)
        answer = view.solver.find([root])
    assert answer is not None, "a witness has no world"
    model = inquiry.model
    return Witness(write_facts(model, facts), outputs.written(answer))._typed(
        {**model.inputs, **model.outputs}
    )


def why_broken(inquiry: Inquiry) -> str:
    """For complete facts that are broken: the rules to blame."""
    return describe_breaks(inquiry.model, some_faults(inquiry) or conflicting_rules(inquiry))


def some_faults(inquiry: Inquiry) -> list[Break]:
    """The faults of one answer set, if any has some."""
    rest, solver = inquiry.view.rest, inquiry.view.solver
    solver.load(fault.literal for fault in rest.faults)
    answer = solver.find([rest.answered, rest.faulty])
    return [fault for fault in rest.faults if answer and answer.holds(fault.literal)]


def conflicting_rules(inquiry: Inquiry) -> list[Break]:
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


@dataclass(frozen=True, slots=True)
class Witness(Case):
    facts: dict[str, Any]
    outputs: dict[str, Any] | None
