"""Refuses comparisons that can only be mistakes. clingo orders any two values, so it accepts them all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from asp_policy._base.errors import Diagnostic, nearest
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.calendar import day_number
from asp_policy._model.model import Declaration
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.types import CONSTANT, NUMBER, STRING, Place, Scope, Sort, Sorts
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

_NOUNS = {"number": "a number", "constant": "a constant", "string": "a string", "term": "a compound term"}


class TypeChecker:
    def __init__(self, program: Unchecked, problems: Problems) -> None:
        self._problems = problems
        self._sorts = Sorts(program, problems.budget)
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

    def _enter(self, literals: tuple[Literal, ...], outer: Scope) -> Scope:
        scope = self._sorts.scope(literals, outer)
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
                self._compare(self._sorts.of(left, scope), self._sorts.of(right, scope), left, right)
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
        total = self._sorts.total(aggregate, scope)
        for _, guard in aggregate.guards:
            self._arithmetic((guard,), scope)
            self._compare(total, self._sorts.of(guard, scope), guard, guard)

    def _matched(self, atom: Atom, scope: Scope) -> None:
        declared = self._sorts.declared(atom)
        for index, arg in enumerate(atom.args):
            if not isinstance(arg, Variable) or arg.name != "_":
                held, given = self._sorts.argument(atom, index), self._sorts.of(arg, scope)
                if held is not given and self._compare(held, given, arg, arg) and declared:
                    self._fits_output(declared[index], given, arg)
                if declared and isinstance(arg, Variable) and len(arg.name) > 1:
                    self._capitalised(declared[index].slot, arg)

    def _capitalised(self, slot: Place | None, variable: Variable) -> None:
        name, member = variable.name, variable.name.lower()
        if slot and member in self._members_of(slot) and self._entry.parsed.tokens.count(name) == 1:
            message = f"`{name}` is a variable, so it matches every value of {slot.label}"
            self._problems.warn(
                "capitalised", message, self._entry.span(variable), f"did you mean `{member}`?"
            )

    def _members_of(self, slot: Place) -> frozenset[str]:
        key = slot.name, slot.column
        if key not in self._members:
            self._members[key] = frozenset(slot.members)
        return self._members[key]

    def _derived(self, atom: Atom, scope: Scope) -> None:
        for declared, arg in zip(self._sorts.declared(atom) or (), atom.args, strict=False):
            given = self._sorts.of(arg, scope)
            if not declared.from_input and self._is_member(declared, given, arg):
                self._fits_output(declared, given, arg)

    def _fits_output(self, declared: Sort, given: Sort, place: Term) -> None:
        """Only a warning: the rule may never apply, and if it does, the answer set has a fault."""
        if declared.slot and not declared.kinds & given.kinds and self._problems.wants_warnings:
            message = f"{declared.slot.label} is {_noun(declared)}, but this is {_noun(given)}"
            self._problems.warn("output-type", message, self._entry.span(place), _advice(declared, given))

    def _compare(self, left: Sort, right: Sort, left_place: Term, right_place: Term) -> bool:
        """Reports at the side that is not the input. True if nothing is wrong."""
        if left.kinds & right.kinds:
            return self._is_member(left, right, right_place) and self._is_member(right, left, left_place)
        if not left.from_input:
            left, right, right_place = right, left, left_place
        if not left.from_input:
            return True
        message = f"{_subject(left)} is {_noun(left)}, but it is compared with {_object(right)}"
        self._problems.error("type", message, self._entry.span(right_place), _advice(left, right))
        return False

    def _is_member(self, declared: Sort, given: Sort, place: Term) -> bool:
        slot, value = declared.slot, given.literal and given.literal.value
        if not (slot and declared.copied and declared.kinds == CONSTANT and isinstance(value, tuple)):
            return True
        if value[0] in self._members_of(slot):
            return True
        message = f"`{short(value[0])}` is not a value of {slot.label}"
        span = self._entry.span(given.literal if isinstance(place, Variable) and given.literal else place)
        self._problems.error("not-a-member", message, span, nearest(value[0], slot.members) or _values(slot))
        return False

    def _arithmetic(self, terms: tuple[Term, ...], scope: Scope) -> None:
        roots = [term for term in terms if isinstance(term, Operation | Compound)]
        for node in descend(roots) if roots else ():
            if not isinstance(node, Operation):
                continue
            self._problems.budget.check()
            sorts = [None if isinstance(arg, Operation) else self._sorts.of(arg, scope) for arg in node.args]
            wanted = BUILTINS[node.op].parameters.values() if node.op != ".." else ["number"] * 2
            for arg, sort, kind in zip(node.args, sorts, wanted, strict=True):
                if sort is None or (STRING if kind == "string" else NUMBER) & sort.kinds:
                    continue
                if kind == "string":
                    self._misused(
                        sort,
                        arg,
                        f"be read by `{node.op}`",
                        f"`{node.op}` takes a string; use a date as it is",
                    )
                elif sort.from_input:
                    self._number(arg, scope, "be used in arithmetic")
                elif (whole := self._sorts.of(node, scope)).from_input:
                    message = f"{_subject(whole)} cannot be computed with {_object(sort)}"
                    self._problems.error("type", message, self._entry.span(arg), _advice(whole, sort))

    def _number(self, term: Term, scope: Scope, use: str) -> None:
        sort = self._sorts.of(term, scope)
        if not sort.kinds & NUMBER:
            self._misused(sort, term, use, "look a number up for it in a list of facts, and use that")

    def _misused(self, sort: Sort, place: Term, use: str, advice: str) -> None:
        if sort.from_input:
            message = f"{_subject(sort)} is {_noun(sort)}, so it cannot {use}"
            self._problems.error("type", message, self._entry.span(place), advice)


def _noun(sort: Sort) -> str:
    return " or ".join(noun for kind, noun in _NOUNS.items() if kind in sort.kinds)


def _subject(sort: Sort) -> str:
    assert sort.slot
    return sort.slot.label if sort.copied else f"a value from {sort.slot.label}"


def _object(sort: Sort) -> str:
    if sort.literal:
        return f"the {next(iter(sort.kinds))} `{short(show(sort.literal.value))}`"
    return f"{_subject(sort)}, which is {_noun(sort)}" if sort.slot else _noun(sort)


def _values(slot: Place) -> str:
    listed = ", ".join(f"`{member}`" for member in slot.members[:12])
    return f"its values are {listed}" + (", and others" if len(slot.members) > 12 else "")


def _advice(wanted: Sort, given: Sort) -> str:
    slot, value = wanted.slot, given.literal and given.literal.value
    if wanted.kinds == CONSTANT and slot and wanted.copied and value is not None:
        if isinstance(value, str) and value in slot.members:
            return f"write `{value}` without quotes"
        return _values(slot)
    if value == ("null",):
        return "a rule never sees `null`: a fact that is left out is unknown, and every value is tried"
    if wanted.kinds == STRING and isinstance(value, int | tuple):
        return f'write `"{short(show(value))}"`, in quotes'
    if wanted.kinds == NUMBER and isinstance(value, str):
        if day_number(value) is not None:
            seconds = " * 86400" if slot and slot.type.kind == "datetime" else ""
            return f'write `@date("{value}"){seconds}`'
        return (
            f"write `{value}` without quotes" if re.fullmatch(r"-?[0-9]{1,60}", value) else "write a number"
        )
    if wanted.kinds == NUMBER and isinstance(value, tuple):
        return f"define it with `#const {short(value[0])} = ...`, or read its value into a variable"
    return "values of different types are never equal, and their order means nothing"


def mixed_clocks(statement: Statement, inputs: Mapping[str, Declaration]) -> Iterator[Diagnostic]:
    kinds: dict[Term, str] = {}
    for literal in statement.body:
        if isinstance(literal, Atom) and literal.name in inputs:
            declared = inputs[literal.name].type
            columns = [declared, *(kind for _, kind in declared.columns)]
            kinds.update(
                (arg, kind.kind)
                for arg, kind in zip(literal.args, columns, strict=False)
                if isinstance(arg, Variable)
            )
    if "datetime" not in kinds.values():
        return

    def clocks(term: Term) -> set[str]:
        if isinstance(term, Constant):  # a `@date` has become its number by now
            return (
                {"date"} if "@date" in statement.span.text and term.value not in range(-999, 1000) else set()
            )
        if isinstance(term, Operation) and (term.op in ("+", "-") or term.op.startswith("@")):
            builtin = BUILTINS[term.op]
            return set().union(
                *map(clocks, term.args), {builtin.result, *builtin.parameters.values()} & {"date"}
            )
        return {kinds[term]} if term in kinds else set()

    groups = [literal.terms for literal in statement.body if isinstance(literal, Comparison)]
    groups += [(arg,) for arg in statement.head.args] if isinstance(statement.head, Atom) else []
    if any(set().union(*map(clocks, terms)) >= {"date", "datetime"} for terms in groups):
        yield Diagnostic(
            "mixed-units",
            "this rule mixes a datetime, which is in seconds, with a date, which is in days",
            statement.span,
            "divide the datetime by 86400 to get its day in UTC",
            "warning",
        )
