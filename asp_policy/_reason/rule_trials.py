"""The fewest rules of a long calculation, found by grounding the case again for each trial.

Most rules are shown to be needed by one real world, which takes no solver: the rule gives nothing, or some
other number, and the verdict is lost.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Circuit, NeedsValues, TooLarge, Undecidable
from asp_policy._circuit.copier import Copier
from asp_policy._circuit.nodes import FALSE, TRUE
from asp_policy._ground.grounding import FreeAtom
from asp_policy._ground.regrounding import Outcome, Regrounder, SetAside, contents
from asp_policy._model.model import Facts
from asp_policy._model.verdicts import Verdict
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.problem import Problem, copied_value
from asp_policy._reason.shrinking import Shrunk, Steps
from asp_policy._reason.view import View
from asp_policy._reason.witnesses import completed, ground_value

_OTHER_NUMBERS = 10**7, -(10**7), 1
_SMALL_TRIAL, _TRIAL = 600, 4000  # steps; the solver is never called for a small one
_OBSTACLES = (Undecidable, NeedsValues, TooLarge)


class RuleTrials:
    """The inquiry has the cited facts, and `supplied` all those that they were picked from."""

    def __init__(self, inquiry: Inquiry, supplied: Facts, verdict: Verdict, steps: Steps) -> None:
        self._inquiry, self._verdict, self._steps = inquiry, verdict, steps
        engine = inquiry.engine
        self._posed = engine.pose_freed(inquiry.question, inquiry.facts, inquiry.budget)
        whole = inquiry.about(supplied)
        self._real = self._regrounder(completed(whole, whole.view.rest.resting()))
        self._general = self._regrounder(inquiry.facts)
        self._copier = Copier(self._posed.circuit, self._general.circuit)

    def _regrounder(self, facts: Facts) -> Regrounder:
        engine, question, budget = self._inquiry.engine, self._inquiry.question, self._inquiry.budget
        unknown = dict(engine.pose(question, facts, budget).setup.unknown)
        only = engine.needed(question.names)
        return Regrounder(engine.program, Circuit(budget), dict(self._posed.strings), facts, unknown, only)

    def shrunk(self) -> Shrunk[int]:
        """The cheapest means come first, in case the steps run out."""
        rules = range(len(self._inquiry.model.rules))
        # A rule is tried after those that read it: once they are set aside, it changes less.
        places = {
            clause.statement.rule: at for at, clause in enumerate(self._inquiry.engine.program.clauses())
        }
        doubtful = sorted(rules, key=lambda rule: -places.get(rule, 0))
        with suppress(LimitError):
            doubtful = [rule for rule in doubtful if not self._is_seen_to_matter(rule, [None])]
            doubtful = [rule for rule in doubtful if self._can_go(rule, _SMALL_TRIAL) is None]
            doubtful = [rule for rule in doubtful if not self._is_seen_to_matter(rule, _OTHER_NUMBERS)]
            for room in _TRIAL, *[None] * self._steps.thorough:
                for rule in doubtful.copy():
                    seen = self._is_seen_to_matter(rule, [None, *_OTHER_NUMBERS], self._general.outcome.aside)
                    if seen or self._can_go(rule, room) is not None:
                        doubtful.remove(rule)
        return Shrunk([rule for rule in rules if rule not in self._general.outcome.aside], not doubtful)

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

    def _can_go(self, rule: int, room: int | None) -> bool | None:
        """None if that is not known."""
        if rule in self._posed.rigid:
            return None
        general, copier = self._general, self._copier
        with suppress(*_OBSTACLES), self._steps.grounding(general.circuit, room):
            atoms = [
                atom._replace(args=copied_value(copier, atom.args), literal=copier.literal(atom.literal))
                for atom in self._posed.free[rule]
            ]
            outcome = general.without({rule: atoms})
            if general.circuit.risky:  # a loop from an earlier trial would take worlds away from this one
                return None
            if not self._is_unaffected(outcome):
                problem = self._problem(general, outcome)
                if (refuter := problem.counter_world(self._verdict)) != FALSE:
                    if room == _SMALL_TRIAL or not self._steps.affords(len(problem.nodes)):
                        return None
                    if View(problem, {}, problem.strings, self._inquiry.budget).possible(refuter):
                        return None if problem.over_approximates else False
            general.outcome = outcome
            return True
        return None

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
