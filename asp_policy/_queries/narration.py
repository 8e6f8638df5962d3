"""The part that each cited rule plays: it applies, an exception defeats it, or the facts rule it out."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Undecidable
from asp_policy._english.terse import Terse
from asp_policy._ground.grounding import Instance
from asp_policy._model.clauses import Clause, Goal
from asp_policy._model.model import Facts
from asp_policy._queries.deciding import deciding
from asp_policy._queries.instances import Case
from asp_policy._queries.results import Reason, Step
from asp_policy._reason.inquiry import Inquiry
from asp_policy._syntax.tree import Atom, Signature

if TYPE_CHECKING:
    from asp_policy._syntax.srg_tree import Graph

_MOST_DETAILS = 3


def narrate(inquiry: Inquiry, cited: Facts, rules: list[int]) -> tuple[tuple[Step, ...], tuple[Reason, ...]]:
    """Each rule's part, which the `cited` facts settle, and what decides the case that was asked about."""
    if not rules:
        return (), ()
    with suppress(LimitError, Undecidable):
        if inquiry.model.srg:
            return _srg_steps(inquiry.about(cited), inquiry.model.srg, rules), ()
        try:
            case = Case(inquiry, cited, rules)
        except Undecidable:
            case = Case(inquiry.about(cited), cited, rules)
        return _Narrator(inquiry, cited, case).steps(), deciding(case, inquiry.question.claim)
    return tuple(Step(inquiry.model.rules[rule].name, "constrains") for rule in rules), ()


def parts_played(inquiry: Inquiry, rules: list[int]) -> tuple[Step, ...]:
    """Each rule's part, given all the facts. Unlike `narrate`, it raises at a limit."""
    inquiry.budget.check()
    if inquiry.model.srg:
        return _srg_steps(inquiry, inquiry.model.srg, rules)
    return _Narrator(inquiry, inquiry.facts, Case(inquiry, inquiry.facts, rules)).steps()


def _srg_steps(inquiry: Inquiry, graph: Graph, rules: list[int]) -> tuple[Step, ...]:
    from asp_policy._english.srg import accounts

    posed = inquiry.engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True)
    given = {slot.name: low for slot, (low, high) in posed.problem.implied_ranges.items() if low == high}
    return tuple(Step(*account) for account in accounts(graph, rules, {**given, **inquiry.facts}))


class _Narrator:
    def __init__(self, inquiry: Inquiry, cited: Facts, case: Case) -> None:
        self._cited = cited
        self._inquiry, self._case, self._instances = inquiry, case, case.instances
        self._phrase = case.phrase
        self._fails = fails = case.fails_by_cited
        self._failing_goal = {rule: self._sole_failure(some) for rule, some in self._instances.items()}
        self._applied = {
            rule: [instance for instance in instances if all(fails[-guard] for guard in instance.guards)]
            for rule, instances in self._instances.items()
            if self._failing_goal[rule] is None
        }
        self._derivers: dict[Signature, dict[int, None]] = {}
        for rule, instances in self._applied.items():
            for atom in (atom for instance in instances for atom in instance.clause.heads):
                self._derivers.setdefault(atom.signature, {})[rule] = None

    def _sole_failure(self, instances: list[Instance]) -> Goal | None:
        """The first goal that fails, in a rule with one instance."""
        if len(instances) == 1 and not self._fails[instances[0].guards[-1]]:
            return next(iter(self._failing(instances[0])), None)
        return None

    def steps(self) -> tuple[Step, ...]:
        steps, rules = [], self._inquiry.model.rules
        for rule, goal in self._failing_goal.items():
            # The commonest step, by a shorter way.
            plain = goal is not None and not self._case.is_exception(goal)
            if goal and plain and (detail := self._case.failure(self._instances[rule][0], goal)):
                steps.append(Step(rules[rule].name, "ruled_out", (detail,)))
            else:
                steps.append(self._step(rule))
        return tuple(steps)

    def _step(self, rule: int) -> Step:
        rules = self._inquiry.model.rules
        name = rules[rule].name
        self._inquiry.budget.check()
        if self._applied.get(rule):
            return Step(name, "applies", _few(map(self._application, self._applied[rule])))
        failures = [(i, self._failing(i)) for i in self._instances[rule] if not self._fails[i.guards[-1]]]
        for instance, failing in failures:
            if failing and all(self._case.is_exception(goal) for goal in failing):
                signatures = [goal.signature for goal in failing if isinstance(goal, Atom)]
                by = dict.fromkeys(
                    rules[other].name for s in signatures for other in self._derivers.get(s, ())
                )
                return Step(name, "defeated", _few([self._failure(instance, failing)]), tuple(by))
        if not all(failing for _, failing in failures):
            return Step(name, "constrains")
        # Each statement is shown by the instance that comes nearest to applying.
        nearest: dict[Clause, tuple[Instance, list[Goal]]] = {}
        for failure in sorted(failures, key=lambda pair: self._case.distance(pair[0])):
            nearest.setdefault(failure[0].clause, failure)
        ordered = sorted(nearest.values(), key=lambda pair: pair[0].clause.statement.span.line)
        details = [self._failure(*pair) for pair in ordered]
        return Step(name, "ruled_out", _few(chain(details, self._failures_on_data(rule, nearest))))

    def _failures_on_data(self, rule: int, shown: Container[Clause]) -> Iterator[str]:
        """An instance that the data rules out is never grounded, so the data is asked why."""
        engine = self._inquiry.engine
        clauses = engine.database.rules.sliced if engine.has_data else []
        for clause in (c for c in clauses if c.statement.rule == rule and c not in shown):
            keys = engine.database.rules.key_facts(self._cited, engine.needed(self._inquiry.question.names))
            with suppress(RecursionError):
                values, atoms = engine.database.obstacle(clause, keys, self._inquiry.budget)
                terse = Terse(engine.program, clause, engine.program.plan(clause), values, lambda _: None)
                yield (atoms and terse.failure(atoms)) or ""

    def _failing(self, instance: Instance) -> list[Goal]:
        return self._case.failing(instance, self._fails)

    def _application(self, instance: Instance) -> str:
        phrases = (self._phrase(instance, goal, True) for goal in instance.clause.body)
        reasons = " and ".join(dict.fromkeys(filter(None, phrases)))
        return ", so ".join(filter(None, [reasons, self._phrase(instance, None, True)]))

    def _failure(self, instance: Instance, failing: list[Goal]) -> str:
        return next(filter(None, (self._case.failure(instance, goal) for goal in failing)), "")


def _few(details: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for detail in filter(None, details):
        found[detail] = None
        if len(found) > _MOST_DETAILS:
            return (*list(found)[:_MOST_DETAILS], "and more")
    return tuple(found)
