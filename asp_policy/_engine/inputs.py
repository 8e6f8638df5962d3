"""Inputs as atoms over variables, and the way between users' values and the variables' numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from asp_policy._engine.intervals import INFINITY
from asp_policy._engine.nodes import FALSE, SOME_ROW, TRUE, Slot
from asp_policy._engine.relations import Pick, Row, Text, Value
from asp_policy._engine.terms import Terms
from asp_policy._language.model import Cell, Facts, Model, Type

_TRUTHS = (("false",), ("true",))


def slot_type(model: Model, slot: Slot) -> Type:
    declared = model.inputs[slot.name].type
    if isinstance(slot.part, tuple):
        return declared.columns[slot.part[1]][1]
    return declared if slot.part is None else Type("bool")


def slot_value(facts: Facts, slot: Slot) -> Cell | None:
    value = facts.get(slot.name)
    if isinstance(value, tuple):
        assert isinstance(slot.part, tuple)
        return value[int(slot.part[0])][int(slot.part[1])]
    return slot.part in value if isinstance(value, frozenset) else value


def slots_of(model: Model, facts: Facts) -> Iterator[Slot]:
    """Every input's slots, in the order of declaration. An omitted table has none."""
    for name, declared in model.inputs.items():
        if declared.type.kind == "table":
            rows = facts.get(name, ())
            assert isinstance(rows, tuple)
            yield from (
                Slot(name, (row, column)) for row, cells in enumerate(rows) for column in range(len(cells))
            )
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
        elif isinstance(slot.part, str):
            members = old if isinstance(old, frozenset) else frozenset()
            changed[slot.name] = members | {slot.part} if value else members - {slot.part}
        else:
            changed[slot.name] = value
    return changed | {name: tuple(map(tuple, rows)) for name, rows in tables.items()}


def fact_name(model: Model, slot: Slot) -> str:
    """The fact that a slot belongs to, as users write it."""
    if isinstance(slot.part, tuple):
        row, column = slot.part
        return f"{slot.name}[{row + 1}].{model.inputs[slot.name].type.columns[column][0]}"
    return slot.name


def grouped_by_fact(model: Model, slots: Iterable[Slot]) -> dict[str, list[Slot]]:
    """The slots of inputs, in the order of declaration, under the names of their facts."""
    order = {name: index for index, name in enumerate(model.inputs)}
    groups: dict[str, list[Slot]] = {}
    for slot in sorted((s for s in slots if s.name in order), key=lambda s: (order[s.name], s.part or 0)):
        groups.setdefault(fact_name(model, slot), []).append(slot)
    return groups


def value_range(declared: Type) -> tuple[int, int]:
    """The numbers that stand for a scalar type's values."""
    if declared.kind in ("bool", "enum"):
        return 0, len(declared.members or _TRUTHS) - 1
    if declared.kind == "string":
        return 0, INFINITY
    return (
        -INFINITY if declared.low is None else declared.low,
        INFINITY if declared.high is None else declared.high,
    )


def decoded(declared: Type, number: int) -> Cell:
    """The value that a number stands for, in any scalar type but string."""
    return (
        declared.members[number]
        if declared.kind == "enum"
        else bool(number)
        if declared.kind == "bool"
        else number
    )


def input_rows(terms: Terms, name: str, declared: Type, fixed: Facts, case: Mapping[Slot, Cell]) -> list[Row]:
    """The atoms of one input. What `fixed` or `case` holds is a constant in them, and the rest variables."""

    def cell(slot: Slot, kind: Type, known: Cell | None) -> Value:
        known = case.get(slot, known) if case else known
        if known is None:
            return variable(terms, slot, kind)
        return (known,) if kind.kind == "enum" else _TRUTHS[bool(known)] if kind.kind == "bool" else known

    if declared.kind == "table":
        rows = fixed.get(name)
        if rows is None:
            kinds = [Type("int", 1), *(kind for _, kind in declared.columns)]
            return [
                Row(
                    tuple(variable(terms, terms.circuit.new_slot(SOME_ROW), kind) for kind in kinds),
                    TRUE,
                    True,
                )
            ]
        assert isinstance(rows, tuple)
        found = []
        for index, row in enumerate(rows):
            terms.circuit.grow(3)
            cells = [
                cell(Slot(name, (index, at)), declared.columns[at][1], known) for at, known in enumerate(row)
            ]
            found.append(Row((index + 1, *cells), TRUE))
        return found
    if declared.kind in ("bool", "set"):
        slots = {((m,),): Slot(name, m) for m in declared.members} or {(): Slot(name)}  # type: ignore[dict-item]
        flags = {args: cell(slot, Type("bool"), slot_value(fixed, slot)) for args, slot in slots.items()}
        literals = {args: terms.equal(flag, _TRUTHS[1]) for args, flag in flags.items()}
        return [Row(args, literal) for args, literal in literals.items() if literal != FALSE]
    value = cell(Slot(name), declared, slot_value(fixed, Slot(name)))
    if isinstance(value, Pick):
        return [Row((option,), literal) for option, literal in value.options.items()]
    return [Row((value,), TRUE)]


def variable(terms: Terms, slot: Slot, declared: Type) -> Value:
    circuit = terms.circuit
    if declared.kind == "bool":
        return Pick({_TRUTHS[0]: -circuit.flag(slot), _TRUTHS[1]: circuit.flag(slot)})
    number = circuit.number(slot, *value_range(declared))
    if declared.kind == "enum":
        return Pick({(member,): circuit.equal(number, at) for at, member in enumerate(declared.members)})
    return Text(number) if declared.kind == "string" else number
