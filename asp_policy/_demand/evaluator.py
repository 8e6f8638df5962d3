"""Answers questions about stratified rules from the top down, with a table of answers for each subgoal.

Each predicate becomes one generated function for each choice of known arguments. An operation that is
undefined makes its instance fail; whether that is a fault is a separate question (`faults.py`).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from functools import partial
from heapq import heappop, heappush
from operator import is_, itemgetter
from threading import RLock
from typing import Any, NamedTuple, TypeAlias

from asp_policy._backends.python import Function
from asp_policy._base.graphs import reachable
from asp_policy._base.limits import Budget
from asp_policy._demand.joins import Join, Source
from asp_policy._demand.planning import Planner, is_known
from asp_policy._model.clauses import (
    Body,
    Clause,
    Test,
    atoms_in,
    occurrences,
    own_terms,
    schedule,
    variables,
)
from asp_policy._model.model import Model, presence
from asp_policy._model.tables import MASK, Args, Positions, Statistics, Table
from asp_policy._syntax.tree import Atom, Constant, Operation, Signature, Variable

Answers: TypeAlias = Collection[Any]  # the values of the arguments that were not known
Procedure: TypeAlias = Callable[..., Answers]  # of a scope and a key
Solutions: TypeAlias = Callable[..., Iterable[Args]]  # of a scope and the known variables' values
_Subgoal: TypeAlias = tuple[int, Any]  # the number of a predicate with its known positions, and the key

_MOST_STREAMS = 3  # one inside another. Their answers are not kept, so more could repeat work without bound
_BRIEFLY = 0.002  # seconds
_ITEMS_PER_MB = 6000
_SMALL_INPUT = 10  # rows that a table or a set is taken to have


class State(NamedTuple):
    """One state of the data, as one evaluator reads it."""

    tables: Mapping[Signature, Table]
    wanted: Sequence[tuple[Signature, Positions]]  # the indexes, by number
    indexes: dict[int, Any]  # those of the tables that some query has used


class Scope(dict[Any, Any]):
    """One query: its inputs' atoms by predicate, its indexes by number, and its answers by subgoal."""

    __slots__ = ("budget", "state")

    budget: Budget | None  # with none, the query gives up soon
    state: State

    def __missing__(self, number: int) -> Any:
        predicate, positions = self.state.wanted[number]
        index: Any
        if (table := self.state.tables.get(predicate)) is not None:
            index = table.index(positions) if 0 < len(positions) < table.width else table
            self.state.indexes[number] = index
        else:
            index, key_of = defaultdict(list), itemgetter(*positions)
            for row in self[predicate]:
                index[key_of(row)].append(row)
        self[number] = index
        return index

    def check(self, answers: Answers) -> bool:
        budget = self.budget = self.budget or Budget(_BRIEFLY)
        budget.check()
        if len(answers) + 3 * len(self) > budget.memory_mb * _ITEMS_PER_MB:
            raise budget.out_of_memory()
        return True


def scope_for(state: State, inputs: Mapping[Signature, Collection[Args]], budget: Budget) -> Scope:
    scope = Scope(state.indexes)
    scope.update(inputs)
    scope.budget, scope.state = budget, state
    return scope


def _fixpoint(rounds: Mapping[int, Procedure], number: int, scope: Scope, key: Any) -> Answers:
    """Evaluates subgoals that depend on each other: the newest first, and again as what they read grows."""
    subgoals: list[_Subgoal] = []
    places: dict[_Subgoal, int] = {}
    answers: list[Answers] = []
    readers: list[set[int]] = []
    queue: list[int] = []
    waiting: set[int] = set()
    current = 0

    def read(subgoal: _Subgoal) -> Answers:
        if subgoal in scope:
            return scope[subgoal]  # type: ignore[no-any-return]
        if (place := places.setdefault(subgoal, len(subgoals))) == len(subgoals):
            subgoals.append(subgoal)
            answers.append(())
            readers.append(set())
            heappush(queue, -place)
            waiting.add(place)
        readers[place].add(current)
        return answers[place]

    read((number, key))
    while queue:
        scope.check(subgoals)
        waiting.remove(current := -heappop(queue))
        found = rounds[subgoals[current][0]](scope, subgoals[current][1], read)
        if len(found) > len(answers[current]):
            answers[current] = found
            for reader in readers[current] - waiting:
                heappush(queue, -reader)
            waiting |= readers[current]
    scope.update(zip(subgoals, answers, strict=True))
    return scope[number, key]  # type: ignore[no-any-return]


