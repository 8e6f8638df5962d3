"""Minimal conflicts for many claims about one policy, from solvers that stay warm between queries.

It drops facts and then rules in the order of `minimal_sets`. Each trial is answered exactly, by clingo alone,
or else `Undecidable` is raised. So the outcome does not depend on what was asked before.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from asp_policy._backends.asp import needs_arithmetic
from asp_policy._backends.solver import Solver
from asp_policy._base.caching import Cache
from asp_policy._base.limits import Budget
from asp_policy._circuit.circuit import Undecidable
from asp_policy._ground.terms import Terms, claim_literal
from asp_policy._model.formula import All, Formula
from asp_policy._model.model import Facts
from asp_policy._model.slots import FREED, IN_FORCE
from asp_policy._reason.engine import Posed
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem, Question
from asp_policy._reason.steps import is_long
from asp_policy._reason.view import View

_LARGE_GUESS = 10**9
_MOST_SOLVERS = 12
_MOST_PARTS = 2000  # of claims that one solver has taken in, after which it is made anew


def is_served(inquiry: Inquiry) -> bool:
    """Whether one ground program holds for all facts, and has a switch that wholly frees each rule."""
    engine = inquiry.engine
    types = [declared.type for declared in inquiry.model.inputs.values()]
    has_rows = engine.has_data or any(kind.element or kind.kind == "table" for kind in types)
    if has_rows or is_long(inquiry):
        return False
    poses = [_pose(inquiry, aside) for aside in (False, True)]
    return not any(p.setup.fixed or p.setup.unknown or p.setup.only or p.grounding.rigid for p in poses)


def _pose(inquiry: Inquiry, aside: bool) -> Posed:
    """With the atoms of every input and output, so that any claim can be stated."""
    model = inquiry.model
    given = inquiry.question.given
    question = inquiry.engine.remembered(
        ("all names", given), lambda: Question(None, given, (*model.inputs, *model.outputs))
    )
    return inquiry.engine.pose(
        question, {}, inquiry.budget, every_cell=True, aside="by switch" if aside else None
    )


def minimal_conflict(inquiry: Inquiry, claim: Formula) -> tuple[Facts, list[int]]:
    """The facts and the rules by which the claim holds in no world, for an inquiry that `is_served`."""
    engine, budget = inquiry.engine, inquiry.budget
    posed = _pose(inquiry, aside=False)
    view = engine.seen(posed, inquiry.facts, budget)
    premises: dict[object, dict[int, int | None]] = {name: {} for name in inquiry.model.inputs}
    for slot, node in posed.problem.variables.items():
        if node in view.values:
            premises[slot.name][node] = None
    kept = _needed(view, claim, view.values, premises)
    facts = {name: value for name, value in inquiry.facts.items() if name in kept}
    posed = _pose(inquiry, aside=True)
    view = engine.seen(posed, facts, budget)
    switches = {slot.part: node for slot, node in posed.problem.variables.items() if slot.name == IN_FORCE}
    rules = [rule for rule in range(len(inquiry.model.rules)) if rule in switches]
    values = view.values | dict.fromkeys(switches.values(), 1)
    kept = _needed(view, claim, values, {rule: {switches[rule]: 0} for rule in rules})
    return facts, [rule for rule in rules if rule in kept]


def _needed(
    view: View, claim: Formula, values: dict[int, int], premises: Mapping[object, Mapping[int, int | None]]
) -> set[object]:
    """Each premise says what its variables become once it is dropped, None being unknown."""
    kept = set()
    with _borrowed(view.problem) as trials:
        core = None
        for key, without in premises.items():
            fewer = {node: value for node, value in {**values, **without}.items() if value is not None}
            if without and (core is None or not core.isdisjoint(without)):
                if (smaller := trials.core(view, claim, fewer)) is None:
                    kept.add(key)
                    continue
                core = smaller
            values = fewer
    return kept


@contextmanager
def _borrowed(problem: Problem) -> Iterator[_Trials]:
    """One that an exception interrupts is never given back."""
    idle: list[_Trials] = problem.memo.setdefault(_Trials, [])
    try:
        trials = idle.pop()
    except IndexError:
        trials = _Trials(problem)
    yield trials
    idle.append(trials)


class _Trials:
    """Numbers that take arithmetic are put into a copy of the problem. All other values are assumptions."""

    def __init__(self, problem: Problem) -> None:
        circuit = problem.circuit
        operands = {
            child
            for node in problem.nodes
            if needs_arithmetic(circuit, node) or not circuit.is_boolean(node)
            for child in circuit.nodes[node].children()
        }
        variables = problem.variables.values()
        self._numbers = [node for node in variables if node in operands and not circuit.is_boolean(node)]
        self._copies = Cache(_MOST_SOLVERS, 0)

    def core(self, view: View, claim: Formula, values: dict[int, int]) -> set[int] | None:
        """Variables whose values leave the claim no world, or None if it has one."""
        circuit = view.problem.circuit
        known = {node: values[node] for node in self._numbers if node in values}
        copy = self._copy(view, known)
        if (core := copy.core(claim, values, view.budget)) is not None:
            return core | known.keys()
        if copy.is_exact(claim):
            return None
        low = {n: max(circuit.low[n], min(0, circuit.high[n])) for n in self._numbers if n not in known}
        high = {node: min(circuit.high[node], value + _LARGE_GUESS) for node, value in low.items()}
        generous = {n: low[n] if circuit.slot_of(n).name == FREED else high[n] for n in low}
        for guess in generous, low, high:
            guessed = self._copy(view, known | guess)
            if guessed.core(claim, values, view.budget) is None and guessed.is_exact(claim):
                return None
        raise Undecidable("needs arithmetic to explain")

    def _copy(self, view: View, numbers: dict[int, int]) -> _Copy:
        key = frozenset(numbers.items()), tuple(view.strings)
        copy: _Copy | None = self._copies.get(key)
        if copy is None or len(copy.parts) > _MOST_PARTS:
            self._copies.put(key, copy := _Copy(View(view.problem, numbers, view.strings, view.budget)))
        return copy


class _Copy:
    def __init__(self, view: View) -> None:
        self.parts: dict[Formula, tuple[int, bool]] = {}  # each literal, and whether it needs no arithmetic
        self._rest = rest = view.rest
        self._variables = view.problem.variables
        self._solver = Solver(rest.circuit, view.budget, [rest.world, *rest.risky])
        self._is_exact = self._is_plain([rest.world, *rest.risky])

    def _is_plain(self, roots: list[int]) -> bool:
        circuit = self._rest.circuit
        return not any(needs_arithmetic(circuit, node) for node in circuit.cone(roots))

    def _literals(self, claim: Formula) -> list[tuple[int, bool]]:
        if isinstance(claim, All):
            return [literal for part in claim.parts for literal in self._literals(part)]
        if claim not in self.parts:
            rest = self._rest
            literal = claim_literal(claim, rest.rows, Terms(rest.circuit, rest.strings))
            self._solver.load([literal])
            self.parts[claim] = literal, self._is_plain([literal])
        return [self.parts[claim]]

    def is_exact(self, claim: Formula) -> bool:
        """If not, clingo takes some condition on numbers to be free, and may find a world that is none."""
        return self._is_exact and all(is_plain for _, is_plain in self._literals(claim))

    def core(self, claim: Formula, values: dict[int, int], budget: Budget) -> set[int] | None:
        circuit = self._rest.circuit
        circuit.budget = self._solver.budget = budget
        literals = [self._rest.world, *(literal for literal, _ in self._literals(claim))]
        own = {
            circuit.slots[slot]: node
            for slot, node in self._variables.items()
            if node in values and slot in circuit.slots
        }
        core = self._solver.core(literals, {copied: values[node] for copied, node in own.items()})
        return None if core is None else {own[copied] for copied in core}
