"""Infers the type of every predicate's arguments, from which that of any variable or term follows.

Declared types spread through the statements until nothing changes. What a value can be flows from bodies to
heads, and errs toward "anything", so that a clash between two types is certain. A unit flows both ways: the
numbers in `limit(2500).` are amounts if a rule compares them with one.

To add an attribute, give `ValueType` the field, and say how it starts (`_declared_types`, `_constant`), how
an operation changes it (`computed`), and how two are combined (`_either`, `_both`).
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from asp_policy._base.graphs import components
from asp_policy._base.limits import Budget, collector_paused
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import Between, Goal, Test, Total, linear_form, variables
from asp_policy._model.model import NULL, Declaration, Type
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Disjunction,
    Element,
    Literal,
    Operation,
    Signature,
    Statement,
    Symbol,
    Term,
    Variable,
    descend,
    head_atoms,
    parts,
    read_atoms,
)

Kinds: TypeAlias = frozenset[str]
NUMBER, DATE, DATETIME, CONSTANT, STRING, COMPOUND = (
    frozenset({kind}) for kind in ("number", "date", "datetime", "constant", "string", "compound")
)
TIMES = DATE | DATETIME
NUMBERS = NUMBER | TIMES  # rules see a date or an instant as a number

_DECLARED_KINDS = {
    "int": NUMBER,
    "decimal": NUMBER,
    "rational": NUMBER,
    "date": DATE,
    "datetime": DATETIME,
    "string": STRING,
}
_RESULT_KINDS = {
    "number": NUMBER,
    "count": NUMBER,
    "date": DATE,
    "datetime": DATETIME,
    "string": STRING,
    "truth": CONSTANT,
}


class Fractions(IntEnum):
    """Which fractions a number may have."""

    NONE = 0
    OF_A_SECOND = 1  # it comes from an instant, and `/` still truncates it
    ANY = 2  # it is fractional, and `/` is exact


_DECLARED_FRACTIONS = {"decimal": Fractions.ANY, "rational": Fractions.ANY, "datetime": Fractions.OF_A_SECOND}


class Place(NamedTuple):
    """A declared place for a value: a scalar, a set's member, or a table's column."""

    name: str
    column: str | None  # empty for a table's row number
    type: Type
    is_input: bool

    @property
    def members(self) -> tuple[str, ...]:
        return ("true", "false") if self.type.kind == "bool" else self.type.members

    @property
    def symbols(self) -> list[Symbol]:
        """The members, as rules see them."""
        return [self.type.symbol(member) for member in self.members]

    @property
    def label(self) -> str:
        if self.column is None:
            return f"`{self.name}`"
        return f"the column `{self.column}` of `{self.name}`" if self.column else f"the row of `{self.name}`"


class ValueType(NamedTuple):
    """What is known of a value, in any answer set that has no fault."""

    kinds: Kinds  # it is of one of these
    may_be_infinite: bool = False  # or else `#inf` or `#sup`, as the least or greatest of nothing is
    place: Place | None = None  # where it comes from
    copied: bool = False  # it is that place's own value, and not one computed from it or mixed with others
    literal: Constant | None = None  # the one value that it takes
    unit: int | None = None  # the decimal places with which it is best shown; only wording depends on it
    guessed: bool = False  # the unit comes through a product or the like, so any other is preferred to it
    fractions: Fractions = Fractions.NONE  # of a compound term, those of any number in it
    currencies: frozenset[str] = frozenset()  # it may be an amount in any of these
    from_time: bool = False  # a plain number made from a date or an instant, which may pass for either
    truncations: tuple[Operation, ...] = ()  # the divisions that may have dropped a fraction of it
    may_be_null: bool = False  # it is an optional cell, so it may be `null` whatever its kinds are

    @property
    def from_input(self) -> bool:
        return self.place is not None and self.place.is_input

    @property
    def is_number(self) -> bool:
        """Whether arithmetic is sure to take it."""
        return self.kinds <= NUMBERS and not self.may_be_infinite and not self.may_be_null

    @property
    def seen_kinds(self) -> Kinds:
        """The kinds as rules see them, in which a date or an instant is a number."""
        return self.kinds if self.kinds.isdisjoint(TIMES) else self.kinds - TIMES | NUMBER


ANY = ValueType(NUMBERS | CONSTANT | STRING | COMPOUND, may_be_infinite=True)
_NOTHING = ValueType(frozenset())  # of an argument that no statement has yet been found to give a value

EPOCH = Operation("@datetime", (Constant("1970-01-01T00:00:00Z"),))  # from which instants count
ROUNDINGS = ("@round", "@round_even", "@floor", "@ceil", "@trunc")

_NO_TERM = Constant(0)
_ADDITIVE = ("+", "-", "neg", "abs", "@min", "@max")
_KEEPING_CURRENCY = (*_ADDITIVE, *ROUNDINGS)
_KEEPING_TRUNCATIONS = (*_ADDITIVE, "*", "/", "\\", "**")
_MOST_TRUNCATIONS = 20  # that one value is traced to

Scope: TypeAlias = dict[str, ValueType]  # of variables; one that is left out may be anything


class _Link(NamedTuple):
    """A term that is matched or compared with something."""

    term: Term
    other: ValueType | Term | Aggregate | Total
    equal: bool  # the two are one value wherever the body holds; otherwise they only share a unit


class Types:
    """Nothing changes it once it is built. Without `share_units`, units flow only from bodies to heads."""

    def __init__(
        self,
        inputs: Mapping[str, Declaration],
        outputs: Mapping[str, Declaration],
        statements: Iterable[Statement],
        budget: Budget,
        *,
        share_units: bool = True,
    ) -> None:
        self._budget = budget
        self._declared = {
            declaration.predicates[0]: _declared_types(declaration, table is inputs)
            for table in (inputs, outputs)
            for declaration in table.values()
            if declaration.type.kind != "atoms"
        }
        self._shares_units = share_units and any(t.unit for types in self._declared.values() for t in types)
        self._arguments = {
            item.predicates[0]: list(self._declared[item.predicates[0]]) for item in inputs.values()
        }
        with collector_paused():
            self._infer(list(_without_like_facts(statements)))

    def declared(self, atom: Atom) -> Sequence[ValueType]:
        """What an input or an output should hold. Empty for any other predicate."""
        return self._declared.get((atom.name.removeprefix("-"), len(atom.args)), ())

    def arguments(self, atom: Atom) -> Sequence[ValueType]:
        """What the atoms of this one's predicate hold."""
        return self._arguments.get(atom.signature) or self._initial(atom, ANY)

    def scope(self, body: Iterable[Literal | Goal], outer: Scope, heads: Iterable[Atom] = ()) -> Scope:
        """The variables of a statement's or a clause's body, or of a condition, over those around it."""
        scope = dict(outer)
        links: list[_Link] = []
        for goal in body:
            if not isinstance(goal, Atom):
                links += _links(goal)
            elif goal.negations:
                links += self._unit_links(goal)
            elif goal.args:
                for arg, held in zip(goal.args, self.arguments(goal), strict=True):
                    if isinstance(arg, Variable) or not _passed_on(arg, held):
                        _learn(scope, arg, held, equal=True)
                    else:  # after the plain variables, whatever the order of the goals
                        links.append(_Link(arg, held, True))
        links = [link for link in links if link.equal or self._shares_units]
        for atom in heads:
            links += self._unit_links(atom)
        return self._settled(scope, links) if links else scope

    def of(self, term: Term, scope: Scope) -> ValueType:
        if isinstance(term, Variable):
            return scope.get(term.name, ANY)
        if isinstance(term, Constant):
            return _constant(term)
        if isinstance(term, Compound):
            return ValueType(
                COMPOUND, fractions=max(self.of(arg, scope).fractions for arg in term.args or [_NO_TERM])
            )
        return computed(term, [self.of(arg, scope) for arg in term.args])

    def entries(self, aggregate: Aggregate | Total, scope: Scope, position: int = 0) -> list[ValueType]:
        """What each element of an aggregate has at one position of its tuple. The first is the weight."""
        return [
            self.of(terms[position], self.scope(condition, scope))
            for terms, condition in _elements(aggregate)
            if position < len(terms)
        ]

    def total(self, aggregate: Aggregate | Total, scope: Scope) -> ValueType:
        """The value of an aggregate."""
        weights = self.entries(aggregate, scope)
        joined = _NOTHING
        for weight in weights:
            joined = _either(joined, weight)
        if aggregate.function in ("min", "max"):
            return joined._replace(kinds=joined.kinds or ANY.kinds, may_be_infinite=True)
        atoms = [atom for _, goals in _elements(aggregate) for atom in goals if isinstance(atom, Atom)]
        place = _first_input([*weights, *(found for atom in atoms for found in self.declared(atom))])
        if aggregate.function == "count":
            return ValueType(NUMBER, place=place, unit=0)
        from_time = joined.from_time or not TIMES.isdisjoint(joined.kinds)
        return joined._replace(
            kinds=NUMBER,
            may_be_infinite=False,
            may_be_null=False,
            place=place,
            copied=False,
            literal=None,
            from_time=from_time,
        )

    # The variables of one scope

    def _unit_links(self, atom: Atom) -> list[_Link]:
        pairs = zip(atom.args, self.arguments(atom), strict=True) if self._shares_units else ()
        return [_Link(arg, held, False) for arg, held in pairs if held.unit is not None]

    def _settled(self, scope: Scope, links: list[_Link]) -> Scope:
        """It ends, as a variable's type only ever gets a higher rank or a surer unit."""
        before = None
        while scope != before:
            before = dict(scope)
            for term, other, equal in links:
                self._budget.check()
                if isinstance(other, ValueType):
                    _learn(scope, term, other, equal=equal)
                    continue
                found = (
                    self.total(other, scope)
                    if isinstance(other, Aggregate | Total)
                    else self.of(other, scope)
                )
                if equal or not found.guessed:
                    # A declared value keeps its type, so that an equation which clashes with it is noticed.
                    is_copy = isinstance(term, Variable) and scope.get(term.name, ANY).copied
                    _learn(scope, term, found, equal=equal and not is_copy)
        return scope

    # The arguments of all predicates

    def _initial(self, atom: Atom, unknown: ValueType) -> list[ValueType]:
        """An output's kinds are inferred like a helper's, as rules may derive what it does not declare."""
        declared = self.declared(atom)
        if not declared:
            return [unknown] * len(atom.args)
        return [
            held
            if _is_trusted(held)
            else unknown._replace(
                unit=held.unit,
                fractions=held.fractions,
                currencies=held.currencies,
                from_time=held.kinds <= TIMES,
            )
            for held in declared
        ]

    def _infer(self, statements: Sequence[Statement]) -> None:
        deriving: dict[Signature, list[Statement]] = defaultdict(list)
        reading: dict[Signature, list[Statement]] = defaultdict(list)
        reads: dict[Signature, list[Signature]] = {}
        for statement in statements:
            self._budget.check()
            heads = [atom for atom, _ in head_atoms(statement.head) if atom.args or self._shares_units]
            if not heads and not self._shares_units:
                continue
            read = [atom.signature for atom, _ in read_atoms(statement) if atom.args]
            for signature in read:
                reading[signature].append(statement)
            for atom in heads:
                signature = atom.signature
                if signature not in reads:
                    self._arguments[signature], reads[signature] = self._initial(atom, _NOTHING), []
                deriving[signature].append(statement)
                reads[signature] += read
        # With each predicate after those that it reads, most statements are visited once.
        order = [
            s for part in components(reads, self._budget) for signature in part for s in deriving[signature]
        ]
        queue = deque(dict.fromkeys([*order, *statements] if self._shares_units else order))
        waiting = set(queue)
        while queue:
            self._budget.check()
            waiting.remove(statement := queue.popleft())
            for signature in dict.fromkeys(self._visit(statement)):
                others = deriving[signature] if self._shares_units else ()
                for other in *reading[signature], *(rule for rule in others if rule is not statement):
                    if other not in waiting:
                        waiting.add(other)
                        queue.append(other)
        for types in self._arguments.values():
            types[:] = [
                held if held.kinds else _with_unit(ANY._replace(fractions=held.fractions), held)
                for held in types
            ]

    def _visit(self, statement: Statement) -> Iterator[Signature]:
        """Learns from one statement. Yields the predicates whose types changed."""
        head = statement.head
        outer = (
            self.scope(statement.body, {}, [head] if isinstance(head, Atom) else ()) if statement.body else {}
        )
        for atom, condition in head_atoms(head):
            if atom.negations or not atom.args:
                continue
            scope = self.scope(condition, outer) if condition else outer
            types, declared = self._arguments[atom.signature], self.declared(atom)
            for at, arg in enumerate(atom.args):
                if declared and _is_trusted(declared[at]):
                    continue
                found = self.of(arg, scope)
                if found.may_be_null and _excludes_null((*statement.body, *condition), arg):
                    found = found._replace(may_be_null=False)
                if (joined := _either(types[at], found)) != types[at]:
                    types[at] = joined
                    yield atom.signature
        if self._shares_units and (statement.body or not isinstance(head, Atom)):
            for atoms, scope in self._scopes(statement, outer):
                yield from (atom.signature for atom in atoms if self._take_units(atom, scope))

    def _scopes(self, statement: Statement, outer: Scope) -> Iterator[tuple[list[Atom], Scope]]:
        """Each scope of a statement, with the atoms that can learn from it."""
        whole = parts(statement.head, statement.body)
        atoms = [part for part in whole if isinstance(part, Atom)]
        yield atoms, outer
        for part in whole:
            if not isinstance(part, Aggregate | Conditional | Disjunction):
                continue
            shared = _NOTHING  # the weights of an aggregate share a unit with each other and its guards
            if isinstance(part, Aggregate) and part.function != "count":
                for found in self.total(part, outer), *(self.of(term, outer) for _, term in part.guards):
                    shared = shared if found.guessed else _with_unit(shared, found)
            for element in [part] if isinstance(part, Conditional) else part.elements:
                terms, condition = _element(element)
                links = [_Link(weight, shared, False) for weight in terms[:1]]
                links += [link for goal in condition for link in _links(goal)]
                scope = self._settled(self.scope(condition, outer), links)
                yield atoms + [atom for atom in condition if isinstance(atom, Atom)], scope

    def _take_units(self, atom: Atom, scope: Scope) -> bool:
        """Gives a predicate the units that an atom's arguments have. True if that changed anything."""
        changed = False
        for at, (arg, held) in enumerate(zip(atom.args, self.arguments(atom), strict=True)):
            if (held.unit is None or held.guessed) and not isinstance(arg, Constant):
                found = self.of(arg, scope)
                if found.unit is not None and not found.guessed and not self.declared(atom):
                    types = self._arguments.setdefault(atom.signature, [ANY] * len(atom.args))
                    types[at], changed = _with_unit(held, found), True
        return changed


