"""`decide`: what is certain, and what is possible, for each output."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from math import prod
from typing import Any

from asp_policy._backends.solver import UNBOUNDED, greatest, least
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import INFINITY, Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.nodes import TRUE, nodes_of
from asp_policy._ground.relations import Row, is_symbolic
from asp_policy._ground.terms import symbolic_nodes
from asp_policy._model.model import NUMERIC, Type, identity
from asp_policy._model.slots import SOME_ROW
from asp_policy._model.values import as_cell, write_value
from asp_policy._queries.results import DecideResult, with_facts
from asp_policy._reason.engine import Engine
from asp_policy._reason.entries import Entries
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.missing import influential, missing_for_breaks, unknowns_under
from asp_policy._reason.verdicts import (
    beyond_omitted_tables,
    code_of,
    fault_error,
    may_break,
    sample_with_world,
)
from asp_policy._reason.witnesses import (
    Args,
    Outputs,
    broken_point,
    completed,
    ground_value,
    membership,
    why_broken,
    write_output,
)

_MOST_VALUES = 100  # of one atom's unknown arguments, for `possible` to list them all


class Survey:
    """Brave and cautious reasoning over the worlds of one view."""

    def __init__(self, inquiry: Inquiry, scope: int) -> None:
        """`scope` says which answer sets count, and there must be one."""
        self._inquiry = inquiry
        self._scope = scope
        self._rest, self._solver = inquiry.view.rest, inquiry.view.solver
        self._circuit = self._rest.circuit
        self._outputs = Outputs(inquiry.model, self._rest)
        self._solver.load(self._outputs.roots)
        first = self._solver.find([scope])
        assert first is not None
        self._first = first

    def output(self, name: str) -> dict[str, Any] | None:
        """None if an omitted table leaves it in doubt."""
        rest, model, outputs = self._rest, self._inquiry.model, self._outputs
        declared, rows = model.outputs[name].type, outputs.rows[name]
        if any(row.many for row in rows):
            return None
        atoms = outputs.atoms(name, self._first)
        if not self._solver.exists([self._scope, outputs.unlike(name, atoms)]):
            return {"settled": True, "value": write_output(declared, atoms)}
        observed = outputs.observed(name)
        roots = [node for number in observed for node in nodes_of(number)]
        if rest.over_approximates and any(
            s.name == SOME_ROW for s in self._circuit.slots_under([self._scope, *rest.risky, *roots])
        ):
            return None
        try:
            names = influential(
                model, rest, self._scope, observed, [rest.point(self._first)], self._inquiry.budget
            )
        except LimitError:
            names = list(unknowns_under(model, rest, roots))
        missing = [asdict(self._inquiry.ask(name)) for name in names]
        return {"settled": False, **self._extent(declared, rows), "missing": missing}

    def _extent(self, declared: Type, rows: list[Row]) -> dict[str, Any]:
        world = self._scope
        if declared.kind == "bool":
            return {"possible": [False, True]}
        empty = [world, *(-row.literal for row in rows)]
        if declared.kind in NUMERIC:
            present, value = self._outputs.scalar(rows)
            ends = [extreme(self._solver, [world, present], value) for extreme in (least, greatest)]
            low, high = (
                None
                if end is None or abs(end) >= UNBOUNDED
                else write_value(declared, as_cell(declared, end))
                for end in ends
            )
            return {"min": low, "max": high, "may_be_null": self._solver.exists(empty)}
        possible, complete = self._possible(rows)
        more = {} if complete else {"more": True}
        if declared.kind in ("enum", "string"):
            values = sorted((write_output(declared, [args]) for args in possible), key=_place_in(declared))
            return {"possible": values + [None] * self._solver.exists(empty), **more}
        absent = self._ever([-literal for literal in membership(self._outputs.terms, rows, possible)])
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
        while answer := self._solver.find([self._scope, self._circuit.any(unseen)]):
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
        # For each of the others: that it holds with a value not yet seen.
        new = {row: row.literal for row in rows if any(map(is_symbolic, row.args))}
        widths = {
            row: prod(
                INFINITY if n in circuit.real else circuit.high[n] - circuit.low[n] + 1
                for n in symbolic_nodes(row.args)
            )
            for row in new
        }
        turns = {row: _MOST_VALUES + 1 if width <= 10 * _MOST_VALUES else 3 for row, width in widths.items()}
        complete = True
        self._solver.load(new.values())
        while answer := self._solver.find([self._scope, circuit.any(new.values())]):
            for row in [row for row, literal in new.items() if answer.holds(literal)]:
                turns[row] -= 1
                if turns[row]:
                    found.append(ground_value(row.args, answer.number, self._rest.strings))
                    new[row] = circuit.all(
                        [new[row], -circuit.all(map(self._outputs.terms.equal, row.args, found[-1]))]
                    )
                else:
                    del new[row]
                    complete = False
        return list(dict.fromkeys(found)), complete


def _place_in(declared: Type) -> Any:
    return declared.members.index if declared.members else None


def decided(
    engine: Engine, facts: object, given: str | None, budget: Budget, entries: Entries | None = None
) -> DecideResult:
    """`decide`, from a user's arguments. With `entries`, it counts toward compiling one."""
    question = engine.question(None, given, tuple(engine.model.outputs))
    blank = DecideResult("undecided", given, identity(engine.model))
    by_entry = partial(entries.answer, None, given, facts) if entries else None
    return with_facts(
        engine,
        facts,
        budget,
        blank,
        lambda known: decide(Inquiry(engine, question, known, budget), blank, by_entry),
    )


