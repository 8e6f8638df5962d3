"""Finds slips with dates and clocks: a date that is read as arithmetic, or two units that do not mix."""

from __future__ import annotations

from functools import cached_property

from asp_policy._model.calendar import day_number
from asp_policy._model.clashes import noun
from asp_policy._model.corrections import extent, fix_of, with_line
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.types import DATE, DATETIME, NUMBER, TIMES, ValueType
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import Comparison, Constant, Literal, Node, Operation, Term, descend, head_atoms

_YEARS = range(1900, 2200)
_PARTS = {"@month": (1, 12), "@day": (1, 31), "@weekday": (1, 7), "@hour": (0, 23), "@minute": (0, 59)}


class TimeChecker:
    def __init__(self, program: Unchecked, problems: Problems) -> None:
        self._program = program
        self._problems = problems

    def refuse_misspelt(self, entry: Entry, term: Term) -> bool:
        """For a term that should be a date. True if it holds one such as `2026-3-15`, which is 2008."""
        for node in descend([term]):
            if isinstance(node, Operation) and (days := days_meant(node)):
                at = extent(self._program, entry, node)
                fix = fix_of(at.replaced(days[0])) if at and len(days) == 1 else None
                advice = with_line("write " + " or ".join(f"`{day}`" for day in days), fix)
                message = "this is arithmetic, not a date: a date is written YYYY-MM-DD"
                self._problems.error("bad-date", message, entry.span(node), advice, fix)
                return True
        return False

    @cached_property
    def misspelt_in_heads(self) -> list[tuple[Entry, Term]]:
        return [
            (entry, arg)
            for entry in self._program.entries
            for atom, _ in head_atoms(entry.statement.head)
            for arg in atom.args
            if days_meant(arg)
        ]

    def operation(
        self, entry: Entry, node: Operation, operands: list[ValueType], goals: tuple[Literal, ...]
    ) -> None:
        if node.op not in ("+", "-") or not operands[1].kinds <= TIMES | NUMBER:
            return
        left, right = operands
        if left.kinds <= TIMES and node.op == "-" and days_meant(node.args[1]):
            self.refuse_misspelt(entry, node.args[1])
        elif {left.kinds, right.kinds} == {DATE, DATETIME}:
            at = extent(self._program, entry, node.args[right.kinds == DATETIME])
            fix = fix_of(at and at.wrapped("@local_date(", ")")) if node.op == "-" else None
            advice = with_line("take the instant's day with `@local_date`", fix)
            advice += "; or make the date an instant with `@start_of`"
            message = "a date counts days and an instant seconds, so they cannot be added or subtracted"
            self._problems.error("type", message, entry.span(node), advice, fix)
        elif node.op == "-" and left.kinds == NUMBER and right.kinds in (DATE, DATETIME):
            self._taken_from_number(entry, node, left, right, goals)

    def _taken_from_number(
        self, entry: Entry, node: Operation, left: ValueType, time: ValueType, goals: tuple[Literal, ...]
    ) -> None:
        if left.from_time or node.args[0] == Constant(0):
            return
        number, span = defined_as(node.args[0], goals), entry.span(node)
        message = f"this subtracts {noun(time)} from a number"
        if _whole(number) in _YEARS or (isinstance(number, Operation) and number.op == "@year"):
            at = extent(self._program, entry, node.args[1])
            ends = ("@year(", ")") if time.kinds == DATE else ("@year(@local_date(", "))")
            fix = fix_of(at and at.wrapped(*ends))
            advice = with_line("subtract its year", fix) + "; for an age, use `@years_between(From, To)`"
            self._problems.error("type", message, span, advice, fix)
        else:
            advice = "take its `@year`; or, if the number counts from 1970, subtract the start of 1970 first"
            self._problems.warn("type", message, span, advice)

    def comparison(self, entry: Entry, term: Term, op: str, other: Term, goals: tuple[Literal, ...]) -> None:
        """`@hour(T) < 1730` always holds."""
        number = _whole(other)
        part = None if number is None else defined_as(term, goals)
        if number is None or not isinstance(part, Operation) or part.op not in _PARTS:
            return
        low, high = _PARTS[part.op]
        margin = op not in ("=", "!=")  # `@hour(T) < 24` closes a range
        if low - margin <= number <= high + margin:
            return
        message = f"`{part.op}` is from {low} to {high}, so this comparison always comes out the same"
        if part.op == "@hour" and 100 <= number <= 2400:
            at, instant = (extent(self._program, entry, node) for node in (part, part.args[0]))
            fix = fix_of(at and instant and (at.after(f" * 100 + @minute({instant.text})"),))
            advice = with_line("for a time of day, count the minutes too", fix)
            self._problems.error("out-of-range", message, entry.span(other), advice, fix)
        else:
            self._problems.warn("out-of-range", message, entry.span(other))


def defined_as(term: Term, goals: tuple[Literal, ...]) -> Term:
    """The operation that an equation of the body gives to a variable, or else the term itself."""
    for goal in () if isinstance(term, Operation | Constant) else goals:
        if isinstance(goal, Comparison) and goal.ops == ("=",) and not goal.negated and term in goal.terms:
            other = goal.terms[goal.terms[0] == term]
            if isinstance(other, Operation):
                return other
    return term


def _whole(node: Node) -> int | None:
    return node.value if isinstance(node, Constant) and type(node.value) is int and not node.written else None


def days_meant(term: Term) -> list[str]:
    """The days that `2026-3-15`, `31/12/2026` or `1/2/2026` may stand for."""
    if not (isinstance(term, Operation) and term.op in ("-", "/")):
        return []
    inner = term.args[0]
    if not (isinstance(inner, Operation) and inner.op == term.op):
        return []
    a, b, c = map(_whole, (*inner.args, term.args[1]))
    if a is None or b is None or c is None:
        return []
    days = (f"{year}-{month:02}-{day:02}" for year, month, day in ((a, b, c), (c, b, a), (c, a, b)))
    return [day for day in dict.fromkeys(days) if day_number(day) is not None]
