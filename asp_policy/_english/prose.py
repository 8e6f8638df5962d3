"""The style of the review page: terms, comparisons and atoms as sentences that mean exactly the same."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from fractions import Fraction
from typing import TypeVar

from asp_policy._english.renderer import PHRASE, PRODUCT, SUM, Renderer, Said
from asp_policy._english.units import PLAIN, TICKS, Unit, show_in, unit_of
from asp_policy._english.words import (
    ORDER,
    TIME_ORDER,
    bracketed,
    grouped,
    name,
    predicate,
    sentence_words,
    series,
    spaced,
    value,
    variable,
)
from asp_policy._model.clauses import WILDCARD
from asp_policy._model.model import NULL, Column, Declaration, Helper, Model, Type
from asp_policy._model.program import Program
from asp_policy._model.symbols import OPPOSITE
from asp_policy._model.types import ANY, CONSTANT, STRING, Scope, ValueType
from asp_policy._syntax.spelling import show
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Atom,
    Compound,
    Constant,
    Literal,
    Operation,
    Simple,
    Symbol,
    Term,
    Variable,
    descend,
    variables_in,
)

_Condition = TypeVar("_Condition", bound=Literal)

_EXTREMES = {INFIMUM: "the lowest value of all", SUPREMUM: "the highest value of all"}
_FLAGS = {Constant(("true",)): "yes", Constant(("false",)): "no"}
_ORDERS: dict[object, dict[str, str]] = {
    "date": TIME_ORDER,
    "datetime": {op: words.replace("on or", "at or") for op, words in TIME_ORDER.items()},
    "words": {
        op: f"in character order {words.replace('on or', 'equal to or')}" for op, words in TIME_ORDER.items()
    },
}


class Unsure(Exception):
    """No wording is certain to mean what the statement means."""


def relation(op: str, order: str | None) -> str:
    """The words between "is" and the right side. `order` is a kind of time, "words", or None for amounts."""
    return {"=": "", "!=": "not "}[op] if op in ("=", "!=") else _ORDERS.get(order, ORDER)[op] + " "


def helper_sentence(helper: Helper, args: Sequence[str]) -> str:
    return replace(helper, words=tuple(map(sentence_words, helper.words))).sentence(args)


def is_words(type_: ValueType) -> bool:
    return type_.kinds <= CONSTANT | STRING


class Prose(Renderer):
    """Raises `Unsure` for what it cannot word exactly."""

    def __init__(self, program: Program, scope: Scope, names: Iterable[str]) -> None:
        """`names` are the scope's variables."""
        super().__init__(program, {held: scope.get(held, ANY) for held in names})
        self._anonymous: str | None = None  # the word for `_`, where it has one
        self.called: dict[str, str] = {}  # the words for variables that stand for one known thing

    def within(self, condition: Sequence[Simple], own: Simple | None = None) -> Prose:
        """For the local scope of a condition, and of the literal that it is the condition of."""
        inner = copy(self)
        inner.scope = dict(self.scope)
        scope = self.types.scope(condition, self.scope, [own] if isinstance(own, Atom) else ())
        for held in variables_in([*condition, *filter(None, [own])]):
            inner.scope.setdefault(held, scope.get(held, ANY))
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
        if words := self.match(left, op, right):
            return words
        unit = self.shared_unit(left, right) or PLAIN
        if isinstance(right, Operation) and right.op == "..":
            unit = Unit(unit.time)
            low, high = (self.say(end, unit) for end in right.args)
            kind = {"date": "a day", "datetime": "a whole second", None: "a whole number"}[unit.time]
            return f"{self.say(left, unit)} is {kind} from {low} to {high}, both included"
        orders = {self._order(left), self._order(right)} - {None}
        if op not in ("=", "!=") and len(orders) > 1:
            raise Unsure  # clingo orders numbers, constants, strings and tuples in a way of its own
        words = relation(op, "words" if orders & {CONSTANT, STRING} else unit.time)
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
        model = self.program.model
        if helper := model.helpers.get(literal.signature):
            text = self._sentence(literal, helper)
        elif column := model.columns.get(literal.signature):
            text = self._column(literal, column)
        else:
            text = self._plain_atom(literal)
        return text + " (which may rest on this rule's own conclusion)" * (literal.negations == 2)

    def _sentence(self, literal: Atom, helper: Helper) -> str:
        """A `_` gets the name of its argument, since "something" would not fit every sentence."""
        holds, inner = literal.negations != 1, copy(self)
        inner._anonymous = "something" if holds else "anything"
        args: list[str] = []
        unnamed: list[str] = []
        for arg, parameter, held in zip(
            literal.args, helper.parameters, self.argument_types(literal), strict=True
        ):
            if arg != WILDCARD:
                args.append(inner.said(arg, unit_of(held)).within())
                continue
            word = parameter[0].upper() + parameter[1:]
            while word in self.scope or variable(word) in unnamed:
                word += "'"
            args.append(variable(word))
            unnamed.append(variable(word))
        text = helper_sentence(helper, args)
        if not unnamed:
            return text if holds else f"it is not so that {text}"
        return f"there is {'some' if holds else 'no'} {series(unnamed)} for which {text}"

    def _column(self, literal: Atom, column: Column) -> str:
        """Unlike the whole row, a column predicate has no atom for a cell that has no value."""
        model, holds = self.program.model, literal.negations != 1
        if not _is_optional(column, model):
            return self._plain_atom(_whole_row(literal, column, model))
        row, cell = self._arguments(literal, "something" if holds else "anything")
        (word, kind), term = model.inputs[column.table].type.columns[column.position - 1], literal.args[1]
        if term == Constant(NULL):
            raise Unsure
        row = "row" if literal.args[0] == WILDCARD else f"row {row}"
        kind = replace(kind, optional=False)
        cell = f"a value for {spaced(word)}" if term == WILDCARD else _cell(word, kind, term, cell)
        return f"{name(column.table)} has {'a' if holds else 'no'} {row} with {cell}"

    def _plain_atom(self, literal: Atom) -> str:
        model, holds = self.program.model, literal.negations != 1
        declared = (
            model.inputs.get(literal.name) or model.outputs.get(literal.name) or model.data.get(literal.name)
        )
        declared = None if declared is None or declared.type.kind == "atoms" else declared
        subject, args = (
            predicate(literal.name),
            self._arguments(literal, "something" if holds else "anything"),
        )
        is_optional = bool(declared and declared.type.optional and literal.name in model.inputs)
        is_open = all(arg == WILDCARD for arg in literal.args)
        applies = "applies" if holds else "does not apply"
        if not args:
            text = f"{subject} is {value('yes' if holds else 'no')}" if declared else f"{subject} {applies}"
            text += ", or has no value" * (is_optional and not holds)
        elif declared and declared.type.kind == "table":
            text = _row(literal, declared, args, holds)
        elif declared and declared.type.kind == "set":
            filled, empty = ("is not empty", "is empty") if is_open else ("includes", "does not include")
            text = f"{subject} {filled if holds else empty}" + f" {args[0]}" * (not is_open)
        elif literal.signature not in self.program.single_valued:
            text = f"{subject} {applies} to {bracketed(args)}"
        elif is_open and is_optional and not holds:
            text = f"there is no {subject}"
        elif is_open:
            text = f"{subject} has {'a' if holds else 'no'} value"
        else:
            may_lack = not holds and (is_optional or literal.name not in model.inputs)
            text = f"{subject} is {'not ' * (not holds)}{args[0]}" + ", or has no value" * may_lack
        return text

    def _arguments(self, literal: Atom, anonymous: str) -> list[str]:
        inner = copy(self)
        inner._anonymous = anonymous
        pairs = zip(literal.args, self.argument_types(literal), strict=True)
        return [inner.say(arg, unit_of(held)) for arg, held in pairs]

    # Terms

    def said(self, term: Term, unit: Unit | None = None) -> Said:
        if isinstance(term, Operation) and WILDCARD in term.args:
            raise Unsure
        return super().said(term, unit)

    def _constant(self, symbol: Symbol, unit: Unit) -> Said:
        if isinstance(symbol, int | Fraction):
            text = show_in(unit, symbol) if unit.time else grouped(show_in(unit, symbol))
            return Said(value(f"{unit.currency} {text}" if unit.currency else text))
        if isinstance(symbol, str):
            return Said(value(show(symbol)))
        if symbol in _EXTREMES:
            return Said(_EXTREMES[symbol], PHRASE)
        word, *args = symbol
        if word.lstrip("-") and not args:
            return Said(value(spaced(word)))
        return self._compound(word, [self._constant(arg, PLAIN).text for arg in args])

    def _compound(self, name: str, args: Sequence[str]) -> Said:
        """In square brackets, as round ones group arithmetic and a predicate's arguments."""
        return Said(f"{value(spaced(name)) if name else ''}[{', '.join(args)}]")

    def _variable(self, name: str, unit: Unit) -> Said:
        if name != "_":
            return Said(self.called.get(name) or variable(name))
        if self._anonymous is None:
            raise Unsure
        return Said(self._anonymous)

    def _operator(self, term: Operation, parts: Sequence[Said], units: Sequence[Unit]) -> Said:
        op, left, right = term.op, parts[0], parts[-1]
        times = [unit.time for unit in units if unit.time] if self.unit_of(term) else []
        if op == "-" and len(times) == 2:
            return Said(f"the number of {TICKS[times[0]]}s from {right.within()} to {left.within()}", PHRASE)
        if op in ("+", "-") and times:
            at = 1 if units[0].time else 0
            ticks = TICKS[times[0]] + "s" * (term.args[at] != Constant(1))
            way = "after" if op == "+" else "before"
            return Said(f"{parts[at].within()} {ticks} {way} {parts[1 - at].within()}", PHRASE)
        if op in ("+", "-"):
            return Said(f"{left.within(SUM)} {op.replace('-', '−')} {right.within(PRODUCT)}", SUM)
        if op == "*":
            return Said(f"{left.within(PRODUCT)} × {right.within()}", PRODUCT)
        if op == "/":
            text = f"{left.within(PRODUCT)} ÷ {right.within()}"
            return (
                Said(text, PRODUCT)
                if term.exact
                else Said(f"({text}, rounded toward zero to a whole number)")
            )
        if op == "\\":
            return Said(f"the remainder of {left.within()} ÷ {right.within()}", PHRASE)
        if op in ("neg", "abs"):
            return Said(
                f"minus {left.within()}" if op == "neg" else f"{left.within()} without its sign", PHRASE
            )
        exponent = term.args[-1].value if isinstance(term.args[-1], Constant) else None
        is_natural = isinstance(exponent, int) and exponent >= 0
        if op == "**" and (term.exact or is_natural or self.program.model.annotated):
            return Said(f"{left.within()} to the power {right.within()}", PHRASE)
        raise Unsure  # a range, or a power that may be negative, which plain clingo takes for 0


