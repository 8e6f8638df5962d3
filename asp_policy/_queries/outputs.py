"""Reads values out of an answer set, and writes them in the user's units."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from asp_policy._engine.inputs import decoded
from asp_policy._engine.nodes import TRUE, Linear, Number
from asp_policy._engine.problem import Problem
from asp_policy._engine.relations import Relation, Row, Text, Value, is_symbolic
from asp_policy._engine.solver import Answer
from asp_policy._engine.terms import Terms, symbolic_nodes
from asp_policy._language.model import NUMERIC, Cell, Model, Type
from asp_policy._language.symbols import order_key, show
from asp_policy._language.syntax import Symbol
from asp_policy._language.values import write_value

Args = tuple[Symbol, ...]


def string_for(strings: dict[str, int], number: int) -> str:
    """The string with this number. One that neither the policy nor the facts mention is made up."""
    for text, known in strings.items():
        if known == number:
            return text
    text = next(
        text for count in range(1, len(strings) + 2) if (text := f"some other text {count}") not in strings
    )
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


def cell_for(declared: Type, number: int, strings: dict[str, int]) -> Cell:
    """The value that a variable's number stands for."""
    return string_for(strings, number) if declared.kind == "string" else decoded(declared, number)


class Outputs:
    """The outputs of a problem whose circuit is the caller's to add to."""

    def __init__(self, model: Model, problem: Problem) -> None:
        self._model = model
        self._circuit = problem.circuit
        self.terms = Terms(problem.circuit, problem.strings)
        self.rows = {name: self._merged(rows) for name, rows in problem.rows.items() if name in model.outputs}
        self.roots = [
            n for rows in self.rows.values() for row in rows for n in (row.literal, *symbolic_nodes(row.args))
        ]

    def _merged(self, rows: list[Row]) -> list[Row]:
        alike: dict[tuple[Value, ...], list[Row]] = {}
        for row in rows:
            alike.setdefault(row.args, []).append(row)
        return [
            Row(args, self._circuit.any(r.literal for r in some), some[0].many)
            for args, some in alike.items()
        ]

    def atoms(self, name: str, answer: Answer) -> list[Args]:
        rows = (row for row in self.rows[name] if answer.holds(row.literal))
        return [ground_value(row.args, answer.number, self.terms.strings) for row in rows]

    def written(self, answer: Answer) -> dict[str, Any]:
        return {
            name: write_output(self._model.outputs[name].type, self.atoms(name, answer)) for name in self.rows
        }

    def membership(self, rows: Iterable[Row], atoms: Iterable[Args]) -> list[int]:
        """For each of the atoms, whether one of the rows is that atom."""
        circuit = self._circuit
        by_arity: dict[int, Relation] = defaultdict(Relation)
        for row in rows:
            by_arity[len(row.args)].add(row)
        matches = (self.terms.matching(by_arity[len(args)], args) for args in atoms)
        return [circuit.any([circuit.all([row.literal, same]) for row, same in found]) for found in matches]

    def unlike(self, name: str, atoms: list[Args]) -> int:
        """Whether an output is anything but exactly these atoms, which it is in some answer."""
        rows, circuit = self.rows[name], self._circuit
        if not any(is_symbolic(arg) for row in rows for arg in row.args):
            held = set(atoms)
            return circuit.any([-row.literal if row.args in held else row.literal for row in rows])
        expected = self.membership((Row(args, TRUE) for args in atoms), (row.args for row in rows))
        extra = [circuit.all([row.literal, -known]) for row, known in zip(rows, expected, strict=True)]
        return circuit.any([*extra, *(-present for present in self.membership(rows, atoms))])

    def scalar(self, rows: list[Row]) -> tuple[int, Number]:
        """Whether a numeric output has a value, and which."""
        cases = [(row.literal, row.args[0]) for row in rows if type(row.args[0]) in (int, Linear)]
        return self._circuit.any(literal for literal, _ in cases), self._circuit.maximum(cases)

    def observed(self, name: str) -> list[Number]:
        """Numbers that differ between two worlds wherever the output does."""
        rows, circuit = self.rows[name], self._circuit
        if self._model.outputs[name].type.kind in NUMERIC:
            present, value = self.scalar(rows)
            return [circuit.indicator(present), circuit.when(present, value)]
        cells = [(row.literal, circuit.value(node)) for row in rows for node in symbolic_nodes(row.args)]
        return [circuit.indicator(row.literal) for row in rows] + [circuit.when(*cell) for cell in cells]
