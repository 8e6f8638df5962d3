"""`decide`: what is certain, and what is possible, for each output."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict, replace
from math import prod
from typing import Any

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.extremes import UNBOUNDED, greatest, least
from asp_policy._engine.nodes import FALSE, SOME_ROW, TRUE, Linear, Number, nodes_of
from asp_policy._engine.relations import Relation, Row, Text, Value, is_symbolic
from asp_policy._engine.solver import Answer
from asp_policy._engine.terms import Terms, symbolic_nodes
from asp_policy._errors import LimitError
from asp_policy._language.model import NUMERIC, Type
from asp_policy._language.values import write_value
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.missing import influential, missing_for_breaks, unknowns_under
from asp_policy._queries.outputs import Args, ground_value, write_output
from asp_policy._queries.results import DecideResult
from asp_policy._queries.verdicts import beyond_omitted_tables, fault_error, may_break, sample_with_world
from asp_policy._queries.witnesses import broken_point, completed, why_broken

_MOST_VALUES = 100  # of one atom's unknown arguments, for `possible` to list them all


def decide(inquiry: Inquiry, blank: DecideResult) -> DecideResult:
    """`blank` is the `undecided` result for this query."""
    outputs: dict[str, dict[str, Any]] = {}
    try:
        return _decide(inquiry, blank, outputs)
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, missing = inquiry.excuse(obstacle)
        lacking = [asdict(item) for item in missing]
        outputs = {
            name: outputs.get(name, {"settled": False, "missing": lacking}) for name in inquiry.model.outputs
        }
        return replace(blank, outputs=outputs, reason=reason, missing=missing)


def _decide(inquiry: Inquiry, blank: DecideResult, outputs: dict[str, dict[str, Any]]) -> DecideResult:
    view, model = inquiry.view, inquiry.model
    rest, solver = view.rest, view.solver
    solver.load(rest.output_roots)
    first = solver.find([rest.world])
    if first is None and not solver.exists([rest.answered]):
        return replace(blank, status="inconsistent", reason="the policy has no answer set for these facts")
    if view.vague and not sample_with_world(inquiry):
        raise beyond_omitted_tables(inquiry)
    if first is None:
        raise fault_error(model, view)
    survey = _Survey(inquiry, first)
    for name, rows in rest.rows.items():
        if (output := survey.output(model.outputs[name].type, rows)) is not None:
            outputs[name] = output
    if len(outputs) < len(rest.rows) or (view.vague and may_break(view)):
        raise beyond_omitted_tables(inquiry)
    names = [item["name"] for output in outputs.values() for item in output.get("missing", ())]
    result = replace(blank, status="ok", outputs=outputs)
    if (point := broken_point(view)) is not None:
        names = missing_for_breaks(model, view, [point]) + names
        reason = (
            f"one possible case has no sound result: {why_broken(inquiry.about(completed(inquiry, point)))}"
        )
        result = replace(result, status="conditional", reason=reason)
    return replace(result, missing=tuple(map(inquiry.ask, dict.fromkeys(names))))


class _Survey:
    """Brave and cautious reasoning over the worlds of one view."""

    def __init__(self, inquiry: Inquiry, first: Answer) -> None:
        self._inquiry = inquiry
        self._rest, self._solver = inquiry.view.rest, inquiry.view.solver
        self._circuit = self._rest.circuit
        self._terms = Terms(self._circuit, self._rest.strings)
        self._first = first

    def output(self, declared: Type, rows: list[Row]) -> dict[str, Any] | None:
        """None if an omitted table leaves it in doubt."""
        rest, model, vague = self._rest, self._inquiry.model, self._inquiry.view.vague
        if any(row.many for row in rows):
            return None
        rows = self._merged(rows)
        atoms = [self._ground(row, self._first) for row in rows if self._first.holds(row.literal)]
        if not self._solver.exists([rest.world, self._unlike(rows, atoms)]):
            return {"settled": True, "value": write_output(declared, atoms)}
        observed = self._observed(declared, rows)
        roots = [node for number in observed for node in nodes_of(number)]
        if vague and any(
            slot.name == SOME_ROW for slot in self._circuit.slots_under([rest.world, *rest.risky, *roots])
        ):
            return None
        example = rest.point(self._first)
        try:
            names = influential(model, rest, rest.world, observed, [example], self._inquiry.budget)
        except LimitError:
            names = list(unknowns_under(model, rest, roots))
        missing = [asdict(self._inquiry.ask(name)) for name in names]
        return {"settled": False, **self._extent(declared, rows), "missing": missing}

    def _merged(self, rows: list[Row]) -> list[Row]:
        literals: dict[tuple[Value, ...], list[int]] = {}
        for row in rows:
            literals.setdefault(row.args, []).append(row.literal)
        merged = [Row(args, self._circuit.any(some)) for args, some in literals.items()]
        if len(merged) < len(rows):
            self._solver.load(row.literal for row in merged)
            self._first = self._solver.find([self._rest.world]) or self._first
        return merged

    def _ground(self, row: Row, answer: Answer) -> Args:
        return ground_value(row.args, answer.number, self._rest.strings)  # type: ignore[no-any-return]

    def _membership(self, rows: Iterable[Row], atoms: Iterable[Args]) -> list[int]:
        """For each of the atoms, whether one of the rows is that atom."""
        by_arity: dict[int, Relation] = {}
        for row in rows:
            by_arity.setdefault(len(row.args), Relation()).add(row)
        matches = (self._terms.matching(by_arity.get(len(args), Relation()), args) for args in atoms)
        return [
            self._circuit.any([self._circuit.all([row.literal, same]) for row, same in found])
            for found in matches
        ]

    def _unlike(self, rows: list[Row], atoms: list[Args]) -> int:
        """Whether the rows are anything but exactly these atoms."""
        if all(abs(row.literal) == TRUE and not any(map(is_symbolic, row.args)) for row in rows):
            return FALSE
        expected = self._membership((Row(args, TRUE) for args in atoms), (row.args for row in rows))
        extra = [self._circuit.all([row.literal, -known]) for row, known in zip(rows, expected, strict=True)]
        return self._circuit.any([*extra, *(-present for present in self._membership(rows, atoms))])

    def _scalar(self, rows: list[Row]) -> tuple[int, Number]:
        """Whether a scalar has a value, and which. Strings are numbered; other terms only occur in faults."""
        cases = [(row.literal, row.args[0]) for row in rows if type(row.args[0]) in (int, Linear)]
        cases += [
            (r.literal, self._terms.string_number(r.args[0])) for r in rows if type(r.args[0]) in (str, Text)
        ]
        return self._circuit.any(literal for literal, _ in cases), self._circuit.maximum(cases)

    def _observed(self, declared: Type, rows: list[Row]) -> list[Number]:
        circuit = self._circuit
        if declared.kind in NUMERIC:
            present, value = self._scalar(rows)
            return [circuit.indicator(present), circuit.when(present, value)]
        cells = [(row.literal, circuit.value(node)) for row in rows for node in symbolic_nodes(row.args)]
        return [circuit.indicator(row.literal) for row in rows] + [circuit.when(*cell) for cell in cells]

    def _extent(self, declared: Type, rows: list[Row]) -> dict[str, Any]:
        world = self._rest.world
        if declared.kind == "bool":
            return {"possible": [False, True]}
        empty = [world, *(-row.literal for row in rows)]
        if declared.kind in NUMERIC:
            present, value = self._scalar(rows)
            ends = [extreme(self._solver, [world, present], value) for extreme in (least, greatest)]
            low, high = (
                None if end is None or abs(end) >= UNBOUNDED else write_value(declared, end) for end in ends
            )
            return {"min": low, "max": high, "may_be_null": self._solver.exists(empty)}
        possible, complete = self._possible(rows)
        more = {} if complete else {"more": True}
        if declared.kind in ("enum", "string"):
            values = sorted((write_output(declared, [args]) for args in possible), key=_place_in(declared))
            return {"possible": values + [None] * self._solver.exists(empty), **more}
        absent = self._ever([-literal for literal in self._membership(rows, possible)])
        certain = [args for args, can_lack in zip(possible, absent, strict=True) if not can_lack]
        return {
            "certain": write_output(declared, certain),
            "possible": write_output(declared, possible),
            **more,
        }

    def _ever(self, literals: list[int]) -> list[bool]:
        """For each literal, whether it holds in some world."""
        self._solver.load(literals)
        unseen = [literal for literal in literals if literal != TRUE]
        while answer := self._solver.find([self._rest.world, self._circuit.any(unseen)]):
            unseen = [literal for literal in unseen if not answer.holds(literal)]
        never = set(unseen)
        return [literal not in never for literal in literals]

    def _possible(self, rows: list[Row]) -> tuple[list[Args], bool]:
        """The atoms that hold in some world, and whether these are all."""
        circuit = self._circuit
        plain = [row for row in rows if not any(map(is_symbolic, row.args))]
        found = [
            row.args
            for row, ever in zip(plain, self._ever([row.literal for row in plain]), strict=True)
            if ever
        ]
        new = {
            row: row.literal for row in rows if any(map(is_symbolic, row.args))
        }  # it has a value not yet seen
        widths = {
            row: prod(circuit.high[n] - circuit.low[n] + 1 for n in symbolic_nodes(row.args)) for row in new
        }
        turns = {row: _MOST_VALUES + 1 if width <= 10 * _MOST_VALUES else 3 for row, width in widths.items()}
        complete = True
        self._solver.load(new.values())
        while answer := self._solver.find([self._rest.world, circuit.any(new.values())]):
            for row in [row for row, literal in new.items() if answer.holds(literal)]:
                turns[row] -= 1
                if turns[row]:
                    found.append(self._ground(row, answer))
                    new[row] = circuit.all(
                        [new[row], -circuit.all(map(self._terms.equal, row.args, found[-1]))]
                    )
                else:
                    del new[row]
                    complete = False
        return list(dict.fromkeys(found)), complete


def _place_in(declared: Type) -> Any:
    return declared.members.index if declared.members else None
