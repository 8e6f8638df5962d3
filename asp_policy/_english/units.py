"""Units, which say how to show a number: as an amount with its places and currency, a date or an instant.

A unit never changes a number. Its places only add zeros, so they may be a guess. A currency or a kind of time
would mislead if it were wrong, so a unit has one only where that is certain.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from asp_policy._base.limits import Exact
from asp_policy._model.builtins import BUILTINS
from asp_policy._model.model import INSTANT_PLACES, Type
from asp_policy._model.types import DATE, DATETIME, TIMES, ValueType
from asp_policy._model.values import show_value
from asp_policy._syntax.spelling import show_exactly

_MOST_PLACES = 12  # of a computed number that is shown in full
_CUT_DIGITS = 6  # the places, and the significant digits, that a longer one keeps at least


class Unit(NamedTuple):
    time: Literal["date", "datetime"] | None = None
    places: int = 0
    currency: str | None = None


PLAIN = Unit()
TIME_UNITS = {"date": Unit("date"), "datetime": Unit("datetime")}
TICKS = {"date": "day", "datetime": "second"}
# The operations whose operands are in the unit of their result.
ADDITIVE = frozenset({"+", "-", "neg", "abs", "@min", "@max"})


def unit_of(held: ValueType) -> Unit | None:
    """None for a value that may or may not be a time."""
    if held.kinds in (DATE, DATETIME):
        return Unit("date" if held.kinds == DATE else "datetime")
    if held.kinds & TIMES:
        return None
    if held.place and held.copied:  # only money is written with zeros at the end
        currency = held.place.type.currency
        return Unit(None, held.place.type.scale, currency) if currency else PLAIN
    return Unit(places=held.unit or 0)


def common_unit(units: Iterable[Unit | None]) -> Unit | None:
    """The unit in which values of these units are best compared."""
    return max(filter(None, units), key=lambda u: (bool(u.time), bool(u.currency), u.places), default=None)


def result_unit(op: str, units: Sequence[Unit | None]) -> Unit | None:
    """Of an operation on operands of these units."""
    sort = "number" if op == ".." else BUILTINS[op].result
    if sort in TIME_UNITS:
        return TIME_UNITS[sort]
    if op not in ADDITIVE and op != "..":
        return PLAIN
    if None in units:
        return None
    times = [unit for unit in units if unit and unit.time]
    if not times:
        return common_unit(units)
    is_shift = len(times) == 1 and (op == "+" or (op == "-" and units[0] == times[0]))
    is_choice = op in ("..", "@min", "@max") and len(set(units)) == 1
    return times[0] if is_shift or is_choice else PLAIN


def show_in(unit: Unit, number: Exact) -> str:
    """Exactly, and without the currency."""
    if unit.time:
        shown_as = Type(unit.time, scale=INSTANT_PLACES * (unit.time == "datetime"))
        if isinstance(cell := shown_as.as_cell(number), int):
            return show_value(shown_as, cell)
        return f"{show_exactly(number)} {TICKS[unit.time]}s from 1970-01-01"
    whole, _, places = (text := show_exactly(number)).partition(".")
    return text if "/" in text or not unit.places else f"{whole}.{places.ljust(unit.places, '0')}"


def show_briefly(unit: Unit, number: Exact) -> str:
    """Decimals that go on are cut off, never rounded, and marked with an ellipsis."""
    if unit.time or 10 ** max(_MOST_PLACES, unit.places) % number.denominator == 0:
        return show_in(unit, number)
    size = Decimal(abs(number.numerator)) / Decimal(number.denominator)
    places = max(_CUT_DIGITS, _CUT_DIGITS - 1 - size.adjusted())
    kept, rest = divmod(abs(number.numerator) * 10**places, number.denominator)
    digits = f"{Decimal(kept):f}".rjust(places + 1, "0")
    return f"{'-' * (number < 0)}{digits[:-places]}.{digits[-places:]}{'…' * bool(rest)}"