def _excludes_null(body: Iterable[Literal], term: Term) -> bool:
    return Comparison((term, Constant(NULL)), ("!=",)) in body


def _links(goal: Literal | Goal) -> Iterator[_Link]:
    if isinstance(goal, Comparison | Test):
        chain = goal if isinstance(goal, Comparison) else Comparison((goal.left, goal.right), (goal.op,))
        for left, op, right in zip(chain.terms, chain.ops, chain.terms[1:], strict=False):
            equal = op == "=" and not chain.negated
            if equal or Constant not in (type(left), type(right)):  # a constant has no unit to share
                yield from (_Link(left, right, equal), _Link(right, left, equal))
    elif isinstance(goal, Between):
        yield _Link(goal.variable, Operation("..", (goal.low, goal.high)), True)
    elif isinstance(goal, Aggregate | Total):
        yield from (_Link(term, goal, op == "=" and not goal.negations) for op, term in goal.guards)


def _declared_types(declaration: Declaration, is_input: bool) -> tuple[ValueType, ...]:
    declared = declaration.type
    places: list[tuple[str | None, Type]] = [] if declared.kind == "bool" else [(None, declared)]
    if declared.kind == "table":
        places = [*[("", Type("int", 1))] * (is_input and not declaration.is_data), *declared.columns]
    return tuple(
        ValueType(
            _declared_kinds(inner.member_type),
            place=Place(declaration.name, column, inner, is_input),
            copied=True,
            unit=inner.scale if inner.kind in ("int", "decimal") else None,
            fractions=_DECLARED_FRACTIONS.get(inner.kind, Fractions.NONE),
            currencies=frozenset(filter(None, [inner.currency])),
            may_be_null=inner.optional and column is not None,
        )
        for column, inner in places
    )


