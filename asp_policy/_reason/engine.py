"""Grounds a policy as seldom as it can, and poses questions to the result."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from copy import copy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import ceil, floor
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from asp_policy._base.caching import Cache, lazy
from asp_policy._base.errors import error
from asp_policy._base.limits import Budget, budget_for, collector_paused
from asp_policy._circuit.circuit import Circuit, NeedsValues, TooLarge, Undecidable
from asp_policy._ground.grounder import Grounder
from asp_policy._ground.grounding import Grounding
from asp_policy._ground.heads import Manner
from asp_policy._ground.terms import Terms, variable
from asp_policy._model.facts import FactReader
from asp_policy._model.formula import All, Compare, Formula
from asp_policy._model.model import NONE, Facts, Model, Type, Value, require_filled
from asp_policy._model.program import Program
from asp_policy._model.slots import (
    DATA_ROW,
    LENGTH,
    Slot,
    blank_tables,
    decoded,
    none_number,
    slot_type,
    slot_value,
    value_range,
    with_values,
)
from asp_policy._reason.problem import Problem, Question
from asp_policy._reason.view import View
from asp_policy._syntax.tree import Signature

if TYPE_CHECKING:
    from asp_policy._demand.database import Database
    from asp_policy._demand.slicing import Slice
    from asp_policy._model.tables import Table

_NARROW = 3000  # atoms and instances in a slice of the data, for an explanation or a trial
_SLICED_PER_MB = 400
FEW_ROWS = 40  # tables up to this size are grounded once for each shape; larger ones with their cells
_CACHED_UNITS_PER_MB = 1500
_MOST_KEYS_TRIED = 2

_T = TypeVar("_T")
_Source = tuple[int, Slot, dict[str, int] | None, Type]  # an input's variable, with its members' numbers


def windows(model: Model, given: Formula | None) -> dict[Slot, tuple[int, int]]:
    found: dict[Slot, tuple[int, int]] = {}
    pending = [given]
    while pending:
        part = pending.pop()
        if isinstance(part, All):
            pending += part.parts
        elif isinstance(part, Compare) and isinstance(part.right, int | Fraction) and part.op != "!=":
            slot, declared = Slot(part.left.name), model.inputs[part.left.name].type
            if declared.kind == "rational":
                continue
            low, high = found.get(slot) or value_range(declared)
            bound = declared.as_cell(part.right)
            if part.op[0] != "<":
                low = max(low, floor(bound) + 1 if part.op == ">" else ceil(bound))
            if part.op[0] != ">":
                high = min(high, ceil(bound) - 1 if part.op == "<" else floor(bound))
            found[slot] = low, high
    return {slot: (low, high) for slot, (low, high) in found.items() if low <= high}


class Setup(NamedTuple):
    """All that a grounding depends on. Which one serves a query follows from that query alone."""

    fixed: tuple[tuple[str, Value], ...] = ()  # what is grounded as constants, and each table's rows
    unknown: tuple[
        tuple[Slot, tuple[int, int]], ...
    ] = ()  # those that would be, were they known; their ranges
    split: tuple[Slot, ...] = ()  # of those, the ones that are grounded once for each value
    only: frozenset[Signature] | None = None
    aside: Manner | None = None
    costs: bool = False
    room: int | None = None  # for a trial that is only worth so much: the size at which it gives up
    trial: bool = False  # known cells are variables; if that grows too large, they become constants
    slice: Slice | None = None  # of the data, for the inputs that are fixed


class Posed(NamedTuple):
    problem: Problem
    grounding: Grounding
    fixed: Facts
    sources: list[_Source]  # see `_sources`
    setup: Setup


class Engine:
    """A policy that is ready for questions. Threads may share it.

    Features use the members down to `needed`. The rest deal in circuits, and are for the queries.
    """

    def __init__(self, policy: Model | Program, budget: Budget, compiled: bool = False) -> None:
        with collector_paused():
            self.program = policy if isinstance(policy, Program) else Program(policy, budget)
        self.model = self.program.model
        self.compiled = compiled  # whether queries may run as generated code
        self.memory_mb = budget.memory_mb
        self._cache = Cache(256, budget.memory_mb * _CACHED_UNITS_PER_MB)
        self._lasting = Cache(256, 0)  # for what depends on no state of the data
        self.has_data = bool(self.model.data or self.program.long_backgrounds)

    def with_data(self, filled: Mapping[str, Table]) -> Engine:
        """The same policy over other rows. This engine keeps its own, and so do the queries under way."""
        engine = object.__new__(Engine)
        engine.program = self.program.with_data(filled)
        engine.model, engine.has_data = engine.program.model, True
        engine.compiled, engine.memory_mb, engine._lasting = self.compiled, self.memory_mb, self._lasting
        engine._cache = Cache(256, self.memory_mb * _CACHED_UNITS_PER_MB)
        return engine

    @lazy
    def database(self) -> Database:
        from asp_policy._demand.database import Database
        from asp_policy._demand.rule_base import RuleBase

        return Database(self._lasting.kept("rules", lambda: RuleBase(self.program)), self.model)

    def budget(self, timeout: float | None = None) -> Budget:
        return budget_for(timeout, self.memory_mb)

    @lazy
    def reader(self) -> FactReader:
        return self._lasting.kept("reader", lambda: FactReader(replace(self.model, filled={})))

    def question(
        self, claim: str | None, given: str | None = None, outputs: tuple[str, ...] = ()
    ) -> Question:
        """The same texts give the same object, under which warm solvers are kept. No claim is no goal."""

        def parsed() -> Question:
            if claim is None and given is None:  # then no parser is imported
                return Question(None, None, outputs)
            from asp_policy._model.claims import parse_claim

            formula = None if claim is None else parse_claim(claim, self.model)
            known = None if given is None else parse_claim(given, self.model, inputs_only=True)
            return Question(formula, known, outputs)

        if isinstance(claim, str | None) and isinstance(given, str | None):
            return self._lasting.kept((claim, given, outputs), parsed)
        return parsed()  # which says what is wrong

    def claim(self, claim: str, given: str | None = None) -> Question:
        """A question that must have a claim, since having none would be valid."""
        if claim is None:
            raise error("usage", "a claim is needed, not None")
        return self.question(claim, given)

    def remembered(self, key: Hashable, make: Callable[[], _T]) -> _T:
        """Keeps something small that depends only on the policy and on this state of its data."""
        return self._cache.kept(key, make)

    def with_outputs(self, question: Question) -> Question:
        """The same question, wanting every output too."""
        return self.remembered(
            ("outputs", question), lambda: replace(question, outputs=tuple(self.model.outputs))
        )

    def needed(self, names: list[str]) -> frozenset[Signature]:
        return self._lasting.kept(("needed", tuple(names)), lambda: self.program.needed_for(names))

    def view(self, question: Question, facts: Facts, budget: Budget) -> View:
        return self.seen(self.pose(question, facts, budget), facts, budget)

    def seen(self, posed: Posed, facts: Facts, budget: Budget) -> View:
        values, strings = _values(posed.sources, posed.problem.strings, facts)
        if posed.setup.slice and posed.setup.aside:
            values |= {node: 1 for slot, node in posed.problem.variables.items() if slot.name == DATA_ROW}
        return View(posed.problem, values, strings, budget)

    def values_in(self, grounding: Grounding, facts: Facts) -> tuple[dict[int, int], dict[str, int]]:
        return _values(self._sources(grounding.circuit.slots), grounding.strings, facts)

    def pose(
        self,
        question: Question,
        facts: Facts,
        budget: Budget,
        *,
        every_cell: bool = False,
        aside: Manner | None = None,
        room: int | None = None,
        only: frozenset[Signature] | None = None,
    ) -> Posed:
        """`every_cell` is for explaining: a large table's cells are variables, and no rule is left out."""
        if question.costs:  # a search repays a ground program that is cut to its facts
            setup = Setup(
                tuple((name, facts[name]) for name in self.model.inputs if name in facts), costs=True
            )
        else:
            setup = self._first_setup(facts, every_cell, aside)
        if room:
            setup = setup._replace(room=room)
        if only is not None:
            setup = setup._replace(only=only)
        if self.has_data:
            setup = self._sliced(setup, question, facts, budget, every_cell)
        posed: Posed | None = self._cache.get((setup, question))
        return posed or self._posed(*self.ground(setup, facts, question, budget), question, budget)

    def is_wide(self, question: Question, facts: Facts, budget: Budget) -> bool:
        """Whether many rows of the data may matter."""
        try:
            self._sliced(Setup(room=_NARROW), question, facts, budget, False)
        except Undecidable:
            return True
        return False

    def _sliced(
        self, setup: Setup, question: Question, facts: Facts, budget: Budget, with_rules: bool
    ) -> Setup:
        """The facts that pick rows of the data become constants, and only those rows are grounded."""
        from asp_policy._demand.slicing import Demand, TooWide

        model, needed = self.model, self.needed(question.names)
        require_filled(model, needed)
        keys = self.database.rules.key_facts(facts, needed)
        if not (keys or model.data):
            return setup
        unknown = self.database.rules.unknown_keys(facts, needed)
        room = (
            _NARROW
            if with_rules or setup.room
            else budget.memory_mb * _SLICED_PER_MB // (4 if unknown else 1)
        )
        name = question, tuple(keys.items()), with_rules, room
        if (found := self._cache.get(name)) is None:
            asked = (
                Demand(p) for n in question.names if n in model.outputs for p in model.outputs[n].predicates
            )
            try:
                found = self.database.slice(
                    keys, asked, needed, budget, costs=setup.costs, with_rules=with_rules, room=room
                )
            except TooWide:
                raise Undecidable("reads more rows of the data than the limit allows", unknown) from None
            except RecursionError:  # a very long chain of rules, which the grounder takes step by step
                return setup._replace(only=needed)
            self._cache.put(name, found, found.size)
        fixed = dict(setup.fixed)
        fixed |= {name: value for name, value in keys.items() if fixed.get(name) != facts[name]}
        return setup._replace(fixed=tuple(fixed.items()), only=needed, slice=found)

    def _posed(self, setup: Setup, grounding: Grounding, question: Question, budget: Budget) -> Posed:
        if (posed := self._cache.get((setup, question))) is None:
            problem = Problem.posed(grounding, question, budget)
            posed = Posed(problem, grounding, dict(setup.fixed), self._sources(problem.variables), setup)
            self._cache.put((setup, question), posed, problem.circuit.size + grounding.circuit.size // 2)
        return posed  # type: ignore[no-any-return]

    def pose_for_any(
        self, question: Question, lengths: Mapping[str, range], budget: Budget, room: int
    ) -> Problem | None:
        """A problem that serves all facts with tables of these lengths. None if the facts shape it."""
        if self.has_data:
            return None
        blank = blank_tables(self.model, {name: some[-1] for name, some in lengths.items()})
        unknown = [(Slot(LENGTH, name), (some[0], some[-1])) for name, some in lengths.items() if some[1:]]
        first = self._first_setup(blank, True, None)._replace(unknown=tuple(unknown))
        if first != self._first_setup(blank, False, None):
            first = first._replace(room=room)
        if not isinstance(grounding := self._outcome(first, budget), Grounding):
            if (needed := self.needed(question.names)) >= self.program.reads.keys():
                return None
            grounding = self._outcome(first := first._replace(only=needed), budget)
        if isinstance(grounding, Grounding):
            return self._posed(first, grounding, question, budget).problem
        return None

    def pose_freed(self, question: Question, facts: Facts, budget: Budget) -> Grounding:
        """With every rule set aside, which shows the atoms that each may then give."""
        setup = self._first_setup(facts, True, "for good")
        setup = self._sliced(setup, question, facts, budget, True) if self.has_data else setup
        return self.ground(setup, facts, question, budget)[1]

    def _first_setup(self, facts: Facts, every_cell: bool, aside: Manner | None) -> Setup:
        if not self.program.tables:
            return Setup(aside=aside) if aside else _GENERAL
        tables: list[tuple[str, Any]] = [(name, facts[name]) for name in self.program.tables if name in facts]
        if not every_cell and sum(len(rows) for _, rows in tables) > FEW_ROWS:
            return Setup(tuple(tables), aside=aside)
        shapes = tuple((name, ((None,) * len(rows[0]),) * len(rows) if rows else ()) for name, rows in tables)
        return Setup(shapes, aside=aside, trial=any(rows for _, rows in tables))

    def ground(
        self, setup: Setup, facts: Facts, question: Question, budget: Budget
    ) -> tuple[Setup, Grounding]:
        while not isinstance(outcome := self._outcome(setup, budget), Grounding):
            if (
                setup.only is None
                and not (needed := self.needed(question.names)) >= self.program.reads.keys()
            ):
                setup = setup._replace(only=needed)  # the trouble may lie in a part that does not matter
            elif isinstance(outcome, NeedsValues):
                setup = self._with_values(setup, outcome, facts, question)
            elif isinstance(outcome, TooLarge) and setup.trial:
                setup = self._with_cells(setup, facts, budget)
            elif isinstance(outcome, Undecidable):
                raise Undecidable(outcome.text, outcome.slots, outcome.rule)
            else:
                raise Undecidable("grows too large for this trial")
        return setup, outcome

    def _with_cells(self, setup: Setup, facts: Facts, budget: Budget) -> Setup:
        """Rows that are matched with each other need a known key. It is likely the most varied column."""
        tables: dict[str, Any] = {name: facts[name] for name in self.program.tables if name in facts}
        variety = {
            (name, at): len(set(column))
            for name, rows in tables.items()
            for at, column in enumerate(zip(*rows, strict=True))
        }
        for name, at in sorted(variety, key=lambda column: -variety[column])[:_MOST_KEYS_TRIED]:
            cells = {Slot(name, (number, at)): row[at] for number, row in enumerate(tables[name])}
            keyed = setup._replace(fixed=tuple(with_values(dict(setup.fixed), cells).items()))
            if isinstance(self._outcome(keyed, budget), Grounding):
                return keyed
        return setup._replace(fixed=tuple((dict(setup.fixed) | tables).items()), trial=False)

    def _with_values(self, setup: Setup, need: NeedsValues, facts: Facts, question: Question) -> Setup:
        if need.split:
            return setup._replace(split=setup.split + need.slots)
        known = {slot: value for slot in need.slots if (value := slot_value(facts, slot)) is not None}
        cells = {slot: value for slot, value in known.items() if isinstance(slot.part, tuple)}
        fixed = with_values(dict(setup.fixed), cells) | {
            s.name: facts[s.name] for s in known if s not in cells
        }
        narrowed = windows(self.model, question.given)
        ranges = [
            (s, narrowed.get(s) or value_range(slot_type(self.model, s)))
            for s in need.slots
            if s not in known
        ]
        return setup._replace(fixed=tuple(fixed.items()), unknown=setup.unknown + tuple(ranges))

    def _outcome(self, setup: Setup, budget: Budget) -> Grounding | Exception:
        outcome: Grounding | Exception | None = self._cache.get(setup)
        if outcome is None:
            try:
                outcome = self._attempt(setup, budget)
            except (NeedsValues, TooLarge, Undecidable) as obstacle:
                outcome = copy(obstacle)  # without the traceback, which holds the whole attempt
            cells = sum(
                len(rows) * len(rows[0]) for _, rows in setup.fixed if isinstance(rows, tuple) and rows
            )
            self._cache.put(setup, outcome, outcome.circuit.size if isinstance(outcome, Grounding) else cells)
        return outcome

    @collector_paused()
    def _attempt(self, setup: Setup, budget: Budget) -> Grounding | Exception:
        fixed, unknown = dict(setup.fixed), dict(setup.unknown)
        capacity, counts = setup.room, None
        if setup.trial and not capacity:
            capacity = 400_000 + 200 * sum(len(rows) for rows in fixed.values() if isinstance(rows, tuple))
        if setup.aside:
            base = self._outcome(setup._replace(aside=None), budget)
            if not isinstance(base, Grounding):
                return base
            capacity, counts = 400_000 + 20 * base.circuit.size, base.counts
        grounding = Grounding(Circuit(budget, capacity), slice=setup.slice)
        circuit = grounding.circuit
        types = [slot_type(self.model, slot) for slot in setup.split]
        for slot, kind in zip(setup.split, types, strict=True):
            variable(Terms(circuit, grounding.strings), slot, kind)
        for numbers in product(*(range(unknown[slot][0], unknown[slot][1] + 1) for slot in setup.split)):
            chosen = list(zip(setup.split, types, numbers, strict=True))
            case = circuit.all([circuit.is_set_to(circuit.slots[slot], number) for slot, _, number in chosen])
            values = {slot: decoded(kind, number) for slot, kind, number in chosen}
            grounder = self._grounder(grounding, unknown, counts, case, setup.aside)
            grounder.run(fixed, values, setup.only, setup.costs)
        return grounding

    def _grounder(self, grounding: Grounding, *arguments: Any) -> Grounder:
        return Grounder(self.program, grounding, *arguments)

    def _sources(self, variables: dict[Slot, int]) -> list[_Source]:
        sources = []
        for slot, node in variables.items():
            if slot.name in self.model.inputs:
                declared = slot_type(self.model, slot)
                members = {member: index for index, member in enumerate(declared.members)}
                sources.append((node, slot, members or None, declared))
        return sources


_GENERAL = Setup()


def _values(
    sources: list[_Source], strings: dict[str, int], facts: Facts
) -> tuple[dict[int, int], dict[str, int]]:
    values: dict[int, Any] = {}
    own = strings
    for node, slot, members, declared in sources:
        value = facts.get(slot[0]) if slot[1] is None else slot_value(facts, slot)
        if type(value) is str:
            if members is None and value not in own:
                own = dict(own) if own is strings else own
                own[value] = len(own)
            values[node] = (members or own)[value]
        elif value is NONE:
            values[node] = none_number(declared)
        elif value is not None:
            values[node] = int(value) if type(value) is bool else value
    return values, own
