"""Refuses comparisons that can only be mistakes. clingo orders any two values, so it accepts them all."""

from __future__ import annotations

import re
from itertools import pairwise

from asp_policy._base.errors import nearest
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.calendar import day_number
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.types import (
    CONSTANT,
    DATE,
    DATETIME,
    NUMBER,
    STRING,
    TIMES,
    Place,
    Scope,
    Types,
    ValueType,
)
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Literal,
    Operation,
    Statement,
    Term,
    Variable,
    descend,
)

_NOUNS = {"number": "a number", "constant": "a constant", "string": "a string", "compound": "a compound term"}


class TypeChecker:
    def __init__(self, program: Unchecked, problems: Problems) -> None:
        self._problems = problems
        statements = [entry.statement for entry in program.entries]
        self._types = Types(program.inputs, program.outputs, statements, problems.budget, share_units=False)
        self._members: dict[tuple[str, str | None], frozenset[str]] = {}
        self._entry: Entry

    def check(self, entry: Entry) -> None:
        self._entry = entry
        head, body = entry.statement.head, entry.statement.body
        scope = self._enter(body, {}) if body else {}
        if isinstance(head, Atom | Comparison):
            self._literal(head, scope, in_head=True)
        elif isinstance(head, Aggregate):
            self._aggregate(head, scope, in_head=True)
        elif isinstance(head, Disjunction):
            for element in head.elements:
                self._literal(element.literal, self._enter(element.condition, scope), in_head=True)
        elif isinstance(head, Cost):
            self._arithmetic((head.weight, head.priority, *head.terms), scope)
            self._number(head.weight, scope, "be a weight")
        if DATETIME in [held.kinds for held in scope.values()]:
            self._check_clocks(entry.statement, scope)

    def _check_clocks(self, statement: Statement, scope: Scope) -> None:
        groups = [literal.terms for literal in statement.body if isinstance(literal, Comparison)]
        groups += [(arg,) for arg in statement.head.args] if isinstance(statement.head, Atom) else []
        if any(self._times_in(terms, scope) == TIMES for terms in groups):
            message = "this rule mixes a datetime, which is in seconds, with a date, which is in days"
            advice = "divide the datetime by 86400 to get its day in UTC"
            self._problems.warn("mixed-units", message, statement.span, advice)

    def _times_in(self, terms: tuple[Term, ...], scope: Scope) -> set[str]:
        """The kinds of time in these terms, outside products and quotients, which may convert them."""
        found: set[str] = set()
        for term in terms:
            if isinstance(term, Constant):  # a written `@date` has become its number by now
                is_day = "@date" in self._entry.statement.span.text and term.value not in range(-999, 1000)
                found |= DATE if is_day else set()
            elif isinstance(term, Operation) and (term.op in ("+", "-") or term.op[0] == "@"):
                builtin = BUILTINS[term.op]
                found |= self._times_in(term.args, scope) | TIMES & {
                    builtin.result,
                    *builtin.parameters.values(),
                }
            elif (held := self._types.of(term, scope)).copied:
                found |= held.kinds & TIMES
        return found

    def _enter(self, literals: tuple[Literal, ...], outer: Scope) -> Scope:
        scope = self._types.scope(literals, outer)
        for literal in literals:
            self._problems.budget.check()
            self._literal(literal, scope)
        return scope

    def _literal(self, literal: Literal, scope: Scope, in_head: bool = False) -> None:
        if isinstance(literal, Atom):
            self._arithmetic(literal.args, scope)
            if in_head:
                self._derived(literal, scope)
            else:
                self._matched(literal, scope)
        elif isinstance(literal, Comparison):
            self._arithmetic(literal.terms, scope)
            for left, right in pairwise(literal.terms):
                self._compare(self._types.of(left, scope), self._types.of(right, scope), left, right)
        elif isinstance(literal, Conditional):
            self._literal(literal.literal, self._enter(literal.condition, scope))
        else:
            self._aggregate(literal, scope)

    def _aggregate(self, aggregate: Aggregate, scope: Scope, in_head: bool = False) -> None:
        for element in aggregate.elements:
            own = () if in_head or element.literal is None else (element.literal,)
            inner = self._enter((*own, *element.condition), scope)
            if in_head and element.literal:
                self._literal(element.literal, inner, in_head=True)
            self._arithmetic(element.terms or (), inner)
            if element.terms and aggregate.function in ("sum", "sum+"):
                self._number(element.terms[0], inner, "be summed")
        total = self._types.total(aggregate, scope)
        for _, guard in aggregate.guards:
            self._arithmetic((guard,), scope)
            self._compare(total, self._types.of(guard, scope), guard, guard)

    def _matched(self, atom: Atom, scope: Scope) -> None:
        if not atom.args:
            return
        declared = self._types.declared(atom)
        for index, (arg, held) in enumerate(zip(atom.args, self._types.arguments(atom), strict=True)):
            if not isinstance(arg, Variable) or arg.name != "_":
                given = self._types.of(arg, scope)
                if held is not given and self._compare(held, given, arg, arg) and declared:
                    self._fits_output(declared[index], given, arg)
                if declared and isinstance(arg, Variable) and len(arg.name) > 1:
                    self._capitalised(declared[index].place, arg)

    def _capitalised(self, origin: Place | None, variable: Variable) -> None:
        name, member = variable.name, variable.name.lower()
        if origin and member in self._members_of(origin) and self._entry.parsed.tokens.count(name) == 1:
            message = f"`{name}` is a variable, so it matches every value of {origin.label}"
            self._problems.warn(
                "capitalised", message, self._entry.span(variable), f"did you mean `{member}`?"
            )

    def _members_of(self, origin: Place) -> frozenset[str]:
        key = origin.name, origin.column
        if key not in self._members:
            self._members[key] = frozenset(origin.members)
        return self._members[key]

    def _derived(self, atom: Atom, scope: Scope) -> None:
        for declared, arg in zip(self._types.declared(atom), atom.args, strict=False):
            given = self._types.of(arg, scope)
            if not declared.from_input and self._is_member(declared, given, arg):
                self._fits_output(declared, given, arg)

    def _fits_output(self, declared: ValueType, given: ValueType, place: Term) -> None:
        """Only a warning: the rule may never apply, and if it does, the answer set has a fault."""
        if declared.place and not declared.seen_kinds & given.seen_kinds and self._problems.wants_warnings:
            message = f"{declared.place.label} is {_noun(declared)}, but this is {_noun(given)}"
            self._problems.warn("output-type", message, self._entry.span(place), _advice(declared, given))

    def _compare(self, left: ValueType, right: ValueType, left_place: Term, right_place: Term) -> bool:
        """Reports at the side that is not the input. True if nothing is wrong."""
        if left.seen_kinds & right.seen_kinds:
            return self._is_member(left, right, right_place) and self._is_member(right, left, left_place)
        if not left.from_input:
            left, right, right_place = right, left, left_place
        if not left.from_input:
            return True
        message = f"{_subject(left)} is {_noun(left)}, but it is compared with {_object(right)}"
        self._problems.error("type", message, self._entry.span(right_place), _advice(left, right))
        return False

    def _is_member(self, declared: ValueType, given: ValueType, place: Term) -> bool:
        origin, value = declared.place, given.literal and given.literal.value
        if not (origin and declared.copied and declared.seen_kinds == CONSTANT and isinstance(value, tuple)):
            return True
        if value[0] in self._members_of(origin):
            return True
        message = f"`{short(value[0])}` is not a value of {origin.label}"
        span = self._entry.span(given.literal if isinstance(place, Variable) and given.literal else place)
        self._problems.error(
            "not-a-member", message, span, nearest(value[0], origin.members) or _values(origin)
        )
        return False

    def _arithmetic(self, terms: tuple[Term, ...], scope: Scope) -> None:
        roots = [term for term in terms if isinstance(term, Operation | Compound)]
        for node in descend(roots) if roots else ():
            if not isinstance(node, Operation):
                continue
            self._problems.budget.check()
            types = [None if isinstance(arg, Operation) else self._types.of(arg, scope) for arg in node.args]
            wanted = BUILTINS[node.op].parameters.values() if node.op != ".." else ["number"] * 2
            for arg, held, kind in zip(node.args, types, wanted, strict=True):
                if held is None or (STRING if kind == "string" else NUMBER) & held.seen_kinds:
                    continue
                if kind == "string":
                    self._misused(
                        held,
                        arg,
                        f"be read by `{node.op}`",
                        f"`{node.op}` takes a string; use a date as it is",
                    )
                elif held.from_input:
                    self._number(arg, scope, "be used in arithmetic")
                elif (whole := self._types.of(node, scope)).from_input:
                    message = f"{_subject(whole)} cannot be computed with {_object(held)}"
                    self._problems.error("type", message, self._entry.span(arg), _advice(whole, held))

    def _number(self, term: Term, scope: Scope, use: str) -> None:
        held = self._types.of(term, scope)
        if not held.seen_kinds & NUMBER:
            self._misused(held, term, use, "look a number up for it in a list of facts, and use that")

    def _misused(self, held: ValueType, place: Term, use: str, advice: str) -> None:
        if held.from_input:
            message = f"{_subject(held)} is {_noun(held)}, so it cannot {use}"
            self._problems.error("type", message, self._entry.span(place), advice)