def _declared_kinds(declared: Type) -> Kinds:
    if declared.quoted:
        return STRING if declared.quoted == declared.members else STRING | CONSTANT
    return _DECLARED_KINDS.get(declared.kind, CONSTANT)


def _is_trusted(declared: ValueType) -> bool:
    """Facts are checked as they are read. An output's members are too, so a rule may rely on them."""
    return declared.from_input or declared.kinds == CONSTANT


def _without_like_facts(statements: Iterable[Statement]) -> Iterator[Statement]:
    """Of plain facts whose values are of the same kinds, one says all that the others do."""
    seen = set()
    for statement in statements:
        head = statement.head
        if not statement.body and isinstance(head, Atom) and not head.negations:
            shape = (
                head.name,
                *[
                    (_kinds(arg.value), arg.written) if isinstance(arg, Constant) else id(arg)
                    for arg in head.args
                ],
            )
            if shape in seen:
                continue
            seen.add(shape)
        yield statement


def _kinds(value: Symbol) -> Kinds:
    if not isinstance(value, tuple):
        return STRING if isinstance(value, str) else NUMBER
    return ANY.kinds if value in (INFIMUM, SUPREMUM) else CONSTANT if len(value) == 1 else COMPOUND


def _constant(term: Constant) -> ValueType:
    kinds = _kinds(term.value)
    if term.written == "date" or term.written == "datetime":
        fractions = _DECLARED_FRACTIONS.get(term.written, Fractions.NONE)
        return ValueType(frozenset({term.written}), literal=term, fractions=fractions)
    is_fractional = term.written == "decimal" or type(term.value) is Fraction
    fractions = Fractions.ANY if is_fractional else Fractions.NONE
    return ANY if kinds is ANY.kinds else ValueType(kinds, literal=term, fractions=fractions)


