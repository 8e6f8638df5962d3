"""Reads values out of an answer set, and writes them in the user's units."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from asp_policy._engine.nodes import Linear, Number
from asp_policy._engine.relations import Text, Value
from asp_policy._language.model import Cell, Type
from asp_policy._language.symbols import order_key, show
from asp_policy._language.syntax import Symbol
from asp_policy._language.values import write_value

Args = tuple[Symbol, ...]


def string_for(strings: dict[str, int], number: int) -> str:
    """The string with this number. One that neither the policy nor the facts mention is made up."""
    for text, known in strings.items():
        if known == number:
            return text
    text = next(text for count in range(1, len(strings) + 2) if (text := f"other_{count}") not in strings)
    strings[text] = number
    return text


def ground_value(value: Value, number_of: Callable[[Number], int], strings: dict[str, int]) -> Any:
    if type(value) is Linear:
        return number_of(value)
    if type(value) is Text:
        return string_for(strings, number_of(value.number))
    return (
        tuple([ground_value(part, number_of, strings) for part in value]) if type(value) is tuple else value
    )


def as_cell(declared: Type, symbol: Symbol) -> Cell:
    if isinstance(symbol, tuple):
        return symbol == ("true",) if declared.kind == "bool" else str(symbol[0])
    return symbol


def write_output(declared: Type, atoms: Iterable[Args]) -> Any:
    """An output's value, from the arguments of its atoms in one world."""
    ordered = sorted(set(atoms), key=lambda args: order_key(("", *args)))
    if declared.kind == "bool":
        return bool(ordered)
    if declared.kind == "atoms":
        return [[arg if isinstance(arg, int) else show(arg) for arg in args] for args in ordered]
    if declared.kind == "set":
        return write_value(declared, frozenset(str(as_cell(declared, args[0])) for args in ordered))
    if declared.kind == "table":
        kinds = [kind for _, kind in declared.columns]
        return write_value(declared, tuple(tuple(map(as_cell, kinds, args)) for args in ordered))
    return write_value(declared, as_cell(declared, ordered[0][0])) if ordered else None
