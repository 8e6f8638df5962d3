"""How SQLite and PostgreSQL hold each type of input, and how SQL tests a column for a set of values.

SQL is written as a template, whose `{0}`, `{1}`, ... are SQLAlchemy elements: the caller's columns, and a
bound parameter for every value.
"""

from __future__ import annotations

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, timedelta
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import Any, NamedTuple, TypeAlias

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from asp_policy._base.errors import PolicyError, error
from asp_policy._base.limits import Exact
from asp_policy._model.equivalents import MOST_SPELLINGS, spellings
from asp_policy._model.facts import loose_spelling, member_reader, number_range, show_fact
from asp_policy._model.model import Declaration
from asp_policy._model.values import EPOCH, BadValue, describe_type

Ranges: TypeAlias = tuple[tuple[int, int], ...]  # in order, inclusive and apart

DIALECTS: dict[str, sa.Dialect] = {"postgresql": postgresql.dialect(), "sqlite": sqlite.dialect()}  # type: ignore[no-untyped-call]
INT64 = 2**63
_FLOAT_DIGITS = 15
_SHORT_LIST = 50  # a longer one is a single parameter, as drivers limit their number
_ANY_OTHER = 10**30  # the number of every string that the question does not name
_CONVERSIONS = ("process_bind_param", "process_result_value", "result_processor", "column_expression")


def inexpressible(why: str, advice: str | None = None) -> PolicyError:
    return error("inexpressible", f"SQL cannot say this exactly: {why}", advice=advice)


class Within(NamedTuple):
    """That a column holds one of some values, or else is NULL if `null`."""

    name: str
    ranges: Ranges
    null: bool


class Template:
    """The elements of one dialect's SQL."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self.is_sqlite = dialect == "sqlite"
        self.elements: list[sa.ColumnElement[Any]] = []

    def element(self, element: sa.ColumnElement[Any]) -> str:
        self.elements.append(element)
        return f"{{{len(self.elements) - 1}}}"

    def bound(self, value: object, sql_type: Any) -> str:
        return self.element(sa.literal(value, sql_type))

    def integer(self, number: int) -> str:
        """For arithmetic, which PostgreSQL then does without a limit."""
        if self.is_sqlite:
            return self.bound(number, sa.BigInteger)
        return f"CAST({self.bound(Decimal(number), sa.Numeric)} AS NUMERIC)"

    def among(self, operand: str, values: Sequence[Any], sql_type: Any) -> str:
        if not values:
            return "1 = 0"
        if len(values) == 1:
            return f"{operand} = {self.bound(values[0], sql_type)}"
        if len(values) <= _SHORT_LIST:
            return f"{operand} IN ({', '.join(self.bound(value, sql_type) for value in values)})"
        if self.is_sqlite:
            listed = self.bound(json.dumps(values, ensure_ascii=False), sa.Text)
            return f"{operand} IN (SELECT value FROM json_each({listed}))"
        return f"{operand} = ANY ({self.bound(list(values), postgresql.ARRAY(sql_type))})"


def joined(word: str, parts: Sequence[str]) -> str:
    """Long chains are grouped, since SQLite limits the depth of an expression."""
    if len(parts) > 30:
        return joined(word, [joined(word, parts[at : at + 30]) for at in range(0, len(parts), 30)])
    if len(parts) > 1:
        return f"({f' {word} '.join(parts)})"
    return parts[0] if parts else "1 = 1" if word == "AND" else "1 = 0"


class Column(ABC):
    """A column, whose values are numbered from `low` to `high`. A number times `unit` is the input's cell.

    Where a value is needed of a NULL, it counts as `high`.
    """

    low: int
    high: int
    unit: Exact = 1
    is_of_type = "1 = 1"  # for a value that is not NULL

    def __init__(self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any]) -> None:
        self.sql, self.name, self.type = sql, declared.name, replace(declared.type, optional=False)
        plain = isinstance(expression, sa.ColumnClause)
        self.raw = sql.element(expression) if plain else f"({sql.element(expression)})"
        self.text = f"{self.raw} COLLATE BINARY" if sql.is_sqlite else f'{self.raw}::text COLLATE "default"'

    @abstractmethod
    def _holds(self, ranges: Ranges) -> str:
        """For a value of the type."""

    def number(self) -> str:
        raise inexpressible(f"a rule computes with `{self.name}`")

    def test(self, within: Within) -> str:
        if within.ranges in ((), ((self.low, self.high),)):
            return f"{self.raw} IS {'' if within.null else 'NOT '}NULL"
        start = "IS NULL OR" if within.null else "IS NOT NULL AND"
        return f"({self.raw} {start} {self._holds(within.ranges)})"

    def guard(self, nullable: bool) -> str:
        if self.is_of_type == Column.is_of_type:
            return self.is_of_type if nullable else f"{self.raw} IS NOT NULL"
        return f"({self.raw} {'IS NULL OR' if nullable else 'IS NOT NULL AND'} ({self.is_of_type}) IS TRUE)"


class _Ordered(Column):
    """`_key` is compared with `_parameter`s, of the type `_sql_type`, and `_whole` is the value's number."""

    _key: str
    _whole: str
    _sql_type: Any = sa.BigInteger

    def _parameter(self, number: int) -> object:
        return number

    def _span(self, unit: Exact, most: int | None = None) -> None:
        low, high = number_range(self.type)
        self.unit, self.low, self.high = unit, ceil(Fraction(low, unit)), floor(Fraction(high, unit))
        if most:
            self.low, self.high = max(self.low, -most), min(self.high, most - 1)
        if self.low > self.high:
            raise error("usage", f"the column for `{self.name}` can hold none of that input's values")

    def _require(self, *tests: str) -> None:
        ends = (self._bound(end) for end in (self.low, self.high))
        self.is_of_type = " AND ".join([*tests, f"{self._key} BETWEEN {' AND '.join(ends)}"])

    def _bound(self, number: int) -> str:
        return self.sql.bound(self._parameter(number), self._sql_type)

    def _holds(self, ranges: Ranges) -> str:
        gaps = complement(ranges, self.low, self.high)
        if len(gaps) < len(ranges):
            return f"NOT ({self._holds(gaps)})"
        listed = [self._parameter(n) for low, high in ranges if high - low < 2 for n in sorted({low, high})]
        tests = [self.sql.among(self._key, listed, self._sql_type)] if listed else []
        for low, high in ranges:
            if high - low >= 2:
                ends = [(">=", low)] * (low > self.low) + [("<=", high)] * (high < self.high)
                tests.append(joined("AND", [f"{self._key} {op} {self._bound(end)}" for op, end in ends]))
        return joined("OR", tests)

    def number(self) -> str:
        whole = self._whole if self.sql.is_sqlite else f"CAST({self._whole} AS NUMERIC)"
        return f"CASE WHEN {self.is_of_type} THEN {whole} ELSE {self.sql.integer(self.high)} END"


