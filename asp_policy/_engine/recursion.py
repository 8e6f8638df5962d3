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
from asp_policy._engine.loops import Draft
from asp_policy._engine.nodes import FALSE, LOCAL
from asp_policy._engine.plans import Plan
from asp_policy._engine.program import Component, is_monotone
from asp_policy._engine.relations import Relation
from asp_policy._engine.terms import Terms
from asp_policy._language.clauses import Clause, atoms_in
from asp_policy._language.syntax import Atom, Compound, Signature

if TYPE_CHECKING:
    from asp_policy._engine.grounder import Grounder

_RUNAWAY_ATOMS = 20_000  # a recursion that makes up this many atoms may be waiting for an input to stop it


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
    joiner.read = set() if inventors else None
    room = _RUNAWAY_ATOMS + 4 * grounder.input_atoms
    start = len(joiner.circuit.nodes)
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
        room -= len(heads.fresh)
        heads.fresh.clear()
        if room < 0 and joiner.read is not None:
            symbolic = len(joiner.circuit.nodes) - start > _RUNAWAY_ATOMS // 2
            _runaway(joiner.terms, joiner.read, inventors[0], symbolic)
            joiner.read = None
        work = dict.fromkeys(trigger for predicate in news for trigger in triggers.get(predicate, ()))
    joiner.read = None


def _invents_terms(clause: Clause, plan: Plan) -> bool:
    return any(step.binds and not isinstance(step.goal, Atom) for step in plan.steps) or any(
        isinstance(arg, Compound) for atom in clause.heads for arg in atom.args
    )


def _runaway(terms: Terms, read: set[int], inventor: Clause, symbolic: bool) -> None:
    """Values for the inputs that a recursion reads may be what ends it. If none can, it goes on."""
    circuit = terms.circuit
    slots = terms.ask_for(node for node in read if node < LOCAL)
    wide = {slot: n for slot, n in slots.items() if circuit.high[n] - circuit.low[n] > SMALL_RANGE}
    terms.split_on(slots)
    terms.split_on({slot: n for slot, n in slots.items() if slot not in wide and not circuit.is_boolean(n)})
    if wide and symbolic:
        raise Undecidable("recurses on an unknown number", tuple(wide), inventor.statement.rule)
