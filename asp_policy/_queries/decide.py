"""`decide`: every output, as far as the facts settle it."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from asp_policy._engine.demands import Undecidable
from asp_policy._engine.terms import symbolic_nodes
from asp_policy._errors import LimitError
from asp_policy._queries.inquiry import Inquiry
from asp_policy._queries.missing import missing_for_breaks
from asp_policy._queries.outputs import ground_value, write_output
from asp_policy._queries.results import DecideResult
from asp_policy._queries.shortcuts import code_of
from asp_policy._queries.survey import Survey
from asp_policy._queries.verdicts import beyond_omitted_tables, fault_error, may_break, sample_with_world
from asp_policy._queries.witnesses import broken_point, completed, why_broken


def decide(inquiry: Inquiry, blank: DecideResult) -> DecideResult:
    """`blank` is the `undecided` result for this query."""
    outputs: dict[str, dict[str, Any]] = {}
    try:
        if (settled := settled_by_code(inquiry)) is not None:
            return DecideResult("ok", blank.given, blank.policy, settled)
        return _decide(inquiry, blank, outputs)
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
    from asp_policy._engine.compiled.sweep import sweep_for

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
        code.possible(problem.world, view.values, budget)
        and code.possible(problem.breaks, view.values, budget) is False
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
    if view.vague and not sample_with_world(inquiry):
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
