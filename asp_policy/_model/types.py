"""Works out what sort of value each term can take, starting from the declared types."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from asp_policy._base.limits import Budget
from asp_policy._model.model import NUMERIC, Declaration, Type
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Constant,
    Literal,
    Operation,
    Signature,
    Term,
    Variable,
    descend,
    head_atoms,
)

NUMBER, CONSTANT, STRING, COMPOUND = (frozenset({kind}) for kind in ("number", "constant", "string", "term"))
_FARTHEST = 12  # rules that a value is traced back through; beyond them it may be anything
_MOST_PASSES = 12


class Place(NamedTuple):
    """A declared place for a value: a scalar, a set's member, or a table's column."""

    name: str
    column: str | None
    type: Type
    is_input: bool

    @property
    def members(self) -> tuple[str, ...]:
        return ("true", "false") if self.type.kind == "bool" else self.type.members

    @property
    def label(self) -> str:
        if self.column is None:
            return f"`{self.name}`"
        return f"the column `{self.column}` of `{self.name}`" if self.column else f"the row of `{self.name}`"


class Sort(NamedTuple):
    kinds: frozenset[str]
    slot: Place | None = None  # where the value comes from
    copied: bool = False  # it is that slot's own value, and not one computed from it or mixed with others
    literal: Constant | None = None  # the one value that it takes

    @property
    def from_input(self) -> bool:
        return self.slot is not None and self.slot.is_input


ANY = Sort(NUMBER | CONSTANT | STRING | COMPOUND)
Scope: TypeAlias = dict[str, Sort]


class Sorts:
    """Every answer errs toward "anything", so that a clash between two sorts is certain."""

    def __init__(self, program: Unchecked, budget: Budget) -> None:
        self._program = program
        self._budget = budget
        self._declared = {
            declaration.predicates[0]: _declared_sorts(declaration, table is program.inputs)
            for table in (program.inputs, program.outputs)
            for declaration in table.values()
        }
        self._inferred: dict[tuple[Signature, int], Sort] = {}
        self._depth = 0

    def declared(self, atom: Atom) -> tuple[Sort, ...] | None:
        return self._declared.get((atom.name.removeprefix("-"), len(atom.args)))

    def argument(self, atom: Atom, index: int) -> Sort:
        """What an atom that holds has at that position."""
        declared = self.declared(atom)
        if declared and (declared[index].from_input or declared[index].kinds == CONSTANT):
            return declared[index]
        key = atom.signature, index
        if key not in self._inferred:
            if self._depth >= _FARTHEST:
                return ANY
            self._inferred[key] = ANY  # what a recursive rule sees
            self._depth += 1
            self._inferred[key] = self._infer(atom.signature, index)
            self._depth -= 1
        return self._inferred[key]

    def scope(self, literals: tuple[Literal, ...], outer: Scope) -> Scope:
        """The variables that these literals bind, over those of the enclosing scope."""
        scope = dict(outer)
        equations: list[tuple[Term, Term | Aggregate]] = []
        for literal in literals:
            self._budget.check()
            if isinstance(literal, Atom) and not literal.negations:
                for index, arg in enumerate(literal.args):
                    if isinstance(arg, Variable):
                        _narrow(scope, arg.name, self.argument(literal, index))
            elif isinstance(literal, Comparison) and not literal.negated:
                for left, op, right in zip(literal.terms, literal.ops, literal.terms[1:], strict=False):
                    equations += [(left, right), (right, left)] * (op == "=")
            elif isinstance(literal, Aggregate) and not literal.negations:
                equations += [(term, literal) for op, term in literal.guards if op == "="]
        for _ in range(_MOST_PASSES if equations else 0):
            before = dict(scope)
            for target, value in equations:
                self._budget.check()
                if isinstance(target, Variable) and not scope.get(target.name, ANY).copied:
                    found = (
                        self.total(value, scope) if isinstance(value, Aggregate) else self.of(value, scope)
                    )
                    _narrow(scope, target.name, found)
            if scope == before:
                break
        return scope

    def of(self, term: Term, scope: Scope) -> Sort:
        if isinstance(term, Variable):
            return scope.get(term.name, ANY)
        if isinstance(term, Constant):
            value = term.value
            if isinstance(value, tuple):
                return ANY if value in (INFIMUM, SUPREMUM) else Sort(CONSTANT, literal=term)
            return Sort(NUMBER if isinstance(value, int) else STRING, literal=term)
        if isinstance(term, Compound):
            return Sort(COMPOUND)
        inner: Term = term
        while isinstance(inner, Operation) and inner.op == "neg":
            inner = inner.args[0]
        if not isinstance(inner, Operation) and (negated := self.of(inner, scope)).kinds != NUMBER:
            return Sort(negated.kinds)  # `-gold` is a constant
        used = [scope.get(node.name, ANY) for node in descend(term.args) if isinstance(node, Variable)]
        return Sort(NUMBER, _first_input(used))

    def total(self, aggregate: Aggregate, scope: Scope) -> Sort:
        """The value of an aggregate. `#inf` and `#sup` are left out: they compare soundly with anything."""
        weights, used = [], []
        for element in aggregate.elements:
            literals = (*filter(None, [element.literal]), *element.condition)
            inner = self.scope(literals, scope)
            weights += [self.of(term, inner) for term in (element.terms or ())[:1]]
            atoms = [atom for atom in literals if isinstance(atom, Atom)]
            used += [sort for atom in atoms for sort in self.declared(atom) or ()]
        if aggregate.function in ("min", "max"):
            return _join(weights)
        return Sort(NUMBER, _first_input(weights + used))

    def _infer(self, signature: Signature, index: int) -> Sort:
        entries = self._program.derived.get(signature, [])
        return _join([sort for entry in entries for sort in self._derived_by(entry, signature, index)])

    def _derived_by(self, entry: Entry, signature: Signature, index: int) -> Iterable[Sort]:
        self._budget.check()
        outer = None
        for atom, condition in head_atoms(entry.statement.head):
            if atom.signature != signature:
                continue
            term = atom.args[index]
            if isinstance(term, Constant):
                yield self.of(term, {})
            else:
                outer = self.scope(entry.statement.body, {}) if outer is None else outer
                yield self.of(term, self.scope(condition, outer) if condition else outer)


def _declared_sorts(declaration: Declaration, is_input: bool) -> tuple[Sort, ...]:
    type_ = declaration.type
    places: list[tuple[str | None, Type]] = [] if type_.kind == "bool" else [(None, type_)]
    if type_.kind == "table":
        places = [*[("", Type("int"))] * is_input, *type_.columns]
    return tuple(
        Sort(_kinds(inner), Place(declaration.name, column, inner, is_input), copied=True)
        for column, inner in places
    )


def _kinds(type_: Type) -> frozenset[str]:
    return NUMBER if type_.kind in NUMERIC else STRING if type_.kind == "string" else CONSTANT


def _narrow(scope: Scope, name: str, sort: Sort) -> None:
    """Keeps whichever sort says more. If they clash, checking the other literal reports it."""
    if name != "_" and _rank(sort) > _rank(scope.get(name, ANY)):
        scope[name] = sort


def _rank(sort: Sort) -> tuple[bool, bool, bool, int]:
    return sort.copied and sort.from_input, sort.copied, sort.from_input, -len(sort.kinds)


def _first_input(sorts: list[Sort]) -> Place | None:
    return next((sort.slot for sort in sorts if sort.from_input), None)


def _join(sorts: list[Sort]) -> Sort:
    if not sorts:
        return ANY
    first = sorts[0]
    if first.copied and all(sort.copied and sort.slot is first.slot for sort in sorts):
        return first
    return Sort(frozenset().union(*{sort.kinds for sort in sorts}), _first_input(sorts))
