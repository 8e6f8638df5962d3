"""Finds the one wrong value among the right ones, in a helper or in background data.

A type cannot show it: `limit(gold, "2500")` only makes a limit "a number or a string". So each value that is
written is held against what it meets. One that fits anything that it meets is taken to be meant.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

from asp_policy._base.errors import Diagnostic, Span
from asp_policy._model.clashes import comparable, described, looks_like_call, mend, noun, requoted, subject
from asp_policy._model.corrections import extent, fix_of, with_line
from asp_policy._model.model import NULL
from asp_policy._model.slips import Spellings, folded
from asp_policy._model.statements import Entry, Unchecked
from asp_policy._model.supplies import Supply, Written
from asp_policy._model.types import CONSTANT, NUMBERS, STRING, Place, Types, ValueType
from asp_policy._syntax.problems import Problems, short
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    Atom,
    Comparison,
    Constant,
    Symbol,
    Term,
    Variable,
    descend,
    parts,
    read_atoms,
)


class Meeting(NamedTuple):
    """Where the values of a supply are compared with, or matched with, something else."""

    entry: Entry
    term: Term
    other: ValueType
    others: Supply
    filtered: bool  # the rest of the body may keep some of the supply back


class Members:
    """The values of an enum."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self.values = frozenset(place.symbols)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self._place.members)

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {folded(member): member for member in self._place.members}

    def respelt(self, value: Symbol | None) -> Symbol | None:
        """The member that the value would be, but for its quotes, its letter case or its spaces."""
        if not isinstance(value, str | tuple) or value in self.values:
            return None
        text = value if isinstance(value, str) else value[0]
        name = text if requoted(value) in self.values else self._by_folded.get(folded(text))
        return None if name is None else self._place.type.symbol(name)

    def near(self, value: Symbol | None) -> Symbol | None:
        """The member that the value would be, but for a slip."""
        if not isinstance(value, str | tuple) or value in self.values:
            return None
        if meant := self.respelt(value):
            return meant
        names = self._spellings.near(value if isinstance(value, str) else value[0])
        return self._place.type.symbol(names[0]) if names else None


