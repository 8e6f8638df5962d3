"""Finds the instances of a body: bindings of its variables, each with the literals that it depends on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from itertools import product
from typing import Any, TypeAlias

from asp_policy._engine.aggregates import total_instances
from asp_policy._engine.conditions import SMALL_RANGE
from asp_policy._engine.loops import Rules
from asp_policy._engine.nodes import FALSE, LOCAL, TRUE, GroundRule, Linear
from asp_policy._engine.plans import Plan, Step
from asp_policy._engine.relations import Many, Pick, Relation, Row, Value
from asp_policy._engine.terms import DIVIDES_BY_ZERO, Terms, Undefined, symbolic_nodes
from asp_policy._language.binding import linear_form
from asp_policy._language.clauses import Between, Forall, Test, Total, variables
from asp_policy._language.syntax import Atom, Compound, Constant, Operation, Signature, Term, Variable

Env: TypeAlias = dict[str, Value]
Fault: TypeAlias = tuple[int, str]  # when an operation is undefined, and what the rule does then
Outcomes: TypeAlias = Iterator[int | Fault]  # a step yields its faults before it binds anything

_SHORT_RANGE = 64  # a range with an unknown end is grounded once for all values up to this length
_EMPTY = Relation()


class Joiner:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.circuit = terms.circuit
        self.relations: dict[Signature, Relation] = {}
        self.rules = Rules(terms.circuit)
        self.cycle: Set[Signature] = frozenset()  # the predicates of the recursion that is being grounded
        self.growing: Set[Signature] = frozenset()  # the same, until all their atoms are found
        # The literals of matches that stand for many, each with its row's literal and its first new node.
        self._plural: dict[int, tuple[int, int]] = {}
        self.read: set[int] | None = None  # if set, collects the nodes that the instances depend on
        self.forgiving = False  # for a rule that is set aside, an undefined result is as good as any
        self._ticks = 0

    def join(
        self, plan: Plan, env: Env, faults: list[Fault], first: Relation | None = None
    ) -> Iterator[list[int]]:
        """Yields each instance's literals, one for each step, with its bindings in `env`. Both are reused."""
        steps, runners = plan.steps, _RUNNERS
        guards: list[int] = []
        if not steps:
            yield guards
            return
        step = steps[0]
        stack = [
            self._matches(step, env, first) if first else runners[type(step.goal)](self, plan, step, env)
        ]
        while stack:
            guard = next(stack[-1], None)
            if guard is None:
                stack.pop()
                continue
            depth = len(stack)
            self._ticks += 1
            if not self._ticks & 255:
                self.circuit.budget.check()
            if isinstance(guard, tuple):
                self._fault(
                    plan.after(depth - 1), dict(env), [*guards[: depth - 1], guard[0]], guard[1], faults
                )
            elif guard != FALSE:
                guards[depth - 1 :] = (guard,)
                if depth == len(steps):
                    yield self._apart(steps, guards) if self._plural else guards
                else:
                    step = steps[depth]
                    stack.append(runners[type(step.goal)](self, plan, step, env))

    def _apart(self, steps: list[Step], guards: list[int]) -> list[int]:
        """Each instance over an omitted table may come from its own row, so it holds or not by itself."""
        many = {
            at: self._plural[guard]
            for at, (step, guard) in enumerate(zip(steps, guards, strict=True))
            if guard in self._plural and step.binds and isinstance(step.goal, Atom)
        }
        if not many:
            return guards
        first = min(start for _, start in many.values())
        return Many(
            self.circuit.all([many[at][0], self.terms.some_row()])
            if at in many
            else guard
            if abs(guard) < first
            else TRUE
            for at, guard in enumerate(guards)
        )

    def _fault(self, rest: Plan, env: Env, guards: list[int], why: str, faults: list[Fault]) -> None:
        """An undefined operation is a fault where the literals that do not need its result hold."""
        later: list[Fault] = []
        bodies = [self.rules.all(more) for more in self.join(rest, env, later)]
        literal = self.rules.all([*guards, self.rules.any(bodies + [literal for literal, _ in later])])
        if literal != FALSE:
            self.circuit.grow(1)
            faults.append((literal, why))

    def unsure(self) -> int:
        """A literal that may or may not hold, for as long as a recursion's atoms are being found."""
        return self.rules.atom()

    # Atoms

    def _atom(self, plan: Plan, step: Step, env: Env) -> Outcomes:
        atom = step.goal
        assert isinstance(atom, Atom)
        matches = self._matches(step, env, self.relations.get(atom.signature, _EMPTY))
        if step.binds:
            return matches
        found = []
        for literal in matches:
            found.append(literal)
            if literal == TRUE:
                break
        literal = found[-1] if len(found) == 1 or TRUE in found[-1:] else self.rules.any(found)
        if atom.negations and literal != TRUE and atom.signature in self.growing:
            return iter((self.unsure(),))
        for _ in range(atom.negations):
            literal = self.rules.negate(literal)
        return iter((literal,))

    def _matches(self, step: Step, env: Env, relation: Relation) -> Iterator[int]:
        terms, binders = self.terms, step.binders
        key = [terms.evaluate(term, env) for term in step.probes]
        for rows, loose in relation.lookup(step.positions, key):
            self._ticks += len(rows) >> 4
            plain = not loose and not step.patterns and not any(type(arg) is Pick for arg in rows[0].args)
            for row in rows:
                if plain and not row.many:
                    for position, name in binders:
                        env[name] = row.args[position]
                    yield row.literal
                else:
                    self.circuit.budget.check()
                    yield from self._match_row(step, env, row, key, loose)

    def _match_row(
        self, step: Step, env: Env, row: Row, key: list[Value], loose: tuple[int, ...]
    ) -> Iterator[int]:
        terms = self.terms
        args, base, start = row.args, [row.literal], len(self.circuit.nodes)
        if row.many:
            if self.growing:
                terms.insist_on(args, "has a recursion or a disjunction over an omitted table")
            args = terms.renewed(args)
            base.append(terms.some_row())
        pairs = [(args[step.positions[at]], key[at]) for at in loose]
        base += [terms.equal(a, b) for a, b in pairs if not (self.forgiving and type(a) is type(b) is Linear)]
        if FALSE in base:
            return
        options = [
            args[position].options.items() if type(args[position]) is Pick else [(args[position], TRUE)]
            for position, _ in step.binders
        ]
        for chosen in product(*options):
            bound = {name: value for (_, name), (value, _) in zip(step.binders, chosen, strict=True)}
            parts = [literal for _, literal in chosen]
            parts += [
                self.match(term, args[position], env, step.binds, bound) for position, term in step.patterns
            ]
            literal = self.rules.all(base + parts)
            if row.many and literal != FALSE:
                self._plural[literal] = row.literal, start
            env.update(bound)
            yield literal

    def match(self, pattern: Term, value: Value, env: Env, binds: Set[str], bound: Env) -> int:
        """Matches a pattern, and puts the variables that it binds into `bound`."""
        if isinstance(pattern, Constant):
            return self.terms.equal(pattern.value, value)
        if isinstance(pattern, Variable):
            if pattern.name in binds and pattern.name not in bound:
                bound[pattern.name] = value
            elif pattern.name != "_":
                return self.terms.equal((bound if pattern.name in binds else env)[pattern.name], value)
            return TRUE
        assert isinstance(pattern, Compound)
        if type(value) is not tuple or value[0] != pattern.name or len(value) != len(pattern.args) + 1:
            return FALSE
        pairs = zip(pattern.args, value[1:], strict=True)
        return self.circuit.all([self.match(arg, part, env, binds, bound) for arg, part in pairs])

    # Comparisons

    def _computed(self, terms: tuple[Term, ...], env: Env) -> tuple[list[Value], int, list[Fault]]:
        """The values of terms, the literal that says that they are defined, and the fault if not."""
        pending = self.terms.undefined_when
        pending.clear()
        try:
            values = [self.terms.evaluate(term, env) for term in terms]
        except Undefined as undefined:
            return [], FALSE, [(TRUE, str(undefined))]
        if self.read is not None:
            self.read.update(symbolic_nodes(values))
        if not pending:
            return values, TRUE, []
        undefined_when = self.circuit.any(pending)
        return values, -undefined_when, [(undefined_when, DIVIDES_BY_ZERO)]

    def _test(self, plan: Plan, step: Step, env: Env) -> Outcomes:
        test = step.goal
        assert isinstance(test, Test)
        values, defined, faults = self._computed(
            step.sides[1:] if step.sides else (test.left, test.right), env
        )
        yield from faults
        if defined == FALSE:
            if self.forgiving:
                env.update(dict.fromkeys(step.binds, 0))
                yield TRUE
            return
        if self.forgiving and not step.binds and _cancels(test, env):
            literal = TRUE
        elif step.sides is None:
            literal = self.terms.compare(values[0], test.op, values[1])
        elif isinstance(step.sides[0], Operation):
            literal = self._solve(step.sides[0], values[0], env)
        else:
            bound: Env = {}
            literal = self.match(step.sides[0], values[0], env, step.binds, bound)
            env.update(bound)
        yield literal if defined == TRUE else self.circuit.all([defined, literal])

    def _solve(self, pattern: Operation, value: Value, env: Env) -> int:
        """Binds the variable of a linear pattern such as `2*X+1`."""
        [name] = variables([pattern])
        if type(value) is not int and type(value) is not Linear:
            if pattern != Operation("neg", (Variable(name),)):
                return FALSE
            try:
                env[name] = self.terms.apply("neg", [value])
            except Undefined:
                return FALSE
            return TRUE
        form = linear_form(pattern)
        assert form is not None
        multiple = self.circuit.subtract(value, form[1])
        env[name] = self.circuit.call("/", multiple, form[0][name])
        return self.circuit.equal(self.circuit.call("\\", multiple, form[0][name]), 0)

    def _between(self, plan: Plan, step: Step, env: Env) -> Outcomes:
        goal, circuit, compare = step.goal, self.circuit, self.terms.compare
        assert isinstance(goal, Between)
        ends, defined, faults = self._computed((goal.low, goal.high), env)
        yield from faults
        if defined == FALSE:
            return
        if not all(type(end) in (int, Linear) for end in ends):
            yield defined, "has a range whose end is not a number"
            return
        low, high = ends
        values: Any = [env.get(goal.variable.name)]
        if step.binds:
            first, last = circuit.bounds(low)[0], circuit.bounds(high)[1]
            if (nodes := symbolic_nodes(ends)) and last - first > _SHORT_RANGE:
                self.terms.ask_for(nodes)
                if last - first > 20 * SMALL_RANGE:
                    self.terms.insist_on(ends, "has a range whose end is unknown and may be very far")
            values = range(first, last + 1)
        for value in values:
            env[goal.variable.name] = value
            yield circuit.all([defined, compare(low, "<=", value), compare(value, "<=", high)])

    # Conditional literals

    def _forall(self, plan: Plan, step: Step, env: Env) -> Outcomes:
        goal, rules = step.goal, self.rules
        assert isinstance(goal, Forall)
        condition = plan.inner(goal.condition, step.known)
        then = plan.inner(goal.then, condition.known)
        faults: list[Fault] = []
        implications = []
        for guards in self.join(condition, env, faults):
            premise = rules.all(guards)
            inner: list[Fault] = []
            conclusion = rules.any([rules.all(more) for more in self.join(then, env, inner)])
            faults += [(rules.all([premise, literal]), why) for literal, why in inner]
            implications.append(self.implication(premise, conclusion))
            self.circuit.grow(1)
        yield from faults
        yield rules.all(implications)

    def implication(self, premise: int, conclusion: int) -> int:
        rules = self.rules
        if premise < LOCAL or conclusion < LOCAL:
            return rules.any([rules.negate(premise), conclusion])
        whole = rules.atom()
        rules.add(GroundRule((whole,), (conclusion,)))
        rules.add(GroundRule((whole,), (rules.falsity(premise, whole),)))
        return whole


def _cancels(test: Test, env: Env) -> bool:
    """Whether two unknowns meet in a test. Even if they are the same one, their values give it instances."""
    return sum(type(env[name]) is Linear for name in set(variables((test.left, test.right)))) > 1


_RUNNERS: dict[type, Callable[[Joiner, Plan, Step, Env], Outcomes]] = {
    Atom: Joiner._atom,
    Test: Joiner._test,
    Between: Joiner._between,
    Forall: Joiner._forall,
    Total: total_instances,
}
