"""The style of the review page: terms, comparisons and atoms as sentences that mean exactly the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy

from asp_policy._english.renderer import PHRASE, PRODUCT, SUM, Renderer, Said
from asp_policy._english.words import bracketed, name, number, predicate, series, spaced, value, variable
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.clauses import WILDCARD
from asp_policy._model.model import Declaration, Type
from asp_policy._model.program import Program
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.types import ANY, CONSTANT, STRING, Scope, ValueType
from asp_policy._model.units import Unit, is_time, scale, unit_type
from asp_policy._model.values import show_value
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Atom,
    Compound,
    Constant,
    Operation,
    Simple,
    Symbol,
    Term,
    variables_in,
)

_TICKS: dict[Unit, str] = {"date": "days", "datetime": "seconds"}
_EXTREMES = {INFIMUM: "the lowest value of all", SUPREMUM: "the highest value of all"}
_FLAGS = {Constant(("true",)): "yes", Constant(("false",)): "no"}
_AMOUNTS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_DAYS = {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}
_ORDERS: dict[object, dict[str, str]] = {
    "date": _DAYS,
    "datetime": {op: words.replace("on or", "at or") for op, words in _DAYS.items()},
    "words": {
        op: f"in character order {words.replace('on or', 'equal to or')}" for op, words in _DAYS.items()
    },
}


class Unsure(Exception):
    """No wording is certain to mean what the statement means."""


def relation(op: str, unit: Unit | str | None) -> str:
    """The words between "is" and the right side."""
    return {"=": "", "!=": "not "}[op] if op in ("=", "!=") else _ORDERS.get(unit, _AMOUNTS)[op] + " "


def is_words(type_: ValueType) -> bool:
    return type_.kinds <= CONSTANT | STRING


class Prose(Renderer):
    """Raises `Unsure` for what it cannot word exactly."""

    def __init__(self, program: Program, scope: Scope, names: Iterable[str]) -> None:
        """`names` are the scope's variables."""
        super().__init__(program.types, {})
        self._program = program
        self._anonymous: str | None = None  # the word for `_`, where it has one
        self.called: dict[str, str] = {}  # the words for variables that stand for one known thing
        for held in names:
            self.settle(held, scope.get(held, ANY))

    def settle(self, held: str, type_: ValueType) -> None:
        """Fixes a variable's unit, as it must read alike wherever it stands. Words have none."""
        self.scope[held] = type_._replace(unit=None if is_words(type_) else type_.unit or 0, guessed=False)

    def within(self, condition: Sequence[Simple], own: Simple | None = None) -> Prose:
        """For the local scope of a condition, and of the literal that it is the condition of."""
        inner = copy(self)
        inner.scope = dict(self.scope)
        scope = self.types.scope(condition, self.scope, [own] if isinstance(own, Atom) else ())
        for held in variables_in([*condition, *filter(None, [own])]):
            if held not in self.scope:
                inner.settle(held, scope.get(held, ANY))
        return inner

    def literal(self, literal: Simple) -> str:
        if isinstance(literal, Atom):
            return self._atom(literal)
        if not literal.ops:
            return "something impossible is so" if literal.negated else "nothing more is needed"
        links = list(zip(literal.terms, literal.ops, literal.terms[1:], strict=False))
        if not literal.negated:
            return ", and ".join(self._comparison(*link) for link in links)
        flipped = [self._comparison(left, OPPOSITE[op], right) for left, op, right in links]
        return "either " * (len(links) > 1) + ", or ".join(flipped)

    # Comparisons

    def _comparison(self, left: Term, op: str, right: Term) -> str:
        unit = self.shared_unit(left, right)
        if isinstance(right, Operation) and right.op == "..":
            low, high = (self.say(end, unit) for end in right.args)
            kind = {"date": "a day", "datetime": "a time"}.get(str(unit), "a whole number")
            kind = f"a multiple of {number(1, scale(unit))}" if scale(unit) else kind
            return f"{self.say(left, unit)} is {kind} from {low} to {high}, both included"
        orders = {self._order(left), self._order(right)} - {None}
        if op not in ("=", "!=") and len(orders) > 1:
            raise Unsure  # clingo orders numbers, constants, strings and tuples in a way of its own
        words = relation(op, "words" if orders & {CONSTANT, STRING} else unit)
        return f"{self.say(left, unit)} is {words}{self.say(right, unit)}"

    def _order(self, term: Term) -> object:
        """Equal for two terms whose order a reader would know. None if that is so whatever the other is."""
        held = self.type_of(term)
        symbol = term.value if isinstance(term, Constant) else None
        if symbol in _EXTREMES:
            return None
        is_plain = not isinstance(symbol, tuple) or symbol[0] > "@"  # not `-gold`, nor `()`
        if held.kinds in (CONSTANT, STRING) and is_plain:
            return held.kinds
        return object() if is_words(held) or isinstance(term, Compound) or not is_plain else "number"

    # Atoms

    def _atom(self, literal: Atom) -> str:
        model, holds = self._program.model, literal.negations != 1
        declared = model.inputs.get(literal.name) or model.outputs.get(literal.name)
        declared = None if declared is None or declared.type.kind == "atoms" else declared
        subject, args = (
            predicate(literal.name),
            self._arguments(literal, "something" if holds else "anything"),
        )
        is_open = all(arg == WILDCARD for arg in literal.args)
        applies = "applies" if holds else "does not apply"
        if not args:
            text = f"{subject} is {value('yes' if holds else 'no')}" if declared else f"{subject} {applies}"
        elif declared and declared.type.kind == "table":
            text = _row(literal, declared, args, holds)
        elif declared and declared.type.kind == "set":
            filled, empty = ("is not empty", "is empty") if is_open else ("includes", "does not include")
            text = f"{subject} {filled if holds else empty}" + f" {args[0]}" * (not is_open)
        elif literal.signature not in self._program.single_valued:
            text = f"{subject} {applies} to {bracketed(args)}"
        elif is_open:
            text = f"{subject} has {'a' if holds else 'no'} value"
        else:
            may_lack = not holds and literal.name not in model.inputs
            text = f"{subject} is {'not ' * (not holds)}{args[0]}" + ", or has no value" * may_lack
        return text + " (which may rest on this rule's own conclusion)" * (literal.negations == 2)

    def _arguments(self, literal: Atom, anonymous: str) -> list[str]:
        inner = copy(self)
        inner._anonymous = anonymous
        pairs = zip(literal.args, self.types.arguments(literal), strict=True)
        return [inner.say(arg, held.unit) for arg, held in pairs]

    # Terms

    def _constant(self, symbol: Symbol, unit: Unit) -> Said:
        if isinstance(symbol, int):
            return Said(
                number(symbol, unit) if isinstance(unit, int) else value(show_value(unit_type(unit), symbol))
            )
        if isinstance(symbol, str):
            return Said(value(show(symbol)))
        if symbol in _EXTREMES:
            return Said(_EXTREMES[symbol], PHRASE)
        word, *args = symbol
        if word.lstrip("-") and not args:
            return Said(value(spaced(word)))
        return self._compound(word, [self._constant(arg, 0).text for arg in args])

    def _compound(self, name: str, args: Sequence[str]) -> Said:
        """In square brackets, as round ones group arithmetic and a predicate's arguments."""
        return Said(f"{value(spaced(name)) if name else ''}[{', '.join(args)}]")

    def _variable(self, name: str, unit: Unit) -> Said:
        if name != "_":
            return Said(self.called.get(name) or variable(name))
        if self._anonymous is None:
            raise Unsure
        return Said(self._anonymous)

    def _operation(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit], unit: Unit) -> Said:
        op, left, right = term.op, parts[0], parts[-1]
        if op == ".." or WILDCARD in term.args:
            raise Unsure
        if english := BUILTINS[op].english:
            return Said(english.format(*(part.within() for part in parts)), PHRASE)
        if is_time(unit):
            start, step = (left, right) if is_time(units[0]) else (right, left)
            way = "after" if op == "+" else "before"
            return Said(f"{step.within()} {_TICKS[unit]} {way} {start.within()}", PHRASE)
        if op == "-" and is_time(units[0]):
            return Said(f"the number of {_TICKS[units[0]]} from {right.within()} to {left.within()}", PHRASE)
        if op in ("+", "-"):
            return Said(f"{left.within(SUM)} {op.replace('-', '−')} {right.within(PRODUCT)}", SUM)
        if op == "*":
            at = 0 if isinstance(term.args[0], Constant) else 1  # a written factor comes last
            factor = _factor(term.args[at], parts[at], units[at])
            return Said(f"{parts[1 - at].within(PRODUCT)} × {factor}", PRODUCT) if factor else parts[1 - at]
        if op == "/":
            by = _factor(term.args[1], right, units[1])
            quotient = left.within(PRODUCT) + f" ÷ {by}" * bool(by)
            return Said(f"({quotient}, rounded toward zero to {_step(scale(unit))})")
        if op == "\\":
            return Said(f"the remainder of {left.within()} ÷ {right.within()}", PHRASE)
        if op in ("neg", "abs"):
            return Said(
                f"minus {left.within()}" if op == "neg" else f"{left.within()} without its sign", PHRASE
            )
        exponent = term.args[-1].value if isinstance(term.args[-1], Constant) else None
        if op == "**" and isinstance(exponent, int) and exponent >= 0:
            return Said(f"{left.within()} to the power {exponent}", PHRASE)
        raise Unsure  # operations on bits, and powers that may be negative, which clingo takes for 0

    def _converted(self, said: Said, own: Unit, unit: Unit) -> Said:
        if own == unit:
            return said
        if is_time(own):
            said = Said(f"the number of {_TICKS[own]} from 1970-01-01 to {said.within()}", PHRASE)
        if shift := scale(unit) - scale(own):
            said = Said(f"{said.within(PRODUCT)} × {number(1, shift)}", PRODUCT)
        if is_time(unit):
            said = Said(f"{said.within()} {_TICKS[unit]} after 1970-01-01", PHRASE)
        return said