def computed(term: Operation, operands: list[ValueType]) -> ValueType:
    """The result of an operation, where it is defined."""
    result, op = _result(term.op, operands), term.op
    currencies, from_time = result.currencies, False
    truncations: tuple[Operation, ...] = (term,) if truncates(term, operands) else ()
    for held in operands:
        if held.currencies and op.partition("'")[0] in _KEEPING_CURRENCY:
            currencies |= held.currencies
        if held.truncations and op in _KEEPING_TRUNCATIONS:
            truncations = _joined(truncations, held.truncations)
    if op == ".." or BUILTINS[op].result == "number":
        from_time = any(held.from_time for held in operands)
        if any(held.kinds & TIMES for held in operands) and not _keeps_time(term, operands, result):
            result, from_time = result._replace(kinds=result.kinds and NUMBER), True
    if currencies or truncations or from_time:
        return result._replace(currencies=currencies, truncations=truncations, from_time=from_time)
    return result


def _keeps_time(term: Operation, operands: list[ValueType], result: ValueType) -> bool:
    """Whether it picks one of two times, moves one, or is the span between two."""
    first, last = (held.kinds & NUMBERS for held in (operands[0], operands[-1]))
    if term.op in ("@min", "@max") or (term.op == "-" and first == last and len(first) == 1):
        return term.args[1] != EPOCH
    if any(held.from_time and "number" in held.kinds for held in operands):
        return False
    return result.kinds <= TIMES and not (result.kinds == DATE and result.fractions is Fractions.ANY)


