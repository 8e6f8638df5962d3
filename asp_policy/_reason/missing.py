"""The unknowns that can change a result, the most useful first; and for a single one, where the line lies.

An unknown is left out only if the result is settled without it and all those left out before. So the
rest always suffice. Where no constraint ties unknowns together, each of them also matters alone.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import product
from math import prod

from asp_policy._backends.solver import greatest, least
from asp_policy._base.errors import LimitError
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import (
    COMPUTED,
    Call,
    Number,
    nodes_of,
)
from asp_policy._ground.terms import has_value
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.model import NUMERIC, Model, Type
from asp_policy._model.slots import grouped_by_fact, slot_type
from asp_policy._model.values import show_value
from asp_policy._reason.dependence import can_differ, choices_under
from asp_policy._reason.problem import Problem
from asp_policy._reason.verdicts import judge
from asp_policy._reason.view import View

_FAR = 10**30
_NARROW = 12

Point = dict[int, int]  # a value for every variable

_MOST_COMPLETIONS = 300

_MOST_RANGES = 4
_ENDLESS = 10**100


def probes(problem: Problem, variable: int, current: int) -> list[int]:
    low, high = problem.circuit.low[variable], problem.circuit.high[variable]
    if high - low <= _NARROW and variable not in problem.circuit.real:
        return [value for value in range(low, high + 1) if value != current]
    bounds = problem.thresholds.get(variable, [])
    place = bisect_left(bounds, current)
    near = bounds[max(place - 2, 0) : place] + [bound + 1 for bound in bounds[place : place + 2]]
    far = [max(low, min(-_FAR, high)), min(high, max(_FAR, low))]
    return [value for value in dict.fromkeys(near + far) if value != current]


def unknowns_under(model: Model, problem: Problem, roots: Iterable[int]) -> dict[str, list[int]]:
    """The variables of each fact that the roots depend on."""
    variables = problem.circuit.slots_under(roots)
    return {
        name: [variables[slot] for slot in slots] for name, slots in grouped_by_fact(model, variables).items()
    }


def missing_for_claim(model: Model, view: View, examples: Sequence[Point]) -> list[str]:
    rest, budget = view.rest, view.budget
    indicator = rest.circuit.indicator
    unknowns = unknowns_under(model, rest, rest.roots)
    try:
        if not rest.branching:
            sound = rest.circuit.all([-rest.violated, -rest.faulty])
            observed = [
                indicator(root) for root in (rest.circuit.all([sound, rest.claim]), sound, rest.violated)
            ]
            names = influential(model, rest, rest.admissible, observed, examples, budget)
        elif (found := _by_enumeration(view, unknowns)) is not None:
            names = found
        else:
            names = influential(model, rest, rest.world, [indicator(rest.claim)], examples, budget)
            if view.can_break():
                breaking = {*names, *missing_for_breaks(model, view, examples)}
                names = [name for name in unknowns if name in breaking]
        return _ranked(rest, {name: unknowns[name] for name in names}, budget)
    except (LimitError, Undecidable):
        return list(unknowns)


def missing_for_breaks(model: Model, view: View, examples: Sequence[Point]) -> list[str]:
    rest = view.rest
    broken = rest.circuit.any([rest.violated, rest.faulty])
    if rest.risky or rest.circuit.branching[abs(broken)]:
        return list(unknowns_under(model, rest, [broken, *rest.risky]))
    return influential(model, rest, rest.admissible, [rest.circuit.indicator(broken)], examples, view.budget)


def influential(
    model: Model,
    problem: Problem,
    scope: int,
    observed: Sequence[Number],
    examples: Sequence[Point],
    budget: Budget,
) -> list[str]:
    """The facts that the observed numbers depend on, among the answer sets in which `scope` holds."""
    circuit = problem.circuit
    roots = [node for number in observed for node in nodes_of(number)]
    branching = any(problem.circuit.branching[node] for node in roots)
    if branching:
        roots += [scope, *problem.risky]  # a constraint may decide a choice
    unknowns = unknowns_under(model, problem, roots)
    steering = set(circuit.slots_under(choices_under(circuit, roots)).values()) if branching else set()

    def same_worlds(varying: list[int]) -> bool:
        """Where the policy leaves a choice the result differs anyway, so compare choice by choice."""
        if not branching or steering.intersection(varying):
            return False
        seen = [circuit.when(scope, number) for number in (1, *observed)]
        return not can_differ(problem, problem.admissible, seen, varying, budget, same_choices=True)

    proved: set[str] = set()
    for example in examples:
        proved |= _seen_to_matter(
            problem, scope, observed, unknowns, proved, Estimate(problem.circuit, example, budget)
        )
    varying = list(set(problem.variables.values()).difference(*unknowns.values()))
    doubtful = [name for name in unknowns if name not in proved]
    position, stride = 0, len(doubtful)
    while position < len(doubtful):
        batch = doubtful[position : position + stride]
        more = sorted(varying + [node for name in batch for node in unknowns[name]])
        differs = True
        with suppress(Undecidable):
            differs = not same_worlds(more) and can_differ(problem, scope, observed, more, budget)
        if differs and len(batch) > 1:
            stride = 1
            continue
        if differs:
            proved.add(batch[0])
        else:
            varying, stride = more, 2 * stride
        position += len(batch)
    return [name for name in unknowns if name in proved]


def _seen_to_matter(
    problem: Problem,
    scope: int,
    observed: Sequence[Number],
    unknowns: dict[str, list[int]],
    skip: set[str],
    point: Estimate,
) -> set[str]:
    def observation() -> list[tuple[int, int]] | None:
        real = point.certain(scope) and point.settles(problem.risky)
        return [point.bounds(number) for number in observed] if real else None

    before = observation()
    found = set()
    for name, nodes in unknowns.items() if before else ():
        for node in nodes if name not in skip else ():
            current = point.values[node]
            for value in probes(problem, node, current):
                point.change({node: value})
                pairs = zip(before or (), observation() or (), strict=False)
                if any(a[1] < b[0] or b[1] < a[0] for a, b in pairs):
                    found.add(name)
                    break
            point.change({node: current})
    return found


def _by_enumeration(view: View, unknowns: dict[str, list[int]]) -> list[str] | None:
    """Judges each kind of completion, if there are few. Exact even where the policy leaves a choice."""
    rest = view.rest
    circuit = rest.circuit
    computed = {
        child
        for node in rest.nodes
        if isinstance(circuit.nodes[node], COMPUTED)
        for child in circuit.nodes[node].children()
    }
    kinds: dict[int, Sequence[int]] = {}
    for node in (node for nodes in unknowns.values() for node in nodes):
        low, high = circuit.low[node], circuit.high[node]
        if node in circuit.real:
            return None
        if circuit.is_boolean(node) or node in computed:
            kinds[node] = range(low, min(high, low + _MOST_COMPLETIONS) + 1)
        else:
            bounds = rest.thresholds.get(node) or [low - 1]
            kinds[node] = [*bounds, bounds[-1] + 1]
    if len(kinds) > 20 or prod(map(len, kinds.values())) > _MOST_COMPLETIONS:
        return None
    verdicts = []
    for values in product(*kinds.values()):
        case = View(rest, rest.resting() | dict(zip(kinds, values, strict=True)), rest.strings, view.budget)
        if case.estimate.certain(rest.admissible):
            verdicts.append((case.values, judge(case)))
    kept = list(unknowns)
    for name in unknowns:
        nodes = [node for other in kept if other != name for node in unknowns[other]]
        table: dict[tuple[int, ...], object] = {}
        if all(
            table.setdefault(tuple(point[n] for n in nodes), verdict) == verdict
            for point, verdict in verdicts
        ):
            kept.remove(name)
    return kept


def _ranked(problem: Problem, unknowns: dict[str, list[int]], budget: Budget) -> list[str]:
    """First come the facts whose answer is the most likely to settle the verdict alone."""
    if len(unknowns) < 2:
        return list(unknowns)
    known = Estimate(problem.circuit, {}, budget)
    share = {}
    for name, nodes in unknowns.items():
        settled = []
        for node in nodes:
            for value in probes(problem, node, problem.circuit.low[node] - 1):
                known.change({node: value})
                settled.append(known.certain(problem.holds) or known.certain(-problem.holds))
            known.change({node: None})
        share[name] = sum(settled) / len(settled)
    return sorted(unknowns, key=lambda name: -share[name])


def valid_if(model: Model, view: View, name: str, example: Point) -> str | None:
    """A condition on the one missing fact that makes the claim valid, and without which it is not."""
    wider = view.rest
    slot = wider.circuit.slot_of(unknowns_under(model, wider, wider.roots)[name][0])
    declared = slot_type(model, slot)
    if declared.kind not in NUMERIC or declared.kind == "rational":  # which has no last value before a line
        return None
    # The other unknowns do not matter, so those that nothing ties to this one may be anything.
    tied = {wider.variables[slot], *wider.circuit.cone([wider.admissible])}
    view = View(
        wider, {n: value for n, value in example.items() if n not in tied}, wider.strings, view.budget
    )
    rest, solver = view.rest, view.solver
    circuit = rest.circuit
    calls = (call for at in rest.nodes if type(call := circuit.nodes[at]) is Call)
    periodic = any(BUILTINS[call.name].is_function or BUILTINS[call.name].steady for call in calls)
    if periodic or slot not in rest.variables or view.unsatisfiable_completion is not None:
        return None
    node = rest.variables[slot]
    x, spoilt = circuit.value(node), circuit.any([rest.fails, rest.breaks])
    ranges: list[str] = []
    present = has_value(circuit, x, declared)
    if solver.exists([rest.holds, -present]) and not solver.exists([spoilt, -present]):
        ranges.append(f"{name} = null")
    beyond = [present]
    while (start := least(solver, [rest.holds, *beyond], x)) is not None:
        stop = least(solver, [spoilt, circuit.at_least(x, start)], x)
        end = None if stop is None else greatest(solver, [rest.holds, circuit.at_most(x, stop)], x)
        if len(ranges) == _MOST_RANGES or stop == start or abs(end or 0) > _ENDLESS:
            return None
        if start == end and start != circuit.low[node]:
            tests = [("=", start)]
        else:
            tests = (
                [(">=", start)]
                if start > -_ENDLESS and solver.exists([spoilt, present, circuit.at_most(x, start)])
                else []
            )
            tests += [] if end is None else [("<=", end)]
        tests = [_plainer(op, value, declared) for op, value in tests]
        condition = " and ".join(f"{name} {op} {show_value(declared, value)}" for op, value in tests)
        ranges.append(condition or f"{name} != null" * declared.optional)
        if stop is None:
            break
        beyond = [circuit.at_least(x, stop)]
    return " or ".join(ranges) or None


def _plainer(op: str, bound: int, declared: Type) -> tuple[str, int]:
    """`< 09:00:00` for `<= 08:59:59.999999999`."""
    beyond = bound + {"<=": 1, ">=": -1, "=": 0}[op]
    return (op[0], beyond) if bound % declared.grain and not beyond % declared.grain else (op, bound)
