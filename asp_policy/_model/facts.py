"""Checks supplied facts against a policy's inputs, and converts them to cells."""

from __future__ import annotations

import json
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import replace
from datetime import date
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, Final, TypeAlias

from asp_policy._base.errors import Diagnostic, PolicyError, error, nearest, shorten
from asp_policy._base.limits import MAX_DIGITS, Budget, within_limit
from asp_policy._model import amounts, dates
from asp_policy._model.model import NONE, Cell, Facts, Model, Row, Type, Value
from asp_policy._model.paths import Paths, fields_of
from asp_policy._model.values import BadValue, describe_type

ScalarReader: TypeAlias = Callable[[Any], Cell]  # raises BadValue

_TOO_LARGE: int = 10**MAX_DIGITS
_FRACTION = re.compile(r" *([+-]?[0-9]{1,200}) */ *(0*[1-9][0-9]{0,199}) *")
_LONGEST_MEMBER = 1000


MAX_PROBLEMS = 20

_ListReader: TypeAlias = Callable[[Any, Budget, list[Diagnostic]], Value]


class Unknown(Enum):
    """What the readers of text give for a blank where None would say that there is none."""

    UNKNOWN = None


UNKNOWN: Final = Unknown.UNKNOWN


def unknown(declared: Type) -> Unknown | None:
    """What `FactReader` takes for unknown, in place of a value of this type."""
    return UNKNOWN if declared.optional else None


def scalar_reader(name: str, declared: Type, zone: str | None) -> ScalarReader:
    """`name` is the input's or the column's, and `zone` is the policy's timezone."""
    if declared.optional:
        read = scalar_reader(name, replace(declared, optional=False), zone)
        return lambda value: NONE if value is None or value is NONE else read(value)
    match declared.kind:
        case "bool":
            return _read_bool
        case "int" | "decimal":
            return _number_reader(name, declared)
        case "rational":
            return _rational_reader(name, declared)
        case "date" | "datetime":
            return _time_reader(declared, zone)
        case "enum":
            return member_reader(declared)
        case _:
            return read_string


def read_string(value: Any) -> str:
    if type(value) is not str:
        if isinstance(value, Enum):
            return read_string(value.value)
        if not isinstance(value, str):
            raise BadValue(advice="put it in quotes" if isinstance(value, int | float | Decimal) else None)
        value = str.__str__(value)
    text: str = value
    # clingo would cut a string short at a zero, and cannot encode half of a surrogate pair.
    if "\0" in text or (not text.isascii() and re.search("[\ud800-\udfff]", text)):
        raise BadValue("it holds a zero character, or half of a surrogate pair")
    return unicodedata.normalize("NFC", text)


def member_reader(declared: Type) -> Callable[[Any], str]:
    """A quoted member is a string, and so must be spelt exactly. Any other may be spelt loosely."""
    members = declared.members
    exact = {member: member for member in members}
    alike: dict[str, list[str]] = {}

    def matches(text: str) -> list[str]:
        nonlocal alike
        if (text := unicodedata.normalize("NFC", text)) in exact:
            return [exact[text]]
        if not alike:  # built aside, so that no other thread sees it half full
            table: dict[str, list[str]] = {}
            for member in exact.keys() - declared.quoted:
                table.setdefault(loose_spelling(member), []).append(member)
            alike = table
        return alike.get(loose_spelling(text), []) if len(text) <= _LONGEST_MEMBER else []

    def read(value: Any) -> str:
        if type(value) is str and value in exact:
            return value
        if value is NONE or value is UNKNOWN:  # whose names could pass for a member's
            raise BadValue
        spellings = (value.value, value.name) if isinstance(value, Enum) else (value,)
        texts = [text for text in spellings if isinstance(text, str)]
        found = sorted({member for text in texts for member in matches(text)})
        if len(found) == 1:
            return found[0]
        if found:
            options = " or ".join(f"`{member}`" for member in found)
            raise BadValue(f"it is ambiguous, since it could be {options}", "spell it as the policy does")
        raise BadValue(advice=nearest(texts[0], members) if texts else None)

    return read


def loose_spelling(text: str) -> str:
    """`On Time`, `on-time` and `onTime` fold alike; `A-` and `a` do not, nor do `b_1_2` and `b_12`."""
    words = re.split(r"[\s_-]+", unicodedata.normalize("NFKC", text).strip().casefold())
    return re.sub(r"(?<=[^0-9])_(?=.)|(?<=.)_(?=[^0-9])", "", "_".join(words))


def _read_bool(value: Any) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, Enum) and isinstance(value.value, bool):
        return value.value
    if _is_numpy_bool(value):
        return bool(value)
    quoted = isinstance(value, str) and value.strip().lower() in ("true", "false", "yes", "no")
    raise BadValue(advice="write true or false, without quotes" if quoted else None)


def _is_numpy_bool(value: Any) -> bool:
    return getattr(getattr(value, "dtype", None), "kind", None) == "b" and getattr(value, "shape", ()) == ()


