"""Whether the optimal solutions of a search agree on the outputs that a case expects."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from asp_policy._backends.solver import Solver
from asp_policy._base.limits import Budget
from asp_policy._engine import Engine, Inquiry
from asp_policy._model.model import Facts, with_constant
from asp_policy._queries.solve import costs_of, search_inquiry
from asp_policy._reason.witnesses import Outputs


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
    if length is not None and horizon in model.inputs:
        facts = facts | {horizon: length}
    elif length is not None:
        engine = Engine(with_constant(model, horizon, length, budget) or model, budget)
    return search_inquiry(engine, facts, arguments.get("goal"), given, vary, budget)[0]


def tied(inquiry: Inquiry, cost: tuple[int, ...], names: Iterable[str]) -> dict[str, tuple[Any, Any]]:
    """Two values of each output that the solutions of this cost differ in. Ties are never enumerated."""
    rest = inquiry.view.rest
    circuit, outputs = rest.circuit, Outputs(inquiry.model, rest)
    bounds = [circuit.at_most(*pair) for pair in zip(costs_of(inquiry), cost, strict=True)]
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
