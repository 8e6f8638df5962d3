"""Whether the optimal solutions of a search agree on the outputs that a case expects."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from asp_policy._engine.costs import COST, COST_FAULT, priorities, total_cost
from asp_policy._engine.engine import Engine
from asp_policy._engine.inputs import fact_name, slot_value, with_values
from asp_policy._engine.solver import Solver
from asp_policy._engine.terms import Terms
from asp_policy._language.model import Facts
from asp_policy._language.overrides import with_constant
from asp_policy._limits import Budget
from asp_policy._queries.inquiry import Inquiry, question_for
from asp_policy._queries.outputs import Outputs
from asp_policy._queries.varying import varied_slots


def searched(
    engine: Engine,
    facts: Facts,
    arguments: dict[str, Any],
    given: str | None,
    length: int | None,
    budget: Budget,
) -> Inquiry:
    """What a `solve` searched, or what a `plan` searched at the `length` that it found."""
    model, vary, horizon = engine.model, arguments.get("vary", ()), arguments.get("horizon", "horizon")
    if length is None:
        slots = varied_slots(model, facts, vary)
        free = [slot for slot in slots if fact_name(model, slot) in vary or slot_value(facts, slot) is None]
        facts = with_values(facts, dict.fromkeys(free))
    elif horizon in model.inputs:
        facts = facts | {horizon: length}
    else:
        engine = Engine(with_constant(model, horizon, length, budget) or model, budget)
    question = question_for(engine, arguments.get("goal"), given, (*model.outputs, COST, COST_FAULT))
    return Inquiry(engine, question, facts, budget)


def tied(inquiry: Inquiry, cost: tuple[int, ...], names: Iterable[str]) -> dict[str, tuple[Any, Any]]:
    """Two values of each output that the solutions of this cost differ in. Ties are never enumerated."""
    rest = inquiry.view.rest
    circuit, terms, outputs = rest.circuit, Terms(rest.circuit, rest.strings), Outputs(inquiry.model, rest)
    levels = sorted(inquiry.engine.program.priorities | priorities(terms, rest.rows[COST]), reverse=True)
    bounds = [
        circuit.at_most(total_cost(terms, rest.rows[COST], level), most)
        for level, most in zip(levels, cost, strict=True)
    ]
    solver = Solver(circuit, inquiry.budget, rest.risky, required=[rest.holds, *bounds])
    solver.load(outputs.roots)
    found = {}
    if first := solver.find([]):
        values = outputs.written(first)
        unlike = {name: outputs.unlike(name, outputs.atoms(name, first)) for name in names}
        for name, differs in unlike.items():
            if other := solver.find([differs]):
                found[name] = values[name], outputs.written(other)[name]
    return found
