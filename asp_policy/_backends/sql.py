"""Writes a circuit as a SQLAlchemy condition that is never NULL.

The circuit has no choices. Its number variables are columns, as `sql_columns` numbers them, and its boolean
variables say that a column is NULL.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import accumulate
from typing import Any, NoReturn

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from asp_policy._backends.sql_columns import (
    INT64,
    Column,
    Template,
    Text,
    Within,
    complement,
    inexpressible,
    joined,
    union,
)
from asp_policy._base.errors import PolicyError
from asp_policy._circuit.circuit import Circuit, Undecidable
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

MOST_OPERANDS = 20_000  # columns and parameters, each counted as often as it is written
_MOST_LEVELS = 24  # of brackets and CASEs, for the stack of SQLite's parser
_ALWAYS = 1  # the test with no parts
_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # of the years 1 to 9999
_DATE_PARTS = {"@year": "%Y", "@month": "%m", "@day": "%d"}


def too_large(how: str = f"have over {MOST_OPERANDS:,} operands") -> PolicyError:
    advice = "give more inputs as facts, or declare columns NOT NULL"
    return inexpressible(f"the condition would {how}", advice)


class Tests:
    """Tests on a row, numbered as literals are. Those on one column merge into one set of values."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._tests: list[Within | frozenset[int] | str] = [
            frozenset(),
            frozenset(),
        ]  # a set is a conjunction
        self._numbers: dict[object, int] = {frozenset(): _ALWAYS}
        self.text = cache(self._text)

    def _numbered(self, test: Within | frozenset[int] | str) -> int:
        if (number := self._numbers.setdefault(test, len(self._tests))) == len(self._tests):
            self._tests.append(test)
        return number

    def written(self, text: str) -> int:
        return self._numbered(text)

    def within(self, test: Within) -> int:
        if test.null:
            return -self.within(self._opposite(test))
        return self._numbered(test) if test.ranges else -_ALWAYS

    def _opposite(self, test: Within) -> Within:
        column = self._columns[test.name]
        return Within(test.name, complement(test.ranges, column.low, column.high), not test.null)

    def _values(self, literal: int) -> Within:
        test = self._tests[abs(literal)]
        assert isinstance(test, Within)
        return test if literal > 0 else self._opposite(test)

    def _either(self, literals: list[int]) -> int:
        """Of tests on one column."""
        if len(literals) == 1:
            return literals[0]
        sets = list(map(self._values, literals))
        ranges = union([span for some in sets for span in some.ranges])
        return self.within(Within(sets[0].name, ranges, any(some.null for some in sets)))

    def _name(self, literal: int) -> str | None:
        return test.name if isinstance(test := self._tests[abs(literal)], Within) else None

    def all(self, literals: Iterable[int]) -> int:
        parts: set[int] = set()
        for literal in literals:
            test = self._tests[abs(literal)]
            parts.update(test if literal > 0 and isinstance(test, frozenset) else [literal])
        for name in self._columns:
            # The cases that are ruled out, by what each asks beside a value of this column.
            cases: dict[frozenset[int], list[tuple[int, int]]] = defaultdict(list)
            for part in parts:
                test = self._tests[abs(part)]
                case = test if part < 0 and isinstance(test, frozenset) else frozenset([-part])
                if own := next((literal for literal in case if self._name(literal) == name), None):
                    cases[case - {own}].append((part, own))
            for rest, alike in cases.items():
                if len(alike) > 1:
                    parts.difference_update(part for part, _ in alike)
                    parts.add(-self.all([*rest, self._either([own for _, own in alike])]))
        parts.discard(_ALWAYS)
        if -_ALWAYS in parts or any(-part in parts for part in parts):
            return -_ALWAYS
        return parts.pop() if len(parts) == 1 else self._numbered(frozenset(parts))

    def _text(self, literal: int) -> str:
        test, sign = self._tests[abs(literal)], 1 if literal > 0 else -1
        if isinstance(test, Within):
            return self._columns[test.name].test(self._values(literal))
        if isinstance(test, str):
            return test if literal > 0 else f"NOT ({test})"
        return _chain(
            "AND" if literal > 0 else "OR", (self.text(sign * part) for part in sorted(test, key=abs))
        )


