"""The part that each cited rule plays: it applies, an exception defeats it, or the facts rule it out."""

from __future__ import annotations

from collections.abc import Iterable, Set
from fractions import Fraction
from typing import NamedTuple

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import Linear, When, nodes_of
from asp_policy._english.srg import accounts
from asp_policy._english.terse import Gap, Terse
from asp_policy._english.units import Unit, show_briefly
from asp_policy._ground.grounding import Instance
from asp_policy._ground.relations import Text
from asp_policy._model.clauses import Clause, Goal
from asp_policy._model.model import NONE, Facts, Type
from asp_policy._model.program import Program
from asp_policy._model.slots import SOME_ROW, slot_type, stands_for_none
from asp_policy._model.values import show_value
from asp_policy._queries.results import Step
from asp_policy._reason.engine import Posed
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import is_due
from asp_policy._syntax.spelling import show
from asp_policy._syntax.srg_tree import Graph
from asp_policy._syntax.tree import Atom, Signature

_MARK = "\0"  # which no policy holds

_MOST_DETAILS = 3


class _Wording(NamedTuple):
    """It serves while the same gaps have values, as that alone steers the choice of words."""

    filled: tuple[int, ...]
    empty: tuple[int, ...]
    pattern: str | None


class Wordings:
    """Phrases with gaps for the values, so that a rule is put into words once and not for every query.

    They are for the instances of one grounding. Threads share them, and only ever add to them.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self.gaps: dict[int, Gap] = {}
        self.numbers: dict[Gap, int] = {}
        self.known: dict[tuple[int, int, bool], list[_Wording]] = {}

    def number_of(self, gap: Gap) -> int:
        if gap not in self.numbers:
            self.gaps[id(gap)] = gap
            self.numbers.setdefault(gap, id(gap))
        return self.numbers[gap]


class Speaker(dict[int, str | None]):
    """Fills the wordings in for one query. It maps a gap's number to its value, or None if that is open."""

    def __init__(
        self,
        wordings: Wordings,
        facts: Facts,
        known: Intervals[list[int]],
        strings: dict[str, int],
        absent: Set[int],
    ) -> None:
        self._wordings = wordings
        self._known = wordings.known
        self._facts = facts
        self._bounds = known
        self._absent = absent  # the nodes whose numbers stand for none
        self._texts = {number: text for text, number in strings.items()}

    def __missing__(self, number: int) -> str | None:
        text = self[number] = self._shown(*self._wordings.gaps[number])
        return text

    def _shown(self, subject: object, unit: Type | Unit | None) -> str | None:
        if unit is None:
            return "no" if self._facts.get(str(subject)) is NONE else None
        if isinstance(unit, Type):
            fact = self._facts.get(str(subject))
            return show_value(unit, fact) if isinstance(fact, int | Fraction | str) else None
        if not isinstance(subject, Linear | Text):  # one of several constants
            return None
        number = subject.number if isinstance(subject, Text) else subject
        low, high = self._bounds.bounds(number)
        if low != high or not self._absent.isdisjoint(nodes_of(number)):
            return None
        return show(self._texts[low]) if isinstance(subject, Text) else show_briefly(unit, low)

    def phrase(self, instance: Instance, goal: Goal | None, holds: bool) -> str | None:
        """What is so, given that the goal holds or fails. With no goal, the instance's conclusion."""
        key = id(instance), id(goal), holds
        for filled, empty, pattern in self._known.get(key, ()):
            values = [self[number] for number in filled]
            if None not in values and not (empty and any(self[number] is not None for number in empty)):
                return pattern and pattern.format(*values)
        wording = self._worded(instance, goal, holds)
        self._known.setdefault(key, []).append(wording)
        return wording.pattern and wording.pattern.format(*[self[number] for number in wording.filled])

    def _worded(self, instance: Instance, goal: Goal | None, holds: bool) -> _Wording:
        wordings = self._wordings
        filled: dict[int, int] = {}
        empty: set[int] = set()

        def stand_in(gap: Gap) -> str | None:
            if self[number := wordings.number_of(gap)] is None:
                empty.add(number)
                return None
            return f"{_MARK}{filled.setdefault(number, len(filled))}{_MARK}"

        terse = Terse(wordings.program, instance.clause, instance.plan, instance.env, stand_in)
        text = terse.conclusion() if goal is None else terse.goal(goal, holds)
        if text:
            parts = text.replace("{", "{{").replace("}", "}}").split(_MARK)
            text = "".join(f"{{{part}}}" if at % 2 else part for at, part in enumerate(parts))
        return _Wording(tuple(filled), tuple(empty), text)


def narrate(inquiry: Inquiry, rules: list[int]) -> tuple[Step, ...]:
    """The inquiry's facts are the cited ones, so nothing is shown that the verdict does not rest on."""
    try:
        if inquiry.model.srg and rules:
            return _srg_steps(inquiry, inquiry.model.srg, rules)
        return _Narrator(inquiry, rules).steps() if rules else ()
    except (LimitError, Undecidable):
        return tuple(Step(inquiry.model.rules[rule].name, "constrains") for rule in rules)


def _srg_steps(inquiry: Inquiry, graph: Graph, rules: list[int]) -> tuple[Step, ...]:
    posed = inquiry.engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True)
    given = {slot.name: low for slot, (low, high) in posed.problem.implied_ranges.items() if low == high}
    return tuple(Step(*account) for account in accounts(graph, rules, {**given, **inquiry.facts}))