class Evaluator:
    """Threads share it. `data` has the statistics of the tables that each state brings."""

    def __init__(self, model: Model, clauses: Iterable[Clause], data: Mapping[Signature, Statistics]) -> None:
        self._model, self._data = model, data
        self._facts, rules = _facts_and_rules(clauses)
        self._inputs = {presence(name).signature: 1 for name in model.inputs}
        for item in model.inputs.values():
            self._inputs[item.predicates[0]] = _SMALL_INPUT if item.type.kind in ("set", "table") else 1
        statistics = {p: Statistics(rows, (rows,) * p[1]) for p, rows in self._inputs.items()}
        statistics |= {predicate: table.statistics for predicate, table in self._facts.items()}
        self._planner = Planner(rules, {**statistics, **data})
        self._indexes: list[tuple[Signature, Positions]] = []
        self._entries: list[tuple[Signature, Positions]] = []  # by the number that subgoals have
        self._procedures: dict[int, Procedure] = {}
        self._rounds: dict[int, Procedure] = {}  # for an entry of a recursion: one pass over its clauses
        self._writing = RLock()

    def state(self, tables: Mapping[Signature, Table]) -> State:
        return State({**tables, **self._facts}, self._indexes, {})

    def solutions(self, body: Body, known: Sequence[str], wanted: Sequence[str]) -> Solutions:
        """The values of the wanted variables, in no set order and perhaps with repeats."""
        with self._writing:
            names = [f"a{at}" for at in range(len(known))]
            code = Function("q", *names)
            join = self._join(code, lazy=0 if known else _MOST_STREAMS)
            join.names.update(zip(known, names, strict=True))
            join.add(self._planner.plan(body, known).steps)
            code.add("out = ()")
            join.write(f"({''.join(join.names[name] + ',' for name in wanted)})", lambda r: [f"yield {r}"])
            return code.function()

    def holds(self, atom: Atom) -> Callable[[Scope], object]:
        """A test of a ground atom."""
        with self._writing:
            if not atom.args and atom.signature in self._planner.rules.keys() - self._planner.loops:
                return self._procedure(atom.signature, ())
        solutions = self.solutions((atom,), (), ())
        return lambda scope: () in solutions(scope)

    def lasting_solutions(self, body: Body, wanted: Sequence[str]) -> Solutions:
        """If the body reads no input, they are kept until a table that it reads changes."""
        solutions = self.solutions(body, (), wanted)
        read = reachable(self._planner.reads, (atom.signature for atom in atoms_in(body)))
        if not read.isdisjoint(self._inputs):
            return solutions
        predicates = [predicate for predicate in self._data if predicate in read]
        last: tuple[list[Table], Collection[Args]] | None = None

        def kept(scope: Scope) -> Iterable[Args]:
            nonlocal last
            known, tables = last, [scope.state.tables[predicate] for predicate in predicates]
            if known is None or not all(map(is_, known[0], tables)):
                known = last = tables, set(solutions(scope))
            return known[1]

        return kept

    def _join(self, code: Function, loop: Set[Signature] = frozenset(), lazy: int = 0) -> Join:
        """`lazy` is how many levels of predicates may give their answers one by one."""
        return Join(code, self._model, self._planner, partial(self._source, code, loop, lazy))

    def _source(
        self,
        code: Function,
        loop: Set[Signature],
        lazy: int,
        predicate: Signature,
        positions: Positions,
        key: str,
        is_once: bool,
    ) -> Source:
        rest = _others(predicate, positions)
        if predicate in loop:
            return Source(f"read(({self._round(predicate, positions)},{key}))", rest)
        if (
            lazy
            and is_once
            and not positions
            and predicate in self._planner.rules.keys() - self._planner.loops
        ):
            return Source(f"{code.constant(self._stream(predicate, lazy - 1))}(q)", rest)
        if predicate in self._planner.rules:
            return Source(
                f"{code.constant(self._procedure(predicate, positions))}(q,{key})", rest, is_call=True
            )
        if predicate in self._inputs and not positions:
            return Source(f"q[{code.constant(predicate)}]", None, self._inputs[predicate] == 1)
        if not (predicate in self._inputs or predicate in self._data or predicate in self._facts):
            return Source("()", rest)
        index, hashed = f"q[{_number(self._indexes, (predicate, positions))}]", code.constant(hash)
        if predicate in self._inputs:
            return Source(f"{index}.get({key},())", None)
        if not rest:
            row = f"({key},)" if len(positions) == 1 else key
            return Source(f"({row} in {index}.shards[{hashed}({row})&{MASK}])", None)
        if not positions:
            return Source(index, None)
        return Source(f"{index}[{hashed}({key})&{MASK}].get({key},())", rest if len(rest) == 1 else None)

    def _procedure(self, predicate: Signature, positions: Positions) -> Procedure:
        number = _number(self._entries, (predicate, positions))
        if number not in self._procedures:
            clauses, loop = self._planner.rules[predicate], self._planner.loops.get(predicate, frozenset())
            calls = [(c, atom) for c in clauses for atom in atoms_in(c.body) if atom.signature in loop]
            is_direct = all(any(goal is atom for goal in clause.body) for clause, atom in calls)
            is_linear = is_direct and len(loop) < 2 and len(calls) == len(dict(calls))
            if is_linear and all(_repeats(*call, positions) for call in calls):
                self._procedures[number] = self._looping(number, dict(calls), moves_key=False)
            elif is_linear and all(_is_tail_call(*call, positions) for call in calls):
                self._procedures[number] = self._looping(number, dict(calls), moves_key=True)
            else:
                self._procedures[number] = partial(_fixpoint, self._rounds, self._round(predicate, positions))
        return self._procedures[number]

    def _looping(self, number: int, calls: Mapping[Clause, Atom], moves_key: bool) -> Procedure:
        """A predicate whose recursion, if it has one, is a plain search: through keys, or through answers."""
        predicate, positions = self._entries[number]
        rest, code = _others(predicate, positions), Function("q", "key=()")
        code.add(
            f"goal = {number},key", "if goal in q: return q[goal]", "out = {}", *["work = []"] * bool(calls)
        )
        done = "q[goal] = out"

        def found(answer: str) -> list[str]:
            if not rest:
                return ["out[()] = 0", done, "return out"]
            if moves_key or not calls:
                return [f"out[{answer}] = 0"]
            return [f"a = {answer}", "if a not in out:", " out[a] = 0", " work.append(a)"]

        def exits() -> None:
            for clause in self._planner.rules[predicate]:
                if clause not in calls:
                    join = self._clause(self._join(code), clause, positions)
                    join.write(join.values(clause.heads[0].args[at] for at in rest), found)

        if moves_key:
            code.add("work.append(key)", "seen = {key}")
            with code.block("for key in work:"):
                exits()
                for clause, call in calls.items():
                    join = self._clause(self._join(code), clause, positions, call)
                    step = ["if a not in seen:", " seen.add(a)", " work.append(a)"]
                    join.write(join.values(call.args[at] for at in positions), lambda a: [f"a = {a}", *step])  # noqa: B023
        else:
            exits()
            if calls and rest:
                with code.block("for item in work:"):
                    for clause, call in calls.items():
                        join = self._join(code)
                        join.match_all([call.args[at] for at in rest], "item")
                        self._clause(join, clause, positions, call)
                        join.write(join.values(clause.heads[0].args[at] for at in rest), found)
        code.add(done, "return out")
        return code.function()

    def _stream(self, predicate: Signature, lazy: int) -> Procedure:
        """For a predicate with no recursion: yields each answer as it is found, so a reader may stop."""
        code = Function("q")
        code.add("out = {}")
        for clause in self._planner.rules[predicate]:
            join = self._clause(self._join(code, lazy=lazy), clause, ())
            found = ["if a not in out:", " out[a] = 0", " yield a"]
            join.write(join.values(clause.heads[0].args), lambda a: [f"a = {a}", *found])  # noqa: B023
        return code.function()

    def _round(self, predicate: Signature, positions: Positions) -> int:
        number = _number(self._entries, (predicate, positions))
        if number not in self._rounds:
            self._rounds[number] = _unwritten
            code = Function("q", "key", "read")
            code.add("out = {}")
            for clause in self._planner.rules[predicate]:
                join = self._clause(self._join(code, self._planner.loops[predicate]), clause, positions)
                answer = join.values(clause.heads[0].args[at] for at in _others(predicate, positions))
                join.write(answer, lambda a: [f"out[{a}] = 0"])
            code.add("return out")
            self._rounds[number] = code.function()
        return number

    def _clause(self, join: Join, clause: Clause, positions: Positions, call: Atom | None = None) -> Join:
        """Matches the head with the key, and adds the body, but for a recursive call that is dealt with."""
        head, solved = clause.heads[0], _solved_variables(clause.body)
        values = {at: "key" if len(positions) == 1 else f"key[{n}]" for n, at in enumerate(positions)}
        late = [at for at in positions if not solved.isdisjoint(variables([head.args[at]]))]
        for at in positions:
            if at not in late:
                join.match(head.args[at], values[at])
        body = tuple(goal for goal in clause.body if goal is not call)
        loop = self._planner.loops.get(head.signature, frozenset())
        join.add(self._planner.plan(body, join.names, loop).steps)
        for at in late:
            join.match(head.args[at], values[at])
        return join


