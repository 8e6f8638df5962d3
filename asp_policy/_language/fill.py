"""Fills a shape in with a statement's own names and values, and replaces `#const` names."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from asp_policy._errors import PolicyError, error, nearest
from asp_policy._language.convert import slot
from asp_policy._language.problems import short
from asp_policy._language.shapes import MAX_POOLED_TOKENS, Parsed
from asp_policy._language.syntax import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Head,
    Literal,
    Operation,
    Simple,
    Term,
    Variable,
)
from asp_policy._limits import MAX_DIGITS, MAX_NESTING

FUNCTIONS = {
    "@date": ('"2026-01-31"',),
    "@add_months": ("Day", "N"),
    "@months_between": ("From", "To"),
    "@years_between": ("From", "To"),
}
_EPOCH = date(1970, 1, 1).toordinal()
_TOO_LARGE = 10**MAX_DIGITS
_ESCAPE = re.compile(r"\\(.)")


class Defined(NamedTuple):
    """The value of a `#const`."""

    term: Term
    depth: int
    size: int


def day_number(text: str) -> int | None:
    """Days since 1970-01-01, if `text` is a real date spelt YYYY-MM-DD."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII):
        return None
    try:
        return date.fromisoformat(text).toordinal() - _EPOCH
    except ValueError:
        return None


def unquote(token: str) -> str:
    text = unicodedata.normalize("NFC", token[1:-1])  # as facts are, so that both spellings of `é` are one
    return _ESCAPE.sub(lambda found: "\n" if found[1] == "n" else found[1], text) if "\\" in text else text


class Filler:
    __slots__ = ("_added", "_constants", "_parsed", "_tokens")

    def __init__(self, parsed: Parsed, constants: Mapping[str, Defined]) -> None:
        self._parsed = parsed
        self._tokens = parsed.tokens
        self._constants = constants
        self._added = 0  # symbols that `#const` values have brought in

    def head(self, head: Head) -> Head:
        if head is None:
            return None
        if isinstance(head, Atom | Comparison):
            return self._simple(head)
        if isinstance(head, Aggregate):
            return self._aggregate(head)
        if isinstance(head, Disjunction):
            return Disjunction(tuple(map(self._conditional, head.elements)))
        return Cost(self.term(head.weight), self.term(head.priority), self._terms(head.terms))

    def body(self, body: tuple[Literal, ...]) -> tuple[Literal, ...]:
        return tuple(map(self._literal, body)) if body else ()

    def _literal(self, literal: Literal) -> Literal:
        if isinstance(literal, Aggregate):
            return self._aggregate(literal)
        return self._conditional(literal) if isinstance(literal, Conditional) else self._simple(literal)

    def _simple(self, literal: Simple) -> Simple:
        if isinstance(literal, Comparison):
            return Comparison(self._terms(literal.terms), literal.ops, literal.negated)
        name = self._tokens[slot(literal.name)]
        return Atom(
            "-" + name if literal.name[0] == "-" else name, self._terms(literal.args), literal.negations
        )

    def _conditional(self, literal: Conditional) -> Conditional:
        return Conditional(self._simple(literal.literal), tuple(map(self._simple, literal.condition)))

    def _aggregate(self, aggregate: Aggregate) -> Aggregate:
        elements = tuple(
            Element(
                element.terms and self._terms(element.terms),
                element.literal and self._simple(element.literal),
                tuple(map(self._simple, element.condition)),
            )
            for element in aggregate.elements
        )
        guards = tuple((op, self.term(term)) for op, term in aggregate.guards)
        return Aggregate(aggregate.function, elements, guards, aggregate.negations)

    def _terms(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(map(self.term, terms))

    def term(self, term: Term, depth: int = 1) -> Term:
        if isinstance(term, Constant):
            return self._constant(term.value, depth) if isinstance(term.value, int) else term
        if isinstance(term, Variable):
            return Variable("_" if term.name == "_" else self._tokens[slot(term.name)])
        args = tuple([self.term(arg, depth + 1) for arg in term.args])
        if isinstance(term, Compound):
            return Compound(term.name and self._tokens[slot(term.name)], args)
        if term.op[0] == "@":
            return self._call(slot(term.op), args)
        if term.op == "neg" and isinstance(args[0], Constant) and isinstance(args[0].value, int):
            return Constant(-args[0].value)
        return Operation(term.op, args)

    def _constant(self, index: int, depth: int) -> Term:
        token = self._tokens[index]
        if token[0].isdigit():
            # Binary takes under four digits for each decimal one.
            if len(token) > 4 * MAX_DIGITS or (number := int(token, 0)) >= _TOO_LARGE:
                raise self._error("too-large", f"this number has more than {MAX_DIGITS} digits", index)
            return Constant(number)
        if token[0] == '"':
            return Constant(unquote(token))
        defined = self._constants.get(token)
        if defined is None:
            return Constant((token,))
        self._added += defined.size - 1
        if depth - 1 + defined.depth > MAX_NESTING:
            message = f"with the value of `{token}`, this term is nested more than {MAX_NESTING} deep"
            raise self._error("too-deep", message, index, "compute it in steps, in several rules")
        if self._added > MAX_POOLED_TOKENS:
            message = f"with the value of `{token}`, this statement has over {MAX_POOLED_TOKENS:,} symbols"
            raise self._error("too-large", message, index, "compute the value once, in a rule")
        return defined.term

    def _call(self, index: int, args: tuple[Term, ...]) -> Term:
        name = "@" + self._tokens[index]
        if name not in FUNCTIONS:
            known = "the functions are " + ", ".join(f"`{function}`" for function in FUNCTIONS)
            message = f"there is no function `{short(name)}`"
            raise self._error("unknown-function", message, index, nearest(name, FUNCTIONS) or known)
        parameters = FUNCTIONS[name]
        usage = f"write `{name}({', '.join(parameters)})`"
        if len(args) != len(parameters):
            message = f"`{name}` takes {arguments(len(parameters))}, not {len(args)}"
            raise self._error("arity", message, index, usage)
        if name != "@date":
            if any(isinstance(arg, Constant) and not isinstance(arg.value, int) for arg in args):
                message = f"`{name}` takes numbers, not a string or a constant"
                raise self._error("type", message, index, 'write a date as `@date("2026-01-31")`')
            return Operation(name, args)
        if not isinstance(args[0], Constant):
            return Operation(name, args)
        text = args[0].value
        if not isinstance(text, str):
            raise self._error("bad-date", "`@date` takes a string", index, usage)
        if (days := day_number(text)) is None:
            advice = "write a day of the calendar as YYYY-MM-DD"
            raise self._error("bad-date", f'"{short(text)}" is not a date', index + 1, advice)
        return Constant(days)

    def _error(self, code: str, message: str, index: int, advice: str | None = None) -> PolicyError:
        return error(code, message, self._parsed.span(index), advice)


def arguments(count: int) -> str:
    return {0: "no arguments", 1: "1 argument"}.get(count, f"{count} arguments")