def _chain(word: str, texts: Iterable[str]) -> str:
    parts, size = [], 0
    for text in texts:
        parts.append(text)
        if (size := size + text.count("{")) > MOST_OPERANDS:
            raise too_large()
    return joined(word, parts)


class Writer(Fold[Any]):
    """A boolean node becomes one of the `Tests`. A number becomes text, once a comparison needs it."""

    def __init__(self, circuit: Circuit, sql: Template, columns: Mapping[str, Column], tests: Tests) -> None:
        self._circuit, self._sql, self._columns, self._tests = circuit, sql, columns, tests
        self._found: dict[int, int] = {}
        self._number = cache(self._written)

    def test(self, literal: int) -> int:
        circuit = self._circuit
        for at in filter(circuit.is_boolean, circuit.cone([literal])):
            circuit.budget.check()
            self._found[at] = circuit.nodes[at].fold(self, at)
        return self._literal(literal)

    def _literal(self, literal: int) -> int:
        return self._found[literal] if literal > 0 else -self._found[-literal]

    def _truth(self, literal: int) -> str:
        return self._tests.text(self._literal(literal))

    def _written(self, at: int) -> str:
        if self._circuit.is_boolean(at):
            return f"CASE WHEN {self._truth(at)} THEN 1 ELSE 0 END"
        if at in self._circuit.real:
            raise Undecidable("needs a fraction with no last place", (), self._circuit.origins.get(at))
        self._fit(at, *self._circuit.range_of(at))
        text: str = self._circuit.nodes[at].fold(self, at)
        return _chain("+", [text])

    def _fit(self, at: int, low: int, high: int) -> None:
        """SQLite goes on in floating point where an integer overflows."""
        if self._sql.is_sqlite and not (low >= -INT64 and high < INT64):
            names = ", ".join(sorted({f"`{slot.name}`" for slot in self._circuit.slots_under([at])}))
            why = f"arithmetic on {names} may overflow SQLite's 64 bits"
            raise inexpressible(why, "declare both bounds of each, as in `int 0..1000000`")

    def _size(self, at: int) -> int:
        return int(max(map(abs, self._circuit.range_of(at))))

    def _column(self, at: int) -> Column | None:
        return self._columns[node.slot.name] if type(node := self._circuit.nodes[at]) is IntVar else None

    def on_and(self, at: int, node: And) -> int:
        return self._tests.all(map(self._literal, node.literals))

    def on_bool_var(self, at: int, node: BoolVar) -> int:
        return self._tests.within(Within(node.slot.name, (), True))

    def on_at_most(self, at: int, node: AtMost) -> int:
        if column := self._column(node.operand):
            return self._tests.within(Within(column.name, ((column.low, node.bound),), False))
        return self._tests.written(self._comparison(node.operand, node.bound))

    def _comparison(self, at: int, bound: int) -> str:
        operand, sql = self._circuit.nodes[at], self._sql
        if type(operand) is Sum:
            if texts := [c for _, term in operand.terms if isinstance(c := self._column(term), Text)]:
                # One half of an equality, for which any order will do.
                first, second = (text.normalised() for text in texts)
                return f"{first} {'<' if bound < 0 else '<='} {second}"
            if sql.is_sqlite and self._weight(operand) >= INT64:
                return self._in_halves(at, operand, bound)
        elif sql.is_sqlite and type(operand) is Call and operand.name == "*" and abs(bound) < INT64 // 2:
            # If it overflows, it is far from the bound, and the float has the right sign.
            return f"{self.on_call(at, operand)} <= {sql.integer(bound)}"
        return f"{self._number(at)} <= {sql.integer(bound)}"

    def _in_halves(self, at: int, total: Sum, bound: int) -> str:
        """Adds the upper and the lower 32 bits apart, and takes the sign of the total less the bound."""
        upper, lower = divmod(total.constant - bound - 1, 2**32)
        self._fit(at, 0, abs(upper) + 2**33 * sum(abs(factor) for factor, _ in total.terms))
        highs = self._sum([(c, f"({self._number(term)} >> 32)") for c, term in total.terms], upper)
        lows = self._sum([(c, f"({self._number(term)} & 4294967295)") for c, term in total.terms], lower)
        return f"{highs} + ({lows} >> 32) < 0"

    def _weight(self, total: Sum) -> int:
        return int(abs(total.constant) + sum(abs(factor) * self._size(term) for factor, term in total.terms))

    def _sum(self, terms: list[tuple[int, str]], constant: int) -> str:
        parts = [text if factor == 1 else f"{self._sql.integer(factor)} * {text}" for factor, text in terms]
        return _chain("+", parts + ([self._sql.integer(constant)] if constant or not terms else []))

    def on_int_var(self, at: int, node: IntVar) -> str:
        return self._columns[node.slot.name].number()

    def on_sum(self, at: int, node: Sum) -> str:
        self._fit(at, 0, self._weight(node))
        return f"({self._sum([(factor, self._number(term)) for factor, term in node.terms], node.constant)})"

    def on_when(self, at: int, node: When) -> str:
        return f"CASE WHEN {self._truth(node.literal)} THEN {self._number(node.operand)} ELSE 0 END"

    def on_max(self, at: int, node: Max) -> str:
        first = self._number(node.cases[0][1])
        least = self._sql.integer(min(self._circuit.low[operand] for _, operand in node.cases))
        tests = [self._tests.text(self._literal(literal)) for literal, _ in node.cases]
        numbers = [self._number(operand) for _, operand in node.cases]
        parts = [
            number if test == "1 = 1" else f"CASE WHEN {test} THEN {number} ELSE {least} END"
            for test, number in zip(tests, numbers, strict=True)
        ]
        greatest = f"{'max' if self._sql.is_sqlite else 'greatest'}({', '.join(parts)})"
        if "1 = 1" in tests:
            return greatest
        return f"CASE WHEN {joined('OR', tests)} THEN {greatest} ELSE {first} END"

    def on_call(self, at: int, node: Call) -> str:
        name, (a, *others) = node.name, map(self._number, node.operands)
        if name == "*":
            return f"({a} * {others[0]})"
        if name in ("/", "\\", "#floor", "#nearest", "#nearest even"):
            return self._division(name, *node.operands)
        if name == "@weekday":
            return f"({self._remainder(f'({self._remainder(a, str(7))} + 10)', '7')} + 1)"
        ranges = map(self._circuit.range_of, node.operands)
        if all(low >= _FIRST_DAY and high < _LAST_DAY for low, high in ranges):
            if name in _DATE_PARTS:
                return self._date_part(name, a)
            if name in ("@months_between", "@years_between"):
                return self._between(name, a, others[0])
        what = "a function that SQL lacks" if name[0] == "#" else f"`{name}`"
        raise Undecidable(f"applies {what} to a column", (), self._circuit.origins.get(at))

    def _date_part(self, name: str, day: str) -> str:
        if self._sql.is_sqlite:
            return f"CAST(strftime('{_DATE_PARTS[name]}', {day} + 2440587.5) AS INTEGER)"
        return f"CAST(extract({name[1:]} FROM DATE '1970-01-01' + CAST({day} AS INTEGER)) AS NUMERIC)"

    def _between(self, name: str, start: str, end: str) -> str:
        years, months, days = (
            f"({self._date_part(part, end)} - {self._date_part(part, start)})" for part in _DATE_PARTS
        )
        # A month is full on its last day, even if the start's own day is later.
        is_early = f"{days} < 0 AND {self._date_part('@day', f'{end} + 1')} > 1"
        months = f"{months} - CASE WHEN {is_early} THEN 1 ELSE 0 END"
        if name == "@months_between":
            return f"(12 * {years} + {months})"
        return f"({years} - CASE WHEN {months} < 0 THEN 1 ELSE 0 END)"

    def _remainder(self, a: str, b: str) -> str:
        return f"({a} % {b})" if self._sql.is_sqlite else f"mod({a}, {b})"

    def _division(self, name: str, dividend: int, divisor: int) -> str:
        """Both databases truncate. A zero divisor gives 0, as it does in the circuit."""
        a, b = self._number(dividend), self._number(divisor)
        low, high = self._circuit.range_of(divisor)
        b = f"nullif({b}, 0)" if low <= 0 <= high else b
        quotient, rest = f"({a} / {b})" if self._sql.is_sqlite else f"div({a}, {b})", self._remainder(a, b)
        if name == "#floor" and min(low, self._circuit.low[dividend]) < 0:
            quotient = f"({quotient} - CASE WHEN {rest} <> 0 AND ({a} < 0) <> ({b} < 0) THEN 1 ELSE 0 END)"
        elif name.startswith("#nearest"):
            self._fit(divisor, 0, 2 * self._size(divisor))
            odd = "1" if name == "#nearest" else f"abs({self._remainder(quotient, '2')})"
            away = f"CASE WHEN ({a} < 0) = ({b} < 0) THEN 1 ELSE -1 END"
            quotient = f"({quotient} + CASE WHEN 2 * abs({rest}) + {odd} > abs({b}) THEN {away} ELSE 0 END)"
        result = rest if name == "\\" else quotient
        return f"coalesce({result}, 0)" if low <= 0 <= high else result

    def on_choice(self, at: int, node: Choice | Block | Member | RealVar) -> NoReturn:
        raise AssertionError(f"a {type(node).__name__} was not eliminated")

    on_block = on_member = on_real_var = on_choice


