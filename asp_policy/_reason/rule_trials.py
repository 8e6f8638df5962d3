"""The fewest rules of a long calculation, where a switch for every rule would double the atoms at each link.

Most rules are shown to be needed by one run of a circuit in which each can give nothing, or other numbers.
For each of the others the case is grounded again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from asp_policy._base.caching import lazy
from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Circuit, NeedsValues, TooLarge, Undecidable
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.nodes import FALSE, TRUE
from asp_policy._ground.grounding import FreeAtom
from asp_policy._ground.regrounding import Outcome, Regrounder, SetAside, contents, stages_of
from asp_policy._model.model import Facts
from asp_policy._model.slots import IN_FORCE, SHIFT, Slot, slot_type, with_values
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.guessing import Hunt, can_hunt
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem, copied_value
from asp_policy._reason.shrinking import Shrunk
from asp_policy._reason.steps import Steps
from asp_policy._reason.view import View
from asp_policy._reason.witnesses import cell_for, completed, ground_value

_OTHER_NUMBERS = 10**7, -(10**7), 10**4, 1, None
_TINY_TRIAL, _TRIAL = 200, 4000  # steps
_STEPS_PER_SOLVED_NODE = 4
_OBSTACLES = (Undecidable, NeedsValues, TooLarge)


class _Alterations:
    """Real worlds, in which rules are set aside in part. `real` completes the inquiry's facts."""

    def __init__(self, inquiry: Inquiry, real: Facts, verdict: Verdict, steps: Steps) -> None:
        engine, budget = inquiry.engine, inquiry.budget
        posed = engine.pose(inquiry.question, real, budget, every_cell=True, aside="in part")
        problem, seen = posed.problem, engine.seen(posed, real, budget)
        if not can_hunt(problem):
            raise Undecidable("cannot be run")
        cited = engine.seen(posed, inquiry.facts, budget).values
        self._model, self._real, self._strings = inquiry.model, real, seen.strings
        self._variables = problem.variables
        self._unknown = [node for node in seen.values if node not in cited]
        in_force = {node: 1 for slot, node in problem.variables.items() if slot.name == IN_FORCE}
        self._start = problem.resting() | seen.values | in_force
        self._hunt = Hunt(problem, [problem.counter_world(verdict)], self._start, engine.compiled, steps)

    def _nodes(self, rules: Iterable[int]) -> list[int]:
        slots = (Slot(name, rule) for rule in rules for name in (IN_FORCE, SHIFT))
        return [self._variables[slot] for slot in slots if slot in self._variables]

    def matters(self, rule: int, persist: bool = False) -> bool:
        hunt, nodes = self._hunt, self._nodes([rule])
        before = hunt.point
        try:
            return bool(nodes) and (hunt.vary(nodes) or (persist and hunt.climb(self._unknown + nodes)))
        finally:
            hunt.move(before)

    def approach(self, aside: Iterable[int] = ()) -> bool:
        """Moves to where the verdict is nearest to being lost, and says whether that is any nearer."""
        before = self._hunt.gap()
        self._hunt.climb(self._unknown + self._nodes(aside))
        return bool(self._hunt.gap() != before)

    def facts(self) -> Facts:
        point = self._hunt.point
        moved = {
            slot: cell_for(slot_type(self._model, slot), point[node], self._strings)
            for slot, node in self._variables.items()
            if point[node] != self._start[node] and slot.name in self._model.inputs
        }
        return with_values(self._real, moved)


