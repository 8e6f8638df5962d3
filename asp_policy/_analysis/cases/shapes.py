"""The sizes at which cases are looked for: how many rows each table has, and how long ranges may be."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from asp_policy._model.model import Facts, Model
from asp_policy._syntax.tree import (
    Aggregate,
    Atom,
    Comparison,
    Constant,
    Operation,
    Statement,
    Variable,
    descend,
    parts,
)

_MOST_ROWS = 40
# The rows of each table, and the values of an input that ends a range, in the order in which they are tried.
_SIZES = ((1, 3), (2, 3), (1, 8), (3, 3), (0, 8), (2, 8), (6, 3), (1, None))


class Shape(NamedTuple):
    rows: tuple[tuple[str, int], ...]
    tops: tuple[tuple[str, int], ...]  # for inputs such as a horizon, with which the ground program grows

    def blank(self, model: Model) -> Facts:
        return {name: ((None,) * len(model.inputs[name].type.columns),) * size for name, size in self.rows}

    def narrowed(self, model: Model) -> Model:
        inputs = dict(model.inputs)
        for name, top in self.tops:
            inputs[name] = replace(inputs[name], type=replace(inputs[name].type, high=top))
        return replace(model, inputs=inputs)

    def fits(self, facts: Facts) -> bool:
        known: dict[str, object] = dict(facts)
        return all(
            isinstance(rows := known[n], tuple) and len(rows) == size for n, size in self.rows
        ) and all(isinstance(value := known[n], int) and value <= top for n, top in self.tops)


def shapes_for(model: Model, statements: list[Statement]) -> list[Shape]:
    tables = [name for name, declared in model.inputs.items() if declared.type.kind == "table"]
    ends = {name: model.inputs[name].type for name in _range_ends(model, statements)}

    def shape(size: int, length: int | None, alone: str | None = None) -> Shape:
        tops = {name: max(kind.low or 0, 0) + length for name, kind in ends.items()} if length else {}
        return Shape(
            tuple((name, size * (alone in (None, name))) for name in tables),
            tuple(
                (name, top) for name, top in tops.items() if (high := ends[name].high) is None or top < high
            ),
        )

    shapes = [shape(*sizes) for sizes in _SIZES]
    # A row of one table may settle everything, and so hide what the rows of another do.
    shapes[3:3] = [shape(size, 3, name) for size in (1, 2) for name in tables]
    shapes += [shape(bound + 1, 3) for bound in sorted(set(_counts(statements))) if 3 <= bound < _MOST_ROWS]
    for name, bound in _row_bounds(tables, statements):
        shapes += [shape(size, 3, name) for size in (bound - 1, bound, bound + 1) if 3 < size <= _MOST_ROWS]
    return list(dict.fromkeys(shapes))


def describe(shapes: list[Shape]) -> str | None:
    """What the shapes leave out, worded to follow "with"."""
    if not shapes[0].rows:
        return None
    rows = f"tables of up to {max(min(size for _, size in shape.rows) for shape in shapes)} rows"
    return rows + "".join(f" and a small `{name}`" for name, _ in shapes[0].tops)


def _range_ends(model: Model, statements: list[Statement]) -> Iterator[str]:
    for statement in statements:
        nodes = list(descend(parts(statement.head, statement.body)))
        ends = descend(node.args[1] for node in nodes if isinstance(node, Operation) and node.op == "..")
        variables = {node for node in ends if isinstance(node, Variable)}
        for atom in (node for node in nodes if isinstance(node, Atom) and node.name in model.inputs):
            if model.inputs[atom.name].type.kind == "int" and atom.args[0] in variables:
                yield atom.name


def _row_bounds(tables: list[str], statements: list[Statement]) -> Iterator[tuple[str, int]]:
    """The numbers that each table's row numbers are compared with."""
    for statement in statements:
        nodes = list(descend(statement.body))
        for atom in (node for node in nodes if isinstance(node, Atom) and node.name in tables):
            tests = (node for node in nodes if isinstance(node, Comparison) and atom.args[0] in node.terms)
            for term in (atom.args[0], *(term for test in tests for term in test.terms)):
                if isinstance(term, Constant) and isinstance(term.value, int):
                    yield atom.name, term.value


def _counts(statements: list[Statement]) -> Iterator[int]:
    """The numbers that counts are compared with."""
    for statement in statements:
        for literal in statement.body:
            if isinstance(literal, Aggregate) and literal.function == "count":
                bounds = (bound.value for _, bound in literal.guards if isinstance(bound, Constant))
                yield from (bound for bound in bounds if isinstance(bound, int))
