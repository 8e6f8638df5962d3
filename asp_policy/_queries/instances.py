"""The instances of the cited rules in one case: which apply, where the others fail, and the words for it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from asp_policy._base.limits import Exact
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.intervals import Intervals
from asp_policy._circuit.nodes import Linear, When, nodes_of
from asp_policy._english.plain import Figure, Plain
from asp_policy._english.terse import Gap, Terse
from asp_policy._english.units import Unit, show_briefly
from asp_policy._ground.grounding import Grounding, Instance
from asp_policy._ground.relations import Pick, Text
from asp_policy._model.clauses import Goal
from asp_policy._model.model import NONE, Facts, Model, Type
from asp_policy._model.program import Program
from asp_policy._model.slots import SOME_ROW, blank_tables, slot_type, stands_for_none
from asp_policy._model.values import show_value
from asp_policy._reason.engine import Posed
from asp_policy._reason.inquiry import Inquiry
from asp_policy._reason.verdicts import is_due
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import Atom, Compound, Constant, Signature, Statement, Term, Variable, head_atoms

_MARK = "\0"  # which no policy holds

_MOST_JOINED = 50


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
        self.known: dict[tuple[int, int, bool, bool], list[_Wording]] = {}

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
        if isinstance(subject, Figure):
            return subject.shown(unit, self._number)
        value = self.value(subject)
        if value is None:
            return None
        return show(value) if type(value) in (str, tuple) else show_briefly(unit, value)

    def value(self, held: Any) -> Any:
        """What the facts make of a variable's value. None if they leave it open."""
        if type(held) is tuple and len(held) > 1:
            parts = [self.value(part) for part in held[1:]]
            return None if None in parts else (held[0], *parts)
        if type(held) is Pick:
            chosen = (option for option, literal in held.options.items() if self._bounds.certain(literal))
            return self.value(next(chosen, None))
        if not isinstance(held, Linear | Text):
            return held if type(held) in (int, Fraction, str, tuple) else None
        number = held.number if isinstance(held, Text) else held
        low, high = self._bounds.bounds(number)
        if low != high or (self._absent and not self._absent.isdisjoint(nodes_of(number))):
            return None
        return self._texts[low] if isinstance(held, Text) else low

    def _number(self, held: Any) -> Exact | None:
        value = self.value(held)
        return value if isinstance(value, int | Fraction) else None

    def phrase(self, instance: Instance, goal: Goal | None, holds: bool, plain: bool = False) -> str | None:
        """What is so, given that the goal holds or fails. With no goal, the instance's conclusion."""
        key = id(instance), id(goal), holds, plain
        for filled, empty, pattern in self._known.get(key, ()):
            values = [self[number] for number in filled]
            if None not in values and not (empty and any(self[number] is not None for number in empty)):
                return pattern and pattern.format(*values)
        wording = self._worded(instance, goal, holds, Plain if plain else Terse)
        self._known.setdefault(key, []).append(wording)
        return wording.pattern and wording.pattern.format(*[self[number] for number in wording.filled])

    def _worded(self, instance: Instance, goal: Goal | None, holds: bool, style: type[Terse]) -> _Wording:
        wordings = self._wordings
        filled: dict[int, int] = {}
        empty: set[int] = set()

        def stand_in(gap: Gap) -> str | None:
            if self[number := wordings.number_of(gap)] is None:
                empty.add(number)
                return None
            return f"{_MARK}{filled.setdefault(number, len(filled))}{_MARK}"

        is_derived = isinstance(goal, Atom) and not _is_supplied(wordings.program.model, goal)
        env = _before(instance, goal) if is_derived and not holds else instance.env
        terse = style(wordings.program, instance.clause, instance.plan, env, stand_in)
        text = terse.conclusion() if goal is None else terse.goal(goal, holds)
        if text:
            parts = text.replace("{", "{{").replace("}", "}}").split(_MARK)
            text = "".join(f"{{{part}}}" if at % 2 else part for at, part in enumerate(parts))
        return _Wording(tuple(filled), tuple(empty), text)


class Wanted(NamedTuple):
    """The atoms of a predicate that have these arguments. None stands for any."""

    signature: Signature
    args: tuple[Any, ...]

    def fits(self, args: Sequence[Any]) -> bool:
        return all(a is None or b is None or a == b for a, b in zip(self.args, args, strict=True))


