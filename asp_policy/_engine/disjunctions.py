"""Grounds disjunctive heads."""

from __future__ import annotations

from asp_policy._engine.faults import FORBIDS, Break
from asp_policy._engine.grounding import Heads
from asp_policy._engine.join import Env, Fault, Joiner
from asp_policy._engine.nodes import FALSE, TRUE, GroundRule
from asp_policy._engine.plans import Plan
from asp_policy._engine.relations import Relation, Row
from asp_policy._engine.terms import Terms
from asp_policy._language.clauses import Clause, Option

_Atoms = tuple[tuple[int, Row], ...]  # each is derived where its literal holds


def add_disjunction(
    joiner: Joiner, heads: Heads, clause: Clause, plan: Plan, env: Env, body: int
) -> list[Fault]:
    """Adds one instance, and returns the faults of its head. A tentative pass only finds the atoms."""
    rules, rule = heads.rules, clause.statement.rule
    faults: list[Fault] = []
    sides = [
        side for option in clause.options for side in _sides(joiner, heads, option, plan, env, faults).items()
    ]
    if joiner.rules is not rules:
        return []
    disjuncts = []
    for atoms, premises in sides:
        premise = rules.any(premises)
        for _, row in atoms:
            row.supports.append((body, clause))
        if premise == TRUE and len(atoms) == 1 and atoms[0][0] == TRUE:
            disjuncts.append(atoms[0][1].literal)
        elif premise != FALSE:
            disjuncts.append(_conditional(joiner, heads, premise, atoms, rule))
    if not disjuncts:
        heads.violations.append(Break(body, rule, FORBIDS))
    elif TRUE not in disjuncts:
        rules.add(GroundRule(tuple(disjuncts), (body,)))
    return [(rules.all([body, when]), why) for when, why in faults]


def _sides(
    joiner: Joiner, heads: Heads, option: Option, plan: Plan, env: Env, faults: list[Fault]
) -> dict[_Atoms, list[int]]:
    """As in clingo, the instances of a condition that give the same atoms are one side of the disjunction."""
    rules = joiner.rules
    condition = plan.inner(option.condition, plan.known)
    spread = plan.inner(option.spread, condition.known)
    sides: dict[_Atoms, list[int]] = {}
    for guards in joiner.join(condition, env, faults):
        premise = rules.all(guards)
        undefined: list[Fault] = []
        atoms = []
        for more in joiner.join(spread, env, undefined):
            args = tuple([joiner.terms.evaluate(term, env) for term in option.atom.args])
            row = heads.row(option.atom.signature, args)
            heads.atom(row)
            atoms.append((rules.all(more), row))
        faults += [(rules.all([premise, when]), why) for when, why in undefined]
        joiner.circuit.grow(1)
        sides.setdefault(tuple(atoms), []).append(premise)
    return sides


def _conditional(joiner: Joiner, heads: Heads, premise: int, atoms: _Atoms, rule: int | None) -> int:
    """An atom that holds exactly where the premise and the atoms do, and that can stand in a head."""
    rules = heads.rules
    whole = rules.atom()
    for when, row in atoms:
        if row.literal != TRUE:
            rules.add(GroundRule((row.literal,), (whole, premise, when)))
    satisfied = joiner.implication(
        premise, rules.all([rules.any([-when, row.literal]) for when, row in atoms])
    )
    rules.add(GroundRule((whole,), (satisfied, rules.negate(rules.negate(premise)))))
    heads.violations.append(Break(rules.all([whole, rules.negate(premise)]), rule, FORBIDS))
    return whole


def tie_equal_atoms(terms: Terms, heads: Heads, relation: Relation) -> None:
    """A disjunction is minimal among atoms, so two rows that are the same atom must hold together."""
    for row in relation.rows:
        for other, same in terms.matching(relation, row.args) if row.literal != TRUE else ():
            if other is not row:
                heads.rules.add(GroundRule((row.literal,), (other.literal, same)))
