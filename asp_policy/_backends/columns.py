"""Evaluates a circuit on whole columns, in three values: null is unknown.

A value that is not null holds in every answer set of every completion. So whatever is in doubt, or too large
to compute, may safely be null.
"""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

import polars as pl

from asp_policy._base.errors import LimitError
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.intervals import call_value
from asp_policy._circuit.nodes import AND, AT_MOST, CALL, CHOICE, MAX, NUMBER, SUM, WHEN, Node, children

# Polars wraps in silence. Every value stays below the limit of its type, with a bit to spare.
NARROW = 2**62
_WIDE = 2**126


class Plan:
    """The nodes that some roots depend on, in order, with those that each is the last to read."""

    def __init__(self, circuit: Circuit, roots: Iterable[int]) -> None:
        kept = {abs(root) for root in roots}
        self.circuit = circuit
        self.order = circuit.cone(kept)
        last = {child: node for node in self.order for child in children(circuit.nodes[node])}
        self.spent: dict[int, list[int]] = {}
        for child, node in last.items():
            if child not in kept:
                self.spent.setdefault(node, []).append(child)


class Columns:
    """The value of each of a plan's roots in each row, given the columns of the variables."""

    def __init__(self, plan: Plan, variables: Mapping[int, pl.Series], height: int) -> None:
        self._height = height
        self._values: dict[int, pl.Series] = {}
        nodes, values = plan.circuit.nodes, self._values
        for index in plan.order:
            values[index] = variables[index] if index in variables else self._evaluate(nodes[index])
            for child in plan.spent.get(index, ()):
                del values[child]
                values.pop(-child, None)

    def truth(self, literal: int) -> pl.Series:
        if literal not in self._values:
            self._values[literal] = ~self._values[-literal]
        return self._values[literal]

    def surely(self, literal: int) -> pl.Series:
        return self.truth(literal).fill_null(False)

    def number(self, node: int) -> pl.Series:
        values = self._values[node]
        return values.cast(pl.Int64) if values.dtype == pl.Boolean else values

    def when(self, literal: int, node: int) -> pl.Series:
        holds, value = self.truth(literal), self.number(node)
        return pl.select(pl.when(holds).then(value).when(~holds).then(pl.lit(0, value.dtype))).to_series()

    def _evaluate(self, node: Node) -> pl.Series:
        kind = node[0]
        if kind == AND:
            if not node[1]:
                return pl.Series([True]).new_from_index(0, self._height)
            return reduce(operator.and_, map(self.truth, node[1]))
        if kind == AT_MOST:
            values = self.number(node[1])
            if values.dtype == pl.Int64:
                return values <= max(-NARROW, min(NARROW, node[2]))
            return values <= _constant(max(-_WIDE, min(_WIDE, node[2])), values.dtype)
        if kind == SUM:
            return self._sum(node[1], node[2])
        if kind == WHEN:
            return self.when(node[1], node[2])
        if kind == MAX:
            return self._maximum(node[1])
        if kind == CALL:
            return _call(node[1], self.number(node[2]), self.number(node[3]))
        unknown = nulls(self._height, pl.Int64 if kind == NUMBER else pl.Boolean)
        return self.truth(node[1]) & unknown if kind == CHOICE else unknown

    def _sum(self, terms: tuple[tuple[int, int], ...], constant: int) -> pl.Series:
        weight = sum(abs(factor) for factor, _ in terms)
        if abs(constant) + weight >= _WIDE:
            return nulls(self._height, pl.Int64)
        room = (_WIDE - abs(constant)) // (weight or 1)
        parts = [(factor, *_below(self.number(node), room)) for factor, node in terms]
        dtype = _type_for(abs(constant) + sum(abs(factor) * (size or 1) for factor, _, size in parts))
        total = _constant(constant, dtype).new_from_index(0, self._height)
        for factor, values, _ in parts:
            total += values.cast(dtype) if factor == 1 else values.cast(dtype) * _constant(factor, dtype)
        return total

    def _maximum(self, cases: tuple[tuple[int, int], ...]) -> pl.Series:
        parts = [(self.truth(literal), self.number(node)) for literal, node in cases]
        dtype = pl.Int128 if any(values.dtype == pl.Int128 for _, values in parts) else pl.Int64
        known = reduce(operator.and_, (h.is_not_null() & (~h | values.is_not_null()) for h, values in parts))
        greatest = pl.max_horizontal(pl.when(holds).then(values.cast(dtype)) for holds, values in parts)
        return pl.select(pl.when(known).then(greatest.fill_null(parts[0][1].cast(dtype)))).to_series()


def only_where(values: pl.Series, mask: pl.Series) -> pl.Series:
    return values.zip_with(mask.fill_null(False), nulls(len(values), values.dtype))


def _constant(number: int, dtype: pl.DataType | type[pl.DataType]) -> pl.Series:
    return pl.Series([number], dtype=dtype)


def _type_for(size: int) -> type[pl.DataType]:
    return pl.Int64 if size < NARROW else pl.Int128


def _size(values: pl.Series) -> int:
    ends: Any = values.min(), values.max()
    return max(int(abs(end or 0)) for end in ends)


def _below(values: pl.Series, limit: int) -> tuple[pl.Series, int]:
    """The values with null for each that is too large, and the greatest size of the others."""
    if (size := _size(values)) < limit:
        return values, size
    values = only_where(values, values.abs() < _constant(limit, values.dtype))
    return values, _size(values)


def _call(op: str, a: pl.Series, b: pl.Series) -> pl.Series:
    if op == "*":
        if _size(a) * _size(b) >= _WIDE:
            a, b = _below(a, 2**63)[0], _below(b, 2**63)[0]
        dtype = _type_for((_size(a) or 1) * (_size(b) or 1))
        return a.cast(dtype) * b.cast(dtype)
    if op in ("/", "\\"):
        dtype = _type_for(max(_size(a), _size(b)))
        a, b = a.cast(dtype), b.cast(dtype)
        # Polars rounds down, and clingo toward zero. A zero divisor gives 0; a node of its own is the fault.
        sign = b.sign()
        quotient = a.abs() // (b.abs() + (sign == 0).cast(dtype)) * a.sign() * sign
        return quotient if op == "/" else (a - quotient * b) * sign.abs()
    pairs, places = distinct(pl.DataFrame({"a": a, "b": b}))
    results = [_exactly(op, x, y) for x, y in pairs.iter_rows()]
    return pl.Series(results, dtype=_type_for(max(abs(result or 0) for result in results))).gather(places)


def _exactly(op: str, a: int | None, b: int | None) -> int | None:
    try:
        value = None if a is None or b is None else call_value(op, a, b)
    except LimitError:
        return None
    return value if value is not None and abs(value) < _WIDE else None


def nulls(height: int, dtype: pl.DataType | type[pl.DataType] = pl.String) -> pl.Series:
    return pl.Series([None], dtype=dtype).new_from_index(0, height)


def distinct(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The distinct rows, and for each of the frame's rows its place among them."""
    first = frame.with_row_index("#at").select(pl.col("#at").first().over(frame.columns)).to_series()
    is_first = first.is_first_distinct()
    return frame.filter(is_first), (is_first.cum_sum().gather(first) - 1)