def truncates(term: Operation, operands: list[ValueType]) -> bool:
    """Whether it is a division that may drop a remainder."""
    if term.op != "/" or any(held.fractions is Fractions.ANY for held in operands):
        return False
    above, below = map(written_number, term.args)
    return not (below and (1 if above is None else above) % below == 0)


def written_number(term: Term) -> int | Fraction | None:
    """The value of a sum or a product of written numbers."""
    form = linear_form(term)
    return form[1] if form and not form[0] else None


def _joined(a: tuple[Operation, ...], b: tuple[Operation, ...]) -> tuple[Operation, ...]:
    """Two divisions that read alike are still two, so they are told apart by identity."""
    return tuple({id(term): term for term in a + b}.values())[:_MOST_TRUNCATIONS] if a and b else a or b


def _result(op: str, operands: list[ValueType]) -> ValueType:
    first, last = operands[0].kinds, operands[-1].kinds
    kinds = NUMBER if op == ".." else _RESULT_KINDS[BUILTINS[op].result]
    place = _first_input(operands)
    if not (first and last):
        kinds = _NOTHING.kinds
    elif op == "neg" and (not first <= NUMBERS or operands[0].may_be_null):  # `-gold` is a constant
        kinds, place = operands[0].seen_kinds | (CONSTANT if operands[0].may_be_null else frozenset()), None
    elif op in ("+", "-", "..") and not TIMES.isdisjoint(first | last):
        kinds = frozenset(_shifted(op, a, b) for a in first & NUMBERS for b in last & NUMBERS) or NUMBER
    elif op in ("@min", "@max") and first | last <= NUMBERS:
        kinds = first | last
    fractions = _fractions_of(op, [operand.fractions for operand in operands])
    unit, guessed = _result_unit(op, operands)
    return ValueType(kinds, place=place, unit=unit, guessed=guessed, fractions=fractions)


