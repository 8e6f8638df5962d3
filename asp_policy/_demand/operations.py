"""What generated joins call, on ground terms. None stands for a result that is undefined."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from fractions import Fraction
from typing import Any

from asp_policy._base.limits import Exact, within_limit
from asp_policy._model.builtins import Builtin, compute
from asp_policy._model.symbols import COMPARE, check_size, order_key
from asp_policy._model.tables import Args
from asp_policy._syntax.tree import INFIMUM, SUPREMUM, Symbol

_NUMBERS = (int, Fraction)
_ENDS = (INFIMUM, SUPREMUM)


def applier(builtin: Builtin, zone: int) -> Callable[..., Symbol | None]:
    size = len(builtin.parameters)
    return lambda *args: compute(builtin, args if len(args) == size else (*args, zone))


def comparer(op: str) -> Callable[[Any, Any], bool]:
    """A comparison that is a fault does not hold."""
    holds = COMPARE[op]

    def ordered(a: Any, b: Any) -> bool:
        if type(a) in _NUMBERS and type(b) in _NUMBERS:
            return holds(a, b)
        return not is_faulty_order(a, b) and holds(order_key(a), order_key(b))

    return (lambda a, b: a is not None and b is not None and holds(a, b)) if op in ("=", "!=") else ordered


def is_faulty_order(a: Any, b: Any) -> bool:
    is_mixed = (type(a) in _NUMBERS) != (type(b) in _NUMBERS) and a not in _ENDS and b not in _ENDS
    return is_mixed or a is None or b is None


def compound(*parts: Any) -> Symbol:
    if any(type(part) is tuple and len(part) > 1 for part in parts):
        check_size(parts)
    return parts


def between(low: Any, high: Any) -> range:
    return range(low, high + 1) if type(low) is int and type(high) is int else range(0)


def is_between(value: Any, low: Any, high: Any) -> bool:
    return type(value) is int and value in between(low, high)


def solver(factor: Exact, offset: Exact, exact: bool) -> Callable[[Any], tuple[Symbol, ...]]:
    """For the X, if there is one, at which `factor * X + offset` has a value."""

    def solved(value: Any) -> tuple[Symbol, ...]:
        if type(value) not in _NUMBERS:
            return ()
        number = within_limit(Fraction(value - offset) / factor)
        return (number,) if exact or type(value) is not int or type(number) is int else ()

    return solved


def _weights(tuples: Iterable[Args]) -> list[Any]:
    return [terms[0] for terms in tuples if type(terms[0]) in _NUMBERS]


TOTALS: dict[str, Callable[[Collection[Args]], Symbol]] = {
    "count": len,
    "sum": lambda tuples: within_limit(sum(_weights(tuples))),
    "sum+": lambda tuples: within_limit(sum(weight for weight in _weights(tuples) if weight > 0)),
    "min": lambda tuples: min([terms[0] for terms in tuples], key=order_key, default=SUPREMUM),
    "max": lambda tuples: max([terms[0] for terms in tuples], key=order_key, default=INFIMUM),
}
