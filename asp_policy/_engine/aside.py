"""What a rule leaves free once it is set aside: each atom of its head, and the numbers that it computes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from asp_policy._engine.join import Env
from asp_policy._engine.nodes import FREED, IN_FORCE, Slot
from asp_policy._engine.plans import Plan
from asp_policy._engine.program import computed_variables
from asp_policy._engine.relations import Text, Value, is_symbolic
from asp_policy._engine.terms import Terms
from asp_policy._language.clauses import (
    Between,
    Body,
    Clause,
    Goal,
    Test,
    Total,
    inner_variables,
    own_terms,
    variables,
)
from asp_policy._language.syntax import INFIMUM, SUPREMUM, Atom, Statement


def shadows_of(clause: Clause) -> list[Clause]:
    """For each atom of the head, a clause with only the goals that give the atom its instances."""
    heads = [(clause.head, clause.body)] if clause.head else []
    heads += [(option.atom, clause.body + option.condition + option.spread) for option in clause.options]
    return [Clause(clause.statement, _binders(body, atom), atom) for atom, body in heads]


def _binders(body: Body, head: Atom) -> Body:
    wanted = set(variables(head.args))
    if not wanted:
        return ()
    plan = Plan(body, frozenset())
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

    def __init__(self, terms: Terms, counts: Mapping[Statement, int]) -> None:
        self.rigid: set[int] = set()  # rules that compute in a recursion, where a number cannot be freed
        self._terms = terms
        self._counts = counts
        self._seen: set[tuple[Clause, tuple[Value, ...]]] = set()
        self._freed: Counter[tuple[Clause, tuple[Value, ...]]] = Counter()
        self._computed: dict[Clause, set[str]] = {}

    def in_force(self, rule: int) -> int:
        return self._terms.circuit.flag(Slot(IN_FORCE, rule))

    def instance(
        self, shadow: Clause, plan: Plan, env: Env, recursive: bool
    ) -> tuple[tuple[Value, ...], int] | None:
        """The arguments of a free atom, and the literal that says that it holds; None for a repeat."""
        terms, rule = self._terms, shadow.statement.rule
        assert shadow.head is not None and rule is not None
        args = tuple([terms.evaluate(term, env) for term in shadow.head.args])
        if (shadow, args) in self._seen:
            return None
        self._seen.add((shadow, args))
        if shadow not in self._computed:
            self._computed[shadow] = computed_variables(plan)
        free = [
            name
            for name in dict.fromkeys(variables(shadow.head.args))
            if self._is_free(shadow, name, env[name])
        ]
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

    def _is_free(self, shadow: Clause, name: str, value: Value) -> bool:
        is_number = type(value) is int or value in (INFIMUM, SUPREMUM)
        return is_symbolic(value) or (is_number and name in self._computed[shadow])

    def _any_like(self, value: Value, rule: int) -> Value:
        if type(value) is Text:
            return self._terms.renewed(value, FREED, rule)
        if type(value) is tuple and len(value) > 1:
            return value[0], *(
                self._any_like(part, rule) if is_symbolic(part) else part for part in value[1:]
            )
        return self._terms.circuit.number(self._terms.circuit.new_slot(FREED, rule))
