"""The one walk that puts terms into words. A style supplies those for values, variables and operators.

The walk decides in which unit each part of a term is shown. Rules see a date or an instant as a number, so
where one is used as a plain number, or the reverse, the wording says how it is counted.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from asp_policy._english.units import (
    ADDITIVE,
    PLAIN,
    TICKS,
    TIME_UNITS,
    Unit,
    common_unit,
    result_unit,
    unit_of,
)
from asp_policy._english.words import series
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.program import Program
from asp_policy._model.types import Scope, ValueType
from asp_policy._syntax.tree import Atom, Compound, Constant, Operation, Symbol, Term, Variable

PHRASE, SUM, PRODUCT, WORD = range(4)  # how tightly a wording binds, loosest first

_ROUNDINGS = ("@round", "@round_even", "@floor", "@ceil", "@trunc")
_EXTREMES = {  # of two numbers, of more, of two times, and of more
    "@min": ("lesser", "least", "earlier", "earliest"),
    "@max": ("greater", "greatest", "later", "latest"),
}
_TRUTHS = {Constant(("true",)): True, Constant(("false",)): False}


class Said(NamedTuple):
    text: str
    binding: int = WORD

    def within(self, binding: int = WORD) -> str:
        """In brackets, unless it binds at least as tightly."""
        return self.text if self.binding >= binding else f"({self.text})"


class Renderer(ABC):
    """For the terms of one scope."""

    def __init__(self, program: Program, scope: Scope) -> None:
        self.program = program
        self.types = program.types
        self.scope = scope

    def type_of(self, term: Term) -> ValueType:
        return self.types.of(term, self.scope)

    def argument_types(self, atom: Atom) -> Sequence[ValueType]:
        return self.types.declared(atom) or self.types.arguments(atom)

    def unit_of(self, term: Term) -> Unit | None:
        if isinstance(term, Operation):
            return result_unit(term.op, [self.unit_of(arg) for arg in term.args])
        return unit_of(self.type_of(term))

    def shared_unit(self, *terms: Term) -> Unit | None:
        return common_unit(map(self.unit_of, terms))

    def say(self, term: Term, unit: Unit | None = None) -> str:
        return self.said(term, unit).text

    def said(self, term: Term, unit: Unit | None = None) -> Said:
        """`unit` is the one that the term's place calls for, if any."""
        own = self.unit_of(term)
        wanted = unit or own or PLAIN
        if isinstance(term, Compound):
            return self._compound(term.name, [self.say(arg) for arg in term.args])
        if isinstance(term, Constant) and own == PLAIN:
            return self._constant(term.value, wanted)
        if isinstance(term, Constant):
            said = self._constant(term.value, own or PLAIN)
        elif isinstance(term, Variable):
            takes_on = own is None or (own == PLAIN and not wanted.time and not self.type_of(term).copied)
            said = self._variable(term.name, wanted if takes_on or own is None else own)
        else:
            said = self._computed(term, own, wanted)
        return said if own is None else _converted(said, own, wanted)

    def match(self, left: Term, op: str, right: Term) -> str | None:
        """The words for a test of `@like`; None for any other comparison."""
        for call, truth in (left, right), (right, left):
            if isinstance(call, Operation) and call.op == "@like" and truth in _TRUTHS and op in ("=", "!="):
                assert isinstance(truth, Constant)
                text, pattern = (self.said(arg).within() for arg in call.args)
                verb = "fits" if _TRUTHS[truth] == (op == "=") else "does not fit"
                return f"{text} {verb} the pattern {pattern} (where * stands for any text)"
        return None

    def _computed(self, term: Operation, own: Unit | None, wanted: Unit) -> Said:
        op, first = term.op, term.args[0]
        if op == "@trunc" and isinstance(first, Operation) and first.op == "/":
            term = Operation(op, (Operation("/", first.args, exact=True),))  # it is cut off only once
        if op == "@datetime" and isinstance(first, Constant):
            return Said(f"the instant {self.say(first)}")
        args = list(_operands(term)) if op != ".." and BUILTINS[op].repeats else term.args
        units = self._operand_units(op, args, own, wanted)
        parts = [self.said(arg, unit) for arg, unit in zip(args, units, strict=True)]
        english = "" if op == ".." else BUILTINS[op].english or ""
        if not english and op not in _EXTREMES:
            return self._operator(term, parts, [unit or PLAIN for unit in units])
        texts = [part.within() for part in parts]
        if BUILTINS[op].written in _ROUNDINGS:
            return Said(f"({english.format(parts[0].within(SUM), self._step(*args[1:]))})")
        if op in _EXTREMES:
            word = _EXTREMES[op][2 * bool(own and own.time) + (len(texts) > 2)]
            return Said(f"the {word} of {series(texts)}", PHRASE)
        while BUILTINS[op].repeats and len(texts) > 2:
            texts[-2:] = [english.format(*texts[-2:])]
        return Said(english.format(*texts, zone=self.program.model.timezone), PHRASE)

    def _operand_units(
        self, op: str, args: Sequence[Term], own: Unit | None, wanted: Unit
    ) -> Sequence[Unit | None]:
        units = [self.unit_of(arg) for arg in args]
        if own is None:  # it is shown as it is written, since no more is known
            return units
        if op[0] == "@" and op not in ADDITIVE:
            sorts = [*BUILTINS[op].arguments.values(), *["string"] * len(args)]
            return [TIME_UNITS.get(sort, PLAIN) for sort in sorts[: len(args)]]
        if own.time or (op == "-" and units[0] and units[0].time and units[0] == units[1]):
            return [Unit(unit and unit.time) for unit in units]
        if op in ADDITIVE or op == "..":
            return [own if wanted.time else common_unit([wanted, own])] * len(args)
        if op == "*" and not any(unit and unit.places for unit in units):  # a count times a price
            is_price = [isinstance(arg, Constant) and arg.written == "decimal" for arg in args]
            return [Unit(places=wanted.places * flag) for flag in is_price]
        return [PLAIN] * len(args)

    def _step(self, places: Term | None = None) -> str:
        """What a number is rounded to."""
        count = 0 if places is None else places.value if isinstance(places, Constant) else None
        if count == 0:
            return "a whole number"
        if isinstance(count, int) and -10 < count < 0:
            return f"a multiple of {10**-count:,}"
        assert places is not None
        return f"{self.said(places, PLAIN).within()} decimal place{'s' * (count != 1)}"

    @abstractmethod
    def _constant(self, symbol: Symbol, unit: Unit) -> Said: ...

    @abstractmethod
    def _compound(self, name: str, args: Sequence[str]) -> Said: ...

    @abstractmethod
    def _variable(self, name: str, unit: Unit) -> Said: ...

    @abstractmethod
    def _operator(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit]) -> Said:
        """`parts` are its operands, said in `units`."""


def _operands(term: Operation) -> Iterator[Term]:
    """Of a function that takes any number of them, and is stored pair by pair."""
    for arg in term.args:
        yield from _operands(arg) if isinstance(arg, Operation) and arg.op == term.op else [arg]


def _converted(said: Said, own: Unit, wanted: Unit) -> Said:
    if own.time == wanted.time:
        return said
    if own.time:
        said = Said(f"the number of {TICKS[own.time]}s from 1970-01-01 to {said.within()}", PHRASE)
    if wanted.time:
        said = Said(f"{said.within()} {TICKS[wanted.time]}s after 1970-01-01", PHRASE)
    return said