def _result_unit(op: str, operands: list[ValueType]) -> tuple[int | None, bool]:
    """The unit, and whether it is a guess: `C / 100` may be an amount like `C`, or something else."""
    if op != ".." and (BUILTINS[op].result != "number" or BUILTINS[op].is_whole) and op != "/":
        return 0, True
    sure = [held.unit for held in operands if held.unit is not None and not held.guessed]
    if sure and op in _ADDITIVE:
        return max(sure), False
    unit = max((held.unit for held in operands if held.unit is not None), default=None)
    return unit, unit is not None


def _fractions_of(op: str, operands: list[Fractions]) -> Fractions:
    most = operands[0] if op == "**" else max(operands)
    if op == ".." or BUILTINS[op].result in ("string", "truth"):
        return Fractions.NONE
    if op == "@datetime":
        return Fractions.OF_A_SECOND
    builtin = BUILTINS[op]
    if builtin.fractional:
        return most if most is Fractions.ANY or op == "**" else Fractions.NONE
    return Fractions.NONE if builtin.is_whole else most


def _shifted(op: str, left: str, right: str) -> str:
    """The kind of a sum, a difference or a range. A time that is moved by a number is still one."""
    if right == "number" or (op == ".." and left == right):
        return left
    return right if left == "number" and op != "-" else "number"


def _either(a: ValueType, b: ValueType) -> ValueType:
    """Of a value that has one of the two types."""
    if not b.kinds:
        joined = a
    elif b.copied and (not a.kinds or (a.copied and a.place is b.place)):
        joined = b._replace(
            may_be_infinite=a.may_be_infinite or b.may_be_infinite, unit=a.unit, guessed=a.guessed
        )
    else:
        infinite = a.may_be_infinite or b.may_be_infinite
        joined = ValueType(a.kinds | b.kinds, infinite, _first_input([a, b]), unit=a.unit, guessed=a.guessed)
    if a.currencies or b.currencies or a.truncations or b.truncations or a.from_time or b.from_time:
        joined = joined._replace(
            currencies=a.currencies | b.currencies,
            from_time=a.from_time or b.from_time,
            truncations=_joined(a.truncations, b.truncations),
        )
    if a.may_be_null or b.may_be_null:
        joined = joined._replace(may_be_null=True)
    return _with_unit(_with_fractions(joined, a, b), b)


