"""Grounds the heads that leave something free: disjunctions, and those of a rule that is set aside."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Literal

from asp_policy._circuit.nodes import FALSE, NUMBERS, TRUE, GroundRule
from asp_policy._ground.grounding import FORBIDS, Break, Heads
from asp_policy._ground.join import Env, Fault, Joiner
from asp_policy._ground.relations import Relation, Row, Text, Value, is_symbolic
from asp_policy._ground.terms import Terms
from asp_policy._model.clauses import (
    Between,
    Body,
    Clause,
    Goal,
    Option,
    Test,
    Total,
    inner_variables,
    own_terms,
    variables,
)
from asp_policy._model.join_plans import JoinPlan, computed_variables
from asp_policy._model.slots import FREED, IN_FORCE, SHIFT, Slot
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Atom, Statement

_Atoms = tuple[tuple[int, Row], ...]  # each is derived where its literal holds

# How rules are set aside: each by its variable, or all for good. In part, a rule can only give nothing, or
# other numbers. That is some of what it could do, in a circuit no larger than the plain one.
Manner = Literal["by switch", "for good", "in part"]


def add_disjunction(
    joiner: Joiner, heads: Heads, clause: Clause, plan: JoinPlan, env: Env, body: int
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
    joiner: Joiner, heads: Heads, option: Option, plan: JoinPlan, env: Env, faults: list[Fault]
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


def shadows_of(clause: Clause) -> list[Clause]:
    """For each atom of the head, a clause with only the goals that give the atom its instances."""
    heads = [(clause.head, clause.body)] if clause.head else []
    heads += [(option.atom, clause.body + option.condition + option.spread) for option in clause.options]
    return [Clause(clause.statement, _binders(body, atom), atom) for atom, body in heads]


def _binders(body: Body, head: Atom) -> Body:
    wanted = set(variables(head.args))
    if not wanted:
        return ()
    plan = JoinPlan(body, frozenset())
    computed = computed_variables(plan)

    def narrows(goal: Goal) -> bool:
        """Whether a goal that binds nothing is one by which grounding discards instances."""
        plain = isinstance(goal, Test | Between) or (isinstance(goal, Atom) and not goal.negations)
        return plain and computed.isdisjoint(variables(own_terms(goal)))

    goals = [step.goal for step in plan.steps if step.binds or narrows(step.goal)]
    uses = [
        set(variables(own_terms(goal)) + (inner_variables(goal) if isinstance(goal, Total) else []))
        for goal in goals
    ]
    while linked := set().union(*(names for names in uses if names & wanted)) - wanted:
        wanted |= linked
    return tuple(goal for goal, names in zip(goals, uses, strict=True) if names & wanted)


class Aside:
    """`counts` is how many atoms each statement derives while every rule is in force."""

    def __init__(self, terms: Terms, counts: Mapping[Statement, int], manner: Manner) -> None:
        self.manner = manner
        self.rigid: set[int] = set()  # rules that compute in a recursion, where a number cannot be freed
        self._terms = terms
        self._counts = counts
        self._seen: set[tuple[Clause, tuple[Value, ...]]] = set()
        self._freed: Counter[tuple[Clause, tuple[Value, ...]]] = Counter()
        self._computed: dict[Clause, set[str]] = {}

    def in_force(self, rule: int) -> int:
        return FALSE if self.manner == "for good" else self._terms.circuit.flag(Slot(IN_FORCE, rule))

    def shifted(self, clause: Clause, plan: JoinPlan, env: Env) -> Env:
        """The values for the head of an instance, for a rule that is set aside in part."""
        circuit = self._terms.circuit
        shift = circuit.number(Slot(SHIFT, clause.statement.rule))
        numbers = (name for name in self._free(clause, plan, env) if type(env[name]) in NUMBERS)
        return env | {name: circuit.weighted([(1, env[name]), (1, shift)]) for name in numbers}

    def instance(
        self, shadow: Clause, plan: JoinPlan, env: Env, recursive: bool
    ) -> tuple[tuple[Value, ...], int] | None:
        """The arguments of a free atom, and the literal that says that it holds; None for a repeat."""
        terms, rule = self._terms, shadow.statement.rule
        assert shadow.head is not None and rule is not None
        args = tuple([terms.evaluate(term, env) for term in shadow.head.args])
        if (shadow, args) in self._seen:
            return None
        self._seen.add((shadow, args))
        free = self._free(shadow, plan, env)
        if free and recursive:
            self.rigid.add(rule)
        elif free:
            key = (
                shadow,
                tuple([terms.evaluate(term, env | dict.fromkeys(free, 0)) for term in shadow.head.args]),
            )
            self._freed[key] += 1
            if self._freed[key] > self._counts.get(shadow.statement, 1):
                return None  # an instance that only other free atoms give rise to
            env = env | {name: self._any_like(env[name], rule) for name in free}
            args = tuple([terms.evaluate(term, env) for term in shadow.head.args])
        chosen = terms.circuit.flag(terms.circuit.new_slot(FREED, rule))
        return args, terms.circuit.all([-self.in_force(rule), chosen])

    def _free(self, clause: Clause, plan: JoinPlan, env: Env) -> list[str]:
        """The variables of the head that may then have any value."""
        assert clause.head is not None
        if clause not in self._computed:
            self._computed[clause] = computed_variables(plan)
        return [
            name
            for name in dict.fromkeys(variables(clause.head.args))
            if is_symbolic(value := env[name])
            or (name in self._computed[clause] and (type(value) in NUMBERS or value in (INFIMUM, SUPREMUM)))
        ]

    def _any_like(self, value: Value, rule: int) -> Value:
        if type(value) is Text:
            return self._terms.renewed(value, FREED, rule)
        if type(value) is tuple and len(value) > 1:
            return value[0], *(
                self._any_like(part, rule) if is_symbolic(part) else part for part in value[1:]
            )
        circuit = self._terms.circuit
        return circuit.number_like(value if type(value) in NUMBERS else 0, circuit.new_slot(FREED, rule))
