"""Finds the instances of a body: bindings of its variables, each with the literals that it depends on.

An aggregate over unsettled atoms is one number, not many atoms. A recursive one follows Ferraris, as it does
in clingo.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import product
from math import lcm
from typing import Any, TypeAlias

from asp_policy._base.errors import LimitError
from asp_policy._base.limits import INFINITY, within_limit
from asp_policy._circuit.circuit import SMALL_RANGE
from asp_policy._circuit.loops import Rules
from asp_policy._circuit.nodes import FALSE, LOCAL, NUMBERS, TRUE, GroundRule, Linear, Number
from asp_policy._ground.relations import Many, Pick, Relation, Row, Scalar, Value, is_symbolic
from asp_policy._ground.terms import MISORDERED, Terms, Undefined, is_misordered, rank, symbolic_nodes
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import (
    Between,
    Forall,
    Test,
    Total,
    atoms_in,
    linear_form,
    total_name,
    variables,
)
from asp_policy._model.join_plans import JoinPlan, JoinStep
from asp_policy._model.slots import SOME_ROW
from asp_policy._model.symbols import COMPARE, order_key
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Atom,
    Compound,
    Constant,
    Operation,
    Signature,
    Term,
    Variable,
)

Env: TypeAlias = dict[str, Value]
Fault: TypeAlias = tuple[int, str]  # when an operation is undefined, and what the rule does then
Outcomes: TypeAlias = Iterator[int | Fault]  # a step yields its faults before it binds anything

_SHORT_RANGE = 64  # a range with an unknown end is grounded once for all values up to this length
_EMPTY = Relation()

Cases: TypeAlias = list[tuple[Value, int]]  # values, each with its literal

_FEW_ROWS = 8  # which are not worth an index
_FEW_MEMBERS = 16  # of an enum, each of which gets an instance that an explanation can show
_UNITS_PER_TUPLE = 3
_FEW_VALUES = 2  # up to this many, a minimum or maximum is each of its values in turn


@dataclass(slots=True)
class _Index:
    """Rows by the value of a term in their arguments. The list of rows only ever grows."""

    rows: list[Row]  # kept, so that no other list gets its id
    size: int = 0
    is_usable: bool = True
    by_key: dict[Value, list[Row]] = field(default_factory=dict)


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
        self.skips_rows = True  # those that a later equality would reject
        self._ticks = 0
        self._indexes: dict[tuple[JoinStep, int], _Index] = {}
        self._present: dict[Scalar, int] = {}

    def join(
        self, plan: JoinPlan, env: Env, faults: list[Fault], first: Relation | None = None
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

    def outcomes(self, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
        """Those of one step alone."""
        return _RUNNERS[type(step.goal)](self, plan, step, env)

    def _apart(self, steps: list[JoinStep], guards: list[int]) -> list[int]:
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

    def _fault(self, rest: JoinPlan, env: Env, guards: list[int], why: str, faults: list[Fault]) -> None:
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

    def _atom(self, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
        atom = step.goal
        assert isinstance(atom, Atom)
        relation = self.relations.get((atom.name, len(atom.args)), _EMPTY)
        if not atom.args and type(relation) is Relation and len(relation.rows) == 1 and not self.cycle:
            flag = relation.rows[0].literal  # the commonest goal, by a shorter way
            return iter((-flag if atom.negations == 1 else flag,))
        matches = self._matches(step, env, relation)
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

    def _matches(self, step: JoinStep, env: Env, relation: Relation) -> Iterator[int]:
        terms, binders = self.terms, step.binders
        key = [terms.evaluate(term, env) for term in step.probes]
        is_whole = step.whole and binders and binders[0][1] in step.whole
        if is_whole and type(relation) is Scalar and len(relation.rows) > _FEW_MEMBERS:
            env[binders[0][1]] = relation.as_one
            yield self._any_of(relation)
            return
        for rows, loose in relation.lookup(step.positions, key):
            plain = not loose and not step.patterns and not any(type(arg) is Pick for arg in rows[0].args)
            is_keyed = step.key and self.skips_rows and len(rows) > _FEW_ROWS
            some = self._with_key(step, env, rows) if is_keyed else rows
            self._ticks += len(some) >> 4
            for row in some:
                if plain and not row.many:
                    for position, name in binders:
                        env[name] = row.args[position]
                    yield row.literal
                else:
                    self.circuit.budget.check()
                    yield from self._match_row(step, env, row, key, loose)

    def _any_of(self, relation: Scalar) -> int:
        if relation not in self._present:
            self._present[relation] = self.circuit.any(row.literal for row in relation.rows)
        return self._present[relation]

    def _with_key(self, step: JoinStep, env: Env, rows: list[Row]) -> list[Row]:
        """The rows that may pass the step's equality. For the others it is false, and no fault."""
        assert step.key
        index = self._indexes.setdefault((step, id(rows)), _Index(rows))
        for row in rows[index.size :] if index.is_usable else ():
            key = self._key(step.key[0], {name: row.args[position] for position, name in step.binders})
            index.by_key.setdefault(key, []).append(row)
            index.is_usable &= key is not None and not row.many
            self.circuit.grow(1)
        index.size = len(rows)
        key = self._key(step.key[1], env) if index.is_usable else None
        return rows if key is None else index.by_key.get(key, [])

    def _key(self, term: Term, env: Env) -> Value | None:
        """None if it is undefined, or depends on an unknown."""
        if any(is_symbolic(env[name]) for name in variables([term])):
            return None
        try:
            return self.terms.evaluate(term, env)
        except (Undefined, LimitError):
            return None

    def _match_row(
        self, step: JoinStep, env: Env, row: Row, key: list[Value], loose: tuple[int, ...]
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
            cell.options.items()
            if type(cell := args[position]) is Pick
            and not (name in step.whole and len(cell.options) > _FEW_MEMBERS and not row.many)
            else [(cell, TRUE)]
            for position, name in step.binders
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

    def _computed(
        self, terms: tuple[Term, ...], env: Env, whole: str | None = None
    ) -> tuple[list[Value], int, list[Fault]]:
        """The values of terms, the literal that says that they are defined, and the fault if not.

        If they must be whole numbers, `whole` is the fault for one that is not.
        """
        pending = self.terms.undefined_when
        pending.clear()
        try:
            values = [self.terms.evaluate(term, env) for term in terms]
            if whole:
                values = [self.terms.made_whole(v, whole) if type(v) in NUMBERS else v for v in values]
        except Undefined as undefined:
            return [], FALSE, [(TRUE, str(undefined))]
        if self.read is not None:
            self.read.update(symbolic_nodes(values))
        if not pending:
            return values, TRUE, []
        causes = dict.fromkeys(cause for _, cause in pending)
        faults = [
            (self.circuit.any(when for when, why in pending if why == cause), cause) for cause in causes
        ]
        return values, -self.circuit.any(when for when, _ in faults), faults

    def _test(self, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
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
            if test.op not in ("=", "!=") and is_misordered(*values):
                yield TRUE if self.forgiving else (defined, MISORDERED)
                return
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
        if type(value) not in NUMBERS:
            if (pattern.op, pattern.args) != ("neg", (Variable(name),)):
                return FALSE
            try:
                env[name] = self.terms.apply(BUILTINS["neg"], [value])
            except Undefined:
                return FALSE
            return TRUE
        form = linear_form(pattern)
        assert form is not None
        multiple = self.circuit.subtract(value, form[1])
        if pattern.exact or not self.circuit.is_whole(value):
            env[name] = self.circuit.call("#ratio", multiple, form[0][name])
            return TRUE
        env[name] = self.circuit.call("/", multiple, form[0][name])
        return self.circuit.equal(self.circuit.call("\\", multiple, form[0][name]), 0)

    def _between(self, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
        goal, circuit, compare = step.goal, self.circuit, self.terms.compare
        assert isinstance(goal, Between)
        ends, defined, faults = self._computed(
            (goal.low, goal.high), env, "has a range whose end is not whole"
        )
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
            whole = circuit.wholeness(value) if type(value) in NUMBERS else TRUE
            yield circuit.all([defined, whole, compare(low, "<=", value), compare(value, "<=", high)])

    # Conditional literals

    def _forall(self, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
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


def total_instances(joiner: Joiner, plan: JoinPlan, step: JoinStep, env: Env) -> Outcomes:
    total, rules, terms = step.goal, joiner.rules, joiner.terms
    assert isinstance(total, Total)
    recursive = bool(joiner.cycle) and any(atom.signature in joiner.cycle for atom in atoms_in([total]))
    if recursive and total.negations and joiner.growing:
        yield joiner.unsure()
        return
    faults: list[Fault] = []
    rows = _tuples(joiner, plan, step, env, faults)
    yield from faults
    if recursive:
        rows = _ground_rows(joiner, rows)
    if step.binds:
        assigning = [guard for guard in total.guards if step.binds.intersection(variables([guard[1]]))]
        values = (
            recursive_values(joiner, total.function, rows)
            if recursive
            else _values(terms, total.function, rows)
        )
        for value, literal in values:
            bound: Env = {}
            parts = [joiner.match(term, value, env, step.binds, bound) for op, term in assigning if op == "="]
            if FALSE not in parts:
                env.update(bound)
                parts += [terms.compare(value, op, terms.evaluate(term, env)) for op, term in total.guards]
                yield rules.all([literal, *parts])
        return
    guards = [(op, terms.evaluate(term, env)) for op, term in total.guards]
    compared = _candidates(total.function, rows) if total.function in ("min", "max") else [(0, TRUE)]
    for op, limit in () if joiner.forgiving else guards:
        if op not in ("=", "!="):
            yield from ((when, MISORDERED) for value, when in compared if is_misordered(value, limit))
    if recursive:
        literal = recursive_holds(joiner, total.function, rows, guards)
    elif total.function in ("min", "max"):
        literal = rules.all([_extreme_holds(terms, total.function, rows, op, bound) for op, bound in guards])
    else:
        value = env[total_name(total)] = sum_of(terms, total.function, rows)
        literal = rules.all([terms.compare(value, op, bound) for op, bound in guards])
    for _ in range(total.negations):
        literal = rules.negate(literal)
    yield literal


def _tuples(joiner: Joiner, plan: JoinPlan, step: JoinStep, env: Env, faults: list[Fault]) -> list[Row]:
    total, rules, evaluate = step.goal, joiner.rules, joiner.terms.evaluate
    assert isinstance(total, Total)
    found: dict[tuple[Value, ...], list[int]] = {}
    many = set()
    for terms, condition in total.elements:
        if not terms and total.function != "count":
            continue
        for guards in joiner.join(plan.inner(condition, step.known), env, faults):
            key = tuple([evaluate(term, env) for term in terms])
            literal = rules.all(guards)
            if total.function in ("sum", "sum+") and type(key[0]) not in NUMBERS:
                faults.append((literal, "adds up something that is not a number"))
                continue
            found.setdefault(key, []).append(literal)
            joiner.circuit.grow(_UNITS_PER_TUPLE)
            if type(guards) is Many and any(map(is_symbolic, key)):
                many.add(key)
    joiner.circuit.release(_UNITS_PER_TUPLE * sum(map(len, found.values())))
    if joiner.read is not None:
        joiner.read.update(
            symbolic_nodes(found), (abs(literal) for some in found.values() for literal in some)
        )
    return [
        Row(key, some[0] if len(some) == 1 else rules.any(some), key in many) for key, some in found.items()
    ]


def _ground_rows(joiner: Joiner, rows: list[Row]) -> list[Row]:
    found: dict[tuple[Value, ...], list[int]] = {}
    for row in rows:
        for (_, *args), literal in joiner.terms.cases(("", *row.args)):
            found.setdefault(tuple(args), []).append(joiner.rules.all([row.literal, literal]))
    return [Row(args, joiner.rules.any(literals)) for args, literals in found.items()]


def sum_of(terms: Terms, function: str, rows: list[Row]) -> Number:
    circuit = terms.circuit
    parts = []
    for row, literal in _distinct(terms, rows):
        weight = 1 if function == "count" else row.args[0]
        if function == "sum+":
            weight = circuit.when(-circuit.at_most(weight, 0), weight)
        if row.many:
            low, high = circuit.bounds(weight)
            weight = circuit.number_like(
                weight, circuit.new_slot(SOME_ROW), -INFINITY * (low < 0), INFINITY * (high > 0)
            )
        parts.append((1, circuit.when(literal, weight)))
    return circuit.weighted(parts)


def _distinct(terms: Terms, rows: list[Row]) -> Iterator[tuple[Row, int]]:
    """Each tuple, with the literal that says that it holds and that no earlier one equals it."""
    columns = list(zip(*(row.args for row in rows), strict=False))
    keyed = any(len(set(column)) == len(rows) and not any(map(is_symbolic, column)) for column in columns)
    if keyed or not any(is_symbolic(value) for row in rows for value in row.args):
        yield from ((row, row.literal) for row in rows)
        return
    circuit = terms.circuit
    earlier: dict[int, Relation] = {}
    for row in sorted(rows, key=lambda row: row.many):
        twins = []
        if not row.many:
            relation = earlier.setdefault(len(row.args), Relation())
            twins = [circuit.all([other.literal, same]) for other, same in terms.matching(relation, row.args)]
            relation.add(row)
        yield row, circuit.all([row.literal, -circuit.any(twins)])


def _candidates(function: str, rows: Sequence[Row]) -> Cases:
    return [(row.args[0], row.literal) for row in rows] + [(INFIMUM if function == "max" else SUPREMUM, TRUE)]


def _extreme_holds(terms: Terms, function: str, rows: list[Row], op: str, bound: Value) -> int:
    circuit = terms.circuit

    def some(test: str) -> int:
        return circuit.any(
            [
                circuit.all([literal, terms.compare(value, test, bound)])
                for value, literal in _candidates(function, rows)
            ]
        )

    beyond = ">" if function == "max" else "<"
    if op in ("=", "!="):
        equal = circuit.all([some(beyond + "="), -some(beyond)])
        return equal if op == "=" else -equal
    return some(op) if op[0] == beyond else -some(beyond if op.endswith("=") else beyond + "=")


def _values(terms: Terms, function: str, rows: list[Row]) -> Cases:
    if function not in ("min", "max"):
        return [(sum_of(terms, function, rows), TRUE)]
    circuit = terms.circuit
    numbers: list[tuple[int, Number]] = []
    others: Cases = []
    for value, literal in _candidates(function, rows):
        if type(value) in NUMBERS:
            numbers.append((literal, value))
        else:
            others += [(case, circuit.all([literal, when])) for case, when in terms.cases(value)]
    unsettled = {value for literal, value in numbers if literal != TRUE}
    if len(unsettled) > _FEW_VALUES or any(type(value) is Linear for _, value in numbers):
        sign = 1 if function == "max" else -1
        best = circuit.maximum([(literal, circuit.weighted([(sign, value)])) for literal, value in numbers])
        others.append((circuit.weighted([(sign, best)]), circuit.any(literal for literal, _ in numbers)))
    else:
        others += [(value, literal) for literal, value in numbers]
    others.sort(key=lambda case: rank(case[0]) if type(case[0]) is Linear else order_key(case[0]))
    cases, beaten = [], FALSE
    for value, literal in others[:: -1 if function == "max" else 1]:
        cases.append((value, circuit.all([literal, -beaten])))
        beaten = circuit.any([beaten, literal])
        if beaten == TRUE:
            break
    return cases


def recursive_values(joiner: Joiner, function: str, rows: list[Row]) -> list[tuple[Value, int]]:
    """Each value that the aggregate may take, with the literal that says that it does."""
    values: set[Value]
    if function in ("min", "max"):
        values = {row.args[0] for row in rows} | {INFIMUM if function == "max" else SUPREMUM}
    else:
        values = {0}
        for weight, literal in _weights(function, rows):
            joiner.circuit.grow(2 * len(values))
            values = {within_limit(value + weight) for value in values} | (
                set() if literal == TRUE else values
            )
    return [(v, _holds(joiner.rules, function, rows, [("=", v)])) for v in sorted(values, key=order_key)]


def recursive_holds(joiner: Joiner, function: str, rows: list[Row], guards: list[tuple[str, Value]]) -> int:
    rules = joiner.rules
    cases = []
    for chosen in product(*(joiner.terms.cases(bound) for _, bound in guards)):
        ground = [(op, bound) for (op, _), (bound, _) in zip(guards, chosen, strict=True)]
        cases.append(rules.all([*(when for _, when in chosen), _holds(rules, function, rows, ground)]))
    return rules.any(cases)


def _weights(function: str, rows: list[Row]) -> list[tuple[int, int]]:
    weights = [(1 if function == "count" else row.args[0], row.literal) for row in rows]
    return [
        (w, literal) for w, literal in weights if literal != FALSE and (w > 0 or (w and function == "sum"))
    ]


def _holds(rules: Rules, function: str, rows: list[Row], guards: list[tuple[str, Value]]) -> int:
    signs = (
        {row.args[0] > 0 for row in rows if row.literal >= LOCAL and row.args[0]} if function == "sum" else ()
    )
    if len(signs) < 2 and all(op != "!=" for op, _ in guards):
        return _formula(rules, function, rows, guards, rules.negate)
    whole = rules.atom()
    holds = _formula(rules, function, rows, guards, lambda literal: rules.falsity(literal, whole))
    rules.add(GroundRule((whole,), (holds,)))
    return FALSE if holds == FALSE else whole


def _formula(
    rules: Rules, function: str, rows: list[Row], guards: list[tuple[str, Value]], deny: Callable[[int], int]
) -> int:
    def test(op: str, bound: Value) -> int:
        if op == "=":
            return rules.all([test(">=", bound), test("<=", bound)])
        if op == "!=":
            return rules.any([test(">", bound), test("<", bound)])
        if function in ("min", "max"):
            cases = [(row.args[0], row.literal) for row in rows]
            cases.append((INFIMUM if function == "max" else SUPREMUM, TRUE))
            fits = [(COMPARE[op](order_key(value), order_key(bound)), literal) for value, literal in cases]
            if (op[0] == ">") == (function == "max"):
                return rules.any([literal for fit, literal in fits if fit])
            return rules.all([deny(literal) for fit, literal in fits if not fit])
        if type(bound) not in NUMBERS:
            return TRUE if COMPARE[op](order_key(0), order_key(bound)) else FALSE
        sign, weights = 1 if op[0] == ">" else -1, _weights(function, rows)
        scale = lcm(bound.denominator, *(weight.denominator for weight, _ in weights))  # clingo's are whole
        needed = sign * int(bound * scale) + (len(op) == 1)
        weighted = []
        for weight, literal in ((int(weight * scale), literal) for weight, literal in weights):
            needed -= sign * weight if literal == TRUE else min(sign * weight, 0)
            if literal != TRUE:
                weighted.append((abs(weight), literal if sign * weight > 0 else deny(literal)))
        return rules.at_least(weighted, needed)

    return rules.all([test(op, bound) for op, bound in guards])


_RUNNERS: dict[type, Callable[[Joiner, JoinPlan, JoinStep, Env], Outcomes]] = {
    Atom: Joiner._atom,
    Test: Joiner._test,
    Between: Joiner._between,
    Forall: Joiner._forall,
    Total: total_instances,
}