def _both(a: ValueType, b: ValueType) -> ValueType:
    """Of a value that has both types: the one that says more. If they clash, the load checks report it."""
    if a is ANY:
        return b
    best = b._replace(unit=a.unit, guessed=a.guessed) if _rank(b) > _rank(a) else a
    if best.may_be_infinite and not (a.may_be_infinite and b.may_be_infinite):
        best = best._replace(may_be_infinite=False)
    if best.may_be_null and not all(side.may_be_null or side.kinds >= CONSTANT for side in (a, b)):
        best = best._replace(may_be_null=False)
    return _with_unit(_with_fractions(best, a, b), b)


def _with_fractions(type_: ValueType, a: ValueType, b: ValueType) -> ValueType:
    most = max(a.fractions, b.fractions)
    return type_ if type_.fractions is most else type_._replace(fractions=most)


def _rank(type_: ValueType) -> tuple[int, ...]:
    origin = type_.copied and type_.from_input, type_.copied, type_.from_input
    return not type_.kinds, *origin, -len(type_.seen_kinds), -len(type_.kinds)


def _with_unit(type_: ValueType, other: ValueType) -> ValueType:
    """With the other's unit, if that is surer. Of two that are equally sure, the first stays."""
    if other.unit is None or (type_.unit is not None and (other.guessed or not type_.guessed)):
        return type_
    return type_._replace(unit=other.unit, guessed=other.guessed)


def _learn(scope: Scope, term: Term, found: ValueType, *, equal: bool) -> None:
    if isinstance(term, Variable) and term.name != "_":
        scope[term.name] = (_both if equal else _with_unit)(scope.get(term.name, ANY), found)
    elif equal and isinstance(term, Compound | Operation) and _passed_on(term, found) and _is_pattern(term):
        for arg in term.args:  # a pattern passes on fractions to what only it binds
            if not isinstance(arg, Variable) or scope.get(arg.name, ANY).kinds == ANY.kinds:
                _learn(scope, arg, ANY._replace(fractions=_passed_on(term, found)), equal=True)
    elif isinstance(term, Operation) and term.op in ("+", "-") and found.unit and not found.guessed:
        for arg in term.args:  # the parts of an amount are amounts
            _learn(scope, arg, found, equal=False)


def _passed_on(pattern: Term, matched: ValueType) -> Fractions:
    """The fractions of what it matches, or those of its own literals, as in `p(X + 0.5)`."""
    nodes = descend([pattern]) if isinstance(pattern, Operation) else ()
    has_own = any(isinstance(part, Constant) and _constant(part).fractions == Fractions.ANY for part in nodes)
    return Fractions.ANY if has_own else matched.fractions


def _is_pattern(term: Compound | Operation) -> bool:
    return isinstance(term, Compound) or (len(set(variables([term]))) == 1 and linear_form(term) is not None)


def _first_input(types: Iterable[ValueType]) -> Place | None:
    for type_ in types:
        if type_.place and type_.place.is_input:
            return type_.place
    return None


def _elements(aggregate: Aggregate | Total) -> Sequence[tuple[Sequence[Term], Sequence[Literal | Goal]]]:
    return aggregate.elements if isinstance(aggregate, Total) else list(map(_element, aggregate.elements))


def _element(element: Element | Conditional) -> tuple[Sequence[Term], Sequence[Literal]]:
    """Its tuple, and all that holds where it counts."""
    terms = element.terms or () if isinstance(element, Element) else ()
    return terms, (*filter(None, [element.literal]), *element.condition)
