"""Finds facts on which a policy and a variation of it part ways."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from asp_policy._analysis.cases.joint import MARK, ORIGINAL, VARIED
from asp_policy._analysis.cases.shapes import Shape
from asp_policy._analysis.cases.variations import WEIGHT
from asp_policy._backends.solver import Answer, Solver
from asp_policy._base.caching import lazy
from asp_policy._base.limits import Budget
from asp_policy._circuit.estimate import Estimate
from asp_policy._circuit.nodes import FALSE
from asp_policy._engine import Engine, Question, Undecidable
from asp_policy._ground.grounding import Break
from asp_policy._ground.relations import Relation, Row
from asp_policy._ground.terms import Terms
from asp_policy._model.model import NUMERIC, Facts, Model
from asp_policy._model.slots import Slot, slot_type, slot_value, slots_of, value_range, with_values
from asp_policy._reason.witnesses import Args, cell_for, ground_value

_Point = dict[int, int]
_LISTS = ("bool", "set", "table", "atoms")
_PLAIN_DAY = 20_454  # 2026-01-01
_MOST_TRIES = 12  # worlds that differ only in choices that no output shows
_UNSEEN = "changes choices, but none was found that shows in the outputs"


class Condition(NamedTuple):
    """An output has this atom, or lacks it. With no arguments, any atom is meant."""

    output: str
    args: Args | None
    holds: bool


class Probe(NamedTuple):
    """Complete facts. Where the policy leaves choices, `goal` picks out the worlds that matter."""

    facts: Facts
    goal: tuple[Condition, ...] = ()


class Contrast:
    """A joint model, at one size."""

    def __init__(self, joint: Model, size: Shape, budget: Budget) -> None:
        joint, shape = size.narrowed(joint), size.blank(joint)
        self._model, self._shape, self._budget = joint, shape, budget
        posed = Engine(joint, budget).pose(
            Question(outputs=tuple(joint.outputs)), shape, budget, every_cell=True
        )
        self._problem = problem = posed.problem  # no other query has it, so it may be added to
        self._circuit = circuit = problem.circuit
        # The problem's own list lacks what only one side reads, if the other side is always broken.
        self._variables = {
            slot: circuit.slots[slot] for slot in slots_of(joint, shape) if slot in circuit.slots
        }
        self._terms = Terms(circuit, problem.strings)
        self._outputs = [name for name in joint.outputs if name != WEIGHT and not name.endswith(MARK)]
        # Near a boundary the variation does sums on what may be no number, which says nothing of the policy.
        faults = [
            fault for fault in problem.faults if fault.rule != VARIED or "not a number" not in fault.text
        ]
        answered = [-self._any(problem.violations, side) for side in (ORIGINAL, VARIED)]
        self._faulty = [circuit.all([answered[side], self._any(faults, side)]) for side in (ORIGINAL, VARIED)]
        self._world = ours, theirs = [
            circuit.all([a, -f]) for a, f in zip(answered, self._faulty, strict=True)
        ]
        differs = circuit.any([self._differs(name) for name in self._outputs])
        self._costly = circuit.all([ours, theirs, self._differs(WEIGHT)])
        self._signs = [circuit.all([ours, circuit.any([differs, -theirs])]), circuit.all([-ours, theirs])]
        self._signs = [sign for sign in (*self._signs, self._costly) if sign != FALSE]
        self._chooses = any(circuit.branching[abs(root)] for root in (*self._signs, ours, *problem.risky))

    def _any(self, breaks: Iterable[Break], side: int) -> int:
        return self._circuit.any(item.literal for item in breaks if item.rule in (None, side))

    def _rows(self, name: str, side: int) -> list[Row]:
        rows = self._problem.rows
        return rows.get(name + MARK, rows[name]) if side == VARIED else rows[name]

    def _differs(self, name: str) -> int:
        if name + MARK not in self._problem.rows:
            return FALSE
        ours, theirs = self._rows(name, ORIGINAL), self._rows(name, VARIED)
        lacking = [
            self._circuit.all([row.literal, -present])
            for rows, others in ((ours, theirs), (theirs, ours))
            for row, present in zip(
                rows, _among(self._terms, others, [row.args for row in rows]), strict=True
            )
        ]
        return self._circuit.any(lacking)

    @lazy
    def _solver(self) -> Solver:
        return Solver(self._circuit, self._budget, self._problem.risky)

    def plain_case(self) -> Probe | None:
        """One with a world, and with as many `bool` outputs true as can be, for the others to start from."""
        wanted = self._world[ORIGINAL]
        for name in self._outputs:
            more = self._circuit.all(
                [wanted, self._circuit.any(row.literal for row in self._rows(name, ORIGINAL))]
            )
            if self._model.outputs[name].type.kind == "bool" and self._solver.exists([more]):
                wanted = more
        facts = self._facts_where(wanted, {})
        return None if facts is None else Probe(facts)

    def faulty_case(self, near: Facts) -> Probe | None:
        facts = self._facts_where(self._faulty[ORIGINAL], near)
        return None if facts is None else Probe(facts)

    def first_to_show(self, probes: Sequence[Probe]) -> int | None:
        """The index of one of these, which have the shape, that tells the two sides apart."""
        if not (self._signs and probes):
            return None
        if self._chooses:
            return next((at for at, probe in enumerate(probes) if self._tells_apart(probe)), None)
        sign = self._circuit.any(self._signs)
        estimate = self._estimate(sign, self._seen(probes[0].facts)[0])
        for at, probe in enumerate(probes):
            values = self._seen(probe.facts)[0]
            estimate.change({node: value for node, value in values.items() if estimate.values[node] != value})
            if self._holds(sign, estimate):
                return at
        return None

    def exists(self) -> bool:
        return self._solver.exists([self._circuit.any(self._signs)])

    def find(self, near: Facts) -> Probe | None:
        """A new probe, as like `near` as it can be made."""
        for sign in self._signs:
            for _ in range(_MOST_TRIES):
                if (facts := self._facts_where(sign, near)) is None:
                    break
                if not self._chooses:
                    return Probe(facts)
                found = self._with_goal(sign, facts)
                if isinstance(found, Probe):
                    return found
                sign = self._circuit.all([sign, -found])
            else:
                raise Undecidable(_UNSEEN)
        return None

    # Facts and variables

    def _seen(self, facts: Facts) -> tuple[_Point, Terms]:
        strings = dict(self._problem.strings)
        point = {node: self._number(slot, facts, strings) for slot, node in self._variables.items()}
        return point, Terms(self._circuit, strings)

    def _pins(self, point: _Point) -> list[int]:
        return [self._circuit.is_set_to(node, value) for node, value in point.items()]

    def _estimate(self, literal: int, point: _Point) -> Estimate:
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
        estimate = self._estimate(literal, point)

        def move(node: int, value: int) -> bool:
            before = estimate.values[node]
            estimate.change({node: value})
            if not (kept := self._holds(literal, estimate)):
                estimate.change({node: before})
            return kept

        free = {variables[slot]: slot for slot in aims if slot in variables}
        for _ in range(2):  # one input may be free to move only once another has
            free = {n: s for n, s in free.items() if estimate.values[n] != aims[s] and not move(n, aims[s])}
        for node, slot in free.items():
            barred = aims[slot]
            while slot_type(self._model, slot).kind in NUMERIC and abs(estimate.values[node] - barred) > 1:
                middle = (estimate.values[node] + barred) // 2
                barred = barred if move(node, middle) else middle
        numbers = {
            slot: estimate.values[variables[slot]] if slot in variables else aims[slot] for slot in aims
        }
        cells = {slot: cell_for(slot_type(self._model, slot), n, strings) for slot, n in numbers.items()}
        return with_values(self._shape, cells)

    def _number(self, slot: Slot, near: Facts, strings: dict[str, int]) -> int:
        """The slot's value in these facts, or a plain one if they have none."""
        declared = slot_type(self._model, slot)
        rows = near.get(slot.name)
        is_new_row = isinstance(slot.part, tuple) and isinstance(rows, tuple) and slot.part[0] >= len(rows)
        value = None if is_new_row else slot_value(near, slot)
        if declared.kind == "string":
            row = slot.part[0] if isinstance(slot.part, tuple) else 0
            return strings.setdefault(f"text {row + 1}" if value is None else str(value), len(strings))
        if value is not None:
            return declared.members.index(value) if isinstance(value, str) else int(value)
        low, high = value_range(declared)
        return max(
            low, min({"date": _PLAIN_DAY, "datetime": _PLAIN_DAY * 86_400}.get(declared.kind, 0), high)
        )

    # Choices

    def _meets(self, side: int, goal: Iterable[Condition], terms: Terms) -> list[int]:
        """That there is a world on this side, and each of the goal's conditions."""
        literals = [self._world[side]]
        for output, args, holds in goal:
            rows = self._rows(output, side)
            literal = (
                self._circuit.any(row.literal for row in rows)
                if args is None
                else _among(terms, rows, [args])[0]
            )
            literals.append(literal if holds else -literal)
        return literals

    def _tells_apart(self, probe: Probe) -> bool:
        point, terms = self._seen(probe.facts)
        pins, exists = self._pins(point), self._solver.exists
        ours, theirs = (self._meets(side, probe.goal, terms) for side in (ORIGINAL, VARIED))
        if (possible := exists([*pins, *ours])) != exists([*pins, *theirs]):
            return True
        if exists([*pins, self._faulty[ORIGINAL]]) != exists([*pins, self._faulty[VARIED]]):
            return True
        # The cost is that of the best world, so it is sure to change only if it changes in every one.
        return possible and self._costly != FALSE and not exists([*pins, *ours, -self._costly])

    def _with_goal(self, sign: int, facts: Facts) -> Probe | int:
        """A goal that only one side can meet; or else a literal for the worlds that were tried in vain."""
        if self._tells_apart(Probe(facts)):
            return Probe(facts)
        point, terms = self._seen(facts)
        pins = self._pins(point)
        self._solver.load([*self._problem.output_roots, *self._world])
        answer = self._solver.find([sign, *pins])
        if answer is None:  # these facts were tried already, with their strings numbered otherwise
            raise Undecidable(_UNSEEN)
        goals = {
            s: self._described(s, answer, terms) for s in (ORIGINAL, VARIED) if answer.holds(self._world[s])
        }
        for side, goal in goals.items():
            world, *literals = self._meets(VARIED if side == ORIGINAL else ORIGINAL, goal, terms)
            if not self._solver.exists([*pins, world, *literals]):
                kept = self._needed([*pins, world], dict(zip(goal, literals, strict=True)))
                return Probe(facts, tuple(kept))
        side, goal = next(iter(goals.items()))
        if self._tells_apart(Probe(facts, tuple(goal))):
            return Probe(facts, tuple(goal))
        return self._circuit.all([*pins, *self._meets(side, goal, terms)])

    def _needed(self, fixed: list[int], clash: dict[Condition, int]) -> dict[Condition, int]:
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

    def _described(self, side: int, answer: Answer, terms: Terms) -> list[Condition]:
        """All of one world's outputs."""
        goal = []
        for name in self._outputs:
            found: dict[Args, bool] = {}
            for row in self._rows(name, side) + self._rows(name, ORIGINAL if side == VARIED else VARIED):
                found.setdefault(ground_value(row.args, answer.number, terms.strings), False)
            for row in self._rows(name, side):
                if answer.holds(row.literal):
                    found[ground_value(row.args, answer.number, terms.strings)] = True
            conditions = [Condition(name, args, holds) for args, holds in found.items()]
            if self._model.outputs[name].type.kind not in _LISTS:
                conditions = [c for c in conditions if c.holds] or [Condition(name, None, False)]
            goal += conditions
        return goal


def _among(terms: Terms, rows: list[Row], atoms: list[Args]) -> list[int]:
    """For each of the atoms, whether one of the rows that hold is that atom."""
    relations: dict[int, Relation] = {}
    for row in rows:
        relations.setdefault(len(row.args), Relation()).add(row)
    matches = (terms.matching(relations.get(len(args), Relation()), args) for args in atoms)
    return [
        terms.circuit.any([terms.circuit.all([r.literal, same]) for r, same in found]) for found in matches
    ]