def _noun(held: ValueType) -> str:
    return " or ".join(noun for kind, noun in _NOUNS.items() if kind in held.seen_kinds)


def _subject(held: ValueType) -> str:
    assert held.place
    return held.place.label if held.copied else f"a value from {held.place.label}"


def _object(held: ValueType) -> str:
    if held.literal:
        return f"the {next(iter(held.seen_kinds))} `{short(show(held.literal.value))}`"
    return f"{_subject(held)}, which is {_noun(held)}" if held.place else _noun(held)


def _values(origin: Place) -> str:
    listed = ", ".join(f"`{member}`" for member in origin.members[:12])
    return f"its values are {listed}" + (", and others" if len(origin.members) > 12 else "")


def _advice(wanted: ValueType, given: ValueType) -> str:
    origin, value = wanted.place, given.literal and given.literal.value
    if wanted.seen_kinds == CONSTANT and origin and wanted.copied and value is not None:
        if isinstance(value, str) and value in origin.members:
            return f"write `{value}` without quotes"
        return _values(origin)
    if value == ("null",):
        return "a rule never sees `null`: a fact that is left out is unknown, and every value is tried"
    if wanted.seen_kinds == STRING and isinstance(value, int | tuple):
        return f'write `"{short(show(value))}"`, in quotes'
    if wanted.seen_kinds == NUMBER and isinstance(value, str):
        if day_number(value) is not None:
            seconds = " * 86400" if origin and origin.type.kind == "datetime" else ""
            return f'write `@date("{value}"){seconds}`'
        return (
            f"write `{value}` without quotes" if re.fullmatch(r"-?[0-9]{1,60}", value) else "write a number"
        )
    if wanted.seen_kinds == NUMBER and isinstance(value, tuple):
        return f"define it with `#const {short(value[0])} = ...`, or read its value into a variable"
    return "values of different types are never equal, and their order means nothing"
