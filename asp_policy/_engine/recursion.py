"""Grounds predicates that depend on each other.

A first pass finds every atom that may hold. Clauses that read those atoms through negation, totals or
conditions take part in it only tentatively, and are added in a second pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.demands import Undecidable
from asp_policy._engine.disjunctions import tie_equal_atoms
from asp_policy._engine.grounding import Heads
from asp_policy._engine.join import Joiner
from asp_policy._engine.loops import Draft
from asp_policy._engine.nodes import FALSE, LOCAL
from asp_policy._engine.plans import Plan
from asp_policy._engine.program import Component, is_monotone
from asp_policy._engine.relations import Relation, Row, is_symbolic
from asp_policy._language.clauses import Clause, atoms_in
from asp_policy._language.syntax import Atom, Compound, Signature

if TYPE_CHECKING:
    from asp_policy._engine.grounder import Grounder

_MANY_SYMBOLS = 100  # unknown numbers and conditions, after which known inputs are grounded as constants
_RUNAWAY_SYMBOLS = 5000  # and after which unknown ones are tried value by value
_RUNAWAY_ATOMS = 20_000
_ROOMY = 300_000  # a circuit with less capacity than this belongs to a quick trial


def ground_recursion(grounder: Grounder, heads: Heads, component: Component, shadows: list[Clause]) -> None:
    joiner, rules, predicates = grounder.joiner, heads.rules, component.predicates
    relations = joiner.relations
    relations.update((predicate, Relation()) for predicate in predicates)
    joiner.cycle = joiner.growing = predicates
    late = [clause for clause in component.clauses if not is_monotone(clause, component)]
    _saturate(grounder, heads, [*component.clauses, *shadows], {*late, *shadows})
    joiner.growing, joiner.rules = frozenset(), rules
    for clause in late:
        grounder.ground(heads, clause)
    assert not heads.fresh, "the second pass of a recursion found new atoms"
    for predicate in dict.fromkeys(option.atom.signature for clause in late for option in clause.options):
        tie_equal_atoms(joiner.terms, heads, relations[predicate])
    rules.close()
    for predicate in predicates:
        rows = relations[predicate].rows
        for row in rows:
            row.literal = rules.resolve(row.literal)
            row.supports = [(rules.resolve(body), clause) for body, clause in row.supports]
        if any(row.literal == FALSE for row in rows):
            relations[predicate] = Relation(row for row in rows if row.literal != FALSE)
    joiner.cycle = frozenset()


def _saturate(grounder: Grounder, heads: Heads, clauses: list[Clause], tentative: Set[Clause]) -> None:
    joiner = grounder.joiner
    triggers: dict[Signature, list[tuple[Clause, Atom | None]]] = defaultdict(list)
    for clause in clauses:
        for goal in clause.goals:
            direct = isinstance(goal, Atom) and not clause.options
            for atom in atoms_in([goal]):
                if atom.signature in joiner.cycle and not (direct and atom.negations):
                    triggers[atom.signature].append((clause, atom if direct else None))
    inventors = [
        c for readers in triggers.values() for c, _ in readers if _invents_terms(c, grounder.plan(c))
    ]
    watch = _Watch(joiner, inventors[0], grounder.input_atoms) if inventors else None
    work: Iterable[tuple[Clause, Atom | None]] = [(clause, None) for clause in clauses]
    news: dict[Signature, Relation] = {}
    while work:
        for clause, first in work:
            joiner.rules = Draft(joiner.circuit) if clause in tentative else heads.rules
            grounder.ground(heads, clause, (first, news[first.signature]) if first else None)
        news = defaultdict(Relation)
        for predicate, row in heads.fresh:
            joiner.circuit.budget.check()
            joiner.relations[predicate].add(row)
            news[predicate].add(row)
        if watch:
            watch.see(row for _, row in heads.fresh)
        heads.fresh.clear()
        work = dict.fromkeys(trigger for predicate in news for trigger in triggers.get(predicate, ()))
    joiner.read = None


def _invents_terms(clause: Clause, plan: Plan) -> bool:
    return any(step.binds and not isinstance(step.goal, Atom) for step in plan.steps) or any(
        isinstance(arg, Compound) for atom in clause.heads for arg in atom.args
    )


class _Watch:
    """A recursion that makes up terms may be waiting for the value of an input to end it."""

    def __init__(self, joiner: Joiner, inventor: Clause, input_atoms: int) -> None:
        self._joiner = joiner
        self._rule = inventor.statement.rule
        self._input_atoms = input_atoms
        self._atoms = 0
        self._symbolic = -joiner.circuit.arithmetic
        self._asked = False
        joiner.read = set()

    def see(self, rows: Iterable[Row]) -> None:
        terms, circuit, read = self._joiner.terms, self._joiner.circuit, self._joiner.read
        if read is None:
            return
        for row in rows:
            self._atoms += 1
            self._symbolic += any(map(is_symbolic, row.args))
        symbolic = self._symbolic + circuit.arithmetic - 10 * self._input_atoms
        most = (
            _RUNAWAY_SYMBOLS if circuit.capacity is None or circuit.capacity > _ROOMY else 3 * _MANY_SYMBOLS
        )
        too_long = symbolic > most or self._atoms > _RUNAWAY_ATOMS + 4 * self._input_atoms
        if too_long or (symbolic > _MANY_SYMBOLS and not self._asked):
            self._asked = True
            slots = terms.ask_for(node for node in read if node < LOCAL)
        if too_long:
            wide = {slot: node for slot, node in slots.items() if terms.count_of(slot, node) > SMALL_RANGE}
            terms.split_on(slots)
            terms.split_on(
                {slot: n for slot, n in slots.items() if slot not in wide and not circuit.is_boolean(n)}
            )
            if wide and symbolic > most:
                raise Undecidable("recurses on an unknown number", tuple(wide), self._rule)
            self._joiner.read = None  # no input can help, so it goes on until it ends or meets a limit
