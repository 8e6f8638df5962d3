"""Words terms in the user's units.

A unit is only ever a guess, yet the wording is exact whatever is guessed: a term that is worded in the scale
`s` is worth the rules' number times 10**-s, and each change of unit is written out.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from asp_policy._english.words import Unsure, number, spaced, value, variable
from asp_policy._model.builtins import BUILTINS, compute
from asp_policy._model.model import Type
from asp_policy._model.values import show_value
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Compound, Constant, Operation, Symbol, Term, Variable

Unit: TypeAlias = int | Literal["date", "datetime", "words"]  # a number is a count of decimal places

_PHRASE, _SUM, _PRODUCT, _WORD = range(4)  # how tightly a wording binds
_TICKS: dict[Unit | None, str] = {"date": "days", "datetime": "seconds"}
_EXTREMES = {INFIMUM: "the lowest value of all", SUPREMUM: "the highest value of all"}


class _Said(NamedTuple):
    text: str
    binding: int = _WORD

    def within(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def unit_of(declared: Type) -> Unit:
    if declared.kind == "date" or declared.kind == "datetime":
        return declared.kind
    return declared.scale if declared.kind in ("int", "decimal") else "words"


def folded(term: Term) -> Term:
    """With arithmetic on constants worked out, so that `1000 * 100` can read 1,000.00."""
    if not isinstance(term, Operation | Compound):
        return term
    args = tuple(map(folded, term.args))
    if isinstance(term, Compound):
        return Compound(term.name, args)
    values = [arg.value for arg in args if isinstance(arg, Constant)]
    result = compute(term.op, values) if term.op != ".." and len(values) == len(args) else None
    return Operation(term.op, args) if result is None else Constant(result)


@dataclass(slots=True)
class Terms:
    units: dict[str, Unit] = field(default_factory=dict)  # of the variables
    names: dict[str, str] = field(default_factory=dict)  # of those that stand for one known thing

    def unit(self, term: Term) -> Unit | None:
        """The unit in which a term reads best. A written number has none of its own."""
        if isinstance(term, Variable):
            return self.units.get(term.name)
        if not isinstance(term, Operation):
            return "words" if isinstance(term, Constant) and _is_word(term.value) else None
        if term.op[0] == "@":
            return "date" if BUILTINS[term.op].result == "date" else 0
        units = [self.unit(arg) for arg in term.args]
        moments = [unit for unit in units if unit in _TICKS]
        if moments and term.op == "..":
            return moments[0]
        if len(moments) == 1 and (term.op == "+" or (term.op == "-" and units[0] in _TICKS)):
            return moments[0]
        if all(unit is None for unit in units):
            return None
        scales = list(map(_scale, units))
        if term.op in ("*", "/"):
            return sum(scales) if term.op == "*" else max(scales[0] - scales[1], 0)
        return max(scales) if term.op in ("+", "-", "\\", "neg", "abs", "..") else 0

    def common(self, *terms: Term) -> Unit | None:
        """The unit in which terms are best compared: that of a bare variable, if there is one."""
        for chosen in ([term for term in terms if isinstance(term, Variable)], terms):
            if units := [unit for term in chosen if (unit := self.unit(term)) is not None]:
                return max(units, key=lambda unit: (unit in _TICKS, unit != "words", _scale(unit)))
        return None

    def say(self, term: Term, unit: Unit | None, *, anonymous: str | None = None) -> str:
        """`anonymous` is the word for `_`, where it has one."""
        return self._say(term, unit or 0, anonymous).text

    def _say(self, term: Term, unit: Unit, anonymous: str | None = None) -> _Said:
        if isinstance(term, Constant):
            return _constant(term.value, unit)
        if isinstance(term, Compound):
            args = [self._say(arg, 0, anonymous).text for arg in term.args]
            return _Said(_compound(term.name, args))
        if isinstance(term, Variable):
            if term.name == "_":
                if anonymous is None:
                    raise Unsure
                return _Said(anonymous)
            said = _Said(self.names.get(term.name) or variable(term.name))
            return _converted(said, self.units.get(term.name, 0), unit)
        if (own := self.unit(term)) in _TICKS:
            assert own is not None
            return _converted(self._moment(term, own), own, unit)
        if unit in _TICKS:
            return _converted(self._number(term, 0), 0, unit)
        return self._number(term, _scale(unit))

    def _part(self, term: Term, unit: Unit, binding: int = _WORD) -> str:
        return self._say(term, unit).within(binding)

    def _call(self, term: Operation) -> _Said:
        builtin = BUILTINS[term.op]
        if builtin.english is None:
            raise Unsure
        sorts = zip(term.args, builtin.parameters.values(), strict=True)
        parts = [self._part(arg, "date" if sort == "date" else 0) for arg, sort in sorts]
        return _Said(builtin.english.format(*parts), _PHRASE)

    def _moment(self, term: Operation, unit: Unit) -> _Said:
        if term.op[0] == "@":
            return self._call(term)
        start, step = term.args
        if term.op == "..":
            raise Unsure
        if self.unit(start) != unit:
            start, step = step, start
        way = "after" if term.op == "+" else "before"
        return _Said(f"{self._part(step, 0)} {_TICKS[unit]} {way} {self._part(start, unit)}", _PHRASE)

    def _number(self, term: Operation, scale: int) -> _Said:
        op, left, right = term.op, term.args[0], term.args[-1]
        moment = self.unit(left)
        if op == "-" and moment in _TICKS and moment is not None and moment == self.unit(right):
            span = f"{_TICKS[moment]} from {self._part(right, moment)} to {self._part(left, moment)}"
            return _converted(_Said(f"the number of {span}", _PHRASE), 0, scale)
        if op[0] == "@":
            return _converted(self._call(term), 0, scale)
        if op in ("+", "-"):
            sign = op.replace("-", "−")
            return _Said(f"{self._part(left, scale, _SUM)} {sign} {self._part(right, scale, _PRODUCT)}", _SUM)
        if op == "*":
            return self._product(left, right, scale)
        if op == "/":
            return self._quotient(left, right, scale)
        if op == "\\":
            parts = f"{self._part(left, scale)} ÷ {self._part(right, scale)}"
            return _Said(f"the remainder of {parts}", _PHRASE)
        if op == "neg":
            return _Said(f"minus {self._part(left, scale)}", _PHRASE)
        if op == "abs":
            return _Said(f"{self._part(left, scale)} without its sign", _PHRASE)
        if op == "**" and isinstance(right, Constant) and isinstance(right.value, int) and right.value >= 0:
            return _converted(_Said(f"{self._part(left, 0)} to the power {right.value}", _PHRASE), 0, scale)
        raise Unsure  # operations on bits, and powers that may be negative, which clingo takes for 0

    def _product(self, left: Term, right: Term, scale: int) -> _Said:
        if isinstance(left, Constant):
            left, right = right, left
        own = _scale(self.unit(left))
        if isinstance(right, Constant) and isinstance(right.value, int):
            if scale > own and right.value == 10 ** (scale - own):  # it only changes the unit
                return self._say(left, own)
            factor = number(right.value, scale - own, trim=True)
        else:
            factor = self._part(right, scale - own)
        return _Said(f"{self._part(left, own, _PRODUCT)} × {factor}", _PRODUCT)

    def _quotient(self, left: Term, right: Term, scale: int) -> _Said:
        if isinstance(right, Constant) and isinstance(right.value, int):
            own = max(_scale(self.unit(left)) - scale, 0)
            divisor = "" if own and right.value == 10**own else f" ÷ {number(right.value, own, trim=True)}"
        else:
            own = _scale(self.unit(right))
            divisor = f" ÷ {self._part(right, own)}"
        step = f"{scale} decimal place{'s' * (scale > 1)}" if scale > 0 else "a whole number"
        step = f"a multiple of {10**-scale}" if scale < 0 else step
        return _Said(f"({self._part(left, scale + own, _PRODUCT)}{divisor}, rounded toward zero to {step})")


def _is_word(symbol: Symbol) -> bool:
    return isinstance(symbol, str) or (isinstance(symbol, tuple) and len(symbol) == 1 and symbol[0] > "@")


def _scale(unit: Unit | None) -> int:
    return unit if isinstance(unit, int) else 0


def _converted(said: _Said, own: Unit, unit: Unit) -> _Said:
    if own in (unit, "words"):
        return said
    if own in _TICKS:
        said = _Said(f"the number of {_TICKS[own]} from 1970-01-01 to {said.within(_WORD)}", _PHRASE)
    if shift := _scale(unit) - _scale(own):
        said = _Said(f"{said.within(_PRODUCT)} × {number(1, shift)}", _PRODUCT)
    if unit in _TICKS:
        said = _Said(f"{said.within(_WORD)} {_TICKS[unit]} after 1970-01-01", _PHRASE)
    return said


def _constant(symbol: Symbol, unit: Unit) -> _Said:
    if isinstance(symbol, int):
        if unit == "date" or unit == "datetime":
            return _Said(value(show_value(Type(unit), symbol)))
        return _Said(number(symbol, _scale(unit)))
    if isinstance(symbol, str):
        return _Said(value(show(symbol)))
    if symbol in _EXTREMES:
        return _Said(_EXTREMES[symbol], _PHRASE)
    word, *args = symbol
    if word.lstrip("-") and not args:
        return _Said(value(spaced(word)))
    return _Said(_compound(word, [_constant(arg, 0).text for arg in args]))


def _compound(word: str, args: list[str]) -> str:
    """In square brackets, as round ones group arithmetic and a predicate's arguments."""
    return f"{value(spaced(word)) if word else ''}[{', '.join(args)}]"