class DataChecker:
    def __init__(self, program: Unchecked, types: Types, problems: Problems) -> None:
        self._program = program
        self._types = types
        self._problems = problems
        self._meetings: dict[object, tuple[Supply, Meeting]] = {}
        self._tests: dict[Supply, list[Written]] = {}
        self._members: dict[tuple[str, str | None], Members] = {}
        self._meant: set[int] = set()  # the written terms, by identity, that fit an input or a test
        self._joined: set[int] = set()  # and those that other data has too
        self._reported: set[int] = set()

    def meet(self, supply: Supply, meeting: Meeting) -> None:
        if supply.written:
            other = meeting.other
            key = supply, meeting.others, other.kinds, other.from_time, id(other.place), meeting.filtered
            self._meetings.setdefault(key, (supply, meeting))

    def test(self, supply: Supply, constant: Written) -> None:
        """A body looks for one value in the supply."""
        self._tests.setdefault(supply, []).append(constant)

    def meet_rows(self, supply: Supply, others: Supply) -> None:
        """Rows come later, so a column of strings only notes the enums that it meets."""
        inputs = self._program.inputs
        for column, enum in product(*([h.place for h in s.inputs if h.place] for s in (supply, others))):
            table = inputs[column.name]
            if table.is_data and column.column and column.type.kind == "string" and enum.type.members:
                met = dict.fromkeys([*table.enums, (column.column, enum.label, enum.type)])
                inputs[column.name] = replace(table, enums=tuple(met))

    def refuse(self, item: Written, meeting: Meeting) -> None:
        """For a value that is sure to clash, whatever else it meets."""
        self._reported.add(id(item.term))
        self._problems.add(self._clash(item, meeting))

    def finish(self) -> None:
        suspects = [
            found for supply, meeting in self._meetings.values() for found in self._judge(supply, meeting)
        ]
        for supply, tests in self._tests.items():
            suspects += self._judge_tests(supply, Supply(tests))
        for item, meeting, meant, is_error in sorted(suspects, key=lambda suspect: not suspect[3]):
            key = id(item.term)
            if key in self._meant or key in self._reported or (key in self._joined and not is_error):
                continue
            if is_error or (self._problems.wants_warnings and not self._is_declared(item.term)):
                self._reported.add(key)
                found = (
                    self._misspelt(item, meeting, meant, is_error) if meant else self._clash(item, meeting)
                )
                self._problems.add(found if is_error else _as_warning(found))

    def _judge(
        self, supply: Supply, meeting: Meeting
    ) -> Iterator[tuple[Written, Meeting, Symbol | None, bool]]:
        """Yields each doubtful value, with the one that was probably meant, and whether it is refused."""
        other, others = meeting.other, meeting.others
        declared = [other] if other.copied else others.inputs
        for item in supply.written:
            self._problems.budget.check()
            given, key = self._types.of(item.term, {}), id(item.term)
            value = item.term.value if isinstance(item.term, Constant) else None
            if value == NULL and other.may_be_null:
                self._meant.add(key)
            elif value in others.values:
                self._joined.add(key)
            elif not comparable(given, other):
                is_slip = looks_like_call(item.term) or self._is_misquoted(value, other)
                is_sure = not (item.filtered or meeting.filtered)
                if is_slip or (is_sure and other.from_input):
                    is_error = (
                        other.from_input or looks_like_call(item.term) or (is_sure and other.kinds <= NUMBERS)
                    )
                    yield item, meeting, None, is_error
            elif enums := [
                (held, self.members(held.place)) for held in declared if held.place and held.place.members
            ]:
                if any(value in members.values for _, members in enums):
                    self._meant.add(key)
                for held, members in enums:
                    if meant := members.near(value):
                        yield item, meeting._replace(other=held), meant, True
            elif other.place and other.kinds == given.kinds != CONSTANT:
                self._meant.add(key)
            elif meant := _near(value, others):
                yield item, meeting, meant, False

    def _judge_tests(
        self, supply: Supply, tests: Supply
    ) -> Iterator[tuple[Written, Meeting, Symbol | None, bool]]:
        for value, items in tests.values.items():
            self._meant.update(id(item.term) for item in supply.values.get(value, ()))
            for item in items if value not in supply.values else ():
                held = supply.inputs[0] if len(supply.inputs) == 1 and not supply.written else None
                meeting = Meeting(item.entry, item.term, held or self._types.of(item.term, {}), supply, True)
                yield from self._judge(Supply([item]), meeting)
        for value, items in supply.values.items():
            self._problems.budget.check()
            if len(items) == 1 and value not in tests.values and (meant := _near(value, tests)):
                test = tests.values[meant][0]
                meeting = Meeting(test.entry, test.term, self._types.of(test.term, {}), tests, True)
                yield items[0], meeting, meant, False

    def _is_misquoted(self, value: Symbol | None, other: ValueType) -> bool:
        if other.copied and other.place and other.place.members:
            members = self.members(other.place)
            return value is not None and (requoted(value) in members.values or bool(members.respelt(value)))
        if other.kinds == STRING:
            return isinstance(value, tuple) and value != NULL
        if not isinstance(value, str):
            return False
        return (
            isinstance(requoted(value), tuple) if other.kinds == CONSTANT else value.lstrip("-")[:1].isdigit()
        )

    def members(self, place: Place) -> Members:
        key = place.name, place.column
        if key not in self._members:
            self._members[key] = Members(place)
        return self._members[key]

    def _is_declared(self, term: Term) -> bool:
        """Whether it is a member of some enum, and so no misspelling."""
        if not (isinstance(term, Constant) and isinstance(term.value, tuple)):
            return False
        declared = (item.type for item in (*self._program.inputs.values(), *self._program.outputs.values()))
        types = (inner for outer in declared for inner in (outer, *(column for _, column in outer.columns)))
        return any(term.value[0] in inner.members for inner in types)

    def _clash(self, item: Written, meeting: Meeting) -> Diagnostic:
        given, other, span = self._types.of(item.term, {}), meeting.other, item.entry.span(item.term)
        what = f"{subject(other)}, which is {noun(other)}" if other.place else noun(other)
        message = f"{described(given)} meets {what}{_where(meeting, span)}"
        at = extent(self._program, item.entry, item.term)
        advice, fix = mend(other, given, item.term, at, self._program.constant_names())
        if not fix and given.kinds == CONSTANT and other.kinds <= NUMBERS and not other.from_time:
            is_safe = bool(at and at.parsed is item.entry.parsed) and self._is_only_a_limit(item)
            fix = fix_of(at and at.replaced("#sup"), is_safe=is_safe)
            advice += "; " + with_line("for no limit, write `#sup`", fix)
        return Diagnostic("type", message, span, advice, fix=fix)

    def _is_only_a_limit(self, item: Written) -> bool:
        """Whether a constant is only ever compared with numbers. In clingo's order it is above them all."""
        head = item.entry.statement.head
        if (
            not isinstance(head, Atom)
            or head.name in self._program.outputs
            or head.args.count(item.term) != 1
        ):
            return False
        for entry in self._program.entries:
            self._problems.budget.check()
            statement = entry.statement
            for atom, is_plain in read_atoms(statement):
                arg = atom.args[head.args.index(item.term)] if atom.signature == head.signature else None
                if arg is None or (is_plain and arg == Variable("_")):
                    continue
                scope = self._types.scope(statement.body, {})
                limits = [
                    goal
                    for goal in statement.body
                    if isinstance(goal, Comparison) and goal.terms.count(arg) == 1
                    if all(term == arg or self._types.of(term, scope).is_number for term in goal.terms)
                ]
                uses = sum(node == arg for node in descend(parts(statement.head, statement.body)))
                if not (is_plain and isinstance(arg, Variable) and uses == len(limits) + 1):
                    return False
        return True

    def _misspelt(self, item: Written, meeting: Meeting, meant: Symbol, is_error: bool) -> Diagnostic:
        assert isinstance(item.term, Constant)
        span, at = item.entry.span(item.term), extent(self._program, item.entry, item.term)
        fix = fix_of(at and at.replaced(show(meant)))
        value, advice = short(show(item.term.value)), with_line(f"did you mean `{short(show(meant))}`?", fix)
        if is_error and meeting.other.place:
            message = f"`{value}` is not a value of {meeting.other.place.label}"
            where = _where(meeting, span)
            return Diagnostic(
                "not-a-member", message + f", which it meets{where}" * bool(where), span, advice, fix=fix
            )
        return Diagnostic(
            "unmatched", f"`{value}` matches nothing{_where(meeting, span)}", span, advice, fix=fix
        )


def _near(value: Symbol | None, others: Supply) -> Symbol | None:
    """A value of the supply that differs from this one in its quotes, or by a slip."""
    if value is not None and (other := requoted(value)) in others.values:
        return other
    near = others.spellings.near(value[0]) if isinstance(value, tuple) else []
    return (near[0],) if near else None


def _where(meeting: Meeting, span: Span) -> str:
    there = meeting.entry.span(meeting.term)
    return "" if (there.file, there.line) == (span.file, span.line) else f" at {there.file}:{there.line}"


def _as_warning(found: Diagnostic) -> Diagnostic:
    return Diagnostic(found.code, found.message, found.span, found.advice, "warning", found.fix)