def decide(
    inquiry: Inquiry, blank: DecideResult, by_entry: Callable[[Inquiry], DecideResult | None] | None = None
) -> DecideResult:
    """`blank` is the `undecided` result for this query."""
    outputs: dict[str, dict[str, Any]] = {}
    try:
        if by_entry and (result := by_entry(inquiry)) is not None:
            return result
        if (settled := settled_by_code(inquiry)) is not None:
            return DecideResult("ok", blank.given, blank.policy, settled)._typed(inquiry.model.outputs)
        return _decide(inquiry, blank, outputs)._typed(inquiry.model.outputs)
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, missing = inquiry.excuse(obstacle)
        lacking = [asdict(item) for item in missing]
        outputs = {
            name: outputs.get(name, {"settled": False, "missing": lacking}) for name in inquiry.model.outputs
        }
        return replace(blank, outputs=outputs, reason=reason, missing=missing)


def settled_by_code(inquiry: Inquiry) -> dict[str, dict[str, Any]] | None:
    """The outputs, if the three-valued pass settles them all and no completion is broken."""
    if (code := code_of(inquiry)) is None:
        return None
    from asp_policy._reason.compiled import sweep_for

    view, budget = inquiry.view, inquiry.budget
    problem = view.problem
    sweep = sweep_for(problem.memo, problem.circuit, problem.nodes, budget)
    assert sweep is not None
    known = sweep(view.values)
    outputs = {}
    for name, rows in problem.rows.items():
        atoms = []
        for row in rows:
            if known.certain(-row.literal):
                continue
            vague = row.many or any(known.low[node] != known.high[node] for node in symbolic_nodes(row.args))
            if vague or not known.certain(row.literal):
                return None
            atoms.append(ground_value(row.args, lambda number: known.bounds(number)[0], view.strings))
        outputs[name] = atoms
    if not known.certain(problem.world) and not (
        code.possible(problem.world, view) and code.possible(problem.breaks, view) is False
    ):
        return None
    declared = inquiry.model.outputs
    return {
        name: {"settled": True, "value": write_output(declared[name].type, atoms)}
        for name, atoms in outputs.items()
    }


def _decide(inquiry: Inquiry, blank: DecideResult, outputs: dict[str, dict[str, Any]]) -> DecideResult:
    view, model = inquiry.view, inquiry.model
    rest, solver = view.rest, view.solver
    has_world = solver.exists([rest.world])
    if not has_world and not solver.exists([rest.answered]):
        return replace(blank, status="inconsistent", reason="the facts and the rules contradict each other")
    if view.over_approximates and not sample_with_world(inquiry):
        raise beyond_omitted_tables(inquiry)
    if not has_world:
        raise fault_error(model, view)
    survey = Survey(inquiry, rest.world)
    obstacles = []
    for name in rest.rows:
        try:
            if (output := survey.output(name)) is not None:
                outputs[name] = output
        except Undecidable as obstacle:
            obstacles.append(obstacle)
    if obstacles:
        raise Undecidable(obstacles[0].text, tuple(s for o in obstacles for s in o.slots), obstacles[0].rule)
    if len(outputs) < len(rest.rows) or (view.over_approximates and may_break(view)):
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
