"""Which inputs the solver may choose, and whether any other unknown matters to its choice."""

from __future__ import annotations

from collections.abc import Sequence, Set

from asp_policy._engine.inputs import fact_name, grouped_by_fact, slots_of
from asp_policy._engine.nodes import AND, SOME_ROW, Number, Slot, nodes_of
from asp_policy._engine.problem import Problem
from asp_policy._engine.twins import can_differ, choices_under
from asp_policy._errors import error, nearest
from asp_policy._language.model import Facts, Model
from asp_policy._queries.inquiry import Inquiry


def varied_slots(model: Model, facts: Facts, names: Sequence[str]) -> list[Slot]:
    """A name is that of an input, or of a cell such as `debts[2].monthly`."""
    if (
        isinstance(names, str)
        or not isinstance(names, Sequence | Set)
        or not all(type(n) is str for n in names)
    ):
        raise error("usage", f"`vary` must be a list of the names of inputs, not {names!r}")
    slots = list(slots_of(model, facts)) if names else []
    known = {*model.inputs, *(fact_name(model, slot) for slot in slots)}
    for name in names:
        if name not in known:
            what = "an output, which the solver works out anyway" if name in model.outputs else "not an input"
            raise error("usage", f"cannot vary `{name}`: it is {what}", advice=nearest(name, known))
        if name in model.inputs and model.inputs[name].type.kind == "table" and name not in facts:
            advice = "supply its rows, as empty objects if need be, and their cells will be chosen"
            raise error("usage", f"cannot vary `{name}`: the solver does not invent rows", advice=advice)
    return [slot for slot in slots if slot.name in names or fact_name(model, slot) in names]


def unknowns_that_matter(inquiry: Inquiry, varied: Set[Slot], observed: Sequence[Number]) -> list[str]:
    """The unknowns, other than those varied, that bear on which solutions there are or on what they hold."""
    rest = inquiry.view.rest
    circuit = rest.circuit
    others = {slot: node for slot, node in rest.variables.items() if slot not in varied}
    if not others:
        return []
    nodes = circuit.cone([*rest.risky, *(node for number in observed for node in nodes_of(number))])
    tied = circuit.slots_under(choices_under(circuit, nodes)).keys() | _tied_to(rest, varied)
    reached = set(nodes)
    names = inquiry.omitted_tables if any(slot.name == SOME_ROW for slot in others) else []
    harmless: list[int] = []
    for name, slots in grouped_by_fact(inquiry.model, others).items():
        own = [others[slot] for slot in slots]
        if tied.intersection(slots) or (
            reached.intersection(own)
            and can_differ(rest, rest.admissible, observed, harmless + own, inquiry.budget, same_choices=True)
        ):
            names = [*names, name]
        else:
            harmless += own
    return names


def _tied_to(problem: Problem, varied: Set[Slot]) -> set[Slot]:
    """The variables that share a `domain` constraint, or a part of `given`, with a varied one."""
    circuit = problem.circuit
    tied: set[Slot] = set()
    pending = [problem.admissible]
    while pending and varied:
        literal = pending.pop()
        if literal > 0 and circuit.nodes[literal][0] == AND:
            pending += circuit.nodes[literal][1]
        elif (slots := circuit.slots_under([literal]).keys()) & varied:
            tied |= slots
    return tied
