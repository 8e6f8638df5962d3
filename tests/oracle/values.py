"""Types, and their values as rules, claims and JSON spell them.

A value is a bool, an int in the rules' units, a str, a frozenset of members, or a table: a tuple of rows
for an input, with None for an unknown cell, and a frozenset of rows for an output.
"""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, product

from tests.oracle.dates import to_date, to_day

NUMERIC = ("int", "decimal", "date")


class Malformed(Exception):
    """A result holds something that is not a value of its type."""


@dataclass(frozen=True)
class Type:
    kind: str
    low: int | None = None  # a date's bounds are not declared: they only say which days to try
    high: int | None = None  # for a table, the most rows to try; with `low`, the only number of them
    scale: int = 0
    members: tuple = ()  # for a string, the texts to try
    columns: tuple = ()

    def __str__(self):
        if self.kind in ("enum", "set"):
            return f"{self.kind}({', '.join(self.members)})"
        if self.kind == "table":
            return f"table({', '.join(f'{name}: {cell}' for name, cell in self.columns)})"
        if self.kind not in ("int", "decimal"):
            return self.kind
        name = "int" if self.kind == "int" else f"decimal({self.scale})"
        if self.low is None:
            return name
        return f"{name} {self.literal(self.low)}..{'' if self.high is None else self.literal(self.high)}"

    @property
    def arity(self):
        return len(self.columns) if self.kind == "table" else int(self.kind != "bool")

    def values(self):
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
        if type(value) is not int:
            return False
        if self.kind == "date":
            return to_day("0001-01-01") <= value <= to_day("9999-12-31")
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)

    def term(self, value):
        """A scalar, member or row, as rules see it."""
        if self.kind == "table":
            return ",".join(cell.term(part) for (_, cell), part in zip(self.columns, value, strict=True))
        return json.dumps(value) if self.kind in ("bool", "string") else str(value)

    def literal(self, value):
        """A scalar, member or row, as a claim spells it."""
        if self.kind == "table":
            return ", ".join(cell.literal(part) for (_, cell), part in zip(self.columns, value, strict=True))
        return self.to_json(value) if self.kind in ("decimal", "date") else self.term(value)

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
            whole, part = divmod(abs(value), 10**self.scale)
            return f"{'-' if value < 0 else ''}{whole}.{part:0{self.scale}}"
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
        if self.kind == "decimal":
            spelt = isinstance(data, str) and re.fullmatch(rf"-?\d+\.\d{{{self.scale}}}", data)
            value = int(Decimal(data.replace(".", ""))) if spelt else None
        elif self.kind == "date":
            value = to_day(data) if isinstance(data, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", data) else None
        if not self.admits(value):
            raise Malformed(f"{data!r} is not a value of {self}")
        return value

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
