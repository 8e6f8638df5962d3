"""Ground terms as clingo orders, prints and computes them, but with numbers of any size."""

from __future__ import annotations

import operator
from collections.abc import Callable
from datetime import date
from typing import Any

from asp_policy._base.limits import MAX_BITS, limit_reached
from asp_policy._model import calendar
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Symbol

COMPARE: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def order_key(symbol: Symbol) -> tuple[Any, ...]:
    """Sorts #inf, numbers, constants, strings, compound terms, #sup."""
    if isinstance(symbol, int):
        return 1, symbol
    if isinstance(symbol, str):
        return 3, symbol
    if symbol in (INFIMUM, SUPREMUM):
        return (0,) if symbol == INFIMUM else (5,)
    return *functor_key(symbol), *map(order_key, symbol[1:])


def functor_key(symbol: tuple[Any, ...]) -> tuple[Any, ...]:
    name = symbol[0]
    return 2 if len(symbol) == 1 else 4, name.startswith("-"), len(symbol), name.lstrip("-")


def show(symbol: Symbol) -> str:
    if isinstance(symbol, int):
        return str(symbol)
    if isinstance(symbol, str):
        return '"' + symbol.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    name, *args = symbol
    if name.lstrip("-") and not args:
        return str(name)
    lone_comma = "," if len(args) == 1 and not name.lstrip("-") else ""
    return f"{name}({','.join(map(show, args))}{lone_comma})"


def flip_sign(name: str) -> str:
    return name[1:] if name.startswith("-") else "-" + name


def divide(a: int, b: int) -> int:
    """Truncates toward zero."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        if base == 0:
            raise ZeroDivisionError
        return 0  # as in clingo, even for 1 and -1
    if abs(base) > 1 and exponent * (base.bit_length() - 1) > MAX_BITS:
        raise too_large()
    return int(base**exponent)


ARITHMETIC: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "\\": lambda a, b: a - b * divide(a, b),
    "**": _power,
    "&": operator.and_,
    "?": operator.or_,
    "^": operator.xor,
    "neg": operator.neg,
    "~": operator.invert,
    "abs": abs,
    "@add_months": calendar.add_months,
    "@months_between": calendar.months_between,
    "@years_between": calendar.years_between,
}


def compute(op: str, args: list[Any]) -> Symbol | None:
    """The result of an operation on ground terms, or None where it is undefined."""
    if op == "@date":
        return _day_number(args[0])
    for arg in args:
        if type(arg) is not int:
            if op == "neg" and type(arg) is tuple and arg not in (INFIMUM, SUPREMUM):
                return flip_sign(arg[0]), *arg[1:]
            return None
    try:
        return within_limit(ARITHMETIC[op](*args))
    except ZeroDivisionError:
        return None


def within_limit(number: int) -> int:
    if number.bit_length() > MAX_BITS:
        raise too_large()
    return number


def too_large() -> Exception:
    return limit_reached(f"a computed number passed the limit of {MAX_BITS} bits")


def _day_number(text: object) -> int | None:
    if not isinstance(text, str):
        return None
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return None
    return (day - date(1970, 1, 1)).days if day.isoformat() == text else None
