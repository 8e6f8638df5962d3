"""Ground terms as clingo compares and orders them."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from asp_policy._base.limits import MAX_NESTING, MAX_TERM_SIZE, limit_reached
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
    if not isinstance(symbol, tuple):
        return 3 if isinstance(symbol, str) else 1, symbol
    if symbol in (INFIMUM, SUPREMUM):
        return (0,) if symbol == INFIMUM else (5,)
    return *functor_key(symbol), *map(order_key, symbol[1:])


def functor_key(symbol: tuple[Any, ...]) -> tuple[Any, ...]:
    name = symbol[0]
    return 2 if len(symbol) == 1 else 4, name.startswith("-"), len(symbol), name.lstrip("-")


def flip_sign(name: str) -> str:
    return name[1:] if name.startswith("-") else "-" + name


def check_size(value: tuple[Any, ...]) -> None:
    size, level = 0, [value]
    for _ in range(MAX_NESTING + 1):
        size += sum(map(len, level))
        if size > MAX_TERM_SIZE:
            raise limit_reached(f"a rule built a term of more than {MAX_TERM_SIZE:,} symbols")
        level = [part for term in level for part in term if type(part) is tuple]
        if not level:
            return
    raise limit_reached(f"a rule built a term nested more than {MAX_NESTING} deep")
