"""A slot is one place in the facts: a scalar, a set's member or a cell. Each has a variable.

That of an optional slot has one number more than the type has values: the least, which stands for none.
An open set also has a slot for itself as a whole, which has none. In a sample, it is a table of one column.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from math import floor
from typing import Any, NamedTuple

from asp_policy._base.limits import INFINITY, MAX_DIGITS, Exact
from asp_policy._model.model import NONE, Cell, Facts, Model, Type

# Names of the variables that stand for no input.
SOME_ROW = "#row"  # something about the rows of an omitted table
LENGTH = "#length"  # a table's number of rows, where one grounding serves several
DATA_ROW = "#data"  # a row of a data table is not set aside
IN_FORCE = "#rule"  # a rule is not set aside
FREED = "#freed"  # an atom or a number that a rule leaves free once it is set aside
SHIFT = "#shift"  # what is added to each number that a rule computes


class Slot(NamedTuple):
    """What a variable stands for: an input, with a set's member or a table's (row, column) as `part`."""

    name: str
    part: Hashable = None


def slot_type(model: Model, slot: Slot) -> Type:
    declared = model.inputs[slot.name].type
    if isinstance(slot.part, tuple):
        return declared.member_type if declared.element else declared.columns[slot.part[1]][1]
    return declared if slot.part is None else Type("bool")


def slot_value(facts: Facts, slot: Slot) -> Any:
    """A cell, or an open set as a whole. None if it is unknown."""
    value = facts.get(slot.name)
    if slot.part is None:
        return value
    if isinstance(value, tuple):
        assert isinstance(slot.part, tuple)
        return value[int(slot.part[0])][int(slot.part[1])]
    return slot.part in value if isinstance(value, frozenset) else value


def slots_of(model: Model, facts: Facts) -> Iterator[Slot]:
    """Every input's slots, in the order of declaration. An omitted table has none."""
    for name, declared in model.inputs.items():
        if declared.type.kind == "table" or isinstance(facts.get(name), tuple):
            rows = facts.get(name, ())
            assert isinstance(rows, tuple)
            yield from (
                Slot(name, (row, column)) for row, cells in enumerate(rows) for column in range(len(cells))
            )
        elif declared.type.element:
            yield from (Slot(name, part) for part in (None, *declared.named))
        else:
            yield from (
                Slot(name, part)
                for part in (declared.type.members if declared.type.kind == "set" else [None])
            )


def with_values(facts: Facts, values: Mapping[Slot, Cell | None]) -> Facts:
    """A copy of the facts with these slots changed. None makes one unknown, and a set wholly so."""
    changed = dict(facts)
    tables: dict[str, list[list[Cell | None]]] = {}
    for slot, value in values.items():
        old = changed.get(slot.name)
        if isinstance(slot.part, tuple):
            assert isinstance(old, tuple)
            if slot.name not in tables:
                tables[slot.name] = [list(row) for row in old]
            tables[slot.name][slot.part[0]][slot.part[1]] = value
        elif value is None:
            changed.pop(slot.name, None)
        elif slot.part is not None:
            members = old if isinstance(old, frozenset) else frozenset()
            changed[slot.name] = members | {slot.part} if value else members - {slot.part}
        else:
            changed[slot.name] = value
    return changed | {name: tuple(map(tuple, rows)) for name, rows in tables.items()}


def fact_name(model: Model, slot: Slot) -> str:
    """The fact that a slot belongs to, as users write it."""
    if isinstance(slot.part, tuple) and not model.inputs[slot.name].type.element:
        row, column = slot.part
        return f"{slot.name}[{row + 1}].{model.inputs[slot.name].type.columns[column][0]}"
    return slot.name


def grouped_by_fact(model: Model, slots: Iterable[Slot]) -> dict[str, list[Slot]]:
    """The slots of inputs, in the order of declaration, under the names of their facts."""
    order = {name: index for index, name in enumerate(model.inputs)}
    groups: dict[str, list[Slot]] = {}
    known = (slot for slot in slots if slot.name in order)
    for slot in sorted(known, key=lambda s: (order[s.name], s.part is not None, s.part)):
        groups.setdefault(fact_name(model, slot), []).append(slot)
    return groups


def decoded(declared: Type, number: int) -> Any:
    """The value that a number stands for, in any scalar type but string. An open set starts empty."""
    if declared.element:
        return frozenset()
    if stands_for_none(declared, number):
        return NONE
    return (
        declared.members[number]
        if declared.kind == "enum"
        else bool(number)
        if declared.kind == "bool"
        else number
    )


def value_range(declared: Type) -> tuple[Any, Any]:
    """The numbers that stand for a scalar type's values, and for none."""
    low, high = _range_of_values(declared)
    return none_number(declared) if declared.optional else low, high


def least_value(declared: Type) -> Any:
    """For an optional type: the least number that stands for a value.

    With no bound, that is so far beyond any fact that a search which gets there calls its result unbounded.
    """
    return max(_range_of_values(declared)[0], -(10 ** (2 * MAX_DIGITS + declared.scale)))


def none_number(declared: Type) -> int:
    least: Exact = least_value(declared)
    return floor(least) - 1


def stands_for_none(declared: Type, number: Any) -> bool:
    return declared.optional and number < least_value(declared)


def _range_of_values(declared: Type) -> tuple[Any, Any]:
    if declared.kind in ("bool", "enum"):
        return 0, len(declared.members or (False, True)) - 1
    if declared.kind == "string":
        return 0, INFINITY
    return (
        -INFINITY if declared.low is None else declared.low,
        INFINITY if declared.high is None else declared.high,
    )


def blank_tables(model: Model, sizes: Mapping[str, int]) -> Facts:
    """Tables with these numbers of rows, in which every cell is unknown."""
    return {
        name: ((None,) * (len(model.inputs[name].type.columns) or 1),) * size for name, size in sizes.items()
    }