def _unwritten(*_: object) -> Answers:
    raise AssertionError("a recursion was run before it was written")


def _number(known: list[tuple[Signature, Positions]], item: tuple[Signature, Positions]) -> int:
    if item not in known:
        known.append(item)
    return known.index(item)


def _others(predicate: Signature, positions: Positions) -> Positions:
    return tuple(at for at in range(predicate[1]) if at not in positions)


def _facts_and_rules(
    clauses: Iterable[Clause],
) -> tuple[dict[Signature, Table], dict[Signature, list[Clause]]]:
    """Plain facts go into tables. A predicate that has rules too reads its table by one more."""
    facts: dict[Signature, list[Clause]] = defaultdict(list)
    rules: dict[Signature, list[Clause]] = defaultdict(list)
    for clause in clauses:
        head = clause.heads[0]
        is_fact = not clause.body and {*map(type, head.args)} == {Constant}
        (facts if is_fact else rules)[head.signature].append(clause)
    tables = {}
    for (name, arity), some in facts.items():
        if (name, arity) in rules:
            args = tuple(Variable(f"#{at}") for at in range(arity))
            reader = Clause(some[0].statement, (Atom(f"#facts {name}", args),), Atom(name, args))
            rules[name, arity].append(reader)
            name = f"#facts {name}"
        tables[name, arity] = table_of(arity, some)
    return tables, dict(rules)


