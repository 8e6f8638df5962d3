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
from asp_policy._base.series import NARROW, distinct, nulls, only_where
from asp_policy._circuit.circuit import Circuit
from asp_policy._circuit.nodes import (
    And,
    AtMost,
    Block,
    BoolVar,
    Call,
    Choice,
    Fold,
    IntVar,
    Max,
    Member,
    RealVar,
    Sum,
    When,
)
from asp_policy._model.builtins import BUILTINS, Builtin

_WIDE = 2**126


class Plan:
    """The nodes that some roots depend on, in order, with those that each is the last to read."""

    def __init__(self, circuit: Circuit, roots: Iterable[int]) -> None:
        kept = {abs(root) for root in roots}
        self.circuit = circuit
        self.order = circuit.cone(kept)
        last = {child: node for node in self.order for child in circuit.nodes[node].children()}
        self.spent: dict[int, list[int]] = {}
        for child, node in last.items():
            if child not in kept:
                self.spent.setdefault(node, []).append(child)


class Columns(Fold[pl.Series]):
    """The value of each of a plan's roots in each row, given the columns of the variables."""

    def __init__(self, plan: Plan, variables: Mapping[int, pl.Series], height: int) -> None:
        self._height = height
        self._values: dict[int, pl.Series] = {}
        nodes, values = plan.circuit.nodes, self._values
        for index in plan.order:
            if index in plan.circuit.real:  # no column holds a fraction, so such rows are left to the solver
                values[index] = nulls(height, pl.Int64)
            else:
                values[index] = variables[index] if index in variables else nodes[index].fold(self, index)
            for child in plan.spent.get(index, ()):
                del values[child]
                values.pop(-child, None)

    def truth(self, literal: int) -> pl.Series:
        if literal not in self._values:
            self._values[literal] = ~self._values[-literal]
        return self._values[literal]

    def surely(self, literal: int) -> pl.Series:
        return self.truth(literal).eq_missing(True)  # three times as fast as `fill_null`

    def number(self, node: int) -> pl.Series:
        values = self._values[node]
        return values.cast(pl.Int64) if values.dtype == pl.Boolean else values

    def when(self, literal: int, node: int) -> pl.Series:
        holds, value = self.truth(literal), self.number(node)
        return pl.select(pl.when(holds).then(value).when(~holds).then(pl.lit(0, value.dtype))).to_series()

    def on_and(self, at: int, node: And) -> pl.Series:
        if not node.literals:
            return pl.Series([True]).new_from_index(0, self._height)
        return reduce(operator.and_, map(self.truth, node.literals))

    def on_at_most(self, at: int, node: AtMost) -> pl.Series:
        values = self.number(node.operand)
        if values.dtype == pl.Int64:
            return values <= max(-NARROW, min(NARROW, node.bound))
        return values <= _constant(max(-_WIDE, min(_WIDE, node.bound)), values.dtype)

    def on_bool_var(self, at: int, node: BoolVar | Block | Member) -> pl.Series:
        return nulls(self._height, pl.Boolean)

    on_block = on_member = on_bool_var

    def on_int_var(self, at: int, node: IntVar | RealVar) -> pl.Series:
        return nulls(self._height, pl.Int64)

    on_real_var = on_int_var

    def on_choice(self, at: int, node: Choice) -> pl.Series:
        return self.truth(node.body) & nulls(self._height, pl.Boolean)

    def on_when(self, at: int, node: When) -> pl.Series:
        return self.when(node.literal, node.operand)

    def on_call(self, at: int, node: Call) -> pl.Series:
        return applied(BUILTINS[node.name], list(map(self.number, node.operands)))

    def on_sum(self, at: int, node: Sum) -> pl.Series:
        terms, constant = node.terms, node.constant
        weight = sum(abs(factor) for factor, _ in terms)
        if abs(constant) + weight >= _WIDE:
            return nulls(self._height, pl.Int64)
        room = (_WIDE - abs(constant)) // (weight or 1)
        parts = [(factor, *_below(self.number(term), room)) for factor, term in terms]
        dtype = _type_for(abs(constant) + sum(abs(factor) * (size or 1) for factor, _, size in parts))
        total = _constant(constant, dtype).new_from_index(0, self._height)
        for factor, values, _ in parts:
            total += values.cast(dtype) if factor == 1 else values.cast(dtype) * _constant(factor, dtype)
        return total

    def on_max(self, at: int, node: Max) -> pl.Series:
        parts = [(self.truth(literal), self.number(operand)) for literal, operand in node.cases]
        dtype = pl.Int128 if any(values.dtype == pl.Int128 for _, values in parts) else pl.Int64
        known = reduce(operator.and_, (h.is_not_null() & (~h | values.is_not_null()) for h, values in parts))
        greatest = pl.max_horizontal(pl.when(holds).then(values.cast(dtype)) for holds, values in parts)
        return pl.select(pl.when(known).then(greatest.fill_null(parts[0][1].cast(dtype)))).to_series()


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


def applied(builtin: Builtin, operands: list[pl.Series]) -> pl.Series:
    """By the entry's own code, in a type that holds every result; or else once for each distinct row."""
    for limit in (_WIDE, 2**62) if builtin.column else ():
        below, sizes = zip(*(_below(operand, limit) for operand in operands), strict=True)
        size = max(*sizes, *map(abs, builtin.bounds(*((-size - 1, size + 1) for size in sizes))))
        if builtin.column and size < _WIDE:
            result: pl.Series = builtin.column(*(operand.cast(_type_for(size)) for operand in below))
            return result
    rows, places = distinct(pl.DataFrame({str(at): operand for at, operand in enumerate(operands)}))
    results = [_exactly(builtin, row) for row in rows.iter_rows()]
    return pl.Series(results, dtype=_type_for(max(abs(result or 0) for result in results))).gather(places)


def _exactly(builtin: Builtin, operands: tuple[Any, ...]) -> int | None:
    try:
        value = None if None in operands else builtin.total(*operands)
    except LimitError:
        return None
    return value if value is not None and abs(value) < _WIDE else None