class _Integer(_Ordered):
    def __init__(self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any]) -> None:
        super().__init__(sql, declared, expression)
        self._key = self._whole = self.raw
        self._span(10**self.type.scale, INT64)
        self._require(*[f"typeof({self.raw}) = 'integer'"] * sql.is_sqlite)


class _Decimal(_Ordered):
    """SQLite holds a float. It stands for the decimal that it is nearest to, but for the noise of sums."""

    def __init__(
        self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any], own: int | None
    ) -> None:
        super().__init__(sql, declared, expression)
        raw, places = self.raw, self.type.scale
        if self.type.kind == "rational":
            if own is None or not isinstance(expression, sa.Column):
                advice = "give it a table's column with a scale, or declare its places, as in `number(2)`"
                raise inexpressible(f"`{self.name}` may have any number of places", advice)
            places = own
        elif sql.is_sqlite and own is not None:  # SQLAlchemy rounds what it reads to the column's scale
            places = min(places, own)
        self._places, scale = places, 10**places
        self._span(Fraction(10**self.type.scale, scale), 10**_FLOAT_DIGITS if sql.is_sqlite else None)
        if sql.is_sqlite:
            self._key = self._whole = f"CAST(round({raw} * {scale}) AS INTEGER)"
            noise = f"1e-{max(10 if own is None else own, places) + 4}"
            is_near = f"abs({raw} - round({raw} * {scale}) / {scale}) < {noise}"
            self._require(f"typeof({raw}) IN ('integer', 'real')", is_near)
        else:
            self._key, self._whole, self._sql_type = raw, f"trunc({raw} * {scale}, 0)", sa.Numeric
            self._require(f"{raw} = trunc({raw}, {places})")

    def _parameter(self, number: int) -> object:
        return number if self.sql.is_sqlite else Decimal(f"{number}e-{self._places}")


