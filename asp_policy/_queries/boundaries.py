"""Where the line lies, when one unknown number or date decides an open verdict."""

from __future__ import annotations

from asp_policy._engine.extremes import greatest, least
from asp_policy._engine.inputs import slot_type
from asp_policy._engine.nodes import CALL
from asp_policy._engine.view import View
from asp_policy._language.model import NUMERIC, Model
from asp_policy._language.values import show_value
from asp_policy._queries.missing import Point, unknowns_under

_MOST_RANGES = 4
_FAR = 10**100


def valid_if(model: Model, view: View, name: str, example: Point) -> str | None:
    """A condition on the one missing fact that makes the claim valid, and without which it is not."""
    wider = view.rest
    slot = wider.circuit.nodes[unknowns_under(model, wider, wider.roots)[name][0]][1]
    declared = slot_type(model, slot)
    if declared.kind not in NUMERIC:
        return None
    # The other unknowns do not matter, so those that nothing ties to this one may be anything.
    tied = {wider.variables[slot], *wider.circuit.cone([wider.admissible])}
    view = View(
        wider, {n: value for n, value in example.items() if n not in tied}, wider.strings, view.budget
    )
    rest, solver = view.rest, view.solver
    circuit = rest.circuit
    periodic = any(circuit.nodes[n][0] == CALL and circuit.nodes[n][1].startswith("@") for n in rest.nodes)
    if periodic or slot not in rest.variables or view.dead_end is not None:
        return None
    node = rest.variables[slot]
    x, spoilt = circuit.value(node), circuit.any([rest.fails, rest.breaks])
    ranges: list[str] = []
    beyond: list[int] = []
    while (start := least(solver, [rest.holds, *beyond], x)) is not None:
        stop = least(solver, [spoilt, circuit.at_least(x, start)], x)
        end = None if stop is None else greatest(solver, [rest.holds, circuit.at_most(x, stop)], x)
        if len(ranges) == _MOST_RANGES or stop == start or abs(end or 0) > _FAR:
            return None
        if start == end and start != circuit.low[node]:
            tests = [("=", start)]
        else:
            tests = (
                [(">=", start)]
                if start > -_FAR and solver.exists([spoilt, circuit.at_most(x, start)])
                else []
            )
            tests += [] if end is None else [("<=", end)]
        ranges.append(" and ".join(f"{name} {op} {show_value(declared, value)}" for op, value in tests))
        if stop is None:
            break
        beyond = [circuit.at_least(x, stop)]
    return " or ".join(ranges) or None
