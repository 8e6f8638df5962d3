"""A table's column predicates: `items_row(R)` for each row, and `items_price(R, V)` for each cell.

Each one that a policy reads is derived from the table by a statement that belongs to no rule, so that it is
never cited or set aside.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from asp_policy._model.clauses import WILDCARD
from asp_policy._model.model import NULL, Column, Declaration
from asp_policy._model.statements import Unchecked
from asp_policy._syntax.problems import Problems
from asp_policy._syntax.tree import (
    Atom,
    Comparison,
    Constant,
    Literal,
    Signature,
    Statement,
    Term,
    Variable,
    read_atoms,
)


def offered_columns(inputs: Iterable[Declaration]) -> dict[Signature, list[Column]]:
    """Every column predicate of these inputs. Two tables may offer the same one."""
    offered: dict[Signature, list[Column]] = defaultdict(list)
    for table in inputs:
        if table.type.kind == "table" and not table.is_data:
            offered[f"{table.name}_row", 1].append(Column(table.name, None, 0))
            for position, (name, _) in enumerate(table.type.columns, 1):
                offered[f"{table.name}_{name}", 2].append(Column(table.name, name, position))
    return dict(offered)


def add_column_predicates(program: Unchecked, problems: Problems) -> None:
    """Defines those that the policy reads and does not itself derive, declare or call `#defined`."""
    declared = {item.predicates[0] for item in (*program.inputs.values(), *program.outputs.values())}
    offered = {
        signature: columns
        for signature, columns in offered_columns(program.inputs.values()).items()
        if not (signature in program.derived or signature in program.defined or signature in declared)
    }
    for entry in program.entries if offered else ():
        problems.budget.check()
        for atom, _ in read_atoms(entry.statement):
            if not (columns := offered.pop(atom.signature, None)):
                continue
            column, *others = columns
            if others:
                meanings = " or ".join(f"the column `{each.name}` of `{each.table}`" for each in columns)
                advice = "rename a table or a column, or read the whole row"
                problems.error("ambiguous", f"`{atom.name}` could be {meanings}", entry.span(atom), advice)
            program.columns[atom.signature] = column
            program.column_statements.append(_definition(atom.name, program.inputs[column.table], column))


def _definition(name: str, table: Declaration, column: Column) -> Statement:
    assert table.span is not None
    row, value = Variable("Row"), Variable("Value")
    cells: list[Term] = [row, *[WILDCARD] * len(table.type.columns)]
    tests: list[Literal] = []
    if column.name is not None:
        cells[column.position] = value
        if table.type.columns[column.position - 1][1].optional:
            tests.append(Comparison((value, Constant(NULL)), ("!=",)))
    head = Atom(name, (row,) if column.name is None else (row, value))
    return Statement(head, (Atom(table.name, tuple(cells)), *tests), None, table.span)
