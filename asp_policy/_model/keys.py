"""Which variables of a body the others determine, as a table's row number determines its cells.

A variable is taken to be determined unless the policy shows how it can vary: through a table's rows, a set's
members, a choice, two facts, or two rules that can hold together. So what is found to vary really can.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import combinations, count

from asp_policy._base.limits import Budget
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.supplies import Derivation, Supplies
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Disjunction,
    Literal,
    Operation,
    Signature,
    Term,
    Variable,
    descend,
    outer_parts,
    read_atoms,
    variables_in,
)

_DEEPEST = 30  # rules through which a key is followed
_MOST_PAIRED = 30  # rules of one predicate that are held against each other
_ANYTHING = Variable("_")


class Keys:
    def __init__(self, program: Unchecked, supplies: Supplies, budget: Budget) -> None:
        self._program = program
        self._supplies = supplies
        self._budget = budget
        self._varying: dict[object, frozenset[int]] = {}
        self._conditions: dict[Atom, frozenset[object]] = {}
        self._inputs: dict[Signature, frozenset[object]] = {}
        self._depth = 0

    def loose(self, goals: Sequence[Literal], known: Iterable[str]) -> set[str]:
        """The variables that can vary while the known ones stay as they are. The goals must be `named`."""
        loose = set(variables_in(goal for goal in goals if isinstance(goal, Atom | Comparison))) - set(known)
        before = None
        while loose and before != len(loose):
            before = len(loose)
            for goal in goals:
                self._budget.check()
                loose -= self._determined(goal, loose)
        return loose

    def _determined(self, goal: Literal, loose: set[str]) -> set[str]:
        if isinstance(goal, Atom) and not goal.negations:
            unknown = {at for at, arg in enumerate(goal.args) if not loose.isdisjoint(variables_in([arg]))}
            varying = self._varies(goal, frozenset(range(len(goal.args))) - unknown) if unknown else ()
            return set(variables_in(arg for at, arg in enumerate(goal.args) if at not in varying))
        if isinstance(goal, Comparison) and goal.ops == ("=",) and not goal.negated:
            if any(loose.isdisjoint(variables_in([term])) and not _is_range(term) for term in goal.terms):
                return set(variables_in(goal.terms))
        elif isinstance(goal, Aggregate) and loose.isdisjoint(variables_in(goal.elements)):
            return set(variables_in(term for op, term in goal.guards if op == "="))
        return set()

    def _varies(self, atom: Atom, known: frozenset[int]) -> frozenset[int]:
        """The positions at which two of the predicate's atoms can differ, if they agree at the known ones."""
        pattern = _pattern(atom)
        if (pattern, known) not in self._varying:
            self._varying[pattern, known] = frozenset()  # for a rule that reads itself
            if self._depth < _DEEPEST:
                self._depth += 1
                found = self._free_positions(pattern, known) - known
                self._depth -= 1
                self._varying[pattern, known] = frozenset(found - self._constrained(atom, known))
        return self._varying[pattern, known]

    def _free_positions(self, atom: Atom, known: frozenset[int]) -> set[int]:
        program, everywhere = self._program, set(range(len(atom.args)))
        if self._supplies.is_input(atom):
            if atom.name in program.inputs and program.inputs[atom.name].is_data:
                return everywhere
            kind = "table" if atom.signature in program.columns else program.inputs[atom.name].type.kind
            return everywhere if kind == "set" or (kind == "table" and 0 not in known) else set()
        if atom.name in program.outputs and program.outputs[atom.name].type.kind not in ("set", "table"):
            return set()
        found: set[int] = set()
        facts: dict[tuple[Term, ...], Atom] = {}
        rules = []
        for way in self._supplies.derivations(atom):
            self._budget.check()
            if (
                not way.goals
                and way.entry.statement.head is way.head
                and {*map(type, way.head.args)} == {Constant}
            ):
                twin = facts.setdefault(tuple(way.head.args[at] for at in known), way.head)
                found.update(at for at in everywhere if twin.args[at] != way.head.args[at])
                if len(facts) > _MOST_PAIRED or twin is not way.head:
                    continue
            else:
                found |= self._free_in(way, known)
            rules.append(way)
        for a, b in combinations(rules[:_MOST_PAIRED], 2):
            differing = {
                at for at in everywhere if not self.may_be_equal(a, a.head.args[at], b, b.head.args[at])
            }
            if differing - found and differing.isdisjoint(known) and self._both_derive(a, b):
                found |= differing
        return found

    def _free_in(self, way: Derivation, known: frozenset[int]) -> set[int]:
        """Where the atoms that one rule derives can differ."""
        statement, args = way.entry.statement, way.head.args
        given = set(variables_in(args[at] for at in known))
        goals = self.named(way.goals)
        loose = self.loose(goals, given)
        if _picks_one(statement.head) and loose.isdisjoint(variables_in(outer_parts(statement))):
            return set()
        return {
            at for at, arg in enumerate(args) if _is_range(arg) or not loose.isdisjoint(variables_in([arg]))
        }

    def _both_derive(self, a: Derivation, b: Derivation) -> bool:
        if a.entry is b.entry:
            return not _picks_one(a.entry.statement.head)
        return self.hold_together(a.goals, b.goals)

    def may_be_equal(self, a: Derivation, one: Term, b: Derivation, other: Term) -> bool:
        ones = self._supplies.of_term(a.entry, one, a.goals).every_value
        others = self._supplies.of_term(b.entry, other, b.goals).every_value
        return ones is None or others is None or not ones.isdisjoint(others)

    def named(self, goals: Iterable[Literal]) -> list[Literal]:
        """With a name of its own, such as `#1`, for each `_` that is an argument of a positive atom."""
        fresh = (Variable(f"#{number}") for number in count())
        return [
            Atom(goal.name, tuple(next(fresh) if arg == _ANYTHING else arg for arg in goal.args))
            if isinstance(goal, Atom) and not goal.negations
            else goal
            for goal in goals
        ]

    # Constraints that make a key

    def _constrained(self, atom: Atom, known: frozenset[int]) -> set[int]:
        """The positions that some constraint allows only one value, given the known ones."""
        name, places = self.cells(atom)
        given, found = {places[at] for at in known}, set()
        for key, dependent in self._declared_keys.get(name, ()):
            found |= dependent if key <= given else set()
        is_one_row = (
            0 in found and (self.is_table(atom) or not atom.args[1:]) and name in self._program.inputs
        )
        return {at for at, place in enumerate(places) if is_one_row or place in found}

    def cells(self, atom: Atom) -> tuple[str, Sequence[int]]:
        """The predicate that an atom reads, and at which positions. A column predicate reads its table."""
        column = self._program.columns.get(atom.signature)
        return (
            (column.table, (0, column.position)[: len(atom.args)])
            if column
            else (atom.name, range(len(atom.args)))
        )

    @cached_property
    def _declared_keys(self) -> dict[str, list[tuple[set[int], set[int]]]]:
        keys: dict[str, list[tuple[set[int], set[int]]]] = defaultdict(list)
        for entry in self._program.entries:
            if entry.statement.head is None:
                for atom, key, dependent in self._keys_in(entry):
                    name, places = self.cells(atom)
                    keys[name].append(({places[at] for at in key}, {places[at] for at in dependent}))
        return keys

    def _keys_in(self, entry: Entry) -> Iterable[tuple[Atom, list[int], list[int]]]:
        """`:- p(K, A), p(K, B), A != B.` and `:- q(K), #count { A : p(K, A) } > 1.` both make K a key."""
        body = entry.statement.body
        outer = set(variables_in(outer_parts(entry.statement)))
        atoms = [goal for goal in body if isinstance(goal, Atom) and not goal.negations]
        for a, b in combinations(atoms[:_MOST_PAIRED], 2):
            self._budget.check()
            if a.signature == b.signature:
                pairs = [
                    (at, x == y)
                    for at, (x, y) in enumerate(zip(a.args, b.args, strict=True))
                    if x != _ANYTHING
                ]
                yield a, [at for at, same in pairs if same], [at for at, same in pairs if not same]
        for goal in body:
            if isinstance(goal, Aggregate) and any(
                bound in (Constant(1), Constant(2)) for _, bound in goal.guards
            ):
                for atom in (node for node in descend(goal.elements) if isinstance(node, Atom)):
                    key = [
                        at for at, arg in enumerate(atom.args) if not outer.isdisjoint(variables_in([arg]))
                    ]
                    yield atom, key, [at for at in range(len(atom.args)) if at not in key]

    # Bodies that can hold together

    def hold_together(self, a: Sequence[Literal], b: Sequence[Literal]) -> bool:
        """False if one may exclude the other: both test the same thing, or a constraint keeps them apart."""
        shared = {goal for goal in a if goal in b and (isinstance(goal, Atom) or not variables_in([goal]))}
        ours, theirs = ([g for g in goals if isinstance(g, Atom) and g not in shared] for goals in (a, b))
        if any(x.negations != y.negations and _overlap(x, y) for x in ours for y in theirs):
            return False
        if not self._tested(a, shared).isdisjoint(self._tested(b, shared)):
            return False
        return not any(_forbids(body, ours, theirs) for body in self._constraints_on(ours))

    def _constraints_on(self, atoms: list[Atom]) -> Iterator[tuple[Literal, ...]]:
        for atom in atoms:
            for body in self._constraints.get(atom.name, ()):
                self._budget.check()
                yield body

    @cached_property
    def _constraints(self) -> dict[str, list[tuple[Literal, ...]]]:
        by_name = defaultdict(list)
        for entry in self._program.entries:
            if entry.statement.head is None:
                for name in {atom.name for atom, _ in read_atoms(entry.statement)}:
                    by_name[name].append(entry.statement.body)
        return by_name

    def _tested(self, goals: Sequence[Literal], shared: Set[Literal] = frozenset()) -> frozenset[object]:
        """The inputs, cells and choices on whose values it depends whether the goals hold."""
        compared = set(variables_in(goal for goal in goals if _is_test(goal, goals)))
        seen: set[str] = set()
        for goal in goals:  # a variable that joins two atoms is tested too, unless it is just a row's number
            if isinstance(goal, Atom):
                names = set(variables_in(goal.args[self.is_table(goal) :]))
                compared |= seen & names
                seen |= names
        found: set[object] = set()
        for goal in goals:
            for atom in (node for node in descend([goal]) if isinstance(node, Atom)):
                is_compared = not compared.isdisjoint(variables_in(atom.args))
                if goal in shared and not is_compared:
                    continue
                is_plain = atom is goal and bool(atom.args) and not atom.negations
                if self._supplies.is_input(atom):
                    found |= self._tokens(atom, compared if is_plain else None)
                elif is_compared:
                    found |= self._inputs_of(atom.signature)
                else:
                    found |= self._condition(atom)
                    found |= self._inputs_of(atom.signature) if atom is not goal else set()
        return frozenset(found)

    def is_table(self, atom: Atom) -> bool:
        declared = self._program.inputs.get(self.cells(atom)[0])
        return declared is not None and declared.type.kind == "table" and not declared.is_data

    def _tokens(self, atom: Atom, compared: set[str] | None) -> set[object]:
        """What an input's atom tests. Two columns are independent, as are two members of a set."""
        name, places = self.cells(atom)
        declared = self._program.inputs[name].type
        if declared.kind == "set" and Constant in map(type, atom.args):
            return {(name, atom.args)}
        tested = [
            place
            for place, arg in zip(places, atom.args, strict=True)
            if arg != _ANYTHING
            if compared is None or not isinstance(arg, Variable) or arg.name in compared
        ]
        if declared.kind == "table":
            return {(name, place) for place in tested if place or not self.is_table(atom)}
        return {name} if tested or compared is None or declared.optional else set()

    def _condition(self, atom: Atom) -> frozenset[object]:
        """What the rules that derive a helper's atom test."""
        pattern = _pattern(atom)
        if pattern not in self._conditions:
            self._conditions[pattern] = self._inputs_of(atom.signature)  # for a rule that reads itself
            if self._depth < _DEEPEST:
                self._depth += 1
                found: set[object] = set()
                for way in self._supplies.derivations(pattern):
                    self._budget.check()
                    found |= self._tested(way.goals) if way.goals else set()
                    if (head := way.entry.statement.head) is not way.head:
                        found.add(way.entry.statement if _picks_one(head) else pattern)
                    elif any(
                        type(a) is Constant and a != b for a, b in zip(atom.args, way.head.args, strict=True)
                    ):
                        found |= self._inputs_of(atom.signature)
                self._depth -= 1
                self._conditions[pattern] = frozenset(found)
        return self._conditions[pattern]

    def _inputs_of(self, root: Signature) -> frozenset[object]:
        """All that a helper depends on."""
        if root not in self._inputs:
            found: set[object] = set()
            seen, waiting = {root}, [root]
            while waiting:
                signature = waiting.pop()
                for entry in self._program.derived.get(signature, ()):
                    self._budget.check()
                    statement = entry.statement
                    if not isinstance(statement.head, Atom):
                        found.update([statement, Atom(signature[0], (_ANYTHING,) * signature[1])])
                    for atom, _ in read_atoms(statement):
                        if self._supplies.is_input(atom):
                            found |= self._tokens(atom, None)
                        elif atom.signature not in seen:
                            seen.add(atom.signature)
                            waiting.append(atom.signature)
                        else:  # two ways lead to it, or it is in a loop, as `a :- not b. b :- not a.` are
                            found.add(atom.signature)
            self._inputs[root] = frozenset(found)
        return self._inputs[root]