class _Narrator:
    def __init__(self, inquiry: Inquiry, rules: list[int]) -> None:
        self._inquiry = inquiry
        engine = inquiry.engine
        posed = engine.pose(inquiry.question, inquiry.facts, inquiry.budget, every_cell=True)
        grounding, memo = posed.grounding, posed.problem.memo
        self._instances = {rule: grounding.instances.get(rule, []) for rule in rules}
        values, strings = engine.values_in(grounding, inquiry.facts)
        known = self._bounded(posed, values)
        if Wordings not in memo:
            memo[Wordings] = Wordings(engine.program)
        self._phrase = Speaker(
            memo[Wordings], inquiry.facts, known, strings, self._absent(posed, known)
        ).phrase
        # Indexed by a literal, which counts from the end if it is negative.
        self._fails = fails = [not high for high in known.high] + known.low[:0:-1]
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

    def _bounded(self, posed: Posed, values: dict[int, int]) -> Intervals[list[int]]:
        inquiry, circuit = self._inquiry, posed.grounding.circuit
        ranges = {  # a string's number means nothing outside its problem
            circuit.slots[slot]: ends
            for slot, ends in posed.problem.implied_ranges.items()
            if slot in circuit.slots
            and slot.name != SOME_ROW
            and slot_type(inquiry.model, slot).kind != "string"
        }
        if inquiry.engine.compiled and is_due(posed.problem, "narration", inquiry.budget):
            from asp_policy._reason.compiled import sweep_for

            if sweep := sweep_for(posed.problem.memo, circuit, range(2, len(circuit.nodes)), inquiry.budget):
                return sweep(values, ranges)
        return Estimate(circuit, values, inquiry.budget, ranges=ranges)

    def _absent(self, posed: Posed, known: Intervals[list[int]]) -> set[int]:
        model, circuit = self._inquiry.model, posed.grounding.circuit
        if not any(item.type.has_optional for item in model.inputs.values()):
            return set()
        nodes = {
            node
            for slot, node in circuit.slots.items()
            if slot.name in model.inputs and stands_for_none(slot_type(model, slot), known.high[node])
        }
        # Rules read an unbounded number through a gate that makes it 0 where there is none.
        unbounded = {node for node in nodes if slot_type(model, circuit.slot_of(node)).low is None}
        gates = enumerate(circuit.nodes) if unbounded else ()
        return nodes | {at for at, gate in gates if type(gate) is When and gate.operand in unbounded}

    def _sole_failure(self, instances: list[Instance]) -> Goal | None:
        """The first goal that fails, in a rule with one instance."""
        if len(instances) == 1 and not self._fails[instances[0].guards[-1]]:
            fails = self._fails
            for at, guard in enumerate(instances[0].guards):
                if fails[guard]:
                    return instances[0].plan.steps[at].goal
        return None

    def steps(self) -> tuple[Step, ...]:
        steps, rules = [], self._inquiry.model.rules
        for rule, goal in self._failing_goal.items():
            # The commonest step, by a shorter way.
            plain = goal is not None and not self._is_exception(goal)
            if plain and (detail := self._phrase(self._instances[rule][0], goal, False)):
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
            if failing and all(self._is_exception(goal) for goal in failing):
                signatures = [goal.signature for goal in failing if isinstance(goal, Atom)]
                by = dict.fromkeys(
                    rules[other].name for s in signatures for other in self._derivers.get(s, ())
                )
                return Step(name, "defeated", _few([self._failure(instance, failing)]), tuple(by))
        if not all(failing for _, failing in failures):
            return Step(name, "constrains")
        # Each statement is shown by the instance that comes nearest to applying.
        nearest: dict[Clause, tuple[Instance, list[Goal]]] = {}
        for failure in sorted(failures, key=lambda pair: self._distance(*pair)):
            nearest.setdefault(failure[0].clause, failure)
        ordered = sorted(nearest.values(), key=lambda pair: pair[0].clause.statement.span.line)
        return Step(name, "ruled_out", _few(self._failure(*pair) for pair in ordered))

    def _failing(self, instance: Instance) -> list[Goal]:
        pairs = zip(instance.plan.steps, instance.guards, strict=False)
        return [step.goal for step, guard in pairs if self._fails[guard]]

    def _distance(self, instance: Instance, failing: list[Goal]) -> int:
        binders = [step.goal for step in instance.plan.steps if step.binds]
        return len(failing) + 100 * sum(goal in binders for goal in failing)

    def _is_exception(self, goal: Goal) -> bool:
        model = self._inquiry.model
        return isinstance(goal, Atom) and goal.negations == 1 and model.name_read_by(goal) not in model.inputs

    def _application(self, instance: Instance) -> str:
        phrases = (self._phrase(instance, goal, True) for goal in instance.clause.body)
        reasons = " and ".join(dict.fromkeys(filter(None, phrases)))
        return ", so ".join(filter(None, [reasons, self._phrase(instance, None, True)]))

    def _failure(self, instance: Instance, failing: list[Goal]) -> str:
        return next(filter(None, (self._phrase(instance, goal, False) for goal in failing)), "")


def _few(details: Iterable[str]) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for detail in filter(None, details):
        found[detail] = None
        if len(found) > _MOST_DETAILS:
            return (*list(found)[:_MOST_DETAILS], "and more")
    return tuple(found)