class RuleTrials:
    """The inquiry has the cited facts, and `supplied` all those that they were picked from."""

    def __init__(self, inquiry: Inquiry, supplied: Facts, verdict: Verdict, steps: Steps) -> None:
        self._inquiry, self._verdict, self._steps = inquiry, verdict, steps
        self._posed = inquiry.engine.pose_freed(inquiry.question, inquiry.facts, inquiry.budget)
        whole = inquiry.about(supplied)
        self._real_facts = completed(whole, whole.view.rest.resting())
        self._general = self._regrounder(inquiry.facts)
        self._size = self._general.circuit.size
        self._copier = Copier(self._posed.circuit, self._general.circuit)
        # A rule is tried after those that read it: once they are set aside, it changes less.
        places = {clause.statement.rule: at for at, clause in enumerate(inquiry.engine.program.clauses())}
        self._doubtful = sorted(range(len(inquiry.model.rules)), key=lambda rule: -places.get(rule, 0))

    def _regrounder(self, facts: Facts) -> Regrounder:
        engine, question, budget = self._inquiry.engine, self._inquiry.question, self._inquiry.budget
        unknown = dict(engine.pose(question, facts, budget).setup.unknown)
        only = engine.needed(question.names)
        stages = engine.remembered(("stages", only), partial(stages_of, engine.program, only))
        return Regrounder(engine.program, Circuit(budget), dict(self._posed.strings), facts, unknown, stages)

    @lazy
    def _real(self) -> Regrounder:
        return self._regrounder(self._real_facts)

    def shrunk(self) -> Shrunk[int]:
        with suppress(LimitError):
            self._shrink()
        rules, aside = range(len(self._inquiry.model.rules)), self._general.outcome.aside
        return Shrunk([rule for rule in rules if rule not in aside], not self._doubtful)

    def _shrink(self) -> None:
        """The cheapest means come first, in case the steps run out."""
        general, altered = self._general, None
        with suppress(*_OBSTACLES):
            altered = _Alterations(self._inquiry, self._real_facts, self._verdict, self._steps)
            self._settle(altered.matters)
            if altered.approach():
                self._settle(altered.matters)
            self._real_facts = altered.facts()
        self._settle(lambda rule: self._can_go(rule, _TINY_TRIAL) is not None)
        if self._steps.steps is not None and len(self._doubtful) * self._size > self._steps.steps:
            return  # there is no hope of settling them all
        # Numbers from several rules at once would often give some output two values.
        flags = [rule for rule in general.outcome.aside if not any(a.args for a in self._posed.free[rule])]
        self._settle(lambda rule: self._is_seen_to_matter(rule, _OTHER_NUMBERS, flags))
        self._settle(lambda rule: self._can_go(rule, _TRIAL) is not None)
        self._settle(self._is_seen_to_matter_now)
        if altered and self._doubtful:
            with suppress(Undecidable):
                altered.approach(general.outcome.aside)
                self._settle(partial(altered.matters, persist=True))
        for room in _TRIAL, *[None] * (self._steps.steps is None):
            self._settle(partial(self._is_settled, room=room))

    def _is_settled(self, rule: int, room: int | None) -> bool:
        return self._is_seen_to_matter_now(rule) or self._can_go(rule, room, solve=True) is not None

    def _is_seen_to_matter_now(self, rule: int) -> bool:
        """It may matter only since others were set aside."""
        return self._is_seen_to_matter(rule, _OTHER_NUMBERS, self._general.outcome.aside)

    def _settle(self, is_settled: Callable[[int], bool]) -> None:
        for rule in self._doubtful.copy():
            if is_settled(rule):
                self._doubtful.remove(rule)

    def _is_seen_to_matter(self, rule: int, numbers: Iterable[int | None], aside: Iterable[int] = ()) -> bool:
        """The rule gives each number in turn, or for None nothing. Those `aside` give a number too."""
        tried: list[SetAside] = []
        for number in numbers:
            changed = {other: self._given(other, number or 1) for other in aside}
            changed[rule] = [] if number is None else self._given(rule, number)
            if changed not in tried:
                tried.append(changed)
                with suppress(*_OBSTACLES), self._steps.grounding(self._real.circuit, _TRIAL):
                    problem = self._problem(self._real, self._real.without(changed))
                    if problem.counter_world(self._verdict) == TRUE and not problem.risky:
                        return True
        return False

    def _given(self, rule: int, number: int) -> list[FreeAtom]:
        """Every atom that a rule may give, with this for each number."""
        return [
            atom._replace(args=ground_value(atom.args, lambda _: number, self._real.strings), literal=TRUE)
            for atom in self._posed.free[rule]
            if not atom.many
        ]

    def _can_go(self, rule: int, room: int | None, solve: bool = False) -> bool | None:
        """None if that is not known."""
        if rule in self._posed.rigid:
            return None
        general = self._general
        with suppress(*_OBSTACLES), self._steps.grounding(general.circuit, room):
            outcome = general.without({rule: self._freed(rule)})
            if general.circuit.risky:  # a loop from an earlier trial would take worlds away from this one
                return None
            if not self._is_unaffected(outcome):
                problem = self._problem(general, outcome)
                if (refuter := problem.counter_world(self._verdict)) != FALSE:
                    if not solve:
                        return None
                    self._steps.spend(_STEPS_PER_SOLVED_NODE * len(problem.nodes))
                    if View(problem, {}, problem.strings, self._steps).possible(refuter):
                        return None if problem.over_approximates else False
            general.outcome = outcome
            return True
        return None

    def _freed(self, rule: int) -> list[FreeAtom]:
        copier = self._copier
        return [
            atom._replace(args=copied_value(copier, atom.args), literal=copier.literal(atom.literal))
            for atom in self._posed.free[rule]
        ]

    def _is_unaffected(self, outcome: Outcome) -> bool:
        """Whether the claim reads the same atoms as before, and whatever was no world still is none."""
        old, new = map(self._general.grounding, (self._general.outcome, outcome))
        return (
            all(contents(old.rows[name]) == contents(new.rows[name]) for name in self._inquiry.question.names)
            and set(old.excluded) <= set(new.excluded)
            and {*old.violations, *old.faults} <= {*new.violations, *new.faults}
        )

    def _problem(self, regrounder: Regrounder, outcome: Outcome) -> Problem:
        return Problem.posed(regrounder.grounding(outcome), self._inquiry.question, self._inquiry.budget)
