"""A ground program, and the atoms of the component that is being added to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.faults import Break
from asp_policy._engine.join import Env
from asp_policy._engine.loops import Rules
from asp_policy._engine.nodes import FALSE, TRUE, GroundRule
from asp_policy._engine.plans import Plan
from asp_policy._engine.relations import Many, Row, Value, is_symbolic
from asp_policy._language.clauses import Clause
from asp_policy._language.syntax import Signature, Statement


class Instance(NamedTuple):
    """A ground instance of a rule, kept so that an explanation can show its values."""

    clause: Clause
    plan: Plan
    env: Env
    guards: list[int]  # one for each step of the plan, and last the case that it belongs to


@dataclass(eq=False)
class Grounding:
    """Nothing changes it once it is built, so threads share it."""

    circuit: Circuit
    strings: dict[str, int] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))  # of inputs and outputs
    excluded: list[Break] = field(default_factory=list)  # cases that a `domain` constraint rules out
    violations: list[Break] = field(default_factory=list)
    faults: list[Break] = field(default_factory=list)
    instances: dict[int, list[Instance]] = field(default_factory=lambda: defaultdict(list))  # by rule
    counts: Counter[Statement] = field(default_factory=Counter)  # of each statement's instances
    rigid: set[int] = field(default_factory=set)  # see `Aside.rigid`


class Heads:
    """What one component derives. In a recursion, its literals are those of `rules` until they close."""

    def __init__(self, rules: Rules, recursive: bool) -> None:
        self.rules = rules
        self.recursive = recursive
        self.found: dict[Signature, dict[tuple[Value, ...], Row]] = defaultdict(dict)
        self.fresh: list[tuple[Signature, Row]] = []  # a recursion's atoms that are not yet joined
        self.violations: list[Break] = []
        self.faults: list[Break] = []
        self.instances: list[Instance] = []

    def row(self, predicate: Signature, args: tuple[Value, ...], guards: Iterable[int] = ()) -> Row:
        row = self.found[predicate].get(args)
        if row is None:
            self.rules.circuit.grow(3 + len(args) // 2)
            row = self.found[predicate][args] = Row(args)
            if self.recursive:
                self.fresh.append((predicate, row))
        if type(guards) is Many and any(map(is_symbolic, args)):
            row.many = True
        return row

    def derive(self, clause: Clause, row: Row, body: int) -> None:
        if row.literal == TRUE:
            return
        self.rules.circuit.grow(1)
        row.supports.append((body, clause))
        certain = body == TRUE and not clause.choice
        if self.recursive and (row.literal != FALSE or not certain):
            self.rules.add(GroundRule((self.atom(row),), (body,), clause.choice))
        if certain:
            row.literal = TRUE

    def atom(self, row: Row) -> int:
        if row.literal == FALSE:
            row.literal = self.rules.atom()
        return row.literal
