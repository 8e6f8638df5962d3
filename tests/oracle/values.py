"""Types, and their values as rules, claims and JSON spell them.

A value is a bool, an int that counts its type's last place, a `Fraction` for a plain `number`, a str, a
frozenset of members, or a table: a tuple of rows for an input, with None for an unknown cell, and a frozenset
of rows for an output.
"""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations, product

from tests.oracle.dates import to_date, to_day

AMOUNTS = ("int", "decimal", "rational")
NUMERIC = (*AMOUNTS, "date", "datetime")
_EPOCH = datetime(1970, 1, 1)


class Malformed(Exception):
    """A result holds something that is not a value of its type."""


def decimal_text(number, places=None):
    """With so many places, or else with as many as it takes. If none are enough, as a fraction."""
    if places is None:
        enough = (n for n in range(number.denominator.bit_length()) if 10**n % number.denominator == 0)
        if (places := next(enough, None)) is None:
            return str(number)
    whole, part = divmod(int(abs(number) * 10**places), 10**places)
    return f"{'-' if number < 0 else ''}{whole}" + (f".{part:0{places}}" if places else "")


@dataclass(frozen=True)
class Type:
    kind: str
    low: int | None = None  # a date's bounds are not declared: they only say which days to try
    high: int | None = None  # for a table, the most rows to try; with `low`, the only number of them
    scale: int = 0
    members: tuple = ()  # for a string, the texts to try
    columns: tuple = ()
    currency: str | None = None
    tried: tuple = ()  # for a type with too many values, those to try
    listed: bool = False  # whether `given` allows no others

    def __str__(self):
        if self.kind in ("enum", "set"):
            return f"{self.kind}({', '.join(self.members)})"
        if self.kind == "table":
            return f"table({', '.join(f'{name}: {cell}' for name, cell in self.columns)})"
        if self.kind not in AMOUNTS:
            return self.kind
        names = {"int": "int", "rational": "number", "decimal": f"number({self.scale})"}
        name = f"money({self.currency})" if self.currency else names[self.kind]
        if self.low is None:
            return name
        return f"{name} {self.literal(self.low)}..{'' if self.high is None else self.literal(self.high)}"

    @property
    def arity(self):
        return len(self.columns) if self.kind == "table" else int(self.kind != "bool")

    @property
    def is_wide(self):
        """Whether it, or a cell of it, has over 1,000 values."""
        if self.kind == "table":
            return any(cell.is_wide for _, cell in self.columns)
        return bool(self.tried) or len(self.values()) > 1000

    def values(self):
        if self.tried:
            return list(self.tried)
        if self.kind == "bool":
            return [False, True]
        if self.kind in NUMERIC:
            return list(range(self.low, self.high + 1))
        if self.kind == "set":
            sizes = range(len(self.members) + 1)
            return [frozenset(some) for size in sizes for some in combinations(self.members, size)]
        if self.kind == "table":
            return [table for size in range(self.high + 1) for table in product(self.rows(), repeat=size)]
        return list(self.members)

    def rows(self):
        return list(product(*(cell.values() for _, cell in self.columns)))

    def admits(self, value):
        """Whether a scalar, a set's member or a table's row is of this type."""
        if self.kind == "table":
            return all(cell.admits(part) for (_, cell), part in zip(self.columns, value, strict=True))
        if self.kind == "bool":
            return isinstance(value, bool)
        if self.kind == "string":
            return isinstance(value, str)
        if self.kind not in NUMERIC:
            return value in self.members
        if type(value) is not int and (self.kind, type(value)) != ("rational", Fraction):
            return False
        if self.kind == "date":
            return to_day("0001-01-01") <= value <= to_day("9999-12-31")
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

    def term(self, value):
        """A scalar, member or row, as rules see it."""
        if self.kind == "table":
            return ",".join(cell.term(part) for (_, cell), part in zip(self.columns, value, strict=True))
        return json.dumps(value, ensure_ascii=False) if self.kind in ("bool", "string") else str(value)

    def literal(self, value):
        """A scalar, member or row, as a claim spells it."""
        if self.kind == "table":
            return ", ".join(cell.literal(part) for (_, cell), part in zip(self.columns, value, strict=True))
        return self.to_json(value) if self.kind in NUMERIC[1:] else self.term(value)

    def atoms(self, name, value):
        """The atoms that an input with this value makes true."""
        if self.kind == "bool":
            return [name] if value else []
        if self.kind == "table":
            return [f"{name}({number},{self.term(row)})" for number, row in enumerate(value, 1)]
        return [f"{name}({self.term(part)})" for part in (sorted(value) if self.kind == "set" else [value])]

    def to_json(self, value):
        if value is None:
            return None
        if self.kind == "decimal":
            return decimal_text(Fraction(value, 10**self.scale), self.scale)
        if self.kind == "rational":
            return decimal_text(value)
        if self.kind == "datetime":
            seconds, nanoseconds = divmod(value, 10**9)
            fraction = re.sub(r"\.?(000)+$", "", f".{nanoseconds:09}")
            return f"{(_EPOCH + timedelta(seconds=seconds)).isoformat()}{fraction}Z"
        if self.kind == "date":
            return to_date(value).isoformat()
        if self.kind == "set":
            return sorted(value)
        if self.kind == "table":
            cells = [zip(self.columns, row, strict=True) for row in value]
            return [
                {name: cell.to_json(part) for (name, cell), part in row if part is not None} for row in cells
            ]
        return value

    def from_json(self, data):
        """Reads a value in a result, which has to be spelt exactly as documented."""
        if data is None:
            return None
        if self.kind in ("set", "table"):
            return self._collection(data)
        value = data
        if self.kind in ("decimal", "rational", "datetime"):
            value = self._number(data)
            value = value if self.admits(value) and self.to_json(value) == data else None
        elif self.kind == "date":
            value = to_day(data) if isinstance(data, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", data) else None
        if not self.admits(value):
            raise Malformed(f"{data!r} is not a value of {self}")
        return value

    def _number(self, data):
        if self.kind == "datetime":
            whole, _, fraction = str(data).removesuffix("Z").partition(".")
            seconds = (datetime.fromisoformat(whole) - _EPOCH) // timedelta(seconds=1)
            return seconds * 10**9 + int(fraction.ljust(9, "0"))
        count = Fraction(data) * 10**self.scale
        return int(count) if count.denominator == 1 else count

    def _collection(self, data):
        if not isinstance(data, list):
            raise Malformed(f"{data!r} is not a list")
        if self.kind == "table":
            return tuple(tuple(cell.from_json(row.get(name)) for name, cell in self.columns) for row in data)
        if len(set(data)) < len(data) or not all(map(self.admits, data)):
            raise Malformed(f"{data!r} is not a value of {self}")
        return frozenset(data)

    def output_from_json(self, data):
        value = self.from_json(data)
        return frozenset(value) if self.kind == "table" else value


BOOL = Type("bool")
INT = Type("int")
DATE = Type("date")
