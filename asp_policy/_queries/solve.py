"""`solve`: the best worlds in which a goal holds."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence, Set
from contextlib import closing, suppress
from dataclasses import replace
from math import inf
from typing import Any

from asp_policy._backends.solver import Answer, Solver, Unbounded, descend, improving
from asp_policy._base.errors import LimitError, error, nearest
from asp_policy._base.limits import Budget, Exact, collector_paused
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.nodes import (
    TRUE,
    And,
    Number,
    nodes_of,
)
from asp_policy._ground.grounding import priorities, total_cost
from asp_policy._ground.terms import Terms, is_value, variable
from asp_policy._model.model import AMOUNTS, Facts, Model, describe_rule, identity
from asp_policy._model.program import COST, COST_FAULT
from asp_policy._model.slots import (
    SOME_ROW,
    Slot,
    fact_name,
    grouped_by_fact,
    slot_type,
    slot_value,
    slots_of,
    value_range,
    with_values,
)
from asp_policy._model.value_analysis import Unproved
from asp_policy._model.values import write_facts
from asp_policy._model.verdicts import Verdict
from asp_policy._queries.search_results import Conflict, Solution, SolveResult
from asp_policy._reason.dependence import can_differ, choices_under
from asp_policy._reason.engine import Engine
from asp_policy._reason.handover import Handover
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem
from asp_policy._reason.verdicts import beyond_omitted_tables, describe_breaks, fault_error
from asp_policy._reason.witnesses import Outputs, cell_for, write_output

_FEW_AMOUNTS = 5
_FEW_VALUES = 1000  # of a varied input, for clingo to enumerate them
_BYTES_PER_VALUE = 250  # in a solution

Progress = Callable[[Solution], object]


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
        if name in model.inputs and model.inputs[name].type.element:
            advice = 'list the members to choose from in its type, as in `set("admin", "viewer")`'
            raise error("usage", f"cannot vary `{name}`: the solver does not invent members", advice=advice)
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
    tied_outputs = circuit.slots_under(choices_under(circuit, nodes)).keys() | _tied_to(rest, varied)
    reached = set(nodes)
    names = inquiry.omitted_tables if any(slot.name == SOME_ROW for slot in others) else []
    harmless: list[int] = []
    for name, slots in grouped_by_fact(inquiry.model, others).items():
        own = [others[slot] for slot in slots]
        if tied_outputs.intersection(slots) or (
            reached.intersection(own)
            and can_differ(rest, rest.admissible, observed, harmless + own, inquiry.budget, same_choices=True)
        ):
            names = list(dict.fromkeys([*names, name]))
        else:
            harmless += own
    return names


def _tied_to(problem: Problem, varied: Set[Slot]) -> set[Slot]:
    """The variables that share a `domain` constraint, or a part of `given`, with a varied one."""
    circuit = problem.circuit
    tied_outputs: set[Slot] = set()
    pending = [problem.admissible]
    while pending and varied:
        literal = pending.pop()
        if literal > 0 and type(node := circuit.nodes[literal]) is And:
            pending += node.literals
        elif (slots := circuit.slots_under([literal]).keys()) & varied:
            tied_outputs |= slots
    return tied_outputs


def solve(
    engine: Engine,
    facts: Facts,
    goal: str | None,
    given: str | None,
    vary: Sequence[str],
    limit: int,
    budget: Budget,
    progress: Progress | None = None,
    explain: bool = True,
) -> SolveResult:
    if type(limit) is not int or limit < 0:
        raise error("usage", f"the limit must be a whole number from 0 up, not {limit!r}")
    model = engine.model
    inquiry, varied = search_inquiry(engine, facts, goal, given, vary, budget)
    names = tuple(dict.fromkeys(fact_name(model, slot) for slot in varied))
    result = SolveResult(status="undecided", policy=identity(model), goal=goal, given=given, varied=names)
    found: list[Solution] = []
    try:
        try:
            _by_clingo(inquiry, varied, limit, found, progress)
        except Unproved:
            found.clear()
            search = _Search(inquiry, varied)
            if not (missing := search.missing()):
                search.run(limit, found, progress)
            elif search.solver.exists([]):
                return replace(result, status="incomplete", missing=tuple(map(inquiry.ask, missing)))
            if not found:
                refuse_mere_faults(inquiry)
                result = replace(result, reason=fault_in_the_way(inquiry))
        if not found:
            conflict = (
                conflict_in(replace(inquiry, question=engine.question(goal, given))) if explain else None
            )
            return replace(result, status="infeasible", conflict=conflict)
    except Unbounded:
        return replace(result, status="unbounded", reason="the cost can be lowered without end")
    except (Undecidable, LimitError, MemoryError) as obstacle:
        reason, lacking = inquiry.excuse(obstacle)
        result = replace(result, solutions=tuple(found), reason=reason, missing=lacking)
        return replace(result, status="feasible") if found else result
    return replace(result, status="optimal", solutions=tuple(found))


@collector_paused()
def _by_clingo(
    inquiry: Inquiry, varied: list[Slot], limit: int, found: list[Solution], progress: Progress | None
) -> None:
    """`found` holds the best so far at every moment, so a limit may stop the work anywhere."""
    if varied:
        raise Unproved("an input that is varied")
    model, budget, handover = inquiry.model, inquiry.budget, Handover(inquiry)
    facts, values = write_facts(model, inquiry.facts), 0
    for answer in handover.optima(limit):
        outputs = {name: write_output(each.type, answer.atoms[name]) for name, each in model.outputs.items()}
        solution = Solution(facts, outputs, answer.cost)._typed({**model.inputs, **model.outputs})
        if not answer.is_optimal:
            found[:] = [solution]
            if progress:
                progress(solution)
        elif not found or (len(found) != limit and solution != found[0]):
            found.append(solution)
            values += len(outputs) + sum(map(len, answer.atoms.values()))
            _check_memory(values, budget)
    if not found:
        handover.refuse_faults()


def _check_memory(values: int, budget: Budget) -> None:
    if values * _BYTES_PER_VALUE > budget.memory_mb * 2**20:
        raise budget.out_of_memory()


def search_inquiry(
    engine: Engine, facts: Facts, goal: str | None, given: str | None, vary: Sequence[str], budget: Budget
) -> tuple[Inquiry, list[Slot]]:
    """The question that `solve` asks, and the slots that it may choose."""
    model = engine.model
    slots = varied_slots(model, facts, vary)
    # Of a table that is varied as a whole, the cells that are supplied stay.
    varied = [s for s in slots if fact_name(model, s) in vary or slot_value(facts, s) is None]
    question = engine.question(goal, given, (*model.outputs, COST, COST_FAULT))
    return Inquiry(engine, question, with_values(facts, dict.fromkeys(varied)), budget), varied


def costs_of(inquiry: Inquiry) -> list[Number]:
    """One number for each priority, the highest first."""
    rest = inquiry.view.rest
    terms = Terms(rest.circuit, rest.strings)
    levels = inquiry.engine.program.priorities | priorities(terms, rest.rows[COST])
    return [total_cost(terms, rest.rows[COST], level) for level in sorted(levels, reverse=True)]


def conflict_in(inquiry: Inquiry) -> Conflict:
    """For a question whose claim holds in no world."""
    from asp_policy._queries.check import explanation

    return Conflict(*explanation(inquiry, Verdict.INVALID)[:4])


def fault_in_the_way(inquiry: Inquiry) -> str | None:
    """For a goal that holds in no world: the faults of an answer set in which it does, if any."""
    view = inquiry.view
    rest = view.rest
    if not rest.faults or view.over_approximates:
        return None
    view.solver.load(fault.literal for fault in rest.faults)
    answer = view.solver.find([rest.answered, rest.claim])
    faults = [fault for fault in rest.faults if answer and answer.holds(fault.literal)]
    return f"it can only be had with a fault: {describe_breaks(inquiry.model, faults)}" if faults else None


def refuse_mere_faults(inquiry: Inquiry) -> None:
    """Answer sets that are all faulty are an error in the policy, and no sign that the goal asks too much."""
    view = inquiry.view
    if (
        view.rest.faults
        and not view.solver.exists([view.rest.world])
        and view.solver.exists([view.rest.answered])
    ):
        raise beyond_omitted_tables(inquiry) if view.over_approximates else fault_error(inquiry.model, view)


class _Search:
    def __init__(self, inquiry: Inquiry, varied: list[Slot]) -> None:
        self._inquiry = inquiry
        self._rest = rest = inquiry.view.rest
        self._outputs = Outputs(inquiry.model, rest)
        terms = Terms(rest.circuit, rest.strings)
        for slot in varied:  # one that nothing depends on still has values to tell solutions apart
            variable(terms, slot, slot_type(inquiry.model, slot))
        self._varied = {slot: rest.circuit.slots.get(slot) for slot in varied}
        self._costs = costs_of(inquiry)
        self.solver = Solver(rest.circuit, inquiry.budget, rest.risky, required=[rest.holds])
        self._wanted = [node for node in self._varied.values() if node] + self._outputs.roots
        self._wanted += [node for cost in self._costs for node in nodes_of(cost)]
        self._cone = rest.circuit.cone([TRUE, *self._wanted])
        self._last: Answer | None = None

    def missing(self) -> list[str]:
        rest, circuit = self._rest, self._rest.circuit
        if self._varied.keys() >= rest.variables.keys():
            return []
        meets = circuit.all([-rest.violated, -rest.faulty, rest.claim])
        numbers: list[Number] = [
            1,
            *self._costs,
            *(circuit.indicator(r.literal) for r in rest.rows[COST_FAULT]),
        ]
        numbers += [number for name in self._outputs.rows for number in self._outputs.observed(name)]
        return unknowns_that_matter(
            self._inquiry, self._varied.keys(), [circuit.when(meets, n) for n in numbers]
        )

    def run(self, limit: int, found: list[Solution], progress: Progress | None) -> None:
        """`found` gets the best so far, even if a limit stops the work."""
        self.refuse_undefined_costs()
        self.solver.load(self._wanted)
        best = None
        try:
            for best in improving(self.solver, self._costs):
                if progress and self._costs:
                    progress(self._solution(best.within(self._cone)))
        finally:
            if best:  # it is read even if the time is up
                found.append(self._solution(best.within(self._cone, Budget(inf))))
        if not found:
            return
        with suppress(Undecidable, LimitError):
            found[0] = self.modest(found[0])
        if limit == 1:
            return
        with closing(self.alternatives(found[0])) as others:
            for other in others:
                found.append(other)
                if len(found) == limit:
                    return
                _check_memory(len(found) * len(self._outputs.roots), self._inquiry.budget)

    def refuse_undefined_costs(self) -> None:
        """A solution that has no cost cannot be ranked, so nothing could be called optimal."""
        for row in self._rest.rows[COST_FAULT]:
            if self.solver.exists([row.literal]):
                rule, text = row.args
                model = self._inquiry.model
                span = None if rule is None else model.rules[rule].span
                raise error("fault", f"for one possible solution, {describe_rule(model, rule)} {text}", span)

    def modest(self, best: Solution) -> Solution:
        """The same outputs and cost, with each chosen amount at its lowest: a budget that just suffices."""
        circuit, answer, model = self._rest.circuit, self._last, self._inquiry.model
        amounts = [
            circuit.value(node)
            for slot, node in self._varied.items()
            if node and slot_type(model, slot).kind in AMOUNTS and circuit.low[node] >= 0
        ]
        if answer is None or not 0 < len(amounts) <= _FEW_AMOUNTS:
            return best
        same = [-self._outputs.unlike(name, self._outputs.atoms(name, answer)) for name in self._outputs.rows]
        same += [circuit.at_most(*pair) for pair in zip(self._costs, best.cost, strict=True)]
        for amount in amounts:
            answer = [answer, *descend(self.solver, same, amount, answer)][-1]
            same.append(circuit.at_most(amount, answer.number(amount)))
        return self._solution(answer.within(self._cone))

    def alternatives(self, best: Solution) -> Generator[Solution, None, None]:
        """The other solutions of the same cost, which differ in an output or in a varied input.

        clingo enumerates them for as long as that mostly brings news. Otherwise each is forbidden in turn.
        """
        circuit, first = self._rest.circuit, self._last
        assert first is not None
        self.solver.require([circuit.at_most(*pair) for pair in zip(self._costs, best.cost, strict=True)])
        seen = {self._key(first): first}
        telling = self._telling_nodes()
        if telling is not None and (answers := self.solver.each(telling)):
            with closing(answers):
                for count, answer in enumerate(answers):
                    settled = answer.within(self._cone)
                    if seen.setdefault(self._key(settled), answer) is answer:
                        yield self._solution(settled)
                    elif count > 100 + 10 * len(seen):
                        break
                else:
                    return
        self.solver.require([self._unlike(answer.within(self._cone)) for answer in seen.values()])
        while other := self.solver.find([]):
            other = other.within(self._cone)
            yield self._solution(other)
            self.solver.require([self._unlike(other)])

    def _telling_nodes(self) -> list[int] | None:
        """Boolean nodes that settle the outputs and the varied inputs, if there are such."""
        circuit = self._rest.circuit
        found, pending = set(), {abs(root) for root in (*self._outputs.roots, *self._varied.values()) if root}
        seen = set(pending)
        while pending:
            node = pending.pop()
            if circuit.is_boolean(node):
                found.add(node)
            elif children := {*map(abs, circuit.nodes[node].children())}:
                pending |= children - seen
                seen |= children
            elif node in circuit.real or circuit.high[node] - circuit.low[node] > _FEW_VALUES:
                return None
            else:
                bounds = range(circuit.low[node], circuit.high[node])
                found.update(abs(circuit.at_most(circuit.value(node), bound)) for bound in bounds)
        return sorted(found)

    def _key(self, answer: Answer) -> tuple[object, ...]:
        chosen = (answer.values[node] for node in self._varied.values() if node)
        return *chosen, *(frozenset(self._outputs.atoms(name, answer)) for name in self._outputs.rows)

    def _unlike(self, answer: Answer) -> int:
        circuit, outputs = self._rest.circuit, self._outputs
        differences = [outputs.unlike(name, outputs.atoms(name, answer)) for name in outputs.rows]
        differences += [
            -is_value(circuit, node, slot_type(self._inquiry.model, slot), answer.values[node])
            for slot, node in self._varied.items()
            if node
        ]
        return circuit.any(differences)

    def _solution(self, answer: Answer) -> Solution:
        model = self._inquiry.model
        self._last = answer
        chosen = {}
        for slot, node in self._varied.items():
            declared = slot_type(model, slot)
            chosen[slot] = cell_for(
                declared, answer.values[node] if node else value_range(declared)[0], self._rest.strings
            )
        facts = write_facts(model, with_values(self._inquiry.facts, chosen))
        solution = Solution(facts, self._outputs.written(answer), tuple(map(answer.number, self._costs)))
        return solution._typed({**model.inputs, **model.outputs})


def tied_outputs(
    inquiry: Inquiry, cost: tuple[Exact, ...], names: Iterable[str]
) -> dict[str, tuple[Any, Any]]:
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
