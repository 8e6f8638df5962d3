"""Follows a value back through the rules, to the inputs that it copies and the places that write it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from asp_policy._base.limits import Budget
from asp_policy._model.slips import Spellings
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.types import Types, ValueType
from asp_policy._syntax.tree import (
    Atom,
    Comparison,
    Compound,
    Constant,
    Literal,
    Signature,
    Symbol,
    Term,
    Variable,
    head_atoms,
    variables_in,
)

_DEEPEST = 40  # rules through which a value is followed


class Derivation(NamedTuple):
    """One way to derive an atom."""

    entry: Entry
    head: Atom
    goals: tuple[Literal, ...]  # the body, and the head's own condition


class Written(NamedTuple):
    entry: Entry
    term: Constant | Compound
    filtered: bool = False  # a rule on the way may keep it back


@dataclass(eq=False)
class Supply:
    """All that a term can be."""

    written: list[Written] = field(default_factory=list)
    inputs: list[ValueType] = field(default_factory=list)
    is_open: bool = False  # it may also be computed, or come from too far to follow

    @cached_property
    def values(self) -> dict[Symbol, list[Written]]:
        values: dict[Symbol, list[Written]] = {}
        for item in self.written:
            if isinstance(item.term, Constant):
                values.setdefault(item.term.value, []).append(item)
        return values

    @cached_property
    def spellings(self) -> Spellings:
        return Spellings(value[0] for value in self.values if isinstance(value, tuple))

    @cached_property
    def every_value(self) -> frozenset[Symbol] | None:
        """None if they cannot be listed."""
        members = [held.place.symbols if held.place else () for held in self.inputs]
        if self.is_open or not all(members) or any(type(item.term) is Compound for item in self.written):
            return None
        return frozenset([*self.values, *(member for some in members for member in some)])


_OPEN = Supply(is_open=True)


class Supplies:
    def __init__(self, program: Unchecked, types: Types, budget: Budget) -> None:
        self._program = program
        self._types = types
        self._budget = budget
        self._derivations: dict[Signature, list[Derivation]] = {}
        self._indexes: dict[tuple[Signature, int], dict[Term | None, list[Derivation]]] = {}
        self._known: dict[object, Supply] = {}
        self._depth = 0

    def is_input(self, atom: Atom) -> bool:
        return atom.name in self._program.inputs or atom.signature in self._program.columns

    def derivations(self, atom: Atom) -> Sequence[Derivation]:
        """Those whose head does not differ from the atom in a constant."""
        signature = atom.signature
        if signature not in self._derivations:
            self._derivations[signature] = [
                Derivation(entry, head, (*entry.statement.body, *condition))
                for entry in self._program.derived.get(signature, ())
                for head, condition in head_atoms(entry.statement.head)
                if head.signature == signature and not head.negations
            ]
        fixed = [at for at, arg in enumerate(atom.args) if isinstance(arg, Constant)]
        if not fixed:
            return self._derivations[signature]
        index = self._index(signature, fixed[0])
        return [
            way
            for way in (*index.get(atom.args[fixed[0]], ()), *index.get(None, ()))
            if not any(type(arg := way.head.args[at]) is Constant and arg != atom.args[at] for at in fixed)
        ]

    def _index(self, signature: Signature, at: int) -> dict[Term | None, list[Derivation]]:
        if (signature, at) not in self._indexes:
            index = self._indexes[signature, at] = defaultdict(list)
            for way in self._derivations[signature]:
                arg = way.head.args[at]
                index[arg if isinstance(arg, Constant) else None].append(way)
        return self._indexes[signature, at]

    def of_argument(self, atom: Atom, at: int) -> Supply:
        """What the atom's predicate has at one position, where the other arguments match."""
        anything = Variable("_")
        args = [arg if type(arg) is Constant and i != at else anything for i, arg in enumerate(atom.args)]
        key = atom.name, at, *[arg.value if type(arg) is Constant else None for arg in args]
        if key not in self._known:
            self._known[key] = _OPEN  # for a rule that reads itself
            if self.is_input(atom):
                self._known[key] = Supply(inputs=[self._types.arguments(atom)[at]])
            elif self._depth < _DEEPEST and atom.signature in self._program.derived:
                self._depth += 1
                self._known[key] = self._gathered(Atom(atom.name, tuple(args)), at)
                self._depth -= 1
        return self._known[key]

    def _gathered(self, atom: Atom, at: int) -> Supply:
        written: dict[int, Written] = {}
        inputs: dict[int, ValueType] = {}
        is_open = False
        fixed = [i for i, arg in enumerate(atom.args) if isinstance(arg, Constant)]
        for entry, head, goals in self.derivations(atom):
            self._budget.check()
            arg = head.args[at]
            filtered = any(not isinstance(head.args[i], Constant) for i in fixed)
            if isinstance(arg, Constant | Compound):
                written[id(arg)] = Written(entry, arg, filtered)
                continue
            found = self.of_term(entry, arg, goals)
            filtered = filtered or self.is_filtered(arg, goals)
            for item in found.written:
                written.setdefault(id(item.term), item._replace(filtered=True) if filtered else item)
            inputs.update((id(held.place), held) for held in found.inputs)
            is_open = is_open or found.is_open
        return Supply(list(written.values()), list(inputs.values()), is_open)

    def of_term(self, entry: Entry, term: Term, goals: Sequence[Literal]) -> Supply:
        if isinstance(term, Constant | Compound):
            return Supply([Written(entry, term)])
        if not isinstance(term, Variable) or term.name == "_":
            return _OPEN
        if atoms := binders(term, goals):
            atom = next(filter(self.is_input, atoms), atoms[0])
            return self.of_argument(atom, atom.args.index(term))
        for goal in goals:
            if (
                isinstance(goal, Comparison)
                and goal.ops == ("=",)
                and not goal.negated
                and term in goal.terms
            ):
                other = goal.terms[goal.terms[0] == term]
                return self.of_term(entry, other, [rest for rest in goals if rest is not goal])
        return _OPEN

    def is_filtered(self, term: Term, goals: Sequence[Literal], but: Literal | None = None) -> bool:
        """Whether other literals may narrow the atom that gives a variable its value to some of its facts."""
        atoms = binders(term, goals)
        if not atoms:
            return False
        others = (
            goal
            for goal in goals
            if goal is not atoms[0] and goal is not but
            if not (isinstance(goal, Atom) and not goal.negations and self.is_input(goal))
        )
        return not set(variables_in(atoms[:1])).isdisjoint(variables_in(others))


def binders(term: Term, goals: Iterable[Literal]) -> list[Atom]:
    """The positive atoms that have the term as an argument."""
    return [goal for goal in goals if isinstance(goal, Atom) and not goal.negations and term in goal.args]
