"""Finds numbers that are written with a point for thousands, or with a comma that parts two arguments."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from asp_policy._base.errors import Diagnostic, error
from asp_policy._model.amounts import refuse_two_readings
from asp_policy._model.corrections import Extent, extent
from asp_policy._model.load_options import LoadOptions
from asp_policy._model.statements import Defined, Entry, Unchecked
from asp_policy._model.supplies import Supplies
from asp_policy._model.types import ROUNDINGS, Types, ValueType
from asp_policy._model.values import BadValue
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.statements import slot
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Conditional,
    Constant,
    Element,
    Literal,
    Node,
    Operation,
    Term,
    children,
    descend,
    parts,
)

_GROUPED = re.compile(r"(?<![\w.])[1-9]\d{0,2}\.\d00(?!\d)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")
_ADDITIVE = ("+", "-", "@min", "@max")


class LiteralChecker:
    def __init__(self, program: Unchecked, types: Types, supplies: Supplies, problems: Problems) -> None:
        self._program = program
        self._types = types
        self._supplies = supplies
        self._problems = problems
        self._written = (*program.definitions, *program.entries)
        self._grouped = [entry for entry in self._written if _GROUPED.search(entry.parsed.code.text)]
        declared = [each.type for each in (*program.inputs.values(), *program.outputs.values())]
        declared += [column for each in declared for _, column in each.columns]
        # Where a type has three places, `2.000` is how its values are written.
        self._has_thousandths = any(each.kind == "decimal" and each.scale >= 3 for each in declared)
        self._coarse = {each.currency for each in declared if each.currency and each.scale < 3}

    def check(self, entry: Entry) -> None:
        if self._grouped and self._coarse:
            for part in parts(entry.statement.head, entry.statement.body):
                self._visit(entry, part, entry.statement.body)

    def finish(self) -> None:
        for entry in () if self._has_thousandths else self._grouped:
            for token, place in zip(entry.parsed.tokens[1:], entry.parsed.places(), strict=True):
                if _THOUSANDS.fullmatch(token):
                    self._report_point(Extent(entry.parsed, *place))
        for entry in self._written:
            if "@" in (text := entry.parsed.code.text) and re.search(r"\d,\d", text):
                self._problems.budget.check()
                for node in descend(parts(entry.shape.head, entry.shape.body)):
                    if isinstance(node, Operation) and node.op[0] == "@":
                        self._check_commas(entry, node)

    # Points

    def _visit(self, entry: Entry, node: Node, goals: Sequence[Literal]) -> None:
        """Looks for numbers that are compared with money, added to it, or given in its place."""
        self._problems.budget.check()
        if isinstance(node, Element | Conditional):
            goals = (*goals, *node.condition)
        if isinstance(node, Atom):
            declared = self._program.outputs.get(node.name)
            places = [column for _, column in declared.type.columns] or [declared.type] if declared else []
            amounts = [a for a, at in zip(node.args, places, strict=False) if at.currency in self._coarse]
            self._check_amounts(entry, amounts, goals)
        elif isinstance(node, Aggregate):
            if self._has_money(self._types.entries(node, self._types.scope(goals, {}))):
                self._check_amounts(entry, [term for _, term in node.guards], goals)
        elif isinstance(node, Comparison) or (isinstance(node, Operation) and node.op in _ADDITIVE):
            terms = node.terms if isinstance(node, Comparison) else node.args
            scope = self._types.scope(goals, {})
            if self._has_money([self._types.of(term, scope) for term in terms]):
                self._check_amounts(entry, terms, goals)
        for child in children(node):
            self._visit(entry, child, goals)

    def _has_money(self, types: Sequence[ValueType]) -> bool:
        return any(not self._coarse.isdisjoint(held.currencies) for held in types)

    def _check_amounts(self, entry: Entry, terms: Sequence[Term], goals: Sequence[Literal]) -> None:
        for term in terms:
            for holder, literal, _ in self._supplies.of_term(entry, term, goals).written:
                self._problems.budget.check()
                if isinstance(literal, Constant) and literal.written == "decimal":
                    at = extent(self._program, holder, literal)
                    if at and (found := _GROUPED.search(at.text)):
                        self._report_point(
                            Extent(at.parsed, at.start + found.start(), at.start + found.end())
                        )

    def _report_point(self, at: Extent) -> None:
        text = at.text
        message = f"`{text}` is ambiguous, since the point could mark thousands or decimals"
        advice = f"write {text.replace('.', '')} or {text[:-2]}"
        self._report(at, message, advice, is_sure=text.endswith("000"))

    # Commas

    def _check_commas(self, entry: Entry, call: Operation) -> None:
        """`call` is a shape, whose constants are the numbers of tokens."""
        parsed = entry.parsed
        name, places = "@" + parsed.tokens[slot(call.op)], parsed.places()
        for left, right in pairwise(call.args):
            (last, operator), (first, _) = _edge(left, -1), _edge(right, 0)
            if not last or not first:
                continue
            at = Extent(parsed, places[last - 1][0], places[first - 1][1])
            if not re.fullmatch(r"\d+,\d+", at.text):
                continue
            whole, rest = at.text.split(",")
            is_grouped = len(whole) <= 3 == len(rest) and whole != "0"
            is_sure = operator in ("*", "/") and whole == "0"
            is_likely = operator in ("*", "/") and whole == "1"
            if name in ROUNDINGS:  # of a whole number, or to ten places or more
                is_likely |= operator is None or len(rest) > 1
            elif name in ("@min", "@max") and len(call.args) > 2 and operator is None:
                # Of two numbers side by side, one is idle.
                is_sure = is_grouped and isinstance(right, Constant)
                is_likely = is_grouped or isinstance(right, Constant)
            if is_sure or is_likely:
                message = f"`{at.text}` is two arguments of `{name}`, and not one number"
                meant = whole + rest if is_grouped else f"{whole}.{rest}"
                advice = f"write {meant}; or, if two are meant, put a space after the comma"
                self._report(at, message, advice, is_sure)

    def _report(self, at: Extent, message: str, advice: str, is_sure: bool) -> None:
        span = at.parsed.code.span(at.start, at.end - at.start)
        self._problems.add(Diagnostic("number", message, span, advice, "error" if is_sure else "warning"))


def refuse_ambiguous(options: LoadOptions, defined: Mapping[str, Defined]) -> None:
    """As in a fact, `2.500` has two readings, unless the policy's own value has three places or is text."""
    for name, value in options.constants:
        term, entry = defined[name].term, defined[name].entry
        is_text = isinstance(term, Constant) and isinstance(term.value, str)
        if is_text or (entry and re.search(r"\d\.\d{3}", entry.parsed.code.text) and "," not in value):
            continue
        try:
            refuse_two_readings(value.strip(), 3)
        except BadValue as bad:
            message = f"the constant `{name}` cannot be {value}: {bad.cause}"
            raise error("const", message, advice=bad.advice) from None


def _edge(shape: Term, side: int) -> tuple[int | None, str | None]:
    """The token of the constant at one end of a term, and the operator that takes it."""
    operator = None
    while isinstance(shape, Operation) and shape.op[0] != "@":
        operator, shape = shape.op, shape.args[side]
    return shape.value if isinstance(shape, Constant) and isinstance(shape.value, int) else None, operator