def table_of(width: int, facts: Iterable[Clause]) -> Table:
    return Table(width, (tuple([arg.value for arg in fact.heads[0].args]) for fact in facts))  # type: ignore[union-attr]


def _solved_variables(body: Body) -> set[str]:
    """Those that only solving an equation binds. A key could hold a value that solving never gives."""
    equations = [goal for goal in body if isinstance(goal, Test) and goal.op == "="]
    return {
        name
        for goal, binds in (schedule(body).steps if equations else ())
        if goal in equations
        for term in own_terms(goal)
        if isinstance(term, Operation)
        for name in binds.intersection(variables([term]))
    }


def _repeats(clause: Clause, call: Atom, known: Positions) -> bool:
    """Whether the call has the head's own key, so that the clause extends the subgoal's own answers."""
    return all(call.args[at] == clause.heads[0].args[at] for at in known) and not _solved_variables(
        clause.body
    )


def _is_tail_call(clause: Clause, call: Atom, known: Positions) -> bool:
    """Whether the call's answers are the head's as they stand, and the rest of the body gives its key."""
    head, body = clause.heads[0], tuple(goal for goal in clause.body if goal is not call)
    uses = occurrences(clause)
    passed = [(head.args[at], call.args[at]) for at in _others(head.signature, known)]
    order = schedule(body, variables(head.args[at] for at in known), scope=clause.body)
    return (
        all(isinstance(own, Variable) and own == theirs and uses[own.name] == 2 for own, theirs in passed)
        and len(order.steps) == len(body)
        and all(is_known(call.args[at], order.bound) for at in known)
        and not _solved_variables(clause.body)
    )
