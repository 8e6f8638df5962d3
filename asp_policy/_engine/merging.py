"""Merges atoms that differ in one computed number and never hold together.

Without this, each optional step in a chain of prices would double the number of atoms.
"""

from __future__ import annotations

from asp_policy._engine.circuit import Circuit
from asp_policy._engine.nodes import TRUE, Linear
from asp_policy._engine.relations import Row, Value
from asp_policy._engine.solver import Solver

FEW_ROWS = 8  # up to this many stay apart, which keeps the arithmetic on them simple
_MOST_PROOFS = 30_000


class Merger:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        self._solver: Solver | None = None
        self._proofs = 0

    def merged(self, rows: list[Row], position: int) -> list[Row]:
        groups: dict[tuple[Value, ...], list[Row]] = {}
        result = []
        for row in rows:
            if row.literal == TRUE or row.many or type(row.args[position]) not in (int, Linear):
                result.append(row)
            else:
                groups.setdefault(row.args[:position] + row.args[position + 1 :], []).append(row)
        for group in groups.values():
            clusters = self._clusters(group) if len(group) > FEW_ROWS else [[row] for row in group]
            result += [self._merge(cluster, position) for cluster in clusters]
        return result

    def _clusters(self, rows: list[Row]) -> list[list[Row]]:
        circuit = self._circuit
        self._solver = self._solver or Solver(circuit, circuit.budget)
        self._solver.load(row.literal for row in rows)
        clusters: list[list[Row]] = []
        occupied: list[int] = []
        for row in rows:
            for index in range(len(clusters) if self._proofs < _MOST_PROOFS else 0):
                self._proofs += 1
                if self._solver.excludes([row.literal, occupied[index]]):
                    clusters[index].append(row)
                    occupied[index] = circuit.any([occupied[index], row.literal])
                    break
            else:
                clusters.append([row])
                occupied.append(row.literal)
        return clusters

    def _merge(self, rows: list[Row], position: int) -> Row:
        if len(rows) == 1:
            return rows[0]
        args = list(rows[0].args)
        args[position] = self._circuit.maximum([(row.literal, row.args[position]) for row in rows])
        merged = Row(tuple(args), self._circuit.any(row.literal for row in rows))
        merged.supports = [support for row in rows for support in row.supports]
        return merged