class _Index(NamedTuple):
    by_head: dict[Signature | None, list[Instance]]  # constraints are under None
    incomplete: set[Signature]  # the predicates that have atoms from elsewhere than these instances

    @staticmethod
    def of(model: Model, grounding: Grounding) -> _Index:
        by_head: dict[Signature | None, list[Instance]] = {}
        kept: Counter[Statement] = Counter()
        for rule in sorted(grounding.instances):
            for instance in grounding.instances[rule]:
                clause = instance.clause
                if not (clause.options or clause.cost):
                    by_head.setdefault(clause.head.signature if clause.head else None, []).append(instance)
                    kept[clause.statement] += 1
        partly_kept = (s for s in model.statements if s.rule is None or kept[s] != grounding.counts.get(s, 0))
        return _Index(by_head, {atom.signature for s in partly_kept for atom, _ in head_atoms(s.head)})


class Case:
    """Values are those of all the inquiry's facts. The `cited` ones choose among the goals that fail."""

    def __init__(self, inquiry: Inquiry, cited: Facts, rules: Sequence[int]) -> None:
        self._inquiry, self.model = inquiry, inquiry.model
        engine, facts = inquiry.engine, inquiry.facts
        posed = engine.pose(inquiry.question, facts, inquiry.budget, every_cell=True)
        grounding, memo = posed.grounding, posed.problem.memo
        self.instances = {rule: grounding.instances.get(rule, []) for rule in rules}
        values, strings = engine.values_in(grounding, facts)
        known = self._bounded(posed, values)
        self.fails = self.fails_by_cited = _failing_literals(known)
        if cited != facts:
            tables = {name: facts[name] for name in engine.program.tables if name in facts}
            blanks = blank_tables(self.model, {name: len(rows) for name, rows in tables.items()})  # type: ignore[arg-type]
            fewer = self._bounded(posed, engine.values_in(grounding, blanks | cited)[0])
            self.fails_by_cited = _failing_literals(fewer)
        if Wordings not in memo:
            memo[_Index] = _Index.of(self.model, grounding)
            memo[Wordings] = Wordings(engine.program)
        index: _Index = memo[_Index]
        self._by_head, self._incomplete = index
        self._speaker = Speaker(memo[Wordings], facts, known, strings, self._absent(posed, known))
        self.phrase = self._speaker.phrase
        self._applied: dict[Signature | None, list[Instance]] = {}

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

    # Which instances apply

    def applied(self, signature: Signature | None) -> list[Instance]:
        """Those whose head surely holds by them, which a choice's does not."""
        if signature not in self._applied:
            fails = self.fails
            self._applied[signature] = [
                instance
                for instance in self._by_head.get(signature, ())
                if not instance.clause.choice and all(fails[-guard] for guard in instance.guards)
            ]
        return self._applied[signature]

    def giving(self, wanted: Wanted) -> Iterator[Instance]:
        """An argument that the facts leave open may not be the one that is wanted."""
        self._inquiry.budget.check()
        for instance in self.applied(wanted.signature):
            if all(a is None or a == b for a, b in zip(wanted.args, self.head_of(instance), strict=True)):
                yield instance

    def _fitting(self, wanted: Wanted) -> list[Instance]:
        instances = self._by_head.get(wanted.signature, [])
        if all(arg is None for arg in wanted.args):
            return instances
        return [instance for instance in instances if wanted.fits(self.head_of(instance))]

    def is_cited(self, instance: Instance) -> bool:
        return instance.clause.statement.rule in self.instances

    def is_absent(self, wanted: Wanted) -> bool:
        if wanted.signature in self._incomplete:
            return False
        return all(any(self.fails[guard] for guard in one.guards) for one in self._fitting(wanted))

    def holds(self, instance: Instance, goal: Goal) -> bool:
        pairs = zip(instance.plan.steps, instance.guards, strict=False)
        return all(self.fails[-guard] for step, guard in pairs if step.goal is goal)

    def is_derived(self, goal: Goal) -> bool:
        return isinstance(goal, Atom) and not _is_supplied(self.model, goal)

    def is_exception(self, goal: Goal) -> bool:
        return isinstance(goal, Atom) and goal.negations == 1 and self.is_derived(goal)

    # Where the others fail

    def failing(self, instance: Instance, fails: Sequence[int]) -> list[Goal]:
        """After a goal that gives variables their values and does not hold, those values mean nothing."""
        found = []
        for step, guard in zip(instance.plan.steps, instance.guards, strict=False):
            if fails[guard]:
                found.append(step.goal)
            if step.binds and self.fails[guard]:
                is_later = not found and any(fails[other] for other in instance.guards)
                return [step.goal] if is_later else found
        return found

    def distance(self, instance: Instance) -> int:
        """How far it is from applying."""
        pairs = zip(instance.plan.steps, instance.guards, strict=False)
        return sum([100 if step.binds else 1 for step, guard in pairs if self.fails[guard]])

    def misses(self, wanted: Wanted) -> Iterator[tuple[Instance, Goal]]:
        """For each statement, the instance that comes nearest to giving the atom, and what stops it."""
        nearest: dict[int, tuple[int, Instance]] = {}
        for instance in filter(self.is_cited, self._fitting(wanted)):
            distance, key = self.distance(instance), id(instance.clause.statement)
            is_possible = distance and not self.fails[instance.guards[-1]]
            if is_possible and (key not in nearest or distance < nearest[key][0]):
                nearest[key] = distance, instance
        for _, instance in nearest.values():
            yield (
                instance,
                (self.failing(instance, self.fails_by_cited) or self.failing(instance, self.fails))[0],
            )

    def failure(self, instance: Instance, goal: Goal, plain: bool = False) -> str | None:
        """A goal that reads a value fails for each value but the real one, so that one is said."""
        if isinstance(goal, Atom) and not goal.negations and self.is_derived(goal) and goal.args:
            wanted = self.wanted(goal, instance, loose=True)
            if other := next(self.giving(wanted), None):
                return self.phrase(other, None, True, plain)
            if not self.is_absent(wanted) and _before(instance, goal) is not instance.env:
                return None
        return self.phrase(instance, goal, False, plain)

    # Atoms

    def head_of(self, instance: Instance) -> tuple[Any, ...]:
        assert instance.clause.head
        return self.pattern(instance.clause.head, instance.env).args

    def wanted(self, atom: Atom, instance: Instance, loose: bool = False) -> Wanted:
        """If `loose`, the variables to which the atom gives their values may have any."""
        return self.pattern(atom, _before(instance, atom) if loose else instance.env)

    def pattern(self, atom: Atom, env: Mapping[str, Any]) -> Wanted:
        return Wanted(atom.signature, tuple([self._value(arg, env) for arg in atom.args]))

    def _value(self, term: Term, env: Mapping[str, Any]) -> Any:
        if type(term) is Variable:
            return self._speaker.value(env.get(term.name))
        if type(term) is Compound:
            parts = [self._value(arg, env) for arg in term.args]
            return None if None in parts else (term.name, *parts)
        return term.value if type(term) is Constant else None

    def joined(
        self, atoms: Sequence[Atom], env: Mapping[str, Any]
    ) -> list[tuple[dict[str, Any], Wanted | None]]:
        """Some ways in which the positive atoms hold, each with a negated one that stops it, if any does."""
        ways: list[tuple[dict[str, Any], Wanted | None]] = [(dict(env), None)]
        for atom in atoms:
            ways = list(islice((way for old in ways for way in self._extended(atom, *old)), _MOST_JOINED))
        return ways

    def _extended(
        self, atom: Atom, env: dict[str, Any], exception: Wanted | None
    ) -> Iterator[tuple[dict[str, Any], Wanted | None]]:
        wanted = self.pattern(atom, env)
        if atom.negations == 1:
            yield env, exception or (wanted if next(self.giving(wanted), None) else None)
            return
        for args in dict.fromkeys(map(self.head_of, self.giving(wanted))):
            pairs = zip(atom.args, args, strict=True)
            yield env | {t.name: arg for t, arg in pairs if type(t) is Variable and t.name != "_"}, exception


def _is_supplied(model: Model, atom: Atom) -> bool:
    name = model.name_read_by(atom)
    return name in model.inputs or name in model.data


def _failing_literals(known: Intervals[list[int]]) -> list[int]:
    """Indexed by a literal, which counts from the end if it is negative."""
    return [not high for high in known.high] + known.low[:0:-1]


def _before(instance: Instance, goal: Goal | None) -> Mapping[str, Any]:
    """The variables that have values before an atom gives some more."""
    binds = next((step.binds for step in instance.plan.steps if step.goal is goal), None)
    if not (binds and isinstance(goal, Atom)):
        return instance.env
    return {name: value for name, value in instance.env.items() if name not in binds}
