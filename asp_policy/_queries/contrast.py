"""Finds facts on which a policy and a variation of one of its statements give different results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.errors import Span
from asp_policy._base.limits import Budget, within_limit
from asp_policy._circuit.circuit import Undecidable
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE
from asp_policy._ground.grounding import Break
from asp_policy._ground.relations import Row
from asp_policy._ground.terms import Terms
from asp_policy._model.model import NONE, NUMERIC, SECOND, Declaration, Facts, Model, Rule, Type
from asp_policy._model.rewriting import bounds_apart, renamed
from asp_policy._model.slots import (
    Slot,
    none_number,
    slot_type,
    slot_value,
    slots_of,
    stands_for_none,
    value_range,
    with_values,
)
from asp_policy._reason.engine import Engine
from asp_policy._reason.missing import Point
from asp_policy._reason.problem import Question
from asp_policy._reason.witnesses import Args, MovingPoint, cell_for, ground_value, membership
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Cost,
    Signature,
    Statement,
    Variable,
    descend,
    head_atoms,
    parts,
)

# The joint model's two rules. What both sides share belongs to neither.
_ORIGINAL, _VARIED = 0, 1
_MARK = "#varied"  # ends the name of each predicate and output that the variation can reach
_GUESS = "#guess"

WEIGHT = "#weight"  # the predicate that stands for the weak constraints

_LISTS = ("bool", "set", "table", "atoms")
_PLAIN_DAY = 20_454  # 2026-01-01
_MOST_TRIES = 12  # worlds that differ only in choices that no output shows
_UNSEEN = "changes choices, but none was found that shows in the outputs"


class JointModels:
    """Makes joint models: a policy and a variation of it, on the same inputs and the same choices."""

    def __init__(self, model: Model) -> None:
        self.statements = [
            simple for statement in model.statements for simple in _simple_statements(statement)
        ]
        self._outputs = {**model.outputs, WEIGHT: Declaration(WEIGHT, Type("atoms"), ((WEIGHT, 3),))}
        rules = tuple(Rule(name, "rule", None, Span(model.file, 1), "") for name in ("original", "varied"))
        self._model = replace(model, rules=rules)
        self._shared = {statement: replace(statement, rule=None) for statement in self.statements}
        self._users: dict[Signature, list[Statement]] = {}
        for statement in self.statements:
            for node in descend(parts(statement.head, statement.body)):
                if isinstance(node, Atom):
                    self._users.setdefault(_unsigned(node.signature), []).append(statement)

    def alone(self) -> Model:
        return replace(self._model, outputs=self._outputs, statements=tuple(self._shared.values()))

    def beside(self, original: Statement, varied: tuple[Statement, ...]) -> Model:
        touched, reached = self._reach(original)

        def marked(predicate: Signature) -> str:
            return predicate[0] + _MARK * (_unsigned(predicate) in reached)

        statements = []
        for statement in self.statements:
            if statement not in touched:
                statements.append(self._shared[statement])
                continue
            statements += (replace(part, rule=_ORIGINAL) for part in _with_guess(statement))
            for source in varied if statement is original else [statement]:
                statements += (replace(renamed(part, marked), rule=_VARIED) for part in _with_guess(source))
        outputs = dict(self._outputs)
        for name, output in self._outputs.items():
            if any(_unsigned(predicate) in reached for predicate in output.predicates):
                predicates = tuple((marked(predicate), predicate[1]) for predicate in output.predicates)
                outputs[name + _MARK] = replace(output, name=name + _MARK, predicates=predicates)
        return replace(self._model, outputs=outputs, statements=tuple(statements))

    def _reach(self, start: Statement) -> tuple[set[Statement], set[Signature]]:
        """The statements that must be copied, and the predicates that they define."""
        touched, pending = {start}, [start]
        reached: set[Signature] = set()
        while pending:
            for atom, _ in head_atoms(pending.pop().head):
                if not atom.negations and (predicate := _unsigned(atom.signature)) not in reached:
                    reached.add(predicate)
                    pending += (user for user in self._users[predicate] if user not in touched)
                    touched.update(self._users[predicate])
        return touched, reached


def _unsigned(predicate: Signature) -> Signature:
    return predicate[0].removeprefix("-"), predicate[1]


def _with_guess(statement: Statement) -> Iterator[Statement]:
    """A choice, as a guess that both sides offer and follow. Otherwise they would differ just by choosing."""
    head = statement.head
    if not isinstance(head, Aggregate):
        yield statement
        return
    for element in head.elements:
        if isinstance(atom := element.literal, Atom) and not atom.negations:
            guess = replace(atom, name=atom.name + _GUESS)
            yield replace(statement, head=replace(head, elements=(replace(element, literal=guess),)))
            args = tuple(Variable(f"#chosen{at}") for at in range(len(atom.args)))
            equal = (Comparison(pair, ("=",)) for pair in zip(args, atom.args, strict=True))
            body = (*statement.body, *element.condition, *equal, replace(guess, args=args))
            yield replace(statement, head=replace(atom, args=args), body=body)


def _simple_statements(statement: Statement) -> Iterator[Statement]:
    """A choice's bounds become a constraint, and a cost an atom, so that neither needs edits of its own."""
    if isinstance(head := statement.head, Cost):
        yield replace(statement, head=Atom(WEIGHT, (head.weight, head.priority, Compound("", head.terms))))
    else:
        yield from bounds_apart(statement)