class _Date(_Ordered):
    def __init__(self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any]) -> None:
        super().__init__(sql, declared, expression)
        raw = self._key = self.raw
        self._span(1)
        if sql.is_sqlite:
            self._whole, self._sql_type = f"CAST(julianday({raw}) - 2440587.5 AS INTEGER)", sa.Text
            self._require(f"date({raw}, '+0 days') = {raw}")
        else:
            self._whole, self._sql_type = f"{raw} - DATE '1970-01-01'", sa.Date
            self._require()

    def _parameter(self, number: int) -> object:
        day = (EPOCH + timedelta(number)).date()
        return day.isoformat() if self.sql.is_sqlite else day


class _Instant(_Ordered):
    """In microseconds. SQLite holds text, whose fraction of a second may have any length or be left out."""

    def __init__(
        self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any], has_zone: bool
    ) -> None:
        super().__init__(sql, declared, expression)
        raw, self._epoch = self.raw, EPOCH.replace(tzinfo=UTC if has_zone else None)
        self._span(1000)
        if sql.is_sqlite:
            start, fraction = f"replace(substr({raw}, 1, 19), 'T', ' ')", f"substr({raw}, 21) || '000000'"
            micros = f"CAST(substr({fraction}, 1, 6) AS INTEGER)"
            self._key = self._whole = f"(strftime('%s', {start}) * 1000000 + {micros})"
            self._require(
                f"datetime({start}, '+0 days') = {start}",
                f"substr({raw}, 20, 1) IN ('', '.') AND length({raw}) <= 26",
                f"substr({raw}, 21) NOT GLOB '*[^0-9]*'",
            )
        else:
            self._key, self._whole = raw, f"trunc(extract(epoch FROM {raw}) * 1000000)"
            self._sql_type = sa.DateTime(has_zone)
            self._require()

    def _parameter(self, number: int) -> object:
        return number if self.sql.is_sqlite else self._epoch + timedelta(microseconds=number)


class _Boolean(Column):
    low, high = 0, 1

    def __init__(self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any]) -> None:
        super().__init__(sql, declared, expression)
        if sql.is_sqlite:
            self.is_of_type = f"{self.raw} IN (0, 1)"

    def _holds(self, ranges: Ranges) -> str:
        return self.sql.among(self.raw, [bool(ranges[0][0])], sa.Boolean)


class Text(Column):
    low, high = 0, _ANY_OTHER

    def __init__(
        self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any], strings: Sequence[str]
    ) -> None:
        super().__init__(sql, declared, expression)
        self._strings = strings
        if sql.is_sqlite:
            self.is_of_type = f"typeof({self.raw}) = 'text' AND instr({self.raw}, char(0)) = 0"

    def _holds(self, ranges: Ranges) -> str:
        if ranges and ranges[-1][1] == self.high:
            return f"NOT ({self._holds(complement(ranges, self.low, self.high))})"
        return _one_of(self, [text for low, high in ranges for text in self._strings[low : high + 1]])

    def normalised(self) -> str:
        """To compare with another column."""
        if self.sql.is_sqlite:
            why = f"SQLite cannot tell whether `{self.name}` and another column spell one string in two ways"
            raise inexpressible(why, "compare ids that are numbers, or give one of the two as a fact")
        unnamed = self.sql.bound("?" * (1 + max(map(len, self._strings), default=0)), sa.Text)
        return f'normalize(coalesce({self.text}, {unnamed}), NFC) COLLATE "C"'


def _one_of(column: Column, texts: Sequence[str]) -> str:
    """Listing each spelling leaves the column bare, so that its index serves."""
    sql, every = column.sql, []
    for text in texts:
        if (some := spellings(text)) is not None:
            every += some
        elif sql.is_sqlite:
            raise inexpressible(f"{show_fact(text)} has over {MOST_SPELLINGS:,} spellings in Unicode")
        else:
            return sql.among(f"normalize({column.text}, NFC)", texts, sa.Text)
    return sql.among(column.text, every, sa.Text)


class _Labels(Column):
    """An `Enum` column. Each label means what the value does that SQLAlchemy reads it as."""

    def __init__(
        self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any], stored: sa.Enum
    ) -> None:
        super().__init__(sql, declared, expression)
        self.low, self.high = 0, len(self.type.members) - 1
        read = member_reader(self.type)
        loaded = stored.result_processor(DIALECTS[sql.dialect], None)  # type: ignore[no-untyped-call]
        self._members: dict[str, int] = {}
        for label in stored.enums:
            with suppress(BadValue):
                self._members[label] = self.type.members.index(read(loaded(label) if loaded else label))
        self.is_of_type = self._holds(((self.low, self.high),))

    def _holds(self, ranges: Ranges) -> str:
        wanted = {number for low, high in ranges for number in range(low, high + 1)}
        labels = [label for label, number in self._members.items() if number in wanted]
        return self.sql.among(self.text, labels, sa.Text)