def number_range(declared: Type) -> tuple[Any, Any]:
    """The least and the greatest number that a fact may be, as cells."""
    largest: int = _TOO_LARGE * 10**declared.scale - 1
    return (
        -largest if declared.low is None else max(declared.low, -largest),
        largest if declared.high is None else min(declared.high, largest),
    )


def _number_reader(name: str, declared: Type) -> ScalarReader:
    scale = declared.scale
    unit: int = 10**scale
    largest = _TOO_LARGE * unit - 1
    low, high = number_range(declared)
    point = -scale - 1

    def read(value: Any) -> int:
        kind = type(value)
        if kind is int:
            units: int = value * unit
        elif (
            kind is str
            and scale < len(value) < 20
            and value[point] == "."
            and (digits := value.replace(".", "", 1)).isdecimal()
        ):
            units = int(digits)
        elif kind is float and scale < 7 and -1e8 < value < 1e8 and round(value * unit) / unit == value:
            # With at most 15 digits, only one decimal gives this float, so it is the shortest.
            units = round(value * unit)
        else:
            units = amounts.to_units(_amount(value, name, declared), scale)
        if low <= units <= high:
            return units
        raise amounts.too_many_digits() if abs(units) > largest else BadValue()

    return read


def _rational_reader(name: str, declared: Type) -> ScalarReader:
    low, high = number_range(declared)
    any_places = Type("decimal", scale=MAX_DIGITS)

    def read(value: Any) -> Cell:
        if isinstance(value, str) and (found := _FRACTION.fullmatch(value)):
            value = Fraction(*map(int, found.groups()))
        elif isinstance(value, float) and abs(value) < 2**53:
            value = Decimal(float.__repr__(value))
        if not isinstance(value, Fraction):
            digits, places = _amount(value, name, any_places)
            value = Fraction(digits, 10**places)
        if max(abs(value.numerator), value.denominator) > _TOO_LARGE:
            raise amounts.too_many_digits()
        if low <= value <= high:
            return within_limit(value)  # type: ignore[no-any-return]
        raise BadValue

    return read


def _amount(value: Any, name: str, declared: Type) -> amounts.Amount:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, Fraction):
        if isinstance(units := declared.as_cell(value), int):
            return units, declared.scale
        raise BadValue("it has more decimal places than that", "round it yourself")
    if isinstance(value, Decimal):
        return amounts.decimal_amount(value)
    if isinstance(value, str):
        return amounts.typed_amount(value, name, declared.scale, declared.kind == "int", declared.currency)
    if isinstance(value, float):
        return amounts.float_amount(value, declared.scale)
    if isinstance(value, bool) or _is_numpy_bool(value):
        raise BadValue
    try:
        return operator.index(value), 0
    except TypeError:
        raise BadValue from None


def _time_reader(declared: Type, zone: str | None) -> ScalarReader:
    convert = dates.day_number if declared.kind == "date" else dates.instant_number
    low = -math.inf if declared.low is None else declared.low
    high = math.inf if declared.high is None else declared.high

    def read(value: Any) -> int:
        number = convert(value, zone)
        if low <= number <= high:
            return number
        raise BadValue

    return read


class FactReader:
    """Reads facts for one policy. Every verdict passes through here, so each input's reader is built once."""

    def __init__(self, model: Model) -> None:
        self.paths = Paths(model.inputs)
        self._model = model
        self._scalars: dict[str, ScalarReader] = {}
        self._lists: dict[str, _ListReader] = {}
        self._optional = {name for name, declared in model.inputs.items() if declared.type.optional}
        for name, declaration in model.inputs.items():
            if declaration.type.kind == "set":
                self._lists[name] = _set_reader(name, declaration.type)
            elif declaration.type.kind == "table":
                self._lists[name] = _table_reader(name, declaration.type, model.timezone)
            else:
                self._scalars[name] = scalar_reader(name, declaration.type, model.timezone)

    def read(self, facts: object, budget: Budget) -> Facts:
        """The known facts. Raises one error that lists every bad one."""
        facts = self.paths.named(facts) if self.paths.any else facts
        fields = facts if type(facts) is dict else {} if facts is None else fields_of(facts)
        if fields is None:
            raise not_a_mapping(facts)
        scalars, optional = self._scalars, self._optional
        known: Facts = {}
        problems: list[Diagnostic] = []
        for name, value in fields.items():
            try:
                if name in scalars:
                    if value is not (UNKNOWN if name in optional else None):
                        known[name] = scalars[name](value)
                elif name not in self._lists:
                    _report(problems, undeclared(name, self._model), budget)
                elif value is not None:
                    known[name] = self._lists[name](value, budget, problems)
            except BadValue as bad:
                _report(problems, bad_fact(name, value, self._model.inputs[name].type, bad), budget)
        if problems:
            raise PolicyError(*problems)
        return known


def undeclared(name: object, model: Model) -> Diagnostic:
    if isinstance(name, str) and name in model.outputs:
        return Diagnostic(
            "unknown-fact",
            f"`{name}` is an output, so it cannot be given as a fact",
            advice="the policy works out its outputs; ask about one in a claim",
        )
    if isinstance(name, str) and name in model.data:
        advice = f"fill it with `--data {name}=FILE` or `policy.data.replace`"
        return Diagnostic("unknown-fact", f"`{name}` is a data table, not a fact of one case", advice=advice)
    advice = _offer(name, model.inputs, "inputs") if model.inputs else "this policy declares no inputs"
    return Diagnostic("unknown-fact", f"{_name(name)} is not an input of this policy", advice=advice)


