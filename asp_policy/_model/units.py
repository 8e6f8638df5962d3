"""The arithmetic of units. Rules see a decimal as a whole number of its last place, so 19.99 is 1999.

A unit says how to show such a number to a person. Only wording depends on it, never a verdict.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from asp_policy._model.builtins import BUILTINS
from asp_policy._model.model import Type
from asp_policy._syntax.tree import Constant, Operation

Unit: TypeAlias = int | Literal["date", "datetime"]  # a number is a scale: a count of decimal places

_ADDITIVE = ("+", "-", "neg", "abs")


def declared_unit(declared: Type) -> Unit | None:
    if declared.kind == "date" or declared.kind == "datetime":
        return declared.kind
    return declared.scale if declared.kind in ("int", "decimal") else None


def unit_type(unit: Unit) -> Type:
    """A type whose values are shown in that unit."""
    return Type(unit) if isinstance(unit, str) else Type("decimal" if unit else "int", scale=unit)


def scale(unit: Unit | None) -> int:
    return unit if isinstance(unit, int) else 0


def is_time(unit: Unit | None) -> bool:
    return isinstance(unit, str)


def common_unit(units: Iterable[Unit | None]) -> Unit | None:
    """The unit in which values of these units are best compared."""
    known = (unit for unit in units if unit is not None)
    return max(known, key=lambda unit: (is_time(unit), scale(unit)), default=None)


def keeps_unit(op: str) -> bool:
    """Whether the result's unit is beyond doubt. `C / 100` may be a share of `C`, or `C` in another unit."""
    return op in _ADDITIVE or op[0] == "@"


def result_unit(op: str, units: Sequence[Unit | None]) -> Unit | None:
    """Of an operation on operands of these units. A written number has none."""
    result = "number" if op == ".." else BUILTINS[op].result
    if op[0] == "@" and result != "number":
        return "date" if result == "date" else 0
    if units.count(None) == len(units):
        return None
    if times := [unit for unit in units if is_time(unit)]:
        is_shift = len(times) == 1 and (op == "+" or (op == "-" and is_time(units[0])))
        if is_shift or op == "..":
            return times[0]
    scales = [scale(unit) for unit in units]
    if op in ("*", "/"):
        return sum(scales) if op == "*" else max(scales[0] - scales[1], 0)
    return max(scales) if result == "number" else 0


def operand_units(term: Operation, units: Sequence[Unit | None], wanted: Unit) -> tuple[Unit, list[Unit]]:
    """The unit nearest to `wanted` in which an operation can be shown, and what its operands must then have.

    `units` are the operands' own. One that has none takes whatever makes the operation true as it is shown.
    """
    op, places = term.op, scale(wanted)
    if op == "..":
        return wanted, [wanted, wanted]
    own, builtin = result_unit(op, units) or 0, BUILTINS[op]
    if builtin.result != "number":
        return own, ["date" if sort == "date" else 0 for sort in builtin.parameters.values()]
    if is_time(own) or (op == "-" and is_time(units[0]) and units[0] == units[1]):
        return own, [unit if isinstance(unit, str) else 0 for unit in units]
    if op == "*":
        left, right = map(scale, units)
        keeps_left = units[0] is not None or (units[1] is None and not isinstance(term.args[1], Constant))
        return places, [left, places - left] if keeps_left else [places - right, right]
    if op == "/":
        by = max(scale(units[0]) - places, 0) if isinstance(term.args[1], Constant) else scale(units[1])
        return places, [places + by, by]
    return places, [places] * len(units)