class _Members(Column):
    """An enum in a column of text. As in a fact, `On Time` is `on_time`, as far as ASCII goes."""

    def __init__(self, sql: Template, declared: Declaration, expression: sa.ColumnElement[Any]) -> None:
        super().__init__(sql, declared, expression)
        self.low, self.high = 0, len(self.type.members) - 1
        alike: dict[str, list[str]] = {}
        for member in self.type.members:
            alike.setdefault(loose_spelling(member), []).append(member)
        self._loose = {
            member: key
            for key, (member, *others) in alike.items()
            if not (others or member in self.type.quoted or re.search("[^a-z0-9]|[0-9]{2}", key))
        }
        self.is_of_type = self._holds(((self.low, self.high),))

    def _holds(self, ranges: Ranges) -> str:
        members = [member for low, high in ranges for member in self.type.members[low : high + 1]]
        exact = [member for member in members if member not in self._loose]
        tests = [_one_of(self, exact)] if exact else []
        if loose := [self._loose[member] for member in members if member in self._loose]:
            text = f"trim({self.raw})" if self.sql.is_sqlite else f'trim({self.raw}::text COLLATE "C")'
            key = f"lower(replace(replace(replace({text}, ' ', ''), '-', ''), '_', ''))"
            is_whole = f"length({'trim' if self.sql.is_sqlite else 'btrim'}({text}, '-_')) = length({text})"
            is_text = [f"typeof({self.raw}) = 'text'"] * self.sql.is_sqlite
            tests.append(joined("AND", [self.sql.among(key, loose, sa.Text), is_whole, *is_text]))
        return joined("OR", tests)


def column_for(
    sql: Template,
    declared: Declaration,
    expression: sa.ColumnElement[Any],
    strings: Mapping[str, int],
    zone: str | None,
) -> Column:
    kind, own = declared.type.kind, (sql, declared, expression)
    stored = _stored_type(expression.type, sql.dialect)
    is_text = isinstance(stored, sa.String) and not isinstance(stored, sa.CHAR | sa.NCHAR)  # those are padded
    if kind == "bool" and isinstance(stored, sa.Boolean):
        return _Boolean(*own)
    if kind in ("int", "decimal", "rational") and not isinstance(stored, sa.Float):
        if isinstance(stored, sa.Integer):
            return _Integer(*own)
        if isinstance(stored, sa.Numeric):
            return _Decimal(*own, stored.scale)
    if kind == "date" and isinstance(stored, sa.Date):
        return _Date(*own)
    if kind == "datetime" and isinstance(stored, sa.DateTime):
        if (has_zone := stored.timezone and not sql.is_sqlite) or zone in ("UTC", "Etc/UTC"):
            return _Instant(*own, has_zone)
        advice = 'use PostgreSQL\'s `timestamptz`, or store UTC and give the policy `timezone "UTC"`'
        raise inexpressible(f"the column for `{declared.name}` keeps no offset from UTC", advice)
    if kind == "enum" and is_text:
        return _Labels(*own, stored) if isinstance(stored, sa.Enum) else _Members(*own)
    if kind == "string" and is_text and not getattr(stored, "enum_class", None):
        return Text(*own, sorted(strings, key=strings.__getitem__))
    expected = describe_type(declared.type)
    message = f"`{declared.name}` must be {expected}, but its column is of the type {type(stored).__name__}"
    raise error("usage", message, advice="`cast` it to a type that holds such values exactly")


def _stored_type(declared: Any, dialect: str) -> Any:
    """A decorator that converts values is left as it is, and so fits no input."""
    declared = declared._variant_mapping.get(dialect, declared)
    if isinstance(declared, sa.TypeDecorator) and all(
        getattr(type(declared), name) is getattr(sa.TypeDecorator, name) for name in _CONVERSIONS
    ):
        return _stored_type(declared.load_dialect_impl(DIALECTS[dialect]), dialect)
    return declared


def complement(ranges: Ranges, low: int, high: int) -> Ranges:
    starts, ends = [low, *(end + 1 for _, end in ranges)], [*(start - 1 for start, _ in ranges), high]
    return tuple((start, end) for start, end in zip(starts, ends, strict=True) if start <= end)


def union(ranges: Sequence[tuple[int, int]]) -> Ranges:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        else:
            merged.append((low, high))
    return tuple(merged)