def _factor(term: Term, said: Said, unit: Unit) -> str:
    """What is multiplied or divided by. Empty if it only changes the unit."""
    if not (isinstance(term, Constant) and isinstance(term.value, int)):
        return said.within()
    places = scale(unit)
    return "" if places > 0 and term.value == 10**places else number(term.value, places, trim=True)


def _step(places: int) -> str:
    if places > 0:
        return f"{places} decimal place{'s' * (places > 1)}"
    return f"a multiple of {10**-places}" if places else "a whole number"


def _row(literal: Atom, declared: Declaration, args: list[str], holds: bool) -> str:
    columns, table = declared.type.columns, name(declared.name)
    first = len(args) - len(columns)  # an input's rows are numbered
    cells = series(
        f"{spaced(column)} {_cell(kind, term, text)}"
        for (column, kind), term, text in zip(columns, literal.args[first:], args[first:], strict=True)
        if term != WILDCARD
    )
    row = f"row {args[0]}" if first and literal.args[0] != WILDCARD else "row"
    return f"{table} has {'a' if holds else 'no'} {row}" + (f" with {cells}" if cells else "")


def _cell(kind: Type, term: Term, text: str) -> str:
    if kind.kind != "bool" or not isinstance(term, Constant):
        return text
    if term not in _FLAGS:
        raise Unsure
    return value(_FLAGS[term])
