"""How two policies' inputs and outputs differ, and the types in which both can be read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import Linear
from asp_policy._ground.relations import Row
from asp_policy._model.model import Model, Type, Value
from asp_policy._model.values import show_value, write_value
from asp_policy._reason.witnesses import Args
from asp_policy._syntax.tree import Atom, Comparison, Constant, Literal, Operation, Term, Variable

_AMOUNTS = ("int", "decimal")
_TIMES = ("date", "datetime")


@dataclass(frozen=True, slots=True)
class Change:
    """A declaration that was added, removed or retyped. `old` and `new` spell its type.

    Of one that was renamed, as `convert` does, they are its names.
    """

    what: str  # input, output or timezone
    name: str | None
    change: str
    old: str | None
    new: str | None


def changes(old: Model, new: Model) -> Iterator[Change]:
    for what, before, after in ("input", old.inputs, new.inputs), ("output", old.outputs, new.outputs):
        for name in {**before, **after}:
            types = [side[name].type if name in side else None for side in (before, after)]
            was, now = (_periods(kind) if kind else {} for kind in types)
            periods = any(was[cell] != now[cell] for cell in was.keys() & now.keys())
            first, second = (spelt(kind, periods) if kind else None for kind in types)
            if first != second:
                yield Change(what, name, _verb(first, second, "retyped"), first, second)
    if old.timezone != new.timezone:
        yield Change(
            "timezone", None, _verb(old.timezone, new.timezone, "changed"), old.timezone, new.timezone
        )


def _verb(old: str | None, new: str | None, otherwise: str) -> str:
    return "added" if old is None else "removed" if new is None else otherwise


def _periods(declared: Type) -> dict[tuple[str, str], tuple[int | None, int | None]]:
    return {(cell, t.kind): (t.low, t.high) for cell, t in _cells(declared).items() if t.kind in _TIMES}


def spelt(declared: Type, periods: bool = False) -> str:
    """A type as a policy declares it. Every date has a range, so that is left out unless asked for."""
    if declared.kind == "table":
        return f"table({', '.join(f'{name}: {spelt(column, periods)}' for name, column in declared.columns)})"
    if declared.members:
        return f"{declared.kind}({', '.join(declared.members)})"
    name = f"decimal({declared.scale})" if declared.kind == "decimal" else declared.kind
    ends = ["" if end is None else show_value(declared, end) for end in (declared.low, declared.high)]
    return f"{name} {'..'.join(ends)}" if any(ends) and (periods or declared.kind in _AMOUNTS) else name


def common_type(a: Type, b: Type) -> Type | None:
    """The narrowest type that holds the values of both, and the columns of both. None if there is none."""
    if a.kind != b.kind and not (a.kind in _AMOUNTS and b.kind in _AMOUNTS):
        return None
    columns = dict(a.columns)
    for name, column in b.columns:
        if (both := common_type(columns.get(name, column), column)) is None:
            return None
        columns[name] = both
    common = replace(
        b if b.kind == "decimal" else a,
        scale=max(a.scale, b.scale),
        members=tuple(dict.fromkeys(a.members + b.members)),
        columns=tuple(columns.items()),
    )
    lows = [side.low * _factor(side, common) for side in (a, b) if side.low is not None]
    highs = [side.high * _factor(side, common) for side in (a, b) if side.high is not None]
    return replace(common, low=min(lows) if lows[1:] else None, high=max(highs) if highs[1:] else None)


def common_output(a: Type, b: Type) -> Type | None:
    return common_type(a, b) if dict(a.columns).keys() == dict(b.columns).keys() else None


def _factor(own: Type, common: Type) -> int:
    return int(10 ** (common.scale - own.scale))


def _cells(declared: Type) -> dict[str, Type]:
    return dict(declared.columns) or ({} if declared.kind == "bool" else {"": declared})


def _whole(name: str, common: Type) -> Atom:
    row = [Variable("R")] if common.columns else []
    return Atom(name, (*row, *(Variable(f"V{cell}") for cell in _cells(common))))


def bridge(name: str, own: Type, common: Type) -> tuple[tuple[Term, ...], Atom] | None:
    """The arguments that one policy's rules see, for an atom of the common type. None if they are its own."""
    whole, cells = _whole(name, common), _cells(common)
    args: list[Term] = [Variable("R")] if common.columns else []
    for cell, kind in _cells(own).items():
        value, factor = Variable(f"V{cell}"), _factor(kind, cells[cell])
        args.append(value if factor == 1 else Operation("/", (value, Constant(factor))))
    return None if tuple(args) == whole.args else (tuple(args), whole)


def misfits(name: str, own: Type, common: Type) -> Iterator[tuple[Literal, ...]]:
    """Bodies that hold where a value of the common type is not of the policy's own."""
    whole, cells = _whole(name, common), _cells(common)
    for cell, kind in _cells(own).items():
        wide, value = cells[cell], Variable(f"V{cell}")
        factor = _factor(kind, wide)
        tests: list[tuple[Term, str, Any]] = [
            (value, "=", (m,)) for m in wide.members if m not in kind.members
        ]
        for op, end, widest in ("<", kind.low, wide.low), (">", kind.high, wide.high):
            if end is not None and end * factor != widest:
                tests.append((value, op, end * factor))
        if factor > 1:
            tests.append((Operation("\\", (value, Constant(factor))), "!=", 0))
        for term, op, constant in tests:
            yield whole, Comparison((term, Constant(constant)), (op,))


def written(value: Value, common: Type, sides: list[Type]) -> Any:
    """A fact as JSON, with no more decimal places than it needs for every side to read it."""
    if isinstance(value, tuple):
        columns = [dict(side.columns) for side in sides]
        return [
            {
                name: written(cell, kind, [side[name] for side in columns if name in side])
                for (name, kind), cell in zip(common.columns, row, strict=True)
                if cell is not None
            }
            for row in value
        ]
    coarse = min(sides, key=lambda side: (side.scale, side.kind != "int"))
    if common.kind in _AMOUNTS and isinstance(value, int) and not value % _factor(coarse, common):
        return write_value(coarse, value // _factor(coarse, common))
    return write_value(common, value)


class Conversion:
    """Takes an output's atoms from one policy's own type to the common one, and back."""

    def __init__(self, own: Type, common: Type) -> None:
        cells = _cells(own)
        self._moves = [(list(cells).index(c), _factor(cells[c], kind)) for c, kind in _cells(common).items()]
        self._plain = all(move == (at, 1) for at, move in enumerate(self._moves))

    def rows(self, circuit: Circuit, rows: list[Row]) -> list[Row]:
        def scaled(value: Any, factor: int) -> Any:
            return circuit.weighted([(factor, value)]) if type(value) in (int, Linear) else value

        if self._plain:
            return rows
        return [
            Row(tuple([scaled(row.args[at], factor) for at, factor in self._moves]), row.literal, row.many)
            for row in rows
        ]

    def back(self, args: Args) -> Args | None:
        """None if the policy's own type is too coarse for it."""
        if self._plain:
            return args
        own = list(args)
        for value, (at, factor) in zip(args, self._moves, strict=True):
            if isinstance(value, int) and value % factor:
                return None
            own[at] = value // factor if isinstance(value, int) else value
        return tuple(own)