class GoalAtom(NamedTuple):
    """An output has this atom, or lacks it. With no arguments, any atom is meant."""

    output: str
    args: Args | None
    holds: bool


class ContrastingCase(NamedTuple):
    """Complete facts. Where the policy leaves choices, `goal` picks out the worlds that matter."""

    facts: Facts
    goal: tuple[GoalAtom, ...] = ()


# By input and column, the values to aim for where nothing else matters, in place of the plainest.
Typical = Mapping[tuple[str, int | None], Any]


class Contrast:
    """Compares the two sides of a joint model. `shape` gives each table its blank rows."""

    def __init__(self, joint: Model, shape: Facts, budget: Budget, typical: Typical | None = None) -> None:
        self._typical = typical or {}
        engine = Engine(joint, budget)
        joint = engine.model
        self._model, self._shape, self._budget = joint, shape, budget
        posed = engine.pose(Question(outputs=tuple(joint.outputs)), shape, budget, every_cell=True)
        self._problem = problem = posed.problem  # no other query has it, so it may be added to
        self._circuit = circuit = problem.circuit
        # The problem's own list lacks what only one side reads, if the other side is always broken.
        self._variables = {
            slot: circuit.slots[slot] for slot in slots_of(joint, shape) if slot in circuit.slots
        }
        self._terms = Terms(circuit, problem.strings)
        self._outputs = [name for name in joint.outputs if name != WEIGHT and not name.endswith(_MARK)]
        # Near a boundary the variation does sums on what may be no number, which says nothing of the policy.
        faults = [
            fault for fault in problem.faults if fault.rule != _VARIED or "not a number" not in fault.text
        ]
        answered = [-self._any(problem.violations, side) for side in (_ORIGINAL, _VARIED)]
        self._faulty = [
            circuit.all([answered[side], self._any(faults, side)]) for side in (_ORIGINAL, _VARIED)
        ]
        self._world = ours, theirs = [
            circuit.all([a, -f]) for a, f in zip(answered, self._faulty, strict=True)
        ]
        differs = circuit.any([self._differs(name) for name in self._outputs])
        self._costly = circuit.all([ours, theirs, self._differs(WEIGHT)])
        self._differences = [
            circuit.all([ours, circuit.any([differs, -theirs])]),
            circuit.all([-ours, theirs]),
        ]
        self._differences = [
            difference for difference in (*self._differences, self._costly) if difference != FALSE
        ]
        self._chooses = any(
            circuit.branching[abs(root)] for root in (*self._differences, ours, *problem.risky)
        )

    def _any(self, breaks: Iterable[Break], side: int) -> int:
        return self._circuit.any(item.literal for item in breaks if item.rule in (None, side))

    def _rows(self, name: str, side: int) -> list[Row]:
        rows = self._problem.rows
        return rows.get(name + _MARK, rows[name]) if side == _VARIED else rows[name]

    def _differs(self, name: str) -> int:
        if name + _MARK not in self._problem.rows:
            return FALSE
        ours, theirs = self._rows(name, _ORIGINAL), self._rows(name, _VARIED)
        lacking = [
            self._circuit.all([row.literal, -present])
            for rows, others in ((ours, theirs), (theirs, ours))
            for row, present in zip(
                rows, membership(self._terms, others, [row.args for row in rows]), strict=True
            )
        ]
        return self._circuit.any(lacking)

    @lazy
    def _solver(self) -> Solver:
        return Solver(self._circuit, self._budget, self._problem.risky)

    def plain_case(self) -> ContrastingCase | None:
        """One with a world, and with as many `bool` outputs true as can be, for the others to start from."""
        wanted = self._world[_ORIGINAL]
        for name in self._outputs:
            more = self._circuit.all(
                [wanted, self._circuit.any(row.literal for row in self._rows(name, _ORIGINAL))]
            )
            if self._model.outputs[name].type.kind == "bool" and self._solver.exists([more]):
                wanted = more
        facts = self._facts_where(wanted, {})
        return None if facts is None else ContrastingCase(facts)

    def faulty_case(self, near: Facts) -> ContrastingCase | None:
        facts = self._facts_where(self._faulty[_ORIGINAL], near)
        return None if facts is None else ContrastingCase(facts)

    def first_to_show(self, examples: Sequence[ContrastingCase]) -> int | None:
        """The index of one of these, which have the shape, that tells the two sides apart."""
        if not (self._differences and examples):
            return None
        if self._chooses:
            return next((at for at, example in enumerate(examples) if self._tells_apart(example)), None)
        difference = self._circuit.any(self._differences)
        estimate = self._estimate(difference, self._seen(examples[0].facts)[0])
        for at, example in enumerate(examples):
            values = self._seen(example.facts)[0]
            estimate.change({node: value for node, value in values.items() if estimate.values[node] != value})
            if self._holds(difference, estimate):
                return at
        return None

    def exists(self) -> bool:
        return self._solver.exists([self._circuit.any(self._differences)])

    def find(self, near: Facts) -> ContrastingCase | None:
        """A new example, as like `near` as it can be made."""
        for difference in self._differences:
            for _ in range(_MOST_TRIES):
                if (facts := self._facts_where(difference, near)) is None:
                    break
                if not self._chooses:
                    return ContrastingCase(facts)
                found = self._with_goal(difference, facts)
                if isinstance(found, ContrastingCase):
                    return found
                difference = self._circuit.all([difference, -found])
            else:
                raise Undecidable(_UNSEEN)
        return None

    # Facts and variables

    def _seen(self, facts: Facts) -> tuple[Point, Terms]:
        strings = dict(self._problem.strings)
        point = {node: self._number(slot, facts, strings) for slot, node in self._variables.items()}
        return point, Terms(self._circuit, strings)

    def _pins(self, point: Point) -> list[int]:
        return [self._circuit.is_set_to(node, value) for node, value in point.items()]

    def _estimate(self, literal: int, point: Point) -> Estimate:
        return Estimate(
            self._circuit, point, self._budget, self._circuit.cone([literal, *self._problem.risky])
        )

    def _holds(self, literal: int, at: Estimate) -> bool:
        if at.certain(-literal):
            return False
        if at.certain(literal) and at.settles(self._problem.risky):
            return True
        return self._solver.exists([literal, *self._pins(at.values)])

    def _facts_where(self, literal: int, near: Facts) -> Facts | None:
        """Each input is moved toward `near`, or else to a plain value, as far as the literal allows."""
        if (answer := self._solver.find([literal])) is None:
            return None
        strings, variables = dict(self._problem.strings), self._variables
        aims = {slot: self._number(slot, near, strings) for slot in slots_of(self._model, self._shape)}
        wanted = [literal]
        for slot in aims:  # dates hang together, so that none could be moved alone afterwards
            if slot in variables and slot_type(self._model, slot).kind in ("date", "datetime"):
                pin = self._circuit.is_set_to(variables[slot], aims[slot])
                if nearer := self._solver.find([*wanted, pin]):
                    answer, wanted = nearer, [*wanted, pin]
        point = {node: answer.values.get(node, aims[slot]) for slot, node in variables.items()}
        case = MovingPoint(self._estimate(literal, point), partial(self._holds, literal))
        free = {variables[slot]: slot for slot in aims if slot in variables}
        for _ in range(2):  # one input may be free to move only once another has
            free = {n: s for n, s in free.items() if case.values[n] != aims[s] and not case.move(n, aims[s])}
        for node, slot in free.items():
            declared = slot_type(self._model, slot)
            if declared.kind in NUMERIC and not stands_for_none(declared, case.values[node]):
                aim = self._number(slot, {}, strings) if stands_for_none(declared, aims[slot]) else aims[slot]
                if not (declared.optional and case.move(node, aim)):
                    case.close_in(node, aim, declared.grain)
        numbers = {slot: case.values[variables[slot]] if slot in variables else aims[slot] for slot in aims}
        cells = {slot: cell_for(slot_type(self._model, slot), n, strings) for slot, n in numbers.items()}
        return with_values(self._shape, cells)

    def _number(self, slot: Slot, near: Facts, strings: dict[str, int]) -> Any:
        """The slot's value in these facts, or a plain one if they have none."""
        declared = slot_type(self._model, slot)
        rows = near.get(slot.name)
        if declared.element or (self._model.inputs[slot.name].type.element and isinstance(slot.part, tuple)):
            near = {}  # a set as a whole has no number, and its members have no order
        is_new_row = isinstance(slot.part, tuple) and isinstance(rows, tuple) and slot.part[0] >= len(rows)
        value = None if is_new_row else slot_value(near, slot)
        if value is NONE:
            return none_number(declared)
        if declared.kind == "string":
            row = slot.part[0] if isinstance(slot.part, tuple) else 0
            return strings.setdefault(f"text {row + 1}" if value is None else str(value), len(strings))
        if value is not None:
            return declared.members.index(value) if isinstance(value, str) else within_limit(value)
        column = slot.part[1] if isinstance(slot.part, tuple) else None
        if (slot.name, column) in self._typical:
            return within_limit(self._typical[slot.name, column])
        low, high = value_range(replace(declared, optional=False))
        return max(
            low,
            min({"date": _PLAIN_DAY, "datetime": _PLAIN_DAY * 86_400 * SECOND}.get(declared.kind, 0), high),
        )

    # Choices

    def _meets(self, side: int, goal: Iterable[GoalAtom], terms: Terms) -> list[int]:
        """That there is a world on this side, and each of the goal's conditions."""
        literals = [self._world[side]]
        for output, args, holds in goal:
            rows = self._rows(output, side)
            literal = (
                self._circuit.any(row.literal for row in rows)
                if args is None
                else membership(terms, rows, [args])[0]
            )
            literals.append(literal if holds else -literal)
        return literals

    def _tells_apart(self, example: ContrastingCase) -> bool:
        point, terms = self._seen(example.facts)
        pins, exists = self._pins(point), self._solver.exists
        ours, theirs = (self._meets(side, example.goal, terms) for side in (_ORIGINAL, _VARIED))
        if (possible := exists([*pins, *ours])) != exists([*pins, *theirs]):
            return True
        if exists([*pins, self._faulty[_ORIGINAL]]) != exists([*pins, self._faulty[_VARIED]]):
            return True
        # The cost is that of the best world, so it is sure to change only if it changes in every one.
        return possible and self._costly != FALSE and not exists([*pins, *ours, -self._costly])

    def _with_goal(self, difference: int, facts: Facts) -> ContrastingCase | int:
        """A goal that only one side can meet; or else a literal for the worlds that were tried in vain."""
        if self._tells_apart(ContrastingCase(facts)):
            return ContrastingCase(facts)
        point, terms = self._seen(facts)
        pins = self._pins(point)
        self._solver.load([*self._problem.output_roots, *self._world])
        answer = self._solver.find([difference, *pins])
        if answer is None:  # these facts were tried already, with their strings numbered otherwise
            raise Undecidable(_UNSEEN)
        goals = {
            s: self._described(s, answer, terms) for s in (_ORIGINAL, _VARIED) if answer.holds(self._world[s])
        }
        for side, goal in goals.items():
            world, *literals = self._meets(_VARIED if side == _ORIGINAL else _ORIGINAL, goal, terms)
            if not self._solver.exists([*pins, world, *literals]):
                kept = self._needed([*pins, world], dict(zip(goal, literals, strict=True)))
                return ContrastingCase(facts, tuple(kept))
        side, goal = next(iter(goals.items()))
        if self._tells_apart(ContrastingCase(facts, tuple(goal))):
            return ContrastingCase(facts, tuple(goal))
        return self._circuit.all([*pins, *self._meets(side, goal, terms)])

    def _needed(self, fixed: list[int], clash: dict[GoalAtom, int]) -> dict[GoalAtom, int]:
        """Few of the conditions that still clash. What is absent goes first, as it reads worst."""
        order = sorted(clash, key=lambda c: (c.holds, self._model.outputs[c.output].type.kind not in NUMERIC))
        pending = [order]
        while pending:
            group = pending.pop()
            fewer = {condition: literal for condition, literal in clash.items() if condition not in group}
            if not self._solver.exists([*fixed, *fewer.values()]):
                clash = fewer
            elif len(group) > 1:
                pending += [group[len(group) // 2 :], group[: len(group) // 2]]
        return clash

    def _described(self, side: int, answer: Answer, terms: Terms) -> list[GoalAtom]:
        """All of one world's outputs."""
        goal = []
        for name in self._outputs:
            found: dict[Args, bool] = {}
            for row in self._rows(name, side) + self._rows(name, _ORIGINAL if side == _VARIED else _VARIED):
                found.setdefault(ground_value(row.args, answer.number, terms.strings), False)
            for row in self._rows(name, side):
                if answer.holds(row.literal):
                    found[ground_value(row.args, answer.number, terms.strings)] = True
            conditions = [GoalAtom(name, args, holds) for args, holds in found.items()]
            if self._model.outputs[name].type.kind not in _LISTS:
                conditions = [c for c in conditions if c.holds] or [GoalAtom(name, None, False)]
            goal += conditions
        return goal
