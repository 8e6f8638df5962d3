"""Data tables: sets of rows that no change alters in place, so a query keeps the state that it began with.

Rows and indexes are split into shards by hash, and a change copies only the shards that it touches. A
library's persistent map would do the same, at twice the time for each lookup.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from hashlib import blake2b
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

from asp_policy._base.caching import lazy
from asp_policy._base.limits import collector_paused
from asp_policy._syntax.tree import Symbol

Args: TypeAlias = tuple[Symbol, ...]  # a row, as rules see it
Positions: TypeAlias = tuple[int, ...]
# Sharded by `hash(key) & MASK`. A key of one cell is that cell, and a row with only one other is that other.
Index: TypeAlias = list[dict[Any, tuple[Any, ...]]]

MASK = 511
_DIGEST_BYTES = 16


class Statistics(NamedTuple):
    """What joins are planned by. A table keeps them until it has doubled or halved."""

    rows: int
    distinct: tuple[int, ...]  # values in each column


class Table:
    def __init__(self, width: int, rows: Iterable[Args] = ()) -> None:
        self.width = width
        self.shards: list[set[Args]] = [set() for _ in range(MASK + 1)]
        with collector_paused():
            for row in rows:
                self.shards[hash(row) & MASK].add(row)
        self._size = sum(map(len, self.shards))
        self._indexes: dict[Positions, Index] = {}
        # Shared with later states, or an index that a reader built could be out of date before it is used.
        self._wanted: set[Positions] = set()

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Args]:
        """In an order that differs from process to process."""
        return chain.from_iterable(self.shards)

    def __contains__(self, row: object) -> bool:
        return row in self.shards[hash(row) & MASK]

    def __reduce__(self) -> tuple[Any, ...]:
        known = {"checksum": self.checksum} if "checksum" in self.__dict__ else None
        return Table, (self.width, list(self)), known  # another process hashes strings differently

    def index(self, positions: Positions) -> Index:
        if positions not in self._indexes:
            self._wanted.add(positions)
            index: Index = [{} for _ in range(MASK + 1)]
            with collector_paused():
                for key, items in self._grouped(positions, self).items():
                    index[hash(key) & MASK][key] = tuple(items)
            self._indexes[positions] = index
        return self._indexes[positions]

    def _grouped(self, positions: Positions, rows: Collection[Args]) -> dict[Any, list[Any]]:
        others = [at for at in range(self.width) if at not in positions]
        items, groups = map(itemgetter(*others), rows) if len(others) == 1 else rows, defaultdict(list)
        for key, item in zip(map(itemgetter(*positions), rows), items, strict=True):
            groups[key].append(item)
        return groups

    def _reindexed(self, positions: Positions, new: Collection[Args], gone: Collection[Args]) -> Index:
        old = self.index(positions)
        index = old.copy()
        for key, items in self._grouped(positions, gone).items():
            shard = _own(index, old, key)
            if left := tuple(filterfalse(set(items).__contains__, shard.pop(key))):
                shard[key] = left
        for key, items in self._grouped(positions, new).items():
            shard = _own(index, old, key)
            shard[key] = (*shard.get(key, ()), *items)
        return index

    @lazy
    def statistics(self) -> Statistics:
        columns = (set(map(itemgetter(at), self)) for at in range(self.width))
        return Statistics(self._size, tuple(map(len, columns)))

    @lazy
    def checksum(self) -> int:
        """The sum of the rows' digests, which depends neither on their order nor on how they came."""
        return _checksum(self)

    def changed(self, added: Iterable[Args] = (), removed: Iterable[Args] = ()) -> Table:
        new, gone = {row for row in added if row not in self}, {row for row in removed if row in self}
        if not (new or gone):
            return self
        table = object.__new__(Table)
        table.width, table._wanted, table._size = self.width, self._wanted, self._size + len(new) - len(gone)
        table.shards = self.shards.copy()
        for row in chain(new, gone):
            shard = _own(table.shards, self.shards, row)
            (shard.add if row in new else shard.remove)(row)
        table._indexes = {at: self._reindexed(at, new, gone) for at in self._wanted.copy()}
        if "checksum" in self.__dict__:
            table.checksum = self.checksum + _checksum(new) - _checksum(gone)
        if (
            "statistics" in self.__dict__
            and self.statistics.rows // 2 <= len(table) <= 2 * self.statistics.rows
        ):
            table.statistics = self.statistics
        return table


def _own(shards: list[Any], shared: list[Any], key: object) -> Any:
    """The shard for a key, copied if it is still the earlier state's."""
    at = hash(key) & MASK
    if shards[at] is shared[at]:
        shards[at] = shared[at].copy()
    return shards[at]


def _checksum(rows: Iterable[Args]) -> int:
    return sum(int.from_bytes(blake2b(ascii(row).encode(), digest_size=32).digest()) for row in rows)


def data_version(tables: Mapping[str, Table]) -> str:
    """The same for the same rows, in any process."""
    sums = sorted((name, table.checksum) for name, table in tables.items())
    return blake2b(ascii(sums).encode(), digest_size=_DIGEST_BYTES).hexdigest()