def _overlap(a: Atom, b: Atom) -> bool:
    pairs = zip(a.args, b.args, strict=False)
    return a.signature == b.signature and not any(type(x) is type(y) is Constant and x != y for x, y in pairs)


def _forbids(body: tuple[Literal, ...], ours: list[Atom], theirs: list[Atom]) -> bool:
    """Whether a constraint may rule out that the atoms of two bodies all hold."""
    plain = [goal for goal in body if isinstance(goal, Atom)]
    counted = [
        node for node in descend(g for g in body if isinstance(g, Aggregate)) if isinstance(node, Atom)
    ]

    def is_among(atom: Atom, atoms: list[Atom]) -> bool:
        return any(_overlap(atom, other) and atom.negations == other.negations for other in atoms)

    if not counted and not all(is_among(atom, ours + theirs) for atom in plain):
        return False
    return all(any(is_among(atom, side) for atom in plain + counted) for side in (ours, theirs))


def _pattern(atom: Atom) -> Atom:
    return Atom(atom.name, tuple(arg if isinstance(arg, Constant) else _ANYTHING for arg in atom.args))


def _is_range(term: Term) -> bool:
    return any(isinstance(node, Operation) and node.op == ".." for node in descend([term]))


def _is_test(goal: Literal, goals: Sequence[Literal]) -> bool:
    """Whether it is a comparison that does more than give a new variable its value."""
    if not isinstance(goal, Comparison):
        return False
    bound = variables_in(other for other in goals if isinstance(other, Atom))
    return goal.ops != ("=",) or not any(
        type(term) is Variable and term.name not in bound for term in goal.terms
    )


def _picks_one(head: object) -> bool:
    """Of a disjunction, or a choice that may be bounded by one."""
    if not isinstance(head, Aggregate):
        return isinstance(head, Disjunction)
    limits = [(term, op == "<") for op, term in head.guards if op in ("<", "<=", "=")]
    return any(type(term) is not Constant or term.value == 1 + is_strict for term, is_strict in limits)
