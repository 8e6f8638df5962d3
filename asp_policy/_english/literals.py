"""Words one atom or one comparison."""

from __future__ import annotations

from asp_policy._english.terms import Terms, Unit
from asp_policy._english.vocabulary import Vocabulary
from asp_policy._english.words import Unsure, bracketed, name, number, predicate, series, spaced, value
from asp_policy._model.model import Declaration, Type
from asp_policy._model.symbols import OPPOSITE
from asp_policy._syntax.tree import (
    INFIMUM,
    SUPREMUM,
    Atom,
    Comparison,
    Compound,
    Constant,
    Operation,
    Term,
    Variable,
)

_ANY = Variable("_")
_AMOUNTS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least"}
_DAYS = {"<": "before", "<=": "on or before", ">": "after", ">=": "on or after"}
_TIMES = {op: words.replace("on or", "at or") for op, words in _DAYS.items()}
_LETTERS = {op: f"in character order {words.replace('on or', 'equal to or')}" for op, words in _DAYS.items()}
_ORDERS: dict[Unit | None, dict[str, str]] = {"date": _DAYS, "datetime": _TIMES, "words": _LETTERS}
_FLAGS = {Constant(("true",)): "yes", Constant(("false",)): "no"}


def relation(op: str, unit: Unit | None) -> str:
    """The words between "is" and the right side."""
    return {"=": "", "!=": "not "}[op] if op in ("=", "!=") else _ORDERS.get(unit, _AMOUNTS)[op] + " "


def comparison(literal: Comparison, terms: Terms) -> str:
    if not literal.ops:
        return "something impossible is so" if literal.negated else "nothing more is needed"
    links = list(zip(literal.terms, literal.ops, literal.terms[1:], strict=False))
    if not literal.negated:
        return ", and ".join(_link(*link, terms) for link in links)
    flipped = [_link(left, OPPOSITE[op], right, terms) for left, op, right in links]
    return "either " * (len(links) > 1) + ", or ".join(flipped)


def _link(left: Term, op: str, right: Term, terms: Terms) -> str:
    unit = terms.common(left, right)
    if isinstance(right, Operation) and right.op == "..":
        low, high = (terms.say(end, unit) for end in right.args)
        kind = {"date": "a day", "datetime": "a time"}.get(str(unit), "a whole number")
        kind = f"a multiple of {number(1, unit)}" if unit and isinstance(unit, int) else kind
        return f"{terms.say(left, unit)} is {kind} from {low} to {high}, both included"
    if op not in ("=", "!=") and len({_sort(side, terms) for side in (left, right)} - {"any"}) > 1:
        raise Unsure  # clingo orders numbers, constants, strings and tuples in a way of its own
    return f"{terms.say(left, unit)} is {relation(op, unit)}{terms.say(right, unit)}"


def _sort(term: Term, terms: Terms) -> object:
    if terms.unit(term) == "words":
        return "string" if isinstance(term, Constant) and isinstance(term.value, str) else "word"
    if isinstance(term, Compound) or (isinstance(term, Constant) and not isinstance(term.value, int)):
        return "any" if term in (Constant(INFIMUM), Constant(SUPREMUM)) else object()
    return "number"


def atom(literal: Atom, terms: Terms, vocabulary: Vocabulary) -> str:
    holds = literal.negations != 1
    declared = vocabulary.declared.get(literal.signature)
    subject = predicate(literal.name)
    is_open = all(arg == _ANY for arg in literal.args)
    anonymous = "something" if holds else "anything"
    args = [
        terms.say(arg, vocabulary.column(literal, at), anonymous=anonymous)
        for at, arg in enumerate(literal.args)
    ]
    if not args:
        flag = f"is {value('yes' if holds else 'no')}"
        text = f"{subject} {flag if declared else 'applies' if holds else 'does not apply'}"
    elif declared and declared.type.kind == "table":
        text = _row(literal, declared, args, holds)
    elif declared and declared.type.kind == "set":
        filled, empty = ("is not empty", "is empty") if is_open else ("includes", "does not include")
        text = f"{subject} {filled if holds else empty}" + f" {args[0]}" * (not is_open)
    elif vocabulary.is_single(literal) and is_open:
        text = f"{subject} has {'a' if holds else 'no'} value"
    elif vocabulary.is_single(literal):
        may_lack = not holds and literal.name not in vocabulary.inputs
        text = f"{subject} is {'not ' * (not holds)}{args[0]}" + ", or has no value" * may_lack
    else:
        text = f"{subject} {'applies' if holds else 'does not apply'} to {bracketed(args)}"
    return text + " (which may rest on this rule's own conclusion)" * (literal.negations == 2)


def _row(literal: Atom, declared: Declaration, args: list[str], holds: bool) -> str:
    columns, table = declared.type.columns, name(declared.name)
    first = len(args) - len(columns)  # an input's rows are numbered
    cells = series(
        f"{spaced(column)} {_cell(kind, term, text)}"
        for (column, kind), term, text in zip(columns, literal.args[first:], args[first:], strict=True)
        if term != _ANY
    )
    row = f"row {args[0]}" if first and literal.args[0] != _ANY else "row"
    return f"{table} has {'a' if holds else 'no'} {row}" + (f" with {cells}" if cells else "")


def _cell(kind: Type, term: Term, text: str) -> str:
    if kind.kind != "bool" or not isinstance(term, Constant):
        return text
    if term not in _FLAGS:
        raise Unsure
    return value(_FLAGS[term])
