"""The atoms that may hold, by predicate. An argument may be a number or a string that is not yet known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from asp_policy._base.caching import lazy
from asp_policy._circuit.nodes import FALSE, Number
from asp_policy._model.clauses import Clause


@dataclass(frozen=True, slots=True)
class Text:
    """A string that depends on an input. Strings are numbered, and `number` is its number."""

    number: Number


@dataclass(frozen=True, slots=True, eq=False)
class Pick:
    """A table's cell that is one of some values, each with the literal that says so.

    They are constants, but for the number or the string that an optional cell has beside `null`.
    Matching takes its values in turn, and only where it must. A variable is bound to one only if it has many
    values and is merely tested for equality, which would otherwise take an instance for each pair.
    """

    options: dict[Any, int]


Value: TypeAlias = Any  # a Symbol, a Linear, a Text, a Pick, or a compound term with those inside


def is_symbolic(value: Value) -> bool:
    kind = type(value)
    if kind is tuple:
        return len(value) > 1 and any(is_symbolic(part) for part in value[1:])
    return kind is not int and kind is not str and kind is not Fraction


class Many(list[int]):
    """The literals of an instance that stands for any number of them, as it reads an omitted table."""


class Row:
    """An atom. Two rows with different arguments stand for the same atom where their values are equal."""

    __slots__ = ("args", "literal", "many", "supports")

    def __init__(self, args: tuple[Value, ...], literal: int = FALSE, many: bool = False) -> None:
        self.args = args
        self.literal = literal
        self.many = many  # it stands for any number of atoms, which come from the rows of an omitted table
        self.supports: list[tuple[int, Clause]] = []  # the bodies that derive it


_Positions: TypeAlias = tuple[int, ...]


class Relation:
    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: list[Row] = []
        self._groups: dict[_Positions, list[Row]] = {}  # by the positions of their symbolic arguments
        self._indexes: dict[_Positions, dict[_Positions, dict[tuple[Value, ...], list[Row]]]] = {}
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        mask = tuple(
            [at for at, value in enumerate(row.args) if type(value) is not int and is_symbolic(value)]
        )
        self._groups.setdefault(mask, []).append(row)
        for positions, index in self._indexes.get(mask, {}).items():
            index.setdefault(tuple([row.args[position] for position in positions]), []).append(row)

    def lookup(self, positions: _Positions, key: Sequence[Value]) -> Iterator[tuple[list[Row], _Positions]]:
        """The rows that may have these values at these positions, with the key's indices left to compare."""
        loose = tuple([at for at, value in enumerate(key) if is_symbolic(value)]) if key else ()
        for mask, rows in self._groups.items():
            exact, probe, left = positions, key, loose
            if key and (loose or mask):
                left = tuple([at for at, position in enumerate(positions) if at in loose or position in mask])
                exact = tuple([position for at, position in enumerate(positions) if at not in left])
                probe = [value for at, value in enumerate(key) if at not in left]
            if exact:
                rows = self._index(mask, exact).get(tuple(probe), [])
            if rows:
                yield rows, left

    def _index(self, mask: _Positions, positions: _Positions) -> dict[tuple[Value, ...], list[Row]]:
        indexes = self._indexes.setdefault(mask, {})
        if positions not in indexes:
            index = indexes[positions] = {}
            for row in self._groups[mask]:
                index.setdefault(tuple([row.args[position] for position in positions]), []).append(row)
        return indexes[positions]


class Scalar(Relation):
    """An enum input, of whose rows at most one holds."""

    @lazy
    def as_one(self) -> Pick:
        return Pick({row.args[0]: row.literal for row in self.rows})


class OpenSet(Relation):
    """An omitted open set: a row for each named member, and one that stands for any others."""

    def __init__(self, rows: list[Row]) -> None:
        super().__init__(rows)
        self._named = {row.args: row for row in rows if not row.many}

    def lookup(self, positions: _Positions, key: Sequence[Value]) -> Iterator[tuple[list[Row], _Positions]]:
        row = self._named.get(tuple(key))
        return iter([([row], ())]) if row else super().lookup(positions, key)