def _row(literal: Atom, declared: Declaration, args: list[str], holds: bool) -> str:
    columns, table = declared.type.columns, name(declared.name)
    first = len(args) - len(columns)  # an input's rows are numbered
    cells = series(
        _cell(column, kind, term, text)
        for (column, kind), term, text in zip(columns, literal.args[first:], args[first:], strict=True)
        if term != WILDCARD
    )
    row = f"row {args[0]}" if first and literal.args[0] != WILDCARD else "row"
    return f"{table} has {'a' if holds else 'no'} {row}" + (f" with {cells}" if cells else "")


def _cell(column: str, kind: Type, term: Term, text: str) -> str:
    if kind.optional and term == Constant(NULL):
        return f"no {spaced(column)}"
    if kind.kind == "bool" and isinstance(term, Constant):
        if term not in _FLAGS:
            raise Unsure
        text = value(_FLAGS[term])
    may_be_null = kind.optional and isinstance(term, Variable)
    return f"{spaced(column)} {text}" + f" ({value('null')} if there is none)" * may_be_null


def _is_optional(column: Column, model: Model) -> bool:
    return bool(column.name) and model.inputs[column.table].type.columns[column.position - 1][1].optional


def _whole_row(literal: Atom, column: Column, model: Model) -> Atom:
    args = [literal.args[0], *[WILDCARD] * len(model.inputs[column.table].type.columns)]
    args[column.position] = literal.args[-1]
    return Atom(column.table, tuple(args), literal.negations)


def _joinable_column(literal: Atom, model: Model) -> Column | None:
    column = model.columns.get(literal.signature)
    if not column or literal.negations or WILDCARD in descend(literal.args[:1]):
        return None
    return None if _is_optional(column, model) else column


def with_rows_joined(literals: Iterable[_Condition], model: Model) -> list[_Condition | Atom]:
    """Conditions on different columns of one row become one condition on that row."""
    joined: list[_Condition | Atom] = []
    rows: dict[tuple[str, Term], tuple[int, Atom]] = {}
    for literal in literals:
        if not isinstance(literal, Atom) or not (column := _joinable_column(literal, model)):
            joined.append(literal)
        else:
            key, row = (column.table, literal.args[0]), _whole_row(literal, column, model)
            at, earlier = rows.get(key, (None, row))
            if at is None or (column.name and earlier.args[column.position] != WILDCARD):
                at = len(joined)
                joined.append(row)
            else:
                args = (
                    old if new == WILDCARD else new for old, new in zip(earlier.args, row.args, strict=True)
                )
                joined[at] = row = Atom(column.table, tuple(args))
            rows[key] = at, row
    return joined
