"""Trees and ground terms as text, in clingo's syntax."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Compound,
    Conditional,
    Constant,
    Cost,
    Disjunction,
    Element,
    Literal,
    Operation,
    Statement,
    Symbol,
    Term,
    Variable,
)

_BINDING = {"..": 0, "^": 1, "?": 2, "&": 3, "+": 4, "-": 4, "*": 5, "/": 5, "\\": 5, "**": 6}
_TIGHTEST = 7
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAYS = range((date.min - _EPOCH.date()).days, (date.max - _EPOCH.date()).days + 1)

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def spell(node: Term | Atom | Comparison | Conditional | Aggregate | Element, binding: int = 0) -> str:
    """An aggregate's elements are left out. `binding` is that of the operator around a term."""
    match node:
        case Constant():
            return _constant(node)
        case Variable(name):
            return name
        case Compound(name, args):
            return f"{name}({','.join(map(spell, args))}{',' * (len(args) == 1 and not name)})"
        case Operation("abs", (arg,)):
            return f"|{spell(arg)}|"
        case Operation("neg" | "~" as op, (arg,)):
            return op.replace("neg", "-") + spell(arg, _TIGHTEST)
        case Operation(op, (left, right)) if op in _BINDING:
            own = _BINDING[op]
            text = (
                f"{spell(left, own + (op == '**'))}{op if op == '..' else f' {op} '}{spell(right, own + 1)}"
            )
            return f"({text})" if own < binding else text
        case Operation(op, args):
            return spell(Compound(op.partition("'")[0], args))  # `@round'2` is `@round` with two arguments
        case Atom(name, args, negations):
            return "not " * negations + (spell(Compound(name, args)) if args else name)
        case Comparison(terms, ops, negated):
            chain = "".join(f"{op} {spell(term)} " for op, term in zip(("", *ops), terms, strict=False))
            return "not " * negated + (chain.strip() or "#true")
        case Conditional(literal, condition):
            return spell(Element(None, literal, condition))
        case Element(terms, literal, condition):
            parts = [
                ",".join(map(spell, terms or ())),
                spell(literal) if literal else "",
                ", ".join(map(spell, condition)),
            ]
            return " : ".join(filter(None, parts))
        case Aggregate(function, _, guards, negations):
            return (
                "not " * negations
                + f"#{function} {{...}}"
                + ",".join(f" {op} {spell(t)}" for op, t in guards)
            )


def _constant(term: Constant) -> str:
    """As it was written, since that settles its type: `/` is exact on `60.0`, but not on `60`."""
    value = term.value
    if not isinstance(value, int | Fraction):
        return show(value)
    if term.written == "date" and isinstance(value, int) and value in _DAYS:
        return (_EPOCH + timedelta(days=value)).date().isoformat()
    if term.written == "datetime" and value // 86400 in _DAYS:
        moment = (_EPOCH + timedelta(seconds=value // 1)).isoformat().removesuffix("+00:00")
        return f'@datetime("{moment}{show_exactly(value % 1)[1:]}Z")'
    if "/" in (text := show_exactly(value)):
        return f"({text.replace('/', '.0 / ')})"
    return text + ".0" * (term.written == "decimal" and "." not in text)


def spell_statement(statement: Statement) -> str:
    head, body = statement.head, "; ".join(map(_literal, statement.body))
    if isinstance(head, Cost):
        entry = ", ".join([f"{spell(head.weight)}@{spell(head.priority)}", *map(spell, head.terms)])
        return f":~ {body}. [{entry}]"
    if head is None:
        return f":- {body}."
    text = "; ".join(map(spell, head.elements)) if isinstance(head, Disjunction) else _literal(head)
    return f"{text} :- {body}." if body else f"{text}."


def _literal(literal: Literal) -> str:
    if not isinstance(literal, Aggregate):
        return spell(literal)
    is_plain = any(element.terms is None for element in literal.elements)
    elements = "; ".join(
        ": " * (element.terms == () and bool(element.literal or element.condition)) + spell(element)
        for element in literal.elements
    )
    text = f"{'' if is_plain else f'#{literal.function} '}{{ {elements} }}"
    for at, (op, term) in enumerate(reversed(literal.guards)):
        text = f"{spell(term)} {_MIRRORED.get(op, op)} {text}" if at else f"{text} {op} {spell(term)}"
    return "not " * literal.negations + text


def show_exactly(number: int | Fraction) -> str:
    """With all its decimals, or else as a fraction."""
    if type(number) is int and number.bit_length() < 1000:
        return str(number)
    above, below = map(Decimal, number.as_integer_ratio())  # which, unlike an `int`, prints at any length
    places = number.denominator.bit_length()
    if 10**places % number.denominator:
        return f"{above:f}/{below:f}"
    digits = f"{Decimal(abs(number.numerator) * 10**places // number.denominator):f}".rjust(places + 1, "0")
    return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}".rstrip("0").removesuffix(".")


def show(symbol: Symbol) -> str:
    """A ground term, as clingo prints it."""
    if isinstance(symbol, int | Fraction):
        return str(symbol) if isinstance(symbol, int) else show_exactly(symbol)
    if isinstance(symbol, str):
        return '"' + symbol.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    name, *args = symbol
    if name.lstrip("-") and not args:
        return str(name)
    lone_comma = "," if len(args) == 1 and not name.lstrip("-") else ""
    return f"{name}({','.join(map(show, args))}{lone_comma})"