def not_a_mapping(facts: object) -> PolicyError:
    return error(
        "bad-facts",
        f"the facts must map names to values, but they are {show_fact(facts)}",
        advice='write them as {"name": value} in JSON, or as lines of `name: value` in YAML',
    )


def _set_reader(name: str, declared: Type) -> _ListReader:
    member_type = declared.member_type
    read_member = scalar_reader(name, member_type, None)
    exact = frozenset(declared.members)

    def read(value: Any, budget: Budget, problems: list[Diagnostic]) -> Value:
        if type(value) is not list:
            if isinstance(value, Set):  # in a fixed order, so that messages are the same in every run
                value = sorted(value, key=show_fact)
            elif not isinstance(value, list | tuple):
                raise BadValue(advice="write a list in square brackets; [] is the empty one")
        members: set[Cell] = set()
        for position, item in enumerate(value, 1):
            if type(item) is str and item in exact:
                members.add(item)
                continue
            budget.check()
            try:
                members.add(read_member(item))
            except BadValue as bad:
                _report(problems, bad_fact(f"{name}[{position}]", item, member_type, bad), budget)
        return frozenset(members)

    return read


def _table_reader(name: str, declared: Type, zone: str | None) -> _ListReader:
    columns = {
        column: (position, scalar_reader(column, cell_type, zone), cell_type)
        for position, (column, cell_type) in enumerate(declared.columns)
    }
    blanks = {column: unknown(cell_type) for column, cell_type in declared.columns}

    def read_row(number: int, row: object, budget: Budget, problems: list[Diagnostic]) -> Row:
        fields = row if type(row) is dict else fields_of(row)
        if fields is None:
            message = f"`{name}[{number}]` is {show_fact(row)}, but a row must map column names to values"
            _report(
                problems, Diagnostic("bad-fact", message, advice=_offer(None, columns, "columns")), budget
            )
            return ()
        cells: list[Cell | None] = [None] * len(columns)
        for column, value in fields.items():
            if column not in columns:
                message = f"{_name(column)}, in `{name}[{number}]`, is not a column of `{name}`"
                advice = _offer(column, columns, "columns")
                _report(problems, Diagnostic("unknown-fact", message, advice=advice), budget)
            elif value is not blanks[column]:
                position, read_cell, cell_type = columns[column]
                try:
                    cells[position] = read_cell(value)
                except BadValue as bad:
                    _report(problems, bad_fact(f"{name}[{number}].{column}", value, cell_type, bad), budget)
        return tuple(cells)

    def read(value: Any, budget: Budget, problems: list[Diagnostic]) -> Value:
        if not isinstance(value, list | tuple):
            raise BadValue(advice="write a list in square brackets; [] is the empty one")
        rows = []
        for number, row in enumerate(value, 1):
            budget.check()
            rows.append(read_row(number, row, budget, problems))
        return tuple(rows)

    return read


def _report(problems: list[Diagnostic], problem: Diagnostic, budget: Budget) -> None:
    if len(problems) == MAX_PROBLEMS or (problems and budget.remaining() < 0):
        more = Diagnostic("bad-fact", f"there are more bad facts than these {len(problems)}")
        raise PolicyError(*problems, more)
    problems.append(problem)


def bad_fact(name: str, value: object, declared: Type, bad: BadValue, code: str = "bad-fact") -> Diagnostic:
    message = f"`{name}` is {show_fact(value)}, but must be {describe_type(declared)}"
    return Diagnostic(code, f"{message}: {bad.cause}" if bad.cause else message, advice=bad.advice)


def _offer(name: object, known: Collection[str], what: str) -> str:
    near = nearest(name, known) if isinstance(name, str) else None
    listed = ", ".join(f"`{other}`" for other in list(known)[:10])
    return near or f"the {what} are {listed}{', ...' if len(known) > 10 else ''}"


def _name(name: object) -> str:
    return f"`{shorten(name)}`" if isinstance(name, str) else show_fact(name)


def show_fact(value: object) -> str:
    """A supplied value for a message: short, however large or deep the value is."""
    if isinstance(value, Enum):
        return "none" if value is NONE else f"{type(value).__name__}.{value.name}"
    if isinstance(value, str):
        return json.dumps(shorten(value), ensure_ascii=False)
    if isinstance(value, int) and abs(value) >= 10 ** (2 * MAX_DIGITS):
        return "a huge number"
    if value is None or isinstance(value, int | float):
        return shorten(json.dumps(value))
    if isinstance(value, Decimal | Fraction | date):
        return shorten(str(value))
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, list | tuple):
        items = [
            "..." if isinstance(item, list | tuple | Mapping) else show_fact(item) for item in value[:10]
        ]
        return f"the list [{shorten(', '.join(items + ['...'] * (len(value) > 10)))}]"
    return f"a value of the type `{type(value).__name__}`"