def finished(sql: Template, parts: Iterable[str]) -> str:
    """The conjunction, if the database can parse it."""
    text = _chain("AND", (part for part in parts if part != "1 = 1"))
    levels = accumulate(1 if mark in ("(", "CASE") else -1 for mark in re.findall(r"[()]|CASE|END", text))
    if sql.is_sqlite and max(levels, default=0) > _MOST_LEVELS:
        raise too_large(f"nest more than {_MOST_LEVELS} deep, which SQLite cannot parse")
    return text


class Condition(FunctionElement[bool]):
    """Holds the SQL of each dialect, or the reason why it has none, until a statement is compiled."""

    type = sa.Boolean()
    inherit_cache = False

    def __init__(self, forms: Mapping[str, tuple[Template, str] | PolicyError]) -> None:
        elements: list[sa.ColumnElement[Any]] = []
        self.forms: dict[str, tuple[str, slice] | PolicyError] = {}
        for dialect, form in forms.items():
            if isinstance(form, PolicyError):
                self.forms[dialect] = form
            else:
                start = len(elements)
                elements += form[0].elements
                self.forms[dialect] = form[1], slice(start, len(elements))
        super().__init__(*elements)

    @property
    def clauses(self) -> Any:
        """The base class caches them, and so misses that the ORM has put an alias in place of a table."""
        return self.clause_expr.element

    def self_group(self, against: Any = None) -> Any:
        return self  # or SQLite would get `(...) = 1`, for which it uses no index


@compiles(Condition)
def _compiled(condition: Condition, compiler: SQLCompiler, **options: Any) -> str:
    dialect, forms = compiler.dialect.name, condition.forms
    if dialect == "default":  # as in `str(condition)`
        dialect = next(name for name, form in forms.items() if not isinstance(form, PolicyError))
    if (form := forms.get(dialect)) is None:
        raise inexpressible(f"conditions are written for PostgreSQL and SQLite, and not for {dialect}")
    if isinstance(form, PolicyError):
        raise PolicyError(*form.diagnostics)
    elements = list(condition.clauses)[form[1]]
    options |= {"within_columns_clause": False, "add_to_result_map": None}
    written = cache(lambda place: compiler.process(elements[int(place)], **options))
    return "(" + re.sub(r"\{(\d+)\}", lambda found: written(found[1]), form[0]) + ")"
