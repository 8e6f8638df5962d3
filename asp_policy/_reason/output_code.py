"""Generated code that writes a problem's outputs as `write_output` does, where every variable is known."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date

from asp_policy._backends.python import Function
from asp_policy._base.limits import Exact, within_limit
from asp_policy._circuit.nodes import Linear, Number
from asp_policy._ground.relations import Row, Text, Value, is_symbolic
from asp_policy._model.model import NUMERIC, Type
from asp_policy._model.symbols import order_key
from asp_policy._model.values import EPOCH, write_value
from asp_policy._reason.witnesses import Args, string_for, write_output

_MOST_LISTED_PLACES = 3  # up to which a decimal's last digits are looked up, and not formatted


class OutputWriter:
    """The code runs only in a world. There no output is faulty, so a scalar has at most one value.

    `expressions` has the text of each row's literal, and of each node in its arguments. If one of those is a
    string, the code must have the variable `texts`, which numbers the strings.
    """

    def __init__(self, source: Function, expressions: Mapping[int, str]) -> None:
        self._source = source
        self._expressions = expressions

    def write(self, target: str, declared: Type, rows: list[Row]) -> None:
        """Adds the lines that give `target` the output's value. No two results share a list or a mapping."""
        if declared.kind == "bool":
            self._source.add(f"{target} = True if {self._any(rows)} else False")
        elif declared.kind not in ("set", "table", "atoms"):
            self._scalar(target, declared, rows)
        elif declared.element or any(is_symbolic(arg) for row in rows for arg in row.args):
            self._computed_list(target, declared, rows)
        else:
            self._fixed_list(target, declared, rows)

    def _any(self, rows: Iterable[Row]) -> str:
        return " or ".join(self._expressions[row.literal] for row in rows) or "False"

    def _scalar(self, target: str, declared: Type, rows: list[Row]) -> None:
        source = self._source
        source.add(f"{target} = None")
        for row in rows:
            with source.block(f"if {target} is None and {self._expressions[row.literal]}:"):
                value = row.args[0]
                if not is_symbolic(value):
                    source.add(f"{target} = {source.constant(write_output(declared, [row.args]))}")
                elif type(value) is Linear and declared.kind in NUMERIC:
                    source.add(f"cell = {self._sum(value, 10**declared.scale)}")
                    source.add(f"{target} = {self._written_cell(declared)}")
                else:
                    source.add(f"{target} = {self._written(declared, f'[{self._value(row.args)}]')}")

    def _written_cell(self, declared: Type) -> str:
        source, scale = self._source, declared.scale
        general = f"{source.constant(lambda cell: write_value(declared, within_limit(cell)))}(cell)"
        if declared.kind == "int":
            return f"cell if type(cell) is int else {general}"
        if declared.kind == "date":
            day = f"{source.constant(date.fromordinal)}(cell+{EPOCH.toordinal()})"
            return f"{day}.isoformat() if type(cell) is int else {general}"
        if declared.kind == "decimal" and 0 < scale <= _MOST_LISTED_PLACES:
            unit, minus = 10**scale, source.constant("-")
            endings = source.constant([f".{digits:0{scale}}" for digits in range(unit)])
            return (
                f"{general} if type(cell) is not int"
                f" else str(cell//{unit})+{endings}[cell%{unit}] if cell >= 0"
                f" else {minus}+str(-cell//{unit})+{endings}[-cell%{unit}]"
            )
        return general

    def _fixed_list(self, target: str, declared: Type, rows: list[Row]) -> None:
        """Each atom that may hold is known, so they are written and put in order beforehand."""
        source = self._source
        alike: dict[Args, list[Row]] = {}
        for row in rows:
            alike.setdefault(row.args, []).append(row)
        ordered = sorted(alike, key=lambda args: order_key(("", *args)))
        items = [(item, alike[args]) for args in ordered for item in write_output(declared, [args])]
        if declared.kind == "set":
            places = {member: place for place, member in enumerate(declared.members)}
            items.sort(key=lambda pair: places[pair[0]])
        source.add(f"{target} = []")
        for item, some in items:
            fresh = source.constant(item) + ".copy()" * (declared.kind != "set")
            source.add(f"if {self._any(some)}: {target}.append({fresh})")

    def _computed_list(self, target: str, declared: Type, rows: list[Row]) -> None:
        source = self._source
        source.add("atoms = []")
        for row in rows:
            source.add(f"if {self._expressions[row.literal]}: atoms.append({self._value(row.args)})")
        source.add(f"{target} = {self._written(declared, 'atoms')}")

    def _written(self, declared: Type, atoms: str) -> str:
        return f"{self._source.constant(write_output)}({self._source.constant(declared)},{atoms})"

    def _value(self, value: Value) -> str:
        source = self._source
        if type(value) is Linear:
            return f"{source.constant(within_limit)}({self._sum(value)})"
        if type(value) is Text:
            return f"{source.constant(string_for)}(texts,{self._sum(value.number)})"
        if type(value) is tuple and any(map(is_symbolic, value)):
            return f"({','.join(map(self._value, value))},)"
        return source.constant(value)

    def _sum(self, number: Number, unit: int = 1) -> str:
        """The number times `unit`. The constant is always added, which makes a number of a boolean."""

        def scaled(value: Exact) -> str:
            return self._source.number(within_limit(value * unit))

        if not isinstance(number, Linear):
            return scaled(number)
        terms = [f"{scaled(factor)}*{self._expressions[node]}" for factor, node in number.terms]
        return "+".join([*terms, scaled(number.constant)])
